"""A review given as JSON, alone or amid prose."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sdd_hooks.agents.replies.findings import clipped, make_finding, split_grade
from sdd_hooks.agents.replies.lines import Line, is_nothing
from sdd_hooks.agents.replies.prose import Reading
from sdd_hooks.agents.replies.statements import FAIL, PASS, Statement, read_statements, split_label
from sdd_hooks.model.review import STAGES, Finding
from sdd_hooks.model.text import one_line
from sdd_hooks.store.schemas import violations

_OBJECT = re.compile(r'\{\s*+"')
_VERDICT_KEY = re.compile(r'(?i)"verdict"\s*+:')
# What comes before JSON that is an example of some program's data, and no answer.
_EXAMPLE = re.compile(r"(?i)^\s*+(?:[-+*]|\d+\.) |[=(]\s*+$|\b(?:assert|return|expect|print|e\.g)")
_MAX_BROKEN_OBJECTS = 200  # each costs a pass over the text
_SYNONYMS = {
    "findings": ("issues",),
    "path": ("file", "filename"),
    "severity": ("level",),
    "summary": ("reason", "reasoning"),
    "text": ("message", "description", "issue", "title"),
}
_NAMES = {synonym: name for name, synonyms in _SYNONYMS.items() for synonym in synonyms}


class BadDocumentError(Exception):
    """The reply's JSON cannot be taken as a verdict; the message says why."""


def read_documents(lines: list[Line]) -> tuple[Reading, list[Line]]:
    """What the reply says in JSON, and the lines that are left."""
    rows = [line.raw if line.is_prose or line.kind == "data" else "" for line in lines]
    text = "\n".join(rows)
    reading = Reading([], [], [])
    rest = list(lines)
    row = counted = 0
    for start, end, document in _objects(text):
        reviews = list(_reviews(document))
        for review in reviews:
            _add(review, reading)
        row, counted = row + text.count("\n", counted, start), start
        if reviews:
            height = text.count("\n", start, end) + 1
            rest[row : row + height] = [Line("blank", "")] * height
    return reading, rest


def _objects(text: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    decoder = json.JSONDecoder(object_pairs_hook=_with_our_keys, strict=False)
    at = broken = 0
    while found := _OBJECT.search(text, at):
        start = found.start()
        is_example = _EXAMPLE.search(text[max(0, start - 200) : start].rpartition("\n")[2])
        try:
            document, at = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            at, broken = max(error.pos, found.end()), broken + 1
            is_ours = not is_example and _VERDICT_KEY.search(text, start, at + 20)
            if is_ours or broken > _MAX_BROKEN_OBJECTS:
                raise BadDocumentError(f"is broken at line {error.lineno}: {error.msg}") from None
        except (RecursionError, ValueError):
            raise BadDocumentError("is nested too deeply, or holds too long a number") from None
        else:
            if not is_example:
                yield start, at, document


def _with_our_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        name = _NAMES.get(key.lower(), key.lower())
        if value is None:
            continue
        if name == "text" and isinstance(value, str) and isinstance(fields.get(name), str):
            fields[name] += f": {value}"
        elif name == "findings" and isinstance(value, list) and isinstance(fields.get(name), list):
            fields[name] += value
        elif fields.setdefault(name, value) != value and name == "verdict":
            raise BadDocumentError("gives `verdict` twice")
    return fields


def _reviews(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if "verdict" in document:
        yield document
    for key, value in document.items():
        stage, rest = split_label(key)
        if stage in STAGES and not rest:
            if isinstance(value, dict) and "verdict" in value:
                yield {**value, "stage": stage}
            elif isinstance(value, str) and read_statements(value):
                yield {"verdict": value, "stage": stage}
                if "verdict" not in document:
                    yield {"findings": document.get("findings", [])}


def _add(review: dict[str, Any], reading: Reading) -> None:
    review = _tidied(review)
    if problems := violations("reply", {"verdict": FAIL, **review}):
        raise BadDocumentError(f"is not a review: {'; '.join(map(str, problems[:5]))}")
    stage, summary = review.get("stage", ""), review.get("summary", "")
    if "verdict" in review:
        quote = f'"verdict": "{review["verdict"]}"'
        reading.statements.append(Statement(review["verdict"], stage, quote, summary))
    for item in review.get("findings", ()):
        severity = item.get("severity", "important")
        if is_nothing(item["text"]) and not item.get("path"):
            continue
        if path := one_line(item.get("path", "")):
            finding = Finding(severity, clipped(item["text"]), path, item.get("line"))
        else:
            finding = make_finding(severity, [item["text"]])
        reading.findings.append((stage, finding))


def _tidied(review: dict[str, Any]) -> dict[str, Any]:
    """The review with its obvious near forms put right. The rest is for the schema to judge."""
    review = dict(review)
    if isinstance(verdict := review.get("verdict"), str):
        said = read_statements(one_line(verdict), "verdict")
        if len(said) == 1 and said[0].outcome in (PASS, FAIL):
            review["verdict"] = said[0].outcome
    if isinstance(stage := review.pop("stage", ""), str):
        stage = "" if stage.lower() == "both" else split_label(stage)[0] or stage.lower()
    if stage:
        review["stage"] = stage
    if isinstance(listed := review.get("findings", []), str | dict):
        listed = [listed]
    if isinstance(listed, list):
        listed = [_tidied_finding(item) for item in listed if item != ""]
        for key, items in review.items():  # findings under "critical", "minor_issues", ...
            grade, rest = split_grade(key.replace("_", " "))
            if grade and not rest and isinstance(items, list):
                listed += [_tidied_finding(item, grade) for item in items]
        review["findings"] = listed
    return review


def _tidied_finding(item: object, severity: str = "important") -> object:
    if isinstance(item, str):
        grade, text = split_grade(item)
        return {"severity": grade or severity, "text": text or item}
    if not isinstance(item, dict):
        return item
    item = {"severity": severity, **item}
    if isinstance(item["severity"], str):
        item["severity"] = split_grade(item["severity"])[0] or item["severity"]
    if placed := re.fullmatch(r"(.+):(\d{1,9})(?:-\d++)?", str(item.get("path", ""))):
        item = {"line": placed[2], **item, "path": placed[1]}
    if isinstance(item.get("line"), str) and is_nothing(item["line"]):
        del item["line"]
    if number := re.fullmatch(r"L?(\d{0,9})(?:\.0|[-–:,] ?\d++)?", str(item.get("line", ""))):
        item["line"] = int(number[1] or 0)
        if not item["line"]:
            del item["line"]
    return item
