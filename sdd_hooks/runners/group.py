"""A command in a process group of its own, so that it ends together with all that it started."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from queue import Empty, Queue

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.text import shown

GRACE = 3.0  # seconds between asking a group to end and killing it
LINGER = 0.5  # seconds for which output is still read after the command has exited
_POLL = 0.05
_PIPE_CAPACITY = 1 << 20
_CHUNKS_IN_FLIGHT = 3  # in the pipe, in the reading thread's hands, and in the queue
# Windows has only the first two, and SIGTERM kills there.
_INTERRUPTS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    if hasattr(signal, name)
]
_KILL = getattr(signal, "SIGKILL", signal.SIGTERM)
# Each is told a group's id as it starts, and 0 once it has ended.
OBSERVERS: list[Callable[[int], object]] = []


class Group:
    """A running command. Read `output()` to its end, then `exit_code` and `timed_out`."""

    def __init__(self, process: "subprocess.Popen[bytes]", timeout: float | None) -> None:
        self.timed_out = False
        self.is_cut_short = False  # it was told to end while it still ran
        self._process = process
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._kill_at: float | None = None

    @property
    def exit_code(self) -> int:
        """Return the exit code as a shell reports it: 128 + N after signal N."""
        code = self._process.wait()
        return 128 - code if code < 0 else code

    def output(self) -> Iterator[bytes]:
        """Yield standard output as it comes, until the command has exited."""
        assert self._process.stdout
        with _reading(self._process.stdout.fileno()) as chunks:
            yield from takewhile(bool, self._arrivals(chunks))
        self.wait()

    def _arrivals(self, chunks: "Queue[bytes]") -> Iterator[bytes]:
        while self._running():
            with suppress(Empty):
                yield chunks.get(timeout=_POLL)
        # A daemon that the command left behind may hold the pipe open for ever.
        until, late = time.monotonic() + LINGER, 0
        with suppress(Empty):
            while (left := until - time.monotonic()) > 0 or late < _CHUNKS_IN_FLIGHT:
                late += 1
                yield chunks.get(timeout=max(left, _POLL))

    def end(self, number: int) -> None:
        """Signal the whole group. It is killed after `GRACE`, or at once when asked again."""
        self.is_cut_short |= self._process.poll() is None
        self._kill_at = time.monotonic() + (GRACE if self._kill_at is None else 0)
        self._signal(number)

    def wait(self) -> None:
        while self._running():
            if self._process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_POLL)
            else:
                time.sleep(_POLL)

    def _running(self) -> bool:
        """Tell whether to wait on: for the command or, once told to end, for its whole group."""
        exited = self._process.poll() is not None
        if self._kill_at is None:
            if not exited and self._deadline is not None and time.monotonic() >= self._deadline:
                self.timed_out = True
                self.end(signal.SIGTERM)
            return not exited
        if time.monotonic() < self._kill_at:
            return self._signal(0)
        self._signal(_KILL)
        return not exited

    def _signal(self, number: int) -> bool:
        """Send the signal, and tell whether any of the group was still there."""
        if signal_group := getattr(os, "killpg", None):
            try:
                signal_group(self._process.pid, number)
            except (ProcessLookupError, PermissionError):  # macOS gives the latter for zombies
                return False
            return True
        # Windows has no groups to signal. Ctrl-C reaches all that share the console.
        if (is_there := self._process.poll() is None) and number not in (0, signal.SIGINT):
            with suppress(FileNotFoundError):
                tree = ["taskkill", "/F", "/T", "/PID", str(self._process.pid)]
                subprocess.run(tree, capture_output=True)
            self._process.terminate()
        return is_there


@contextmanager
def _reading(pipe: int) -> Iterator["Queue[bytes]"]:
    """Yield a queue of what comes through the pipe, and then of an empty chunk.

    A thread does the reading, because Windows cannot wait for a pipe with a time limit.
    """
    chunks: Queue[bytes] = Queue(1)
    enough = threading.Event()

    def read(own: int) -> None:
        with open(own, "rb", buffering=0):
            while not enough.is_set():
                chunks.put(chunk := os.read(own, _PIPE_CAPACITY))
                if not chunk:
                    break

    threading.Thread(target=read, args=[os.dup(pipe)], daemon=True).start()
    try:
        yield chunks
    finally:
        enough.set()
        with suppress(Empty):
            chunks.get_nowait()  # the thread may be waiting for room


@contextmanager
def process_group(
    argv: Sequence[str],
    *,
    cwd: str,
    env: Mapping[str, str],
    timeout: float | None,
    stdin: bytes = b"",
    stderr: int | None = subprocess.STDOUT,
) -> Iterator[Group]:
    """Start a command. An interrupt goes to its group, and is raised here once that has ended.

    `stderr` is as for `subprocess.Popen`: merged into the output unless told otherwise.
    """
    interrupts: list[int] = []
    group: Group | None = None

    def pass_on(number: int, _frame: object) -> None:
        interrupts.append(number)
        if group:
            group.end(number)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in _INTERRUPTS:
                if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                    stack.callback(signal.signal, number, signal.signal(number, pass_on))
        source = stack.enter_context(_file_of(stdin)) if stdin else subprocess.DEVNULL
        try:
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
            )
        except OSError as error:
            raise CannotRunError(_why_not_started(argv[0], error)) from error
        stack.enter_context(process)
        for observer in OBSERVERS:
            observer(process.pid)
            stack.callback(observer, 0)
        group = Group(process, timeout)
        if interrupts:
            group.end(interrupts[0])
        try:
            yield group
        finally:
            if process.poll() is None:
                group.end(signal.SIGTERM)
            group.wait()
    if interrupts:
        raise KeyboardInterrupt


@contextmanager
def _file_of(content: bytes) -> Iterator[int]:
    """Yield a file: unlike a pipe, it cannot block us when the command does not read it."""
    from tempfile import TemporaryFile  # slow to load, and a hook's tests get no input

    with TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        yield file.fileno()


def _why_not_started(program: str, error: OSError) -> str:
    if error.filename not in (None, program):
        cause = f"{shown(str(error.filename))}: {error.strerror}"
    elif isinstance(error, FileNotFoundError):
        cause = "no such program, or the interpreter in its #! line is missing"
    elif isinstance(error, PermissionError):
        cause = "it is not an executable file"
    else:
        cause = str(error.strerror)
    return f"cannot run {shown(program)}: {cause}"
