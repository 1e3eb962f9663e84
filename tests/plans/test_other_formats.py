"""Plain plans, Cursor's, Task Master's, designs, and fences that were left open."""

import json

import pytest

from sdd_hooks.commands.plan_check import advise
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.plan import find_task
from sdd_hooks.plans.reader import NoTasksError, parse_plan
from sdd_hooks.plans.spec import files_in


def rows(text, path="plan.md"):
    return [(task.label, task.title) for task in parse_plan(path, text).tasks]


@pytest.mark.parametrize(
    "text",
    [
        "# Shop\n## Step 1: Cart\n## Step 2: Pay\n## Risks",
        "# Phase 4: Shop\n## Phase 1 — Cart\n### Step 1: x\n## Phase 1 results\n## Phase 2 — Pay",
        "## 阶段一：Cart\n## 阶段二：Pay",
        "## 第一步：Cart\n## 第二步：Pay",
        "## 第 1 阶段 Cart\n## 第 2 阶段 Pay",
        "## 步骤 1：Cart\n## 步骤 2：Pay",
        "## Goals\n1. Sell\n## Tasks\n1. Cart\n   1. Sum\n2. **Pay**\n## Rollout\n### Phase 1: X",
        "## Tasks\n- [ ] Cart\n  - [ ] Sum\n- [x] Pay",
        "## 任务列表\n1. Cart\n1. Pay",
        "## Steps\n1. Cart\n\n```\n3. x\n```\n\n2. Pay",
    ],
)
def test_plain_plans(text):
    assert rows(text) == [("1", "Cart"), ("2", "Pay")]


def test_a_numbered_item_has_its_files_its_details_and_its_tick():
    first, second = parse_plan("p.md", "## Tasks\n1. Add `a.py`\n\nMore.\n\n2. Pay ✅").tasks
    assert (first.files, first.text.endswith("More."), second.ticked) == (("a.py",), True, True)


@pytest.mark.parametrize(
    ("path", "text"),
    [("shop-design.md", "## Phase 1: A\n## Phase 2: B"), ("p.md", "# Phase 5 handover\n## Why")],
)
def test_a_document_that_speaks_of_phases_is_no_plan(path, text):
    with pytest.raises(NoTasksError):
        rows(text, path)


CURSOR = """\
---
name: Shop
overview: Two things: a cart, and paying.
todos:
  - id: add-cart
    content: "Cart: add it in src/cart.ts"
    status: completed
  - id: pay
    content: Take
      payment
    status: pending
isProject: false
---

## Checks
- [ ] 1. It works
"""


def test_cursor_s_to_dos_are_called_by_id_or_by_place():
    plan = parse_plan("shop.plan.md", CURSOR)
    assert [(t.label, t.title, t.files, t.ticked, t.line) for t in plan.tasks] == [
        ("add-cart", "Cart: add it in src/cart.ts", ("src/cart.ts",), True, 5),
        ("pay", "Take payment", (), False, 8),
    ]
    assert (plan.format, plan.title) == ("cursor", "Shop") and "Two things" in plan.context
    assert find_task(plan, "2") is find_task(plan, "pay") is plan.tasks[1]


def test_cursor_s_earlier_to_dos_are_boxes():
    text = "# Shop\n## Phase 1: A\n- [ ] Check\n### To-dos\n\n- [ ] Cart\n- [x] Pay\n"
    assert rows(text, "shop.plan.md") == [("1", "Cart"), ("2", "Pay")]


TASKS = [
    {"id": 1, "title": "Cart", "details": "Write `src/cart.py`.", "status": "done"},
    {"id": "2", "title": "Pay", "details": "By card.", "subtasks": [{"id": 1, "title": "Form"}]},
]


@pytest.mark.parametrize("root", [{"tasks": TASKS}, {"master": {"tasks": TASKS}}])
def test_task_master(root):
    text = json.dumps(root, indent=1)
    cart, form = parse_plan("tasks.json", text).tasks
    assert (cart.label, cart.ticked, cart.mentioned) == ("1", True, ("src/cart.py",))
    assert (form.label, form.ticked, "By card." in form.text) == ("2.1", False, True)
    assert "Form" in text.split("\n")[form.line - 1]


def test_no_tag_of_task_master_is_lost():
    text = json.dumps({"master": {"tasks": TASKS[:1]}, "v2": {"tasks": TASKS[:1]}})
    assert rows(text, "tasks.json") == [("1", "Cart"), ("v2-1", "Cart")]


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("tasks.json", '{"tasks": [', "not valid JSON"),
        ("tasks.json", "[1]", "has no tasks"),
        ("a.plan.md", CURSOR.replace('"', ""), r"not valid YAML \(line 6\)"),
    ],
)
def test_bad_data_is_refused_with_the_cause(path, text, cause):
    with pytest.raises(CannotRunError, match=cause):
        parse_plan(path, text)


def test_a_tasks_json_is_found_committed_and_carried_out(repo):
    path = ".taskmaster/tasks/tasks.json"
    tasks = [{"id": 1, "title": "Cart", "details": "Write `src/cart.py`."}]
    repo.write({path: json.dumps({"tasks": tasks})})
    repo.git("add", "-A")
    repo.commit("docs: plan the cart").ok()
    repo.complete(1, {"src/cart.py": "x = 1\n"})
    assert repo.trailers("HEAD~")["Sdd-Plan"] == [path]


@pytest.mark.parametrize("start", ["### Task {}: A", "- [ ] T00{} A", "<task>\n<name>Task {}: A"])
@pytest.mark.parametrize("opening", ["```", "```py", "```markdown"])
@pytest.mark.parametrize("broken", [1, 3])
def test_a_fence_that_is_left_open_costs_no_task(start, opening, broken):
    tasks = (
        f"{start.format(n)}\n{opening}\nx\n{'' if n == broken else '```'}" for n in range(1, 5)
    )
    plan = parse_plan("p.md", "\n".join(tasks))
    assert [task.label[-1] for task in plan.tasks] == list("1234")
    assert "open-fence" in {advice.rule for advice in advise(plan, [])}


def test_a_task_that_an_open_fence_still_hides_is_pointed_out():
    plan = parse_plan("p.md", "### Task 1: A\n```py\n### Task 7: B\n```py\nx\n```\n")
    assert [(doubt.line, doubt.is_read) for doubt in plan.doubts] == [(3, False)]


def test_a_quoted_plan_gives_no_task():
    quoted = "```markdown\n### Task 1: X\n```sh\nls\n```\n### Task 2: Y\n```"
    plan = parse_plan("p.md", f"### Task 1: A\n{quoted}\n")
    assert (len(plan.tasks), plan.doubts) == (1, ())


def test_a_design_gives_the_files_that_it_changes():
    design = """\
Extend `src/app.ts`, in `src/` and `lib/*.ts`. Do not touch `src/db.ts`. Keys are in `.env`.
- `src/old.ts` is unchanged.

```text
cli/
├── main.mjs    # the entry
└── parts/
    └── help.mjs
tests/
  cli.test.mjs
```

```ts
// src/cart.ts
const name = "x.ts"
```
"""
    expected = "src/app.ts cli/main.mjs cli/parts/help.mjs tests/cli.test.mjs src/cart.ts"
    assert files_in(design) == expected.split()
