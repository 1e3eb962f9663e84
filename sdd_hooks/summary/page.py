"""The summary as one HTML file, with each task's text, rounds and diff."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

from sdd_hooks.model.diff import Edit
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import plural
from sdd_hooks.plans.identity import PlanOutline
from sdd_hooks.signals.signal import ASSERTIONS_REMOVED, TESTS_REMOVED
from sdd_hooks.state.facts.range_facts import RangeFacts
from sdd_hooks.state.history.diffing import edits_of
from sdd_hooks.store.reports import Document
from sdd_hooks.summary import changes, wording
from sdd_hooks.summary.changes import File, Line
from sdd_hooks.summary.document import plan_of

_MOST_LINES = 30_000  # of the whole page
_FOLDED_FROM = 400  # lines of a file
# A class of page.css for each family of tokens.
_STYLES = {
    **dict.fromkeys((Token.Keyword, Token.Operator.Word, Token.Name.Tag), "k"),
    **dict.fromkeys((Token.Number, Token.Name.Builtin, Token.Name.Constant), "n"),
    **dict.fromkeys((Token.Name.Function, Token.Name.Class, Token.Name.Decorator), "f"),
    Token.String: "s",
    Token.Comment: "c",
}
# What could hide or reorder the text around it.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Part(NamedTuple):
    """A task, or a commit of none."""

    name: str
    title: str
    row: Document | None  # of the summary
    text: str
    files: list[File]


def render(found: RangeFacts, summary: Document, costs: Mapping[str, str]) -> str:
    """Return the page. `costs` are by task, and under "" for them all."""
    parts = [*_parts(found, summary)]
    environment = Environment(
        loader=FileSystemLoader(os.path.dirname(__file__)),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "prose": _prose,
        "asked": _asked,
        "plural": plural,
        "highlighted": _highlighted,
    }
    notes, anchors = _at_lines(summary, parts)
    page = environment.get_template("page.html").render(
        summary=summary,
        wording=wording,
        parts=parts,
        costs=costs,
        notes=notes,
        noted={key[:2] for key in notes},
        anchors=anchors,
        findings={each["id"]: each for each in summary["findings"]},
        folded_from=_FOLDED_FROM,
    )
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], page)


def _parts(found: RangeFacts, summary: Document) -> Iterator[Part]:
    facts, plan, room = found.facts, plan_of(found), _MOST_LINES
    outline = plan and PlanOutline(plan)
    wanted: list[tuple[Part, Sequence[Edit]]] = []
    for reviews, row in zip(facts.reviews, wording.rows(summary), strict=True):
        task = reviews.task
        is_planned = plan and task.plan == plan.path and not task.is_final_fixes
        planned = outline.task_for(task) if outline and is_planned else None
        text = planned.text.strip() if planned else ""
        own = found.history.fixes_here if task.is_final_fixes else [task]
        edits = [e for each in own for e in (*each.diff.edits, *each.diff.bookkeeping)]
        wanted.append((Part(task.task_id, row["title"], row, text, []), edits))
    for commit in (each.commit for each in facts.unowned if each.paths):
        part = Part(f"commit {commit.sha[:7]}", commit.subject, None, "", [])
        wanted.append((part, edits_of([commit])))
    made = changes.generated([edit.path for _, some in wanted for edit in some])
    for part, some in wanted:
        files = changes.read(some, made, room)
        room -= sum(len(file.lines) for file in files)
        yield part._replace(files=files)


def _at_lines(
    summary: Document, parts: Sequence[Part]
) -> tuple[dict[tuple[int, str, int], list[Document]], dict[str, str]]:
    """Return the open findings and signals by part, file and row; and an anchor for each."""
    signals = (each for each in summary["look_at"] if each["signal"])
    items = [
        *((e["id"], [e["task_id"]], e, e) for e in wording.open_findings(summary)),
        *((e["text"], e["about"], e["signal"], e) for e in signals),
    ]
    files = [(n, part.name, file) for n, part in enumerate(parts) for file in part.files]
    notes: dict[tuple[int, str, int], list[Document]] = {}
    anchors: dict[str, str] = {}
    for key, owners, place, item in items:
        # Its own task's version of the file is the one whose lines it counts; else the last.
        same = [each for each in reversed(files) if each[2].path == place["path"]]
        if same:
            number, _, file = next((each for each in same if each[1] in owners), same[0])
            is_gone = place.get("name") in (TESTS_REMOVED, ASSERTIONS_REMOVED)
            numbers = [line.old if is_gone else line.new for line in file.lines]
            row = numbers.index(place["line"]) if place["line"] in numbers else -1
            anchors[key] = f"note-{len(anchors)}"
            notes.setdefault((number, file.path, row), []).append(item)
    return notes, anchors


def _prose(text: str) -> Markup:
    """Return someone's words as text, with what stands between backticks set as code."""
    pieces = re.split(r"`([^`\n]+)`", text)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(e) if n % 2 else e for n, e in enumerate(pieces))


def _asked(text: str) -> Markup:
    """Return a task's Markdown less its heading and boxes. Its HTML, links and images stay text."""
    reader = MarkdownIt("js-default", {"breaks": True})
    reader.disable(["link", "image", "autolink", "reference"])
    return Markup(reader.render(re.sub(r"\A#+ .*|(?<=[-*+] )\[[ xX]\] ", "", text)))


def _highlighted(file: File) -> Iterator[tuple[Line, Markup]]:
    """Yield each line with its markup. Each side of a hunk is read by itself."""
    name = os.path.basename(file.path)
    lexer = _lexer(f"a{extension}" if (extension := os.path.splitext(name)[1]) else name)
    for is_head, group in groupby(file.lines, lambda line: line.sign == "@"):
        lines = [*group]
        if is_head:
            yield from ((line, escape(line.text)) for line in lines)
            continue
        old = _coloured(lexer, [line.text for line in lines if line.sign == "-"])
        new = _coloured(lexer, [line.text for line in lines if line.sign != "-"])
        yield from ((line, next(old if line.sign == "-" else new)) for line in lines)


def _coloured(lexer: Lexer, lines: Sequence[str]) -> Iterator[Markup]:
    html = []
    tokens = [
        (kind, text) for _, kind, text in lexer.get_tokens_unprocessed("\n".join([*lines, ""]))
    ]
    if "".join(text for _, text in tokens) != "\n".join([*lines, ""]):  # some lexers drop text
        tokens = [(Token, "\n".join(lines))]
    for style, run in groupby(tokens, lambda token: _style(token[0])):
        text = str(escape("".join(text for _, text in run)))
        start = f"<i class={style}>"
        html.append(start + text.replace("\n", f"</i>\n{start}") + "</i>" if style else text)
    return map(Markup, "".join(html).split("\n"))


@cache
def _style(kind: Any) -> str:
    return _STYLES.get(kind) or (_style(kind.parent) if kind.parent else "")


@cache
def _lexer(name: str) -> Lexer:
    try:
        return get_lexer_for_filename(name)
    except ClassNotFound:
        return TextLexer()
