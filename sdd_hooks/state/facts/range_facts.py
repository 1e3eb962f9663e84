"""The facts about a range, from its commits alone: no ledger, and no working tree."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sdd_hooks.git import diffs
from sdd_hooks.git.commits import merge_base, require_whole
from sdd_hooks.git.repo import Repo
from sdd_hooks.model import steps
from sdd_hooks.model.file_kinds import CONFIGURATION_PLACES
from sdd_hooks.model.history import RemovedTask
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import listed
from sdd_hooks.rules.facts import Facts, Progress, Tested, Unowned, Work
from sdd_hooks.rules.reviews import FinalReview, TaskReviews
from sdd_hooks.state import ranges
from sdd_hooks.state.facts import work_facts
from sdd_hooks.state.facts.test_commands import with_stamped_checks
from sdd_hooks.state.history import commit_graph, final_review, plan_revisions
from sdd_hooks.state.history.claims import with_claims
from sdd_hooks.state.history.plan_revisions import Revision
from sdd_hooks.state.history.tasks import TaskHistory
from sdd_hooks.state.ranges import Range
from sdd_hooks.store.history import read_history
from sdd_hooks.summary import notices


class RangeFacts(NamedTuple):
    range: Range
    base: str
    history: TaskHistory
    facts: Facts
    final: FinalReview | None

    def notices(self) -> Iterator[str]:
        """Yield every exception, and whatever else went in without a review."""
        from sdd_hooks.state.history import signals  # the pre-push hook shows no notices

        history, facts = self.history, self.facts
        if self.range.onto:
            yield from ranges.caveats(history.repo, self.range.onto, facts.policy)
        tasks = [(work.task, work.tested.evidence) for work in facts.work]
        for (task, _), found in zip(tasks, signals.of_tasks(history, tasks), strict=True):
            yield from (f"{task.task_id}: {each}" for each in found)
        yield from notices.of_commits(facts.unowned, facts.policy)
        for merge, paths in history.early_edited_merges:
            why = "needs no review, since no plan was under way"
            yield f"{merge.name} {why}. It differs from git's own merge in {listed(paths)}"
        for path in diffs.changed_among(self.base, self.range.tip, CONFIGURATION_PLACES):
            yield f"the range changes the {'policy' if path == POLICY_FILE else 'hooks'}: {path}"
        yield from notices.of_plan(facts.removed)
        for task in (*(each.reviews.task for each in facts.tasks), *history.fixes_here):
            lines = notices.of_task(task, task.evidence)
            yield from (f"{task.task_id}: {line}" for line in lines)
        for task in history.tasks_here:
            if not task.is_open:
                why = "its code has already landed, or was dropped"
                yield f"{task.task_id} has only records here: {why}"
        if not history.open:
            yield f"the range {self.range} has no commits"


def gather(where: Repo, span: Range) -> RangeFacts:
    commits = read_history(where, span.tip, span.bases)
    seen = (outcome for commit in commits[-10:] for outcome in commit.stamp.outcomes)
    policy = with_stamped_checks(span.policy(), seen)
    history = TaskHistory(where, commits, policy, is_trunk=span.is_trunk)
    require_whole(where, history.open)
    base = (span.bases and merge_base(span.tip, span.bases)) or where.empty_tree
    revisions = plan_revisions.in_range(history, base, span.tip)
    here = (plan_revisions.renumbered(task, revisions) for task in history.tasks_here)
    tasks = [TaskReviews(task, policy) for task in here if task.is_open]
    final, fixes = _final_review(history, base, span.tip), history.fixes_here
    unskipped = (each.task for each in tasks if not each.task.is_skipped)
    facts = Facts(
        policy,
        work=[_work(history, task) for task in (*unskipped, *fixes)],
        tasks=[Progress(each) for each in tasks],
        unowned=_unowned(history, span, tasks),
        contents=_covered_merges(history, final),
        merges=history.edited_merges,
        final=Progress(final) if final else None,
        unpassed_fixes=[
            f for f in fixes if f.diff.edits and not final_review.has_passed(history, f)
        ],
        has_commits=bool(history.open),
        removed=_removed_tasks(history, revisions, final),
        put_back=plan_revisions.way_back(history, base, revisions),
    )
    return RangeFacts(span, base, history, facts, final)


def _unowned(history: TaskHistory, span: Range, tasks: Sequence[TaskReviews]) -> list[Unowned]:
    found = with_claims(history, history.describe(history.unowned), span.tip)
    task_id = tasks[-1].task.task_id if tasks else steps.TASK
    onto = span.onto and ranges.way_onto(history.repo, span.onto, history.policy, found, task_id)
    return [each._replace(onto=onto) for each in found] if onto else found


def _work(history: TaskHistory, task: Task) -> Work:
    """Return the facts about a task's diff. A run is in history only once a record carries it."""
    work = work_facts.from_history(history.repo, history.policy, task)
    work = work_facts.with_overtaken(work, history)
    return work._replace(tested=work.tested._replace(after=steps.PUBLISH))


def _covered_merges(history: TaskHistory, final: FinalReview | None) -> list[Tested]:
    """Return the run that a passing final review carries for what was done by hand in merges."""
    if not (history.edited_merges and final and not final.due):
        return []
    stamp = next(s for s in reversed(final.stamps) if s.branch_fingerprint == final.fingerprint)
    paths = [path for merge in history.edited_merges for path in merge.paths]
    return [Tested(final.name, paths, stamp.evidence, after=final.review_step())]


def _removed_tasks(
    history: TaskHistory, revisions: Sequence[Revision], final: FinalReview | None
) -> Sequence[RemovedTask]:
    """Return those that git shows, and those of an uncommitted plan that the final review saw."""
    seen = [stamp.removed for stamp in (final.stamps if final else ()) if stamp.verdicts]
    found = [*(seen[-1] if seen else ()), *plan_revisions.removed_tasks(history, revisions)]
    return plan_revisions.unless_skipped(history, found)


def _final_review(history: TaskHistory, base: str, tip: str) -> FinalReview | None:
    if not (fixes := final_review.begun_fixes(history, base)):
        return None

    def since(commit: str) -> FinalReview:
        diff = final_review.whole_diff(history, commit, tip)
        return final_review.review_of(history, commit, diff, fixes)

    review = since(base)
    if review.due and (other := _own_base(history, review)) and not (own := since(other)).due:
        return own
    return review


def _own_base(history: TaskHistory, final: FinalReview) -> str | None:
    """Return where the review began, if the range begins earlier but holds no work before that."""
    stamp = next((stamp for stamp in reversed(final.stamps) if stamp.verdicts), None)
    is_folded = not (stamp and stamp.task_id == final.task.task_id)
    base = (history.start_of_plan() if is_folded or not stamp else stamp.base) or ""
    if base not in history.by_sha:
        return None
    before = commit_graph.ancestors(base, history.by_sha)
    tasks = (*history.tasks_here, *history.fixes_here)
    work = [commit for task in tasks for commit in task.work if not commit.landed]
    work += (merge.commit for merge in history.edited_merges)
    return None if any(commit.sha in before for commit in work) else base
