"""Whether a content was tested."""

from collections.abc import Iterable, Iterator, Sequence

from sdd_hooks.model.errors import Violation
from sdd_hooks.model.evidence import Evidence, Outcome, Run
from sdd_hooks.model.file_kinds import is_prose, is_source, is_test
from sdd_hooks.model.patterns import matches
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.task import distinct
from sdd_hooks.model.text import listed
from sdd_hooks.rules.facts import Facts, Tested

_ZERO = "zero tests is no pass"


def gather(
    stamped: Evidence, runs: Iterable[Run], red: Iterable[Outcome], policy: Policy
) -> Evidence:
    """Return what is stamped about a content, and over it each command's latest run on it."""
    latest = {outcome.command: outcome for outcome in stamped.outcomes}
    no_tests, excuse, instead_of = stamped.no_tests, stamped.excuse, stamped.instead_of
    notices = list(stamped.notices)
    for run in runs:
        if outcome := run.outcome:
            had_failed = latest.get(outcome.command, outcome).is_failure
            if outcome.is_failure:
                excuse = ""  # an excuse covers the failures that were seen, and no later one
            elif outcome.passed and had_failed:
                notices.append(f"`{outcome.command}` failed on this same content before it passed")
            if not (had_failed and outcome.ran_nothing):  # only a pass clears a failure
                latest[outcome.command] = outcome
        no_tests, excuse = run.no_tests or no_tests, run.excuse or excuse
        instead_of = run.instead_of or instead_of
    outcomes = _without_idle_runs(list(latest.values()), bool(no_tests), policy)
    return Evidence(
        outcomes,
        no_tests,
        excuse="" if all(each.passed for each in outcomes) else excuse,
        red=distinct([*stamped.red, *_red(red, outcomes)])[-1:],
        left_out=stamped.left_out,
        instead_of="" if any(each.command == instead_of for each in outcomes) else instead_of,
        notices=distinct(notices),
    )


def _without_idle_runs(
    outcomes: list[Outcome], is_waived: bool, policy: Policy
) -> tuple[Outcome, ...]:
    """Drop runs of zero tests: a filter that matched nothing is no stain on a suite that ran."""
    if not (is_waived or any(each.is_test and not each.ran_nothing for each in outcomes)):
        return tuple(outcomes)
    required = () if is_waived else policy.checks.values()
    return tuple(each for each in outcomes if not each.ran_nothing or each.command in required)


