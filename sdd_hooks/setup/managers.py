"""The git hooks of pre-commit and prek, installed and removed by those programs themselves."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection
from typing import NamedTuple

from sdd_hooks.git import process
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.step import sdd
from sdd_hooks.model.text import one_line
from sdd_hooks.setup import hook_config, native
from sdd_hooks.setup.editing import files
from sdd_hooks.store import hook_detection

_ADDED = "sdd-hooks.added"  # in git's config: the stages whose hooks were installed for our sake
_OLD_PYTHON = re.compile(r"(python ?)?(2|3\.(\d|10))\b", re.I)


class Manager(NamedTuple):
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
        for stage in missing:
            process.run("config", "--replace-all", _ADDED, stage, f"^{stage}$")
            if self.name == "pre-commit":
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
        for stage in ours:
            process.Call("config", "--unset-all", _ADDED, f"^{stage}$").finish(5)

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
            if verb == "install":
                raise CannotRunError(problem, sdd("install", "--native"))
            raise CannotRunError(problem)


def find_manager(repo: Repo) -> Manager:
    """Return the manager whose hooks are installed, else the one whose configuration is there."""
    found: dict[str, dict[str, str]] = {}
    others = os.listdir(repo.hooks_dir) if os.path.isdir(repo.hooks_dir) else []
    for stage in dict.fromkeys([*hook_detection.STAGES, *sorted(others)]):
        is_ours = stage in hook_detection.STAGES
        commands = hook_detection.config_hooks(repo, stage).values() if is_ours else ()
        for code in (*commands, hook_detection.read_text(os.path.join(repo.hooks_dir, stage))):
            name = hook_detection.manager_of(code)
            if name and re.search(rf"--hook-type[= ]{re.escape(stage)}\b", code):
                found.setdefault(name, {}).setdefault(stage, code)
    default = "prek" if os.path.exists("prek.toml") else "pre-commit"
    added = (process.ask("config", "--local", "--get-all", _ADDED) or "").split()
    return Manager(*next(iter(found.items()), (default, {})), added)


def forget_stages_added() -> None:
    process.Call("config", "--unset-all", _ADDED).finish(5)
