"""The one judge. Gates differ in which rules apply, and never in how a rule decides."""

from collections.abc import Callable, Iterable
from enum import Flag, auto

from sdd_hooks.model.errors import Violation
from sdd_hooks.rules import evidence, ownership, progress, scope
from sdd_hooks.rules.facts import Facts


class Gate(Flag):
    STAGE = auto()  # the pre-commit hook, and an agent's edit
    WIP = auto()  # a commit that says it is not tested yet
    COMMIT = auto()
    REJECTION = auto()  # of a task or of the branch: it needs no test run
    REVIEW = auto()
    START = auto()
    SKIP = auto()
    ADVANCE = auto()
    FINAL_REVIEW = auto()
    FINISH = auto()
    PUSH = auto()  # to any branch but trunk, and `verify --allow-open`
    VERIFY = auto()
    REQUIRE_FINAL = auto()  # goes with one of the two above


_VERDICTS = Gate.REJECTION | Gate.REVIEW | Gate.FINAL_REVIEW
_CLOSING = Gate.ADVANCE | Gate.FINAL_REVIEW | Gate.FINISH
_TESTED = Gate.COMMIT | Gate.REVIEW | Gate.START | _CLOSING | Gate.VERIFY
_STAMPED = _TESTED | Gate.WIP | Gate.REJECTION | Gate.PUSH

# In the order in which their refusals are best dealt with.
RULES: dict[Callable[[Facts], Iterable[Violation]], Gate] = {
    ownership.check_hooks: Gate.STAGE,
    ownership.check_owned: _STAMPED,
    progress.check_undamaged: _CLOSING | Gate.PUSH | Gate.VERIFY,
    progress.check_unblocked: Gate.WIP | Gate.COMMIT | _VERDICTS | _CLOSING,
    progress.check_one_at_a_time: Gate.START,
    progress.check_unchanged: Gate.SKIP,
    scope.check_scope: Gate.STAGE | _STAMPED,
    scope.check_format: Gate.STAGE | _STAMPED,
    scope.check_delivered: Gate.REVIEW | Gate.START | Gate.ADVANCE,
    evidence.check_failures: _TESTED,
    evidence.check_tested: _TESTED,
    evidence.check_checks: _TESTED,
    evidence.check_red: _TESTED,
    progress.check_approved: _CLOSING | Gate.VERIFY,
    progress.check_plan_done: Gate.REJECTION | Gate.FINAL_REVIEW | Gate.FINISH,
    scope.check_removed: Gate.FINAL_REVIEW | Gate.FINISH | Gate.PUSH | Gate.VERIFY,
    progress.check_verdict: _VERDICTS,
    ownership.check_merges: Gate.VERIFY,
    progress.check_final_findings: Gate.VERIFY,
    progress.check_final: Gate.FINISH | Gate.REQUIRE_FINAL,
}


def judge(facts: Facts, gate: Gate) -> list[Violation]:
    """Return all that the gate's rules object to, each thing once."""
    found = (each for rule, gates in RULES.items() if gate & gates for each in rule(facts))
    return [*{(each.rule, each.message): each for each in found}.values()]
