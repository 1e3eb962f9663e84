"""A review given as JSON, alone or amid prose."""

import json
import re
from typing import Any

from sdd_hooks.agents.replies.findings import make_finding
from sdd_hooks.agents.replies.grades import SEVERITY, is_nothing, split_grade, split_tag
from sdd_hooks.agents.replies.lines import Line, UnreadableError
from sdd_hooks.model.review import SEVERITIES
from sdd_hooks.model.text import one_line

_OBJECT = re.compile(r'\{\s*+"')
# What comes before JSON that is an example of some program's data, and no answer.
_EXAMPLE = re.compile(r"(?i)^\s*+(?:[-+*]|\d+\.) |[=(]\s*+$|\b(?:assert|return|expect|print|e\.g)")
_JUDGES = re.compile("(?i)verdict|severity|correctness")
_MAX_OBJECTS = 200  # each costs a pass over the text
_SUMMARY = ("summary", "reason", "reasoning", "note", "notes", "comment", "overall_explanation")
_TEXT = ("title", "text", "message", "description", "issue", "body", "fix", "suggestion")


def as_prose(lines: list[Line]) -> list[Line]:
    """Return the lines with each JSON review put in words, so that one reader weighs both forms."""
    text = "\n".join(line.raw if line.is_prose or line.kind == "data" else "" for line in lines)
    decoder = json.JSONDecoder(object_pairs_hook=_in_lower_case, strict=False)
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


def _in_lower_case(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {key.lower().replace("-", "_"): value for key, value in pairs}
    if len(fields) < len(pairs) and _JUDGES.search(str(pairs)):  # else it is quoted data
        raise UnreadableError("the reply's JSON gives a key twice")
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


def _review(fields: dict[str, Any], stage: str) -> list[Line]:
    """Return the lines that say what the object says; none if it holds no verdict."""
    staged: list[Line] = []
    lines: list[Line] = []
    for key, value in fields.items():
        grade, rest = split_grade(name := key.replace("_", " "))
        if isinstance(value, dict) and "verdict" in value and not stage:
            staged += _review(value, name)
        elif grade and not rest and not isinstance(value, (int, float)):  # "findings", "minor", ...
            items = value if isinstance(value, list) else [value]
            lines += filter(None, (_finding(item, grade) for item in items if item))
        elif key == "fixed" and isinstance(value, list):
            lines += _remarks(f"Fixed ids: {', '.join(map(str, value))}")
        elif key not in ("verdict", "stage"):
            # Any other key is read as a line, for one such as `"approved": false` bars a pass.
            words = "no" if value is False else value
            lines += _remarks(str(value) if key in _SUMMARY else f"{name}: {words}")
    stage = stage or str(fields.get("stage", "")).lower().replace("both", "")
    title = {"": "Verdict", "final": "Final review"}.get(stage, stage)
    if "verdict" in fields:
        lines += _remarks(f"{title}: {fields['verdict']}")
    elif not staged and "overall_correctness" not in fields:
        return []
    return [Line("heading", stage or "Review", level=1), *lines, *staged]


def _remarks(text: str) -> list[Line]:
    return [Line("blank"), Line("text", one_line(text))] if text.strip() else []


def _finding(item: Any, listed: str) -> Line | None:
    """Return the item as a finding. One whose grade is unknown is important."""
    fields = item if isinstance(item, dict) else {"text": item}
    parts = [str(fields[key]) for key in _TEXT if key in fields] or [str(item)]
    given = str(
        next((fields[key] for key in ("severity", "level", "priority") if key in fields), "")
    )
    grade, rest = split_grade(re.sub(r"^(?=\d$)", "P", given) or parts[0])
    if grade in SEVERITIES and not given:
        parts[0] = rest
    severity = SEVERITY.get(grade or (given or split_tag(parts[0])[0] or listed), "important")
    finding = make_finding(severity, parts, fields.get("plan_mandated") in (True, "true", "yes"))
    if path := one_line(str(fields.get("path") or fields.get("file", ""))):
        number = re.match(r"L?([1-9]\d{0,8})(?!\d)", str(fields.get("line")))
        finding = finding._replace(path=path, line=int(number[1]) if number else None)
    elif is_nothing(" ".join(parts)):
        return None
    return Line("item", f"[{severity}] {finding.text}", finding=finding)
