"""Rebases, merges, reverts, worktrees and clones: no approval outlives its code, or jams."""

import hashlib
import re

import pytest

from harness import PLAN, PLAN_TEXT, Repo

LINES = "".join(f"line{number} = 0\n" for number in range(12))
LOGIN = {"src/login.py": "one = 1\n"}
LOGOUT = {"src/logout.py": "two = 2\n"}


def on_trunk(repo, files):
    """Someone else's commit lands on main."""
    branch = repo.git("branch", "--show-current")
    repo.git("checkout", "-q", "main")
    unhooked(repo, files, "upstream")
    repo.git("checkout", "-q", branch)


def unhooked(repo, files, message="quick"):
    repo.write(files)
    repo.git("add", "--", *files)
    repo.commit(message, "--no-verify").ok()


def changed(line, value):
    return {"src/login.py": LINES.replace(f"line{line} = 0", f"line{line} = {value}")}


@pytest.fixture
def shared_file(repo):
    on_trunk(repo, {"src/login.py": LINES})
    repo.git("merge", "-q", "main")
    return repo


@pytest.mark.parametrize("catch_up", ["rebase main", "merge --no-edit main"])
def test_catching_up_with_trunk_keeps_approvals(shared_file, catch_up):
    repo = shared_file
    repo.complete("task-1", changed(9, 1))
    on_trunk(repo, {"src/login.py": f"first = 1\n{LINES}", "upstream.py": "\n"})
    repo.git(*catch_up.split())
    assert repo.status() == "complete"
    repo.sdd("verify").ok()
    repo.sdd("advance").ok()


@pytest.mark.parametrize("catch_up", ["rebase main", "merge --no-edit main"])
def test_trunk_arriving_in_mid_task_is_not_the_tasks(repo, catch_up):
    repo.complete("task-1", LOGIN)
    repo.sdd("advance").ok()
    repo.work(LOGOUT)
    on_trunk(repo, {"upstream.py": "\n"})
    repo.git(*catch_up.split())
    repo.work({"src/logout.py": "two = 22\n"})
    assert repo.sdd("report --json").json["files_changed"] == ["src/logout.py"]
    repo.sdd("review both --pass --as ana").ok()
    repo.git("rebase", "-f", "main")
    assert repo.status("task-2") == "complete"
    repo.sdd("verify").ok()


def test_a_pull_on_trunk_itself_is_not_the_tasks(repo, tmp_path):
    repo.git("checkout", "-q", "main")
    clone = repo.clone(tmp_path / "clone")
    clone.sdd("install --native").ok()
    clone.sdd("start task-1").ok()
    unhooked(repo, {"upstream.py": "\n"})
    clone.git("pull", "-q", "--rebase")
    clone.work(LOGIN)
    clone.sdd("review both --pass --as ana").ok()
    clone.sdd("advance").ok()


def test_a_conflict_lapses_the_approval_until_run_and_review(shared_file):
    repo = shared_file
    repo.complete("task-1", changed(5, 1))
    on_trunk(repo, changed(5, 2))
    assert repo.sh("git rebase main").code
    assert repo.sdd("review spec --pass --as ana").code == 3
    repo.write(changed(5, 3))
    repo.sh("git add -A && git rebase --continue", GIT_EDITOR="true").ok()
    assert repo.status() == "spec_review"
    repo.sdd("verify").refused("review-stale", "untested")
    repo.sdd("review both --pass --as ana").refused("untested")
    repo.test().ok()
    repo.sdd("review both --pass --as ana").ok()
    repo.sdd("verify").ok()


def test_a_fixup_is_approved_only_if_it_was_reviewed(repo):
    repo.complete("task-1", LOGIN)
    repo.write({"src/login.py": "one = 11\n"})
    repo.git("commit", "-qa", "--fixup", "HEAD~")
    repo.git("branch", "unsquashed")
    repo.git("rebase", "-i", "--autosquash", "main", GIT_EDITOR="true")
    assert repo.status() == "spec_review"
    repo.git("reset", "--hard", "unsquashed")
    repo.test().ok()
    repo.sdd("review both --pass --as ana").ok()
    repo.git("rebase", "-i", "--autosquash", "main", GIT_EDITOR="true")
    assert repo.status() == "complete"
    repo.sdd("verify").ok()


