"""Writing commits without touching the index, the working tree or the hooks."""

from collections.abc import Mapping, Sequence

from sdd_hooks.model.history import Commit
from sdd_hooks.store import git
from sdd_hooks.store.history import tree_of
from sdd_hooks.store.repo import Repo


def write_commit(
    tree: str, parents: Sequence[str], message: str, env: Mapping[str, str] | None = None
) -> str:
    signed = git.ask("config", "--type=bool", "commit.gpgsign") == "true"
    options = [word for parent in parents for word in ("-p", parent)]
    if signed:
        options.append("-S")
    utf8 = ("-c", "i18n.commitEncoding=UTF-8")
    return git.run(*utf8, "commit-tree", *options, tree, stdin=message, env=env)


def copy(original: Commit, tree: str, parents: Sequence[str], text: str) -> str:
    """Return a new commit with the original's author and date."""
    layout = ("--no-commit-header", "--encoding=UTF-8", "--date=raw", "--format=%an%n%ae%n%ad")
    author = git.run("rev-list", "-1", *layout, original.sha, "--").split("\n")
    names = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")
    return write_commit(tree, parents, text, dict(zip(names, author, strict=True)))


def append_records(repo: Repo, messages: Sequence[str]) -> list[str]:
    """Add one empty commit for each message: all of them, or none if HEAD has moved meanwhile."""
    tree = tree_of(repo.head) if repo.head else repo.empty_tree
    chain = [repo.head] if repo.head else []
    for message in messages:
        chain.append(write_commit(tree, chain[-1:], message))
    move_head(repo, chain[-1], messages[-1].partition("\n")[0])
    return chain[-len(messages) :]


def move_head(repo: Repo, commit: str, why: str) -> None:
    git.run("update-ref", "-m", f"sdd-hooks: {why}", "HEAD", commit, repo.head or "")
