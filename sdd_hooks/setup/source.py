"""Where others get us from, and how the files that they share call us."""

import json
import os
import re
from importlib import metadata
from pathlib import Path

from sdd_hooks.git.setup import remote_head
from sdd_hooks.model.errors import CannotRunError, UsageError
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.step import Blank, sdd
from sdd_hooks.model.text import command_line, one_line, quote
from sdd_hooks.runners.environment import absolute_command
from sdd_hooks.store.hook_detection import ALIAS

ON_THE_PATH = "command -v git-sdd-hooks >/dev/null"
_IS_THERE = f"{ON_THE_PATH} || git config {ALIAS} >/dev/null"
_TOLD = "sdd-hooks.told"


class GitSource(NamedTuple):
    url: str
    rev: str
    had_credentials: bool = False

    @property
    def is_local(self) -> bool:
        """Return whether it lies on this machine, where no other clone can reach it."""
        return os.path.isabs(self.url) or self.url.startswith("file:")

    @property
    def requirement(self) -> str:
        """Return the source as pip names it."""
        url = Path(self.url).as_uri() if os.path.isabs(self.url) else self.url
        if "://" not in url:  # user@host:path
            url = "ssh://" + re.sub(":/?", "/", url, count=1)
        return f"git+{url}@{self.rev}"


def find_source(url: str | None, rev: str | None) -> GitSource | None:
    """Return the source that the options name, else this installation's, if others can reach it."""
    for option, value in (("--repo", url), ("--rev", rev)):
        if value is not None and (not value or value != one_line(value) or "${{" in value):
            raise UsageError(f"{option} cannot be {value!r}", sdd("install", "--help"))
    installed = _installed_from()
    if url is None:
        if rev and not installed:
            raise UsageError(
                "--rev needs --repo, as this program was not installed from a git URL",
                sdd("install", "--rev", rev, "--repo", Blank("git URL")),
            )
        if installed and rev:
            return installed._replace(rev=rev)
        return None if installed and installed.is_local else installed
    url = url.removeprefix("git+")
    public = without_credentials(url)
    if not rev and installed and installed.url == public:
        return installed
    return GitSource(public, rev or _head_of(url, public), public != url)


def without_credentials(url: str) -> str:
    """Return the URL without a password or token.

    An ssh user name is an address. Over HTTP, a name alone or a query can be a token.
    """
    if re.match("https?://", url, re.I):
        return re.sub("://[^/]*@", "://", url.partition("?")[0], count=1)
    return re.sub("(://[^/:@]*):[^/]*@", r"\1@", url, count=1)


def _installed_from() -> GitSource | None:
    try:
        origin = json.loads(metadata.distribution("sdd-hooks").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    if origin.get("vcs_info", {}).get("vcs") != "git":
        return None
    public = without_credentials(origin["url"])
    return GitSource(public, origin["vcs_info"]["commit_id"], public != origin["url"])


def _head_of(url: str, public: str) -> str:
    """Return the commit at the remote's HEAD. Errors show only the `public` URL."""
    gloss = "name the revision yourself, and keep your other options"
    step = sdd("install", "--repo", public, "--rev", Blank("tag or commit"), gloss=gloss)
    try:
        head = remote_head(url)
    except CannotRunError as error:
        cause = one_line(str(error).replace(url, public))
        raise CannotRunError(f"cannot read {public}: {cause}", step) from error
    if not head:
        raise CannotRunError(f"{public} has no default branch", step)
    return head


def shared_call(source: GitSource | None) -> str:
    """Return shell code for a team's files that starts us. Arguments can be added to it.

    Where we are not installed it says how to get us, once, and ends the shell with success:
    `verify` judges those commits later.
    """
    where = source.requirement if source and not source.is_local else ""
    where = where if re.fullmatch(r"[\w@%+:,./~-]+", where) else "git+<its URL>"
    hint = (
        "sdd-hooks is not installed, so nothing was checked. "
        f"To get it, run uv tool install {where} and then sdd-hooks install"
    )
    return telling_once(f'{_IS_THERE} || exec echo "{hint}"; git sdd-hooks')


def telling_once(text: str) -> str:
    """Return the text with each `shared_call` silent once it has told this clone."""
    once = f"if git config {_TOLD} >/dev/null; then exit 0; else git config {_TOLD} yes; false; fi"
    return text.replace(f"{_IS_THERE} || exec echo", f"{_IS_THERE} || {once} || exec echo")


def alias() -> str:
    """Return the git alias through which shared files reach this installation."""
    words = absolute_command()
    check = f"[ -x {quote(words[0])} ] || {{ {say_gone(words[0])}; exit 3; }}"
    return f"!{check}; {command_line(words)}"


def say_gone(program: str) -> str:
    """Return the shell command that tells of a program that is no longer where it was."""
    gone = f"error[could-not-run]: {program} is gone. Install the program again, then:"
    return f"printf '%s\\n' {quote(gone)} '  next: sdd-hooks install' >&2"
