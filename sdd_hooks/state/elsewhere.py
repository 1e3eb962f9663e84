"""The `no-task` refusal: where a task is started, if not here, and which one to start."""

from collections.abc import Sequence

from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.text import quote
from sdd_hooks.state.branch import DETACHED, Branch
from sdd_hooks.store import ledger, repo


def no_task(branch: Branch, task_id: str | None, more_steps: Sequence[str] = ()) -> Refusal:
    here = f"branch {branch.repo.branch}" if branch.repo.branch else "this detached HEAD"
    cause, elsewhere = f"no task is started on {here}", []
    for name, state in branch.ledger.branches.items():
        if state.started and name != DETACHED and repo.resolve_commit(f"refs/heads/{name}"):
            cause += f"; {state.started.task_id} is started on branch {name}"
            elsewhere.append(f"git switch {quote(name)}")
    for folder, name, started in ledger.started_elsewhere(branch.repo):
        cause += f"; {started.task_id} is started on branch {name} in the worktree {folder}"
        elsewhere.append(f"cd {quote(folder)}")
    start = f"sdd-hooks start {quote(task_id) if task_id else '<name> --files <glob>'}"
    return Refusal("no-task", cause, (start, *elsewhere, *more_steps))
