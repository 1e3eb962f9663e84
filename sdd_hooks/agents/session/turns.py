"""Whose turn it is in a session, and what that subagent and its controller are told."""

import os
import re
import time
from os.path import realpath

from sdd_hooks.agents.briefs import compose
from sdd_hooks.agents.briefs.markup import paragraphs, section
from sdd_hooks.agents.programs import module_of, roles
from sdd_hooks.agents.programs.events import AGAIN, TRIGGER, Answer, Event
from sdd_hooks.agents.session import intent
from sdd_hooks.commands import start
from sdd_hooks.commands.status import counts, counts_line
from sdd_hooks.git.disk import relative
from sdd_hooks.model import steps
from sdd_hooks.model.errors import UsageError
from sdd_hooks.model.review import BOTH, FINAL, TASK_STAGES, WORKERS
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import listed, one_line, shown, start_of
from sdd_hooks.next import test_ways
from sdd_hooks.next.due import what_is_due
from sdd_hooks.next.printing import runnable
from sdd_hooks.next.task_due import Due
from sdd_hooks.state import plan_choice, task_scope
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store.dispatches import Dispatch

_MAX_TOKENS = 20_000  # a prompt of this size is known to arrive whole in each program
_MOST_MOVES = 5
_MOST_QUOTED = 600  # characters


def take_up(addition: str, cwd: str) -> tuple[TaskList, Due]:
    """Start, advance or go to the task that is next, and return what is due on it."""
    task_list, due = as_it_stands()
    plan = _plan_named(task_list, addition, cwd)
    if plan and not (task_list.plan and realpath(plan) == realpath(task_list.plan.path)):
        if task_list.unfinished:
            other = task_list.unfinished[0].task_id
            raise UsageError(
                f"{shown(plan)} must wait, as {other} of other work is unfinished on this branch. "
                "Ask the user whether to go on with that, or on another branch",
                steps.STATUS,
            )
        task_list, due = as_it_stands(plan)
    for _ in range(_MOST_MOVES):
        if not _is_a_move(task_list, due):
            break
        if due.place:
            os.chdir(due.place.folder)
        else:
            start.take_up(task_list, due)
        task_list, due = as_it_stands()
    return task_list, due


def _plan_named(task_list: TaskList, addition: str, cwd: str) -> str | None:
    """Return the plan on a `Plan:` line or, before any work is begun, the one that is mentioned."""
    named = {relative(path): is_it for path, is_it in intent.files_named(addition, cwd).items()}
    branch = task_list.branch
    found = [path for path in named if named[path]]
    if named and not (found or branch.started or branch.history.tasks_here):
        found = [plan.path for plan in plan_choice.open_plans(branch) if plan.path in named]
    if found and found[0].startswith("..") and branch.repo.main_worktree:
        return relative(os.path.abspath(found[0]), branch.repo.main_worktree)
    return found[0] if len(found) == 1 else None


def as_it_stands(plan: str | None = None) -> tuple[TaskList, Due]:
    (branch := Branch.open()).require_settled()
    task_list = (
        TaskList(branch, plan_choice.read(branch.repo, plan)) if plan else TaskList.of(branch)
    )
    return task_list, what_is_due(task_list)


def is_our_business(meant: set[str]) -> bool:
    """Tell whether work of these kinds is what the plan has due."""
    task_list, now = as_it_stands()
    if now.role:
        kind = "fix" if now.role in WORKERS else "review"
        return bool(meant & {"task", kind})
    return "task" in meant and bool(now.reviews or plan_choice.open_plans(task_list.branch))


def _is_a_move(task_list: TaskList, due: Due) -> bool:
    """Tell whether the step only leads to the work: to its task, or to its worktree."""
    if due.place:
        return bool(due.place.folder)
    branch = task_list.branch
    return bool((due.to_start or due.closes) and branch.repo.branch) and not branch.is_trunk


