"""A Markdown file's outline: its prose apart from its code, its headings and its list items."""

import re
import unicodedata
from typing import NamedTuple

from sdd_hooks.model.plan import Doubt
from sdd_hooks.plans.fences import blank_code, indent

# Structure and paths are read from the start of a line. The task's text keeps all of it.
MAX_PROSE_CHARS = 4000
_STRUCTURE_CHARS = 80
_SPACES = re.compile("[\u00a0\u2002-\u200a\u202f\u3000]")
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]|\x1b\\[[0-9;]*m")


class Heading(NamedTuple):
    start: int  # lines count from 0
    level: int
    text: str


class Item(NamedTuple):
    start: int
    end: int


class Passage(NamedTuple):
    """Lines as written, and again with code, comments and front matter blanked out."""

    lines: list[str]
    prose: list[str]

    def cut(self, start: int, end: int) -> "Passage":
        return Passage(self.lines[start:end], self.prose[start:end])

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip("\n")


class Document(NamedTuple):
    body: Passage
    headings: list[Heading]
    items: list[Item]
    front_matter: list[str]
    doubts: list[Doubt]


def parse_document(text: str) -> Document:
    text = _SPACES.sub(" ", _INVISIBLE.sub("", text))
    lines = [line.rstrip() for line in re.split(r"\r\n?|\n", text)]
    front_matter = _front_matter(lines)
    lines[: len(front_matter)] = [""] * len(front_matter)
    prose = [unicodedata.normalize("NFC", line[:MAX_PROSE_CHARS]) for line in lines]
    prose, doubts = blank_code(prose)
    return Document(Passage(lines, prose), *_outline(prose), front_matter, doubts)


def passage_of(text: str) -> Passage:
    """Return a field of a record as prose. It needs no outline."""
    lines = text.split("\n")
    prose = [unicodedata.normalize("NFC", line[:MAX_PROSE_CHARS]) for line in lines]
    return Passage(lines, blank_code(prose)[0])


def _front_matter(lines: list[str]) -> list[str]:
    start = next((number for number, line in enumerate(lines) if line), 0)
    if lines[start] in ("---", "+++") and lines[start] in lines[start + 1 :]:
        block = lines[: lines.index(lines[start], start + 1) + 1]
        settings = (line for line in block[start + 1 :] if line and not line.startswith("#"))
        if re.match(r"[\w\"' -]+[:=]", next(settings)):
            return block
    return []


def _outline(prose: list[str]) -> tuple[list[Heading], list[Item]]:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero", {"maxNesting": 2 * _STRUCTURE_CHARS})
    parser.enable(["heading", "lheading", "hr", "list"]).disable(["inline", "text_join"])
    starts = (re.sub(r"^(#{2,6})(?=[^#\s])", r"\1 ", line[:_STRUCTURE_CHARS]) for line in prose)
    headings, items = [], []
    for token in parser.parse("\n".join(starts)):
        start, end = token.map or (0, 0)
        if token.type == "list_item_open":
            items.append(Item(start, end))
        elif token.type == "heading_open" and _is_meant_as_heading(prose[start:end]):
            text = prose[start].strip().lstrip("#")
            if text.rstrip("#").endswith(" "):
                text = text.rstrip("#")
            headings.append(Heading(start, int(token.tag[1]), text.strip()))
    return headings, items


def _is_meant_as_heading(lines: list[str]) -> bool:
    """Tell a heading from indented text, and from a paragraph that runs into a `---` rule."""
    if len(lines) == 1:
        return indent(lines[0]) < 4 and lines[0].lstrip().startswith("#")
    return len(lines) == 2 and lines[1].strip() not in ("-", "--", "---")
