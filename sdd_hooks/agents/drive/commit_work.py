"""From what a worker left to a tested commit, with the user's own files kept out of it."""

import os
import re
import shutil
from collections.abc import Iterable
from hashlib import sha256

from sdd_hooks.agents.drive import children, route, uncommitted
from sdd_hooks.agents.drive.journal import Job, Journal
from sdd_hooks.agents.drive.log import Log
from sdd_hooks.commands import prove
from sdd_hooks.commands import run as running
from sdd_hooks.commands.run import Finished
from sdd_hooks.commands.stamping import conventional_subject, masked
from sdd_hooks.git import checkouts, trees
from sdd_hooks.git.worktree import Snapshot
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import actor_for
from sdd_hooks.model.step import Step, shell
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import indented, one_line
from sdd_hooks.state import task_scope
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import require_started

_MOST_QUOTED = 8000  # characters of a command's output that a fixer is shown
_GIT_DIED = 128  # as when it cannot sign, or knows no author. A hook's refusal gives 1
_NO_ROOM = "No space left on device|Disk quota exceeded|ENOSPC"
# What git, a shell, a hook manager or our own hook says of a hook that judged nothing.
_HOOK_DID_NOT_RUN = re.compile(
    rf"(?m){_NO_ROOM}|^error\[could-not-run\]|^(?:fatal|error): cannot (?:exec|run|spawn) "
    r"|: (?:line )?\d+: (?:exec: )?\S+: (?:(?:command )?not found|No such file or directory)$"
    r"|^\S*env: .+: No such file or directory$|: bad interpreter|\.lock': File exists"
    r"|^Executable `.+` (?:not found|is not executable)|^`pre-commit` not found"
    r"|^An (?:unexpected )?error has occurred: |\bpython[\d.]*: No module named "
    r"|script failed \(code 12[67]\)"
)


class Setback(NamedTuple):
    summary: str
    details: tuple[str, ...]  # for the fixer
    refusal: Refusal  # its rule and ways out are for a person, if no fixer mends it


def escalated(*ways: Step) -> Refusal:
    return Refusal("escalated", "", ways)


def digest(branch: Branch, job: Job) -> str:
    """Return a digest of the task's content, committed or not."""
    started = require_started(branch)
    work = sorted(item for item in job.work.items() if item[0] != started.scope.plan)
    fingerprint = route.started_task(branch).diff.fingerprint
    return sha256(ascii((fingerprint, work)).encode()).hexdigest()


def failure(finished: Finished) -> str:
    outcome = finished.outcome
    if finished.timed_out or outcome.ran_nothing:
        return f"`{outcome.command}` {'timed out' if finished.timed_out else 'ran no tests'}"
    return f"`{outcome.command}` failed"


def _quoted(heading: str, output: str) -> str:
    lines = output[-_MOST_QUOTED:].strip("\n").splitlines()
    return "\n".join([f"{heading}:", "", *(f"    {line}" for line in lines)])


def _not_the_codes(cause: str, lines: Iterable[str]) -> CannotRunError:
    """Return the stop for a failure that a fixer could only get past by changing the set-up."""
    cause += f". No fixer can mend that, and the work is kept{indented(lines)}"
    return CannotRunError(cause, steps.DRIVE)


def run_checks(
    journal: Journal, log: Log, timeout: float, success: str = "passed"
) -> Setback | None:
    """Run and record the policy's checks, and return what failed."""
    with log.step("checks") as step, step.open("output.log") as output:
        with children.tied_to_us(journal):
            failed = [e for e in running.run((), output, timeout=timeout) if not e.outcome.passed]
        step.outcome = ", ".join(map(failure, failed)) or success
    if full := next((each for each in failed if re.search(_NO_ROOM, each.tail)), None):
        raise _not_the_codes(f"{failure(full)} on a full disk", _objections(full.tail))
    details = tuple(_quoted(failure(each), each.tail) for each in failed)
    ways = (steps.RUN_CHECKS, steps.EXCUSE_FAILURES)
    return Setback(step.outcome, details, escalated(*ways)) if failed else None


