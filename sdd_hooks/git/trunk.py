"""Which branch is trunk, and which one a branch will be merged into."""

import os
import re

from sdd_hooks.git import process
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.quick_typing import NamedTuple

_USUAL = ("main", "master")
_LONG_LIVED = r"main|master|trunk|dev(el(op(ment)?)?)?|next|staging|(stable|release|maint)\b.*"


class Trunk(NamedTuple):
    """A branch that work is merged into."""

    name: str  # empty if there is none
    remote: str = ""  # the one remote whose copy counts
    published: str | None = None  # its tip there
    local: str | None = None

    def __str__(self) -> str:
        return f"{self.remote}/{self.name}" if self.remote else self.name

    @property
    def tips(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.published, self.local]))

    @property
    def is_missing(self) -> bool:
        """Tell whether it was named, and this clone does not have it."""
        return bool(self.name) and not self.tips

    def landed(self, branch: str | None) -> tuple[str, ...]:
        """Return the tip of what is out of this branch's hands: the remote's, if it has one."""
        tip = self.published or (self.local if branch != self.name else None)
        return (tip,) if tip else ()


def onto_key(branch: str) -> str:
    """Return the setting that holds a branch's base. Git renames and deletes it with the branch."""
    return f"branch.{branch}.sddonto"


def is_long_lived(name: str) -> bool:
    return re.fullmatch(_LONG_LIVED, name) is not None


def own_copy(repo: Repo, base: Trunk) -> Trunk | None:
    """Return this clone's own copy of a base that is another remote's, if it lacks any of that."""
    own_remote = repo.config.get(f"branch.{base.name}.remote", "origin")
    if not base.published or base.remote == own_remote:
        return None
    own = look_up(repo, base.name, base.name)
    return own if lacks_some(own, base) else None


def lacks_some(one: Trunk, other: Trunk) -> bool:
    """Tell whether the other branch has commits that no copy of this one has."""
    theirs = other.landed(None)
    return bool(
        one.tips and theirs and process.run("rev-list", "-1", *theirs, "--not", *one.tips, "--")
    )


def long_lived_with(commit: str, remote: str) -> list[str]:
    """Return the long-lived branches that have the commit: the remote's, or else our own."""
    place = f"refs/remotes/{remote}/" if remote else "refs/heads/"
    refs = process.run("for-each-ref", "--format=%(refname)", "--contains", commit, place).split()
    return [name for ref in refs if is_long_lived(name := ref.removeprefix(place))]


def upstream_base(repo: Repo, branch: str | None, trunk: Trunk) -> Trunk | None:
    """Return the branch's upstream, if that is what it grew from and not its own published copy."""
    name = repo.config.get(f"branch.{branch}.merge", "").removeprefix("refs/heads/")
    remote = repo.config.get(f"branch.{branch}.remote", ".")
    if name in ("", branch) or branch == trunk.name:
        return None
    base = look_up(repo, name if remote == "." else f"{remote}/{name}", branch)
    if base == trunk or not (tips := base.landed(branch)):
        return None
    if is_long_lived(name):
        return base
    # Under any other name, a branch on which a plan is under way holds work, and is no base.
    walk = ("rev-list", "-1", "--grep=^Sdd-Task:", "--format=%B", *tips)
    last = process.run(*walk, "--not", *trunk.landed(branch), "--")
    return base if not last or "\nSdd-Final-Review: pass" in last else None


def look_up(repo: Repo, wanted: str, branch: str | None, remote: str = "") -> Trunk:
    """Return the branch named `NAME` or `REMOTE/NAME` or, given no name, the default branch."""
    first, slash, rest = wanted.partition("/")
    if slash and (first == "origin" or first in repo.remotes):
        wanted, remote = rest, remote or first
    refs = _refs((wanted,) if wanted else _USUAL)
    remotes = _remotes_by_rank(repo, refs, [wanted] if wanted else [*_USUAL], branch, remote)
    name = _as_spelled(wanted, refs) if wanted else _default_name(repo, refs, remotes)
    if name and not wanted and name not in _USUAL:
        refs = _refs((name,))
    local = refs.get(f"refs/heads/{name}", (None,))[0]
    for each in remotes:
        if found := refs.get(f"refs/remotes/{each}/{name}"):
            return Trunk(name, each, found[0], local)
    return Trunk(name, local=local)


def _remotes_by_rank(
    repo: Repo, refs: dict[str, tuple[str, str]], names: list[str], branch: str | None, first: str
) -> list[str]:
    """Return the remotes that may speak for trunk. Anybody's fork has a `main` too."""
    upstreams = (repo.config.get(f"branch.{name}.remote", "") for name in (*names, branch))
    known = {ref.split("/")[2] for ref in refs if ref.startswith("refs/remotes/")}
    ranked = [each for each in (first, *upstreams, "origin") if each in known]
    return ranked or (list(known) if len(known) == 1 else [])


def _as_spelled(wanted: str, refs: dict[str, tuple[str, str]]) -> str:
    alike = [name for name in map(_branch, refs) if name.lower() == wanted.lower()]
    return wanted if wanted in alike or not alike else alike[0]


def _refs(names: tuple[str, ...]) -> dict[str, tuple[str, str]]:
    """Return each ref of these names, and each remote's HEAD, with its commit and its target."""
    patterns = [f"refs/{place}/{name}" for name in names for place in ("heads", "remotes/*")]
    layout = "--format=%(refname) %(objectname) %(symref)"
    listing = process.run("for-each-ref", "--ignore-case", layout, "refs/remotes/*/HEAD", *patterns)
    rows = (line.split(" ") for line in listing.split("\n") if line)
    return {ref: (sha, target) for ref, sha, target in rows}


def _branch(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def _default_name(repo: Repo, refs: dict[str, tuple[str, str]], remotes: list[str]) -> str:
    places = [*(f"refs/remotes/{remote}" for remote in remotes), "refs/heads"]
    usual = next((name for place in places for name in _USUAL if f"{place}/{name}" in refs), "")
    for remote in remotes:
        if target := refs.get(f"refs/remotes/{remote}/HEAD", ("", ""))[1]:
            name = _branch(target)
            if name in _USUAL or not usual or not _is_checkout(repo, remote):
                return name
    return usual


def _is_checkout(repo: Repo, remote: str) -> bool:
    """Tell whether it is a working copy, whose HEAD is no default branch but where someone was."""
    path = os.path.normpath(repo.remotes.get(remote, "").removeprefix("file://"))
    return os.path.exists(os.path.join(path.removesuffix("/.git"), ".git"))
