"""The `sdd-hooks` command."""

from importlib import import_module

import click

from sdd_hooks import __version__
from sdd_hooks.cli.common import examples
from sdd_hooks.hooks.output import guarded
from sdd_hooks.model.errors import UsageError, require_filled_in
from sdd_hooks.model.step import sdd
from sdd_hooks.model.steps import SECRET

# Each module in this package, with its commands.
_COMMANDS = {
    "tasks": ("start", "stop", "advance", "skip"),
    "evidence": ("run", "prove"),
    "scope": ("scope",),
    "reviews": ("review",),
    "rulings": ("resolve", "ask", "answer"),
    "status": ("status",),
    "report": ("brief", "report"),
    "plans": ("plan",),
    "verify": ("verify",),
    "summary": ("summary",),
    "ending": ("fold", "finish"),
    "drive": ("drive",),
    "setup": ("install", "uninstall", "doctor", "hook"),
    "demo": ("demo",),
}
_MODULES = {name: module for module, names in _COMMANDS.items() for name in names}
# The sections of the help page. A command that is in none of them is a daily one.
_SECTIONS = {
    "For agents": ("brief", "drive", "report", "ask", "answer"),
    "Exceptions": ("skip", "resolve"),
    "Set-up": ("install", "uninstall", "doctor", "demo", "hook"),
}
_DAILY_FIRST = ("status", "start", "run", "review", "advance", "summary", "finish")


class LazyGroup(click.Group):
    """Imports only the command that is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"sdd_hooks.cli.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        others = {name for names in _SECTIONS.values() for name in names}
        daily = dict.fromkeys(name for name in (*_DAILY_FIRST, *_MODULES) if name not in others)
        column = max(map(len, _MODULES))
        room = formatter.width - column - 6
        for title, names in {"Daily": tuple(daily), **_SECTIONS}.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            rows = [(f"{each.name:<{column}}", each.get_short_help_str(room)) for each in commands]
            with formatter.section(title):
                formatter.write_dl(rows)


@click.group(
    cls=LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=examples(
        "sdd-hooks start task-3",
        'git commit -m "feat: add login"',
        "sdd-hooks review",
        "sdd-hooks advance",
    ),
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def cli() -> None:
    """Make git enforce subagent-driven development: scope, test evidence and two reviews.

    Exit codes: 0 passed, 1 refused, 2 wrong usage, 3 could not run.
    """


def run(arguments: list[str]) -> int:
    ours = arguments[: arguments.index("--")] if "--" in arguments else arguments
    command = arguments[len(ours) + 1 :]  # of `run`, whose later words are its own

    def invoke() -> int:
        require_filled_in([*ours, *command[:1], *(SECRET for word in command if SECRET in word)])
        try:
            return cli.main(arguments, prog_name="sdd-hooks", standalone_mode=False) or 0
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            return error.exit_code
        except click.ClickException as error:
            context = getattr(error, "ctx", None)
            words = context.command_path.split()[1:] if context else []
            raise UsageError(error.format_message(), sdd(*words, "--help")) from error
        except click.Abort as error:
            raise KeyboardInterrupt from error

    return guarded(invoke, as_json="--json" in ours)
