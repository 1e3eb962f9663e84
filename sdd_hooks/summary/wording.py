"""The words that every rendering of a summary shares. None of them is markup."""

from collections.abc import Iterable, Iterator

from sdd_hooks.model.text import plural, shown
from sdd_hooks.store.reports import Document

HEADINGS = {"look_at": "Look at these", "decided": "Decided for you"}
PROOFS = {
    "declared": "recorded by hand in the reviewer's name, and sdd-hooks did not see it given",
    "forge": "given on the pull request, by someone who may write to the repository",
    "witnessed": "sdd-hooks saw the reviewer get its brief and reply",
}
_STATUSES = {"spec_review": "in spec review", "quality_review": "in quality review"}


def headline(summary: Document) -> str:
    if not summary["commits"]:
        return "Nothing to merge"
    if summary["on_trunk"]:
        return "Finished, on trunk" if summary["ready"] else "Unfinished, on trunk"
    if not summary["ready"]:
        return "Not ready to merge"
    return "Ready to merge" + ("" if summary["tasks"] else ", with no task to review")


def turns(summary: Document) -> list[str]:
    return [f"{each['who'].capitalize()} must {each['what']}" for each in summary["waiting"]]


def point(item: Document) -> str:
    return ": ".join(filter(None, [", ".join(item["about"]), item["text"]]))


def place(item: Document) -> str:
    return ":".join(shown(str(part)) for part in (item["path"], item["line"]) if part)


def placed(finding: Document) -> str:
    return ": ".join(filter(None, [place(finding), finding["text"]]))


def open_findings(summary: Document) -> list[Document]:
    return [each for each in summary["findings"] if each["state"] == "open"]


def closed_findings(summary: Document) -> str:
    states = [each["state"] for each in summary["findings"]]
    counts = [f"{states.count(s)} {s}" for s in ("fixed", "dismissed") if s in states]
    return f"Closed findings: {', '.join(counts)}." if counts else ""


def rows(summary: Document) -> list[Document]:
    return [*summary["tasks"], *filter(None, [summary["final"]])]


def status(row: Document) -> str:
    return _STATUSES.get(row["status"], str(row["status"]).replace("_", " "))


def tests(result: Document | None) -> str:
    """Return the tests' result, with their counts if there are any."""
    if not result or result["passed"] is None or result["result"] in ("waived", "not-run"):
        return str(result["result"]) if result else ""
    return "{result}: {passed} passed, {failed} failed, {skipped} skipped".format(**result)


def _proofs(summary: Document) -> list[str]:
    return sorted({each["proof"] for row in rows(summary) for each in row["approvals"]})


def table(summary: Document) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """Return the header and the rows of the tasks' table, less the columns that are empty."""
    is_mixed = len(_proofs(summary)) > 1

    def approvers(row: Document) -> str:
        names = (e["reviewer"] + f" ({e['proof']})" * is_mixed for e in row["approvals"])
        return ", ".join(dict.fromkeys(names))

    header = ("task", "title", "status", "tests", "approved by", "rounds")
    cells = [
        (
            *(row["task_id"], row["title"], status(row)),
            tests(row["tests"])
            .removeprefix("pass: ")
            .replace(", 0 failed", "")
            .replace(", 0 skipped", ""),
            approvers(row),
            plural(row["rejections"], "rejection") if row["rejections"] else "",
        )
        for row in rows(summary)
    ]
    used = [n for n in range(len(header)) if any(row[n] for row in cells)]
    return tuple(header[n] for n in used), [tuple(row[n] for n in used) for row in cells]


def legend(proofs: Iterable[str | None]) -> list[str]:
    """Return what each of these proofs means."""
    used = set(proofs)
    return [f"{name.capitalize()}: {meaning}." for name, meaning in PROOFS.items() if name in used]


def footnotes(summary: Document) -> Iterator[str]:
    """Yield what holds for the whole table: its proofs, and who played each role."""
    if closed := closed_findings(summary):
        yield closed
    if len(proofs := _proofs(summary)) == 1:
        word = "from the forge" if proofs == ["forge"] else proofs[0]
        yield f"Each approval is {word}: {PROOFS[proofs[0]]}."
    else:
        yield from legend(proofs)
    roles: dict[str, dict[str, None]] = {}
    for maker in (each for row in rows(summary) for each in row["made_by"]):
        roles.setdefault(maker["agent"], {})[maker["role"]] = None
    if roles:
        yield (
            "Agents: " + "; ".join(f"{agent} ({', '.join(r)})" for agent, r in roles.items()) + "."
        )
