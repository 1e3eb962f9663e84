"""Branches that version 0.1.0 left unfinished can be finished. Never regenerate these fixtures."""

import shutil

from harness import PROJECT
from moves import current_branch, notices, on_trunk, statuses, unhooked


def restore(repo, name):
    stored = PROJECT / "tests/fixtures/formats" / name
    repo.git("fast-import", "--quiet", stdin=(stored / "history.txt").read_text())
    repo.git("checkout", "-q", "feature")
    shutil.copytree(stored, repo.path / ".git/sdd-hooks")
    return repo


def test_a_branch_in_mid_task_opens_whole_and_is_merged(blank):
    repo = restore(blank, "v1-mid-task")
    status = repo.sdd("status --json").ok().json
    rows = [
        (task["status"], task["spec_review_cycles"], task["quality_review_cycles"])
        for task in status["tasks"]
    ]
    # The first task is folded. The second changes a file that only `scope.always` admits.
    assert rows == [("complete", 1, 0), ("complete", 0, 0), ("quality_review", 0, 1)]
    assert ".beads/issues.jsonl" in repo.git("show", "--name-only", status["tasks"][1]["head_sha"])
    assert status["current"] == "task-3"
    brief = repo.sdd("brief fixer").ok().out
    assert "src/session.py:1: expires at once" in brief and "An hour." in brief
    repo.sdd("review quality --pass --as bo").refused("unfixed")

    repo.sdd("install --native").ok()
    repo.work({"src/session.py": "IDLE = 3600\n"}, "fix: wait an hour")
    repo.sdd("review quality --pass --as bo").ok()  # the earlier spec pass carries over
    repo.sdd("advance").ok()
    repo.sdd("review final --pass --as cy").ok()
    assert any("passwords come later" in each for each in notices(repo, "--require-final"))
    repo.sdd("finish --merge").ok()
    assert current_branch(repo) == "main"
    assert repo.git("show", "main:src/session.py") == "IDLE = 3600"
    assert statuses(repo) == {"Login": "complete", "Logout": "complete", "Sessions": "complete"}


def test_a_final_approval_holds_though_the_branch_changed_a_design_page(blank):
    repo = restore(blank, "v1-final")
    changed = repo.git("diff", "--name-only", "main").splitlines()
    assert changed == [".beads/issues.jsonl", "docs/plans/auth-design.md", "src/login.py"]
    assert statuses(repo) == {"Login": "complete", "Logout": "skipped", "Sessions": "skipped"}
    assert repo.sdd("verify --require-final --json").ok().json["final_review"] == "approved"
    on_trunk(repo, {"news.txt": "1\n"})
    repo.sdd("finish --merge").ok()
    assert current_branch(repo) == "main"
    assert repo.git("diff", "--name-only", "feature", "main") == "news.txt"


def test_that_approval_still_lapses_with_the_code(blank):
    repo = restore(blank, "v1-final")
    unhooked(repo, {"src/login.py": "x = 2\n"})
    assert repo.sdd("status --json").ok().json["final_review"] == "stale"
