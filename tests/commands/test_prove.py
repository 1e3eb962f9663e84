"""`prove`: what it records, and that the user's files outlive it."""

import itertools
import os
import shutil
import signal

import pytest

from harness import PLAN, PLAN_TEXT, TEST, Repo
from moves import approve, from_the_start, notices
from sdd_hooks.git import user_files

CHECKS = "checks/test_login.py"
FILES = "- Create: `src/login.py`\n- Modify: `other.py`\n- Delete: `old.py`"
NEEDS_IT = """\
import unittest

import other


class Login(unittest.TestCase):
    def test_x(self):
        self.assertEqual(other.x, 2)
"""
# `other.py` keeps its size, so a test would see stale bytecode unless its second differs.
WORK = {"src/login.py": "mixed = 1\r\nendings = 1\n", "other.py": "x = 2\n", CHECKS: NEEDS_IT}


def files(repo):
    found = (path for path in repo.path.rglob("*") if path.is_file())
    return {
        str(path.relative_to(repo.path)): (path.read_bytes(), path.stat().st_mode)
        for path in found
        if not {".git", "__pycache__"} & set(path.parts)
    }


def begin(repo, policy=""):
    plan = PLAN_TEXT.replace("- Create: `src/login.py`", FILES)
    from_the_start(repo, {PLAN: plan, "old.py": "gone = 1\n", ".sdd-hooks.toml": policy})
    repo.sdd("start 1").ok()
    repo.git("rm", "-q", "old.py")


@pytest.fixture(scope="module")
def done(tmp_path_factory, seeded):
    path = shutil.copytree(seeded.path, tmp_path_factory.mktemp("done") / "repo", symlinks=True)
    begin(repo := Repo(path, seeded.env))
    repo.work(WORK)
    (repo.path / "other.py").chmod(0o600)
    return repo


@pytest.fixture
def task(done, tmp_path, env):
    """Task 1 is committed. It adds, changes and deletes a file, and has a test that needs that."""
    return Repo(shutil.copytree(done.path, tmp_path / "repo", symlinks=True), env)


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr(user_files.time, "sleep", lambda seconds: None)


def killing(repo, first=":"):
    """Return a test command that passes, but kills `prove` once the code is taken out."""
    script = repo.path.parent / "kill.sh"
    script.write_text(f"test -f src/login.py || {{ {first}; kill -9 $PPID; }}\nexec {TEST}\n")
    return f"prove -- sh {script}"


def test_a_failure_is_the_red_run_with_its_cause_and_nothing_else_changes(task):
    task.write({"notes.txt": "mine\n", "README.md": "edited\n"})
    task.git("add", "README.md")
    before = files(task), task.git("status", "--porcelain=v2", "--branch")
    proof = task.sdd("prove --json", cwd="src").ok().json
    assert (files(task), task.git("status", "--porcelain=v2", "--branch")) == before
    assert proof["put_back"] == ["old.py", "other.py", "src/login.py"]
    assert proof["cause"] == "AssertionError: 1 != 2"
    task.test().ok()
    assert "AssertionError: 1 != 2" in task.sdd("brief quality").out
    approve(task)
    assert task.trailers()["Sdd-Red"] == [f"fail passed=1 failed=1 skipped=0 -- {TEST}"]
    assert task.trailers()["Sdd-Without-Code"] == [f"fail -- {TEST}"]


def test_a_pass_is_a_signal_until_a_test_needs_the_code(task, tmp_path):
    task.work({CHECKS: NEEDS_IT.replace("other.x, 2", "other.x, other.x")})
    approve(task)
    task.sdd("prove").refused("passes-without-change")
    clone = task.clone(tmp_path / "clone")
    assert notices(clone, "origin/main..HEAD") == [
        f"task-1: passes-without-change: `{TEST}` passes with the task's code taken out"
    ]
    task.work({CHECKS: NEEDS_IT})
    assert "passes-without-change" in task.sdd("brief quality").out
    task.sdd("prove").ok()
    approve(task)
    assert notices(task) == []


@pytest.mark.parametrize("path", ["other.py", "old.py", CHECKS])
def test_uncommitted_edits_are_refused_and_kept(task, path):
    task.write({path: "mine = 1\n"})
    before, refused = files(task), task.sdd("prove")
    assert refused.code == 3 and f"uncommitted edits in {path}" in refused.err
    assert files(task) == before


def test_require_red_offers_to_prove_work_that_is_written(repo):
    begin(repo, "require_red = true\n")
    repo.write(WORK)
    repo.test().ok()
    repo.git("add", "-A")
    repo.follow(repo.commit().refused("red-missing").steps[0]).ok()
    repo.commit().ok()
    assert repo.trailers()["Sdd-Without-Code"] == [f"fail -- {TEST}"]


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("echo 1 failed in 0.1s", "must pass"),
        ("test -f old.py && echo no tests ran in 0.1s || echo 1 passed in 0.1s", "ran no tests"),
    ],
)
def test_a_run_that_shows_nothing_is_neither_result(task, no_waiting, line, why):
    before, stopped = files(task), task.sdd("prove --", line)
    assert stopped.code == 3 and why in stopped.err and files(task) == before
    assert "without" not in task.sdd("brief spec").out.partition("## Report")[2]


def test_tests_that_go_out_with_the_code_are_not_blamed(repo):
    from_the_start(repo, {PLAN: PLAN_TEXT.replace("login.py", "lib.rs")})
    repo.sdd("start 1").ok()
    repo.work(
        {"src/lib.rs": "fn f() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {}\n}\n"}
    )
    stopped = repo.sdd("prove")
    assert stopped.code == 3 and "new tests in src/lib.rs" in stopped.err


