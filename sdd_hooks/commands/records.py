"""Writing a decision to history as a record: an empty commit."""

import os
import re
from collections.abc import Collection, Sequence
from typing import TypeVar

from sdd_hooks.commands.stamping import SUBJECT_CHARS, masked
from sdd_hooks.git import writing
from sdd_hooks.model.errors import refuse_if_any
from sdd_hooks.model.evidence import Evidence
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.review import Finding, Verdict
from sdd_hooks.model.step import sdd
from sdd_hooks.model.task import Task
from sdd_hooks.rules.ownership import bad_trailers
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state.branch import Branch
from sdd_hooks.store import reports, stamps

_T = TypeVar("_T")


def append(branch: Branch, decisions: Sequence[tuple[str, Stamp]]) -> list[str]:
    """Write one record for each subject and stamp, and return their ids."""
    signed = sign_off(branch)
    messages = [_message(subject, _without_secrets(stamp), signed) for subject, stamp in decisions]
    for stamp in map(stamps.read, messages):
        faults = [*stamp.damage, *reports.faults(stamp)]
        refuse_if_any(each.with_ways(sdd("report")) for each in bad_trailers(faults))
    return writing.append_records(branch.repo, messages)


def _message(subject: str, stamp: Stamp, signed: Sequence[str]) -> str:
    header = f"chore({stamp.task_id}): {subject}"
    if len(header) > SUBJECT_CHARS or not re.fullmatch(r"(?i)(?!.*\bwip\b)[^\s()]+", stamp.task_id):
        header = f"chore(sdd): {subject}"
    last = "\n".join([*signed, *stamps.render(stamp)])
    return "\n\n".join([header, *stamps.render_findings(stamp.verdicts), last]) + "\n"


def sign_off(branch: Branch) -> list[str]:
    """Return the committer's sign-off, if their own latest commit has one."""
    address = os.environ.get("GIT_COMMITTER_EMAIL") or branch.repo.config.get("user.email")
    own = (c for c in reversed(branch.history.commits) if c.author == address and not c.is_merge)
    latest = next((commit.message for commit in own if not commit.is_record), "")
    return re.findall(rf"(?m)^Signed-off-by: .*<{re.escape(address or '')}>$", latest)[:1]


def without_repeats(stamp: Stamp, task: Task) -> Stamp:
    """Return a record's stamp less what is on record for good.

    That is the first commit's stamp and the records: an autosquash drops the stamps between.
    """
    first = next((commit for commit in task.work if commit.stamp.task_id), None)
    lasting = [c.stamp for c in task.commits if c.stamp.task_id and (c is first or c.is_record)]
    if not any(each.is_whole for each in lasting):
        return stamp
    said = task._replace(stamps=tuple(lasting), started=None)
    short = stamp._replace(
        plan="" if any(each.plan == stamp.plan for each in lasting) else stamp.plan,
        # The subject has only the id, which tells a reader of the log little.
        title="" if stamp.branch_fingerprint else stamp.title,
        base=stamp.base if stamp.branch_fingerprint else "",
        implementers=_less(stamp.implementers, said.implementers),
        scope=_less(stamp.scope, said.stamped_patterns),
        adopts=_less(stamp.adopts, said.adoptions),
        undelivered=_less(stamp.undelivered, {p for each in lasting for p in each.undelivered}),
    )
    return short.with_evidence(_new_evidence(stamp, task, said))


def _new_evidence(stamp: Stamp, task: Task, said: Task) -> Evidence:
    """Return the stamp's evidence less that of `said`, the task with its lasting stamps alone."""
    known = task._replace(stamps=tuple(s for s in task.stamps if s in said.stamps), started=None)
    is_known = set(known.evidence.outcomes) == set(stamp.outcomes) and _reasons(
        known.evidence
    ) == _reasons(stamp.evidence)
    return (Evidence() if is_known else stamp.evidence)._replace(
        red=_less(stamp.red, said.evidence.red),
        trial=None if said.evidence.trial == task.evidence.trial == stamp.trial else stamp.trial,
        earlier=_less(stamp.earlier, said.evidence.earlier),
    )


def _reasons(evidence: Evidence) -> object:
    return evidence.no_tests, evidence.excuse, evidence.instead_of, evidence.notices


def _less(items: Sequence[_T], known: Collection[_T]) -> tuple[_T, ...]:
    return tuple(each for each in items if each not in known)


def _without_secrets(stamp: Stamp) -> Stamp:
    """Mask what a record says for the first time. The ledger's words are masked already."""
    return stamp._replace(
        title=masked(stamp.title),
        rulings=tuple(map(masked, stamp.rulings)),
        skip=masked(stamp.skip),
        excused=tuple(each._replace(reason=masked(each.reason)) for each in stamp.excused),
        removed=tuple(each._replace(title=masked(each.title)) for each in stamp.removed),
        by=tuple(map(masked, stamp.by)),
        dismissed=tuple(
            each._replace(by=masked(each.by), reason=masked(each.reason))
            for each in stamp.dismissed
        ),
    )


def masked_verdict(verdict: Verdict) -> Verdict:
    """Return the verdict without secrets, and with its paths given from the root."""
    root = os.getcwd() + os.sep

    def clean(finding: Finding) -> Finding:
        path, text = (masked(each.replace(root, "")) for each in (finding.path, finding.text))
        return finding._replace(path=path, text=text)

    findings, unverified = (
        tuple(map(clean, each)) for each in (verdict.findings, verdict.unverified)
    )
    return verdict._replace(
        reviewer=masked(verdict.reviewer), findings=findings, unverified=unverified
    )


def forget_rejections(branch: Branch, settled: Collection[Reviews]) -> None:
    uids, diffs = {each.task.uid for each in settled}, {each.fingerprint for each in settled}
    kept = (e for e in branch.ledger.rejections if e.uid not in uids and e.fingerprint not in diffs)
    branch.save(whole=branch.ledger._replace(rejections=tuple(kept)))
