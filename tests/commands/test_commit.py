"""What the hooks let into a commit: scope and test evidence."""

import os
import re
import sys

import pytest

from harness import PLAN, PLAN_TEXT, TEST

LOGIN = {"src/login.py": "one = 1\n"}


@pytest.fixture
def task(repo):
    repo.sdd("start task-1").ok()
    return repo


def with_policy(repo, text):
    repo.write({".sdd-hooks.toml": text})
    repo.sh("git add -A && git commit -qm 'chore: policy' && git branch -f main").ok()
    repo.sdd("start task-1").ok()


def stage(repo, files=LOGIN):
    repo.write(files)
    repo.git("add", "-A")


def test_every_stray_is_named_and_nothing_is_unstaged(task):
    stage(task, LOGIN | {"junk.txt": "x", "src/logout.py": "x"})
    before = task.git("status", "--porcelain")
    refusal = task.commit().refused("out-of-scope")
    assert "junk.txt" in refusal.err and "src/logout.py: belongs to task-2" in refusal.err
    assert task.git("status", "--porcelain") == before
    task.follow(refusal.steps[0], cwd="src").ok()
    assert task.git("diff", "--cached", "--name-only") == "src/login.py"


@pytest.mark.parametrize("how", ["-a", "other.py"])
def test_strays_are_seen_in_the_index_that_git_makes_for_the_commit(task, how):
    task.write({"other.py": "x = 2\n"})
    task.test().ok()
    task.follow(task.commit("feat: x", how).refused("out-of-scope").steps[1], cwd="docs").ok()
    task.commit("feat: x", how).ok()


@pytest.mark.parametrize(
    "change", ["git rm -q other.py", "mkdir src; git mv other.py src/login.py", "chmod +x other.py"]
)
def test_deleting_moving_and_chmod_are_changes(task, change):
    task.sh(change).ok()
    assert "other.py" in task.commit("feat: x", "-a").refused("out-of-scope").err


def test_editing_the_plan_or_the_policy_widens_nothing(task):
    task.work(LOGIN)
    wider = PLAN_TEXT.replace("- Create: `src/login.py`", "- Modify: `src/login.py`, `other.py`")
    task.write({PLAN: wider, ".sdd-hooks.toml": '[scope]\nalways = ["*"]\n', "other.py": "y = 1\n"})
    task.commit("feat: x", "-a").refused("out-of-scope")
    task.sdd("stop").ok()
    task.sdd("start task-1").ok()
    task.commit("feat: x", "-a").refused("out-of-scope")
    os.remove(task.path / ".sdd-hooks.toml")
    task.sdd("plan reload").ok()
    task.test().ok()
    task.commit("feat: x", "-a").ok()
    assert task.trailers()["Sdd-Added-Scope"] == ["other.py -- the plan was revised"]


def test_white_space_alone_needs_the_file_named(repo):
    repo.sdd("start tidy --files '*.py'").ok()
    repo.write({"other.py": "x  =  1\n\n"})
    repo.test().ok()
    repo.follow(repo.commit("style: x", "-a").refused("format-only").steps[1]).ok()
    repo.commit("style: x", "-a").ok()


def test_no_run_and_a_typed_result_are_untested(task):
    stage(task)
    task.commit("feat: x\n\nSdd-Test: pass passed=9 failed=0 skipped=0 -- x").refused("untested")
    task.sdd("run -- true").ok()
    task.follow(task.commit().refused("untested").steps[0]).ok()
    task.commit("feat: x\n\nSdd-Test: pass passed=9 failed=0 skipped=0 -- x").ok()
    assert task.trailers()["Sdd-Test"] == [f"pass passed=1 failed=0 skipped=0 -- {TEST}"]
    assert task.trailers()["Sdd-Check"] == ["pass -- true"]


def test_an_edit_after_the_run_is_tested_again(task):
    stage(task)
    task.test().ok()
    stage(task, {"src/login.py": "BROKEN\n"})
    task.commit().refused("tests-failed")


