"""Our hooks as run by real pre-commit and real prek."""

import os
import shutil
import sysconfig
from pathlib import Path

import pytest

from harness import BIN, PROJECT, Repo
from installing import BARE_PATH, commit_is_heard, script, snapshot, stray_commit

CONFIG = ".pre-commit-config.yaml"
THEIRS = """\
# The team's hooks.
files: ^src/
repos:
-   repo: local  # no network
    hooks:
    -   id: note
        name: note
        entry: sh -c 'echo note >>.git/log'
        language: system
        always_run: true
"""


@pytest.fixture
def plain(repo):
    """The usual repository, without our hooks."""
    repo.sdd("uninstall").ok()
    return repo


@pytest.fixture(params=["pre-commit", "prek"])
def manager(request, env):
    if not shutil.which(request.param, path=env["PATH"]):
        pytest.skip(f"{request.param} is not installed")
    return request.param


@pytest.fixture
def managed(plain, manager):
    """A team's own configuration, installed in the usual way, and an older hook."""
    script(plain, ".git/hooks/commit-msg", '#!/bin/sh\necho "${0##*/}" >>.git/older\n')
    plain.write({CONFIG: THEIRS})
    plain.sh(f"git add -A && git commit -qm config && {manager} install").ok()
    return plain


def test_a_whole_task_beside_the_teams_hooks(managed, manager):
    repo = managed
    report = repo.sdd("install --json").ok().json
    assert set(report["hooks"].values()) == {manager}
    assert all(line in repo.read(CONFIG) for line in THEIRS.splitlines())
    repo.follow(report["next"], PATH=BARE_PATH).ok()
    assert repo.read(".git/log") == "note\n"  # not again at the stages that we added
    assert len(repo.read(".git/older").split()) == 2
    repo.sh(f"{manager} run --all-files").ok()

    repo.sdd("start task-1").ok()
    assert "error[out-of-scope]" in stray_commit(repo).text
    repo.git("rm", "-qf", "stray.py")
    repo.work({"src/login.py": "x = 1\n"})
    assert repo.trailers()["Sdd-Task"] == ["task-1"]
    repo.sdd("review both --pass --as ana").ok()
    repo.sdd("advance").ok()
    assert repo.status() == "complete"

    repo.write({"other.py": "unstaged = True\n"})
    before = snapshot(repo.path)
    repo.sdd("doctor").ok()
    assert snapshot(repo.path) == before

    repo.sdd("uninstall").ok()
    assert repo.read(CONFIG) == THEIRS
    assert "older" in repo.read(".git/hooks/commit-msg")
    notes = repo.read(".git/log")
    stray_commit(repo).ok()
    assert repo.read(".git/log") == notes + "note\n"


def test_a_new_configuration_comes_and_goes(plain):
    plain.follow(plain.sdd("install --json").ok().json["next"], PATH=BARE_PATH).ok()
    assert str(BIN) not in plain.read(CONFIG)
    assert "error[no-task]" in stray_commit(plain).text
    plain.git("checkout", "-q", "main")
    plain.commit("on a branch from before the hooks").ok()
    plain.git("checkout", "-q", "feature")
    plain.sdd("uninstall").ok()
    assert not (plain.path / CONFIG).exists() and os.listdir(plain.path / ".git/hooks") == []


def test_plain_hooks_survive_another_install_by_the_manager(managed, manager):
    managed.sdd("install --native").ok()
    managed.sh(f"{manager} install -t pre-commit -t commit-msg").ok()
    assert managed.read(CONFIG) == THEIRS and commit_is_heard(managed)
    managed.sdd("uninstall").ok()
    stray_commit(managed).ok()


def test_prek_toml(plain):
    if not shutil.which("prek", path=plain.env["PATH"]):
        pytest.skip("prek is not installed")
    theirs = '# ours\n[[repos]]\nrepo = "builtin"\nhooks = [{ id = "check-toml" }]\n'
    plain.write({"prek.toml": theirs})
    plain.follow(plain.sdd("install --json").ok().json["next"]).ok()
    assert commit_is_heard(plain) and not (plain.path / CONFIG).exists()
    plain.sdd("uninstall").ok()
    assert plain.read("prek.toml") == theirs
    stray_commit(plain).ok()


def offline_pip(tmp_path):
    """Let pre-commit build our environment from the libraries that are installed here."""
    pytest.importorskip("hatchling")
    (libraries := tmp_path / "libraries").mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "sdd_hooks" not in path.name and not path.name.startswith("pip"):
            (libraries / path.name).symlink_to(path)
    return {
        "PYTHONPATH": str(libraries),
        "PIP_NO_INDEX": "1",
        "PIP_NO_DEPS": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # sic: this turns isolation off
        "VIRTUALENV_NO_PERIODIC_UPDATE": "1",
    }


BUILD_FILES = ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE", ".pre-commit-hooks.yaml")


def published_copy(tmp_path, env):
    copy = Repo.create(tmp_path / "published", env)
    for name in ("sdd_hooks", "schemas"):
        shutil.copytree(PROJECT / name, copy.path / name, ignore=shutil.ignore_patterns("*.pyc"))
    for name in BUILD_FILES:
        shutil.copy(PROJECT / name, copy.path)
    copy.sh("git add -A && git commit -qm publish").ok()
    return copy


def test_the_published_hooks_when_only_pre_commit_install_was_run(plain, tmp_path, env):
    """The user has no sdd-hooks but the one in pre-commit's private environment."""
    copy = published_copy(tmp_path, env)
    entry = f"repo: {copy.path}, rev: '{copy.git('rev-parse', 'HEAD')}'"
    hooks = "hooks: [{id: sdd-scope}, {id: sdd-report}]"
    plain.write({CONFIG: f"exclude: ^\\.\nrepos:\n- {{{entry}, {hooks}}}\n"})
    plain.sh("git add -A && git commit -qm config && pre-commit install").ok()
    user = Repo(plain.path, env | offline_pip(tmp_path) | {"PATH": BARE_PATH})

    plain.sdd("start task-1").ok()
    plain.write({"src/login.py": "x = 1\n"})
    plain.test().ok()
    plain.git("add", "src")
    (step,) = user.commit().refused("hook-missing").steps
    assert step.startswith(env["HOME"]) and step.endswith("/sdd-hooks install")
    user.follow(step).ok()
    user.commit().ok()
    assert plain.trailers()["Sdd-Task"] == ["task-1"]
    assert plain.git("status", "--porcelain") == ""
    user.follow(step.removesuffix("install") + "doctor").ok()


def test_repo_alone_pins_its_latest_commit(blank, tmp_path):
    other = Repo.create(tmp_path / "other", blank.env)
    other.commit("first", "--allow-empty").ok()
    blank.sdd("install --repo ../other").ok()
    assert f"repo: {other.path}\n" in blank.read(CONFIG)
    assert other.git("rev-parse", "HEAD") in blank.read(CONFIG)
    assert "cannot read" in blank.sdd("install --repo ../missing").err
