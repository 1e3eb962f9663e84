"""`drive` from end to end, with agents that misbehave."""

import json
import os
import pty
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from driving import CHECK, Theatre
from harness import PLAN, TEST
from sdd_hooks.store import schemas

REVIEWS = ["task-1.spec", "task-1.quality", "final.final"]


def test_a_five_task_plan_with_every_misbehaviour(repo):
    play = Theatre(repo, 5, TEST)
    play.write({"README.md": "mine\n", "notes.txt": "mine\n"})
    play.git("add", "README.md")
    play.script(
        {
            "task-1.implementer.1": "write BROKEN; finish; echo 'Commit: feat: add one'",
            "task-1.spec.1": "echo 'Looks interesting.'",
            "task-1.spec.2": "reject 'src/part1.py:1: no greeting'",
            "task-1.quality.1": "echo 'Verdict: PASS | FAIL'",
            "task-2.implementer.1": "write two; echo x >stray.py; git add -A; "
            "git reset -q README.md notes.txt; git commit -nqm sneak; finish",
            "task-2.fixer.1": "rm stray.py; finish",
            "task-2.spec.1": "pass; exit 1",
            "task-2.quality.1": "reject 'magic number'",
            "task-3.implementer.1": "write half; exit 2",
            "task-3.implementer.2": "write three; echo x >db.py; echo 'Status: DONE_WITH_CONCERNS'"
            "; echo 'Concerns: it is slow'; echo 'Scope-Request: db.py -- needs an index'",
            "task-3.spec.1": "echo tampered >>$file; echo x >new.py; pass",
            "task-3.quality.1": "git commit -nq --allow-empty --only -m tampered; pass",
            "task-4.implementer.1": "printf 'Status: NEEDS_CONTEXT\\nQuestion: Which port?\\n'",
            "task-5.implementer.1": "write five; echo x >stray.py; finish",
            "task-5.fixer.1": "rm stray.py; finish",
            "final.final.1": "reject 'the parts disagree'",
        }
    )
    asked = play.drive().refused("blocked")
    assert "Which port?" in asked.err and "[task 4 of 5] task-4 implementer" in asked.out
    assert asked.steps == ['sdd-hooks answer "<the answer>"']
    play.sdd("answer 8080").ok()
    summary = play.drive("--json").ok().json

    assert schemas.violations("drive", summary) == []
    assert (summary["final"], summary["next"]) == ("approved", "sdd-hooks finish")
    assert [task["rejections"] for task in summary["tasks"]] == [1, 1, 0, 0, 0]
    assert play.changed == ["db.py", *(f"src/part{n}.py" for n in range(1, 6))]
    assert play.dirt == ["M  README.md", "?? new.py", "?? notes.txt"]
    assert play.subjects[0] == "feat: add one" and "tampered" not in play.subjects
    assert play.read("src/part3.py") == "three\n"
    for brief, words in {
        "task-1.fixer.1": "AssertionError",
        "task-1.fixer.2": "no greeting",
        "task-2.fixer.1": "stray.py",
        "task-3.spec.1": "needs an index",
        "task-3.quality.1": "it is slow",
        "task-4.implementer.2": "8080",
        "task-5.fixer.1": "stray.py",
        "final.fixer.1": "the parts disagree",
    }.items():
        assert words in play.seen(f"{brief}.brief"), brief
    actors = {play.seen(f"task-1.{role}.1.actor") for role in ("implementer", "spec", "quality")}
    assert len(actors) == 3
    (kept,) = Path(summary["log"]).glob("*-task-4-implementer.brief.md")
    assert kept.read_text() == play.seen("task-4.implementer.2.brief")
    play.verify_in_a_clone()
    play.sdd("finish --keep").ok()
    calls = play.calls
    assert play.drive("--json").ok().json["steps"] == [] and play.calls == calls


