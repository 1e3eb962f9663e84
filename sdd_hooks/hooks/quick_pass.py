"""The tool calls that plainly pass, told apart with no git process and next to no imports.

An agent makes hundreds of them. This never refuses: whatever it is unsure of goes to the guard.
"""

import os

from sdd_hooks.model.programs import PROGRAMS, patched_paths

_WIRING = (".git", ".husky", *(each.folder for each in PROGRAMS))
# Every line that the guard objects to has one of these. Quotes could hide it, but not by accident.
_SUSPECT = (
    *("commit", "push", "merge", "pull", " am", "config", "install", "review", "drive", "sdd"),
    *("resolve", "skip", "hook", "husky", *_WIRING),
)


def passes(tool: str | None, given: dict[str, str], cwd: str) -> bool:
    if tool == "apply_patch":
        return all(_is_open(os.path.join(cwd, path)) for path in patched_paths(given["command"]))
    if "file_path" in given:
        return _is_open(os.path.join(cwd, given["file_path"]))
    return "command" in given and not any(map(given["command"].lower().__contains__, _SUSPECT))


def worktree_of(path: str) -> tuple[str, str]:
    """Return the root and the git directory of the worktree that holds the path, if one does."""
    root = os.path.realpath(path)
    while not os.path.lexists(git_dir := os.path.join(root, ".git")):
        if root == (root := os.path.dirname(root)):
            return "", ""
    if os.path.isfile(git_dir):
        git_dir = os.path.join(root, _text(git_dir).removeprefix("gitdir:").strip())
    return root, git_dir


def _is_open(file: str) -> bool:
    """Tell whether the file's worktree has no started task, or one that names this very file."""
    root, git_dir = worktree_of(file := os.path.realpath(file))
    if not root:
        return True
    path = os.path.relpath(file, root).replace(os.sep, "/")
    if path.startswith(_WIRING):
        return False
    # Parsing the ledger takes as long as Python takes to start, and we wrote it in this layout.
    ledger = _text(os.path.join(git_dir, "sdd-hooks", "ledger.toml"))
    branch = _text(os.path.join(git_dir, "HEAD")).strip().removeprefix("ref: refs/heads/")
    header = ".started.scope]\n"
    for key in (branch, f'"{branch}"'):
        scope = ledger.partition(f"\n[branches.{key}{header}")[2]
        if f'\n    "{path}",' in scope.partition("\npatterns = [")[2].partition("\nalways")[0]:
            return True
    return header not in ledger


def _text(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()
