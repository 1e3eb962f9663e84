"""The scope rule: which paths a task may touch and why, and whether it did what it said."""

import re
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from functools import lru_cache

from sdd_hooks.model.diff import Change, is_submodule
from sdd_hooks.model.file_kinds import is_bookkeeping, is_runner_config, is_test
from sdd_hooks.model.patterns import (
    canonical,
    fixed_part,
    is_absolute,
    is_glob,
    matches,
    names_exactly,
    tails,
)
from sdd_hooks.model.plan import Plan, PlanTask
from sdd_hooks.model.policy import POLICY_FILE, PRE_COMMIT_CONFIG, Policy
from sdd_hooks.model.quick_typing import TYPE_CHECKING
from sdd_hooks.model.scope import Admission, Promise, Scope
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.scope.companions import companionship

if TYPE_CHECKING:
    from sdd_hooks.scope.subprojects import Layout

PROTECTED = (POLICY_FILE, PRE_COMMIT_CONFIG)

_NAMED = "named by the task"
_MAX_ALTERNATIVES = 64
_PLACEHOLDER = (
    r"<[^<>/]+>|\{\{?[\w -]+\}\}?"
    r"|(?<![A-Za-z])(?:YYYY[-_MDHmS]*[MDHS]|X{3,}|x{4,}|N{3,})(?![A-Za-z])"
)


def task_patterns(task: PlanTask, tracked: Collection[str]) -> tuple[str, ...]:
    """Return what the task's own text allows, given the files that the repository has."""
    layout = _layout(tuple(tracked))
    written = [*task.files, *task.mentioned, *task.staged]
    absolute = list(filter(is_absolute, written))
    written = [path for path in written if not is_absolute(path)]
    patterns = [pattern for path in written for pattern in spelled_out(path)]
    elsewhere = layout.elsewhere(patterns, task.created, task.text)
    elsewhere += layout.from_checkout(absolute)
    return tuple(dict.fromkeys([*patterns, *elsewhere]))


def swept_folders(task: PlanTask) -> tuple[str, ...]:
    """Return the folders that the task's `git add` lines name as short for its declared files."""
    declared = set(map(canonical, task.files))
    return tuple(
        folder
        for folder in task.staged
        if canonical(folder) not in declared and any(matches(folder, path) for path in declared)
    )


def designed_files(written: Iterable[str], tracked: Collection[str]) -> tuple[str, ...]:
    """Return where the files of a design are. One that is not there yet stays as written."""
    layout = _layout(tuple(tracked))
    paths = (path for each in written for path in spelled_out(each) if not is_glob(path))
    return distinct(path if layout.has(path) else layout.only_fit(path) or path for path in paths)


@lru_cache(maxsize=1)  # the final fixes ask about every task, with the same files
def _layout(tracked: tuple[str, ...]) -> "Layout":
    from sdd_hooks.scope.subprojects import Layout  # hooks read no plan, and need not load it

    return Layout(tracked)


def scope_of(task: Task, policy: Policy) -> Scope:
    """Return the scope as read at `start` or, with no ledger, as the commits tell it."""
    if task.started:
        return task.started.scope._replace(additions=task.additions)
    return Scope(task.plan, task.stamped_patterns, policy.always, task.additions)


def granted(task: Task, policy: Policy) -> Scope:
    """Return the scope, less the additions that the policy denies."""
    return _less_denied(scope_of(task, policy), policy)


def _less_denied(scope: Scope, policy: Policy) -> Scope:
    if policy.allows("scope-add"):
        return scope
    return scope._replace(additions=tuple(each for each in scope.additions if each.is_stated))


def may_state_files(task: Task) -> bool:
    """Tell whether the task names no file, and has not yet been given any."""
    return bool(task.started and task.started.scope.names_no_file) and not task.additions


def admit_all(
    task: Task, policy: Policy, paths: Iterable[str], new: Container[str]
) -> list[Admission]:
    """Say whether the task may touch each path. `new` are those that it would create."""
    allowed = _less_denied(scope := scope_of(task, policy), policy)
    stamped = [pattern for pattern in task.stamped_patterns if pattern not in scope.swept]
    may_widen = policy.allows("scope-add")
    found = []
    for path in paths:
        admission = admit(allowed, path, is_new=path in new)
        # What the task has already committed stays in, though the plan has since changed.
        if not admission.allowed and (pattern := _covering(stamped, path)):
            is_named = names_exactly(pattern, path)
            admission = Admission(path, True, "the task has changed it", pattern, exact=is_named)
        if not admission.allowed and path in new and _is_the_plan_moved(task, path):
            admission = Admission(path, True, "the plan, moved", path, exact=True)
        if not admission.allowed and is_bookkeeping(path, [task.plan], policy.bookkeeping):
            admission = Admission(path, True, "bookkeeping, which needs no scope", path)
        if not may_widen and _is_widening(task, scope, admission):
            admission = Admission(path, False, "only a wider scope covers it, which is denied")
        found.append(admission)
    return found


def _covering(patterns: Sequence[str], path: str) -> str | None:
    covers = names_exactly if path in PROTECTED else matches
    return next((pattern for pattern in patterns if covers(pattern, path)), None)


def _is_the_plan_moved(task: Task, path: str) -> bool:
    return task.diff.plan_deleted and path.rpartition("/")[2] == task.plan.rpartition("/")[2]


