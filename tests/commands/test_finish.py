"""Questions, escalation, reports, the final review, `fold` and `finish`."""

import json

import pytest

from harness import PLAN, PLAN_TEXT, TEST

LOGIN = {"src/login.py": "one = 1\n"}


def on_trunk(repo, files):
    repo.git("checkout", "-q", "main")
    repo.write(files)
    repo.sh("git add -A && git commit -qnm upstream && git checkout -q feature").ok()


@pytest.fixture
def approved(repo):
    repo.complete("task-1", LOGIN)
    repo.sdd("skip task-2 task-3 --reason later").ok()
    repo.sdd("review final --pass --as cy").ok()
    return repo


def test_a_whole_plan_from_start_to_merge(repo, tmp_path):
    repo.write({".sdd-hooks.toml": f'max_review_cycles = 2\n[checks]\ntest = "{TEST}"\n'})
    repo.sh("git add -A && git commit -qm 'chore: policy' && git branch -f main").ok()

    repo.sdd("start task-1").ok()
    repo.sdd("ask 'By email or by name?'").ok()
    assert repo.tasks()["task-1"]["blocked"] == "question"
    assert "a person must answer" in repo.sdd("status --short").out
    repo.write(LOGIN)
    repo.test().ok()
    repo.sh("git add -A && git commit -m x").refused("blocked")
    repo.sdd("answer 'By email.'").ok()
    repo.commit("feat: login\n\nCo-authored-by: Bo <bo@example.com>").ok()
    repo.sdd("review spec --from - --as ana", stdin="❌ Issues found:\n- No email check").ok()
    assert repo.trailers()["Sdd-Answer"] == ["By email."]
    repo.work({"src/login.py": "one = 11\n"}, "fix: check the email")
    repo.sdd("review both --pass --as ana --finding 'minor: a vague name'").ok()

    repo.sdd("advance").ok()
    repo.work({"src/logout.py": "two = 2\n"})
    repo.sdd("review spec --pass --as ana").ok()
    repo.sdd("review quality --fail --as bo --finding 'magic number'").ok()
    repo.work({"src/logout.py": "two = 22\n"})
    repo.sdd("review quality --fail --as bo --finding 'still magic'").ok()
    assert repo.tasks()["task-2"]["blocked"] == "review-cap"
    repo.sdd("review quality --pass --as bo").refused("review-cap", "unfixed")
    repo.commit("fix: x", "--allow-empty").refused("review-cap")
    repo.sdd("resolve --reason 'the number is in the plan' --as lead").ok()
    assert repo.status("task-2") == "quality_review"
    repo.sdd("review quality --pass --as bo").ok()

    repo.sdd("review final --pass --as cy").refused("task-open")
    repo.sdd("advance").ok()
    repo.work({"src/session.py": "three = 3\n"})
    repo.sdd("review both --pass --as ana").ok()
    assert "final review is due" in repo.sdd("advance").ok().out
    repo.sdd("finish").refused("review-missing")
    repo.sdd("review final --pass").refused("self-review")
    repo.sdd("review final --fail --as cy --finding 'login opens no session'").ok()
    repo.sdd("review final --pass --as cy").refused("unfixed")
    repo.sdd("verify").refused("review-missing")
    repo.follow(repo.sdd("status --json").json["next"]).ok()
    repo.work({"src/login.py": "one = 111\n", "src/session.py": "three = 33\n"}, "fix: join them")
    repo.sdd("verify").refused("review-missing")
    repo.sdd("review final --pass --as cy").ok()

    before = repo.clone(tmp_path / "before").sdd("verify --require-final --json").ok().json
    tree = repo.git("rev-parse", "HEAD^{tree}")
    backup = repo.sdd("fold --json").ok().json["backup"]
    assert (
        repo.git("rev-parse", "HEAD^{tree}") == repo.git("rev-parse", f"{backup}^{{tree}}") == tree
    )
    assert repo.git("rev-list", "--count", "main..") == "4"
    assert repo.trailers("HEAD~3")["Co-authored-by"] == ["Bo <bo@example.com>"]
    assert "a vague name" in repo.sdd("report task-1 --format markdown").out
    after = repo.clone(tmp_path / "after").sdd("verify --require-final --json").ok().json
    for document in (before, after):
        cycles = [(t["spec_review_cycles"], t["quality_review_cycles"]) for t in document["tasks"]]
        assert cycles == [(1, 0), (0, 2), (0, 0)]
        assert any("the number is in the plan" in notice for notice in document["notices"])
    assert repo.tasks()["task-2"]["quality_review_cycles"] == 2
    assert repo.sdd("fold --json").ok().json["folded"] == []

    assert "--merge" in repo.sdd("finish").ok().out
    repo.sdd("finish --merge").ok()
    assert repo.git("branch", "--show-current") == "main"
    assert repo.sdd("status").out.endswith("Nothing is left to do.\n")
    assert repo.git("rev-parse", "HEAD^{tree}") == tree


