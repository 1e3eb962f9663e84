"""`fold`: one commit for each complete task, for forges that drop empty commits."""

from collections.abc import Sequence
from typing import NamedTuple

from sdd_hooks.commands.records import forget_rejections
from sdd_hooks.commands.verify import Judgement, verify
from sdd_hooks.model.diff import NO_BLOBS
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.history import Commit, Stamp
from sdd_hooks.model.review import TASK_STAGES
from sdd_hooks.model.step import sdd
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.rules.progress import damage_in
from sdd_hooks.rules.review_state import FinalReview, ReviewState
from sdd_hooks.state.branch import Branch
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
        if not (head and (complete := _foldable(branch, commits))):
            return Folded([], head, None)
        first = min((each.task.commits[0] for each in complete), key=commits.index)
        pushed = ("for-each-ref", "--count=1", "--contains", first.sha, "refs/remotes")
        if not force and git.run(*pushed):
            cause = f"commit {first.sha[:7]} has been pushed, and folding would rewrite it"
            raise RefusedError([Refusal("pushed", cause, (sdd("fold", "--force"),), first.sha)])
        folded, span = _rewrite(branch, commits, complete)[head], Range.of(branch)
        before, after = (verify(branch.repo, span._replace(tip=tip)) for tip in (head, folded))
        if _summary(before) != _summary(after):
            raise _cannot_fold("the folded commits would not verify as these do")
        backup = f"refs/sdd-hooks/backup/{head[:12]}"
        git.run("update-ref", backup, head)
        records.move_head(branch.repo, folded, "fold")
        forget_rejections(branch, {each.task.uid for each in complete})
        return Folded([each.task.task_id for each in complete], folded, backup)


def _foldable(branch: Branch, commits: list[Commit]) -> list[ReviewState]:
    ours = {commit.sha for commit in commits}
    return [
        reviews
        for task in (*branch.history.tasks_here, *branch.history.fixes_here)
        if len(task.commits) > 1 and all(commit.sha in ours for commit in task.commits)
        if (reviews := branch.reviews(task)).status == "complete" and not damage_in(task)
    ]


def _summary(judgement: Judgement) -> object:
    tasks = {(each.task.uid, each.status, each.fingerprint) for each in judgement.tasks}
    rules = sorted(refusal.rule for refusal in judgement.refusals)
    return tasks, rules, judgement.final and judgement.final.outcome


def _cannot_fold(why: str) -> RefusedError:
    cause = f"{why}. Nothing was changed: the branch can be merged as it is"
    return RefusedError([Refusal("cannot-fold", cause, (sdd("finish"),))])


def _rewrite(branch: Branch, commits: list[Commit], complete: list[ReviewState]) -> dict[str, str]:
    """Write the new commits, and return what stands in for each old one."""
    dropped = {c.sha for each in complete for c in each.task.commits if c.is_record}
    ends: dict[str, ReviewState] = {}
    for each in complete:
        span = _span(branch, each.task, dropped)
        dropped |= {commit.sha for commit in span}
        ends[span[-1].sha] = each
    new: dict[str, str] = {}
    for commit in commits:
        parents = [found for parent in commit.parents if (found := new.get(parent, parent))]
        if reviews := ends.get(commit.sha):
            author = (reviews.task.work or [commit])[0]
            text = _message(reviews, parents[0] if parents else branch.repo.empty_tree)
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
        is_tick = parent in history.unowned and not parent.is_empty
        is_tick = is_tick and set(history.changes_of([parent])[0]) == {task.plan}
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
    last = next(each for each in reversed(task.stamps) if each.verdicts)
    stamp = last.with_evidence(task.evidence)._replace(
        base=base,
        head="",
        fingerprint=task.diff.fingerprint,
        blobs=task.diff.blobs,
        implementers=task.implementers,
        scope=task.stamped_patterns,
        additions=task.additions,
        adopts=task.adoptions,
        questions=tuple(each.text for each in task.questions),
        answers=tuple(each.answer for each in task.questions),
        concerns=task.concerns,
        cycles=tuple(reviews.cycles[stage] for stage in TASK_STAGES),
        rulings=tuple(each.reason for each in task.rulings),
        by=tuple(each.by or "someone" for each in task.rulings),
        verdicts=tuple(filter(None, map(reviews.approval, reviews.stages))),
    )
    if not isinstance(reviews, FinalReview):
        return stamp
    blobs = reviews.diff.blobs or NO_BLOBS
    return stamp._replace(
        base=reviews.base, branch_fingerprint=reviews.fingerprint, branch_blobs=blobs
    )


def _message(reviews: ReviewState, base: str) -> str:
    task = reviews.task
    parts = [message.split(commit.message) for commit in task.work or task.commits[-1:]]
    texts = ["\n".join(part.text).partition(f"\n\n{stamps.FINDINGS_HEADING}")[0] for part in parts]
    body = [texts[0], *(f"* {text}" for text in texts[1:] if not text.startswith("fixup! "))]
    body.append(stamps.render_findings(task.minor_findings))
    credits = distinct(line for part in parts for line in part.theirs)
    last = "\n".join([*credits, *stamps.render(_stamp(reviews, base))])
    return "\n\n".join([*filter(None, body), last]) + "\n"


def _copy(original: Commit, tree: str, parents: Sequence[str], text: str) -> str:
    layout = ("--no-commit-header", "--encoding=UTF-8", "--date=raw", "--format=%an%n%ae%n%ad")
    author = git.run("rev-list", "-1", *layout, original.sha, "--").split("\n")
    names = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")
    return records.write_commit(tree, parents, text, dict(zip(names, author, strict=True)))
