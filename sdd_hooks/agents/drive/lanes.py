"""A lane: one task's worktree under `--jobs`, and what is kept of it while it has none.

Its ledger and journal lie among the user's own, and the worktree only links to them. Its commits
and files are parked under a ref. So the worktree can go whenever no agent is at work in it.
"""

import json
import os
import re
import shutil
from collections.abc import Collection
from contextlib import AbstractContextManager, chdir, suppress
from hashlib import sha256
from typing import Any, NamedTuple

from sdd_hooks.agents.drive import children
from sdd_hooks.git import commits, process, refs, trees, trunk, worktree
from sdd_hooks.git.disk import locked, replace_file, state_path
from sdd_hooks.git.entry import enter
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.file_kinds import without_litter
from sdd_hooks.model.ledger import BranchState, Ledger, StartedTask
from sdd_hooks.model.step import shell
from sdd_hooks.state import ranges
from sdd_hooks.state.branch import Branch
from sdd_hooks.store import ledger
from sdd_hooks.store.ledger import decode, encode

# Not under .git, where agents may not write, and not elsewhere, where they do not trust the folder.
WORKTREES = ".sdd-worktrees"
_PARKED = "refs/sdd-hooks/lanes"
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")

FINISHED = "finished"
STUCK = "stuck"  # it comes back as it is, to go on in turn
FAILED = "failed"  # it is done afresh in turn
_GONE = "gone"  # it is being removed


class Record(NamedTuple):
    task_id: str
    uid: str
    owner: str  # the user's branch
    base: str
    onto: str = ""  # what that branch is based on, if not on trunk
    outcome: str = ""  # none while there is more to do in the lane
    why: str = ""
    lessons: tuple[str, ...] = ()