def test_a_passing_subset_hides_no_failing_suite(task):
    stage(task, {"src/login.py": "BROKEN\n"})
    task.test().refused("tests-failed")
    task.sdd("run -- echo '1 passed in 0.01s'").ok()
    task.follow(task.commit().refused("tests-failed").steps[1]).ok()
    task.commit().ok()
    assert task.trailers()["Sdd-Known-Failure"] == ["a reason"]
    task.sdd("review both --pass --as ana").ok()
    assert "a reason" in task.sdd("verify").ok().out


def test_failures_in_the_counts_outweigh_the_exit_code(task):
    stage(task, {"src/login.py": "BROKEN\n"})
    task.sdd("run --", f"{TEST} || true").refused("tests-failed")
    task.commit().refused("tests-failed")


def test_zero_tests_is_no_pass_and_no_stain(task):
    stage(task)
    task.sdd(f"run -- {TEST} -k nothing_matches").refused("no-tests")
    task.commit().refused("no-tests")
    task.test().ok()
    task.commit().ok()


def test_a_new_file_that_the_tests_saw_must_be_committed_or_set_aside(task):
    stage(task)
    task.write({"src/helper.py": "two = 2\n"})
    task.test().ok()
    refusal = task.commit().refused("untested")
    assert "src/helper.py" in refusal.err
    assert "git add" not in refusal.err  # it is out of scope, and could be a file of secrets
    task.follow(refusal.steps[0]).ok()
    task.commit().ok()


def test_source_deleted_since_the_run_needs_only_another_run(task):
    stage(task)
    task.write({"debug.py": "x = 1\n"})
    task.test().ok()
    os.remove(task.path / "debug.py")
    assert "running" in task.commit().ok().err


def test_checks_added_in_mid_task_wait_for_a_reload(task):
    task.write({".sdd-hooks.toml": '[checks]\ntest = "true"\n'})
    assert "plan reload" in task.sdd("status").out
    task.follow(task.sdd("run").steps[0]).ok()


def test_outputs_and_the_users_own_files_are_no_obstacle(repo):
    repo.sh("git rm -q .gitignore && git commit -qm 'chore: ignore nothing'").ok()
    repo.write({"notes.txt": "mine\n", "README.md": "# Mine\n"})
    repo.sdd("start task-1").ok()
    repo.write(LOGIN | {".coverage": "x", "notes.txt": "still mine\n"})
    for _ in range(2):
        repo.sdd("run --", f"date +%N > out.log; test -e made.py || echo > made.py; {TEST}").ok()
    assert "__pycache__" in repo.git("status", "--porcelain", "-uall")
    repo.git("add", "src/login.py")
    repo.commit().ok()


def test_a_file_edited_during_the_run_was_not_tested(task):
    stage(task)
    assert "src/login.py" in task.sdd("run --", f"{TEST}; echo x >> src/login.py").ok().err
    task.commit().refused("untested")
    task.commit("feat: x", "-a").refused("untested")


def test_a_file_that_becomes_a_folder_or_stops_being_tracked(task):
    task.sdd("scope add other.py README.md .gitignore --reason reshape").ok()
    task.sh(
        "git rm -q other.py && git rm -q --cached README.md && echo README.md >> .gitignore"
    ).ok()
    task.write({"other.py/inner.py": "x = 1\n"})
    task.test().ok()
    task.sh("git add -A && git commit -qm reshape").ok()


def test_half_of_a_tested_change_goes_in_as_wip(task):
    stage(task)
    task.write({"src/login.py": "one = 1\ntwo = 2\n"})
    task.write({"src/helper.py": "three = 3\n"})
    task.test().ok()
    task.follow(task.commit("feat: half\n\nBecause.").refused("untested").steps[-1]).ok()
    assert task.git("log", "-1", "--format=%B").startswith("feat: half\n\nBecause.\n")
    assert "Sdd-Test" not in task.trailers()
    assert task.status() == "in_progress"
    task.sdd("review spec --pass --as ana").refused("untested")
    task.git("stash", "-u")
    task.test().ok()
    task.sdd("review spec --pass --as ana").ok()
    assert "Sdd-Test" in task.trailers()


def test_prose_needs_no_run_and_a_reason_stands_in_for_one(task):
    task.sdd("scope add README.md --reason docs").ok()
    stage(task, {"README.md": "# Login\n"})
    task.commit().ok()
    stage(task)
    task.commit().refused("untested")
    task.sdd("run --no-tests 'a stub'").ok()
    task.commit().ok()
    assert task.sdd("report --json").json["tests"]["result"] == "waived"
    stage(task, {"src/login.py": "one = 2\n"})
    task.commit().refused("untested")


