"""`fold`: one commit for each complete task, for forges that drop empty commits."""

from collections.abc import Sequence

from sdd_hooks.commands import messages
from sdd_hooks.commands.records import forget_rejections
from sdd_hooks.commands.stamping import naming
from sdd_hooks.commands.verify import Judgement, verify
from sdd_hooks.git import refs, writing
from sdd_hooks.model.diff import NO_BLOBS
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.history import Commit, Stamp
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import TASK_STAGES, UNVERIFIED, Finding
from sdd_hooks.model.step import sdd
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.rules.progress import damage_in
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.scope.admission import undelivered
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.history import places, signals
from sdd_hooks.state.history.final_review import begun_fixes
from sdd_hooks.state.history.tasks import TaskHistory
from sdd_hooks.store import stamps
from sdd_hooks.summary import findings


class Folded(NamedTuple):
    tasks: list[str]
    head: str | None
    backup: str | None


def fold(
    *, force: bool = False, as_far_as_possible: bool = False, may_copy: bool = False
) -> Folded:
    """Fold the branch.

    `as_far_as_possible` is for `finish`: an interrupted task folds only its last stretch and,
    once the final review has passed, findings and concerns are cut to a line each. With
    `may_copy`, a pushed branch stays where it is, and the result names no backup.
    """
    with Branch.editing() as branch:
        branch.require_settled()
        head, commits = branch.repo.head, branch.history.since(branch.base)
        complete, final, notes = _foldable(branch, commits, as_far_as_possible)
        if not (head and complete):
            return Folded([], head, None)
        firsts = {each.task.commits[0].sha for each in complete}
        first = next(commit for commit in commits if commit.sha in firsts)
        is_copy = may_copy and refs.any_in("refs/remotes", first.sha)
        if not force:
            _refuse_if_published(first, may_copy)
        folded, successors = _rewrite(branch, commits, complete, final, notes, as_far_as_possible)
        span = branch.range
        spans = (span._replace(tip=tip) for tip in (head, folded))
        before, after = (verify(branch.repo, each) for each in spans)
        if _summary(before) != _summary(after):
            raise _cannot_fold("the folded commits would not verify as these do")
        backup = f"{findings.BACKUPS}/{head[:12]}"
        refs.point(backup, head)
        writing.copy_notes(successors)
        names = [each.task.task_id for each in complete]
        if is_copy:
            return Folded(names, folded, None)
        writing.move_head(branch.repo, folded, "fold")
        forget_rejections(branch, [each for each in (*complete, final) if each])
        return Folded(names, folded, backup)


class _Notes:
    """What a folded commit keeps of findings and concerns: all, or a line for each that is open."""

    def __init__(self, commits: Sequence[Commit], is_short: bool) -> None:
        self.known, self.is_short = findings.replay(each.stamp for each in commits), is_short

    def would_cut(self, task: Task) -> bool:
        said = tuple(f for stamp in task.stamps for v in stamp.verdicts for f in v.remarks)
        return self.is_short and (self._kept(said), self.concerns(task)) != (said, task.concerns)

    def concerns(self, task: Task) -> tuple[str, ...]:
        return (
            tuple(map(stamps.shortened_concern, task.concerns)) if self.is_short else task.concerns
        )

    def _kept(self, said: Sequence[Finding]) -> tuple[Finding, ...]:
        own = [self.known[name] for name in distinct(f.id for f in said) if name in self.known]
        if self.is_short:
            return tuple(stamps.shortened(each.finding) for each in own if each.is_open)
        return tuple(each.finding for each in own)

    def with_passes(self, stamp: Stamp, reviews: Reviews) -> Stamp:
        """Add the passes that hold. The last carries the findings of every round."""
        verdicts = (v for s in reviews.subject.stamps for v in s.verdicts)
        kept = self._kept([f for v in verdicts if v.stage in reviews.stages for f in v.remarks])
        passes = filter(None, map(reviews.approval, reviews.stages))
        *earlier, last = (v._replace(findings=(), unverified=(), settled=()) for v in passes)
        last = last._replace(
            findings=tuple(each for each in kept if each.severity == "minor"),
            unverified=tuple(each for each in kept if each.severity == UNVERIFIED),
            settled=tuple(each._replace(known_as=each.id) for each in kept if each.blocks),
        )
        own = [self.known[each.id] for each in kept]
        return stamp._replace(
            verdicts=(*stamp.verdicts, *earlier, last),
            fixed=distinct([*stamp.fixed, *(e.finding.id for e in own if e.state == "fixed")]),
            dismissed=distinct([*stamp.dismissed, *(e.dismissal for e in own if e.dismissal)]),
        )


