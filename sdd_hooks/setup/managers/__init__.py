"""The ways in which git can reach us: one module for each hook manager."""

import os
import re
from collections.abc import Iterator
from typing import Protocol

from sdd_hooks.git.repo import Repo
from sdd_hooks.setup.managers import lefthook, native, pre_commit, scripts
from sdd_hooks.setup.managers.changes import Changes, Route
from sdd_hooks.store.hook_detection import STAGES, Hook, hooks_at, manager_of, read_code


class Manager(Protocol):
    def route(self, repo: Repo, stage: str, hook: Hook) -> Route | None:
        """Return how this hook leads to us, if it does so through this manager."""

    def join(self, changes: Changes) -> None:
        """Plan to renew what we once wrote, and to take on the missing stages that it can."""

    def leave(self, changes: Changes) -> None:
        """Plan to take out what is ours."""


# Each is offered the stages that those before it have left.
MANAGERS: tuple[Manager, ...] = (pre_commit, lefthook, scripts, native)


def find_routes(repo: Repo) -> dict[str, Route]:
    """Return the best route at each stage that has one, as far as the files show."""
    return {stage: route for stage in STAGES if (route := _best_route(repo, stage))}


def _best_route(repo: Repo, stage: str) -> Route | None:
    routes = (
        route._replace(config_hook=hook.name)
        for hook in hooks_at(repo, stage)
        for each in (hook, *_scripts_run_by(hook, stage))
        for manager in reversed(MANAGERS)  # a direct call first
        if (route := manager.route(repo, stage, each))
    )
    return min(routes, key=lambda route: bool(route.flaw), default=None)


def _scripts_run_by(hook: Hook, stage: str) -> Iterator[Hook]:
    """Yield the scripts that a hook names, and those of its `STAGE.d` folder."""
    if manager_of(hook.code):
        return
    here = os.path.dirname(hook.file)
    names = set(re.findall(r"(?<![\w.$-])/?([\w.-]+(?:/[\w.-]+)*)", hook.code))
    paths = [os.path.join(folder, name) for name in sorted(names) for folder in ("", here)]
    if ".d" in hook.code and os.path.isdir(folder := os.path.join(here, f"{stage}.d")):
        paths += (os.path.join(folder, name) for name in os.listdir(folder))
    for path in filter(os.path.isfile, paths):
        if (os.access(path, os.X_OK) or path.endswith(".sh")) and not native.is_ours(path):
            yield Hook(read_code(path), path)
