"""What passes between an author, a reviewer in another clone, and a forge."""

import pytest

from harness import PLAN, Repo
from moves import LOGIN, add_remote, approve, from_the_start, on_trunk, push, unhooked

pytest_plugins = ["stages"]

LINES = "".join(f"v{n} = 0\n" for n in range(40))


def colleague(repo):
    repo.git("clone", "-q", "-b", "feature", "../origin.git", "../bo")
    clone = Repo(repo.path.parent / "bo", repo.env)
    clone.git("config", "user.email", "bo@example.com")
    return clone


def test_the_base_travels_with_the_branch_but_verify_does_not_go_by_it(repo):
    unhooked(repo, {"other.py": "x = 2\n"})
    repo.git("branch", "release/2")
    add_remote(repo, "origin", "main", "release/2")
    repo.sdd("start 1 --onto release/2").ok()
    repo.work(LOGIN)
    approve(repo)
    repo.sdd("skip 2 3 --reason later").ok()
    push(repo, "-u", "origin", "feature").ok()
    bo = colleague(repo)
    bo.sdd("review final --pass").ok()
    bo.sdd("verify origin/release/2 --require-final").ok()
    assert "no-task" in bo.sdd("verify").rules
    bo.git("rebase", "-q", "--onto", "origin/main", "origin/release/2")
    assert bo.status() == "complete"


def test_the_author_tests_a_conflict_and_the_reviewer_need_not(concluded):
    on_trunk(concluded, {"src/login.py": "x = 2\n"})
    add_remote(concluded, "origin", "main")
    concluded.sh("git merge main")
    unhooked(concluded, {"src/login.py": "x = 3\n"}, "Merge main")
    concluded.follow(concluded.sdd("finish").refused("review-stale").steps[0]).ok()
    step = concluded.sdd("status --json").ok().json["next"]
    assert step == "sdd-hooks run --publish"
    concluded.follow(step).ok()
    push(concluded, "-u", "origin", "feature").ok()
    bo = colleague(concluded)
    bo.sdd("review final --pass").ok()
    bo.sdd("verify --require-final").ok()


@pytest.mark.parametrize("is_left", [True, False])
def test_a_commit_after_the_last_task_is_a_fix_for_the_final_review(reviewed, is_left):
    reviewed.sdd("skip 2 3 --reason later").ok()
    reviewed.sdd("review final --pass --as cy").ok()
    if is_left:
        reviewed.sdd("advance").ok()
    reviewed.work({"src/login.py": "x = 2\n"})
    assert reviewed.trailers()["Sdd-Task"] == ["final"]
    reviewed.sdd("review final --pass --as cy").ok()
    reviewed.sdd("verify --require-final").ok()


def test_but_not_while_a_task_is_left_or_if_it_is_about_other_files(reviewed):
    reviewed.sdd("stop").ok()
    reviewed.write({"src/login.py": "x = 2\n"})
    reviewed.commit("fix: nit", "-a").refused("no-task")
    reviewed.sdd("skip 2 3 --reason later").ok()
    reviewed.write({"other.py": "x = 2\n"})
    reviewed.commit("fix: nit", "-a").refused("no-task")


def test_a_task_that_is_started_anew_after_the_final_review_keeps_its_commits(reviewed):
    reviewed.sdd("skip 2 3 --reason later").ok()
    reviewed.sdd("review final --pass --as cy").ok()
    reviewed.sdd("start 1").ok()
    reviewed.work({"src/login.py": "x = 2\n"})
    assert reviewed.trailers()["Sdd-Task"] == ["task-1"]


def squash(repo, onto, more="true"):
    message = "(echo 'Login (#1)\n'; git log --reverse --format='* %B' main..feature)"
    merge = f"git switch -qc {onto} main && git merge -q --squash feature && {more}"
    repo.sh(f"{merge} && {message} | git commit -qna -F -").ok()
    return repo.sdd(f"verify main..{onto}")


def test_a_squash_that_is_on_develop_is_not_checked_again(concluded):
    assert "already on develop, and its reviews were not" in squash(concluded, "develop").ok().out


def test_the_same_message_proves_nothing_elsewhere_or_of_other_content(concluded):
    squash(concluded, "topic").refused("no-task")
    squash(concluded, "develop", "echo more >>src/login.py").refused("no-task")


@pytest.mark.parametrize("is_draft", [False, True])
def test_a_pull_requests_text_does_as_well_unless_it_is_a_drafts(concluded, is_draft):
    concluded.sh("git switch -qc develop main && git merge -q --squash feature").ok()
    concluded.commit("feat: login").ok()
    said = concluded.trailers()
    keys = ["Sdd-Shipped"] if is_draft else ["Sdd-Squash", "Sdd-Shipped"]
    lines = "\n".join(f"{key}: {value}" for key in keys for value in said[key])
    concluded.commit(f"Login (#1)\n\n<!--\n\n{lines}\n\n-->", "--amend", "--no-verify").ok()
    assert concluded.sdd("verify main..develop").rules == ({"no-task"} if is_draft else set())


def test_nor_does_one_from_before_the_final_review(reviewed):
    reviewed.sdd("skip 2 3 --reason later").ok()
    squash(reviewed, "develop").refused("no-task")


@pytest.mark.parametrize("has_old_commits", [True, False])
def test_after_a_rebase_a_reviewer_is_shown_what_has_changed(repo, has_old_commits):
    plan = "### Task 1: Login\n\n**Files:**\n- Modify: `src/a.py`, `src/b.py`\n"
    from_the_start(repo, {PLAN: plan, "src/a.py": LINES, "src/b.py": "b = 0\n"})
    repo.sdd("start 1").ok()
    ours = LINES.replace("v2 = 0", "v2 = 1").replace("v38 = 0", "v38 = 1")
    repo.work({"src/a.py": ours, "src/b.py": "b = 1\n"})
    approve(repo)
    on_trunk(repo, {"src/a.py": LINES.replace("v2 = 0", "v2 = 5")})
    repo.git("rebase", "-q", "-X", "theirs", "main")
    if not has_old_commits:
        repo.sh("git reflog expire --expire=now --all && git gc -q --prune=now").ok()
    repo.test().ok()
    form = repo.sdd("review --as ana", GIT_EDITOR="cat", GIT_PAGER="true").refused("no-verdict").out
    assert form.startswith("Verdict:") and "-v2 = 5\n+v2 = 1" in form.partition(">8")[2]
    assert "+b = 1" not in form and ("+v38 = 1" in form) != has_old_commits


def test_people_are_told_their_own_steps_and_agents_theirs(repo):
    assert "brief" not in repo.sdd("start 1").ok().out
    assert "next: sdd-hooks brief implementer" in repo.sdd("status", CLAUDECODE="1").out
    repo.work(LOGIN)
    assert repo.sdd("status").out.endswith('reviewer\nnext: sdd-hooks review --agent "<agent>"\n')
    assert repo.sdd("status", SDD_ACTOR="bo").out.endswith("next: sdd-hooks review\n")
    add_remote(repo, "origin", "main")
    assert repo.sdd("status").out.endswith("next: git push -u origin HEAD\n")


def test_a_step_that_is_not_plain_says_what_it_does(unreviewed):
    unreviewed.write({"other.py": "x = 2\n"})
    said = unreviewed.commit("feat: more", "-a").refused("out-of-scope").err
    assert "Your edits stay on disk\n  next: git add -u && git reset" in said
