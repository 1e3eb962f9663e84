"""The commit being made: what the pre-commit and commit-msg hooks do about it."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property

from sdd_hooks.commands.stamping import stamp_of
from sdd_hooks.model.errors import Refusal, RefusedError, StopError, refuse_if_any
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import Change, Commit, Stamp
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.text import pathspecs
from sdd_hooks.plans.names import task_id
from sdd_hooks.plans.places import is_plan_path
from sdd_hooks.rules import ownership
from sdd_hooks.rules.status import check_unblocked
from sdd_hooks.state.branch import Branch, declared_actor
from sdd_hooks.state.elsewhere import no_task
from sdd_hooks.state.facts import assess, judge_scope, offer_excuses, plan_owners
from sdd_hooks.store import diffs, history, hook_detection, reports, stamps, trailers
from sdd_hooks.store.message import Message
from sdd_hooks.store.trailers import Trailer

_UNTESTED = "not tested yet"
_DECLARE = "Sdd-No-Task: <why>"
_FIXUPS = ("fixup! ", "squash! ", "amend! ")


class Staged:
    """The index, as the commit that it is about to become."""

    def __init__(self, branch: Branch, tree: str) -> None:
        self.branch = branch
        head = branch.repo.head
        self.commit = Commit("", tree, (head,) if head else (), branch.head_tree)

    @cached_property
    def paths(self) -> Mapping[str, Change]:
        return diffs.between(self.commit.parent_tree, self.commit.tree)

    def is_exempt(self) -> bool:
        """Whether the paths alone let it in with no stamp."""
        started = self.branch.started
        if not self.paths:
            return not started
        book = self.branch.history
        if not started:
            return all(map(book.is_free, self.paths))
        own = set(started.scope.patterns) - {started.scope.plan}
        return all(book.is_plan(path) and path not in own for path in self.paths)

    def needs_task(self) -> bool:
        policy = self.branch.policy
        if ownership.is_exempt_author(os.environ.get("GIT_AUTHOR_EMAIL", ""), policy):
            return False
        if policy.require_task == "always" or self.branch.history.has_plan_work():
            return True
        added = (path for path, change in self.paths.items() if not change.old)
        return any(is_plan_path(path, policy.plans) for path in added)

    def retry(self, message: str, trailer: str = "") -> str:
        """`git commit` again, for the same files. `message` is the flags that give it one."""
        index = os.path.basename(os.environ.get("GIT_INDEX_FILE", ""))
        words = ["git commit", *["-a"] * (index == "index.lock"), message]
        words += ["--allow-empty"] * self.commit.is_empty
        words += [f'--trailer "{trailer}"'] * bool(trailer)
        if index.startswith("next-index") and self.paths:
            words += ["--", pathspecs(self.paths)]
        return " ".join(words)


def check_staged(staged: Staged) -> None:
    """The pre-commit stage. It has no message to read, so it leaves `no-task` to the next."""
    branch = staged.branch
    if staged.is_exempt():
        return
    refusals = []
    # Git sets the variable for a real commit, but `pre-commit run` does not.
    committing = "GIT_INDEX_FILE" in os.environ and (branch.started or staged.needs_task())
    if committing and not hook_detection.is_live(branch.repo, "commit-msg"):
        cause = "the commit-msg hook is not installed, so this commit would go in unstamped"
        refusals.append(Refusal("hook-missing", cause, ("sdd-hooks install",)))
    if branch.started:
        task = branch.as_next_stamped(branch.started, staged.commit)
        _, out_of_scope = judge_scope(task, branch.policy, plan_owners(branch, task))
        refusals += offer_excuses(branch, out_of_scope)
    refuse_if_any(refusals)


def _bad_trailers(causes: Iterable[str], *steps: str) -> None:
    refuse_if_any(Refusal("bad-trailer", cause, steps) for cause in causes)


def kept_through_rebase(message: Message, reworded: str | None) -> list[str]:
    """Only syntax is checked. A `reworded` commit keeps the trailers that its new message lacks."""
    _bad_trailers(stamps.read_trailers(message.ours).damage, "git commit --amend")
    return _lines(message.ours or _head(reworded)[1])


def trailers_for(staged: Staged, message: Message) -> list[str]:
    """The `Sdd-` lines that the commit must end with."""
    started, same_message = staged.branch.started, message.as_flags()
    plain = staged.retry(same_message)
    _bad_trailers(stamps.typing_faults(message.ours), plain)
    _bad_trailers(stamps.inherited_decisions(message.ours), staged.retry('-m "fix: <what>"'))
    typed = stamps.read_trailers(message.ours)
    named = [value for key, value in message.ours if key.lower() == "sdd-task"]
    others = [name for name in named if not started or started.task_id not in (name, task_id(name))]
    exempt = staged.is_exempt()
    if (exempt or (staged.commit.is_empty and others)) and (kept := _amended(staged, message)):
        return _lines(kept)
    if exempt and not (started and others):
        return stamps.render(Stamp(no_task=typed.no_task))
    if not started:
        return _outside_a_task(staged, typed, same_message)
    _bad_trailers((f"Sdd-Task says {n}, but {started.task_id} is started" for n in others), plain)
    if typed.no_task:
        cause = f"Sdd-No-Task cannot be used while {started.task_id} is started"
        _bad_trailers([cause], f"sdd-hooks stop && {staged.retry(same_message, _DECLARE)}", plain)
    fixup = message.subject.startswith(_FIXUPS)
    wip = typed.wip if typed.wip != _UNTESTED else ""
    return stamps.render(_stamp(staged, started, wip, fixup, same_message))


def _lines(pairs: list[Trailer]) -> list[str]:
    return [f"{key}: {value}" for key, value in pairs]


def _amended(staged: Staged, message: Message) -> list[Trailer]:
    """HEAD's trailers, if this is an amend of HEAD that changes nothing of any task's."""
    time, stamped = _head(staged.branch.repo.head)
    if message.ours:
        return stamped if message.ours == stamped else []
    # `--amend -m` shows only in the author date. Were that a coincidence, a copy does no harm.
    same_date = os.environ.get("GIT_AUTHOR_DATE", "").startswith(f"@{time} ")
    reworded = staged.commit.is_empty and same_date and not stamps.inherited_decisions(stamped)
    return stamped if reworded else []


def _head(sha: str | None) -> tuple[int, list[Trailer]]:
    """The commit's author date and `Sdd-` trailers."""
    time, text = history.dated_message(sha) if sha else (0, "")
    return time, [pair for pair in trailers.parse(text) if stamps.is_ours(pair[0])]


