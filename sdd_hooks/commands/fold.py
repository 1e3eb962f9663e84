"""`fold`: one commit for each complete task, for forges that drop empty commits."""

from collections.abc import Sequence
from typing import NamedTuple

from sdd_hooks.commands.records import forget_rejections
from sdd_hooks.commands.stamping import naming
from sdd_hooks.commands.verify import Judgement, verify
from sdd_hooks.model.diff import NO_BLOBS
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.history import Commit, Stamp
from sdd_hooks.model.review import TASK_STAGES, Verdict
from sdd_hooks.model.step import sdd
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.rules.delivery import undelivered
from sdd_hooks.rules.progress import damage_in
from sdd_hooks.rules.review_state import FinalReview, ReviewState
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.final_review import begun_fixes
from sdd_hooks.state.ranges import Range
from sdd_hooks.store import git, message, records, stamps


class Folded(NamedTuple):
    tasks: list[str]
    head: str | None
    backup: str | None


def fold(*, force: bool = False) -> Folded:
    with Branch.editing() as branch:
        branch.require_settled()
        head, commits = branch.repo.head, branch.history.since(branch.base)
        complete, final = _foldable(branch, commits)
        if not (head and complete):
            return Folded([], head, None)
        first = min((each.task.commits[0] for each in complete), key=commits.index)
        pushed = ("for-each-ref", "--count=1", "--contains", first.sha, "refs/remotes")
        if not force and git.run(*pushed):
            cause = f"commit {first.sha[:7]} has been pushed, and folding would rewrite it"
            raise RefusedError([Refusal("pushed", cause, (sdd("fold", "--force"),), first.sha)])
        folded, span = _rewrite(branch, commits, complete, final)[head], Range.of(branch)
        before, after = (verify(branch.repo, span._replace(tip=tip)) for tip in (head, folded))
        if _summary(before) != _summary(after):
            raise _cannot_fold("the folded commits would not verify as these do")
        backup = f"refs/sdd-hooks/backup/{head[:12]}"
        git.run("update-ref", backup, head)
        records.move_head(branch.repo, folded, "fold")
        forget_rejections(branch, {each.task.uid for each in (*complete, final) if each})
        return Folded([each.task.task_id for each in complete], folded, backup)


def _foldable(
    branch: Branch, commits: list[Commit]
) -> tuple[list[ReviewState], FinalReview | None]:
    """Return the complete tasks to fold, and the final review if it can go on the last one."""
    history, ours = branch.history, {commit.sha for commit in commits}
    tasks = [
        reviews
        for task in (*history.tasks_here, *history.fixes_here)
        if all(commit.sha in ours for commit in task.commits)
        if (reviews := branch.reviews(task)).status == "complete" and not damage_in(task)
    ]
    fixes = begun_fixes(history, branch.base)
    final = branch.final_review(fixes) if fixes else None
    last = _last_task(branch, commits, tasks)
    is_bare = final and not (final.due or final.task.work or final.task.rulings)
    if not (final and is_bare and last) or history.edited_merges:
        return [each for each in tasks if each.task.commits[1:]], None
    is_there = not final.task.commits
    tasks = [each for each in tasks if not isinstance(each, FinalReview) and each is not last]
    tasks = [each for each in tasks if each.task.commits[1:]]
    return ([*tasks, last] if last.task.commits[1:] or not is_there else tasks), final


