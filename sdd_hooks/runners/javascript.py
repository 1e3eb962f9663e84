"""Jest, Vitest, Mocha and Bun. `node --test` is read with TAP."""

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parser import N, Parser, Stream, numbers, on, pick


class Jest(Parser):
    """Also Vitest, whose summary differs only in its punctuation."""

    failed_files = 0

    @on(rf"Test Suites: +(.*{N} total)$")
    @on(rf" *Test Files  (.*\({N}\)|no tests)$")
    def files(self, text: str) -> None:
        self.failed_files = pick(numbers(text), "failed")

    @on(rf"Tests: +((?:{N} [a-z]+, )*{N} total)$")
    @on(rf" +Tests  ((?:{N} [a-z ]+(?:\| )?)*\({N}\)|no tests)$")
    def tests(self, text: str) -> None:
        found = numbers(text)
        # A file that does not load fails without any of its tests failing.
        failed = max(pick(found, "failed"), self.failed_files)
        skipped = pick(found, "skipped", "todo", "expected fail")
        self.add(Counts(pick(found, "passed"), failed, skipped))
        self.failed_files = 0

    @on(rf"     Errors  ({N}) errors?$")
    def unhandled_errors(self, errors: str) -> None:
        self.add(Counts(failed=int(errors)))

    @on(r"No tests found(?:, exiting with code| related to files)")
    @on(r"No test files found, exiting with code")
    def no_tests(self) -> None:
        self.add(Counts())

    @on(r"⎯+ Startup Error ⎯|● Validation Error:")
    def crash(self) -> None:
        self.stream.tally.crashed = True


class Mocha(Parser):
    summing = False

    @on(rf"  ({N}) passing \(\d+(?:ms|[smhd])\)$")
    def passing(self, count: str) -> None:
        self.summing = True
        self.add(Counts(passed=int(count)))

    @on(rf"  ({N}) (pending|failing)$")
    def others(self, count: str, kind: str) -> None:
        if self.summing:
            self.add(Counts(failed=int(count)) if kind == "failing" else Counts(skipped=int(count)))

    @on(r"Error: No test files found")
    def no_tests(self) -> None:
        self.add(Counts())

    @on(r" Exception during run: ")
    def crash(self) -> None:
        self.stream.tally.crashed = True


class Bun(Parser):
    def __init__(self, stream: Stream) -> None:
        super().__init__(stream)
        self.found: dict[str, int] = {}

    @on(rf" +({N}) (pass|skip|todo|fail|error)s?$")
    def count(self, count: str, kind: str) -> None:
        self.found[kind] = int(count)

    @on(rf"Ran {N} tests? across {N} files?\.")
    def summary(self) -> None:
        found, self.found = self.found, {}
        # A file that does not load is listed both as a failure and as an error.
        failed = max(pick(found, "fail"), pick(found, "error"))
        self.add(Counts(pick(found, "pass"), failed, pick(found, "skip", "todo")))

    @on(r"No tests found!$|The following filters did not match any test files")
    @on(r'error: (?:0 test files matching|regex ".*" matched 0 tests)')
    def no_tests(self) -> None:
        self.add(Counts())

    @on(rf"Bailed out after {N} failures?$")
    def bail(self) -> None:
        self.stream.tally.crashed = True
