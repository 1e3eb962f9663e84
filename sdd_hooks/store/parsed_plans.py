"""The plans that were parsed last. Parsing one takes half as long as all the rest of a command."""

import os
from collections.abc import Callable
from contextlib import suppress

from sdd_hooks.git.disk import state_path
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.plan import Plan
from sdd_hooks.store.ledger import read_plan_copy, write_json

_FOLDER = "parsed"
_MOST_KEPT = 8
_known: dict[str, Plan] = {}


def get(repo: Repo, key: str, parse: Callable[[], Plan]) -> Plan:
    """Return the plan that this key names. The key stands for its text and for the readers."""
    if key not in _known:
        name = f"{_FOLDER}/{key}.json"
        _known[key] = read_plan_copy(repo, name) or _keep(repo, name, parse())
    return _known[key]


def _keep(repo: Repo, name: str, plan: Plan) -> Plan:
    from sdd_hooks.store.hook_detection import ALIAS

    # A clone that is only judged, as in CI, stays as it is.
    if ALIAS in repo.config or os.path.isdir(state_path(repo.git_dir)):
        with suppress(OSError, CannotRunError):  # `.git` may be read-only
            write_json(state_path(repo.git_dir, name), plan)
            files = os.scandir(state_path(repo.git_dir, _FOLDER))
            for file in sorted(files, key=os.path.getmtime)[:-_MOST_KEPT]:
                os.remove(file)
    return plan
