"""A branch that widens its plan, or takes tasks out of it, makes an exception."""

import pytest

from driving import Theatre
from harness import PLAN
from moves import (
    DENY_SCOPE_ADD,
    LOGIN,
    WIDENED,
    WITHOUT_TASK_3,
    follow,
    from_the_start,
    notices,
    on_trunk,
    revise_plan,
    unhooked,
)

pytest_plugins = ["stages"]

REMOVED = "task-3 (Sessions) was taken out of the plan, undone"
WIDER = "scope widened to other.py: the plan was revised"
OTHER = {"other.py": "x = 2\n"}


def move_plan(repo, text):
    repo.git("rm", "-q", PLAN)
    unhooked(repo, {"docs/plans/active-auth.md": text})


def under_deny(repo):
    on_trunk(repo, DENY_SCOPE_ADD)
    repo.git("rebase", "-q", "main")
    repo.sdd("stop").ok()


def delete_plan(repo):
    repo.git("rm", "-q", PLAN)
    repo.commit("docs: drop the plan", "--no-verify").ok()


@pytest.mark.parametrize("revise", [revise_plan, move_plan])
def test_a_plan_that_is_revised_before_the_first_start(repo, revise):
    revise(repo, WIDENED.partition("### Task 3")[0])
    repo.complete(1, OTHER)
    assert {REMOVED, f"task-1: {WIDER}"} <= {*notices(repo)}
    brief = repo.sdd("brief spec").ok().out
    assert REMOVED in brief and WIDER in brief


@pytest.mark.parametrize("revise", [revise_plan, move_plan])
def test_deny_covers_a_widened_plan(repo, revise):
    from_the_start(repo, DENY_SCOPE_ADD)
    revise(repo, WIDENED)
    repo.sdd("start 1").ok()
    repo.write(OTHER)
    repo.git("add", "other.py")
    repo.sdd("hook pre-commit").refused("out-of-scope")


def test_a_task_that_the_branch_adds_shows_its_files(repo):
    revise_plan(repo, repo.read(PLAN) + "\n### Task 4: More\n\n**Files:**\n- Modify: `other.py`\n")
    repo.sdd("start 4").ok()
    unhooked(repo, OTHER)
    said = "scope widened to other.py: the task was put in the plan on this branch"
    assert said in repo.sdd("brief spec").ok().out


def test_a_removed_task_shows_everywhere_and_deny_holds_it_until_it_is_skipped(reviewed):
    revise_plan(reviewed, WITHOUT_TASK_3)
    reviewed.sdd("skip 2 --reason later").ok()
    assert reviewed.sdd("status --json").ok().json["notices"] == [REMOVED]
    assert REMOVED in notices(reviewed)
    assert REMOVED in reviewed.sdd("brief final").ok().out
    under_deny(reviewed)
    reviewed.sdd("review final --pass --as cy").refused("denied")
    follow(reviewed, reviewed.sdd("verify").refused("denied").steps[-1]).ok()
    assert "task-3-removed: skipped by dev@example.com: a reason" in notices(reviewed)


def test_the_final_review_takes_a_removal_from_an_ignored_plan_into_history(repo):
    repo.git("rm", "-q", "--cached", PLAN)
    from_the_start(repo, {".gitignore": "__pycache__/\ndocs/plans/\n"})
    repo.complete(1, LOGIN)
    repo.write({PLAN: WITHOUT_TASK_3})
    repo.sdd("skip 2 --reason later").ok()
    repo.sdd("review final --pass --as cy").ok()
    assert REMOVED in notices(repo)


def test_the_final_reviewer_hears_of_a_deleted_plan(reviewed):
    reviewed.sdd("stop").ok()
    delete_plan(reviewed)
    assert REMOVED in notices(reviewed)
    assert REMOVED in reviewed.sdd("brief final").ok().out


@pytest.mark.parametrize("way", [0, -1])
def test_the_ways_out_of_a_deleted_plan_work(reviewed, way):
    under_deny(reviewed)
    delete_plan(reviewed)
    follow(reviewed, reviewed.sdd("verify").refused("denied").steps[way]).ok()
    reviewed.sdd("verify").ok()


def test_putting_a_task_back_overwrites_no_edit_of_the_plan(reviewed):
    under_deny(reviewed)
    revise_plan(reviewed, WITHOUT_TASK_3)
    assert reviewed.sdd("verify").refused("denied").steps[0].startswith("git checkout")
    reviewed.write({PLAN: WITHOUT_TASK_3 + "A note.\n"})
    assert "EDITOR" in reviewed.sdd("verify").refused("denied").steps[0]


def test_another_plan_at_the_same_path_is_no_revision(repo):
    revise_plan(repo, "# Audit\n\n### Task 1: Log\n\n**Files:**\n- `src/login.py`, `other.py`\n")
    repo.sdd("start 1").ok()
    unhooked(repo, OTHER)
    brief = repo.sdd("brief spec").ok().out
    assert "scope widened" not in brief and "taken out" not in brief


def test_the_reviewers_hear_of_a_task_that_a_driven_agent_took_out(repo):
    play = Theatre(repo, tasks=2)
    cut = f"sed '/### Task 2/,$d' {PLAN} >$STAGE/cut && cp $STAGE/cut {PLAN}"
    play.script({"task-1.implementer.1": f"{cut} && write 'done = 1' && finish"})
    play.drive().ok()
    said = "task-2 (Part 2) was taken out of the plan, undone"
    assert said in play.seen("task-1.spec.1.brief") and said in play.seen("final.final.1.brief")
    assert said in notices(play, "--require-final")


def test_what_the_branch_adds_to_every_scope_is_an_addition_too(repo):
    from_the_start(repo, DENY_SCOPE_ADD)
    unhooked(repo, {".sdd-hooks.toml": '[scope]\nalways = ["*.py"]\n'})
    repo.complete(1, LOGIN | OTHER)
    assert "scope widened to *.py: the policy was revised" in repo.sdd("brief spec").ok().out
    repo.sdd("verify").refused("out-of-scope")
