"""`go test`: top-level tests with -v or -json, otherwise packages."""

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parser import Parser, on, total

_ONE = {"pass": Counts(passed=1), "fail": Counts(failed=1), "skip": Counts(skipped=1)}
_EVENT = r'\{(?:"Time":"[^"\n]*",)?"Action":"(pass|fail|skip)","Package":"[^"\n]*"'


class Go(Parser):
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
