"""A task that needs a person waits, and those that do not need it go on."""

import os
import pty
import subprocess

import pytest

from driving import INDEPENDENT, Theatre
from harness import PLAN

POLICY = "one_reviewer = true\nmax_review_cycles = 1"


def asking(question):
    return f"write half; echo 'Status: NEEDS_CONTEXT'; echo 'Question: {question}'"


def theatre(repo, *marks):
    play = Theatre(repo, policy=POLICY)
    tasks = (
        f"### Task {n}: Part {n}\n\n{mark}\n\n**Files:**\n- Create: `src/part{n}.py`\n\n"
        for n, mark in enumerate(marks, 1)
    )
    play.write({PLAN: "".join(tasks), "notes.txt": "mine\n"})
    play.sh(f"git commit -nqm plan {PLAN} && git branch -f main").ok()
    return play


def test_questions_are_asked_together_and_answered_in_turn(repo):
    play = theatre(repo, INDEPENDENT, "Depends on: Task 1", INDEPENDENT, INDEPENDENT, "")
    play.script(
        {
            "task-1.implementer.1": asking("Which port?"),
            "task-3.implementer.1": asking("Which host?"),
            "task-4.implementer.1": "ls src >$call.files; write four; finish",
            "task-3.implementer.2": "finish",
        }
    )
    said = play.drive().refused("blocked").err
    assert said.index("Which port?") < said.index("Which host?")
    assert play.calls == [*(f"task-{n}.implementer" for n in "134"), "task-4.both"]
    assert play.seen("task-4.implementer.1.files") == ""
    assert play.dirt == ["?? notes.txt", "?? src/part1.py"]
    told = play.sdd("status").ok().out
    assert "Which port?" in told and "task-3 is parked" in told and "Which host?" in told
    first, last = (play.sdd(f"answer {text}").ok().out for text in ("8080", "localhost"))
    assert "task-1" in first and "next question: Which host?\nnext: sdd-hooks answer" in first
    assert "task-3" in last and last.endswith("next: sdd-hooks drive\n")
    play.drive().ok()
    assert play.calls[4:-1:2] == [f"task-{n}.implementer" for n in "1235"]
    assert "localhost" in play.seen("task-3.implementer.2.brief")
    assert play.read("src/part3.py") == "half\n" and play.dirt == ["?? notes.txt"]
    assert play.git("for-each-ref", "refs/sdd-hooks") == ""
    play.verify_in_a_clone()


def test_tasks_at_the_cap_leave_the_branch_with_their_commits_and_come_back_for_a_ruling(repo):
    play = theatre(repo, INDEPENDENT, INDEPENDENT, INDEPENDENT)
    play.script({f"task-{n}.both.1": "reject 'no greeting'" for n in (1, 2)})
    play.script({"task-3.implementer.1": "git log --format=%s >$call.log; write three; finish"})
    stopped = play.drive().refused("review-cap")
    assert "task-" not in play.seen("task-3.implementer.1.log")
    assert play.changed == ["src/part1.py", "src/part3.py"]
    play.sdd("resolve --task 1 --reason 'It needs none.'").ok()
    play.follow(stopped.steps[-1]).refused("review-cap")
    play.sdd("resolve --task 2 --reason 'It needs none.'").ok()
    play.drive().ok()
    assert play.changed == [f"src/part{n}.py" for n in (1, 2, 3)]
    assert sum(call.endswith("implementer") for call in play.calls) == 3
    play.verify_in_a_clone()


def test_commits_that_another_branch_has_stay_where_they_are(repo):
    play = theatre(repo, INDEPENDENT, INDEPENDENT)
    play.script({"task-1.both.1": "reject 'no greeting'"})
    play.drive("--task 1").refused("review-cap")
    play.git("update-ref", "refs/remotes/origin/feature", tip := play.git("rev-parse", "HEAD"))
    play.drive().refused("review-cap")
    assert play.git("rev-parse", "HEAD") == tip and "task-2.implementer" not in play.calls


def test_nothing_goes_past_a_checkpoint(repo):
    play = Theatre(repo, policy=POLICY)
    task = (
        '<task type="{}" wave="1"><name>Task {n}: Part</name><files>src/part{n}.py</files></task>\n'
    )
    kinds = ("auto", "checkpoint:human-verify", "auto")
    tasks = "".join(task.format(kind, n=n) for n, kind in enumerate(kinds, 1))
    play.write({PLAN: f"<tasks>\n{tasks}</tasks>\n"})
    play.sh("git commit -nqam plan && git branch -f main").ok()
    assert "checkpoint" in play.drive("--jobs 2").refused("blocked").err
    assert play.calls == ["task-1.implementer", "task-1.both"]


@pytest.mark.parametrize("moved", ["refs/sdd-hooks/lanes", "refs/heads/feature"])
def test_a_kill_while_a_task_is_parked_loses_nothing(repo, moved):
    play = theatre(repo, INDEPENDENT, INDEPENDENT)
    work = 'write one; git add src; git commit -nqm one; : >"$STAGE/armed"'
    play.script({"task-1.implementer.1": f"{work}; {asking('Which port?')}"})
    play.script({"task-1.implementer.2": "finish"})
    kill = 'rm "$STAGE/armed" && kill -9 "$(cat .git/sdd-hooks/drive/lock)"'
    play.hook("reference-transaction", f'[ "$1" = committed ] && grep -q {moved} && {kill}; :')
    assert play.drive().code == -9
    assert "Which port?" in play.drive().refused("blocked").err
    assert play.subjects[-1] == "one" and play.read("src/part1.py") == "half\n"
    assert play.calls == ["task-1.implementer", "task-2.implementer", "task-2.both"]
    assert play.dirt == [" M src/part1.py", "?? notes.txt"]


def test_a_terminal_is_asked_only_at_the_end_and_the_drive_goes_on(repo):
    play = theatre(repo, INDEPENDENT, INDEPENDENT, INDEPENDENT)
    play.script({f"task-{n}.implementer.1": asking(f"Which port for {n}?") for n in (1, 2)})
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"8081\n8082\n")
    streams = {"stdin": terminal, "stdout": subprocess.DEVNULL, "stderr": terminal}
    command = ["sdd-hooks", "drive", "--jobs", "2"]
    code = subprocess.run(command, cwd=play.path, env=play.env, timeout=200, **streams).returncode
    os.close(keyboard)
    os.close(terminal)
    assert code == 0
    assert play.calls[4:-1:2] == ["task-1.implementer", "task-2.implementer"]
    assert all(f"808{n}" in play.seen(f"task-{n}.implementer.2.brief") for n in (1, 2))
    play.assert_nothing_is_left()
