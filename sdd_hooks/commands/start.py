"""`start`, `stop` and `advance`: taking up a task, and leaving it."""

from collections.abc import Sequence
from contextlib import suppress

from sdd_hooks.commands.stamping import masked
from sdd_hooks.git import commits, refs, trunk
from sdd_hooks.git.refs import DETACHED
from sdd_hooks.model import steps
from sdd_hooks.model.errors import StopError, UsageError
from sdd_hooks.model.history import Mark
from sdd_hooks.model.ledger import BranchState, Ledger, StartedTask
from sdd_hooks.model.review import actor_for
from sdd_hooks.model.scope import Addition
from sdd_hooks.model.step import shell
from sdd_hooks.model.text import one_line
from sdd_hooks.next import ways_out
from sdd_hooks.next.task_due import Due
from sdd_hooks.next.ways_out import require_allowed
from sdd_hooks.rules.judge import Gate
from sdd_hooks.state import ranges, targets
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import branch_facts
from sdd_hooks.state.targets import Target
from sdd_hooks.state.task_list import TaskList, names_final, no_task
from sdd_hooks.state.typist import require_a_person
from sdd_hooks.store import ledger


def start(
    name: str,
    *,
    plan_path: str | None = None,
    files: Sequence[str] = (),
    title: str = "",
    base: str | None = None,
    onto: str | None = None,
    actor: str | None = None,
) -> None:
    with Branch.editing() as branch:
        branch.require_settled()
        if onto:
            _assume_base(branch, onto)
        target = targets.find(branch, name, plan_path, files, one_line(title))
        if names_final(name):
            known = branch_facts.for_final_fixes(target.task_list)
            ways_out.require(known, Gate.FINAL_REVIEW, branch)
        else:
            known = branch_facts.for_starting(target.task_list, target.uid, adopts=bool(base))
            ways_out.require(known, Gate.START, branch)
            _require_checkpoints_passed(target)
        _take_up(target, _state_with(target, files, base, onto, actor), onto)


def _require_checkpoints_passed(target: Target) -> None:
    """Leave it to a person to begin a task ahead of a checkpoint that comes before it."""
    task_list, before = target.task_list, list[str]()
    for entry in task_list.to_do:
        assert entry.planned
        if task_list.uid_for(entry.planned) == target.uid:
            earlier = task_list.planned[: task_list.planned.index(entry)]
            if waiting := [each.task_id for each in earlier if each.task_id in before]:
                require_a_person(f"go past the checkpoint {waiting[0]}", steps.start(waiting[0]))
            return
        is_answered = entry.task and any(each.answer for each in entry.task.questions)
        if task_list.is_checkpoint(entry.planned) and not is_answered:
            before.append(entry.task_id)


def hand_out(name: str, plan_path: str, actor: str) -> tuple[Branch, BranchState]:
    """Return the branch, and the state in which another worktree starts the task.

    The gate is this worktree's. Here the plan comes into use, and no task stays started.
    """
    with Branch.editing() as branch:
        branch.require_settled()
        target = targets.find(branch, name, plan_path, (), "")
        known = branch_facts.for_starting(target.task_list, target.uid, adopts=False)
        ways_out.require(known, Gate.START, branch)
        state = _state_with(target, actor=actor)
        branch.save(state._replace(started=None))
        return branch, state._replace(stopped=())


def _assume_base(branch: Branch, onto: str) -> None:
    """Have this command work as if --onto were set. It is kept only if the command succeeds."""
    found = trunk.look_up(branch.repo, onto, branch.repo.branch)
    if found.is_missing or branch.repo.branch in (None, found.name):
        cause = f"--onto {onto!r} must name another branch, and HEAD must be on a branch"
        raise UsageError(cause, shell("git", "branch", "--all"))
    branch.repo.config[trunk.onto_key(branch.name)] = onto


def _own_base(branch: Branch) -> str:
    """Return the name of the branch's base, if that was given or is other than trunk."""
    where, base = branch.repo, branch.trunk
    is_given = trunk.onto_key(branch.name) in where.config
    is_own = is_given or base != ranges.find_trunk(where, where.branch, branch.policy.trunk)
    return base.name if is_own and where.branch not in (None, base.name) else ""


def _keep_base(branch: Branch, onto: str | None) -> None:
    """Keep a base other than trunk, since `git push -u` will replace the branch's upstream."""
    config, key, name = branch.repo.config, trunk.onto_key(branch.name), branch.trunk.name
    if not onto and (key in config or not (branch.started and branch.started.onto)):
        return
    refs.set_setting(key, onto or str(branch.trunk))
    # Work is merged into it, so it is not to be judged against trunk once it is checked out.
    if trunk.is_long_lived(name) and trunk.onto_key(name) not in config:
        refs.set_setting(trunk.onto_key(name), name)


def _take_up(target: Target, state: BranchState, onto: str | None = None) -> None:
    branch = target.task_list.branch
    branch.save(state, _less_deleted_branches(branch, _stopped_on_trunk(branch, target.uid)))
    _keep_base(branch, onto)


def _state_with(
    target: Target,
    files: Sequence[str] = (),
    base: str | None = None,
    onto: str | None = None,
    actor: str | None = None,
) -> BranchState:
    """Return the branch's state once the task is started."""
    branch = target.task_list.branch
    started, state = targets.as_started(target, actor), branch.state
    started = started._replace(title=masked(started.title), actor=masked(started.actor))
    if is_new := not (branch.started and branch.started.uid == target.uid):
        state = _state_on_entering(target, started)
    if is_new or onto:
        started = started._replace(onto=_own_base(branch))
    if base:
        started = started._replace(base=_earlier_base(branch, started, base))
    started = _with_files(branch, started, files)
    return state._replace(started=started, began=state.began or started.base)