def _refuse_if_published(commit: Commit, may_be_pushed: bool) -> None:
    for folder, how in (("refs/remotes", "pushed"), ("refs/tags", "tagged")):
        if refs.any_in(folder, commit.sha) and not (may_be_pushed and how == "pushed"):
            cause = f"commit {commit.sha[:7]} has been {how}, and folding would rewrite it"
            way = sdd("fold", "--force", gloss="rewrite it all the same, and then force the push")
            raise RefusedError([Refusal("pushed", cause, (way,), commit.sha)])


def _foldable(
    branch: Branch, commits: list[Commit], may_cut: bool
) -> tuple[list[Reviews], Reviews | None, _Notes]:
    """Return the complete tasks to fold, and the final review if it can go on the last one."""
    history, tasks = branch.history, _complete_among(branch, commits)
    fixes = begun_fixes(history, branch.base)
    final = branch.reviews(fixes) if fixes else None
    notes = _Notes(commits, bool(may_cut and final and not final.due))
    due = [each for each in tasks if each.task.commits[1:] or notes.would_cut(each.task)]
    last = _last_task(branch, commits, tasks)
    is_bare = final and not (final.due or final.task.work or final.task.rulings)
    if not (final and is_bare and last) or history.edited_merges:
        return due, None, notes
    others = [each for each in due if not each.subject.is_branch and each is not last]
    return ([*others, last] if last in due or final.task.commits else others), final, notes


def _complete_among(branch: Branch, commits: list[Commit]) -> list[Reviews]:
    history, ours = branch.history, {commit.sha for commit in commits}
    return [
        reviews
        for task in history.all_here
        if all(commit.sha in ours for commit in task.commits)
        if (reviews := branch.reviews(task)).status == "complete" and not damage_in(task)
    ]


def _last_task(branch: Branch, commits: list[Commit], tasks: list[Reviews]) -> Reviews | None:
    """Return the task after whose commit nothing changes that a final review covers."""
    ours = {commit.sha for commit in commits}
    for commit in reversed(commits):
        if commit.is_merge and ours.isdisjoint(commit.parents[1:]):
            continue  # it brings in trunk, which is no part of the branch's diff
        if commit.is_merge or not (commit.is_empty or _is_paperwork(branch, commit)):
            owners = (each for each in tasks if commit in each.task.commits)
            return next((each for each in owners if not each.subject.is_branch), None)
    return None


def _is_paperwork(branch: Branch, commit: Commit) -> bool:
    history = branch.history
    return commit in history.unowned and all(
        map(history.is_paperwork, *history.changes_of([commit]))
    )


def _summary(judgement: Judgement) -> object:
    tasks = {(each.task.uid, each.status, each.fingerprint) for each in judgement.tasks}
    rules = sorted(refusal.rule for refusal in judgement.refusals)
    return tasks, rules, judgement.final and judgement.final.outcome


def _cannot_fold(why: str) -> RefusedError:
    cause = f"{why}. Nothing was changed: the branch can be merged as it is"
    return RefusedError([Refusal("cannot-fold", cause, (sdd("finish"),))])