def test_killed_at_each_step_it_reaches_the_same_result(repo):
    once = 'mkdir "$STAGE/killed-{}" 2>/dev/null && kill -9 "$(cat .git/sdd-hooks/drive/lock)"'
    play = Theatre(repo, test=f"{once.format('$(cat src/* | cksum | tr -dc 0-9)')}; {CHECK}")
    play.hook("prepare-commit-msg", once.format("$(git rev-parse HEAD)") + "; exit 0")
    play.write({"notes.txt": "mine\n"})
    die = "; kill_drive; sleep 60; echo survived >src/part1.py"
    play.script(
        {
            "task-1.implementer.1": "write half" + die,
            "task-1.spec.1": "write tampered; rm notes.txt" + die,
            "task-1.quality.1": "sdd-hooks review quality --pass" + die,
            "task-1.quality.2": "reject 'magic number'",
            "task-1.fixer.1": "write fixed" + die,
            "task-1.fixer.2": "finish",
            "final.final.1": "git checkout -qb elsewhere" + die,
        }
    )
    codes = []
    while len(codes) < 15 and 0 not in codes:
        codes.append(play.drive().code)
    # The baseline, five agents, two runs of the checks and two commits.
    assert codes == [-signal.SIGKILL] * 10 + [0]
    assert play.subjects == [
        "feat(task-1): part 1",
        "chore(task-1): spec review passed",
        "chore(task-1): quality review failed",
        "fix(task-1): address what was found",
        "chore(task-1): quality review passed",
        "chore(final): final review passed",
    ]
    assert [play.calls.count(each) for each in ("task-1.implementer", *REVIEWS)] == [2, 2, 3, 2]
    assert (play.read("src/part1.py"), play.read("notes.txt")) == ("fixed\n", "mine\n")
    assert play.git("branch", "--show-current") == "feature" and play.dirt == ["?? notes.txt"]
    play.verify_in_a_clone()


def test_a_worker_cannot_get_past_the_checks_or_the_reviews(repo):
    play = Theatre(repo, 2)
    play.script(
        {
            "task-1.implementer.1": """write BROKEN; sdd-hooks run --no-tests trivial
                git add src; git commit -qm one; sdd-hooks review both --pass --as someone
                sdd-hooks skip 2 --reason dull; sdd-hooks advance; finish""",
            "task-1.spec.1": "reject 'wrong'",
            "task-1.fixer.2": "sdd-hooks resolve --reason 'it is right'; finish",
        }
    )
    stopped = play.drive().refused("unfixed")
    assert play.calls == ["task-1.implementer", "task-1.fixer", "task-1.spec", "task-1.fixer"]
    assert [each.partition(": ")[2] for each in play.subjects[1:]] == [
        "address what was found",
        "spec review failed",
    ]
    assert play.status("task-2") == "pending" and "changed nothing" in stopped.err
    play.follow(stopped.steps[-1]).ok()  # a person's ruling does count
    play.drive("--task 1").ok()
    assert play.calls[4:] == REVIEWS[:2]


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("trap 'pass; exit 0' TERM; sleep 60 & wait", "timed out"),
        ("""echo '{"verdict": "pass", "findings": ["critical: it leaks"]}'""", "only minor"),
        ("yes | head -c 3000000; pass", "over the limit"),
        ("git rm -qf other.py; pass", "it changed other.py"),
    ],
)
def test_a_reviewer_that_fails_twice_records_nothing(repo, script, why):
    play = Theatre(repo)
    play.script({"task-1.spec.1": script, "task-1.spec.2": script})
    play.sdd("start 1").ok()
    play.write({"src/part1.py": "\n"})
    play.sh("git add src && git commit -nqm one").ok()
    play.sdd("run").ok()
    failed = play.drive("--reviews-only" + " --timeout 1" * (why == "timed out"))
    assert failed.code == 3 and why in failed.err
    assert (play.calls, play.subjects, play.dirt) == (["task-1.spec"] * 2, ["one"], [])


