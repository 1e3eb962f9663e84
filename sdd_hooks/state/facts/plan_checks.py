"""The checks that a plan gives a task, which must pass before that task's review."""

from sdd_hooks.model.policy import Policy
from sdd_hooks.model.task import Task
from sdd_hooks.state import plan_choice
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts.test_commands import Command, of_policy, policy_as_run, stamped_form


def _by_name(branch: Branch, task: Task) -> dict[str, str]:
    """Return the checks that the plan gave the task before any work on the plan began, by name."""
    planned = plan_choice.as_first_planned(branch, task)
    checks = planned.checks if planned else ()
    return {f"the plan's check {number}": line for number, line in enumerate(checks, 1)}


def policy_for_review(branch: Branch, task: Task) -> Policy:
    """Return the policy as run, with the task's own checks from the plan."""
    policy = policy_as_run(branch)
    own = {name: stamped_form(line) for name, line in _by_name(branch, task).items()}
    return policy._replace(checks=policy.checks | own)


def commands(branch: Branch, task: Task) -> list[Command]:
    found = of_policy(branch.policy._replace(checks=_by_name(branch, task)))
    return [each._replace(is_the_projects=False) for each in found]
