"""`reviews = "before-merge"`: tasks go on while their reviews wait."""

import pytest

from driving import Theatre
from harness import PLAN
from moves import add_remote, from_the_start, push, statuses
from stages import copy_of

SHARED = "src/shared.py"
TWO_TASKS = "# Parts\n\n" + "".join(
    f"### Task {n}: Part {n}\n\n**Files:**\n- Modify: `{SHARED}`\n\n" for n in (1, 2)
)
LINES = "".join(f"v{n} = 0\n" for n in range(30))
PASSING = {"GIT_EDITOR": "sed -i 's/^Verdict:/Verdict: pass/'", "GIT_PAGER": "tee -a .git/paged"}


def change(repo, old, new):
    assert old in repo.read(SHARED)
    repo.work({SHARED: repo.read(SHARED).replace(old, new)})


def next_step(repo, **env):
    return repo.sdd("status --json", **env).ok().json["next"]


@pytest.fixture(scope="module")
def built(tmp_path_factory, seeded):
    repo = copy_of(seeded, tmp_path_factory.mktemp("first"))
    policy = 'reviews = "before-merge"\n'
    from_the_start(repo, {".sdd-hooks.toml": policy, PLAN: TWO_TASKS, SHARED: LINES})
    repo.sdd("start 1").ok()
    change(repo, "v2 = 0", "v2 = 1")
    both = copy_of(repo, tmp_path_factory.mktemp("both"))
    both.sdd("advance").ok()
    change(both, "v20 = 0\nv21 = 0\n", "v20 = 2\nnew = 2\nv21 = 0\n")
    both.sdd("advance").ok()
    return repo, both


@pytest.fixture
def first(built, tmp_path):
    return copy_of(built[0], tmp_path)


@pytest.fixture
def both(built, tmp_path):
    return copy_of(built[1], tmp_path)


@pytest.fixture
def rejected(both):
    both.sdd("review spec --task 1 --fail --finding wrong --as bo").ok()
    both.sdd("review both --task 2 --pass --as bo").ok()
    assert next_step(both) == "sdd-hooks start task-1"
    both.sdd("start 1").ok()
    return both


def test_a_person_is_sent_on_and_an_agent_to_the_review(first):
    assert next_step(first) == "sdd-hooks advance"
    assert next_step(first, CLAUDECODE="1").startswith("sdd-hooks review")
    assert "task-1 awaits its review" in first.sdd("advance").ok().out


def test_an_untested_task_cannot_be_left(first):
    first.write({SHARED: "untested = 1\n"})
    first.commit("feat: half", "-a", "--trailer", "Sdd-Wip: later").ok()
    first.sdd("advance").refused("untested")
    first.sdd("stop").ok()
    first.sdd("start 2").refused("untested")


def test_nor_can_one_that_has_undone_its_work(first):
    change(first, "v2 = 1", "v2 = 0")
    first.sdd("advance").refused("undelivered")


def test_what_only_a_record_will_carry_outlasts_advance(first):
    first.sdd("ask why").ok()
    first.sdd("advance").refused("blocked", "review-missing")
    first.sdd("answer because").ok()
    first.sdd("advance").ok()
    first.sdd("review both --task 1 --pass --as bo").ok()
    assert first.trailers()["Sdd-Answer"] == ["because"]


def test_landing_still_needs_every_review(both):
    both.sdd("verify").refused("review-missing")
    both.sdd("finish --merge").refused("review-missing")
    both.sdd("review final --pass --as bo").refused("review-missing")


def land(repo):
    base = repo.git("rev-parse", "main")
    repo.sdd("review --as bo", **PASSING).ok()
    repo.sdd("finish --merge").ok()
    repo.sdd(f"verify {base}..main --require-final").ok()


def test_a_late_fix_in_the_same_file_lapses_no_other_approval(rejected):
    change(rejected, "v2 = 1", "v2 = 3\nmore = 3")
    change(rejected, "v21 = 0", "v21 = 3")
    assert rejected.status("task-2") == "complete"
    land(rejected)


@pytest.mark.parametrize("edit", [("new = 2", "new = 3"), ("v20 = 2\n", "v20 = 2\nstop = 3\n")])
def test_one_that_changes_another_tasks_lines_does(rejected, edit):
    change(rejected, "v2 = 1", "v2 = 3\nmoves = 3\nthe = 3\nrest = 3")
    change(rejected, *edit)
    rejected.sdd("review both --task 1 --pass --as bo").ok()
    assert "task-2 has changed" in rejected.sdd("verify").refused("review-stale").err
    land(rejected)
    assert "Fixes of other tasks have changed its lines" in rejected.read(".git/paged")


def test_one_sitting_takes_in_every_task_and_the_final_review(both):
    said = both.sdd("review --as bo --json", **PASSING | {"GIT_PAGER": "true"}).ok().json
    assert [each["stage"] for each in said["reviews"]] == [*["spec", "quality"] * 2, "final"]
    both.sdd("verify --require-final").ok()


def test_an_empty_form_ends_the_sitting(both):
    editor = "sed -i '/token/{/task-1/a pass\n}'"
    both.sdd("review --as bo", GIT_EDITOR=editor, GIT_PAGER="true").ok()
    assert list(statuses(both).values()) == ["complete", "spec_review"]


def test_a_nit_needs_no_review_of_the_tasks_first(both):
    change(both, "v9 = 0", "v9 = 4")
    assert both.trailers()["Sdd-Task"] == ["final"]
    land(both)


BUTTONS = {
    "merge": "git merge -q --no-ff --no-verify -m merge feature",
    "rebase": "git cherry-pick main..feature",
    "squash": "git merge -q --squash feature && git log --reverse --format='* %B' ..feature "
    "| (echo 'Parts (#1)\n'; cat) | git commit -qn -F -",
}


@pytest.mark.parametrize("button", BUTTONS)
def test_tasks_that_a_forge_has_merged_show_as_complete(both, button, tmp_path):
    both.sh(f"git switch -q main && {BUTTONS[button]}").ok()
    clone = both.clone(tmp_path / "clone")
    assert list(statuses(clone).values()) == ["complete", "complete"]


def test_drive_still_reviews_as_it_goes(repo):
    play = Theatre(repo, 2, policy='reviews = "before-merge"')
    play.drive().ok()
    roles = [call.split(".")[1] for call in play.calls]
    assert roles == [*["implementer", "spec", "quality"] * 2, "final"]


def test_a_push_to_trunk_needs_the_reviews_and_one_of_the_branch_does_not(both):
    add_remote(both, "origin", "main")
    push(both, "origin", "feature").ok()
    assert push(both, "origin", "feature:main").rules == {"review-missing"}


def test_a_branch_that_has_landed_asks_for_no_review(first):
    first.git("branch", "-f", "main")
    assert (first.status(), next_step(first)) == ("complete", "sdd-hooks advance")
    first.sdd("advance").ok()
