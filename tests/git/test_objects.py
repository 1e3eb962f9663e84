"""One git process answers many questions, and no answer is taken for another's."""

import os
import signal
import subprocess

import pytest

from sdd_hooks.git import diffs, objects, process
from sdd_hooks.model.errors import CannotRunError

FILES = {"a.txt": "one\n", "odd\nname": "two\n", "big.txt": "x" * 3_000_000, "dir/b.txt": ""}


@pytest.fixture
def inside(repo, monkeypatch):
    repo.write(FILES)
    repo.git("add", "-A")
    repo.git("commit", "--no-verify", "-m", "files")
    monkeypatch.setattr(os, "environ", dict(repo.env))
    monkeypatch.chdir(repo.path)
    yield repo
    process.forget()


def test_what_is_missing_or_no_blob_leaves_later_answers_in_place(inside):
    names = ["a.txt", "no\nsuch missing\nfile", "odd\nname", "dir", "dir/b.txt", "gone", "a.txt"]
    found = objects.read_blobs([f"HEAD:{name}" for name in names])
    assert found == [b"one\n", None, b"two\n", None, b"", None, b"one\n"]


def test_a_reader_that_stops_early_leaves_later_answers_in_place(inside):
    starts = objects.read_starts(["HEAD:big.txt", "HEAD:a.txt"] * 40, 3)
    assert [next(starts), next(starts)] == [b"xxx", b"one"]
    assert objects.read_file("HEAD", "odd\nname") == b"two\n"
    assert len([*starts]) == 78


def test_a_request_may_be_larger_than_a_pipe(inside):
    found = objects.describe(["HEAD:a.txt", "HEAD:big.txt"] * 10_000)
    assert [each.size for each in found] == [4, 3_000_000] * 10_000


def test_commits_that_are_made_and_packed_meanwhile_are_seen(inside):
    old = objects.id_of("HEAD^{tree}")
    assert diffs.changes([(old, "1" * 40)]) == {}
    inside.write({"a.txt": "three\n"})
    inside.git("commit", "--no-verify", "-am", "more")
    inside.git("gc", "--prune=now")
    assert objects.read_file("HEAD", "a.txt") == b"three\n"
    assert [*diffs.between(old, objects.id_of("HEAD^{tree}"))] == ["a.txt"]


def test_a_process_that_has_died_is_an_error_once_at_most(inside):
    with pytest.raises(CannotRunError, match="outside repository"):
        objects.read_file("HEAD", "../elsewhere")
    assert objects.read_file("HEAD", "a.txt") == b"one\n"
    reader = process.kept(*objects._READER).process
    reader.send_signal(signal.SIGINT)
    reader.wait()
    assert objects.read_file("HEAD", "a.txt") == b"one\n"


def test_a_git_that_warns_at_every_object_holds_up_no_commit(repo):
    repo.sdd("start many --files 'data/**'").ok()
    repo.write({f"data/{number}.txt": f"{number}\n" for number in range(1000)})
    repo.git("add", "data")
    repo.test().ok()
    # macOS leaves such files on a drive that has no extended attributes.
    junk = f".git/objects/pack/._pack-{'0' * 40}"
    repo.write({f"{junk}.idx": "junk", f"{junk}.pack": "junk" * 100})
    repo.write({"../message": "feat: many\n"})
    command = ["sdd-hooks", "hook", "commit-msg", "../message"]
    subprocess.run(command, cwd=repo.path, env=repo.env, timeout=20, check=True)
    assert "Sdd-Task: many" in repo.read("../message")


def test_a_stream_that_fails_says_why(inside):
    failure = pytest.raises(CannotRunError, match=r"git show: .*nowhere")
    with failure, process.stream("show", "nowhere") as output:
        output.read()
