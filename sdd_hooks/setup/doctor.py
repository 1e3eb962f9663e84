"""`doctor`: everything that can keep the hooks from working, each fault with its fix."""

import os
import re
import shlex
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.text import one_line, quote, shown
from sdd_hooks.setup import probe
from sdd_hooks.store import git, hook_detection
from sdd_hooks.store.ledger import read_ledger
from sdd_hooks.store.policy import read_policy
from sdd_hooks.store.repo import Repo, config

_OLDEST_GIT = (2, 39)
# After one of these, what the shell finds can only be known by running it.
_CHANGES_LOOKUP = re.compile(r"cd|pushd|\.|source|export|eval|for|case|PATH=.*|.*[$`~*].*")


class Finding(NamedTuple):
    name: str
    ok: bool
    message: str
    next: tuple[str, ...] = ()


def examine(repo: Repo) -> list[Finding]:
    tests: dict[str, Callable[[], str]] = {
        "git": _git_version,
        "identity": _identity,
        "history": partial(_history, repo),
        "policy": _policy,
        "ledger": partial(_ledger, repo),
        **{stage: partial(_hook, repo, stage) for stage in hook_detection.STAGES},
    }
    findings = [_finding(name, test) for name, test in tests.items()]
    if all(finding.ok for finding in findings if finding.name == "policy"):
        checks = read_policy().checks.items()
        findings += [_finding(f"checks.{name}", partial(_check, line)) for name, line in checks]
    return findings


def _finding(name: str, test: Callable[[], str]) -> Finding:
    try:
        return Finding(name, True, test())
    except CannotRunError as error:
        return Finding(name, False, str(error), error.refusals[0].next)


def _edit(path: str) -> str:
    return f"${{EDITOR:-vi}} {quote(os.path.abspath(path))}"


def _git_version() -> str:
    version = git.run("version").removeprefix("git version ")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        raise CannotRunError(f"git {version} is too old: install 2.39 or later", "git version")
    return version


def _identity() -> str:
    """Git can guess an address from the host's name, but we name actors by `user.email`."""
    known = git.Call("var", "GIT_COMMITTER_IDENT").finish(128)[0] == 0
    email = config("user.email") or os.environ.get("GIT_AUTHOR_EMAIL")
    if not known or not email:
        raise CannotRunError(
            "git does not know who you are",
            'git config user.name "<your name>" && git config user.email "<your address>"',
        )
    return email


def _history(repo: Repo) -> str:
    if repo.shallow:
        raise CannotRunError("this clone is shallow, so tasks go missing", "git fetch --unshallow")
    return "complete"


def _policy() -> str:
    try:
        read_policy()
    except (CannotRunError, OSError) as error:
        raise CannotRunError(str(error), _edit(POLICY_FILE)) from error
    return f"{POLICY_FILE} is valid" if os.path.exists(POLICY_FILE) else "the defaults"


def _ledger(repo: Repo) -> str:
    read_ledger(repo)
    return "readable"


def _hook(repo: Repo, stage: str) -> str:
    if not (route := hook_detection.find_route(repo, stage)):
        raise CannotRunError(_why_not_live(repo, stage), "sdd-hooks install")
    output = probe.fire(repo, stage, route)
    if output is None:
        return f"fires ({route.way})"
    switches = ("SKIP", "PREK_SKIP", "HUSKY", "LEFTHOOK", "LEFTHOOK_EXCLUDE")
    steps = [f"unset {name}" for name in switches if os.environ.get(name)]
    steps += ["sdd-hooks install", *[_edit(route.file)] * (route.way != "native")]
    said = f": {one_line(output)[-500:]}" if output else ""
    raise CannotRunError(f"git ran the hook ({route.way}), but it never called us{said}", *steps)


def _why_not_live(repo: Repo, stage: str) -> str:
    path = os.path.join(repo.hooks_dir, stage)
    if not os.path.exists(path):
        problem = "does not exist"
    else:
        problem = "does not call sdd-hooks" if os.access(path, os.X_OK) else "is not executable"
    redirected = " (core.hooksPath is set)" * (config("core.hooksPath") is not None)
    return f"{shown(path)} {problem}{redirected}"


def _check(line: str) -> str:
    try:
        programs = list(_programs(line))
    except ValueError as error:
        raise CannotRunError(f"{line!r} is no command: {error}", _edit(POLICY_FILE)) from error
    for program in programs:
        lookup = ["sh", "-c", 'command -v -- "$1"', "sh", program]
        if subprocess.run(lookup, capture_output=True).returncode:
            problem = f"{shown(program)} is not found: install it, or correct the check"
            raise CannotRunError(problem, _edit(POLICY_FILE))
    return one_line(line)


def _programs(line: str) -> Iterator[str]:
    """The first word of each command in a shell line."""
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
