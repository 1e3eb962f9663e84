"""What `finish` leaves in history."""

import pytest

from moves import LOGIN, LOGOUT, approve, on_trunk

pytest_plugins = ["stages"]


def subjects(repo, base):
    return repo.git("log", "--reverse", "--topo-order", "--format=%s", f"{base}..").splitlines()


def test_one_commit_lands_for_each_task_with_the_final_verdict_on_the_last(repo):
    base = repo.git("rev-parse", "main")
    repo.sdd("start 1").ok()
    repo.work({"src/login.py": "x = 0\n"}, "test: begin with the test")
    repo.work(LOGIN, "feat: log in")
    approve(repo)
    assert not {"Sdd-Base", "Sdd-Plan", "Sdd-Scope"} & repo.trailers().keys()
    repo.sdd("skip 3 --reason later").ok()
    repo.complete("2", LOGOUT)
    repo.sdd("review final --pass --as cy").ok()
    repo.sdd("finish --merge").ok()
    assert subjects(repo, base) == ["feat: log in", "chore(task-3): skip the task", "feat: do 2"]
    assert "Sdd-Final-Review" in repo.trailers()
    assert sum(map(len, repo.trailers().values())) <= 16
    repo.sdd(f"verify {base}..main --require-final").ok()


def test_a_task_that_a_merge_interrupts_still_loses_its_records(unreviewed):
    repo = unreviewed
    repo.sdd("skip 2 3 --reason later").ok()
    on_trunk(repo, {"one.py": "\n"})
    repo.git("merge", "--no-edit", "main")
    repo.work({"src/login.py": "x = 2\n"}, "fix: again")
    approve(repo)
    on_trunk(repo, {"two.py": "\n"})
    repo.git("merge", "--no-edit", "main")
    repo.sdd("review final --pass --as cy").ok()
    repo.sdd("finish --pr").ok()
    assert [each for each in subjects(repo, "main") if "review" in each] == []
    repo.sdd("verify --require-final").ok()


@pytest.mark.parametrize("why", ["--no-fold", "tagged"])
def test_the_records_are_kept(concluded, why):
    head = concluded.git("rev-parse", "HEAD")
    if why == "tagged":
        concluded.git("tag", "v1")
    concluded.sdd(f"finish --merge {why if why == '--no-fold' else ''}").ok()
    assert concluded.git("rev-parse", "main") == head


@pytest.mark.parametrize(("flag", "parents"), [("--squash", 1), ("--no-ff", 2)])
def test_trunk_gains_one_commit_of_its_own(concluded, flag, parents):
    repo, base = concluded, concluded.git("rev-parse", "main")
    repo.sdd(f"finish --merge {flag}").ok()
    found = repo.git("log", "-1", "--format=%P", "main").split()
    assert (found[0], len(found)) == (base, parents)
    assert repo.status() == "complete"
    repo.sdd(f"verify {base}..main").ok()


def test_the_pull_request_has_the_exceptions_and_the_deferred_findings(unreviewed):
    repo = unreviewed
    repo.sdd("review both --pass --as ana --finding 'minor: a vague name'").ok()
    repo.sdd("skip 2 3 --reason 'next year'").ok()
    repo.sdd("review final --pass --as cy --finding 'minor: no example'").ok()
    body = repo.sdd("finish --pr --json").ok().json["body"]
    assert all(words in body for words in ("a vague name", "next year", "no example"))


def test_records_are_signed_off_where_commits_are(unreviewed):
    repo = unreviewed
    repo.sdd("skip 2 --reason later").ok()
    assert "Signed-off-by" not in repo.trailers()
    repo.write({"src/login.py": "x = 2\n"})
    repo.commit("fix: x", "-as").ok()
    approve(repo)
    assert repo.trailers()["Signed-off-by"] == ["Dev <dev@example.com>"]
