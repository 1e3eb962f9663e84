"""The pre-push hook: `verify`, with open tasks allowed except toward trunk."""

import os
import sys
from collections.abc import Iterator

from sdd_hooks.commands.verify import verify
from sdd_hooks.model.errors import refuse_if_any
from sdd_hooks.state import ranges
from sdd_hooks.state.ranges import Range
from sdd_hooks.store import repo
from sdd_hooks.store.repo import Repo


def pre_push() -> int:
    where = repo.enter()
    refusals = []
    for local, remote_ref, remote_sha in _updates(where):
        tip = repo.resolve_commit(local)  # a deletion has none
        if not (tip and remote_ref.startswith("refs/heads/")):
            continue
        trunk = ranges.trusted_trunk(tip)
        to_trunk = remote_ref == f"refs/heads/{trunk.name}"
        if to_trunk:
            known = repo.resolve_commit(remote_sha) if remote_sha else None
            bases = (*filter(None, [known]), *trunk.remotes)
        else:
            bases = trunk.landed(None)
        span = Range(bases, tip) if bases else ranges.since_first_task(where, tip)
        refusals += verify(where, span, allow_open=not to_trunk).refusals
    refuse_if_any(refusals)
    return 0


def _updates(where: Repo) -> Iterator[tuple[str, str, str]]:
    """What is pushed, the ref that it goes to, and that ref's commit if it is known."""
    if "PRE_COMMIT" in os.environ:  # it keeps git's list to itself, and passes on one entry
        local = os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH")
        remote = os.environ.get("PRE_COMMIT_REMOTE_BRANCH") or f"refs/heads/{where.branch}"
        yield local or "HEAD", remote, ""
    elif not sys.stdin.isatty():
        for line in sys.stdin:
            _, local_sha, remote_ref, remote_sha = line.rsplit(maxsplit=3)
            yield local_sha, remote_ref, remote_sha