def _outside_a_task(staged: Staged, typed: Stamp, same_message: str) -> list[str]:
    branch = staged.branch
    may_declare = "no-task" not in branch.policy.deny
    if typed.no_task and may_declare:
        return stamps.render(Stamp(no_task=typed.no_task))
    if not staged.needs_task():
        return []
    declare = [staged.retry(same_message, _DECLARE)] * may_declare
    refusal = no_task(branch, typed.task_id or _likely_task(staged), declare)
    if typed.no_task:
        refusal = refusal._replace(message=f"the policy denies Sdd-No-Task, and {refusal.message}")
    raise RefusedError([refusal])


def _likely_task(staged: Staged) -> str | None:
    from sdd_hooks.state.task_list import (
        TaskList,  # reads the plan, which only a refusal can afford
    )

    with suppress(StopError):
        return TaskList.of(staged.branch).likely_next([*staged.paths])
    return None


def _stamp(staged: Staged, started: StartedTask, wip: str, fixup: bool, same_message: str) -> Stamp:
    branch = staged.branch
    task = branch.as_next_stamped(started, staged.commit)
    assessment = assess(branch, task, staged.commit.tree)
    refusals = [
        *check_unblocked(branch.standing(task)),
        *offer_excuses(branch, assessment.out_of_scope),
    ]
    stamp = stamp_of(branch, assessment, declared_actor())._replace(wip=wip)
    if assessment.untested and (wip or fixup or branch.policy.evidence == "at-review"):
        stamp = stamp._replace(wip=wip or _UNTESTED, evidence=Evidence(red=stamp.evidence.red))
    else:
        as_wip = staged.retry(same_message, "Sdd-Wip: <why>")
        refusals += (each._replace(next=(*each.next, as_wip)) for each in assessment.untested)
    refuse_if_any(refusals)
    # What is validated is what will be read back, not what we meant to write.
    written = stamps.read("\n".join(["subject", "", *stamps.render(stamp)]))
    _bad_trailers(written.damage or reports.faults(written, task.diff.paths), "sdd-hooks report")
    return stamp
