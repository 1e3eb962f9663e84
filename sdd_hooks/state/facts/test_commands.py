"""Which commands test the project: the policy's, the branch's own, or the one that we detect."""

import os
from collections.abc import Iterable, Sequence

from sdd_hooks.model.evidence import Outcome
from sdd_hooks.model.ledger import KnownCommand
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import command_line
from sdd_hooks.rules import evidence
from sdd_hooks.state.branch import Branch


class Command(NamedTuple):
    argv: tuple[str, ...]
    line: str  # as it is stamped
    folder: str = ""  # from the root
    is_test: bool = False  # it is known to be one, whatever it prints
    junit: tuple[str, ...] = ()
    is_the_projects: bool = False  # its policy names it, or we detected it


def stamped_form(line: str) -> str:
    """Return a shell line as a trailer has it: on one line, with no secret or home directory."""
    from sdd_hooks.store.masking import mask

    masked = mask(line, {"HOME": os.path.expanduser("~")})
    return masked if masked.isprintable() else command_line(["sh", "-c", masked])


def with_stamped_checks(policy: Policy, seen: Iterable[Outcome | None] = ()) -> Policy:
    """Return the policy, with its commands spelled as runs and trailers spell them.

    A command that is among those `seen` is in that form already, which spares a hook the masking.
    """
    known = {outcome.command for outcome in seen if outcome}
    lines = policy.checks.items()
    return policy._replace(checks={k: v if v in known else stamped_form(v) for k, v in lines})


def policy_as_run(branch: Branch) -> Policy:
    return with_stamped_checks(branch.policy, (run.outcome for run in branch.ledger.runs))


def of_policy(policy: Policy, names: Iterable[str] | None = None) -> list[Command]:
    lines = {name: policy.checks[name] for name in (policy.checks if names is None else names)}
    return [
        Command(
            ("sh", "-c", line), stamped_form(line), is_test=name == "test", is_the_projects=True
        )
        for name, line in lines.items()
    ]


def of_branch(branch: Branch) -> list[Command]:
    """Return the test commands that were run on this branch, the latest last."""
    uid = branch.started and branch.started.uid
    ran = (run.outcome for run in branch.ledger.runs if run.task_uid == uid)
    known = branch.state.commands or [KnownCommand(e.command) for e in ran if e and e.can_repeat]
    return [Command(("sh", "-c", line), line, "", True, junit) for line, junit in known]


def detected(paths: Sequence[str] = ()) -> list[Command]:
    from sdd_hooks.runners.detection import propose

    line = propose(paths or None).get("test")
    return [Command(("sh", "-c", line), line, is_test=True, is_the_projects=True)] if line else []


def for_tests(branch: Branch, paths: Sequence[str] = ()) -> list[Command]:
    """Return the commands that may test the work, the best first.

    A typed one may run only a part, so it serves only where the project's own cannot.
    """
    others = evidence.checks_for_others(paths, policy_as_run(branch))
    typed = {each.line: each for each in reversed(of_branch(branch)) if each.line not in others}
    own = [e._replace(junit=typed.pop(e.line, e).junit) for e in of_project(branch, paths)]
    return [*own, *typed.values()]


def of_project(branch: Branch, paths: Sequence[str] = ()) -> list[Command]:
    """Return the project's own test command for work on these paths, if it has one."""
    others = evidence.checks_for_others(paths, policy_as_run(branch))
    named = of_policy(branch.policy, {"test"} & branch.policy.checks.keys())
    found = [each for each in named if each.line not in others] or detected(paths)
    return [each for each in found if each.line not in others]