class WorkCommitter:
    """The journal's job, on its way into history."""

    def __init__(self, journal: Journal, log: Log, timeout: float) -> None:
        self._journal, self._log, self._timeout = journal, log, timeout

    @property
    def _job(self) -> Job:
        assert self._journal.notes.job
        return self._journal.notes.job

    def land(self, branch: Branch) -> Setback | None:
        uncommitted.spare_users_files(self._journal, self._job, branch)
        work = self._job.work
        setback = self._check() or self._prove_and_commit()
        if setback and self._job.work != work:  # a formatter may have mended what it objected to
            setback = self._check() or self._prove_and_commit()
        return setback

    def _prove_and_commit(self) -> Setback | None:
        prove_work(self._journal, self._log, self._timeout)
        return self._commit()

    def _check(self) -> Setback | None:
        branch = Branch.open()
        content = digest(branch, self._job)
        latest = branch.ledger.runs[-1] if branch.ledger.runs else None
        # Only a person's waiver is left in the ledger once a turn is closed.
        waived = latest and not latest.outcome and latest.content == branch.working_tree.content
        if waived or (latest and self._job.tested == content):
            return None
        with uncommitted.without_spared(self._journal, branch):
            before = uncommitted.snapshot(branch.repo)
            setback = run_checks(self._journal, self._log, self._timeout)
            after = uncommitted.snapshot(branch.repo)
        self._take_in(branch, before, after)
        self._journal.save(job=self._job._replace(tested="" if setback else content))
        return setback

    def _take_in(self, branch: Branch, before: Snapshot, after: Snapshot) -> None:
        """Give the task those of the files that the checks wrote that are its own."""
        paths, started = set(self._job.work), require_started(branch)
        task = Task.from_ledger(started)
        for path in uncommitted.note_outputs(self._journal, before, after):
            tracked = path not in after.untracked
            if path not in before.content.files:
                if uncommitted.is_tasks_own(branch.repo, started, path, tracked=tracked):
                    paths.add(path)
            elif path in paths and not (
                tracked or task_scope.allowed(branch.repo, branch.policy, task, [path])
            ):
                paths.remove(path)  # the worker's own test run left it
                self._journal.save(made=(*self._journal.notes.made, path))
        self._own(paths, after)

    def _own(self, paths: Iterable[str], snapshot: Snapshot) -> None:
        files = snapshot.content.files
        work = {path: files[path] for path in sorted(paths) if path in files}
        made = tuple(path for path in self._journal.notes.made if path not in work)
        self._journal.save(job=self._job._replace(work=work), made=made)

    def _commit(self) -> Setback | None:
        if not (job := self._job).work:
            return None
        branch = Branch.open()
        started = require_started(branch)
        subject = masked(job.subject) or _default_subject(branch, started)
        with self._log.step("commit") as step, step.open("output.log") as output:
            code, said, timed_out = self._git_commit(
                branch, subject, actor_for(job.role, started.task_id)
            )
            output.write(said.encode())
            step.outcome = "timed out" if timed_out else "refused" if code else subject
            step.findings = _objections(said) if code else ()
        if timed_out:
            cause = f"was ended after {self._timeout:g} s: a hook may be waiting for something"
            raise _not_the_codes(f"`git commit` for {started.task_id} {cause}", step.findings)
        if not code:
            self._journal.save(job=job._replace(work={}, subject=""))
            return None
        self._own(job.work, uncommitted.snapshot(branch.repo))
        is_judged = re.search(r"(?m)^error\[(?!could-not-run)", said)  # it may quote the tests
        if code >= _GIT_DIED or (_HOOK_DID_NOT_RUN.search(said) and not is_judged):
            raise _not_the_codes(f"`git commit` for {started.task_id} could not run", step.findings)
        if not is_judged:  # another hook objects, perhaps to the subject
            self._journal.save(job=self._job._replace(subject=""))
        # The hooks' next steps are for someone who commits by hand.
        causes = re.sub(r"(?m)^  (next: |# |(or, )?as an exception ).*\n?", "", said)
        refusal = _quoted(f"the commit `{subject}` was refused", causes)
        return Setback(refusal, (refusal,), escalated(shell("git", "status")))

    def _git_commit(self, branch: Branch, subject: str, name: str) -> children.Ending:
        """Commit from a copy of the index, less what the user has staged."""
        work = (job := self._job).work
        trees.stage(work)
        copy = shutil.copy2(f"{branch.repo.git_dir}/index", self._journal.file("index"))
        checkouts.unlock(copy)
        env = {"GIT_INDEX_FILE": copy, "SDD_ACTOR": name}
        env |= {"SDD_AGENT": job.agent, "SDD_ROLE": job.role} if job.agent else {}
        trees.restore_index("HEAD", set(trees.staged_paths()) - work.keys(), env)
        argv = checkouts.commit_command(subject, f"Written by {name}.")
        with children.shared_turn(branch.repo):
            ending = children.see_through(self._journal, argv, os.environ | env, self._timeout)
        trees.restore_index("HEAD", work)
        return ending


def _objections(said: str) -> tuple[str, ...]:
    """Return our hooks' refusals, or else the last lines of what another hook printed."""
    lines = [one_line(line) for line in said.splitlines() if line.strip()]
    return tuple([line for line in lines if line.startswith("error[")] or lines[-3:])


def _default_subject(branch: Branch, started: StartedTask) -> str:
    if (task := branch.task_of(started)).is_final_fixes or task.commits:
        return f"fix({started.task_id}): address what was found"
    title = re.sub(r"(^|\s)[\[(]P[\])]", "", started.title)  # a heading keeps its mark
    return conventional_subject(f"feat({started.task_id})", title)


def prove_work(journal: Journal, log: Log, timeout: float) -> None:
    """Record what the tests say without the task's code, if it changes both. The gates judge it."""
    attempt = prove.in_hand(uncommitted=True)
    is_proved = any(run.trial for run in attempt.branch.ledger.runs[-1:])  # since the last checks
    if is_proved or not attempt.changes_code_and_tests:
        return
    with log.step("prove") as step, step.open("output.log") as output, children.tied_to_us(journal):
        try:
            passed, _, why = prove.prove(attempt, output, timeout=timeout).trial
            step.outcome = "passes-without-change" if passed else f"red without the code: {why}"
        except CannotRunError as error:
            step.outcome = f"not proved: {error}"
