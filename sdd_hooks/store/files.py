"""Writing, locking and naming files, in the same way on every system."""

import os
import stat
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import IO

from sdd_hooks.model.errors import CannotRunError


def replace_file(path: str, content: bytes, *, new_mode: int = 0o666) -> None:
    """Write the file in one step: a reader, or a crash, finds all of it or the old one.

    Its folder is created if need be. An existing file keeps its mode. A new one gets `new_mode`,
    less the umask. A symbolic link is replaced, not followed.
    """
    draft = f"{path}.{os.getpid()}.sdd-new"  # writers that hold no lock must not share a draft
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, new_mode), "wb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError as error:
        raise CannotRunError(f"cannot write {path}, which is unchanged: {error}") from error
    finally:
        with suppress(OSError):
            os.remove(draft)


def exclusive(file: IO[str], *, wait: bool = True) -> AbstractContextManager[object]:
    """Take the lock that this open file stands for, and return a context to hold it in.

    Unless told to wait, raise BlockingIOError if another process has it.
    """
    try:
        from fcntl import LOCK_EX, LOCK_NB, flock  # type: ignore[attr-defined, unused-ignore]
    except ImportError:
        # Only where it is needed: importing it takes as long as a whole command does.
        from filelock import FileLock, Timeout

        try:
            return FileLock(f"{file.name}.held").acquire(blocking=wait)
        except Timeout as error:
            raise BlockingIOError from error
    flock(file, LOCK_EX if wait else LOCK_EX | LOCK_NB)
    return nullcontext()


def slashed(path: str) -> str:
    """Return the path as git and its shell spell it, which on Windows is without backslashes."""
    return path.replace(os.sep, "/")


def relative(path: str, start: str = os.curdir) -> str:
    """Return the path from `start`, as git spells it. One on another drive starts with `..`."""
    try:
        return slashed(os.path.relpath(path, start))
    except ValueError:
        return f"../{slashed(path)}"
