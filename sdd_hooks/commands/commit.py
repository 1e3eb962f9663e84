"""The commit being made: what the pre-commit and commit-msg hooks do about it."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial

from sdd_hooks.commands.due_tests import Runner
from sdd_hooks.commands.stamping import masked, stamp_of
from sdd_hooks.git import commits, repo
from sdd_hooks.model import steps
from sdd_hooks.model.errors import (
    Refusal,
    RefusedError,
    StopError,
    Violation,
    refuse_if_any,
    require_filled_in,
)
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.file_kinds import is_changelog
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.plan import task_id
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import Blank, Step, Word, sdd, shell
from sdd_hooks.rules.facts import Facts, Tested, Unowned, Work
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.ownership import bad_trailers, exemption, exemption_by_files, is_declared
from sdd_hooks.state.branch import Branch, declared_actor
from sdd_hooks.state.facts import test_commands, tested, work_facts
from sdd_hooks.state.typist import worker_at_the_keys
from sdd_hooks.store import reports, stamps, trailers
from sdd_hooks.store.message import Message
from sdd_hooks.store.trailers import Trailer

_FIXUPS = ("fixup! ", "squash! ", "amend! ")


class Staged:
    """The index, as the commit that it is about to become."""

    def __init__(self, branch: Branch, tree: str) -> None:
        self.branch = branch
        self.commit = branch.next_commit(tree, os.environ.get("GIT_AUTHOR_EMAIL", ""))

    @cached_property
    def unowned(self) -> Unowned:
        """Return the facts that would decide whether it needs a task, if it had none."""
        started = self.branch.started
        (found,) = self.branch.history.describe([self.commit])
        if not started:
            return found
        own = set(started.scope.patterns) - {started.scope.plan}  # a task may be to write one
        plans, bookkeeping = (set(paths) - own for paths in (found.plans, found.bookkeeping))
        return found._replace(plans=plans, bookkeeping=bookkeeping, is_in_task=True)

    def needs_no_stamp(self) -> bool:
        if self.commit.is_empty:
            return not self.branch.started
        return bool(exemption_by_files(self.unowned))

    def is_ordinary(self, work: Work) -> bool:
        """Tell whether it is a release or a revert that the started task has no scope for."""
        paths = self.unowned.paths
        if not any(each.path in paths for each in work.strays):
            return False
        whole = Branch(self.branch.repo).history  # ours ends at the task's base
        return not all(map(is_changelog, paths)) and bool(whole.with_kind(self.unowned).kind)

    def is_final_fix(self, work: Work | None = None) -> bool:
        """Tell whether it comes after the last task. `work` is that one's, if it is started."""
        started, history = self.branch.started, self.branch.history
        if work and started:
            is_past = any(c.stamp.branch_fingerprint for c in history.since(started.started_at.sha))
            if work.task.is_final_fixes or self.commit.is_empty or not (work.strays or is_past):
                return False
        from sdd_hooks.state import final_fix  # it reads the plan, which most commits are spared

        return final_fix.would_take(Branch(self.branch.repo), self.unowned.paths)

    def as_final_fix(self) -> "Staged":
        from sdd_hooks.commands.start import start

        start(FINAL)
        print("sdd-hooks: no task is left, so this is a fix for the final review", file=sys.stderr)
        return Staged(self.branch.reopened(), self.commit.tree)

    def retry(self, message: Sequence[Word], trailer: str = "", exception: str = "") -> Step:
        """Return `git commit` for the same files. `message` is the flags that give it one."""
        words = ["-a", *message] if repo.is_commit_all() else [*message]
        if self.commit.is_empty:
            words.append("--allow-empty")
        if trailer:
            words += ["--trailer", Blank("why", f"{trailer}: ")]
        if repo.is_commit_of_paths() and self.unowned.paths:
            words += ["--", *steps.pathspecs(self.unowned.paths)]
        return shell("git", "commit", *words, exception=exception)


def check_staged(staged: Staged) -> None:
    """Judge the pre-commit stage. It has no message to read, so it leaves `no-task` to the next."""
    from sdd_hooks.store.hook_detection import is_missing

    branch = staged.branch
    if staged.needs_no_stamp() or (not branch.started and exemption(staged.unowned, branch.policy)):
        return
    facts = Facts(branch.policy)
    # Git sets the variable for a real commit, but `pre-commit run` does not.
    if "GIT_INDEX_FILE" in os.environ and is_missing(branch.repo, "commit-msg"):
        facts = facts._replace(dead_hooks=["commit-msg"])
    if branch.started:
        work = work_facts.of_staged(branch, staged.commit)
        if not (staged.is_ordinary(work) or (work.strays and staged.is_final_fix(work))):
            facts = facts._replace(work=[work])
    refuse_if_any(_with_ways_out(judge(facts, Gate.STAGE), facts, branch))


