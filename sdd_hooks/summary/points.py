"""What a range asks its reader to weigh, before any of it is put into a document."""

from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.review import FINAL, UNVERIFIED
from sdd_hooks.model.task import Task
from sdd_hooks.model.text import plural
from sdd_hooks.state.facts.range_facts import RangeFacts
from sdd_hooks.summary import notices
from sdd_hooks.summary.findings import Tracked, replay
from sdd_hooks.summary.notices import KINDS, Notice


class Points(NamedTuple):
    tasks: list[Task]  # with the final review's fixes
    notices: list[Notice]  # less the routine ones
    findings: dict[str, Tracked]  # with what is unverified

    @property
    def look_at(self) -> dict[Notice, list[str]]:
        """Return each thing once, with the tasks that it is true of."""
        unverified = (
            Notice(
                UNVERIFIED,
                f"could not be checked: {e.finding._replace(severity='')} ({e.finding.id})",
                e.task_id,
            )
            for e in self.findings.values()
            if e.is_open and e.finding.severity == UNVERIFIED
        )
        return _merged(sorted([*self.notices, *unverified], key=lambda e: KINDS.index(e.kind)))

    @property
    def decided(self) -> dict[Notice, list[str]]:
        said = []
        for task in self.tasks:
            said += [Notice("concern", text, task.task_id) for text in task.concerns]
            answered = (each for each in task.questions if not each.by_agent)
            said += [
                Notice("question", f"Q: {q.text} A: {q.answer}", task.task_id) for q in answered
            ]
        return _merged(said)

    @property
    def counts(self) -> dict[str, int]:
        left = (e for e in self.findings.values() if e.is_open and e.finding.severity != UNVERIFIED)
        counts = (len(self.look_at), len(self.decided), sum(1 for _ in left))
        return dict(zip(("look_at", "decided", "open_findings"), counts, strict=True))


def _merged(said: list[Notice]) -> dict[Notice, list[str]]:
    found: dict[Notice, list[str]] = {}
    for each in said:
        found.setdefault(each._replace(about=""), []).extend(filter(None, [each.about]))
    return found


def of_range(found: RangeFacts) -> Points:
    tasks = [*(each.task for each in found.facts.tasks), *found.history.fixes_here]
    told = [each for each in notices.of_range(found) if each.kind != "routine"]
    ids = {task.uid: task.task_id for task in tasks}  # as the plan numbers them now
    known = {
        name: e if e.verdict.is_final else e._replace(task_id=ids.get(e.uid, e.task_id))
        for name, e in replay(commit.stamp for commit in found.history.open).items()
    }
    # An approval on the forge is in no commit, so the replay has not met it.
    reviews = {FINAL if e.subject.is_branch else e.task.uid: e for e in found.facts.reviews}
    for name, each in known.items():
        owner = reviews.get(FINAL if each.verdict.is_final else each.uid)
        approval = owner and each.is_open and owner.approval(each.verdict.stage)
        if approval and approval.is_from_forge and each.finding.blocks:
            known[name] = each._replace(is_fixed=True)
    return Points(tasks, told, known)


def phrase(counts: dict[str, int]) -> str:
    """Return the counts in words, or nothing if all are zero."""
    words = {
        "look_at": f"{plural(counts['look_at'], 'thing')} to look at",
        "decided": f"{counts['decided']} decided for you",
        "open_findings": plural(counts["open_findings"], "open finding"),
    }
    return ", ".join(text for name, text in words.items() if counts[name])
