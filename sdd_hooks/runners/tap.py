"""The Test Anything Protocol, as `node --test`, Bats, tape and others print it."""

import re

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parser import N, Parser, Stream, numbers, on, out_of, pick, total

_DIRECTIVE = re.compile(r"(?<!\\)#\s*(?:skip|todo)", re.IGNORECASE)


class Tap(Parser):
    """Indented subtests are left to their parent, or to the totals if the runner prints some."""

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream)
        self.reset()

    def reset(self) -> None:
        self.declared = False
        self.planned: int | None = None
        self.points = Counts()
        self.totals: dict[str, int] = {}

    @on(r"TAP version \d+$")
    def version(self) -> None:
        self.finish()
        self.declared = True

    @on(rf"1\.\.({N})(?: *#.*)?$")
    def plan(self, count: str) -> None:
        stray_points = not self.declared and sum(self.points) != int(count)
        if self.planned is not None or (stray_points and not self.points.failed):
            self.finish()
        self.planned = int(count)

    @on(rf"(not )?ok(?: {N}\b| -| #|$)(.*)")
    def point(self, failed: str, description: str) -> None:
        if self.totals or (sum(self.points) == self.planned and not failed):
            self.finish()
        if _DIRECTIVE.search(description) and (not failed or "todo" in description.lower()):
            point = Counts(skipped=1)
        else:
            point = Counts(failed=1) if failed else Counts(passed=1)
        self.points = total(self.points, point)

    @on(rf"[#ℹ] (tests|pass|fail|cancelled|skip|skipped|todo) +({N})$")
    def total(self, kind: str, count: str) -> None:
        if kind in self.totals or not (self.totals or kind == "tests"):
            self.finish()
        self.totals[kind] = int(count)

    @on(r"# duration_ms |ℹ duration_ms ")
    def finish(self) -> None:
        if "pass" in self.totals and len(self.totals) > 1:
            self.add(self.from_totals())
        elif self.planned is not None and (self.declared or any(self.points) or not self.planned):
            missing = max(0, self.planned - sum(self.points))
            self.add(total(self.points, Counts(failed=missing)))
        elif self.declared or self.points.failed:
            self.add(self.points)
            self.stream.tally.crashed = True  # the plan never came
        self.reset()

    def from_totals(self) -> Counts:
        passed, failed = self.totals["pass"], pick(self.totals, "fail", "cancelled")
        if self.points.skipped and sum(self.points) == self.totals.get("tests") == passed + failed:
            return self.points  # tape's totals have skipped tests among the passes
        skipped = pick(self.totals, "skip", "skipped", "todo") or self.points.skipped
        return Counts(passed, max(failed, self.points.failed), skipped)

    @on(r"Bail out!|# bats warning: Executed ")
    def bail(self) -> None:
        self.stream.tally.crashed = True


class Bats(Parser):
    """The summary of `bats --pretty`. Without a terminal, Bats prints TAP."""

    @on(rf"({N} tests?, {N} failures?(?:, {N} (?:skipped|timed out|not run))*)(?: in .*)?$")
    def summary(self, text: str) -> None:
        found = numbers(text)
        failed = pick(found, "failure", "failures", "timed out", "not run")
        self.add(out_of(pick(found, "test", "tests"), failed, pick(found, "skipped")))
