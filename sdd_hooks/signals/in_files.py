"""The signals in what a task did to its files. What it only moved or renamed gives none."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from sdd_hooks.model.file_kinds import GENERATED
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import plural
from sdd_hooks.signals import old_tests, settings, signal
from sdd_hooks.signals.languages import language_of
from sdd_hooks.signals.signal import Signal, quoted
from sdd_hooks.signals.source import Pair, Source, Spot, only_in, unmatched
from sdd_hooks.signals.stubs import may_have_stubs, stubs

_LINES_ABOVE = 5  # the most between a mark and the code that it is for


class Versions(NamedTuple):
    """A file's text before and after. It is empty where there is no file."""

    path: str
    old: str
    new: str


def is_read(path: str) -> bool:
    return bool(language_of(path)) or settings.holds_settings(path)


def signals(files: Sequence[Versions]) -> list[Signal]:
    pairs = [
        Pair(Source(path, old, language), Source(path, new, language))
        for path, old, new in files
        if (language := language_of(path))
    ]
    set_up = [each for each in files if settings.holds_settings(each.path)]
    found = list(_changed_settings(set_up)) if set_up else []
    if any(old.text or new.may_have_marks or may_have_stubs(new) for old, new in pairs):
        found += _in_code(pairs)
    return [each for each in dict.fromkeys(found) if each.path and each.path not in GENERATED]


def _in_code(pairs: Sequence[Pair]) -> list[Signal]:
    return [
        *old_tests.signals(pairs),
        *_added(pairs, signal.TESTS_SKIPPED, lambda source: source.skips),
        *_silenced(pairs),
        *_added(pairs, signal.STUB, stubs),
    ]


def gains_tests(file: Versions) -> bool:
    if not (language := language_of(file.path)):
        return False
    old, new = (Source(file.path, text, language) for text in file[1:])
    has_more = len(new.test_lines) > len(old.test_lines)
    return has_more or bool(unmatched(new.assertions(), old.assertions()))


def _added(
    pairs: Sequence[Pair], name: str, read: Callable[[Source], Sequence[Spot]]
) -> Iterator[Signal]:
    """Yield the marks that a file has more of, on lines that came from no other file."""
    if not any(read(new) for _, new in pairs):
        return
    sides = [(read(new), read(old)) for old, new in pairs]
    for pair, (new, old), added in zip(pairs, sides, only_in(sides), strict=True):
        more = Counter(spot.mark for spot in new) - Counter(spot.mark for spot in old)
        for spot in added:
            if more[spot.mark]:
                yield Signal(name, quoted(spot.text), pair.new.path, spot.line)


def _silenced(pairs: Sequence[Pair]) -> Iterator[Signal]:
    """A mark that comes with new test code hides nothing about the product, or what tested it."""
    by_path = {pair.new.path: pair for pair in pairs}
    for found in _added(pairs, signal.CHECK_SILENCED, lambda source: source.silencers):
        if not _is_on_new_test_code(by_path[found.path or ""], found.line or 0):
            yield found


def _is_on_new_test_code(pair: Pair, line: int) -> bool:
    old, new = pair
    if new.tests_begin is None or line < new.line_at(new.tests_begin):
        return False
    # It stands at the end of the code that it is for, or above it.
    below = (code.strip() for code in new.code_lines[line - 1 : line + _LINES_ABOVE])
    code = next((each for each in below if each and each[0] not in "@#"), "")
    is_for_the_file = line == 1 or not code
    return not old.text or (not is_for_the_file and new.code.count(code) > old.code.count(code))


def _changed_settings(files: Sequence[Versions]) -> Iterator[Signal]:
    sides = [(settings.settings(p, new), settings.settings(p, old)) for p, old, new in files]
    removed = only_in([(old, new) for new, old in sides])
    for file, added, gone in zip(files, only_in(sides), removed, strict=True):
        # One more script, such as `test:e2e`, changes nothing about those that there are.
        added = [spot for spot in added if gone or not re.match(r'"[\w-]+:[^"]*": "', spot.text)]
        if changed := added or gone:
            spot = next(
                (each for each in changed if re.search(r"=|: ?[^{\s]|\w$", each.text)), changed[0]
            )
            more = f" and {plural(len(changed) - 1, 'more line')}" if changed[1:] else ""
            text = f"a runner's or linter's settings {'gain' if added else 'lose'} "
            yield Signal(
                signal.CHECK_SILENCED, text + quoted(spot.text) + more, file.path, spot.line
            )
