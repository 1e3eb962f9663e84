"""Running an agent so that it outlives neither its turn nor us, even if we are killed outright."""

import fcntl
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from sdd_hooks.agents.drive.journal import Journal
from sdd_hooks.agents.replies.lines import MAX_REPLY_BYTES
from sdd_hooks.runners.group import process_group

# The agent's first act, and the watcher's once our end of its pipe closes. Each writes its own file
# before it reads the other's, so no agent can start unseen.
_START = 'echo $$ >"$0/began" && test ! -e "$0/ended" && exec "$@"'
_WATCH = """
read -r _
: >"$0/ended"
if read -r group <"$0/began" && kill -s TERM -- "-$group"; then
    sleep 1
    kill -s KILL -- "-$group"
fi
git rev-parse HEAD --symbolic-full-name HEAD >"$0/ended"
"""
_TAIL_BYTES = 20_000


class Reply(NamedTuple):
    text: str  # only the end, if it is over the limit
    over_limit: bool
    exit_code: int
    timed_out: bool


class Span(NamedTuple):
    """When the latest agent ran, by the file system's clock."""

    began: int
    ended: float
    position: list[str]  # HEAD's commit and ref when it ended; empty after a power cut


@contextmanager
def busy(journal: Journal) -> Iterator[IO[bytes]]:
    """Yield a lock to hand to a child. Taking it waits for the child of a drive that was killed."""
    with open(journal.file("busy"), "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield lock
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # whatever the child left behind may have a copy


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


def call(
    journal: Journal,
    argv: Sequence[str],
    brief: str,
    env: Mapping[str, str],
    timeout: float,
    errors: IO[bytes],
) -> Reply:
    kept, total = bytearray(), 0
    with (
        busy(journal) as lock,
        subprocess.Popen(
            ["sh", "-c", _WATCH, journal.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        ) as watcher,
    ):
        try:
            with process_group(
                ["sh", "-c", _START, journal.folder, *argv],
                cwd=os.getcwd(),
                env=env,
                timeout=timeout,
                stdin=brief.encode(errors="replace"),
                stderr=errors.fileno(),
            ) as group:
                for chunk in group.output():
                    total += len(chunk)
                    kept += chunk
                    del kept[: -_TAIL_BYTES if total > MAX_REPLY_BYTES else 0]
        finally:
            watcher.communicate()
    text = kept.decode("utf-8-sig", "replace")
    return Reply(text, total > MAX_REPLY_BYTES, group.exit_code, group.timed_out)
