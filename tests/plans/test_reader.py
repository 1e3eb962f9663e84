import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdd_hooks.commands.plan_check import advise
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.plan import Box, Plan, find_task, task_id
from sdd_hooks.plans.reader import MAX_PLAN_LINES, parse_plan
from sdd_hooks.scope.admission import task_patterns
from sdd_hooks.store.ledger import decode, encode

HEADINGS = """\
# Shop plan

Use tabs.

### Task 1: Cart

**Files:**
- Create: `src/cart.py`
- Reference: `src/old.py`

- [x] Write it.

### Task 2: Till

**Files:** `src/till.py`

- [ ] Write it.

## Closing notes

Tidy `src/other.py`.
"""
SPEC_KIT = """\
# Tasks: Shop

## Phase 1

- [X] T001 [P] [US1] Create the cart in src/cart.py (like src/old.py)
- [ ] **T002** Read/write `Asia/Tokyo` times with Node.js, per plan.md, in
  `src/till.py`

## Checklist

- [ ] All contracts have tests
"""
KIRO = """\
# Shop

- [ ] 1. Selling
- [x] 1.1 Create `src/cart.py`
  - _Requirements: 1.1_
- [ ]* 2. Test the till
  - File: src/till.py (modify)
"""
OPENSPEC = """\
## 1. Selling

- [ ] 1.1 Carts
  - [x] 1.1.1 Add `src/cart.py`
    - [x] a step, not a task
- [ ] 1.2a Change `src/till.py`
"""
GSD = """\
---
phase: 1
---
<objective>
Sell things
</objective>
<tasks>
<task type="auto" status="done">
  <name>Task 1: Cart</name>
  <files>src/cart.py</files>
  <read_first>src/old.py</read_first>
  <action>Check that a < b && c.</action>
</task>
<task type="auto">
  <name>Till</name>
  <files>
    - src/till.py (new)
  </files>
</task>
</tasks>
<output>Tidy src/other.py</output>
"""
SAMPLES = {
    "superpowers": (HEADINGS, ["1", "2"]),
    "spec-kit": (SPEC_KIT, ["T001", "T002"]),
    "kiro": (KIRO, ["1.1", "2"]),
    "openspec": (OPENSPEC, ["1.1.1", "1.2a"]),
    "gsd": (GSD, ["1", "2"]),
}


def read(text, path="plan.md"):
    return parse_plan(path, text)


def labels(text, path="plan.md"):
    return [task.label for task in read(text, path).tasks]


def only_task(body):
    (task,) = read(f"### Task 1: Work\n\n{body}\n").tasks
    return task


def essence(plan):
    return plan.format, [(task.task_id, task.files, task.ticked) for task in plan.tasks]


@pytest.mark.parametrize("format", SAMPLES)
def test_each_format_is_told_by_its_content(format):
    text, expected = SAMPLES[format]
    plan = read(text)
    assert plan.format == format
    assert [task.label for task in plan.tasks] == expected
    assert [task.files for task in plan.tasks] == [("src/cart.py",), ("src/till.py",)]
    assert [task.ticked for task in plan.tasks] == [True, False]
    assert "other.py" not in json.dumps(plan)


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\n\x1b[0m"),
        lambda text: text.replace("\n", " \t\n"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: "---\ntitle: x\n# Task 9: a comment\n---\n" + text,
        lambda text: text.replace("Task", "TASK").replace("File", "file").replace("T00", "t00"),
        lambda text: text.replace("Reference", "REFERENCE").replace("[x]", "[X]"),
    ],
)
def test_the_way_a_plan_is_saved_changes_nothing(format, save):
    text = SAMPLES[format][0]
    assert essence(read(save(text))) == essence(read(text))


def test_title_context_and_lines():
    plan = read(HEADINGS)
    assert (plan.title, plan.context) == ("Shop plan", "# Shop plan\n\nUse tabs.")
    assert [(task.title, task.line) for task in plan.tasks] == [("Cart", 5), ("Till", 13)]
    assert read(GSD).title == "Sell things"


FAKE = "### Task 9: Fake\n**Files:**\n- Create: `fake.py`"


