"""The environment that tests are run in."""

import os
import sys

import pytest

from harness import TEST
from sdd_hooks.git import programs
from sdd_hooks.runners.detection import propose


def venv(folder, says):
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/suite").write_text(f"#!/bin/sh\necho {says}\n{TEST}\n")
    (folder / "bin/suite").chmod(0o755)
    return {"VIRTUAL_ENV": str(folder), "PATH": f"{folder}/bin:{os.environ['PATH']}"}


def test_the_command_is_the_same_whether_the_environment_is_active_or_not(blank, monkeypatch):
    blank.write({"pytest.ini": "", ".venv/bin/pytest": ""})
    monkeypatch.chdir(blank.path)
    assert propose()["test"] == "pytest -q"
    monkeypatch.setenv("PATH", str(blank.path / ".venv/bin"), prepend=os.pathsep)
    assert propose()["test"] == "pytest -q"


def test_the_projects_environment_is_used_unless_another_of_its_own_is_active(repo, tmp_path):
    venv(repo.path / ".venv", "usual")
    assert "usual" in repo.sdd("run -- suite").ok().text
    assert "usual" in repo.sdd("run -- suite", **venv(tmp_path / "other", "foreign")).ok().text
    assert "chosen" in repo.sdd("run -- suite", **venv(repo.path / ".tox/a", "chosen")).ok().text


def test_a_linked_worktree_borrows_the_environment_but_tests_its_own_code(repo, tmp_path):
    repo.sh([sys.executable, "-m", "venv", "--without-pip", ".venv"]).ok()
    (packages,) = repo.path.glob(".venv/lib/*/site-packages")
    (packages / "app.pth").write_text(f"{repo.path}/src\n")
    repo.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "side"))
    repo.write({"src/app.py": "A = 'main'", "../side/src/app.py": "A = 'side'"})
    code = "import app, sys; print(app.A, sys.prefix)"
    done = repo.sdd("run -- python -c", code, cwd="../side").ok()
    assert f"side {repo.path}/.venv" in done.text


@pytest.fixture
def settings_seen(blank, monkeypatch):
    def seen(numbered, given=""):
        for n, (key, value) in enumerate(numbered.items()):
            monkeypatch.setenv(f"GIT_CONFIG_KEY_{n}", key)
            monkeypatch.setenv(f"GIT_CONFIG_VALUE_{n}", value)
        monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(numbered)))
        monkeypatch.setenv("GIT_CONFIG_PARAMETERS", given)
        env = {k: v for k, v in programs.environment_for_children().items() if "GIT_CONFIG_" in k}
        lines = blank.sh("git config --list --show-scope", **env).ok().out.splitlines()
        return [line.partition("\t")[2] for line in lines if line.startswith("command")]

    return seen


def test_the_users_git_settings_are_kept_but_for_those_about_this_repository(settings_seen):
    numbered = {"core.hooksPath": "x", "url.a.insteadOf": "b", "credential.helper": ""}
    given = r"'core.worktree'='/a b' 'user.name'='O'\''Neil Jr' 'core.bare=false' 'a.b'="
    kept = ["url.a.insteadof=b", "credential.helper=", "user.name=O'Neil Jr", "a.b"]
    assert settings_seen(numbered, given) == kept


def test_what_an_agents_shell_has_emptied_is_as_it_was(settings_seen):
    assert settings_seen({"a.b": "c", "core.hooksPath": "", "diff.external": ""}) == ["a.b=c"]


def test_no_variable_that_git_takes_for_a_repositorys_own_gets_through(blank, monkeypatch):
    names = set(blank.sh("git rev-parse --local-env-vars").ok().out.split())
    for name in names:
        monkeypatch.setenv(name, "0")
    assert "GIT_DIR" in names and not names & programs.environment_for_children().keys()
