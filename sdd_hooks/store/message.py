"""A commit message on its way through the commit-msg hook."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sdd_hooks.model.text import quote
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

    def as_flags(self) -> str:
        """The flags with which `git commit` would write this message again, less our trailers."""
        text = "\n".join([*self.text, *([""] * bool(self.theirs)), *self.theirs])
        if len(text) > _LONGEST_REPEATED:
            return '-m "<the message>"'
        return " ".join(f"-m {quote(paragraph)}" for paragraph in text.split("\n\n"))

    def with_trailers(self, lines: Sequence[str]) -> str:
        """The message with one last paragraph: the user's trailers, then these."""
        paragraphs = ("\n".join(self.body).rstrip(BLANK), "\n".join([*self.theirs, *lines]))
        return "\n\n".join(filter(None, paragraphs)) + "\n" + self.below_scissors


def split(content: str, comment: str | None = None) -> Message:
    """Take a message apart. `comment` starts the lines that git will strip, if it will any."""
    cut = _SCISSORS.search(content)
    above, below = (content[: cut.start()], content[cut.start() :]) if cut else (content, "")
    lines = [line.removesuffix("\r") for line in above.split("\n")]
    kept = [n for n, line in enumerate(lines) if not (comment and line.startswith(comment))]
    paragraphs: list[list[int]] = [[]]
    for number in kept:
        if lines[number].strip(BLANK):
            paragraphs[-1].append(number)
        elif paragraphs[-1]:
            paragraphs.append([])
    paragraphs = [paragraph for paragraph in paragraphs if paragraph]

    ours: list[int] = []
    theirs: list[int] = []
    for position, paragraph in enumerate(paragraphs):
        block = [lines[number] for number in paragraph]
        is_block = position > 0 and trailers.is_trailer_block(block)
        # Git reads the last paragraph only, so credits hidden by a later one are moved down.
        moves = is_block and (position == len(paragraphs) - 1 or any(map(_must_be_seen, block)))
        target = None
        for number, line in zip(paragraph, block, strict=True):
            if line[0] not in BLANK:
                key = trailers.key_of(line) or ""
                mine = key.lower() in stamps.CANONICAL or (is_block and stamps.is_ours(key))
                target = ours if mine else theirs if moves else None
            if target is not None:
                target.append(number)

    taken = {*ours, *theirs}
    prose = ([lines[n] for n in paragraph if n not in taken] for paragraph in paragraphs)
    text = [line for paragraph in prose if paragraph for line in ("", *paragraph)][1:]
    return Message(
        body=[line for number, line in enumerate(lines) if number not in taken],
        theirs=[lines[number] for number in theirs],
        ours=trailers.unfold([lines[number] for number in ours]),
        below_scissors=below,
        text=text if any(line and not line.startswith("Signed-off-by:") for line in text) else [],
    )


def _must_be_seen(line: str) -> bool:
    key = (trailers.key_of(line) or "").lower()
    return key.endswith("-by") or stamps.is_ours(key)
