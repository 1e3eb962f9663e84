"""`brief`."""

import click

from sdd_hooks.agents.briefs import DEFAULT_MAX_TOKENS, ROLES, compose
from sdd_hooks.cli.common import complete_task, emit, examples, json_option, say
from sdd_hooks.model.review import stages_of
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store import briefed


@click.command(
    epilog=examples("sdd-hooks brief implementer", "sdd-hooks brief spec task-3 --max-tokens 8000")
)
@click.argument("role", type=click.Choice(ROLES))
@click.argument("task", required=False, shell_complete=complete_task)
@click.option(
    "--max-tokens",
    type=click.IntRange(1, 2_000_000),
    default=DEFAULT_MAX_TOKENS,
    show_default=True,
    help="The size to keep to, by estimate. The task's text is never cut.",
)
@json_option
def brief(role: str, task: str | None, max_tokens: int, as_json: bool) -> None:
    """Print a self-contained prompt for one role."""
    task_list, name = TaskList.of(Branch.open()), task and task.strip()
    made = compose(task_list, role, name, max_tokens=max_tokens)
    if made.token:
        uid = task_list.under_review(stages_of(role)[0], name).task.uid
        briefed.note(task_list.branch.repo, uid, stages_of(role), made.token)
    emit(as_json, made._asdict(), made.text.removesuffix("\n"))
    for notice in made.notices:
        say(f"warning: {notice}", err=True)
