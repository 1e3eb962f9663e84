"""A finding is open until a review, a ruling or a person closes it."""

import made_facts as a
from made_facts import GRAVE, passes, rejects, table
from sdd_hooks.model.review import Dismissal, Finding, Verdict
from sdd_hooks.summary.findings import replay

MINOR = Finding("minor", "this name says little")
NOTED = a.record(verdicts=(Verdict("quality", True, "ana", (MINOR,)),))
RULING = a.record(rulings=("it does not stand",), by=("bo",))
DISMISSED = a.record(dismissed=(Dismissal(MINOR.id, "bo", "it is the domain's word"),))


def later(record, **fields):
    """Return the record as the next task's."""
    return record._replace(stamp=record.stamp._replace(task_id="task-2", **fields))


@table(
    "records, state",
    ("a rejection's", [rejects("spec")], "open"),
    ("its stage passes the fix", [rejects("spec", a.EARLIER), passes("spec")], "fixed"),
    ("another stage passes", [rejects("quality", a.EARLIER), passes("spec")], "open"),
    ("another task passes", [rejects("spec"), later(passes("spec"))], "open"),
    ("a ruling overrules it", [rejects("spec"), RULING], "dismissed"),
    ("the pass after that fixes nothing", [rejects("spec"), RULING, passes("spec")], "dismissed"),
    ("a ruling on another task", [rejects("spec"), later(RULING)], "open"),
    ("it comes back", [rejects("spec"), passes("spec"), rejects("spec")], "open"),
    ("a minor one outlasts a pass", [NOTED, passes("quality")], "open"),
    ("and a ruling", [NOTED, RULING], "open"),
    ("it is reported twice", [NOTED, later(NOTED)], "open"),
    ("a later reply closes it", [NOTED, later(passes("spec"), fixed=(MINOR.id,))], "fixed"),
    ("a reply closes another", [NOTED, later(passes("spec"), fixed=(GRAVE.id,))], "open"),
    ("a person dismisses it", [NOTED, DISMISSED], "dismissed"),
    ("to repeat it undoes no dismissal", [NOTED, DISMISSED, later(NOTED)], "dismissed"),
    ("a damaged record closes nothing", [NOTED, later(DISMISSED, damage=("cut",))], "open"),
)
def test_the_state_of_one_finding(records, state):
    assert [each.state for each in replay(r.stamp for r in records).values()] == [state]
