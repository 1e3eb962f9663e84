"""The demo, and the picture that is drawn from it."""

import json
import os
import shutil
import sys
from xml.etree import ElementTree

import pytest
from jsonschema import validate

import render_demo
from harness import PROJECT, Repo
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.setup.demo import Scratch
from sdd_hooks.setup.demo_story import SCENES, Scene, TypedLine

GIT = shutil.which("git")


@pytest.fixture
def temp(tmp_path):
    (tmp_path / "temp dir").mkdir()
    return tmp_path / "temp dir"


@pytest.fixture
def programs(tmp_path):
    (tmp_path / "bin").mkdir()
    return tmp_path / "bin"


def demo(repo, *flags, **env):
    return repo.sh([sys.executable, "-m", "sdd_hooks", "demo", *flags], **env)


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iterfind("{*}text")]


def test_it_runs_untouched_by_its_surroundings(blank, tmp_path, temp, programs):
    """No identity, only git on PATH, settings that would break it, and a hook's environment."""
    (programs / "git").symlink_to(GIT)
    Repo(tmp_path / "home", {}).write(
        {
            ".gitconfig": "[commit]\ngpgsign = true\n[core]\nhooksPath = /nowhere\n",
            ".config/git/ignore": "*.py\n",
        }
    )
    before = sorted(blank.path.rglob("*"))
    hook = {"GIT_DIR": str(blank.path / ".git"), "GIT_INDEX_FILE": ".git/index", "PRE_COMMIT": "1"}
    hook |= {"CLAUDECODE": "1"}
    result = demo(
        blank, "--json", "--keep", PATH=programs, TMPDIR=temp, SDD_ACTOR="spec-agent", **hook
    ).ok()
    assert sorted(blank.path.rglob("*")) == before
    validate(result.json, json.loads((PROJECT / "schemas/demo.schema.json").read_text()))
    told = json.dumps(result.json["steps"])
    assert str(tmp_path) not in told and os.path.dirname(sys.executable) not in told
    kept = Repo(result.json["kept"], blank.env)
    subjects = kept.git("log", "--reverse", "--format=%s", "main").splitlines()
    assert subjects == ["docs: plan accounts", "feat: add lockout", "feat: add logout"]
    assert kept.trailers("main~")["Sdd-Cycles"] == ["spec=1 quality=0"]
    assert "logout.py" not in kept.git("ls-tree", "main~")


def test_it_fails_when_a_step_does_not_do_what_it_says(blank, temp, programs):
    (programs / "git").write_text(
        f'#!/bin/sh\n[ "$1" = commit ] && set -- "$@" --no-verify\nexec "{GIT}" "$@"\n'
    )
    (programs / "git").chmod(0o755)
    result = demo(blank, PATH=programs, TMPDIR=temp)
    assert result.code == 3
    assert '"A stray file is blocked"' in result.err and "exited with 0, not 1" in result.err
    assert "$ sdd-hooks start task-1\nStarted task-1" in result.out and "\x1b" not in result.out
    assert list(temp.iterdir()) == []


def test_the_right_exit_code_is_not_enough(temp):
    step = Scene("Look", "", (TypedLine("git branch", ("no-such-branch",)),))
    with pytest.raises(CannotRunError, match="did not say 'no-such-branch'"):
        list(Scratch(str(temp)).perform(step))


def test_the_picture_escapes_text_and_keeps_colour():
    svg = render_demo.draw(['\x1b[31m<script>&"\x1b[0m'])
    assert texts(svg)[-1] == '<script>&"' and render_demo.COLOURS["31"] in svg


def test_the_picture_tells_todays_story():
    shown = texts(render_demo.PICTURE.read_text())
    steps = [SCENES[number - 1] for number in render_demo.SHOWN_STEPS]
    assert [line[2:] for line in shown if line.startswith("$ ")] == [
        command.line for step in steps for command in step.commands
    ]
    assert {step.narration for step in steps} <= set(shown)
