"""Write docs/commands.md from the command line, and docs/policy.md from the policy's schema."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from sdd_hooks.cli.main import cli
from sdd_hooks.store import schemas

DOCS = Path(__file__).parent.parent / "docs"
GENERATED = "<!-- Written by scripts/write_reference.py. -->"

COMMANDS_LEAD = """\
Every command works from any subdirectory. Paths are typed from there, or from the root after `:/`.
A task is named `task-3`, `3` or by its label. With `--json`, stdout holds one JSON document; the
schemas are in [`schemas/`](../schemas). Exit codes: 0 passed, 1 [refused](rules.md), 2 wrong usage,
3 could not run. `NO_COLOR` turns colour off.

For completion of commands, flags and task ids, add one of these to your shell's start-up file:

```sh
eval "$(_SDD_HOOKS_COMPLETE=bash_source sdd-hooks)"
eval "$(_SDD_HOOKS_COMPLETE=zsh_source sdd-hooks)"
_SDD_HOOKS_COMPLETE=fish_source sdd-hooks | source
```"""

POLICY_LEAD = """\
`.sdd-hooks.toml`, at the repository's root, is optional. A task keeps the policy that it read at
`start`, until `plan reload`. `verify` uses the policy of the range's base. The file is validated by
[`policy.schema.json`](../schemas/policy.schema.json).

```toml
deny = ["no-tests"]
bookkeeping = ["notes/"]

[checks]
test = "pytest -q"
lint = "ruff check ."

[checks.web]
run = "npm test --prefix web"
paths = ["web/"]

[scope]
always = ["CHANGELOG.md"]
```"""


def commands(group: click.Group = cli, path: str = "") -> Iterator[tuple[str, click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        assert command
        yield f"{path}{name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{path}{name} ")


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def command_section(name: str, command: click.Command) -> str:
    context = click.Context(command)
    usage = " ".join(["sdd-hooks", name, *command.collect_usage_pieces(context)[1:]])
    records = (
        param.get_help_record(context) for param in command.params if param.name != "as_json"
    )
    rows = [f"| `{cell(flags)}` | {cell(text)} |" for flags, text in filter(None, records)]
    table = ["", "| Option | Meaning |", "|---|---|", *rows] if rows else []
    return "\n".join([f"## {name}", "", f"`{usage}`", "", cell(command.help or ""), *table])


def commands_page() -> str:
    leaves = (each for each in commands() if not isinstance(each[1], click.Group))
    sections = (command_section(*each) for each in leaves)
    return "\n\n".join([f"{GENERATED}\n# Commands", COMMANDS_LEAD, *sections]) + "\n"


def policy_rows(table: dict[str, Any], path: str = "") -> Iterator[str]:
    for key, field in table["properties"].items():
        if "properties" in field:
            yield from policy_rows(field, f"{key}.")
            continue
        choices = field.get("enum") or field.get("items", {}).get("enum", ())
        values = f" Values: {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
        default = f"`{json.dumps(field['default'])}`" if "default" in field else ""
        yield f"| `{path}{key}` | {default} | {cell(field['description'])}{values} |"


def policy_page() -> str:
    table = ["| Key | Default | Meaning |", "|---|---|---|", *policy_rows(schemas.load("policy"))]
    closing = "[Drive](drive.md) explains the `agents` and `drive` keys."
    return "\n\n".join([f"{GENERATED}\n# Policy", POLICY_LEAD, "\n".join(table), closing]) + "\n"


PAGES = {"commands.md": commands_page, "policy.md": policy_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page(), encoding="utf-8")
