"""Reports and summaries as Markdown, in which text from commits stays text."""

import re
from typing import Any

from sdd_hooks.cli.tables import final_cell, rejections_cell
from sdd_hooks.model.text import one_line, shown
from sdd_hooks.signals.signal import Signal


def literal(text: str) -> str:
    """Escape text so that it forms no markup, link, mention, issue reference or table cell."""
    entities = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
    escaped = re.sub(
        r"[\\`*_\[\]<>&|~$!#]", lambda m: entities.get(m[0], f"\\{m[0]}"), one_line(text)
    )
    # Forges link these even when they are escaped. A word joiner, which is invisible, stops them.
    return re.sub(r"(@|#(?=\d)|:(?=//)|(?<=www)(?=\.))", r"\1&#8288;", escaped)


def code(text: str) -> str:
    """Return the text as a code span, whatever backticks it holds."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {shown(text)} {fence}" if "`" in text else f"`{shown(text)}`"


def tests_phrase(tests: dict[str, Any]) -> str:
    """Return the tests' result, with their counts if there are any."""
    if tests["passed"] is None or tests["result"] in ("waived", "not-run"):
        return str(tests["result"])
    return "{result}: {passed} passed, {failed} failed, {skipped} skipped".format(**tests)


def _section(title: str, items: list[str]) -> list[str]:
    return ["", f"### {title}", "", *(f"- {item}" for item in items)] if items else []


def report_markdown(report: dict[str, Any]) -> str:
    """Return a task's report as Markdown."""
    reviews = []
    for review in report["reviews"]:
        findings = (
            f"\n  - {each['severity']}: {literal(_place(each) + each['text'])}"
            for each in review["findings"]
        )
        reviews.append(
            f"{review['stage']}: {review['verdict']} by {literal(review['reviewer'])}"
            + f" ({review['proof']})"
            + "".join(findings)
        )
    added = [
        f"{code(each['path'])}: {literal(each['reason'])}" for each in report["scope"]["added"]
    ]
    head = code(report["head_sha"]) if report["head_sha"] else "no commit yet"
    return "\n".join(
        [
            f"## {literal(report['task_id'])}: {literal(report['title'])}",
            "",
            f"- Base: {code(report['base_sha'])}",
            f"- Head: {head}",
            f"- Tests: {tests_phrase(report['tests'])}",
            f"- Scope: {'confirmed' if report['scope']['confirmed'] else 'not confirmed'}",
            *_section("Signals", [literal(str(Signal(**each))) for each in report["signals"]]),
            *_section("Commands", [code(command) for command in report["commands"]]),
            *_section("Files changed", [code(path) for path in report["files_changed"]]),
            *_section("Added to the scope", added),
            *_section("Reviews", reviews),
        ]
    )


def _place(finding: dict[str, Any]) -> str:
    """Return the `path:line: ` that leads a finding's text, if it names a place."""
    place = ":".join(str(part) for part in (finding["path"], finding["line"]) if part)
    return f"{place}: " if place else ""


def _passed_by(row: dict[str, Any], stage: str) -> str:
    name = row["reviewers"][stage]
    return f"{literal(name)} ({row['proof'][stage]})" if name else ""


def verify_markdown(document: dict[str, Any]) -> str:
    """Return the result of `verify` as Markdown, with a table of the tasks."""
    rows = [
        (
            literal(row["task_id"]),
            literal(row["title"]),
            row["status"].replace("_", " "),
            tests_phrase(row["tests"]),
            *(_passed_by(row, stage) for stage in ("spec", "quality")),
            rejections_cell(row),
        )
        for row in document["tasks"]
    ]
    header = ("Task", "Title", "Status", "Tests", "Spec review", "Quality review", "Rejections")
    grid = [f"| {' | '.join(row)} |" for row in (header, ("---",) * len(header), *rows)]
    refusals = [f"`{refusal.rule}`: {literal(refusal.message)}" for refusal in document["refusals"]]
    return "\n".join(
        [
            f"## sdd-hooks: {'passed' if document['ok'] else 'refused'}",
            "",
            f"Commits {code(document['range'])}. Final review: {final_cell(document)}.",
            *(["", *grid] if rows else []),
            *_section("Refusals", refusals),
            *_section("Exceptions and notices", [literal(each) for each in document["notices"]]),
            *_section("Deferred minor findings", [*map(literal, document["minor_findings"])]),
        ]
    )