def _stopped_on_trunk(branch: Branch, uid: str) -> Ledger:
    """Return the ledger with the task stopped on trunk, if it was started there before here."""
    whole = branch.ledger
    for name, state in whole.branches.items():
        if state.started and state.started.uid == uid and name == branch.trunk.name:
            return whole._replace(branches=whole.branches | {name: _left(state)})
    return whole


def _left(state: BranchState) -> BranchState:
    return state._replace(started=None, stopped=(*state.stopped, *filter(None, [state.started])))


def _closed(task_list: TaskList) -> BranchState:
    """Return the state with no task started. What only a review's record will carry is kept."""
    state, reviews = task_list.branch.state, task_list.started
    has_more = state.started and (state.started.questions or state.started.concerns)
    return _left(state) if has_more and reviews and reviews.due else state._replace(started=None)


def _with_files(branch: Branch, started: StartedTask, files: Sequence[str]) -> StartedTask:
    scope = started.scope
    extra = [Addition(path, "named at start") for path in files if path not in scope.given]
    if extra and (stated := targets.as_stated(branch, started, extra)):
        extra = stated
    elif extra:
        what, way = "adding files to a task", steps.start(started.task_id)
        require_allowed(started.policy, "scope-add", what, way)
    if any(map(targets.is_wide, files)):
        way = steps.start(started.task_id).with_words("--files", steps.FILE)
        require_allowed(started.policy, "scope-add", "a task to name folders or globs", way)
    return started._replace(scope=scope._replace(additions=(*scope.additions, *extra)))


def _less_deleted_branches(branch: Branch, whole: Ledger) -> Ledger:
    """Drop branches that are gone. Every hook reads the ledger, so it must not grow."""
    alive = {DETACHED, branch.name}
    alive.update(refs.local_branches() if whole.branches.keys() - alive else ())
    return whole._replace(branches={k: state for k, state in whole.branches.items() if k in alive})


def _state_on_entering(target: Target, started: StartedTask) -> BranchState:
    task_list, plan = target.task_list, target.plan
    branch, state = task_list.branch, _closed(task_list)
    if plan and started.plan_copy == ledger.plan_copy_name(plan):
        ledger.write_plan_copy(branch.repo, plan)
    if plan and (plan.path != state.plan or not state.plan_copy):
        copy = ledger.write_plan_copy(branch.repo, task_list.outset or plan)
        ticked = tuple(task_list.ticked_at_outset)
        state = state._replace(plan=plan.path, ticked=ticked, plan_copy=copy)
    stopped = tuple(each for each in state.stopped if each.uid != target.uid)
    return state._replace(stopped=stopped)


def _earlier_base(branch: Branch, started: StartedTask, revision: str) -> Mark:
    """Return the base that was asked for, or the present one if that comes first."""
    if branch.repo.empty_tree.startswith(revision) and len(revision) >= 7:
        return Mark()
    commit = refs.resolve_commit(revision)
    if not commit:
        raise UsageError(f"--base {revision} is not a commit", steps.LOG)
    if not branch.repo.head or commits.merge_base(branch.repo.head, [commit]) != commit:
        raise UsageError(f"--base {revision} is not an ancestor of HEAD", steps.LOG)
    present = started.base.sha
    if not present or commits.merge_base(commit, [present]) == present:
        return started.base
    return commits.mark(commit)


def stop() -> str | None:
    """Leave the started task, and return its id if there is one. No file and no commit changes."""
    with Branch.editing() as branch:
        if not branch.started:
            return None
        task_id = branch.started.task_id
        with suppress(StopError):  # `stop` is the way out of a plan that cannot be read
            task_id = TaskList.of(branch).in_hand().task.task_id
        branch.save(_left(branch.state))
        return task_id


def advance(actor: str | None = None) -> str | None:
    """Close the task in hand and start the next. Return the id of the one that was closed."""
    with Branch.editing() as branch:
        branch.require_settled()
        task_list = TaskList.of(branch)
        ways_out.require(branch_facts.for_advancing(task_list), Gate.ADVANCE, branch)
        if task_list.to_do:
            target = targets.planned(task_list, task_list.to_do[0].task_id)
            _take_up(target, _state_with(target, actor=actor))
        elif branch.started:
            branch.save(_closed(task_list))
        elif not (task_list.shown or task_list.final):
            raise no_task(branch, None)
        return task_list.started.task.task_id if task_list.started else None


def take_up(task_list: TaskList, due: Due, *, for_agents: bool = True) -> None:
    """Take a step that only closes a task or starts one."""
    branch, plan, task_id = task_list.branch, task_list.plan, due.to_start
    is_new = not (due.reviews and due.reviews.task.commits)
    role = "implementer" if is_new and not names_final(task_id) else "fixer"
    actor = actor_for(role, task_id) if for_agents and task_id else None
    if due.closes and not (task_id and plan and plan.path != branch.state.plan):
        advance(actor)
        return
    if task_list.is_fixing_the_branch:
        stop()  # it is due again once this task is done
    entry = task_list.named(task_id)
    start(task_id, plan_path=plan.path if plan and entry and entry.planned else None, actor=actor)
    if Branch.open().started == branch.started:  # two plans each have a task of this name
        ways_out.require(branch_facts.for_ending(task_list), Gate.FINAL_REVIEW, branch)
