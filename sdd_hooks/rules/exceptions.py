"""Departures from the default path: which the policy allows, and each in words for reviewers."""

from collections.abc import Iterator

from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.history import RemovedTask
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.step import Step
from sdd_hooks.model.task import distinct
from sdd_hooks.model.text import listed
from sdd_hooks.rules.facts import Facts


def as_offered(refusal: Refusal, policy: Policy) -> Refusal:
    """Return the refusal with its exceptions last, and without those that the policy denies."""
    allowed = (step for step in distinct(refusal.next) if policy.allows(step.exception))
    return refusal._replace(next=tuple(sorted(allowed, key=lambda step: bool(step.exception))))


def require_allowed(policy: Policy, exception: str, what: str, instead: Step) -> None:
    if not policy.allows(exception):
        raise RefusedError([_denied(exception, what, instead)])


def _denied(exception: str, what: str, *instead: Step) -> Refusal:
    cause = f'the policy does not allow {what}: its `deny` lists "{exception}"'
    return Refusal("denied", cause, instead)


def name_for_skipping(task: RemovedTask) -> str:
    """Return an id for a removed task. Its own may have gone to other work."""
    return f"{task.task_id}-removed"


def check_removed(facts: Facts) -> Iterator[Refusal]:
    if facts.removed and not facts.policy.allows("scope-add"):
        what = f"taking {listed(task.task_id for task in facts.removed)} out of the plan"
        put_back = facts.put_back or steps.STATUS
        skip = steps.skip(*map(name_for_skipping, facts.removed))
        refusal = _denied("scope-add", what, put_back, skip)
        yield refusal._replace(message=f"{refusal.message}. Put that back, or say why it goes")
