"""The pre-push hook."""

import os
import sys
from collections.abc import Iterator

from sdd_hooks.commands import push
from sdd_hooks.commands.push import Update
from sdd_hooks.git.entry import enter
from sdd_hooks.git.repo import Repo
from sdd_hooks.git.setup import upload_large_files
from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, refuse_if_any
from sdd_hooks.rules.ownership import hook_missing
from sdd_hooks.state.ranges import find_trunk
from sdd_hooks.store.hook_detection import calls_us, hooks_at, lacks_lfs_hook
from sdd_hooks.store.policy import read_policy


def pre_push(arguments: list[str]) -> int:
    """Judge the push. Then do the job of Git LFS's hook, if ours has kept that out."""
    where = enter()
    named = arguments[0] if arguments else os.environ.get("PRE_COMMIT_REMOTE_NAME", "")
    by_url = {url: name for name, url in where.remotes.items()}
    remote = named if named in where.remotes else by_url.get(named, named)
    if "PRE_COMMIT" in os.environ:
        refuse_if_any(_check_under_a_manager(where, remote))
        return 0
    refs = "" if sys.stdin.isatty() else sys.stdin.read()
    updates = (Update(*line.rsplit(maxsplit=3)) for line in refs.split("\n") if line)
    refuse_if_any(each for update in updates for each in push.check(where, remote, update))
    is_ours_to_do = arguments and refs and lacks_lfs_hook(where)
    return upload_large_files(arguments[:2], refs) if is_ours_to_do else 0


def _check_under_a_manager(where: Repo, remote: str) -> Iterator[Refusal]:
    """Judge the one ref that pre-commit or prek passes on, and trunk, which may be another."""
    is_push = "PRE_COMMIT_REMOTE_NAME" in os.environ  # and not `pre-commit run`
    if is_push and any(calls_us(hook.code, "pre-push") for hook in hooks_at(where, "pre-push")):
        return  # that hook is told of every ref
    source = os.environ.get("PRE_COMMIT_LOCAL_BRANCH") or "HEAD"
    target = os.environ.get("PRE_COMMIT_REMOTE_BRANCH") or f"refs/heads/{where.branch}"
    commit = os.environ.get("PRE_COMMIT_TO_REF") or source
    yield from push.check(where, remote, Update(source, commit, target, ""))

    trunk = find_trunk(where, where.branch, read_policy().trunk, remote)
    ref = f"refs/heads/{trunk.name}"
    is_unseen = is_push and target != ref and trunk.local and trunk.local != trunk.published
    if is_unseen and push.check(where, remote, Update(ref, ref, ref, "")):
        cause = (
            f"{trunk.name} has commits that may not be pushed, and the hook manager names only "
            "the first ref of a push. Our own pre-push hook, which sees them all, is not installed"
        )
        yield hook_missing(cause).with_ways(steps.INSTALL)
