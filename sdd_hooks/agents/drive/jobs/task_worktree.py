"""One task's worktree under `--jobs`, and what is kept of it while it has no folder.

Its ledger and journal lie among the user's own, and the folder only links to them. Its commits
and files are parked under a ref. So the folder can go whenever no agent is at work in it.
"""

import glob
import os
import re
import shutil
from collections.abc import Callable, Collection
from contextlib import chdir, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from sdd_hooks.agents.drive import children, uncommitted
from sdd_hooks.agents.drive.jobs import records
from sdd_hooks.agents.drive.jobs.records import GONE, WorktreeRecord
from sdd_hooks.agents.drive.journal import WORKTREES, Journal
from sdd_hooks.git import checkouts, commits, copies, refs, trees, trunk, user_files
from sdd_hooks.git.disk import locked, relative, replace_file, state_path
from sdd_hooks.git.entry import enter
from sdd_hooks.git.repo import Repo
from sdd_hooks.git.worktree import ignored_among, is_ignored
from sdd_hooks.model.file_kinds import without_litter
from sdd_hooks.model.ledger import BranchState, Ledger, StartedTask
from sdd_hooks.model.text import listed
from sdd_hooks.state import ranges
from sdd_hooks.state.branch import Branch
from sdd_hooks.store import ledger

_IGNORED = "ignored"
_PARKED = "refs/sdd-hooks/lanes"