def test_after_a_kill_a_commit_is_stopped_and_told_how_to_restore(task, no_waiting):
    before = files(task)
    assert task.sdd(killing(task, "sdd-hooks status 2>../seen")).code == -signal.SIGKILL
    assert "wait until it ends" in task.read("../seen") and files(task) != before
    stopped = task.commit("feat: all", "-a")
    assert stopped.code and "cut short" in stopped.err
    assert "Restored" in task.follow(stopped.steps[0]).ok().err and files(task) == before


def test_the_command_that_restores_the_files_sees_them_as_restored(task, no_waiting):
    before = task.sdd("status --json").ok().json
    task.sdd(killing(task))
    restoring = task.sdd("status --json").ok()
    assert "Restored" in restoring.err and restoring.json == before


def test_after_a_kill_an_edit_stays_and_so_does_the_tasks_version(task, no_waiting):
    task.sdd(killing(task))
    task.write({"other.py": "mine = 1\n"})
    said = task.sdd("status").ok().err
    assert task.read("other.py") == "mine = 1\n"
    assert task.git("status", "--porcelain") == "M other.py"
    task.sh(said.partition("as before: ")[2].split("\n")[0]).ok()
    assert task.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("action", "result", "kept"),
    [
        ("echo 'x=1' >other.py", "x = 2\n", None),  # a formatter
        ("echo 'x = (1)' >other.py", "x = 2\n", "x = (1)\n"),
        ("rm other.py", "x = 2\n", None),
        ("printf 'x = 2\\n# saved\\n' >other.py", "x = 2\n# saved\n", None),  # an editor
        ("echo '# saved' >>other.py", "x = 2\n# saved\n", None),
    ],
)
def test_it_ends_with_the_tasks_code_and_with_what_was_saved(
    task, no_waiting, action, result, kept
):
    line = f"test -f old.py && {action} && echo 1 failed in 0.1s || echo 1 passed in 0.1s"
    said = task.sdd("prove --", line).ok().err
    assert task.read("other.py") == result
    if kept:
        task.sh(said.partition("To undo: ")[2].split("\n")[0]).ok()
        assert task.read("other.py") == kept


@pytest.mark.parametrize(
    "setup",
    [
        "git update-index --assume-unchanged other.py; echo mine >>other.py",
        "git update-index --skip-worktree other.py; echo mine >>other.py",
        "echo old.py >.git/ignore; echo mine >old.py",
        "echo old.py >.git/ignore; mkdir old.py; echo mine >old.py/data",
    ],
)
def test_what_git_could_not_give_back_stops_it(task, setup):
    task.sh(f"git config core.excludesFile .git/ignore; {setup}").ok()
    before, stopped = files(task), task.sdd("prove")
    assert stopped.code == 3 and "could not give back" in stopped.err and files(task) == before


def test_what_the_first_format_of_the_list_left_is_restored(task):
    before, tree = files(task), task.git("rev-parse", "HEAD^{tree}")
    stored = {
        "own/other.py": "x = 2\n",
        "old/other.py": "x = 1\n",
        "list.json": f'{{"tree": "{tree}", "paths": ["other.py"]}}',
    }
    task.write({f".git/sdd-hooks/prove/{name}": text for name, text in stored.items()})
    task.sh("chmod 600 .git/sdd-hooks/prove/own/other.py; echo 'x = 1' >other.py").ok()
    assert "`prove` was cut short" in task.sdd("status").ok().err and files(task) == before


def test_after_a_kill_another_branch_gets_none_of_the_tasks_files(task, no_waiting):
    task.sdd(killing(task))
    task.git("switch", "-qf", "main")
    task.sdd("status").ok()
    assert task.git("status", "--porcelain") == ""


def test_a_kill_before_any_write_is_undone_by_the_next_command(task, no_waiting, monkeypatch):
    """The forked command sends itself SIGKILL before its Nth rename or removal of a file."""
    before, ours, left = files(task), os.getpid(), [0]

    def fatal(call):
        def counted(path, *args, **options):
            if os.getpid() != ours and not options:  # `rmtree` passes some, and is not counted
                left[0] -= 1
                if not left[0]:
                    os.kill(os.getpid(), signal.SIGKILL)
            return call(path, *args, **options)

        return counted

    for name in ("replace", "remove"):
        monkeypatch.setattr(os, name, fatal(getattr(os, name)))
    line, damaged = "test -f old.py && echo 1 failed in 0.1s || echo 1 passed in 0.1s", 0
    task.sdd("run --", line).ok()
    for moment in itertools.count(1):
        left[0] = moment
        code = task.sdd("prove --", line).code
        left[0], damaged = 0, damaged + (files(task) != before)
        task.sdd("plan show", PLAN).ok()
        assert files(task) == before, moment
        if code != -signal.SIGKILL:
            break
    assert code == 0 and damaged >= 6


def test_later_work_is_not_compared_with_the_run_that_lacked_the_code(repo):
    repo.sdd("start task-1").ok()
    repo.work({"src/login.py": "x = 1\n"})
    repo.sdd("prove")
    repo.sdd("review both --pass --as ana").ok()
    repo.sdd("advance").ok()
    repo.write({"src/logout.py": "x = 2\n"})
    repo.git("add", "src/logout.py")
    repo.commit("feat: half", "--trailer", "Sdd-Wip: later").ok()
    refusal = repo.sdd("review spec --pass --as ana").refused("untested")
    assert "differs from the last run in: src/logout.py\n" in refusal.err
