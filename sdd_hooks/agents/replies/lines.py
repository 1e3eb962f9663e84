"""A reply's lines with their Markdown set aside, and its own words told from what it quotes.

Replies are too loosely formed for a Markdown parser: bold lines serve as headings, lists are
indented at will, and diffs and test output are pasted without a fence.
"""

import re
import textwrap
from typing import NamedTuple

MAX_REPLY_BYTES = 1_000_000

INVISIBLE = re.compile("\x1b\\[[0-9;]*+[A-Za-z]|[\ufeff\ufe0f\u200b]")
_WITHDRAWN = re.compile(r"(?<!~)~~[^~\n]++~~(?!~)|^<!--[^<>]*+>", re.MULTILINE)
_FENCE = re.compile(r"\s*+(?:[-*] |\d++\. )?(`{3,}+|~{3,}+)\s*+([^`\s]*+)[^`]*+")
_MARKER = re.compile(r"(#{1,6})\s+|([-*+•]\s+|\d{1,3}(?:[.)]\s+|[、）]\s*))")
# The first group is kept: a code span, or stars that are part of a glob.
_EMPHASIS = re.compile(
    r"(`[^`]*+`|(?<=/)\*++|(?<!\*)\*++(?=/)|\*\.\w)|\*{2,}+|(?<![\w.*])\*(?=\w)|(?<=[\w:.])\*(?![\w.])"
)
_UNDERSCORED = re.compile(r"(?<![^\s(])(_{1,2})([^_`]++)\1(?![\w(/`]|\.\w)")
_BOLD_LINE = re.compile(r"[^\w*]*+\*\*[^*]++\*\*[:：]?")
_RULE = re.compile(r"[-=_*|:\s]{3,}")
_DIFF_START = ("diff --git ", "@@ -")
_DIFF_LINE = (" ", "+", "-", "\\", "@@", "index ", "new file", "deleted file", *_DIFF_START)
_TEST_OUTPUT = re.compile(
    r"=== RUN|--- (?:PASS|FAIL|SKIP)|(?:ok|FAIL|\?)\s++\S++\s++(?:[\d.]+s|\(cached|\[)"
    r"|(?:PASS|FAIL):?\s++\S*(?:[/_]|\.\w)\S*+(?: \(.*)?$|\$ \w|coverage: |exit status \d"
    r"|Ran \d+ tests? in |FAILED (?:\(|\S*::)"
)


class Line(NamedTuple):
    kind: (
        str  # heading, bold, item, row, text, blank; or data, quoted or unclosed for others' words
    )
    text: str
    indent: int = 0
    level: int = 0  # of a heading
    raw: str = ""

    @property
    def is_prose(self) -> bool:
        return self.kind in ("heading", "bold", "item", "row", "text")


def read_lines(reply: str) -> list[Line]:
    rows = _unwrapped(re.split(r"\r\n|[\r\n]", _WITHDRAWN.sub("", INVISIBLE.sub("", reply))))
    lines: list[Line] = []
    fence, kind, in_diff = "", "", False
    for row in rows:
        mark = _FENCE.fullmatch(row)
        in_diff = not fence and row.startswith(_DIFF_LINE if in_diff else _DIFF_START)
        if fence:
            closes = mark and mark[1].startswith(fence) and not mark[2]
            fence = "" if closes else fence
            lines.append(Line("blank", "") if closes else Line(kind, row.strip(), raw=row))
        elif in_diff or row.lstrip().startswith(">") or _TEST_OUTPUT.match(row.lstrip()):
            _quote_bare_result(lines)
            lines.append(Line("quoted", row.strip(), raw=row))
        elif mark:
            fence, kind = mark[1], "data" if mark[2].lower() in ("", "json") else "quoted"
            lines.append(Line("blank", ""))
        elif _RULE.fullmatch(row):
            _underline(lines, row)
        else:
            after_output = bool(lines) and lines[-1].kind == "quoted"
            lines.append(_prose(row))
            if after_output:
                _quote_bare_result(lines)
    return [*lines, Line("unclosed", "")] if fence else lines


