"""A review given as JSON, alone or amid prose."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sdd_hooks.agents.replies.findings import make_finding
from sdd_hooks.agents.replies.grades import SEVERITY, is_nothing, split_grade, split_tag
from sdd_hooks.agents.replies.lines import Line, UnreadableError
from sdd_hooks.agents.replies.statements import read_label
from sdd_hooks.model.review import STAGES
from sdd_hooks.model.text import one_line
from sdd_hooks.store.schemas import violations

_OBJECT = re.compile(r'\{\s*+"')
# What comes before JSON that is an example of some program's data, and no answer.
_EXAMPLE = re.compile(r"(?i)^\s*+(?:[-+*]|\d+\.) |[=(]\s*+$|\b(?:assert|return|expect|print|e\.g)")
_MAX_OBJECTS = 200  # each costs a pass over the text
_NAMES = {"issues": "findings", "level": "severity", "priority": "severity", "file": "path"}
_NAMES |= dict.fromkeys(("message", "description", "issue", "title", "body"), "text")
_NAMES |= dict.fromkeys(("plan-mandated", "planmandated"), "plan_mandated")
_NAMES |= dict.fromkeys(("reason", "reasoning", "note", "notes", "comment"), "summary")


def as_prose(lines: list[Line]) -> list[Line]:
    """Return the lines with each JSON review put in words, so that one reader weighs both forms."""
    text = "\n".join(line.raw if line.is_prose or line.kind == "data" else "" for line in lines)
    decoder = json.JSONDecoder(object_pairs_hook=_with_our_keys, strict=False)
    rows, at = [[line] for line in lines], 0
    for _ in range(_MAX_OBJECTS + 1):
        if not (found := _OBJECT.search(text, at)):
            return [line for row in rows for line in row]
        start, before = found.start(), text[: found.start()].rpartition("\n")[2][-500:]
        try:
            fields, at = decoder.raw_decode(text, start)
        except (RecursionError, ValueError) as error:
            at, fields = max(getattr(error, "pos", len(text)), found.end()), {}
            if not _EXAMPLE.search(before) and '"verdict"' in text[start : at + 20].lower():
                raise UnreadableError(f"the reply's JSON is broken: {error}") from None
        if not _EXAMPLE.search(before) and (said := _review(fields, "")):
            first, last = text.count("\n", 0, start), text.count("\n", 0, at)
            rows[first : last + 1] = [
                [e for e in row if not e.raw] for row in rows[first : last + 1]
            ]
            rows[first] += [*said, *_remarks(before), *_remarks(text[at : at + 500].split("\n")[0])]
    raise UnreadableError("the reply has too many JSON objects")


def _with_our_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        name = _NAMES.get(key.lower(), key.lower())
        value = [value] if name == "findings" and not isinstance(value, list) else value
        if name == "verdict" and fields.get(name, value) != value:
            raise UnreadableError("the reply's JSON gives `verdict` twice")
        if name not in fields or fields[name] is None:
            fields[name] = value
        elif (
            name != "verdict"
            and isinstance(value, (str, list))
            and type(fields[name]) is type(value)
        ):
            fields[name] += f": {value}" if isinstance(value, str) else value
    return {name: value for name, value in fields.items() if value is not None}


def _review(fields: dict[str, Any], stage: str) -> list[Line]:
    """Return the lines that say what the object says; none if it holds no verdict."""
    staged, listed, remarks = [], [], []
    for key, value in fields.items():
        name = key.replace("_", " ")
        label, (grade, rest) = read_label(name)[0], split_grade(name)
        if isinstance(value, dict) and "verdict" in value and not stage:
            staged += _review(value, name)
        elif label in STAGES and isinstance(value, str):
            staged += _remarks(f"{name}: {value}")
        elif grade and not rest and isinstance(value, list):  # "findings", "critical", ...
            listed += [_tidied(item, SEVERITY.get(grade, "important")) for item in value if item]
        elif key not in ("verdict", "stage") and value not in ("", [], {}):
            # Any other key is read as a line, for one such as `"approved": false` bars a pass.
            remarks += _remarks(
                str(value) if key == "summary" else f"{name}: {'no' if value is False else value}"
            )
    if "verdict" not in fields and not staged:
        return []
    stage = stage or str(fields.get("stage", "both"))
    label = {"both": "Overall verdict", "final": "Final review"}.get(stage.lower(), stage)
    verdict = _remarks(f"{label}: {fields['verdict']}") if "verdict" in fields else []
    return [Line("rule"), *verdict, *_findings(listed), *remarks, *staged]


def _remarks(text: str) -> list[Line]:
    return [Line("blank"), Line("text", one_line(text))] if text.strip() else []


def _tidied(item: Any, severity: str) -> Any:
    """Return the finding with its near forms put right. The rest is for the schema to judge."""
    if isinstance(item, str):
        grade, text = split_grade(item)
        item = {"text": text if SEVERITY.get(grade) == grade else item}
        severity = SEVERITY.get(grade or split_tag(text)[0], severity)
    if not isinstance(item, dict):
        return item
    given = re.sub(r"^(?=\d$)", "P", str(item.get("severity", severity)))
    item["severity"] = (SEVERITY | {"medium": "important"}).get(split_grade(given)[0], given)
    number = re.match(r"L?([1-9]\d{0,8})(?!\d)", str(item.pop("line", "")))
    return item | {"line": int(number[1])} if number else item


def _findings(listed: list[Any]) -> Iterator[Line]:
    if problems := violations("reply", {"verdict": "fail", "findings": listed}):
        raise UnreadableError(f"the reply's JSON is not a review: {problems[0]}")
    for item in listed:
        finding = make_finding(item["severity"], [item["text"]], item.get("plan_mandated", False))
        if path := one_line(item.get("path", "")):
            finding = finding._replace(path=path, line=item.get("line"))
        if path or not is_nothing(item["text"]):
            yield Line("item", f"[{finding.severity}] {finding.text}", finding=finding)
