"""What is due on one task, or on the branch's fixes: whose turn it is, and the next command."""

from collections.abc import Sequence

from sdd_hooks.forges.remote import is_on_a_forge
from sdd_hooks.git import refs, repo, trees, worktree
from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.step import Blank, Step, sdd, shell
from sdd_hooks.model.task import Task
from sdd_hooks.next import scope_ways, task_ways
from sdd_hooks.rules.facts import Facts
from sdd_hooks.rules.judge import Gate, judge
from sdd_hooks.rules.progress import damage_in, works_ahead
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.scope.admission import scope_of
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.elsewhere import Place
from sdd_hooks.state.facts import plan_checks, test_commands, tested, work_facts
from sdd_hooks.state.typist import agent_at_the_keys


class Due(NamedTuple):
    """The next thing to do. With no role, it is a person's or a controller's."""

    step: Step | None  # None when nothing is left
    role: str = ""  # of the agent who could take the step
    reviews: Reviews | None = None  # of the task, or the branch, that the step is about
    refusals: Sequence[Refusal] = ()  # the step leads out of the first
    to_start: str = ""  # the task that the step only starts
    closes: bool = False  # the step is `advance`
    place: Place | None = None  # where the step leads, if the task is under way there


def of_task(branch: Branch, reviews: Reviews, *, on_disk: bool = True) -> Due:
    """`on_disk` counts the task's uncommitted files as work that is to be committed."""
    task, policy = reviews.task, test_commands.policy_as_run(branch)
    held = Facts(policy, tasks=[reviews])
    if found := judge(held, Gate.REVIEW) or damage_in(task):
        return refused(reviews, [task_ways.refusal(each, held, branch) for each in found])
    if branch.is_started(task):
        task = (reviews := branch.to_record(reviews)).task
        if step := (on_disk and _way_to_commit(branch, task)) or _way_to_write(branch, reviews):
            return Due(step, worker_for(reviews), reviews)
    elif reviews.needs_fix or not task.commits:
        return Due(steps.start(task.task_id), reviews=reviews, to_start=task.task_id)
    work, later = work_facts.for_review(branch, reviews), work_facts.unadopted_since(branch, task)
    facts = Facts(plan_checks.policy_for_review(branch, task), [work], unowned=later)
    if not (refusals := _refusals(facts, Gate.REVIEW, branch)):
        return Due(way_to_review(branch, reviews), reviews.next_stage, reviews)
    if not (take_up := scope_ways.take_up(task, branch)):
        return refused(reviews, refusals, worker_for(reviews))
    due = refused(reviews, refusals)._replace(to_start="" if later else task.task_id)
    # The plan may allow what the stamps do not.
    return due._replace(step=take_up) if take_up in refusals[0].next else due


def refused(reviews: Reviews | None, refusals: Sequence[Refusal], role: str = "") -> Due:
    return Due(refusals[0].next[0], role, reviews, refusals)


def worker_for(reviews: Reviews) -> str:
    is_unwritten = reviews.status == "in_progress" and not reviews.subject.is_branch
    return "implementer" if is_unwritten and not reviews.needs_fix else "fixer"


def _refusals(facts: Facts, gate: Gate, branch: Branch) -> list[Refusal]:
    found = (task_ways.refusal(each, facts, branch) for each in judge(facts, gate))
    return [each.as_offered(facts.policy) for each in found]


def way_to_review(branch: Branch, reviews: Reviews) -> Step:
    task, is_branch = reviews.task, reviews.subject.is_branch
    # A reviewer in another clone would have to repeat a run that only our ledger has.
    if branch.trunk.published and not branch.adoptable:
        lacks_a_run = task.work and work_facts.lacks_a_published_run(branch, task)
        if lacks_a_run or (is_branch and work_facts.lacks_a_published_merge(branch)):
            return steps.PUBLISH
    step = steps.REVIEW if branch.is_started(task) and not is_branch else steps.review(task.task_id)
    starts_an_agent = agent_at_the_keys() or {"reviewer", *reviews.stages} & {*branch.policy.agents}
    if starts_an_agent or not branch.is_ours(reviews):
        return step
    gloss = "not by whoever did the work: a colleague runs this, or you add `--agent NAME`"
    return step._replace(gloss=gloss, by_hand=_way_to_ask(branch, step))


def _way_to_ask(branch: Branch, review: Step) -> Step:
    """Return how its author gets it reviewed."""
    remote, where = branch.trunk.remote, branch.repo
    may_push = remote and where.head and where.branch and not branch.is_trunk
    pushed = may_push and refs.resolve_commit(f"refs/remotes/{remote}/{where.branch}")
    if may_push and works_ahead(branch.policy) and is_on_a_forge(where.remotes.get(remote, "")):
        if not pushed:
            return sdd("finish", "--pr", gloss="open a pull request, for a colleague to review")
        if pushed == where.head:
            gloss = "ask a colleague to review the pull request: this counts their approval"
            return sdd("verify", "--pr", Blank("number"), gloss=gloss)
    if may_push and pushed != where.head:
        gloss = "push, and ask a colleague to review. Or start an agent, with `review --agent NAME`"
        return shell("git", "push", "-u", remote, "HEAD", gloss=gloss)
    gloss = "this is your own work: ask a colleague to review it, or start an agent as the reviewer"
    return review.with_words("--agent", Blank("agent")).glossed(gloss)


def _way_to_write(branch: Branch, reviews: Reviews) -> Step | None:
    task = reviews.task
    if task.commits:
        return steps.brief("fixer", task.task_id) if reviews.needs_fix else None
    has_run = any(run.task_uid == task.uid for run in branch.ledger.runs)
    # One that names no file may have nothing to change, and then a run is all that it needs.
    is_to_write = scope_of(task, branch.policy).patterns or not has_run
    return steps.brief("implementer", task.task_id) if is_to_write else None


def _way_to_commit(branch: Branch, task: Task) -> Step | None:
    """Return the commit of the task's work if the hooks would take it, or else what they want."""
    if not (paths := work_facts.uncommitted_work(branch, task)):
        return None
    with repo.scratch_objects(branch.repo):
        staged = branch.next_commit(trees.tree_with(branch.head_tree, paths))
        facts = work_facts.of_commit(branch, work_facts.of_staged(branch, staged))
        will_test = branch.policy.evidence == "at-review" or tested.runs_due(
            branch, facts.work[0].tested
        )
        refusals = _refusals(facts, Gate.WIP if will_test else Gate.COMMIT, branch)
    if not refusals:
        return steps.commit(paths, worktree.changed_besides(paths))
    # Nothing is staged yet, so to unstage a reformatted file would change nothing.
    return refusals[0].next[-1 if refusals[0].rule == "format-only" else 0]
