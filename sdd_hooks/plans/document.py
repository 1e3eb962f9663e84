"""A Markdown file's outline: its prose apart from its code, its headings and its list items."""

import re
import unicodedata
from typing import NamedTuple

# Structure and paths are read from the start of a line. The task's text keeps all of it.
MAX_PROSE_CHARS = 4000
_STRUCTURE_CHARS = 80
_FENCE = re.compile(r"(\s*(?:(?:[-*+]|\d{1,3}\.)\s+|<\w+>)?)(`{3,}+(?!.*`)|~{3,}+)\s*(.*)")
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


def parse_document(text: str) -> Document:
    text = _SPACES.sub(" ", _INVISIBLE.sub("", text))
    lines = [line.rstrip() for line in re.split(r"\r\n?|\n", text)]
    front_matter = _front_matter(lines)
    lines[: len(front_matter)] = [""] * len(front_matter)
    prose = [unicodedata.normalize("NFC", line[:MAX_PROSE_CHARS]) for line in lines]
    _blank_code(prose)
    return Document(Passage(lines, prose), *_outline(prose))


def indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _front_matter(lines: list[str]) -> list[str]:
    start = next((number for number, line in enumerate(lines) if line), 0)
    if lines[start] in ("---", "+++") and lines[start] in lines[start + 1 :]:
        block = lines[: lines.index(lines[start], start + 1) + 1]
        settings = (line for line in block[start + 1 :] if line and not line.startswith("#"))
        if re.match(r"[\w\"' -]+[:=]", next(settings)):
            return block
    return []


def _blank_code(prose: list[str]) -> None:
    """Blank out fences and comments. One that is never closed hides nothing."""
    nesting, unclosed = True, set[str]()
    number = 0
    while number < len(prose):
        end = None
        if (fence := _FENCE.match(prose[number])) and fence[2][0] not in unclosed:
            end = _fence_end(prose, number, fence, nesting=nesting)
            if end is None and nesting:
                nesting = False
                continue
            if end is None:
                unclosed.add(fence[2][0])
        elif prose[number].lstrip().startswith("<!--") and "<" not in unclosed:
            end = next((n for n in range(number, len(prose)) if "-->" in prose[n]), None)
            if end is None:
                unclosed.add("<")
        if end is not None:
            prose[number : end + 1] = [""] * (end + 1 - number)
        number = (number if end is None else end) + 1


def _fence_end(prose: list[str], start: int, fence: re.Match[str], *, nesting: bool) -> int | None:
    """Return the line that closes a fence.

    Plans quote Markdown that has fences as long as the outer one, which CommonMark misreads.
    """
    depth, quotes_markdown = 1, fence[3].lower() in ("markdown", "md")
    for number in range(start + 1, len(prose)):
        line = prose[number].lstrip()
        if not line.startswith(fence[2]) or indent(prose[number]) > len(fence[1].expandtabs(4)) + 3:
            continue
        if info := re.sub(r"</\w+>$", "", line).lstrip(fence[2][0]):
            opens = re.fullmatch(r" ?\w[^`]*", info) is not None
        else:
            following = prose[number + 1] if number + 1 < len(prose) else ""
            introduced = not prose[number - 1] or prose[number - 1].endswith((":", "：", ":**"))
            opens = depth == 1 and quotes_markdown and introduced and following[:1] not in "#"
        if opens and nesting and len(line) - len(info) == len(fence[2]):
            depth += 1
        elif (not info or depth > 1) and not (depth := depth - 1):
            return number
    return None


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
