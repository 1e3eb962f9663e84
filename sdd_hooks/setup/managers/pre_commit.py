"""pre-commit, and prek, which reads the same configuration. Each installs its own git hooks."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from sdd_hooks.git import setup as git
from sdd_hooks.git.disk import relative
from sdd_hooks.git.repo import Repo
from sdd_hooks.model import text
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.policy import PRE_COMMIT_CONFIG
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.step import sdd
from sdd_hooks.model.text import one_line
from sdd_hooks.setup import hook_config
from sdd_hooks.setup.editing import files
from sdd_hooks.setup.editing.yaml_text import LayoutError
from sdd_hooks.setup.managers import lefthook, native
from sdd_hooks.setup.managers.changes import Changes, Route
from sdd_hooks.store import hook_detection
from sdd_hooks.store.hook_detection import COMMIT_STAGES, HOOK_IDS, STAGES, Hook

_ADDED = "sdd-hooks.added"  # in git's config: the stages whose hooks were installed for our sake
_OLD_PYTHON = re.compile(r"(python ?)?(2|3\.(\d|10))\b", re.I)
_NAMES = ("pre-commit", "prek")


class _Installed(NamedTuple):
    name: str  # pre-commit or prek
    hooks: dict[str, str]  # the code that git runs to start it, by stage
    added: list[str]  # the stages whose hooks were installed for our sake

    @property
    def _code(self) -> str:
        return next(iter(self.hooks.values()), "")

    @property
    def config(self) -> str:
        """Return the path of the configuration that the manager reads."""
        return hook_detection.config_of(self.name, self._code)

    @property
    def command(self) -> list[str] | None:
        """Return the words that start the manager, or None if it is not installed.

        The user's own copy comes first if the hooks name one: ours may be in a temporary cache.
        """
        named = re.search(r"\b(?:INSTALL_PYTHON|PREK)=('[^']+'|\"[^\"]+\"|[^\s;'\"]+)", self._code)
        program = shutil.which(shlex.split(named[1])[0]) if named else None
        if self.name == "pre-commit":
            return [program or sys.executable, "-m", "pre_commit"]
        program = program or shutil.which("prek")
        return [program] if program else None

    @property
    def own_stages(self) -> list[str]:
        """Return the stages at which it was not installed for our sake."""
        return [stage for stage in self.hooks if stage not in self.added]

    @property
    def runs_on_old_python(self) -> bool:
        """Return whether pre-commit's own Python, in which it would install us, is too old."""
        python = self.command[0] if self.name == "pre-commit" and self.command else sys.executable
        if python == sys.executable:
            return False
        said = subprocess.run([python, "--version"], capture_output=True, text=True).stdout
        return bool(_OLD_PYTHON.match(said))

    def may_use_old_python(self, text: str) -> bool:
        """Return whether it may do so here or for a teammate. `text` is its configuration."""
        default = hook_config.load(self.config, text).get("default_language_version")
        pins = [str(default.get("python")) if isinstance(default, dict) else ""]
        if self.name == "pre-commit":  # prek finds a Python that suits
            pins.append(hook_detection.read_code(".python-version").strip())
        return any(map(_OLD_PYTHON.match, pins)) or self.runs_on_old_python

    def install(self, repo: Repo, stages: list[str]) -> None:
        """Have the manager install its hooks for these stages, and note which it lacked."""
        for stage in stages:
            if stage in self.hooks and os.path.exists(path := os.path.join(repo.hooks_dir, stage)):
                files.make_executable(path)
        if not (missing := [stage for stage in stages if stage not in self.hooks]):
            return
        options = ["--config", self.config] if "--config" in self._code else []
        if not self.hooks or "--skip-on-missing-config" in self._code:
            options.append("--allow-missing-config")  # older branches have none
        git.set_local_setting(_ADDED, sorted({*git.local_setting(_ADDED), *missing}))
        for stage in missing if self.name == "pre-commit" else ():
            native.wrap_existing_hook(repo, stage)
        self._run("install", missing, *options)

    def uninstall(self, stages: list[str]) -> None:
        if stages and self.command:
            self._run("uninstall", stages)

    def give_back(self, stages: Collection[str]) -> None:
        """Remove its hooks at those of these stages that only we needed."""
        if not (ours := [stage for stage in stages if stage in self.added]):
            return
        needed = hook_config.stages_of_others(self.config, files.read(self.config) or "")
        self.uninstall([stage for stage in ours if stage in self.hooks and stage not in needed])
        git.set_local_setting(_ADDED, (stage for stage in self.added if stage not in ours))

    def _run(self, verb: str, stages: list[str], *options: str) -> None:
        types = [f"--hook-type={stage}" for stage in stages]
        with tempfile.TemporaryDirectory() as home:  # both write to their caches on any call
            done = subprocess.run(
                [*(self.command or []), verb, *types, *options],
                env=os.environ
                | {"PRE_COMMIT_HOME": home, "PREK_HOME": home, "PYTHONSAFEPATH": "1"},
                capture_output=True,
                text=True,
                errors="replace",
            )
        if done.returncode:
            problem = f"{self.name} {verb} failed: {one_line(done.stdout + done.stderr)}"
            raise CannotRunError(problem, *([sdd(verb, "--native")] if verb == "install" else []))


