"""Gitea and Forgejo."""

import os
from functools import cache
from itertools import count
from typing import Any
from urllib.parse import quote

from sdd_hooks.forges.api import Access, Api, BadReplyError, commit_id, field, one_of, rows
from sdd_hooks.forges.pull_request import Comment, Commit, Person, Review, State
from sdd_hooks.forges.remote import Remote, actions_api, in_gitea_actions

_STATES: dict[str, State | None] = {
    "APPROVED": "approved",
    "REQUEST_CHANGES": "changes-requested",
    "COMMENT": "commented",
    "PENDING": None,
    "REQUEST_REVIEW": None,
}
_ACTIONS_USER = -2


def access(remote: Remote) -> Access:
    url, token = f"{remote.site}/api/v1", os.environ.get("GITEA_TOKEN", "")
    if in_gitea_actions() and remote.is_at(actions_api()):
        url, token = actions_api(), token or os.environ.get("GITHUB_TOKEN", "")
    advice = "Check the number, and that GITEA_TOKEN may read the repository and its issues"
    return Access(url, token, f"{advice}. If this is GitHub Enterprise, set GH_HOST={remote.host}")


def reviews(api: Api, remote: Remote, number: int, pull: Any) -> list[Review]:
    repository = f"repos/{remote.repository}"
    path = f"{repository}/pulls/{number}/reviews"
    listed = sorted(_pages(api, f"{path}?"), key=lambda row: field(row, "id", int))
    submitted = [(row, state) for row in listed if (state := one_of(row, "state", _STATES))]
    on_this_base: set[int] = set()
    if any(state == "approved" for _, state in submitted):
        line_comments = sum(field(row, "comments_count", int) for row in listed)
        for event in _pages(api, f"{repository}/issues/{number}/timeline?", line_comments):
            if field(event, "type", str) == "change_target_branch":
                on_this_base.clear()
            elif event["type"] == "review":
                on_this_base.add(told := field(event, "review_id", int))
                # Only a pending review may be left out of the list, and that one cannot be fetched.
                if all(row["id"] != told for row in listed) and api.get(f"{path}/{told}", 404).data:
                    raise BadReplyError("the timeline has a review that the list of reviews lacks")

    @cache
    def may_write(login: str, is_vouched_for: bool) -> bool:
        right = api.get(f"{repository}/collaborators/{quote(login, safe='')}/permission", 403).data
        if right is not None:
            return field(right, "permission", str) in ("write", "admin", "owner")
        # Only admins may ask that. `official` outlives access, and assignees include a team's
        # readers, so an approval needs both.
        assignees = rows(api.get(f"{repository}/assignees").data)
        return is_vouched_for and any(user["login"] == login for user in assignees)

    found = []
    for row, state in submitted:
        review_id, user_id = field(row, "id", int), field(row, "user.id", int, 0)
        login, email = field(row, "user.login", str, "Ghost"), field(row, "user.email", str, "")
        name = field(row, "user.full_name", str, "")
        has_comments = field(row, "comments_count", int)
        thread = rows(api.get(f"{path}/{review_id}/comments").data) if has_comments else []
        is_vouched_for = state != "approved" or field(row, "official", bool)
        found.append(
            Review(
                review_id,
                Person(login, name, (email,) if email else (), user_id == _ACTIONS_USER),
                "dismissed" if state != "commented" and field(row, "dismissed", bool) else state,
                commit_id(row, "commit_id", ""),
                field(row, "body", str, ""),
                tuple(_comment(c) for c in thread if field(c, "user.id", int, 0) == user_id),
                state != "commented" and user_id > 0 and may_write(login, is_vouched_for),
                predates_base=state == "approved" and review_id not in on_this_base,
            )
        )
    return found


def commits(api: Api, remote: Remote, number: int, pull: Any) -> list[Commit]:
    """Gitea merges in the name of whoever pressed the button, so no commit is known as its own."""
    path = f"repos/{remote.repository}/pulls/{number}/commits?verification=false&files=false&"
    listed = reversed(_pages(api, path))
    return [Commit(commit_id(row, "sha"), field(row, "author.login", str, "")) for row in listed]


def _pages(api: Api, query: str, hidden_rows: int = 0) -> list[Any]:
    """Rows are hidden after paging, so neither a short page nor an empty one need be the last."""
    size = max(1, field(api.get("settings/api").data, "max_response_items", int))
    found, empty = [], 0
    for number in count(1):
        page, headers, _ = api.get(f"{query}limit={size}&page={number}")
        listed = rows([] if page is None else page)
        found += listed
        empty = 0 if listed else empty + 1
        if empty > hidden_rows // size and number * size >= int(headers.get("x-total-count", 0)):
            break
    return found


def _comment(row: Any) -> Comment:
    line = field(row, "position", int) or None
    return Comment(field(row, "path", str), line, field(row, "body", str))
