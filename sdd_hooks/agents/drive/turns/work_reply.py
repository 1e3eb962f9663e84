"""What follows from a worker's reply: its job is returned, a person is asked, or it is asked."""

from sdd_hooks.agents.briefs.markup import section
from sdd_hooks.agents.drive.journal import RETURNED, Job, Journal
from sdd_hooks.agents.drive.log import Console
from sdd_hooks.agents.drive.route import started_task
from sdd_hooks.agents.drive.turns.failures import Failure, Remedy, VoidError
from sdd_hooks.agents.replies.implementer import read_status
from sdd_hooks.agents.work_reports import last_words, note_concerns, question_in, widen_scope
from sdd_hooks.commands import amend as amending
from sdd_hooks.model.task import distinct
from sdd_hooks.model.text import one_line
from sdd_hooks.state.branch import Branch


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


def take(text: str, agent: str, journal: Journal, console: Console) -> tuple[str, str]:
    """Act on the reply to the journal's job. Return its status, and the gist of it."""
    said, job = read_status(text), journal.notes.job
    assert job
    task = started_task(Branch.open())
    if turned_down := widen_scope(said.scope_requests):
        console.note(turned_down)
    job = job._replace(subject=job.subject or one_line(said.subject), agent=agent)
    if not (said.status or task.open_question) and job.last_words is None:
        journal.save(job=job._replace(last_words=last_words(text)), heard=None)
        return "no status", said.detail
    both = distinct([job.last_words, None if said.status else last_words(text)])
    unsaid, job = " ".join(filter(None, both)), job._replace(last_words=None)
    note_concerns(said, job.role)
    if task.open_question:  # with `sdd-hooks ask`
        pass
    elif question := question_in(said, unsaid, job.role):
        amending.ask(question, revise_plan=said.revise_plan)
    elif not (said.status or job.role != "implementer" or job.work or task.work):
        journal.save(job=job, heard=None)
        why = f"it changed nothing, and gave no status even when asked: {unsaid or '(no reply)'}"
        raise VoidError(Failure(why, Remedy.A_PERSON))
    else:
        _tell_the_reviewer(said.status, unsaid, job.role)
        job = job._replace(phase=RETURNED)
    journal.save(job=job, heard=None)
    return said.status or ("no status" if job.phase == RETURNED else "NEEDS_CONTEXT"), said.detail


def _tell_the_reviewer(status: str, unsaid: str, role: str) -> None:
    """Pass on the last words of a worker that had to be asked for its status."""
    if unsaid or not status:
        how = "a status only" if status else "no status, even"
        words = f"Its last words: {unsaid}" if unsaid else "It said nothing."
        amending.note_concern(f"The {role} gave {how} when asked again. {words}")
