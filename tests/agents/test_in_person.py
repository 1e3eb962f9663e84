"""`review` by itself: the pager, then the editor."""

import re
import shlex
import sys

import pytest


@pytest.fixture
def committed(repo):
    repo.sdd("start 1").ok()
    repo.sdd("scope add other.py --reason", "it calls login").ok()
    repo.work({"src/login.py": "first = 1\n", "other.py": "x = 2\n"})
    return repo


def review(repo, written, line="review --as ana", **env):
    """Review with an editor that adds to the form."""
    editor = f"printf %s {shlex.quote(written)} >>"
    return repo.sdd(line, **{"GIT_EDITOR": editor, "GIT_PAGER": "tee .git/paged"} | env)


def test_a_person_reads_the_work_and_passes_both_stages(committed):
    said = review(committed, "pass\nminor: src/login.py:1: a vague\n  name\n").ok().out
    paged = committed.read(".git/paged")
    assert all(each in paged for each in ("Write `login()`", "it calls login", "+first = 1"))
    assert "quality pass by ana\n  minor: src/login.py:1: a vague name" in said
    assert committed.status() == "complete"


def test_after_a_rejection_the_same_person_sees_only_the_fix(committed):
    review(committed, "Verdict: FAIL\r\n- one\r\n- two\r\n").ok()
    assert re.search(r"important: one\n.*important: two", committed.sdd("brief fixer").out)
    review(committed, "pass").refused("unfixed")
    committed.work({"src/login.py": "second = 1\n"})
    review(committed, "", "review --as bo").refused("no-verdict")
    assert "+x = 2" in committed.read(".git/paged")
    review(committed, "pass", "review --as ana").ok()
    paged = committed.read(".git/paged")
    assert "+second = 1" in paged and "+x = 2" not in paged and "important: two" in paged


def test_what_was_written_outlasts_a_refusal(committed):
    assert (
        "is kept in"
        in review(committed, "pass\nminor: long\n", "review").refused("self-review").err
    )
    assert "minor: long" in review(committed, "Reviewer: bo\n", "review").ok().out


@pytest.mark.parametrize("written", ["", "pass or fail\n", "pass\nfail\n", "pass if it is fixed\n"])
def test_only_a_plain_verdict_is_recorded(committed, written):
    result = review(committed, written)
    assert committed.status() == "spec_review", result.text


def test_a_review_that_is_pasted_in_is_read(committed):
    review(committed, '{"verdict": "fail", "findings": [{"text": "it is wrong"}]}').ok()
    assert "it is wrong" in committed.sdd("brief fixer").out


def test_nothing_is_recorded_for_work_that_was_not_shown(committed):
    editor = "echo 'more = 1' >>src/login.py; git commit -qam more; echo 'pass\nminor: long' >>"
    committed.sdd("review --as ana", GIT_EDITOR=editor, GIT_PAGER="cat").refused("review-stale")
    form = committed.sdd("review --as ana", GIT_EDITOR="cat", GIT_PAGER="true")
    assert "minor: long" in form.refused("no-verdict").out
    assert "cannot be started" in review(committed, "pass", GIT_PAGER="no-such-pager").err
    assert "failed" in committed.sdd("review --as ana", GIT_EDITOR="false", GIT_PAGER="cat").err
    assert committed.status() == "spec_review"


def test_ctrl_c_in_the_pager_does_not_end_the_review(committed):
    line = [sys.executable, "-c", "import pty; pty.spawn('sdd-hooks review --as ana'.split())"]
    committed.sh(line, GIT_PAGER="trap '' INT; kill -INT 0", GIT_EDITOR="echo pass >").ok()
    assert committed.status() == "complete"


def test_the_final_review_comes_when_no_task_is_left(committed):
    committed.sdd("review both --pass --as ana").ok()
    committed.sdd("skip 2 3 --reason later").ok()
    assert "final review pass" in review(committed, "pass").ok().out
    assert "skipped" in committed.read(".git/paged")
