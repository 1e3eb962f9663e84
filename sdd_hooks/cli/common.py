"""What the commands share: help with an example, `--json`, and paths as the user typed them."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

import click

from sdd_hooks.model.errors import UsageError
from sdd_hooks.store.repo import Repo, prefix
from sdd_hooks.workflow.program import runnable

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
actor_option = click.option(
    "--as", "actor", metavar="NAME", help="Who acts. Default: $SDD_ACTOR, then git's user.email."
)


def examples(*lines: str) -> str:
    """A help epilog. The backspace keeps click from rewrapping it."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


def emit(as_json: bool, document: dict[str, Any], text: str | Callable[[], str]) -> None:
    """Print the document or the text. Either ends with the document's next command, if any."""
    if step := document.get("next"):
        document = document | {"next": runnable(step)}
    if as_json:
        sys.stdout.write(json.dumps(document, indent=2) + "\n")
        return
    say(text if isinstance(text, str) else text())
    if step:
        say(f"{click.style('next:', bold=True)} {document['next']}")


def user_file(repo: Repo, typed: str) -> str:
    """A file named from the user's directory, wherever it is."""
    return os.path.normpath(os.path.join(repo.root, prefix(), typed))


def repo_path(repo: Repo, typed: str) -> str:
    """A path from the root. As in git, it is typed from the user's directory, or after `:/`."""
    full = os.path.join(repo.root, typed[2:]) if typed[:2] == ":/" else user_file(repo, typed)
    folder, name = os.path.split(os.path.normpath(full))
    path = os.path.relpath(os.path.join(os.path.realpath(folder), name), repo.root)
    if path.split(os.sep)[0] == "..":
        raise UsageError(f"{typed!r} is outside the repository")
    return path + "/" * typed.endswith("/")