def test_a_question_blocks_through_stop_and_an_answer_rereads_the_plan(repo):
    repo.sdd("start task-1").ok()
    repo.sdd("ask --revise-plan 'It needs other.py'").ok()
    repo.sdd("stop").ok()
    repo.sdd("start task-1").ok()
    assert repo.tasks()["task-1"]["blocked"] == "plan-revision"
    repo.test().ok()
    repo.sdd("review spec --pass --as ana").refused("blocked", "undelivered")
    repo.write({PLAN: PLAN_TEXT.replace("`src/login.py`", "`src/login.py`, `other.py`")})
    repo.commit("docs: revise", "-a").ok()
    repo.sdd("answer Revised.").ok()
    repo.work({"other.py": "x = 2\n"})
    assert repo.sdd("answer again").code == 2


def test_a_reply_with_no_verdict_spends_no_cycle(repo):
    repo.sdd("start task-1").ok()
    repo.work(LOGIN)
    before = repo.tasks()
    for reply in ("", "Looks interesting.", "✅ Spec compliant | ❌ Issues found"):
        repo.sdd("review spec --from - --as ana", stdin=reply).refused("no-verdict")
    assert repo.tasks() == before


def test_skip_needs_the_changes_gone(repo):
    repo.sdd("start task-1").ok()
    repo.work(LOGIN)
    repo.follow(repo.sdd("skip task-1 --reason dropped").refused("task-open").steps[0]).ok()
    repo.sdd("skip task-1 --reason dropped").ok()
    assert repo.status() == "skipped"
    assert "dropped" in repo.sdd("verify").ok().out
    assert repo.sdd("advance --json").ok().json["current"] == "task-2"


@pytest.mark.parametrize(
    "field, value, named",
    [
        ("base_sha", None, "base_sha is missing"),
        ("head_sha", "a" * 40, "head_sha"),
        ("head_sha", "HEAD", "head_sha must be a full commit hash"),
        ("files_changed", [], "files_changed leaves out src/login.py"),
        ("files_changed", [*LOGIN, "b.py"], "files_changed has b.py"),
        ("commands", ["make test"], "commands has make test"),
        ("tests", {"result": "pass", "passed": 7, "failed": 0, "skipped": 0}, "tests.passed is 7"),
        ("scope", {"confirmed": "yes"}, "scope.confirmed must be true or false"),
    ],
)
def test_a_report_is_refused_by_field(repo, field, value, named):
    repo.sdd("start task-1").ok()
    repo.work(LOGIN)
    report = repo.sdd("report --json").json
    repo.sdd("report --check -", stdin=json.dumps(report)).ok()
    wrong = {key: each for key, each in (report | {field: value}).items() if each is not None}
    assert named in repo.sdd("report --check -", stdin=json.dumps(wrong)).refused("bad-report").err


def test_the_final_review_lapses_with_the_branchs_diff_only(approved):
    on_trunk(approved, {"upstream.py": "\n"})
    approved.git("merge", "--no-edit", "main")
    approved.sdd("verify --require-final").ok()
    assert "running" in approved.sdd("finish").ok().err
    assert "running" not in approved.sdd("finish --keep").ok().err
    approved.sh("echo y > other.py && git commit -qam 'fix: y' -m 'Sdd-No-Task: small'").ok()
    approved.sdd("verify --require-final").refused("review-stale")


