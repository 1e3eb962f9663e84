"""How every command comes into the repository."""

from sdd_hooks.git import repo
from sdd_hooks.git.repo import Repo


def enter() -> Repo:
    """Find the repository, and put right what a command that was killed left of its files."""
    where = repo.find()
    if where.has(repo.PUT_BACK_LIST):
        from sdd_hooks.git.user_files import recover

        recover(where)
    return where
