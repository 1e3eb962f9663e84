"""What the commands share: help with an example, `--json`, and paths as the user typed them."""

import json
import os
import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from sdd_hooks.git.disk import relative
from sdd_hooks.git.repo import Repo, prefix
from sdd_hooks.hooks.output import even_if_unread, write_line
from sdd_hooks.model.errors import CannotRunError, StopError, UsageError
from sdd_hooks.model.step import shell
from sdd_hooks.model.text import one_line
from sdd_hooks.next.printing import as_document, can_start_agents, lines_for, runnable
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.typist import agent_at_the_keys

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

MAX_WORDS_CHARS = 10_000
MAX_INPUT_BYTES = 1_000_000

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


plan_option = click.option(
    "--plan", type=click.Path(), help="The plan. Default: the one in use, or the only one."
)


def only_utf8(ctx: click.Context | None, param: click.Parameter | None, value: Any) -> Any:
    if re.search("[\udc80-\udcff]", value or ""):
        raise click.BadParameter("it is not UTF-8 text: use a UTF-8 locale", ctx, param)
    return value


actor_option = click.option(
    "--as",
    "actor",
    metavar="NAME",
    callback=only_utf8,
    help="Who acts. Default: $SDD_ACTOR, then git's user.email.",
)


def examples(*lines: str) -> str:
    """Return a help epilog. The backspace keeps click from rewrapping it."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def say(text: str = "", *, err: bool = False) -> None:
    with even_if_unread(err=err):
        click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


def warn(notices: Iterable[str]) -> None:
    for notice in notices:
        say(f"warning: {notice}", err=True)


def emit(as_json: bool, document: dict[str, Any], text: str) -> None:
    """Print the document or the text. Either ends with the document's next command, if any."""
    if step := document.get("next"):
        document = document | {"next": runnable(step)}
    if as_json:
        if refusals := document.get("refusals"):
            document = document | {"refusals": [*map(as_document, refusals)]}
        write_line(json.dumps(document, indent=2 if sys.stdout.isatty() else None))
        return
    say(text)
    if step:
        step = step if agent_at_the_keys() else step.by_hand or step
        say(lines_for(step, label=click.style("next:", bold=True)))


def show_next(document: dict[str, Any], text: str, as_json: bool) -> None:
    """Say what was done, and what comes next now."""
    from sdd_hooks.next.due import what_is_due  # `verify` has no need of these
    from sdd_hooks.state.task_list import TaskList

    emit(as_json, document | {"next": what_is_due(TaskList.of(Branch.open())).step}, text)


def user_file(repo: Repo, typed: str) -> str:
    """Return a file named from the user's directory, wherever it is."""
    return os.path.normpath(os.path.join(repo.root, prefix(), typed))


def repo_path(repo: Repo, typed: str) -> str:
    """Return a path from the root. It is typed from the user's directory, or after `:/`."""
    full = os.path.join(repo.root, typed[2:]) if typed[:2] == ":/" else user_file(repo, typed)
    folder, name = os.path.split(os.path.normpath(full))
    path = relative(os.path.join(os.path.realpath(folder), name), repo.root)
    if path.split("/")[0] == "..":
        raise UsageError(f"{typed!r} is outside the repository")
    return f"{path}/" if typed.endswith(("/", os.sep)) else path


def plan_path(repo: Repo, typed: str | None) -> str | None:
    """Return a plan's path from the root. One that git ignores may lie in the main worktree."""
    if typed and repo.main_worktree:
        there = relative(os.path.realpath(user_file(repo, typed)), repo.main_worktree)
        here = relative(os.path.realpath(user_file(repo, typed)), repo.root)
        if here.startswith("..") and not there.startswith(".."):
            return there
    return typed and repo_path(repo, typed)


class Words(click.types.StringParamType):
    """Text for a trailer: one line, not empty, and of a sane length."""

    name = "text"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not (text := one_line(only_utf8(ctx, param, value))):
            self.fail("it must not be empty", param, ctx)
        if len(text) > MAX_WORDS_CHARS:
            self.fail(f"it is over the limit of {MAX_WORDS_CHARS:,} characters", param, ctx)
        return text


reason_option = click.option(
    "--reason", type=Words(), required=True, help="Why. Reviewers and `verify` show it."
)


def read_input(repo: Repo, typed: str) -> str:
    """Return the text of a file that the user names, or of standard input for `-`."""
    try:
        with click.open_file(typed if typed == "-" else user_file(repo, typed), "rb") as file:
            content: bytes = file.read(MAX_INPUT_BYTES + 1)
        if len(content) > MAX_INPUT_BYTES:
            raise CannotRunError(f"{typed} is over the limit of 1 MB")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read {typed}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise CannotRunError(f"{typed} is not UTF-8 text: save it as UTF-8") from error


def complete_task(ctx: click.Context, param: click.Parameter, typed: str) -> list["CompletionItem"]:
    from click.shell_completion import CompletionItem

    from sdd_hooks.state.task_list import TaskList

    try:
        entries = TaskList.of(Branch.open()).shown
    except StopError:
        return []
    matching = (entry for entry in entries if entry.task_id.startswith(typed))
    return [CompletionItem(entry.task_id, help=one_line(entry.title)) for entry in matching]


task_option = click.option(
    "--task",
    "name",
    metavar="TASK",
    shell_complete=complete_task,
    help="Default: the task in hand.",
)


def require_posix(command: str) -> None:
    if not can_start_agents():
        cause = f"on Windows, `{command}` needs WSL: it ends agents by their process groups"
        raise CannotRunError(cause, shell("wsl"))