def _find(repo: Repo) -> _Installed:
    """Return the manager whose hooks are installed, else the one whose configuration is there."""
    found: dict[str, dict[str, str]] = {}
    others = os.listdir(repo.hooks_dir) if os.path.isdir(repo.hooks_dir) else []
    for stage in dict.fromkeys([*STAGES, *sorted(others)]):
        is_ours = stage in STAGES
        commands = hook_detection.config_hooks(repo, stage).values() if is_ours else ()
        for code in (*commands, text.read_text(os.path.join(repo.hooks_dir, stage))):
            name = hook_detection.manager_of(code)
            if name and re.search(rf"--hook-type[= ]{re.escape(stage)}\b", code):
                found.setdefault(name, {}).setdefault(stage, code)
    default = "prek" if os.path.exists("prek.toml") else "pre-commit"
    return _Installed(*next(iter(found.items()), (default, {})), git.local_setting(_ADDED))


def route(repo: Repo, stage: str, hook: Hook) -> Route | None:
    name = hook_detection.manager_of(hook.code) or ""
    if not name and (run := re.search(r"\b(pre[-_]commit|prek) run\b.*", hook.code)):
        name = run[1].replace("_", "-") if stage == "pre-commit" or stage in run[0] else ""
    if name not in _NAMES or re.search(rf"--skip[= ]{HOOK_IDS[stage]}\b", hook.code):
        return None
    if not hook_config.lists_us(path := hook_detection.config_of(name, hook.code), stage):
        return None
    flaw = f"{name} passes on only the first ref of a push" if stage == "pre-push" else ""
    # A copy of its hook is away from the earlier one, which it would run.
    own = f"{repo.hooks_dir}/{stage}"
    return Route(
        name, path, flaw, (files.read(own) or "") if os.path.exists(f"{own}.legacy") else ""
    )


def ids_to_skip(repo: Repo, stage: str, found: Route) -> list[str]:
    """Return the ids of the hooks that it would run at this stage, but for the one to try."""
    is_managed, manager = found.way in _NAMES, _find(repo)
    if not is_managed and stage not in manager.hooks:
        return []
    hooks = hook_config.hooks_at(found.file if is_managed else manager.config)
    ours = [each for each in hooks if hook_config.is_ours(each) and each.get("id") != "sdd-plan"]
    return [str(each.get("id")) for each in hooks if not (is_managed and each in ours)]


