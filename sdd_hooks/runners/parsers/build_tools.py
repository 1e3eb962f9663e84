"""Tools that build the code and then test it, so that a failed build is theirs to report.

What Maven and Gradle leave unsaid is in their XML reports: see `reports`.
"""

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parsers import (
    MAX_DEPTH,
    N,
    Parser,
    Stream,
    labelled,
    numbers,
    on,
    out_of,
    pick,
    total,
)

_ONE = {"pass": Counts(passed=1), "fail": Counts(failed=1), "skip": Counts(skipped=1)}
_EVENT = r'\{(?:"Time":"[^"\n]*",)?"Action":"(pass|fail|skip)","Package":"[^"\n]*"'
_LEVEL = r"(?:\[(?:INFO|WARNING|WARN|ERROR)\] )?"
_MAX_TASKS = 100_000


class Go(Parser):
    """`go test`: top-level tests with -v or -json, otherwise packages."""

    verbose = False
    ran_nothing = False
    tests = Counts()  # of the package whose own line is still to come

    @on(r"=== RUN   ")
    def run(self) -> None:
        self.verbose = True

    @on(r"--- (PASS|FAIL|SKIP): [^\s/]+ \(\d+\.\d+s\)$")
    def test(self, outcome: str) -> None:
        self.tests = total(self.tests, _ONE[outcome.lower()])

    @on(r"testing: warning: no tests to run$")
    def warning(self) -> None:
        self.ran_nothing = True

    @on(r"ok  [\t ]+\S+[\t ]+(?:\d+\.\d+s|\(cached\))(.*)")
    def package_passed(self, note: str) -> None:
        if self.ran_nothing or "[no tests to run]" in note:
            self.end_package(Counts())
        else:
            self.end_package(self.tests if self.verbose and any(self.tests) else Counts(passed=1))

    @on(r"FAIL[\t ]+\S+[\t ]+(?:\d+\.\d+s$|\[(?:build|setup) failed\])")
    def package_failed(self) -> None:
        tests = self.tests if self.verbose else Counts()
        self.end_package(tests._replace(failed=max(1, tests.failed)))

    @on(r"\?   [\t ]+\S+[\t ]+\[no test files\]$")
    @on(r"\t\S+\t\tcoverage: 0\.0% of statements$")
    @on(r"no packages to test$")
    def no_tests(self) -> None:
        self.add(Counts())

    @on(_EVENT + r'(?:,"Test":"([^"\n]*)")?')
    def event(self, outcome: str, test: str) -> None:
        if not test:
            self.add(Counts())
            self.stream.tally.crashed |= outcome == "fail"
        elif "/" not in test:
            self.add(_ONE[outcome])

    def end_package(self, counts: Counts) -> None:
        self.add(counts)
        self.verbose, self.ran_nothing, self.tests = False, False, Counts()

    def finish(self) -> None:
        if any(self.tests):  # a compiled test binary prints no line for its package
            self.add(self.tests)


class Cargo(Parser):
    linting = False

    @on(rf"test result: (?:ok|FAILED)\. ({N}) passed; ({N}) failed; ({N}) ignored;")
    def summary(self, passed: str, failed: str, ignored: str) -> None:
        self.add(Counts(int(passed), int(failed), int(ignored)))

    @on(r"   (Compiling| Checking) \S+ v\d")
    def step(self, verb: str) -> None:
        self.linting = verb != "Compiling"

    @on(r"error: could not compile `[^`\n]+`( \((?:test [^)\n]*|[^)\n]* test)\))?")
    def compile_error(self, test_target: str) -> None:
        if not self.linting:
            self.stream.tally.build_failed = True
            self.stream.tally.crashed |= bool(test_target)

    @on(r"error: (?:doc)?test failed, to rerun pass")
    def binary_failed(self) -> None:
        self.stream.tally.crashed = True  # one that aborts prints no summary


