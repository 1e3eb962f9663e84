"""The git repository that pre-commit and CI fetch us from."""

import json
import os
import re
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from sdd_hooks.git import process
from sdd_hooks.model.errors import CannotRunError, UsageError
from sdd_hooks.model.step import Blank, sdd
from sdd_hooks.model.text import one_line


class Source(NamedTuple):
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


def find_source(url: str | None, rev: str | None) -> Source | None:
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
    return Source(public, rev or _head_of(url, public), public != url)


def without_credentials(url: str) -> str:
    """Return the URL without a password or token.

    An ssh user name is an address. Over HTTP, a name alone or a query can be a token.
    """
    if re.match("https?://", url, re.I):
        return re.sub("://[^/]*@", "://", url.partition("?")[0], count=1)
    return re.sub("(://[^/:@]*):[^/]*@", r"\1@", url, count=1)


def _installed_from() -> Source | None:
    try:
        origin = json.loads(metadata.distribution("sdd-hooks").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    if origin.get("vcs_info", {}).get("vcs") != "git":
        return None
    public = without_credentials(origin["url"])
    return Source(public, origin["vcs_info"]["commit_id"], public != origin["url"])


def _head_of(url: str, public: str) -> str:
    """Return the commit at the remote's HEAD. Errors show only the `public` URL."""
    step = sdd("install", "--repo", public, "--rev", Blank("tag or commit"))
    try:
        listing = process.run("ls-remote", "--", url, "HEAD")
    except CannotRunError as error:
        cause = one_line(str(error).replace(url, public))
        raise CannotRunError(f"cannot read {public}: {cause}", step) from error
    if not listing:
        raise CannotRunError(f"{public} has no default branch", step)
    return listing.split()[0]
