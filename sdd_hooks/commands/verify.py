"""`verify`: a range judged from its commits alone, with no ledger and no plan."""

from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

from sdd_hooks.model.errors import CannotRunError, Refusal
from sdd_hooks.model.history import FINAL, Commit
from sdd_hooks.model.policy import POLICY_FILE, Policy
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import listed, one_line
from sdd_hooks.rules import evidence, exceptions, ownership, scope_check, status
from sdd_hooks.rules.file_kinds import CONFIGURATION_PLACES
from sdd_hooks.rules.reviews import ReviewState, review_step
from sdd_hooks.state.facts import judge_scope
from sdd_hooks.state.ranges import Range
from sdd_hooks.state.task_history import TaskHistory
from sdd_hooks.state.tested import with_stamped_checks
from sdd_hooks.store import diffs, history, reports
from sdd_hooks.store.repo import Repo, differs_from_checkout


class Judgement(NamedTuple):
    range: Range
    tasks: list[ReviewState]
    final: ReviewState | None
    refusals: list[Refusal]
    notices: list[str]

    def document(self) -> dict[str, Any]:
        rows = []
        for standing in self.tasks:
            task = standing.task
            passes = {stage: standing.approval(stage) for stage in ("spec", "quality")}
            rows.append(
                status.task_row(task.task_id, task.title, status.status_of(standing), standing)
                | {"tests": reports.tests_document(task.evidence)}
                | {"reviewers": {stage: v and v.reviewer for stage, v in passes.items()}}
            )
        return {
            "ok": not self.refusals,
            "range": str(self.range),
            "tasks": rows,
            "final_review": status.final_state(self.final),
            "refusals": self.refusals,
            "notices": self.notices,
        }


def verify(
    where: Repo, span: Range, *, allow_open: bool = False, require_final: bool = False
) -> Judgement:
    commits = history.read_history(where, span.tip, span.bases)
    seen = (outcome for commit in commits[-10:] for outcome in commit.stamp.evidence.outcomes)
    policy = with_stamped_checks(span.policy(), seen)
    book = TaskHistory(commits, policy)
    history.require_whole(where, book.open)
    base = (span.bases and history.merge_base(span.tip, span.bases)) or where.empty_tree
    needs_tasks = policy.require_task == "always" or book.has_plan_work()
    strays = book.strays(book.unowned) if needs_tasks else []
    refusals = ownership.check_unowned(strays, policy)
    notices = [*exceptions.branch_exceptions(book.unowned), *_policy_changes(base, span.tip)]
    standings = []
    for task in book.local_tasks:
        if not task.is_open and task.task_id != FINAL:
            why = "its code has already landed, or was dropped"
            notices.append(f"{task.task_id} has only records here: {why}")
            continue
        standing = ReviewState(task, policy, task.diff.fingerprint)
        refusals += _check_task(book, standing, allow_open)
        notices += (
            f"{task.task_id}: {line}" for line in exceptions.task_exceptions(task, task.evidence)
        )
        standings += [standing] * (task.task_id != FINAL)
    edited = book.edited_merges if needs_tasks else {}
    final = _final_standing(book, base, span.tip, [*edited])
    if not allow_open:
        refusals += _check_merges(edited, final, policy)
    if final and (require_final or (final.rejections and not allow_open)):
        refusals += final.check_approved()
    elif require_final and book.open:
        cause = "the branch has no final review"
        refusals.append(Refusal("review-missing", cause, (review_step(FINAL, FINAL),)))
    if not book.open:
        notices.append(f"the range {span} has no commits")
    return Judgement(span, standings, final, list(dict.fromkeys(refusals)), notices)


def _check_task(book: TaskHistory, standing: ReviewState, allow_open: bool) -> list[Refusal]:
    task, policy = standing.task, book.policy
    refusals = status.check_undamaged(task)
    if status.is_skipped(task):
        return refusals
    refusals += scope_check.after_resuming(task, judge_scope(task, policy)[1])
    if allow_open:
        return refusals
    final = task.task_id == FINAL
    record = review_step(task.task_id, FINAL if final else standing.due or "quality")
    run = evidence.test_step(policy, [each for s in task.stamps for each in s.evidence.outcomes])
    refusals += _followed_by(record, evidence.check_evidence(task, task.evidence, policy, run))
    if not final:
        refusals += standing.check_approved()
    elif task.diff.edits and not book.has_final_approval(task):
        cause = "the fixes for the final review have not passed it"
        refusals.append(Refusal("review-missing", cause, (record,), task.head_sha))
    return refusals


