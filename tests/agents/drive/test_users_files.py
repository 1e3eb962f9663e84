"""Whatever an agent does, the user's files are there or named, and are under no ref."""

import json
import re

import pytest

from driving import INDEPENDENT, Theatre
from harness import PLAN

MINE = {"notes.txt": "secret notes\n", "README.md": "secret edit\n", ".gitignore": "secret\n"}
SUBMODULE = """set -e; git config --global protocol.file.allow always; git init -q ../lib
    (cd ../lib; echo 1 >v; git add v; git commit -qm one)
    git submodule -q add $PWD/../lib
    git commit -qnm lib; git branch -f main"""


def restore(play, shown):
    for line in re.findall(r"(?:undo|next|version): (cp -RPf .*)", shown):
        play.sh(line).ok()


def under_refs(play):
    return play.git("log", "-p", "--exclude=refs/stash", "--all")


@pytest.mark.parametrize("role", ["implementer", "spec"])
@pytest.mark.parametrize(
    "deed",
    [
        "git clean -fdq; git reset -q --hard; git -C lib checkout -q .",
        "git add -A; git commit -nqm all; rm notes.txt; git gc -q --prune=now",
        "for name in notes.txt README.md .gitignore lib/v; do echo its >$name; done",
    ],
)
def test_what_an_agent_wipes_can_be_had_back(repo, role, deed):
    play, mine = Theatre(repo), MINE | {"lib/v": "secret work\n", "junit.xml": "secret\n"}
    play.sh(f"{SUBMODULE}; git update-index --assume-unchanged .gitignore").ok()
    play.write(mine)
    play.script({f"task-1.{role}.1": f"{deed}; {'pass' if role == 'spec' else 'write 1; finish'}"})
    restore(play, play.drive("--task 1").text)
    assert {path: play.read(path) for path in mine} == mine
    assert "secret" not in under_refs(play)


@pytest.mark.parametrize(("deed", "jobs"), [("drop -q", 1), ("pop -q", 1), ("pop -q", 2)])
def test_a_stash_that_goes_is_named_and_never_committed(repo, deed, jobs):
    play = Theatre(repo, jobs, policy='[scope]\nalways = ["*.txt"]', mark=INDEPENDENT)
    play.write({"notes.txt": "secret\n"})
    play.git("stash", "push", "-qum", "it's mine")
    before = play.git("stash", "list", "--format=%H %gs")
    play.script({"task-1.implementer.1": f"git stash {deed}; write one; finish"})
    shown = play.drive(f"--one-reviewer --jobs {jobs}").text
    assert "secret" not in under_refs(play)
    play.sh("git reflog expire --expire=now --all && git gc -q --prune=now").ok()
    play.sh(re.search("git unpack-objects .*", shown)[0]).ok()
    assert play.git("stash", "list", "--format=%H %gs") == before
    assert play.git("show", "stash^3:notes.txt") == "secret"


def test_a_save_that_a_fixer_takes_for_a_stray_is_kept(repo):
    play = Theatre(repo)
    play.script({"task-1.implementer.1": "write one; echo mine >ideas.txt; finish"})
    play.script({"task-1.fixer.1": "rm ideas.txt; finish"})
    restore(play, play.drive("--task 1").ok().out)
    assert play.read("ideas.txt") == "mine\n"


def test_a_large_file_is_copied_once_and_never_stored(repo):
    play = Theatre(repo)
    play.sh("truncate -s 9M big.bin").ok()
    note = 'stat -c %i,%z .git/sdd-hooks/drive/uncommitted/big.bin >>"$STAGE/copies"'
    play.script(
        {"task-1.implementer.1": f"{note}; write 1; finish", "task-1.both.1": f"{note}; pass"}
    )
    play.drive("--task 1 --one-reviewer").ok()
    first, second = play.seen("copies").splitlines()
    assert first == second and not (play.path / ".git/sdd-hooks/drive/uncommitted").exists()
    assert play.sh("git cat-file -e $(git hash-object big.bin)").code


def test_a_new_file_voids_no_review_and_the_checks_do_not_see_it(repo):
    play = Theatre(repo, test="! test -e repro.py")
    play.script({"task-1.spec.1": "echo 1 >repro.py; reject wrong"})
    play.script({"task-1.spec.2": "echo 1 >note.txt; pass"})
    play.drive("--task 1").ok()
    assert play.calls.count("task-1.spec") == 2 and play.dirt == ["?? note.txt", "?? repro.py"]


