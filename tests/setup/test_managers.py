"""Our hooks as run by real pre-commit and real prek."""

import os
import shutil
import sysconfig
from pathlib import Path

import pytest

from harness import BIN, PROJECT, Repo
from installing import (
    BARE_PATH,
    assert_every_ref_is_judged,
    assert_told_how_to_get_us,
    commit_is_heard,
    script,
    snapshot,
    stray_commit,
    with_remote,
)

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
def manager(request):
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
    assert list(report["hooks"].values()) == [manager, manager, "native"]
    assert all(line in repo.read(CONFIG) for line in THEIRS.splitlines())
    repo.follow(report["next"], PATH=BARE_PATH).ok()
    assert repo.read(".git/log") == "note\n"  # not again at the stages that we added
    assert len(repo.read(".git/older").split()) == 2
    repo.sh(f"{manager} run --all-files").ok()

    repo.sdd("start task-1").ok()
    assert "error[out-of-scope]" in stray_commit(repo).text
    assert "error[out-of-scope]" in repo.commit(SKIP="sdd-report").text  # pre-commit's turn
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


@pytest.mark.parametrize(
    ("change", "variables", "stages"),
    [
        ("true", {}, ["commit-msg"]),
        ("true", {"SKIP": "sdd-report"}, ["pre-commit"]),
        ("chmod -x .git/hooks/commit-msg", {}, ["pre-commit"]),
        ("echo '#!/bin/sh' >.git/hooks/commit-msg", {}, ["pre-commit"]),
        (
            f"sed -i 's/id: sdd-report/id: x # sdd-report/' {CONFIG}",
            {},
            ["pre-commit", "commit-msg"],
        ),
    ],
)
def test_with_no_editor_the_program_starts_once(plain, change, variables, stages):
    """But the first stage is left out only if the second is sure to follow."""
    plain.sdd("install").ok()
    script(plain, ".git/bin/sdd-hooks", '#!/bin/sh\necho "$2" >>.git/started\n')
    plain.sh(f"{change} && git add -A").ok()
    plain.commit(PATH=f"{plain.path}/.git/bin:{plain.env['PATH']}", **variables).ok()
    assert plain.read(".git/started").split() == stages


def test_a_clone_without_the_program_passes_ci_and_is_told(plain, manager, tmp_path):
    plain.follow(plain.sdd("install --json").ok().json["next"]).ok()
    clone = plain.clone(tmp_path / "clone")
    clone.sh([BIN / manager, "install", "-t", "pre-commit"], PATH=BARE_PATH).ok()
    assert_told_how_to_get_us(clone)
    clone.sh([BIN / manager, "run", "--all-files"], PATH=BARE_PATH).ok()


def test_their_hooks_stay_at_their_stages_and_every_ref_is_judged(plain, manager, tmp_path):
    fixers = Repo.create(tmp_path / "fixers", plain.env)
    hook = "{id: fix, name: fix, entry: sh -c 'echo fix >>.git/log', language: system"
    fixers.write({".pre-commit-hooks.yaml": f"- {hook}, stages: [pre-commit, pre-push]}}\n"})
    fixers.sh("git add -A && git commit -qm fixers").ok()
    plain.sh(f"{manager} install --allow-missing-config && sdd-hooks install").ok()
    rev = fixers.git("rev-parse", "HEAD")
    later = f"  - {{repo: {fixers.path}, rev: '{rev}', hooks: [id: fix]}}"
    later += f"\n  - {{repo: local, hooks: [{hook.replace('fix', 'new')}}}]}}\n"
    plain.write({CONFIG: plain.read(CONFIG) + later})
    plain.sh("git add -A && git commit -qm 'chore: hooks'").ok()
    assert_every_ref_is_judged(with_remote(plain, tmp_path))
    assert plain.read(".git/log") == "fix\nnew\n"


def test_a_push_stage_of_the_teams_hides_no_ref(plain, manager, tmp_path):
    entry = "entry: sdd-hooks hook pre-push, language: system, stages: [pre-push]"
    hook = f"{{id: sdd-verify, name: v, {entry}, always_run: true, pass_filenames: false}}"
    plain.write({CONFIG: f"repos: [{{repo: local, hooks: [{hook}]}}]\n"})
    plain.sh(f"git add -A && git commit -qm config && {manager} install -t pre-push").ok()
    assert "only the first ref" in plain.sdd("doctor").out
    with_remote(plain, tmp_path).commit("docs: empty", "--allow-empty").ok()
    stray_commit(plain).ok()
    plain.sh("git branch -f main && git reset -q --hard HEAD^").ok()
    refused = plain.sh("git push --all origin")
    assert refused.code and "next: sdd-hooks install" in refused.text
    plain.sdd("install").ok()
    assert "no-task" in plain.sh("git push --all origin").rules
    plain.sh("git push origin feature").ok()
    plain.sdd("doctor").ok()


@pytest.mark.parametrize(
    "pin",
    [{CONFIG: "default_language_version: {python: python3.10}\n"}, {".python-version": "3.9"}],
)
def test_a_project_that_is_pinned_to_an_old_python_is_not_made_to_build_us(blank, pin):
    blank.write(pin)
    assert "too old" in blank.sdd("install --repo https://example.com/s --rev v1").ok().out
    assert "repo: local" in blank.read(CONFIG)
    assert "uv tool install git+https://example.com/s@v1" in blank.read(CONFIG)


def test_their_hooks_do_not_follow_ours_that_were_listed_by_hand(plain):
    ours = "{id: sdd-report, name: r, entry: sdd-hooks hook commit-msg, language: system"
    plain.write({CONFIG: f"{THEIRS}    -   {ours}, stages: [commit-msg]}}\n"})
    plain.sdd("install").ok()
    assert "default_stages: [pre-commit, manual]" in plain.read(CONFIG)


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
    theirs = '# ours\n[[repos]]\nrepo = "builtin"\nhooks = [{ id = "check-toml" }]\n'
    plain.write({"prek.toml": theirs})
    plain.follow(plain.sdd("install --json").ok().json["next"]).ok()
    assert commit_is_heard(plain) and not (plain.path / CONFIG).exists()
    plain.sdd("uninstall").ok()
    assert plain.read("prek.toml") == theirs
    stray_commit(plain).ok()


def offline_pip(tmp_path):
    """Let pre-commit build our environment from the libraries that are installed here."""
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
    for name in ("sdd_hooks", "schemas", "scripts"):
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
    pin = "default_language_version: {python: python3.10}"  # which must not apply to us
    plain.write({CONFIG: f"{pin}\nexclude: ^\\.\nrepos:\n- {{{entry}, {hooks}}}\n"})
    plain.write({".sdd-hooks.toml": '[checks]\ntest = "env >.git/seen"\n'})
    plain.sh("git add -A && git commit -qm config && pre-commit install").ok()
    user = Repo(plain.path, env | offline_pip(tmp_path) | {"PATH": BARE_PATH})

    plain.sdd("start task-1").ok()
    plain.write({"src/login.py": "x = 1\n"})
    plain.git("add", "src")
    (step,) = user.commit().refused("hook-missing").steps
    assert step.startswith(env["HOME"]) and step.endswith("/sdd-hooks install")
    user.follow(step).ok()
    user.commit().ok()
    seen = plain.read(".git/seen")  # by the tests, which must not run in our environment
    assert f"PATH={BARE_PATH}" in seen.splitlines() and "py_env" not in seen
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
