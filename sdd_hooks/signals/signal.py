"""Facts about a task that may show a shortcut. They refuse nothing: the reviewer judges them."""

from collections.abc import Iterable, Iterator, Sequence

from sdd_hooks.model.evidence import Evidence, Outcome, fuller_runs
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import one_line, plural, shown, start_of

UNDELIVERED = "undelivered"
TESTS_REMOVED = "tests-removed"
ASSERTIONS_REMOVED = "assertions-removed"
TESTS_CHANGED = "tests-changed"
TESTS_SKIPPED = "tests-skipped"
CHECK_SILENCED = "check-silenced"
STUB = "stub"
PASSES_WITHOUT_CHANGE = "passes-without-change"
NO_COUNTS = "no-counts"
# In the order in which they are shown.
NAMES = (
    *(UNDELIVERED, PASSES_WITHOUT_CHANGE, NO_COUNTS, TESTS_REMOVED, ASSERTIONS_REMOVED),
    *(TESTS_CHANGED, TESTS_SKIPPED, CHECK_SILENCED, STUB),
)
_QUOTED = 120  # characters of a line


class Signal(NamedTuple):
    name: str
    text: str
    path: str | None = None  # None if it is about a run
    line: int | None = None  # of something that was removed, in the file as it was
    before: tuple[str, ...] = ()  # a test's lines, from the first that differs to the last
    after: tuple[str, ...] = ()

    def __str__(self) -> str:
        place = self.path and shown(self.path) + (f":{self.line}" if self.line else "")
        return ": ".join(filter(None, (self.name, place, self.text)))


def quoted(text: str) -> str:
    return f"`{start_of(one_line(text), _QUOTED)}`"


def signals(evidence: Evidence, before: Iterable[Outcome], known: Sequence[Signal]) -> list[Signal]:
    """`before` are runs that only the task's work parts from its own. `known` are from files."""
    found = list(_fewer_tests(evidence.outcomes, [*before, *evidence.earlier], known))
    if evidence.trial and evidence.trial.passed:
        text = f"`{evidence.trial.text}` passes with the task's code taken out"
        found.append(Signal(PASSES_WITHOUT_CHANGE, text))
    return found


def _fewer_tests(
    now: Sequence[Outcome], before: Sequence[Outcome], known: Sequence[Signal]
) -> Iterator[Signal]:
    counts = {each.command: each.counts for each in now}
    for earlier in fuller_runs(now, before):
        if not ((latest := counts[earlier.command]) and earlier.counts):
            continue
        is_skipping = latest.skipped - earlier.counts.skipped >= earlier.counts.ran - latest.ran
        name = TESTS_SKIPPED if is_skipping else TESTS_REMOVED
        if all(each.name != name for each in known):
            bound = "at least " if earlier.counts.failed > 1 else ""
            text = f"`{earlier.command}` ran {bound}{plural(earlier.counts.ran, 'test')}"
            yield Signal(name, f"{text}, and now runs {latest.ran}")
