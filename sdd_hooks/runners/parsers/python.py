"""pytest and unittest."""

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parsers import (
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

_OUTCOME = (
    r"(?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun|subtests \w+)"
)
_SUMMARY = (
    rf"(?:no tests ran|(?:no|{N}(?:/{N})?) tests? collected(?: \({N} deselected\))?|{N} {_OUTCOME})"
    rf"(?:, {N} [a-z]+(?: [a-z]+)??)*"
)
_DURATION = r" in \d+\.\d+(?:s| seconds)(?: \([^)\n]*\))?"
_MAX_OPEN = 100


def _counts(text: str) -> Counts:
    found = numbers(text)
    return Counts(
        pick(found, "passed", "xpassed"),
        pick(found, "failed", "error", "errors") or pick(found, "subtests failed"),
        pick(found, "skipped", "xfailed"),
    )


class _Session:
    def __init__(self, *, quiet: bool) -> None:
        self.quiet = quiet  # no header, and a summary without a frame, or with -qq none at all
        self.progress = Counts()
        self.ran_all = False
        self.reports_failures = False
        self.quote = 0

    def could_end_with(self, counts: Counts, *, framed: bool) -> bool:
        return (
            (framed or self.quiet)
            and counts.passed + counts.failed >= self.progress.passed
            and (counts.failed > 0 or not self.reports_failures)
        )


class Pytest(Parser):
    def __init__(self, stream: Stream) -> None:
        super().__init__(stream)
        self.open: list[_Session] = []
        self.cut_short = False
        self.listing = False

    def begin(self, *, quiet: bool) -> None:
        if len(self.open) == _MAX_OPEN:
            self.without_summary(self.open.pop(0))
        self.open.append(_Session(quiet=quiet))

    @on(r"=++ test session starts =+$")
    def header(self) -> None:
        self.begin(quiet=False)

    @on(rf"([.FEsxXRu,y-]++) *+\[ *({N}%|{N}/{N})\]$")
    def progress(self, marks: str, reached: str) -> None:
        if not self.open or self.open[-1].ran_all:
            self.begin(quiet=True)
        session = self.open[-1]
        seen = Counts(*(sum(map(marks.count, kind)) for kind in (".X", "FE", "sx")))
        session.progress = total(session.progress, seen)
        done, _, of = reached.replace("%", "/100").partition("/")
        session.ran_all = done == of

    @on(r"=++ (FAILURES|ERRORS|PASSES|XFAILURES|XPASSES|warnings summary) =+$")
    def report(self, section: str) -> None:
        if not self.open:
            self.begin(quiet=True)
        session = self.open[-1]
        session.ran_all = True
        session.reports_failures |= section in ("FAILURES", "ERRORS")
        session.quote = session.quote or self.stream.begin_quote()

    @on(rf"(=++ )?({_SUMMARY}){_DURATION}(?: =+)?$")
    def summary(self, frame: str, text: str) -> None:
        framed, counts = bool(frame), _counts(text)
        # A session whose header was cut off, as by `| tail`, only seems quiet.
        innermost_first = self.open[::-1]
        for session in sorted(innermost_first, key=lambda session: session.quiet and framed):
            if session.could_end_with(counts, framed=framed):
                if session.quote:
                    self.stream.end_quote(session.quote)
                del self.open[self.open.index(session) :]
                break
        self.stream.tally.crashed |= self.cut_short
        self.cut_short = False
        self.add(counts)

    @on(r"Results \(\d+\.\d+s\):$")
    def plugin_summary(self) -> None:
        """End a session as pytest-pretty and pytest-sugar do. One count to a line follows."""
        if self.open and (quote := self.open.pop().quote):
            self.stream.end_quote(quote)
        self.listing = True
        self.add(Counts())

    @on(rf"   ++({N} {_OUTCOME})$")
    def plugin_count(self, text: str) -> None:
        if self.listing:
            self.add(_counts(text))

    @on(r"ImportError while loading conftest |INTERNALERROR> ")
    def crash(self) -> None:
        self.stream.tally.crashed = True

    @on(r"!++ (?:KeyboardInterrupt|_pytest\.outcomes\.Exit)\b")
    def interruption(self) -> None:
        # The summary leaves out the tests that never ran.
        self.cut_short = self.stream.quoting  # kept until that summary has ended the quote
        self.crash()

    def without_summary(self, session: _Session) -> None:
        if session.quiet and any(session.progress):
            self.add(session.progress)
        unfinished = not session.quiet or (any(session.progress) and not session.ran_all)
        self.stream.tally.crashed |= unfinished or session.reports_failures

    def finish(self) -> None:
        self.stream.tally.crashed |= self.cut_short
        for session in self.open:
            self.without_summary(session)


class Unittest(Parser):
    ran: int | None = None

    @on(rf"Ran ({N}) tests? in \d+\.\d+s$")
    def total(self, ran: str) -> None:
        self.ran = int(ran)

    @on(r"(OK|FAILED|NO TESTS RAN)(?: \(([a-z][a-z =,\d]*)\))?$")
    def verdict(self, verdict: str, details: str) -> None:
        if self.ran is not None:
            found = labelled(details)
            failed = pick(found, "failures", "errors", "unexpected successes")
            skipped = pick(found, "skipped", "expected failures")
            self.add(out_of(self.ran, max(failed, int(verdict == "FAILED")), skipped))
            self.ran = None
