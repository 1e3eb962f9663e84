"""`review --agent`: drive's reviewers, for the stages that are due on one diff."""

from sdd_hooks.agents.drive import agent_commands, loop, preflight
from sdd_hooks.agents.drive.calls import Caller
from sdd_hooks.agents.drive.journal import sole_driver
from sdd_hooks.agents.drive.log import Console, Log
from sdd_hooks.agents.drive.route import DEFAULT_TIMEOUT
from sdd_hooks.commands import review as reviewing
from sdd_hooks.model.history import Commit
from sdd_hooks.model.review import BOTH
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store.policy import read_policy


def review(
    task_list: TaskList, roles: tuple[str, ...], task_id: str, agent: str | None, console: Console
) -> list[Commit]:
    """Have a fresh reviewer play each role in turn, up to a rejection. Return their records."""
    named = {role: "spec" if role == BOTH else role for role in roles}
    lines = agent_commands.for_roles([*named.values()], agent, read_policy())
    preflight.stop_for(preflight.check_agents(lines))
    agents, records = {role: lines[stage] for role, stage in named.items()}, []
    with sole_driver(task_list.branch.repo) as journal:
        log = Log(journal.file("logs"), console)
        log.task_id, log.place = task_id, "review"
        caller = Caller(agents, journal, log, DEFAULT_TIMEOUT)
        loop.clear_up(journal, log)
        try:
            for role in roles:
                reviewing.require_reviewable(task_list, named[role], task_id)
                caller.review(task_list, task_id, role)
                task_list = TaskList.of(Branch.open())
                records.append(task_list.branch.history.by_sha[task_list.branch.tip])
                if not records[-1].stamp.verdicts[-1].passed:
                    break
        except KeyboardInterrupt:
            loop.clear_up(journal, log)
            raise
    return records
