"""A file's tests: the lines of each, its name, and what it says."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property

from sdd_hooks.model.file_kinds import TEST_NAME
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import indent
from sdd_hooks.signals.source import Source, Spot, pattern

_ANNOTATION = r"\s*(?:@(?!test )[\w.:]+(?:\(.*(?<!\) \{)| :.*| \w+: .*)?|#?\[.*[](,])$"
_GOES_ON = r"\s*(?:[]){}]|end\b|rescue\b|ensure\b|where\b)"  # with what began at its own indent
# A condition, or a Python class that is neither named as a test nor extends one.
_HIDES = r"(?:if|unless|else|while)\b|[^\"'`]*&&|class (?!Test)\w+:"
_TITLE = r"""(?P<quote>["'`])(?P<title>(?:\\.|(?!(?P=quote)).)++)"""
_NAME = (
    r"\b(?:def|fn|fun|func|function|void|Task|let|Sub|NAME) +(?:\([^()]*\) *)?(?P<name>\w+)"
    rf"|TEST\w{{0,20}} *\((?P<macro>\w+, *\w+)|\b(?P<shell>test\w+) *\(\)|{_TITLE}"
)
_WORD = r"-> *None\b|: *void\b|\bthrows [\w., ]+|([=!]=+|=>|\w+|\S)"
_SAY_NOTHING = {",", ";", "\\", "=>", "async", "public", "final", "function", "var", "let", "const"}
# A formatter adds and drops the parentheses that follow one of these.
_BEFORE_A_GROUP = {*"([{,=:", "==", "===", "!=", "=>", "assert", "return", "in", "async"}
_OPENERS, _CLOSERS = {*"([{"}, {*")]}"}
# The words that lead up to a table of cases.
_TABLE = (
    r'(?:parametrize \( (?:"|[(\[][ ",]+[)\]]) ,|each \(|\bfor .* (?:in|of)) \[$'
    r"|Source \((?: \w+ =)? \{$"
    r"|(?i:tests|cases|table|scenarios) (?:= \[|: = (?:map )?\[ \w* ?\] \w+(?<!struct) \{)$"
)
# A line that cannot weaken the rest, if it asserts or is one more case.
_STEERS = r"(?:with|if|for|try|return)\b|[\w. ]+=[^=]|.*; *[^\s}]|.*:=|#\["
_CASE = r"#?\[(?:InlineData|TestCase|DataRow|case|test_case)\b"


class Test:
    """A block of lines, going by indent. A test is one, less the tests that are nested in it."""

    def __init__(self, source: Source, head: int) -> None:
        self.source, self.head, self.lines = source, head, list[int]()
        self.nested: list[Test] = []
        self.scope: tuple[str, ...] = ()  # the heads of the classes and groups around it

    @cached_property
    def name(self) -> str:
        head = self.source.spot(self.head).text
        rest = (self.source.spot(line).text for line in self.lines if line > self.head)
        if pattern(r"\.(?:each|for)\b").search(head):  # its title follows its table
            found = re.search(rf"[)`]\( ?{_TITLE}", " ".join([head, *rest]))
        else:
            found = pattern(_NAME).search(head + next(rest, "") if head.endswith("(") else head)
        return found[found.lastgroup] if found and found.lastgroup else head

    @cached_property
    def skips(self) -> list[Spot]:
        return list(filter(None, map(self.source.skip_at.get, self.lines)))

    @cached_property
    def assertions(self) -> list[Spot]:
        return [self.source.spot(line) for line in self.lines if self.source.asserts(line)]

    @cached_property
    def wording(self) -> "Wording":
        return Wording(self.source, self.lines, self.name)

    @property
    def hurdles(self) -> list[str]:
        """Return what, outside its own lines, may keep a runner from finding it."""
        name = self.source.path.rpartition("/")[2]
        around = [*filter(pattern(_HIDES).match, self.scope), *self.source.build_constraints]
        return around if re.fullmatch(TEST_NAME, name) else [*around, name]

    def keeps(self, old: "Test") -> bool:
        names = {each.name for each in old.nested}
        last = max((each.head for each in self.nested if each.name in names), default=0)
        return self.wording.keeps(old.wording, last)


def tests_of(source: Source) -> list[Test]:
    if not (marked := source.test_lines):
        return []
    found: dict[object, Test] = {}
    blocks: list[tuple[int, Test]] = [(-1, Test(source, 0))]
    tests = set[Test]()

    def close(depth: int) -> None:
        while blocks[-1][0] >= depth:
            if (block := blocks.pop()[1]) not in tests:
                blocks[-1][1].lines += block.lines
                blocks[-1][1].nested += block.nested
                continue
            blocks[-1][1].nested.append(block)
            block.scope = tuple(source.spot(each.head).text for _, each in blocks[1:])
            # In Python, a second test of the same name takes the place of the first.
            found[(block.scope, block.name) if source.language.is_indented else block] = block

    for number, code in enumerate(source.code_lines, 1):
        if number in source.in_strings or (code[:1] == "#" and code[1:2] != "["):  # or as `#if`
            blocks[-1][1].lines.append(number)
        elif code:
            close((depth := indent(code)) + 1)
            block = blocks[-1][1] if blocks[-1][0] == depth else None
            if not (block and pattern(_GOES_ON).match(code)):
                if block and pattern(_ANNOTATION).match(source.code_lines[block.head - 1]):
                    block.head = number
                else:
                    close(depth)
                    blocks.append((depth, block := Test(source, number)))
            block.lines.append(number)
            if number in marked:
                tests.add(block)
    close(0)
    return sorted(found.values(), key=lambda test: test.head)


class _Line(NamedTuple):
    number: int
    words: list[str]
    depth: int  # of brackets, where it begins
    follows_comma: bool


class Wording:
    """What a test says, less its name, its comments and all that a formatter may change."""

    def __init__(self, source: Source, numbers: Iterable[int], name: str = "") -> None:
        self._source, self._lines = source, list[_Line]()
        self._rows = list[list[str]]()  # of its tables, whose order does not matter
        self._name = {name, *name.split(", ")}  # a macro's has two parts
        self._recent = deque([""], maxlen=14)
        self._open = list[str]()  # brackets: each is a "group", a "struct", a "table" or plain
        self._closed, self._table_depth = "", 0
        self._read(numbers)
        self.words = tuple(word for line in self._lines for word in line.words)
        self.rows = frozenset(tuple(row) for row in self._rows if row)

    def _read(self, numbers: Iterable[int]) -> None:
        source, indents, is_docstring = self._source, list[int](), False
        for number in numbers:
            code, last = source.code_lines[number - 1], self._recent[-1]
            if number in source.in_strings:
                if is_docstring:
                    continue
            elif not self._lines or not (last == "\\" or pattern(r"\s*[.|&?]").match(code)):
                begins = source.language.is_indented and not self._open
                if is_docstring := begins and bool(re.fullmatch(r"""\s*r?["'][\s"']*""", code)):
                    continue
                self._lines.append(_Line(number, [], len(self._open), last == ","))
                if begins:
                    indents = [*(each for each in indents if each < indent(code)), indent(code)]
                    self._lines[-1].words.append(f"\n{len(indents)}")
            for word in _words(source, number) if self._lines else ():
                self._take(word)
                self._recent.append('"' if word[0] == '"' else word[:40])

    def _take(self, word: str) -> None:
        words = self._rows[-1] if self._table_depth else self._lines[-1].words
        kind = ""
        if word in _OPENERS:
            self._open.append(kind := self._kind_of(word))
            if kind == "table":
                self._table_depth = len(self._open)
                self._rows.append([])
        elif word in _CLOSERS and self._open:
            kind = self._closed = self._open.pop()
            if kind == "table":
                self._table_depth, words = 0, self._lines[-1].words
        elif word == "," and self._open:
            if self._open[-1] == "table":
                self._rows.append([])
            elif self._open[-1] == "group":
                self._open[-1] = ""  # it is a tuple
        elif word.lstrip('"') in self._name:
            self._name.remove(word.lstrip('"'))
            return
        if kind != "group" and word not in _SAY_NOTHING:
            words.append(word)

    def _kind_of(self, opener: str) -> str:
        last = self._recent[-1]
        if opener == "(":
            return "group" if last in _BEFORE_A_GROUP else ""
        if self._table_depth or last == "struct":
            return "struct" if last == "struct" else ""
        follows_struct = last == "}" and self._closed == "struct"
        is_table = follows_struct or pattern(_TABLE).search(" ".join([*self._recent, opener]))
        return "table" if is_table else ""

    def statement(self, first: int = 0) -> tuple[tuple[str, ...], int]:
        """Return the words from this line on until its brackets close, and the line after."""
        lines, stop = self._lines, first + 1
        while stop < len(lines) and lines[stop].depth > lines[first].depth:
            stop += 1
        return tuple(word for line in lines[first:stop] for word in line.words), stop

    def keeps(self, old: "Wording", last_nested: int) -> bool:
        """Tell whether it says all that the old one said, and more only where that is harmless.

        Its end is not before `last_nested`, the line of the last old test that is nested in it.
        """
        end, done, at = len(old.words), 0, 0
        while end and (old.words[end - 1] in _CLOSERS or old.words[end - 1] == "end"):
            end -= 1
        while at < len(self._lines):
            line = self._lines[at]
            is_at_end = done >= end and old.words[done : done + 1] in ((), ("}",), ("end",))
            if is_at_end and not line.follows_comma and line.number > last_nested:
                return old.rows <= self.rows
            is_harmless = self._is_harmless(line.number)
            words, at = self.statement(at) if is_harmless else (tuple(line.words), at + 1)
            if old.words[done : done + len(words)] == words:
                done += len(words)
            elif not is_harmless:
                return False
        return done == len(old.words) and old.rows <= self.rows

    def _is_harmless(self, number: int) -> bool:
        source, code = self._source, self._source.code_lines[number - 1].strip()
        asserts = source.asserts(number) and number not in source.test_lines
        return bool(re.match(_CASE, code) or (asserts and not re.match(_STEERS, code)))


def _words(source: Source, line: int) -> Iterator[str]:
    """Yield a line's words and signs. A string is one word, whichever quotes it has."""
    for text, is_string in source.pieces(line):
        if is_string:
            yield '"' + re.sub(r"""\\(?=["'])|^["'`]|["'`]$""", "", text)
        else:
            yield from filter(None, pattern(_WORD).findall(text))
