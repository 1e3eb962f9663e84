"""The ways out for a task whose diff has files that it should not."""

import posixpath
from collections.abc import Collection

from sdd_hooks.git import diffs, repo
from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, Violation
from sdd_hooks.model.file_kinds import is_litter
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.step import Blank, Step, shell
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import MOST_LISTED, listed
from sdd_hooks.rules.facts import Work
from sdd_hooks.rules.progress import may_wait
from sdd_hooks.scope.admission import PROTECTED, may_state_files
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import work_facts
from sdd_hooks.state.history.tasks import TaskHistory

_TAKES_OUT = ("-m", "chore: keep to the scope", "--trailer", "Sdd-Wip: takes files out")


def refusal(
    violation: Violation, work: Work, policy: Policy, history: TaskHistory, branch: Branch | None
) -> Refusal:
    """`branch` is None where only the commits are known."""
    task, strays = work.task, [each.path for each in work.strays]
    paths = strays if violation.rule == "out-of-scope" else work.reformatted
    first, overtaken = take_up(task, branch), _overtaken(task, strays, history)
    is_commit_all = _is_staged(task) and repo.is_commit_all()
    hand_over = _hand_over(branch, work) if branch and not (first or overtaken) else None
    take_out = None if overtaken else _take_out(task, paths)
    if take_out and is_commit_all:
        take_out = take_out.after(shell("git", "add", "-u"))
    aside = _side_fix(branch, work) if branch and not (first or overtaken or hand_over) else []
    ways = [hand_over, *aside, None if aside else take_out, steps.add_scope(_few(paths))]
    if may_state_files(task) and (files := fit_to_state(paths)):
        ways.insert(1, steps.state_files(task.task_id, files))
    if not (task.diff.edits or policy.allows("scope-add")):  # an edit that is yet to be made
        ways.append(steps.REVISE_PLAN)
    if overtaken and not policy.allows("scope-add"):
        ways.append(
            shell(
                "git", "rebase", "-i", task.commits[0].before[:12], gloss="edit the task's commits"
            )
        )
    found = [step.after(first) for step in ways if step]
    if first:  # which may be all that is needed
        found.insert(1, first)
    elif branch and branch.adoptable:  # the files may have come with one that need not be adopted
        found.append(steps.excuse_commits(branch.adoptable))
    if may_state_files(task):
        note = "the task names no file, and may state its files once: give all of them"
    elif overtaken:
        later = listed(overtaken, 5)
        note = f"later work has changed {later} again, so only a rebase can take that out"
    elif aside:
        note = f"a fix beside the plan is committed apart, so that {task.task_id} keeps its reviews"
    elif is_commit_all and not hand_over:
        note = "unstage them, and commit without -a, which would stage them again"
    else:
        note = "going by the scope stamped on its commits: the plan may allow more" if first else ""
    return violation.with_ways(*found, more=note and f"\n    ({note})")


def take_up(task: Task, branch: Branch | None) -> Step | None:
    """Return the step that makes it the started task, if it is not."""
    if branch and branch.is_started(task):
        return None
    return steps.start(task.task_id).after(steps.STOP if branch and branch.started else None)


def _is_staged(task: Task) -> bool:
    """Tell whether its last commit is the one that is being made."""
    return bool(task.commits) and not task.commits[-1].sha


def _overtaken(task: Task, strays: Collection[str], history: TaskHistory) -> list[str]:
    """Return the refused files that no further commit can take out of the task's diff."""
    refused = set(strays)
    if not (edits := [edit for edit in task.diff.edits if edit.path in refused]):
        return []
    tip = (task.commits if _is_staged(task) else history.commits)[-1].tree
    firsts = {edit.path: edit.stretch.new_tree for edit in reversed(edits)}
    since = diffs.changes((tree, tip) for tree in firsts.values())
    return [path for path, tree in firsts.items() if path in since[tree, tip]]


