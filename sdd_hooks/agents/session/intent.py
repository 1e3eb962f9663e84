"""What a controller means by a dispatch or a skill, where it does not keep to our very words."""

import os
import re

from sdd_hooks.agents.programs.events import TRIGGER

_TRIGGER = re.compile(r"(?i)sdd[-_ ]hooks[ :_]*next\b[`'\"*.]*")
_TASK = r"\b(?:task[ #-]?\d+|T\d{3})\b"
_LEAD = r"(?im)^\W*(?:you are |you're |please )?(?:an? |the )?"
_WORK = r"implement|fix|execut|carry(?:ing)? out|complet|work(?:ing)? on"
_REVIEW = r"(?:(?:spec|compliance|code|quality|final|whole-branch|senior|task)[ -])*(?:re-?)?review"
_ROLE = rf"(?:{_REVIEW}(?:er)?|implement(?:er|ation)|fix(?:er|es)?)\b"
_ON_A_TASK = re.compile(
    rf"{_LEAD}(?:(?:your (?:job|task) is to )?(?:{_WORK}|{_REVIEW}).{{0,60}}{_TASK}"
    rf"|{_TASK}(?: ?[:—]| {_ROLE}(?: *$| ?[:(—])))"
)
_ANY_REVIEW = re.compile(_LEAD + _REVIEW)
_ANY_FIX = re.compile(rf"{_LEAD}(?:fix|address).{{0,60}}\b(?:review|finding)")
_RIVALS = re.compile(r"/?(?:superpowers:)?(?:subagent-driven-development|executing-plans)\b")

LOOP = (
    f"Dispatch one fresh subagent whose prompt is `{TRIGGER}`, read the line that sdd-hooks gives "
    "when it ends, and repeat until that says to stop. A hook briefs each implementer and reviewer "
    "and records its reply. To name the plan, add a second line `Plan: PATH`."
)


def beside_the_trigger(prompt: str) -> str | None:
    """Return the rest of a prompt that has the trigger in it, and None for any other."""
    rest, count = _TRIGGER.subn("", prompt)
    return rest.strip(" \n`'\"*") if count else None


def roles_meant(description: str, prompt: str) -> set[str]:
    """Say what a prompt of the controller's own is for: a "task", a "review" or a "fix"."""
    heads = f"{description}\n{prompt.lstrip().splitlines()[0] if prompt.strip() else ''}"
    patterns = {"task": _ON_A_TASK, "review": _ANY_REVIEW, "fix": _ANY_FIX}
    return {name for name, pattern in patterns.items() if pattern.search(heads)}


def is_a_rival(skill: str) -> bool:
    """Tell whether the skill, or the typed line, starts another way to carry out a plan."""
    return bool(_RIVALS.match(skill))


def files_named(text: str, cwd: str) -> dict[str, bool]:
    """Return the files that could be plans, each with whether the text calls it the plan."""
    pattern = (
        r"(?im)^\W*plan(?: file)?[*]*:[ *`]*(.+?\.(?:md|markdown|json))\b"
        r"|([^\s`'\"(<@]+\.(?:md|markdown|json))\b"
    )
    found: dict[str, bool] = {}
    for declared, mentioned in re.findall(pattern, text):
        places = [os.path.join(folder, declared or mentioned) for folder in (cwd, os.curdir)]
        path = os.path.realpath(next(filter(os.path.isfile, places), places[-1]))
        is_prose = " " in declared and not os.path.isfile(path)
        found[path] = found.get(path, False) or bool(declared and not is_prose)
    return found
