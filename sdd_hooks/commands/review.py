"""`review`: a verdict, written to history as a record."""

from collections.abc import Callable, Sequence

from sdd_hooks.commands import records
from sdd_hooks.commands.due_tests import Runner
from sdd_hooks.commands.stamping import masked, stamp_of
from sdd_hooks.model.diff import NO_BLOBS
from sdd_hooks.model.errors import refuse_if_any
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import Maker, Stamp
from sdd_hooks.model.ledger import Rejection
from sdd_hooks.model.review import FINAL, Finding, Verdict
from sdd_hooks.next import ways_out
from sdd_hooks.rules import evidence
from sdd_hooks.rules.facts import Facts, Work
from sdd_hooks.rules.judge import Gate
from sdd_hooks.rules.reviews import Reviews, same_person
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import branch_facts, plan_checks, tested
from sdd_hooks.state.history import places
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store import briefed
from sdd_hooks.summary import findings

_REJECTIONS_KEPT = 50


def require_reviewable(
    task_list: TaskList, stage: str, name: str | None, *, by_hand: bool = False
) -> None:
    """Refuse now, before anyone spends time on it, a review whose pass could not be recorded."""
    task_list.branch.require_settled()
    reviews = task_list.under_review(stage, name)
    known, gate = branch_facts.for_review(task_list, reviews)
    anyone = Verdict(stage, True, "", is_witnessed=not by_hand)
    ways_out.require(known._replace(verdict=(reviews, anyone)), gate, task_list.branch)


def typed_verdicts(
    stages: tuple[str, ...], passed: bool, found: tuple[Finding, ...]
) -> list[Verdict]:
    """Return what one word on these stages comes to. A rejection ends the review at the first."""
    *earlier, last = stages if passed else stages[:1]
    return [*(Verdict(each, passed, "") for each in earlier), Verdict(last, passed, "", found)]


def review(
    stages: tuple[str, ...],
    verdicts_for: Callable[[TaskList, Reviews], Sequence[Verdict]],
    name: str | None = None,
    actor: str | None = None,
    agent: str = "",
) -> tuple[str, Stamp]:
    """Write one record of the verdicts, and return its id and stamp.

    `agent` is the program and the model that gave them, if we saw that.
    """
    with Branch.editing() as branch:
        branch.require_settled()
        task_list = TaskList.of(branch)
        reviews = task_list.under_review(stages[0], name)
        known, gate = branch_facts.for_review(task_list, reviews)
        stamp = _stamp(task_list, reviews, known.work[0])
        # The record may name implementers that no commit has named yet.
        task = reviews.task
        reviews = branch.reviews(task._replace(stamps=(*task.stamps, stamp)))
        reviewer, verdicts = _reviewer(branch, branch.actor(actor), reviews), []
        for verdict in verdicts_for(task_list, reviews):
            verdicts.append(verdict := records.masked_verdict(verdict._replace(reviewer=reviewer)))
            judged = known._replace(verdict=(reviews, verdict))
            ways_out.require(judged, gate if verdict.passed else Gate.REJECTION, branch)
            reviews.add(verdict, reviews.fingerprint, stamp.additions)
        if not evidence.suffices(known.work[0].tested, known.policy):
            stamp = stamp.with_evidence(task.evidence)  # a rejection needs no run, and gives none
        makers = tuple(Maker(each.stage, masked(agent)) for each in verdicts if agent)
        stamp = stamp._replace(
            verdicts=tuple(verdicts), makers=makers, fixed=_fixed(branch, verdicts)
        )
        (commit,) = records.append(branch, [(_subject(verdicts), _short(stamp, reviews, branch))])
        _remember(branch, reviews, verdicts)
        briefed.note(branch.repo, task.uid, stages, None)
        return commit, stamp._replace(task_id=task.task_id)


def _fixed(branch: Branch, verdicts: Sequence[Verdict]) -> tuple[str, ...]:
    """Return the findings that these verdicts close, and do not report again."""
    claimed = {name for verdict in verdicts for name in verdict.fixed}
    claimed -= {each.id for verdict in verdicts for each in verdict.remarks}
    return tuple(name for name in findings.of_branch(branch) if name in claimed) if claimed else ()


def _short(stamp: Stamp, reviews: Reviews, branch: Branch) -> Stamp:
    task = reviews.task._replace(stamps=reviews.task.stamps[:-1])
    if task.work or not reviews.subject.is_branch:
        return records.without_repeats(stamp, task)
    runs = stamp.evidence if branch.history.edited_merges else Evidence()
    return stamp._replace(plan="", title="", implementers=()).with_evidence(runs)


def _reviewer(branch: Branch, name: str, reviews: Reviews) -> str:
    """Return the reviewer's name. An implementer known by address is the same under their name."""
    is_us = same_person(name, branch.repo.config.get("user.name", ""))
    return (
        branch.own_address if is_us and branch.own_address in reviews.subject.implementers else name
    )


def _subject(verdicts: Sequence[Verdict]) -> str:
    words = ["passed" if each.passed else "failed" for each in verdicts]
    if verdicts[1:] and words[0] == words[1]:
        return f"spec and quality reviews {words[0]}"
    return ", ".join(f"{v.stage} review {word}" for v, word in zip(verdicts, words, strict=True))


def _stamp(task_list: TaskList, reviews: Reviews, work: Work) -> Stamp:
    branch, task = task_list.branch, work.task
    on_record = task._replace(started=None)
    questions = [each for each in task.questions if each not in on_record.questions]
    stamp = (
        stamp_of(branch, work)
        .with_questions(questions)
        ._replace(
            places=places.of(task.diff),
            head=reviews.subject.head_sha or "",
            concerns=tuple(each for each in task.concerns if each not in on_record.concerns),
        )
    )
    if not reviews.subject.is_branch:
        return stamp
    return stamp._replace(
        base=reviews.subject.base or "",
        branch_fingerprint=reviews.fingerprint,
        branch_blobs=reviews.diff.blobs or NO_BLOBS,
        removed=tuple(task_list.removed),
    )


def _remember(branch: Branch, reviews: Reviews, verdicts: Sequence[Verdict]) -> None:
    """Keep rejections, so that a reset or an amend which drops the record lifts nothing."""
    uid, diff = reviews.task.uid, reviews.diff
    settled = {(uid, verdict.stage) for verdict in verdicts}
    rejections = [
        each._replace(findings=()) if (each.uid, each.stage) in settled else each
        for each in branch.ledger.rejections[-_REJECTIONS_KEPT:]
    ]
    # The forge remembers its own, and may take them back.
    failed = (each for each in verdicts if not (each.passed or each.is_from_forge))
    rejections += (Rejection.of(uid, each, diff.fingerprint, diff.blobs) for each in failed)
    branch.save(whole=branch.ledger._replace(rejections=tuple(rejections)))


def run_plan_checks(stage: str | None, name: str | None) -> None:
    """Run the checks that the plan gives the task, unless they have seen its content."""
    task_list, runner = TaskList.of(branch := Branch.open()), Runner()
    if stage == FINAL or not (name or task_list.started or task_list.unfinished):
        return
    task = task_list.reviews_of(name).task
    if not (task.commits and (commands := plan_checks.commands(branch, task))):
        return
    known = tested.of_task(branch, task)
    due = [e for e in commands if e.line not in {each.command for each in known.evidence.outcomes}]
    if due and not tested.in_the_way(branch, known) and runner.run(branch, due):
        facts = Facts(
            plan_checks.policy_for_review(branch, task), contents=[tested.of_task(branch, task)]
        )
        refuse_if_any(runner.explained(ways_out.refusals(facts, Gate.REVIEW, branch)))
