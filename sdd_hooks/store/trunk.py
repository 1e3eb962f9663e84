"""Which branch is trunk."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from sdd_hooks.store import git, repo

_USUAL = ("main", "master")


class Trunk(NamedTuple):
    name: str  # empty if there is none
    remotes: tuple[str, ...] = ()  # its tip on each remote, origin first
    local: str | None = None

    @property
    def is_missing(self) -> bool:
        """Whether the policy names a branch that this clone does not have."""
        return bool(self.name) and not (self.remotes or self.local)

    def landed(self, branch: str | None) -> tuple[str, ...]:
        """The tips of what is out of this branch's hands: the remote's trunk, if there is one."""
        return self.remotes or ((self.local,) if self.local and branch != self.name else ())


def find_trunk(configured: str = "") -> Trunk:
    wanted = configured.removeprefix("origin/")
    refs = _refs((wanted,) if wanted else _USUAL)
    name = _as_spelled(wanted, refs) if wanted else _default_name(refs)
    if name and not wanted and name not in _USUAL:
        refs = _refs((name,))
    ours = [ref for ref in refs if ref.startswith("refs/remotes/") and _branch(ref) == name]
    local = refs.get(f"refs/heads/{name}")
    return Trunk(name, tuple(refs[ref][0] for ref in ours), local[0] if local else None)


def _as_spelled(wanted: str, refs: Iterable[str]) -> str:
    alike = [name for name in map(_branch, refs) if name.lower() == wanted.lower()]
    return wanted if wanted in alike or not alike else alike[0]


def _refs(names: tuple[str, ...]) -> dict[str, tuple[str, str]]:
    """Each ref of these names, and each remote's HEAD, with its commit and what it points to."""
    patterns = [f"refs/{place}/{name}" for name in names for place in ("heads", "remotes/*")]
    layout = "--format=%(refname) %(objectname) %(symref)"
    listing = git.run("for-each-ref", "--ignore-case", layout, "refs/remotes/*/HEAD", *patterns)
    rows = [line.split(" ") for line in listing.split("\n") if line]
    rows.sort(key=lambda row: not row[0].startswith("refs/remotes/origin/"))
    return {ref: (sha, target) for ref, sha, target in rows}


def _branch(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def _default_name(refs: dict[str, tuple[str, str]]) -> str:
    usual = next((name for name in _USUAL if name in map(_branch, refs)), "")
    for ref, (_, target) in refs.items():
        if target and _branch(ref) == "HEAD":
            name = _branch(target)
            if name in _USUAL or not usual or not _is_checkout(ref.split("/")[2]):
                return name
    return usual


def _is_checkout(remote: str) -> bool:
    """The HEAD of someone's working copy is the branch they were on, not a default branch."""
    url = repo.config(f"remote.{remote}.url") or ""
    path = os.path.normpath(url.removeprefix("file://"))
    return os.path.exists(os.path.join(path.removesuffix("/.git"), ".git"))
