"""`mix test`. An umbrella project prints one summary for each application."""

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parser import N, Parser, numbers, on, out_of, pick

_KIND = r"(?:[a-z]*tests?|propert(?:y|ies)|features?)"
_OTHERS = rf"((?:, {N} (?:excluded|invalid|skipped))*)"


class Mix(Parser):
    """Tests are `invalid` if their `setup_all` failed, and `excluded` if a filter left them out."""

    running = 0

    @on(r"Running ExUnit with seed: ")
    def start(self) -> None:
        self.running += 1

    @on(r"Finished in [\d.]+ seconds \(.*s sync\)$")
    def timing(self) -> None:
        self.running = max(0, self.running - 1)
        self.add(Counts())

    # Bats reads the plainest of these lines, which it prints too, and to the same effect.
    @on(rf"((?:{N} {_KIND}, )+)({N}) failures?{_OTHERS}(?: \({N} excluded\))?$")
    def summary(self, kinds: str, failures: str, others: str) -> None:
        found = numbers(others)
        ran = sum(numbers(kinds).values()) - pick(found, "excluded")
        self.add(out_of(ran, int(failures) + pick(found, "invalid"), pick(found, "skipped")))

    @on(rf"Result: (?:0 tests|({N})(?:/({N}))? passed)(?: \([^)\n]*\))?{_OTHERS}$")
    def result(self, passed: str, ran: str, others: str) -> None:
        """Read the summary of versions after 1.19, whose total holds only the tests that ran."""
        found = numbers(others)
        failed = max(0, int(ran) - int(passed)) if ran else 0
        self.add(Counts(int(passed or 0), failed + pick(found, "invalid"), pick(found, "skipped")))

    @on(r'There are no tests to run$|Paths given to "mix test" did not match ')
    def no_tests(self) -> None:
        self.add(Counts())

    @on(r"== Compilation error in file (.*) ==$")
    def compile_error(self, path: str) -> None:
        self.stream.tally.build_failed = True
        self.stream.tally.crashed |= path.endswith("_test.exs")

    def finish(self) -> None:
        self.stream.tally.crashed |= self.running > 0
