"""Plain git hooks, in a hooks folder inside the git directory.

A hook that was there first moves to a sibling folder, beside links to its old neighbours. It keeps
its name and its relative paths, on which many hooks depend, and runs before us.
"""

import os
from contextlib import suppress
from itertools import count

from sdd_hooks.model.text import command_line, quote
from sdd_hooks.setup import files
from sdd_hooks.state.program import absolute_command
from sdd_hooks.store.hook_detection import SIGNATURE, STAGES, manager_of, read_text
from sdd_hooks.store.repo import Repo

_HEADER = f"#!/bin/sh\n# {SIGNATURE}. `sdd-hooks uninstall` removes it.\n"
_KEPT = ".before-sdd"
# Both hooks need what git writes to a pre-push hook's input.
READ_TWICE = 'refs=$(mktemp) && cat >"$refs" && exec <"$refs" 3<"$refs" && rm "$refs" || exit'


def install(repo: Repo, stage: str) -> None:
    """Make the stage call this installation."""
    _write(repo, stage, _slot(repo, stage), _call(stage))


def shelter(repo: Repo, stage: str) -> None:
    """Keep an existing hook's name safe from pre-commit, which is about to rename it."""
    if os.path.lexists(path := os.path.join(repo.hooks_dir, stage)):
        if os.path.lexists(legacy := f"{path}.legacy") and not is_ours(legacy):
            _keep(repo, stage, legacy)  # it does not run, but pre-commit would overwrite it
        _write(repo, stage, path, "")


def uninstall(repo: Repo, stage: str) -> bool:
    hook = os.path.join(repo.hooks_dir, stage)
    # lefthook renames a hook that is in its way to `.old`.
    ours = [path for path in (hook, f"{hook}.legacy", f"{hook}.old") if is_ours(path)]
    for path in ours:
        if os.path.lexists(kept := _kept(repo, stage)):
            os.replace(kept, path)
        else:
            os.remove(path)
    _remove_links(repo)
    return bool(ours)


def is_ours(path: str) -> bool:
    return not os.path.islink(path) and read_text(path).startswith(_HEADER)


def _slot(repo: Repo, stage: str) -> str:
    """pre-commit and prek run the `.legacy` file, and would overwrite it to regain their place."""
    path = os.path.join(repo.hooks_dir, stage)
    managed = os.access(path, os.X_OK) and manager_of(read_text(path)) in ("pre-commit", "prek")
    return f"{path}.legacy" if managed else path


def _kept(repo: Repo, name: str) -> str:
    return os.path.join(os.path.realpath(repo.hooks_dir) + _KEPT, name)


def _write(repo: Repo, stage: str, path: str, call: str) -> None:
    if os.path.lexists(path) and not is_ours(path):
        _keep(repo, stage, path)
    earlier = _run_earlier(stage) if os.path.lexists(_kept(repo, stage)) else ""
    files.write(path, _HEADER + earlier + call)
    files.make_executable(path)


def _keep(repo: Repo, stage: str, path: str) -> None:
    kept = _kept(repo, stage)
    os.makedirs(os.path.dirname(kept), exist_ok=True)
    if os.path.lexists(kept):  # something has replaced our hook since: lose neither
        spare = (f"{kept}.{number}" for number in count(1))
        os.rename(kept, next(name for name in spare if not os.path.lexists(name)))
    os.rename(path, kept)
    for name in os.listdir(repo.hooks_dir):
        if name.removesuffix(".legacy") not in STAGES and not name.endswith(".sample"):
            with suppress(FileExistsError):
                os.symlink(_link_target(repo, name), _kept(repo, name))


def _link_target(repo: Repo, name: str) -> str:
    return os.path.join("..", os.path.basename(os.path.realpath(repo.hooks_dir)), name)


def _remove_links(repo: Repo) -> None:
    folder = _kept(repo, "")
    if not os.path.isdir(folder) or set(STAGES) & set(os.listdir(folder)):
        return
    for name in os.listdir(folder):
        path = _kept(repo, name)
        if os.path.islink(path) and os.readlink(path) == _link_target(repo, name):
            os.remove(path)
    if not os.listdir(folder):
        os.rmdir(folder)


def _run_earlier(stage: str) -> str:
    share, source = (f"  {READ_TWICE}\n", " <&3") if stage == "pre-push" else ("", "")
    return (
        f'earlier="$(CDPATH= cd -P "${{0%/*}}" && pwd){_KEPT}/{stage}"\n'
        'if [ -x "$earlier" ] && [ -z "$SDD_PROBE" ]; then\n'
        f'{share}  "$earlier" "$@"{source} || exit\n'
        "fi\n"
    )


def _call(stage: str) -> str:
    words = absolute_command()
    gone = f"error[could-not-run]: {words[0]} is gone. Install the program again, then:"
    return (
        f'[ -x {quote(words[0])} ] && exec {command_line(words)} hook {stage} "$@"\n'
        f'command -v sdd-hooks >/dev/null && exec sdd-hooks hook {stage} "$@"\n'
        f"printf '%s\\n' {quote(gone)} '  next: sdd-hooks install' >&2\n"
        "exit 3\n"
    )
