"""`drive --jobs`."""

import os

import pytest

from driving import CHECK, INDEPENDENT, Theatre
from harness import PLAN
from sdd_hooks.store import schemas

IN_A_LANE = "[ -f .git ]"


def owners(play):
    """Return the number of each commit's task, in order and without repeats."""
    numbers = (subject.partition("(task-")[2][:1] for subject in play.subjects)
    return "".join(dict.fromkeys(numbers))


def test_independent_tasks_run_at_once_and_come_back_in_plan_order(repo):
    prepare = """[drive]\nprepare = 'cp "$SDD_CHECKOUT/notes.txt" deps'"""
    test = f'pwd >>"$STAGE/tested"; {CHECK} && (! {IN_A_LANE} || test -e deps)'
    play = Theatre(repo, 3, test, prepare, INDEPENDENT)
    play.write({"README.md": "mine\n", "notes.txt": "mine\n"})
    play.git("add", "README.md")
    play.script(
        {
            "task-1.implementer.1": "meet task-3.quality.1; write one; finish",
            "task-2.implementer.1": "write two; finish; echo 'Concerns: it pages at 50'",
            "task-2.spec.1": "reject 'no greeting'",
            "task-3.spec.1": "replay codex-review",
        }
    )
    rehearsal = play.drive("--jobs 2 --dry-run --json").ok().json
    assert rehearsal["together"] == [["task-1", "task-2", "task-3"]]
    summary = play.drive("--jobs 2 --json").ok().json
    assert schemas.violations("drive", summary) == []
    assert [(t["rejections"], t["output_tokens"]) for t in summary["tasks"]] == [
        (0, None),
        (1, None),
        (0, 10),
    ]
    assert owners(play) == "123" and len(play.calls) == 12
    assert len({play.seen(f"task-{n}.implementer.1.folder") for n in (1, 2, 3)}) == 3
    assert "it pages at 50" in play.seen("task-3.implementer.1.brief")
    assert play.seen("tested").splitlines().count(str(play.path)) == 2  # before, and on the whole
    assert play.changed == [f"src/part{n}.py" for n in (1, 2, 3)]
    assert play.dirt == ["M  README.md", "?? notes.txt"]
    play.assert_nothing_is_left()
    assert play.git("for-each-ref", "refs/sdd-hooks") == ""
    play.verify_in_a_clone()


def test_commits_come_back_with_their_git_notes(repo):
    play = Theatre(repo, 2, mark=INDEPENDENT)
    noted = "write two; git add src; git commit -qm 'feat: two'; git notes --ref=ai add -m mine"
    play.script({"task-2.implementer.1": f"{noted}; finish"})
    play.drive("--jobs 2 --one-reviewer").ok()
    assert play.git("log", "--notes=ai", "--grep=feat: two", "--format=%N").split() == ["mine"]


@pytest.mark.parametrize(
    ("first", "second", "together"),
    [
        ("src/a.py", "src/b.py", True),
        ("src/*.py", "src/b.js", True),
        ("src/a.py", "src/a.py", False),
        ("src/", "src/b.py", False),
        ("src/**/*.py", "src/lib/", False),
        ("src/a.py", "", False),
    ],
)
def test_scopes_that_may_overlap_go_in_turn(repo, first, second, together):
    tasks = (f"### Task {n}: [P] Part\n\n" + f"Files: `{path}`\n\n" * bool(path)
             for n, path in enumerate((first, second), 1))  # fmt: skip
    repo.write({PLAN: "".join(tasks)})
    shown = repo.sdd("drive --jobs 2 --agent gemini --dry-run --json").json
    assert shown["together"] == ([["task-1", "task-2"]] if together else [])
    why = (
        "it may share files with task-1" if second else "task-2 names no file, and so may need any"
    )
    assert shown["in_turn"] == ([] if together else [{"task_id": "task-2", "why": why}])
    assert schemas.violations("drive", shown) == []


