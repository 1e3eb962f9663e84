"""The scope rule: which paths a task may touch, and why."""

import re
from collections.abc import Collection
from functools import lru_cache

from sdd_hooks.model.patterns import is_absolute, matches, names_exactly
from sdd_hooks.model.plan import Plan, PlanTask
from sdd_hooks.model.policy import POLICY_FILE, PRE_COMMIT_CONFIG
from sdd_hooks.model.scope import Admission, Scope
from sdd_hooks.rules.companions import companionship, is_runner_config, is_test
from sdd_hooks.rules.subprojects import Layout

PROTECTED = (POLICY_FILE, PRE_COMMIT_CONFIG)

_MAX_ALTERNATIVES = 64
_PLACEHOLDER = (
    r"<[^<>/]+>|\{\{?[\w -]+\}\}?"
    r"|(?<![A-Za-z])(?:YYYY[-_MDHmS]*[MDHS]|X{3,}|x{4,}|N{3,})(?![A-Za-z])"
)


def task_patterns(task: PlanTask, tracked: Collection[str]) -> tuple[str, ...]:
    """What the task's own text allows, given the files that the repository has."""
    layout = _layout(tuple(tracked))
    written = [*task.files, *task.mentioned, *task.staged]
    absolute = list(filter(is_absolute, written))
    written = [path for path in written if not is_absolute(path)]
    patterns = [pattern for path in written for pattern in spelled_out(path)]
    elsewhere = layout.elsewhere(patterns, task.created, task.text)
    elsewhere += layout.from_checkout(absolute)
    return tuple(dict.fromkeys([*patterns, *elsewhere]))


@lru_cache(maxsize=1)  # the final task asks about every task, with the same files
def _layout(tracked: tuple[str, ...]) -> Layout:
    return Layout(tracked)


def admit(scope: Scope, path: str, *, is_new: bool) -> Admission:
    if scope.plan and names_exactly(scope.plan, path):
        return Admission(path, True, "the plan file", scope.plan, exact=True)
    sources = [
        *((pattern, "named by the task") for pattern in scope.patterns),
        *((pattern, "in the policy's scope.always") for pattern in scope.always),
        *((added.path, f"added to the scope ({added.reason})") for added in scope.additions),
    ]
    for pattern, why in sources:
        if names_exactly(pattern, path):
            return Admission(path, True, why, pattern, exact=True)
    if path in PROTECTED:
        return Admission(path, False, "it configures these checks, so no folder or glob covers it")
    for pattern, why in sources:
        if matches(pattern, path):
            return Admission(path, True, f"matches {pattern}, {why}", pattern)
    if reason := companionship(path, [pattern for pattern, _ in sources], is_new=is_new):
        return Admission(path, True, reason, path)
    if is_test(path):
        return Admission(path, False, "an existing test of none of the task's files")
    if is_runner_config(path) and not path.rpartition("/")[2].startswith("."):
        return Admission(path, False, "configuration that the task does not name")
    return Admission(path, False, "the task does not name it")


def owners(plan: Plan, path: str) -> list[str]:
    """The ids of the tasks that declare the path."""
    return [
        task.task_id
        for task in plan.tasks
        if any(
            matches(pattern, path)
            for written in task.files or task.mentioned
            for pattern in spelled_out(written)
        )
    ]


def spelled_out(path: str) -> list[str]:
    """Patterns for a plan's shorthand: `{a,b}.py`, `<date>_users.sql`, `java/.../App.java`."""
    spellings = [path]
    while choice := re.search(r"\{([^{}]*,[^{}]*)\}", spellings[0]):
        options = [option.strip() for option in choice[1].split(",")]
        if len(spellings) * len(options) > _MAX_ALTERNATIVES:
            break
        spellings = [text.replace(choice[0], option, 1) for text in spellings for option in options]
    globs = (
        re.sub(r"(?<![^/])(?:\.\.\.|…)(?=/|$)", "**", re.sub(_PLACEHOLDER, "*", spelling))
        for spelling in spellings
    )
    # A placeholder for the first folder, as in `<repo>/a.py`, could stand for anywhere.
    anchored = (glob for glob in globs if not glob.startswith("*/") and glob != "*")
    return list(dict.fromkeys([*spellings, *anchored]))