def _hand_over(branch: Branch, work: Work) -> Step | None:
    """Return the way on for someone who has gone on to another task without closing this one."""
    assert branch.started
    reviews = branch.reviews(branch.task_of(branch.started))
    owner = next((each.owners[0] for each in work.strays if each.owners), None)
    if not (owner and _is_staged(work.task) and reviews.task.work):
        return None
    paths = diffs.between(branch.head_tree, work.task.commits[-1].tree)
    staged = [each for each in work.admissions if each.path in paths]
    # The next task's new test may be about this task's files too.
    has_own = any((each.allowed and each.pattern != each.path) or each.exact for each in staged)
    if has_own or any(each.path not in paths for each in work.strays):
        return None
    if reviews.needs_fix or reviews.blocked_by:
        return None
    if reviews.due and work_facts.lacks_a_published_run(branch, reviews.task):
        return None  # the review needs a run, and the next task's files are in the way of one
    is_held = reviews.due and not may_wait(reviews, branch.policy)
    return steps.start(owner).after(steps.REVIEW if is_held else None)


def _side_fix(branch: Branch, work: Work) -> list[Step]:
    """Return the ways to commit files that have nothing to do with a task under review."""
    assert branch.started
    if not _is_staged(work.task):
        return []
    reviews = branch.reviews(branch.task_of(branch.started))
    paths = sorted(diffs.between(branch.head_tree, work.task.commits[-1].tree))
    free = {each.path for each in work.strays if not each.owners}
    if not (paths and free.issuperset(paths) and reviews.approval(reviews.stages[0])):
        return []
    ways = []
    if not reviews.due:  # it can be an ad hoc task, with reviews of its own
        ways.append(steps.state_files(f"fix-{branch.tip[:7]}", paths))
    if branch.policy.allows("no-task") and not reviews.needs_fix:
        words = ("-m", steps.MESSAGE, "--trailer", Blank("why", "Sdd-No-Task: "))
        declared = shell("git", "commit", *words, "--", *steps.pathspecs(paths))
        ways.append(
            steps.STOP.then(declared.glossed("commit it outside any task"))._replace(
                exception="no-task"
            )
        )
    return ways


def fit_to_state(paths: Collection[str]) -> list[str]:
    files = [path for path in paths if not (is_litter(path) or path in PROTECTED)]
    return files if len(files) <= 5 * MOST_LISTED else []


def _few(paths: Collection[str]) -> Collection[str]:
    """Return the paths or, if they are too many for one line, their folders."""
    if len(paths) <= MOST_LISTED:
        return paths
    return distinct(
        f"{folder}/" if (folder := posixpath.dirname(path)) else path for path in paths
    )[: 5 * MOST_LISTED]


def _take_out(task: Task, paths: Collection[str]) -> Step | None:
    """Return the step that takes the files out of the diff, and keeps them in the working tree."""
    wanted = set(paths)
    last_edits = {edit.path: edit for edit in task.diff.edits if edit.path in wanted}
    by_origin: dict[str, list[str]] = {}
    for path, (_, _, stretch) in last_edits.items():
        # Git knows the empty tree by its full name only.
        origin = stretch.before if stretch.before == stretch.old_tree else stretch.before[:12]
        by_origin.setdefault(origin, []).append(path)
    if not by_origin:
        return None
    resets = [
        shell("git", "reset", "-q", origin, "--", *_pathspecs(task, some))
        for origin, some in by_origin.items()
    ]
    if not _is_staged(task):
        resets.append(shell("git", "commit", *_TAKES_OUT))
    return steps.in_turn(resets).glossed(
        "take these files out of the task. Your edits stay on disk"
    )


def _pathspecs(task: Task, paths: list[str]) -> list[str]:
    """Name the paths to git: if they are many, as their top folders less what else changed."""
    is_unbroken = len({edit.stretch for edit in task.diff.edits}) == 1
    if not (is_unbroken and _is_staged(task)):
        return steps.pathspecs(paths)
    return steps.pathspecs(paths, {*task.diff.paths, task.plan} - {*paths, ""})
