"""Processes that must not outlive drive, or must not be cut short with it."""

import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO

from sdd_hooks.agents.drive.journal import Journal
from sdd_hooks.git.disk import locked, state_path
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.runners import group as groups
from sdd_hooks.runners.group import Group

END_GROUP = 'kill -s TERM -- "-$group" && sleep 1 && kill -s KILL -- "-$group"'
_WATCH_CHECKS = f'while read -r line; do group=$line; done; test "$group" -gt 0 && {END_GROUP}'
# It brings a timer of its own, for when we are no longer there to end it.
_BOUNDED = """
trap : INT
(trap 'kill $!; exit' TERM; sleep "$0" & wait; kill -s KILL 0) >/dev/null 2>&1 &
"$@"
code=$?
kill $!
exit $code
"""
_TAIL_BYTES = 100_000


class Ending(NamedTuple):
    code: int
    said: str  # the end of its output
    timed_out: bool


def shared_turn(where: Repo) -> AbstractContextManager[object]:
    """Return the lock for what worktrees cannot do at once: come, go, and have hooks stash."""
    return locked(state_path(where.common_dir, "worktrees.lock"))


def wait_for_orphans(journal: Journal) -> None:
    """Wait for the children of a drive that was killed."""
    with locked(journal.file("busy")):
        pass


@contextmanager
def watcher(journal: Journal, script: str) -> Iterator[IO[bytes]]:
    """Yield the input of a script that clears up once that ends, as it does if we are killed."""
    with (
        locked(journal.file("busy")) as lock,
        subprocess.Popen(
            ["sh", "-c", script, journal.folder],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        ) as process,
    ):
        try:
            assert process.stdin
            yield process.stdin
        finally:
            process.communicate()


@contextmanager
def tied_to_us(journal: Journal) -> Iterator[None]:
    """Have the checks that are run meanwhile ended if we are killed."""
    with watcher(journal, _WATCH_CHECKS) as pipe:
        groups.OBSERVERS.append(lambda group: pipe.write(b"%d\n" % group))
        try:
            yield
        finally:
            groups.OBSERVERS.pop()


def see_through(
    journal: Journal, argv: Sequence[str], env: Mapping[str, str], timeout: float
) -> Ending:
    """Run a command that goes on if we are killed. The next drive waits for it.

    It is ended as by Ctrl-C, since only then does pre-commit put back the files that it set aside.
    """
    with locked(journal.file("busy")) as lock, TemporaryFile() as output:
        process = subprocess.Popen(
            ["sh", "-c", _BOUNDED, str(int(min(timeout, 1e8) + 2 * groups.GRACE)), *argv],
            stdin=lock,
            stdout=output,
            stderr=output,
            env=env,
            start_new_session=True,
        )
        group = Group(process, None)
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout)
        finally:
            if is_cut_short := process.returncode is None:
                group.end(signal.SIGINT)
                group.wait()
        output.seek(max(output.seek(0, 2) - _TAIL_BYTES, 0))
        return Ending(group.exit_code, output.read().decode(errors="replace"), is_cut_short)


@contextmanager
def interruptible() -> Iterator[None]:
    """Have `kill` and a closed terminal stop us as Ctrl-C does."""
    endings = (signal.SIGTERM, signal.Signals["SIGHUP"])
    ours = [number for number in endings if signal.getsignal(number) == signal.SIG_DFL]
    for number in ours:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)
