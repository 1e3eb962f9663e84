"""The next commands that more than one place offers."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence

from sdd_hooks.model.evidence import MASK
from sdd_hooks.model.history import Commit
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import FROM_ROOT, Blank, Shell, Step, Word, sdd, shell
from sdd_hooks.model.text import MOST_LISTED, command_line, quote

WHY = Blank("why")
TASK = Blank("task")
FILE = Blank("file")
MESSAGE = Blank("the message")
SECRET = "<secret>"
TEST_COMMAND = Blank("test command")

STATUS = sdd("status")
ADVANCE = sdd("advance")
REVIEW = sdd("review")
STOP = sdd("stop")
INSTALL = sdd("install")
RELOAD = sdd("plan", "reload", gloss="have the started task read the plan and the policy again")
RUN_CHECKS = sdd("run")
PUBLISH = sdd("run", "--publish", gloss="commit the test run, so that other clones know of it")
PROVE = sdd("prove", gloss="show that the tests fail without the new code")
ANSWER = sdd("answer", Blank("the answer"))
REVISE_PLAN = sdd("ask", "--revise-plan", Blank("what the plan lacks"))
WAIVE_TESTS = sdd("run", "--no-tests", WHY, exception="no-tests")
EXCUSE_FAILURES = sdd("run", "--excuse", WHY, exception="excuse")
NEW_BRANCH = shell("git", "switch", "-c", Blank("branch"))
LOG = shell("git", "log", "--oneline")
DRIVE = sdd("drive")
_BY_HAND = {
    "implementer": "do {} as planned, and then commit it",
    "fixer": "mend what the review of {} found, and then commit it",
}


def start(task_id: Word) -> Step:
    return sdd("start", task_id)


def state_files(task_id: str, paths: Iterable[str]) -> Step:
    flags = (word for path in from_root(paths) for word in ("--files", path))
    return sdd("start", task_id, *flags, gloss="say which files the task is about")


def brief(role: str, task_id: str) -> Step:
    step, what = sdd("brief", role, task_id), _BY_HAND.get(role)
    work = shell("git", "add", "-A").then(shell("git", "commit", "-m", MESSAGE))
    return step._replace(by_hand=work.glossed(what.format(task_id))) if what else step


def review(task_id: str) -> Step:
    """Return the step that has the due reviews given. No step offers a verdict."""
    return sdd("review", FINAL) if task_id == FINAL else sdd("review", "--task", task_id)


def resolve(task_id: str) -> Step:
    return sdd("resolve", "--task", task_id, "--reason", WHY, exception="ruling").glossed(
        "rule that the objection does not stand"
    )


def skip(*task_ids: str) -> Step:
    return sdd("skip", *task_ids, "--reason", WHY, exception="skip")


def add_scope(paths: Iterable[str]) -> Step:
    return sdd("scope", "add", *from_root(paths), "--reason", WHY, exception="scope-add")


def commit(paths: Iterable[str], others: Iterable[str] | None = None) -> Step:
    """Return the step that commits these files, and leaves whatever else is staged."""
    named = pathspecs(paths, others)
    return shell("git", "add", "--", *named).then(
        shell("git", "commit", "-m", MESSAGE, "--", *named)
    )


def stash(paths: Iterable[str], others: Iterable[str] | None = None) -> Step:
    """Return the step that sets these files aside, tracked or not."""
    gloss = "set these files aside, until `git stash pop`"
    return shell("git", "stash", "push", "-qu", "--", *pathspecs(paths, others), gloss=gloss)


def run(command: str | None, *flags: str) -> Step:
    """Return the step that runs a stamped line again or, given none, a line still to be named."""
    if command is None:
        return sdd("run", *flags, "--", TEST_COMMAND)
    try:
        is_plain = command_line(shlex.split(command)) == command
    except ValueError:
        is_plain = False
    line = (command if is_plain else quote(command)).replace(MASK, SECRET)
    return sdd("run", *flags, FROM_ROOT, "--", Shell(line))


def edit(path: str) -> Step:
    return shell(Shell("${EDITOR:-vi}"), os.path.abspath(path))


def in_turn(steps: Sequence[Step]) -> Step:
    return steps[0].then(*steps[1:])


def from_root(paths: Iterable[str]) -> list[str]:
    """Return the words that name these paths to sdd-hooks from any subdirectory."""
    return [f":/{path}" for path in paths]


def pathspecs(paths: Iterable[str], others: Iterable[str] | None = None) -> list[str]:
    """Return the words that name exactly these paths to git from any subdirectory.

    Given the `others` that have changed, many paths are named as their top folders less those.
    """
    paths = list(paths)
    if others is None or len(paths) <= MOST_LISTED:
        return _each(paths)
    tops, others = dict.fromkeys(path.partition("/")[0] for path in paths), sorted(others)
    if len(tops) > MOST_LISTED:
        named = [":/"]
    else:
        named, others = _each(tops), [path for path in others if path.partition("/")[0] in tops]
    return min(_each(paths), [*named, *(f":(top,literal,exclude){p}" for p in others)], key=len)


def _each(paths: Iterable[str]) -> list[str]:
    return [
        f":(top,literal){path}" if re.search(r"[*?\[\\]|^[^\w.]", path) else f":/{path}"
        for path in paths
    ]


def adopt(commit: Commit, task_id: str = "") -> Step:
    """Return the step after which a task takes in this commit, and all later ones of no task."""
    step = start(task_id or TASK).with_words("--base", commit.before[:12])
    return step.glossed(f"make the commits from {commit.sha[:7]} on part of the task")


def excuse_commits(commits: Sequence[Commit]) -> Step:
    names = [commit.sha[:12] for commit in commits]
    if names[MOST_LISTED:] and commits[0].parents:
        names = [f"{commits[0].before[:12]}..{names[-1]}"]
    flags = (word for name in names for word in ("--commit", name))
    # Nothing else can mend a damaged record, so no policy denies excusing one.
    exception = "ruling" if all(commit.is_empty for commit in commits) else "excuse"
    return sdd(
        "resolve", *flags, "--reason", WHY, exception=exception, gloss="accept it without a review"
    )