def _last_task(
    branch: Branch, commits: list[Commit], tasks: list[ReviewState]
) -> ReviewState | None:
    """Return the task after whose commit nothing changes that a final review covers."""
    for commit in reversed(commits):
        if commit.is_merge or not (commit.is_empty or _is_paperwork(branch, commit)):
            owners = (each for each in tasks if commit in each.task.commits)
            return next((each for each in owners if not isinstance(each, FinalReview)), None)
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
    branch: Branch, commits: list[Commit], complete: list[ReviewState], final: FinalReview | None
) -> dict[str, str]:
    """Write the new commits, and return what stands in for each old one."""
    dropped = {
        c.sha for each in (*complete, final) if each for c in each.task.commits if c.is_record
    }
    ends: dict[str, ReviewState] = {}
    for each in complete:
        span = _span(branch, each.task, dropped)
        dropped |= {commit.sha for commit in span}
        ends[span[-1].sha] = each
    last = _last_task(branch, commits, complete)
    new: dict[str, str] = {}
    for commit in commits:
        parents = [found for parent in commit.parents if (found := new.get(parent, parent))]
        if reviews := ends.get(commit.sha):
            author = (reviews.task.work or [commit])[0]
            stamp = _stamp(reviews, parents[0] if parents else branch.repo.empty_tree)
            text = _message(
                reviews.task, _with_final(stamp, final) if final and reviews is last else stamp
            )
            new[commit.sha] = _copy(author, commit.tree, parents, text)
        elif commit.sha in dropped:
            new[commit.sha] = parents[0] if parents else ""
        elif tuple(parents) != commit.parents:
            new[commit.sha] = _copy(commit, commit.tree, parents, commit.message)
    return new


def _span(branch: Branch, task: Task, dropped: set[str]) -> list[Commit]:
    """Return the commits that become one: the task's work, and the ticks and records between."""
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
    if not set(work) <= set(span):
        why = f"a merge or other work interrupts {task.task_id}, so it cannot be one commit"
        raise _cannot_fold(why)
    return span[::-1]


def _stamp(reviews: ReviewState, base: str) -> Stamp:
    """Return one stamp that says all that the task's commits and records say."""
    task = reviews.task
    stamp = (
        naming(task, base)
        .with_evidence(task.evidence)
        ._replace(
            implementers=task.implementers,
            scope=task.stamped_patterns,
            additions=task.additions,
            undelivered=undelivered(task),
            adopts=task.adoptions,
            questions=tuple(each.text for each in task.questions),
            answers=tuple(each.answer for each in task.questions),
            concerns=task.concerns,
            cycles=tuple(reviews.cycles[stage] for stage in TASK_STAGES),
            rulings=tuple(each.reason for each in task.rulings),
            by=tuple(each.by or "someone" for each in task.rulings),
        )
    )
    if isinstance(reviews, FinalReview):
        return _with_final(stamp._replace(base=reviews.base), reviews)
    return stamp._replace(verdicts=_passes(reviews))


def _passes(reviews: ReviewState) -> tuple[Verdict, ...]:
    """Return the passes that hold. The last carries every minor finding there was."""
    *earlier, last = filter(None, map(reviews.approval, reviews.stages))
    bare = (each._replace(findings=()) for each in earlier)
    return (*bare, last._replace(findings=reviews.minor_findings))


def _with_final(stamp: Stamp, final: FinalReview) -> Stamp:
    return stamp._replace(
        branch_fingerprint=final.fingerprint,
        branch_blobs=final.diff.blobs or NO_BLOBS,
        removed=next(each.removed for each in reversed(final.stamps) if each.verdicts),
        verdicts=(*stamp.verdicts, *_passes(final)),
    )


def _message(task: Task, stamp: Stamp) -> str:
    parts = [message.split(commit.message) for commit in task.work or task.commits[-1:]]
    texts = [stamps.without_findings("\n".join(part.text)) for part in parts]
    body = [texts[0], *(f"* {text}" for text in texts[1:] if not text.startswith("fixup! "))]
    credits = distinct(line for part in parts for line in part.theirs)
    last = "\n".join([*credits, *stamps.render(stamp)])
    return "\n\n".join([*body, *stamps.render_findings(stamp.verdicts), last]) + "\n"


def _copy(original: Commit, tree: str, parents: Sequence[str], text: str) -> str:
    layout = ("--no-commit-header", "--encoding=UTF-8", "--date=raw", "--format=%an%n%ae%n%ad")
    author = git.run("rev-list", "-1", *layout, original.sha, "--").split("\n")
    names = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")
    return records.write_commit(tree, parents, text, dict(zip(names, author, strict=True)))
