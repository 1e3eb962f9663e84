"""`fold` and `finish`."""

import sys
from pathlib import Path

import click

from sdd_hooks.cli.common import emit, examples, json_option
from sdd_hooks.cli.markdown import verify_markdown
from sdd_hooks.commands import finish as finishing
from sdd_hooks.commands import fold as folding
from sdd_hooks.commands.verify import Judgement
from sdd_hooks.model.errors import UsageError
from sdd_hooks.model.step import sdd, shell
from sdd_hooks.model.text import one_line
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.program import runnable
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store.ledger import state_path

_CHOICES = {
    "--merge": "merge into trunk, if the checks pass on the result",
    "--pr": "print a pull request's text, and the command that opens it",
    "--keep": "leave the branch as it is",
}


@click.command(epilog=examples("sdd-hooks fold"))
@click.option("--force", is_flag=True, help="Rewrite commits that have been pushed.")
@json_option
def fold(force: bool, as_json: bool) -> None:
    """Make each complete task one commit that carries its reviews."""
    folded = folding.fold(force=force)
    text = "No complete task has more than one commit, so nothing was changed."
    if folded.tasks:
        text = f"Folded {', '.join(folded.tasks)}. To undo it: git reset --soft {folded.backup}"
    emit(as_json, {"folded": folded.tasks, "head_sha": folded.head, "backup": folded.backup}, text)


@click.command(epilog=examples("sdd-hooks finish", "sdd-hooks finish --merge"))
@click.option("--merge", is_flag=True, help=f"{_CHOICES['--merge'].capitalize()}.")
@click.option("--pr", is_flag=True, help=f"{_CHOICES['--pr'].capitalize()}.")
@click.option("--keep", is_flag=True, help=f"{_CHOICES['--keep'].capitalize()}.")
@json_option
def finish(merge: bool, pr: bool, keep: bool, as_json: bool) -> None:
    """Check that the branch is ready, and close it."""
    if merge + pr + keep > 1:
        raise UsageError("give at most one of --merge, --pr and --keep", sdd("finish"))
    task_list = TaskList.of(Branch.open())
    branch, judgement = task_list.branch, finishing.check_ready(task_list)
    on_trunk = branch.is_trunk
    if on_trunk and (merge or pr):
        raise UsageError(f"the work is on {branch.name} already", sdd("finish", "--keep"))
    if merge:
        tip = finishing.merge(branch, sys.stderr.buffer)
        text = f"Merged {branch.name} into {branch.trunk.name}, which is now at {tip[:7]}."
        emit(as_json, {"ready": True, "merged": tip}, text)
    elif pr:
        finishing.close(branch)
        _pull_request(task_list, judgement, as_json)
    elif keep:
        finishing.close(branch)
        emit(as_json, {"ready": True}, f"{branch.name} is finished, and stays as it is.")
    else:
        flags = ["--keep"] if on_trunk else _CHOICES
        choices = {runnable(sdd("finish", flag)): _CHOICES[flag] for flag in flags}
        lines = [
            f"{branch.name} is ready. Choose one:",
            *(f"  {c:{max(map(len, choices))}}  # {w}" for c, w in choices.items()),
        ]
        emit(
            as_json,
            {"ready": True, "choices": list(choices)},
            "\n".join(lines),
        )


def _pull_request(task_list: TaskList, judgement: Judgement, as_json: bool) -> None:
    branch = task_list.branch
    title = one_line((task_list.plan and task_list.plan.title) or branch.name)
    body = verify_markdown(judgement.document())
    file = Path(state_path(branch.repo.git_dir, "pull-request.md"))
    file.write_text(f"{body}\n", encoding="utf-8")
    base = ["--base", branch.trunk.name] if branch.trunk.name else []
    create = shell("gh", "pr", "create", *base, "--title", title, "--body-file", str(file))
    document = {
        "ready": True,
        "title": title,
        "body": body,
        "next": shell("git", "push", "-u", "origin", "HEAD").then(create),
    }
    emit(as_json, document, f"{title}\n\n{body}\n")
