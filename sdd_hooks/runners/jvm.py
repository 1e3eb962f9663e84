"""Maven and Gradle. What they leave unsaid is in their XML reports: see build_reports."""

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parser import N, Parser, on, out_of

_LEVEL = r"(?:\[(?:INFO|WARNING|WARN|ERROR)\] )?"
_MAX_TASKS = 100_000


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
