"""From a remote and a number to the pull request."""

import httpx

from sdd_hooks.forges import gitea, github
from sdd_hooks.forges.api import Api, BadReplyError, commit_id, field
from sdd_hooks.forges.pull_request import PullRequest
from sdd_hooks.forges.remote import parse
from sdd_hooks.model.errors import CannotRunError

# Each has `access`, `reviews` and `commits`. Gitea takes any remote that no other claims.
FORGES = (github, gitea)


def pull_request(remote_url: str, number: int) -> PullRequest:
    remote = parse(remote_url)
    forge, access = next((each, found) for each in FORGES if (found := each.access(remote)))
    try:
        client = httpx.Client()
    except (OSError, ValueError, ImportError, httpx.InvalidURL):  # its text may hold a password
        raise CannotRunError("the environment's proxy or certificates cannot be used") from None
    try:
        with client:
            api = Api(client, access)
            pull = api.get(f"repos/{remote.repository}/pulls/{number}").data
            return PullRequest(
                field(pull, "user.login", str),
                commit_id(pull, "head.sha"),
                field(pull, "base.ref", str),
                commit_id(pull, "base.sha"),
                field(pull, "merged", bool),
                tuple(forge.reviews(api, remote, number, pull)),
                tuple(forge.commits(api, remote, number, pull)),
            )
    except (BadReplyError, KeyError, TypeError, ValueError, httpx.InvalidURL) as error:
        why = error if isinstance(error, BadReplyError) else "it is not the API's JSON"
        raise CannotRunError(
            f"the forge at {remote.host} sent an unexpected reply: {why}"
        ) from None
