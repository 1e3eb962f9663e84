"""Which commits `verify` judges, and under whose policy."""

from collections.abc import Sequence
from typing import NamedTuple

from sdd_hooks.model.errors import CannotRunError, UsageError
from sdd_hooks.model.policy import Policy
from sdd_hooks.state.task_history import TaskHistory
from sdd_hooks.store import git, history, repo
from sdd_hooks.store.policy import committed_policy
from sdd_hooks.store.repo import Repo
from sdd_hooks.store.trunk import Trunk, find_trunk

_FETCH = "git fetch origin '+refs/heads/*:refs/remotes/origin/*'"


class Range(NamedTuple):
    bases: tuple[str, ...]  # what is left out; the first gives the policy
    tip: str

    def __str__(self) -> str:
        return f"{self.bases[0][:7]}..{self.tip[:7]}" if self.bases else self.tip[:7]

    def policy(self) -> Policy:
        return _trusted_policy(self.bases[:1], self.tip)


def _trusted_policy(bases: Sequence[str], tip: str) -> Policy:
    """A base's, else the tip's. A broken one yields, or no branch could ever mend it."""
    for base in bases:
        try:
            if policy := committed_policy(base):
                return policy
        except CannotRunError:
            if not (mended := committed_policy(tip)):
                raise
            return mended
    return committed_policy(tip) or Policy({}, {})


def parse_range(where: Repo, typed: str | None) -> Range:
    """`A..B`, `A...B`, `A` for `A..HEAD`, or nothing for trunk..HEAD."""
    if where.shallow:
        raise history.missing_history()
    if not where.head and not typed:
        raise CannotRunError("there are no commits to verify")
    if not typed:
        return since_trunk(where, _commit("HEAD"), where.branch)
    base, _, tip = typed.replace("...", "..").partition("..")
    # A forge names the base of a new branch's first push with a row of zeros.
    if len(base) >= 40 and not base.strip("0"):
        return since_trunk(where, _commit(tip or "HEAD"), where.branch)
    return Range((_commit(base or "HEAD"),), _commit(tip or "HEAD"))


def _commit(revision: str) -> str:
    if revision.startswith("-"):
        raise UsageError(f"{revision!r} is not a range", "sdd-hooks verify --help")
    if commit := repo.resolve_commit(revision):
        return commit
    raise CannotRunError(f"this clone has no commit named {revision!r}", _FETCH)


def trusted_trunk(tip: str) -> Trunk:
    """Trunk's own policy says what trunk is, so that a branch cannot name itself."""
    usual = find_trunk()
    named = _trusted_policy([*usual.remotes[:1], *filter(None, [usual.local])], tip).trunk
    return find_trunk(named) if named else usual


def since_trunk(where: Repo, tip: str, branch: str | None) -> Range:
    trunk = trusted_trunk(tip)
    if bases := trunk.landed(branch):
        return Range(bases, tip)
    elsewhere = trunk.is_missing or git.run("for-each-ref", "--count=1", "refs/remotes")
    if branch != trunk.name and elsewhere:
        raise CannotRunError(
            f"this clone has no trunk ({trunk.name or 'main or master'}) to compare with",
            _FETCH,
            "sdd-hooks verify <base>..HEAD",
        )
    return since_first_task(where, tip)


def since_first_task(where: Repo, tip: str) -> Range:
    """For work on a trunk that exists nowhere else: trunk..HEAD would be empty, and always pass."""
    book = TaskHistory(history.read_history(where, tip, ()), Policy({}, {}))
    first = next((commit for commit in book.open if commit.stamp.task_id), None)
    if first is None:
        return Range((tip,), tip)
    return Range(book.opening_of(first).parents[:1], tip)
