"""What each task of a plan waits for."""

import pytest

from sdd_hooks.plans.order import prerequisites
from sdd_hooks.plans.reader import parse_plan


def waits(text, path="docs/plans/p.md"):
    plan = parse_plan(path, text)
    labels = {task.task_id: task.label for task in plan.tasks}
    return {t.label: " ".join(sorted(map(labels.get, prerequisites(plan, t)))) for t in plan.tasks}


def test_marked_tasks_wait_only_for_what_comes_before_their_run():
    text = """\
## Setup
- [ ] T1 [P] Add a.py
- [ ] T2 [P] [US1] Add b.py
- [ ] T3 Join them (depends on T1)
- [ ] T4 [P] Add c.py
## Story
- [ ] T5 [P] Add d.py
- [ ] T6 [US1][P] Add e.py
- [ ] T7 [P] Add f.py (depends on T5)
"""
    found, setup = [*waits(text, "specs/a/tasks.md").values()], "T1 T2 T3 T4"
    assert found == ["", "", "T1 T2", "T1 T2 T3", setup, setup, f"{setup} T5"]


def test_kiros_marks_and_its_parents():
    text = """\
- [ ] 1. Base
- [ ] 1.1 (P) One
- [ ] 1.2 (P) Two, with `wait(p)`
- [ ] 2. More
- [ ] 2.1 (P) Three
  - _Depends: 1_
- [ ] 2.2 Call `wait(p)`
"""
    found = waits(text, ".kiro/specs/a/tasks.md")
    assert found == {"1.1": "", "1.2": "", "2.1": "1.1 1.2", "2.2": "1.1 1.2 2.1"}


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("", "1 2 3"),
        ("Depends on: none", ""),
        ("**Dependencies:** None (it stands alone)", ""),
        ("- **Depends on**: —", ""),
        ("**Depends on:** Task 2 GREEN passing.", "2"),
        ("Depends on: task-1 and Task 3", "1 3"),
        ("Depends on: Tasks 1-2", "1 2"),
        ("Depends on:\n  - Task 1\n  - Task 3", "1 3"),
        ("Blocked by: #3", "3"),
        ("Depends on: the login form", "1 2 3"),
        ("Depends on:", "1 2 3"),
        ("Dependencies: click 2, requests", "1 2 3"),
        ("It depends on Task 1.", "1 2 3"),
        ("```yaml\ndepends_on: []\n```", "1 2 3"),
    ],
)
def test_a_list_of_dependencies(line, wanted):
    text = "".join(f"### Task {n}: Part\n\nDo it.\n\n" for n in (1, 2, 3, 4)) + line
    assert waits(text)["4"] == wanted


def test_waves_and_marks_in_headings():
    text = """\
## Wave 1
### Task 1: A
### Task 2: B
## Wave 2 (sequential)
### Task 3: C
### Task 4: D
## Rest
### Task 5: [P] E
### Task 6: F (P)
"""
    assert [*waits(text).values()] == ["", "", "1 2", "1 2 3", "1 2 3 4", "1 2 3 4"]


def test_gsds_waves_are_those_of_tasks_and_not_that_of_the_whole_plan():
    def plan(*waves):
        tasks = (f"<task {each}>\n<name>Part</name>\n</task>\n" for each in waves)
        return f"---\nwave: 1\ndepends_on: []\n---\n<tasks>\n{''.join(tasks)}</tasks>\n"

    assert [*waits(plan('wave="1"', 'wave="2"', 'wave="1"')).values()] == ["", "1", ""]
    assert [*waits(plan('type="auto"', 'type="auto"')).values()] == ["", "1"]
