"""Writing a file so that a reader, or a crash, finds either all of it or the old one."""

import os
import stat
from contextlib import suppress

from sdd_hooks.model.errors import CannotRunError


def replace_file(path: str, content: bytes, *, new_mode: int = 0o666) -> None:
    """Write the file in one step, creating its folder if need be.

    An existing file keeps its mode. A new one gets `new_mode`, less the umask. A symbolic link is
    replaced, not followed.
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