def begin(task_list: TaskList, now: Due, addition: str, event: Event) -> tuple[Answer, Dispatch]:
    """Return how the subagent is to be started, and what must be known when it ends."""
    assert now.step and now.reviews
    branch, task, tag = task_list.branch, now.reviews.task, os.urandom(6).hex()
    role = BOTH if branch.policy.one_reviewer and now.role == TASK_STAGES[0] else now.role
    brief = compose(task_list, role, task.task_id, max_tokens=_MAX_TOKENS)
    parts = [f"Your worktree is {shown(branch.repo.root)}: use no other. (Dispatch {tag})"]
    if role in WORKERS:
        if not now.step.calls("brief"):
            lead = "The work below is begun. See that it is sound, and then take this step:"
            parts.append(section("What is left to do", runnable(now.step), lead, "sh"))
        if event.runs_no_hooks:
            lead = "Git runs no hooks in your shell. So after your last commit, test the work with:"
            run = runnable(test_ways.test_step(branch, task))
            parts.append(section("Your commits run no tests", run, lead, "sh"))
        parts.append(section("From the controller", addition, "It adds to the brief below."))
    agents = roles.named(role, branch.policy)[: max(now.reviews.cycles.total(), 1)]
    model, remark = _model_for(agents[-1].strip(), event.program) if agents else ("", "")
    maker = f"{event.program} {model or event.model}".strip()
    found, place = state_of_work(branch, task), _place(task_list, task.task_id)
    at_work = Dispatch(role, task.task_id, tag, brief.token, found, time.time(), place, maker)
    label = f"{place}: {at_work.title}"
    answer = Answer(prompt=paragraphs(*parts, brief.text), is_for_review=role not in WORKERS)
    return answer._replace(label=label, model=model, screen=remark and f"{label} {remark}"), at_work


def _model_for(agent: str, program: str) -> tuple[str, str]:
    """Return the model to ask for, and what to tell the person if `[agents]` wants another."""
    preset, known = roles.PRESET.fullmatch(agent), module_of(program).HOOKS.models
    is_ours = preset and preset[1] == program
    wanted = (preset[2] or "") if preset and is_ours else ""
    model = found[0] if known and (found := re.search(known, wanted)) else ""
    if is_ours and model == wanted:
        return model, ""
    return model, (
        f"runs on {model or 'the model that this session gives it'}. [agents] names "
        f"{one_line(agent) if preset else 'a command'}, which only `sdd-hooks drive` can start"
    )


def _place(task_list: TaskList, task_id: str) -> str:
    names = [each.task_id for each in task_list.planned]
    if task_id not in names:
        return "whole branch" if task_id == FINAL else task_id
    return f"task {names.index(task_id) + 1}/{len(names)}"


def state_of_work(branch: Branch, task: Task) -> dict[str, str]:
    """Return HEAD and the changed files, less plans, what runs write, and the person's notes."""
    tree = branch.working_tree
    notes = {*tree.untracked}
    if not task.is_final_fixes:  # whose scope is everything
        notes -= {*task_scope.allowed(branch.repo, branch.policy, task, [*notes])}
    return {"": f"{branch.tip} {branch.name}"} | {
        path: state
        for path, state in tree.content.files.items()
        if not (path in notes or path in branch.ledger.outputs or branch.history.is_paperwork(path))
    }


def way_on(task_list: TaskList, now: Due, told: str = "") -> str:
    """Tell the controller to dispatch again, or what to put to its user."""
    if now.role or _is_a_move(task_list, now):
        return AGAIN
    is_planless = not (task_list.plan or task_list.shown or now.place)
    if (is_planless or not now.step) and (plans := plan_choice.open_plans(task_list.branch)):
        return (
            f"These plans have tasks left: {listed([each.path for each in plans])}. Ask the "
            f"user if it is not clear which is meant. Then dispatch `{TRIGGER}` with a second "
            "line `Plan: PATH`."
        )
    if is_planless:
        return "There is no plan in the usual places. Name one on a second line: `Plan: PATH`."
    if not now.step:
        return f"Nothing is left to do. Stop, and report. {_counts(task_list)}".strip()
    line = runnable(now.step)
    if now.reviews and (question := now.reviews.open_question):
        is_ours = not (question.revise_plan or now.reviews.dispute)
        if question.is_checkpoint:
            return f"{short(question.text)}\nStop. The user must run, in their own terminal: {line}"
        who = "Answer from the plan, or else ask the user" if is_ours else "Put it to the user"
        asked = "" if short(question.text) in told else f"It asks: {short(question.text)}"
        return f"{asked}\n{who}. Then run `{line}`, and dispatch again."
    if now.reviews and now.reviews.capped:
        return f"It is at the review cap. Stop: the user must rule, with `{line}`."
    if now.step.calls("finish"):
        done = f"The plan is done. Stop, and report: `{line}` is for the user."
        return f"{done} {_counts(task_list)}".strip()
    if task_list.branch.is_trunk:
        return f"This is trunk. Run `{runnable(steps.NEW_BRANCH)}`, and dispatch again."
    return f"No subagent can take the next step: `{line}`. Run it, or else ask the user."


def short(text: str) -> str:
    return start_of(one_line(text), _MOST_QUOTED)


def _counts(task_list: TaskList) -> str:
    return counts_line(counts(task_list.branch))
