"""Edits to the user's files. All are worked out before any is made: bad input changes nothing."""

import os
import re
from contextlib import suppress
from enum import Enum
from hashlib import sha256
from pathlib import Path
from typing import Any

from sdd_hooks.git.disk import replace_file
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.errors import CannotRunError


class Keep(Enum):
    EDITED = "has edits of yours, so it stays as it is"


Edits = dict[str, str | Keep | None]  # each file's new text, or None to remove it
KeyPath = tuple[str | int, ...]  # leads to a value in a YAML or TOML document
BOM = "\ufeff"
MARK = "# sdd-hooks"  # ends each line that we add to a file of the user's
# Digests of the files that earlier releases wrote. A release that changes such a file adds the old.
_RELEASED = {
    "6aedfe0828a9d6a9",  # 0.1.0, the skill
    "b84706feebf8e1b5",  # 0.1.0, the workflow
    "dc9c26b0a725b49a",  # 0.2.0, the skill
    "cbb9775de49fcc4c",  # 0.2.0, the workflow
}


def read(path: str) -> str | None:
    """Return the file's text with its bytes and line endings intact, or None if it is missing."""
    try:
        with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
            return file.read()
    except FileNotFoundError:
        return None


def write_own(path: str, text: str, setting: re.Pattern[str] | None = None) -> Edits:
    """Return the edit that writes a file that is all ours, unless the user has edited it.

    `setting` matches the part that differs from one repository to the next.
    """
    old = read(path)
    if old is not None and _is_edited(old, text, setting):
        return {path: Keep.EDITED}
    return {path: old if old and _as_written(old) == text else text}


def remove_own(path: str, text: str, setting: re.Pattern[str] | None = None) -> Edits:
    """Return the edit that removes a file that `write_own` wrote, unless the user has edited it."""
    if (old := read(path)) is None:
        return {}
    return {path: Keep.EDITED if _is_edited(old, text, setting) else None}


def _is_edited(old: str, ours: str, setting: re.Pattern[str] | None) -> bool:
    old = _as_written(old)
    if setting:
        old, ours = setting.sub("", old), setting.sub("", ours)
    digest = sha256(old.encode(errors="surrogateescape")).hexdigest()[:16]
    return old != ours and digest not in _RELEASED


def _as_written(text: str) -> str:
    """Return the text without what a checkout or an editor on Windows does to it."""
    return text.removeprefix(BOM).replace("\r\n", "\n")


def notices(edits: Edits) -> list[str]:
    """Return a line for each file that is left alone."""
    return [f"{path} {edit.value}" for path, edit in edits.items() if isinstance(edit, Keep)]


def parent_of(document: Any, path: KeyPath) -> tuple[Any, str | int]:
    """Return the list or mapping that holds the path's last key, and that key."""
    for key in path[:-1]:
        document = document[key]
    return document, path[-1]


def is_tables(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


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
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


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
    changed = [path for path, text in edits.items() if text not in (Keep.EDITED, read(path))]
    for path in changed:
        if isinstance(text := edits[path], str):
            write(os.path.realpath(path), text)
            continue
        with suppress(FileNotFoundError):  # a link has led another of the paths to it
            os.remove(os.path.realpath(path))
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
