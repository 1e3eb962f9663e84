"""What is on record of each task that is away from the user's branch. It only reads."""

import os
from collections.abc import Iterator

from sdd_hooks.agents.drive.journal import OWED, Journal, load
from sdd_hooks.git.disk import state_path
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.state.branch import Branch

FILE = "lane.json"
FINISHED = "finished"
STUCK = "stuck"  # it comes back as it is, to go on in turn
FAILED = "failed"  # it is done afresh in turn
GONE = "gone"  # it is being removed


class WorktreeRecord(NamedTuple):
    task_id: str
    uid: str
    owner: str  # the user's branch
    base: str
    onto: str = ""  # what that branch is based on, if not on trunk
    outcome: str = ""  # none while there is more to do in the worktree
    why: str = ""
    lessons: tuple[str, ...] = ()


def homes(where: Repo) -> str:
    return state_path(where.git_dir, "drive", "lanes")


def all_homes(where: Repo) -> list[str]:
    names = os.listdir(folder) if os.path.isdir(folder := homes(where)) else []
    return [os.path.join(folder, name) for name in sorted(names)]


def read(home: str) -> WorktreeRecord | None:
    return load(WorktreeRecord, os.path.join(home, FILE), "the task is done afresh")


def notices(branch: Branch) -> Iterator[str]:
    """Tell of the parked tasks, whose work the branch does not show."""
    for record in filter(None, map(read, all_homes(branch.repo))):
        if (record.owner, record.outcome) == (branch.name, STUCK):
            known = branch.state.task(record.uid)
            asked = [each.text for each in known.questions if not each.answer] if known else []
            why = f"a person must answer: {asked[0]}" if asked else record.why or "it can go on"
            yield f"{record.task_id} is parked, with its work, for `drive` to bring back; {why}"


def is_awaited_by_drive(branch: Branch, uid: str) -> bool:
    """Tell whether a drive stopped at this task, and would go on with it."""
    job, away = Journal(branch.repo).notes.job, filter(None, map(read, all_homes(branch.repo)))
    is_owed = job is not None and (job.uid, job.phase) == (uid, OWED)
    return is_owed or any((each.owner, each.uid) == (branch.name, uid) for each in away)
