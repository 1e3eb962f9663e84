"""Our hooks as run by real husky and real lefthook."""

import pytest

from harness import Repo
from installing import (
    BARE_PATH,
    assert_every_ref_is_judged,
    assert_told_how_to_get_us,
    commit_is_heard,
    snapshot,
    stray_commit,
    with_remote,
)
from sdd_hooks.store.hook_detection import STAGES

RAN = "echo ran >>.git/log"
SET_UP = {"husky": "husky", "lefthook": "lefthook install"}
THEIRS = {
    "husky": {".husky/pre-commit": f"{RAN}\n"},
    "lefthook": {
        "lefthook.yml": "".join(f"{s}:\n  commands:\n    mine:\n      run: {RAN}\n" for s in STAGES)
    },
}


@pytest.fixture
def under(repo, node_tools):
    """Return a function that puts the repository under a manager, without us."""
    # lefthook's own binary, which spares each call the start of Node.
    repo.env["PATH"] += f":{next(node_tools.glob('lefthook-*/bin'))}:{node_tools / '.bin'}"

    def set_up(manager, config=None):
        repo.sdd("uninstall").ok()
        repo.write(config or THEIRS[manager])
        repo.sh(f"git add -A && git commit -qm hooks && {SET_UP[manager]}").ok()
        return repo

    return set_up


@pytest.mark.parametrize("manager", THEIRS)
def test_a_whole_task_beside_the_teams_hooks(under, manager, tmp_path):
    repo = under(manager)
    report = repo.sdd("install --json").ok().json
    assert set(report["hooks"].values()) == {manager} and report["notices"] == []
    before = snapshot(repo.path)
    repo.sdd("doctor").ok()
    assert snapshot(repo.path) == before  # so the user's commands did not run
    repo.follow(report["next"]).ok()
    assert "ran" in repo.read(".git/log")
    repo.sh(SET_UP[manager]).ok()

    clone = repo.clone(tmp_path / "clone", "--config=core.autocrlf=input")
    clone.sh(SET_UP[manager]).ok()
    assert_told_how_to_get_us(clone)
    assert_every_ref_is_judged(with_remote(repo, tmp_path))

    repo.git("branch", "-f", "main")
    repo.complete("task-1", {"src/login.py": "x = 1\n"})
    assert repo.status() == "complete"
    assert "error[" in stray_commit(repo, PATH=BARE_PATH).text
    repo.sdd("uninstall").ok()
    assert {path: repo.read(path) for path in THEIRS[manager]} == THEIRS[manager]
    repo.commit().ok()
    assert not commit_is_heard(repo)


def test_doctor_sees_that_lefthook_would_skip_a_push(under, tmp_path):
    repo = under("lefthook")
    repo.follow(repo.sdd("install --json").ok().json["next"]).ok()
    with_remote(repo, tmp_path).sdd("doctor").ok()
    text = repo.read("lefthook.yml").replace("pre-push:\n", "pre-push:\n  exclude: ['*.yml']\n")
    repo.write({"lefthook.yml": text})
    assert "FAULT pre-push" in repo.sdd("doctor").out


def test_doctor_names_a_worktree_without_huskys_hooks(under, tmp_path):
    repo = under("husky")
    repo.follow(repo.sdd("install --json").ok().json["next"]).ok()
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    linked = Repo(tmp_path / "linked", repo.env)
    assert "husky is not set up in this worktree" in linked.sdd("doctor").out
    (step,) = (result := repo.sdd("doctor")).steps
    assert result.code == 1 and f"no hooks in {linked.path}" in result.out
    repo.follow(step.replace("npx ", "")).ok()
    linked.sdd("doctor").ok()


def test_an_exit_that_is_added_above_our_line_is_found_and_mended(under):
    repo = under("husky")
    repo.sdd("install").ok()
    repo.write({".husky/pre-commit": repo.read(".husky/pre-commit").replace(RAN, "exit 0")})
    repo.follow(repo.sdd("doctor").steps[0]).ok()
    assert repo.read(".husky/pre-commit").endswith("exit 0\n")
    repo.sdd("doctor").ok()
