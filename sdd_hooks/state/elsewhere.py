"""Where else a plan is under way: on other branches, in other worktrees, on the remote."""

from collections.abc import Iterator, Sequence

from sdd_hooks.git import refs
from sdd_hooks.model import steps
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.step import Blank, Step, sdd, shell
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.state import task_scope
from sdd_hooks.state.branch import Branch
from sdd_hooks.store import history, ledger


class Place(NamedTuple):
    branch: str
    folder: str = ""  # the other worktree that has it checked out
    is_local: bool = True
    task_ids: tuple[str, ...] = ()
    plan: str = ""  # if it is not the one in use here

    def __str__(self) -> str:
        return f"branch {self.branch}" + (f" in the worktree {self.folder}" if self.folder else "")

    @property
    def way(self) -> Step:
        return shell("cd", self.folder) if self.folder else shell("git", "switch", self.branch)


def started_tasks(branch: Branch) -> Iterator[tuple[Place, StartedTask]]:
    """Yield each task that is started on another branch of this worktree, or in another one."""
    for name, state in branch.ledger.branches.items():
        if state.started and name != branch.name and refs.resolve_commit(f"refs/heads/{name}"):
            yield Place(name), state.started
    for folder, name, started in ledger.started_elsewhere(branch.repo):
        yield Place(name, folder), started


def tasks_of(branch: Branch, plan: str = "") -> dict[Place, list[Task]]:
    """Return the tasks of this plan, or of any, that are begun in other places."""
    found: dict[Place, list[Task]] = {}
    here = [*filter(None, [branch.repo.head]), *branch.landed]
    commits = history.stamped_elsewhere(plan, here)
    folders = {name: folder for folder, name in refs.worktrees()} if commits else {}
    for ref, stamp in commits:
        name = ref.split("/", 2)[2]
        place = Place(name, folders.get(name, ""), ref.startswith("refs/heads/"))
        task = Task(stamp.uid, stamp.task_id, stamp.plan, stamp.title)
        found.setdefault(place, []).append(task)
    for place, started in started_tasks(branch):
        if started.scope.plan and plan in ("", started.scope.plan):
            found.setdefault(place, []).append(Task.from_ledger(started))
    return found


def start_on_a_branch(branch: Branch, task_id: str | None) -> Step:
    """Return the step that starts a task, such that its commits will be on some branch."""
    start = (
        steps.start(task_id) if task_id else sdd("start", Blank("name"), "--files", Blank("glob"))
    )
    return start if branch.repo.branch else steps.NEW_BRANCH.then(start)


def no_task_here(
    branch: Branch, task_id: str | None, paths: Sequence[str] = ()
) -> tuple[str, tuple[Step, ...]]:
    """Say that no task is started here, and give the ways on for one who has changed `paths`."""
    here = f"branch {branch.repo.branch}" if branch.repo.branch else "this detached HEAD"
    cause, likely, others = f"no task is started on {here}", [], []
    for place, started in started_tasks(branch):
        cause += f"; {started.task_id} is started on {place}"
        task = Task.from_ledger(started)
        is_its_work = task_scope.allowed(branch.repo, started.policy, task, paths[:50])
        is_meant = is_its_work or started.task_id == task_id or not (branch.repo.branch and paths)
        # Whoever started on trunk and has branched since was right to.
        if is_meant and (place.branch != branch.trunk.name or not branch.repo.branch):
            likely.append(place.way)
        else:
            others.append(place.way)
    return cause, distinct([*likely, start_on_a_branch(branch, task_id), *others])
