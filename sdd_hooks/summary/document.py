"""The summary of a range as one document, which every rendering reads."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from sdd_hooks.git import commits, objects
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.history import RemovedTask, Stamp
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.review import FINAL, TASK_STAGES, UNVERIFIED
from sdd_hooks.model.text import listed, one_line
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state.facts.range_facts import RangeFacts
from sdd_hooks.state.history import plan_files, plan_revisions
from sdd_hooks.store import reports, stamps
from sdd_hooks.store.reports import Document
from sdd_hooks.summary import findings, points
from sdd_hooks.summary.notices import Notice
from sdd_hooks.summary.points import Points

_MOST_REPLACED = 5000  # commits
_TOLD_BY_TASK = {"review-missing", "review-stale", "review-cap", "blocked", "unfixed"}


def summarise(found: RangeFacts, refusals: Sequence[Refusal], more: Sequence[str] = ()) -> Document:
    """Return the summary. `more` is what only the caller knows about the tests."""
    facts, plan, replaced = found.facts, plan_of(found), _replaced(found)
    stories = {each: _story(each, replaced) for each in facts.reviews}
    earlier = [stamp for story in stories.values() for stamp in story]
    earlier += (stamp for old in replaced.values() for stamp in old if stamp.dismissed)
    told = _in_full(points.of_range(found), earlier)
    told.notices.extend(Notice("tests", text) for text in more)
    is_approved = facts.final and not facts.final.due
    undone = plan_revisions.Revision(plan, None) if plan and not is_approved else None
    to_do = plan_revisions.removed_tasks(found.history, [undone] if undone else [])
    waiting = [*dict.fromkeys(_waiting(found, refusals, to_do))]
    rows = [_row(each, stories[each]) for each in facts.tasks]
    return {
        "title": title_of(plan),
        "range": str(found.range),
        "commits": len(found.history.open),
        "ready": facts.has_commits and not waiting,
        "on_trunk": found.range.is_trunk,
        "waiting": [{"who": who, "what": what} for who, what in waiting],
        "counts": told.counts,
        "look_at": [each.document(about) for each, about in told.look_at.items()],
        "decided": [each.document(about) for each, about in told.decided.items()],
        "findings": [
            reports.finding_document(each.finding)
            | {"id": each.finding.id, "state": each.state, "task_id": each.task_id}
            | {"dismissed": each.dismissal and "by {1}: {2}".format(*each.dismissal)}
            for each in sorted(told.findings.values(), key=_place)
            if each.finding.severity != UNVERIFIED
        ],
        "tasks": rows,
        "final": facts.final and _row(facts.final, stories[facts.final]),
    }


def _place(tracked: findings.Tracked) -> tuple[bool, str, int]:
    return not tracked.finding.path, tracked.finding.path, tracked.finding.line or 0


def plan_of(found: RangeFacts) -> Plan | None:
    """Return the plan that the range last worked on, if it is committed."""
    path = next((c.stamp.plan for c in reversed(found.history.open) if c.stamp.plan), "")
    return plan_files.parsed(path, objects.read_file(found.range.tip, path)) if path else None


def title_of(plan: Plan | None) -> str:
    """Return what the plan is about, without the words that only say that it is one."""
    label = r"(?i)[ :：—–-]*\(?implementation plan\)?(?: for\b)?[ :：—–-]*"
    return one_line(re.sub(label, " ", plan.title)) if plan else ""


def _waiting(
    found: RangeFacts, refusals: Sequence[Refusal], to_do: Sequence[RemovedTask]
) -> Iterator[tuple[str, str]]:
    """Yield who has to do what before the range can be merged."""
    facts = found.facts
    unfinished = [each for each in facts.tasks if each.due and not each.task.is_skipped]
    yield from map(_turn, unfinished)
    for refusal in refusals:
        if refusal.rule not in _TOLD_BY_TASK:
            yield "the author", f"mend this: {refusal.message}"
    if to_do:
        yield "the implementer", f"carry out {listed(each.task_id for each in to_do)}"
    if facts.final and facts.final.due:
        yield _turn(facts.final)
    elif not facts.final and facts.tasks:
        yield "a reviewer", f"{'then ' * bool(unfinished or to_do)}give the final review"
    elif not unfinished:  # such as a merge that was resolved by hand
        yield from (
            ("a reviewer", f"see to this: {e.message}") for e in refusals if e.rule in _TOLD_BY_TASK
        )


def _turn(reviews: Reviews) -> tuple[str, str]:
    name, stage = reviews.name, reviews.next_stage
    if reviews.capped:
        return "a person", f"rule on {name}, which its {reviews.capped} review keeps rejecting"
    if reviews.dispute:
        return "a person", f"settle {name}, where a reviewer objects to what the plan dictates"
    if reviews.needs_fix:
        return "the implementer", f"fix what the {stage} review of {name} found"
    if reviews.status == "in_progress" and not reviews.subject.is_branch:
        return "the implementer", f"finish {name}"
    due = reviews.stages_due
    again = ""
    if latest := reviews.latest.get(stage):  # after a ruling, the same diff is reviewed again
        again = " again" if latest[1] == reviews.fingerprint else " again, since it has changed"
    return "a reviewer", f"give the {' and '.join(due)} review{'s' * len(due[1:])} of {name}{again}"


def _replaced(found: RangeFacts) -> dict[str, list[Stamp]]:
    """Return the stamps of each task's commits as they were before a fold, if it was made here."""
    by_task: dict[str, list[Stamp]] = {}
    if any(commit.is_folded for commit in found.history.open):
        ends = (f"^{end}" for end in (found.range.tip, *found.range.bases))
        wanted = [f"--max-count={_MOST_REPLACED}", f"--glob={findings.BACKUPS}", *ends]
        for commit in reversed(commits.walk(found.history.repo, wanted)[0]):
            stamp = stamps.read(commit.message)
            if commit.is_empty or not stamp.verdicts:
                by_task.setdefault(stamp.uid, []).append(stamp)
    return by_task


