import pytest

from harness import PLAN, PLAN_TEXT
from sdd_hooks.plans.reader import MAX_PLAN_BYTES
from sdd_hooks.store.schemas import violations

FLAWED = """\
### Task 1: Vague

### Task 2: Start
**Files:**
- Create: `new.py`
- Modify: `other.py`
- Modify: `gone.py`

Test it.
### Task 2: Go on
**Files:**
- Modify: `new.py`
""" + ("- [ ] Test more.\n" * 21)


def advice(repo, text):
    repo.write({PLAN: text, "other.py": ""})
    document = repo.sdd(f"plan check {PLAN} --json").ok().json
    assert violations("plan-check", document) == []
    return [(item["line"], item["rule"]) for item in document["plans"][0]["advice"]]


def test_show_finds_a_plan_that_git_ignores_from_any_folder(blank):
    blank.write({PLAN: PLAN_TEXT, ".gitignore": "docs/\n"})
    document = blank.sdd("plan show --json", cwd="docs").ok().json
    assert violations("plan", document) == []
    assert (document["plan"], document["tasks"][0]["files"]) == (PLAN, ["src/login.py"])
    assert "[ ] task-2  Logout" in blank.sdd("plan show plans/auth.md", cwd="docs").ok().out


def test_check_finds_the_main_worktrees_untracked_plan_as_show_does(repo):
    plan = "docs/plans/untracked.md"
    repo.git("worktree", "add", "-q", "-b", "beside", "beside")
    repo.write({plan: PLAN_TEXT})
    for typed in (plan, f"../{plan}"):
        assert repo.sdd(f"plan show {typed} --json", cwd="beside").ok().json["plan"] == plan
        (checked,) = repo.sdd(f"plan check {typed} --json", cwd="beside").ok().json["plans"]
        assert checked["plan"] == plan


def test_advice_has_line_numbers_and_does_not_block(blank):
    assert advice(blank, PLAN_TEXT.replace("Expire", "Test")) == []
    assert advice(blank, FLAWED) == [
        *((1, "no-files"), (1, "no-test"), (7, "missing-file")),
        *((10, "repeated-label"), (10, "too-big")),
    ]
    assert f"{PLAN}:7: advice[missing-file]" in blank.sdd("plan check").ok().out


def test_parallel_tasks_of_one_phase_share_no_file(blank):
    text = "- [ ] T1 [P] Test a.py\n- [ ] T2 [P] Fix a.py\n- [ ] T3 Fix a.py\n"
    assert advice(blank, text + "## Later\n- [ ] T4 [P] Fix a.py") == [(2, "parallel-conflict")]


def test_loose_boxes_are_pointed_out_and_a_long_list_is_cut(blank):
    text = "- [ ] T1 Test a.py\n" + "".join(f"- [ ] Chore {n}\n" for n in range(25))
    assert advice(blank, text) == [(line, "open-box") for line in range(2, 13)]
    lines = blank.sdd("plan check").ok().out.splitlines()
    assert lines[0].endswith("Chore 0") and "15 more" in lines[10]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"# Auth\n", "### Task 1:"),
        (b"\n### Task 1: caf\xe9", "not UTF-8 (line 2)"),
        (b"x" * (MAX_PLAN_BYTES + 1), "10 MB"),
    ],
    ids=["no tasks", "latin-1", "huge"],
)
def test_a_plan_that_cannot_be_read_blocks(blank, content, cause):
    blank.write({PLAN: content})
    for command in ("plan check", f"plan check {PLAN}", f"hook plan {PLAN}"):
        assert cause in blank.sdd(command).refused("bad-plan").err
    assert blank.sdd(f"plan show {PLAN}").code == 3


def test_a_missing_plan_is_wrong_usage(blank):
    assert [blank.sdd(line).code for line in ("plan show no.md", "plan check")] == [2, 2]


def test_the_hook_passes_over_what_is_not_meant_as_a_plan(blank):
    notes = {"a.md": "", "docs/plans/README.md": "", "docs/plans/a-design.md": "# A\n"}
    notes |= {"docs/plans/b.md": "# Notes on B\n", PLAN: FLAWED}
    blank.write(notes)
    output = blank.sdd("hook plan", *notes).ok().out
    assert {line.partition(":")[0] for line in output.splitlines()} == {PLAN}


def test_reload_shows_a_wider_scope_as_additions(repo):
    repo.sdd("start 1").ok()
    repo.write({PLAN: PLAN_TEXT.replace("`src/login.py`", "`src/login.py`, `src/db.py`")})
    before = repo.sdd("scope explain --json src/db.py").ok().json
    reloaded = repo.sdd("plan reload --json").ok().json
    after = repo.sdd("scope explain --json src/db.py").ok().json
    assert violations("plan-reload", reloaded) == violations("scope-explain", after) == []
    assert [added["path"] for added in reloaded["added"]] == ["src/db.py"]
    assert [each["paths"][0]["allowed"] for each in (before, after)] == [False, True]
