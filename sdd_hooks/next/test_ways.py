"""The ways out for a content that lacks a run, or has failed one."""

from collections.abc import Sequence

from sdd_hooks.git.worktree import changed_besides
from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, Violation
from sdd_hooks.model.evidence import Outcome
from sdd_hooks.model.file_kinds import changes_code_and_tests
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import FINAL
from sdd_hooks.model.step import Blank, Step, sdd, shell
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import listed
from sdd_hooks.next.scope_ways import fit_to_state
from sdd_hooks.rules import evidence
from sdd_hooks.rules.facts import Tested
from sdd_hooks.scope.admission import may_state_files
from sdd_hooks.state import task_scope
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import test_commands
from sdd_hooks.state.facts.tested import in_the_way


class Preparation(NamedTuple):
    """What a run needs if it is to count."""

    uncommitted: Sequence[str] = ()  # files that a run would see, and the content lacks
    before: Step | None = None
    after: Step | None = None

    def around(self, run: Step) -> Step:
        return run.after(self.before).then(self.after)

    @property
    def explanation(self) -> str:
        if not self.uncommitted:
            return ""
        return (
            f". Tests would see what is not committed in: {listed(self.uncommitted)}. Commit what "
            "belongs to the work. Delete the rest, have git ignore it, or stash it "
            "(`git stash pop` brings it back)"
        )


def refusal(violation: Violation, tested: Tested, policy: Policy, branch: Branch | None) -> Refusal:
    """`branch` is None where only the commits are known."""
    task, preparation = tested.task, prepare(tested, branch)
    # A reason that is given while another task is started would be that task's.
    leave = (
        steps.STOP if task and branch and branch.started and not branch.is_started(task) else None
    )
    waive, excuse = (
        preparation.around(reason).after(leave)
        for reason in (steps.WAIVE_TESTS, steps.EXCUSE_FAILURES)
    )
    match violation.rule:
        case "tests-failed":
            failed = evidence.failures(tested.evidence, policy)
            again = steps.in_turn([steps.run(each.command) for each in failed])
            return violation.with_ways(preparation.around(again), excuse)
        case "no-tests":
            return violation.with_ways(preparation.around(steps.run(None)), waive)
        case "check-missing":
            lines = (policy.checks[name] for name in evidence.unrun_checks(tested, policy))
            runs = steps.in_turn([*map(steps.run, lines)])
            return violation.with_ways(preparation.around(runs), more=preparation.explanation)
        case "red-missing":
            red = _step(policy, _known(branch, task), "--red").then(preparation.after)
            return violation.with_ways(_way_to_prove(tested, branch), red, waive)
    others = evidence.checks_for_others(tested.paths, policy)
    own = {name: line for name, line in policy.checks.items() if line not in others}
    known = [each for each in _known(branch, task) if each.command not in others]
    ways = [_step(policy._replace(checks=own), known)]
    if evidence.without_counts(tested, policy) and not preparation.uncommitted:
        ways.append(sdd("run", "--junit", Blank("report.xml"), "--", steps.TEST_COMMAND))
    return violation.with_ways(*map(preparation.around, ways), waive, more=preparation.explanation)


def test_step(branch: Branch, task: Task | None = None, *flags: str) -> Step:
    """Return the command that would give evidence."""
    return _step(test_commands.policy_as_run(branch), _known(branch, task), *flags)


def step_by_history(policy: Policy, tasks: Sequence[Task]) -> Step:
    return _step(policy, [each for task in tasks for each in _known(None, task)])


def _known(branch: Branch | None, task: Task | None) -> list[Outcome]:
    """Return runs that show how the project is tested, the likeliest to be wanted last."""
    known = [each for stamp in (task.stamps if task else ()) for each in stamp.outcomes]
    if branch:
        known += (run.outcome for run in branch.ledger.runs if run.outcome and not run.red)
        detected = test_commands.detected(task.diff.paths if task else ())
        known += (Outcome(each.line, passed=True, is_test=True) for each in detected)
    return known


def _step(policy: Policy, known: Sequence[Outcome], *flags: str) -> Step:
    usable = [each for each in known if each.is_test and not each.ran_nothing]
    if "test" in policy.checks or any(each.command in policy.checks.values() for each in usable):
        return steps.RUN_CHECKS.with_words(*flags)
    last = next((each.command for each in reversed(usable) if each.can_repeat), None)
    return steps.run(last, *flags).after(steps.RUN_CHECKS if policy.checks and not flags else None)


def _way_to_prove(tested: Tested, branch: Branch | None) -> Step | None:
    is_started = branch and tested.task and branch.is_started(tested.task)
    if not is_started or tested.evidence.trial or not changes_code_and_tests(tested.paths):
        return None
    return steps.PROVE.with_words("--uncommitted") if tested.tree else steps.PROVE


def prepare(tested: Tested, branch: Branch | None) -> Preparation:
    task, is_staged = tested.task, bool(tested.tree)
    if not branch:  # a run is in history only once a record carries it
        return Preparation(after=steps.PUBLISH if task else steps.review(FINAL))
    uncommitted, before = in_the_way(branch, tested), []
    own = _own(branch, tested, uncommitted)
    is_unstated = branch.started and may_state_files(branch.task_of(branch.started))
    unstated = fit_to_state([path for path in uncommitted if path not in own])
    if branch.started and is_unstated and unstated:
        before.append(steps.state_files(branch.started.task_id, unstated))
        own += unstated
    if own and is_staged:
        named = steps.pathspecs(own, changed_besides(own))
        before.append(shell("git", "add", "--", *named, gloss="stage the rest of the work"))
    elif own and not branch.started:
        before.append(steps.start(task.task_id if task else FINAL))
    if (others := sorted({*uncommitted} - {*own})) and branch.repo.head:
        before.append(steps.stash(others, changed_besides(others)))
    commit = steps.commit(own, changed_besides(own)) if own and not is_staged else None
    return Preparation(uncommitted, steps.in_turn(before) if before else None, commit)


def _own(branch: Branch, tested: Tested, paths: Sequence[str]) -> list[str]:
    """Return those of the files that are the work in hand, which no step may set aside."""
    task = branch.task_of(branch.started) if branch.started and not tested.tree else tested.task
    if task:
        return task_scope.allowed(branch.repo, branch.policy, task, paths)
    return [path for path in paths if path in tested.paths]
