"""What `install` has to change for git to call us, in the way that the repository already uses."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sdd_hooks.git.refs import DETACHED
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.setup import hook_config, lefthook, native, scripts
from sdd_hooks.setup.editing import files
from sdd_hooks.setup.editing.files import Edits
from sdd_hooks.setup.editing.yaml_text import LayoutError
from sdd_hooks.setup.managers import Manager, find_manager
from sdd_hooks.setup.routes import find_route
from sdd_hooks.setup.source import Source
from sdd_hooks.store.hook_detection import COMMIT_STAGES, STAGES
from sdd_hooks.store.ledger import read_ledger


class HookChanges:
    """Works out what there is to do. Nothing is done until all of it is known."""

    def __init__(self, repo: Repo, source: Source | None, *, plain: bool) -> None:
        self.edits: Edits = {}
        self.actions: list[Callable[[], None]] = []
        self.notices: list[str] = []
        self._repo, self._source = repo, source
        self._routes = {stage: find_route(repo, stage) for stage in STAGES}
        self._manager = find_manager(repo)
        self._renew_shared_files()
        if (push := self._routes["pre-push"]) and push.way in ("pre-commit", "prek"):
            self._routes["pre-push"] = None  # it is told of one ref only
            self.actions.append(partial(self._manager.give_back, ["pre-push"]))
        missing = [stage for stage in STAGES if not self._routes[stage]]
        if owned := [stage for stage in STAGES if lefthook.owns(repo, stage)]:
            # Even if asked for plain hooks: lefthook takes its hook files back whenever it syncs.
            missing = [s for s in missing if not (s in owned and self._join_lefthook(s))]
        elif not plain and self._can_use_manager():
            missing = self._join_manager(missing)
        if files.is_within(repo.hooks_dir, repo.common_dir):
            self._add_plain_hooks(missing)
        else:
            self._join_scripts(missing)

    def _text(self, path: str) -> str | None:
        edited = self.edits.get(path)
        return edited if isinstance(edited, str) else files.read(path)

    def _renew_shared_files(self) -> None:
        """Bring up to date what an earlier version wrote."""
        manager, source = self._manager, self._source
        renewals: dict[str, Callable[[str], str]] = {
            manager.config: self._renewed_config,
            **{p: partial(lefthook.renewed, p, source=source) for p in lefthook.yaml_configs()},
        }
        for stage in STAGES:
            path = scripts.script_path(self._repo, stage)
            renewals[path] = partial(scripts.renewed, stage=stage, source=source)
        for path, renew in renewals.items():
            text = files.read(path) if files.is_within(path, self._repo.root) else None
            with suppress(LayoutError):
                if text and "sdd" in text and (new := renew(text)) != text:
                    self.edits[path] = new
        if self.edits and self._is_in_a_task():  # the edits would be out of its scope
            self.notices += (f"run install again between tasks, to update {p}" for p in self.edits)
            self.edits.clear()

    def _renewed_config(self, text: str) -> str:
        manager = self._manager
        text = hook_config.renewed(manager.config, text, self._source)
        if manager.runs_on_old_python:
            return hook_config.made_local(manager.config, text, manager.own_stages)
        return text

    def _is_in_a_task(self) -> bool:
        with suppress(CannotRunError):
            state = read_ledger(self._repo).branches.get(self._repo.branch or DETACHED)
            return bool(state and state.started)
        return False

    def _join_lefthook(self, stage: str) -> bool:
        """Add our command for the stage, and return whether a configuration took it."""
        for path in lefthook.yaml_configs():
            with suppress(LayoutError):
                text = self._text(path) or ""
                if edited := lefthook.with_our_command(path, text, stage, self._source):
                    self.edits[path] = edited
                    return True
        return False

    def _can_use_manager(self) -> bool:
        """Return whether pre-commit or prek can install here, and plain hooks were not chosen."""
        repo = self._repo
        if "core.hookspath" in repo.config or not files.is_within(repo.hooks_dir, repo.common_dir):
            return False
        is_listed = any(hook_config.lists_us(self._manager.config, stage) for stage in STAGES)
        return not any(map(self._is_plain, COMMIT_STAGES if is_listed else STAGES))

    def _is_plain(self, stage: str) -> bool:
        route = self._routes[stage]
        is_called = route is not None and route.way in ("native", "script")
        return is_called or native.is_ours(os.path.join(self._repo.hooks_dir, stage))

    def _join_manager(self, missing: list[str]) -> list[str]:
        """Add what pre-commit or prek can do, and return the stages that are left.

        The push is always left. They would pass on only its first ref, and run every hook whose
        manifest lists that stage, as the usual fixers do.
        """
        manager, stages = self._manager, [stage for stage in missing if stage in COMMIT_STAGES]
        if not stages:
            return missing
        if not manager.command:
            self.notices.append("prek is not on the PATH, so these are plain git hooks")
            return missing
        path = manager.config
        text = self._text(path)
        if hook_config.has_ours(path, text or ""):
            stages = [stage for stage in stages if hook_config.lists_us(path, stage)]
            self._keep_others_in_place(text or "", stages)
        elif not self._add_entry(manager, text):
            return missing
        self.actions.append(partial(manager.install, self._repo, stages))
        return [stage for stage in missing if stage not in stages]

    def _keep_others_in_place(self, text: str, new_stages: list[str]) -> None:
        """Keep the hooks that are listed beside ours from running a second time."""
        path, in_use = self._manager.config, self._manager.own_stages
        is_at_risk = "commit-msg" in new_stages and hook_config.has_others(path, text)
        # An edit has to be committed before any other commit can be made.
        if is_at_risk and not self._is_in_a_task():
            with suppress(LayoutError):
                self.edits[path] = hook_config.with_default_stages(path, text, in_use)

    def _add_entry(self, manager: Manager, text: str | None) -> bool:
        """Add our hooks to the manager's configuration, and return whether that can be done."""
        path, source = manager.config, self._source
        fetch = source and not manager.may_use_old_python(text or "")
        entry = hook_config.fetched(source) if source and fetch else hook_config.local(source)
        try:
            self.edits[path] = hook_config.with_our_hooks(path, text, entry, manager.own_stages)
        except LayoutError:
            self.notices.append(f"{path} cannot be edited safely, so these are plain git hooks")
            return False
        if source and not fetch:
            self.notices.append(
                f"{manager.name} may use a Python that is too old for sdd-hooks here, "
                "so the hooks call the sdd-hooks that each person has installed"
            )
        elif source and source.is_local:
            self.notices.append(f"{path} names {source.url}, which only this machine can reach")
        return True

    def _add_plain_hooks(self, missing: list[str]) -> None:
        for stage, route in self._routes.items():
            if stage in missing or (route and route.way == "native"):  # the program may have moved
                self.actions.append(partial(native.install, self._repo, stage))

    def _join_scripts(self, missing: list[str]) -> None:
        for stage in missing:
            if scripts.can_edit(self._repo, stage):
                path = scripts.script_path(self._repo, stage)
                self.edits[path] = scripts.with_our_lines(self._text(path), stage, self._source)
                if not scripts.uses_husky(self._repo):
                    self.actions.append(partial(files.make_executable, path))
