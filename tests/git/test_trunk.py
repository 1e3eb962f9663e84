"""What has landed, and what a branch is based on."""

import pytest

from moves import (
    LOGIN,
    add_remote,
    approve,
    conclude,
    current_branch,
    follow,
    notices,
    on_trunk,
    push,
    unhooked,
)

pytest_plugins = ["stages"]

OTHER = {"other.py": "x = 2\n"}


def publish_branch(repo, name, files=OTHER):
    """Make a long-lived branch with a commit of no task, and return that commit."""
    repo.git("switch", "-qc", name, "main")
    commit = unhooked(repo, files)
    add_remote(repo, "origin", "main", name)
    return commit


def base_of(repo):
    return repo.sdd("verify --json --allow-open").ok().json["range"].partition("..")[0]


def test_another_remotes_main_has_not_landed(repo):
    add_remote(repo, "origin", "main")
    repo.git("switch", "-q", "main")
    unhooked(repo, OTHER)
    add_remote(repo, "fork", "main")
    repo.sdd("verify").refused("no-task")
    push(repo, "origin", "main").refused("no-task")


def test_trunks_upstream_counts_until_another_remote_is_pushed_to(repo):
    add_remote(repo, "origin", "main")
    repo.git("switch", "-q", "main")
    landed = unhooked(repo, OTHER)
    add_remote(repo, "upstream", "-u", "main")
    repo.git("switch", "-qC", "feature")
    assert base_of(repo) == landed
    push(repo, "origin", "main").refused("no-task")


def test_checking_out_a_forks_main_does_not_land_it(repo):
    add_remote(repo, "origin", "main")
    unhooked(repo, OTHER)
    add_remote(repo, "fork", "feature:main")
    repo.git("switch", "-qc", "contribution", "fork/main")
    said = "the base is fork/main, whose commits are not judged, though origin/main lacks some"
    assert notices(repo)[0] == said
    assert repo.sdd("status --json").ok().json["notices"] == [said]
    push(repo, "origin", "HEAD:main").refused("no-task")
    repo.complete(1, LOGIN)
    conclude(repo)
    follow(repo, repo.sdd("finish --merge").refused("no-task").steps[0]).ok()
    repo.sdd("verify").refused("no-task")


def test_a_trunk_that_names_itself_in_its_published_policy(repo):
    develop = publish_branch(repo, "develop", OTHER | {".sdd-hooks.toml": 'trunk = "develop"\n'})
    repo.git("remote", "set-head", "origin", "main")
    repo.git("switch", "-qc", "fix")
    repo.complete(1, LOGIN)
    assert repo.sdd("verify --json").ok().json["range"].startswith(develop)
    push(repo, "origin", "fix").ok()


@pytest.mark.parametrize("name", ["develop", "release/1.2", "v2"])
def test_the_upstream_is_the_base_even_after_it_is_replaced(repo, name):
    base = publish_branch(repo, name)
    repo.git("switch", "-qc", "fix", f"origin/{name}")
    assert base_of(repo) == base
    repo.sdd("start 1").ok()
    repo.git("push", "-qu", "--no-verify", "origin", "fix")
    assert base_of(repo) == base


def test_a_branchs_own_published_copy_is_no_base(unreviewed):
    add_remote(unreviewed, "origin", "main")
    unreviewed.git("push", "-qu", "--no-verify", "origin", "feature:under-another-name")
    unreviewed.sdd("verify").refused("review-missing")


def test_onto_holds_through_push_and_finish(repo):
    base, main = publish_branch(repo, "release/1"), repo.git("rev-parse", "main")
    repo.git("switch", "-qc", "fix")
    repo.sdd("verify").refused("no-task")
    repo.sdd("start 1 --onto release/1").ok()
    repo.work(LOGIN)
    push(repo, "origin", "fix:release/1").refused("review-missing")
    approve(repo)
    conclude(repo)
    repo.git("branch", "-m", "renamed")
    assert base_of(repo) == base
    push(repo, "origin", "renamed:main").refused("no-task")
    assert "gh pr create --base release/1 " in repo.sdd("finish --pr").ok().text
    repo.sdd("finish --merge").ok()
    assert (current_branch(repo), repo.git("rev-parse", "main")) == ("release/1", main)
    push(repo, "origin", "release/1").ok()
    assert repo.git("show", "origin/release/1:src/login.py") == "x = 1"


def test_nothing_is_left_after_merging_into_a_release_branch(repo):
    publish_branch(repo, "release/1")
    repo.git("switch", "-qc", "fix")
    repo.complete("1 --onto release/1", LOGIN)
    conclude(repo)
    repo.sdd("finish --merge").ok()
    repo.git("branch", "-d", "fix")
    status = repo.sdd("status --json").ok().json
    assert (status["next"], status["notices"]) == (None, [])


@pytest.mark.parametrize("name", ["nowhere", "feature"])
def test_onto_needs_another_branch(repo, name):
    result = repo.sdd(f"start 1 --onto {name}")
    assert (result.code, result.rules) == (2, {"usage"})
    assert "sddonto" not in repo.git("config", "--list")


def test_a_branch_cut_from_develop_is_told_to_say_so_before_adopting_its_commits(repo):
    base = publish_branch(repo, "develop")
    repo.git("switch", "-qc", "fix")
    way = "sdd-hooks start task-1 --onto develop"
    assert repo.sdd("start 1").ok().err.endswith(f"If they are its base: {way}\n")
    unhooked(repo, LOGIN)
    assert repo.sdd("advance").steps[0] == way
    assert "--onto develop" in repo.sdd("verify").refused("no-task").steps[0]
    assert "--onto" not in repo.sdd("verify main").refused("no-task").text
    follow(repo, way).ok()
    assert f"commit {base}" not in repo.sdd("verify").refused("no-task").err


def test_a_base_that_is_not_long_lived_is_a_notice(repo):
    unhooked(repo, OTHER)
    repo.git("branch", "earlier")
    repo.sdd("start 1 --onto earlier").ok()
    said = "the base is earlier, whose commits are not judged, though main lacks some"
    assert notices(repo)[0] == said


def test_a_trunk_that_is_behind_its_remote_catches_up_in_the_merge(concluded):
    add_remote(concluded, "origin", "main")
    on_trunk(concluded, {"news.txt": "1\n"})
    concluded.sh("git push -q --no-verify origin main && git branch -f main main~").ok()
    concluded.git("rebase", "-q", "origin/main")
    concluded.sdd("finish --squash").ok()
    assert concluded.git("show", "--format=", "--name-only") == "src/login.py"
    push(concluded, "origin", "main").ok()
