"""PHPUnit."""

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parser import N, Parser, labelled, on, out_of, pick


class Phpunit(Parser):
    @on(rf"OK \(({N}) tests?, {N} assertions?\)")
    def passed(self, count: str) -> None:
        self.add(Counts(passed=int(count)))

    @on(rf"(Tests: {N}, Assertions: {N}.*)")
    def summary(self, text: str) -> None:
        found = labelled(text)
        failed, skipped = pick(found, "failures", "errors"), pick(found, "skipped", "incomplete")
        self.add(out_of(found["tests"], failed, skipped))

    @on(r"No tests executed!")
    def no_tests(self) -> None:
        self.add(Counts())

    @on(r"An error occurred inside PHPUnit\.|Error in bootstrap script: ")
    def crash(self) -> None:
        self.stream.tally.crashed = True

    @on(r"(?:PHP )?(?:Fatal|Parse) error: .* in \S")
    def fatal_error(self) -> None:
        self.stream.tally.build_failed = True