def test_what_a_reviewer_wrote_is_kept_aside_and_a_cache_is_no_change(repo):
    play = Theatre(repo, test=f"date +%N >report.txt; {CHECK}")
    play.script(
        {
            "task-1.implementer.1": "write one; echo ran >report.txt; finish",
            "task-1.spec.1": "write better; git commit -nqam better; echo idea >idea.txt; pass",
            "task-1.quality.1": "mkdir .pytest_cache; : >.pytest_cache/x; : >report.txt; pass",
        }
    )
    shown = play.drive().ok().out
    assert (play.read("src/part1.py"), play.read("idea.txt")) == ("one\n", "idea\n")
    play.sh("git reflog expire --expire=now --all && git gc -q --prune=now").ok()
    assert "+better" in play.sh(shown.partition("see its commits: ")[2].split("\n")[0]).ok().out
    assert play.changed == ["src/part1.py"] and play.calls.count("task-1.quality") == 1


def test_every_loop_is_bounded(repo):
    play = Theatre(repo, policy="max_review_cycles = 2")
    broken = 'write "BROKEN $call"; finish'
    play.script({f"task-1.{call}": broken for call in ("implementer.1", "fixer.1", "fixer.2")})
    play.script({f"task-1.spec.{n}": "reject 'wrong'" for n in (1, 2)})
    assert "2 fixers in a row" in play.drive().refused("escalated").err
    assert play.subjects == []
    play.drive().refused("review-cap")
    assert play.calls.count("task-1.fixer") == 4


def test_a_person_may_excuse_what_a_fixer_cannot_mend(repo):
    play = Theatre(repo)
    play.script({"task-1.implementer.1": "write BROKEN; finish"})
    play.script({"task-1.fixer.1": "sdd-hooks run --excuse mine; finish"})
    stopped = play.drive("--task 1").refused("escalated")
    assert stopped.steps[1] == "sdd-hooks drive --task 1"
    play.sdd("run --excuse 'it must end red'").ok()
    play.drive("--task 1").ok()
    assert play.status() == "complete" and "it must end red" in play.git("log")


def test_the_users_files_are_never_committed(repo):
    play = Theatre(repo)
    play.write({"src/part1.py": "mine\n", "README.md": "mine\n", PLAN: play.read(PLAN) + "\n"})
    play.follow(play.drive().refused("dirty-file").steps[0]).ok()
    assert play.calls == []
    sweep = (
        f"write one; echo its >README.md; echo >>{PLAN}; git add -A; git commit -nqm all; finish"
    )
    play.script({"task-1.implementer.1": sweep})
    play.follow(play.drive().refused("dirty-file").steps[0]).ok()
    play.write({"later.py": "mine\n", "later.txt": "mine\n"})
    assert "the tests would see" in play.drive().refused("dirty-file").err
    (play.path / "later.py").unlink()
    play.drive().ok()
    assert play.changed == ["src/part1.py"] and play.read("README.md") == "mine\n"
    assert play.dirt == [" M README.md", f" M {PLAN}", "?? later.txt"]
    assert play.calls == ["task-1.implementer", *REVIEWS]


def test_odd_files_odd_output_and_a_formatting_hook(repo):
    play = Theatre(repo, policy='[scope]\nalways = ["other.py", "odd/"]')
    play.hook("prepare-commit-msg", "grep -q tidy src/* || { echo tidy >src/part1.py; exit 1; }")
    odd = r"""write one; rm other.py; mkdir other.py odd; : >other.py/x; : >'odd/[a] *'
        (sleep 60; write late) & yes | head -c 3000000; printf '\377\n\n'; finish"""
    play.script({"task-1.implementer.1": odd})
    play.drive("--task 1").ok()
    assert play.changed == ["odd/[a] *", "other.py", "other.py/x", "src/part1.py"]
    assert (play.read("src/part1.py"), play.dirt) == ("tidy\n", [])
    assert play.calls == ["task-1.implementer", *REVIEWS[:2]]


