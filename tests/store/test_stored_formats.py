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
