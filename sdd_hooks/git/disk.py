"""Writing, locking and naming files, and where our own lie in the git directory."""

import os
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.quick_typing import TextIO
from sdd_hooks.model.step import Blank, Step, shell

_FOLDER = "sdd-hooks"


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


def slashed(path: str) -> str:
    """Return the path as git and its shell spell it, which on Windows is without backslashes."""
    return path.replace(os.sep, "/")


def relative(path: str, start: str = os.curdir) -> str:
    """Return the path from `start`, as git spells it. One on another drive starts with `..`."""
    try:
        return slashed(os.path.relpath(path, start))
    except ValueError:
        return f"../{slashed(path)}"


def state_path(git_dir: str, *names: str) -> str:
    return "/".join([git_dir, _FOLDER, *names])


@contextmanager
def locked(path: str, *, wait: bool = True, is_for_a_child: bool = False) -> Iterator[TextIO]:
    """Hold the lock that this file of ours stands for. A kill frees it, unless a child has it.

    Unless told to wait, raise BlockingIOError if another process has it. One that `is_for_a_child`
    stays held until the child ends.
    """
    with _open_to_write(path) as file:
        try:
            from fcntl import LOCK_EX, LOCK_NB, LOCK_UN, flock  # type: ignore[attr-defined, unused-ignore]
        except ImportError:
            with _held_without_fcntl(f"{path}.held", wait):
                yield file
            return
        flock(file, LOCK_EX if wait else LOCK_EX | LOCK_NB)
        try:
            yield file
        finally:
            if not is_for_a_child:
                flock(file, LOCK_UN)  # whatever a child left behind may have a copy


def _held_without_fcntl(path: str, wait: bool) -> AbstractContextManager[object]:
    # Not everywhere: importing it takes as long as a whole commit, and no child can hold its lock.
    from filelock import FileLock, Timeout

    try:
        return FileLock(path).acquire(blocking=wait)
    except Timeout as error:
        raise BlockingIOError from error


def _open_to_write(path: str) -> TextIO:
    """Whatever writes takes a lock first, so this is where it fails if it may not."""
    try:
        os.makedirs(folder := os.path.dirname(path), exist_ok=True)
        return open(path, "a+", encoding="utf-8")
    except OSError as error:
        raise CannotRunError(
            f"cannot write in {folder} ({error.strerror}), where this command keeps its "
            "result. Nothing was run or changed. Run it outside any sandbox, as a user who may "
            "write there, or work in a clone of your own",
            shell("git", "clone", os.getcwd(), Blank("a new folder")),
        ) from error


def way_to_set_aside(path: str) -> Step:
    return shell("mv", path, f"{path}.old", gloss="set that file aside")
