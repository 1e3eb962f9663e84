"""Users' text, made safe for one line of a trailer, a message or a shell command."""

import re
import shlex
from collections.abc import Iterable

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def one_line(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).split())


def shown(path: str) -> str:
    """The path as it is, or escaped if a terminal would act on it."""
    return ascii(path) if _CONTROL.search(path) else path


def listed(paths: Iterable[str]) -> str:
    return ", ".join(map(shown, paths))


def quote(word: str) -> str:
    """One shell word on one line, even if it holds a newline."""
    if not _CONTROL.search(word):
        return shlex.quote(word)
    escaped = "".join(
        chr(byte) if 32 <= byte < 127 and chr(byte) not in "%'\\-" else f"\\{byte:03o}"
        for byte in word.encode(errors="surrogateescape")
    )
    return f"\"$(printf '{escaped}')\""


def command_line(words: Iterable[str]) -> str:
    return " ".join(map(quote, words))


def from_root(paths: Iterable[str]) -> str:
    """Arguments that name these paths to sdd-hooks from any subdirectory."""
    return command_line(f":/{path}" for path in paths)


def pathspecs(paths: Iterable[str]) -> str:
    """Arguments that name exactly these paths to git from any subdirectory."""
    return command_line(
        f":(top,literal){path}" if re.search(r"[*?\[\\]|^[^\w.]", path) else f":/{path}"
        for path in paths
    )


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
