pytest_plugins = ["stages"]


def test_a_reviewer_elsewhere_can_reject_with_no_run_and_pass_with_a_published_one(
    unreviewed, tmp_path
):
    repo = unreviewed
    repo.write({"src/login.py": "x = 2\n"})
    repo.git("commit", "-qan", "--amend", "--no-edit")  # as a conflict in a rebase would leave it
    early = repo.clone(tmp_path / "early")
    early.sdd("review spec --pass --as ana").refused("untested")
    early.sdd("review spec --fail --as ana --finding 'a wrong value'").ok()

    assert repo.sdd("run --publish --json").ok().json["published"] == ["task-1"]
    repo.clone(tmp_path / "late").sdd("review both --pass --as ana").ok()
    assert repo.sdd("run --publish --json").ok().json["published"] == []