def _unwrapped(rows: list[str]) -> list[str]:
    """Without the indent, or the fence, that holds the whole reply."""
    rows = textwrap.dedent("\n".join(rows)).strip("\n").split("\n")
    opening, body = _FENCE.fullmatch(rows[0]), rows[1:-1]
    if not (opening and body and rows[-1].strip() == opening[1]):
        return rows
    is_report = any(re.match(r"(?i)#+ |\W*+(?:verdict|status|结论|結論)\W|[✅❌]", r) for r in body)
    is_alone = not any(row.lstrip().startswith(opening[1]) for row in body)
    language = opening[2].lower()
    wraps = language in ("markdown", "md") or (language in ("", "text") and is_report and is_alone)
    return body if wraps else rows


def _quote_bare_result(lines: list[Line]) -> None:
    if lines and lines[-1].raw.strip() in ("PASS", "FAIL"):  # as `go test` prints them
        lines[-1] = lines[-1]._replace(kind="quoted")


def _underline(lines: list[Line], rule: str) -> None:
    above = lines[-1].kind if lines else ""
    if above == "row" and "|" in rule:
        lines.pop()  # a table's column names
    elif above == "text" and len(lines[-1].text) < 40 and len(rule) == len(lines[-1].raw):
        lines[-1] = lines[-1]._replace(kind="heading", level=1 if "=" in rule else 2)
    else:
        lines.append(Line("blank", ""))


def _prose(row: str) -> Line:
    spaced = row.expandtabs(4)
    text, indent = " ".join(row.split()), len(spaced) - len(spaced.lstrip())
    kind, level = "text" if text else "blank", 0
    if marker := _MARKER.match(text):
        kind, level = ("heading", len(marker[1])) if marker[1] else ("item", 0)
        text = text[marker.end() :]
    elif _BOLD_LINE.fullmatch(text):
        kind = "bold"
    elif text.startswith("|"):
        kind, text = "row", " | ".join(filter(None, map(str.strip, text.split("|"))))
    text = _UNDERSCORED.sub(r"\2", _EMPHASIS.sub(lambda found: found[1] or "", text))
    return Line(kind, text.strip(), indent, level, row)


def is_nothing(text: str) -> bool:
    """Whether the text only says that there is nothing to report."""
    found = _NOTHING.match(text)
    return found is not None and not _EXCEPTION.search(text, found.end())


_PROBLEMS = (
    r"(?:issues?|findings?|problems?|concerns?|breakage|blockers?|defects?|regressions?|items?"
    r"|observations?|gaps?|suggestions?)"
)
_GRADES = r"(?:new|other|further|blocking|major|significant|critical|important|minor|open|or|and)"
_NOTHING = re.compile(
    r"(?i)[^\w`]*+(?:$|(?:none|nothing|n/?a|nil|0|not applicable"
    rf"|(?:there (?:are|were) |i (?:found|see|have) )?"
    rf"no (?:{_GRADES}[ ,/]{{1,2}}){{0,6}}{_PROBLEMS})"
    r"(?: (?:was|were|found|identified|noted|observed|detected|introduced|remaining|blocking|new"
    r"|missing|extra|here|to report|of note"
    r"|worth \w+|at this (?:time|level|severity)"
    r"|in (?:this|the) (?:fix )?(?:diff|change|category|review))){0,4}"
    r"|(?:[暂暫]?[无無]|[没沒]有|未[发發][现現])(?:[\u4e00-\u9fff]{0,4}(?:问题|問題))?)"
    r"(?:$|\s*+(?:[.!;,](?:\s|$)|[。；，！()（）\]—–✅]|-+ ))"
)
_EXCEPTION = re.compile(r"(?i)\b(?:but|except|however|other than|apart from|besides)\b|但|除了")
