"""Reports and summaries as Markdown, in which text from commits stays text."""

import re
from typing import Any

from sdd_hooks.model.text import cut, one_line, shown
from sdd_hooks.signals.signal import Signal
from sdd_hooks.store.trailers import defused
from sdd_hooks.summary import wording

MOST_BYTES = 65_536  # GitHub takes as many characters for a pull request's text
_JOINER = "\u2060"


def literal(text: str) -> str:
    """Escape text so that it forms no markup, link, mention, issue reference or table cell."""
    # Forges act on these even when they are escaped. A word joiner, which is invisible, stops them.
    text = re.sub(
        r"(:(?=//)|(?<=www)(?=\.)|(?<=\w)@)", rf"\1{_JOINER}", defused(one_line(text), _JOINER)
    )
    entities = {"<": "&lt;", ">": "&gt;", "&": "&amp;", _JOINER: "&#8288;"}
    return re.sub(rf"[\\`*_\[\]<>&|~$!#{_JOINER}]", lambda m: entities.get(m[0], f"\\{m[0]}"), text)


def code(text: str) -> str:
    """Return the text as a code span, whatever backticks it holds."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {shown(text)} {fence}" if "`" in text else f"`{shown(text)}`"


def _section(title: str, items: list[str]) -> list[str]:
    return ["", f"### {title}", "", *(f"- {item}" for item in items)] if items else []


def report_markdown(report: dict[str, Any]) -> str:
    """Return a task's report as Markdown."""
    reviews = []
    for review in report["reviews"]:
        findings = (
            f"\n  - {each['severity']}: {literal(wording.placed(each))}"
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
    meanings = wording.legend(each["proof"] for each in report["reviews"])
    head = code(report["head_sha"]) if report["head_sha"] else "no commit yet"
    return "\n".join(
        [
            f"## {literal(report['task_id'])}: {literal(report['title'])}",
            "",
            f"- Base: {code(report['base_sha'])}",
            f"- Head: {head}",
            f"- Tests: {wording.tests(report['tests'])}",
            f"- Scope: {'confirmed' if report['scope']['confirmed'] else 'not confirmed'}",
            *_section("Signals", [literal(str(Signal(**each))) for each in report["signals"]]),
            *_section("Commands", [code(command) for command in report["commands"]]),
            *_section("Files changed", [code(path) for path in report["files_changed"]]),
            *_section("Added to the scope", added),
            *_section("Concerns", [*map(literal, report["concerns"])]),
            *_section("Reviews", reviews),
            *(line for meaning in meanings for line in ("", meaning)),
            *_section(
                "Agents", [literal("{role}: {agent}".format(**e)) for e in report["made_by"]]
            ),
        ]
    )


def summary_markdown(summary: dict[str, Any], room: int = MOST_BYTES, headline: str = "") -> str:
    """Return the summary in no more than `room` bytes. Long texts give way first, then lists."""
    lead = f"**{headline or wording.headline(summary)}** ({code(summary['range'])})"
    for chars, items in ((room, room), (1000, 200), (300, 100), (150, 40), (100, 10), (60, 1)):
        if len((text := _summary(summary, lead, chars, items)).encode(errors="replace")) < room:
            break
    return text


def _summary(summary: dict[str, Any], lead: str, most_chars: int, most_items: int) -> str:
    def words(text: str) -> str:
        return literal(text if len(text) <= most_chars else f"{text[:most_chars]} ...")

    def finding(each: dict[str, Any]) -> str:
        place = f"**{words(wording.place(each))}**: " if each["path"] else ""
        tags = f"{each['severity']}, {literal(each['task_id'])}, `{each['id']}`"
        return f"{place}{words(each['text'])} ({tags})"

    lines = [lead]
    if turns := cut(map(words, wording.turns(summary)), most_items):
        lines += ["", *(f"- {each}" for each in turns)]
    for key, title in wording.HEADINGS.items():
        lines += _section(title, cut((words(wording.point(e)) for e in summary[key]), most_items))
    lines += _section(
        "Open findings", cut(map(finding, wording.open_findings(summary)), most_items)
    )
    header, rows = wording.table(summary)
    if rows:
        grid = [[*map(str.capitalize, header)], ["---"] * len(header)]
        body = cut((" | ".join(map(words, row)) for row in rows), most_items)
        lines += ["", "### Tasks", "", *(f"| {row} |" for row in (*map(" | ".join, grid), *body))]
        lines += (line for note in wording.footnotes(summary) for line in ("", words(note)))
    return "\n".join(lines)