def test_every_check_of_the_policy_must_have_run(repo):
    with_policy(repo, f'[checks]\ntest = "{TEST}"\nlint = "test -s src/login.py && true"\n')
    stage(repo)
    repo.test().ok()
    assert repo.commit().ok().err == "sdd-hooks: running `test -s src/login.py && true`\n"
    stage(repo, {"src/login.py": ""})
    repo.sdd("run").refused("tests-failed")
    repo.commit().refused("tests-failed")


def test_the_policys_test_command_needs_no_counts(repo):
    with_policy(repo, '[checks]\ntest = "test -s src/login.py"\n')
    stage(repo)
    repo.sdd("run", cwd="src").ok()
    repo.commit().ok()
    assert repo.sdd("report --json").json["tests"]["passed"] is None


def test_evidence_at_review(repo):
    with_policy(repo, 'evidence = "at-review"\n')
    stage(repo)
    repo.commit().ok()
    assert "Sdd-Wip" in repo.trailers()
    repo.follow(repo.sdd("review both --pass --as ana").refused("untested").steps[0]).ok()
    repo.sdd("review both --pass --as ana").ok()


def test_denied_exceptions(repo):
    with_policy(repo, 'deny = ["scope-add", "no-tests", "excuse", "no-task"]\n')
    for line in ("scope add other.py --reason x", "run --no-tests x", "run --excuse x"):
        repo.sdd(line).refused("denied")
    repo.sdd("stop").ok()
    stage(repo)
    repo.commit("fix: x\n\nSdd-No-Task: urgent").refused("no-task")


def test_require_red(repo):
    with_policy(repo, "require_red = true\n")
    stage(repo)
    repo.sdd(f"run --red -- {TEST}").refused("red-missing")
    repo.sdd("run --red -- false").ok()
    stage(repo, {"src/login.py": "one = 2\n"})
    repo.test().ok()
    repo.commit().refused("red-missing")
    stage(repo, {"src/login.py": "BROKEN\n"})
    repo.sdd(f"run --red -- {TEST}").ok()
    repo.commit().refused("tests-failed")
    repo.work({"src/login.py": "one = 3\n"})
    assert repo.trailers()["Sdd-Red"] == [f"fail passed=0 failed=1 skipped=0 -- {TEST}"]


def test_a_commit_outside_a_task_must_say_so(repo):
    stage(repo, {PLAN: PLAN_TEXT + "\n", ".gitignore": "*.pyc\n"})
    repo.commit("docs: plan").ok()
    stage(repo)
    repo.commit("chore: bump", "--author=bot <1+renovate[bot]@users.noreply.github.com>").ok()
    stage(repo, {"other.py": "x = 2\n"})
    repo.follow(repo.commit().refused("no-task").steps[-1]).ok()
    assert repo.trailers() == {"Sdd-No-Task": ["a reason"]}
    repo.sdd("verify").ok()


def test_require_task_during_plan(repo):
    with_policy(repo, 'require_task = "during-plan"\n')
    repo.work(LOGIN)
    repo.sdd("stop").ok()
    repo.write({"other.py": "x = 2\n"})
    repo.commit("fix: x", "-a").refused("no-task")
    repo.git("checkout", "-qb", "plain", "main")
    repo.commit("fix: x", "-a").ok()
    repo.sdd("verify").ok()


def test_a_test_command_cannot_reach_our_repository_through_the_environment(task):
    before = task.git("rev-parse", "HEAD"), task.git("ls-files", "-s")
    script = "cd $(mktemp -d) && git init -q && echo > f && git add f && git commit -qm x"
    ours = {"GIT_DIR": str(task.path / ".git"), "GIT_INDEX_FILE": str(task.path / ".git/index")}
    task.sdd("run --", script, **ours).ok()
    assert (task.git("rev-parse", "HEAD"), task.git("ls-files", "-s")) == before


