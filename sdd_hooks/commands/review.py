"""`review`: a verdict, written to history as a record."""

from collections.abc import Callable, Sequence

from sdd_hooks.commands import records
from sdd_hooks.commands.stamping import stamp_of
from sdd_hooks.model.diff import NO_BLOBS
from sdd_hooks.model.errors import UsageError, refuse_if_any
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.ledger import Rejection
from sdd_hooks.model.review import Verdict
from sdd_hooks.rules.facts import Work
from sdd_hooks.rules.judge import judge
from sdd_hooks.rules.review_state import FinalReview, ReviewState, same_person
from sdd_hooks.state import facts
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList

_REJECTIONS_KEPT = 50


def under_review(task_list: TaskList, stage: str, name: str | None) -> ReviewState:
    """Return what a review at this stage is of, as its record will have it."""
    if stage in FinalReview.stages:
        return task_list.final_to_record()
    reviews = task_list.to_record(task_list.in_hand(name))
    if isinstance(reviews, FinalReview):
        raise UsageError("fixes for the final review need only that review", reviews.review_step())
    return reviews


def review(
    stages: tuple[str, ...],
    verdicts_for: Callable[[tuple[str, ...]], Sequence[Verdict]],
    name: str | None = None,
    actor: str | None = None,
) -> list[tuple[str, Stamp]]:
    """Record the verdicts, all or none. `verdicts_for` is told which stages stand rejected."""
    with Branch.editing() as branch:
        branch.require_settled()
        task_list = TaskList.of(branch)
        reviews = under_review(task_list, stages[0], name)
        known, gate = facts.for_review(task_list, reviews)
        stamp = _stamp(task_list, reviews, known.work[0])
        # The record may name implementers that no commit has named yet.
        reviews = branch.reviews(reviews.task._replace(stamps=(*reviews.task.stamps, stamp)))
        reviewer, written = _reviewer(branch, branch.actor(actor), stamp), []
        for verdict in verdicts_for(tuple(each.stage for each in reviews.rejections)):
            verdict = records.masked_verdict(verdict._replace(reviewer=reviewer))
            refuse_if_any(judge(known._replace(verdict=(reviews, verdict)), gate))
            reviews.add(verdict, reviews.fingerprint, stamp.additions)
            written.append(stamp._replace(verdicts=(verdict,)))
            stamp = stamp._replace(questions=(), answers=(), concerns=())
        commits = records.append(branch, [(_subject(each.verdicts[0]), each) for each in written])
        _remember(branch, reviews, [each.verdicts[0] for each in written])
        return list(zip(commits, written, strict=True))


def _reviewer(branch: Branch, name: str, stamp: Stamp) -> str:
    """Return the reviewer's name. An implementer known by address is the same under their name."""
    is_us = same_person(name, branch.repo.config.get("user.name", ""))
    return branch.own_address if is_us and branch.own_address in stamp.implementers else name


def _subject(verdict: Verdict) -> str:
    return f"{verdict.stage} review {'passed' if verdict.passed else 'failed'}"


def _stamp(task_list: TaskList, reviews: ReviewState, work: Work) -> Stamp:
    branch, task = task_list.branch, work.task
    on_record = task._replace(started=None)
    questions = [each for each in task.questions if each not in on_record.questions]
    stamp = stamp_of(branch, work)._replace(
        head=task.head_sha or "",
        questions=tuple(each.text for each in questions),
        answers=tuple(each.answer for each in questions),
        concerns=tuple(each for each in task.concerns if each not in on_record.concerns),
    )
    if not isinstance(reviews, FinalReview):
        return stamp
    covered = branch.history.since(reviews.base)
    return stamp._replace(
        base=reviews.base,
        head=next((each.sha for each in reversed(covered) if not each.is_record), ""),
        branch_fingerprint=reviews.fingerprint,
        branch_blobs=reviews.diff.blobs or NO_BLOBS,
        implementers=tuple(dict.fromkeys([*reviews.implementers, *stamp.implementers])),
        removed=tuple(task_list.removed),
    )


def _remember(branch: Branch, reviews: ReviewState, verdicts: Sequence[Verdict]) -> None:
    """Keep rejections, so that a reset or an amend which drops the record lifts nothing."""
    uid, diff = reviews.task.uid, reviews.diff
    settled = {(uid, verdict.stage) for verdict in verdicts}
    rejections = [
        each._replace(findings=()) if (each.uid, each.stage) in settled else each
        for each in branch.ledger.rejections[-_REJECTIONS_KEPT:]
    ]
    rejections += (
        Rejection(uid, v.stage, diff.fingerprint, v.reviewer, (*map(str, v.findings),), diff.blobs)
        for v in verdicts
        if not v.passed
    )
    branch.save(whole=branch.ledger._replace(rejections=tuple(rejections)))