def test_finish_merges_only_if_the_merged_result_passes(approved):
    on_trunk(approved, {"src/upstream.py": "BROKEN\n"})
    trunk = approved.git("rev-parse", "main")
    approved.sdd("finish --merge").refused("tests-failed")
    assert approved.git("rev-parse", "main") == trunk
    assert approved.git("status", "-sb") == "## feature"
    on_trunk(approved, {"src/upstream.py": "mended = 1\n"})
    trunk = approved.git("rev-parse", "main")
    approved.sdd("finish --merge").ok()
    assert approved.git("status", "-sb") == "## main"
    approved.sdd(f"verify {trunk}..main --require-final").ok()


def test_finish_keeps_uncommitted_work_and_names_a_conflict(approved):
    on_trunk(approved, {"src/login.py": "theirs = 1\n"})
    approved.write({"README.md": "mine\n"})
    approved.follow(approved.sdd("finish --merge").refused("uncommitted").steps[0]).ok()
    assert "src/login.py" in approved.sdd("finish --merge").refused("merge-conflict").err


def test_a_fresh_clone_has_the_evidence_to_finish(approved, tmp_path):
    clone = approved.clone(tmp_path / "clone")
    clone.sdd("finish").ok()
    on_trunk(approved, {"upstream.py": "\n"})
    clone.git("pull", "--rebase", "origin", "main:refs/remotes/origin/main")
    clone.sdd("finish").refused("untested")


def test_finish_pr_prints_the_text_and_the_command(approved):
    out = approved.sdd("finish --pr").ok().out
    assert "| task-1 | Login | complete |" in out
    assert "gh pr create --base main --title 'Auth plan' --body-file" in out


def test_the_final_review_on_a_trunk_with_no_remote(repo):
    repo.git("checkout", "-q", "main")
    repo.complete("task-1", LOGIN)
    repo.sdd("skip 2 3 --reason later").ok()
    repo.sdd("review final --pass --as cy").ok()
    repo.sdd("fold").ok()
    repo.sdd("verify --require-final").ok()
    assert repo.sdd("finish --pr").code == 2
    repo.sdd("finish --keep").ok()
    assert repo.sdd("status --json").json["next"] is None


def test_fold_refuses_pushed_commits_and_leaves_work_alone(approved):
    approved.git("update-ref", "refs/remotes/origin/feature", "HEAD")
    approved.write({"notes.txt": "staged\n", "other.py": "x = 2\n"})
    approved.git("add", "notes.txt")
    before = approved.git("status", "--porcelain")
    approved.follow(approved.sdd("fold").refused("pushed").steps[0]).ok()
    assert approved.git("status", "--porcelain") == before
    assert approved.status() == "complete"


def test_fold_refuses_an_interrupted_task(repo):
    repo.sdd("start task-1").ok()
    repo.work(LOGIN)
    on_trunk(repo, {"upstream.py": "\n"})
    repo.git("merge", "--no-edit", "main")
    repo.complete("task-1", {"src/login.py": "one = 11\n"})
    head = repo.git("rev-parse", "HEAD")
    repo.sdd("fold").refused("cannot-fold")
    assert repo.git("rev-parse", "HEAD") == head


def test_a_report_cannot_claim_a_review_or_leave_out_an_addition(repo):
    repo.sdd("start task-1").ok()
    repo.work(LOGIN)
    before = repo.sdd("report --json").json
    repo.sdd("review spec --pass --as ana").ok()
    reviewed = repo.sdd("report --json").json
    repo.git("reset", "-q", "HEAD^")
    claimed = json.dumps(before | {"reviews": reviewed["reviews"]})
    assert "not on record" in repo.sdd("report --check -", stdin=claimed).refused("bad-report").err
    repo.sdd("scope add b.py --reason needed").ok()
    repo.work({"b.py": "\n"})
    report = repo.sdd("report --json").json
    claimed = json.dumps(report | {"scope": before["scope"]})
    assert "exactly: b.py" in repo.sdd("report --check -", stdin=claimed).refused("bad-report").err