def _rewrite(
    branch: Branch,
    commits: list[Commit],
    complete: list[Reviews],
    final: Reviews | None,
    notes: _Notes,
    as_far_as_possible: bool,
) -> tuple[str, dict[str, str]]:
    """Write the new commits. Return the new tip, and the commit that has each old one's content."""
    dropped = {
        c.sha for each in (*complete, final) if each for c in each.task.commits if c.is_record
    }
    ends: dict[str, tuple[Reviews, list[Commit]]] = {}
    goes_into: dict[str, str] = {}
    last = _last_task(branch, commits, complete)
    for each in complete:
        span = _span(branch, each.task, dropped)
        dropped |= {commit.sha for commit in span}
        _require_whole(span, each.task, as_far_as_possible)
        ends[span[-1].sha] = each, span
        own = (*each.task.commits, *(final.task.commits if final and each is last else ()))
        goes_into |= {c.sha: span[-1].sha for c in (*span, *own) if c.sha in dropped}
    # What closes a finding must stay for as long as a commit that is left alone reports it.
    staying = findings.replay(each.stamp for each in commits if each.sha not in dropped)
    for commit in commits:
        closes = {each.finding for each in commit.stamp.dismissed}
        if closes and commit.is_empty and not commit.stamp.task_id and closes.isdisjoint(staying):
            dropped.add(commit.sha)
    new: dict[str, str] = {}
    batch = writing.Batch(branch.repo, len(commits), commits)
    credits = dict(zip((each.sha for each in commits), writing.credits(commits), strict=True))
    for commit in commits:
        parents = [found for parent in commit.parents if (found := new.get(parent, parent))]
        if commit.sha in ends:
            reviews, span = ends[commit.sha]
            base = (reviews.task.work or [commit])[0].before
            base = new.get(base, base) or branch.repo.empty_tree
            stamp = _stamp(branch.history, reviews, base, notes)
            stamp = _with_final(stamp, final, notes) if final and reviews is last else stamp
            taken = (c.stamp for c in commits if goes_into.get(c.sha) == commit.sha)
            fixed = (name for each in taken for name in each.fixed if name in staying)
            stamp = stamp._replace(fixed=distinct([*stamp.fixed, *fixed]))
            work = [each for each in span if not each.is_record] or [commit]
            others = [credits[each.sha] for each in work]
            trailers = [*messages.co_authors(work, others, others[0]), *stamps.render(stamp)]
            text = messages.combine(work, stamps.render_findings(stamp.verdicts), trailers)
            new[commit.sha] = batch.add(commit.tree, parents, text, work[0])
        elif commit.sha in dropped:
            new[commit.sha] = parents[0] if parents else ""
        elif tuple(parents) != commit.parents:
            new[commit.sha] = batch.add(commit.tree, parents, commit.message, commit)
    batch.store()
    return new[branch.tip], new | {old: new[end] for old, end in goes_into.items()}


def _require_whole(span: list[Commit], task: Task, may_be_part: bool) -> None:
    if not (may_be_part or all(commit in span for commit in task.work)):
        why = f"a merge or other work interrupts {task.task_id}, so it cannot be one commit"
        raise _cannot_fold(why)


def _span(branch: Branch, task: Task, dropped: set[str]) -> list[Commit]:
    """Return the commits that become one: the task's last work, and the ticks and records in it."""
    history, work = branch.history, task.work or [task.commits[-1]]
    span = [work[-1]]
    while span[-1] != work[0]:
        parent = history.by_sha.get(span[-1].before)
        if not parent or parent.is_merge:
            break
        is_tick = not parent.is_empty and _is_paperwork(branch, parent)
        if not (parent in work or parent.sha in dropped or is_tick):
            break
        span.append(parent)
    while span[-1] not in work:
        span.pop()
    return span[::-1]


def _stamp(history: TaskHistory, reviews: Reviews, base: str, notes: _Notes) -> Stamp:
    """Return one stamp that says all that the task's commits and records say."""
    task = reviews.task
    stamp = (
        naming(task, base)
        .with_evidence(signals.evidence_to_fold(history, task))
        .with_questions(task.questions)
        ._replace(
            implementers=task.implementers,
            makers=task.makers,
            scope=task.stamped_patterns,
            additions=task.additions,
            undelivered=undelivered(task),
            adopts=task.adoptions,
            places=places.of(task.diff),
            concerns=notes.concerns(task),
            cycles=tuple(reviews.cycles[stage] for stage in TASK_STAGES),
            rulings=tuple(each.reason for each in task.rulings),
            by=tuple(each.by or "someone" for each in task.rulings),
        )
    )
    if reviews.subject.is_branch:
        return _with_final(stamp._replace(base=reviews.subject.base or base), reviews, notes)
    return notes.with_passes(stamp, reviews)


def _with_final(stamp: Stamp, final: Reviews, notes: _Notes) -> Stamp:
    return notes.with_passes(stamp, final)._replace(
        makers=distinct([*stamp.makers, *(m for s in final.subject.stamps for m in s.makers)]),
        branch_fingerprint=final.fingerprint,
        branch_blobs=final.diff.blobs or NO_BLOBS,
        removed=next(each.removed for each in reversed(final.subject.stamps) if each.verdicts),
    )
