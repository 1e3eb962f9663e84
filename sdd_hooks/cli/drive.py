"""`drive`."""

import sys
import threading
import time
from typing import Any

import click

from sdd_hooks.agents.drive import loop, preflight, route
from sdd_hooks.agents.drive.journal import sole_driver
from sdd_hooks.agents.drive.log import Activity, Log
from sdd_hooks.agents.drive.route import DEFAULT_TIMEOUT, Orders
from sdd_hooks.cli.common import complete_task, emit, examples, json_option, plan_path, say
from sdd_hooks.hooks.output import as_document, render
from sdd_hooks.model.errors import StopError
from sdd_hooks.model.step import Step
from sdd_hooks.model.text import one_line, plural
from sdd_hooks.rules.review_state import FINISHED
from sdd_hooks.state.next_step import next_step
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store import repo


@click.command(
    epilog=examples(
        "sdd-hooks drive --agent claude --dry-run",
        'sdd-hooks drive --agent "my-agent --stdin" --task 3',
        "sdd-hooks drive --agent codex --reviews-only",
    )
)
@click.option(
    "--plan", type=click.Path(), help="The plan. Default: the one in use, or the only one."
)
@click.option(
    "--agent",
    metavar="AGENT",
    help="claude, codex, gemini, or a command line for every role. Default: the policy's [agents].",
)
@click.option("--task", metavar="TASK", shell_complete=complete_task, help="Do only this task.")
@click.option("--reviews-only", is_flag=True, help="Review what you commit, and start no worker.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=DEFAULT_TIMEOUT,
    metavar="SECONDS",
    help=f"The most that one agent or check may take. Default: {DEFAULT_TIMEOUT:g}.",
)
@click.option("--dry-run", is_flag=True, help="Show the steps and commands, and run none.")
@click.option("--allow-trunk", is_flag=True, help="Commit to trunk, if that is checked out.")
@json_option
def drive(plan: str | None, dry_run: bool, as_json: bool, **options: Any) -> int:
    """Have agents carry out a plan, up to the final review."""
    where = repo.enter()
    orders = Orders(plan_path(where, plan), **options)
    if dry_run:
        return _rehearse(orders, as_json)
    with sole_driver(where) as journal:
        log, began = Log(journal.file("logs"), Console(as_json)), time.monotonic()
        stop = None
        try:
            loop.drive(orders, journal, log)
        except StopError as error:
            stop = _with_same_options(error, orders)
            if not log.steps:
                raise
    task_list = route.open_task_list(orders)
    document = _summary(task_list, log, time.monotonic() - began)
    if not stop:
        document["next"] = next_step(task_list)
    return _conclude(document, _summary_text(document), stop, as_json)


def _with_same_options(stop: StopError, orders: Orders) -> StopError:
    """Have each step that drives again drive in the same way."""
    given = orders._replace(plan=orders.plan and f":/{orders.plan}")._asdict()

    def completed(step: Step) -> Step:
        for name, value in given.items() if step.calls("drive") else ():
            flag = f"--{name.replace('_', '-')}"
            if value != Orders._field_defaults[name] and flag not in step.commands[-1]:
                step = step.with_words(flag) if value is True else step.with_words(flag, str(value))
        return step

    stop.refusals = tuple(r._replace(next=tuple(map(completed, r.next))) for r in stop.refusals)
    return stop


def _conclude(document: dict[str, Any], text: str, stop: StopError | None, as_json: bool) -> int:
    refusals = stop.refusals if stop else ()
    emit(as_json, {"ok": not stop, **document, "refusals": [*map(as_document, refusals)]}, text)
    if refusals:
        say(render(refusals), err=True)
    return stop.exit_code if stop else 0


