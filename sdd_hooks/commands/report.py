"""`report`: one task as a document, and an implementer's own held against it."""

from typing import Any

from sdd_hooks.commands.stamping import stamp_of
from sdd_hooks.model.errors import Refusal, refuse_if_any
from sdd_hooks.model.step import sdd
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import listed
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import work_facts
from sdd_hooks.state.facts.test_commands import stamped_form
from sdd_hooks.state.history import signals
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store import reports, schemas
from sdd_hooks.store.reports import Document


def report(branch: Branch, task: Task) -> Document:
    work = work_facts.of_task(branch, task)
    stamp = stamp_of(branch, work)._replace(task_id=task.task_id, head=task.head_sha or "")
    stamp = stamp.with_evidence(work_facts.evidence_to_show(branch, work))
    reviews = [
        reports.review_document(commit.stamp, verdict, commit.sha)
        for commit in task.commits
        if commit.stamp.task_id and not commit.stamp.damage
        for verdict in commit.stamp.verdicts
        if verdict.is_final == task.is_final_fixes
    ]
    in_scope = not (work.strays or work.reformatted)
    document = reports.report_document(stamp, task.diff.paths, in_scope=in_scope, reviews=reviews)
    found = signals.of_task(branch.history, task, stamp.evidence)
    return document | {
        "signals": [each._asdict() for each in found],
        "concerns": list(task.concerns),
        "made_by": [each._asdict() for each in task.makers],
    }


def check_report(task_list: TaskList, claimed: Any, name: str | None = None) -> Document:
    """Hold an implementer's report against the schema, git and the recorded runs."""
    named = claimed.get("task_id") if isinstance(claimed, dict) else None
    known = isinstance(named, str) and (entry := task_list.named(named)) and entry.reviews
    task = task_list.in_hand(name or (named if known else None)).task
    actual = report(task_list.branch, task)
    violations = schemas.violations("report", claimed)
    faults = [str(violation) for violation in violations]
    if isinstance(claimed, dict):
        unsound = {violation.path[0] for violation in violations if violation.path}
        sound = {key: value for key, value in claimed.items() if key not in unsound}
        if "task_id" in sound and known and entry and entry.task_id == task.task_id:
            del sound["task_id"]
        faults += _contradictions(sound, actual, task)
    step = sdd("report", task.task_id, "--json")
    refuse_if_any(Refusal("bad-report", f"the report's {fault}", (step,)) for fault in faults)
    return actual


def _contradictions(claimed: Document, actual: Document, task: Task) -> list[str]:
    def differing(
        said: Document, known: Document, keys: tuple[str, ...], at: str = ""
    ) -> list[str]:
        return [
            f"{at}{key} is {said[key]!r}, but the record has {known[key]!r}"
            for key in keys
            if key in said and said[key] != known[key]
        ]

    faults = differing(claimed, actual, ("task_id", "base_sha", "head_sha", "fingerprint"))
    faults += differing(claimed.get("tests", {}), actual["tests"], (*actual["tests"],), "tests.")
    faults += differing(claimed.get("scope", {}), actual["scope"], ("confirmed",), "scope.")
    if "files_changed" in claimed:
        said, changed = set(claimed["files_changed"]) - {task.plan}, set(task.diff.paths)
        if missing := sorted(changed - said):
            faults.append(f"files_changed leaves out {listed(missing)}")
        if extra := sorted(said - changed):
            faults.append(f"files_changed has {listed(extra)}, which the task did not change")
    commands = claimed.get("commands", ())
    if unseen := [each for each in commands if stamped_form(each) not in actual["commands"]]:
        faults.append(f"commands has {listed(unseen)}, which no run on this content recorded")
    if "added" in claimed.get("scope", {}):
        said, added = ({each["path"] for each in d["scope"]["added"]} for d in (claimed, actual))
        if said != added:
            faults.append(f"scope.added must list exactly: {listed(sorted(added)) or 'nothing'}")
    passed_off = {(each["stage"], each["verdict"]) for each in claimed.get("reviews", ())}
    if passed_off - {(each["stage"], each["verdict"]) for each in actual["reviews"]}:
        faults.append("reviews has a verdict that is not on record")
    return faults