def _is_widening(task: Task, scope: Scope, admission: Admission) -> bool:
    """Tell whether only an addition, or a pattern that an ad hoc task chose, covers the path."""
    if not admission.allowed:
        return bool(_covering([added.path for added in scope.additions], admission.path))
    return task.is_ad_hoc and admission.pattern not in (admission.path, *scope.always)


def admit(scope: Scope, path: str, *, is_new: bool) -> Admission:
    """Hold one path against the patterns alone. Everything else asks `admit_all`."""
    if scope.plan and names_exactly(scope.plan, path):
        return Admission(path, True, "the plan file", scope.plan, exact=True)
    sources, by_name = _sources(scope)
    if named := by_name.get(canonical(path)):
        pattern, why = named
        return Admission(path, True, why, pattern, exact=True)
    if path in PROTECTED:
        return Admission(path, False, "it configures these checks, so no folder or glob covers it")
    if is_new and scope.swept and is_test(path):  # `git add tests` does not ask for any test
        sources = [each for each in sources if each[0] not in scope.swept or each[1] != _NAMED]
    for pattern, why in sources:
        if matches(pattern, path):
            return Admission(path, True, f"matches {pattern}, {why}", pattern)
    if reason := companionship(path, [pattern for pattern, _ in sources], is_new=is_new):
        return Admission(path, True, reason, path)
    return Admission(path, False, _why_not(path, is_new=is_new))


@lru_cache(maxsize=1)  # a task that names a thousand files is asked about each of them
def _sources(scope: Scope) -> tuple[list[tuple[str, str]], dict[str, tuple[str, str]]]:
    """Return each pattern with why it is in the scope, and the first of them for each name."""
    sources = [
        *((pattern, _NAMED) for pattern in scope.patterns),
        *((pattern, "in the policy's scope.always") for pattern in scope.always),
        *((added.path, f"added to the scope ({added.reason})") for added in scope.additions),
    ]
    return sources, {canonical(each[0]): each for each in reversed(sources)}


def _why_not(path: str, *, is_new: bool) -> str:
    if is_test(path):
        kind = "a new" if is_new else "an existing"
        return f"{kind} test of none of the task's files"
    if is_runner_config(path) and not path.rpartition("/")[2].startswith("."):
        return "configuration that the task does not name"
    return "the task does not name it"


def owners(plan: Plan, path: str) -> list[str]:
    """Return the ids of the tasks that declare the path."""
    return [
        task.task_id
        for task in plan.tasks
        if any(
            matches(pattern, path)
            for written in task.files or task.mentioned
            for pattern in spelled_out(written)
        )
    ]


def each_file(path: str) -> list[str]:
    """Return the paths that are written as one: `{a,b}.py`, or `View.xaml(.cs)`."""
    spellings = [re.sub(r"(?<=\w)\((\.\w+)\)$", r"{,\1}", path)]
    while choice := re.search(r"\{([^{}]*,[^{}]*)\}", spellings[0]):
        options = [option.strip() for option in choice[1].split(",")]
        if len(spellings) * len(options) > _MAX_ALTERNATIVES:
            break
        spellings = [text.replace(choice[0], option, 1) for text in spellings for option in options]
    return spellings


def spelled_out(path: str) -> list[str]:
    """Return patterns for a plan's shorthand: `{a,b}.py`, `<date>_users.sql`, `a/.../B.java`."""
    spellings = each_file(path)
    globs = (
        re.sub(r"(?<![^/])(?:\.\.\.|…)(?=/|$)", "**", re.sub(_PLACEHOLDER, "*", spelling))
        for spelling in spellings
    )
    # A placeholder for the first folder, as in `<repo>/a.py`, could stand for anywhere.
    anchored = (glob for glob in globs if not glob.startswith("*/") and glob != "*")
    return list(dict.fromkeys([*spellings, *anchored]))


def net_changes(task: Task) -> dict[str, Change]:
    """Return each file as the task found it and as it leaves it."""
    changes: dict[str, Change] = {}
    for path, change, _ in task.diff.edits:
        changes[path] = Change(changes.get(path, change).old, change.new)
    return changes


def promises(task: PlanTask, plan: str) -> tuple[Promise, ...]:
    """Return what the task is to do to its declared files. The plan itself is in no diff."""
    verbs = dict.fromkeys(task.deleted, "delete") | dict.fromkeys(task.created, "create")
    files = (path for path in task.files if not f"/{plan}".endswith(f"/{path}"))
    return distinct(Promise(verbs.get(f, "change"), path) for f in files for path in each_file(f))


def undelivered(task: Task) -> tuple[Promise, ...]:
    """Return the promises that the diff does not keep. With no ledger, the stamps have them."""
    made = [promise for stamp in task.stamps for promise in stamp.undelivered]
    made += task.started.scope.promises if task.started else ()
    if not made:
        return ()
    now = {edit.path: edit.change.new for edit in (*task.diff.edits, *task.diff.bookkeeping)}
    return tuple(each for each in distinct(made) if not _is_kept(each, now))


def _is_kept(promise: Promise, now: Mapping[str, str]) -> bool:
    verb, written = promise

    def fits(state: str) -> bool:
        return verb == "change" or bool(state) == (verb == "create")

    if written in now:
        return fits(now[written])
    # A migration is named after the moment at which it is written, which no plan can know.
    for pattern in spelled_out(re.sub(r"\d{8,}", "*", written)):
        for path, state in now.items():
            if is_submodule(state) and matches(f"{path}/", fixed_part(pattern)):
                return True
            if fits(state) and any(matches(pattern, tail) for tail in tails(path)):
                return True
    return False
