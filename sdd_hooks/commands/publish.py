"""`run --publish`: a run that only this ledger has, written to history as a record."""

from functools import partial

from sdd_hooks.commands import records
from sdd_hooks.commands.due_tests import Runner
from sdd_hooks.commands.stamping import naming, stamp_of
from sdd_hooks.model.errors import refuse_if_any
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.task import Task
from sdd_hooks.next import ways_out
from sdd_hooks.rules.facts import Facts
from sdd_hooks.rules.judge import Gate
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import tested, work_facts
from sdd_hooks.state.facts.test_commands import policy_as_run
from sdd_hooks.state.task_list import TaskList


def publish() -> list[str]:
    """Give a record to each task whose commits lack a run, and return their ids."""
    runner, branch = Runner(), Branch.open()
    branch.require_settled()
    for task in _lacking(branch):
        look = partial(tested.of_task, branch, task)
        runner.catch_up(branch, look(), look)
    is_merged = work_facts.lacks_a_published_merge(branch)
    if is_merged := is_merged and TaskList.of(branch).final_outcome != "approved":
        runner.catch_up(branch, tested.of_head(branch), partial(tested.of_head, branch))
    with Branch.editing() as branch:
        work = [work_facts.of_task(branch, task) for task in _lacking(branch)]
        # A task that is out of scope must not keep the others' runs back.
        work = [each for each in work if not (each.strays or each.reformatted)] or work
        merged = [tested.of_head(branch)] if is_merged else []
        facts = Facts(policy_as_run(branch), work, contents=merged)
        refuse_if_any(runner.explained(ways_out.refusals(facts, Gate.REVIEW, branch)))
        stamps = (stamp_of(branch, each)._replace(head=each.task.head_sha or "") for each in work)
        short = [records.without_repeats(s, w.task) for s, w in zip(stamps, work, strict=True)]
        short += (_of_head(branch, each.evidence) for each in merged)
        if short:
            records.append(branch, [("record a test run", stamp) for stamp in short])
        return [each.task.task_id for each in work] + [FINAL for _ in merged]


def _of_head(branch: Branch, evidence: Evidence) -> Stamp:
    """Return the record of the run that the final review needs for hand edits in merges."""
    stamp = naming(TaskList.of(branch).reviews_of(FINAL).task, branch.base)
    return stamp._replace(head=branch.tip).with_evidence(evidence)


def _lacking(branch: Branch) -> list[Task]:
    worked_on = (task for task in branch.history.all_here if task.is_open and task.work)
    tasks = (branch.as_next_stamped(branch.with_ledger(task)) for task in worked_on)
    return [task for task in tasks if work_facts.lacks_a_published_run(branch, task)]


def excuse() -> bool:
    """Record an excuse for HEAD that no later commit or review would carry, and tell if so."""
    with Branch.editing() as branch:
        task_list, known = TaskList.of(branch), tested.of_head(branch).evidence
        last = task_list.last_worked_on
        if not (known.excuse and last and last.task.is_open) or task_list.unfinished:
            return False
        if known.excuse == last.task.evidence.excuse or branch.repo.merging or branch.repo.rebasing:
            return False
        stamp = naming(last.task, last.task.base_sha or branch.tip).with_evidence(known)
        stamp = records.without_repeats(stamp._replace(head=last.task.head_sha or ""), last.task)
        records.append(branch, [("excuse a failing run", stamp)])
        return True
