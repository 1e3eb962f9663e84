"""`drive`. What needs POSIX is imported only once it runs."""

import re
import time
from functools import partial
from typing import Any

import click

from sdd_hooks.agents.drive import children, loop, preflight, route
from sdd_hooks.agents.drive.jobs import independence
from sdd_hooks.agents.drive.journal import sole_driver
from sdd_hooks.agents.drive.log import Log
from sdd_hooks.agents.drive.route import DEFAULT_SILENCE, DEFAULT_TIMEOUT, DriveOptions
from sdd_hooks.agents.programs.roles import NAMES
from sdd_hooks.cli import drive_summary
from sdd_hooks.cli.common import (
    complete_task,
    emit,
    examples,
    json_option,
    plan_option,
    plan_path,
    require_posix,
    say,
)
from sdd_hooks.cli.drive_console import Lines, Notifier
from sdd_hooks.cli.drive_summary import listing
from sdd_hooks.cli.drive_table import live_if_watched
from sdd_hooks.git.entry import enter
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.errors import CannotRunError, StopError
from sdd_hooks.model.step import Step
from sdd_hooks.next.due import what_is_due
from sdd_hooks.next.printing import render
from sdd_hooks.store.policy import read_policy

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "": 1}
_AMOUNT = r"(\d{1,9}(?:\.\d+)?)([dhms]?)"


class Duration(click.ParamType):  # type: ignore[type-arg]  # click 8.2 takes none
    name = "time"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        typed = str(value).lower().replace(" ", "")
        parts = re.findall(_AMOUNT, typed) if re.fullmatch(f"(?:{_AMOUNT})++", typed) else []
        if not (seconds := sum(float(amount) * _UNITS[unit] for amount, unit in parts)):
            self.fail(f"{value!r} is no length of time, such as 90s, 30m or 1h30m", param, ctx)
        return seconds


@click.command(
    epilog=examples(
        "sdd-hooks drive --agent claude --dry-run",
        "sdd-hooks drive --agent claude:opus --jobs 3 --wait 6h",
        'sdd-hooks drive --agent "my-agent --stdin" --task 3',
        "sdd-hooks drive --agent codex --reviews-only",
    )
)
@plan_option
@click.option(
    "--agent",
    metavar="AGENT",
    help=f"For every role: {', '.join(NAMES[:-1])} or {NAMES[-1]}, each with :MODEL if you like, "
    "or a command line. Default: the policy's [agents].",
)
@click.option("--task", metavar="TASK", shell_complete=complete_task, help="Do only this task.")
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1),
    default=1,
    metavar="N",
    help="Do up to N independent tasks at once, each in a worktree. Default: 1.",
)
@click.option("--one-reviewer", is_flag=True, help="Have one agent give a task's two verdicts.")
@click.option("--reviews-only", is_flag=True, help="Review what you commit, and start no worker.")
@click.option(
    "--wait", type=Duration(), help="Wait this long for a usage limit or an outage to end, as 6h."
)
@click.option(
    "--token-budget",
    type=click.IntRange(1),
    metavar="N",
    help="Start no further agent once this drive has used N tokens.",
)
@click.option(
    "--timeout",
    type=Duration(),
    default=DEFAULT_TIMEOUT,
    help=f"The most that one agent, check or commit may take. Default: {DEFAULT_TIMEOUT / 60:g}m.",
)
@click.option(
    "--silence",
    type=Duration(),
    help="Stop an agent that prints nothing for this long. "
    f"Default: {DEFAULT_SILENCE / 60:g}m for a preset, and no limit for a command line.",
)
@click.option("--dry-run", is_flag=True, help="Show the steps and commands, and run none.")
@click.option("--allow-trunk", is_flag=True, help="Commit to trunk, if that is checked out.")
@json_option
def drive(plan: str | None, dry_run: bool, as_json: bool, **given: Any) -> int:
    """Have agents carry out a plan, up to the final review."""
    require_posix("drive")
    where = enter()
    options = DriveOptions(plan_path(where, plan), **given)
    return _rehearse(options, as_json) if dry_run else _drive(where, options, as_json)


