"""The ways out of what the rules have against one task: its files, its runs and its reviews."""

from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, Violation
from sdd_hooks.model.step import Blank, Step, sdd
from sdd_hooks.model.task import Task
from sdd_hooks.next import commit_ways, scope_ways, test_ways
from sdd_hooks.rules.facts import Facts, Tested, Unowned, Work
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts.range_facts import RangeFacts

View = Branch | RangeFacts  # the checkout with its ledger, or commits alone


def refusal(violation: Violation, facts: Facts, view: View) -> Refusal:
    branch = view if isinstance(view, Branch) else None
    match violation.about:
        case Tested() as tested:
            return test_ways.refusal(violation, tested, facts.policy, branch)
        case Work() as work if violation.rule == "undelivered":
            return violation.with_ways(*_ways_to_deliver(work, branch))
        case Work() as work:
            return scope_ways.refusal(violation, work, facts.policy, view.history, branch)
        case Unowned() as stray:
            return violation.with_ways(*commit_ways.ways_to_own(stray, facts, view))
        case Task() as damaged:
            return violation.with_ways(steps.resolve(damaged.task_id))
        case Reviews() as reviews:
            return violation.with_ways(*_ways_past(violation.rule, reviews, facts))
    raise AssertionError(f"{violation.rule} is about no one task")


def _ways_to_deliver(work: Work, branch: Branch | None) -> tuple[Step, ...]:
    task_id, preparation = work.task.task_id, test_ways.prepare(work.tested, branch)
    way = steps.brief("implementer", task_id).after(scope_ways.take_up(work.task, branch))
    if branch and preparation.after:  # the work is written
        way = preparation.around(test_ways.test_step(branch, work.task))
    return way, steps.skip(task_id)


def _ways_past(rule: str, reviews: Reviews, facts: Facts) -> tuple[Step, ...]:
    task = reviews.task
    review, ruling = steps.review(task.task_id), steps.resolve(task.task_id)
    match rule:
        case "blocked":
            answer = steps.ANSWER.after(None if task.started else steps.start(task.task_id))
            return (answer,) if task.open_question else (answer, ruling)
        case "review-cap":
            return (ruling,)
        case "unfixed":
            return steps.brief("fixer", task.task_id), ruling
        case "denied":
            return (review.with_words("--agent", Blank("agent")),)
        case "open-findings" if facts.verdict:
            _, verdict = facts.verdict
            finding = ("--finding", Blank("what is wrong"), "--as", verdict.reviewer)
            return (sdd("review", verdict.stage, "--fail", "--task", task.task_id, *finding),)
        case "self-review":
            return (review,)
    if not reviews.needs_fix:
        return (review,)
    return steps.brief("fixer", task.task_id), ruling.then(review)
