"""Hook scripts that a team shares in the working tree: husky's, or a `core.hooksPath` folder's."""

import os
import re
from functools import partial

from sdd_hooks.git.disk import relative
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.step import shell
from sdd_hooks.setup.editing import files
from sdd_hooks.setup.editing.files import MARK
from sdd_hooks.setup.managers import native
from sdd_hooks.setup.managers.changes import Changes, Route
from sdd_hooks.setup.source import GitSource, shared_call
from sdd_hooks.store.hook_detection import ALIAS, STAGES, Hook, calls_us

SET_UP_HUSKY = shell("npx", "husky")
_NEW_SCRIPT = "#!/bin/sh\n"
_SHELL = re.compile(r"#!.*\b(ba|da|k|z)?sh\b")
_PREAMBLE = re.compile(r"(#!.*\n?)?((\s*\n)?\. .*husky\.sh.*\n?)?")


def route(repo: Repo, stage: str, hook: Hook) -> Route | None:
    is_off = f"if git config {ALIAS}" in hook.code and ALIAS not in repo.config
    if is_off or not calls_us(hook.code, stage):
        return None
    way = "husky" if uses_husky(repo) else "script"
    return Route(way, hook.file or "git's config", _flaw_in(hook.code))


def join(changes: Changes) -> None:
    repo, source = changes.repo, changes.source
    for stage in STAGES:
        path = _script_path(repo, stage)
        changes.renew(path, partial(_renewed, stage=stage, source=source))
        if stage in changes.missing and not native.is_possible(repo) and _can_edit(repo, stage):
            changes.edits[path] = _with_our_lines(changes.text(path), stage, source)
            changes.missing.remove(stage)
            if not uses_husky(repo):
                changes.actions.append(partial(files.make_executable, path))


def leave(changes: Changes) -> None:
    for stage in STAGES:
        changes.rewrite(_script_path(changes.repo, stage), _without_our_lines)


def _without_our_lines(text: str) -> str | None:
    """Return the script without our lines, or None if we created it."""
    rest = files.without_marked_lines(text)
    return None if rest == _NEW_SCRIPT else rest


def uses_husky(repo: Repo) -> bool:
    """Return whether git's hooks folder is husky's."""
    return os.path.basename(repo.hooks_dir) == "_"


def why_husky_is_off(repo: Repo) -> str:
    """Return why git runs no hook here, if husky's folder is missing. Git does not track that."""
    if uses_husky(repo) and not os.path.isdir(repo.hooks_dir):
        return "core.hooksPath names husky's folder, but husky is not set up in this worktree"
    return ""


def _script_path(repo: Repo, stage: str) -> str:
    """Return the path of the stage's script.

    husky rewrites the folder that git calls, and runs the scripts in the one above.
    """
    folder = os.path.realpath(repo.hooks_dir)
    if uses_husky(repo):
        folder = os.path.dirname(folder)
    return relative(os.path.join(folder, stage), repo.root)


def _can_edit(repo: Repo, stage: str) -> bool:
    """Return whether the script is missing, or is a shell script that is not switched off."""
    path = _script_path(repo, stage)
    if not files.is_within(repo.hooks_dir, repo.root) or os.path.islink(path):
        return False
    if (text := files.read(path)) is None:
        return True
    runs = MARK in text or os.access(os.path.join(repo.hooks_dir, stage), os.X_OK)
    return runs and "\0" not in text and (bool(_SHELL.match(text)) or text[:2] != "#!")


def _with_our_lines(text: str | None, stage: str, source: GitSource | None) -> str:
    """Return the stage's script with the lines that call us."""
    start = f'sdd_hooks() ({shared_call(source)} "$@")'
    return _with_lines(text, stage, f'sdd_hooks hook {stage} "$@"', [start])


def _renewed(text: str, stage: str, source: GitSource | None) -> str:
    """Return the script with today's lines in place of version 0.1.0's, or of any not reached."""
    rest = files.without_marked_lines(text)
    old = {*_with_lines("", stage, _call(stage), []).splitlines()}
    old |= {*_with_lines("exit\n", stage, _call(stage), []).splitlines()}
    marked = {*text.splitlines()} - {*rest.splitlines()}
    if marked and (marked <= old or _flaw_in(text)):
        return _with_our_lines(text, stage, source)
    return text


def _flaw_in(code: str) -> str:
    """Return why our last line is never reached, if that is plain. `doctor` takes a short cut."""
    if re.search(rf"^(exit\b|exec [^<>\d]).*^\[ \$\? = 0 \][^\n]*{MARK}", code, re.M | re.S):
        return "the script ends before the line that calls sdd-hooks"
    return ""


def _with_lines(text: str | None, stage: str, call: str, first: list[str]) -> str:
    text = files.without_marked_lines(text or _NEW_SCRIPT)
    top = preamble.end() if (preamble := _PREAMBLE.match(text)) else 0
    first = [*first, f'[ -z "${{SDD_PROBE-}}" ] || exec {_call(stage)}']
    if stage == "pre-push":
        first += [native.READ_TWICE, f"{call} <&3 || exit"]
    elif re.search(r"\b(exit|exec)\b", text):
        first += [f"{call} || exit"]
    else:  # last is best: formatters have had their turn, and linters see no trailers
        text = files.with_lines(text, len(text), [f"[ $? = 0 ] && {call} || exit  {MARK}"])
    return files.with_lines(text, top, [f"{line}  {MARK}" for line in first])


def line_to_add(stage: str) -> str:
    """Return a line for a script that other repositories run too: it calls us if installed."""
    return f"if git config {ALIAS} >/dev/null; then {_call(stage)} || exit; fi"


def _call(stage: str) -> str:
    return f'git sdd-hooks hook {stage} "$@"'
