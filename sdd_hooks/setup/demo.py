"""The demo's scratch repository, in which each command is held to what the story says of it."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from sdd_hooks.git.disk import slashed
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.text import command_line
from sdd_hooks.runners.environment import absolute_command, locate
from sdd_hooks.setup.demo_story import PROJECT, Scene, TypedLine
from sdd_hooks.setup.editing import files
from sdd_hooks.state.typist import AGENT_MARKS

_PREPARATION = (
    "git init -q -b main",
    "git config user.name Implementer",
    "git config user.email implementer@example.com",
    "git config maintenance.auto false",
    # Git reads these two from the home directory even with no global configuration.
    f"git config core.excludesFile {os.devnull}",
    f"git config core.attributesFile {os.devnull}",
    "git add .",
    "git commit -qm 'docs: plan accounts'",
    "git switch -qc accounts",
)
# It types what the story has the reviewer write, and shows that.
_EDITOR = r"""
type_in() {
    printf '%s\n' "$DEMO_FORM" >"$1"
    while read -r line; do printf '  (typed) %s\n' "$line"; done <"$1"
}
type_in"""


class Scratch:
    """A repository that no git setting, calling hook or PATH of the user's can disturb."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        programs = self._folder / ".git" / "demo-bin"
        self._env = _isolated_environment(str(programs))
        self._write(PROJECT)
        for line in _PREPARATION:
            self._run(TypedLine(line), "setting up")
        # So that commands are run, and `next:` lines printed, just as a user would type them.
        for name, words in (("sdd-hooks", absolute_command()), ("python", [sys.executable])):
            line = command_line(map(slashed, words))
            self._write([(str(programs / name), f'#!/bin/sh\nexec {line} "$@"\n')])
            files.make_executable(str(programs / name))
            if sys.platform == "win32":  # only git's shell can start the script above
                batch = f"@{subprocess.list2cmdline(map(os.path.normpath, words))} %*\r\n"
                self._write([(str(programs / f"{name}.cmd"), batch)])

    def perform(self, scene: Scene) -> Iterator[tuple[TypedLine, str]]:
        """Run the scene's commands, and yield each with its output as it finishes."""
        self._write(scene.writes)
        for command in scene.commands:
            yield command, self._run(command, f'"{scene.title}"')

    def _write(self, texts: Iterable[tuple[str, str]]) -> None:
        for name, text in texts:
            path = self._folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.fsencode(text))

    def _run(self, command: TypedLine, place: str) -> str:
        """Return the command's output. Raise CannotRunError if it is not what the story says."""
        failure = f"the demo failed at {place}: `{command.line}`"
        name, *words = shlex.split(command.line)
        try:
            done = subprocess.run(
                [locate(name, self._env), *words],
                cwd=self._folder,
                env=self._env | {"DEMO_FORM": command.in_the_editor},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            raise CannotRunError(f"{failure} could not start: {error}") from error
        output = done.stdout.decode(errors="replace").rstrip()
        if done.returncode != command.exit_code:
            fault = f"exited with {done.returncode}, not {command.exit_code}"
        elif missing := [words for words in command.says if words not in output]:
            fault = f"did not say {missing[0]!r}"
        else:
            return output
        quoted = "".join(f"\n    {line}" for line in output.splitlines())
        raise CannotRunError(f"{failure} {fault}{quoted}")


def _isolated_environment(programs: str) -> dict[str, str]:
    """Return the environment without git's settings. HOME stays: we may be installed under it."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name == "GIT_EXEC_PATH" or not name.startswith(("GIT_", "SDD_", "PRE_COMMIT"))
        if name not in AGENT_MARKS  # the story's reviewers are people, whoever watches
    }
    return inherited | {
        "PATH": os.pathsep.join([programs, *os.get_exec_path(), os.defpath]),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_PAGER": "exit 0",
        "GIT_EDITOR": _EDITOR,
        "NO_COLOR": "1",  # the output is coloured where it is shown
    }
