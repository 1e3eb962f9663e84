"""A real Gitea on loopback. A test module imports the fixtures `gitea_server` and `gitea`.

In each test's own repository, ana is the owner, bo and cy may write, and eve is a stranger.
"""

import itertools
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
import pytest

MERGE_BUTTONS = ("merge", "rebase", "rebase-merge", "squash", "fast-forward-only")
PAGE_SIZE = 5  # so that a few reviews fill several pages
_PASSWORD = "not-a-secret"
_SETTINGS = """\
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = {page_size}
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[i18n]
LANGS = en-US
NAMES = English
[cron.update_checker]
ENABLED = false
[oauth2]
ENABLED = false
[actions]
ENABLED = false
"""
_numbers = itertools.count(1)


def eventually(attempt):
    """Gitea handles pushes and checks for conflicts in the background."""
    for _ in range(600):
        try:
            return attempt()
        except (AssertionError, httpx.TransportError):
            time.sleep(0.1)
    return attempt()


class Server:
    def __init__(self, url, client):
        self.url, self.client, self.tokens = url, client, {}

    def call(self, user, method, path, **body):
        headers = {"Authorization": f"token {self.tokens[user]}"}
        reply = self.client.request(method, path, headers=headers, json=body or None)
        assert reply.is_success, (path, reply.status_code, reply.text)
        return reply.json() if reply.content else None

    def log_in(self, user):
        body = {"name": "tests", "scopes": ["all"]}
        reply = self.client.post(f"users/{user}/tokens", auth=(user, _PASSWORD), json=body)
        self.tokens[user] = reply.raise_for_status().json()["sha1"]

    def add_user(self, user):
        names = {"username": user, "full_name": user.title(), "email": f"{user}@example.com"}
        secret = {"password": _PASSWORD, "must_change_password": False}
        self.call("keeper", "POST", "admin/users", **names, **secret)
        self.log_in(user)


class Project:
    """One empty repository of ana's."""

    def __init__(self, server, private=False):
        name = f"app{next(_numbers)}"
        self.server, self.tokens, self.path = server, server.tokens, f"repos/ana/{name}"
        server.call("ana", "POST", "user/repos", name=name, private=private, default_branch="main")
        for writer in ("bo", "cy"):
            self.call("ana", "PUT", f"collaborators/{writer}", permission="write")
        self.url = f"{server.url}/ana/{name}.git"

    def call(self, user, method, path, **body):
        return self.server.call(user, method, f"{self.path}/{path}", **body)

    def remote(self, user="ana"):
        """The URL at which that user can push."""
        return self.url.replace("://", f"://{user}:{self.tokens[user]}@")

    def open(self, head, base="main", title="A change", body="", user="ana"):
        wanted = {"head": head, "base": base, "title": title, "body": body}
        return eventually(lambda: self.call(user, "POST", "pulls", **wanted))["number"]

    def wait_for(self, number, head):
        """After a push, wait until a review would be about that commit."""

        def has_arrived():
            assert (
                self.call("ana", "GET", f"git/refs/pull/{number}/head")[0]["object"]["sha"] == head
            )

        eventually(has_arrived)

    def review(self, number, user, event="APPROVED", body="Seen.", comments=()):
        """`event` may be REQUEST_CHANGES, COMMENT or PENDING. A comment is (path, line, text)."""
        lines = [{"path": path, "new_position": n, "body": text} for path, n, text in comments]
        path = f"pulls/{number}/reviews"
        return self.call(user, "POST", path, event=event, body=body, comments=lines)["id"]

    def dismiss(self, number, review):
        self.call("ana", "POST", f"pulls/{number}/reviews/{review}/dismissals", message="No.")

    def update_branch(self, number, style="merge"):
        eventually(lambda: self.call("ana", "POST", f"pulls/{number}/update?style={style}"))

    def merge(self, number, button, message=""):
        """The web page's squash button sends the pull request's body as `message`."""
        wanted = {"Do": button, "MergeMessageField": message}
        eventually(lambda: self.call("ana", "POST", f"pulls/{number}/merge", **wanted))


@pytest.fixture(scope="session")
def gitea_server(request):
    if not (program := shutil.which("gitea")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("gitea is not on PATH")
    # Importing a fixture defines it anew, and one server is enough for all modules.
    if not hasattr(request.config, "gitea"):
        request.config.gitea = _start(program, request.config.add_cleanup)
    return request.config.gitea


@pytest.fixture
def gitea(gitea_server):
    return Project(gitea_server)


def _start(program, at_exit):
    home = Path(tempfile.mkdtemp(prefix="gitea-"))
    at_exit(lambda: shutil.rmtree(home, ignore_errors=True))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (home / "app.ini").write_text(_SETTINGS.format(port=port, page_size=PAGE_SIZE))
    how = {"cwd": home, "env": {"HOME": str(home), "PATH": os.environ["PATH"]}}
    if os.geteuid() == 0:  # Gitea runs only as an ordinary user, who may not reach root's files
        nobody = pwd.getpwnam("nobody")
        program = shutil.copy(program, home)
        for path in (home, home / "app.ini"):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
        how |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    argv = [program, "--work-path", home, "--config", home / "app.ini"]
    admin = f"--admin --username keeper --email keeper@example.com --password {_PASSWORD}"
    for words in ("migrate", f"admin user create {admin} --must-change-password=false"):
        done = subprocess.run([*argv, *words.split()], capture_output=True, text=True, **how)
        assert done.returncode == 0, done.stdout + done.stderr
    process = subprocess.Popen([*argv, "web"], stdout=subprocess.DEVNULL, **how)
    at_exit(lambda: (process.kill(), process.wait()))
    url = f"http://127.0.0.1:{port}"
    server = Server(url, httpx.Client(base_url=f"{url}/api/v1", trust_env=False, timeout=60))
    at_exit(server.client.close)
    eventually(lambda: server.log_in("keeper"))
    for user in ("ana", "bo", "cy", "eve"):
        server.add_user(user)
    return server
