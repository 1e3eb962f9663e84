"""Which server gets which token. Nothing here is sent."""

import pytest

from sdd_hooks.forges.read import FORGES
from sdd_hooks.forges.remote import parse
from sdd_hooks.model.errors import CannotRunError

PUBLIC = "https://api.github.com"
TOKENS = "GITHUB_TOKEN=hub GITEA_TOKEN=tea"
ENTERPRISE = f"{TOKENS} GITHUB_API_URL=https://e.test/api/v3 GITHUB_SERVER_URL=https://e.test"
GITEA_ACTIONS = "GITHUB_TOKEN=job GITHUB_API_URL=https://t.test/git/api/v1"


def access(url):
    return next(filter(None, (forge.access(parse(url)) for forge in FORGES)))


@pytest.mark.parametrize(
    ("url", "variables", "api", "token"),
    [
        ("git@github.com:o/r.git", TOKENS, PUBLIC, "hub"),
        ("ssh://git@ssh.github.com:443/o/r", f"{TOKENS} GH_TOKEN=gh", PUBLIC, "gh"),
        ("http://u:p@GitHub.com/o/r/", "GITEA_TOKEN=tea", PUBLIC, ""),
        ("https://github.com@t.test/o/r", TOKENS, "https://t.test/api/v1", "tea"),
        ("https://t.test:3000/git/o/r.git", TOKENS, "https://t.test:3000/git/api/v1", "tea"),
        ("ssh://git@t.test:2222/o/r.git", TOKENS, "https://t.test/api/v1", "tea"),
        ("git@[::1]:o/r", TOKENS, "https://[::1]/api/v1", "tea"),
        ("e.test:o/r", f"{TOKENS} GH_HOST=e.test", "https://e.test/api/v3", "hub"),
        ("x@x.ghe.com:o/r", f"{TOKENS} GH_HOST=x.ghe.com", "https://api.x.ghe.com", "hub"),
        ("https://e.test:81/o/r", f"{TOKENS} GH_HOST=e.test", "https://e.test:81/api/v1", "tea"),
        ("https://e.test/o/r", ENTERPRISE, "https://e.test/api/v3", "hub"),
        ("https://t.test/o/r", ENTERPRISE, "https://t.test/api/v1", "tea"),
        ("git@t.test:o/r", GITEA_ACTIONS, "https://t.test/git/api/v1", "job"),
        ("git@other.test:o/r", GITEA_ACTIONS, "https://other.test/api/v1", ""),
        ("git@github.com:o/r", GITEA_ACTIONS, PUBLIC, ""),
    ],
)
def test_where_a_token_goes(monkeypatch, url, variables, api, token):
    for variable in variables.split():
        monkeypatch.setenv(*variable.split("="))
    assert (parse(url).repository, *access(url)[:2]) == ("o/r", api, token)


def test_gh_is_asked_for_that_hosts_token(tmp_path):
    (tmp_path / "bin/gh").write_text('#!/bin/sh\nprintf %s "$*"\n')
    assert access("git@github.com:o/r").token == "auth token --hostname github.com"


@pytest.mark.parametrize(
    "url",
    [
        *("", "/srv/o/r.git", "../o/r", "C:/o/r", "file:///o/r", "https://t.test/o/.."),
        *("https://u:SECRET@t.test/r", "https://u:SECRET/x@t.test/o/r", "https://u:1/a/b#SECRET@t"),
    ],
)
def test_what_names_no_forge(url):
    with pytest.raises(CannotRunError) as raised:
        parse(url)
    assert str(raised.value) == "the remote's URL does not name a repository on a forge"
