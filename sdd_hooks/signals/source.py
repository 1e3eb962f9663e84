"""One version of a source file: its tests, its assertions and its marks, each with its line."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from sdd_hooks.model.file_kinds import is_test_code
from sdd_hooks.signals.languages import Language

_LONGEST_LINE = 500  # of which more is never looked at
# An assertion that cannot fail is none.
_TRIVIAL = (
    r"(?i)[\w.>$-]*(?:assert|expect|require)[\w.]*!?[ (]+(?:t, )?(?:true|1)"
    r"(?:(?:,| ==|\)\.to[\w.]*\(|\)\.to \w+[ (]) *(?:true|1))?[ );]*"
)


class Spot(NamedTuple):
    line: int
    text: str  # the whole line, without its indent
    mark: str = ""  # what matched in it


class Test(NamedTuple):
    spot: Spot  # where its name is
    first: int  # its lines, from the annotations above it to the next test's
    last: int


@cache
def pattern(expression: str) -> re.Pattern[str]:
    return re.compile(expression or "(?!)", re.MULTILINE)


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


class Source:
    def __init__(self, path: str, text: str, language: Language) -> None:
        self.path, self.text, self.language = path, text, language

    @cached_property
    def _parts(self) -> tuple[str, list[tuple[int, int]]]:
        comments = []

        def blanked(found: re.Match[str]) -> str:
            if found["comment"] is not None:
                comments.append(found.span())
                return _blank(found[0])
            return found[0][0] + _blank(found[0][1:-1]) + found[0][1:][-1:]

        lexer = pattern(f"(?P<comment>{self.language.comment})|{self.language.string}")
        return lexer.sub(blanked, self.text), comments

    @property
    def code(self) -> str:
        """Return the text with its comments, and the insides of its strings, made blank."""
        return self._parts[0]

    def without_comments(self, line: int) -> str:
        start, end = self._starts[line - 1 : line + 1]
        comments = self._parts[1]
        first = bisect_right(comments, start, key=lambda span: span[1])
        return self.text[start : min([end, *(span[0] for span in comments[first : first + 1])])]

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def code_lines(self) -> list[str]:
        return [line[:_LONGEST_LINE].rstrip() for line in self.code.split("\n")]

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def line_at(self, position: int) -> int:
        return bisect_right(self._starts, position)

    def spot(self, line: int, mark: str = "") -> Spot:
        return Spot(line, " ".join(self.lines[line - 1][:_LONGEST_LINE].split()), mark)

    def _spots(self, matches: Iterator[re.Match[str]]) -> list[Spot]:
        return [self.spot(self.line_at(each.start()), each[0].strip()) for each in matches]

    def _in_code(self, expression: str, start: int | None = 0) -> list[Spot]:
        # Most files hold none, and are spared the search for comments and strings.
        if start is None or not pattern(expression).search(self.text, start):
            return []
        return self._spots(pattern(expression).finditer(self.code, start))

    @cached_property
    def tests_begin(self) -> int | None:
        """Return where the file's tests begin, if it is one that has any."""
        if is_test_code(self.path):
            return 0
        found = pattern(self.language.inline_tests).search(self.text)
        return found.start() if found else None

    @cached_property
    def tests(self) -> list[Test]:
        spots = self._in_code(self.language.test, self.tests_begin)
        firsts = [self._first_annotation(spot.line) for spot in spots]
        spans = pairwise([*firsts, len(self.lines) + 1])
        return [
            Test(self._named(spot), first, end - 1)
            for spot, (first, end) in zip(spots, spans, strict=True)
        ]

    def _is_annotation(self, line: int) -> bool:
        text = self.code_lines[line - 1].strip()
        return bool(re.fullmatch(r"@(?!test )[^{}]*|#?\[.*\]", text))

    def _first_annotation(self, line: int) -> int:
        above = range(line, max(line - 20, 1), -1)
        return next((each for each in above if not self._is_annotation(each - 1)), above.stop)

    def _named(self, spot: Spot) -> Spot:
        """Return the line that has a test's name: after `@Test`, or after `test(`."""
        below = range(spot.line, min(spot.line + 20, len(self.lines) + 1))
        named = (n for n in below if not (self._is_annotation(n) or self.spot(n).text[-1:] == "("))
        return self.spot(next(named, spot.line))

    @cached_property
    def assertions(self) -> list[Spot]:
        found = self._in_code(self.language.assertion, self.tests_begin)
        lines = ((spot, self.code_lines[spot.line - 1].strip()) for spot in found)
        return [
            spot
            for spot, code in lines
            if not (re.fullmatch(_TRIVIAL, code) or re.match(r"(?:import|from|use) ", code))
        ]

    def assertions_in(self, lines: range) -> list[Spot]:
        start, stop = (bisect_left(self.assertions, (end,)) for end in (lines.start, lines.stop))
        return self.assertions[start:stop]

    @cached_property
    def may_have_marks(self) -> bool:
        """Tell so by plain words, which is many times quicker than by patterns."""
        return any(map(self.text.lower().__contains__, self.language.hints.split()))

    @cached_property
    def skips(self) -> list[Spot]:
        if not self.may_have_marks:
            return []
        return self._in_code(self.language.skip, self.tests_begin)

    @cached_property
    def silencers(self) -> list[Spot]:
        if not self.may_have_marks:
            return []
        found, directive = self._in_code(self.language.allowance), pattern(self.language.directive)
        for span in self._parts[1] if directive.search(self.text) else ():
            # One in backticks is only spoken of.
            matches = directive.finditer(self.text, *span)
            found += self._spots(m for m in matches if "`" not in self.text[span[0] : m.start()])
        return sorted(found)

    def body(self, head: int) -> range:
        """Return the lines of the block that begins on this one, going by their indent."""
        depth, last = indent(self.code_lines[head - 1]), head
        for number in range(head + 1, len(self.lines) + 1):
            if line := self.code_lines[number - 1]:
                goes_on = line.strip() == "{" or re.match(r"\s*\).*[:{]$", line)
                if indent(line) <= depth and not goes_on:
                    break
                last = number
        return range(head + 1, last + 1)
