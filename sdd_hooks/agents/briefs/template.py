"""The built-in templates, and a repository's own."""

import os
import re
from collections.abc import Mapping

from sdd_hooks.agents.briefs.material import Material
from sdd_hooks.git import objects
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.review import WORKERS

OVERRIDES = ".sdd-hooks/templates"
_WORDS = ("task_id", "title")  # the other placeholders stand for whole sections
_PLACEHOLDER = re.compile(r"\{\{ *([\w-]+) *\}\}")
_SLOT = re.compile(rf"{_PLACEHOLDER.pattern}(\n*)")


def load(material: Material) -> tuple[str, tuple[str, ...]]:
    """Return the role's template, and a notice if the one in the working tree is passed over."""
    built_in = _read(os.path.join(os.path.dirname(__file__), "templates", f"{material.role}.md"))
    path = f"{OVERRIDES}/{material.role}.md"
    own = in_tree = _read(path) if os.path.isfile(path) else None
    notices: tuple[str, ...] = ()
    if material.role not in WORKERS:  # work must not rewrite its own reviewer's instructions
        committed = objects.read_file(material.base, path)
        own = None if committed is None else _text(path, committed)
        if own != in_tree:
            notices = (
                f"{path} is used as it was at {material.base[:12]}, before the work under review"
                + (", where there was none" if own is None else ""),
            )
    return _completed(path, own, built_in) if own else built_in, notices


def _read(path: str) -> str:
    with open(path, "rb") as file:
        return _text(path, file.read())


def _text(path: str, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").strip()
    except UnicodeDecodeError as error:
        raise CannotRunError(f"{path} is not UTF-8 text: save it as UTF-8") from error


def _completed(path: str, own: str, built_in: str) -> str:
    """Return the template with the sections that it lacks added, so that it can hide nothing."""
    known, used = dict.fromkeys(_PLACEHOLDER.findall(built_in)), _PLACEHOLDER.findall(own)
    if unknown := [name for name in used if name not in known and name not in _WORDS]:
        raise CannotRunError(
            f"{path} has the unknown placeholder {{{{{unknown[0]}}}}}. "
            f"It may use: {', '.join(dict.fromkeys([*_WORDS, *known]))}"
        )
    missing = [f"{{{{{name}}}}}" for name in known if name not in (*used, *_WORDS)]
    first = [missing.pop(0)] if missing[:1] == ["{{signals}}"] else []
    return "\n\n".join([*first, own, *missing])


def fill(layout: str, values: Mapping[str, str]) -> str:
    """Fill it in one pass, so that no value is read as a template. An empty one leaves no gap."""

    def value(slot: re.Match[str]) -> str:
        name, text = slot[1], values[slot[1]]
        if name in _WORDS:
            return text + slot[2]
        at_line_start = not slot.start() or layout[slot.start() - 1] == "\n"
        return text and ("" if at_line_start else "\n\n") + f"{text}\n\n"

    return _SLOT.sub(value, layout).rstrip()