def _red(failures: Iterable[Outcome], outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Return the failures of tests. A build error was one only if that command runs tests."""
    suites = {each.command for each in outcomes if each.is_test}
    return [e._replace(is_test=True) for e in failures if e.is_test or e.command in suites]


def _is_waived(evidence: Evidence, policy: Policy) -> bool:
    return bool(evidence.no_tests) and policy.allows("no-tests")


def checks_for(paths: Sequence[str], policy: Policy) -> list[str]:
    """Return the names of the checks that a change to these paths has to pass."""
    limits = dict(policy.check_paths)
    return [
        name
        for name in policy.checks
        if name not in limits or any(matches(each, path) for each in limits[name] for path in paths)
    ]


def checks_for_others(paths: Sequence[str], policy: Policy) -> set[str]:
    """Return the commands of the checks that are for other paths: they do not vouch for these."""
    own = {policy.checks[name] for name in checks_for(paths, policy)}
    return {*policy.checks.values()} - own if paths else set()


def unchecked_source(paths: Sequence[str], policy: Policy) -> list[str]:
    """Return the source that no check names. Tests go with the code that they come with."""
    limits = [pattern for _, patterns in policy.check_paths for pattern in patterns]
    unnamed = [path for path in paths if not any(matches(each, path) for each in limits)]
    is_alone = len(unnamed) == len(paths)
    return [path for path in unnamed if is_source(path) and (is_alone or not is_test(path))]


def _needs_tests(paths: Sequence[str], policy: Policy) -> bool:
    if not paths or "test" in checks_for(paths, policy):
        return True
    if policy.check_paths:  # it has said what each part needs, so only what it forgot needs more
        return bool(unchecked_source(paths, policy))
    return not all(map(is_prose, paths))


def failures(evidence: Evidence, policy: Policy) -> list[Outcome]:
    if evidence.excuse and policy.allows("excuse"):
        return []
    return [each for each in evidence.outcomes if each.is_failure]


def lacks_tests(tested: Tested, policy: Policy) -> bool:
    evidence, others = tested.evidence, checks_for_others(tested.paths, policy)
    if any(each.is_test and each.command not in others for each in evidence.outcomes):
        return False
    return not _is_waived(evidence, policy) and _needs_tests(tested.paths, policy)


def missing_checks(tested: Tested, policy: Policy) -> list[str]:
    ran = {each.command for each in tested.evidence.outcomes}
    names = (name for name in checks_for(tested.paths, policy) if policy.checks[name] not in ran)
    return [name for name in names if name != "test" or not _is_waived(tested.evidence, policy)]


def _commands(outcomes: Iterable[Outcome]) -> str:
    return ", ".join(f"`{outcome.command}`" for outcome in outcomes)


def check_failures(facts: Facts) -> Iterator[Violation]:
    for tested in facts.tested:
        if failed := failures(tested.evidence, facts.policy):
            cause = f"{tested.name}: {_commands(failed)} failed. "
            cause += "That stands until it passes, or a file changes"
            if tested.evidence.excuse:
                cause += " (the policy denies excuses)"
            yield _violation("tests-failed", cause, tested)


def check_tested(facts: Facts) -> Iterator[Violation]:
    policy = facts.policy
    for tested in facts.tested:
        if not tested.is_required:
            continue
        if empty := [each for each in tested.evidence.outcomes if each.ran_nothing]:
            cause = f"{tested.name}: {_commands(empty)} ran no tests, and {_ZERO}"
            yield _violation("no-tests", cause, tested)
        elif lacks_tests(tested, policy) and not failures(tested.evidence, policy):
            cause = f"{tested.name} has no test run on this content{_why_untested(tested, policy)}"
            yield _violation("untested", cause, tested)


def _why_untested(tested: Tested, policy: Policy) -> str:
    if tested.evidence.no_tests:
        return ", and the policy denies --no-tests"
    why = ""
    if unread := without_counts(tested, policy):
        why = f": {_commands(unread)} printed no test counts that could be read"
    elif policy.check_paths and not checks_for(tested.paths, policy):
        why = f", and no check's `paths` has {listed(unchecked_source(tested.paths, policy))}"
    if tested.differs:
        why += f". It differs from the last run in: {listed(tested.differs)}"
    return why


def check_checks(facts: Facts) -> Iterator[Violation]:
    for tested in facts.tested:
        if missing := unrun_checks(tested, facts.policy):
            names = ", ".join(f"{name} (`{facts.policy.checks[name]}`)" for name in missing)
            cause = f"{tested.name}: these checks have not run on this content: {names}"
            yield _violation("check-missing", cause, tested)


def check_red(facts: Facts) -> Iterator[Violation]:
    policy = facts.policy
    for work in facts.work if policy.require_red else ():
        tested, evidence = work.tested, work.tested.evidence
        if work.task.is_final_fixes or not tested.paths or not _needs_tests(tested.paths, policy):
            continue
        if not (evidence.red or _is_waived(evidence, policy)):
            cause = (
                f"{tested.name} has not seen its tests fail, and the policy sets require_red. "
                "Keep the new tests, take the new code out, and record the failure"
            )
            if evidence.trial:
                cause += ". So far they pass without it: write one that needs it"
            yield _violation("red-missing", cause, tested)


def _violation(rule: str, cause: str, tested: Tested) -> Violation:
    return Violation(rule, cause, tested, tested.task.head_sha if tested.task else None)


def of_run(outcome: Outcome, how: str = "failed") -> list[Violation]:
    """Return the objection to one run that has just ended, if it did not pass."""
    if outcome.passed:
        return []
    if outcome.ran_nothing:
        return [Violation("no-tests", f"`{outcome.command}` ran no tests, and {_ZERO}")]
    return [Violation("tests-failed", f"`{outcome.command}` {how}")]


def not_red() -> Violation:
    cause = "--red expects a test to fail, and none did. Write the failing test first"
    return Violation("red-missing", cause)


def no_test_command(cause: str) -> Violation:
    return Violation("check-missing", cause)


def without_counts(tested: Tested, policy: Policy) -> list[Outcome]:
    """Return the runs that may have been meant as tests, of a content that has none."""
    return [each for each in tested.evidence.outcomes if each.command not in policy.checks.values()]


def unrun_checks(tested: Tested, policy: Policy) -> list[str]:
    """Return the missing checks, less those for which `untested` speaks: the test, or all."""
    missing = missing_checks(tested, policy) if tested.is_required else []
    if missing and lacks_tests(tested, policy):
        return [name for name in missing if name != "test" and tested.evidence.outcomes]
    return missing


def suffices(tested: Tested, policy: Policy) -> bool:
    """Tell whether the rules on runs have nothing against the content."""
    facts = Facts(policy, contents=[tested])
    return not any(any(rule(facts)) for rule in (check_failures, check_tested, check_checks))
