"""Which commits `verify` judges, and under whose policy."""

from typing import TYPE_CHECKING, NamedTuple

from sdd_hooks.model.errors import CannotRunError, UsageError
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.step import Blank, sdd, shell
from sdd_hooks.store import git, history, repo
from sdd_hooks.store.policy import committed_policy, trunk_named_in
from sdd_hooks.store.repo import Repo
from sdd_hooks.store.trunk import Trunk, find_base

if TYPE_CHECKING:
    from sdd_hooks.state.branch import Branch

_FETCH = shell("git", "fetch", "origin", history.ALL_BRANCHES)
_NAME_THE_BASE = sdd("verify", Blank("base"))


class Range(NamedTuple):
    bases: tuple[str, ...]  # what is left out; the first gives the policy
    tip: str
    is_trunk: bool = False  # with no remote, so that what is finished there has landed
    onto: Trunk | None = None  # the base, if the checked-out branch gave it and nobody typed it
    typed: tuple[str, ...] = ()  # its two ends, if somebody did

    @classmethod
    def of(cls, branch: "Branch") -> "Range":
        """Return the branch's own work."""
        own_start = (branch.base,) if branch.base != branch.repo.empty_tree else ()
        return cls(branch.landed or own_start, branch.tip, not branch.landed, branch.trunk)

    def __str__(self) -> str:
        return f"{self.bases[0][:7]}..{self.tip[:7]}" if self.bases else self.tip[:7]

    def policy(self) -> Policy:
        """Return the base's, else the tip's. A broken one yields, or no branch could mend it."""
        try:
            policy = committed_policy(self.bases[0]) if self.bases else None
        except CannotRunError:
            if not (policy := committed_policy(self.tip)):
                raise
        return policy or committed_policy(self.tip) or Policy({}, {})


def parse_range(where: Repo, typed: str | None) -> Range:
    """Read `A..B`, `A...B`, `A` for `A..HEAD`, or nothing for trunk..HEAD."""
    if where.shallow:
        raise history.missing_history()
    if typed is None:
        if not where.head:
            raise CannotRunError("there are no commits to verify")
        return _since_trunk(where, where.head)
    first, dots, last = (part.strip() for part in typed.replace("...", "..").partition(".."))
    if not first or (dots and not last):  # as when a variable in a CI job is not set
        raise UsageError(f"the range {typed!r} has a blank end", _NAME_THE_BASE)
    tip = _commit(last or "HEAD")
    # A forge names the base of a new branch's first push with a row of zeros.
    if len(first) >= 40 and not first.strip("0"):
        return _since_trunk(where, tip)
    return Range((_commit(first),), tip, typed=(first, last or "HEAD"))


def require_forward(where: Repo, span: Range) -> None:
    """Stop at a range that was typed with its ends reversed."""
    if span.typed and span.bases != (span.tip,):
        first, last = span.typed
        if all(each.landed for each in history.read_history(where, span.tip, span.bases)):
            cause = f"the range '{first}..{last}' is reversed: {last} comes before {first}"
            raise UsageError(cause, sdd("verify", f"{last}..{first}"))


def _commit(revision: str) -> str:
    if revision.startswith("-"):
        raise UsageError(f"{revision!r} is not a range", sdd("verify", "--help"))
    if commit := repo.resolve_commit(revision):
        return commit
    raise CannotRunError(f"this clone has no commit named {revision!r}", _FETCH)


def _since_trunk(where: Repo, tip: str) -> Range:
    trunk = find_base(where, where.branch, trunk_named_in(tip) or "")
    if bases := trunk.landed(where.branch):
        return Range(bases, tip, onto=trunk)
    elsewhere = trunk.is_missing or git.run("for-each-ref", "--count=1", "refs/remotes")
    if where.branch != trunk.name and elsewhere:
        cause = f"this clone has no trunk ({trunk.name or 'main or master'}) to compare with"
        raise CannotRunError(cause, _FETCH, _NAME_THE_BASE)
    return since_first_task(where, tip)


def since_first_task(where: Repo, tip: str) -> Range:
    """Return the work on a trunk that exists nowhere else, where trunk..HEAD would be empty."""
    from sdd_hooks.state.task_history import TaskHistory

    found = TaskHistory(where, history.read_history(where, tip, ()), Policy({}, {}))
    first = next((commit for commit in found.open if commit.stamp.task_id), None)
    return Range(found.opening_of(first).parents[:1] if first else (tip,), tip, is_trunk=True)
