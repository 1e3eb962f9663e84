"""A yes-or-no check compiled from a JSON Schema, so that a valid document costs no import.

It only ever accepts. Whatever it turns down goes to jsonschema, which has the last word.
"""

import re
from collections.abc import Callable
from typing import Any

Check = Callable[[Any], bool]

_NOTES = {"$schema", "$id", "$defs", "$comment", "title", "description", "default", "examples"}
_TYPES = {
    "array": (list,),
    "boolean": (bool,),
    "integer": (int,),
    "null": (type(None),),
    "number": (int, float),
    "object": (dict,),
    "string": (str,),
}


def compile_schema(root: dict[str, Any]) -> Check:
    try:
        return _compile(root, root)
    except NotImplementedError:
        return lambda _: False


def _compile(schema: Any, root: dict[str, Any]) -> Check:
    if isinstance(schema, bool):
        return lambda _: schema
    checks = [_keyword(name, schema, root) for name in schema.keys() - _NOTES - {"then", "else"}]

    def check_all(value: Any) -> bool:
        for check in checks:  # noqa: SIM110 - twice as quick as all(), and run for every commit
            if not check(value):
                return False
        return True

    return checks[0] if len(checks) == 1 else check_all


def _keyword(name: str, schema: dict[str, Any], root: dict[str, Any]) -> Check:
    rule = schema[name]
    match name:
        case "$ref" if rule.startswith("#/$defs/"):
            return _compile(root["$defs"][rule.removeprefix("#/$defs/")], root)
        case "type":
            kinds = [rule] if isinstance(rule, str) else rule
            types = {each for kind in kinds for each in _TYPES[kind]}
            return lambda v: (
                type(v) in types or (int in types and type(v) is float and v.is_integer())
            )
        case "enum" | "const":
            choices = rule if name == "enum" else [rule]
            return lambda v: any(
                v == choice and (type(v) is bool) == (type(choice) is bool) for choice in choices
            )
        case "pattern":
            search = re.compile(rule).search
            return lambda v: type(v) is not str or bool(search(v))
        case "minLength":
            return lambda v: type(v) is not str or len(v) >= rule
        case "maxLength":
            return lambda v: type(v) is not str or len(v) <= rule
        case "minimum":
            return lambda v: type(v) not in (int, float) or not v < rule
        case "minItems":
            return lambda v: type(v) is not list or len(v) >= rule
        case "items":
            item = _compile(rule, root)
            return lambda v: type(v) is not list or all(map(item, v))
        case "required":
            required = set(rule)
            return lambda v: type(v) is not dict or required <= v.keys()
        case "properties":
            each = [(key, _compile(inner, root)) for key, inner in rule.items()]
            return lambda v: type(v) is not dict or all(ok(v[k]) for k, ok in each if k in v)
        case "additionalProperties":
            known, other = schema.get("properties", {}), _compile(rule, root)
            return lambda v: type(v) is not dict or all(other(v[k]) for k in v if k not in known)
        case "allOf" | "anyOf":
            parts = [_compile(part, root) for part in rule]
            combine = all if name == "allOf" else any
            return lambda v: combine(part(v) for part in parts)
        case "if":
            condition, then, otherwise = (
                _compile(schema.get(key, True), root) for key in ("if", "then", "else")
            )
            return lambda v: then(v) if condition(v) else otherwise(v)
    raise NotImplementedError(name)
