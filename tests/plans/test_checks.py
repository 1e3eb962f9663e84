"""A task's own checks, checkpoints for a person, and marks that are part of a title."""

import pytest

from sdd_hooks.model.plan import PlanTask
from sdd_hooks.plans.reader import parse_plan
from sdd_hooks.store.ledger import decode

LONG = "echo " + "a" * 5000


def first(text, path="plan.md"):
    return parse_plan(path, text).tasks[0]


@pytest.mark.parametrize(
    ("line", "checks"),
    [
        ("**Check:** `pytest -q`", ["pytest -q"]),
        ("- **Check**: `make` passes.\r\n  **Check:** `bin/a.sh`", ["make", "bin/a.sh"]),
        ("**Check:** `` test `pwd` ``", ["test `pwd`"]),
        pytest.param(f"**Check:** `{LONG}`", [LONG], id="long"),
        ("**Check:** `./check.py`", ["./check.py"]),
        ("1. **Check:** `$ CI=1 make`", ["CI=1 make"]),
        ("**Check:** `grep -q '<b>' a.html`", ["grep -q '<b>' a.html"]),
        ("**Files:** `a.py`\n\n  **Check:** `bin/a.sh`", ["bin/a.sh"]),
        ("**Files:**\n  - **Check:** `bin/deploy.sh`", []),
        *((f"**Check:** `{name}`", []) for name in ("src/a.py:12", "src/", "f()", "UserStore")),
        *((f"**Check:** `{words}`", []) for words in ("GET /health", "pytest tests/<name>.py")),
        ("- **Check:** `src/a.py`", []),
        ("**Check:** `rm -r data` is refused", []),
        ("**Check:** `a b` and `c d`", []),
        ("```\n  **Check:** `make`\n  ```", []),
        ("<!--\n  **Check:** `make`\n  -->", []),
        ("Run: `make`\n  Check: `make`\n  <automated>make</automated>", []),
    ],
)
@pytest.mark.parametrize("start", ["### Task 1: Go", "- [ ] T001 Go", "- [ ] 1.1 Go"])
def test_a_check_line_in_any_format(start, line, checks):
    assert list(first(f"{start}\n  {line}\n").checks) == checks


@pytest.mark.parametrize(
    ("inside", "checks"),
    [
        ("<verify><automated>a && b < c</automated></verify>", ["a && b < c"]),
        ("<automated>a &amp;&amp; b</automated><automated>`c`</automated>", ["a && b", "c"]),
        ("<automated>a && grep '&amp;' b</automated>", ["a && grep '&amp;' b"]),
        ("<automated>\n```sh\na\nb\n```\n</automated>", ["a\nb"]),
        ("<automated><![CDATA[a > b]]></automated>", ["a > b"]),
        pytest.param(f"<automated>{LONG}</automated>", [LONG], id="long"),
        ("<automated>MISSING — Wave 0 must create it</automated>", []),
        ("<automated>a &amp;&amp; b 2>&1</automated>", ["a && b 2>&1"]),
        ('<automated>echo "MISSING"</automated><automated>Manual only</automated>', []),
        ("<automated></automated>\n<automated>open", []),
        ("<verify>make</verify>\nWrite `<automated>make</automated>` there", []),
        ("```\n<automated>make</automated>\n```", []),
    ],
)
def test_gsd_s_automated_checks(inside, checks):
    assert list(first(f"<task>\n<name>Go</name>\n{inside}\n</task>").checks) == checks


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<task type="checkpoint:human-verify">\n</task>', True),
        ("<tasks><task\n  type='checkpoint:decision'>\n<files>a.py</files></task>", True),
        ('<task type="auto">\nNo type="checkpoint:decision" here\n</task>', False),
        ("### Task 1: Human review of the wording", True),
        ("### Task 1: Checkpoint: human approval", True),
        ("- [ ] T001 [HUMAN] Rotate the key", True),
        ("### Task 1: Human review queue", False),
        ("### Task 1: Human review\n**Files:** `review.py`", False),
        ("- [ ] 1. Checkpoint - Ensure all tests pass", False),
    ],
)
def test_a_checkpoint_says_that_it_is_for_a_person(text, expected):
    assert first(text).is_checkpoint == expected


@pytest.mark.parametrize(
    "title",
    [
        *("Show a ✓ when saved", "Show ✅ or ❌", "Show a ✓", "Show `✓`", "`✓` for saved files"),
        *("List (done) items last", "Render ~~old~~ prices", "Mark as DONE", "显示 ✓ 图标"),
        *("Add an enum (pending, in-progress, done)", "Add filters (completed, active)"),
    ],
)
def test_a_mark_inside_a_title_does_not_mean_done(title):
    assert not first(f"### Task 1: {title}").ticked
    assert not first(f"## Tasks\n1. {title}").ticked
    assert not first(f'<task>\n<name>Task 1: {title}</name>\n<b status="done">\n</task>').ticked
    assert first(f"### ✅ Task 1: {title}").ticked


@pytest.mark.parametrize("heading", ["Task 1 ✅: Go", "Task 1: ✅ Go", "Task 1: Go ✅ (abc1234)"])
def test_a_mark_at_a_title_s_edge_does(heading):
    assert first(f"### {heading}").ticked


def test_a_title_keeps_its_own_mark():
    assert first("### Task 1: Show a ✓ when saved ✅").title == "Show a ✓ when saved"
    assert first("### Task 1: **Cap it at 2**8**").title == "Cap it at 2**8"


def test_a_stored_task_may_lack_the_fields():
    task = decode(PlanTask, {"task_id": "task-1", "label": "1", "title": "Go", "text": ""})
    assert (task.checks, task.is_checkpoint) == ((), False)
