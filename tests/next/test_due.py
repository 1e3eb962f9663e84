"""The first way out is the honest one, it works as printed, and it clears its cause."""

from harness import PLAN
from moves import (
    LOGIN,
    LOGOUT,
    add_remote,
    approve,
    follow,
    from_the_start,
    on_trunk,
    statuses,
    unhooked,
)

pytest_plugins = ["stages"]

VENDORED = {f"vendor/module_{number}.py": "x = 1\n" for number in range(200)}


def committed(repo):
    return repo.git("diff", "--name-only", "main", "HEAD").splitlines()


def test_the_commit_that_status_suggests_takes_the_new_test_along(repo):
    repo.sdd("start 1").ok()
    repo.write(LOGIN | {"tests/test_flow.py": "import src.login\n"})
    repo.test().ok()
    follow(repo, repo.sdd("status --json").ok().json["next"]).ok()
    assert committed(repo) == ["src/login.py", "tests/test_flow.py"]


def test_a_review_before_the_commit_is_sent_to_commit_and_not_to_stash(repo):
    repo.sdd("start 1").ok()
    repo.write(LOGIN)
    repo.test().ok()
    follow(repo, repo.sdd("review spec --pass --as ana").refused("untested").steps[0]).ok()
    assert (committed(repo), repo.git("stash", "list")) == (["src/login.py"], "")
    approve(repo)


def test_the_work_of_a_task_that_names_no_file_is_not_stashed_either(repo):
    from_the_start(repo, {PLAN: "### Task 1: Login\n\nLet people in.\n"})
    repo.sdd("start 1").ok()
    repo.write(LOGIN)
    follow(repo, repo.sdd("review spec --pass --as ana").refused("untested").steps[0]).ok()
    assert (committed(repo), repo.git("stash", "list")) == (["src/login.py"], "")


def test_the_next_tasks_file_is_sent_to_the_review_that_is_due(unreviewed):
    unreviewed.write(LOGOUT)
    unreviewed.git("add", "src")
    step = unreviewed.commit().refused("out-of-scope").steps[0]
    assert "review" in step
    follow(unreviewed, step).ok()
    assert list(statuses(unreviewed).values()) == ["complete", "in_progress", "pending"]
    unreviewed.sdd("hook pre-commit").ok()


def test_finish_sends_an_edit_of_the_branchs_file_to_commit(concluded):
    concluded.write({"src/login.py": "x = 2\n"})
    follow(concluded, concluded.sdd("finish --merge").refused("uncommitted").steps[0]).ok()
    assert concluded.git("show", "HEAD:src/login.py") == "x = 2"
    assert concluded.sdd("status --json").ok().json["final_review"] == "stale"


def test_one_short_line_unstages_a_long_list_and_keeps_the_tasks_file(repo):
    repo.sdd("start 1").ok()
    repo.write(LOGIN | VENDORED)
    repo.git("add", "-A")
    refusal = repo.sdd("hook pre-commit").refused("out-of-scope")
    assert "and 180 more" in refusal.text and len(refusal.steps[0]) < 100
    follow(repo, refusal.steps[0]).ok()
    assert repo.git("status", "--porcelain").splitlines() == ["A  src/login.py", "?? vendor/"]


def test_a_long_list_of_uncommitted_files_is_cut_in_the_way_out_too(repo):
    repo.sdd("start 1").ok()
    unhooked(repo, LOGIN)
    repo.write({f"src/{path}": text for path, text in VENDORED.items()})
    repo.write({"src/login.py": "x = 2\n"})
    refusal = repo.sdd("review spec --pass --as ana").refused("untested")
    assert max(map(len, refusal.steps)) < 400
    follow(repo, refusal.steps[0]).ok()
    assert (repo.git("status", "--porcelain"), repo.read("src/login.py")) == ("", "x = 2\n")


def test_one_line_excuses_a_long_list_of_commits(repo):
    repo.sh("for n in $(seq 25); do echo $n > other.py; git commit -qnam $n; done").ok()
    refusal = repo.sdd("verify").refused("no-task")
    assert refusal.text.endswith("and 15 more of no-task\n")
    follow(repo, refusal.steps[-1]).ok()
    repo.sdd("verify").ok()


