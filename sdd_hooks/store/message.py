"""A commit message on its way through the commit-msg hook."""

import re
from collections.abc import Iterator, Sequence

from sdd_hooks.model import steps
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.step import Word
from sdd_hooks.store import stamps, trailers
from sdd_hooks.store.trailers import BLANK, Trailer

_LONGEST_REPEATED = 200
_SCISSORS = re.compile(r"(?m)^\S+ -{24} >8 -{24}\r?$")


class Message(NamedTuple):
    body: list[str]  # the user's lines, comments included
    theirs: list[str]  # the user's trailer lines
    ours: list[Trailer]
    below_scissors: str
    text: list[str]  # the lines of the body that will outlast git's clean-up

    @property
    def subject(self) -> str:
        return self.text[0] if self.text else ""

    def as_flags(self) -> list[Word]:
        """Return the flags with which `git commit` would write it again, less our trailers."""
        text = _paragraphs_of(self.text, self.theirs)
        if len(text) > _LONGEST_REPEATED:
            return ["-m", steps.MESSAGE]
        return [word for paragraph in text.split("\n\n") for word in ("-m", paragraph)]

    def with_trailers(self, lines: Sequence[str]) -> str:
        """Return the message with one last paragraph: the user's trailers, then these."""
        body = "\n".join(self.body).rstrip(BLANK)
        return _paragraphs_of([body], [*self.theirs, *lines]) + "\n" + self.below_scissors


def _paragraphs_of(*blocks: Sequence[str]) -> str:
    return "\n\n".join(filter(None, map("\n".join, blocks)))


def split(content: str, comment: str | None = None) -> Message:
    """Take a message apart. `comment` starts the lines that git will strip, if it will any."""
    cut = _SCISSORS.search(content)
    end = cut.start() if cut else len(content)
    lines = [line.removesuffix("\r") for line in content[:end].split("\n")]
    paragraphs = _find_paragraphs(lines, comment)
    is_ours = dict(_find_trailers(lines, paragraphs))
    prose = ([lines[n] for n in paragraph if n not in is_ours] for paragraph in paragraphs)
    text = _paragraphs_of(*prose).split("\n")
    our_lines = "".join(f"{lines[number]}\n" for number, ours in is_ours.items() if ours)
    has_words = any(line and not line.startswith("Signed-off-by:") for line in text)
    return Message(
        body=[line for number, line in enumerate(lines) if number not in is_ours],
        theirs=[lines[number] for number, ours in is_ours.items() if not ours],
        ours=trailers.unfold(trailers.join(our_lines).split("\n")[:-1]),
        below_scissors=content[end:],
        text=text if has_words else [],
    )


def _find_paragraphs(lines: list[str], comment: str | None) -> list[list[int]]:
    """Return the line numbers of each paragraph that git will keep."""
    paragraphs: list[list[int]] = [[]]
    for number, line in enumerate(lines):
        if not line.strip(BLANK):
            paragraphs.append([])
        elif not (comment and line.startswith(comment)):
            paragraphs[-1].append(number)
    return [paragraph for paragraph in paragraphs if paragraph]


def _find_trailers(lines: list[str], paragraphs: list[list[int]]) -> Iterator[tuple[int, bool]]:
    """Yield the number of each line that belongs in the last paragraph, and whether it is ours."""
    for position, paragraph in enumerate(paragraphs):
        block = [lines[number] for number in paragraph]
        is_block = position > 0 and trailers.is_trailer_block(block)
        # Git reads the last paragraph only, so credits hidden by a later one are moved down.
        moves = is_block and (position == len(paragraphs) - 1 or any(map(_must_be_seen, block)))
        ours = False
        for number, line in zip(paragraph, block, strict=True):
            if line[0] not in BLANK:
                key = trailers.key_of(line) or ""
                ours = key.lower() in stamps.CANONICAL or (is_block and stamps.is_ours(key))
            if ours or moves:
                yield number, ours


def _must_be_seen(line: str) -> bool:
    key = (trailers.key_of(line) or "").lower()
    return key.endswith("-by") or stamps.is_ours(key)
