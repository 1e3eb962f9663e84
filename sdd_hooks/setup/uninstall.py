"""`uninstall`: take out what is ours, and leave ordinary commits working at once."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sdd_hooks.git import process
from sdd_hooks.git.disk import relative
from sdd_hooks.git.entry import enter
from sdd_hooks.git.repo import Repo
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal, RefusedError
from sdd_hooks.model.policy import PRE_COMMIT_CONFIG
from sdd_hooks.model.step import sdd
from sdd_hooks.model.text import shown
from sdd_hooks.setup import agent_programs, github, hook_config, lefthook, native, scripts
from sdd_hooks.setup.editing import files
from sdd_hooks.setup.editing.files import Edits
from sdd_hooks.setup.editing.yaml_text import LayoutError
from sdd_hooks.setup.install import Outcome
from sdd_hooks.setup.managers import Manager, find_manager, forget_stages_added
from sdd_hooks.setup.routes import find_route
from sdd_hooks.store.hook_detection import ALIAS, STAGES


def uninstall(repo: Repo) -> Outcome:
    """Remove our hooks and our edits, and return what changed."""
    # Hooks that core.hooksPath hides today would come back without it.
    hidden = repo._replace(hooks_dir=f"{repo.common_dir}/hooks")
    places = [
        each
        for each in ([repo] if repo == hidden else [repo, hidden])
        if files.is_within(each.hooks_dir, repo.common_dir)
    ]
    manager = find_manager(repo if repo in places else hidden)
    edits = (
        agent_programs.uninstall_edits() | github.uninstall_edits() | scripts.uninstall_edits(repo)
    )
    without_our_hooks = partial(hook_config.without_our_hooks, in_use=manager.own_stages)
    for path in (manager.config, PRE_COMMIT_CONFIG):
        edits |= _removal_edit(path, without_our_hooks)
    for path in lefthook.yaml_configs():
        edits |= _removal_edit(path, lefthook.without_our_commands)
    edits = {path: text for path, text in edits.items() if files.is_within(path, repo.root)}

    changed = files.apply(edits)
    notices = _remove_manager_hooks(manager, manager.config in changed, own_hooks=repo in places)
    for place in places:
        for stage in STAGES:
            notices += native.uninstall(place, stage)
    notices += files.notices(edits)
    _remove_alias()
    return Outcome(dict.fromkeys(STAGES), changed, {}, notices, None)


def _removal_edit(path: str, remove: Callable[[str, str], str | None]) -> Edits:
    """Return the edit that takes us out of a configuration, if that can be done safely."""
    text = files.read(path)
    if text and "sdd" in text:
        with suppress(LayoutError):  # it is named at the end, if git still reaches us through it
            return {path: remove(path, text)}
    return {}


def _remove_manager_hooks(manager: Manager, edited: bool, *, own_hooks: bool) -> list[str]:
    """Remove the manager's hooks that only we needed, and return notices for the user."""
    if not edited and not manager.added:
        return []
    hooks = hook_config.hooks_in(hook_config.load(manager.config, files.read(manager.config) or ""))
    if own_hooks or manager.name == "pre-commit":  # prek may follow core.hooksPath
        if hooks:
            manager.give_back(STAGES)
        else:
            manager.uninstall(list(manager.hooks))
    forget_stages_added()
    if edited and hooks and _stage_removal(manager):
        return [f"the edit to {manager.config} is staged: {manager.name} refuses an unstaged one"]
    return []


def _stage_removal(manager: Manager) -> bool:
    """Take our hooks out of the index's copy too, and return whether it changed.

    None of the user's own edits is staged.
    """
    path = relative(os.path.realpath(manager.config))
    if not (entry := process.run("--literal-pathspecs", "ls-files", "--stage", "--", path)):
        return False
    mode, blob = entry.split()[:2]
    staged = process.Call("cat-file", "blob", blob).finish()[1]
    try:
        text = hook_config.without_our_hooks(path, staged, manager.own_stages)
    except (LayoutError, CannotRunError):
        return False
    if text is None or text == staged:
        return False
    blob = process.run("hash-object", "-w", "--stdin", stdin=text)
    process.run("update-index", "--cacheinfo", f"{mode},{blob},{path}")
    return True


def _remove_alias() -> None:
    """Remove the git alias. Refuse if a file that we cannot edit still needs it to call us."""
    alias = process.ask("config", "--local", "--get", ALIAS)
    process.Call("config", "--unset-all", ALIAS).finish(5)
    repo = enter()  # git's config has changed
    routes = filter(None, (find_route(repo, stage) for stage in STAGES))
    if not (callers := sorted({route.file for route in routes})):
        return
    if alias:
        process.run("config", ALIAS, alias)
    raise RefusedError(
        Refusal(
            "hook-remains",
            f"{shown(path)} still calls sdd-hooks, in lines that only you can safely remove",
            (steps.edit(path).then(sdd("uninstall")),),
        )
        for path in callers
    )
