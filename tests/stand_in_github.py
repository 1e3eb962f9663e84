"""A loopback stand-in for GitHub's API, with pull request 1 of ana/app.

Its replies have every field that GitHub's OpenAPI description requires. bo and cy may write, and
others may read. A test module imports the fixture `github`.
"""

import itertools
import json
import re
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

TOKEN = "token-of-the-stand-in"
PAGE_SIZE = 2
_URL = "https://example.invalid/"
_THEN = "2026-01-01T00:00:00Z"


def _filler(urls="", nulls="", zeros="", noes=""):
    return {
        "id": 1,
        "node_id": "N",
        "url": _URL,
        "html_url": _URL,
        **{f"{name}_url": _URL for name in urls.split()},
        **dict.fromkeys(nulls.split()),
        **dict.fromkeys(zeros.split(), 0),
        **dict.fromkeys(noes.split(), False),
    }


def _remark(links):
    return {
        "_links": {name: {"href": _URL} for name in links.split()},
        "author_association": "NONE",
    }


def _user(login):
    urls = "avatar events followers following gists organizations received_events repos starred"
    kind = "Bot" if login.endswith("[bot]") else "User"
    rest = _filler(f"{urls} subscriptions", "gravatar_id", noes="site_admin")
    return rest | {"login": login, "id": sum(login.encode()), "type": kind}


def _branch(owner, ref, sha):
    repository = _filler(
        """archive assignees blobs branches clone collaborators comments commits compare contents
        contributors deployments downloads events forks git git_commits git_refs git_tags hooks
        issue_comment issue_events issues keys labels languages merges milestones notifications
        pulls releases ssh stargazers statuses subscribers subscription svn tags teams trees""",
        "description homepage language mirror_url license pushed_at created_at updated_at",
        """forks forks_count open_issues open_issues_count size stargazers_count watchers
        watchers_count""",
        "fork private has_downloads has_issues has_projects has_wiki has_pages archived disabled",
    )
    repository |= {"name": "app", "full_name": f"{owner}/app", "default_branch": "main"}
    repository["owner"] = user = _user(owner)
    return {"label": f"{owner}:{ref}", "ref": ref, "sha": sha, "user": user, "repo": repository}


