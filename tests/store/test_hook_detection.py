"""A hook is called missing only when git cannot reach us through it."""

import pytest

from installing import heard, script

CALL = 'sdd-hooks hook commit-msg "$1"'
CONFIG = ".pre-commit-config.yaml"


def is_called_missing(repo):
    return "our hooks (commit-msg)" in repo.sdd("status").ok().text


@pytest.mark.parametrize(
    ("body", "is_seen_by_install"),
    [
        (CALL, True),
        ('stage=$(basename "$0")\nexec sdd-hooks hook "$stage" "$@"', True),
        ('SDD=sdd-hooks\n"$SDD" hook \\\n  commit-msg "$1"', True),
        ('exec "$(git rev-parse --show-toplevel)/tools/ours" "$@"', True),
        ('for hook in "$0.d"/*; do "$hook" "$@"; done', True),
        ('folder=tools name=ours\nexec "$folder/$name" "$@"', False),
    ],
)
def test_a_script_that_works_is_not_missing(repo, body, is_seen_by_install):
    script(repo, ".git/hooks/commit-msg", f"#!/bin/sh\n{body}\n")
    for path in ("tools/ours", ".git/hooks/commit-msg.d/ours"):
        script(repo, path, f"#!/bin/sh\n{CALL}\n")
    assert heard(repo, "hook", "run", "commit-msg", "--", "file") == ["commit-msg"]
    assert not is_called_missing(repo)
    if not is_seen_by_install:
        assert "fires (script)" in repo.sdd("doctor").ok().out
    way = repo.sdd("install --json").ok().json["hooks"]["commit-msg"]
    assert way == ("script" if is_seen_by_install else "native")
    if not is_seen_by_install:  # we are now called twice, which must do no harm
        repo.sdd("start task-1").ok()
        repo.work({"src/login.py": "x = 1\n"})
        assert repo.trailers()["Sdd-Task"] == ["task-1"]


def test_a_script_of_comments_alone_is_missing(repo):
    script(repo, ".git/hooks/commit-msg", f"#!/bin/sh\n# {CALL}\n")
    assert is_called_missing(repo)


def test_a_configuration_without_us_is_missing_unless_it_runs_commands_of_its_own(repo):
    repo.write({CONFIG: "repos:\n- repo: x\n  hooks:\n  - id: sdd-scope\n  # - id: sdd-report\n"})
    repo.sh("pre-commit install -ft commit-msg").ok()
    assert is_called_missing(repo)
    repo.write({CONFIG: "repos:\n- repo: local\n  hooks:\n  - id: mine\n    entry: tools/check\n"})
    assert not is_called_missing(repo)
