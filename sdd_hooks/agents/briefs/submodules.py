"""What changed inside a submodule. The diff of its pointer shows only two commit ids."""

from collections.abc import Iterator

from sdd_hooks.model.diff import SUBMODULE, Edit
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.store import git

_CHUNK = 1 << 16
_PATCH = (
    *("-c", "core.quotePath=true", "diff-tree", "-r", "-p", "-U5", "--no-renames"),
    *("--no-ext-diff", "--no-textconv", "--no-color"),
)


def own_diff(edit: Edit) -> Iterator[bytes]:
    """Yield the patch between the two commits of a submodule that was moved on, in pieces."""
    if not all(state.startswith(SUBMODULE) for state in edit.change):
        return
    path, commits = edit.path, (state[7:] for state in edit.change)
    prefixes = (f"--src-prefix=a/{path}/", f"--dst-prefix=b/{path}/")
    try:
        with git.stream(f"--git-dir={path}/.git", *_PATCH, *prefixes, *commits) as out:
            yield from iter(lambda: out.read(_CHUNK), b"")
    except CannotRunError:
        yield b"[this checkout lacks the submodule's commits: run `git submodule update --init`]\n"
