"""Reports and review records as JSON documents, and their faults in terms of trailers."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.quick_typing import Any
from sdd_hooks.model.review import Finding, Verdict
from sdd_hooks.store import schemas
from sdd_hooks.store.stamps import VERDICT_KEYS

Document = dict[str, Any]

_ANY_COMMIT, _ANY_DIGEST = "0" * 40, "0" * 64
_SPACE = re.compile(r"\s")
_NOT_JUDGED: dict[str, Any] = dict.fromkeys(("title", "key", "blobs", "places"), "")
_FULL_HASH = re.compile("[0-9a-f]{40}")
_TRAILER_OF = {
    "task_id": "Sdd-Task",
    "base_sha": "Sdd-Base",
    "head_sha": "Sdd-Head",
    "fingerprint": "Sdd-Diff",
    "commands": "Sdd-Test",
    "tests": "Sdd-Test",
    "scope": "Sdd-Added-Scope",
}


def report_document(
    stamp: Stamp,
    files: Iterable[str] = (),
    *,
    in_scope: bool = True,
    reviews: Iterable[Document] = (),
) -> Document:
    return {
        "task_id": stamp.task_id,
        "title": stamp.title,
        "plan": stamp.plan or None,
        "base_sha": stamp.base,
        "head_sha": stamp.head or None,
        "fingerprint": stamp.fingerprint,
        "implementers": list(stamp.implementers),
        "commands": [outcome.command for outcome in stamp.evidence.outcomes],
        "tests": tests_document(stamp.evidence),
        "files_changed": list(files),
        "scope": {"confirmed": in_scope, "added": [added._asdict() for added in stamp.additions]},
        "reviews": list(reviews),
    }


def tests_document(evidence: Evidence) -> Document:
    tests = [outcome for outcome in evidence.outcomes if outcome.is_test]
    if not all(outcome.passed for outcome in evidence.outcomes):
        result = "excused" if evidence.excuse else "fail"
    else:
        result = "pass" if tests else "waived" if evidence.no_tests else "not-run"
    counted = [outcome.counts for outcome in tests if outcome.counts]
    sums = map(sum, zip(*counted, strict=True)) if counted else [None if tests else 0] * 3
    totals = dict(zip(("passed", "failed", "skipped"), sums, strict=True))
    return {"result": result, **totals}


def review_document(stamp: Stamp, verdict: Verdict, commit: str | None = None) -> Document:
    return {
        "task_id": stamp.task_id,
        "stage": verdict.stage,
        "verdict": "pass" if verdict.passed else "fail",
        "reviewer": verdict.reviewer,
        "proof": verdict.proof,
        "fingerprint": stamp.fingerprint_for(verdict),
        "commit": commit,
        "findings": [*map(finding_document, verdict.findings)],
    }


def finding_document(finding: Finding) -> Document:
    severity, text, path, line, _ = finding
    return {
        "severity": severity,
        "text": text,
        "path": path or None,
        "line": line,
    }


def faults(stamp: Stamp, files: Iterable[str] = ()) -> list[str]:
    """Say why a stamp is no valid report, or its verdicts no valid review records."""
    if not stamp.task_id:
        orphan = stamp.fingerprint or stamp.verdicts or stamp.rulings or stamp.skip
        return ["Sdd-Task is missing"] if orphan else []
    # A record gives no base, and of the report only what the task's commits lack.
    is_folded = bool(stamp.plan or stamp.scope) and not stamp.head
    is_record = not (stamp.base or is_folded) and bool(stamp.decides or stamp.head)
    if is_record and not stamp.fingerprint:
        return ["Sdd-Diff is missing"]
    return [*_report_faults(stamp, files, is_record)] or [
        f"{VERDICT_KEYS[verdict.stage]}: {violation}"
        for verdict in stamp.verdicts
        for violation in schemas.violations("review", review_document(stamp, verdict))
    ]


def _report_faults(stamp: Stamp, files: Iterable[str], is_record: bool) -> Iterator[str]:
    if is_record and not (stamp.outcomes or stamp.additions):
        return
    stamp = stamp._replace(base=stamp.head or _ANY_COMMIT) if is_record else stamp
    for violation in schemas.violations("report", report_document(stamp, files)):
        trailer = _TRAILER_OF.get(str(violation.path[0]), "the report")
        absent = violation.problem.endswith("not ''")
        yield f"{trailer} is missing" if absent else f"{trailer}: {violation}"


def faults_on_record(stamp: Stamp) -> list[str]:
    """Do as `faults` for one of thousands, which mostly differ only in names that are sound."""
    typical = stamp._replace(
        task_id=stamp.task_id if _SPACE.search(stamp.task_id) else stamp.task_id and "task",
        base=_ANY_COMMIT if _FULL_HASH.fullmatch(stamp.base) else stamp.base,
        head=_ANY_COMMIT if _FULL_HASH.fullmatch(stamp.head) else stamp.head,
        fingerprint=stamp.fingerprint and stamp.fingerprint[:3] + _ANY_DIGEST,
        scope=stamp.scope and ("file",),
        **_NOT_JUDGED,
    )
    return faults(stamp) if _has_faults(typical) else []


@lru_cache(maxsize=16)
def _has_faults(stamp: Stamp) -> bool:
    return bool(faults(stamp))
