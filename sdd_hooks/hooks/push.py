"""The pre-push hook."""

import os
import sys
from collections.abc import Iterator

from sdd_hooks.commands import push
from sdd_hooks.commands.push import Update
from sdd_hooks.model.errors import refuse_if_any
from sdd_hooks.store import repo
from sdd_hooks.store.repo import Repo


def pre_push(arguments: list[str]) -> int:
    where = repo.enter()
    named = arguments[0] if arguments else os.environ.get("PRE_COMMIT_REMOTE_NAME", "")
    urls = {url: key[7:-4] for key, url in where.config.items() if key.endswith(".url")}
    remote = named if f"remote.{named}.url" in where.config else urls.get(named, named)
    refuse_if_any(each for update in _updates(where) for each in push.check(where, remote, update))
    return 0


def _updates(where: Repo) -> Iterator[Update]:
    if "PRE_COMMIT" in os.environ:  # it keeps git's list to itself, and passes on one entry
        source = os.environ.get("PRE_COMMIT_LOCAL_BRANCH") or "HEAD"
        target = os.environ.get("PRE_COMMIT_REMOTE_BRANCH") or f"refs/heads/{where.branch}"
        yield Update(source, os.environ.get("PRE_COMMIT_TO_REF") or source, target, "")
    elif not sys.stdin.isatty():
        yield from (Update(*line.rsplit(maxsplit=3)) for line in sys.stdin)
