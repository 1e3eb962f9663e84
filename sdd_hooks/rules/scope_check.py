"""A task's diff against its scope (`out-of-scope`, `format-only`)."""

from collections.abc import Callable, Collection, Sequence

from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.scope import Addition, Admission, Scope
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import from_root, pathspecs, shown
from sdd_hooks.rules.file_kinds import is_litter
from sdd_hooks.rules.scope import admit


def scope_of(task: Task, policy: Policy) -> Scope:
    """As read at `start` or, with no ledger, as the commits tell it."""
    if task.assignment:
        return task.assignment.scope._replace(additions=task.additions)
    return Scope(task.plan, stamped_patterns(task), policy.always, task.additions)


def stamped_patterns(task: Task) -> tuple[str, ...]:
    return distinct(pattern for stamp in task.stamps for pattern in stamp.scope)


def admissions(task: Task, policy: Policy) -> list[Admission]:
    scope = scope_of(task, policy)
    if "scope-add" in policy.deny:
        scope = scope._replace(additions=())
    earlier = Scope(patterns=stamped_patterns(task))
    is_new = {edit.path: not edit.change.old for edit in reversed(task.diff.edits)}
    found = []
    for path in task.diff.paths:
        admission = admit(scope, path, is_new=is_new[path])
        if not admission.allowed:
            # What the task has already committed stays in, though the plan has since changed.
            before = admit(earlier, path, is_new=False)
            if before.allowed and before.pattern in earlier.patterns:
                admission = before
            elif is_new[path] and _is_the_plan_moved(task, path):
                admission = Admission(path, True, "the plan, moved", path, exact=True)
        found.append(admission)
    return found


def _is_the_plan_moved(task: Task, path: str) -> bool:
    return task.diff.plan_deleted and path.rpartition("/")[2] == task.plan.rpartition("/")[2]


def check_scope(
    task: Task,
    found: Sequence[Admission],
    reformatted: Collection[str],
    policy: Policy,
    owners: Callable[[str], list[str]],
) -> list[Refusal]:
    """`reformatted` are the files not named exactly in which only white space changed."""
    refusals = []
    if strays := [admission for admission in found if not admission.allowed]:
        lines = "".join(f"\n    {shown(each.path)}: {_why(each, owners)}" for each in strays)
        cause = f"{task.task_id} changes files outside its scope:{lines}"
        steps = _ways_out(task, [each.path for each in strays], policy)
        refusals.append(Refusal("out-of-scope", cause, steps, task.head_sha))
    if reformatted:
        lines = "".join(f"\n    {shown(path)}" for path in reformatted)
        cause = f"only white space changes in files that {task.task_id} does not name:{lines}"
        steps = _ways_out(task, reformatted, policy)
        refusals.append(Refusal("format-only", cause, steps, task.head_sha))
    return refusals


def after_resuming(task: Task, refusals: Sequence[Refusal], first: str = "") -> list[Refusal]:
    """The same refusals, for a task that is not started. Starting it may be all that is needed."""
    resume = f"{first}sdd-hooks start {task.task_id}"
    return [
        each._replace(
            message=each.message
            + "\n    (by what its commits have stamped: the plan may allow more)",
            next=(resume, *(f"{resume} && {step}" for step in each.next)),
        )
        for each in refusals
    ]


def revised(scope: Scope, patterns: Sequence[str], always: Sequence[str]) -> Scope:
    """The scope after the plan and policy are read again. What is new becomes an addition."""
    known = {*scope.patterns, *scope.always, *(added.path for added in scope.additions)}
    return scope._replace(
        patterns=tuple(each for each in scope.patterns if each in patterns),
        always=tuple(each for each in scope.always if each in always),
        additions=(
            *scope.additions,
            *(Addition(path, "the plan was revised") for path in patterns if path not in known),
            *(Addition(path, "the policy was revised") for path in always if path not in known),
        ),
    )


def _why(admission: Admission, owners: Callable[[str], list[str]]) -> str:
    if is_litter(admission.path):
        return "a tool's output, which git should ignore"
    others = owners(admission.path)
    return f"belongs to {', '.join(others)}" if others else admission.why


def _ways_out(task: Task, paths: Collection[str], policy: Policy) -> tuple[str, ...]:
    """Take the files out of the diff, keeping them in the working tree; or widen the scope."""
    last_edits = {edit.path: edit for edit in task.diff.edits if edit.path in paths}
    by_origin: dict[str, list[str]] = {}
    for path, edit in last_edits.items():
        origin = edit.stretch.before  # git knows the empty tree by its full name only
        by_origin.setdefault(origin if origin == edit.stretch.old_tree else origin[:12], []).append(
            path
        )
    take_out = " && ".join(
        f"git reset -q {origin} -- {pathspecs(some)}" for origin, some in by_origin.items()
    )
    if task.commits[-1].sha:  # already committed
        wip = "Sdd-Wip: takes out what is not this task's"
        take_out += f' && git commit -m "chore: keep to the scope" --trailer "{wip}"'
    widen = f'sdd-hooks scope add {from_root(paths)} --reason "<why>"'
    return (take_out,) if "scope-add" in policy.deny else (take_out, widen)
