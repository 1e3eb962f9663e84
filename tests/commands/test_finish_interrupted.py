"""`finish --merge` tests the merged result in the checkout, where anything may happen."""

import signal

import pytest

from harness import TEST
from moves import current_branch, on_trunk

pytest_plugins = ["stages"]


def check_on_the_merged_result(repo, action):
    """Have the test command do this as well, once trunk's new file is there."""
    repo.sdd("run -- sh -c", f"if test -e news.txt; then {action}; fi; {TEST}").ok()
    on_trunk(repo, {"news.txt": "1\n"})


def test_trunk_keeps_its_first_parents_and_gains_one_merge_of_folded_work(concluded):
    repo = concluded
    on_trunk(repo, {"news.txt": "1\n"})
    trunk = repo.git("rev-parse", "main")
    repo.sdd("finish --merge").ok()
    assert repo.git("rev-parse", "main^", "main^2") == repo.git("rev-parse", trunk, "feature")
    assert "review" not in repo.git("log", "--format=%s", "main")
    assert repo.git("rev-list", "--merges", "--count", "main") == "1"
    repo.sdd(f"verify {trunk}..main --require-final").ok()


@pytest.mark.parametrize("flag", ["--merge", "--squash"])
def test_a_trunk_that_another_worktree_has_checked_out_moves_with_its_files(concluded, flag):
    repo = concluded
    on_trunk(repo, {"news.txt": "1\n"})
    repo.git("worktree", "add", "-q", "../trunk", "main")
    repo.sdd(f"finish {flag}").ok()
    assert repo.read("../trunk/src/login.py") == "x = 1\n"
    assert [repo.git("-C", each, "status", "-sb") for each in (".", "../trunk")] == [
        "## feature",
        "## main",
    ]


def test_a_failing_result_stays_on_the_branch_and_is_mended_there(concluded):
    repo = concluded
    check_on_the_merged_result(repo, "grep -q mended src/login.py || echo 1 failed in 0.1s && exit")
    trunk = repo.git("rev-parse", "main")
    refused = repo.sdd("finish --merge").refused("tests-failed")
    assert (repo.git("rev-parse", "HEAD^2"), current_branch(repo)) == (trunk, "feature")
    repo.follow(refused.steps[0]).ok()
    repo.work({"src/login.py": "mended = 1\n"}, "fix: follow trunk")
    repo.sdd("review final --pass --as cy").ok()
    repo.sdd("finish --merge").ok()
    assert repo.git("rev-parse", "main^") == trunk
    repo.sdd(f"verify {trunk}..main --require-final").ok()


def test_what_is_saved_meanwhile_stays_in_place(concluded):
    check_on_the_merged_result(concluded, "echo saved >> news.txt")
    concluded.sdd("finish --merge").ok()
    assert (current_branch(concluded), concluded.read("news.txt")) == ("main", "1\nsaved\n")


def test_a_commit_that_is_made_meanwhile_neither_lands_nor_is_lost(concluded):
    check_on_the_merged_result(concluded, "git commit -nq --allow-empty -m meanwhile")
    trunk, stopped = concluded.git("rev-parse", "main"), concluded.sdd("finish --merge")
    assert stopped.code == 3 and concluded.git("rev-parse", "main") == trunk
    assert concluded.git("log", "-1", "--format=%s") == "meanwhile"


def test_a_squash_has_its_notes_by_the_time_that_trunk_moves(concluded):
    concluded.git("notes", "add", "-m", "signed off")
    hook = concluded.path / ".git/hooks/reference-transaction"
    hook.write_text("#!/bin/sh\n[ $1 = committed ] && grep -q heads/main && kill -9 $FINISH; :\n")
    hook.chmod(0o755)
    assert concluded.sh("FINISH=$$ exec sdd-hooks finish --squash").code == -signal.SIGKILL
    assert concluded.git("notes", "show", "main") == "signed off"


def test_a_kill_during_the_tests_leaves_nothing_to_undo(concluded):
    check_on_the_merged_result(concluded, 'test -z "$FINISH" || { kill -9 "$FINISH"; exit; }')
    trunk = concluded.git("rev-parse", "main")
    assert concluded.sh("FINISH=$$ exec sdd-hooks finish --merge").code == -signal.SIGKILL
    assert concluded.git("status", "-sb") == "## feature"
    concluded.sdd("finish --merge").ok()
    assert (current_branch(concluded), concluded.git("rev-parse", "main^")) == ("main", trunk)


@pytest.mark.parametrize(
    ("theirs", "setup", "mine"),
    [
        ("data", "mkdir data", "data/results"),
        ("data", ":", "data"),
        ("data/new", ":", "data"),
        ("other.py", "git update-index --assume-unchanged other.py", "other.py"),
        ("other.py", "git update-index --skip-worktree other.py", "other.py"),
    ],
)
def test_what_git_could_not_give_back_stops_it_before_any_change(concluded, theirs, setup, mine):
    repo = concluded
    on_trunk(repo, {theirs: "theirs\n"})
    repo.sh(f"echo data >.git/ignore; git config core.excludesFile .git/ignore; {setup}").ok()
    repo.write({mine: "mine\n"})
    head, stopped = repo.git("rev-parse", "HEAD"), repo.sdd("finish --merge")
    assert stopped.code == 3 and "could not give back" in stopped.err
    assert (repo.read(mine), repo.git("rev-parse", "HEAD")) == ("mine\n", head)


def test_submodules_follow_at_any_depth_unless_they_hold_work(repo):
    repo.sh(
        """set -e; git config --global protocol.file.allow always
        for name in inner outer; do git init -q ../$name; echo 1 >../$name/v; done
        (cd ../inner; git add v; git commit -qm one)
        (cd ../outer; git submodule -q add ../inner; git add v; git commit -qm one)
        git submodule -q add ../outer; git submodule -q update --init --recursive
        git commit -qnm outer; git branch -f main"""
    ).ok()
    repo.complete("1", {"src/login.py": "x = 1\n"})
    repo.sdd("skip 2 3 --reason later").ok()
    repo.sdd("review final --pass --as cy").ok()
    repo.sh(
        """set -e; (cd ../inner; echo 2 >v; echo 2 >new; git add .; git commit -qm two)
        (cd ../outer; git -C inner pull -q; git commit -qam two); git switch -q main
        git update-index --cacheinfo 160000,$(git -C ../outer rev-parse HEAD),outer
        git commit -qnm bump; git switch -q feature
        echo new >.git/ignore; git config --global core.excludesFile $PWD/.git/ignore"""
    ).ok()
    repo.write({"outer/inner/new": "mine\n"})
    assert "outer/inner/new" in repo.sdd("finish --merge").err
    repo.sh("mv outer/inner/new ../mine").ok()
    repo.sdd("finish --merge").ok()
    assert (repo.read("outer/inner/v"), repo.git("status", "-sb")) == ("2\n", "## main")