def _rehearse(orders: Orders, as_json: bool) -> int:
    task_list = route.open_task_list(orders)
    agents = preflight.choose_agents(task_list, orders)
    checks = {} if orders.reviews_only else task_list.branch.policy.checks
    ahead = route.outlook(task_list, orders)
    # One may well want to read a preset's commands before installing its program.
    notices = [each.message for each in preflight.check_agents(agents)]
    document = {
        "plan": task_list.plan and task_list.plan.path,
        "agents": agents,
        "checks": checks,
        "ahead": [{"task_id": name, "steps": steps} for name, steps in ahead.items()],
        "notices": notices,
    }
    lines = [
        *_listing("Steps", {name: ", ".join(steps) for name, steps in ahead.items()}),
        *_listing("Agents, each with its brief on stdin", agents),
        *_listing("Checks", checks),
        *(f"warning: {notice}" for notice in notices),
        "Nothing was run." if ahead else "Nothing is left to do.",
    ]
    try:
        preflight.stop_for(preflight.check_repository(task_list.branch, orders))
    except StopError as error:
        return _conclude(document, "\n".join(lines), _with_same_options(error, orders), as_json)
    return _conclude(document, "\n".join(lines), None, as_json)


def _listing(heading: str, rows: dict[str, str]) -> list[str]:
    width = max(map(len, rows), default=0)
    lines = [f"  {name:{width}}  {text}" for name, text in rows.items()]
    return [click.style(f"{heading}:", bold=True), *lines] if rows else []


def _summary(task_list: TaskList, log: Log, seconds: float) -> dict[str, Any]:
    return {
        "plan": task_list.plan and task_list.plan.path,
        "tasks": [
            {
                "task_id": entry.task_id,
                "status": entry.status,
                "rejections": entry.reviews.cycles.total() if entry.reviews else 0,
                "concerns": list(entry.task.concerns if entry.task else ()),
                "added_scope": [each.path for each in entry.task.additions] if entry.task else [],
            }
            for entry in task_list.shown
        ],
        "final": task_list.final_outcome,
        "steps": [
            {
                "task_id": step.task_id,
                "step": step.name,
                "outcome": step.outcome,
                "seconds": round(step.seconds, 1),
            }
            for step in log.steps
        ],
        "seconds": round(seconds, 1),
        "log": log.folder or None,
    }


def _summary_text(summary: dict[str, Any]) -> str:
    rows = {}
    for task in summary["tasks"]:
        remarks = [task["status"]]
        if task["rejections"]:
            remarks.append(plural(task["rejections"], "rejection"))
        remarks += (f"scope added: {path}" for path in task["added_scope"])
        remarks += (f"concern: {concern}" for concern in task["concerns"])
        rows[task["task_id"]] = one_line("; ".join(remarks))
    done = sum(task["status"] in FINISHED for task in summary["tasks"])
    heading = (
        f"{done} of {plural(len(rows), 'task')} done, "
        f"after {plural(len(summary['steps']), 'step')} in {_clock(summary['seconds'])}"
    )
    lines = _listing(heading, rows | {"final review": summary["final"]})
    if summary["log"]:
        lines.append(f"Briefs and replies: {summary['log']}")
    return "\n".join(lines)


def _clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


class Console:
    """A line as each step begins and ends. At a terminal, one line whose clock runs."""

    def __init__(self, as_json: bool) -> None:
        self._err = as_json
        self._live = (sys.stderr if as_json else sys.stdout).isatty()
        self._over = threading.Event()
        self._ticker: threading.Thread | None = None

    def _line(self, step: Activity, seconds: float) -> str:
        name = "review" if step.name == step.task_id else step.name
        return f"[{step.place}] {step.task_id} {name} {_clock(seconds)}"

    def began(self, step: Activity) -> None:
        if not self._live:
            self.note(f"{self._line(step, 0)} started")
            return
        self._over.clear()
        self._ticker = threading.Thread(target=self._tick, args=[step], daemon=True)
        self._ticker.start()

    def _tick(self, step: Activity) -> None:
        began = time.monotonic()
        while not self._over.is_set():
            click.echo(f"\r{self._line(step, time.monotonic() - began)}", nl=False, err=self._err)
            self._over.wait(1)

    def ended(self, step: Activity) -> None:
        if self._ticker:
            self._over.set()
            self._ticker.join()
        line = f"{self._line(step, step.seconds)} {one_line(step.outcome)}"
        self.note(f"\r{line}" if self._live else line)

    def note(self, text: str) -> None:
        say(text, err=self._err)

    def ask(self, question: str) -> str:
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            return ""
        click.echo(f"{question}\nAnswer (or nothing, to stop here): ", nl=False, err=True)
        return sys.stdin.readline()
