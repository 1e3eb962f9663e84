"""The ledger under kills, a full disk, crowds and damage."""

import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PLAN

LEDGER = ".git/sdd-hooks/ledger.toml"
# Ends the process, as a kill would, at the Nth thing that it does to a file of ours.
KILLED = """\
import os, sys
from sdd_hooks.__main__ import main
left = int(sys.argv.pop(1))
def watch(event, arguments):
    global left
    if event in ("open", "os.rename", "os.listdir") and ".git/sdd-hooks" in str(arguments[0]):
        left -= 1
        if not left:
            os.kill(os.getpid(), 9)
sys.addaudithook(watch)
main()
"""


@pytest.fixture
def task(repo):
    repo.sdd("start task-1").ok()
    return repo


def added(repo):
    return {each["path"] for each in repo.sdd("scope --json").ok().json["added"]}


def test_twenty_commands_at_once_lose_no_update(task):
    names = {f"file{number}" for number in range(20)}
    with ThreadPoolExecutor(20) as pool:
        results = pool.map(lambda name: task.sh(f"sdd-hooks scope add {name} --reason x"), names)
    assert [result.code for result in results] == [0] * 20
    assert added(task) == names


def test_a_kill_leaves_the_old_ledger_or_the_new(task):
    seen = []
    while not seen or not seen[-1]:
        line = [sys.executable, "-c", KILLED, str(len(seen) + 1), "scope", "add", "x", "--reason=y"]
        assert task.sh(line).code == -9
        seen.append(added(task))
    assert len(seen) > 3 and seen[-1] == {"x"}


def test_a_full_disk_changes_nothing(task):
    before = task.read(LEDGER)
    result = task.sh("trap '' XFSZ; ulimit -f 0; sdd-hooks scope add x --reason y")
    assert result.code == 3 and "unchanged" in result.err
    assert task.read(LEDGER) == before
    task.sdd("scope add x --reason y").ok()


@pytest.mark.parametrize(
    "content, said",
    [
        ("", "damaged"),
        ("\0[", "damaged"),
        ("version = 1\nbranches = 3", "damaged"),
        ("version = 99", "newer"),
    ],
)
def test_an_unusable_ledger_has_a_way_out(task, content, said):
    task.work({"src/login.py": "one = 1\n"})
    task.write({LEDGER: content})
    result = task.sdd("status")
    assert result.code == 3 and said in result.err
    task.follow(result.steps[0]).ok()
    assert task.status() == "spec_review"


def test_hooks_and_status_write_nothing_of_ours(task):
    task.complete("task-1", {"src/login.py": "one = 1\n"})

    def listing():
        return {path: path.stat().st_mtime_ns for path in (task.path / ".git").rglob("*")}

    os.utime(task.path / "other.py")
    before = listing()
    for line in ("status", "report", "verify", "scope", "brief fixer"):
        task.sdd(line).ok()
    assert listing() == before
    ledger = task.read(LEDGER)
    task.commit("x", "--allow-empty").ok()
    assert task.read(LEDGER) == ledger


def test_the_ledger_forgets_deleted_branches_and_old_runs(task):
    for number in range(12):
        task.write({"src/login.py": f"one = {number}\n"})
        task.sdd("run -- true").ok()
    task.sh("git switch -qc next && git branch -D feature").ok()
    task.sdd("start task-2").ok()
    ledger = tomllib.loads(task.read(LEDGER))
    assert (list(ledger["branches"]), len(ledger["runs"])) == (["next"], 8)


def test_runs_survive_garbage_collection(task):
    task.write({"src/login.py": "one = 1\n"})
    task.test().ok()
    task.git("gc", "-q", "--prune=now")
    task.sh("git add -A && git commit -qm x").ok()


def test_an_interrupted_run_records_nothing(task):
    before = task.read(LEDGER)
    line = ["sdd-hooks", "run", "--", "echo '1 passed in 0.1s'; sleep 60"]
    with subprocess.Popen(line, cwd=task.path, env=task.env, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"1 passed in 0.1s\n"
        process.send_signal(2)
    assert process.returncode == 130
    assert task.read(LEDGER) == before


def test_the_plan_is_parsed_again_only_when_it_changes(task):
    def is_parsed():
        return "markdown_it" in task.sh("sdd-hooks status", PYTHONPROFILEIMPORTTIME="1").ok().err

    assert not is_parsed()
    task.write({PLAN: task.read(PLAN).replace("Logout", "Log out")})
    assert is_parsed() and task.tasks()["task-2"]["title"] == "Log out"


def test_a_plan_is_parsed_once_for_each_text(repo):
    def parses(line):
        return "markdown_it" in repo.sh(line, PYTHONPROFILEIMPORTTIME="1").ok().err

    plan = "docs/plans/2026-01-01-next.md"
    repo.write({plan: "### Task 1: Next\n\n**Files:**\n- Create: `next.py`\n"})
    assert parses(f"git add {plan} && git commit -m 'docs: plan'")
    assert not parses(f"sdd-hooks start 1 --plan {plan}")
    for number in range(10):
        repo.write({plan: repo.read(plan) + f"- [x] step {number}\n"})
        repo.sdd("status").ok()
    assert not parses("sdd-hooks status")
    kept = [*(repo.path / ".git/sdd-hooks/parsed").iterdir()]
    assert len(kept) == 8
    for file in kept:
        file.write_text("{")
    assert parses("sdd-hooks status")


@pytest.mark.parametrize(
    "mishap", ["rm $parsed", ": >$parsed", "echo rubbish >$parsed", "cp .git/earlier $parsed"]
)
def test_the_parsed_copy_never_outranks_the_ledger(task, mishap):
    parsed = ".git/sdd-hooks/ledger.parsed"
    task.sh(f"cp {parsed} .git/earlier && sdd-hooks scope add x --reason y").ok()
    task.sh(mishap, parsed=parsed).ok()
    assert added(task) == {"x"}
