"""Running an agent so that it outlives neither its turn nor us, even if we are killed outright."""

import os
import re
import select
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO

from sdd_hooks.agents.drive import children
from sdd_hooks.agents.drive.journal import Journal
from sdd_hooks.agents.programs import presets
from sdd_hooks.agents.programs.runs import Envelope, News
from sdd_hooks.agents.replies.envelopes import Reader
from sdd_hooks.git.checkouts import PRINT_HEAD
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import one_line
from sdd_hooks.runners.group import Group, process_group

# The agent's first act, and the watcher's once our end of its pipe closes. Each writes its own file
# before it reads the other's, so no agent can start unseen.
_START = 'echo $$ >"$0/began" && test ! -e "$0/ended" && exec "$@"'
_WATCH = f"""
read -r _
: >"$0/ended"
read -r group <"$0/began" && {children.END_GROUP}
{PRINT_HEAD} >"$0/ended"
"""
_TAIL_BYTES = 20_000
_POLL = 0.25
_RETRYING = re.compile(f"(?m)^(?:{presets.WORDING.retrying})".encode())


class Launch(NamedTuple):
    argv: Sequence[str]
    brief: str
    env: Mapping[str, str]
    timeout: float
    silence: float | None  # the longest that it may print nothing


class Reply(NamedTuple):
    envelope: Envelope
    exit_code: int = 0
    stopped: str = ""  # why we ended it
    errors: str = ""  # the end of its stderr
    trouble: str = ""  # what it last said that it was struggling with


class Span(NamedTuple):
    """When the latest agent ran, by the file system's clock."""

    began: int
    ended: float
    position: list[str]  # HEAD's commit and ref when it ended; empty after a power cut


def forget_span(journal: Journal) -> None:
    for name in ("began", "ended"):
        with suppress(FileNotFoundError):
            os.remove(journal.file(name))


def last_span(journal: Journal) -> Span | None:
    if not os.path.exists(journal.file("began")):
        return None
    began = os.stat(journal.file("began")).st_ctime_ns
    with suppress(FileNotFoundError), open(journal.file("ended"), "rb") as file:
        if position := os.fsdecode(file.read()).split():
            return Span(began, os.fstat(file.fileno()).st_ctime_ns, position)
    return Span(began, float("inf"), [])


class Listener:
    """Keeps what an agent prints, passes on its news, and notices when it falls silent."""

    def __init__(self, output: BinaryIO, errors: BinaryIO, tell: Callable[[News], None]) -> None:
        self._output, self._errors, self._tell = output, errors, tell
        self._reader, self._tail = Reader(), b""
        self._trouble = self._stopped = ""
        self._last_heard = time.monotonic()

    def listen(self, group: Group, stderr: int, silence: float | None) -> None:
        """Read both streams until the agent has ended."""
        with _pipe() as (over, say_over):
            thread = threading.Thread(target=self._follow, args=[group, stderr, over, silence])
            thread.start()
            try:
                for chunk in group.output():
                    self._last_heard = time.monotonic()
                    self._output.write(chunk)
                    for news in self._reader.feed(chunk):
                        self._pass_on(news)
            finally:
                os.write(say_over, b".")  # a daemon may hold stderr open for ever
                thread.join()

    def _follow(self, group: Group, stderr: int, over: int, silence: float | None) -> None:
        ready: list[int] = []
        while over not in ready:
            ready = select.select([stderr, over], [], [], _POLL)[0]
            if stderr in ready:
                self._hear_errors(os.read(stderr, 1 << 20))
            is_silent = silence and time.monotonic() - self._last_heard > silence
            if is_silent and not (ready or self._stopped):
                self._stopped = f"it was silent for {silence:g} s"
                group.end(signal.SIGTERM)

    def _hear_errors(self, chunk: bytes) -> None:
        self._last_heard = time.monotonic()
        self._errors.write(chunk)
        self._tail = (self._tail + chunk)[-_TAIL_BYTES:]
        for line in _RETRYING.findall(chunk):
            self._pass_on(News(one_line(line.decode(errors="replace")), is_trouble=True))

    def _pass_on(self, news: News) -> None:
        self._trouble = news.text if news.is_trouble else ""
        self._tell(news)

    def reply(self, group: Group, timeout: float) -> Reply:
        stopped = f"it timed out after {timeout:g} s" if group.timed_out else self._stopped
        stopped = stopped or ("it was interrupted" if group.is_cut_short else "")
        errors = self._tail.decode(errors="replace")
        return Reply(self._reader.finish(), group.exit_code, stopped, errors, self._trouble)


@contextmanager
def call(journal: Journal, launch: Launch, listener: Listener) -> Iterator[Reply]:
    """Yield the reply as soon as it is whole.

    An interrupt is raised after the block, and what the agent left running is ended then.
    """
    with (
        children.watcher(journal, _WATCH),
        _pipe() as stderr,
        process_group(
            ["sh", "-c", _START, journal.folder, *launch.argv],
            cwd=os.getcwd(),
            env=launch.env,
            timeout=launch.timeout,
            stdin=launch.brief.encode(errors="replace"),
            stderr=stderr[1],
        ) as group,
    ):
        listener.listen(group, stderr[0], launch.silence)
        yield listener.reply(group, launch.timeout)


@contextmanager
def _pipe() -> Iterator[tuple[int, int]]:
    ends = os.pipe()
    try:
        yield ends
    finally:
        for end in ends:
            os.close(end)
