"""What must hold before any agent is started. All that is wrong is said at once."""

from sdd_hooks.agents.briefs.subject import WORKERS
from sdd_hooks.agents.drive import agent_commands, commit_work
from sdd_hooks.agents.drive.journal import Journal
from sdd_hooks.agents.drive.log import Log
from sdd_hooks.agents.drive.route import Orders, require_plan
from sdd_hooks.commands import run as running
from sdd_hooks.model.errors import CannotRunError, Refusal, refuse_if_any
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.review import STAGES
from sdd_hooks.model.text import quote
from sdd_hooks.rules.file_kinds import is_litter
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList, require_started
from sdd_hooks.store import hook_detection, worktree
from sdd_hooks.store.policy import read_policy

_LINES_QUOTED = 15


def choose_agents(task_list: TaskList, orders: Orders) -> dict[str, str]:
    if not orders.plan:
        require_plan(task_list)
    roles = STAGES if orders.reviews_only else (*WORKERS, *STAGES)
    return agent_commands.cast(roles, orders.agent, read_policy())


def check_agents(agents: dict[str, str]) -> list[Refusal]:
    steps = ('sdd-hooks drive --agent "<command>"',)
    return [
        Refusal("could-not-run", f"the agent `{line}` cannot start: {why}", steps)
        for line in dict.fromkeys(agents.values())
        if (why := agent_commands.why_unusable(line))
    ]


def check_repository(branch: Branch, orders: Orders) -> list[Refusal]:
    refusals = []
    if not branch.repo.head:
        first = 'git commit --allow-empty -m "chore: begin" --trailer "Sdd-No-Task: first commit"'
        refusals.append(Refusal("could-not-run", "the repository has no commit yet", (first,)))
    if branch.repo.branch == branch.trunk.name and not orders.allow_trunk:
        cause = f"{branch.repo.branch} is trunk, and drive commits to the branch that it is on"
        steps = ('git switch -c "<branch>"', "sdd-hooks drive --allow-trunk")
        refusals.append(Refusal("on-trunk", cause, steps))
    refusals += check_hooks(branch)
    if not orders.reviews_only and "test" not in branch.policy.checks:
        refusals.append(_no_test_command(branch))
    return refusals


def check_hooks(branch: Branch) -> list[Refusal]:
    dead = [s for s in ("pre-commit", "commit-msg") if not hook_detection.is_live(branch.repo, s)]
    cause = f"the hooks are not live ({', '.join(dead)}), so commits would go unchecked"
    return [Refusal("hook-missing", cause, ("sdd-hooks install",))] * bool(dead)


def _no_test_command(branch: Branch) -> Refusal:
    cause = f"drive runs the tests itself, so it needs `test` under [checks] in {POLICY_FILE}"
    checks, reload = read_policy().checks, ["sdd-hooks plan reload"] * bool(branch.started)
    if "test" in checks:
        cause += f", which had none when {require_started(branch).task_id} was started"
        return Refusal("check-missing", cause, tuple(reload))
    path = quote(f"{branch.repo.root}/{POLICY_FILE}")
    append = f"""printf '\\n[checks]\\ntest = "%s"\\n' "<test command>" >> {path}"""
    step = f"${{EDITOR:-vi}} {path}" if checks else append
    return Refusal("check-missing", cause, (" && ".join([step, *reload]),))


def stop_for(refusals: list[Refusal]) -> None:
    if any(each.rule == "could-not-run" for each in refusals):
        error = CannotRunError("")
        error.refusals = tuple(refusals)
        raise error
    refuse_if_any(refusals)


def check_baseline(branch: Branch, journal: Journal, log: Log, timeout: float) -> None:
    """The checks pass before the task begins, so a failure is the task's. Nothing is recorded."""
    before = worktree.snapshot(branch.repo, is_litter)
    with log.step("baseline") as step, step.open("output.log") as output:
        commands = running.policy_commands(branch.policy)
        results = [running.perform(command, output, timeout) for command in commands]
        # A new project has no tests until its first task writes them.
        failed = [each for each in results if not (each.outcome.passed or each.outcome.ran_nothing)]
        step.outcome = ", ".join(map(commit_work.failure, failed)) or "passed"
    commit_work.note_outputs(journal, before, worktree.snapshot(branch.repo, is_litter))
    by_hand = f"sdd-hooks start {log.task_id} && sdd-hooks brief implementer"
    refuse_if_any(
        Refusal(
            "tests-failed",
            f"{commit_work.failure(each)} before any work on {log.task_id}. "
            "Mend the baseline first, or do this task by hand"
            + "".join(f"\n    {line}" for line in each.tail.splitlines()[-_LINES_QUOTED:]),
            (each.outcome.command, by_hand),
        )
        for each in failed
    )
