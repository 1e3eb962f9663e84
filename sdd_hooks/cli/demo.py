"""`demo`."""

import re
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import click

from sdd_hooks.cli.common import emit, examples, json_option, say
from sdd_hooks.model import steps
from sdd_hooks.model.text import quote
from sdd_hooks.setup.demo import Scratch
from sdd_hooks.setup.demo_story import SCENES

_PREFIX = "sdd-hooks-demo-"
_SECONDS_PER_SCENE = 0.9  # at least, when someone is watching
_COLOURS = {
    r"^error\[|^Recorded .* fail by ": "red",
    r"^Recorded .* pass |^\S+ is complete|^Merged |^\S+ passed: ": "green",
    r"^ *next: ": "yellow",
}
_CLOSING = "Every command above was real. To begin, in a repository of your own:"


@click.command(epilog=examples("sdd-hooks demo", "sdd-hooks demo --keep"))
@click.option("--keep", is_flag=True, help="Leave the scratch repository, and say where it is.")
@json_option
def demo(keep: bool, as_json: bool) -> None:
    """Watch a plan go through, in a scratch repository."""
    place = (
        nullcontext(tempfile.mkdtemp(prefix=_PREFIX))
        if keep
        else tempfile.TemporaryDirectory(prefix=_PREFIX)
    )
    with place as folder:
        try:
            watched = sys.stdout.isatty() and not as_json
            scenes = _play(Scratch(folder), (lambda _: None) if as_json else say, watched)
        finally:
            if keep:
                say(f"The scratch repository is kept: cd {quote(folder)}", err=True)
    document = {"ok": True, "steps": scenes, "kept": folder if keep else None}
    emit(as_json, document | {"next": steps.INSTALL}, _CLOSING)


def _play(scratch: Scratch, show: Callable[[str], None], paced: bool) -> list[dict[str, Any]]:
    """Run and show every scene, and return what happened in each, for `--json`."""
    scenes = []
    for number, scene in enumerate(SCENES, 1):
        due = time.monotonic() + _SECONDS_PER_SCENE
        show(click.style(f"{number}. {scene.title}", fg="cyan", bold=True))
        show(click.style(scene.narration, fg="cyan"))
        commands = []
        for command, output in scratch.perform(scene):
            show(click.style(f"$ {command.line}", bold=True))
            for line in output.splitlines():
                show(_coloured(line))
            commands.append(
                {"command": command.line, "exit_code": command.exit_code, "output": output}
            )
        scenes.append({"title": scene.title, "narration": scene.narration, "commands": commands})
        show("")
        if paced:
            time.sleep(max(0, due - time.monotonic()))
    return scenes


def _coloured(line: str) -> str:
    colour = next((name for pattern, name in _COLOURS.items() if re.search(pattern, line)), None)
    return click.style(line, fg=colour) if colour else line