def test_a_refused_commit_of_all_is_left_with_the_tasks_own_change_staged(unreviewed):
    unreviewed.write({"src/login.py": "x = 2\n", "other.py": "x = 2\n"})
    refusal = unreviewed.commit("feat: more", "-a").refused("out-of-scope")
    assert "without -a" in refusal.err
    follow(unreviewed, refusal.steps[0]).ok()
    assert unreviewed.git("diff", "--cached", "--name-only") == "src/login.py"
    assert unreviewed.git("diff", "--name-only") == "other.py"


def test_status_does_not_suggest_finish_while_an_edit_keeps_the_suite_from_running(concluded):
    on_trunk(concluded, {"other.py": "x = 2\n"})
    concluded.git("rebase", "-q", "main")
    concluded.write({"src/login.py": "x = 2\n"})
    way_out = concluded.sdd("finish").refused("untested").steps[0]
    assert concluded.sdd("status --json").ok().json["next"] == way_out


def test_status_asks_for_a_run_on_an_edited_merge_before_the_final_review(concluded):
    concluded.sdd("start final").ok()
    on_trunk(concluded, {"other.py": "x = 2\n"})
    concluded.git("merge", "-q", "--no-commit", "main")
    unhooked(concluded, {"src/login.py": "x = 2\n"}, "Merge main")
    way_out = concluded.sdd("review final --pass --as cy").refused("untested").steps[0]
    assert concluded.sdd("status --json").ok().json["next"] == way_out


def test_a_run_is_published_though_an_earlier_task_is_out_of_scope(reviewed):
    add_remote(reviewed, "origin", "main")
    reviewed.sdd("advance").ok()
    reviewed.write(LOGOUT | {"other.py": "x = 2\n"})
    reviewed.sh("git add other.py && git commit -qn --fixup HEAD^ && git add -A").ok()
    reviewed.sh("git rebase -qi --autosquash --autostash main", GIT_EDITOR="true").ok()
    reviewed.git("add", "-A")
    reviewed.commit("feat: half", "--trailer", "Sdd-Wip: later").ok()
    reviewed.test().ok()
    step = reviewed.sdd("status --json").ok().json["next"]
    assert step == "sdd-hooks run --publish"
    follow(reviewed, step).ok()
    assert reviewed.trailers()["Sdd-Task"] == ["task-2"]


def test_no_line_resets_a_stray_file_that_later_work_has_changed(repo):
    repo.sdd("start 1").ok()
    unhooked(repo, LOGIN | LOGOUT | {"other.py": "x = 2\n"})
    on_trunk(repo, {"other.py": "x = 3\n"})
    repo.git("merge", "-q", "--no-edit", "-X", "theirs", "main")
    refusal = repo.sdd("review spec --pass --as ana").refused("out-of-scope", "untested")
    assert "only a rebase" in refusal.err and "git reset" not in refusal.err


def test_the_next_tasks_file_is_not_sent_to_a_review_that_lacks_a_run(unreviewed):
    unreviewed.write({"src/login.py": "x = 2\n"})
    unreviewed.commit("feat: half", "-a", "--trailer", "Sdd-Wip: later").ok()
    unreviewed.write(LOGOUT)
    unreviewed.git("add", "src")
    follow(unreviewed, unreviewed.commit().refused("out-of-scope").steps[0]).ok()
    assert unreviewed.git("status", "--porcelain") == "?? src/logout.py"


def test_a_commit_that_is_out_of_scope_is_not_sent_to_a_review_to_be_adopted(reviewed):
    unhooked(reviewed, {"other.py": "x = 2\n"})
    follow(reviewed, reviewed.sdd("advance").refused("no-task").steps[0]).ok()
    assert committed(reviewed) == ["src/login.py"]


def test_a_task_whose_code_was_dropped_cannot_be_approved_again(reviewed):
    reviewed.sdd("stop").ok()
    reviewed.git("rebase", "-q", "--onto", "main", "HEAD^")
    reviewed.test().ok()
    refusal = reviewed.sdd("review both --task 1 --pass --as ana").refused("undelivered")
    follow(reviewed, refusal.steps[0]).ok()
    assert reviewed.sdd("status --json").ok().json["current"] == "task-1"