def _policy_changes(base: str, tip: str) -> list[str]:
    paths = diffs.changed_among(base, tip, CONFIGURATION_PLACES)
    return [
        f"the range changes the {'policy' if p == POLICY_FILE else 'hooks'}: {p}" for p in paths
    ]


def _check_merges(
    edited: Mapping[Commit, list[str]], final: ReviewState | None, policy: Policy
) -> list[Refusal]:
    """What was done by hand in a merge is tested and reviewed with the whole branch."""
    run, record = evidence.test_step(policy, []), review_step(FINAL, FINAL)
    if edited and final and not final.due:
        stamps = reversed(final.task.stamps)
        stamp = next(each for each in stamps if each.branch_fingerprint == final.fingerprint)
        needs_tests = not evidence.is_prose([p for paths in edited.values() for p in paths], policy)
        found = evidence.check_content(FINAL, stamp.evidence, policy, run, None, needs_tests)
        return _followed_by(record, found)
    return [
        Refusal(
            "unreviewed-merge",
            f"merge {merge.sha[:7]} ({one_line(merge.subject)}) differs from git's own merge in "
            f"{listed(paths)}, and no current final review covers it",
            (f"{run} && {record}", *ownership.excuse_step(merge, policy)),
            merge.sha,
        )
        for merge, paths in edited.items()
    ]


def _followed_by(record: str, refusals: list[Refusal]) -> list[Refusal]:
    """A run is in history only once a record carries it."""
    return [each._replace(next=tuple(f"{s} && {record}" for s in each.next)) for each in refusals]


def _final_standing(
    book: TaskHistory, base: str, tip: str, edited: Sequence[Commit]
) -> ReviewState | None:
    if not (task := book.final_task(base)):
        return None
    standing = ReviewState(task, book.policy, book.whole_diff(base, tip).fingerprint)
    if standing.due and (other := _own_base(book, task, edited)):
        alternative = ReviewState(task, book.policy, book.whole_diff(other, tip).fingerprint)
        return standing if alternative.due else alternative
    return standing


def _own_base(book: TaskHistory, final: Task, edited: Sequence[Commit]) -> str | None:
    """Where the final review began, if the range begins elsewhere but holds no work before it."""
    base = next((stamp.base for stamp in reversed(final.stamps) if stamp.verdicts), "")
    if base not in book.by_sha:
        return None
    before = ownership.ancestors(base, book.by_sha)
    work = [*edited, *(c for task in book.local_tasks for c in task.work if not c.landed)]
    return None if any(commit.sha in before for commit in work) else base


def rerun(judgement: Judgement, echo: BinaryIO) -> Judgement:
    """Run the policy's checks on the range's head. A command in a trailer is never run."""
    from sdd_hooks.commands.run import perform, policy_commands

    span = judgement.range
    commands = policy_commands(span.policy())
    if not commands:
        raise CannotRunError(f"--rerun has nothing to run: {POLICY_FILE} lists no [checks]")
    if differs_from_checkout(span.tip):
        raise CannotRunError(
            "--rerun tests the working tree, which differs from the head of the range",
            f"git stash && git switch --detach {span.tip[:12]}",
        )
    refusals, notices = list(judgement.refusals), list(judgement.notices)
    for command in commands:
        outcome = perform(command, echo).outcome
        if outcome.passed:
            notices.append(f"`{outcome.command}` was run again, and passed")
        else:
            rule, what = (
                ("no-tests", "ran no tests") if outcome.ran_nothing else ("tests-failed", "failed")
            )
            step = evidence.run_step(outcome.command)
            refusals.append(
                Refusal(rule, f"`{outcome.command}` was run again, and {what}", (step,), span.tip)
            )
    return judgement._replace(refusals=refusals, notices=notices)
