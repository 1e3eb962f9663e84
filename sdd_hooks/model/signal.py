"""Facts about a task that may show a shortcut. They refuse nothing: the reviewer judges them."""

from typing import NamedTuple

from sdd_hooks.model.text import shown

UNDELIVERED = "undelivered"
TESTS_REMOVED = "tests-removed"
ASSERTIONS_REMOVED = "assertions-removed"
TESTS_SKIPPED = "tests-skipped"
CHECK_SILENCED = "check-silenced"
STUB = "stub"
PASSES_WITHOUT_CHANGE = "passes-without-change"
# In the order in which they are shown.
NAMES = (
    *(UNDELIVERED, PASSES_WITHOUT_CHANGE, TESTS_REMOVED, ASSERTIONS_REMOVED),
    *(TESTS_SKIPPED, CHECK_SILENCED, STUB),
)


class Signal(NamedTuple):
    name: str
    text: str
    path: str | None = None  # None if it is about a run
    line: int | None = None  # of something that was removed, in the file as it was

    def __str__(self) -> str:
        place = self.path and shown(self.path) + (f":{self.line}" if self.line else "")
        return ": ".join(filter(None, (self.name, place, self.text)))
