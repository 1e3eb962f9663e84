import pytest

from moves import (
    DENY_SCOPE_ADD,
    LOGIN,
    conclude,
    current_branch,
    follow,
    from_the_start,
    notices,
    unhooked,
)

pytest_plugins = ["stages"]


def test_every_gate_holds_a_run_that_failed_after_the_reviews(reviewed):
    line = "test -e ../mended"
    assert reviewed.sdd(f"run -- {line}").code == 1
    status = reviewed.sdd("status --json").ok().json
    assert status["next"] == f"sdd-hooks run -- {line}"
    assert [f"`{line}` failed" in each for each in status["notices"]] == [True]
    for command in ("advance", "start 2", "start chore --files other.py"):
        assert reviewed.sdd(command).refused("tests-failed").steps[0] == status["next"]
    reviewed.sdd("stop").ok()
    reviewed.sdd("start 2").refused("tests-failed")
    reviewed.write({"../mended": ""})
    follow(reviewed, status["next"]).ok()
    reviewed.sdd("start 2").ok()


def test_on_trunk_start_says_how_to_branch(repo):
    repo.git("switch", "-q", "main")
    (warning,) = (line for line in repo.sdd("start 1").ok().text.splitlines() if "trunk" in line)
    assert warning.startswith("warning: main is trunk")
    follow(repo, warning.rpartition(": ")[2]).ok()
    assert current_branch(repo) == "topic"
    assert repo.sdd("status --json").ok().json["current"] == "task-1"


def test_deny_leaves_an_ad_hoc_task_single_files_only(repo):
    from_the_start(repo, DENY_SCOPE_ADD)
    for pattern in ("**", "*.py", ".", "src/", "checks"):
        repo.sdd("start all --files", pattern).refused("denied")
    repo.sdd("start one --files other.py --files new").ok()
    repo.write({"new/module.py": "x = 1\n"})  # it was no folder yet
    repo.git("add", "new")
    repo.commit().refused("out-of-scope")


def test_an_ad_hoc_tasks_glob_is_an_exception(repo):
    repo.complete("all --files '**'", LOGIN)
    said = "is in no plan, and chose its own scope: **"
    assert notices(repo) == [f"all: {said}"]
    assert said in repo.sdd("brief spec").ok().out
    repo.git("switch", "-q", "main")
    unhooked(repo, DENY_SCOPE_ADD)
    repo.sdd("verify main..feature").refused("out-of-scope")


def test_under_during_plan_the_hooks_and_verify_agree(repo):
    from_the_start(repo, {".sdd-hooks.toml": 'require_task = "during-plan"\n'})
    repo.write({"other.py": "x = 2\n"})
    repo.commit("fix: before", "-a").ok()
    before = repo.git("rev-parse", "--short=7", "HEAD")
    repo.complete(1, LOGIN)
    said = "needs no task, since no plan was under way. It changes other.py"
    assert notices(repo) == [f"commit {before} (fix: before) {said}"]
    repo.sdd("stop").ok()
    repo.write({"other.py": "x = 3\n"})
    repo.commit("fix: during", "-a").refused("no-task")
    repo.commit("fix: during", "-an").ok()
    repo.sdd("verify").refused("no-task")


def test_an_approved_task_with_a_damaged_commit_has_a_way_out(reviewed):
    message = reviewed.git("log", "-1", "--format=%B")
    reviewed.commit(message, "-n", "--allow-empty", "--trailer", "Sdd-Base: nonsense").ok()
    follow(reviewed, reviewed.sdd("start 2").refused("task-open").steps[0]).ok()
    reviewed.sdd("start 2").ok()


def test_a_policy_that_the_branch_relaxes_is_said_not_to_count_yet(repo):
    from_the_start(repo, DENY_SCOPE_ADD)
    unhooked(repo, {".sdd-hooks.toml": "deny = []\n"})
    said = "`verify` goes by the policy of main, which differs from ours in deny"
    assert repo.sdd("start 1 --json").ok().json["notices"] == [said]


@pytest.mark.parametrize("flag", ["--as", "--title"])
def test_words_in_another_encoding_are_refused_and_not_mangled(repo, flag):
    result = repo.sdd("start fix --files other.py", flag, "\udcb5\udcc7")
    assert (result.code, "not UTF-8" in result.err) == (2, True)


def test_under_during_plan_a_trunk_with_no_remote_is_free_again_after_the_merge(repo):
    from_the_start(repo, {".sdd-hooks.toml": 'require_task = "during-plan"\n'})
    repo.complete(1, LOGIN)
    conclude(repo)
    repo.sdd("finish --merge").ok()
    repo.write({"other.py": "x = 2\n"})
    repo.commit("fix: afterwards", "-a").ok()
    repo.sdd("verify").ok()
    assert repo.sdd("status --json").ok().json["next"] is None