@pytest.mark.parametrize(
    "quoted",
    [
        f"```\n{FAKE}\n```",
        f"~~~\n```\n{FAKE}\n~~~",
        f"````md\n```\n{FAKE}\n```\n````",
        f"```markdown\n```sh\nls\n```\n{FAKE}\n```",
        f"```markdown\nRun:\n```\nls\n{FAKE}\n```\n```",
        f"- ```\n{FAKE}\n  ```",
        f"<!--\n{FAKE}\n-->",
        "    ### Task 9: Fake",
        "> ### Task 9: Fake",
    ],
)
def test_a_quoted_heading_is_no_task_and_cuts_none_short(quoted):
    first, second = read(
        f"### Task 1: A\n\n{quoted}\n\nAfter.\n### Task 2: B\n```sh\nls\n```"
    ).tasks
    assert first.text.endswith("After.")
    assert (first.files, first.mentioned, second.label) == ((), (), "2")


def test_a_fence_that_is_never_closed_hides_no_task():
    assert labels("### Task 1: A\n```py\nx\n### Task 2: B\n") == ["1", "2"]


@pytest.mark.parametrize(
    "heading", ["Task Summary", "Task 1 Success", "Task 7 Notes", "Task N: Name", "Tasks 1-2"]
)
def test_a_heading_about_tasks_is_no_task(heading):
    assert labels(f"### Task 1: A\n\n### {heading}\n") == ["1"]


@pytest.mark.parametrize(
    "closing", ["## Notes", "### Rollout", "---\n", "#### Self-Review", "**Execution handoff:**"]
)
def test_closing_sections_are_not_the_last_task(closing):
    task = only_task(f"Edit `a.py`.\n\n{closing}\nSee to `b.py`.")
    assert (task.text, task.mentioned) == ("### Task 1: Work\n\nEdit `a.py`.", ("a.py",))


@pytest.mark.parametrize("divider", ["---\n**Step 2: More**", "### Step 2", "#### Details"])
def test_steps_and_sub_sections_are_part_of_a_task(divider):
    assert only_task(f"Edit `a.py`.\n\n{divider}\nAnd `b.py`.").mentioned == ("a.py", "b.py")


@pytest.mark.parametrize(
    ("heading", "label"),
    [
        ("## Task 4a: Go", "4a"),
        ("### ✅ Task 1.1: Go", "1.1"),
        ("### 任务 1：Go", "1"),
        ("### 任务十二：Go", "12"),
        ("### 任務1 Go", "1"),
        ("### タスク３：Go", "3"),
        ("#### **Task 3C.2 — Go**", "3C.2"),
        ("### Task B2. Go ###", "B2"),
        ("###Task 1: Go", "1"),
        ("Task 1: Go\n----------", "1"),
        ("**Task 5: Go**", "5"),
        ("# Task 40: The plan\n## Task 1: Go", "1"),
        ("## Goals\n### 1. Speed\n## Tasks\n### 2. Go\n#### 1. Part", "2"),
        ("## 1. Why\n## 2. How\n### T01：Go\n**文件：** `a.py`", "T01"),
        ("- [ ] Task 2: Go", "2"),
    ],
)
def test_ways_to_head_a_task(heading, label):
    assert [(task.label, task.title) for task in read(heading).tasks] == [(label, "Go")]


@pytest.mark.parametrize(
    "heading",
    [
        "✅ Task 1: Go",
        "Task 1: Go ✅",
        "Task 1: Go (DONE)",
        "Task 1: Go — ✅ Complete (abc1234)",
        "~~Task 1: Go~~ DONE",
        "[x] Task 1: Go",
        "Task 1: Go（已完成）",
    ],
)
def test_marks_of_progress_tick_a_task_and_leave_its_title(heading):
    (task,) = read(f"### {heading}").tasks
    assert (task.title, task.ticked) == ("Go", True)


