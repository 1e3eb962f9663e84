"""One subagent's turn: its brief, what is made of its reply, and the news for the controller.

The readers of replies are slow to import, so a dispatch does without them.
"""

import os
import time
from hashlib import sha256

from sdd_hooks.agents.briefs import compose
from sdd_hooks.agents.briefs.markup import paragraphs, section
from sdd_hooks.agents.briefs.reply_form import STATUS_FORMAT, reply_form
from sdd_hooks.agents.programs.events import TRIGGER
from sdd_hooks.commands import start
from sdd_hooks.model import steps
from sdd_hooks.model.errors import RefusedError, StopError
from sdd_hooks.model.review import STAGES, actor_for
from sdd_hooks.model.text import one_line, plural, shown
from sdd_hooks.next import test_ways
from sdd_hooks.next.due import what_is_due
from sdd_hooks.next.printing import runnable
from sdd_hooks.next.task_due import Due
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store.dispatches import Dispatch

_MAX_TOKENS = 20_000  # a prompt of this size is known to arrive whole in each program
_MOST_MOVES = 5
_MOST_QUOTED = 600  # characters
_AGAIN = f"Dispatch `{TRIGGER}` again."


def take_up() -> tuple[TaskList, Due]:
    """Start, advance or go to the task that is next, and return what is due on it."""
    task_list, due = _as_it_stands()
    for _ in range(_MOST_MOVES):
        if not _is_a_move(task_list, due):
            break
        if due.place:
            os.chdir(due.place.folder)
        else:
            start.take_up(task_list, due)
        task_list, due = _as_it_stands()
    return task_list, due


def _as_it_stands() -> tuple[TaskList, Due]:
    (branch := Branch.open()).require_settled()
    task_list = TaskList.of(branch)
    return task_list, what_is_due(task_list)


def _is_a_move(task_list: TaskList, due: Due) -> bool:
    """Tell whether the step only leads to the work: to its task, or to its worktree."""
    if due.place:
        return bool(due.place.folder)
    branch = task_list.branch
    return bool((due.to_start or due.closes) and branch.repo.branch) and not branch.is_trunk


def begin(
    task_list: TaskList, now: Due, addition: str, *, runs_no_hooks: bool
) -> tuple[str, Dispatch]:
    """Return the subagent's prompt, and what must be known when it ends."""
    assert now.step and now.reviews
    branch, task_id, tag = task_list.branch, now.reviews.task.task_id, os.urandom(6).hex()
    brief = compose(task_list, now.role, task_id, max_tokens=_MAX_TOKENS)
    parts = [f"Your worktree is {shown(branch.repo.root)}: use no other. (Dispatch {tag})"]
    if now.role not in STAGES:
        if not now.step.calls("brief"):
            lead = "The work below is begun. See that it is sound, and then take this step:"
            parts.append(section("What is left to do", runnable(now.step), lead, "sh"))
        if runs_no_hooks:
            lead = "Git runs no hooks in your shell. So after your last commit, test the work with:"
            run = runnable(test_ways.test_step(branch, now.reviews.task))
            parts.append(section("Your commits run no tests", run, lead, "sh"))
        parts.append(section("From the controller", addition, "It adds to the brief below."))
    at_work = Dispatch(now.role, task_id, tag, brief.token, _digest(branch), time.time(), "")
    return paragraphs(*parts, brief.text), at_work


def _digest(branch: Branch) -> str:
    """Return what changes with HEAD or any file, but for plans and what test runs write."""
    work = sorted(
        (path, state)
        for path, state in branch.working_tree.content.files.items()
        if not (path in branch.ledger.outputs or branch.history.is_paperwork(path))
    )
    return sha256(ascii((branch.repo.head, branch.repo.branch, work)).encode()).hexdigest()


