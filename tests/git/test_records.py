"""Commits that are stored many at a time are those that git itself would write."""

import pytest

from harness import PLAN, PLAN_TEXT, Repo

SAME_MOMENT = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "1700000000 +0530")
SKIP = "skip --reason '不要了' --as 'Zoë <z@example.com>'"


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_three_records_at_once_are_the_same_as_one_by_one(tmp_path, env, object_format):
    repo = Repo.create(tmp_path / "r", env | SAME_MOMENT, f"--object-format={object_format}")
    repo.write({PLAN: PLAN_TEXT})
    repo.sh("git add -A && git commit -qm plan && git switch -qc work").ok()
    repo.sdd(f"{SKIP} 1 2 3").ok()
    for name in ("HEAD", "HEAD^", "HEAD^^"):
        message = repo.git("cat-file", "commit", name).partition("\n\n")[2] + "\n"
        by_git = repo.git("commit-tree", "-p", f"{name}^", f"{name}^{{tree}}", stdin=message)
        assert repo.git("rev-parse", name) == by_git


def test_records_are_signed_however_many(repo):
    repo.git("config", "commit.gpgsign", "true")
    repo.git("config", "gpg.program", "false")
    result = repo.sdd(f"{SKIP} 1 2 3")
    assert result.code == 3 and "sign" in result.err
