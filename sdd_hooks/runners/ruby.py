"""RSpec."""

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
