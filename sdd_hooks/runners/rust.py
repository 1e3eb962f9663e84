"""`cargo test` and nextest."""

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parser import N, Parser, numbers, on, pick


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
