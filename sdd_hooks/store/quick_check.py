"""A yes-or-no check generated from a JSON Schema, so that a valid document costs no import.

It only ever accepts. Whatever it turns down goes to jsonschema, which has the last word.
Each schema becomes one Python expression. Only our own schemas are given to it.
"""

import re
from collections.abc import Callable
from typing import Any

Check = Callable[[Any], bool]

_NOTES = {"$schema", "$id", "$defs", "$comment", "title", "description", "default", "examples"}
_IS_TYPE = {
    "array": "type({v}) is list",
    "boolean": "type({v}) is bool",
    "integer": "type({v}) is int or type({v}) is float and {v}.is_integer()",
    "null": "{v} is None",
    "number": "type({v}) in (int, float)",
    "object": "type({v}) is dict",
    "string": "type({v}) is str",
}


def compile_schema(root: dict[str, Any]) -> Check:
    writer = _Writer(root)
    try:
        check: Check = eval(f"lambda v: bool({writer.schema(root, 'v')})", writer.patterns)
    except NotImplementedError:
        return lambda _: False
    return check


def _joined(word: str, parts: list[str]) -> str:
    return f" {word} ".join(f"({part})" for part in parts) or str(word == "and")


class _Writer:
    """Writes the expression that says whether `v`, itself an expression, fits a schema."""

    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self.patterns: dict[str, Any] = {}

    def schema(self, schema: Any, v: str) -> str:
        if isinstance(schema, bool):
            return str(schema)
        names = [name for name in schema if name not in _NOTES and name not in ("then", "else")]
        return _joined("and", [self._keyword(name, schema, v) for name in names])

    def _keyword(self, name: str, schema: dict[str, Any], v: str) -> str:
        rule, each = schema[name], f"{v.partition('[')[0]}_"  # a new name for each level of loops
        match name:
            case "$ref" if rule.startswith("#/$defs/"):
                return self.schema(self._root["$defs"][rule.removeprefix("#/$defs/")], v)
            case "type":
                kinds = [rule] if isinstance(rule, str) else rule
                return _joined("or", [_IS_TYPE[kind].format(v=v) for kind in kinds])
            case "enum" | "const":  # in JSON, unlike Python, true is not 1
                choices = rule if name == "enum" else [rule]
                tests = (
                    f"{v} == {c!r} and (type({v}) is bool) is {type(c) is bool}" for c in choices
                )
                return _joined("or", list(tests))
            case "pattern":
                self.patterns[search := f"search{len(self.patterns)}"] = re.compile(rule).search
                return f"type({v}) is not str or {search}({v})"
            case "minLength":
                return f"type({v}) is not str or len({v}) >= {rule}"
            case "maxLength":
                return f"type({v}) is not str or len({v}) <= {rule}"
            case "minimum":
                return f"type({v}) not in (int, float) or not {v} < {rule}"
            case "minItems":
                return f"type({v}) is not list or len({v}) >= {rule}"
            case "items":
                item = self.schema(rule, each)
                return f"type({v}) is not list or not {v} or all({item} for {each} in {v})"
            case "required":
                return f"type({v}) is not dict or {_joined('and', [f'{k!r} in {v}' for k in rule])}"
            case "properties":
                parts = [
                    f"{k!r} not in {v} or {self.schema(s, f'{v}[{k!r}]')}" for k, s in rule.items()
                ]
                return f"type({v}) is not dict or {_joined('and', parts)}"
            case "additionalProperties":
                known, other = tuple(schema.get("properties", ())), self.schema(rule, each)
                rest = f"for key, {each} in {v}.items() if key not in {known!r}"
                return f"type({v}) is not dict or all({other} {rest})"
            case "allOf" | "anyOf":
                return _joined(
                    "and" if name == "allOf" else "or", [self.schema(s, v) for s in rule]
                )
            case "if":
                test, then, other = (
                    self.schema(schema.get(k, True), v) for k in ("if", "then", "else")
                )
                return f"({then}) if ({test}) else ({other})"
        raise NotImplementedError(name)
