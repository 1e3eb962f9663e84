"""`review --agent`: drive's reviewers, for the stages that are due on one diff."""

from sdd_hooks.agents.drive import agent_commands, loop, preflight, route
from sdd_hooks.agents.drive.journal import sole_driver
from sdd_hooks.agents.drive.log import Console, Log
from sdd_hooks.agents.drive.route import DriveOptions
from sdd_hooks.agents.drive.turns.calls import Caller
from sdd_hooks.commands import review as reviewing
from sdd_hooks.model import steps
from sdd_hooks.model.history import Commit
from sdd_hooks.model.review import stages_of
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store.policy import read_policy


def review(
    task_list: TaskList, roles: tuple[str, ...], task_id: str, agent: str | None, console: Console
) -> list[Commit]:
    """Have a fresh reviewer play each role in turn, up to a rejection. Return their records."""
    policy, records = read_policy(), []
    roles = route.roles_for(roles, DriveOptions().under(policy))
    agents = agent_commands.for_roles(roles, agent, policy)
    for warning in preflight.warnings(agents):
        console.note(f"warning: {warning}")
    preflight.stop_for(preflight.check_agents(agents, steps.review(task_id)))
    with sole_driver(task_list.branch.repo) as journal:
        log = Log(journal.file("logs"), console)
        log.task_id, log.place = task_id, "review"
        again = steps.review(task_id).with_words(*(("--agent", agent) if agent else ()))
        caller = Caller(agents, journal, log, DriveOptions(), again)
        with loop.clearing_up(journal, log):
            for role in roles:
                reviewing.require_reviewable(task_list, stages_of(role)[0], task_id)
                caller.review(task_list, task_id, role)
                task_list = TaskList.of(Branch.open())
                records.append(task_list.branch.history.by_sha[task_list.branch.tip])
                if not records[-1].stamp.verdicts[-1].passed:
                    break
    return records
