"""Whether tasks have their reviews, and what holds them up."""

from collections.abc import Iterator

from sdd_hooks.model.errors import Violation
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import indented, listed
from sdd_hooks.rules.facts import Facts
from sdd_hooks.rules.reviews import Reviews


def damage_in(task: Task) -> list[Violation]:
    """Return the task's damaged commits. They fail it until a ruling comes after them."""
    found: list[Violation] = []
    for commit in task.commits:
        if commit.stamp.task_id and commit.stamp.damage and not commit.landed:
            faults = "; ".join(commit.stamp.damage)
            cause = f"commit {commit.sha[:7]} of {task.task_id} is damaged: {faults}"
            found.append(Violation("bad-trailer", cause, task, commit.sha))
        elif commit.stamp.rulings:
            found.clear()
    return found


def works_ahead(policy: Policy) -> bool:
    return policy.reviews == "before-merge"


def may_wait(reviews: Reviews, policy: Policy) -> bool:
    """Tell whether it lacks only reviews, and the policy lets other work go on meanwhile."""
    is_ready = works_ahead(policy) and reviews.status in ("spec_review", "quality_review")
    return is_ready and not (reviews.blocked_by or damage_in(reviews.task))


def check_undamaged(facts: Facts) -> Iterator[Violation]:
    for reviews in facts.reviews:
        yield from damage_in(reviews.task)


def check_unblocked(facts: Facts) -> Iterator[Violation]:
    for reviews in facts.reviews:
        yield from reviews.at_cap()
        if question := reviews.open_question:
            needs = "the plan is revised" if question.revise_plan else "its question is answered"
            cause = f"{reviews.task.task_id} is blocked until {needs}: {question.text}"
            yield Violation("blocked", cause, reviews)


def check_one_at_a_time(facts: Facts) -> Iterator[Violation]:
    for reviews in facts.reviews:
        if reviews.due or damage_in(reviews.task):
            cause = f"{reviews.task.task_id} is unfinished ({reviews.status})"
            yield Violation("task-open", f"{cause}, and tasks go one at a time", reviews)


def check_unchanged(facts: Facts) -> Iterator[Violation]:
    for task in facts.skipping:
        if task.has_changes_here:
            what = "so it must be reviewed, or reverted and then skipped"
            yield Violation("task-open", f"{task.task_id} has changes here, {what}", task)


def check_approved(facts: Facts) -> Iterator[Violation]:
    for reviews in facts.tasks:
        if not reviews.task.is_skipped:
            yield from unapproved(reviews)


def unapproved(reviews: Reviews) -> Iterator[Violation]:
    if not (stage := reviews.due):
        return
    name, (verdict, _) = reviews.name, reviews.latest.get(stage, (None, ""))
    rule, cause = "review-missing", f"{name} has no {stage} review"
    if verdict and verdict.passed:
        rule, cause = "review-stale", f"{name} has changed since its {stage} review passed"
    elif verdict:
        cause = f"{name} has not passed its {stage} review since {verdict.reviewer} rejected it"
    elif stage == "spec" and "quality" not in reviews.latest:
        cause += " and no quality review"
    yield Violation(rule, cause, reviews, reviews.task.head_sha)
    yield from reviews.void.values()
    yield from reviews.at_cap()


def check_plan_done(facts: Facts) -> Iterator[Violation]:
    if facts.to_do:
        yield Violation("task-open", f"the plan has tasks left to do: {listed(facts.to_do, 10)}")
    elif not (facts.has_commits or facts.tasks):
        yield Violation("no-task", "no task has commits on this branch")


def check_verdict(facts: Facts) -> Iterator[Violation]:
    if not facts.verdict:
        return
    reviews, verdict = facts.verdict
    yield from reviews.objections(verdict)
    if not verdict.passed and not verdict.findings:
        cause = "a rejection needs at least one finding, or nobody can fix it"
        yield Violation("open-findings", cause, reviews)
    if verdict.passed and (grave := [each for each in verdict.findings if each.blocks]):
        cause = f"a pass may carry only minor findings, not:{indented(grave)}"
        yield Violation("open-findings", cause, reviews)


def check_final_findings(facts: Facts) -> Iterator[Violation]:
    """Refuse what a final review has left open, even where none is required."""
    for fixes in facts.unpassed_fixes:
        cause = "the fixes for the final review have not passed it"
        yield Violation("review-missing", cause, commit=fixes.head_sha)
    if facts.final and facts.final.rejections:
        yield from unapproved(facts.final)


def check_final(facts: Facts) -> Iterator[Violation]:
    if facts.final:
        yield from unapproved(facts.final)
    elif facts.has_commits or facts.tasks:
        yield Violation("review-missing", "the branch has no final review")
    else:
        yield Violation("review-missing", "there are no commits to judge, and so no final review")
