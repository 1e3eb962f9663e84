"""What became of each test that there was: it is kept, changed, switched off or gone."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import pairwise

from sdd_hooks.model.text import cut
from sdd_hooks.signals import signal
from sdd_hooks.signals.bodies import Test, Wording, tests_of
from sdd_hooks.signals.signal import Signal, quoted
from sdd_hooks.signals.source import Pair, Source, Spot, only_in, unmatched

_MOST_SHARERS = 8  # of one line, which tells little about a test if more have it
_MOST_LINES = 20  # of an assertion outside any test
# How a test is known again, the surest way first.
_KEYS: tuple[Callable[[Test], Hashable], ...] = (
    lambda test: (test.source.path, test.scope, *test.hurdles, *test.source.texts(test.lines)),
    lambda test: (test.name, test.wording.words, test.wording.rows),
    lambda test: (test.source.path, test.scope, test.name),
    lambda test: (test.wording.words, test.wording.rows),
    lambda test: (test.source.path, test.name),
)


def signals(pairs: Sequence[Pair]) -> Iterator[Signal]:
    if not any(old.text and old.tests_begin is not None for old, _ in pairs):
        return
    olds, news = ([tests_of(source) for source in side] for side in zip(*pairs, strict=True))
    for old, new in _matched(*([test for some in side for test in some] for side in (olds, news))):
        if not new:
            text, before = f"{quoted(old.name)} is gone", _shown(old, old.lines)
            yield Signal(signal.TESTS_REMOVED, text, old.source.path, old.head, before)
        elif len(new.skips) > len(old.skips):
            for spot in unmatched(new.skips, old.skips):
                yield Signal(signal.TESTS_SKIPPED, quoted(spot.text), new.source.path, spot.line)
        elif not _is_kept(old, new):
            yield _change(old, new)
        elif len(set(new.hurdles)) > len(set(old.hurdles)):
            hurdle = next(each for each in new.hurdles if each not in old.hurdles)
            text = f"{quoted(old.name)} may no longer be run, under {quoted(hurdle)}"
            yield Signal(signal.TESTS_SKIPPED, text, new.source.path, new.head)
    yield from _outside_tests(pairs, olds, news)


def _is_kept(old: Test, new: Test) -> bool:
    """One that is switched on may have been a mere outline, so only its assertions must stay."""
    if len(new.skips) >= len(old.skips):
        return new.keeps(old)
    asserted = [spot for spot in old.assertions if spot.line not in old.source.skip_at]
    return not unmatched(asserted, new.assertions)


def _matched(olds: list[Test], news: list[Test]) -> Iterator[tuple[Test, Test | None]]:
    """Yield each old test with what it has become, in whichever file and by whatever name."""
    for key in _KEYS:
        if not (olds and news):
            break
        waiting, left = defaultdict[Hashable, deque[Test]](deque), []
        for new in news:
            waiting[key(new)].append(new)
        for old in olds:
            if not (same := waiting.get(key(old))):
                left.append(old)
            elif (found := same.popleft()) and key is not _KEYS[0]:  # which finds the untouched
                yield old, found
        olds, news = left, [new for same in waiting.values() for new in same]
    yield from _by_shared_lines(olds, news) if olds else ()


def _by_shared_lines(olds: list[Test], news: list[Test]) -> Iterator[tuple[Test, Test | None]]:
    """A test that was both renamed and edited is the new one that has half of its lines."""
    sharers, taken = defaultdict[str, list[Test]](list), set[Test]()
    for new in news:
        for line in _telling_lines(new):
            sharers[line].append(new)
    for old in olds:
        lines = _telling_lines(old)
        votes = Counter(
            t for line in lines for t in sharers[line][:_MOST_SHARERS] if t not in taken
        )
        best = next((new for new, count in votes.most_common(1) if count * 2 >= len(lines)), None)
        taken.update([best] if best else ())
        yield old, best


def _telling_lines(test: Test) -> list[str]:
    lines = (spot.text for spot in _spots(test) if spot.line >= test.head)
    return [line for line in dict.fromkeys(lines) if re.search(r"\w", line) and line != "end"]


def _spots(test: Test) -> list[Spot]:
    return [test.source.spot(line) for line in test.lines]


def _shown(test: Test, lines: Sequence[int]) -> tuple[str, ...]:
    return tuple(cut(test.source.excerpt(line) for line in lines))


def _alike(some: Sequence[str], others: Sequence[str]) -> int:
    """Return how many lines or characters they begin with in common."""
    pairs = enumerate(zip(some, others, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(some), len(others)))


def _change(old: Test, new: Test) -> Signal:
    was, now = ([test.source.excerpt(line) for line in test.lines] for test in (old, new))
    start = _alike(was, now)
    end = _alike(was[start:][::-1], now[start:][::-1])
    before, after = (_shown(t, t.lines[start : len(t.lines) - end]) for t in (old, new))
    lost, gained = _own_lines(old, new), _own_lines(new, old)
    name = quoted(old.name) + (f" (now {quoted(new.name)})" if new.name != old.name else "")
    if len(new.assertions) < len(old.assertions):
        first = unmatched(old.assertions, new.assertions)[0]
        text = f"{name} has fewer assertions. Gone: {quoted(first.text)}"
        return Signal(signal.ASSERTIONS_REMOVED, text, old.source.path, first.line, before, after)
    text, line = f"{name} has changed{_how(lost, gained)}", gained[0].line if gained else new.head
    return Signal(signal.TESTS_CHANGED, text, new.source.path, line, before, after)


def _own_lines(test: Test, other: Test) -> list[Spot]:
    """Return the lines of its body that the other lacks. A docstring tells least, and is last."""
    spots = (spot for spot in unmatched(_spots(test), _spots(other)) if spot.line != test.head)
    return sorted(spots, key=lambda spot: not test.source.code_lines[spot.line - 1].strip("\"' "))


def _how(lost: Sequence[Spot], gained: Sequence[Spot]) -> str:
    if not (lost and gained):
        verb = "gains" if gained else "loses"
        return "".join(f": it {verb} {quoted(spot.text)}" for spot in [*lost, *gained][:1])
    texts = [lost[0].text, gained[0].text]
    if (start := _alike(*texts) - 40) > 40:  # or the quotes would end before they differ
        texts = [f"...{text[start:]}" for text in texts]
    return ": {} is now {}".format(*map(quoted, texts))


def _outside_tests(
    pairs: Sequence[Pair], olds: Sequence[list[Test]], news: Sequence[list[Test]]
) -> Iterator[Signal]:
    """Helpers and plain scripts assert too, and have no test's name to go by."""
    sides = []
    for (old, new), old_tests, new_tests in zip(pairs, olds, news, strict=True):
        # Where the file went with its tests, those have said it all.
        was = _loose(old, old_tests) if new.text or not old_tests else []
        sides.append((was, _loose(new, new_tests)))
    for (old, new), (was, now), gone in zip(pairs, sides, only_in(sides), strict=True):
        if gone:  # some may only have moved into a test
            left = {spot.line for spot in unmatched(old.assertions(), new.assertions())}
            gone = [spot for spot in gone if spot.line in left]
        if not gone:
            continue
        lost, gained = (
            [old.spot(s.line) for s in gone],
            [new.spot(s.line) for s in unmatched(now, was)],
        )
        lines = (tuple(cut(spot.text for spot in some)) for some in (lost, gained))
        if len(now) < len(was) or not gained:
            text = f"an assertion outside any test is gone: {quoted(lost[0].text)}"
            yield Signal(signal.ASSERTIONS_REMOVED, text, old.path, lost[0].line, *lines)
        else:
            text = f"an assertion outside any test has changed{_how(lost, gained)}"
            yield Signal(signal.TESTS_CHANGED, text, new.path, gained[0].line, *lines)


def _loose(source: Source, tests: Sequence[Test]) -> list[Spot]:
    """Return the assertions that are in no test, each with its words in place of its line."""
    inside = {line for test in tests for line in test.lines}
    starts = [spot.line for spot in source.assertions(less=inside)]
    found = []
    for start, after in pairwise([*starts, len(source.lines) + 1]):
        words, _ = Wording(source, range(start, min(after, start + _MOST_LINES))).statement()
        found.append(Spot(start, " ".join(words)))
    return found