def test_a_conflict_or_a_failure_on_the_whole_sends_a_task_back(repo):
    clash = "! (grep -qs one src/part1.py && grep -qs two src/part2.py)"
    kill = 'mkdir "$STAGE/killed" && kill -9 "$(cat .git/sdd-hooks/drive/lock)"'
    clash += f" || {{ {kill}; false; }}"
    play = Theatre(repo, 3, clash, '[scope]\nalways = ["other.py"]', INDEPENDENT)
    play.script(
        {
            "task-1.implementer.1": "write one; echo 1 >other.py; finish",
            "task-2.implementer.1": "write two; finish",
            "task-3.implementer.1": "write three; echo 3 >other.py; finish",
        }
    )
    assert play.drive("--jobs 3 --one-reviewer").code == -9  # before the checks have failed
    shown = play.drive("--jobs 3 --one-reviewer").ok().out
    assert "task-2 is sent back" in shown and "task-3 is sent back" in shown
    assert "conflicts with earlier work in other.py" in play.seen("task-3.implementer.2.brief")
    assert play.seen("task-2.implementer.2.folder").strip() == str(play.path)
    assert owners(play) == "123" and play.read("src/part2.py") == "done = 1\n" and play.dirt == []
    kept = play.git("for-each-ref", "--format=%(refname)", "refs/sdd-hooks").split()
    assert len(kept) == 2 and all(ref in shown for ref in kept)
    play.assert_nothing_is_left()
    play.verify_in_a_clone()


def test_a_question_comes_back_with_its_files_while_the_others_finish(repo):
    play = Theatre(repo, 2, mark=INDEPENDENT)
    ask = "write half; echo 'Status: NEEDS_CONTEXT'; echo 'Question: Which port?'"
    play.script({"task-1.implementer.1": ask, "task-1.implementer.2": "finish"})
    assert "Which port?" in play.drive("--jobs 2 --one-reviewer").refused("blocked").err
    assert "task-2.both" in play.calls and play.dirt == ["?? src/part1.py"]
    play.assert_nothing_is_left()
    play.sdd("answer 8080").ok()
    play.drive("--one-reviewer").ok()
    assert "8080" in play.seen("task-1.implementer.2.brief") and len(play.calls) == 6
    assert owners(play) == "21" and play.read("src/part1.py") == "half\n"
    play.verify_in_a_clone()


def test_where_a_new_worktree_cannot_pass_the_checks_the_tasks_go_in_turn(repo):
    play = Theatre(repo, 2, f"! {IN_A_LANE}", mark=INDEPENDENT)
    assert "`prepare` under [drive]" in play.drive("--jobs 2 --one-reviewer").ok().out
    assert play.calls[:4] == [f"task-{n}.{role}" for n in "12" for role in ("implementer", "both")]
    play.assert_nothing_is_left()


def test_ctrl_c_and_a_limit_leave_no_worktree_or_process_and_lose_no_file(repo):
    play = Theatre(repo, 2, mark=INDEPENDENT)
    os.mkfifo(play.stage / "alive")
    alive = os.open(play.stage / "alive", os.O_RDONLY | os.O_NONBLOCK)
    play.script(
        {
            "task-1.implementer.1": 'exec 3>"$STAGE/alive"; write half; meet task-2.both.1\n'
            "kill_drive INT; sleep 60",
            "task-2.both.1": 'exec 3>"$STAGE/alive"; sleep 60',
            "task-1.implementer.2": "finish",
            "task-2.both.2": "meet task-1.both.1; replay codex-429; exit 1",
        }
    )
    assert play.drive("--jobs 2 --one-reviewer").code == 130
    assert os.read(alive, 1) == b""  # it would raise while any process had the pipe open
    os.close(alive)
    play.assert_nothing_is_left()
    play.write({"src/part1.py": "mine\n"})
    stopped = play.drive("--jobs 2 --one-reviewer").refused("dirty-file")
    assert "429 Too Many Requests" in stopped.out and play.subjects == []
    play.follow(stopped.steps[0]).ok()
    assert play.read("src/part1.py") == "half\n" and play.calls.count("task-2.implementer") == 1
    play.assert_nothing_is_left()
    play.verify_in_a_clone()
