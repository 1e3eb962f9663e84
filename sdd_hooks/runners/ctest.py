"""CMake's ctest. It counts its own tests, whatever runners they start."""

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parser import MAX_DEPTH, N, Parser, Stream, on, out_of


class Ctest(Parser):
    def __init__(self, stream: Stream) -> None:
        super().__init__(stream)
        self.quotes: list[int] = []  # one for each run under way: a test may run ctest itself
        self.announced = False
        self.found_none = False
        self.passed = 0  # by the last summary, which has skipped tests among them

    @on(r"Test project \S")
    def header(self) -> None:
        self.announced, self.found_none = True, False

    @on(rf"    +Start +{N}: \S")
    def start(self) -> None:
        if (self.announced or not self.quotes) and len(self.quotes) < MAX_DEPTH:
            self.quotes.append(self.stream.begin_quote(wrapper=self))
        self.announced = False

    @on(rf"{N}% tests passed(?:, ({N}) tests? failed)? out of ({N})$")
    def summary(self, failed: str, ran: str) -> None:
        self.end_run(out_of(int(ran), int(failed or 0), 0))

    @on(rf"\t *{N} - .* \((Skipped|Disabled)\)")
    def not_run(self, reason: str) -> None:
        if reason == "Disabled":
            self.add(Counts(skipped=1))
        elif self.passed:
            self.passed -= 1
            self.add(Counts(passed=-1, skipped=1))

    @on(r"No tests were found!!!$")
    def no_tests(self) -> None:
        self.found_none = True
        self.end_run(Counts())

    @on(r"Total Tests: \d+$")
    def listing(self) -> None:
        if self.announced:
            self.end_run(Counts())

    @on(r"Errors while running CTest$")
    def errors(self) -> None:
        self.stream.tally.crashed |= not self.found_none

    def end_run(self, counts: Counts) -> None:
        if self.quotes and not self.announced:  # a run that started no test opened no quote
            self.stream.end_quote(self.quotes.pop())
        self.announced, self.passed = False, counts.passed
        self.add(counts)

    def finish(self) -> None:
        self.stream.tally.crashed |= bool(self.quotes)
