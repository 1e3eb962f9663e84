"""The published JSON Schemas, and what a document does wrong in terms of its own keys."""

import os
from functools import cache

from sdd_hooks.model.quick_typing import TYPE_CHECKING, Any, NamedTuple
from sdd_hooks.store import validators

if TYPE_CHECKING:
    from jsonschema import ValidationError

_TYPE_NAMES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "object": "a table of keys",
    "string": "text",
}


class Fault(NamedTuple):
    path: tuple[str | int, ...]
    problem: str

    @property
    def key(self) -> str:
        """Return the path as a user would write it, such as `scope.added[0]`."""
        parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.path)
        return "".join(parts).removeprefix(".") or "the document"

    def __str__(self) -> str:
        return f"{self.key} {self.problem}"


@cache
def load(name: str) -> dict[str, Any]:
    """Return the schema in `schemas/NAME.schema.json`."""
    import json

    schema: dict[str, Any] = json.loads(_read(name))
    return schema


def _read(name: str) -> bytes:
    package = os.path.dirname(os.path.dirname(__file__))
    folder = os.path.join(package, "schemas")
    if not os.path.isdir(folder):  # an editable install
        folder = os.path.join(os.path.dirname(package), "schemas")
    with open(os.path.join(folder, f"{name}.schema.json"), "rb") as file:
        return file.read()


@cache
def _validator(name: str) -> validators.Validator:
    return validators.load(name, _read(name))


def is_accepted(name: str, document: object) -> bool:
    """Return whether the generated validator accepts the document. Only a yes is final."""
    validate = _validator(name)
    try:
        validate(document)
    except ValueError:
        return False
    return True


def violations(name: str, document: object) -> list[Fault]:
    """Return each way in which the document breaks the schema, as jsonschema judges it."""
    if is_accepted(name, document):
        return []
    from jsonschema import Draft202012Validator  # slower to import than a whole hook is to run

    errors = Draft202012Validator(load(name)).iter_errors(document)
    return list(dict.fromkeys(found for error in errors for found in _explain(error)))


def _explain(error: "ValidationError") -> list[Fault]:
    """Return jsonschema's error in our words, with one violation for each key that it is about."""
    path = tuple(error.absolute_path)
    rule: Any = error.validator_value
    schema: Any = error.schema
    value: Any = error.instance
    if error.validator == "required":
        return [Fault((*path, key), "is missing") for key in rule if key not in value]
    if error.validator == "additionalProperties":
        known = list(schema.get("properties", ()))
        problem = f"is not a known key (known: {', '.join(known)})"
        return [Fault((*path, key), problem) for key in value if key not in known]
    wanted = _wanted(str(error.validator), rule, schema)
    return [Fault(path, f"must be {wanted}, not {repr(value)[:80]}")]


def _wanted(keyword: str, rule: Any, schema: dict[str, Any]) -> str:
    """Return what the keyword asks for, in words that follow `must be`."""
    import json

    match keyword:
        case "type":
            kinds = [rule] if isinstance(rule, str) else rule
            return " or ".join(_TYPE_NAMES.get(kind, kind) for kind in kinds)
        case "enum":
            return "one of " + ", ".join(map(json.dumps, rule))
        case "const":
            return json.dumps(rule)
        case "minimum":
            return f"at least {rule}"
        case "minLength" | "minItems" if rule == 1:
            return "filled in"
        case "maxLength":
            return f"at most {rule} characters long"
    return str(schema.get("title", "as its schema describes"))
