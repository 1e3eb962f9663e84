"""What the count parsers are made of."""

import re
from collections.abc import Callable
from typing import TypeVar

from sdd_hooks.model.evidence import Counts
from sdd_hooks.model.quick_typing import NamedTuple

Handler = TypeVar("Handler", bound=Callable[..., None])

N = r"\d{1,12}"
MAX_DEPTH = 100


def total(*counts: Counts) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


def numbers(text: str) -> dict[str, int]:
    """Read `2 passed, 1 timed out` as {"passed": 2, "timed out": 1}."""
    return {word: int(n) for n, word in re.findall(rf"({N}) ([a-z]+(?: [a-z]+)*)", text)}


def labelled(text: str) -> dict[str, int]:
    """Read `Failed: 1, skipped=2` as {"failed": 1, "skipped": 2}."""
    pairs = re.findall(rf"([a-z]+(?: [a-z]+)*)[:=] *({N})", text.lower())
    return {word: int(n) for word, n in pairs}


def pick(found: dict[str, int], *words: str) -> int:
    return sum(found.get(word, 0) for word in words)


def out_of(ran: int, failed: int, skipped: int) -> Counts:
    """Return the counts within a total. Failed subtests and fixtures can outnumber it."""
    return Counts(max(0, ran - failed - skipped), failed, skipped)


class Tally:
    """All that some output says about tests."""

    def __init__(self) -> None:
        self.counts: Counts | None = None
        self.crashed = False  # a test runner broke off
        self.build_failed = False  # a compiler or build tool did, perhaps with no tests in view
        self.gradle_tasks: dict[str, str] = {}  # path to outcome

    def add(self, counts: Counts) -> None:
        self.counts = total(self.counts or Counts(), counts)

    def absorb(self, other: "Tally") -> None:
        if other.counts:
            self.add(other.counts)
        self.crashed |= other.crashed
        self.build_failed |= other.build_failed
        self.gradle_tasks |= other.gradle_tasks

    def result(self, *, succeeded: bool) -> Counts | None:
        """Return the counts.

        A failed build is a failed test only beside other tests, or if the exit code hides it.
        """
        if self.crashed or (self.build_failed and (self.counts or succeeded)):
            counts = self.counts or Counts()
            return counts._replace(failed=max(1, counts.failed))
        return self.counts


class _Level(NamedTuple):
    tally: Tally
    parsers: dict[type["Parser"], "Parser"]  # those that have seen a line


class Stream:
    """The output of one program, or of several in a row.

    A runner's report may quote what its tests printed, other runners' summaries included.
    Whatever is counted within a quote is dropped when the runner's own summary ends it.
    """

    def __init__(self) -> None:
        self._levels = [_Level(Tally(), {})]

    @property
    def tally(self) -> Tally:
        return self._levels[-1].tally

    @property
    def quoting(self) -> bool:
        return len(self._levels) > 1

    def parser(self, kind: type["Parser"]) -> "Parser":
        parsers = self._levels[-1].parsers
        if kind not in parsers:
            parsers[kind] = kind(self)
        return parsers[kind]

    def begin_quote(self, wrapper: "Parser | None" = None) -> int:
        """Open a quote, and return its depth.

        In a `wrapper`'s quote the other runners get new parsers, so that what those hold back
        for the end of the output is dropped with it.
        """
        if len(self._levels) < MAX_DEPTH:
            parsers = {type(wrapper): wrapper} if wrapper else self._levels[-1].parsers
            self._levels.append(_Level(Tally(), parsers))
        return len(self._levels) - 1

    def end_quote(self, depth: int) -> None:
        del self._levels[depth:]

    def finish(self) -> Tally:
        """Return the tally. A quote that never ended was none, but the next program's output."""
        parsers = (parser for level in self._levels for parser in level.parsers.values())
        for parser in dict.fromkeys(parsers):
            parser.finish()
        while self.quoting:
            inner = self._levels.pop()
            self.tally.absorb(inner.tally)
        return self.tally


class Parser:
    """Reads one runner's lines, with a method marked `@on` for each kind of line."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream

    def add(self, counts: Counts) -> None:
        self.stream.tally.add(counts)

    def finish(self) -> None:
        """Count what is still pending when the output ends."""


def on(pattern: str) -> Callable[[Handler], Handler]:
    """Call this method, with the pattern's groups, for each line that starts with a match.

    All patterns are joined into one, and the first that matches takes the line. One that
    begins with a literal character costs next to nothing on other lines. None may spell out
    a digit other than 0 and 1: lines are first tried with the others replaced.
    """

    def mark(method: Handler) -> Handler:
        vars(method).setdefault("patterns", []).append(pattern)
        return method

    return mark
