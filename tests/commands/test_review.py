"""One task from `start` to `advance`, and every short cut that is refused on the way."""

import shutil

import pytest

from harness import PLAN, PLAN_TEXT, SUITE, TEST
from moves import from_the_start

LOGIN = {"src/login.py": "def login():\n    return 1\n"}
FIXED = {"src/login.py": "def login():\n    return 2\n"}
AGAIN = {"src/login.py": "def login():\n    return 3\n"}


@pytest.fixture
def committed(repo):
    repo.sdd("start task-1").ok()
    repo.work(LOGIN)
    return repo


def test_a_task_goes_through_every_status(repo):
    base = repo.git("rev-parse", "HEAD")
    assert repo.status() == "pending"
    assert base in repo.sdd("start 1").ok().out
    assert repo.status() == "in_progress"
    repo.work(LOGIN)
    head, stamp = repo.git("rev-parse", "HEAD"), repo.trailers()
    assert repo.status() == "spec_review"
    assert stamp["Sdd-Task"] == ["task-1"]
    assert stamp["Sdd-Plan"] == [PLAN]
    assert stamp["Sdd-Base"] == [base]
    assert stamp["Sdd-Implementer"] == ["dev@example.com"]
    assert stamp["Sdd-Scope"] == ["src/login.py"]
    assert stamp["Sdd-Test"] == [f"pass passed=1 failed=0 skipped=0 -- {TEST}"]
    repo.sdd("review spec --pass --as ana").ok()
    assert repo.status() == "quality_review"
    assert repo.trailers()["Sdd-Spec-Review"] == ["pass -- ana"]
    assert repo.trailers()["Sdd-Head"] == [head]
    repo.sdd("review quality --pass --as bo").ok()
    assert repo.git("diff", head) == ""
    assert repo.sdd("advance --json").ok().json["current"] == "task-2"
    task = repo.tasks()["task-1"]
    assert (task["status"], task["base_sha"], task["head_sha"]) == ("complete", base, head)


@pytest.mark.parametrize(
    "reviews", [[], ["spec --pass"], ["spec --pass", "quality --fail --finding unclear"]]
)
def test_nothing_else_starts_before_both_reviews(committed, reviews):
    for review in reviews:
        committed.sdd(f"review {review} --as ana").ok()
    for _ in ("started", "stopped"):
        committed.sdd("advance").refused("review-missing")
        committed.sdd("start task-2").refused("task-open")
        committed.sdd("stop").ok()


def test_a_task_with_no_commits_is_left_with_stop(repo):
    repo.sdd("start task-1").ok()
    repo.follow(repo.sdd("start task-2").refused("task-open").steps[0]).ok()
    repo.sdd("start task-2").ok()
    assert repo.status("task-1") == "pending"


def test_reviews_that_break_a_rule_record_nothing(committed):
    head = committed.git("rev-parse", "HEAD")
    committed.sdd("review spec --pass").refused("self-review")
    committed.sdd("review spec --pass --as 'Dev <DEV@example.com>'").refused("self-review")
    committed.sdd("review spec --pass --as dev").refused("self-review")
    committed.sdd("review spec --fail --as ana").refused("open-findings")
    committed.sdd("review spec --pass --as ana --finding 'important: x'").refused("open-findings")
    committed.sdd("review both --pass --as ana --finding ungraded").refused("open-findings")
    early = committed.sdd("review quality --pass --as bo").refused("review-order")
    assert committed.git("rev-parse", "HEAD") == head
    committed.follow(early.steps[0]).ok()
    committed.sdd("review quality --pass --as bo --finding 'minor: src/login.py:1: name'").ok()
    assert committed.sdd("report --json").json["reviews"][-1]["findings"] == [
        {"severity": "minor", "path": "src/login.py", "line": 1, "text": "name"}
    ]


def test_whoever_commits_a_fix_cannot_have_reviewed(committed):
    committed.sdd("review spec --pass --as ana").ok()
    committed.sdd("review quality --fail --as bo --finding unclear").ok()
    committed.write(FIXED)
    committed.test().ok()
    committed.commit("fix: it", "-a", SDD_ACTOR="ana").ok()
    assert committed.status() == "spec_review"


