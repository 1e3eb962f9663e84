"""One version of a source file: its tests, its assertions and its marks, each with its line."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate

from sdd_hooks.model.file_kinds import is_test_code
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.signals.languages import Language

_LONGEST_LINE = 500  # of which more is never looked at


class Spot(NamedTuple):
    line: int
    text: str  # the whole line, without its indent
    mark: str = ""  # what matched in it


def unmatched(spots: Iterable[Spot], others: Iterable[Spot]) -> list[Spot]:
    """Return the spots whose line is not among the others, of which each is used up once."""
    return _beyond(spots, Counter(spot.text for spot in others))


def _beyond(spots: Iterable[Spot], others: Counter[str]) -> list[Spot]:
    left = []
    for spot in spots:
        others[spot.text] -= 1
        if others[spot.text] < 0:
            left.append(spot)
    return left


def only_in(sides: Sequence[tuple[Sequence[Spot], Sequence[Spot]]]) -> list[list[Spot]]:
    """Return each file's first spots that its second lack, and that no other file's second gain."""
    gained = Counter(spot.text for a, b in sides for spot in unmatched(b, a))
    return [_beyond(unmatched(a, b), gained) for a, b in sides]


@cache
def pattern(expression: str) -> re.Pattern[str]:
    return re.compile(expression or "(?!)", re.MULTILINE)


def _blank(text: str) -> str:
    if "\n" not in text:
        return " " * len(text)
    return "\n".join(" " * len(line) for line in text.split("\n"))


class Source:
    def __init__(self, path: str, text: str, language: Language) -> None:
        self.path, self.text, self.language = path, text, language

    @cached_property
    def _parts(self) -> tuple[str, list[tuple[int, int, bool]]]:
        """Return the code, and where each comment and string is, with whether it is a string."""
        spans = []

        def blanked(found: re.Match[str]) -> str:
            spans.append((*found.span(), is_string := found["comment"] is None))
            if not is_string:
                return _blank(found[0])
            return found[0][0] + _blank(found[0][1:-1]) + found[0][1:][-1:]

        lexer = pattern(f"(?P<comment>{self.language.comment})|{self.language.string}")
        return lexer.sub(blanked, self.text), spans

    @property
    def code(self) -> str:
        """Return the text with its comments, and the insides of its strings, made blank."""
        return self._parts[0]

    def pieces(self, line: int) -> Iterator[tuple[str, bool]]:
        """Yield a line's code and strings in turn, less comments, with whether each is a string."""
        at, end, spans = self._starts[line - 1], self._starts[line] - 1, self._parts[1]
        for index in range(bisect_right(spans, at, key=lambda span: span[1]), len(spans)):
            start, stop, is_string = spans[index]
            if start >= end:
                break
            yield self.text[at:start], False
            if is_string and (text := self.text[max(at, start) : min(stop, end)]):
                yield text, True
            at = stop
        yield self.text[at:end], False

    @cached_property
    def in_strings(self) -> set[int]:
        """Return the lines that begin inside a string."""
        spans = (
            span for span in self._parts[1] if span[2] and "\n" in self.text[span[0] : span[1]]
        )
        return {n + 1 for a, b, _ in spans for n in range(self.line_at(a), self.line_at(b - 1))}

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def texts(self, lines: Iterable[int]) -> list[str]:
        return [self.lines[line - 1] for line in lines]

    def excerpt(self, line: int) -> str:
        return self.lines[line - 1][:_LONGEST_LINE].rstrip()

    @cached_property
    def code_lines(self) -> list[str]:
        return [line[:_LONGEST_LINE].rstrip() for line in self.code.split("\n")]

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def line_at(self, position: int) -> int:
        return bisect_right(self._starts, position)

    def spot(self, line: int, mark: str = "") -> Spot:
        return Spot(line, " ".join(self.excerpt(line).split()), mark)

    def _spots(self, matches: Iterator[re.Match[str]]) -> list[Spot]:
        found = {(self.line_at(each.start()), each[0].strip()): None for each in matches}
        return [self.spot(*each) for each in found]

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
    def test_lines(self) -> set[int]:
        return {spot.line for spot in self._in_code(self.language.test, self.tests_begin)}

    def asserts(self, line: int) -> bool:
        code = self.code_lines[line - 1]
        is_found = code and pattern(self.language.assertion).search(code)
        return bool(is_found) and not re.match(r"\s*(?:import|from|use) ", code)

    def assertions(self, less: Container[int] = ()) -> list[Spot]:
        """Return those of the file's tests and their helpers, but for some lines."""
        if self.tests_begin is None:
            return []
        lines = range(self.line_at(self.tests_begin), len(self.lines) + 1)
        return [self.spot(line) for line in lines if line not in less and self.asserts(line)]

    @cached_property
    def may_have_marks(self) -> bool:
        """Tell so by plain words, which is many times quicker than by patterns."""
        return any(map(self.text.lower().__contains__, self.language.hints.split()))

    @cached_property
    def skips(self) -> list[Spot]:
        if self.tests_begin is None or not self.may_have_marks:
            return []
        return self._in_code(self.language.skip)

    @cached_property
    def build_constraints(self) -> list[str]:
        return pattern(r"^//go:build .*").findall(self.text)

    @cached_property
    def skip_at(self) -> dict[int, Spot]:
        return {spot.line: spot for spot in self.skips}

    @cached_property
    def silencers(self) -> list[Spot]:
        if not self.may_have_marks:
            return []
        found, directive = self._in_code(self.language.allowance), pattern(self.language.directive)
        for start, end, is_string in self._parts[1] if directive.search(self.text) else ():
            if not is_string:
                spoken_of = self.text.find("`", start, end)  # what follows a backtick is no mark
                end = end if spoken_of < 0 else spoken_of
                found += self._spots(directive.finditer(self.text, start, end))
        return sorted(found)


class Pair(NamedTuple):
    old: Source
    new: Source
