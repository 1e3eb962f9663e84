"""Writing commits without touching the index, the working tree or the hooks."""

import os
from collections.abc import Mapping, Sequence
from hashlib import sha1, sha256
from tempfile import TemporaryDirectory

from sdd_hooks.git import process
from sdd_hooks.git.commits import tree_of
from sdd_hooks.git.repo import Repo, as_last_entered
from sdd_hooks.model.history import Commit

_FEW = 2


def write_commit(
    tree: str, parents: Sequence[str], message: str, env: Mapping[str, str] | None = None
) -> str:
    options = [word for parent in parents for word in ("-p", parent)]
    if _is_signed():
        options.append("-S")
    utf8 = ("-c", "i18n.commitEncoding=UTF-8")
    return process.run(*utf8, "commit-tree", *options, tree, stdin=message, env=env)


def _is_signed() -> bool:
    is_set = "commit.gpgsign" in as_last_entered().config
    return is_set and process.ask("config", "--type=bool", "commit.gpgsign") == "true"


def copy(original: Commit, tree: str, parents: Sequence[str], text: str) -> str:
    """Return a new commit with the original's author and date."""
    return _write_as(_authors([original])[original.sha], tree, parents, text)


def _write_as(author: Sequence[str], tree: str, parents: Sequence[str], text: str) -> str:
    names = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")
    return write_commit(tree, parents, text, dict(zip(names, author, strict=False)))


def credits(commits: Sequence[Commit]) -> list[str]:
    """Return each commit's author, as `NAME <ADDRESS>`."""
    found = _authors(commits) if commits else {}
    return ["{} <{}>".format(*found[commit.sha]) for commit in commits]


def own_credit() -> str:
    """Return the author of a commit that is written now."""
    return process.run("var", "GIT_AUTHOR_IDENT").rsplit(" ", 2)[0]


def copy_notes(successors: Mapping[str, str]) -> None:
    """Give each new commit the notes of those that it stands for, whatever git is set to copy."""
    pairs = "".join(f"{old} {new}\n" for old, new in successors.items() if new not in ("", old))
    env = {"GIT_NOTES_REWRITE_REF": "refs/notes/*", "GIT_NOTES_REWRITE_MODE": "concatenate"}
    process.run("notes", "copy", "--for-rewrite=sdd-hooks", stdin=pairs, env=env)


def _authors(commits: Sequence[Commit]) -> dict[str, list[str]]:
    """Return the name, address and date of each commit's author."""
    layout = ("--no-commit-header", "--encoding=UTF-8", "--date=raw", "--format=%H%n%an%n%ae%n%ad")
    request = "".join(f"{commit.sha}\n" for commit in commits)
    lines = process.run("rev-list", "--no-walk", "--stdin", *layout, stdin=request).split("\n")
    return {lines[at]: lines[at + 1 : at + 4] for at in range(0, len(lines), 4)}


class Batch:
    """Commits that build on each other. All are in the repository once `store` has been called.

    Git takes a process for each commit. So where there are many, and none is to be signed, their
    ids are worked out here, and one process stores them all.
    """

    def __init__(self, repo: Repo, size: int, originals: Sequence[Commit] = ()) -> None:
        self._is_pooled = size > _FEW and not _is_signed()
        self._hash = sha1 if len(repo.empty_tree) == 40 else sha256
        self._authors = _authors(originals) if originals else {}
        self._pool: dict[str, bytes] = {}
        roles = ("AUTHOR", "COMMITTER") if self._is_pooled else ()
        self._identities = [process.run("var", f"GIT_{role}_IDENT") for role in roles]

    def add(self, tree: str, parents: Sequence[str], text: str, like: Commit | None = None) -> str:
        """Return the id of a new commit, whose author and date are those of `like`, if given."""
        author = self._authors[like.sha] if like else []
        if not self._is_pooled:
            return _write_as(author, tree, parents, text)
        head = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        ours, committer = self._identities
        head.append("author {} <{}> {}".format(*author) if like else f"author {ours}")
        content = os.fsencode("\n".join([*head, f"committer {committer}", "", text]))
        sha = self._hash(b"commit %d\0%b" % (len(content), content)).hexdigest()
        self._pool[sha] = content
        return sha

    def store(self) -> None:
        if not self._pool:
            return

        with TemporaryDirectory() as folder:
            for sha, content in self._pool.items():
                with open(f"{folder}/{sha}", "wb") as file:
                    file.write(content)
            paths = "".join(f"{folder}/{sha}\n" for sha in self._pool)
            process.run("hash-object", "-wtcommit", "--no-filters", "--stdin-paths", stdin=paths)


def append_records(repo: Repo, messages: Sequence[str]) -> list[str]:
    """Add one empty commit for each message: all of them, or none if HEAD has moved meanwhile."""
    tree = tree_of(repo.head) if repo.head else repo.empty_tree
    chain, batch = [repo.head] if repo.head else [], Batch(repo, len(messages))
    for message in messages:
        chain.append(batch.add(tree, chain[-1:], message))
    batch.store()
    move_head(repo, chain[-1], messages[-1].partition("\n")[0])
    return chain[-len(messages) :]


def move_head(repo: Repo, commit: str, why: str) -> None:
    process.run("update-ref", "-m", f"sdd-hooks: {why}", "HEAD", commit, repo.head or "")
