"""What the started task may touch, and takes on along the way: scope, questions, a revised plan."""

from collections.abc import Sequence

from sdd_hooks.commands.stamping import masked
from sdd_hooks.model import steps
from sdd_hooks.model.errors import UsageError
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.review import Question
from sdd_hooks.model.scope import Addition, Admission
from sdd_hooks.model.step import sdd, shell
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import listed
from sdd_hooks.next.ways_out import require_allowed
from sdd_hooks.plans.identity import revised
from sdd_hooks.scope.admission import promises
from sdd_hooks.state import plan_choice, targets, task_scope
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList, require_started
from sdd_hooks.state.typist import agent_at_the_keys, require_a_person
from sdd_hooks.store import ledger
from sdd_hooks.store.policy import read_policy


def add_scope(additions: Sequence[Addition], *, in_reply: bool = False) -> None:
    with Branch.editing() as branch:
        started = require_started(branch)
        if not (stated := in_reply and targets.as_stated(branch, started, additions)):
            what = "widening a task's scope"
            require_allowed(started.policy, "scope-add", what, steps.REVISE_PLAN)
        added = (each._replace(reason=masked(each.reason)) for each in stated or additions)
        scope = started.scope._replace(additions=distinct([*started.scope.additions, *added]))
        branch.save(branch.state_with(started._replace(scope=scope)))


def ask(text: str, *, revise_plan: bool = False) -> StartedTask:
    with Branch.editing() as branch:
        started = require_started(branch)
        questions = distinct([*started.questions, Question(masked(text), revise_plan=revise_plan)])
        branch.save(branch.state_with(started._replace(questions=questions)))
        return started


def answer(text: str) -> tuple[StartedTask, Question]:
    """Answer the oldest open question. One that asked for a revision also rereads the plan."""
    with Branch.editing() as branch:
        for asker in branch.state.tasks:
            pending = (question for question in asker.questions if not question.answer)
            if question := next(pending, None) or branch.reviews(branch.task_of(asker)).dispute:
                if question.is_checkpoint:
                    require_a_person("pass a checkpoint", steps.STATUS)
                by_agent = bool(agent_at_the_keys())
                answered = question._replace(answer=masked(text), by_agent=by_agent)
                asked = distinct([*asker.questions, question])
                questions = tuple(answered if each == question else each for each in asked)
                if question.revise_plan:
                    asker = _reloaded(branch, asker)
                branch.save(branch.state_with(asker._replace(questions=questions)))
                return asker, answered
    raise UsageError("no question is waiting for an answer", steps.STATUS)


def note_concern(text: str) -> None:
    """Keep an implementer's doubt for the reviewers and the next record."""
    with Branch.editing() as branch:
        started = require_started(branch)
        concerns = distinct([*started.concerns, masked(text)])
        branch.save(branch.state_with(started._replace(concerns=concerns)))


def reload_plan() -> tuple[Addition, ...]:
    """Read the plan and the policy again. What they now allow besides becomes an addition."""
    with Branch.editing() as branch:
        started = require_started(branch)
        fresh = _reloaded(branch, started)
        branch.save(branch.state_with(fresh)._replace(plan=fresh.scope.plan or branch.state.plan))
    return fresh.scope.additions[len(started.scope.additions) :]


def _reloaded(branch: Branch, started: StartedTask) -> StartedTask:
    policy, scope = read_policy(), started.scope
    patterns, fresh = scope.patterns, started._replace(policy=policy)
    if scope.plan:
        plan = plan_choice.follow(branch, scope.plan, started.key)
        plan = plan or plan_choice.read(branch.repo, scope.plan)
        patterns = _patterns_in(plan, branch, Task.from_ledger(started))
        planned = plan_choice.planned_as(plan, Task.from_ledger(started))
        scope = scope._replace(
            plan=plan.path, promises=promises(planned, plan.path) if planned else ()
        )
        fresh = fresh._replace(plan_copy=ledger.write_plan_copy(branch.repo, plan))
    scope = revised(scope, patterns, policy.always, "the plan was revised")
    if wider := [added.path for added in scope.additions[len(started.scope.additions) :]]:
        what = f"widening the scope to {listed(wider)}, until the revision is on trunk"
        require_allowed(policy, "scope-add", what, shell("git", "switch", branch.trunk.name))
    return fresh._replace(scope=scope)


def _patterns_in(plan: Plan, branch: Branch, task: Task) -> tuple[str, ...]:
    if task.is_final_fixes:
        kept = targets.final_fixes(TaskList(branch, plan)).scope.patterns
        return distinct([*kept, *plan_choice.patterns_of(*plan.tasks)])
    planned = plan_choice.planned_as(plan, task) or plan_choice.require_task(plan, task.task_id)
    return plan_choice.patterns_of(planned)


def explain(
    branch: Branch, paths: Sequence[str], plan_path: str | None, name: str | None
) -> list[Admission]:
    started, plan = branch.started, None
    if name or (started and plan_path):
        target = targets.find(branch, name or (started.task_id if started else ""), plan_path)
        started, plan = targets.as_started(target), target.plan
    if not started:
        way = sdd("scope", "explain", "--task", steps.TASK, *steps.from_root(paths))
        raise UsageError("no task is started, so name one", way)
    task = branch.as_next_stamped(branch.task_of(started))
    found = task_scope.admissions(branch.repo, started.policy, task, paths, plan)
    return task_scope.with_owners(branch.repo, task, found, plan)
