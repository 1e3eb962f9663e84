"""Recording a reviewer's reply, if it answers the diff as it is now."""

from collections.abc import Sequence

from sdd_hooks.agents.replies.reviewer import claims, read_review
from sdd_hooks.commands import review as reviewing
from sdd_hooks.model import steps
from sdd_hooks.model.errors import RefusedError
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.review import BOTH, FINAL, Finding, Verdict
from sdd_hooks.model.task import distinct
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state.task_list import TaskList, names_final
from sdd_hooks.state.typist import require_a_person
from sdd_hooks.store import briefed

# The rules under which another try at the same review may do better.
FAULTS_OF_A_REPLY = {"no-verdict", "open-findings"}


def record_reply(
    text: str,
    stages: tuple[str, ...],
    name: str | None,
    actor: str | None,
    *,
    witnessed: str = "",
    agent: str = "",
    more: Sequence[Finding] = (),
) -> tuple[str, Stamp]:
    """Record the reply's verdicts, and return the record's id and stamp.

    `witnessed` is the token of the brief that we ourselves saw this reviewer answer.
    """

    def verdicts_for(task_list: TaskList, reviews: Reviews) -> list[Verdict]:
        if why := _why_stale(text, stages, task_list, reviews, witnessed):
            role = BOTH if stages[1:] else stages[0]
            ways = (steps.review(reviews.task.task_id), steps.brief(role, reviews.task.task_id))
            raise RefusedError([reviews.stale(f"{why}. It needs a new review").with_ways(*ways)])
        rejected = tuple(each.stage for each in reviews.rejections)
        *earlier, last = _recordable(read_review(text, stages, rejected))
        verdicts = [
            *earlier,
            last._replace(findings=(*last.findings, *more), fixed=claims(text).fixed),
        ]
        if not witnessed and any(each.passed for each in verdicts):
            require_a_person("hand in a pass", steps.review(reviews.task.task_id))
        return [each._replace(is_witnessed=bool(witnessed)) for each in verdicts]

    return reviewing.review(stages, verdicts_for, name, actor, agent)


def _why_stale(
    text: str, stages: tuple[str, ...], task_list: TaskList, reviews: Reviews, witnessed: str
) -> str:
    """Say why the reply is not about the diff under review, if it is not."""
    said, name, now = claims(text), reviews.name, reviews.token
    if said.token not in ("", now):
        return f"the reply has the token {said.token}, which is for another task or diff of {name}"
    # A review of the whole branch has reason to name its tasks.
    is_bound = stages == (FINAL,) and (said.token or witnessed)
    if said.task_id and not (is_bound or _is_named(said.task_id, task_list, reviews)):
        return f"the reply is about {said.task_id}, and the review is of {name}"
    given = witnessed or said.token
    answered = {given} if given else briefed.tokens(task_list.branch.repo, reviews.task.uid, stages)
    return f"{name} has changed since its reviewer was briefed" if answered - {now} else ""


def _is_named(name: str, task_list: TaskList, reviews: Reviews) -> bool:
    if reviews.subject.is_branch:
        return names_final(name)
    entry = task_list.named(name)
    return bool(entry and entry.task and entry.task.uid == reviews.task.uid)


def _recordable(verdicts: Sequence[Verdict]) -> Sequence[Verdict]:
    """Return the verdicts less a pass after a rejection, which takes that one's findings."""
    first, last = verdicts[0], verdicts[-1]
    if first.passed or not last.passed:
        return verdicts
    findings = distinct(first.findings + last.findings)
    return [first._replace(findings=findings, unverified=first.unverified + last.unverified)]
