"""The token of each reviewer's brief that has had no verdict yet.

It is apart from the ledger, so that a command which only prints a brief leaves that alone.
"""

from collections.abc import Iterable
from contextlib import suppress

from sdd_hooks.git.disk import state_path
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.store.ledger import read_json, write_json

_MOST_KEPT = 50


def tokens(repo: Repo, uid: str, stages: Iterable[str]) -> set[str]:
    """Return the tokens that the latest briefs for these stages of a task gave."""
    known = _read(repo)
    return {known[key] for key in _keys(repo, uid, stages) if key in known}


def note(repo: Repo, uid: str, stages: Iterable[str], token: str | None) -> None:
    """Keep the token of a brief, or with None forget a brief that has been answered."""
    known, keys = _read(repo), _keys(repo, uid, stages)
    kept = {key: each for key, each in [*known.items()][-_MOST_KEPT:] if key not in keys}
    kept |= dict.fromkeys(keys, token) if token else {}
    if kept != known:
        with suppress(CannotRunError):  # a brief can be had where `.git` is read-only
            write_json(_path(repo), kept)


def _keys(repo: Repo, uid: str, stages: Iterable[str]) -> list[str]:
    return [f"{repo.branch} {uid} {stage}" for stage in stages]


def _path(repo: Repo) -> str:
    return state_path(repo.git_dir, "briefs.json")


def _read(repo: Repo) -> dict[str, str]:
    return read_json(dict[str, str], _path(repo)) or {}
