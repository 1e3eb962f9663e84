"""Nothing is left only if nothing is."""

import pytest

from harness import PLAN, PLAN_TEXT, Repo
from moves import LOGIN, LOGOUT, follow, from_the_start, revise_plan, statuses, unhooked

pytest_plugins = ["stages"]

RENUMBERED = (
    PLAN_TEXT.replace("Task 3", "Task 4")
    .replace("Task 2", "Task 3")
    .replace("### Task 1", "### Task 1: Setup\n\n**Files:**\n- Create: `setup.py`\n\n### Task 2")
)


def test_tasks_keep_their_state_when_one_is_put_in_before_them(reviewed):
    reviewed.sdd("advance").ok()
    revise_plan(reviewed, RENUMBERED)
    reviewed.work(LOGOUT)
    reviewed.sdd("review both --pass --task 3 --as ana").ok()
    rows = [(task["title"], task["status"]) for task in reviewed.tasks().values()]
    assert rows == [
        ("Setup", "pending"),
        ("Login", "complete"),
        ("Logout", "complete"),
        ("Sessions", "pending"),
    ]
    reviewed.sdd("verify").ok()


def test_verifys_way_out_reviews_the_renumbered_task(reviewed):
    reviewed.sdd("advance").ok()
    reviewed.work(LOGOUT)
    revise_plan(reviewed, RENUMBERED)
    follow(reviewed, reviewed.sdd("verify").refused("review-missing").steps[0]).ok()
    assert statuses(reviewed)["Logout"] in ("quality_review", "complete")


def test_stops_way_back_resumes_the_renumbered_task(unreviewed):
    revise_plan(unreviewed, RENUMBERED)
    assert "next: sdd-hooks start task-2" in unreviewed.sdd("stop").ok().text


def test_open_boxes_under_a_ticked_one_are_tasks(repo):
    repo.git("rm", "-q", PLAN)
    boxes = "- [x] 1.1 Parser\n  - [ ] 1.1.1 Dates in `a.py`\n  - [ ] 1.1.2 Times in `b.py`\n"
    from_the_start(repo, {"openspec/changes/parse/tasks.md": f"## 1. Work\n{boxes}"})
    assert repo.sdd("status --json").ok().json["next"] == "sdd-hooks start task-1.1.1"


def test_ticking_a_box_does_no_task(reviewed):
    revise_plan(reviewed, PLAN_TEXT.replace("[ ]", "[x]"))
    reviewed.sdd("review final --pass --as cy").refused("task-open")


def test_an_open_box_in_no_task_is_pointed_out_at_the_end(concluded):
    text = PLAN_TEXT + "\n## Afterwards\n\n- [ ] Rotate the keys\n"
    revise_plan(concluded, text)
    concluded.sdd("finish --keep").ok()
    said = concluded.sdd("status").ok().text
    assert f"open boxes that are in no task to do: line {len(text.splitlines())}\n" in said
    assert "Nothing is left" not in said


def test_a_linked_worktree_uses_the_main_ones_ignored_plan(repo, tmp_path):
    repo.git("rm", "-q", "--cached", PLAN)
    from_the_start(repo, {".gitignore": "__pycache__/\ndocs/plans/\n"})
    repo.git("worktree", "add", "-q", "../linked")
    linked = Repo(tmp_path / "linked", repo.env)
    linked.sdd("start 1").ok()
    unhooked(linked, LOGIN)
    linked.test().ok()
    linked.sdd("review both --pass --as ana").ok()
    assert statuses(linked) == {"Login": "complete", "Logout": "pending", "Sessions": "pending"}
    assert not (linked.path / PLAN).exists()


def test_a_plan_that_was_left_for_another_is_pointed_out(reviewed):
    unhooked(reviewed, {"docs/plans/tiny.md": "# Tiny\n\n### Task 1: Rest\n\nIn `other.py`.\n"})
    reviewed.sdd("start 1 --plan docs/plans/tiny.md").ok()
    said = f"{PLAN} was begun on this branch, and has tasks left to do: task-2, task-3"
    assert reviewed.sdd("status --json").ok().json["notices"] == [said]
    assert said in reviewed.sdd("brief final").ok().out


def test_a_branch_of_ad_hoc_tasks_finishes_without_skipping_trunks_plan(repo):
    repo.complete("fix --files other.py", {"other.py": "x = 2\n"})
    repo.sdd("review final --pass --as cy").ok()
    assert repo.sdd("status --json").ok().json["next"] == "sdd-hooks finish"
    repo.sdd("finish --merge").ok()
    assert repo.sdd("status --json").ok().json["next"] == "sdd-hooks start task-1"


def test_a_reworded_task_keeps_its_state_and_other_work_under_its_label_does_not(reviewed):
    revise_plan(reviewed, PLAN_TEXT.replace("Task 1: Login", "Task 1: Signing in"))
    assert [*statuses(reviewed).values()] == ["complete", "pending", "pending"]
    revise_plan(reviewed, PLAN_TEXT.replace("Login", "Billing").replace("login", "bills"))
    assert statuses(reviewed)["Billing"] == "pending"


@pytest.mark.parametrize("asked", ["status --json", "review final --pass --as cy"])
def test_a_task_that_turns_up_during_the_final_fixes_can_be_started_as_printed(reviewed, asked):
    reviewed.sdd("skip 2 3 --reason later").ok()
    reviewed.sdd("advance").ok()
    reviewed.work({"src/login.py": "x = 2\n"})
    revise_plan(reviewed, PLAN_TEXT + "\n### Task 4: Audit\n\n**Files:** `src/audit.py`\n")
    said = reviewed.sdd(asked)
    follow(reviewed, said.steps[0] if said.code else said.json["next"]).ok()
    assert reviewed.status("task-4") == "in_progress"
