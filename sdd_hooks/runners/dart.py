"""`dart test` and `flutter test`."""

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parser import N, Parser, on


class Dart(Parser):
    # Every line of progress has the counts so far; only the last has one of these endings.
    @on(
        rf"(?:\d+:\d\d )?\+({N})(?: ~({N}))?(?: -({N}))?: "
        r"(All (?:other )?tests passed!|All tests skipped\.|Some tests failed\.) *$"
    )
    def summary(self, passed: str, skipped: str, failed: str, verdict: str) -> None:
        self.add(Counts(int(passed), int(failed or verdict.startswith("Some")), int(skipped or 0)))

    @on(rf"(?:🎉 |::error::)({N}) tests? passed(?:, ({N}) failed)?(?:, ({N}) skipped)?\.$")
    def github_summary(self, passed: str, failed: str, skipped: str) -> None:
        self.add(Counts(int(passed), int(failed or 0), int(skipped or 0)))

    @on(r"(?:\d+:\d\d \+0: )?No tests (?:ran\. *$|were found\.$|match )")
    def no_tests(self) -> None:
        self.add(Counts())
