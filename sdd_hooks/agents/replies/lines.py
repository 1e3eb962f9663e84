"""A reply's lines, each with its place in the Markdown and without its markup."""

import re
import textwrap

from sdd_hooks.agents.programs.runs import MAX_REPLY_BYTES
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import MAX_FINDING_CHARS, Finding
from sdd_hooks.model.text import one_line

MAX_REPLY_LINES = 5_000

# Colours, invisible characters, struck-out words and comments.
_UNSAID = re.compile(r"(?m)\x1b\[[0-9;]*+[A-Za-z]|[\ufeff\ufe0f\u200b]|~~[^~\n]++~~|^<!--[^<>]*+>")
# A fence around the whole reply. Unless it says that it holds Markdown, it may hold no other.
_WRAPPED = re.compile(
    r"(?si)(`{3,}+|~{3,}+)(?:markdown|md|(?:te?xt)?(?=\s*+#+ |(?!.*\n\1.*\n\1))) *+\n(.*)\n\1"
)
_MARKER = re.compile(r"#{1,6} |(?P<item>[-*+•] |\d{1,3}(?:[.)] |[、）] ?))")
# The first group is kept: a code span, or stars that are part of a glob, a power or `**kwargs`.
_STARS = re.compile(
    r"(`[^`]*+`|(?<=/)\*++|(?<!\*)\*++(?=/)|\*\.\w|\*\*?(?:kw)?args\b(?!\*)"
    r"|(?<=[a-z\d])\*\*(?=[a-z\d]))"
    r"|\*{2,}+|(?<![\w.*])\*(?=\w)|(?<=[\w:.])\*(?![\w.])"
)
# Names that code writes between underscores. Any other word may be a verdict in bold.
_SPECIAL = (
    "init|new|main|name|file|all|doc|dict|slots|class|call|repr|str|eq|lt|hash|len|bool|a?iter"
    "|a?next|a?enter|a?exit|missing|contains|(?:get|set|del)(?:item|attr|state)?|(?:deep)?copy"
    "|future|version|tests|mocks|proto|pycache"
)
_UNDERSCORES = re.compile(
    rf"(?<![^\s(])(?!__(?:{_SPECIAL})__)(_{{1,2}})([^_`]++)\1(?![\w(/`]|\.\w)"
)
_CAPTION = re.compile(r"[^\w*]*+\*\*[^*]++\*\*[:：]?|[^.。]{1,40}[:：]\**")
_CLAIM = re.compile(
    r"(?i)(?:token|task(?:[ _-]id)?) ?[:：|] ?`?(?:task-|[A-Z](?=\d))?[\da-f.-]++`?$"
)
_WRAPS = re.compile(r"(?![\w ]{1,20}:(?: |$)|[^\s:]++:\d[^\s:]*+(?::| [—-]))[a-z`(]")
# Quotations, an earlier verdict, a table's column names, and unfenced diffs and test output.
_PASTED = re.compile(
    r"(?m)^(?:diff --git |@@ -).*(?:\n(?:[-+ \\]|@@|diff |index |new file|deleted file).*)*+"
    r"|^[-#* ]*+(?i:(?:initial|previous|prior|earlier|original) (?:verdict|review:)|red:)"
    r"(?:[:* ]*+\n\n?(?:(?:- .*\n)*- |\w))?.*|(?:(?<=(?:says|said):\n)|(?<=wrote:\n))\n?[\w*].*"
    r"|^\|.*\n\|[-|: ]++$|^(?:(?:PASS|FAIL)\n)?[ \t]*+(?:>|=== RUN|--- (?:PASS|FAIL|SKIP)|\$ \w"
    r"|(?:ok|FAIL)[ \t]++\S++[ \t]++(?:[\d.]+s|\(cached|\[)|FAILED \S*::"
    r"|(?:PASS|FAIL):? ++(?=\S*(?:[/_]|\.\w))\S++(?: \(.*)?$).*(?:\n(?:PASS|FAIL)$)?"
)
# Patterns are written in simplified Chinese, and match these traditional forms too.
_PAIRS = (
    "规規范範约約质質并併过過复復轮輪结結论論决決评評价價级級议議状狀态態总總终終体體综綜审審检檢"
    "码碼务務吗嗎发發现現问問题題处處绝絕驳駁后後严嚴关關键鍵断斷须須轻輕围圍单單坏壞余餘无無验驗"
    "证證实實从從观觀暂暫没沒阅閱读讀获獲动動变變应應条條确確测測试試档檔优優点點别別虑慮顾顧个個"
)
_BOTH = {ord(ours): f"[{ours}{other}]" for ours, other in re.findall("(.)(.)", _PAIRS)}