@pytest.mark.parametrize(
    ("body", "files"),
    [
        ("**Files:**\n- Modify: `a.go:18-23`\n- Test: `t/a.py::test_b`", "a.go t/a.py"),
        ("**文件：**\n\n- 修改：`a.go`、`b.go`（加 `c.go`）\n- 参考：`d.go`", "a.go b.go"),
        ("**檔案：** 修改 `a.go` 和入口。新增 `b.go`；參考 `c.go`", "a.go b.go"),
        ("**ファイル:**\n- 作成: src\\a.ts\n- 確認: `b.ts`", "src/a.ts"),
        ("**Files**: Modify `a.go`, regenerate `b.go`; Test `c.go`; read `d.go`", "a.go b.go c.go"),
        ("**Files:** Create: `a.go`; Modify: `b.go`", "a.go b.go"),
        ("**Files:**\n- Move: a.go → b/a.go\n- Rename `c` to `d`", "a.go b/a.go c d"),
        ("**Files:**\n- Modify: `a.go` — call `b.go`, `c.go`\n  - like `d.go`", "a.go"),
        ("**Files:**\n- Modify: `a.go` to import `b.go`\n- Test: `go test ./...`", "a.go"),
        ("**Files:**\n- Create:\n  - `a.go`\n- Read:\n  - `b.go`\n- `c.go` (no changes)", "a.go"),
        ("**Files:**\n- Check: `a`\n- Do not modify: `b`\n- Verify/update: `c`", "c"),
        ("**Files:**\n- app/(shop)/[id]/page.tsx (new)", "app/(shop)/[id]/page.tsx"),
        (
            "**Files:**\n- Create: [`a.go`](../a.go)\n- Edit: src/__init__.py",
            "a.go src/__init__.py",
        ),
        ("- **Files:** `a.go`, `Makefile`\n- **Why:** `b.go` is slow", "a.go Makefile"),
        ("#### Files\n| File | Do |\n|--|--|\n| `a.go` | Edit |\n| `b.go` | Read |", "a.go"),
        ("**Files:**\n```\nsrc/a.go\nsrc/b.go  # new\n```\nThen `c.go`.", "src/a.go src/b.go"),
        ("**Files:**\n- `a.go`\n\n- [ ] Copy from `b.go`", "a.go"),
        ("**Files:**\n- `a.go`\n\n**Interfaces:**\n- Uses: `b.go`", "a.go"),
        ("**Files:** `a.go`, `b.go` (unchanged)\n- Reference tests: `c.go`", "a.go"),
        ("**Files:**\n- Modify: `a.go`, add `Run`\n- Test: `TestRun` in `b.go`", "a.go b.go"),
        ("**Files:**\n- Modify: `User.save` (`C#/a.cs`)\n- Create: `gradlew`", "C#/a.cs gradlew"),
        ("**文件：** 修改a/b.go中的入口；必要时新增 `c.go`。不修改 `d.go`、`e.go`", "a/b.go c.go"),
        ("**Files:** 修改`a.go`；\n新增`b.go`和`c.go`。", "a.go b.go c.go"),
        ("**Files:** edit `a.go`; optionally update `b.go`", "a.go b.go"),
        ("**需要修改的文件**：a.go(空) / b.go", "a.go b.go"),
        ("**Files / 文件:** `a.odd`, `b.go, c.go`, `d.go（新增）`", "a.odd b.go c.go d.go"),
        ("**異動檔案：**\n- 調整：`a.go`\n- 讀取：`b.go`", "a.go"),
        ("**Create:**\n- `a.go`\n\n**Modify:**\n- `b.go`", "a.go b.go"),
        ("**Files:**\n- Edit: `a.go`\n- Edit: `/home/me/other/src/b.go`", "a.go"),
        ("允许修改：\n```\nshop/cart/**\n```", "shop/cart/**"),
        ("**关联文件：** 新`a.go`；必要时改 `b.go`；跑 `c_test.go`", "a.go b.go"),
        ("**Files:**\n- `a.go`\n- Install: `cobra`\n\n**修改要点：**\n- `b.go` 调用它", "a.go"),
        ("**Files:**\nCreate:\n- `a.go`\n\nModify:\n- `b.go`", "a.go b.go"),
        ("**Modify:** `a.go`\n\nSee `b.go`.", "a.go"),
        ("**Files:** none\n\nLook at `a.go`.", ""),
        ("**Files:**\n- Edit: `../a`, `/etc/a`, `~/a`, `b/../../a`, `C:\\a`, `.git/config`", ""),
    ],
)
def test_ways_to_list_files(body, files):
    task = only_task(body)
    assert (task.files, task.mentioned) == (tuple(files.split()), ())


def test_a_path_may_hold_spaces_and_any_letters():
    assert only_task("**Files:** `my docs/说明 é.md`").files == ("my docs/说明 é.md",)


def test_without_a_list_the_text_gives_paths_but_not_what_is_only_read_or_run():
    task = only_task(
        "Edit src/a.py and/or `b.toml`, e.g. for Node.js. Do not touch `c.py`.\n"
        "Run: `pytest tests/`\nReference: `d.py`\n\nSee https://example.com/e.py or `cat f.py`."
    )
    assert (task.files, task.mentioned) == ((), ("src/a.py", "b.toml"))


