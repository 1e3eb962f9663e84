"""Jest, Vitest, Mocha, Bun, Deno and Playwright Test. `node --test` is read with TAP."""

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parsers import N, Parser, Stream, numbers, on, pick, total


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


class Deno(Parser):
    """Steps are left to the test that holds them."""

    @on(rf"(?:ok|FAILED) \| ({N} passed.* \| {N} failed.*)")
    def summary(self, text: str) -> None:
        found = numbers(text)
        self.add(Counts(pick(found, "passed"), pick(found, "failed"), pick(found, "ignored")))

    @on(r"error: No test modules found$")
    def no_tests(self) -> None:
        self.add(Counts())

    @on(r'error: Test failed(?:$| because the "only" option)')
    def run_failed(self) -> None:
        self.stream.tally.crashed = True

    @on(r'error: (?:Type checking failed\.$|SyntaxError: |Module not found ")')
    def build_error(self) -> None:
        self.stream.tally.build_failed = True


class Playwright(Parser):
    """Each reporter that writes to the terminal repeats the header and the summary."""

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream)
        self.recognised = False
        self.unreported = 0  # of the tests that the header announced
        self.seen: dict[str, int] = {}
        self.held = Counts()

    @on(rf"Running ({N}) tests? using {N} workers?(?:, shard {N} of {N})?$")
    def header(self, count: str) -> None:
        if self.unreported != int(count):
            self.finish()
        self.recognised, self.unreported, self.seen, self.held = True, int(count), {}, Counts()
        self.add(Counts())

    @on(rf"  ({N}) (failed|interrupted|flaky|skipped|did not run)$")
    @on(rf"  ({N}) (passed) \([\d.]+(?:ms|[smhd])\)$")
    def count(self, count: str, kind: str) -> None:
        if self.seen.get(kind) == int(count):
            return
        found = {kind: int(count)}
        self.seen |= found
        self.unreported = max(0, self.unreported - int(count))
        passed, failed = pick(found, "passed", "flaky"), pick(found, "failed", "interrupted")
        skipped = pick(found, "skipped", "did not run")
        self.held = total(self.held, Counts(passed, failed, skipped))
        # If the header was cut off, as by `| tail`, "1 skipped" alone could be any program's.
        self.recognised |= kind in ("passed", "failed")
        if self.recognised:
            self.add(self.held)
            self.held = Counts()

    @on(rf"Error: No tests found\.?$|Total: {N} tests? in {N} files?$")
    def no_tests(self) -> None:
        self.add(Counts())

    @on(rf"  {N} errors? (?:was|were) not a part of any test")
    @on(r"Timed out waiting \S+ for the test suite to run$")
    @on(r"   at \S+\.[cm]?[jt]sx?:\d+$")  # an error outside the tests, as in loading a file
    def crash(self) -> None:
        self.stream.tally.crashed = True

    def finish(self) -> None:
        self.stream.tally.crashed |= self.unreported > 0
