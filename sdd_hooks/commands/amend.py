"""What the started task takes on along the way: more scope, questions, a revised plan."""

from collections.abc import Sequence

from sdd_hooks.model.errors import RefusedError, UsageError
from sdd_hooks.model.history import FINAL
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.review import Question
from sdd_hooks.model.scope import Addition
from sdd_hooks.model.task import distinct
from sdd_hooks.model.text import listed
from sdd_hooks.plans.reader import read_plan
from sdd_hooks.rules import scope_check
from sdd_hooks.rules.exceptions import denied
from sdd_hooks.state import plan_choice
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import require_started
from sdd_hooks.store import ledger
from sdd_hooks.store.policy import read_policy


def add_scope(additions: Sequence[Addition]) -> None:
    with Branch.editing() as branch:
        started = require_started(branch)
        if "scope-add" in started.policy.deny:
            step = 'sdd-hooks ask --revise-plan "<what the plan lacks>"'
            raise RefusedError([denied("scope-add", "widening a task's scope", step)])
        scope = started.scope._replace(additions=distinct([*started.scope.additions, *additions]))
        branch.save(branch.state_with(started._replace(scope=scope)))


def ask(text: str, *, revise_plan: bool = False) -> StartedTask:
    with Branch.editing() as branch:
        started = require_started(branch)
        questions = distinct([*started.questions, Question(text, revise_plan=revise_plan)])
        branch.save(branch.state_with(started._replace(questions=questions)))
        return started


def answer(text: str) -> tuple[StartedTask, Question]:
    """Answer the oldest open question. One that asked for a revision also rereads the plan."""
    with Branch.editing() as branch:
        for asker in filter(None, (branch.started, *branch.state.stopped)):
            for position, question in enumerate(asker.questions):
                if not question.answer:
                    questions = list(asker.questions)
                    questions[position] = question._replace(answer=text)
                    if question.revise_plan:
                        asker = _reloaded(branch, asker)
                    branch.save(branch.state_with(asker._replace(questions=tuple(questions))))
                    return asker, questions[position]
    raise UsageError("no question is waiting for an answer", "sdd-hooks status")


def note_concern(text: str) -> None:
    """Keep an implementer's doubt for the reviewers and the next record."""
    with Branch.editing() as branch:
        started = require_started(branch)
        branch.save(
            branch.state_with(started._replace(concerns=distinct([*started.concerns, text])))
        )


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
        key = "" if started.task_id == FINAL else started.key
        plan = plan_choice.follow(branch, scope.plan, key) or read_plan(scope.plan)
        tasks = (
            plan.tasks
            if started.task_id == FINAL
            else [plan_choice.require_task(plan, started.task_id)]
        )
        patterns, scope = plan_choice.patterns_of(*tasks), scope._replace(plan=plan.path)
        fresh = fresh._replace(plan_copy=ledger.write_plan_copy(branch.repo, plan))
    scope = scope_check.revised(scope, patterns, policy.always)
    wider = [added.path for added in scope.additions[len(started.scope.additions) :]]
    if wider and "scope-add" in policy.deny:
        step = f"git switch -c <new branch> && sdd-hooks start {started.task_id}"
        raise RefusedError([denied("scope-add", f"widening the scope to {listed(wider)}", step)])
    return fresh._replace(scope=scope)
