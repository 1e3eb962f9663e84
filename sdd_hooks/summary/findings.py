"""What became of each finding. It is open until a review, a ruling or a person closes it."""

from collections.abc import Iterable

from sdd_hooks.model.history import Stamp
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import FINAL, Dismissal, Finding, Verdict
from sdd_hooks.state.branch import Branch

BACKUPS = "refs/sdd-hooks/backup"  # where `fold` keeps the commits that it replaced


class Tracked(NamedTuple):
    finding: Finding
    task_id: str
    uid: str  # of the task in whose commits it stands
    verdict: Verdict  # the latest that reported it
    is_fixed: bool = False
    dismissal: Dismissal | None = None

    @property
    def state(self) -> str:
        return "fixed" if self.is_fixed else "dismissed" if self.dismissal else "open"

    @property
    def is_open(self) -> bool:
        return self.state == "open"


def of_branch(branch: Branch) -> dict[str, Tracked]:
    return replay(commit.stamp for commit in branch.history.since(branch.base))


def replay(stamps: Iterable[Stamp]) -> dict[str, Tracked]:
    """Return the findings and the unverified points of these stamps, by id."""
    known: dict[str, Tracked] = {}
    owned: dict[str, set[str]] = {}  # ids by task, and the final reviews' under one name too
    for stamp in (each for each in stamps if each.decides and not each.damage):
        uid = stamp.uid
        passed = {verdict.stage for verdict in stamp.verdicts if verdict.passed}
        for name in (*owned.get(uid, ()), *(owned.get(FINAL, ()) if FINAL in passed else ())):
            if not ((each := known[name]).is_open and (each.uid == uid or each.verdict.is_final)):
                continue
            if stamp.skip or (stamp.rulings and each.finding.blocks):
                by, reason = (*stamp.by, "someone")[0], stamp.skip or stamp.rulings[-1]
                known[name] = each._replace(dismissal=Dismissal(name, by, reason))
            elif each.finding.blocks and each.verdict.stage in passed:
                known[name] = each._replace(is_fixed=True)
        for verdict in stamp.verdicts:
            owner = FINAL if verdict.is_final else stamp.task_id
            for finding in verdict.remarks:
                # To say it again does not undo a dismissal, unless it now blocks.
                if finding.blocks or not (finding.id in known and known[finding.id].dismissal):
                    known[finding.id] = Tracked(finding, owner, uid, verdict)
                    for key in (uid, owner):
                        owned.setdefault(key, set()).add(finding.id)
        for name in known.keys() & stamp.fixed:
            known[name] = known[name]._replace(is_fixed=True, dismissal=None)
        for dismissal in stamp.dismissed:
            if dismissal.finding in known:
                known[dismissal.finding] = known[dismissal.finding]._replace(dismissal=dismissal)
    return known
