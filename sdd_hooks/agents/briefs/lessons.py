"""What earlier tasks found out the hard way, for those who implement later ones."""

from collections.abc import Iterator, Sequence

from sdd_hooks.agents.briefs.material import Material
from sdd_hooks.model.task import Task, distinct
from sdd_hooks.model.text import one_line

_MOST_CHARS = 1500  # of one lesson, lest it crowd out all that are older


def of(task: Task) -> Iterator[str]:
    said = [
        *(f"Q: {asked.text} A: {asked.answer}" for asked in task.questions if asked.answer),
        *(f"A person ruled: {ruling.reason}" for ruling in task.rulings),
        *(f"Concern: {concern}" for concern in task.concerns),
    ]
    for words in map(one_line, said):
        cut = words if len(words) <= _MOST_CHARS else f"{words[:_MOST_CHARS]}..."
        yield f"{task.task_id}: {cut}"


def for_brief(material: Material, more: Sequence[str]) -> tuple[str, ...]:
    """Return `more` and the other tasks' lessons, the latest first: a budget cuts the end."""
    others = (
        e.task for e in material.task_list.shown if e.task and e.task.uid != material.task.uid
    )
    return distinct([*reversed(more), *(each for task in [*others][::-1] for each in of(task))])
