"""Where a remote's URL points, without the credentials that it may hold."""

import os
import re
from urllib.parse import urlsplit

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.quick_typing import NamedTuple

_PORTS = {"http": 80, "https": 443}
_SCP_LIKE = r"(?:[^/]*@)?(\[[^/]+\]|[^/:@]{2,}):(?!:)(.*)"  # one letter is a Windows drive
_NAME = r"(?!\.+(?:/|$))[\w.~-]+"


class Remote(NamedTuple):
    host: str
    port: int | None  # of the web server, which an ssh URL does not tell
    site: str  # the URL of the forge's front page
    repository: str  # owner/name

    def is_at(self, address: str) -> bool:
        """Tell whether a URL, or a host with or without a port, names this server."""
        try:
            url = urlsplit(address if "://" in address else f"//{address}")
            ports = {url.port} if url.port else set(_PORTS.values())
        except ValueError:
            return False
        return url.hostname == self.host and self.port in (None, *ports)


def parse(url: str) -> Remote:
    # The URL is never quoted: in one that cannot be parsed, any part may be a password.
    unknown = CannotRunError("the remote's URL does not name a repository on a forge")
    if "://" not in url and (short := re.fullmatch(_SCP_LIKE, url)):
        url = f"ssh://{short[1]}/{short[2]}"
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        raise unknown from None
    path = parts.path.strip("/").removesuffix(".git")
    found = re.fullmatch(rf"((?:/{_NAME})*)/({_NAME}/{_NAME})", f"/{path}")
    if not host or not found or "@" in parts.query + parts.fragment:
        raise unknown
    if parts.scheme in _PORTS:
        site = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{found[1]}"
        return Remote(host, port or _PORTS[parts.scheme], site, found[2])
    return Remote(host, None, f"https://[{host}]" if ":" in host else f"https://{host}", found[2])


def is_on_a_forge(url: str) -> bool:
    try:
        return bool(parse(url))
    except CannotRunError:
        return False


def is_off_github(url: str) -> bool:
    """Tell whether it names a forge that nothing shows to be GitHub, so that `gh` is of no use."""
    if not is_on_a_forge(url):
        return False
    remote = parse(url)
    return not ("github" in remote.host or remote.is_at(os.environ.get("GH_HOST", "")))


def in_gitea_actions() -> bool:
    """Tell whether the GITHUB_* variables are really Gitea's or Forgejo's."""
    is_declared = "true" in (os.environ.get("GITEA_ACTIONS"), os.environ.get("FORGEJO_ACTIONS"))
    return is_declared or actions_api().endswith("/api/v1")


def actions_api() -> str:
    return os.environ.get("GITHUB_API_URL", "").rstrip("/")
