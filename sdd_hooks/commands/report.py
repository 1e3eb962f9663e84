"""`status` and `report`: the state of the work, as documents."""

from typing import Any

from sdd_hooks.commands.stamping import stamp_of
from sdd_hooks.model.errors import Refusal, refuse_if_any
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import listed
from sdd_hooks.rules import status
from sdd_hooks.state import next_step as progress
from sdd_hooks.state.branch import Branch
from sdd_hooks.state.facts import assess
from sdd_hooks.state.program import runnable
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.state.tested import stamped_form
from sdd_hooks.store import hook_detection, reports, schemas

Document = dict[str, Any]


def status_document(task_list: TaskList) -> Document:
    branch, trunk = task_list.branch, task_list.branch.trunk
    rows = [status.task_row(e.task_id, e.title, e.status, e.standing) for e in task_list.shown]
    for row in rows:
        if row["status"] == "in_progress" and not row["base_sha"]:
            row["base_sha"] = branch.repo.empty_tree
    elsewhere = [
        f"{entry.task_id} of {entry.task.plan or 'no plan'} is unfinished ({entry.status})"
        for entry in task_list.unfinished
        if entry.task and entry not in task_list.shown
    ]
    return {
        "plan": task_list.plan and task_list.plan.path,
        "current": branch.started and branch.started.task_id,
        "next": progress.next_step(task_list),
        "tasks": rows,
        "final_review": status.final_state(task_list.final and task_list.final.standing),
        "notices": [
            *set_up_notices(branch),
            *[f"the policy's trunk, {trunk.name}, is no branch here"] * trunk.is_missing,
            *elsewhere,
            *(refusal.message for refusal in progress.check_strays(branch)),
            *(
                r.message
                for e in task_list.unfinished
                if e.task
                for r in status.check_undamaged(e.task)
            ),
        ],
    }


def set_up_notices(branch: Branch) -> list[str]:
    notices = []
    if dead := [
        s for s in ("pre-commit", "commit-msg") if not hook_detection.is_live(branch.repo, s)
    ]:
        mend = runnable("sdd-hooks install")
        notices.append(f"the hooks are not live ({', '.join(dead)}): run `{mend}`")
    if branch.policy_has_changed():
        reload = runnable("sdd-hooks plan reload")
        notices.append(f"the policy has changed since the task started: `{reload}` applies it")
    return notices


def report(branch: Branch, task: Task) -> Document:
    assessment = assess(branch, task)
    if task.evidence.outcomes and not branch.is_started(task):
        assessment = assessment._replace(evidence=task.evidence)  # later runs are of later work
    stamp = stamp_of(branch, assessment)._replace(head=task.head_sha or "")
    reviews = [
        reports.review_document(commit.stamp, verdict, commit.sha)
        for commit in task.commits
        if commit.stamp.task_id and not commit.stamp.damage
        for verdict in commit.stamp.verdicts
    ]
    in_scope = not assessment.out_of_scope
    return reports.report_document(stamp, task.diff.paths, in_scope=in_scope, reviews=reviews)


def check_report(task_list: TaskList, claimed: Any, name: str | None = None) -> Document:
    """Hold an implementer's report against the schema, git and the recorded runs."""
    named = claimed.get("task_id") if isinstance(claimed, dict) else None
    known = isinstance(named, str) and (entry := task_list.named(named)) and entry.standing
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
    step = f"sdd-hooks report {task.task_id} --json"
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