class Lane:
    def __init__(self, where: Repo, name: str, record: Record) -> None:
        """`where` is the user's own checkout."""
        self.where, self.name, self.record = where, name, record
        self.home = os.path.join(_homes(where), name)
        self.folder = os.path.join(where.root, WORKTREES, name)
        self.branch = f"{record.owner}--{name}"  # hooks may read a ticket's number from it
        self.ref = f"{_PARKED}/{name}"
        self.state = where._replace(git_dir=self.home)  # for its ledger and its journal

    @classmethod
    def create(cls, branch: Branch, state: BranchState) -> "Lane":
        """Return a new lane of the user's branch, with this state in its ledger."""
        where, started, base = branch.repo, state.started, branch.trunk
        assert started and where.head
        is_stacked = base != ranges.find_trunk(where, where.branch, branch.policy.trunk)
        onto = str(base) if is_stacked else ""
        key = sha256(os.fsencode(f"{where.git_dir} {branch.name} {started.uid}")).hexdigest()[:6]
        name = f"{re.sub(r'[^A-Za-z0-9]+', '-', started.task_id)[:40]}-{key}"
        lane = cls(where, name, Record(started.task_id, started.uid, branch.name, where.head, onto))
        shutil.rmtree(lane.home, ignore_errors=True)  # of a drive that was killed right here
        process.run("update-ref", "-d", lane.ref)
        for copy in {started.plan_copy, state.plan_copy}:
            if plan := ledger.read_plan_copy(where, copy):
                ledger.write_plan_copy(lane.state, plan)
        with ledger.locked(lane.state):
            ledger.write_ledger(lane.state, Ledger({lane.branch: state}, {}))
        lane.save()
        return lane

    def save(self, **changes: Any) -> None:
        self.record = self.record._replace(**changes)
        replace_file(self._file("lane.json"), json.dumps(encode(self.record)).encode())

    def reload(self) -> None:
        self.record = _read_record(self.home) or self.record

    def _file(self, name: str) -> str:
        return os.path.join(self.home, name)

    @property
    def lock(self) -> str:
        """Return the file that its process keeps locked."""
        return self._file("lock")

    @property
    def started(self) -> StartedTask | None:
        return ledger.read_ledger(self.state).branches.get(self.branch, BranchState()).started

    @property
    def is_open(self) -> bool:
        """Tell whether its worktree is whole, and so is newer than what was parked."""
        return os.path.exists(self._file("open")) and os.path.exists(f"{self.folder}/.git")

    @property
    def parked(self) -> str | None:
        """Return the commit that holds its uncommitted files. Its parent is the last real one."""
        return refs.resolve_commit(self.ref)

    def make_worktree(self) -> None:
        self._remove_worktree()
        with self._turn():
            # Anchored, lest a tool that reads the folders above it take a lane's files for ignored.
            replace_file(os.path.join(self.where.root, WORKTREES, ".gitignore"), b"/*\n")
            tip = f"{self.ref}^" if self.parked else self.record.base
            process.run(*_NO_HOOKS, "worktree", "add", "-q", "-B", self.branch, self.folder, tip)
            if self.record.onto:
                process.run("config", trunk.onto_key(self.branch), self.record.onto)
        git_dir = process.run("rev-parse", "--absolute-git-dir", cwd=self.folder)
        os.symlink(state_path(self.home), state_path(git_dir))

    def unpark(self, paths: Collection[str]) -> None:
        """Put these files back as they were parked. Call it in the worktree."""
        if parked := self.parked:
            tree = commits.tree_of(parked)
            changes = trees.between(tree, commits.tree_of("HEAD"))
            trees.restore_files(tree, {p: each for p, each in changes.items() if p in paths})
        replace_file(self._file("open"), b"")

    def unlock(self) -> None:
        """Remove the locks of a git that was killed in the worktree."""
        git_dir = process.run("rev-parse", "--absolute-git-dir", cwd=self.folder)
        for name in (f"{git_dir}/index", f"{git_dir}/HEAD", *self._ref_files()):
            with suppress(OSError):
                os.remove(f"{name}.lock")

    def _ref_files(self) -> list[str]:
        return [f"{self.where.common_dir}/{ref}" for ref in (f"refs/heads/{self.branch}", self.ref)]

    def park(self, **changes: Any) -> None:
        """Keep all that the worktree holds under our ref, save the changes, and remove it."""
        if self.is_open:
            self.unlock()
            with chdir(self.folder):
                here = enter()
                dirty = worktree.snapshot(here, without_litter)
                tree = trees.tree_with(dirty.content.tree, dirty.committed)
                subject = f"What {self.record.task_id} left uncommitted"
                options = ("--no-gpg-sign", "-p", here.head or self.record.base, "-m", subject)
                process.run("update-ref", self.ref, process.run("commit-tree", *options, tree))
        self.save(**changes)
        self._remove_worktree()

    def _remove_worktree(self) -> None:
        for name in (self._file("open"), *(f"{each}.lock" for each in self._ref_files())):
            with suppress(OSError):
                os.remove(name)
        if not (os.path.lexists(self.folder) or refs.resolve_commit(f"refs/heads/{self.branch}")):
            return
        shutil.rmtree(self.folder, ignore_errors=True)
        with self._turn():
            process.Call("worktree", "remove", "--force", "--force", self.folder).finish(128, 255)
            process.Call("branch", "-q", "-D", self.branch).finish(1)
            with suppress(OSError):
                if os.listdir(parent := os.path.dirname(self.folder)) == [".gitignore"]:
                    shutil.rmtree(parent)

    def _turn(self) -> AbstractContextManager[object]:
        return children.shared_turn(self.where)

    def set_aside(self) -> str:
        """Keep its work under a ref that outlasts it. Return that, or nothing if there is none."""
        self.park()
        parked, base = self.parked, self.record.base
        if not parked or commits.tree_of(parked) == commits.tree_of(base):
            return ""
        return trees.hold(parked)

    def remove(self) -> None:
        self.save(outcome=_GONE)
        self._remove_worktree()
        with self._turn():
            process.run("update-ref", "-d", self.ref)
        shutil.rmtree(self.home, ignore_errors=True)


def _homes(where: Repo) -> str:
    return state_path(where.git_dir, "drive", "lanes")


def lanes_of(branch: Branch) -> dict[str, Lane]:
    """Return the branch's lanes by their tasks' uids, once no process is at work in them."""
    homes = _homes(branch.repo)
    names = sorted(os.listdir(homes)) if os.path.isdir(homes) else []
    records = ((name, _read_record(os.path.join(homes, name))) for name in names)
    found = {}
    for lane in (Lane(branch.repo, name, record) for name, record in records if record):
        if lane.record.outcome == _GONE:
            lane.remove()
        elif lane.record.owner == branch.name:
            found[lane.record.uid] = lane
    return found


def _read_record(home: str) -> Record | None:
    path = os.path.join(home, "lane.json")
    try:
        with locked(os.path.join(home, "lock")), open(path, "rb") as file:
            record: Record = decode(Record, json.load(file))
    except (FileNotFoundError, FileExistsError):
        return None
    except (ValueError, TypeError) as error:
        raise CannotRunError(
            f"{path} is damaged. Without it, the task is done afresh",
            shell("mv", path, f"{path}.old"),
        ) from error
    return record
