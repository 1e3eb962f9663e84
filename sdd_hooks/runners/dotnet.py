"""`dotnet test`, through VSTest or Microsoft.Testing.Platform."""

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parser import N, Parser, labelled, on, pick


class Dotnet(Parser):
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
