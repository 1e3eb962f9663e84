"""A next command as a value, and the one place that turns it into a line for the shell."""

import re

from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import quote

PROGRAM = "sdd-hooks"


class Blank(NamedTuple):
    """A word that the user fills in."""

    hint: str
    lead: str = ""  # what the word begins with, as a trailer's key


def unfilled(text: str) -> str:
    """Return the placeholder, if the text is a Blank as it was printed."""
    found = re.fullmatch(r"(?:[\w-]+=|(?:fix|Sdd-[\w-]+): )?(<[A-Za-z][\w .,-]*>)", text.strip())
    return found[1] if found else ""


class Shell(NamedTuple):
    """Text that is shell syntax already."""

    text: str


Word = str | Blank | Shell

# Stamped commands run at the root, so a user in a subdirectory needs this flag to repeat one.
FROM_ROOT = Shell("--from-root")


class Step(NamedTuple):
    """One shell line: commands that each run if the one before succeeded."""

    commands: tuple[tuple[Word, ...], ...]
    exception: str = ""  # which departure from the rules it makes, if any
    gloss: str = ""  # what it does, in a few words, where that is not plain
    by_hand: "Step | None" = None  # what a person is told to do next in its place

    def glossed(self, gloss: str) -> "Step":
        return self._replace(gloss=gloss)

    def then(self, *later: "Step | None") -> "Step":
        steps = [self, *filter(None, later)]
        exception = next((step.exception for step in steps if step.exception), "")
        gloss = "; then ".join(step.gloss for step in steps if step.gloss)
        return Step(tuple(words for step in steps for words in step.commands), exception, gloss)

    def after(self, first: "Step | None") -> "Step":
        return first.then(self) if first else self

    def with_words(self, *words: Word) -> "Step":
        """Return the step with more words at the end of its last command."""
        return self._replace(commands=(*self.commands[:-1], (*self.commands[-1], *words)))

    def calls(self, verb: str) -> bool:
        """Tell whether it ends with this command of ours."""
        return self.commands[-1][:2] == (PROGRAM, verb)

    def render(self, program: str = PROGRAM, *, in_subdirectory: bool = False) -> str:
        """Return the line to paste. `program` is the shell text that starts sdd-hooks."""
        lines = []
        for first, *rest in self.commands:
            words = [_spell(word) for word in rest if word != FROM_ROOT or in_subdirectory]
            lines.append(" ".join([program if first == PROGRAM else _spell(first), *words]))
        return " && ".join(lines)


def _spell(word: Word) -> str:
    if isinstance(word, Blank):
        return f'"{word.lead}<{word.hint}>"'
    return word.text if isinstance(word, Shell) else quote(word)


def shell(*words: Word, exception: str = "", gloss: str = "") -> Step:
    return Step((words,), exception, gloss)


def sdd(*words: Word, exception: str = "", gloss: str = "") -> Step:
    return shell(PROGRAM, *words, exception=exception, gloss=gloss)
