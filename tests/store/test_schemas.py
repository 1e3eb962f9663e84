"""The published schemas, and the validators that are generated from them."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from harness import PROJECT
from sdd_hooks.store import schemas

NAMES = sorted(path.name.partition(".")[0] for path in (PROJECT / "schemas").iterdir())
HASH = "a" * 40
FINDING = {"severity": "minor", "text": "x", "path": "a.py", "line": 1}
REVIEW = {"task_id": "task-1", "stage": "spec", "verdict": "pass", "reviewer": "ana"}
REVIEW |= {"fingerprint": f"v1:{'b' * 64}", "commit": HASH, "findings": [FINDING]}
VALID = {
    "review": REVIEW,
    "report": {
        "task_id": "task-1",
        "base_sha": HASH,
        "head_sha": HASH,
        "commands": ["pytest"],
        "tests": {"result": "pass", "passed": 1, "failed": 0, "skipped": 0},
        "files_changed": ["a.py"],
        "scope": {"confirmed": True, "added": [{"path": "b", "reason": "c"}]},
        "reviews": [REVIEW],
    },
    "policy": {
        "deny": ["excuse"],
        "trunk": "main",
        "max_review_cycles": 2,
        "require_red": True,
        "checks": {"test": "pytest"},
        "scope": {"always": ["a"]},
        "agents": {"spec": "agent"},
    },
    "reply": {"verdict": "fail", "findings": [FINDING]},
}
REMOVE = object()
VALUES = st.sampled_from(
    [
        REMOVE,
        None,
        True,
        False,
        0,
        1,
        -1,
        1.0,
        0.0,
        1.5,
        "",
        " ",
        "a b",
        "pass",
        "fail",
        HASH,
        [],
        {},
    ]
) | st.sampled_from(["important", "waived", f"{HASH}\n", [""], [None], {"unknown": 1}])


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize("name", VALID)
@settings(max_examples=400)
@given(data=st.data())
def test_the_generated_validator_agrees_with_jsonschema(name, data):
    holder = [copy.deepcopy(VALID[name])]
    for _ in range(data.draw(st.integers(0, 2))):
        *parents, last = data.draw(st.sampled_from(list(places(holder))[1:]))
        parent = holder
        for key in parents:
            parent = parent[key]
        if (value := data.draw(VALUES)) is not REMOVE:
            parent[last] = copy.deepcopy(value)
        elif parents:
            del parent[last]
    valid = Draft202012Validator(schemas.load(name)).is_valid(holder[0])
    before = json.dumps(holder)
    # In jsonschema alone, `$` matches before a last line break too.
    assert schemas.is_accepted(name, holder[0]) == valid or (valid and rf"{HASH}\n" in before)
    assert bool(schemas.violations(name, holder[0])) != valid
    assert json.dumps(holder) == before, "no default is filled in"


NOTES = {"$schema", "$defs", "$comment", "title", "description", "default", "examples"}
# What means the same in draft 7, which fastjsonschema implements, as in draft 2020-12.
SHARED_KEYWORDS = {
    *("type", "enum", "const", "pattern", "minLength", "maxLength", "minimum", "maximum"),
    *("items", "minItems", "maxItems", "uniqueItems", "required", "properties"),
    *("additionalProperties", "patternProperties", "propertyNames", "minProperties"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
}


def subschemas(schema):
    if isinstance(schema, dict):
        yield schema
        for keyword, value in schema.items():
            if keyword in ("properties", "patternProperties", "$defs"):
                children = value.values()
            elif keyword in NOTES or keyword in ("enum", "const"):
                children = []
            else:
                children = value if isinstance(value, list) else [value]
            for child in children:
                yield from subschemas(child)


@pytest.mark.parametrize("name", NAMES)
def test_no_schema_has_a_keyword_that_fastjsonschema_would_pass_over(name):
    for schema in subschemas(schemas.load(name)):
        keywords = schema.keys() - NOTES
        if "$ref" in keywords:  # whatever stands beside it is ignored
            assert keywords == {"$ref"} and schema["$ref"].startswith("#/")
        else:
            assert keywords <= SHARED_KEYWORDS


@pytest.mark.parametrize("name", NAMES)
def test_every_field_is_described(name):
    schema = json.loads((PROJECT / f"schemas/{name}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    assert schema["$schema"].endswith("2020-12/schema")
    for path in places(schema):
        if path[-2:-1] == ("properties",):
            field = schema
            for key in path:
                field = field[key]
            assert "description" in field or "$ref" in field, path


@pytest.mark.parametrize("field", sorted(VALID["report"].keys() - {"reviews"}))
def test_the_report_requires(field):
    report = {key: value for key, value in VALID["report"].items() if key != field}
    assert list(map(str, schemas.violations("report", report))) == [f"{field} is missing"]
