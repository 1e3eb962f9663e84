"""What a test says, once its name, its comments and all that a formatter may change are gone."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sdd_hooks.signals.source import Source, indent, pattern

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


class _Line(NamedTuple):
    number: int
    words: list[str]
    depth: int  # of brackets, where it begins
    follows_comma: bool


class Wording:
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
