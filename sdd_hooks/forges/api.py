"""Bounded requests to one server, which alone sees the token, and checked access to replies."""

import json
import re
import time
from typing import Any, TypeVar

import httpx

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.quick_typing import NamedTuple

MAX_REQUESTS = 500
MAX_REPLY_BYTES = 50_000_000
SECONDS_OF_SILENCE = 30
SECONDS_IN_ALL = 300

T = TypeVar("T")


class Access(NamedTuple):
    url: str
    token: str
    advice: str  # for someone who is turned away

    def __repr__(self) -> str:
        return "Access(...)"


class Reply(NamedTuple):
    data: Any  # None for a tolerated status
    headers: httpx.Headers
    next: str  # the next page's URL, if it has a link to one


class Api:
    def __init__(self, client: httpx.Client, access: Access) -> None:
        self._client, self._advice = client, access.advice
        self._root = httpx.URL(access.url + "/").copy_with(userinfo=b"")
        self._token = access.token.strip()
        if not re.fullmatch("[!-~]*", self._token):
            raise CannotRunError(f"the token has characters that no token has. {self._advice}")
        self._requests, self._deadline = 0, time.monotonic() + SECONDS_IN_ALL

    def get(self, path: str, *tolerated: int) -> Reply:
        url = self._root.join(path)
        response, body = self._request(url)
        while response.has_redirect_location:  # as for a renamed repository
            url = url.join(response.headers["location"])
            response, body = self._request(url)
        status, headers = response.status_code, response.headers
        is_limited = "retry-after" in headers or headers.get("x-ratelimit-remaining") == "0"
        if status == 429 or (status == 403 and is_limited):
            raise self._error("has had too many requests: try again later")
        if status in tolerated:
            return Reply(None, headers, "")
        if status != 200:
            advice = f". {self._advice}" if status in (401, 403, 404) else ""
            raise self._error(f"answered {status} for {url.path}{advice}")
        link = response.links.get("next")
        return Reply(json.loads(body), headers, str(url.join(link["url"])) if link else "")

    def _request(self, url: httpx.URL) -> tuple[httpx.Response, bytearray]:
        if (url.scheme, url.netloc) != (self._root.scheme, self._root.netloc):
            raise self._error("points to another server, which we do not follow")
        self._requests += 1
        if self._requests > MAX_REQUESTS or time.monotonic() > self._deadline:
            limits = f"{MAX_REQUESTS} requests and {SECONDS_IN_ALL} seconds"
            raise self._error(f"has not told everything within {limits}")
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        body = bytearray()
        try:
            with self._client.stream(
                "GET", url, headers=headers, timeout=SECONDS_OF_SILENCE
            ) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES or time.monotonic() > self._deadline:
                        raise self._error("sends too much, or too slowly")
        except httpx.HTTPError as error:
            raise self._error(f"did not answer: {str(error) or type(error).__name__}") from None
        return response, body

    def _error(self, what: str) -> CannotRunError:
        told = what.replace(self._token, "***") if self._token else what  # a server may echo it
        return CannotRunError(f"the forge at {self._root.netloc.decode()} {told}")


class BadReplyError(Exception):
    """Its text is ours, and quotes nothing of the reply."""


def field(data: Any, path: str, kind: type[T], default: T | None = None) -> T:
    """Return the value at a dotted path. Only with a default may it be missing or null."""
    for key in path.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    value = default if data is None else data
    if not isinstance(value, kind):
        raise BadReplyError(f"`{path}` is missing or of the wrong type")
    return value


def commit_id(data: Any, path: str, default: str | None = None) -> str:
    """Return a full hash, which is safe to hand to git."""
    value = field(data, path, str, default)
    if value != default and not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", value):
        raise BadReplyError(f"`{path}` is not a commit's hash")
    return value


def one_of(data: Any, path: str, meanings: dict[str, T]) -> T:
    if (value := field(data, path, str)) not in meanings:
        raise BadReplyError(f"`{path}` has a value that we do not know")
    return meanings[value]


def rows(data: Any) -> list[Any]:
    if not isinstance(data, list) or not all(isinstance(row, dict) for row in data):
        raise BadReplyError("a list was expected")
    return data
