"""Whether tasks have their reviews, and what holds them up."""

from collections.abc import Iterator

from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import Blank, Step, sdd
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import indented, listed
from sdd_hooks.rules.facts import Facts, Progress

NOTHING_DONE = Refusal("no-task", "no task has commits on this branch", (steps.STATUS,))


def _all_reviews(facts: Facts) -> list[Progress]:
    return [*facts.tasks, facts.final] if facts.final else [*facts.tasks]


def damage_in(task: Task) -> list[Refusal]:
    """Return the task's damaged commits. They fail it until a ruling comes after them."""
    refusals: list[Refusal] = []
    for commit in task.commits:
        if commit.stamp.task_id and commit.stamp.damage and not commit.landed:
            faults = "; ".join(commit.stamp.damage)
            cause = f"commit {commit.sha[:7]} of {task.task_id} is damaged: {faults}"
            ways = (steps.resolve(task.task_id),)
            refusals.append(Refusal("bad-trailer", cause, ways, commit.sha))
        elif commit.stamp.rulings:
            refusals.clear()
    return refusals


def check_undamaged(facts: Facts) -> Iterator[Refusal]:
    for each in _all_reviews(facts):
        yield from damage_in(each.reviews.task)


def check_unblocked(facts: Facts) -> Iterator[Refusal]:
    for each in _all_reviews(facts):
        yield from each.reviews.cap_refusals()
        task = each.reviews.task
        if question := each.reviews.open_question:
            needs = "the plan is revised" if question.revise_plan else "its question is answered"
            cause = f"{task.task_id} is blocked until {needs}: {question.text}"
            answer = steps.ANSWER.after(None if task.started else steps.start(task.task_id))
            ruling = () if task.open_question else (steps.resolve(task.task_id),)
            yield Refusal("blocked", cause, (answer, *ruling))


def check_one_at_a_time(facts: Facts) -> Iterator[Refusal]:
    for each in _all_reviews(facts):
        reviews = each.reviews
        rulings = [step for damage in damage_in(reviews.task) for step in damage.next]
        if reviews.due or rulings:
            ways = (*_ways_to_finish(each), *rulings)
            cause = f"{reviews.task.task_id} is unfinished ({reviews.status})"
            ways = (steps.STOP, *ways) if each.can_leave else ways
            yield Refusal("task-open", f"{cause}, and tasks go one at a time", ways)


def check_approved(facts: Facts) -> Iterator[Refusal]:
    for each in facts.tasks:
        if not each.reviews.task.is_skipped:
            yield from _unapproved(each)


def _unapproved(progress: Progress) -> Iterator[Refusal]:
    reviews = progress.reviews
    if not (stage := reviews.due):
        return
    name, (verdict, _) = reviews.name, reviews.latest.get(stage, (None, ""))
    rule, cause = "review-missing", f"{name} has no {stage} review"
    ways = _ways_to_finish(progress)
    if verdict and verdict.passed:
        rule, cause = "review-stale", f"{name} has changed since its {stage} review passed"
    elif verdict:
        cause = f"{name} has not passed its {stage} review since {verdict.reviewer} rejected it"
    elif stage == "spec" and "quality" not in reviews.latest:
        cause += " and no quality review"
    yield Refusal(rule, cause, ways, reviews.task.head_sha)
    yield from reviews.void.values()
    yield from reviews.cap_refusals()


def _ways_to_finish(progress: Progress) -> tuple[Step, ...]:
    """Return the very next command, and then the reviews that are still owed."""
    reviews = progress.reviews
    ways = [progress.first] if progress.first else []
    if reviews.due and not (progress.first and progress.first.calls("review")):
        ways += reviews.ways_to_pass(reviews.due)
    return tuple(ways)


def check_plan_done(facts: Facts) -> Iterator[Refusal]:
    if left := facts.to_do:
        cause = f"the plan has tasks left to do: {listed(left, 10)}"
        yield Refusal("task-open", cause, (steps.start(left[0]), steps.skip(*left)))
    elif not (facts.has_commits or facts.tasks):
        yield NOTHING_DONE


def check_verdict(facts: Facts) -> Iterator[Refusal]:
    if not facts.verdict:
        return
    reviews, verdict = facts.verdict
    yield from reviews.objections(verdict)
    which = () if verdict.is_final else ("--task", reviews.task.task_id)
    finding = ("--finding", Blank("what is wrong"), "--as", verdict.reviewer)
    failing = sdd("review", verdict.stage, "--fail", *which, *finding)
    if not verdict.passed and not verdict.findings:
        cause = "a rejection needs at least one finding, or nobody can fix it"
        yield Refusal("open-findings", cause, (failing,))
    if verdict.passed and (grave := [each for each in verdict.findings if each.blocks]):
        cause = f"a pass may carry only minor findings, not:{indented(grave)}"
        yield Refusal("open-findings", cause, (failing,))


def check_final_findings(facts: Facts) -> Iterator[Refusal]:
    """Refuse what a final review has left open, even where none is required."""
    for fixes in facts.unpassed_fixes:
        cause = "the fixes for the final review have not passed it"
        yield Refusal("review-missing", cause, (steps.review(FINAL),), fixes.head_sha)
    if facts.final and facts.final.reviews.rejections:
        yield from _unapproved(facts.final)


def check_final(facts: Facts) -> Iterator[Refusal]:
    if facts.final:
        yield from _unapproved(facts.final)
    elif facts.has_commits or facts.tasks:
        yield Refusal("review-missing", "the branch has no final review", (steps.review(FINAL),))
    else:
        cause = "there are no commits to judge, and so no final review"
        yield Refusal("review-missing", cause, (steps.LOG,))
