"""GitHub and GitHub Enterprise."""

import os
import re
import subprocess
from datetime import datetime
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

from sdd_hooks.forges.api import Access, Api, BadReplyError, commit_id, field, one_of, rows
from sdd_hooks.forges.pull_request import Comment, Commit, Person, Review, State
from sdd_hooks.forges.remote import Remote, actions_api, in_gitea_actions
from sdd_hooks.model.errors import CannotRunError

_STATES: dict[str, State | None] = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes-requested",
    "COMMENTED": "commented",
    "DISMISSED": "dismissed",
    "PENDING": None,
}
_BASE_CHANGES = ("base_ref_changed", "base_ref_force_pushed", "automatic_base_change_succeeded")
_SUGGESTION = r"(?is)Apply suggestion|Update .*\nCo-authored-by: "
_MOST_COMMITS = 250


def access(remote: Remote) -> Access | None:
    host = _host(remote)
    named = "" if in_gitea_actions() else actions_api()
    server = os.environ.get("GITHUB_SERVER_URL") or "github.com"
    if named and any(map(remote.is_at, (named, named.replace("://api.", "://"), server))):
        url = named
    elif host == "github.com":
        url = "https://api.github.com"
    elif remote.is_at(os.environ.get("GH_HOST", "")):
        url = f"https://api.{host}" if host.endswith(".ghe.com") else f"{remote.site}/api/v3"
    else:
        return None
    variables = ("GH_TOKEN",) if in_gitea_actions() else ("GH_TOKEN", "GITHUB_TOKEN")
    token = next(filter(None, map(os.environ.get, variables)), "") or _token_of_gh(host)
    advice = "Check the number, and that GH_TOKEN or `gh auth login` gives access to the repository"
    return Access(url, token, advice)


def reviews(api: Api, remote: Remote, number: int, pull: Any) -> list[Review]:
    repository = f"repos/{remote.repository}"
    listed = _pages(api, f"{repository}/pulls/{number}/reviews")
    submitted = [(row, state) for row in listed if (state := one_of(row, "state", _STATES))]
    submitted.sort(key=lambda each: _time(each[0], "submitted_at"))
    comments = _pages(api, f"{repository}/pulls/{number}/comments")
    pushed, base_changes = None, []
    if any(state == "approved" for _, state in submitted):
        pushed = _last_push(api, pull)
        events = _pages(api, f"{repository}/issues/{number}/timeline")
        base_changes = [_time(e, "created_at") for e in events if e.get("event") in _BASE_CHANGES]

    @cache
    def look_up(login: str) -> tuple[Any, bool]:
        name = quote(login, safe="")
        right = api.get(f"{repository}/collaborators/{name}/permission", 404).data
        may_write = right is not None and field(right, "permission", str) in ("write", "admin")
        return api.get(f"users/{name}", 404).data if may_write else None, may_write

    found = []
    for row, state in submitted:
        review_id, at = field(row, "id", int), _time(row, "submitted_at")
        login = field(row, "user.login", str, "ghost")  # a deleted account
        is_bot = field(row, "user.type", str, "") == "Bot"
        matters = state in ("approved", "changes-requested") and row["user"] and not is_bot
        profile, may_write = look_up(login) if matters else (None, False)
        noreply = f"{login}@users.noreply.{_host(remote)}"
        numbered = f"{field(row, 'user.id', int, 0)}+{noreply}"
        emails = (field(profile, "email", str, ""), noreply, numbered)
        found.append(
            Review(
                review_id,
                Person(login, field(profile, "name", str, ""), (*filter(None, emails),), is_bot),
                state,
                commit_id(row, "commit_id", ""),
                field(row, "body", str, ""),
                tuple(_comment(c) for c in comments if c["pull_request_review_id"] == review_id),
                may_write,
                predates_push=pushed is not None and at <= pushed,
                predates_base=any(at <= change for change in base_changes),
            )
        )
    return found


def commits(api: Api, remote: Remote, number: int, pull: Any) -> list[Commit]:
    if (count := field(pull, "commits", int)) > _MOST_COMMITS:
        raise CannotRunError(f"GitHub lists only {_MOST_COMMITS} of the {count} commits")
    listed = _pages(api, f"repos/{remote.repository}/pulls/{number}/commits")
    if len(listed) != count:
        raise BadReplyError(f"it lists {len(listed)} of {count} commits")
    return [_commit(row) for row in listed]


def _host(remote: Remote) -> str:
    return "github.com" if remote.host in ("ssh.github.com", "www.github.com") else remote.host


def _token_of_gh(host: str) -> str:
    # gh would hand back GITHUB_TOKEN, which is either empty or Gitea's by now.
    env = {key: value for key, value in os.environ.items() if key != "GITHUB_TOKEN"}
    argv = ["gh", "auth", "token", "--hostname", host]
    try:
        done = subprocess.run(argv, env=env, input="", capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout


def _pages(api: Api, path: str) -> list[Any]:
    found, link = [], f"{path}?per_page=100"
    while link:
        page, _, link = api.get(link)
        found += rows(page)
    return found


def _time(data: Any, path: str) -> datetime:
    return datetime.fromisoformat(field(data, path, str))


def _last_push(api: Api, pull: Any) -> datetime:
    """Ask the repository that holds the branch. A commit's own dates are its author's to set."""
    if source := field(pull, "head.repo.full_name", str, ""):  # a fork may have been deleted
        query = urlencode({"ref": f"refs/heads/{field(pull, 'head.ref', str)}"})
        newest_first = rows(api.get(f"repos/{quote(source)}/activity?{query}").data)
        pushes = [row for row in newest_first if row["activity_type"] != "branch_deletion"]
        if pushes and pushes[0]["after"] == commit_id(pull, "head.sha"):
            return _time(pushes[0], "timestamp")
    raise CannotRunError("GitHub has no record of the last push, so no approval can be dated")


def _comment(row: Any) -> Comment:
    line = field(row, "original_line", int, 0)
    return Comment(
        field(row, "path", str),
        line if line and row.get("side") != "LEFT" and row.get("subject_type") != "file" else None,
        field(row, "body", str),
    )


def _commit(row: Any) -> Commit:
    commit = Commit(commit_id(row, "sha"), field(row, "author.login", str, ""))
    is_signed = field(row, "commit.verification.verified", bool, False)
    if not is_signed or field(row, "committer.login", str, "") != "web-flow":
        return commit
    if len(field(row, "parents", list)) > 1:
        return commit._replace(made_by_forge="merge")
    is_suggestion = re.match(_SUGGESTION, field(row, "commit.message", str))
    return commit._replace(made_by_forge="suggestion" if is_suggestion else "edit")
