"""`fold`: one commit for each complete task, for forges that drop empty commits."""

from collections.abc import Sequence
from typing import NamedTuple

from sdd_hooks.commands.rulings import forget_rejections
from sdd_hooks.commands.verify import Judgement, verify
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.history import FINAL, Commit
from sdd_hooks.model.review import STAGES
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.rules import scope_check, status
from sdd_hooks.rules.reviews import ReviewState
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
        head, book = branch.repo.head, branch.history
        commits = book.since(branch.base)
        ours = {commit.sha for commit in commits}
        standings = [
            standing
            for task in book.local_tasks
            if len(task.commits) > 1 and all(commit.sha in ours for commit in task.commits)
            if status.status_of(standing := branch.standing(task)) == "complete"
            if not status.check_undamaged(task)
        ]
        if not (standings and head):
            return Folded([], head, None)
        first = min((standing.task.commits[0] for standing in standings), key=commits.index)
        if not force and git.run(
            "for-each-ref", "--count=1", "--contains", first.sha, "refs/remotes"
        ):
            cause = f"commit {first.sha[:7]} has been pushed, and folding would rewrite it"
            raise RefusedError([Refusal("pushed", cause, ("sdd-hooks fold --force",), first.sha)])
        folded = _rewrite(branch, commits, standings)[head]
        bases = (branch.base,) if branch.base != branch.repo.empty_tree else ()
        before, after = (verify(branch.repo, Range(bases, tip)) for tip in (head, folded))
        if _summary(before) != _summary(after):
            raise _cannot_fold("the folded commits would not verify as these do")
        backup = f"refs/sdd-hooks/backup/{head[:12]}"
        git.run("update-ref", backup, head)
        records.move_head(branch.repo, folded, "fold")
        forget_rejections(branch, [standing.task.uid for standing in standings])
        return Folded([standing.task.task_id for standing in standings], folded, backup)


def _summary(judgement: Judgement) -> object:
    tasks = {(each.task.uid, status.status_of(each), each.fingerprint) for each in judgement.tasks}
    rules = sorted(refusal.rule for refusal in judgement.refusals)
    return tasks, rules, status.final_state(judgement.final)


def _cannot_fold(why: str) -> RefusedError:
    cause = f"{why}. Nothing was changed: the branch can be merged as it is"
    return RefusedError([Refusal("cannot-fold", cause, ("sdd-hooks finish",))])


def _rewrite(branch: Branch, commits: list[Commit], standings: list[ReviewState]) -> dict[str, str]:
    """Write the new commits. Returns what stands in for each old one."""
    dropped = {c.sha for standing in standings for c in standing.task.commits if c.is_record}
    ends: dict[str, ReviewState] = {}
    for standing in standings:
        span = _span(branch, standing.task, dropped)
        dropped |= {commit.sha for commit in span}
        ends[span[-1].sha] = standing
    new: dict[str, str] = {}
    for commit in commits:
        parents = [found for parent in commit.parents if (found := new.get(parent, parent))]
        if standing_here := ends.get(commit.sha):
            author = (standing_here.task.work or [commit])[0]
            text = _message(
                branch, standing_here, parents[0] if parents else branch.repo.empty_tree
            )
            new[commit.sha] = _copy(author, commit.tree, parents, text)
        elif commit.sha in dropped:
            new[commit.sha] = parents[0] if parents else ""
        elif tuple(parents) != commit.parents:
            new[commit.sha] = _copy(commit, commit.tree, parents, commit.message)
    return new


def _span(branch: Branch, task: Task, dropped: set[str]) -> list[Commit]:
    """The commits that become one: the task's work, and the ticks and records between."""
    book, work = branch.history, task.work or [task.commits[-1]]
    span = [work[-1]]
    while span[-1] != work[0]:
        parent = book.by_sha.get(span[-1].before)
        if not parent or parent.is_merge:
            break
        is_tick = parent in book.unowned and not parent.is_empty
        is_tick = is_tick and set(book.changes_of([parent])[0]) == {task.plan}
        if not (parent in work or parent.sha in dropped or is_tick):
            break
        span.append(parent)
    if not set(work) <= set(span):
        raise _cannot_fold(
            f"a merge or other work interrupts {task.task_id}, so it cannot be one commit"
        )
    return span[::-1]


def _message(branch: Branch, standing: ReviewState, base: str) -> str:
    task = standing.task
    verdicts = [verdict for stage in STAGES if (verdict := standing.approval(stage))]
    stamp = next(each for each in reversed(task.stamps) if each.verdicts)._replace(
        base=branch.base if task.task_id == FINAL else base,
        head="",
        fingerprint=task.diff.fingerprint,
        branch_fingerprint=standing.fingerprint if task.task_id == FINAL else "",
        implementers=task.implementers,
        scope=scope_check.stamped_patterns(task),
        additions=task.additions,
        adopts=task.adoptions,
        evidence=task.evidence,
        questions=task.questions,
        concerns=task.concerns,
        cycles=(standing.cycles["spec"], standing.cycles["quality"]),
        rulings=distinct(ruling for each in task.stamps for ruling in each.rulings),
        verdicts=tuple(verdicts),
    )
    parts = [message.split(commit.message) for commit in task.work or task.commits[-1:]]
    texts = ["\n".join(part.text).partition(f"\n\n{stamps.FINDINGS_HEADING}")[0] for part in parts]
    body = [texts[0], *(f"* {text}" for text in texts[1:] if not text.startswith("fixup! "))]
    body.append(stamps.render_findings(task.minor_findings))
    credits = distinct(line for part in parts for line in part.theirs)
    return "\n\n".join([*filter(None, body), "\n".join([*credits, *stamps.render(stamp)])]) + "\n"


def _copy(original: Commit, tree: str, parents: Sequence[str], text: str) -> str:
    layout = ("--no-commit-header", "--encoding=UTF-8", "--date=raw", "--format=%an%n%ae%n%ad")
    author = git.run("rev-list", "-1", *layout, original.sha, "--").split("\n")
    names = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")
    return records.write_commit(tree, parents, text, dict(zip(names, author, strict=True)))
