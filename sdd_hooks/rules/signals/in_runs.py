"""The signals in a task's test runs."""

from collections.abc import Iterable, Iterator, Sequence

from sdd_hooks.model import signal
from sdd_hooks.model.evidence import Evidence, Outcome
from sdd_hooks.model.signal import Signal
from sdd_hooks.model.text import plural
from sdd_hooks.rules.runs import fuller_runs


def signals(evidence: Evidence, before: Iterable[Outcome], known: Sequence[Signal]) -> list[Signal]:
    """`before` are runs from before the task's end. What is `known` from files is not repeated."""
    found = list(_fewer_tests(evidence.outcomes, [*before, *evidence.earlier], known))
    if evidence.trial and evidence.trial.passed:
        text = f"`{evidence.trial.text}` passes with the task's code taken out"
        found.append(Signal(signal.PASSES_WITHOUT_CHANGE, text))
    return found


def _fewer_tests(
    now: Sequence[Outcome], before: Sequence[Outcome], known: Sequence[Signal]
) -> Iterator[Signal]:
    counts = {each.command: each.counts for each in now}
    for earlier in fuller_runs(now, before):
        latest = counts[earlier.command]
        assert latest and earlier.counts
        is_skipping = latest.skipped - earlier.counts.skipped >= earlier.counts.ran - latest.ran
        name = signal.TESTS_SKIPPED if is_skipping else signal.TESTS_REMOVED
        if all(each.name != name for each in known):
            bound = " or more" if earlier.counts.failed > 1 else ""
            text = f"`{earlier.command}` ran {plural(earlier.counts.ran, 'test')}{bound}"
            yield Signal(name, f"{text}, and now runs {latest.ran}")
