"""Acting on an implementer's or a fixer's reply: its scope requests, concerns and question."""

import os
import re
from collections.abc import Sequence

from sdd_hooks.agents.replies.implementer import WorkReply
from sdd_hooks.commands import amend as amending
from sdd_hooks.git.disk import slashed
from sdd_hooks.model.errors import RefusedError
from sdd_hooks.model.patterns import canonical
from sdd_hooks.model.scope import Addition
from sdd_hooks.model.text import end_of, one_line
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.task_list import require_started

_MOST_QUOTED = 1000  # characters
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)")
_QUESTION = re.compile(r"\w[`'\")\]*]* ?\?(?=[\s*_\"')]|$)|？")


def take_report(said: WorkReply, role: str, unsaid: str = "") -> str:
    """Keep what the reply says for the started task. Return why a request was turned down.

    `unsaid` are the worker's last words, where it gave no status with them.
    """
    branch = Branch.open()
    is_blocked = branch.task_of(require_started(branch)).open_question  # with `sdd-hooks ask`
    note_concerns(said, role)
    if not is_blocked and (question := question_in(said, unsaid, role)):
        amending.ask(question, revise_plan=said.revise_plan)
    elif unsaid and not is_blocked:
        amending.note_concern(f"The {role} stopped with no status. Its last words: {unsaid}")
    return widen_scope(said.scope_requests)


def note_concerns(said: WorkReply, role: str) -> None:
    if said.status == "DONE_WITH_CONCERNS":
        amending.note_concern(said.detail or f"the {role} has concerns, and names none")


def last_words(text: str) -> str:
    """Return the end of a reply, on one line and without its code."""
    words = one_line(_CODE.sub(" ", text[-20 * _MOST_QUOTED :])) or one_line(text[-_MOST_QUOTED:])
    return end_of(words, _MOST_QUOTED)


def question_in(said: WorkReply, unsaid: str, role: str) -> str:
    """Return what only a person can settle."""
    if not said.status:
        return unsaid if _QUESTION.search(unsaid) or said.revise_plan else ""
    if said.revise_plan or not said.status.startswith("DONE"):
        return said.detail or unsaid or f"the {role} says {said.status}, and gives no reason"
    return ""


def widen_scope(requests: Sequence[Addition]) -> str:
    """Grant the requests for paths in the repository. Return why not, if the policy forbids."""
    inside = [
        each._replace(path=canonical(path) + ("/" if path.endswith("/") else ""))
        for each in requests
        if canonical(path := slashed(each.path).removeprefix(f"{slashed(os.getcwd())}/"))
        if not path.startswith("/") and ".." not in path.split("/")
    ]
    try:
        if inside:
            amending.add_scope(inside, in_reply=True)
    except RefusedError as error:  # the scope rule will now send the files to a fixer
        return f"A request for more scope was turned down: {error}."
    return ""
