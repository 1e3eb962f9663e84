"""`fold`: one commit for each complete task, for forges that drop empty commits."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sdd_hooks.commands.records import forget_rejections
from sdd_hooks.commands.stamping import naming
from sdd_hooks.commands.verify import Judgement, verify
from sdd_hooks.git import refs, writing
from sdd_hooks.model.diff import NO_BLOBS
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.history import Commit, Stamp
from sdd_hooks.model.review import TASK_STAGES, Verdict
from sdd_hooks.model.step import sdd
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.rules.progress import damage_in
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.scope.delivery import undelivered
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.history import places, signals
from sdd_hooks.state.history.final_review import begun_fixes
from sdd_hooks.state.history.tasks import TaskHistory
from sdd_hooks.store import message, stamps

_TELLING = (r"\w+(\(.*\))?!:", r"feat\b", r"(?i)(?!(tests?|wip)\b)")


class Folded(NamedTuple):
    tasks: list[str]
    head: str | None
    backup: str | None


def fold(*, force: bool = False, as_far_as_possible: bool = False) -> Folded:
    """Fold the branch. `as_far_as_possible`, an interrupted task folds only its last stretch."""
    with Branch.editing() as branch:
        branch.require_settled()
        head, commits = branch.repo.head, branch.history.since(branch.base)
        complete, final = _foldable(branch, commits)
        if not (head and complete):
            return Folded([], head, None)
        firsts = {each.task.commits[0].sha for each in complete}
        first = next(commit for commit in commits if commit.sha in firsts)
        if not force:
            _refuse_if_published(first)
        folded = _rewrite(branch, commits, complete, final, as_far_as_possible)[head]
        span = branch.range
        spans = (span._replace(tip=tip) for tip in (head, folded))
        before, after = (verify(branch.repo, each, notices=False) for each in spans)
        if _summary(before) != _summary(after):
            raise _cannot_fold("the folded commits would not verify as these do")
        backup = f"refs/sdd-hooks/backup/{head[:12]}"
        refs.point(backup, head)
        writing.move_head(branch.repo, folded, "fold")
        forget_rejections(branch, [each for each in (*complete, final) if each])
        return Folded([each.task.task_id for each in complete], folded, backup)


def _refuse_if_published(commit: Commit) -> None:
    for folder, how in (("refs/remotes", "pushed"), ("refs/tags", "tagged")):
        if refs.any_in(folder, commit.sha):
            cause = f"commit {commit.sha[:7]} has been {how}, and folding would rewrite it"
            raise RefusedError([Refusal("pushed", cause, (sdd("fold", "--force"),), commit.sha)])


def _foldable(branch: Branch, commits: list[Commit]) -> tuple[list[Reviews], Reviews | None]:
    """Return the complete tasks to fold, and the final review if it can go on the last one."""
    history, tasks = branch.history, _complete_among(branch, commits)
    fixes = begun_fixes(history, branch.base)
    final = branch.reviews(fixes) if fixes else None
    last = _last_task(branch, commits, tasks)
    is_bare = final and not (final.due or final.task.work or final.task.rulings)
    if not (final and is_bare and last) or history.edited_merges:
        return [each for each in tasks if each.task.commits[1:]], None
    is_there = not final.task.commits
    tasks = [each for each in tasks if not each.subject.is_branch and each is not last]
    tasks = [each for each in tasks if each.task.commits[1:]]
    return ([*tasks, last] if last.task.commits[1:] or not is_there else tasks), final


def _complete_among(branch: Branch, commits: list[Commit]) -> list[Reviews]:
    history, ours = branch.history, {commit.sha for commit in commits}
    return [
        reviews
        for task in (*history.tasks_here, *history.fixes_here)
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
    as_far_as_possible: bool,
) -> dict[str, str]:
    """Write the new commits, and return what stands in for each old one."""
    dropped = {
        c.sha for each in (*complete, final) if each for c in each.task.commits if c.is_record
    }
    ends: dict[str, tuple[Reviews, list[Commit]]] = {}
    for each in complete:
        span = _span(branch, each.task, dropped)
        dropped |= {commit.sha for commit in span}
        ends[span[-1].sha] = each, _work_in(span, each.task, as_far_as_possible)
    last = _last_task(branch, commits, complete)
    new: dict[str, str] = {}
    batch = writing.Batch(branch.repo, len(commits), commits)
    for commit in commits:
        parents = [found for parent in commit.parents if (found := new.get(parent, parent))]
        if commit.sha in ends:
            reviews, work = ends[commit.sha]
            base = (reviews.task.work or [commit])[0].before
            stamp = _stamp(branch.history, reviews, new.get(base, base) or branch.repo.empty_tree)
            stamp = _with_final(stamp, final) if final and reviews is last else stamp
            work = work or [commit]
            new[commit.sha] = batch.add(commit.tree, parents, _message(work, stamp), work[0])
        elif commit.sha in dropped:
            new[commit.sha] = parents[0] if parents else ""
        elif tuple(parents) != commit.parents:
            new[commit.sha] = batch.add(commit.tree, parents, commit.message, commit)
    batch.store()
    return new


def _work_in(span: list[Commit], task: Task, may_be_part: bool) -> list[Commit]:
    work = [commit for commit in task.work if commit in span]
    if work != task.work and not may_be_part:
        why = f"a merge or other work interrupts {task.task_id}, so it cannot be one commit"
        raise _cannot_fold(why)
    return work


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


def _stamp(history: TaskHistory, reviews: Reviews, base: str) -> Stamp:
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
            concerns=task.concerns,
            cycles=tuple(reviews.cycles[stage] for stage in TASK_STAGES),
            rulings=tuple(each.reason for each in task.rulings),
            by=tuple(each.by or "someone" for each in task.rulings),
        )
    )
    if reviews.subject.is_branch:
        return _with_final(stamp._replace(base=reviews.subject.base or base), reviews)
    return stamp._replace(verdicts=_passes(reviews))


def _passes(reviews: Reviews) -> tuple[Verdict, ...]:
    """Return the passes that hold. The last carries every minor finding there was."""
    *earlier, last = filter(None, map(reviews.approval, reviews.stages))
    bare = (each._replace(findings=()) for each in earlier)
    return (*bare, last._replace(findings=reviews.minor_findings))


def _with_final(stamp: Stamp, final: Reviews) -> Stamp:
    return stamp._replace(
        makers=distinct([*stamp.makers, *(m for s in final.subject.stamps for m in s.makers)]),
        branch_fingerprint=final.fingerprint,
        branch_blobs=final.diff.blobs or NO_BLOBS,
        removed=next(each.removed for each in reversed(final.subject.stamps) if each.verdicts),
        verdicts=(*stamp.verdicts, *_passes(final)),
    )


def _lead(work: Sequence[Commit]) -> Commit:
    """Return the commit whose subject stands for all. Release tools read no other."""
    found = (commit for kind in _TELLING for commit in work if re.match(kind, commit.subject))
    return next(found, work[0])


def _message(work: Sequence[Commit], stamp: Stamp) -> str:
    lead = _lead(work)
    parts = [message.split(each.message) for each in (lead, *(c for c in work if c != lead))]
    texts = [stamps.without_findings("\n".join(part.text)) for part in parts]
    body = [texts[0], *(f"* {text}" for text in texts[1:] if not text.startswith("fixup! "))]
    credits = distinct(line for part in parts for line in part.theirs)
    last = "\n".join([*credits, *stamps.render(stamp)])
    return "\n\n".join([*body, *stamps.render_findings(stamp.verdicts), last]) + "\n"
