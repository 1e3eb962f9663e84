import pytest

import stand_in_github
from sdd_hooks.forges import api
from sdd_hooks.forges.pull_request import Comment, Commit, standing
from sdd_hooks.forges.read import pull_request
from sdd_hooks.model.errors import CannotRunError
from stand_in_github import TOKEN, GitHub

A, B = "a" * 40, "c" * 40
server = pytest.fixture(stand_in_github.serve, name="server")
elsewhere = pytest.fixture(stand_in_github.serve, name="elsewhere")


@pytest.fixture
def github(server, monkeypatch):
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    server.push(A)
    return server


def read():
    return pull_request(GitHub.remote, 1)


def judged():
    pull = read()
    approvals, _, discounted = standing(pull, pull.head.__eq__)
    return [each.reviewer.login for each in approvals], list(discounted)


def test_what_is_read(github):
    github.review("cy", "PENDING")
    github.review("bo", "CHANGES_REQUESTED", "No.", [("a.py", n, f"At {n}") for n in (1, 2, 3)])
    del github.comments[1]["line"]
    github.comments[2]["side"] = "LEFT"
    pull = read()
    assert pull[:5] == ("ana", A, "main", github.base, False)
    (review,) = pull.reviews
    assert (review.state, review.body, review.commit) == ("changes-requested", "No.", A)
    assert review.comments == (
        Comment("a.py", 1, "At 1"),
        Comment("a.py", 2, "At 2"),
        Comment("a.py", None, "At 3"),
    )
    assert review.reviewer.is_named_by("?", "209+Bo@users.noreply.github.com")
    assert review.reviewer.is_named_by("Bo Example", "")
    assert not review.reviewer.is_named_by("Ana", "")
    assert {token for _, token in github.requests} == {f"Bearer {TOKEN}"}


@pytest.mark.parametrize(
    ("reviews", "approvers", "reason"),
    [
        ("eve APPROVED", [], "no right to write"),
        ("ci[bot] APPROVED", [], "a bot"),
        ("ana APPROVED", [], "opened the pull request"),
        ("bo DISMISSED", [], "dismissed"),
        ("bo APPROVED, bo DISMISSED", [], "a later one"),
        ("bo APPROVED, bo COMMENTED, bo CHANGES_REQUESTED", [], "a later one"),
        ("cy CHANGES_REQUESTED, cy COMMENTED, bo APPROVED", [], "cy has asked for changes"),
        ("ci[bot] CHANGES_REQUESTED, bo APPROVED", [], "has asked for changes"),
        ("bo CHANGES_REQUESTED, bo APPROVED, bo COMMENTED", ["bo"], "a later one"),
        ("bo APPROVED, eve CHANGES_REQUESTED", ["bo"], "eve's review does not count"),
        ("bo APPROVED, cy DISMISSED", ["bo"], "dismissed"),
    ],
)
def test_which_reviews_stand(github, reviews, approvers, reason):
    for review in reviews.split(", "):
        github.review(*review.split())
    found, reasons = judged()
    assert found == approvers
    assert reason in reasons[0]


def test_a_deleted_account_is_a_stranger(github):
    github.review(None)
    assert "no right to write" in judged()[1][0]


@pytest.mark.parametrize("owner", ["ana", "eve"])
def test_an_approval_that_moved_with_a_push(github, owner):
    github.head_owner = owner
    review = github.review("bo")
    github.push(B)
    assert review["commit_id"] == B
    assert judged() == ([], ["bo's review does not count: it is not later than the last push"])
    review["submitted_at"] = github.pushes[0]["timestamp"]
    assert judged()[0] == []
    github.review("cy")
    assert judged()[0] == ["cy"]


@pytest.mark.parametrize(("commit", "reason"), [(B, "not the present one"), (None, "which commit")])
def test_an_approval_of_another_commit(github, commit, reason):
    github.review("bo")["commit_id"] = commit
    assert reason in judged()[1][0]


def test_a_change_of_base(github):
    github.review("bo")
    github.change_base("older")
    github.review("cy")
    assert judged() == (
        ["cy"],
        ["bo's review does not count: the base branch was changed after it"],
    )


