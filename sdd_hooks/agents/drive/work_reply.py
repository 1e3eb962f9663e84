"""What follows from a worker's reply: its job is returned, a person is asked, or it is asked."""

import os
import re
from collections.abc import Sequence

from sdd_hooks.agents.briefs.markup import section
from sdd_hooks.agents.drive.failures import Failure, Remedy, VoidError
from sdd_hooks.agents.drive.journal import RETURNED, Job, Journal
from sdd_hooks.agents.drive.log import Console
from sdd_hooks.agents.replies.implementer import WorkReply, read_status
from sdd_hooks.commands import amend as amending
from sdd_hooks.model.errors import RefusedError
from sdd_hooks.model.patterns import canonical
from sdd_hooks.model.scope import Addition
from sdd_hooks.model.task import distinct
from sdd_hooks.model.text import one_line
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import require_started

_MOST_QUOTED = 1000  # characters
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)")
_QUESTION = re.compile(r"\w[`'\")\]*]* ?\?(?=[\s*_\"')]|$)|？")


def reminder(job: Job) -> str:
    """Return what ends the brief of a worker that gave no status, which it is now asked for."""
    if job.last_words is None:
        return ""
    lead = (
        "You were started on this before, and stopped with no `Status:` line. The files are as you "
        "left them. Finish whatever is missing, and give your status. If you had a question, do "
        "not guess its answer: reply `NEEDS_CONTEXT` with it. These were your last words:"
    )
    return f"\n{section('Your status is missing', job.last_words or '(none)', lead)}\n"


def take(text: str, journal: Journal, console: Console) -> tuple[str, str]:
    """Act on the reply to the journal's job. Return its status, and the gist of it."""
    said, job = read_status(text), journal.notes.job
    assert job
    branch = Branch.open()
    task = branch.as_next_stamped(branch.task_of(require_started(branch)))
    _widen_scope(said.scope_requests, console)
    job = job._replace(subject=job.subject or one_line(said.subject))
    if not (said.status or task.open_question) and job.last_words is None:
        journal.save(job=job._replace(last_words=_last_words(text)), heard=None)
        return "no status", said.detail
    unsaid = " ".join(distinct([job.last_words or "", "" if said.status else _last_words(text)]))
    unsaid, was_asked, job = (
        unsaid.strip(),
        job.last_words is not None,
        job._replace(last_words=None),
    )
    if said.status == "DONE_WITH_CONCERNS":
        amending.note_concern(said.detail or f"the {job.role} has concerns, and names none")
    if task.open_question:  # with `sdd-hooks ask`
        pass
    elif question := _question(said, unsaid, job.role):
        amending.ask(question, revise_plan=said.revise_plan)
    elif not (said.status or job.role != "implementer" or job.work or task.work):
        journal.save(job=job, heard=None)
        why = f"it changed nothing, and gave no status even when asked: {unsaid or '(no reply)'}"
        raise VoidError(Failure(why, Remedy.A_PERSON))
    else:
        if was_asked and (unsaid or not said.status):
            how = "only when asked again" if said.status else "not even when asked again"
            words = f"Its last words: {unsaid}" if unsaid else "It said nothing."
            amending.note_concern(f"The {job.role} gave a status {how}. {words}")
        job = job._replace(phase=RETURNED)
    journal.save(job=job, heard=None)
    return said.status or ("no status" if job.phase == RETURNED else "NEEDS_CONTEXT"), said.detail


def _question(said: WorkReply, unsaid: str, role: str) -> str:
    """Return what only a person can settle. `unsaid` are the last words that had no status."""
    if not said.status:
        return unsaid if _QUESTION.search(unsaid) or said.revise_plan else ""
    if said.revise_plan or not said.status.startswith("DONE"):
        return said.detail or unsaid or f"the {role} says {said.status}, and gives no reason"
    return ""


def _last_words(text: str) -> str:
    words = one_line(_CODE.sub(" ", text[-20 * _MOST_QUOTED :])) or one_line(text[-_MOST_QUOTED:])
    return words if len(words) <= _MOST_QUOTED else f"...{words[-_MOST_QUOTED:]}"


def _widen_scope(requests: Sequence[Addition], console: Console) -> None:
    inside = [
        each._replace(path=canonical(path) + ("/" if path.endswith("/") else ""))
        for each in requests
        if canonical(path := each.path.removeprefix(os.getcwd() + "/"))
        if not path.startswith("/") and ".." not in path.split("/")
    ]
    if inside:
        try:
            amending.add_scope(inside, in_reply=True)
        except RefusedError as error:  # the scope rule will now send the files to a fixer
            console.note(f"A request for more scope was turned down: {error}.")
