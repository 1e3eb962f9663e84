"""Which commits are judged: the base of a branch, a typed range, and whose policy holds."""

from collections.abc import Sequence

from sdd_hooks.git import commits, refs, trunk
from sdd_hooks.git.repo import Repo
from sdd_hooks.git.trunk import Trunk, look_up, onto_key, upstream_base
from sdd_hooks.model.errors import CannotRunError, UsageError
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.step import Blank, sdd
from sdd_hooks.model.text import listed
from sdd_hooks.store import history
from sdd_hooks.store.policy import committed_policy, trunk_named_in

_FETCH = commits.way_to_fetch()
_NAME_THE_BASE = sdd("verify", Blank("base"))
_BINDING = (
    *("deny", "require_task", "require_red", "allow_self_review"),
    *("exempt_authors", "bookkeeping", "max_review_cycles"),
)


class Range(NamedTuple):
    bases: tuple[str, ...]  # what is left out; the first gives the policy
    tip: str
    is_trunk: bool = False  # with no remote, so that what is finished there has landed
    onto: Trunk | None = None  # the base, if the checked-out branch gave it and nobody typed it
    typed: tuple[str, ...] = ()  # its two ends, if somebody did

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
        raise commits.missing_history()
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
    if not span.typed or span.bases == (span.tip,):
        return
    if history.fork_point(where, span.tip, span.bases) == span.tip:
        first, last = span.typed
        cause = f"the range '{first}..{last}' is reversed: {last} comes before {first}"
        raise UsageError(cause, sdd("verify", f"{last}..{first}"))


def _commit(revision: str) -> str:
    if revision.startswith("-"):
        raise UsageError(f"{revision!r} is not a range", sdd("verify", "--help"))
    if commit := refs.resolve_commit(revision):
        return commit
    raise CannotRunError(f"this clone has no commit named {revision!r}", _FETCH)


def _since_trunk(where: Repo, tip: str) -> Range:
    trunk = find_base(where, where.branch, trunk_named_in(tip) or "")
    if bases := trunk.landed(where.branch):
        return Range(bases, tip, onto=trunk)
    elsewhere = trunk.is_missing or refs.any_in("refs/remotes")
    if where.branch != trunk.name and elsewhere:
        cause = f"this clone has no trunk ({trunk.name or 'main or master'}) to compare with"
        raise CannotRunError(cause, _FETCH, _NAME_THE_BASE)
    return since_first_task(where, tip)


def since_first_task(where: Repo, tip: str) -> Range:
    """Return the work on a trunk that exists nowhere else, where trunk..HEAD would be empty."""
    from sdd_hooks.state.history.tasks import TaskHistory

    found = TaskHistory(where, history.read_history(where, tip, ()), Policy({}, {}))
    first = next((commit for commit in found.open if commit.stamp.task_id), None)
    return Range(found.opening_of(first).parents[:1] if first else (tip,), tip, is_trunk=True)


def caveats(where: Repo, base: Trunk, policy: Policy) -> list[str]:
    """Say so if the base has commits that trunk lacks, and is no long-lived branch of our own."""
    if trunk.is_long_lived(base.name) or base.name in ("", policy.trunk):
        ours = trunk.own_copy(where, base)
    else:
        usual = find_trunk(where, where.branch, policy.trunk)
        ours = usual if usual.name and trunk.lacks_some(usual, base) else None
    said = f"the base is {base}, whose commits are not judged, though {ours} lacks some"
    return [said] if ours else []


def policy_caveats(base: Trunk, tips: Sequence[str], policy: Policy) -> list[str]:
    """Say so if the hooks would admit what `verify`, which reads the base's policy, refuses."""
    try:
        theirs = committed_policy(tips[0]) if tips else None
    except CannotRunError:  # then `verify` reads the branch's too
        return []
    keys = [key for key in _BINDING if theirs and getattr(theirs, key) != getattr(policy, key)]
    said = f"`verify` goes by the policy of {base}, which differs from ours in {listed(keys)}"
    return [said] if keys else []


def find_base(repo: Repo, branch: str | None, named: str, trunk: Trunk | None = None) -> Trunk:
    """Return what the branch is based on: the one given with --onto, its upstream, or trunk."""
    if onto := repo.config.get(onto_key(branch or "")):
        base = look_up(repo, onto, branch)
        if not base.is_missing:
            return base
    trunk = trunk or find_trunk(repo, branch, named)
    return upstream_base(repo, branch, trunk) or trunk


def stamped_base(repo: Repo, usual: Trunk) -> Trunk | None:
    """Return the base that the branch's commits name, for a clone that has not been told of one.

    `verify` never asks: a branch would then choose which of its commits go unjudged.
    """
    head, branch, landed = repo.head, repo.branch, usual.landed(repo.branch)
    if not (head and landed) or onto_key(branch or "") in repo.config:
        return None
    name = "" if trunk.is_long_lived(branch or "") else history.stamped_base(head, landed)
    base = look_up(repo, name, branch) if name not in ("", branch) else None
    # A branch that has been moved to trunk since has commits of trunk's that the old base lacks.
    fork = base and base.tips and commits.merge_base(head, landed)
    return base if base and fork and commits.merge_base(fork, base.tips) == fork else None


def find_trunk(repo: Repo, branch: str | None, named: str, remote: str = "") -> Trunk:
    """Return trunk. `named` is what the branch's own policy says, and `remote` is pushed to."""
    usual = look_up(repo, "", branch, remote)
    tip = usual.published or usual.local
    settled = trunk_named_in(tip) if tip else None
    if (settled or named) in ("", usual.name):
        return usual
    claimed = look_up(repo, settled or named, branch, remote)
    if settled == "" and claimed.name == branch and branch != usual.name:
        # A branch that names itself would have nothing left to judge, unless that is published.
        return claimed if claimed.published and trunk_named_in(claimed.published) else usual
    return claimed
