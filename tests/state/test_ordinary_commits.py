"""Reverts, releases, squashes and hotfixes."""

import textwrap

import pytest

from moves import LOGIN, add_remote, from_the_start, notices, on_trunk, push, statuses, unhooked

pytest_plugins = ["stages"]

HOTFIX = "fix: x\n\nSdd-No-Task: urgent"
SHIPPED = {"Login": "complete", "Logout": "skipped", "Sessions": "skipped"}


def test_only_an_exact_revert_needs_no_task(repo):
    repo.git("switch", "-q", "main")
    unhooked(repo, {"other.py": "x = 2\n"})
    add_remote(repo, "origin", "main")
    repo.git("revert", "--no-commit", "HEAD")
    repo.write({"other.py": "x = 3\n"})
    repo.commit("revert: x", "-a").refused("no-task")
    repo.write({"other.py": "x = 1\n"})
    repo.commit("revert: x", "-a").ok()
    assert "is an exact revert of commit" in notices(repo)[0]
    push(repo, "origin", "main").ok()


def test_what_was_merged_here_can_be_reverted_before_the_push(concluded):
    repo = concluded
    add_remote(repo, "origin", "main")
    repo.sdd("finish --merge").ok()
    repo.git("revert", "--no-edit", ":/feat: work")
    push(repo, "origin", "main").ok()


def test_a_release_in_mid_task_is_not_the_tasks(repo):
    from_the_start(repo, {"VERSION": "1.0.0\n"})
    repo.complete("1", LOGIN)
    repo.write({"CHANGELOG.md": "# 1.1.0\n", "VERSION": "1.1.0\n"})
    repo.git("add", "CHANGELOG.md")
    repo.commit().refused("out-of-scope")
    repo.commit("1.1.0", "-a").ok()
    assert repo.trailers() == {}
    repo.sdd("advance").ok()
    assert "is a release" in notices(repo)[0]


def test_reverts_of_reverts_bring_in_no_stray(repo):
    stray = unhooked(repo, {"other.py": "x = 2\n"})
    repo.sh("git revert --no-edit HEAD && git revert --no-edit HEAD").ok()
    assert stray in repo.sdd("verify").refused("no-task").err


def test_a_hotfix_may_change_a_tasks_file_but_not_create_it(repo):
    repo.write(LOGIN)
    repo.git("add", "-A")
    refusal = repo.commit(HOTFIX).refused("no-task")
    assert "src/login.py (task-1)" in refusal.err and "Sdd-No-Task" not in "".join(refusal.steps)
    repo.commit(HOTFIX, "--no-verify").ok()
    repo.sdd("verify").refused("no-task")
    repo.git("branch", "-f", "main")
    repo.write({"src/login.py": "x = 2\n"})
    repo.commit(HOTFIX, "-a").ok()
    assert any("changes what a task declares: src/login.py" in each for each in notices(repo))


def test_a_squash_needs_no_task_only_if_it_is_of_a_verified_branch(concluded):
    repo = concluded
    add_remote(repo, "origin", "main")
    repo.git("switch", "-q", "main")
    repo.git("merge", "--squash", ":/feat: work")
    repo.commit().refused("review-missing")
    repo.sh("git reset -q --hard && git merge --squash feature").ok()
    repo.write({"other.py": "x = 2\n"})
    repo.commit("feat: more", "-a").refused("no-task")
    repo.git("checkout", "other.py")
    repo.commit().ok()
    assert "is the squash of a verified branch" in notices(repo)[0]
    push(repo, "origin", "main").ok()
    assert statuses(repo) == SHIPPED


@pytest.mark.parametrize("body", ["git's own", "the pull request's text"])
def test_tasks_that_a_forge_squashed_are_not_to_do(concluded, tmp_path, body):
    flags = ["--no-edit"]
    if body != "git's own":
        lines = concluded.sdd("finish --pr --json").ok().json["body"].splitlines()
        flags = ["-m", "\r\n".join(textwrap.fill(line, 50) for line in ["Auth (#1)", "", *lines])]
    forge = concluded.clone(tmp_path / "forge", "--branch=main")
    forge.git("merge", "--squash", "origin/feature")
    forge.git("commit", "--cleanup=verbatim", *flags)
    clone = forge.clone(tmp_path / "clone")
    clone.git("switch", "-qc", "next")
    assert statuses(clone) == SHIPPED


def test_the_hook_knows_that_a_reverted_task_has_not_landed(repo):
    repo.complete(1, LOGIN)
    repo.sdd("advance").ok()
    work = repo.git("log", "-1", "--format=%H", "--", *LOGIN)
    repo.git("-c", "core.hooksPath=/dev/null", "revert", "--no-edit", work)
    repo.write({"src/logout.py": "x = 2\n"})
    repo.git("add", "src/logout.py")
    repo.test().ok()
    assert "src/login.py: belongs to task-1" in repo.commit().refused("out-of-scope").err


def test_an_edit_in_a_merge_is_a_notice_where_no_plan_is_under_way(repo):
    from_the_start(repo, {".sdd-hooks.toml": 'require_task = "during-plan"\n'})
    on_trunk(repo, {"other.py": "x = 2\n"})
    repo.git("merge", "--no-ff", "--no-commit", "main")
    repo.write({"hidden.py": "x = 3\n"})
    repo.git("add", "hidden.py")
    repo.git("commit", "--no-edit")
    (notice,) = notices(repo)
    assert notice.endswith("no plan was under way. It differs from git's own merge in hidden.py")


def test_a_stray_is_offered_to_the_task_that_is_unfinished(repo):
    repo.sdd("start task-1").ok()
    repo.work(LOGIN)
    repo.sdd("stop").ok()
    unhooked(repo, {"src/login.py": "x = 9\n"})
    refusals = repo.sdd("advance --json").json["refusals"]
    (way, *_) = next(each["next"] for each in refusals if each["rule"] == "no-task")
    assert way.startswith("sdd-hooks start task-1 --base ")
    assert repo.sdd("status --json").ok().json["next"] == way
    repo.follow(way).ok()
