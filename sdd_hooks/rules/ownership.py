"""Whether every commit is accounted for: a task's, exempt, or excused."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.file_kinds import SET_UP
from sdd_hooks.model.history import Commit
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import Step, sdd
from sdd_hooks.model.text import MOST_LISTED, listed
from sdd_hooks.rules.evidence import test_step
from sdd_hooks.rules.facts import Facts, Unowned


def exemption(unowned: Unowned, policy: Policy) -> str:
    """Say why the commit needs no task. Nothing, if it does need one."""
    commit = unowned.commit
    if commit.is_empty and commit.stamp.damage:
        return "was excused" if unowned.is_excused else ""
    if is_declared(unowned, policy):
        return f"is outside any task: {commit.stamp.no_task}"
    if by_files := exemption_by_files(unowned):
        return by_files
    if unowned.kind:
        return f"needs no task, since it {unowned.kind}"
    if any(fnmatchcase(commit.author.lower(), each.lower()) for each in policy.exempt_authors):
        return f"needs no task, since {commit.author} is among exempt_authors"
    if policy.require_task != "always" and not (unowned.is_plan_under_way or unowned.is_in_task):
        return "needs no task, since no plan was under way"
    return "was excused" if unowned.is_excused and policy.allows("excuse") else ""


def is_declared(unowned: Unowned, policy: Policy) -> bool:
    """Tell whether it says `Sdd-No-Task`, and may."""
    is_a_tasks = any(claim.is_to_create for claim in unowned.claims)
    return bool(unowned.commit.stamp.no_task) and policy.allows("no-task") and not is_a_tasks


def exemption_by_files(unowned: Unowned) -> str:
    others = [p for p in unowned.paths if p not in unowned.plans and p not in unowned.bookkeeping]
    if not others:
        what = "bookkeeping" if unowned.bookkeeping else "plans"
        return f"needs no task, since it touches only {what}"
    if not unowned.is_in_task and all(path in SET_UP or path in unowned.notes for path in others):
        return "needs no task, since it touches only plans, their documents and the set-up"
    return ""


def check_hooks(facts: Facts) -> Iterator[Refusal]:
    if dead := facts.dead_hooks:
        cause = f"the {' and the '.join(dead)} hook is not installed, so commits go in unchecked"
        yield Refusal("hook-missing", cause, (steps.INSTALL,))


def check_owned(facts: Facts) -> Iterator[Refusal]:
    strays = [each for each in facts.unowned if not exemption(each, facts.policy)]
    made = [each.commit for each in strays if each.commit.sha]
    # Each way out deals with them all.
    adopt, excuse = (adopt_step(made[0]), excuse_step(made)) if made else (None, None)
    for stray in strays:
        commit = stray.commit
        ways = tuple(filter(None, [stray.onto, *(stray.ways or [adopt]), excuse]))
        if commit.is_empty and commit.stamp.damage:
            cause = f"{commit.name} is damaged: {'; '.join(commit.stamp.damage)}"
            yield Refusal("bad-trailer", cause, (excuse_step([commit]),), commit.sha)
            continue
        cause = stray.cause or f"{commit.name} belongs to no task: it was made without the hooks"
        if taken := [claim for claim in stray.claims if claim.is_to_create]:
            files = listed(f"{claim.path} ({claim.task_id})" for claim in taken)
            lead = stray.cause or f"{commit.name} belongs to no task"
            cause = f"Sdd-No-Task cannot create what an open task is to create: {files}; {lead}"
        elif commit.stamp.no_task:
            cause = f"the policy denies Sdd-No-Task, and {stray.cause or f'{commit.name} has it'}"
        yield Refusal("no-task", cause, ways, commit.sha or None)


def adopt_step(commit: Commit, task_id: str = "") -> Step:
    """Return the step after which a task takes in this commit, and all later ones of no task."""
    return steps.start(task_id or steps.TASK).with_words("--base", commit.before[:12])


def excuse_step(commits: Sequence[Commit]) -> Step:
    names = [commit.sha[:12] for commit in commits]
    if names[MOST_LISTED:] and commits[0].parents:
        names = [f"{commits[0].before[:12]}..{names[-1]}"]
    flags = (word for name in names for word in ("--commit", name))
    # Nothing else can mend a damaged record, so no policy denies excusing one.
    exception = "ruling" if all(commit.is_empty for commit in commits) else "excuse"
    return sdd("resolve", *flags, "--reason", steps.WHY, exception=exception)


def check_merges(facts: Facts) -> Iterator[Refusal]:
    """Refuse what was done by hand in a merge, until the final review has covered it."""
    if not facts.merges or (facts.final and not facts.final.reviews.due):
        return
    known = [outcome for work in facts.work for outcome in work.tested.known]
    review = test_step(facts.policy, known).then(steps.review(FINAL))
    excuse = excuse_step([merge.commit for merge in facts.merges])
    for commit, paths in facts.merges:
        cause = (
            f"{commit.name} differs from git's own merge in {listed(paths)}, "
            "and no current final review covers it"
        )
        ways = (review, excuse._replace(exception="excuse"))
        yield Refusal("unreviewed-merge", cause, ways, commit.sha)