def _drive(where: Repo, options: DriveOptions, as_json: bool) -> int:
    # It is read now, before any agent can have changed it.
    notifier = Notifier(read_policy().notify, partial(say, err=True))
    began, stop = time.monotonic(), None
    with sole_driver(where) as journal, children.interruptible():
        log = Log(journal.file("logs"), Lines(as_json, notifier.asks))
        try:
            with live_if_watched(log.console, as_json) as log.console:
                loop.drive(options, journal, log)
        except StopError as error:
            stop = _with_same_options(error, options)
        except KeyboardInterrupt:
            say(drive_summary.spending(log), err=True)
            notifier.is_interrupted(drive_summary.spending(log))
            raise
        except Exception as error:
            notifier.ends(CannotRunError(str(error)), "")
            raise
    if stop and not log.steps:
        notifier.ends(stop, "")
        raise stop
    try:
        task_list = route.open_task_list(options)
    except StopError as error:  # as in the middle of a rebase, where no task's state is known
        stop, document, text = stop or error, {}, drive_summary.spending(log)
    else:
        document = drive_summary.as_document(task_list, log, time.monotonic() - began)
        if not stop:
            document["next"] = what_is_due(task_list).step
        text = drive_summary.as_text(document)
    code = _conclude(document, text, stop, as_json)
    notifier.ends(stop, click.unstyle(text).partition("\n")[0].rstrip(":"))
    return code


def _with_same_options(stop: StopError, options: DriveOptions) -> StopError:
    """Have each step that drives again drive in the same way."""
    given = options._replace(plan=options.plan and f":/{options.plan}")._asdict()

    def completed(step: Step) -> Step:
        for name, value in given.items() if step.calls("drive") else ():
            flag = f"--{name.replace('_', '-')}"
            if value != DriveOptions._field_defaults[name] and flag not in step.commands[-1]:
                typed = _as_typed(value) if isinstance(value, float) else str(value)
                step = step.with_words(flag) if value is True else step.with_words(flag, typed)
        return step

    stop.refusals = tuple(r._replace(next=tuple(map(completed, r.next))) for r in stop.refusals)
    return stop


def _as_typed(seconds: float) -> str:
    unit = next((unit for unit, size in _UNITS.items() if not seconds % size), "s")
    return f"{seconds / _UNITS[unit]:.12g}{unit}"


def _conclude(document: dict[str, Any], text: str, stop: StopError | None, as_json: bool) -> int:
    refusals = stop.refusals if stop else ()
    emit(as_json, {"ok": not stop, **document, "refusals": refusals}, text)
    if refusals:
        say(render(refusals), err=True)
    return stop.exit_code if stop else 0


def _rehearse(given: DriveOptions, as_json: bool) -> int:
    task_list, options = route.open_task_list(given), given.under(read_policy())
    agents = preflight.choose_agents(task_list, options)
    checks = {} if options.reviews_only else task_list.branch.policy.checks
    ahead = route.outlook(task_list, options)
    # One may well want to read a preset's commands before installing its program.
    notices = [each.message for each in preflight.check_agents(agents)]
    notices += preflight.warnings(agents)
    rounds = independence.rounds(task_list, options)
    in_turn = independence.why_in_turn(task_list, options, rounds)
    document = {
        "plan": task_list.plan and task_list.plan.path,
        "agents": agents,
        "checks": checks,
        "ahead": [{"task_id": name, "steps": steps} for name, steps in ahead.items()],
        "together": rounds,
        "in_turn": [{"task_id": name, "why": why} for name, why in in_turn.items()],
        "notices": notices,
    }
    together = {f"round {number}": ", ".join(names) for number, names in enumerate(rounds, 1)}
    lines = [
        *listing("Steps", {name: ", ".join(steps) for name, steps in ahead.items()}),
        *listing(f"Together, {options.jobs} at a time", together),
        *listing("In turn", in_turn),
        *listing("Agents, each with its brief on stdin", agents),
        *listing("Checks", checks),
        *(f"warning: {notice}" for notice in notices),
        "Nothing was run." if ahead else "Nothing is left to do.",
    ]
    try:
        preflight.stop_for(preflight.check_repository(task_list.branch, options))
    except StopError as error:
        return _conclude(document, "\n".join(lines), _with_same_options(error, given), as_json)
    return _conclude(document, "\n".join(lines), None, as_json)