def test_a_chinese_name_in_a_sentence_is_not_cut_down_to_its_folder():
    assert only_task("更新docs/使用说明.md中的示例").mentioned == ("docs/使用说明.md",)


def test_a_title_may_begin_like_a_remark_about_a_task():
    assert labels("### 任务 1 完成购物车\n### 任务 2 完成标准\n### Task 2bis: Till") == [
        "1",
        "2bis",
    ]


@pytest.mark.parametrize(
    "note",
    ["All paths here are relative to `api/`.", "**工作目录：** `api`", "路径均相对于 `api/`"],
)
def test_a_plan_may_say_where_its_paths_start(note):
    (task,) = read(f"{note}\n### Task 1: A\n**Files:** `a.go`, `api/b.go`").tasks
    assert task.files == ("a.go", "api/b.go")
    assert task_patterns(task, []) == ("a.go", "api/b.go", "api/a.go")


@pytest.mark.parametrize(
    ("listed", "scope"),
    [
        ("`/home/me/shop/src/a.py:3`, `/home/me/shop/NEWS.md`", ("src/a.py", "NEWS.md")),
        ("`D:\\code\\shop\\src\\new.py`", ("src/new.py",)),
        ("`/home/me/src/shop/src/new.py`", ("src/new.py",)),
        ("`/home/me/shop/.worktrees/x/src/a.py`, `/home/me/blog/b.py`", ("src/a.py",)),
        ("`/home/me/blog/README.md`", ()),
        ("`/home/me/.config/tool/src/a.py`, `/usr/share/tool/src/a.py`, `/x/src/a.py`", ()),
        ("`/home/me/shop/src/../../a.py`", ()),
    ],
)
def test_an_absolute_path_gives_scope_only_if_it_leads_into_a_checkout(listed, scope):
    task = only_task(f"**Files:** {listed}")
    assert (task.files, task_patterns(task, ["src/a.py", "README.md"])) == ((), scope)


def test_git_add_lines():
    task = only_task(
        "```sh\ngit add -A && git add . ':/a b.py' \\\n  src/ ../out # c.py\n"
        "git commit -m d.py\n```\n"
        "Then `git add e.py`. You can git add anything.\nNever run `git add .env`."
    )
    assert task.staged == ("a b.py", "src/", "e.py")


def test_a_leaf_knows_its_parent_and_keeps_its_code():
    (task,) = read("- [ ] 1.1 Write `a.py`\n  - [ ] 1.1.1 Parse\n    ```\n    x\n    ```\n").tasks
    assert task.text.endswith("x\n    ```\n\nPart of: 1.1 Write `a.py`")
    assert task.mentioned == ("a.py",)


def loose(text, path="plan.md"):
    return [box.text for box in read(text, path).loose_boxes]


def test_an_open_sub_task_under_a_ticked_parent_is_still_to_do():
    plan = read("- [x] 1.1 Parser\n  - [ ] 1.1.1 Dates\n  - [x] 1.1.2 Times\n")
    assert ([task.ticked for task in plan.tasks], plan.loose_boxes) == ([False, True], ())


@pytest.mark.parametrize(
    ("text", "boxes"),
    [
        (
            "- [ ] a\n### Task 1: A\n- [ ] own\n## B\n- [ ] b\n### Task 2: C\n## D\n1. [ ] c",
            "a b c",
        ),
        ("### Task 1: A\n- [x] done\n\n**Self-review**\n- [ ] a\n- [x] done", "a"),
        ("### Task 1: A\n- [x] done\n> - [ ] a", "a"),
        ("- [ ] T1 A\n  - [ ] own\n- [ ] a\n- [x] T2 B\n  - [ ] b\n  - [ ] T3 C", "a b"),
        ("- [ ] 1. A\n  - [ ] a\n  - [ ] 1.1 B\n    - [ ] own\n- [-] b", "a b"),
        ("- [ ] 1. A\n- [x] 1.1 B\n- [ ] 1.2 C\n  - [ ] 1.2.1 D", ""),
        ('<task status="done">\n- [ ] a\n</task>\n<task>\n- [ ] own\n</task>\n- [ ] b', "a b"),
        ("```\n- [ ] code\n```\n<!--\n- [ ] comment\n-->\n### Task 1: A", ""),
        ("- [1] A source\n- [ ](link)\n### Task 1: A", ""),
    ],
)
def test_an_open_box_in_no_open_task_is_loose(text, boxes):
    assert loose(text) == boxes.split()


