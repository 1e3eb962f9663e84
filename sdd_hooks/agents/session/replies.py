"""What is made of a subagent's reply. The readers are slow to import: a dispatch does without."""

from sdd_hooks.agents.briefs.reply_form import STATUS_FORMAT, reply_form
from sdd_hooks.agents.replies.implementer import read_status
from sdd_hooks.agents.replies.reviewer import read_review
from sdd_hooks.agents.session.turns import as_it_stands, short, state_of_work, way_on
from sdd_hooks.agents.verdicts import record_reply
from sdd_hooks.agents.work_reports import last_words, question_in, take_report
from sdd_hooks.commands import review as reviewing
from sdd_hooks.git import diffs
from sdd_hooks.git.commits import tree_of
from sdd_hooks.model.errors import RefusedError, StopError
from sdd_hooks.model.review import WORKERS, Verdict, actor_for, stages_of
from sdd_hooks.model.text import listed, plural
from sdd_hooks.next.task_due import Due
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store.dispatches import Dispatch

_OUTCOMES = {"DONE": "is done", "DONE_WITH_CONCERNS": "is done, with concerns"}


def why_unreadable(at_work: Dispatch, reply: str) -> str:
    """Return what to tell a subagent whose reply cannot be taken as it is written."""
    if at_work.role in WORKERS:
        return "" if read_status(reply).status else f"Your reply has no status. {STATUS_FORMAT}"
    try:
        verdicts = _verdicts(at_work, reply)
    except RefusedError as error:
        why = str(error)
    else:
        findings = (each for verdict in verdicts for each in verdict.findings)
        if not (all(each.passed for each in verdicts) and any(each.blocks for each in findings)):
            return ""
        why = "it passes the work, and yet has a critical or important finding"
    form = reply_form(stages_of(at_work.role), at_work.token)
    return f"Your review cannot be recorded: {why}. {form}"


def _verdicts(at_work: Dispatch, reply: str) -> list[Verdict]:
    stages = stages_of(at_work.role)
    reviews = TaskList.of(Branch.open()).under_review(stages[0], at_work.task_id)
    return [*read_review(reply, stages, tuple(each.stage for each in reviews.rejections))]


def end(at_work: Dispatch, reply: str) -> tuple[str, str, bool]:
    """Act on the reply. Return its outcome, the way on, and whether the work is any further."""
    is_worker, changed, remark = at_work.role in WORKERS, "", ""
    try:
        outcome, remark = _of_work(at_work, reply) if is_worker else ("", "")
        changed = _changed(at_work)
        outcome = outcome or _of_review(at_work, reply, changed)
    except StopError as error:
        outcome = f"ended, and nothing was recorded: {short(str(error))}"
    try:
        task_list, now = as_it_stands()
    except StopError as error:
        return outcome, f"Stop, and tell the user: {short(str(error))}.", False
    way, is_due_again = f"{remark} {way_on(task_list, now, outcome)}".strip(), _is_due(at_work, now)
    if is_worker and is_due_again and outcome in _OUTCOMES.values():
        is_at_same_commit = at_work.found[""].startswith(task_list.branch.tip)
        outcome = "ended with " + ("nothing committed" if is_at_same_commit else "work left to do")
    return outcome, way, bool(is_worker and changed) or not is_due_again


def _is_due(at_work: Dispatch, now: Due) -> bool:
    kind = WORKERS if at_work.role in WORKERS else stages_of(at_work.role)[:1]
    return bool(now.reviews and now.reviews.task.task_id == at_work.task_id and now.role in kind)


def _changed(at_work: Dispatch) -> str:
    """Name what has changed since the subagent was started, if anything."""
    task_list, before = TaskList.of(branch := Branch.open()), at_work.found
    head, name = before[""].split(" ", 1)
    if name != branch.name:
        return "the branch"
    now = state_of_work(branch, task_list.reviews_of(at_work.task_id).task)
    paths = {path for path, _ in now.items() ^ before.items()}
    if "" in paths and head != branch.repo.empty_tree:
        paths |= {*diffs.between(tree_of(head), branch.head_tree)}
    return listed(sorted(paths - {""}), 5) if paths - {""} else "HEAD" if paths else ""


def _of_work(at_work: Dispatch, reply: str) -> tuple[str, str]:
    """Return the outcome, and why a request was turned down."""
    said = read_status(reply)
    unsaid = "" if said.status else last_words(reply)
    turned_down = take_report(said, at_work.role, unsaid)
    if question := question_in(said, unsaid, at_work.role):
        return f"asks: {short(question)}", turned_down
    return _OUTCOMES.get(said.status or "", "ended with no status"), turned_down


def _of_review(at_work: Dispatch, reply: str, changed: str) -> str:
    stages, task_id = stages_of(at_work.role), at_work.task_id
    actor = actor_for(at_work.role, task_id)
    if not changed:
        _, stamp = record_reply(
            reply, stages, task_id, actor, witnessed=at_work.token, agent=at_work.maker
        )
    elif changed == "the branch" or all(each.passed for each in _verdicts(at_work, reply)):
        return f"has no verdict: {changed} changed while it ran. That change is left as it is"
    else:  # what it found is kept, whatever has changed
        found = tuple(f for each in _verdicts(at_work, reply) for f in each.findings)
        rejection = Verdict(stages[0], False, "", found, is_witnessed=True)
        _, stamp = reviewing.review(stages, lambda *_: [rejection], task_id, actor, at_work.maker)
    if all(each.passed for each in stamp.verdicts):
        return "passed"
    return f"failed, {plural(sum(len(each.findings) for each in stamp.verdicts), 'finding')}"
