"""`doctor`: everything that can keep the hooks from working, each fault with its fix."""

import os
import re
import shlex
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from sdd_hooks.git import process
from sdd_hooks.git.disk import state_path
from sdd_hooks.git.refs import worktrees
from sdd_hooks.git.repo import JJ_RUNS_NO_HOOKS, Repo
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.step import Blank, Step, sdd, shell
from sdd_hooks.model.text import listed, one_line, shown
from sdd_hooks.runners.environment import locate
from sdd_hooks.setup import agent_programs, probe, scripts
from sdd_hooks.setup.routes import Route, find_route
from sdd_hooks.store import hook_detection
from sdd_hooks.store.ledger import read_ledger
from sdd_hooks.store.policy import read_policy

_OLDEST_GIT = (2, 39)
# After one of these, what the shell finds can only be known by running it.
_CHANGES_LOOKUP = re.compile(r"cd|pushd|\.|source|export|eval|for|case|PATH=.*|.*[$`~*].*")


class Finding(NamedTuple):
    name: str
    ok: bool
    message: str
    next: tuple[Step, ...] = ()


def examine(repo: Repo) -> list[Finding]:
    """Run every test of the set-up, and return one finding for each."""
    tests: dict[str, Callable[[], str]] = {
        "git": _check_git_version,
        "identity": _check_identity,
        "history": partial(_check_history, repo),
        "policy": _check_policy,
        "ledger": partial(_check_ledger, repo),
        **{stage: partial(_check_hook, repo, stage) for stage in hook_detection.STAGES},
    }
    if "core.hookspath" in repo.config and worktrees()[1:]:
        tests["worktrees"] = partial(_check_worktrees, repo)
    tests |= {each.hook: partial(agent_programs.check, each) for each in agent_programs.set_up()}
    if os.path.isdir(".jj"):
        tests["jj"] = _check_jj
    findings = [_finding(name, test) for name, test in tests.items()]
    if all(finding.ok for finding in findings if finding.name == "policy"):
        checks = read_policy().checks.items()
        findings += [
            _finding(f"checks.{name}", partial(_check_command, line)) for name, line in checks
        ]
    return findings


def _finding(name: str, test: Callable[[], str]) -> Finding:
    """Run a test, which returns what it found or raises CannotRunError for a fault."""
    try:
        return Finding(name, True, test())
    except CannotRunError as error:
        return Finding(name, False, str(error), error.refusals[0].next)


def _check_git_version() -> str:
    version = process.run("version").removeprefix("git version ")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        raise CannotRunError(
            f"git {version} is too old: install 2.39 or later", shell("git", "version")
        )
    return version


def _check_identity() -> str:
    """Return the user's address. Git can guess one, but we name actors by `user.email`."""
    known = process.Call("var", "GIT_COMMITTER_IDENT").finish(128)[0] == 0
    email = process.ask("config", "--get", "user.email") or os.environ.get("GIT_AUTHOR_EMAIL")
    if not known or not email:
        raise CannotRunError(
            "git does not know who you are",
            shell("git", "config", "user.name", Blank("your name")).then(
                shell("git", "config", "user.email", Blank("your address"))
            ),
        )
    return email


def _check_history(repo: Repo) -> str:
    if repo.shallow:
        raise CannotRunError(
            "this clone is shallow, so tasks go missing", shell("git", "fetch", "--unshallow")
        )
    return "complete"


def _check_policy() -> str:
    try:
        read_policy()
    except (CannotRunError, OSError) as error:
        raise CannotRunError(str(error), steps.edit(POLICY_FILE)) from error
    return f"{POLICY_FILE} is valid" if os.path.exists(POLICY_FILE) else "the defaults"


def _check_ledger(repo: Repo) -> str:
    read_ledger(repo)
    return "readable"


def _check_hook(repo: Repo, stage: str) -> str:
    """Have git run the stage's hook, and return the way in which it reached us."""
    if problem := scripts.why_husky_is_off(repo):
        raise CannotRunError(problem, scripts.SET_UP_HUSKY)
    if not (route := find_route(repo, stage) or _possible_route(repo, stage)):
        raise CannotRunError(_why_not_live(repo, stage), steps.INSTALL)
    ways = [steps.INSTALL, *([] if route.way == "native" else [steps.edit(route.file)])]
    if route.flaw:
        raise CannotRunError(route.flaw, *ways)
    if not (problem := probe.fire(repo, stage, route)):
        return f"fires ({route.way})"
    switches = ("SKIP", "PREK_SKIP", "HUSKY", "LEFTHOOK", "LEFTHOOK_EXCLUDE")
    unset = [shell("unset", name) for name in switches if os.environ.get(name)]
    raise CannotRunError(f"git ran the hook ({route.way}), but {problem}", *unset, *ways)


def _possible_route(repo: Repo, stage: str) -> Route | None:
    """Return a script of the user's that may call us unseen, if we are in use in this clone."""
    is_in_use = os.path.isdir(state_path(repo.git_dir)) or any(
        find_route(repo, other) for other in hook_detection.STAGES
    )
    hooks = hook_detection.hooks_at(repo, stage) if is_in_use else []
    own = (hook for hook in hooks if hook.file and not hook_detection.manager_of(hook.code))
    return next((Route("script", hook.file) for hook in own), None)


def _check_worktrees(repo: Repo) -> str:
    """Fail for a worktree that lacks the folder of hooks, as a new one lacks husky's."""
    hooks = os.path.expanduser(repo.config["core.hookspath"])
    others = [folder for folder, _ in worktrees() if folder != repo.root and os.path.isdir(folder)]
    if bare := [folder for folder in others if not os.path.isdir(os.path.join(folder, hooks))]:
        mend = scripts.SET_UP_HUSKY if scripts.uses_husky(repo) else steps.INSTALL
        problem = f"git runs no hooks in {listed(bare)}, where {shown(hooks)} does not exist"
        raise CannotRunError(problem, *(shell("cd", folder).then(mend) for folder in bare))
    return f"each has {shown(hooks)}"


def _check_jj() -> str:
    raise CannotRunError(f"{JJ_RUNS_NO_HOOKS}: commit and push with git here", sdd("verify"))


def _why_not_live(repo: Repo, stage: str) -> str:
    path = f"{repo.hooks_dir}/{stage}"
    if not os.path.exists(path):
        problem = "does not exist"
    else:
        problem = "does not call sdd-hooks" if os.access(path, os.X_OK) else "is not executable"
    redirected = " (core.hooksPath is set)" if "core.hookspath" in repo.config else ""
    return f"{shown(path)} {problem}{redirected}"


def _check_command(line: str) -> str:
    """Return a check's command line, if the shell finds every program in it."""
    try:
        programs = list(_programs(line))
    except ValueError as error:
        raise CannotRunError(f"{line!r} is no command: {error}", steps.edit(POLICY_FILE)) from error
    for program in programs:
        lookup = [locate("sh", os.environ), "-c", 'command -v -- "$1"', "sh", program]
        if subprocess.run(lookup, capture_output=True).returncode:
            problem = f"{shown(program)} is not found: install it, or correct the check"
            raise CannotRunError(problem, steps.edit(POLICY_FILE))
    return one_line(line)


def _programs(line: str) -> Iterator[str]:
    """Yield the first word of each command in a shell line."""
    words = shlex.shlex(line, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    first = True
    for word in words:
        if word in ("&&", "||", ";", "|", "("):
            first = True
        elif first and _CHANGES_LOOKUP.fullmatch(word):
            return
        elif first and not re.match(r"\w+=", word):
            yield word
            first = False