class UnreadableError(Exception):
    """The reply gives no verdict; the message says why."""


class Line(NamedTuple):
    # Its own words: heading, caption (in bold, or ending in a colon), item (or table row) or text.
    # Others' words: data (fenced, and maybe JSON), quoted or unclosed. Else: blank or rule.
    kind: str
    text: str = ""
    level: int = 0  # of a heading
    nested: bool = False  # inside an earlier line's list item, or indented as code
    raw: str = ""
    finding: Finding | None = None  # one that came as JSON, and needs no reading

    @property
    def is_prose(self) -> bool:
        return bool(self.text) and self.kind in ("heading", "caption", "item", "text")


def pattern(source: str) -> re.Pattern[str]:
    """Compile the source, ignoring case. No character class in it may hold one of `_PAIRS`."""
    return re.compile(source.translate(_BOTH), re.IGNORECASE)


def clipped(text: str) -> str:
    """Return the text as one line that a finding can hold."""
    text = one_line(_UNSAID.sub("", text))
    return text if len(text) <= MAX_FINDING_CHARS else f"{text[: MAX_FINDING_CHARS - 1]}…"


def read_lines(reply: str) -> list[Line]:
    """Return one `Line` for each of the reply's, so that none is lost to a parser's limits."""
    from markdown_it import MarkdownIt

    text = re.sub(r"\r\n?", "\n", reply).rstrip()
    if len(reply.encode(errors="replace")) > MAX_REPLY_BYTES or text.count("\n") >= MAX_REPLY_LINES:
        limit = f"{MAX_REPLY_BYTES:,} bytes or {MAX_REPLY_LINES:,} lines"
        raise UnreadableError(f"the reply is over the limit of {limit}")
    text = textwrap.dedent(_UNSAID.sub("", text)).strip("\n")
    if not re.search("(?m)^[^>\n]", text):  # the whole reply was saved as a quotation
        text = re.sub("(?m)^> ?", "", text)
    text = found[2] if (found := _WRAPPED.fullmatch(text)) else text
    rows = text.split("\n")
    own = _PASTED.sub(lambda found: ">" + "\n>" * found[0].count("\n"), text).split("\n")
    lines = [Line("blank") if row == ">" else _line(row) for row in own]
    # The parser's other rules are not linear, and how a line starts decides what it is.
    parser = MarkdownIt("zero").enable(["fence", "heading", "hr", "list"]).disable("inline")
    for token in parser.parse("".join(f"{row[:100]}\n" for row in own)):
        start, end = token.map or (0, 0)
        if token.type == "fence":
            kind = "data" if token.info.strip().lower() in ("", "json") else "quoted"
            lines[start:end] = [Line(kind, row.strip(), raw=row) for row in rows[start:end]]
            is_closed = end - start > token.content.count("\n") + 1
            lines[start] = lines[end - 1] = Line("quoted" if is_closed else "unclosed")
        elif token.type == "heading_open":
            lines[start] = lines[start]._replace(kind="heading", level=int(token.tag[1]))
        elif token.type == "list_item_open" and token.level == 1:
            for number in range(start, end):
                is_nested = number > start and rows[number][:1].isspace()
                lines[number] = lines[number]._replace(nested=is_nested)
    return lines


def unwrapped(lines: list[Line]) -> list[Line]:
    """Return the lines without the token and the task, and with wrapped sentences joined."""
    runs = [[Line("blank")]]
    for line in lines:
        wraps = line.kind in ("text", "caption") and _WRAPS.match(line.text)
        if wraps and runs[-1][0].kind in ("item", "text"):
            runs[-1].append(line)
        else:
            runs.append([Line("blank") if _CLAIM.match(line.text) else line])
    return [run[0]._replace(text=" ".join(line.text for line in run)) for run in runs]


def _line(row: str) -> Line:
    kind, text = "text", " ".join(row.split())
    if not text.strip("-=_*|: "):
        return Line("rule" if text else "blank")
    if marker := _MARKER.match(text):
        kind, text = "item" if marker["item"] else kind, text[marker.end() :]
    elif text.startswith("|"):
        kind, text = "item", " | ".join(filter(None, map(str.strip, text.split("|"))))
    elif _CAPTION.fullmatch(text):
        kind = "caption"
    text = _UNDERSCORES.sub(r"\2", _STARS.sub(lambda found: found[1] or "", text))
    return Line(kind, text.strip(), nested=row.startswith(("    ", "\t")), raw=row)