def test_secrets_stay_out_of_history_and_of_git(task):
    stage(task)
    task.write({"local.env": "KEY=hunter2\n"})
    task.sdd(f"run -- env API_TOKEN=abc123 DB=postgres://me:hunter2@db/x {TEST}").ok()
    task.sh("git cat-file -e $(git hash-object local.env) && exit 9 || rm local.env").ok()
    task.sdd(f"run -- env API_TOKEN=abc123 DB=postgres://me:hunter2@db/x {TEST}").ok()
    task.commit().ok()
    assert task.sh("(git log; cat .git/sdd-hooks/*) | grep -e abc123 -e hunter2").code == 1


def test_odd_paths_and_reasons_stay_text(task):
    names = [
        "a b.py",
        "中文.py",
        "q\"'.py",
        "[id]/(group)/x.py",
        "-dash",
        "new\nline",
        "a -- b",
        "*",
    ]
    names += [os.fsdecode(b"caf\xe9")] * (sys.platform == "linux")
    stage(task, dict.fromkeys(names, "x\n"))
    task.test().ok()
    take_out, widen = task.commit().refused("out-of-scope").steps
    task.follow(take_out).ok()
    assert task.git("diff", "--cached") == ""
    task.git("add", "-A")
    task.follow(widen.replace("<why>", "needed\nSdd-Spec-Review: pass -- me")).ok()
    task.commit().ok()
    assert "Sdd-Spec-Review" not in task.trailers()
    task.sdd("review both --pass --as", "ana\nSdd-Skip: x").ok()
    assert "Sdd-Skip" not in task.trailers()
    assert sorted(task.sdd("report --json").json["files_changed"]) == sorted(names)
    task.sdd("verify").ok()


def test_a_passing_hook_loads_no_heavy_library(task):
    stage(task)
    task.test().ok()
    loaded = task.commit(PYTHONPROFILEIMPORTTIME="1").ok().err
    assert "sdd_hooks.commands.commit" in loaded
    assert not re.findall(r"click|jsonschema|markdown_it|dulwich.ignore|yaml|dataclasses", loaded)


def test_a_missing_commit_msg_hook_lets_nothing_in_unstamped(task):
    os.remove(task.path / ".git/hooks/commit-msg")
    stage(task)
    task.test().ok()
    task.follow(task.commit().refused("hook-missing").steps[0]).ok()
    task.commit().ok()
    assert task.trailers()["Sdd-Task"] == ["task-1"]


def test_the_next_run_is_the_same_run_from_any_directory(task):
    task.work(LOGIN)
    stage(task, {"src/login.py": "one = 2\n"})
    task.write({"src/helper.py": "three = 3\n"})
    task.follow(task.commit(cwd="src").refused("untested").steps[0], cwd="src").ok()
    step = task.sdd("run -- test -e ready", cwd="checks").refused("tests-failed").steps[0]
    task.follow(step, cwd="checks").refused("tests-failed")
    assert task.commit().refused("tests-failed").err.count("`cd checks && test -e ready`") == 1


def test_stopping_before_the_first_commit_hides_no_widening(task):
    task.write({PLAN: PLAN_TEXT.replace("`src/login.py`", "`src/login.py`, `other.py`")})
    task.sdd("stop").ok()
    task.sdd("start task-1").ok()
    task.work({"other.py": "x = 2\n"})
    assert task.trailers()["Sdd-Added-Scope"] == ["other.py -- the plan was revised"]


def test_work_that_was_never_committed_is_not_reviewed_as_an_empty_task(repo):
    repo.write(LOGIN)
    repo.sdd("start task-1").ok()
    repo.test().ok()
    repo.sdd("review both --pass --as ana").refused("untested")


def test_the_author_is_an_implementer(task):
    stage(task)
    task.test().ok()
    task.commit("feat: x", "--author=Eve <eve@example.com>").ok()
    task.sdd("review spec --pass --as eve@example.com").refused("self-review")


def test_many_new_data_files_of_the_task_cost_no_second_run(repo):
    repo.sdd("start fixtures --files 'data/**'").ok()
    repo.write({f"data/{number}.csv": f"{number}\n" for number in range(150)})
    repo.test().ok()
    repo.git("add", "data")
    assert "running" not in repo.commit().ok().err
    assert "pass" in repo.trailers()["Sdd-Test"][0]