def test_a_spec_pass_carries_over_the_fix_for_quality(committed):
    committed.sdd("review spec --fail --as ana --finding 'no logout'").ok()
    committed.sdd("review spec --pass --as ana").refused("unfixed")
    committed.work(FIXED)
    committed.sdd("review spec --pass --as ana").ok()
    committed.sdd("review quality --fail --as bo --finding 'magic number'").ok()
    committed.work(AGAIN)
    assert committed.status() == "quality_review"
    committed.sdd("review quality --pass --as bo").ok()
    task = committed.tasks()["task-1"]
    assert task["status"] == "complete"
    assert (task["spec_review_cycles"], task["quality_review_cycles"]) == (1, 1)
    committed.sdd("verify").ok()
    committed.work(LOGIN)
    assert committed.status() == "spec_review"


def test_a_wider_scope_ends_the_carry_over(committed):
    committed.sdd("review spec --pass --as ana").ok()
    committed.sdd("review quality --fail --as bo --finding 'magic number'").ok()
    committed.sdd("scope add other.py --reason 'holds the constant'").ok()
    committed.work({"other.py": "x = 2\n"})
    assert committed.trailers()["Sdd-Added-Scope"] == ["other.py -- holds the constant"]
    committed.sdd("review quality --pass --as bo").refused("review-order")


def test_any_edit_lapses_the_approval(repo):
    repo.complete("task-1", LOGIN)
    repo.work({"src/login.py": "def login():\n  return 1\n"})
    assert repo.status() == "spec_review"
    repo.follow(repo.sdd("advance").refused("review-stale").steps[0]).ok()
    assert repo.status() == "complete"


def test_the_report_covers_every_commit_of_the_task(committed):
    committed.work({"tests/test_login.py": "\n"})
    committed.work(FIXED)
    report = committed.sdd("report --json").ok().json
    assert report["files_changed"] == ["src/login.py", "tests/test_login.py"]
    assert report["base_sha"] == committed.git("rev-parse", "main")
    assert report["head_sha"] == committed.git("rev-parse", "HEAD")
    assert report["commands"] == [TEST]
    assert report["tests"] == {"result": "pass", "passed": 1, "failed": 0, "skipped": 0}
    assert report["scope"] == {"confirmed": True, "added": []}


@pytest.mark.parametrize("branch", ["feature", "main"])
def test_status_comes_from_history_alone(repo, tmp_path, branch):
    repo.git("checkout", "-q", branch)
    repo.complete("task-1", LOGIN)
    repo.sdd("advance").ok()
    repo.work({"src/logout.py": "\n"})
    repo.sdd("review spec --fail --as ana --finding empty").ok()
    before = repo.tasks()
    repo.sdd("start task-2").ok()
    assert repo.tasks() == before
    assert repo.clone(tmp_path / "clone").tasks() == before
    shutil.rmtree(repo.path / ".git/sdd-hooks")
    assert repo.tasks() == before
    repo.sdd("start task-2").ok()
    repo.work({"src/logout.py": "pass\n"})
    assert repo.tasks()["task-2"]["base_sha"] == before["task-2"]["base_sha"]


def test_the_first_task_in_a_repository_with_no_commits(blank):
    blank.sdd("install --native").ok()
    blank.write({PLAN: PLAN_TEXT, "checks/test_source.py": SUITE, "notes.txt": ""})
    blank.write({".git/info/exclude": "checks/\n"})
    blank.sdd("start task-1").ok()
    blank.follow(blank.sh("git add *.txt && git commit -m x").refused("out-of-scope").steps[0]).ok()
    blank.complete("task-1", LOGIN)
    assert blank.tasks()["task-1"]["base_sha"] == blank.git("hash-object", "-t", "tree", "--stdin")
    blank.sdd("advance").ok()
    assert [task["task_id"] for task in blank.sdd("verify --json").ok().json["tasks"]] == ["task-1"]


def test_a_task_that_changes_nothing_needs_its_own_run(repo):
    from_the_start(repo, {PLAN: PLAN_TEXT.replace("\n- Create: `src/logout.py`", " none")})
    repo.complete("task-1", LOGIN)
    repo.sdd("advance").ok()
    repo.follow(repo.sdd("review both --pass --as ana").refused("untested").steps[0]).ok()
    repo.sdd("review both --pass --as ana").ok()
    assert "task-2: changes no file" in repo.sdd("verify").out
    assert (repo.status("task-2"), repo.tasks()["task-2"]["head_sha"]) == ("complete", None)
    repo.sdd("verify").ok()


