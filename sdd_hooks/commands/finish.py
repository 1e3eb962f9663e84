"""`finish`: is the branch ready, and does the whole suite pass on what will land."""

from sdd_hooks.commands import fold, publish
from sdd_hooks.commands.due_tests import Runner
from sdd_hooks.commands.verify import Judgement, verify
from sdd_hooks.git import refs
from sdd_hooks.model.errors import RefusedError, refuse_if_any
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.ledger import BranchState
from sdd_hooks.next import ways_out
from sdd_hooks.rules.evidence import unchecked_source
from sdd_hooks.rules.facts import Facts, Tested
from sdd_hooks.rules.judge import Gate
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import branch_facts, test_commands, tested
from sdd_hooks.state.facts.test_commands import Command, policy_as_run
from sdd_hooks.state.task_list import TaskList

_PARTLY_TESTED = (
    "the whole suite was not run, since the policy names no test command and none that we "
    "detect would run. Set `test` under [checks]"
)
_AWAITED = {"review-missing", "review-stale", "task-open", "unreviewed-merge"}


def check_ready(task_list: TaskList) -> Judgement:
    """Refuse unless all that is known here passes, and so would a plain clone."""
    branch = task_list.branch
    branch.require_settled()
    # HEAD's runs are for `test_whole`: merging trunk in may mend what failed.
    facts = branch_facts.for_finishing(task_list)._replace(contents=[])
    ways_out.require(facts, Gate.FINISH, branch)
    judgement = verified(branch)
    refuse_if_any(judgement.refusals)
    return judgement


def check_presentable(task_list: TaskList) -> bool:
    """Publish the test runs, and tell whether reviews or tasks are awaited. Refuse all else."""
    publish.publish()  # first, since its record adopts what was committed without the hooks
    branch = (task_list := TaskList.of(task_list.branch.reopened())).branch
    facts = branch_facts.for_finishing(task_list)._replace(contents=[])
    found = ways_out.refusals(facts, Gate.FINISH, branch)
    refuse_if_any(each for each in found if each.rule not in _AWAITED or not facts.has_commits)
    in_a_clone = verified(branch).refusals
    refuse_if_any(each for each in in_a_clone if each.rule not in _AWAITED)
    return bool(found or in_a_clone)


def verified(branch: Branch) -> Judgement:
    return verify(branch.repo, branch.range, Gate.VERIFY | Gate.REQUIRE_FINAL)


def test_whole(branch: Branch) -> list[str]:
    """See that the whole suite has passed on HEAD.

    Return a notice if only a part of it could be run.
    """
    branch = branch.reopened().by_committed_policy()

    def look() -> Tested:
        return tested.of_head(branch)

    def covers(commands: list[Command]) -> bool:
        """Run those that have not seen this content, and tell whether any of them ran tests."""
        ran = {each.command for each in look().evidence.outcomes}
        if due := [command for command in commands if command.line not in ran]:
            ways_out.require(branch_facts.for_testing_head(branch, again=True), Gate.COMMIT, branch)
            runner.run(branch, due)
        seen = {each.command: each for each in look().evidence.outcomes}
        if any(not (e.outcome.ran_nothing or e.outcome.command in seen) for e in runner.finished):
            untested = look()._replace(
                evidence=Evidence(), is_required=True
            )  # it saw other content
            ways_out.require(Facts(policy_as_run(branch), contents=[untested]), Gate.COMMIT, branch)
        own = (seen[command.line] for command in commands if command.line in seen)
        return any(each.is_test and not each.ran_nothing for each in own)

    runner, policy = Runner(), branch.policy
    is_whole = covers(test_commands.of_policy(policy))
    if limited := dict(policy.check_paths):  # such checks are the whole suite of their own paths
        general = test_commands.of_policy(policy, policy.checks.keys() - limited.keys())
        is_whole = covers(general) or not unchecked_source(branch.whole_diff.paths, policy)
    if not (is_whole := is_whole or covers(test_commands.detected(branch.whole_diff.paths))):
        covers(test_commands.of_branch(branch))
    found = Facts(policy_as_run(branch), contents=[look()])
    refuse_if_any(runner.explained(ways_out.refusals(found, Gate.COMMIT, branch)))
    return [] if is_whole else [_PARTLY_TESTED]


def fold_if_possible() -> list[str]:
    """Fold the branch unless it has been pushed. Return a notice if something else prevents it."""
    try:
        fold.fold(as_far_as_possible=True)
    except RefusedError as error:
        return [each.message for each in error.refusals if each.rule == "cannot-fold"]
    return []


def to_land(branch: Branch) -> tuple[str, list[str]]:
    """Return the branch's tip once folded, and notices. Of a pushed branch, a copy is folded."""
    try:
        folded = fold.fold(as_far_as_possible=True, may_copy=True)
    except RefusedError as error:
        return branch.tip, [f"the branch was not folded: {each.message}" for each in error.refusals]
    copied = f"{branch.name} has been pushed, so it stays as it is, and a folded copy is merged"
    return folded.head or branch.tip, [copied] if folded.tasks and not folded.backup else []


def close(name: str, *merged_into: str) -> None:
    """Leave no task started on the branch, and nothing further for `status` to suggest."""
    with Branch.editing() as now:
        states = dict(now.ledger.branches)
        for each in (name, *merged_into):
            tip = refs.resolve_commit("HEAD" if each == now.name else f"refs/heads/{each}") or ""
            states[each] = states.get(each, BranchState())._replace(finished=tip)
        states[name] = states[name]._replace(started=None)
        now.save(whole=now.ledger._replace(branches=states))