def _with_ways_out(violations: Sequence[Violation], facts: Facts, branch: Branch) -> list[Refusal]:
    if not violations:
        return []
    from sdd_hooks.next.ways_out import with_ways_out

    return with_ways_out(violations, facts, branch)


def _bad_trailers(causes: Iterable[str], *ways: Step) -> None:
    refuse_if_any(each.with_ways(*ways) for each in bad_trailers(causes))


def kept_through_rebase(message: Message, reworded: str | None) -> list[str]:
    """Check syntax only. A `reworded` commit keeps the trailers that its new message lacks."""
    _bad_trailers(stamps.read_trailers(message.ours).damage, shell("git", "commit", "--amend"))
    return _lines(message.ours or _head(reworded)[1])


def trailers_for(staged: Staged, message: Message) -> list[str]:
    """Return the `Sdd-` lines that the commit must end with."""
    started, flags = staged.branch.started, message.as_flags()
    require_filled_in([*message.text[:1], *(value for _, value in message.ours)])
    typed = stamps.read_trailers(message.ours)
    if message.ours:
        _bad_trailers(stamps.typing_faults(message.ours), staged.retry(flags))
        anew = staged.retry(["-m", Blank("what", "fix: ")])
        _bad_trailers(stamps.inherited_decisions(message.ours), anew)
    named = [value for key, value in message.ours if key.lower() == "sdd-task"]
    others = [name for name in named if not started or started.task_id not in (name, task_id(name))]
    exempt = staged.needs_no_stamp()
    if (exempt or (staged.commit.is_empty and others)) and (kept := _amended(staged, message)):
        return _lines(kept)
    if not started or (exempt and not others):
        return stamps.render(_outside_a_task(staged, typed, message))
    causes = (f"Sdd-Task says {name}, but {started.task_id} is started" for name in others)
    _bad_trailers(causes, staged.retry(flags))
    if typed.no_task:
        cause = f"Sdd-No-Task cannot be used while {started.task_id} is started"
        declare = steps.STOP.then(staged.retry(flags, "Sdd-No-Task", "no-task"))
        _bad_trailers([cause], staged.retry(flags), declare)
    return stamps.render(_stamp(staged, message, masked(typed.wip)))


def _lines(pairs: list[Trailer]) -> list[str]:
    return [trailers.fold(f"{key}: {value}") for key, value in pairs]


def _amended(staged: Staged, message: Message) -> list[Trailer]:
    """Return HEAD's trailers, if this is an amend of HEAD that changes nothing of any task's."""
    time, stamped = _head(staged.branch.repo.head)
    if message.ours:
        return stamped if message.ours == stamped else []
    # `--amend -m` shows only in the author date. Were that a coincidence, a copy does no harm.
    same_date = os.environ.get("GIT_AUTHOR_DATE", "").startswith(f"@{time} ")
    reworded = staged.commit.is_empty and same_date and not stamps.inherited_decisions(stamped)
    return stamped if reworded else []


def _head(sha: str | None) -> tuple[int, list[Trailer]]:
    """Return the commit's author date and `Sdd-` trailers."""
    time, text = commits.dated_message(sha) if sha else (0, "")
    return time, [pair for pair in trailers.parse(trailers.join(text)) if stamps.is_ours(pair[0])]


def _outside_a_task(staged: Staged, typed: Stamp, message: Message) -> Stamp:
    branch, stamp = staged.branch, Stamp(no_task=masked(typed.no_task))
    commit = staged.commit._replace(stamp=stamp, message="\n".join(message.text))
    unowned = staged.unowned._replace(commit=commit)
    if exemption_by_files(unowned):
        return stamp
    if branch.repo.has("SQUASH_MSG") and not stamp.no_task:
        from sdd_hooks.commands.squash import after_merge_squash

        squashed, refusals = after_merge_squash(branch, staged.commit)
        if squashed:
            return squashed
        refuse_if_any(() if exemption(unowned, branch.policy) else refusals)
    unowned = _with_claims(branch, branch.history.with_kind(unowned))
    if found := judge(Facts(branch.policy, unowned=[unowned]), Gate.COMMIT):
        if not stamp.no_task and typed.task_id in ("", FINAL) and staged.is_final_fix():
            return _stamp(staged.as_final_fix(), message, masked(typed.wip))
        raise RefusedError([_as_no_task(found[0], staged, unowned, typed.task_id, message)])
    if not is_declared(unowned, branch.policy):
        return stamp
    return stamp.with_evidence(_tested_outside_a_task(staged))


