"""The commit being made: what the pre-commit and commit-msg hooks do about it."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial

from sdd_hooks.commands.stamping import masked, stamp_of
from sdd_hooks.git import commits, repo
from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, StopError, refuse_if_any, require_filled_in
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.step import Blank, Step, Word, sdd, shell
from sdd_hooks.plans.names import task_id
from sdd_hooks.rules.facts import Facts, Unowned, Work
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.ownership import exemption, exemption_by_files, is_declared
from sdd_hooks.runners.environment import users_environment
from sdd_hooks.state.branch import Branch, declared_actor
from sdd_hooks.state.facts import work_facts
from sdd_hooks.store import reports, stamps, trailers
from sdd_hooks.store.message import Message
from sdd_hooks.store.trailers import Trailer

_UNTESTED = "not tested yet"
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
        if all(each.allowed or each.path not in paths for each in work.admissions):
            return False
        from sdd_hooks.state.history.releases import is_changelog

        whole = Branch(self.branch.repo).history  # ours ends at the task's base
        return not all(map(is_changelog, paths)) and bool(whole.with_kind(self.unowned).kind)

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
        if not staged.is_ordinary(work):
            facts = facts._replace(work=[work])
    refuse_if_any(judge(facts, Gate.STAGE))


def _bad_trailers(causes: Iterable[str], *ways: Step) -> None:
    refuse_if_any(Refusal("bad-trailer", cause, ways) for cause in causes)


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
    wip = masked(typed.wip) if typed.wip != _UNTESTED else ""
    return stamps.render(_stamp(staged, message, wip))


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
    if judge(Facts(branch.policy, unowned=[unowned]), Gate.COMMIT):
        _refuse_as_no_task(staged, unowned, typed.task_id, message)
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


def _refuse_as_no_task(staged: Staged, unowned: Unowned, named: str, message: Message) -> None:
    from sdd_hooks.state.elsewhere import no_task_here  # only a refusal can afford the rest

    branch = staged.branch
    cause, ways = no_task_here(branch, named or _likely_task(staged), [*unowned.paths])
    # The trailer is offered only where it would be taken.
    declared = unowned.commit._replace(stamp=Stamp(no_task="a reason"))
    if is_declared(_with_claims(branch, unowned._replace(commit=declared)), branch.policy):
        ways += (staged.retry(message.as_flags(), "Sdd-No-Task", "no-task"),)
    unowned = unowned._replace(cause=cause, ways=ways)
    refuse_if_any(judge(Facts(branch.policy, unowned=[unowned]), Gate.COMMIT))


def _tested_outside_a_task(staged: Staged) -> Evidence:
    """Have the commit pass the checks. Where no test command is known, `verify` tells of that."""
    from sdd_hooks.commands.due_tests import Runner
    from sdd_hooks.state.facts import test_commands, tested

    paths = [path for path in staged.unowned.paths if not staged.branch.history.is_paperwork(path)]
    look = partial(tested.of_tree, name="this commit", tree=staged.commit.tree, paths=paths)
    runner = Runner(users_environment())
    branch = runner.catch_up(staged.branch, look)
    found = look(branch)
    if not (branch.policy.checks or test_commands.for_tests(branch)):
        found = found._replace(is_required=False)
    facts = Facts(test_commands.policy_as_run(branch), contents=[found])
    refuse_if_any(runner.explained(judge(facts, Gate.COMMIT)))
    return found.evidence


def _likely_task(staged: Staged) -> str | None:
    from sdd_hooks.state.task_list import TaskList

    with suppress(StopError):
        return TaskList.of(staged.branch).likely_next([*staged.unowned.paths])
    return None


def _stamp(staged: Staged, message: Message, wip: str) -> Stamp:
    branch = staged.branch
    facts = work_facts.of_commit(branch, staged.commit)
    if not message.ours and staged.is_ordinary(facts.work[0]):
        return Stamp()
    if refusals := judge(facts, Gate.COMMIT):
        refuse_if_any(judge(facts, Gate.WIP))
        if not wip and branch.policy.evidence == "at-commit":
            facts, refusals = _after_testing(staged)
            if not message.subject.startswith(_FIXUPS):
                as_wip = staged.retry(message.as_flags(), "Sdd-Wip", "wip")
                refuse_if_any(each._replace(next=(*each.next, as_wip)) for each in refusals)
        wip = wip or (_UNTESTED if refusals else "")
    (work,) = facts.work
    stamp = stamp_of(branch, work, masked(declared_actor()))._replace(wip=wip)
    if refusals:
        stamp = stamp.with_evidence(Evidence(red=stamp.red, trial=stamp.trial))
    # What is validated is what will be read back, not what we meant to write.
    written = stamps.read("\n".join(["subject", "", *stamps.render(stamp)]))
    _bad_trailers(written.damage or reports.faults(written, work.task.diff.paths), sdd("report"))
    return stamp


def _after_testing(staged: Staged) -> tuple[Facts, list[Refusal]]:
    """Run what the commit lacks, and return its facts and refusals after that."""
    from sdd_hooks.commands.due_tests import Runner

    runner = Runner(users_environment())
    look = partial(work_facts.of_commit, staged=staged.commit)
    facts = look(runner.catch_up(staged.branch, lambda now: look(now).work[0].tested))
    return facts, [*runner.explained(judge(facts, Gate.COMMIT))]
