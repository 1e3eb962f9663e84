import subprocess

import pytest

from real_gitea import MERGE_BUTTONS, PAGE_SIZE, Project, gitea, gitea_server  # noqa: F401
from sdd_hooks.forges.api import Api
from sdd_hooks.forges.pull_request import Comment, Commit, standing
from sdd_hooks.forges.read import pull_request
from sdd_hooks.model.errors import CannotRunError


class Work:
    """Pull request 1, of one commit by ana."""

    def __init__(self, forge, repo):
        self.forge, self.repo = forge, repo
        self.base = self.commit("README")
        self.git("switch", "-c", "work")
        self.head = self.commit("a.py")
        self.git("push", forge.remote(), "main", "work", "main:refs/heads/other")
        forge.open("work")

    def git(self, *words):
        how = {"cwd": self.repo.path, "env": self.repo.env, "text": True}
        return subprocess.check_output(["git", *words], **how).strip()

    def commit(self, name, author="Ana <ana@example.com>"):
        (self.repo.path / name).write_text("x = 1\n")
        self.git("add", name)
        self.git("commit", "-m", f"Add {name}", "--author", author)
        return self.git("rev-parse", "HEAD")

    def read(self):
        return pull_request(self.forge.url, 1)

    def approvers(self):
        pull = self.read()
        return [each.reviewer.login for each in standing(pull, pull.head.__eq__).approvals]


@pytest.fixture
def work(gitea, blank, monkeypatch):  # noqa: F811
    monkeypatch.setenv("GITEA_TOKEN", gitea.tokens["ana"])
    return Work(gitea, blank)


def test_a_rejection_a_fix_and_an_approval(work):
    work.forge.review(1, "bo")
    work.forge.review(1, "bo", "REQUEST_CHANGES", "One thing.", [("a.py", 1, "Make it 2.")])
    pull = work.read()
    assert pull[:5] == ("ana", work.head, "main", work.base, False)
    approvals, (request,), _ = standing(pull, pull.head.__eq__)
    assert (approvals, request.body, request.commit) == ((), "One thing.", work.head)
    assert request.comments == (Comment("a.py", 1, "Make it 2."),)
    assert request.reviewer.is_named_by("Bo", "elsewhere@example.org")

    approval = work.forge.review(1, "bo")
    assert work.approvers() == ["bo"]
    fix = work.commit("b.py", "B. <bo@example.com>")
    work.git("push", work.forge.remote(), "work")
    work.forge.wait_for(1, fix)
    assert work.read().commits == (Commit(work.head, "ana"), Commit(fix, "bo"))
    assert work.approvers() == []
    assert [each.id for each in standing(work.read(), lambda _: True).approvals] == [approval]
    work.forge.dismiss(1, approval)
    assert standing(work.read(), lambda _: True).approvals == ()


def test_only_present_writers_count_whoever_asks(work, monkeypatch):
    for user in ("bo", "cy", "eve"):
        work.forge.review(1, user)
    work.forge.call("ana", "DELETE", "collaborators/cy")
    for asker in ("ana", "bo", "eve"):
        monkeypatch.setenv("GITEA_TOKEN", work.forge.tokens[asker])
        assert work.approvers() == ["bo"]
    for token in ("", "wrong"):
        monkeypatch.setenv("GITEA_TOKEN", token)
        with pytest.raises(CannotRunError, match=r"401.*GITEA_TOKEN"):
            work.read()


def test_a_short_page_is_not_the_last(work, monkeypatch):
    work.forge.review(1, "bo")
    work.forge.review(1, "eve", "PENDING")
    for _ in range(PAGE_SIZE):
        work.forge.review(1, "bo", "COMMENT")
    assert work.approvers() == ["bo"]
    work.forge.review(1, "cy", "REQUEST_CHANGES")
    assert work.approvers() == []

    get, second = Api.get, f"reviews?limit={PAGE_SIZE}&page=2"
    monkeypatch.setattr(
        Api, "get", lambda api, path, *rest: get(api, path.replace(second, f"{second}0"), *rest)
    )
    with pytest.raises(CannotRunError, match="the list of reviews lacks"):
        work.read()


def test_a_change_of_base_behind_an_empty_page(work):
    work.forge.review(1, "bo")
    work.forge.review(1, "cy", "COMMENT", comments=[("a.py", 1, "Hm.")] * 2 * PAGE_SIZE)
    work.forge.call("ana", "PATCH", "pulls/1", base="other")
    assert work.approvers() == []
    work.forge.review(1, "cy")
    assert work.approvers() == ["cy"]


def test_update_branch_leaves_the_approval_on_its_commit(work):
    work.forge.review(1, "bo")
    work.git("switch", "main")
    work.commit("c.py")
    work.git("push", work.forge.remote(), "main")
    work.forge.update_branch(1)
    pull = work.read()
    assert pull.head != pull.reviews[0].commit == work.head


@pytest.mark.parametrize("button", MERGE_BUTTONS)
def test_after_a_merge(work, button):
    work.forge.review(1, "bo")
    work.forge.merge(1, button)
    assert (work.read().is_merged, work.approvers()) == (True, ["bo"])


def test_a_private_draft_in_giteas_own_actions(gitea_server, blank, monkeypatch):  # noqa: F811
    work = Work(Project(gitea_server, private=True), blank)
    work.forge.call("ana", "PATCH", "pulls/1", title="WIP: a change")
    monkeypatch.setenv("GITHUB_TOKEN", gitea_server.tokens["bo"])
    with pytest.raises(CannotRunError, match="404"):
        work.read()
    monkeypatch.setenv("GITHUB_API_URL", f"{gitea_server.url}/api/v1")
    assert work.read().head == work.head
