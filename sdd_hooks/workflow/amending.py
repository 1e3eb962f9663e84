"""What the started task takes on along the way: more scope, questions and their answers."""

from collections.abc import Sequence

from sdd_hooks.model.errors import RefusedError, UsageError
from sdd_hooks.model.ledger import Assignment
from sdd_hooks.model.review import Question
from sdd_hooks.model.scope import Addition
from sdd_hooks.model.task import distinct
from sdd_hooks.workflow import planning
from sdd_hooks.workflow.branch import Branch


def add_scope(additions: Sequence[Addition]) -> None:
    with Branch.editing() as branch:
        started = branch.require_started()
        if "scope-add" in started.policy.deny:
            step = 'sdd-hooks ask --revise-plan "<what the plan lacks>"'
            raise RefusedError([planning.denied("scope-add", "widening a task's scope", step)])
        scope = started.scope._replace(additions=distinct([*started.scope.additions, *additions]))
        branch.save(branch.state_with(started._replace(scope=scope)))


def ask(text: str, *, revise_plan: bool = False) -> Assignment:
    with Branch.editing() as branch:
        started = branch.require_started()
        questions = distinct([*started.questions, Question(text, revise_plan=revise_plan)])
        branch.save(branch.state_with(started._replace(questions=questions)))
        return started


def answer(text: str) -> tuple[Assignment, Question]:
    """Answer the oldest open question. One that asked for a revision also rereads the plan."""
    with Branch.editing() as branch:
        for asker in filter(None, (branch.started, *branch.state.stopped)):
            for position, question in enumerate(asker.questions):
                if not question.answer:
                    questions = list(asker.questions)
                    questions[position] = question._replace(answer=text)
                    if question.revise_plan:
                        asker = planning.reloaded(branch, asker)
                    branch.save(branch.state_with(asker._replace(questions=tuple(questions))))
                    return asker, questions[position]
    raise UsageError("no question is waiting for an answer", "sdd-hooks status")


def note_concern(text: str) -> None:
    """Keep an implementer's doubt for the reviewers and the next record."""
    with Branch.editing() as branch:
        started = branch.require_started()
        branch.save(
            branch.state_with(started._replace(concerns=distinct([*started.concerns, text])))
        )
