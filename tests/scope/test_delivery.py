"""Which of a plan's files a diff leaves undelivered."""

import pytest

import made_facts as a
from sdd_hooks.model.diff import Change, Diff, Edit, Stretch
from sdd_hooks.plans.reader import parse_plan
from sdd_hooks.scope.admission import promises, undelivered

CHANGES = {
    "+": Change("", "100644 1"),
    "-": Change("100644 1", ""),
    "~": Change("100644 1", "100644 2"),
    "@": Change("160000 1", "160000 2"),
}


@pytest.mark.parametrize(
    ("entry", "changed", "left"),
    [
        ("Create: `src/a.py`", "+src/a.py", ""),
        ("Create: `src/a.py`", "+src/b.py +lib/a.py", "create src/a.py"),
        ("Create: `src/a.py`", "+web/src/a.py", ""),
        ("Create: `src/a.py`", "-src/a.py", "create src/a.py"),
        ("Modify: `src/a.py:10-20`", "~src/a.py", ""),
        ("Test: `tests/test_a.py`", "~src/a.py", "change tests/test_a.py"),
        ("Delete: `src/a.py`", "-src/a.py", ""),
        ("Delete: `src/a.py`", "~src/a.py", "delete src/a.py"),
        ("删除：`src/a.py`", "~src/a.py", "delete src/a.py"),
        ("Move: `src/a.py` → `src/b.py`", "-src/a.py +src/b.py", ""),
        ("Move: `src/a.py` → `src/b.py`", "+src/b.py", "change src/a.py"),
        ("Create: `src/{a,b}.py`", "+src/a.py", "create src/b.py"),
        ("Create: `ui/View.xaml(.cs)`", "+ui/View.xaml", "create ui/View.xaml.cs"),
        ("Modify: `src/*.py`, `docs/`", "~src/a.py", "change docs/"),
        ("Create: `db/<date>_users.sql`", "+db/2026_users.sql", ""),
        ("Create: `db/20260101120000_users.sql`", "+db/20260102090000_users.sql", ""),
        ("Modify: `lib/m.py`", "@lib", ""),
        ("Modify: `lib/*.py`", "@lib", ""),
        ("Modify: `lib/m.py`", "@library", "change lib/m.py"),
        ("Reference: `src/a.py`", "+src/b.py", ""),
        ("Modify: `docs/plans/p.md`", "+src/b.py", ""),
    ],
)
def test_what_is_left(entry, changed, left):
    plan = parse_plan("docs/plans/p.md", f"### Task 1: One\n\n**Files:**\n- {entry}\n")
    edits = (Edit(each[1:], CHANGES[each[0]], Stretch("", "", "")) for each in changed.split())
    stamp = a.record(undelivered=promises(plan.tasks[0], plan.path))
    task = a.task(stamp, diff=Diff(tuple(edits)))
    assert " ".join(word for promise in undelivered(task) for word in promise) == left
