"""Read counts from output as it streams by, in constant memory."""

import codecs
import functools
import re
from collections.abc import Callable

from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.runners.parsers import (
    Parser,
    Stream,
    Tally,
    build_tools,
    frameworks,
    javascript,
    python,
)

PARSERS: tuple[type[Parser], ...] = (
    python.Pytest,
    python.Unittest,
    javascript.Jest,
    javascript.Mocha,
    javascript.Bun,
    javascript.Deno,
    javascript.Playwright,
    frameworks.Tap,
    frameworks.Bats,
    build_tools.Go,
    build_tools.Cargo,
    build_tools.Nextest,
    build_tools.Maven,
    build_tools.Gradle,
    build_tools.Dotnet,
    frameworks.Rspec,
    frameworks.Minitest,
    frameworks.Mix,
    build_tools.Ctest,
    frameworks.Phpunit,
    frameworks.Dart,
)
TAIL = 6000
_LONGEST_LINE = 4096  # of a line that spans chunks, only this much of its start is kept
_MAX_STREAMS = 2000
_FEWER_DIGITS = bytes.maketrans(b"23456789", b"1" * 8)  # patterns spell out only 0 and 1

_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)"
# What tools that run several commands at once put before each line.
_LABEL = (
    r"[@A-Za-z.][\w@./-]{0,100}+"
    r"(?: ++\|"  # docker compose
    r"|(?:[ :#][A-Za-z][\w-]{0,40}+){0,4}+:)"  # pnpm, turbo, lerna, bun
    r"|\[[^]\n]{1,100}+\]:?"  # concurrently, yarn
    r"|#\d++ \d++\.\d++"  # docker build: a step and a time
)


class _Rule(NamedTuple):
    parser: type[Parser]
    handler: Callable[..., None]
    first_group: int


@functools.cache
def _join_patterns() -> tuple[re.Pattern[str], dict[int, _Rule]]:
    """Join all patterns into one. An empty last group tells which rule matched."""
    marked = [
        (parser, handler, pattern)
        for parser in PARSERS
        for handler in vars(parser).values()
        for pattern in getattr(handler, "patterns", ())
    ]
    choices = "|".join(f"(?:{pattern})(?P<_{n}>)" for n, (_, _, pattern) in enumerate(marked))
    joined = re.compile(rf"\n(?:({_LABEL}) )??(?:{choices})", re.MULTILINE)
    ends = [1, *joined.groupindex.values()]
    rules = {ends[n + 1]: _Rule(*each[:2], ends[n] + 1) for n, each in enumerate(marked)}
    return joined, rules


class Transcript:
    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._patterns = _join_patterns()
        self._partial = ""
        self._end = ""
        self._streams = {"": Stream()}

    @property
    def tail(self) -> str:
        return _plain(self._end)[-TAIL:]

    def feed(self, chunk: bytes) -> None:
        text = self._decoder.decode(chunk)
        self._end = (self._end + text[-4 * TAIL :])[-4 * TAIL :]  # room for colour codes
        cut = max(text.rfind("\n"), text.rfind("\r")) + 1
        if cut:
            self._read(self._partial + text[:cut])
            self._partial = ""
        self._partial = (self._partial + text[cut : cut + _LONGEST_LINE])[:_LONGEST_LINE]

    def finish(self) -> Tally:
        self._read(self._partial)
        tally = Tally()
        for stream in self._streams.values():
            tally.absorb(stream.finish())
        return tally

    def _read(self, lines: str) -> None:
        if not any(mark in lines for mark in " \tK.{"):
            return  # every line that we read has one: a gap, "OK", "1..3" or JSON
        pattern, rules = self._patterns
        lines = _plain(lines)
        # A flood is the same few lines with other numbers, so try each shape once first.
        shapes = set(lines.encode().translate(_FEWER_DIGITS).split(b"\n"))
        if not pattern.search("\n" + b"\n".join(shapes).decode()):
            return
        for match in pattern.finditer("\n" + lines):
            assert match.lastindex
            rule = rules[match.lastindex]
            groups = tuple(match[n] or "" for n in range(rule.first_group, match.lastindex))
            rule.handler(self._stream(match[1] or "").parser(rule.parser), *groups)

    def _stream(self, label: str) -> Stream:
        """Return the stream of the lines that carry this label."""
        if label.startswith("#"):
            label = label.split()[0]
        if label not in self._streams:
            if self._streams[""].quoting or len(self._streams) >= _MAX_STREAMS:
                return self._streams[""]
            self._streams[label] = Stream()
        return self._streams[label]


def _plain(text: str) -> str:
    if "\x1b" in text:
        text = re.sub(_ESCAPE, "", text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