def test_two_tasks_that_lapse_at_once_can_each_be_taken_up(repo):
    repo.complete("task-1", LOGIN)
    repo.sdd("advance").ok()
    repo.work(LOGOUT)
    repo.write({"src/login.py": "one = 11\n"})
    repo.git("commit", "-qan", "--fixup", "HEAD~2")
    repo.git("rebase", "-i", "--autosquash", "main", GIT_EDITOR="true")
    repo.follow(repo.sdd("start task-1").refused("task-open").steps[0]).ok()
    repo.sdd("start task-1").ok()
    repo.test().ok()
    for task in ("task-1", "task-2"):
        repo.sdd(f"review both --pass --task {task} --as ana").ok()
    repo.sdd("verify").ok()


@pytest.mark.parametrize("editor", ["sed -i.bak 1s/do/make/", "echo 'feat: make task-1' >"])
def test_rewording_an_earlier_task_leaves_it_that_tasks(repo, editor):
    repo.complete("task-1", LOGIN)
    repo.sdd("advance").ok()
    sequence = "sed -i.bak 1s/pick/reword/"
    repo.git("rebase", "-i", "main", GIT_SEQUENCE_EDITOR=sequence, GIT_EDITOR=editor)
    assert repo.git("log", "-1", "--format=%s", "HEAD~") == "feat: make task-1"
    assert repo.trailers("HEAD~")["Sdd-Task"] == ["task-1"]
    repo.work(LOGOUT)
    assert repo.status() == "complete"


def test_an_unhooked_stray_stops_everything_until_it_is_taken_out(repo):
    repo.sdd("start task-1").ok()
    unhooked(repo, LOGIN | {"junk.txt": "x\n"})
    repo.test().ok()
    repo.sdd("advance").refused("no-task", "review-missing")
    repo.sdd("verify").refused("no-task")
    repo.follow(repo.sdd("review both --pass --as ana").refused("out-of-scope").steps[0]).ok()
    assert repo.read("junk.txt") == "x\n"
    repo.sh("rm junk.txt").ok()
    repo.test().ok()
    repo.sdd("review both --pass --as ana").ok()
    repo.sdd("verify").ok()


def test_an_unhooked_commit_in_scope_is_adopted_after_a_run(repo):
    repo.sdd("start task-1").ok()
    unhooked(repo, LOGIN, "feat: login\n\nSdd-Task: task-1")
    repo.sdd("review both --pass --as ana").refused("untested")
    repo.test().ok()
    repo.sdd("review both --pass").refused("self-review")
    repo.sdd("review both --pass --as ana").ok()
    assert "feat: login" in repo.trailers()["Sdd-Adopts"][0]
    on_trunk(repo, {"upstream.py": "\n"})
    repo.git("rebase", "main")
    assert "adopted" in repo.sdd("verify").ok().out


def test_weakening_the_policy_without_hooks_is_the_tasks_doing(repo):
    repo.sdd("start task-1").ok()
    unhooked(repo, {".sdd-hooks.toml": "allow_self_review = true\n"})
    repo.test().ok()
    repo.sdd("review both --pass --as ana").refused("out-of-scope")


def test_work_begun_too_early_is_adopted_with_base(repo):
    unhooked(repo, LOGIN)
    steps = repo.sdd("verify").refused("no-task").steps
    repo.follow(steps[0].replace("<task>", "task-1")).ok()
    repo.test().ok()
    repo.sdd("review both --pass --as ana").ok()
    assert repo.sdd("report --json").json["files_changed"] == ["src/login.py"]
    repo.sdd("verify").ok()


@pytest.mark.parametrize("way_out", [0, 1], ids=["adopted", "excused"])
def test_a_revert_needs_adopting_or_excusing(repo, way_out):
    repo.complete("task-1", LOGIN)
    repo.git("revert", "--no-edit", "HEAD~")
    repo.sdd("verify").refused("no-task")
    repo.follow(repo.sdd("advance").refused("no-task").steps[way_out]).ok()
    assert repo.status() == ("complete" if way_out else "skipped")
    on_trunk(repo, {"upstream.py": "\n"})
    repo.git("rebase", "main")
    repo.sdd("verify").ok()
    repo.sdd("advance").ok()