class TaskWorktree:
    def __init__(self, where: Repo, name: str, record: WorktreeRecord) -> None:
        """`where` is the user's own checkout."""
        self.where, self.name, self.record = where, name, record
        self.home = os.path.join(records.homes(where), name)
        self.folder = os.path.join(where.root, WORKTREES, name)
        self.branch = f"{record.owner}--{name}"  # hooks may read a ticket's number from it
        self.ref = f"{_PARKED}/{name}"
        self.state = where._replace(git_dir=self.home)  # for its ledger and its journal

    @classmethod
    def create(cls, branch: Branch, state: BranchState) -> "TaskWorktree":
        """Return a new worktree of the user's branch, with this state in its ledger."""
        where, started, base = branch.repo, state.started, branch.trunk
        assert started and where.head
        is_stacked = base != ranges.find_trunk(where, where.branch, branch.policy.trunk)
        onto = str(base) if is_stacked else ""
        key = sha256(os.fsencode(f"{where.git_dir} {branch.name} {started.uid}")).hexdigest()[:6]
        name = f"{re.sub(r'[^A-Za-z0-9]+', '-', started.task_id)[:40]}-{key}"
        worktree = cls(
            where, name, WorktreeRecord(started.task_id, started.uid, branch.name, where.head, onto)
        )
        shutil.rmtree(worktree.home, ignore_errors=True)  # of a drive that was killed right here
        refs.point(worktree.ref, None)
        for copy in {started.plan_copy, state.plan_copy}:
            if plan := ledger.read_plan_copy(where, copy):
                ledger.write_plan_copy(worktree.state, plan)
        with ledger.locked(worktree.state):
            ledger.write_ledger(worktree.state, Ledger({worktree.branch: state}, {}))
        worktree.save()
        return worktree

    def save(self, **changes: Any) -> None:
        self.record = self.record._replace(**changes)
        ledger.write_json(self._file(records.FILE), self.record)

    def reload(self) -> None:
        self.record = _once_idle(self.home) or self.record

    def _file(self, name: str) -> str:
        return os.path.join(self.home, name)

    def note(self, text: str) -> None:
        """Leave word for the drive, or for the next one if this one has been killed."""
        with open(self._file("notes"), "a", encoding="utf-8", errors="surrogateescape") as file:
            print(text, file=file)

    def pass_on_notes(self, tell: Callable[[str], None]) -> None:
        with suppress(FileNotFoundError):
            for line in os.fsdecode(Path(self._file("notes")).read_bytes()).splitlines():
                tell(f"{self.record.task_id}: {line}")
            os.remove(self._file("notes"))

    @property
    def lock(self) -> str:
        """Return the file that its process keeps locked."""
        return self._file("lock")

    @property
    def started(self) -> StartedTask | None:
        return ledger.read_ledger(self.state).branches.get(self.branch, BranchState()).started

    @property
    def is_open(self) -> bool:
        """Tell whether its folder is whole, and so is newer than what was parked."""
        return os.path.exists(self._file("open")) and os.path.exists(f"{self.folder}/.git")

    @property
    def parked(self) -> str | None:
        """Return the commit that holds its uncommitted files. Its parent is the last real one."""
        return refs.resolve_commit(self.ref)

    def make_worktree(self) -> None:
        self._remove_worktree()
        with children.shared_turn(self.where):
            # Anchored, lest a tool that looks above the worktree take its files for ignored.
            replace_file(os.path.join(self.where.root, WORKTREES, ".gitignore"), b"/*\n")
            tip = f"{self.ref}^" if self.parked else self.record.base
            onto = {trunk.onto_key(self.branch): self.record.onto} if self.record.onto else {}
            checkouts.add_worktree(self.folder, self.branch, tip, onto)
        os.symlink(state_path(self.home), state_path(refs.git_dir_of(self.folder)))

    def unpark(self, paths: Collection[str]) -> None:
        """Put back these files as they were parked, and the ignored ones. Call it in there."""
        if parked := self.parked:
            user_files.put_as_in(parked, [p for p in paths if not checkouts.is_checkout(p)])
            user_files.put(self._file(_IGNORED), copies.files_in(self._file(_IGNORED)))
        replace_file(self._file("open"), b"")

    def unlock(self) -> None:
        git_dir = refs.git_dir_of(self.folder)
        checkouts.unlock(f"{git_dir}/index", f"{git_dir}/HEAD", *self._ref_files())

    def _ref_files(self) -> list[str]:
        return [f"{self.where.common_dir}/{ref}" for ref in (f"refs/heads/{self.branch}", self.ref)]

    def park(self, tell: Callable[[str], None], **changes: Any) -> None:
        """Keep what the task has made in the worktree, save the changes, and remove it."""
        if self.is_open:
            self.unlock()
            with chdir(self.folder):
                self._park_files(tell)
                for path in checkouts.submodules():
                    self._keep_submodule(path, tell)
        self.save(**changes)
        self._remove_worktree()

    def _park_files(self, tell: Callable[[str], None]) -> None:
        """Put only the workers' own files under the ref: any other may be private."""
        here, notes = enter(), Journal(self.state).notes
        dirty = uncommitted.snapshot(here).committed.keys()
        self._keep(dirty - {*notes.work, *notes.made, *notes.rewritten}, tell)
        self.hold(here, dirty & notes.work)
        copies.mirror(_ignored_and_named(uncommitted.declared(self.started)), self._file(_IGNORED))

    def hold(self, here: Repo, paths: Collection[str]) -> None:
        """Have its ref hold the commits of this checkout, and these uncommitted files."""
        head = here.head or self.record.base
        subject = f"What {self.record.task_id} left uncommitted"
        tree = trees.tree_with(commits.tree_of(head), paths)
        refs.point(self.ref, trees.own_commit(tree, head, subject))

    def _keep_submodule(self, path: str, tell: Callable[[str], None]) -> None:
        """Give its new commits to the user's own copy of it. Keep what cannot go there."""
        label, target = f"{self.record.task_id}-{path}", os.path.join(self.where.root, path)
        if made := checkouts.own_commits(path):
            if not checkouts.is_checkout(target):
                checkouts.new_repository(target := copies.new_folder(self.where, label), path)
                tell(f"You have no checkout of {path}. The commits made in it are kept in {target}")
            checkouts.send(made, path, target)
        with chdir(path):
            files = [f"{path}/{each}" for each in without_litter(checkouts.uncommitted_files())]
        self._keep(files, tell)

    def _keep(self, paths: Collection[str], tell: Callable[[str], None]) -> None:
        if files := sorted(filter(copies.is_file, paths)):
            way = copies.keep_files(self.where, self.record.task_id, files).render()
            tell(f"{listed(files)} was left in a worktree that is gone. To have it here: {way}")

    def hand_over(self, tell: Callable[[str], None]) -> None:
        """Bring the ignored files that the plan names into the user's checkout."""
        if said := user_files.bring_in(self.where, self._file(_IGNORED), self.record.task_id):
            tell(said)

    def _remove_worktree(self) -> None:
        with suppress(OSError):
            os.remove(self._file("open"))
        checkouts.unlock(*self._ref_files())
        if not (os.path.lexists(self.folder) or refs.resolve_commit(f"refs/heads/{self.branch}")):
            return
        with children.shared_turn(self.where):
            checkouts.remove_worktree(self.folder, self.branch)
            with suppress(OSError):
                if os.listdir(parent := os.path.dirname(self.folder)) == [".gitignore"]:
                    shutil.rmtree(parent)

    def set_aside(self, tell: Callable[[str], None]) -> str:
        """Keep its work under a ref that outlasts it. Return that, or nothing if there is none."""
        self.park(tell)
        self.hand_over(tell)
        parked, base = self.parked, self.record.base
        if not parked or commits.tree_of(parked) == commits.tree_of(base):
            return ""
        return trees.hold(parked)

    def remove(self) -> None:
        self.save(outcome=GONE)
        self._remove_worktree()
        with children.shared_turn(self.where):
            refs.point(self.ref, None)
        shutil.rmtree(self.home, ignore_errors=True)


def _ignored_and_named(patterns: Collection[str]) -> set[str]:
    """Return the ignored files that a pattern means. `web/` does not mean what is built in it."""
    found = (glob.glob(each, recursive=True, include_hidden=True) for each in patterns)
    named = {*patterns, *(path for paths in found for path in paths)}
    inside = [path for path in named if os.path.lexists(path) and relative(path)[:3] != "../"]
    meant = [p for p in inside if copies.is_file(p) or is_ignored(os.curdir, p)]
    return {*without_litter(ignored_among(meant), patterns)}


def worktrees_of(branch: Branch) -> dict[str, TaskWorktree]:
    """Return the branch's worktrees by their tasks' uids, once no process is at work in them."""
    idle = ((os.path.basename(home), _once_idle(home)) for home in records.all_homes(branch.repo))
    found = {}
    for worktree in (TaskWorktree(branch.repo, name, record) for name, record in idle if record):
        if worktree.record.outcome == GONE:
            worktree.remove()
        elif worktree.record.owner == branch.name:
            found[worktree.record.uid] = worktree
    return found


def _once_idle(home: str) -> WorktreeRecord | None:
    with suppress(FileNotFoundError, FileExistsError), locked(os.path.join(home, "lock")):
        return records.read(home)
    return None
