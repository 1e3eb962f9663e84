"""What there is to say about a branch's base: that it hides commits, or may be the wrong one."""

from collections.abc import Sequence

from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.step import Step, Word
from sdd_hooks.model.text import listed
from sdd_hooks.rules.facts import Unowned
from sdd_hooks.rules.ownership import exemption
from sdd_hooks.store import trunk
from sdd_hooks.store.policy import committed_policy
from sdd_hooks.store.repo import Repo
from sdd_hooks.store.trunk import Trunk

_BINDING = (
    *("deny", "require_task", "require_red", "allow_self_review"),
    *("exempt_authors", "bookkeeping", "max_review_cycles"),
)


def caveats(where: Repo, base: Trunk, policy: Policy) -> list[str]:
    """Say so if the base has commits that trunk lacks, and is no long-lived branch of our own."""
    if trunk.is_long_lived(base.name) or base.name in ("", policy.trunk):
        ours = trunk.own_copy(where, base)
    else:
        usual = trunk.find_trunk(where, where.branch, policy.trunk)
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


def way_onto(
    where: Repo, base: Trunk, policy: Policy, unowned: Sequence[Unowned], task_id: Word
) -> Step | None:
    """Return the step that names another base, if the first commit of no task came from one."""
    first = next((each.commit for each in unowned if not exemption(each, policy)), None)
    if not (first and where.branch) or trunk.is_long_lived(where.branch):
        return None
    found = trunk.long_lived_with(first.sha, base.remote)
    other = next((name for name in found if name != base.name), None)
    return steps.start(task_id).with_words("--onto", other) if other else None
