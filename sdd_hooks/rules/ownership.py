"""Whether every commit is accounted for: a task's, exempt, or excused."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from sdd_hooks.model.errors import Violation
from sdd_hooks.model.file_kinds import is_set_up
from sdd_hooks.model.history import Commit
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.text import listed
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
    if not unowned.is_in_task and all(is_set_up(path) or path in unowned.notes for path in others):
        return "needs no task, since it touches only plans, their documents and the set-up"
    return ""


def check_hooks(facts: Facts) -> Iterator[Violation]:
    if dead := " and the ".join(facts.dead_hooks):
        verb = "hooks are" if len(facts.dead_hooks) > 1 else "hook is"
        yield hook_missing(f"the {dead} {verb} not installed, so commits go in unchecked")


def check_owned(facts: Facts) -> Iterator[Violation]:
    for stray in facts.unowned:
        commit = stray.commit
        if exemption(stray, facts.policy):
            continue
        if commit.is_empty and commit.stamp.damage:
            cause = f"{commit.name} is damaged: {'; '.join(commit.stamp.damage)}"
            yield Violation("bad-trailer", cause, stray, commit.sha)
            continue
        cause = f"{commit.name} belongs to no task"
        if taken := [claim for claim in stray.claims if claim.is_to_create]:
            files = listed(f"{claim.path} ({claim.task_id})" for claim in taken)
            cause = f"Sdd-No-Task cannot create what an open task is to create: {files}; {cause}"
        elif commit.stamp.no_task:
            cause = f"the policy denies Sdd-No-Task, and {commit.name} has it"
        elif commit.sha:
            cause += ": it was made without the hooks"
        yield Violation("no-task", cause, stray, commit.sha or None)


def check_merges(facts: Facts) -> Iterator[Violation]:
    """Refuse what was done by hand in a merge, until the final review has covered it."""
    for merge in facts.merges if not facts.final or facts.final.due else ():
        cause = (
            f"{merge.commit.name} differs from git's own merge in {listed(merge.paths)}, "
            "and no current final review covers it"
        )
        yield Violation("unreviewed-merge", cause, merge, merge.commit.sha)


def hook_missing(cause: str) -> Violation:
    return Violation("hook-missing", cause)


def bad_trailers(causes: Iterable[str]) -> list[Violation]:
    """Return the objections to a message that is yet to be committed."""
    return [Violation("bad-trailer", cause) for cause in causes]


def not_started(cause: str) -> Violation:
    return Violation("no-task", cause)


def strays_among(unowned: Iterable[Unowned], policy: Policy) -> list[Commit]:
    """Return the commits that need a task."""
    return [each.commit for each in unowned if not exemption(each, policy)]
