"""Writing a decision to history as a record: an empty commit."""

import os
from collections.abc import Collection, Sequence

from sdd_hooks.commands.stamping import masked
from sdd_hooks.model.errors import Refusal, refuse_if_any
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.review import Finding, Verdict
from sdd_hooks.model.step import sdd
from sdd_hooks.state.branch import Branch
from sdd_hooks.store import records, reports, stamps


def append(branch: Branch, decisions: Sequence[tuple[str, Stamp]]) -> list[str]:
    """Write one record for each subject and stamp, and return their ids."""
    messages = [_message(subject, _without_secrets(stamp)) for subject, stamp in decisions]
    for stamp in map(stamps.read, messages):
        faults = [*stamp.damage, *reports.faults(stamp)]
        refuse_if_any(Refusal("bad-trailer", fault, (sdd("report"),)) for fault in faults)
    return records.append_records(branch.repo, messages)


def _message(subject: str, stamp: Stamp) -> str:
    findings = stamps.render_findings(f for verdict in stamp.verdicts for f in verdict.findings)
    header = f"chore({stamp.task_id or 'sdd'}): {subject}"
    return "\n\n".join(filter(None, [header, findings, "\n".join(stamps.render(stamp))])) + "\n"


def _without_secrets(stamp: Stamp) -> Stamp:
    """Mask what a record says for the first time. The ledger's words are masked already."""
    return stamp._replace(
        title=masked(stamp.title),
        rulings=tuple(map(masked, stamp.rulings)),
        skip=masked(stamp.skip),
        excused=tuple(each._replace(reason=masked(each.reason)) for each in stamp.excused),
        removed=tuple(each._replace(title=masked(each.title)) for each in stamp.removed),
        by=tuple(map(masked, stamp.by)),
    )


def masked_verdict(verdict: Verdict) -> Verdict:
    """Return the verdict without secrets, and with its paths given from the root."""
    root = os.getcwd() + os.sep

    def clean(finding: Finding) -> Finding:
        path, text = (masked(each.replace(root, "")) for each in (finding.path, finding.text))
        return finding._replace(path=path, text=text)

    findings = tuple(map(clean, verdict.findings))
    return verdict._replace(reviewer=masked(verdict.reviewer), findings=findings)


def forget_rejections(branch: Branch, uids: Collection[str]) -> None:
    kept = tuple(each for each in branch.ledger.rejections if each.uid not in uids)
    branch.save(whole=branch.ledger._replace(rejections=kept))
