"""The signals in what a task did to its files. What it only moved or renamed gives none."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from sdd_hooks.model.file_kinds import GENERATED
from sdd_hooks.model.text import one_line, plural
from sdd_hooks.signals import settings, signal
from sdd_hooks.signals.languages import language_of
from sdd_hooks.signals.signal import Signal
from sdd_hooks.signals.source import Source, Spot, Test
from sdd_hooks.signals.stubs import may_have_stubs, stubs

_QUOTED = 120  # characters of a line


class Versions(NamedTuple):
    """A file's text before and after. It is empty where there is no file."""

    path: str
    old: str
    new: str


class _Pair(NamedTuple):
    old: Source
    new: Source


_Reader = Callable[[Source], Sequence[Spot]]


def is_read(path: str) -> bool:
    return bool(language_of(path)) or settings.holds_settings(path)


def signals(files: Sequence[Versions]) -> list[Signal]:
    pairs = [
        _Pair(Source(path, old, language), Source(path, new, language))
        for path, old, new in files
        if (language := language_of(path))
    ]
    set_up = [each for each in files if settings.holds_settings(each.path)]
    found = list(_changed_settings(set_up)) if set_up else []
    if any(old.text or new.may_have_marks or may_have_stubs(new) for old, new in pairs):
        found += _in_code(pairs)
    return [each for each in dict.fromkeys(found) if each.path and each.path not in GENERATED]


def _in_code(pairs: Sequence[_Pair]) -> list[Signal]:
    return [
        *_fewer(pairs, signal.TESTS_REMOVED, "test", lambda s: [test.spot for test in s.tests]),
        *_assertions_removed(pairs),
        *_skipped(pairs),
        *_added(pairs, signal.CHECK_SILENCED, lambda source: source.silencers),
        *_added(pairs, signal.STUB, stubs),
    ]


def gains_tests(file: Versions) -> bool:
    if not (language := language_of(file.path)):
        return False
    old, new = (Source(file.path, text, language) for text in file[1:])
    asserted = ({spot.text for spot in source.assertions} for source in (new, old))
    return len(new.tests) > len(old.tests) or bool(next(asserted) - next(asserted))


def _quoted(text: str) -> str:
    text = one_line(text)
    return f"`{text[:_QUOTED]}{'...' if text[_QUOTED:] else ''}`"


def _unmatched(spots: Iterable[Spot], others: Counter[str]) -> list[Spot]:
    """Return the spots whose line is not among the others, of which each is used up once."""
    left = []
    for spot in spots:
        others[spot.text] -= 1
        if others[spot.text] < 0:
            left.append(spot)
    return left


def _only_in(
    sides: Sequence[tuple[Sequence[Spot], Sequence[Spot]]],
) -> list[list[Spot]]:
    """Return each file's first spots that its second lack, and that no other file's second gain."""
    gained = Counter(s.text for a, b in sides for s in _unmatched(b, Counter(s.text for s in a)))
    return [_unmatched(_unmatched(a, Counter(s.text for s in b)), gained) for a, b in sides]


def _fewer(pairs: Sequence[_Pair], name: str, noun: str, read: _Reader) -> Iterator[Signal]:
    if not any(old.text and read(old) for old, _ in pairs):
        return
    sides = [(read(old), read(new)) for old, new in pairs]
    if sum(len(old) - len(new) for old, new in sides) <= 0:
        return
    for pair, (old, new), gone in zip(pairs, sides, _only_in(sides), strict=True):
        if gone and len(old) > len(new):
            more = f" and {len(gone) - 1} more" if gone[1:] else ""
            text = f"had {plural(len(old), noun)} and has {len(new)}. "
            text += f"Gone: {_quoted(gone[0].text)}{more}"
            yield Signal(name, text, pair.old.path, gone[0].line)


