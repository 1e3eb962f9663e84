"""The test frameworks of Ruby, Elixir, PHP and Dart, and the Test Anything Protocol."""

import re

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parsers import N, Parser, Stream, labelled, numbers, on, out_of, pick, total

_KIND = r"(?:[a-z]*tests?|propert(?:y|ies)|features?)"
_OTHERS = rf"((?:, {N} (?:excluded|invalid|skipped))*)"
_DIRECTIVE = re.compile(r"(?<!\\)#\s*(?:skip|todo)", re.IGNORECASE)


class Rspec(Parser):
    timed = False
    parallel = False

    @on(rf"{N} process(?:es)? for {N} specs?")
    def parallel_tests(self) -> None:
        self.parallel = True

    @on(r"Finished in .*\(files took ")
    def timing(self) -> None:
        self.timed = True

    @on(rf"({N} examples?, {N} failures?(?:, {N} [a-z ]+)*)$")
    def summary(self, text: str) -> None:
        timed, self.timed = self.timed, False
        if self.parallel and not timed:  # parallel_tests' sum of the lines already counted
            self.parallel = False
            return
        found = numbers(text)
        failed = pick(found, "failure", "failures")
        counts = out_of(pick(found, "example", "examples"), failed, pick(found, "pending"))
        errors = sum(count for kind, count in found.items() if kind.startswith("error"))
        self.add(counts._replace(failed=failed + errors))


class Minitest(Parser):
    """Also `rails test` and `rake test`, which run it."""

    running = 0

    @on(r"# Running:$")
    def start(self) -> None:
        self.running += 1

    # minitest-reporters says "tests".
    @on(rf"({N}) (?:runs|tests), {N} assertions, ({N}) failures, ({N}) errors, ({N}) skips$")
    def summary(self, ran: str, failures: str, errors: str, skipped: str) -> None:
        self.running = max(0, self.running - 1)
        self.add(out_of(int(ran), int(failures) + int(errors), int(skipped)))

    # Files are loaded before minitest prints anything, so this is Ruby's own report.
    @on(r"(?:<internal:)?[^\s:]++:\d++:(?: syntax error|in .*\((?:Load|Name|Syntax)Error\)$)")
    def load_error(self) -> None:
        self.stream.tally.build_failed = True

    @on(r"Tasks: TOP => (?:\S+ => )*test(?::\S+)?$")
    def rake_aborted(self) -> None:
        self.stream.tally.crashed = True

    def finish(self) -> None:
        self.stream.tally.crashed |= self.running > 0


class Mix(Parser):
    """Tests are `invalid` if their `setup_all` failed, and `excluded` if a filter left them out.

    An umbrella project prints one summary for each application.
    """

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


class Dart(Parser):
    """`dart test` and `flutter test`."""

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


class Tap(Parser):
    """As `node --test`, Bats, tape and others print it.

    Indented subtests are left to their parent, or to the totals if the runner prints some.
    """

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream)
        self.reset()

    def reset(self) -> None:
        self.declared = False
        self.planned: int | None = None
        self.points = Counts()
        self.totals: dict[str, int] = {}

    @on(r"TAP version \d+$")
    def version(self) -> None:
        self.finish()
        self.declared = True

    @on(rf"1\.\.({N})(?: *#.*)?$")
    def plan(self, count: str) -> None:
        stray_points = not self.declared and sum(self.points) != int(count)
        if self.planned is not None or (stray_points and not self.points.failed):
            self.finish()
        self.planned = int(count)

    @on(rf"(not )?ok(?: {N}\b| -| #|$)(.*)")
    def point(self, failed: str, description: str) -> None:
        if self.totals or (sum(self.points) == self.planned and not failed):
            self.finish()
        if _DIRECTIVE.search(description) and (not failed or "todo" in description.lower()):
            point = Counts(skipped=1)
        else:
            point = Counts(failed=1) if failed else Counts(passed=1)
        self.points = total(self.points, point)

    @on(rf"[#ℹ] (tests|pass|fail|cancelled|skip|skipped|todo) +({N})$")
    def total(self, kind: str, count: str) -> None:
        if kind in self.totals or not (self.totals or kind == "tests"):
            self.finish()
        self.totals[kind] = int(count)

    @on(r"# duration_ms |ℹ duration_ms ")
    def finish(self) -> None:
        if "pass" in self.totals and len(self.totals) > 1:
            self.add(self.from_totals())
        elif self.planned is not None and (self.declared or any(self.points) or not self.planned):
            missing = max(0, self.planned - sum(self.points))
            self.add(total(self.points, Counts(failed=missing)))
        elif self.declared or self.points.failed:
            self.add(self.points)
            self.stream.tally.crashed = True  # the plan never came
        self.reset()

    def from_totals(self) -> Counts:
        passed, failed = self.totals["pass"], pick(self.totals, "fail", "cancelled")
        if self.points.skipped and sum(self.points) == self.totals.get("tests") == passed + failed:
            return self.points  # tape's totals have skipped tests among the passes
        skipped = pick(self.totals, "skip", "skipped", "todo") or self.points.skipped
        return Counts(passed, max(failed, self.points.failed), skipped)

    @on(r"Bail out!|# bats warning: Executed ")
    def bail(self) -> None:
        self.stream.tally.crashed = True


class Bats(Parser):
    """The summary of `bats --pretty`. Without a terminal, Bats prints TAP."""

    @on(rf"({N} tests?, {N} failures?(?:, {N} (?:skipped|timed out|not run))*)(?: in .*)?$")
    def summary(self, text: str) -> None:
        found = numbers(text)
        failed = pick(found, "failure", "failures", "timed out", "not run")
        self.add(out_of(pick(found, "test", "tests"), failed, pick(found, "skipped")))
