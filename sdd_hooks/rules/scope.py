"""A task's diff, held against its scope."""

import posixpath
from collections.abc import Collection, Iterator

from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.file_kinds import is_litter
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.scope import Admission
from sdd_hooks.model.step import Step, shell
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import MOST_LISTED, indented, listed, shown
from sdd_hooks.rules.facts import Facts, Work
from sdd_hooks.rules.ownership import excuse_step
from sdd_hooks.scope.admission import PROTECTED, may_state_files
from sdd_hooks.scope.delivery import undelivered

_TAKES_OUT = ("-m", "chore: keep to the scope", "--trailer", "Sdd-Wip: takes files out")
RULE = "undelivered"


def check_scope(facts: Facts) -> Iterator[Refusal]:
    for work in facts.work:
        if strays := [each for each in work.admissions if not each.allowed]:
            lines = (f"{shown(each.path)}: {why_refused(each)}" for each in strays)
            cause = f"{work.task.task_id} changes files outside its scope:{indented(lines)}"
            ways = _ways_out(work, [each.path for each in strays], facts.policy)
            yield Refusal("out-of-scope", cause + _caveat(work), ways, work.task.head_sha)


def check_format(facts: Facts) -> Iterator[Refusal]:
    for work in facts.work:
        if paths := work.reformatted:
            cause = f"only white space changes in files that {work.task.task_id} does not name:"
            cause += indented(map(shown, paths))
            ways = _ways_out(work, paths, facts.policy)
            yield Refusal("format-only", cause + _caveat(work), ways, work.task.head_sha)


def why_refused(admission: Admission) -> str:
    if is_litter(admission.path):
        return "a tool's output, which git should ignore"
    return f"belongs to {listed(admission.owners, 5)}" if admission.owners else admission.why


def _caveat(work: Work) -> str:
    if may_state_files(work.task):
        return "\n    (the task names no file, and may state its files once: give all of them)"
    if work.overtaken:
        later = listed(work.overtaken, 5)
        return f"\n    (later work has changed {later} again, so only a rebase can take that out)"
    if work.is_commit_all and not work.hand_over:
        return "\n    (unstage them, and commit without -a, which would stage them again)"
    return (
        "\n    (by what its commits have stamped: the plan may allow more)" if work.take_up else ""
    )


def _ways_out(work: Work, paths: Collection[str], policy: Policy) -> tuple[Step, ...]:
    take_out = None if work.overtaken else _take_out(work.task, paths)
    if take_out and work.is_commit_all:
        take_out = take_out.after(shell("git", "add", "-u"))
    ways = [work.hand_over, take_out, steps.add_scope(_few(paths))]
    if may_state_files(work.task) and (files := fit_to_state(paths)):
        ways.insert(1, steps.state_files(work.task.task_id, files))
    if not (work.task.diff.edits or policy.allows("scope-add")):  # an edit that is yet to be made
        ways.append(steps.REVISE_PLAN)
    if work.overtaken and not policy.allows("scope-add"):
        ways.append(shell("git", "rebase", "-i", work.task.commits[0].before[:12]))
    found = [step.after(work.take_up) for step in ways if step]
    if work.take_up:  # which may be all that is needed
        found.insert(1, work.take_up)
    if work.adopts:  # the files may have come with a commit that need not be adopted
        found.append(excuse_step(work.adopts))
    return tuple(found)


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
    if task.commits[-1].sha:  # they are committed already
        resets.append(shell("git", "commit", *_TAKES_OUT))
    return steps.in_turn(resets)


def _pathspecs(task: Task, paths: list[str]) -> list[str]:
    """Name the paths to git: if they are many, as their top folders less what else changed."""
    is_unbroken = len({edit.stretch for edit in task.diff.edits}) == 1
    if not is_unbroken or task.commits[-1].sha:
        return steps.pathspecs(paths)
    return steps.pathspecs(paths, {*task.diff.paths, task.plan} - {*paths, ""})


def check_delivered(facts: Facts) -> Iterator[Refusal]:
    for work in facts.work:
        task = work.task
        if task.diff.edits or task.is_final_fixes or task.is_skipped:
            continue
        if work.tested.after:  # the work is written, and another rule says how to commit it
            continue
        declared = [promise.path for promise in undelivered(task)]
        declared += (each.path for each in task.additions if each.is_stated)
        declared += task.started.scope.patterns if task.started and task.is_ad_hoc else ()
        if declared or (task.stamps and not (task.work or task.current_stamps or task.started)):
            cause = f"{task.task_id} has changed nothing, though it declares {listed(declared, 5)}"
            if not declared:
                cause = f"{task.task_id} has only records here: its code has landed, or was dropped"
            ways = (steps.brief("implementer", task.task_id), steps.skip(task.task_id))
            yield Refusal(RULE, cause, (ways[0].after(work.take_up), ways[1]), task.head_sha)
