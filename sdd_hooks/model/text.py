"""Users' text, made safe for one line of a trailer, a message or a shell command."""

import os
import re
import shlex
from collections.abc import Iterable

MOST_LISTED = 20
_CONTROL = "[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]"
_MAX_CHARS = 1 << 20  # that are read of a file


def _has_control(text: str) -> bool:
    return not text.isprintable() and re.search(_CONTROL, text) is not None


def one_line(text: str) -> str:
    return " ".join((re.sub(_CONTROL, " ", text) if _has_control(text) else text).split())


def shown(path: str) -> str:
    """Return the path as it is, or escaped if a terminal would act on it."""
    return ascii(path) if _has_control(path) else path


def cut(items: Iterable[str], most: int = MOST_LISTED) -> list[str]:
    """Return the first items, and then how many more there are."""
    items = list(items)
    if len(items) <= most:
        return items
    return [*items[:most], f"and {len(items) - most:,} more"]


def start_of(text: str, most: int) -> str:
    """Return so many characters of the text, and dots if there are more."""
    return text if len(text) <= most else f"{text[:most]}..."


def end_of(text: str, most: int) -> str:
    return text if len(text) <= most else f"...{text[-most:]}"


def listed(paths: Iterable[str], most: int = MOST_LISTED) -> str:
    return ", ".join(map(shown, cut(paths, most)))


def indented(lines: Iterable[object]) -> str:
    """Return the lines as a list that follows the first line of a refusal."""
    return "".join(f"\n    {line}" for line in cut(map(str, lines)))


def quote(word: str) -> str:
    """Return one shell word on one line, even if it holds a newline."""
    if not _has_control(word):
        return shlex.quote(word)
    escaped = "".join(
        chr(byte) if 32 <= byte < 127 and chr(byte) not in "%'\\-" else f"\\{byte:03o}"
        for byte in word.encode(errors="surrogateescape")
    )
    return f"\"$(printf '{escaped}')\""


def command_line(words: Iterable[str]) -> str:
    return " ".join(map(quote, words))


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes > 59 else f"{minutes}:{rest:02}"
    )


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def read_text(*parts: str) -> str:
    """Return the start of the file's text, or nothing if it cannot be read."""
    try:
        with open(os.path.join(*parts), encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_CHARS)
    except OSError:
        return ""