def join(changes: Changes) -> None:
    """The push is always left to others.

    These would pass on only its first ref, and run every hook whose manifest lists that stage, as
    the usual fixers do.
    """
    manager = _find(changes.repo)
    changes.renew(path := manager.config, partial(_renewed, changes, manager))
    if (push := changes.routes.get("pre-push")) and push.way in _NAMES:
        changes.missing.append("pre-push")
        changes.actions.append(partial(manager.give_back, ["pre-push"]))
    stages = [stage for stage in changes.missing if stage in COMMIT_STAGES]
    if not (stages and _is_wanted(changes, path)):
        return
    if not manager.command:
        changes.notices.append("prek is not on the PATH, so these are plain git hooks")
        return
    if hook_config.has_ours(path, text := changes.text(path) or ""):
        stages = [stage for stage in stages if hook_config.lists_us(path, stage)]
        # The hooks beside ours must not run a second time. But an edit has to be committed before
        # any other commit can be made.
        is_at_risk = "commit-msg" in stages and hook_config.has_others(path, text)
        if is_at_risk and not changes.is_in_a_task():
            with suppress(LayoutError):
                changes.edits[path] = hook_config.with_default_stages(
                    path, text, manager.own_stages
                )
    elif not _add_entry(changes, manager):
        return
    changes.actions.append(partial(manager.install, changes.repo, stages))
    changes.missing = [stage for stage in changes.missing if stage not in stages]


def _renewed(changes: Changes, manager: _Installed, text: str) -> str:
    text = hook_config.renewed(manager.config, text, changes.source)
    if manager.runs_on_old_python:
        return hook_config.made_local(manager.config, text, manager.own_stages)
    return text


def _is_wanted(changes: Changes, config: str) -> bool:
    """Return whether it can install here, and neither lefthook nor plain hooks were chosen."""
    repo = changes.repo
    if changes.plain or "core.hookspath" in repo.config or not native.is_possible(repo):
        return False
    plain = {stage for stage, each in changes.routes.items() if each.way in ("native", "script")}
    plain |= {stage for stage in STAGES if native.is_ours(f"{repo.hooks_dir}/{stage}")}
    if any(hook_config.lists_us(config, stage) for stage in STAGES):
        plain.discard("pre-push")
    return not (plain or any(lefthook.owns(repo, stage) for stage in STAGES))


def _add_entry(changes: Changes, manager: _Installed) -> bool:
    """Add our hooks to the configuration, and return whether that can be done."""
    path, source, text = manager.config, changes.source, changes.text(manager.config)
    fetch = source and not manager.may_use_old_python(text or "")
    entry = hook_config.fetched(source) if source and fetch else hook_config.local(source)
    try:
        changes.edits[path] = hook_config.with_our_hooks(path, text, entry, manager.own_stages)
    except LayoutError:
        changes.notices.append(f"{path} cannot be edited safely, so these are plain git hooks")
        return False
    if source and not fetch:
        changes.notices.append(
            f"{manager.name} may use a Python that is too old for sdd-hooks here, "
            "so the hooks call the sdd-hooks that each person has installed"
        )
    elif source and source.is_local:
        changes.notices.append(f"{path} names {source.url}, which only this machine can reach")
    return True


def leave(changes: Changes) -> None:
    repo = changes.repo
    manager = _find(repo if native.is_possible(repo) else native.without_hooks_path(repo))
    for path in (manager.config, PRE_COMMIT_CONFIG):
        changes.rewrite(
            path, partial(hook_config.without_our_hooks, path, in_use=manager.own_stages)
        )
    if manager.config in changes.edits or manager.added:
        changes.actions.append(partial(_remove_hooks, changes, manager))


def _remove_hooks(changes: Changes, manager: _Installed) -> None:
    """Remove its git hooks that only we needed, and our entry from the index's configuration."""
    others = hook_config.hooks_at(manager.config)
    if native.is_possible(changes.repo) or manager.name == "pre-commit":  # prek follows hooksPath
        if others:
            manager.give_back(STAGES)
        else:
            manager.uninstall(list(manager.hooks))
    git.set_local_setting(_ADDED, ())
    if not (others and manager.config in changes.edits):
        return
    # It is edited apart from the file, so that none of the user's own edits is staged.
    staged = git.staged_text(path := relative(os.path.realpath(manager.config)))
    try:
        text = hook_config.without_our_hooks(path, staged, manager.own_stages)
    except (LayoutError, CannotRunError):
        return
    if text and text != staged:
        git.restage(path, text)
        changes.notices.append(
            f"the edit to {manager.config} is staged: {manager.name} refuses an unstaged one"
        )
