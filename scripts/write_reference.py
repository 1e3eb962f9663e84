"""Write docs/commands.md from the command line and the policy's schema."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from sdd_hooks.cli.main import cli
from sdd_hooks.store import schemas

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
GENERATED = "<!-- Written by scripts/write_reference.py. -->"

COMMANDS_LEAD = """\
Every command works from any subdirectory. Paths are typed from there, or from the root after `:/`.
A task is named `task-3`, `3` or by its label. With `--json`, stdout holds one JSON document; the
schemas are in [`schemas/`](../schemas). Exit codes: 0 passed, 1 [refused](rules.md), 2 wrong usage,
3 could not run. `NO_COLOR` turns colour off. [The policy](#policy) comes last.

For completion, add one of these to your shell's start-up file:

```sh
eval "$(_SDD_HOOKS_COMPLETE=bash_source sdd-hooks)"
eval "$(_SDD_HOOKS_COMPLETE=zsh_source sdd-hooks)"
_SDD_HOOKS_COMPLETE=fish_source sdd-hooks | source
```"""

POLICY_LEAD = """\
`.sdd-hooks.toml`, at the repository's root, is optional. A task keeps the policy that it read at
`start`, until `plan reload`. `finish` uses the committed policy, and `verify` that of the range's
base. [`policy.schema.json`](../schemas/policy.schema.json) validates it.

```toml
[checks]
test = "pytest -q"
lint = "ruff check ."

[checks.web]
run = "npm test --prefix web"
paths = ["web/"]
```"""


def commands(group: click.Group = cli, path: str = "") -> Iterator[tuple[str, click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        assert command
        yield f"{path}{name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{path}{name} ")


def entry(name: str, meaning: str) -> str:
    return f"- `{name}`: {' '.join(meaning.split())}"


def command_section(name: str, command: click.Command) -> str:
    context = click.Context(command)
    usage = " ".join(["sdd-hooks", name, *command.collect_usage_pieces(context)[1:]])
    records = (
        param.get_help_record(context) for param in command.params if param.name != "as_json"
    )
    entries = "\n".join(entry(*record) for record in records if record)
    purpose = " ".join((command.help or "").split())
    return f"## {name}\n\n`{usage}`\n\n{purpose}\n\n{entries}".rstrip()


def policy_entries(table: dict[str, Any], path: str = "") -> Iterator[str]:
    for key, field in table["properties"].items():
        if "properties" in field:
            yield from policy_entries(field, f"{key}.")
            continue
        choices = field.get("enum") or field.get("items", {}).get("enum", ())
        values = f" Values: {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
        default = f" = {json.dumps(field['default'])}" if "default" in field else ""
        yield entry(f"{path}{key}{default}", field["description"] + values)


def page() -> str:
    leaves = (each for each in commands() if not isinstance(each[1], click.Group))
    parts = [
        f"{GENERATED}\n# Commands and policy",
        COMMANDS_LEAD,
        *(command_section(*each) for each in leaves),
        "## Policy",
        POLICY_LEAD,
        "The keys, with their defaults:",
        "\n".join(policy_entries(schemas.load("policy"))),
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
