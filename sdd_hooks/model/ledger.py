"""What is known in a worktree but not committed yet."""

from sdd_hooks.model.evidence import Run
from sdd_hooks.model.history import Mark, task_uid
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import Question, Verdict
from sdd_hooks.model.scope import Scope


class StartedTask(NamedTuple):
    """A task as it was read at `start`."""

    task_id: str
    key: str
    title: str
    base: Mark
    started_at: Mark  # later than the base if the task was resumed, or started with --base
    actor: str  # empty unless one was declared
    scope: Scope
    policy: Policy
    plan_copy: str = ""  # names the stored copy of the plan
    questions: tuple[Question, ...] = ()
    concerns: tuple[str, ...] = ()
    onto: str = ""  # what its branch is based on, if that is not simply trunk

    @property
    def uid(self) -> str:
        return task_uid(self.task_id, self.key)


class KnownCommand(NamedTuple):
    line: str
    junit: tuple[str, ...] = ()


class BranchState(NamedTuple):
    started: StartedTask | None = None
    stopped: tuple[StartedTask, ...] = ()  # kept so that `stop` widens and unblocks nothing
    plan: str = ""
    ticked: tuple[str, ...] = ()  # its tasks that were ticked when it came into use
    finished: str = ""  # HEAD when `finish` last closed the branch
    began: Mark | None = None  # the base of the branch's first task
    plan_copy: str = ""  # the plan as it came into use, since git may have no copy of it
    commands: tuple[KnownCommand, ...] = ()  # the test commands run here, the latest last

    @property
    def tasks(self) -> tuple[StartedTask, ...]:
        return (self.started, *self.stopped) if self.started else self.stopped

    def task(self, uid: str) -> StartedTask | None:
        return next((each for each in self.tasks if each.uid == uid), None)


class Rejection(NamedTuple):
    uid: str
    stage: str
    fingerprint: str
    reviewer: str
    findings: tuple[str, ...]  # emptied by the stage's next verdict
    blobs: str = ""

    @classmethod
    def of(cls, uid: str, verdict: Verdict, fingerprint: str, blobs: str) -> "Rejection":
        findings = tuple(map(str, verdict.findings))
        return cls(uid, verdict.stage, fingerprint, verdict.reviewer, findings, blobs)


class Ledger(NamedTuple):
    branches: dict[str, BranchState]
    outputs: dict[str, str]  # untracked files that runs made, as they left them, and "folder/"s
    runs: tuple[Run, ...] = ()
    rejections: tuple[Rejection, ...] = ()