class Nextest(Parser):
    quote = 0

    @on(rf" +Starting {N} tests? across {N} binar")
    def start(self) -> None:
        # The output shown for a test holds a `cargo test` summary of that one test.
        self.quote = self.stream.begin_quote()

    @on(rf" +Summary \[ *[\d.]+s\] (?:{N}/)?{N} tests? run: (.*)")
    def summary(self, text: str) -> None:
        if self.quote:
            self.stream.end_quote(self.quote)
            self.quote = 0
        found = numbers(text)
        failed = pick(found, "failed", "exec failed", "timed out")
        self.add(Counts(pick(found, "passed"), failed, pick(found, "skipped")))

    @on(r"error: (?:command `.* test --no-run .*` exited with|creating test list failed)")
    def build_error(self) -> None:
        self.stream.tally.crashed = True


class Maven(Parser):
    # The line for each class goes on with "Time elapsed", so only a module's total matches.
    @on(
        rf"{_LEVEL}Tests run: ({N}), Failures: ({N}), Errors: ({N}), Skipped: ({N})"
        rf"(?:, Flakes: {N})?$"
    )
    def summary(self, ran: str, failures: str, errors: str, skipped: str) -> None:
        self.add(out_of(int(ran), int(failures) + int(errors), int(skipped)))

    @on(r"\[INFO\] No tests to run\.$")
    @on(r"\[ERROR\] Failed to execute goal .*: No tests (?:were executed|matching pattern|to run)")
    def no_tests(self) -> None:
        self.add(Counts())

    @on(r"\[ERROR\] Failed to execute goal \S*maven-(?:surefire|failsafe)-plugin:")
    @on(r"\[ERROR\] Failed to execute goal \S*:testCompile ")
    def crash(self) -> None:
        self.stream.tally.crashed = True

    @on(r"\[ERROR\] COMPILATION ERROR|\[INFO\] BUILD FAILURE$")
    def build_error(self) -> None:
        self.stream.tally.build_failed = True


class Gradle(Parser):
    @on(r"> Task (:\S+)(?: ([A-Z-]+))?$")
    def task(self, path: str, outcome: str) -> None:
        if len(self.stream.tally.gradle_tasks) < _MAX_TASKS:
            self.stream.tally.gradle_tasks[path] = outcome
        if outcome == "FAILED":
            name = path.rpartition(":")[2]
            self.stream.tally.crashed |= name == "test" or name.startswith("compileTest")

    @on(rf"{N} tests? completed, {N} failed")
    def tests_failed(self) -> None:
        self.stream.tally.crashed = True

    @on(r"BUILD FAILED in \d")
    def build_error(self) -> None:
        self.stream.tally.build_failed = True


class Dotnet(Parser):
    """`dotnet test`, through VSTest or Microsoft.Testing.Platform."""

    listing = False  # the counts follow, one to a line

    @on(rf"(?:Passed|Failed|Skipped)! +- (Failed: +{N}, Passed: +{N}, Skipped: +{N}),")
    @on(rf"Test summary: total: {N}[,;] (failed: {N}[,;] succeeded: {N}[,;] skipped: {N})")
    def summary(self, text: str) -> None:
        found = labelled(text)
        passed = pick(found, "passed", "succeeded")
        self.add(Counts(passed, pick(found, "failed"), pick(found, "skipped")))

    @on(rf"Total tests: (?:{N}|Unknown)$|Test run summary: ")
    def begin_list(self) -> None:
        self.listing = True
        self.add(Counts())

    @on(rf" +((?:[Pp]assed|succeeded|[Ff]ailed|[Ss]kipped): {N})$")
    def item(self, text: str) -> None:
        if self.listing:
            self.summary(text)

    @on(r" Total time: |  duration: ")
    def end_list(self) -> None:
        self.listing = False

    @on(r"No test (?:is available in|matches the given testcase filter) ")
    def no_tests(self) -> None:
        self.add(Counts())

    @on(r"Test Run (?:Aborted|Failed)\b|The active test run was aborted")
    def crash(self) -> None:
        self.stream.tally.crashed = True

    @on(r"[^\n(]{1,400}+\(\d+,\d+\): error (?:CS|FS|BC)\d+: ")
    def build_error(self) -> None:
        self.stream.tally.build_failed = True


class Ctest(Parser):
    """CMake's ctest. It counts its own tests, whatever runners they start."""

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