def test_an_open_parent_of_ticked_parts_is_loose():
    text = "- [ ] 1. A\n  - [ ] 1.1 Write `b.py`\n    - [x] 1.1.1 C\n  - [ ] 1.2 D"
    assert read(text).loose_boxes == (Box(2, "1.1 Write `b.py`"),)


def test_an_open_box_under_a_ticked_one_without_numbers_is_loose():
    assert loose("- [x] Write\n  - [ ] Test\n- [ ] Ship\n  - [ ] Tag", "tasks.md") == ["Test"]


def test_a_stored_plan_decodes_with_or_without_loose_boxes():
    plan = read(SPEC_KIT)
    stored = encode(plan)
    assert decode(Plan, stored).loose_boxes == (Box(11, "All contracts have tests"),)
    del stored["loose_boxes"]
    assert decode(Plan, stored) == plan._replace(loose_boxes=())


def test_a_gsd_checkpoint_takes_no_other_task_s_number():
    plan = read(
        "<task>\n<name>Task 1: A</name>\n<action>```sh\nls\n```</action>\n</task>\n"
        '<task type="checkpoint:human-verify">\n<what-built>`a.py`</what-built>\n</task>\n'
        "<task>\n<name>Task 2: B</name>\n<files>bin/b, gradlew</files>\n```\nls\n```\n</task>"
    )
    assert [(task.label, task.files + task.mentioned) for task in plan.tasks] == [
        *(("1", ()), ("1a", ()), ("2", ("bin/b", "gradlew")))
    ]


def test_the_name_settles_a_file_that_fits_two_formats():
    text = "## Task 1: A\n- [ ] 1.1 Write\n"
    assert (labels(text), labels(text, "x/tasks.md")) == (["1"], ["1.1"])
    assert labels("- [ ] Write\n  - [ ] Test\n- [ ] Ship", "x/tasks.md") == ["1", "2"]


def test_repeated_labels_get_distinct_ids():
    plan = read("### Task 1: A\n### Task 1: B\n### Task 1-2: C\n### Task 1: D\n")
    assert [find_task(plan, task.task_id).title for task in plan.tasks] == ["A", "B", "C", "D"]
    assert find_task(plan, "1").title == "A"


def test_names_of_a_task():
    assert {task_id(name) for name in ("3", "task-3", "Task 3", "TASK3", "任务 3")} == {"task-3"}
    assert [task_id(name) for name in ("t003", "4A", "fix it!")] == [
        *("task-T003", "task-4a", "task-fix-it")
    ]
    plan = read(SPEC_KIT)
    assert {find_task(plan, name).label for name in ("2", "task-2", "t002", "T2")} == {"T002"}
    assert find_task(plan, "20") is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "### Task 1: Add login"),
        ("# Ideas\n- [ ] Go faster\n## 1. Why\n", "has no tasks"),
        ("#\0 \0T\0", "UTF-8"),
        ("\n" * (MAX_PLAN_LINES + 1), "over the limit"),
    ],
    ids=["empty", "notes", "utf-16", "long"],
)
def test_what_is_no_plan_is_refused_with_the_cause(text, cause):
    with pytest.raises(CannotRunError, match=cause):
        read(text)


def test_deep_nesting_hides_no_later_task():
    assert labels("### Task 1: A\n" + "- " * 5000 + "\n\n### Task 2: B") == ["1", "2"]


PIECES = [
    *("\n", "\n", "\n", "\n### Task 1: ", "\n## Tasks\n### 2. ", "\n- [ ] T1 ", "\n- [x] 1.1 "),
    *("\n**Files:**", "\n- Modify: ", "Move ", "\n<task>", "</task>", "<files>", "<name>", "---"),
    *("```", "~~~", "<!--", "\ngit add ", "a.py", "src/", "../", "{a,b}", "✅", "文件："),
    *"`*()[]|:,→\\'\" \t#/.-十",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=8, max_size=60))
def test_any_text_is_read_or_refused_and_gives_no_scope_outside_the_repository(pieces):
    with suppress(CannotRunError):
        plan = read("".join(pieces), "tasks.md")
        advise(plan, ["web/package.json"])
        for task in plan.tasks:
            assert find_task(plan, task.task_id) is task
            for pattern in task_patterns(task, ["web/package.json"]):
                assert pattern.split("/")[0] not in ("", ".", "..")
