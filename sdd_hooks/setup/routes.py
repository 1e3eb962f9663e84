"""The way in which git reaches us at each stage, as far as the files show. `doctor` tries it."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from sdd_hooks.git.repo import Repo
from sdd_hooks.setup import hook_config, lefthook, native, scripts
from sdd_hooks.store.hook_detection import (
    ALIAS,
    HOOK_IDS,
    Hook,
    calls_us,
    config_of,
    hooks_at,
    manager_of,
    read_code,
)


class Route(NamedTuple):
    way: str  # native, script, husky, pre-commit, prek or lefthook
    file: str  # the script or configuration that names us
    flaw: str = ""  # why some commits or pushes get past it
    config_hook: str = ""  # the hook in git's config that leads there, if any


def find_route(repo: Repo, stage: str) -> Route | None:
    """Return the best route to us at this stage, or None if there is none."""
    routes = (
        route._replace(config_hook=hook.name)
        for hook in hooks_at(repo, stage)
        for each in (hook, *_scripts_run_by(hook, stage))
        if (route := _route_from(repo, stage, each))
    )
    return min(routes, key=lambda route: bool(route.flaw), default=None)


def _route_from(repo: Repo, stage: str, hook: Hook) -> Route | None:
    if calls_us(hook.code, stage):
        if f"if git config {ALIAS}" in hook.code and ALIAS not in repo.config:
            return None
        way = "husky" if scripts.uses_husky(repo) else "script"
        way = "native" if native.is_ours(hook.file) else way
        return Route(way, hook.file or "git's config", scripts.flaw_in(hook.code))
    manager = manager_of(hook.code)
    if manager == "lefthook":
        path = lefthook.config_with_us(stage)
        return Route(manager, path, lefthook.flaw_in(path, stage)) if path else None
    if not manager and (run := re.search(r"\b(pre[-_]commit|prek) run\b.*", hook.code)):
        manager = run[1].replace("_", "-") if stage == "pre-commit" or stage in run[0] else None
    if not manager or re.search(rf"--skip[= ]{HOOK_IDS[stage]}\b", hook.code):
        return None
    path = config_of(manager, hook.code)
    flaw = f"{manager} passes on only the first ref of a push" if stage == "pre-push" else ""
    return Route(manager, path, flaw) if hook_config.lists_us(path, stage) else None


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
