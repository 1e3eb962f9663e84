"""The tool calls that plainly pass, told apart with no git process and next to no imports.

An agent makes hundreds of them. This never refuses: whatever it is unsure of goes to the guard.
"""

import json
import os
import re
import sys

# Every line that the guard objects to has one of these. Quotes could hide it, but not by accident.
_SUSPECT = (
    *("commit", "push", "merge", "pull", " am", "config", "install", "review", "drive", "sdd"),
    *("resolve", "skip", "hook", "husky", ".git", ".claude", ".codex", ".gemini"),
)


def answer_event(program: str) -> int:
    """Read the event on stdin, and have it answered unless it plainly passes."""
    try:
        raw = json.loads(sys.stdin.buffer.read())
        if not _passes(raw.get("tool_name"), raw.get("tool_input", {}), raw.get("cwd") or ""):
            from sdd_hooks.hooks.agent_events import answer

            sys.stdout.buffer.write(answer(program, raw).encode(errors="backslashreplace"))
    except Exception as error:  # a fault of ours must not lock the user out: git's hooks remain
        print(f"sdd-hooks did not check this event: {error}", file=sys.stderr)
    return 0


def patched_paths(patch: str) -> list[str]:
    """Return the files that a patch in Codex's format changes."""
    return re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", patch)


def _passes(tool: str | None, given: dict[str, str], cwd: str) -> bool:
    if tool == "apply_patch":
        return all(_is_open(os.path.join(cwd, path)) for path in patched_paths(given["command"]))
    if "file_path" in given:
        return _is_open(os.path.join(cwd, given["file_path"]))
    return "command" in given and not any(map(given["command"].lower().__contains__, _SUSPECT))


def _is_open(file: str) -> bool:
    """Tell whether the file's worktree has no started task, or one that names this very file."""
    root = file = os.path.realpath(file)
    while not os.path.lexists(git_dir := os.path.join(root, ".git")):
        if root == (root := os.path.dirname(root)):
            return True
    path = os.path.relpath(file, root).replace(os.sep, "/")
    if path.startswith((".git", ".husky", ".claude", ".codex", ".gemini")):
        return False
    if os.path.isfile(git_dir):
        git_dir = os.path.join(root, _text(git_dir).removeprefix("gitdir:").strip())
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
