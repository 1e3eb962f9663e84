"""A finding is open until it is closed, and keeps its id through every rewrite."""

import json

import pytest

from moves import LOGIN, LOGOUT, conclude

pytest_plugins = ["stages"]

MORE = " It goes on to say how that was seen, and what to do about it." * 8


def reply(repo, stage, *findings, verdict="pass", **more):
    text = json.dumps({"verdict": verdict, "findings": findings, **more})
    repo.sdd(f"review {stage} --from - --as {stage}-reviewer", stdin=text).ok()


def minor(text, path="src/login.py"):
    return {"severity": "minor", "path": path, "line": 1, "text": text}


def known(repo, field="state", span=""):
    found = repo.sdd(f"summary --json {span}").ok().json["findings"]
    return {each["text"].split()[0]: each[field] for each in found}


def test_a_later_task_is_told_of_a_finding_in_its_file_and_its_reviewer_closes_it(unreviewed):
    repo = unreviewed
    reply(repo, "spec", minor("ALPHA is here", "src/logout.py"), minor("BETA is poor"))
    ids = known(repo, "id")
    assert f"{ids['BETA']} (task-1, spec) minor" in repo.sdd("brief quality").out
    reply(repo, "quality", minor("BETA is poor"), fixed=[ids["BETA"], "F-000000", "the rest"])
    repo.sdd("advance").ok()
    brief = repo.sdd("brief implementer").out
    assert "ALPHA" in brief and "BETA" not in brief
    repo.work(LOGOUT)
    repo.sdd("review spec --from - --as bo", stdin=f"Fixed: {ids['ALPHA']}\n\nVerdict: PASS").ok()
    assert known(repo) == {"ALPHA": "fixed", "BETA": "open"}
    assert repo.trailers()["Sdd-Fixed"] == [ids["ALPHA"]]
    reply(repo, "quality")
    repo.sdd("fold").ok()
    assert (known(repo), known(repo, "id")) == ({"ALPHA": "fixed", "BETA": "open"}, ids)


def test_what_is_unverified_is_no_finding_and_can_be_settled(unreviewed):
    reply(unreviewed, "spec", unverified=["GAMMA on Windows"])
    summary = unreviewed.sdd("summary --json").json
    (point,) = (each for each in summary["look_at"] if each["kind"] == "unverified")
    assert not summary["findings"] and "GAMMA" in unreviewed.sdd("brief quality").out
    reply(unreviewed, "quality", fixed=[point["text"][-9:-1]])
    assert "GAMMA" not in unreviewed.sdd("summary").out
    unread = json.dumps({"verdict": "pass", "unverified": ["I could not read the diff"]})
    unreviewed.sdd("review quality --from - --as bo", stdin=unread).refused("no-verdict")


@pytest.mark.parametrize("state", ["fixed", "dismissed"])
def test_a_blocking_finding_ends_with_a_fix_or_a_ruling(unreviewed, tmp_path, state):
    repo = unreviewed
    reply(repo, "spec", {"text": "DELTA leaks"}, verdict="fail")
    if state == "fixed":
        repo.work({"src/login.py": "x = 2\n"})
        assert known(repo) == {"DELTA": "open"}
    else:
        repo.sdd("resolve --reason 'it does not'").ok()
    repo.sdd("review both --pass --as ana").ok()
    assert known(repo) == {"DELTA": state}
    repo.sdd("fold").ok()
    assert known(repo.clone(tmp_path / "clone"), span="origin/main..HEAD") == {"DELTA": state}


def test_only_a_person_dismisses_and_the_last_blocker_lifts_the_rejection(unreviewed):
    repo = unreviewed
    reply(repo, "spec", {"text": "ONE"}, {"text": "TWO"}, verdict="fail")
    one, two = known(repo, "id").values()
    repo.sdd(f"resolve --finding {one} --reason no", CLAUDECODE="1").refused("unwitnessed")
    assert repo.sdd("resolve --finding F-000000 --reason no").code == 2
    repo.sdd(f"resolve --finding {one} --reason no").ok()
    assert known(repo) == {"ONE": "dismissed", "TWO": "open"}
    assert one not in repo.sdd("brief fixer").out
    status = repo.sdd("status").out
    assert "important: TWO" in status and "important: ONE" not in status
    repo.sdd("review spec --pass --as ana").refused("unfixed")
    repo.sdd(f"resolve --finding {two} --reason no").ok()
    repo.sdd("review both --pass --as ana").ok()
    repo.sdd("verify").ok()


@pytest.mark.parametrize("folded_before", [False, True])
def test_finish_keeps_a_line_of_what_is_open_and_this_clone_keeps_all(
    unreviewed, tmp_path, folded_before
):
    repo = unreviewed
    repo.sdd("report --from -", stdin=f"Status: DONE\nConcerns: I guessed.{MORE}").ok()
    reply(repo, "spec", {"text": f"GONE leaks.{MORE}"}, verdict="fail")
    repo.work({"src/login.py": LOGIN["src/login.py"] * 2})
    reply(repo, "spec", minor(f"KEPT is a rather poor name.{MORE}"), minor("WAIVED too"))
    reply(repo, "quality")
    ids = known(repo, "id")
    repo.sdd(f"resolve --finding {ids['WAIVED']} --reason taste").ok()
    if folded_before:
        repo.sdd("fold").ok()
        assert " ".join(repo.git("log", "--format=%B").split()).count(MORE) == 3
    conclude(repo)
    body = repo.sdd("finish --pr --json").ok().json["body"]
    assert body.count(MORE) == 2 and "GONE" not in body
    log = repo.git("log", "--format=%B", "main..")
    assert f"\n- {ids['KEPT']} src/login.py:1: KEPT is a rather poor name. ...\n\n" in log
    assert not {"GONE", "WAIVED", "dismiss"} & {*log.split()}
    assert known(repo) == {"GONE": "fixed", "KEPT": "open", "WAIVED": "dismissed"}
    rounds = repo.sdd("summary --json").json["tasks"][0]["rounds"]
    assert [each["verdict"] for each in rounds] == ["fail", "pass", "pass"]
    clone = repo.clone(tmp_path / "clone")
    assert known(clone, "id", "origin/main..HEAD") == {"KEPT": ids["KEPT"]}
