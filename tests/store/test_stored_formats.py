"""What each released format wrote must keep opening whole. Never regenerate these fixtures."""

import shutil

from harness import PROJECT


def test_version_1(blank):
    stored = PROJECT / "tests/fixtures/formats/v1"
    blank.git("fast-import", "--quiet", stdin=(stored / "history.txt").read_text())
    blank.git("checkout", "-q", "feature")
    shutil.copytree(stored, blank.path / ".git/sdd-hooks")
    rows = [(t["status"], t["spec_review_cycles"], t["blocked"]) for t in blank.tasks().values()]
    assert rows == [("complete", 1, None), ("spec_review", 1, "question"), ("skipped", 0, None)]
    notices = blank.sdd("verify --allow-open").ok().out
    assert all(word in notices for word in ("shared", "adopted", "stands", "harmless", "later"))
    brief = blank.sdd("brief fixer").ok().out
    assert "Write `logout()`" in brief and "wrong" in brief


def test_version_2_in_mid_task(blank):
    """Its first task changes a script that was bookkeeping then, and stays approved."""
    stored = PROJECT / "tests/fixtures/formats/v2"
    blank.git("fast-import", "--quiet", stdin=(stored / "history.txt").read_text())
    blank.git("checkout", "-q", "feature")
    shutil.copytree(stored, blank.path / ".git/sdd-hooks")
    blank.sdd("install --native").ok()
    assert [task["status"] for task in blank.tasks().values()] == ["complete", "spec_review"]
    brief = blank.sdd("brief fixer").ok().out
    assert "takes no cards" in brief and "Cards too." in brief
    blank.write({"src/till.py": "total = cards = 0\n"})
    blank.commit("fix: take cards", "-a").ok()
    blank.sdd("review both --pass --as ana").ok()
    blank.sdd("review final --pass --as cy").ok()
    base = blank.git("rev-parse", "main")
    assert "a plain name" in blank.sdd("finish --merge").ok().out
    blank.sdd(f"verify {base}..main --require-final").ok()
