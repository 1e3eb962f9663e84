"""A Markdown file's outline: its prose apart from its code, its headings and its list items."""

import re
import unicodedata
from itertools import pairwise

from sdd_hooks.model.plan import Doubt
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import indent

# Structure and paths are read from the start of a line. The task's text keeps all of it.
MAX_PROSE_CHARS = 4000
_STRUCTURE_CHARS = 80
_SPACES = re.compile("[\u00a0\u2002-\u200a\u202f\u3000]")
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]|\x1b\\[[0-9;]*m")
_FENCE = re.compile(r"(\s*(?:(?:[-*+]|\d{1,3}\.)\s+|<\w+>)?)(`{3,}+(?!.*`)|~{3,}+)\s*(.*)")
# The start of a numbered task in any format: what leads up to its number, and the number.
_TASK_START = re.compile(
    r"(?i)(#{1,6} \W{0,4}[^\W\d]{0,10} ?|\*\*task |[-*] \[.\]\*? \**(?:task |t)?|\s*<name>task )"
    r"([a-z]?)(\d{1,6}(?:\.\d{1,6}){0,3})(?!\d)"
)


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
    prose, doubts = _prose_of(lines)
    return Document(Passage(lines, prose), *_outline(prose), front_matter, doubts)


def passage_of(text: str) -> Passage:
    """Return a field of a record as prose. It needs no outline."""
    lines = text.split("\n")
    return Passage(lines, _prose_of(lines)[0])


def _prose_of(lines: list[str]) -> tuple[list[str], list[Doubt]]:
    return _blank_code([unicodedata.normalize("NFC", line[:MAX_PROSE_CHARS]) for line in lines])


def _front_matter(lines: list[str]) -> list[str]:
    start = next((number for number, line in enumerate(lines) if line), 0)
    if lines[start] in ("---", "+++") and lines[start] in lines[start + 1 :]:
        block = lines[: lines.index(lines[start], start + 1) + 1]
        settings = (line for line in block[start + 1 :] if line and not line.startswith("#"))
        if re.match(r"[\w\"' -]+[:=]", next(settings)):
            return block
    return []


def _outline(prose: list[str]) -> tuple[list[Heading], list[Item]]:
    from markdown_it import MarkdownIt  # slow to load, and a parsed plan is kept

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


class _Block(NamedTuple):
    start: int
    end: int  # the line after it
    is_fence: bool


class _Start(NamedTuple):
    line: int
    series: str  # the same for `### Task 1` and `### Task 2`
    number: tuple[int, ...]


def _blank_code(lines: list[str]) -> tuple[list[str], list[Doubt]]:
    """Return the lines with fences and comments blanked out, and the tasks that were in doubt.

    A fence that is left open pairs with a later one, and swallows what lies between. So if that
    is the next task, the plan is read again in pieces that no fence can cross.
    """
    blocks, is_sound = _blocks(lines)
    sure, doubts = _sure_starts(lines, blocks, is_sound=is_sound)
    if doubts:
        blocks = [
            block._replace(start=start + block.start, end=start + block.end)
            for start, end in pairwise([0, *sure, len(lines)])
            for block in _blocks(lines[start:end])[0]
        ]
    prose = list(lines)
    for start, end, _ in blocks:
        prose[start:end] = [""] * (end - start)
    return prose, [Doubt(line + 1, lines[line].strip(), bool(prose[line])) for line in doubts]


def _sure_starts(
    lines: list[str], blocks: list[_Block], *, is_sound: bool
) -> tuple[list[int], list[int]]:
    """Return the lines that start tasks in their order, and those that a fence may have taken."""
    starts = _starts(lines)
    inside = {line: block for block in blocks for line in range(block.start, block.end)}
    seen = {start[1:] for start in starts if start.line not in inside}
    last: dict[str, tuple[int, ...]] = {series: (0,) for series, _ in seen}
    suspects = {block for block in blocks if _is_suspect(lines, block, is_sound=is_sound)}
    sure, doubts, quotations = [], [], set[_Block]()
    for line, series, number in starts:
        block, is_next = inside.get(line), series in last and _follows(last[series], number)
        if block:
            if block not in suspects or series not in last:
                continue
            if is_sound and not is_next:
                quotations.add(block)
            if (series, number) in seen or block in quotations:
                continue
            doubts.append(line)
        if is_next:
            sure.append(_first_line(lines, line))
        if is_next or not block:
            last[series] = number
    return sure, doubts


def _first_line(lines: list[str], line: int) -> int:
    """Return where a task starts. GSD has its number on the line after `<task>`."""
    return line - 1 if line and lines[line - 1].lstrip().startswith("<task") else line


def _is_suspect(lines: list[str], block: _Block, *, is_sound: bool) -> bool:
    """Tell whether a fence may end sooner than we think. Fences inside one are a guess of ours."""
    inner = lines[block.start + 1 : block.end - 1]
    return block.is_fence and (not is_sound or any(map(_FENCE.match, inner)))


def _starts(lines: list[str]) -> list[_Start]:
    return [
        _Start(
            line, re.sub(r"\[.\]\*?|[^\w#-]", "", found[1] + found[2]).lower(), _number(found[3])
        )
        for line, text in enumerate(lines)
        if (found := _TASK_START.match(text.lstrip() if "[" in text[:12] else text))
        if found[1] != "# "  # a comment in code, more often than not
    ]


def _number(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(".")))


def _follows(last: tuple[int, ...], number: tuple[int, ...]) -> bool:
    """Tell whether it can come next: after 2.3, any of 2.3.1, 2.4, 3 and 3.1."""
    steps = [(*last, 1), *((*last[:n], part + 1) for n, part in enumerate(last))]
    return any(number in (step, (*step, 1)) for step in steps)


def _blocks(lines: list[str]) -> tuple[list[_Block], bool]:
    """Return the fences and comments that are closed, and whether all fences were."""
    blocks, nesting, unclosed = [], True, set[str]()
    number = 0
    while number < len(lines):
        end = None
        if (fence := _FENCE.match(lines[number])) and fence[2][0] not in unclosed:
            end = _fence_end(lines, number, fence, nesting=nesting)
            if end is None and nesting:
                nesting = False
                continue
            if end is None:
                unclosed.add(fence[2][0])
        elif lines[number].lstrip().startswith("<!--") and "<" not in unclosed:
            end = next((n for n in range(number, len(lines)) if "-->" in lines[n]), None)
            if end is None:
                unclosed.add("<")
        if end is not None:
            blocks.append(_Block(number, end + 1, bool(fence)))
        number = (number if end is None else end) + 1
    return blocks, nesting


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
