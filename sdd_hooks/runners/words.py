"""Split a shell line into words, remembering where each character came from."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_PIECE = re.compile(
    r"""(?P<gap>[\s;&|<>()]+)
      | "\$\(printf\ '(?P<printf>(?:[^']|'"\$HOME"')*+)'\)"  # as model.text.quote writes it
      | '(?P<single>[^']*+)'
      | \$'(?P<ansi>(?:[^'\\]|\\.)*+)'
      | "(?P<double>(?:[^"\\]|\\.)*+)"
      | (?P<bare>\\.|.)""",
    re.VERBOSE | re.DOTALL,
)
_CHARACTER = {
    "printf": re.compile(r"\\[0-7]{3}|.", re.DOTALL),
    "single": re.compile(r".", re.DOTALL),
    "ansi": re.compile(r"\\?.", re.DOTALL),
    "double": re.compile(r"""\\["$`\\]|.""", re.DOTALL),
    "bare": re.compile(r"\\?.", re.DOTALL),
}


class Character(NamedTuple):
    start: int  # in the line, with the backslash that escapes it
    end: int
    quoting: str  # a key of _CHARACTER

    @property
    def expands(self) -> bool:
        return self.quoting in ("bare", "double") and self.end - self.start == 1


class Word(NamedTuple):
    text: str  # without quotes and escapes; variables are left as they are written
    characters: list[Character]


def split(line: str) -> Iterator[Word]:
    """Yield the words of a shell line. A quote that is never closed is an ordinary character."""
    text: list[str] = []
    characters: list[Character] = []
    for piece in _PIECE.finditer(line + " "):
        kind = str(piece.lastgroup)
        if kind != "gap":
            for found in _CHARACTER[kind].finditer(line, *piece.span(kind)):
                text.append(chr(int(found[0][1:], 8)) if len(found[0]) == 4 else found[0][-1])
                characters.append(Character(*found.span(), kind))
        elif text:
            yield Word("".join(text), characters)
            text, characters = [], []
    if text:
        yield Word("".join(text), characters)