def _with_claims(branch: Branch, unowned: Unowned) -> Unowned:
    if not unowned.commit.stamp.no_task:
        return unowned
    from sdd_hooks.state.history.claims import with_claims
    from sdd_hooks.state.plan_choice import plan_if_any

    in_use = None
    with suppress(StopError):  # a broken plan must not hold up a hotfix
        in_use = plan_if_any(branch)
    return with_claims(branch.history, [unowned], unowned.commit.tree, in_use)[0]


def _as_no_task(
    violation: Violation, staged: Staged, unowned: Unowned, named: str, message: Message
) -> Refusal:
    from sdd_hooks.state.elsewhere import no_task_here  # only a refusal can afford the rest

    branch = staged.branch
    why, ways = no_task_here(branch, named or _likely_task(staged), [*unowned.paths])
    # The trailer is offered only where it would be taken.
    declared = unowned.commit._replace(stamp=Stamp(no_task="a reason"))
    if is_declared(_with_claims(branch, unowned._replace(commit=declared)), branch.policy):
        ways += (staged.retry(message.as_flags(), "Sdd-No-Task", "no-task"),)
    return violation.with_ways(*ways, more=f": {why}")


def _tested_outside_a_task(staged: Staged) -> Evidence:
    """Have the commit pass the checks. Where no test command is known, `verify` tells of that."""
    branch, runner = staged.branch, Runner(is_in_a_hook=True)
    paths = [path for path in staged.unowned.paths if not branch.history.is_paperwork(path)]
    look = partial(tested.of_tree, branch, "this commit", staged.commit.tree, paths)
    found = runner.catch_up(branch, look(), look)
    if not (branch.policy.checks or test_commands.for_tests(branch)):
        found = found._replace(is_required=False)
    facts = Facts(test_commands.policy_as_run(branch), contents=[found])
    refuse_if_any(runner.explained(_with_ways_out(judge(facts, Gate.COMMIT), facts, branch)))
    return found.evidence


def _likely_task(staged: Staged) -> str | None:
    from sdd_hooks.state.task_list import TaskList

    with suppress(StopError):
        return TaskList.of(staged.branch).likely_next([*staged.unowned.paths])
    return None


def _stamp(staged: Staged, message: Message, wip: str) -> Stamp:
    branch, runner = staged.branch, Runner(is_in_a_hook=True)
    work = work_facts.of_staged(branch, staged.commit)
    if not message.ours and staged.is_ordinary(work):
        return Stamp()
    # A message that names the task, as an amended one does, keeps the commit the task's.
    is_named = any(key.lower() == "sdd-task" for key, _ in message.ours)
    if not is_named and staged.is_final_fix(work):
        return _stamp(staged.as_final_fix(), message, wip)
    facts = work_facts.of_commit(branch, work)
    wants_tests = not wip and branch.policy.evidence == "at-commit"
    # Nobody should wait for the tests only to hear that the commit could never go in.
    if wants_tests and not (work.strays or work.reformatted or facts.tasks[0].blocked_by):
        look = partial(tested.of_task, branch, work.task, staged.commit.tree)
        found = runner.catch_up(branch, facts.work[0].tested, look)
        facts = facts._replace(work=[work._replace(tested=found)])
    violations = judge(facts, Gate.COMMIT)
    of_runs = [each for each in violations if isinstance(each.about, Tested)]
    refuse_if_any(_with_ways_out([e for e in violations if e not in of_runs], facts, branch))
    if of_runs and wants_tests and not message.subject.startswith(_FIXUPS):
        as_wip = staged.retry(message.as_flags(), "Sdd-Wip", "wip")
        refusals = runner.explained(_with_ways_out(of_runs, facts, branch))
        raise RefusedError(each._replace(next=(*each.next, as_wip)) for each in refusals)
    stamp = stamp_of(branch, facts.work[0], masked(declared_actor()))._replace(wip=wip)
    if maker := worker_at_the_keys(branch.repo):
        stamp = stamp._replace(makers=(maker,))
    if of_runs:
        stamp = stamp.with_evidence(Evidence(red=stamp.red, trial=stamp.trial))
        stamp = stamp._replace(wip=wip or "not tested yet")
    for notice in stamp.notices:
        print(f"sdd-hooks: notice: {notice}", file=sys.stderr)
    # What is validated is what will be read back, not what we meant to write.
    written = stamps.read("\n".join(["subject", "", *stamps.render(stamp)]))
    _bad_trailers(written.damage or reports.faults(written, work.task.diff.paths), sdd("report"))
    return stamp