def test_a_review_leaves_uncommitted_work_alone(committed):
    committed.write(FIXED | {"notes.txt": "mine\n"})
    committed.git("add", "src/login.py")
    committed.write(AGAIN)
    before = committed.git("status", "--porcelain=v2"), committed.git("diff")
    committed.sdd("review both --pass --as ana").ok()
    assert (committed.git("status", "--porcelain=v2"), committed.git("diff")) == before


def test_a_task_follows_its_plan_through_ticks_revisions_and_moves(repo):
    repo.complete("task-1", LOGIN)
    revised = PLAN_TEXT.replace("[ ] Write `login", "[x] Write `login").replace(
        "Sessions", "Expiry"
    )
    repo.write({PLAN: revised})
    repo.commit("docs: tick", "-a").ok()
    assert repo.status() == "complete"
    repo.sdd("advance").ok()
    repo.sh(f"mkdir docs/plans/done && git mv {PLAN} docs/plans/done/login.md").ok()
    repo.commit("docs: archive").ok()
    assert [task["status"] for task in repo.tasks().values()] == [
        "complete",
        "in_progress",
        "pending",
    ]
    repo.sdd("verify").ok()


def test_the_same_label_in_another_plan_is_another_task(repo):
    repo.complete("task-1", LOGIN)
    repo.write({"docs/plans/v2/auth.md": PLAN_TEXT})
    repo.sdd("start task-2 --plan docs/plans/v2/auth.md").ok()
    assert repo.status("task-1") == "pending"


@pytest.mark.parametrize(
    "replacement",
    [
        "# Auth plan\n\n### Task 1: Invoices\n\n**Files:**\n- Create: `src/bill.py`\n",
        PLAN_TEXT.replace("Login", "#").replace("Logout", "Login").replace(": #", ": Users"),
    ],
    ids=["replaced", "renumbered"],
)
def test_other_work_under_an_old_label_is_pending(repo, replacement):
    repo.complete("task-1", LOGIN)
    repo.write({PLAN: replacement})
    repo.commit("docs: plan again", "-a").ok()
    assert repo.status("task-1") == "pending"
    assert "Started" in repo.sdd("start task-1").ok().out


def test_an_ad_hoc_id_is_new_once_its_task_has_landed(repo):
    repo.sdd("start hotfix --files other.py --title 'Fix x'").ok()
    repo.work({"other.py": "x = 2\n"})
    repo.sdd("review both --pass --as ana").ok()
    assert (repo.status("hotfix"), repo.tasks()["hotfix"]["title"]) == ("complete", "Fix x")
    repo.sh("git branch -f main && git checkout -qb second").ok()
    repo.sdd("start hotfix --files src/").ok()
    assert repo.status("hotfix") == "in_progress"
    repo.work(LOGIN)
    assert repo.sdd("report --json").json["files_changed"] == ["src/login.py"]


def test_advance_passes_over_tasks_that_were_ticked_before_the_branch(repo):
    repo.write({PLAN: PLAN_TEXT.replace("[ ] Write `logout", "[x] Write `logout")})
    repo.sh("git commit -qam 'docs: tick' && git branch -f main").ok()
    repo.complete("task-1", LOGIN)
    repo.write({PLAN: repo.read(PLAN).replace("[ ]", "[x]")})
    assert repo.sdd("advance --json").ok().json["current"] == "task-3"


def test_advance_tells_of_edits_that_were_left_behind(repo):
    repo.complete("task-1", LOGIN)
    repo.write(FIXED)
    assert "task-1 has uncommitted changes in src/login.py" in repo.sdd("advance").ok().err


def test_following_next_lines_alone_finishes_a_task(repo):
    repo.write(LOGIN)
    repo.git("stash", "-u")
    repo.follow(repo.sdd("status --json").json["next"]).ok()
    repo.git("stash", "pop")
    for _ in ("run", "commit", "spec", "quality", "advance"):
        repo.follow(repo.sdd("status --json").json["next"]).ok()
    assert repo.sdd("status --json").json["current"] == "task-2"
