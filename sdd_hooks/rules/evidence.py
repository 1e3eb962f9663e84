"""Whether a content was tested."""

from collections.abc import Iterable, Iterator, Sequence

from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.evidence import Evidence, Outcome, Run
from sdd_hooks.model.file_kinds import is_source, is_test
from sdd_hooks.model.patterns import matches
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.step import Blank, Step, sdd
from sdd_hooks.model.task import distinct
from sdd_hooks.model.text import listed
from sdd_hooks.rules.facts import Facts, Tested, Work

_PROSE = (".md", ".rst")


def gather(
    stamped: Evidence, runs: Iterable[Run], red: Iterable[Outcome], policy: Policy
) -> Evidence:
    """Return what is stamped about a content, and over it each command's latest run on it."""
    latest = {outcome.command: outcome for outcome in stamped.outcomes}
    no_tests, excuse = stamped.no_tests, stamped.excuse
    for run in runs:
        if run.outcome:
            latest[run.outcome.command] = run.outcome
            if run.outcome.is_failure:
                excuse = ""  # an excuse covers the failures that were seen, and no later one
        no_tests, excuse = run.no_tests or no_tests, run.excuse or excuse
    outcomes = _without_idle_runs(list(latest.values()), bool(no_tests), policy)
    if all(each.passed for each in outcomes):
        excuse = ""
    last_red = distinct([*stamped.red, *_red(red, outcomes)])[-1:]
    return Evidence(outcomes, no_tests, excuse, last_red, stamped.left_out)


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


def test_step(policy: Policy, known: Sequence[Outcome], *flags: str) -> Step:
    """Return the command that would give evidence, from the policy or from what has been run."""
    usable = [each for each in known if each.is_test and not each.ran_nothing]
    if "test" in policy.checks or any(each.command in policy.checks.values() for each in usable):
        return steps.RUN_CHECKS.with_words(*flags)
    last = next((each.command for each in reversed(usable) if each.can_repeat), None)
    return steps.run(last, *flags).after(steps.RUN_CHECKS if policy.checks and not flags else None)


def _counted(tested: Tested, run: Step) -> Step:
    return run.after(tested.before).then(tested.after)


def _excepted(tested: Tested, reason: Step) -> Step:
    return _counted(tested, reason).after(tested.leave)


def _contents(facts: Facts) -> list[Tested]:
    return [*(work.tested for work in facts.work), *facts.contents]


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
    return not all(path.lower().endswith(_PROSE) for path in paths)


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


def check_failures(facts: Facts) -> Iterator[Refusal]:
    for tested in _contents(facts):
        if failed := failures(tested.evidence, facts.policy):
            cause = f"{tested.name}: {_commands(failed)} failed. "
            cause += "That stands until it passes, or a file changes"
            if tested.evidence.excuse:
                cause += " (the policy denies excuses)"
            again = steps.in_turn([steps.run(each.command) for each in failed])
            ways = (_counted(tested, again), _excepted(tested, steps.EXCUSE_FAILURES))
            yield Refusal("tests-failed", cause, ways, tested.commit)


def check_tested(facts: Facts) -> Iterator[Refusal]:
    policy = facts.policy
    for tested in _contents(facts):
        if not tested.is_required:
            continue
        waive = _excepted(tested, steps.WAIVE_TESTS)
        if empty := [each for each in tested.evidence.outcomes if each.ran_nothing]:
            cause = f"{tested.name}: {_commands(empty)} ran no tests, and zero tests is no pass"
            ways = (_counted(tested, steps.run(None)), waive)
            yield Refusal("no-tests", cause, ways, tested.commit)
        elif lacks_tests(tested, policy) and not failures(tested.evidence, policy):
            cause, others = _why_untested(tested, policy)
            run = _counted(tested, _test_step_for(tested, policy))
            yield Refusal("untested", cause, (run, *others, waive), tested.commit)


def _test_step_for(tested: Tested, policy: Policy) -> Step:
    others = checks_for_others(tested.paths, policy)
    own = {name: line for name, line in policy.checks.items() if line not in others}
    known = [each for each in tested.known if each.command not in others]
    return test_step(policy._replace(checks=own), known)


def _why_untested(tested: Tested, policy: Policy) -> tuple[str, list[Step]]:
    cause, evidence = f"{tested.name} has no test run on this content", tested.evidence
    if evidence.no_tests:
        return f"{cause}, and the policy denies --no-tests", []
    unread = [each for each in evidence.outcomes if each.command not in policy.checks.values()]
    if unread and not tested.uncommitted:
        cause += f": {_commands(unread)} printed no test counts that could be read"
        junit = sdd("run", "--junit", Blank("report.xml"), "--", Blank("test command"))
        return cause, [_counted(tested, junit)]
    if policy.check_paths and not checks_for(tested.paths, policy):
        cause += f", and no check's `paths` has {listed(unchecked_source(tested.paths, policy))}"
    if tested.differs:
        cause += f". It differs from the last run in: {listed(tested.differs)}"
    return cause + _in_the_way(tested), []


def _in_the_way(tested: Tested) -> str:
    if not tested.uncommitted:
        return ""
    return (
        f". Tests would see what is not committed in: {listed(tested.uncommitted)}. Commit what "
        "belongs to the work. Delete the rest, have git ignore it, or stash it "
        "(`git stash pop` brings it back)"
    )


def check_checks(facts: Facts) -> Iterator[Refusal]:
    policy = facts.policy
    for tested in _contents(facts) if policy.checks else ():
        missing = missing_checks(tested, policy) if tested.is_required else []
        if missing and lacks_tests(tested, policy):  # `untested` speaks for the test, or for all
            missing = [name for name in missing if name != "test" and tested.evidence.outcomes]
        if missing:
            names = ", ".join(f"{name} (`{policy.checks[name]}`)" for name in missing)
            cause = f"{tested.name}: these checks of the policy have not run on this content: "
            step = _counted(tested, steps.in_turn([steps.run(policy.checks[n]) for n in missing]))
            yield Refusal(
                "check-missing", cause + names + _in_the_way(tested), (step,), tested.commit
            )


def check_red(facts: Facts) -> Iterator[Refusal]:
    policy = facts.policy
    for work in facts.work if policy.require_red else ():
        tested, evidence = work.tested, work.tested.evidence
        if work.task.is_final_fixes or not tested.paths or not _needs_tests(tested.paths, policy):
            continue
        if not (evidence.red or evidence.no_tests):
            cause = (
                f"{tested.name} has not seen its tests fail, and the policy sets require_red. "
                "Keep the new tests, take the new code out, and record the failure"
            )
            if evidence.trial:
                cause += ". So far they pass without it: write one that needs it"
            red = test_step(policy, tested.known, "--red").then(tested.after)
            ways = (*_ways_to_prove(work), red, _excepted(tested, steps.WAIVE_TESTS))
            yield Refusal("red-missing", cause, ways, tested.commit)


def _ways_to_prove(work: Work) -> list[Step]:
    from sdd_hooks.signals.settings import changes_code_and_tests  # a passing hook need not load it

    if work.take_up or work.tested.evidence.trial or not changes_code_and_tests(work.tested.paths):
        return []
    return [steps.PROVE if work.task.commits[-1].sha else steps.PROVE.with_words("--uncommitted")]
