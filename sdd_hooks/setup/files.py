"""Edits to the user's files. All are worked out before any is made: bad input changes nothing."""

import os
from contextlib import suppress

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.store.files import replace_file
from sdd_hooks.store.repo import Repo

Edits = dict[str, str | None]  # each file's new text, or None to remove it
KeyPath = tuple[str | int, ...]  # leads to a value in a YAML or TOML document
BOM = "\ufeff"
MARK = "# sdd-hooks"  # ends each line that we add to a file of the user's


def read(path: str) -> str | None:
    """Return the file's text with its bytes and line endings intact, or None if it is missing."""
    try:
        with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
            return file.read()
    except FileNotFoundError:
        return None


def bom_of(text: str) -> str:
    """Return the byte order mark that the text starts with, if any."""
    return BOM if text.startswith(BOM) else ""


def newline_of(text: str) -> str:
    """Return the line ending that the text uses."""
    return "\r\n" if "\r\n" in text else "\n"


def with_lines(text: str, at: int, lines: list[str]) -> str:
    """Return the text with whole lines inserted at the start of a line, or at the end."""
    newline = newline_of(text)
    before = text[:at]
    if before.lstrip(BOM) and not before.endswith("\n"):
        before += newline
    return before + "".join(line + newline for line in lines) + text[at:]


def without_marked_lines(text: str) -> str:
    """Return the text without the lines that we added."""
    bom = bom_of(text)
    lines = text.removeprefix(bom).splitlines(keepends=True)
    return bom + "".join(line for line in lines if not line.rstrip().endswith(f"  {MARK}"))


def is_within(path: str, folder: str) -> bool:
    """Return whether the path is in the folder, once links are followed."""
    folder = os.path.realpath(folder)
    return os.path.commonpath([os.path.realpath(path), folder]) == folder


def check_writable(repo: Repo, edits: Edits) -> None:
    """Raise CannotRunError if an edit would write outside the repository."""
    for path in edits:
        if not is_within(path, repo.root):
            raise CannotRunError(
                f"{path} leads to {os.path.realpath(path)}, outside the repository, "
                "where sdd-hooks writes nothing"
            )


def apply(edits: Edits) -> list[str]:
    """Make the edits, and return the paths of the files that changed."""
    changed = [path for path, text in edits.items() if text != read(path)]
    for path in changed:
        if (text := edits[path]) is not None:
            write(os.path.realpath(path), text)
            continue
        os.remove(path)
        with suppress(OSError):  # the folder holds other files
            os.removedirs(os.path.dirname(path))
    return changed


def write(path: str, text: str) -> None:
    """Replace the file in one step. A new script is made executable."""
    mode = 0o777 if text.startswith("#!") else 0o666
    replace_file(path, text.encode(errors="surrogateescape"), new_mode=mode)


def make_executable(path: str) -> None:
    """Let whoever may read the file execute it."""
    mode = os.stat(path).st_mode
    os.chmod(path, mode | (mode & 0o444) >> 2)
