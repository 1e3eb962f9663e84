import pytest

from moves import add_remote, push, unhooked

pytest_plugins = ["stages"]


def test_only_what_the_remote_lacks_is_judged_on_the_way_to_a_branch(repo):
    old = unhooked(repo, {"other.py": "x = 2\n"})
    add_remote(repo, "origin", "-u", "main", "feature")
    unhooked(repo, {"README.md": "# New\n"}, "docs: new\n\nSdd-No-Task: an old branch")
    push(repo).ok()
    assert old in push(repo, "origin", "feature:main").refused("no-task").text

    new = unhooked(repo, {"other.py": "x = 3\n"})
    add_remote(repo, "fork", "feature")  # that another remote has it changes nothing
    lines = push(repo).refused("no-task").text.splitlines()
    assert [line.split()[2] for line in lines if line.startswith("error[")] == [new]


def test_a_remote_named_by_its_address_or_with_no_trunk_yet_is_guarded(repo):
    add_remote(repo, "origin", "main")
    add_remote(repo, "empty")
    unhooked(repo, {"other.py": "x = 2\n"})
    push(repo, "../origin.git", "feature:main").refused("no-task")
    push(repo, "empty", "feature:main").refused("no-task")


@pytest.fixture
def failing(reviewed):
    add_remote(reviewed, "origin", "main")
    assert reviewed.sdd("run -- false").code == 1
    return reviewed


def test_a_run_that_failed_after_the_reviews_keeps_the_work_off_trunk(failing):
    push(failing, "origin", "HEAD:main").refused("tests-failed")
    failing.sh("git switch -q main && git merge -q --no-ff --no-edit feature").ok()
    push(failing, "origin", "main").refused("tests-failed")


def test_that_failure_counts_whichever_branch_is_checked_out(failing):
    failing.git("switch", "-q", "main")
    steps = push(failing, "origin", "feature:main").refused("tests-failed").steps
    assert steps[0] == "git switch feature && sdd-hooks run -- false"
