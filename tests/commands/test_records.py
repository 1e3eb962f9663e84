"""What goes into history, and what must not."""

from harness import PLAN, PLAN_TEXT
from moves import LOGIN, LOGOUT, approve, from_the_start, notices, unhooked

pytest_plugins = ["stages"]

TOKEN = "ghp_" + "a1B2" * 9  # made up


def test_no_field_takes_a_secret_or_the_home_folder_into_history(repo):
    home = repo.env["HOME"]

    def text(field):
        return f"{field} {TOKEN} {home}/notes"

    def say(line, field, *more):
        repo.sdd(line, text(field), *more).ok()

    from_the_start(repo, {PLAN: PLAN_TEXT.replace("Login", text("title"))})
    unhooked(repo, {"news.txt": "1\n"})
    say("resolve --commit HEAD --reason", "excused", "--as", text("excuser"))
    say("start 1 --as", "implementer")
    say("ask", "question")
    say("answer", "answer")
    say("scope add other.py --reason", "addition")
    repo.write(LOGIN)
    repo.git("add", "src")
    repo.commit("feat: work", "--trailer", f"Sdd-Wip: {text('wip')}").ok()
    assert repo.sdd("run -- false", text("command")).code == 1
    say("run --excuse", "failure")
    say("run --no-tests", "waiver")
    say("review spec --fail --as", "reviewer", "--finding", f"{home}/a.py:1: {text('finding')}")
    say("resolve --reason", "ruling", "--as", text("ruler"))
    say("skip 3 --reason", "skip", "--as", text("skipper"))

    history = " ".join(repo.git("log", "--format=%B", "main..").split())
    assert TOKEN not in history and home not in history
    fields = "title excused excuser implementer question answer addition wip command failure"
    for field in f"{fields} waiver reviewer finding ruling ruler skip skipper".split():
        assert f"{field} REDACTED " in history


def test_the_actor_in_the_environment_is_masked_too(repo):
    actor = f"{repo.env['HOME']}/bin/agent"
    repo.sdd("start 1", SDD_ACTOR=actor).ok()
    repo.write(LOGIN)
    repo.git("add", "src")
    repo.commit("feat: work", "--trailer", "Sdd-Wip: early", SDD_ACTOR=actor).ok()
    assert repo.trailers()["Sdd-Implementer"] == ["~/bin/agent"]


def test_fold_keeps_who_made_each_ruling(unreviewed):
    for reason, who in (("too strict", "chief"), ("out of date", "deputy")):
        unreviewed.sdd("review spec --fail --finding wrong --as ana").ok()
        unreviewed.sdd(f"resolve --reason '{reason}' --as {who}").ok()
    approve(unreviewed)
    unreviewed.sdd("fold").ok()
    assert unreviewed.git("rev-list", "--count", "main..") == "1"
    assert notices(unreviewed) == [
        "task-1: ruling by chief: too strict",
        "task-1: ruling by deputy: out of date",
    ]


def test_two_people_who_each_did_a_task_can_finish(reviewed):
    reviewed.git("config", "user.email", "bo@example.com")
    reviewed.sdd("advance").ok()
    reviewed.work(LOGOUT)
    reviewed.sdd("review both --pass --as dev@example.com").ok()
    reviewed.sdd("skip 3 --reason later").ok()
    reviewed.sdd("review final --pass --as dev@example.com").ok()
    reviewed.sdd("verify --require-final").ok()
