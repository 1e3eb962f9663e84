"""`finish --merge` tests the merged result in the checkout, where anything may happen."""

import signal

from harness import TEST
from moves import current_branch, follow, on_trunk

pytest_plugins = ["stages"]


def check_on_the_merged_result(repo, action):
    """Have the test command do this as well, once trunk's new file is there."""
    repo.sdd("run -- sh -c", f"if test -e news.txt; then {action}; fi; {TEST}").ok()
    on_trunk(repo, {"news.txt": "1\n"})


def test_a_check_that_rewrites_a_tracked_file_strands_and_loses_nothing(concluded):
    check_on_the_merged_result(concluded, "echo rewritten >> news.txt")
    said = concluded.sdd("finish --merge").ok().text
    assert (current_branch(concluded), concluded.git("status", "--porcelain")) == ("main", "")
    kept = said.partition("news.txt changed meanwhile, and is kept as ")[2].split()[0]
    assert concluded.git("show", f"{kept}:news.txt") == "1\nrewritten"


def test_a_kill_during_the_tests_leaves_head_on_the_branch_and_a_way_back(concluded):
    check_on_the_merged_result(concluded, 'test -z "$FINISH" || { kill -9 "$FINISH"; exit; }')
    trunk = concluded.git("rev-parse", "main")
    assert concluded.sh("FINISH=$$ exec sdd-hooks finish --merge").code == -signal.SIGKILL
    assert (current_branch(concluded), concluded.git("rev-parse", "main")) == ("feature", trunk)

    again = concluded.sdd("finish --merge")
    assert (again.code, again.steps) == (3, ["git merge --abort"])
    follow(concluded, "git merge --abort").ok()
    assert concluded.git("status", "--porcelain") == ""
    concluded.sdd("finish --merge").ok()
    assert current_branch(concluded) == "main"
