"""The commit being made: what the pre-commit and commit-msg hooks do about it."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from sdd_hooks.commands.stamping import masked, stamp_of
from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, RefusedError, StopError, refuse_if_any
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import Commit, Stamp
from sdd_hooks.model.step import Blank, Step, Word, sdd, shell
from sdd_hooks.plans.names import task_id
from sdd_hooks.rules.facts import Facts, Unowned
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.ownership import exemption, exemption_by_files
from sdd_hooks.state import work_facts
from sdd_hooks.state.branch import Branch, declared_actor
from sdd_hooks.store import history, reports, stamps, trailers
from sdd_hooks.store.message import Message
from sdd_hooks.store.trailers import Trailer

_UNTESTED = "not tested yet"
_FIXUPS = ("fixup! ", "squash! ", "amend! ")


class Staged:
    """The index, as the commit that it is about to become."""

    def __init__(self, branch: Branch, tree: str) -> None:
        self.branch = branch
        head, author = branch.repo.head, os.environ.get("GIT_AUTHOR_EMAIL", "")
        self.commit = Commit("", tree, (head,) if head else (), branch.head_tree, author)

    @cached_property
    def unowned(self) -> Unowned:
        """Return the facts that would decide whether it needs a task, if it had none."""
        started = self.branch.started
        (found,) = self.branch.history.describe([self.commit])
        if not started:
            return found
        own = set(started.scope.patterns) - {started.scope.plan}  # a task may be to write a plan
        return found._replace(plans=set(found.plans) - own, is_in_task=True)

    def needs_no_stamp(self) -> bool:
        if self.commit.is_empty:
            return not self.branch.started
        return bool(exemption_by_files(self.unowned))

    def retry(self, message: Sequence[Word], trailer: str = "", exception: str = "") -> Step:
        """Return `git commit` for the same files. `message` is the flags that give it one."""
        index = os.path.basename(os.environ.get("GIT_INDEX_FILE", ""))
        words = ["-a", *message] if index == "index.lock" else [*message]
        if self.commit.is_empty:
            words.append("--allow-empty")
        if trailer:
            words += ["--trailer", Blank("why", f"{trailer}: ")]
        if index.startswith("next-index") and self.unowned.paths:
            words += ["--", *steps.pathspecs(self.unowned.paths)]
        return shell("git", "commit", *words, exception=exception)


def check_staged(staged: Staged) -> None:
    """Judge the pre-commit stage. It has no message to read, so it leaves `no-task` to the next."""
    from sdd_hooks.store.hook_detection import is_live

    branch = staged.branch
    if staged.needs_no_stamp() or (not branch.started and exemption(staged.unowned, branch.policy)):
        return
    facts = Facts(branch.policy)
    # Git sets the variable for a real commit, but `pre-commit run` does not.
    if "GIT_INDEX_FILE" in os.environ and not is_live(branch.repo, "commit-msg"):
        facts = facts._replace(dead_hooks=["commit-msg"])
    if branch.started:
        facts = facts._replace(work=[work_facts.of_staged(branch, staged.commit)])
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
        return _outside_a_task(staged, typed, flags)
    causes = (f"Sdd-Task says {name}, but {started.task_id} is started" for name in others)
    _bad_trailers(causes, staged.retry(flags))
    if typed.no_task:
        cause = f"Sdd-No-Task cannot be used while {started.task_id} is started"
        declare = steps.STOP.then(staged.retry(flags, "Sdd-No-Task", "no-task"))
        _bad_trailers([cause], staged.retry(flags), declare)
    wip = masked(typed.wip) if typed.wip != _UNTESTED else ""
    return stamps.render(_stamp(staged, message, wip))


def _lines(pairs: list[Trailer]) -> list[str]:
    return [f"{key}: {value}" for key, value in pairs]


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
    time, text = history.dated_message(sha) if sha else (0, "")
    return time, [pair for pair in trailers.parse(text) if stamps.is_ours(pair[0])]


def _outside_a_task(staged: Staged, typed: Stamp, flags: Sequence[Word]) -> list[str]:
    branch, stamp = staged.branch, Stamp(no_task=masked(typed.no_task))
    unowned = staged.unowned._replace(commit=staged.commit._replace(stamp=stamp))
    if judge(Facts(branch.policy, unowned=[unowned]), Gate.COMMIT):
        from sdd_hooks.state.elsewhere import no_task_here  # only a refusal can afford the rest

        likely = typed.task_id or _likely_task(staged)
        cause, ways = no_task_here(branch, likely, [*unowned.paths])
        ways += (staged.retry(flags, "Sdd-No-Task", "no-task"),)
        unowned = unowned._replace(cause=cause, ways=ways)
        refuse_if_any(judge(Facts(branch.policy, unowned=[unowned]), Gate.COMMIT))
    return stamps.render(stamp)


def _likely_task(staged: Staged) -> str | None:
    from sdd_hooks.state.task_list import TaskList

    with suppress(StopError):
        return TaskList.of(staged.branch).likely_next([*staged.unowned.paths])
    return None


def _stamp(staged: Staged, message: Message, wip: str) -> Stamp:
    branch = staged.branch
    facts = work_facts.of_commit(branch, staged.commit)
    (work,) = facts.work
    stamp = stamp_of(branch, work, declared_actor())._replace(wip=wip)
    if refusals := judge(facts, Gate.COMMIT):
        regardless = judge(facts, Gate.WIP)
        if not (
            wip or message.subject.startswith(_FIXUPS) or branch.policy.evidence == "at-review"
        ):
            as_wip = staged.retry(message.as_flags(), "Sdd-Wip", "wip")
            raise RefusedError(
                each if each in regardless else each._replace(next=(*each.next, as_wip))
                for each in refusals
            )
        refuse_if_any(regardless)
        stamp = stamp._replace(wip=wip or _UNTESTED).with_evidence(Evidence(red=stamp.red))
    # What is validated is what will be read back, not what we meant to write.
    written = stamps.read("\n".join(["subject", "", *stamps.render(stamp)]))
    _bad_trailers(written.damage or reports.faults(written, work.task.diff.paths), sdd("report"))
    return stamp
