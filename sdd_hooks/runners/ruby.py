"""RSpec and minitest."""

from sdd_hooks.runners.parser import N, Parser, numbers, on, out_of, pick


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
