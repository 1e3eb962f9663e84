"""Whether a task keeps to its scope and delivers, and which departures the policy denies."""

from collections.abc import Iterator

from sdd_hooks.model.errors import Violation
from sdd_hooks.model.file_kinds import is_litter
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.scope import Admission
from sdd_hooks.model.text import indented, listed, shown
from sdd_hooks.rules.evidence import suffices
from sdd_hooks.rules.facts import Facts
from sdd_hooks.scope.admission import undelivered


def check_scope(facts: Facts) -> Iterator[Violation]:
    for work in facts.work:
        if work.strays:
            lines = (f"{shown(each.path)}: {why_refused(each)}" for each in work.strays)
            cause = f"{work.task.task_id} changes files outside its scope:{indented(lines)}"
            yield Violation("out-of-scope", cause, work, work.task.head_sha)


def check_format(facts: Facts) -> Iterator[Violation]:
    for work in facts.work:
        if work.reformatted:
            cause = f"only white space changes in files that {work.task.task_id} does not name:"
            cause += indented(map(shown, work.reformatted))
            yield Violation("format-only", cause, work, work.task.head_sha)


def why_refused(admission: Admission) -> str:
    if is_litter(admission.path):
        return "a tool's output, which git should ignore"
    return f"belongs to {listed(admission.owners, 5)}" if admission.owners else admission.why


def check_delivered(facts: Facts) -> Iterator[Violation]:
    for work in facts.work:
        task = work.task
        if task.diff.edits or task.is_final_fixes or task.is_skipped:
            continue
        if work.tested.differs and not suffices(work.tested, facts.policy):
            continue  # the work is written, and another rule says that it is not committed
        declared = [promise.path for promise in undelivered(task)]
        declared += (each.path for each in task.additions if each.is_stated)
        declared += task.started.scope.patterns if task.started and task.is_ad_hoc else ()
        if declared:
            cause = f"has changed nothing, though it declares {listed(declared, 5)}"
        elif task.stamps and not (task.work or task.current_stamps or task.started):
            cause = "has no code on this branch: it has landed, or was dropped"
        else:
            continue
        yield Violation("undelivered", f"{task.task_id} {cause}", work, task.head_sha)


def denied(policy: Policy, exception: str, what: str) -> list[Violation]:
    """Return the objection to a departure from the default path, if the policy has one."""
    cause = f'the policy does not allow {what}: its `deny` lists "{exception}"'
    return [] if policy.allows(exception) else [Violation("denied", cause)]


def check_removed(facts: Facts) -> Iterator[Violation]:
    if facts.removed:
        what = f"taking {listed(task.task_id for task in facts.removed)} out of the plan"
        yield from denied(facts.policy, "scope-add", what)