def test_a_push_that_is_not_on_record(github):
    github.review("bo")
    github.push(B)
    del github.pushes[0]
    with pytest.raises(CannotRunError, match="no record of the last push"):
        read()


def test_the_forges_own_commits(github):
    github.push("1" * 40, "bo", "Update a.py\n\nCo-authored-by: Cy <cy@example.com>", by_forge=True)
    github.push("2" * 40, "bo", "Update a.py", by_forge=True)
    github.push("3" * 40, "bo", "Merge branch 'main'", by_forge=True, parents=2)
    github.push("4" * 40, "bo", "Apply suggestions from code review", by_forge=True)
    github.commits[-1]["commit"]["verification"]["verified"] = False
    github.push(B, None)
    commits = read().commits
    assert [each.made_by_forge for each in commits] == ["", "suggestion", "edit", "merge", "", ""]
    assert (commits[0], commits[-1]) == (Commit(A, "ana"), Commit(B, ""))


@pytest.mark.parametrize(
    ("where", "fault", "said"),
    [
        ("reviews.*&page=2", (502, {}, ""), "answered 502"),
        ("reviews.*&page=2", (200, {}, "null"), "a list was expected"),
        ("reviews", (200, {}, '[{"state": "NEW"}]'), "`state`"),
        ("reviews", (200, {"Content-Length": 9}, "[]"), "did not answer"),
        ("commits", (200, {}, "[]"), "0 of 1 commits"),
        ("permission", (403, {}, ""), "GH_TOKEN"),
        ("permission", (403, {"x-ratelimit-remaining": 0}, ""), "too many requests"),
        ("timeline", (200, {}, "<html>"), "not the API's JSON"),
        ("timeline", (200, {"Link": '<?page=1>; rel="next"'}, "[]"), "within 20 requests"),
        ("/1$", (200, {}, '{"user": {"login": "a"}, "head": {"sha": "--all"}}'), "hash"),
        ("/1$", (301, {"Location": f"/{TOKEN}"}, ""), r"404 for /\*\*\*"),
    ],
)
def test_a_fault_is_never_a_pass(github, monkeypatch, where, fault, said):
    monkeypatch.setattr(api, "MAX_REQUESTS", 20)
    for _ in range(3):
        github.review("bo")
    github.faults[where] = fault
    with pytest.raises(CannotRunError, match=said):
        read()


@pytest.mark.parametrize("limit", ["MAX_REPLY_BYTES", "SECONDS_IN_ALL"])
def test_limits(github, monkeypatch, limit):
    monkeypatch.setattr(api, limit, -1)
    with pytest.raises(CannotRunError, match=r"too much|-1 seconds"):
        read()


def test_the_token_stays_with_its_server(github, elsewhere):
    link = f'<{elsewhere.url}/x>; rel="next"'
    for fault in (302, {"Location": elsewhere.url}, ""), (200, {"Link": link}, "[]"):
        github.faults["reviews"] = fault
        with pytest.raises(CannotRunError, match="another server"):
            read()
    assert elsewhere.requests == []


def test_a_renamed_repository(github):
    github.faults["^/repos/ana/app/pulls/1$"] = (
        301,
        {"Location": "/api/v3/repos/ana/app/pulls/1"},
        "",
    )
    assert read().head == A


def test_a_mangled_token_is_not_shown(github, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "SECRET\nmore")
    with pytest.raises(CannotRunError, match="characters") as raised:
        read()
    assert "SECRET" not in str(raised.value)


def test_enterprise_and_a_remote_with_a_password(github, monkeypatch):
    monkeypatch.delenv("GITHUB_API_URL")
    host = github.url.removeprefix("http://")
    remote = f"http://ana:SECRET@{host}/ana/app"
    with pytest.raises(CannotRunError, match="set GH_HOST") as raised:
        pull_request(remote, 1)
    assert "SECRET" not in str(raised.value)
    assert github.requests == [("/api/v1/repos/ana/app/pulls/1", None)]
    monkeypatch.setenv("GH_HOST", host)
    assert pull_request(remote, 1).head == A
