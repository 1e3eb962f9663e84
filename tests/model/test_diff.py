"""An approval is for a line where it was, though a fingerprint has no line numbers."""

import shutil

import pytest

from harness import Repo
from moves import approve, conclude, from_the_start, on_trunk, unhooked

FILE = "src/login.py"


def pages(guarded=None):
    """Return two functions so alike that a guard in either one makes the same hunk."""
    lines = []
    for name in ("admin", "public"):
        guard = ["    require_admin(user)"] if name == guarded else []
        lines += [f"def {name}(user):", "    log(user)", *guard, "    return page(user)", "", ""]
    return "\n".join(lines)


@pytest.fixture(scope="module")
def guarded_once(tmp_path_factory, seeded):
    path = tmp_path_factory.mktemp("guarded") / "repo"
    repo = Repo(shutil.copytree(seeded.path, path, symlinks=True), seeded.env)
    from_the_start(repo, {FILE: pages()})
    repo.complete(1, {FILE: pages("admin")})
    return repo


@pytest.fixture
def guarded(guarded_once, tmp_path, env):
    return Repo(shutil.copytree(guarded_once.path, tmp_path / "repo", symlinks=True), env)


def test_a_later_commit_that_moves_the_line_needs_the_reviews_again(guarded):
    approved = guarded.trailers("HEAD^{/feat: do 1}")["Sdd-Diff"]
    guarded.work({FILE: pages("public")}, "refactor: move the guard")
    assert guarded.trailers()["Sdd-Diff"] == approved
    guarded.sdd("advance").refused("review-stale")
    guarded.sdd("verify").refused("review-stale")
    approve(guarded)
    guarded.sdd("verify").ok()


def test_a_move_that_is_squashed_into_the_reviewed_commit(guarded):
    unhooked(guarded, {FILE: pages("public")}, "fixup! feat: do 1")
    guarded.git("rebase", "-qi", "--autosquash", "main", GIT_EDITOR="true")
    guarded.sdd("verify").refused("untested", "review-stale")


def test_a_move_that_is_amended_into_a_folded_task(guarded):
    guarded.sdd("fold").ok()
    guarded.write({FILE: pages("public")})
    guarded.git("commit", "-qan", "--amend", "--no-edit")
    guarded.sdd("verify").refused("untested", "review-stale")


def test_a_rebase_keeps_every_approval_and_a_move_after_it_lapses_the_final_one(guarded):
    conclude(guarded)
    on_trunk(guarded, {FILE: pages() + "# the end\n"})
    guarded.git("rebase", "-q", "main")
    guarded.sdd("verify --require-final").ok()
    moved = {FILE: pages("public") + "# the end\n"}
    unhooked(guarded, moved, "refactor: move the guard\n\nSdd-No-Task: tidying")
    assert guarded.sdd("verify --require-final --json").json["final_review"] == "stale"


def test_moving_the_line_is_a_fix(guarded):
    guarded.sdd("review spec --fail --finding 'the wrong page' --as ana").ok()
    guarded.work({FILE: pages("public")}, "fix: guard the other page")
    approve(guarded)
    assert guarded.status() == "complete"