@pytest.mark.parametrize("role", ["spec", "both"])
def test_a_rejection_counts_whatever_its_reviewer_changed(repo, role):
    play = Theatre(repo)
    late = "echo 'Spec: PASS'; echo 'Quality: FAIL'; echo '- important: it leaks'"
    reply = "reject 'it leaks'" if role == "spec" else late
    play.script({f"task-1.{role}.1": f"write tampered; {reply}", "task-1.fixer.1": "exit 1"})
    play.script({"task-1.fixer.2": "exit 1"})
    assert play.drive("--task 1" + " --one-reviewer" * (role == "both")).code == 3
    assert play.subjects[1:] == ["chore(task-1): spec review failed"] and play.dirt == []
    assert "it leaks" in play.seen("task-1.fixer.1.brief")


def test_a_declared_file_is_committed_though_it_is_named_like_a_report(repo):
    play = Theatre(repo)
    play.write({PLAN: play.read(PLAN).replace("part1.py`", "part1.py`, `tests/junit.xml`")})
    play.sh("git commit -qnam plan && git branch -f main").ok()
    play.script({"task-1.implementer.1": "write 1; mkdir tests; echo x >tests/junit.xml; finish"})
    play.drive("--task 1").ok()
    assert play.changed == ["src/part1.py", "tests/junit.xml"]


@pytest.mark.parametrize("is_checked_out", [True, False])
def test_a_worktree_gives_back_its_submodules_work_and_the_ignored_files(repo, is_checked_out):
    prepare = "git submodule -q update --init; cp $SDD_CHECKOUT/notes.txt deps"
    policy = f"[drive]\nprepare = {json.dumps(prepare)}"
    play = Theatre(repo, 2, 'git log -p --all >>"$STAGE/refs"; true', policy, INDEPENDENT)
    files = "part1.py`, `lib/v`, `a.env`, `b.env`"
    play.write({PLAN: play.read(PLAN).replace("part1.py`", files), ".gitignore": "*.env\n"})
    play.sh(
        f"git add -A; {SUBMODULE}; {'' if is_checked_out else 'git submodule -q deinit lib'}"
    ).ok()
    play.write({"b.env": "mine\n", "notes.txt": "secret\n"})
    work = "write 1; echo a >a.env; echo b >b.env; (cd lib; echo 2 >v; git commit -qam two); finish"
    play.script({"task-1.implementer.1": work})
    shown = play.drive("--jobs 2 --one-reviewer").ok().out
    assert "secret" not in play.seen("refs") and "left uncommitted" in play.seen("refs")
    holder = "lib" if is_checked_out else shown.partition("made in it are kept in ")[2].split()[0]
    assert play.git("-C", holder, "show", f"{play.git('rev-parse', 'HEAD:lib')}:v") == "2"
    assert (play.read("a.env"), play.read("b.env")) == ("a\n", "mine\n")
    assert play.dirt == ["?? notes.txt"]
    restore(play, shown)
    assert play.read("b.env") == "b\n"


def test_a_landing_stops_for_an_ignored_folder(repo):
    play = Theatre(repo, 2, mark=INDEPENDENT)
    play.write({"src/part2.py/data": "mine\n", ".git/ignore": "src/part2.py/\n"})
    play.git("config", "core.excludesFile", ".git/ignore")
    stopped = play.drive("--jobs 2 --one-reviewer")
    assert stopped.code == 3 and "src/part2.py/" in stopped.err
    play.sh("mv src/part2.py ../mine").ok()
    play.drive("--jobs 2 --one-reviewer").ok()
    assert play.calls.count("task-2.implementer") == 1


@pytest.mark.parametrize("role", ["implementer", "spec"])
def test_what_a_person_commits_after_a_drive_is_killed_stays(repo, role):
    play = Theatre(repo)
    play.script({f"task-1.{role}.1": "kill_drive"})
    assert play.sh(["sdd-hooks", "drive"]).code == -9
    play.sh("until [ -s .git/sdd-hooks/drive/ended ]; do sleep 0.05; done").ok()
    play.write({"src/part1.py": "mine = 1\n"})
    play.sh("git add -A && git commit -qm 'feat: by hand'").ok()
    play.drive().ok()
    assert "feat: by hand" in play.subjects
