"""`review`: a verdict, written to history as a record."""

from collections.abc import Callable, Sequence

from sdd_hooks.commands.stamping import stamp_of
from sdd_hooks.commands.start import final_target
from sdd_hooks.model.errors import Refusal, UsageError, refuse_if_any
from sdd_hooks.model.history import FINAL, Commit, Stamp
from sdd_hooks.model.ledger import Rejection
from sdd_hooks.model.review import Verdict
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.rules import ownership, scope_check, status
from sdd_hooks.rules.reviews import review_step, same_person
from sdd_hooks.state import next_step as progress
from sdd_hooks.state.branch import Branch, own_address
from sdd_hooks.state.facts import Assessment, assess, assess_final, offer_excuses
from sdd_hooks.state.task_history import diffs_of
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store import records, repo, reports, stamps

_REJECTIONS_KEPT = 50


def _record_message(subject: str, stamp: Stamp) -> str:
    findings = stamps.render_findings(f for verdict in stamp.verdicts for f in verdict.findings)
    header = f"chore({stamp.task_id or 'sdd'}): {subject}"
    return "\n\n".join(filter(None, [header, findings, "\n".join(stamps.render(stamp))])) + "\n"


def task_under_review(task_list: TaskList, final: bool, name: str | None) -> Task:
    """The task as its next record will have it."""
    branch = task_list.branch
    if final:
        task = task_list.final.task if task_list.final else None
        task = task or unbegun(
            *final_target(task_list)[:3], task_list.plan.path if task_list.plan else ""
        )
    else:
        task = task_list.in_hand(name).task
    if branch.started and branch.is_started(task):
        return branch.as_next_stamped(branch.started)
    return task


def unbegun(task_id: str, key: str, title: str, plan: str) -> Task:
    return Task(task_id, key, plan, title, (), diffs_of([((), ())])[0])


def check_reviewable(task_list: TaskList, task: Task) -> tuple[Assessment, list[Refusal]]:
    branch = task_list.branch
    assessment = (assess_final if task.task_id == FINAL else assess)(branch, task)
    refusals = status.check_unblocked(branch.standing(task))
    if task.task_id == FINAL:
        refusals += progress.check_all_done(task_list)
        if not (refusals or branch.history.local_tasks or branch.whole_diff.edits):
            refusals.append(progress.NOTHING_DONE)
    elif task.commits and not branch.is_started(task):
        # Nothing adopts them here, and they may undo or add to what is under review.
        earlier = ownership.ancestors(task.commits[0].sha, branch.history.by_sha)
        later = [c for c in branch.strays() if c.sha not in earlier and c not in branch.adoptable]
        refusals += ownership.check_unowned(later, branch.policy)
    out_of_scope, untested = offer_excuses(branch, assessment.out_of_scope), assessment.untested
    if not branch.is_started(task):
        stop = "sdd-hooks stop && " * bool(branch.started)
        out_of_scope = scope_check.after_resuming(task, out_of_scope, stop)
        # A reason that is given while another task is started would be that task's.
        untested = [
            each._replace(next=tuple(stop * ("<why>" in step) + step for step in each.next))
            for each in untested
        ]
    return assessment, [*refusals, *out_of_scope, *untested]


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
        task = task_under_review(task_list, FINAL in stages, name)
        if task.task_id == FINAL and FINAL not in stages:
            raise UsageError(
                "fixes for the final review need only that review", review_step(FINAL, FINAL)
            )
        assessment, refusals = check_reviewable(task_list, task)
        stamp = _review_stamp(branch, assessment)
        # The record may name implementers that no commit has named yet.
        unwritten = Commit("", "", (), "", stamp=stamp)
        standing = branch.standing(task._replace(commits=(*task.commits, unwritten)))
        rejected = tuple(verdict.stage for verdict in standing.rejections)
        reviewer, written = _reviewer(branch.actor(actor), stamp), []
        for verdict in verdicts_for(rejected):
            verdict = verdict._replace(reviewer=reviewer)
            if objections := standing.check_verdict(verdict):
                refusals += objections
                break
            standing.add(verdict, standing.fingerprint, stamp.additions)
            written.append(stamp._replace(verdicts=(verdict,)))
            stamp = stamp._replace(questions=(), concerns=())
        refuse_if_any(refusals)
        commits = append_decisions(branch, [(_subject(each.verdicts[0]), each) for each in written])
        _remember(branch, task, [each.verdicts[0] for each in written], standing.fingerprint)
        return list(zip(commits, written, strict=True))


def _reviewer(name: str, stamp: Stamp) -> str:
    """An implementer who is on record by address is not someone else under their own name."""
    if same_person(name, repo.config("user.name") or "") and own_address() in stamp.implementers:
        return own_address()
    return name


def _subject(verdict: Verdict) -> str:
    return f"{verdict.stage} review {'passed' if verdict.passed else 'failed'}"


def _review_stamp(branch: Branch, assessment: Assessment) -> Stamp:
    task = assessment.task
    on_record = task._replace(assignment=None)
    stamp = stamp_of(branch, assessment)._replace(
        head=task.head_sha or "",
        questions=tuple(each for each in task.questions if each not in on_record.questions),
        concerns=tuple(each for each in task.concerns if each not in on_record.concerns),
    )
    if task.task_id != FINAL:
        return stamp
    covered = branch.history.since(branch.base)
    names = (name for commit in covered for name in commit.stamp.implementers)
    return stamp._replace(
        base=branch.base,
        head=next((each.sha for each in reversed(covered) if not each.is_record), ""),
        branch_fingerprint=branch.whole_diff.fingerprint,
        implementers=distinct([*names, *stamp.implementers]),
    )


def append_decisions(branch: Branch, decisions: Sequence[tuple[str, Stamp]]) -> list[str]:
    messages = [_record_message(subject, stamp) for subject, stamp in decisions]
    for stamp in map(stamps.read, messages):
        faults = [*stamp.damage, *reports.faults(stamp)]
        refuse_if_any(Refusal("bad-trailer", fault, ("sdd-hooks report",)) for fault in faults)
    return records.append_records(branch.repo, messages)


def _remember(branch: Branch, task: Task, verdicts: Sequence[Verdict], fingerprint: str) -> None:
    """Keep rejections, so that a reset or an amend which drops the record lifts nothing."""
    settled = {(task.uid, verdict.stage) for verdict in verdicts}
    rejections = [
        each._replace(findings=()) if (each.uid, each.stage) in settled else each
        for each in branch.ledger.rejections[-_REJECTIONS_KEPT:]
    ]
    for stage, passed, reviewer, findings in verdicts:
        if not passed:
            rejections.append(
                Rejection(task.uid, stage, fingerprint, reviewer, (*map(str, findings),))
            )
    branch.save(book=branch.ledger._replace(rejections=tuple(rejections)))