def test_an_excuse_is_for_one_diff(repo):
    unhooked(repo, {"other.py": "x = 2\n"})
    repo.sdd("resolve --commit HEAD --reason urgent").ok()
    assert "urgent" in repo.sdd("verify").ok().out
    repo.write({"other.py": "x = 3\n"})
    repo.git("commit", "-qan", "--fixup", "HEAD~")
    repo.git("rebase", "-i", "--autosquash", "main", GIT_EDITOR="true")
    repo.sdd("verify").refused("no-task")


def test_a_rejection_outlives_its_record(repo):
    repo.sdd("start task-1").ok()
    repo.work(LOGIN)
    repo.sdd("review spec --fail --as ana --finding wrong").ok()
    repo.git("reset", "--soft", "main")
    repo.commit().ok()
    repo.sdd("review spec --pass --as bo").refused("unfixed")
    repo.sdd("review spec --fail --as ana --finding 'still wrong'").ok()
    assert "still wrong" in repo.sdd("status --short").out
    repo.write({"src/login.py": "one = 11\n"})
    repo.test().ok()
    repo.follow(repo.sh("git commit -a --amend --no-edit").refused("bad-trailer").steps[0]).ok()
    repo.sdd("review spec --pass --as ana").ok()
    assert repo.tasks()["task-1"]["spec_review_cycles"] == 2


def test_edits_hidden_in_a_merge_need_the_final_review(repo):
    repo.complete("task-1", LOGIN)
    repo.sdd("skip 2 3 --reason later").ok()
    on_trunk(repo, {"upstream.py": "\n"})
    repo.sh("git merge --no-commit main && echo evil > other.py && git commit -qam merge").ok()
    repo.sdd("verify --allow-open").ok()
    refusal = repo.sdd("verify").refused("unreviewed-merge")
    assert "other.py" in refusal.err
    repo.sdd("review final --pass --as cy").refused("untested")
    for step in refusal.steps:
        repo.follow(step).ok()
        repo.sdd("verify").ok()
        repo.git("reset", "HEAD~")


def test_two_worktrees_run_two_tasks_and_merge_back(repo, tmp_path):
    repo.git("worktree", "add", "-qb", "side", str(tmp_path / "side"))
    side = Repo(tmp_path / "side", repo.env)
    side.sdd("start task-2").ok()
    repo.write({"other.py": "x = 2\n"})
    assert str(side.path) in repo.commit("feat: x", "-a").refused("no-task").err
    repo.git("checkout", "other.py")
    repo.complete("task-1", LOGIN)
    side.complete("task-2", LOGOUT)
    repo.git("merge", "--no-edit", "side")
    assert [task["status"] for task in repo.tasks().values()] == ["complete", "complete", "pending"]
    assert repo.sdd("advance --json").ok().json["current"] == "task-3"
    repo.sdd("verify").ok()


@pytest.mark.parametrize("elsewhere", ["--detach", "-b hotfix"])
def test_a_task_stays_on_its_branch(repo, elsewhere):
    repo.sdd("start task-1").ok()
    repo.work(LOGIN)
    before = repo.sdd("status --json").json
    repo.sh(f"git checkout -q {elsewhere} main && echo 'x = 2' > other.py").ok()
    assert "task-1 is started on branch feature" in repo.commit("fix", "-a").refused("no-task").err
    repo.commit("fix: urgent\n\nSdd-No-Task: production is down", "-a").ok()
    repo.git("checkout", "-q", "feature")
    assert repo.sdd("status --json").json == before


@pytest.mark.parametrize(
    "landing",
    [
        "git merge --squash feature && git log --reverse --format=%B ..feature | git commit -qnF -",
        "git switch -qd feature && git rebase -qf --no-keep-empty main && git switch -qC main",
    ],
    ids=["squash", "rebase-merge"],
)
def test_after_the_forge_lands_a_branch_the_next_task_starts_clean(repo, tmp_path, landing):
    repo.complete("task-1", LOGIN)
    repo.complete("task-2", LOGOUT)
    repo.sh(f"git checkout -q main && {landing}").ok()
    clone = repo.clone(tmp_path / "clone")
    clone.git("checkout", "-qb", "next")
    clone.sdd("install --native").ok()
    assert clone.status("task-2") == ("complete" if "squash" in landing else "spec_review")
    clone.complete("task-3", {"src/session.py": "\n"})
    assert [task["task_id"] for task in clone.sdd("verify --json").ok().json["tasks"]] == ["task-3"]
    clone.sdd("skip 1 2 --reason landed").ok()
    clone.sdd("review final --pass --as cy").ok()
    clone.sdd("verify --require-final").ok()
    repo.sh("git checkout -q feature && git rebase -q main").ok()
    assert "already landed" in repo.sdd("verify").ok().out


