"""What must hold before any agent is started. All that is wrong is said at once."""

from textwrap import shorten

from sdd_hooks.agents.drive import agent_commands, children, commit_work, uncommitted
from sdd_hooks.agents.drive.journal import Journal
from sdd_hooks.agents.drive.log import Log
from sdd_hooks.agents.drive.route import DriveOptions
from sdd_hooks.agents.programs import presets
from sdd_hooks.commands import run as running
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal, refuse_if_any
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.review import BOTH, STAGES, WORKERS
from sdd_hooks.model.step import Blank, Shell, Step, sdd, shell
from sdd_hooks.next import ways_out
from sdd_hooks.rules import evidence
from sdd_hooks.rules.facts import Facts
from sdd_hooks.rules.judge import Gate
from sdd_hooks.state import plan_choice
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts.test_commands import of_policy
from sdd_hooks.state.task_list import TaskList, require_started
from sdd_hooks.store import hook_detection
from sdd_hooks.store.policy import read_policy

_LINES_QUOTED = 15


def choose_agents(task_list: TaskList, options: DriveOptions) -> dict[str, str]:
    # Stop if it is in doubt which plan is meant. A branch with tasks of its own needs none.
    if not (options.plan or task_list.branch.started or task_list.branch.history.tasks_here):
        plan_choice.choose_plan(task_list.branch, command=steps.DRIVE)
    reviewers = (BOTH, *STAGES[1:]) if options.one_reviewer else STAGES
    roles = reviewers if options.reviews_only else (*WORKERS, *reviewers)
    return agent_commands.for_roles(roles, options.agent, read_policy())


def warnings(agents: dict[str, str]) -> list[str]:
    return [*filter(None, map(presets.warning_for, dict.fromkeys(agents.values())))]


def check_agents(agents: dict[str, str], again: Step = steps.DRIVE) -> list[Refusal]:
    ways = (again.with_words("--agent", Blank("command")),)
    return [
        Refusal("could-not-run", f"the agent `{shorten(line, 80)}` cannot start: {why}", ways)
        for line in dict.fromkeys(agents.values())
        if (why := agent_commands.why_unusable(line))
    ]


def check_repository(branch: Branch, options: DriveOptions) -> list[Refusal]:
    refusals = []
    if not branch.repo.head:
        first = shell("git", "commit", "--allow-empty", "-m", "chore: begin")
        refusals.append(Refusal("could-not-run", "the repository has no commit yet", (first,)))
    if branch.is_trunk and not options.allow_trunk:
        cause = f"{branch.repo.branch} is trunk, and drive commits to the branch that it is on"
        ways = (steps.NEW_BRANCH, sdd("drive", "--allow-trunk"))
        refusals.append(Refusal("on-trunk", cause, ways))
    refusals += check_hooks(branch)
    if not options.reviews_only and "test" not in branch.policy.checks:
        refusals.append(_no_test_command(branch))
    return refusals


def check_hooks(branch: Branch) -> list[Refusal]:
    dead = hook_detection.dead_hooks(branch.repo, hook_detection.COMMIT_STAGES)
    return ways_out.refusals(Facts(branch.policy, dead_hooks=dead), Gate.STAGE, branch)


def _no_test_command(branch: Branch) -> Refusal:
    cause = f"drive runs the tests itself, so it needs `test` under [checks] in {POLICY_FILE}"
    checks, path = read_policy().checks, f"{branch.repo.root}/{POLICY_FILE}"
    if "test" in checks:
        cause += f", which had none when {require_started(branch).task_id} was started"
        return evidence.no_test_command(cause).with_ways(steps.RELOAD)
    append = shell("printf", r'\n[checks]\ntest = "%s"\n', Blank("test command"), Shell(">>"), path)
    append = append.glossed("add your test command to the policy")
    way = steps.edit(path) if checks else append
    return evidence.no_test_command(cause).with_ways(
        way.then(steps.RELOAD if branch.started else None)
    )


def stop_for(refusals: list[Refusal]) -> None:
    if any(each.rule == "could-not-run" for each in refusals):
        error = CannotRunError("")
        error.refusals = tuple(refusals)
        raise error
    refuse_if_any(refusals)


def check_baseline(branch: Branch, journal: Journal, log: Log, timeout: float) -> None:
    """See that the checks pass beforehand, so that a failure is the task's. Nothing is recorded."""
    with log.step("baseline") as step, step.open("output.log") as output:
        commands = of_policy(branch.policy)
        with uncommitted.noting_outputs(journal, branch.repo), children.tied_to_us(journal):
            results = [running.perform(command, output, timeout) for command in commands]
        # A new project has no tests until its first task writes them.
        failed = [each for each in results if each.outcome.is_failure]
        step.outcome = ", ".join(map(commit_work.failure, failed)) or "passed"
    by_hand = steps.start(log.task_id).then(sdd("brief", "implementer"))
    refusals = []
    for each in failed:
        more = f" before any work on {log.task_id}. Mend that first, or do this task by hand"
        more += "".join(f"\n    {line}" for line in each.tail.splitlines()[-_LINES_QUOTED:])
        (found,) = evidence.of_run(each.outcome, "timed out" if each.timed_out else "failed")
        refusals.append(found.with_ways(shell(Shell(each.outcome.command)), by_hand, more=more))
    refuse_if_any(refusals)