def why_unreadable(at_work: Dispatch, reply: str) -> str:
    """Return what to tell a subagent whose reply cannot be taken as it is written."""
    from sdd_hooks.agents.replies.implementer import read_status
    from sdd_hooks.agents.replies.reviewer import read_review

    if at_work.role not in STAGES:
        return "" if read_status(reply).status else f"Your reply has no status. {STATUS_FORMAT}"
    stages = (at_work.role,)
    reviews = TaskList.of(Branch.open()).under_review(at_work.role, at_work.task_id)
    try:
        (verdict,) = read_review(reply, stages, tuple(each.stage for each in reviews.rejections))
    except RefusedError as error:
        why = str(error)
    else:
        if not (verdict.passed and any(each.blocks for each in verdict.findings)):
            return ""
        why = "it passes the work, and yet has a critical or important finding"
    return f"Your review cannot be recorded: {why}. {reply_form(stages, at_work.token)}"


def end(at_work: Dispatch, reply: str) -> tuple[str, bool]:
    """Act on the reply. Return the news, and whether the work has come any further."""
    is_changed = _digest(Branch.open()) != at_work.tree
    try:
        if at_work.role not in STAGES:
            news, is_progress = _of_work(at_work, reply), is_changed
        elif is_changed:
            why = "HEAD or a file changed during the review. That change is left as it is"
            news, is_progress = f"{at_work.task_id} has no verdict: {why}.", False
        else:
            news, is_progress = _of_review(at_work, reply), True
    except StopError as error:
        news, is_progress = f"{at_work.task_id}: nothing was recorded: {_short(str(error))}.", False
    try:
        task_list, now = _as_it_stands()
    except StopError as error:
        return f"{news} Stop, and tell the user: {_short(str(error))}.", is_progress
    task_id = now.reviews and now.reviews.task.task_id
    is_due_again = (now.role, task_id) == (at_work.role, at_work.task_id)
    if at_work.role in STAGES:
        return f"{news} {way_on(task_list, now)}", is_progress and not is_due_again
    return f"{news} {way_on(task_list, now)}", is_progress or not is_due_again


def _of_work(at_work: Dispatch, reply: str) -> str:
    from sdd_hooks.agents.replies.implementer import read_status
    from sdd_hooks.agents.work_reports import last_words, take_report

    said = read_status(reply)
    turned_down = take_report(said, at_work.role, "" if said.status else last_words(reply))
    status = said.status or "no status"
    return f"{at_work.task_id} {at_work.role}: {status}. {turned_down}".strip()


def _of_review(at_work: Dispatch, reply: str) -> str:
    from sdd_hooks.agents.verdicts import record_reply

    role, task_id = at_work.role, at_work.task_id
    _, stamp = record_reply(
        reply, (role,), task_id, actor_for(role, task_id), witnessed=at_work.token
    )
    (verdict,) = stamp.verdicts
    what = "the final review" if verdict.is_final else f"{task_id} {role} review"
    if verdict.passed:
        return f"{what} passed."
    return f"{what} failed, with {plural(len(verdict.findings), 'finding')}."


def way_on(task_list: TaskList, now: Due) -> str:
    """Tell the controller to dispatch again, or what to put to its user."""
    if now.role or _is_a_move(task_list, now):
        return _AGAIN
    if not now.step:
        return "Nothing is left to do. Stop, and report."
    line = runnable(now.step)
    if now.reviews and (question := now.reviews.open_question):
        is_ours = not (question.revise_plan or now.reviews.dispute)
        if question.is_checkpoint:
            return (
                f"{_short(question.text)}\nStop. The user must run, in their own terminal: {line}"
            )
        who = "Answer from the plan, or else ask the user" if is_ours else "Put it to the user"
        return f"It asks: {_short(question.text)}\n{who}. Then run `{line}`, and dispatch again."
    if now.reviews and now.reviews.capped:
        return f"It is at the review cap. Stop: the user must rule, with `{line}`."
    if now.step.calls("finish"):
        return f"The plan is done. Stop, and report: `{line}` is for the user."
    if task_list.branch.is_trunk:
        return f"This is trunk. Run `{runnable(steps.NEW_BRANCH)}`, and dispatch again."
    return f"No subagent can take the next step: `{line}`. Run it, or else ask the user."


def _short(text: str) -> str:
    text = one_line(text)
    return text if len(text) <= _MOST_QUOTED else f"{text[:_MOST_QUOTED]}..."