class GitHub:
    remote = "git@github.com:ana/app.git"

    def __init__(self, url):
        self.url, self.env = url, {"GITHUB_API_URL": url, "GH_TOKEN": TOKEN}
        self.head, self.base, self.base_branch = "0" * 40, "b" * 40, "main"
        self.head_owner, self.is_draft, self.is_merged = "ana", False, False
        self.reviews, self.comments, self.commits, self.pushes, self.events = [], [], [], [], []
        self.requests = []  # (path and query, Authorization)
        self.faults = {}  # a pattern of path and query: (status, headers, body)
        self._ticks = itertools.count(1)

    def _now(self):
        now = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=next(self._ticks))
        return now.strftime("%Y-%m-%dT%H:%M:%SZ")

    def push(self, sha, author="ana", message="Work", by_forge=False, parents=1):
        """Add a commit. Every approval moves to it, as GitHub's are reported to."""
        signature = {"verified": by_forge, "reason": "valid" if by_forge else "unsigned"}
        signature |= dict.fromkeys(("payload", "signature", "verified_at"))
        inner = _filler(nulls="author committer", zeros="comment_count")
        inner |= {"message": message, "tree": {"sha": sha, "url": _URL}, "verification": signature}
        commit = _filler("comments") | {"sha": sha, "commit": inner}
        commit["author"] = author and _user(author)
        commit["committer"] = _user("web-flow") if by_forge else commit["author"]
        self.commits.append(commit | {"parents": [{"sha": self.head, "url": _URL}] * parents})
        push = _filler(nulls="actor") | {"before": self.head, "after": sha, "activity_type": "push"}
        self.pushes.insert(0, push | {"ref": "refs/heads/work", "timestamp": self._now()})
        self.head = sha
        for review in self.reviews:
            if review["state"] == "APPROVED":
                review["commit_id"] = sha

    def review(self, user, state="APPROVED", body="Seen.", comments=()):
        """`state` may be CHANGES_REQUESTED, COMMENTED, DISMISSED or PENDING.

        A comment is (path, line, text). The result is the stored row, which a test may change.
        """
        common = _filler("pull_request") | _remark("self html pull_request")
        common |= {"user": user and _user(user), "commit_id": self.head}
        review = common | {"id": len(self.reviews) + 1, "state": state, "body": body}
        if state != "PENDING":
            review["submitted_at"] = self._now()
        for path, line, text in comments:
            place = {"path": path, "line": line, "original_line": line, "side": "RIGHT"}
            rest = {"diff_hunk": "@@", "created_at": _THEN, "updated_at": _THEN, "body": text}
            links = {"pull_request_review_id": review["id"], "original_commit_id": self.head}
            self.comments.append(common | place | rest | links)
        self.reviews.append(review)
        return review

    def change_base(self, branch):
        self.base_branch = branch
        event = _filler(nulls="commit_id commit_url performed_via_github_app")
        event |= {"event": "base_ref_changed", "actor": _user("ana"), "created_at": self._now()}
        self.events.append(event)

    def _pull(self):
        return {
            **_filler(
                "comments commits diff issue patch review_comment review_comments statuses",
                """assignee body closed_at merge_commit_sha merged_at milestone auto_merge
                mergeable merged_by""",
                "additions changed_files comments deletions review_comments",
                "locked maintainer_can_modify",
            ),
            **_remark("comments commits statuses html issue review_comments review_comment self"),
            "number": 1,
            "title": "A change",
            "labels": [],
            "user": _user("ana"),
            "created_at": _THEN,
            "updated_at": _THEN,
            "mergeable_state": "clean",
            "state": "closed" if self.is_merged else "open",
            "draft": self.is_draft,
            "merged": self.is_merged,
            "commits": len(self.commits),
            "head": _branch(self.head_owner, "work", self.head),
            "base": _branch("ana", self.base_branch, self.base),
        }

    def _data(self, path, query):
        if found := re.fullmatch("/repos/ana/app/collaborators/(.+)/permission", path):
            right = {"ana": "admin", "bo": "write", "cy": "write"}.get(found[1], "read")
            user = _user(found[1]) | {"role_name": right}
            return {"permission": right, "role_name": right, "user": user}
        if found := re.fullmatch("/users/(.+)", path):
            counts = "followers following public_gists public_repos"
            rest = _filler("", "bio blog company email hireable location", counts)
            rest |= {"created_at": _THEN, "updated_at": _THEN, "user_view_type": "public"}
            return rest | _user(found[1]) | {"name": f"{found[1].title()} Example"}
        pushes = [push for push in self.pushes if query.get("ref") in (None, push["ref"])]
        return {
            "/repos/ana/app/pulls/1": self._pull(),
            "/repos/ana/app/pulls/1/reviews": self.reviews,
            "/repos/ana/app/pulls/1/comments": self.comments,
            "/repos/ana/app/pulls/1/commits": self.commits,
            "/repos/ana/app/issues/1/timeline": self.events,
            f"/repos/{self.head_owner}/app/activity": pushes,
        }.get(path)

    def answer(self, target):
        for pattern, fault in self.faults.items():
            if re.search(pattern, target):
                return fault
        url = urlsplit(target)
        query, headers = dict(parse_qsl(url.query)), {}
        data = self._data(url.path.removeprefix("/api/v3"), query)
        if data is None:
            return 404, {}, '{"message": "Not Found"}'
        if isinstance(data, list):
            page = int(query.get("page", 1))
            if len(data) > page * PAGE_SIZE:
                link = f"{self.url}{url.path}?{urlencode(query | {'page': page + 1})}"
                headers["Link"] = f'<{link}>; rel="next"'
            data = data[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
        return 200, headers, json.dumps(data)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.github.requests.append((self.path, self.headers["Authorization"]))
        status, headers, body = self.server.github.answer(self.path)
        self.send_response(status)
        for name, value in {"Content-Length": len(body.encode()), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.github = GitHub(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.github
        server.shutdown()


github = pytest.fixture(serve, name="github")
