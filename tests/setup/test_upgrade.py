"""What version 0.1.0 installed keeps working, and is brought up to date and removed as ours."""

import os

import pytest

from harness import PROJECT
from installing import WORKFLOW, commit_is_heard, script

CONFIG = ".pre-commit-config.yaml"


def old(name):
    return (PROJECT / "tests/fixtures/installs/0.1.0" / name).read_text()


def test_plain_hooks_and_the_workflow(blank):
    for stage in ("pre-commit", "commit-msg"):
        script(blank, f".git/hooks/{stage}", old("plain-pre-commit").replace("pre-commit", stage))
    blank.write({WORKFLOW: old("workflow.yml").replace('""', '"git+https://example.com/s@v1"')})
    assert commit_is_heard(blank)
    assert blank.sdd("install --github --json").ok().json["notices"] == []
    assert "/old/bin" not in blank.read(".git/hooks/pre-commit")
    assert "merge_group" in blank.read(WORKFLOW) and "example.com/s@v1" in blank.read(WORKFLOW)
    blank.sdd("uninstall").ok()
    assert os.listdir(blank.path / ".git/hooks") == [] and not (blank.path / WORKFLOW).exists()


def test_a_hook_that_starts_grep_is_ours_too(blank):
    blank.sdd("install --native").ok()
    present = blank.read(hook := ".git/hooks/pre-commit")
    (loop,) = (line for line in present.splitlines() if "while read" in line)
    grep = """  grep -q '^\\[ -x .* hook commit-msg' "${0%/*}/commit-msg" && exit"""
    script(blank, hook, present.replace(loop, grep))
    blank.sdd("install --native").ok()
    assert blank.read(hook) == present


def test_pre_commit_gives_the_push_back(blank):
    blank.write({CONFIG: old("pre-commit-config.yaml")})
    blank.sh("pre-commit install && git config sdd-hooks.added pre-push").ok()
    assert blank.sdd("install --json").ok().json["hooks"]["pre-push"] == "native"
    assert "hook-impl" not in blank.read(".git/hooks/pre-push")
    config = blank.read(CONFIG)
    assert config.count("is not installed") == 3
    assert "types: [pre-commit, commit-msg] " in config and "stages: [pre-commit, manual]" in config
    blank.sdd("uninstall").ok()
    assert not (blank.path / CONFIG).exists()


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("lefthook.yml", "lefthook.yml"),
        (".githooks/commit-msg", "husky-commit-msg"),
        (".githooks/pre-push", "husky-pre-push"),
    ],
)
def test_shared_files_are_renewed_between_tasks(repo, path, name):
    repo.git("config", "core.hooksPath", ".githooks")
    repo.sdd("install").ok()
    script(repo, path, old(name))
    repo.sdd("start task-1").ok()
    assert f"between tasks, to update {path}" in repo.sdd("install").ok().out
    assert repo.read(path) == old(name)
    repo.sdd("stop").ok()
    repo.sdd("install").ok()
    assert "is not installed" in repo.read(path)
    assert repo.sdd("install --json").ok().json["files"] == []
