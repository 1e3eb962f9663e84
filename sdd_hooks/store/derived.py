"""What is slow to derive, kept for the next command. Any of it may be deleted."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from sdd_hooks import __version__
from sdd_hooks.git.disk import state_path
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.hashing import sha256
from sdd_hooks.model.plan import Plan
from sdd_hooks.store.ledger import read_plan_copy, write_json

_PLANS = "parsed"
_MOST_PLANS = 8
_known: dict[str, Plan] = {}


def key(reader: str, text: str) -> str:
    """Return a name for what a module's file makes of the text. It changes when the code does."""
    return sha256(f"{__version__} {_last_changed(reader)} {text}".encode()).hexdigest()


@cache
def _last_changed(reader: str) -> int:
    with os.scandir(os.path.dirname(reader)) as package:
        return max(entry.stat().st_mtime_ns for entry in package if entry.is_file())


def keep(repo: Repo, name: str, value: object) -> None:
    from sdd_hooks.store.hook_detection import ALIAS

    # A clone that is only judged, as in CI, stays as it is.
    if ALIAS in repo.config or os.path.isdir(state_path(repo.git_dir)):
        with suppress(CannotRunError):  # `.git` may be read-only
            write_json(state_path(repo.git_dir, name), value)


def plan(repo: Repo, key: str, parse: Callable[[], Plan]) -> Plan:
    """Return the plan with this key. Parsing takes half as long as all the rest of a command."""
    if key not in _known:
        name = f"{_PLANS}/{key}.json"
        _known[key] = read_plan_copy(repo, name) or _kept(repo, name, parse())
    return _known[key]


def _kept(repo: Repo, name: str, parsed: Plan) -> Plan:
    keep(repo, name, parsed)
    with suppress(OSError):
        files = os.scandir(state_path(repo.git_dir, _PLANS))
        for file in sorted(files, key=os.path.getmtime)[:-_MOST_PLANS]:
            os.remove(file)
    return parsed