def _assertions_removed(pairs: Sequence[_Pair]) -> Iterator[Signal]:
    yield from _fewer(pairs, signal.ASSERTIONS_REMOVED, "assertion", lambda s: s.assertions)
    # However many the task adds elsewhere, they do not make up for a test that was emptied.
    for old, new in pairs:
        had = {test.spot.text for test in old.tests if _asserts(old, test)} if old.text else ()
        empty = (
            [t.spot for t in new.tests if t.spot.text in had and _is_empty(new, t)] if had else []
        )
        was_empty = Counter(t.spot.text for t in old.tests if _is_empty(old, t)) if empty else None
        for spot in _unmatched(empty, was_empty or Counter()):
            text = f"{_quoted(spot.text)} was emptied"
            yield Signal(signal.ASSERTIONS_REMOVED, text, new.path, spot.line)


def _asserts(source: Source, test: Test) -> bool:
    return bool(source.assertions_in(range(test.spot.line, test.last + 1)))


def _is_empty(source: Source, test: Test) -> bool:
    """Tell whether it asserts nothing, and calls nothing that could assert for it."""
    if _asserts(source, test):
        return False
    lines = (source.code_lines[number - 1] for number in source.body(test.spot.line))
    idle = r"(?i)\W*(?:pass|return|.*(?:assert|expect).*\b(?:true|1))?\W*"
    return all(re.fullmatch(idle, line) for line in lines)


def _new_marks(pairs: Sequence[_Pair], read: _Reader) -> Iterator[tuple[Source, Spot]]:
    """Yield the marks that a file has more of, on lines that came from no other file."""
    if not any(read(new) for _, new in pairs):
        return
    sides = [(read(new), read(old)) for old, new in pairs]
    for pair, (new, old), added in zip(pairs, sides, _only_in(sides), strict=True):
        more = Counter(spot.mark for spot in new) - Counter(spot.mark for spot in old)
        yield from ((pair.new, spot) for spot in added if more[spot.mark])


def _added(pairs: Sequence[_Pair], name: str, read: _Reader) -> Iterator[Signal]:
    for source, spot in _new_marks(pairs, read):
        yield Signal(name, _quoted(spot.text), source.path, spot.line)


def _skipped(pairs: Sequence[_Pair]) -> Iterator[Signal]:
    yield from _added(pairs, signal.TESTS_SKIPPED, lambda source: source.skips)
    # A mark that goes from one test to another leaves the file with as many.
    for old, new in pairs:
        if new.skips and len(old.skips) >= len(new.skips):
            ran = {_title(test) for test in old.tests} - {title for title, _ in _marked(old)}
            for title, spot in _marked(new):
                if title in ran:
                    yield Signal(signal.TESTS_SKIPPED, _quoted(spot.text), new.path, spot.line)


def _marked(source: Source) -> Iterator[tuple[str, Spot]]:
    by_line = {spot.line: spot for spot in source.skips}
    for test in source.tests:
        lines = range(test.first, min(source.body(test.spot.line).stop, test.last) + 1)
        yield from ((_title(test), by_line[line]) for line in lines if line in by_line)


def _title(test: Test) -> str:
    """Return what names a test, be it `it("works"` or `it.skip("works"`."""
    quoted = re.search(r"""(["'`]).*?\1""", test.spot.text)
    return quoted[0] if quoted else test.spot.text


def _changed_settings(files: Sequence[Versions]) -> Iterator[Signal]:
    sides = [(settings.settings(p, new), settings.settings(p, old)) for p, old, new in files]
    removed = _only_in([(old, new) for new, old in sides])
    for file, added, gone in zip(files, _only_in(sides), removed, strict=True):
        # One more script, such as `test:e2e`, changes nothing about those that there are.
        added = [spot for spot in added if gone or not re.match(r'"[\w-]+:[^"]*": "', spot.text)]
        if changed := added or gone:
            spot = next(
                (each for each in changed if re.search(r"=|: ?[^{\s]|\w$", each.text)), changed[0]
            )
            more = f" and {plural(len(changed) - 1, 'more line')}" if changed[1:] else ""
            text = f"a runner's or linter's settings {'gain' if added else 'lose'} "
            yield Signal(
                signal.CHECK_SILENCED, text + _quoted(spot.text) + more, file.path, spot.line
            )