def _story(reviews: Reviews, replaced: dict[str, list[Stamp]]) -> list[Stamp]:
    """Return the stamps of every round. A folded one gives way to those that it stands for."""
    own, is_branch = reviews.subject.stamps, reviews.subject.is_branch
    folded = [each.stamp for each in reviews.subject.commits if each.is_folded]
    folded = [s for s in folded if any(v.stage in reviews.stages for v in s.verdicts)]
    if not folded:
        return [*own]

    def version(stamp: Stamp) -> str:
        return stamp.branch_fingerprint if is_branch else stamp.fingerprint

    candidates = replaced.values() if is_branch else [replaced.get(reviews.task.uid, [])]
    for old in candidates:
        if any(each.verdicts and version(each) == version(folded[-1]) for each in old):
            return [*old, *(each for each in own if each.head and each not in folded)]
    return [*own]


def _in_full(told: Points, earlier: Sequence[Stamp]) -> Points:
    """Put back what `finish` has cut short or left out, as far as these stamps have it."""
    whole = findings.replay(earlier)
    known = {name: e._replace(is_fixed=not e.dismissal) for name, e in whole.items()}
    for name, each in told.findings.items():
        known[name] = each._replace(finding=whole[name].finding) if name in whole else each
    texts = {stamps.shortened_concern(text): text for each in earlier for text in each.concerns}

    def expanded(stamp: Stamp) -> Stamp:
        return stamp._replace(concerns=tuple(texts.get(text, text) for text in stamp.concerns))

    tasks = [task._replace(stamps=tuple(map(expanded, task.stamps))) for task in told.tasks]
    return told._replace(tasks=tasks, findings=known)


def _row(reviews: Reviews, story: Sequence[Stamp]) -> Document:
    task, is_branch = reviews.task, reviews.subject.is_branch
    rounds = [
        {
            "stage": verdict.stage,
            "verdict": "pass" if verdict.passed else "fail",
            "reviewer": verdict.reviewer,
            "proof": verdict.proof,
            "findings": [each.id for each in (*verdict.settled, *verdict.findings)],
        }
        for stamp in story
        for verdict in stamp.verdicts
        if verdict.stage in reviews.stages
    ]
    makers = (each for stamp in reviews.subject.stamps for each in stamp.makers)
    passes = filter(None, map(reviews.approval, reviews.stages))
    return {
        "task_id": task.task_id,
        "title": "The whole branch" if is_branch else task.title,
        "status": reviews.outcome if is_branch else reviews.status,
        "tests": None if is_branch and not task.work else reports.tests_document(task.evidence),
        "approvals": [{"stage": v.stage, "reviewer": v.reviewer, "proof": v.proof} for v in passes],
        "rejections": max(
            sum(reviews.cycles[stage] for stage in reviews.stages),
            sum(each["verdict"] == "fail" for each in rounds),
        ),
        "rounds": rounds,
        "made_by": [
            each._asdict()
            for each in dict.fromkeys(makers)
            if (each.role == FINAL) == is_branch or (is_branch and task.work)
        ],
    }


def task_row(task_id: str, title: str, status: str, reviews: Reviews | None) -> dict[str, Any]:
    return {
        "task_id": task_id,
        "title": title,
        "status": status,
        "base_sha": reviews and reviews.task.base_sha,
        "head_sha": reviews and reviews.task.head_sha,
        "spec_review_cycles": reviews.cycles["spec"] if reviews else 0,
        "quality_review_cycles": reviews.cycles["quality"] if reviews else 0,
        "blocked": reviews and reviews.blocked_by,
        "proof": {stage: proof_of(reviews, stage) for stage in TASK_STAGES},
    }


def proof_of(reviews: Reviews | None, stage: str) -> str | None:
    """Return the proof of the pass that holds at this stage, if one does."""
    verdict = reviews.approval(stage) if reviews else None
    return verdict and verdict.proof
