"""TOML edited with tomlkit, so that comments, layout and line endings stay."""

import re
from collections.abc import Iterator
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Array, Comment, Table, Whitespace

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.setup.editing import files
from sdd_hooks.setup.editing.files import BOM, MARK, KeyPath, parent_of


def load(text: str, name: str) -> dict[str, Any]:
    """Return the document as plain values. `name` is the file's, for the error."""
    try:
        return _parse(text).unwrap()
    except TOMLKitError as error:
        raise CannotRunError(f"{name} is not valid TOML: {error}") from error


def add_marked_keys(text: str, values: dict[str, list[str]]) -> str:
    """Return the text with these keys at its top, each on a line that is marked as ours."""
    keys = tomlkit.document()
    for key, value in values.items():
        item = tomlkit.item(value)
        item.trivia.comment_ws, item.trivia.comment = "  ", MARK
        keys[key] = item
    return files.with_lines(text, len(files.bom_of(text)), keys.as_string().splitlines())


def with_settings(text: str, values: dict[str, str]) -> str:
    """Return the text with these top-level keys: each where it is, or else at the top."""
    known = _parse(text)
    for key in values.keys() & known.keys():
        text = text if known[key] == values[key] else replace(text, (key,), values[key])
    new = tomlkit.dumps({key: each for key, each in values.items() if key not in known})
    top = re.match(rf"{BOM}?(?:#:.*\n)*", text)  # an editor's directives stay first
    return files.with_lines(text, top.end() if top else 0, new.splitlines()) if new else text


def add_table(text: str, key: str, table: dict[str, Any]) -> str:
    """Return the text with one more `[[key]]` table at its end."""
    document = _parse(text)
    array = document.get(key)
    if isinstance(array, Array) and array.as_string() == "[]" and not array.trivia.comment:
        del document[key]  # an inline array cannot be continued
        text = files.bom_of(text) + document.as_string()
    # Appended to the document, it would come between the next table and that table's comment.
    return files.with_lines(text, len(text), ["", *tomlkit.dumps({key: [table]}).splitlines()])


def replace(text: str, path: KeyPath, value: str) -> str:
    """Return the text with another value at this path."""
    parent, key = parent_of(document := _parse(text), path)
    parent[key] = value
    return files.bom_of(text) + document.as_string()


def remove(text: str, path: KeyPath) -> str:
    """Return the text without this item of an array. An array that is left empty becomes `[]`."""
    document = _parse(text)
    parent, key = parent_of(document, path[:-1])
    array, index = parent[key], path[-1]
    removed = array[index]
    del array[index]

    newline = files.newline_of(text)
    if isinstance(array, AoT):
        # tomlkit counts the comments above a table as the end of the table before it.
        comments = "".join(_comment_lines(removed))
        if int(index) < len(array):
            trivia = array.body[int(index)].trivia
            trivia.indent = comments + trivia.indent
        elif array:
            array.body[-1].add(Whitespace(comments))
        else:
            del parent[key]
            parent[key] = []
            parent.item(key).trivia.trail = newline + comments
    edited = document.as_string()
    # Drop the blank line that led the table, where the table began or ended the text.
    if edited.endswith(newline * 2) and not text.endswith(newline * 2):
        edited = edited.removesuffix(newline)
    if isinstance(array, AoT) and not array:
        edited = edited.removeprefix(newline)
    return files.bom_of(text) + edited


def _parse(text: str) -> tomlkit.TOMLDocument:
    return tomlkit.parse(text.removeprefix(BOM))


def _comment_lines(table: Table) -> Iterator[str]:
    """Yield the whole-line comments in the table and in the arrays of tables under it."""
    for _, item in table.value.body:
        if isinstance(item, Comment):
            yield item.as_string()
        elif isinstance(item, AoT):
            for inner in item.body:
                yield from _comment_lines(inner)
