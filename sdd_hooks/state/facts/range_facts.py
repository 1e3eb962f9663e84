"""The facts about a range, from its commits alone: no ledger, and no working tree."""

from collections.abc import Sequence

from sdd_hooks.git.commits import require_whole
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.history import RemovedTask
from sdd_hooks.model.ledger import Rejection
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.task import Subject
from sdd_hooks.rules.facts import Facts, Tested
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state.facts import work_facts
from sdd_hooks.state.facts.test_commands import with_stamped_checks
from sdd_hooks.state.history import commit_graph, final_review, plan_revisions
from sdd_hooks.state.history.claims import with_claims
from sdd_hooks.state.history.plan_revisions import Revision
from sdd_hooks.state.history.tasks import TaskHistory
from sdd_hooks.state.ranges import Range
from sdd_hooks.store.history import fork_point, read_history


class RangeFacts(NamedTuple):
    range: Range
    base: str
    history: TaskHistory
    revisions: list[Revision]
    facts: Facts


def gather(where: Repo, span: Range, remembered: Sequence[Rejection] = ()) -> RangeFacts:
    """`remembered` are the rejections in a ledger, which history may have lost."""
    commits = read_history(where, span.tip, span.bases)
    seen = (outcome for commit in commits[-10:] for outcome in commit.stamp.outcomes)
    policy = with_stamped_checks(span.policy(), seen)
    history = TaskHistory(where, commits, policy, is_trunk=span.is_trunk)
    require_whole(where, history.open)
    base = (span.bases and fork_point(where, span.tip, span.bases)) or where.empty_tree
    revisions = plan_revisions.in_range(history, base, span.tip)
    here = (plan_revisions.renumbered(task, revisions) for task in history.tasks_here)
    tasks = [
        Reviews(Subject.of(task), policy, [*remembered, *history.rejections_besides(task)])
        for task in here
        if task.is_open
    ]
    final, fixes = _final_review(history, base, span.tip, remembered), history.fixes_here
    unskipped = (each.task for each in tasks if not each.task.is_skipped)
    facts = Facts(
        policy,
        work=[work_facts.from_history(where, policy, task) for task in (*unskipped, *fixes)],
        tasks=tasks,
        unowned=with_claims(history, history.describe(history.unowned), span.tip),
        contents=_covered_merges(history, final),
        merges=history.edited_merges,
        final=final,
        unpassed_fixes=[
            f for f in fixes if f.diff.edits and not final_review.has_passed(history, f)
        ],
        has_commits=bool(history.open),
        removed=_removed_tasks(history, revisions, final),
    )
    return RangeFacts(span, base, history, revisions, facts)


def _covered_merges(history: TaskHistory, final: Reviews | None) -> list[Tested]:
    """Return the run that a passing final review carries for what was done by hand in merges."""
    if not (history.edited_merges and final and not final.due):
        return []
    stamp = next(
        s for s in reversed(final.subject.stamps) if s.branch_fingerprint == final.fingerprint
    )
    paths = [path for merge in history.edited_merges for path in merge.paths]
    return [Tested(final.name, paths, stamp.evidence)]


def _removed_tasks(
    history: TaskHistory, revisions: Sequence[Revision], final: Reviews | None
) -> Sequence[RemovedTask]:
    """Return those that git shows, and those of an uncommitted plan that the final review saw."""
    seen = [stamp.removed for stamp in (final.subject.stamps if final else ()) if stamp.verdicts]
    found = [*(seen[-1] if seen else ()), *plan_revisions.removed_tasks(history, revisions)]
    return plan_revisions.unless_skipped(history, found)


def _final_review(
    history: TaskHistory, base: str, tip: str, remembered: Sequence[Rejection]
) -> Reviews | None:
    begun = final_review.begun_fixes(history, base)
    if not (begun or any(each.stage == FINAL for each in remembered)):
        return None
    fixes = begun or final_review.no_fixes(base, "")

    def since(commit: str) -> Reviews:
        diff = final_review.whole_diff(history, commit, tip)
        own = [each for each in remembered if each.fingerprint == diff.fingerprint]
        return Reviews(final_review.subject_of(history, commit, diff, fixes), history.policy, own)

    review = since(base)
    if not begun:
        return review if review.needs_fix else None
    if review.due and (other := _own_base(history, review)) and not (own := since(other)).due:
        return own
    return review


def _own_base(history: TaskHistory, final: Reviews) -> str | None:
    """Return where the review began, if the range begins earlier but holds no work before that."""
    stamp = next((stamp for stamp in reversed(final.subject.stamps) if stamp.verdicts), None)
    is_folded = not (stamp and stamp.task_id == final.task.task_id)
    base = (history.start_of_plan() if is_folded or not stamp else stamp.base) or ""
    if base not in history.by_sha:
        return None
    before = commit_graph.ancestors(base, history.by_sha)
    work = [commit for task in history.all_here for commit in task.work if not commit.landed]
    work += (merge.commit for merge in history.edited_merges)
    return None if any(commit.sha in before for commit in work) else base
