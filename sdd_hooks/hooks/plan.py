"""The `sdd-plan` hook: advice on the plans in a commit. Only one that cannot be read blocks it."""

import os

from sdd_hooks.git import repo
from sdd_hooks.git.disk import relative
from sdd_hooks.git.entry import enter
from sdd_hooks.model import steps
from sdd_hooks.model.errors import refuse_if_any
from sdd_hooks.model.step import Shell, sdd, shell
from sdd_hooks.next.printing import runnable
from sdd_hooks.plans.places import is_plan_path
from sdd_hooks.store.policy import read_policy

_MOST_LINES = 10
_SKIP = shell(Shell("SKIP=sdd-plan"), "git", "commit", gloss="if it is not meant as a plan")


def check_plans(paths: list[str]) -> int:
    enter()
    globs = read_policy().plans
    from_top = (relative(os.path.join(repo.prefix(), path)) for path in paths)
    plans = [path for path in from_top if is_plan_path(path, globs) and os.path.isfile(path)]
    if not plans:
        return 0
    from sdd_hooks.commands.plan_check import check  # most commits hold no plan

    checked, refusals = check(plans, pass_over_notes=True)
    for result in checked:
        *advice, summary = result.lines()
        print(*advice[:_MOST_LINES], summary, sep="\n")
        if advice[_MOST_LINES:]:
            print(
                "  see all:", runnable(sdd("plan", "check", *steps.from_root([result.plan.path])))
            )
    refuse_if_any(refusal._replace(next=(*refusal.next, _SKIP)) for refusal in refusals)
    return 0
