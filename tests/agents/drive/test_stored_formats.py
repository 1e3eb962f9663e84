"""What a released `drive` left when it was killed must keep opening. Never regenerate these."""

import json
import signal

import pytest

from driving import INDEPENDENT, Theatre
from harness import PROJECT
from sdd_hooks.agents.drive.jobs.task_worktree import WorktreeRecord
from sdd_hooks.agents.drive.journal import Notes
from sdd_hooks.store.ledger import decode, encode

JOURNAL = ".git/sdd-hooks/drive/journal.json"


def is_within(stored, read):
    if isinstance(stored, dict):
        return all(key in read and is_within(stored[key], read[key]) for key in stored)
    if isinstance(stored, list):
        return len(stored) == len(read) and all(map(is_within, stored, read))
    return stored == read


@pytest.mark.parametrize(("name", "kind"), [("journal", Notes), ("lane", WorktreeRecord)])
def test_every_stored_field_is_read(name, kind):
    stored = json.loads((PROJECT / f"tests/fixtures/formats/v1-drive/{name}.json").read_text())
    assert is_within(stored, json.loads(json.dumps(encode(decode(kind, stored)))))


def test_a_turn_that_has_the_users_files_in_its_tree_and_no_copies_is_undone(repo):
    play = Theatre(repo)
    play.write({"notes.txt": "mine\n"})
    as_a_tree = 'GIT_INDEX_FILE="$STAGE/index" sh -c "git add -A; git write-tree" >"$STAGE/tree"'
    play.script({"task-1.spec.1": f"{as_a_tree}; rm notes.txt; write x; kill_drive; sleep 60"})
    assert play.drive("--task 1").code == -signal.SIGKILL
    notes = json.loads(play.read(JOURNAL))
    notes["turn"]["tree"] = play.seen("tree").strip()
    del notes["turn"]["copied"], notes["turn"]["stashes"]
    play.write({JOURNAL: json.dumps(notes)})
    play.sh("rm -r .git/sdd-hooks/drive/uncommitted").ok()
    play.drive("--task 1").ok()
    assert (play.read("notes.txt"), play.read("src/part1.py")) == ("mine\n", "done = 1\n")


def test_a_parked_task_lies_where_it_always_has(repo):
    play = Theatre(repo, 2, mark=INDEPENDENT)
    play.script({"task-1.implementer.1": "write half; kill_drive INT; sleep 60"})
    assert play.drive("--jobs 2").code == 130
    (home,) = play.path.glob(".git/sdd-hooks/drive/lanes/task-1-*")
    assert (home / "lane.json").exists() and (home / "sdd-hooks/drive/journal.json").exists()
    ref = f"refs/sdd-hooks/lanes/{home.name}"
    assert play.git("show", f"{ref}:src/part1.py") == "half"
    assert play.git("rev-parse", f"{ref}^") == play.git("rev-parse", "HEAD")


@pytest.mark.parametrize(
    ("path", "loss"),
    [
        (JOURNAL, "every uncommitted file counts as yours"),
        (".git/sdd-hooks/drive/lanes/task-1-abc/lane.json", "the task is done afresh"),
    ],
)
def test_a_damaged_file_is_named_with_the_way_past_it(repo, path, loss):
    play = Theatre(repo)
    play.write({path: "{"})
    stopped = play.drive("--task 1")
    assert stopped.code == 3 and f"{path} is damaged. Without it, {loss}" in stopped.text
    play.sh(stopped.steps[0]).ok()
    play.drive("--task 1").ok()