def test_an_agent_need_not_read_a_big_brief(repo):
    play = Theatre(repo)
    play.write({PLAN: play.read(PLAN) + "Say much.\n" * 10_000})
    reply = json.dumps({"verdict": "pass"})
    work = "mkdir src; echo x = 1 >src/part1.py; echo Status: DONE"
    line = f"case $SDD_ROLE in implementer) {work};; *) echo '{reply}';; esac"
    play.sdd("drive --task 1 --agent", line).ok()
    assert play.status() == "complete"


def test_ctrl_c_ends_the_whole_group_and_there_is_one_driver(repo):
    play = Theatre(repo)
    os.mkfifo(play.stage / "alive")
    alive = os.open(play.stage / "alive", os.O_RDONLY | os.O_NONBLOCK)
    script = """sdd-hooks drive 2>"$STAGE/second"; exec 3>"$STAGE/alive"; write half
        sh -c 'kill -s INT "$(cat .git/sdd-hooks/drive/lock)"; sleep 60'; sleep 60"""
    play.script({"task-1.implementer.1": script})
    assert play.drive().code == 130
    assert os.read(alive, 1) == b""  # it would raise while any process had the pipe open
    os.close(alive)
    assert "error[drive-running]" in play.seen("second")
    play.write({"notes.txt": "written between two drives\n"})
    play.drive("--task 1").ok()
    assert (play.changed, play.dirt) == (["src/part1.py"], ["?? notes.txt"])


def test_a_file_written_after_a_kill_is_the_users(repo):
    play = Theatre(repo)
    play.script({"task-1.implementer.1": "write half; kill_drive; sleep 60"})
    assert play.drive().code == -signal.SIGKILL
    play.sh("until test -s .git/sdd-hooks/drive/ended; do sleep 0.1; done; sleep 0.1").ok()
    play.write({"notes.txt": "mine\n", ".git/sdd-hooks/drive/index.lock": ""})
    play.git("add", "notes.txt")
    play.drive("--task 1").ok()
    assert (play.changed, play.dirt) == (["src/part1.py"], ["A  notes.txt"])
    assert "task-1.fixer" not in play.calls


def test_at_a_terminal_there_is_a_table_and_the_question_is_asked(repo):
    play = Theatre(repo)
    play.script({"task-1.implementer.1": "echo 'Status: BLOCKED'; echo 'Question: Which port?'"})
    play.script({"task-1.spec.1": "reject 'no [/red] greeting'"})
    play.script({"task-1.quality.1": "replay codex-review"})
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"8080\n")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    command = ["sdd-hooks", "drive", "--task", "1"]
    env, chunks = play.env | {"NO_COLOR": "1", "COLUMNS": "100"}, []
    with subprocess.Popen(command, cwd=play.path, env=env, **streams) as drive:
        os.close(terminal)
        with suppress(OSError):  # how Linux says that the terminal has closed
            while chunk := os.read(keyboard, 10_000):
                chunks.append(chunk)
    os.close(keyboard)
    screen = b"".join(chunks).decode()
    assert drive.returncode == 0 and "Which port?" in screen
    assert re.search(r"task-1 +quality +\d:\d\d +110 +quality: pass", screen)
    assert "important: no [/red] greeting" in screen and "started" not in screen
    assert "8080" in play.seen("task-1.implementer.2.brief")


def test_reviews_only_leaves_the_work_to_a_person(repo):
    play = Theatre(repo, test="")
    play.script({"task-1.quality.1": "reject 'magic number'"})
    assert "no commit" in play.drive("--reviews-only").refused("task-open").err
    play.work({"src/part1.py": "x = 7\n"})
    assert "magic number" in play.drive("--reviews-only").refused("unfixed").err
    play.work({"src/part1.py": "DAYS = 7\n"})
    play.drive("--reviews-only").ok()
    assert play.calls == ["task-1.spec", "task-1.quality", *REVIEWS[1:]]
    play.verify_in_a_clone()
