"""A self-contained prompt for each role, made from the plan, history and the ledger."""

from collections.abc import Sequence

from sdd_hooks.agents.briefs import budget, template
from sdd_hooks.agents.briefs.markup import estimate_tokens
from sdd_hooks.agents.briefs.material import find_material
from sdd_hooks.agents.briefs.reply_form import STATUS_FORMAT, reply_form
from sdd_hooks.agents.briefs.sections import Sections
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import BOTH, STAGES, WORKERS
from sdd_hooks.rules.judge import Gate
from sdd_hooks.state.task_list import TaskList

ROLES = (*WORKERS, *STAGES, BOTH)
DEFAULT_MAX_TOKENS = 40_000


class Brief(NamedTuple):
    role: str
    task_id: str
    text: str
    tokens: int  # an estimate
    left_out: tuple[str, ...]  # files whose diff, and sections whose text, is not there in full
    notices: tuple[str, ...] = ()  # for whoever hands the brief out
    token: str = ""  # what a reviewer's reply is held to


def compose(
    task_list: TaskList,
    role: str,
    name: str | None = None,
    *,
    max_tokens: int = DEFAULT_MAX_TOKENS,
    problems: Sequence[str] = (),
    lessons: Sequence[str] = (),
    driven: bool = False,
) -> Brief:
    """Return a role's brief. If `driven`, the caller commits.

    `problems`, and the `lessons` of tasks that history does not have yet, are for workers.
    """
    material = find_material(task_list, role, name)
    layout, notices = template.load(material)
    sections = Sections(material, problems, driven, lessons)
    if material.role not in WORKERS and not material.diff.edits:
        refusals = (each for each in material.violations(Gate.REVIEW) if each.rule == "undelivered")
        notices += tuple(f"{each.message}, so no review can pass it" for each in refusals)
    token = "" if material.role in WORKERS else material.reviews.token
    reply = reply_form(material.stages, token) if token else STATUS_FORMAT

    def render(values: dict[str, str]) -> str:
        return f"{template.fill(layout, values)}\n\n## Your reply\n\n{reply}"

    text, left_out = budget.fit(render, sections, max_tokens)
    if (tokens := estimate_tokens(text)) > max_tokens:
        notices += (
            f"the brief is about {tokens:,} tokens, over the budget of {max_tokens:,}: "
            "its instructions, the task's text, findings and exceptions are never cut",
        )
    return Brief(material.role, material.task.task_id, text, tokens, left_out, notices, token)
