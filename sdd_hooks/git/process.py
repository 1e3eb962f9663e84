"""Starting git in the user's repository."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from io import BufferedReader
from threading import Thread

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.quick_typing import BinaryIO

# Replace refs would show other history here than in a clone; optional locks would write the index.
_GIT = ("git", "--no-replace-objects", "--no-optional-locks")

OBJECT_FOLDER = "GIT_OBJECT_DIRECTORY"

may_run_hooks = True
_kept: dict[tuple[str, ...], "Call"] = {}


class Call:
    """A git process. It runs while the caller does other work, until its answer is asked for.

    The environment is inherited: under `git commit -a`, it names the index being committed.
    A caller that reads only the output must discard the errors: git would stop at a full pipe.
    """

    def __init__(
        self,
        *args: str,
        stdin: str | BinaryIO = "",
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        stdout: int = subprocess.PIPE,
        stderr: int = subprocess.PIPE,
    ) -> None:
        self._args, self._env = args, env
        self._input = os.fsencode(stdin) if isinstance(stdin, str) else None
        environment = {**os.environ, "GIT_FLUSH": "0", **(env or {})}  # else a write per commit
        environment.pop("GIT_DIFF_OPTS", None)  # it overrides -U
        # These run no hook, and must tell of the hooks as they are.
        is_as_set = may_run_hooks or args[0] in ("rev-parse", "config", "hook")
        try:
            self.process = subprocess.Popen(
                [*_GIT, *(() if is_as_set else hooks_off(cwd or os.getcwd())), *args],
                stdin=subprocess.PIPE if isinstance(stdin, str) else stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=cwd,
                env=environment,
            )
        except FileNotFoundError as error:
            raise CannotRunError(f"cannot start git: {error}") from error

    def finish(self, *accepted: int) -> tuple[int, str]:
        """Return the exit code and output. Any code but 0 and `accepted` is an error."""
        output, errors = self.process.communicate(self._input)
        if self.process.returncode not in (0, *accepted):
            raise self._error(errors)
        return self.process.returncode, os.fsdecode(output)

    @contextmanager
    def answering(self, request: str) -> Iterator[BufferedReader]:
        """Send a request to a process that takes many, and yield its output."""
        assert self.process.stdin and isinstance(self.process.stdout, BufferedReader)
        try:
            self.process.stdin.write(os.fsencode(request))
            self.process.stdin.flush()
            yield self.process.stdout
        except (EOFError, BrokenPipeError) as error:
            self.end()
            raise self.failure_at(request) from error
        except BaseException:
            self.end()  # what is left of this answer must not pass for the next
            raise

    def complaint(self) -> str:
        """Return what git says on its standard error."""
        return self.process.communicate(self._input)[1].decode(errors="replace").strip()

    def end(self) -> None:
        self.process.terminate()
        self.process.communicate()

    def failure_at(self, request: str) -> CannotRunError:
        """Return why a process whose errors were discarded has failed, by asking another."""
        again = Call(*self._args, env=self._env, stdout=subprocess.DEVNULL)
        return self._error(again.process.communicate(os.fsencode(request))[1])

    def _error(self, stderr: bytes) -> CannotRunError:
        name = next(arg for arg in self._args if arg[0] != "-" and "=" not in arg)
        return CannotRunError(f"git {name}: {stderr.decode(errors='replace').strip()}")


@cache
def hooks_off(folder: str) -> tuple[str, ...]:
    """Return the options with which git runs no hook in this folder, from a file or its config."""
    listing = Call("config", "-z", "--name-only", "--get-regexp", r"^hook\..+\.event$", cwd=folder)
    named = (key.removesuffix(".event") for key in listing.finish(1)[1].split("\0")[:-1])
    settings = (f"core.hooksPath={os.devnull}", *(f"{each}.enabled=false" for each in named))
    return tuple(word for each in settings for word in ("-c", each))


def kept(*args: str, env: Mapping[str, str] | None = None) -> Call:
    """Return a process that takes many requests. It is the same one until `forget`."""
    call = _kept.get(key := (os.getcwd(), os.environ.get(OBJECT_FOLDER, ""), *args))
    if not call or call.process.poll() is not None:
        call = _kept[key] = Call(*args, env=env, stderr=subprocess.DEVNULL)
    return call


def forget() -> None:
    """End the processes that were kept: what they know may be stale."""
    while _kept:
        if (call := _kept.popitem()[1]).process.poll() is None:
            call.end()


def run(
    *args: str, stdin: str = "", cwd: str | None = None, env: Mapping[str, str] | None = None
) -> str:
    """Return git's output, less the final newline."""
    return Call(*args, stdin=stdin, cwd=cwd, env=env).finish()[1].removesuffix("\n")


def ask(*args: str, cwd: str | None = None) -> str | None:
    """Do as `run`, for questions to which exit code 1 means "no" or "none"."""
    code, output = Call(*args, cwd=cwd).finish(1)
    return None if code else output.removesuffix("\n")


def fields(*args: str, stdin: str = "", env: Mapping[str, str] | None = None) -> list[str]:
    """Return the NUL-ended fields of a `-z` command."""
    return Call(*args, stdin=stdin, env=env).finish()[1].split("\0")[:-1]


@contextmanager
def stream(*args: str, stdin: str = "", env: Mapping[str, str] | None = None) -> Iterator[BinaryIO]:
    """Yield output that may be too big to hold. Stopping early ends git; its failure raises."""
    with _readable(stdin) as source:
        call = Call(*args, stdin=source, env=env, stderr=subprocess.DEVNULL)
    with call.process as process:
        assert isinstance(process.stdout, BufferedReader)
        try:
            yield process.stdout
            if not process.stdout.read(1) and process.wait():
                raise call.failure_at(stdin)
        finally:
            process.terminate()


def _readable(text: str) -> BinaryIO:
    """Return a pipe that a thread fills, so that git never waits for us while we wait for it."""
    read_end, write_end = os.pipe()

    def fill() -> None:
        with suppress(OSError), open(write_end, "wb") as pipe:  # git may be ended early
            pipe.write(os.fsencode(text))

    Thread(target=fill, daemon=True).start()
    return open(read_end, "rb")