def test_a_reviewer_in_another_clone(repo, tmp_path):
    repo.sdd("start task-1").ok()
    repo.work(LOGIN)
    theirs = repo.clone(tmp_path / "theirs")
    theirs.sdd("verify").refused("review-missing")
    theirs.sdd("review both --pass --as ana").ok()
    repo.git("pull", "-q", str(theirs.path), "feature")
    repo.sdd("advance").ok()


def test_a_tick_between_two_commits_changes_no_fingerprint(repo):
    repo.sdd("start task-1").ok()
    repo.work(LOGIN)
    repo.write({PLAN: PLAN_TEXT.replace("[ ]", "[x]", 1)})
    repo.commit("docs: tick", "-a").ok()
    repo.work({"src/login.py": "one = 11\n"})
    patch = repo.sh("git diff-tree -r -p -U1 --diff-algorithm=patience main HEAD -- src").out
    plain = re.sub(r"(?m)^@@ .*", "@@", re.sub(r"(?m)^index .*\n", "", patch))
    assert repo.trailers()["Sdd-Diff"] == [f"v1:{hashlib.sha256(plain.encode()).hexdigest()}"]


def test_a_file_too_large_to_diff_is_still_bound(repo):
    repo.complete("task-1", {"src/login.py": b"#" * (9 << 20)})
    repo.write({"src/login.py": b"#" * (9 << 20) + b"!"})
    repo.commit("x\n\nSdd-Wip: bigger", "-a").ok()
    assert repo.status() == "spec_review"


def test_work_begun_on_an_unpushed_trunk_has_not_landed(repo, tmp_path):
    repo.git("checkout", "-q", "main")
    clone = repo.clone(tmp_path / "clone")
    clone.sdd("install --native").ok()
    clone.sdd("start task-1").ok()
    clone.work(LOGIN)
    unhooked(clone, {"junk.txt": "x\n"})
    clone.git("switch", "-qc", "topic")
    clone.sdd("advance").refused("review-missing", "no-task")
    clone.sdd("verify").refused("review-missing", "no-task")
    clone.sh("git push origin topic").refused("no-task")


def test_a_task_whose_code_was_dropped_is_to_do_again(repo):
    repo.complete("task-1", LOGIN)
    repo.sdd("skip 2 3 --reason later").ok()
    repo.sdd("stop").ok()
    repo.git("rebase", "--onto", "main", "HEAD~3")
    assert repo.status() == "pending"
    repo.sdd("review final --pass --as cy").refused("task-open")


def test_one_tasks_waiver_is_not_anothers(repo):
    repo.sdd("start task-1").ok()
    repo.write(LOGIN)
    repo.sh("git add -A && git commit -qm x -m 'Sdd-Wip: later' && git switch -qc side main").ok()
    repo.sdd("start task-2").ok()
    repo.git("merge", "feature")
    repo.sdd("run --no-tests 'a stub'").ok()
    waive = repo.sdd("review both --pass --task 1 --as ana").refused("untested").steps[-1]
    repo.follow(waive).ok()
    repo.sdd("review both --pass --task 1 --as ana").ok()
    assert repo.trailers()["Sdd-No-Tests"] == ["a reason"]


def test_a_renamed_branch_keeps_its_task_and_a_reused_name_does_not_keep_its_plan(repo):
    repo.sdd("start task-1").ok()
    repo.git("branch", "-m", "login")
    repo.work(LOGIN)
    repo.sdd("review both --pass --as ana").ok()
    repo.sh("git branch -f main && git checkout -q main && git checkout -qB login").ok()
    repo.write({"docs/plans/billing.md": PLAN_TEXT.replace("Log", "Bill").replace("Auth", "Pay")})
    assert repo.sdd("start 1 --json").ok().json["plan"] == "docs/plans/billing.md"
