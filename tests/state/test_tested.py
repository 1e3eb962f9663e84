"""Files that are left out of a commit, and bookkeeping."""

import re

import pytest

from harness import TEST
from moves import LOGIN, approve, conclude, from_the_start, notices


def test_source_from_before_the_start_is_left_out_and_a_note_is_shown(repo):
    repo.write(LOGIN | {"src/helper.py": "h = 1\n"})
    repo.sdd("start 1").ok()
    repo.write({"NOTES.txt": "mine\n"})
    repo.test().ok()
    repo.git("add", "src/login.py")
    refusal = repo.commit().refused("untested")
    assert "src/helper.py" in refusal.err and "NOTES.txt" not in refusal.err
    (repo.path / "src/helper.py").unlink()
    repo.commit().ok()
    assert repo.trailers()["Sdd-Left-Out"] == ["1 file"]
    assert "NOTES" not in repo.git("log", "--format=%B")
    assert "uncommitted files: NOTES.txt" in repo.sdd("brief spec").ok().out


def test_an_untracked_file_that_the_code_names_is_in_the_way_while_it_is_there(repo):
    policy = f'[checks]\ntest = "{TEST}"\n'
    from_the_start(repo, {".sdd-hooks.toml": policy})
    repo.sdd("start 1").ok()
    repo.write({"src/login.py": "open('limits.json')\n", "limits.json": "2"})
    repo.git("add", "src")
    assert "limits.json" in repo.commit().refused("untested").err
    (repo.path / "limits.json").unlink()
    repo.commit().ok()


@pytest.mark.parametrize("pattern", ["out/$$-$n.html", "checks/$$-$n.js"])
def test_the_ledger_does_not_list_all_that_the_runs_leave(repo, pattern):
    repo.sdd("start 1").ok()
    leave = f"mkdir -p out; for n in $(seq 15); do echo >{pattern}; done; echo 1 passed in 0.1s"
    for number in range(4):
        repo.write({"src/login.py": f"x = {number}\n"})
        assert "warning" not in repo.sdd("run --", leave).ok().err
    listed = re.findall(r"/\d+-\d+\.", repo.read(".git/sdd-hooks/ledger.toml"))
    assert len(listed) == 15  # those of the first run, which were too few to tell
    repo.git("add", "src")
    assert repo.commit().ok().err == ""


def test_bookkeeping_needs_no_task_or_scope_and_lapses_nothing(repo):
    def track(state):
        names = (".beads/issues.jsonl", ".planning/STATE.md", "openspec/config.yaml", "log/today")
        repo.write(dict.fromkeys(names, state))
        repo.git("add", "-A")

    from_the_start(repo, {".sdd-hooks.toml": 'bookkeeping = ["log/"]\n'})
    track("planned")
    repo.commit().ok()
    repo.sdd("start 1").ok()
    repo.write(LOGIN)
    repo.test().ok()
    track("started")
    assert repo.commit().ok().err == ""
    approve(repo)
    track("reviewed")
    repo.commit().ok()
    conclude(repo)
    track("closed")
    repo.commit().ok()
    assert any("no review covers: .beads/" in each for each in notices(repo, "--require-final"))
    track("merging")
    assert "running" not in repo.sdd("finish --merge").ok().err
    assert repo.read("log/today") == "merging"
    repo.write({".planning/tool.py": "x = 1\n"})
    repo.git("add", "-A")
    repo.commit().refused("no-task")
