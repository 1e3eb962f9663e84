"""A plan that is under way in another place, and the way back to it."""

import json

from harness import PLAN
from moves import LOGIN, current_branch, follow

pytest_plugins = ["stages"]


def status(repo):
    return repo.sdd("status --json").ok().json


def test_every_checkout_says_where_the_plan_is_under_way(reviewed, tmp_path):
    reviewed.sdd("stop").ok()
    reviewed.git("switch", "-q", "main")
    assert status(reviewed)["notices"] == ["the plan is under way on branch feature: task-1"]
    assert status(reviewed)["next"] == "git switch feature"

    clone = reviewed.clone(tmp_path / "clone")
    assert "the plan is under way on branch origin/feature: task-1" in status(clone)["notices"]

    reviewed.git("worktree", "add", "-q", "../linked", "feature")
    said = f"the plan is under way on branch feature in the worktree {tmp_path}/linked: task-1"
    assert status(reviewed)["notices"] == [said]
    assert status(reviewed)["next"] == f"cd {tmp_path}/linked"
    event = {"hook_event_name": "SessionStart", "source": "compact", "cwd": str(reviewed.path)}
    recap = reviewed.sdd("hook claude-code", stdin=json.dumps(event)).ok().out
    assert said in recap and "start task-1" not in recap


def test_starting_a_task_that_is_done_elsewhere_says_so(reviewed):
    reviewed.git("switch", "-qc", "again", "main")
    assert "under way on branch feature: task-1" in reviewed.sdd("start 1").text


def test_the_way_out_of_a_detached_head_is_back_to_the_branch(unreviewed):
    unreviewed.git("switch", "-q", "--detach")
    unreviewed.write({"src/login.py": "x = 2\n"})
    steps = unreviewed.commit("feat: more", "-a").refused("no-task").steps
    assert steps[:2] == ["git switch feature", 'git switch -c "<branch>" && sdd-hooks start task-1']
    follow(unreviewed, steps[0]).ok()
    assert (current_branch(unreviewed), unreviewed.read("src/login.py")) == ("feature", "x = 2\n")


def test_one_who_branches_after_starting_on_trunk_is_not_sent_back(repo):
    repo.git("switch", "-q", "main")
    repo.sdd("start 1").ok()
    repo.git("switch", "-qc", "topic")
    repo.write(LOGIN)
    repo.git("add", "src")
    follow(repo, repo.commit().refused("no-task").steps[0]).ok()
    assert (current_branch(repo), status(repo)["current"]) == ("topic", "task-1")
    assert status(repo)["notices"] == []


def test_a_plan_that_only_another_branch_has_is_found(unreviewed):
    unreviewed.git("switch", "-q", "main")
    unreviewed.sh(f"git rm -q {PLAN} && git commit -qnm 'no plan here'").ok()
    found = status(unreviewed)
    assert found["notices"] == [f"{PLAN} is under way on branch feature: task-1"]
    assert found["next"] == "git switch feature"


def test_a_detached_head_is_given_a_branch_to_finish_on(concluded):
    concluded.git("switch", "-q", "--detach")
    follow(concluded, concluded.sdd("finish --merge").steps[0]).ok()
    assert (current_branch(concluded), concluded.read("src/login.py")) == ("main", "x = 1\n")


def test_trunks_worktree_has_nothing_to_finish_after_another_has_merged(concluded):
    concluded.git("worktree", "add", "-q", "../trunk", "main")
    concluded.sdd("finish --merge").ok()
    assert concluded.sdd("status", cwd="../trunk").ok().out.endswith("Nothing is left to do.\n")
