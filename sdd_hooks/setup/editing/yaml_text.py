"""YAML edited as text, so that comments and layout stay. Parsing proves that no more changed."""

import json
from typing import Any

import yaml

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.text import one_line
from sdd_hooks.setup.editing import files
from sdd_hooks.setup.editing.files import KeyPath, parent_of


class LayoutError(Exception):
    """The text is valid, but laid out in a way that cannot be edited safely."""


class _Dumper(yaml.SafeDumper):
    """Lists of words on one line, and everything else indented under its key."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_sequence(self, tag: str, sequence: Any, flow_style: Any = None) -> Any:
        words = all(isinstance(item, str) for item in sequence)
        return super().represent_sequence(tag, sequence, words)


def load(text: str, name: str) -> dict[str, Any]:
    """Return the document's mapping. `name` is the file's, for the error."""
    try:
        document = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise CannotRunError(f"{name} is not valid UTF-8 YAML: {one_line(str(error))}") from error
    if not isinstance(document, dict | None):
        raise CannotRunError(f"{name} must hold a mapping of keys")
    return document or {}


def dump(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, width=1000, allow_unicode=True)


def add(text: str, path: KeyPath, more: list[Any] | dict[str, Any]) -> str:
    """Return the text with more items in the list, or more keys in the mapping, at this path."""
    expected = {"": yaml.safe_load(text) or {}}
    parent, key = parent_of(expected, ("", *path))
    if key not in parent:
        return add(text, path[:-1], {str(key): more})
    old = parent[key] or type(more)()
    if type(old) is not type(more):
        raise LayoutError
    parent[key] = [*old, *more] if isinstance(more, list) else dict(old) | more

    lines = dump(more).splitlines()
    if (root := yaml.compose(text)) is None or root.value == "":
        return _checked(files.with_lines(text, len(text), lines), expected[""])
    name, node = _find(root, path)
    start, end = node.start_mark.index, _end(text, node)
    if not old:  # `[]`, `{}` or nothing at all gives way to a block
        column = name.start_mark.column + 2 if name else 0
        before = text[:start].rstrip(" ")
        text, end = before + text[node.end_mark.index :], len(before)
    elif node.flow_style:
        before = text[: end - 1].rstrip()
        items = json.dumps(more, ensure_ascii=False)[1:-1]
        comma = "" if before.endswith(",") else ","
        return _checked(f"{before}{comma} {items}{text[len(before) :]}", expected[""])
    else:
        first = node.value[0]
        column = first[0].start_mark.column if isinstance(more, dict) else _dash(text, first)[1]
    indented = [" " * column + line for line in lines]
    return _checked(files.with_lines(text, _next_line(text, end), indented), expected[""])


def replace(text: str, path: KeyPath, value: str) -> str:
    """Return the text with another value at this path."""
    expected = yaml.safe_load(text)
    holder, key = parent_of(expected, path)
    holder[key] = value
    root = yaml.compose(text)
    node, is_in_braces = _find(root, path)[1], _find(root, path[:-1])[1].flow_style
    written = json.dumps(value) if is_in_braces else dump({"_": value})[3:].rstrip()
    return _checked(text[: node.start_mark.index] + written + text[_end(text, node) :], expected)


def remove(text: str, path: KeyPath) -> str:
    """Return the text without this item or key. A list that loses its last item becomes `[]`."""
    expected = yaml.safe_load(text)
    holder, key = parent_of(expected, path)
    del holder[key]

    root = yaml.compose(text)
    (parent_name, parent), (name, node) = _find(root, path[:-1]), _find(root, path)
    start, end = (name or node).start_mark.index, _end(text, node)
    if parent.flow_style:
        before, after = text[:start], text[end:]
        if before.rstrip().endswith(","):
            return _checked(before.rstrip()[:-1] + after, expected)
        return _checked(before + after.lstrip().removeprefix(",").lstrip(), expected)
    line = text.rfind("\n", 0, start if name else _dash(text, node)[0]) + 1
    text = text[:line] + text[_next_line(text, end) :]
    if holder == [] and parent_name:
        colon = text.index(":", parent_name.end_mark.index) + 1
        text = f"{text[:colon]} []{text[colon:]}"
    return _checked(text, expected or None)


def _find(node: Any, path: KeyPath) -> tuple[Any, Any]:
    """Return the nodes of the key, if there is one, and of the value."""
    name = None
    for key in path:
        if isinstance(key, int):
            name, node = None, node.value[key]
        elif pairs := [pair for pair in node.value if pair[0].value == key]:
            name, node = pairs[-1]
        else:  # it comes from a merge key
            raise LayoutError
    return name, node


def _tokens(text: str) -> list[Any]:
    return list(yaml.scan(text))


def _dash(text: str, item: Any) -> tuple[int, int]:
    """Return the offset and column of the dash before a list's item."""
    dashes = [token.start_mark for token in _tokens(text) if token.id == "-"]
    before = [dash for dash in dashes if dash.index < item.start_mark.index]
    if not before:  # the item is an alias
        raise LayoutError
    return before[-1].index, before[-1].column


def _end(text: str, node: Any) -> int:
    """Return where the node's own text ends. Its end mark lies past the comments that follow."""
    spans = ((token.start_mark.index, token.end_mark.index) for token in _tokens(text))
    end = max((end for start, end in spans if start < end <= node.end_mark.index), default=0)
    return len(text[:end].rstrip())


def _next_line(text: str, at: int) -> int:
    return text.find("\n", at) + 1 or len(text)


def _checked(text: str, expected: object) -> str:
    """Return the text if it parses as expected. Raise LayoutError otherwise."""
    try:
        if yaml.safe_load(text) == expected:
            return text
    except yaml.YAMLError as error:
        raise LayoutError from error
    raise LayoutError
