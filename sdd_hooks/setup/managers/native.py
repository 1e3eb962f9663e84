"""Plain git hooks, in a hooks folder inside the git directory.

A hook that was there first moves to a sibling folder, beside links to its old neighbours (copies,
where the system allows no links). It keeps its name and its relative paths, on which many hooks
depend, and runs before us. Lines that the user adds to a hook of ours stay.
"""

import filecmp
import os
import re
import shutil
from functools import partial
from itertools import count

from sdd_hooks.git.repo import Repo
from sdd_hooks.model.text import command_line, quote, read_text
from sdd_hooks.runners.environment import absolute_command
from sdd_hooks.setup.editing import files
from sdd_hooks.setup.managers.changes import Changes, Route
from sdd_hooks.setup.source import say_gone
from sdd_hooks.store.hook_detection import (
    EARLIER_SUFFIX,
    SIGNATURE,
    STAGES,
    Hook,
    calls_us,
    manager_of,
    read_code,
)

_HEADER = f"#!/bin/sh\n# {SIGNATURE}. `sdd-hooks uninstall` removes it.\n"
# Both hooks need what git writes to a pre-push hook's input.
READ_TWICE = 'refs=$(mktemp) && cat >"$refs" && exec <"$refs" 3<"$refs" && rm "$refs" || exit'
_WITH_NO_EDITOR = (
    "# When git opens no editor, the commit-msg hook alone judges everything.\n"
    '[ "$GIT_EDITOR$SDD_PROBE" = : ] && [ -x "${0%/*}/commit-msg" ] &&\n'
)
_LEAVE_IT_TO_COMMIT_MSG = _WITH_NO_EDITOR + (
    """  while read -r line; do case $line in '[ -x '*' hook commit-msg'*) exit 0; esac; done"""
    ' <"${0%/*}/commit-msg"\n'
)
# The lines that call us, as any installation writes them.
_CALL = re.compile(
    rf"""{re.escape(_WITH_NO_EDITOR)}\ \ (?:grep|while)\ .*\ hook\ commit-msg'.*\n
    | ^\[\ -x\ (.+)\ \]\ &&\ exec\ \1(\ -P\ -m\ sdd_hooks)?\ hook\ \S+\ "\$@"\n
    | ^command\ -v\ sdd-hooks\ >/dev/null\ &&\ exec\ sdd-hooks\ hook\ \S+\ "\$@"\n
    | ^printf\ .*error\[could-not-run\].*\nexit\ 3\n""",
    re.M | re.X,
)


def route(repo: Repo, stage: str, hook: Hook) -> Route | None:
    return Route("native", hook.file) if is_ours(hook.file) and calls_us(hook.code, stage) else None


def join(changes: Changes) -> None:
    for stage in STAGES if is_possible(changes.repo) else ():
        known = changes.routes.get(stage)
        if stage in changes.missing or (known and known.way == "native"):  # we may have moved
            changes.actions.append(partial(_install, changes.repo, stage))


def leave(changes: Changes) -> None:
    places = filter(is_possible, (changes.repo, without_hooks_path(changes.repo)))
    for place in {each.hooks_dir: each for each in places}.values():
        changes.actions += (partial(_uninstall, place, stage, changes.notices) for stage in STAGES)


def is_possible(repo: Repo) -> bool:
    """Tell whether git's hooks are the clone's own, and so shared with nobody."""
    return files.is_within(repo.hooks_dir, repo.common_dir)


def without_hooks_path(repo: Repo) -> Repo:
    """Return the repository with the hooks that core.hooksPath hides: they could come back."""
    return repo._replace(hooks_dir=f"{repo.common_dir}/hooks")


def _install(repo: Repo, stage: str) -> None:
    _write(repo, stage, _hook_path(repo, stage), _code_for_our_hook(stage))


def wrap_existing_hook(repo: Repo, stage: str) -> None:
    """Put an existing hook behind a wrapper, since pre-commit is about to rename the file."""
    if os.path.lexists(path := os.path.join(repo.hooks_dir, stage)):
        if os.path.lexists(legacy := f"{path}.legacy") and not is_ours(legacy):
            _move_aside(repo, stage, legacy)  # it does not run, but pre-commit would overwrite it
        _write(repo, stage, path, "")


def _uninstall(repo: Repo, stage: str, notices: list[str]) -> None:
    """Remove our hook and put the earlier one back."""
    hook = f"{repo.hooks_dir}/{stage}"
    # lefthook renames a hook that is in its way to `.old`.
    for path in filter(is_ours, (hook, f"{hook}.legacy", f"{hook}.old")):
        rest, earlier = _CALL.sub("", files.read(path) or ""), _code_for_earlier_hook(stage)
        if calls_us(rest, stage):  # in a line that the user has changed
            continue
        if rest.replace(earlier, "").strip() != _HEADER.strip():
            files.write(path, rest if earlier in rest else rest.replace(_HEADER, "#!/bin/sh\n"))
            notices.append(f"{path} has lines of yours, so those stay")
        elif os.path.lexists(kept := _earlier_path(repo, stage)):
            os.replace(kept, path)
        else:
            os.remove(path)
    _remove_links(repo)


def is_ours(path: str) -> bool:
    """Return whether we wrote this hook file."""
    return not os.path.islink(path) and read_text(path).startswith(_HEADER)


def _hook_path(repo: Repo, stage: str) -> str:
    """Return the path for our hook: the `.legacy` file if pre-commit or prek has the stage.

    Both run that file, and would overwrite it to regain their place if we took theirs.
    """
    path = os.path.join(repo.hooks_dir, stage)
    managed = os.access(path, os.X_OK) and manager_of(read_code(path)) in ("pre-commit", "prek")
    return f"{path}.legacy" if managed else path


def _earlier_path(repo: Repo, name: str) -> str:
    """Return the path of this name in the folder for earlier hooks."""
    return os.path.join(os.path.realpath(repo.hooks_dir) + EARLIER_SUFFIX, name)


def _write(repo: Repo, stage: str, path: str, call: str) -> None:
    if os.path.lexists(path) and not is_ours(path):
        _move_aside(repo, stage, path)
    earlier = _code_for_earlier_hook(stage) if os.path.lexists(_earlier_path(repo, stage)) else ""
    text = files.read(path) or _HEADER + earlier
    if not calls_us(rest := _CALL.sub("", text), stage):  # in a line that the user has changed
        at = found.start() if (found := _CALL.search(text)) else len(rest)
        files.write(path, files.with_lines(rest, at, call.splitlines()))
    files.make_executable(path)


def _move_aside(repo: Repo, stage: str, path: str) -> None:
    """Move a hook to the folder for earlier hooks, and link its old neighbours there."""
    kept = _earlier_path(repo, stage)
    os.makedirs(os.path.dirname(kept), exist_ok=True)
    if os.path.lexists(kept):  # something has replaced our hook since: lose neither
        spare = (f"{kept}.{number}" for number in count(1))
        os.rename(kept, next(name for name in spare if not os.path.lexists(name)))
    os.rename(path, kept)
    for name in os.listdir(repo.hooks_dir):
        if name.removesuffix(".legacy") not in STAGES and not name.endswith(".sample"):
            _link(repo, name)


def _link(repo: Repo, name: str) -> None:
    neighbour, place = os.path.join(repo.hooks_dir, name), _earlier_path(repo, name)
    if os.path.lexists(place):
        return
    try:
        os.symlink(_link_target(repo, name), place)
    except OSError:  # Windows lets few users make links
        (shutil.copytree if os.path.isdir(neighbour) else shutil.copy2)(neighbour, place)


def _link_target(repo: Repo, name: str) -> str:
    return os.path.join("..", os.path.basename(os.path.realpath(repo.hooks_dir)), name)


def _remove_links(repo: Repo) -> None:
    """Remove our links and their folder, once it holds no earlier hook."""
    folder = _earlier_path(repo, "")
    if not os.path.isdir(folder) or set(STAGES) & set(os.listdir(folder)):
        return
    for name in os.listdir(folder):
        path = _earlier_path(repo, name)
        is_link = os.path.islink(path) and os.readlink(path) == _link_target(repo, name)
        if is_link or filecmp.cmpfiles(folder, repo.hooks_dir, [name])[0]:
            os.remove(path)
    if not os.listdir(folder):
        os.rmdir(folder)


def _code_for_earlier_hook(stage: str) -> str:
    """Return the shell code that runs the earlier hook."""
    share, source = (f"  {READ_TWICE}\n", " <&3") if stage == "pre-push" else ("", "")
    return (
        f'earlier="$(CDPATH= cd -P "${{0%/*}}" && pwd){EARLIER_SUFFIX}/{stage}"\n'
        'if [ -x "$earlier" ] && [ -z "$SDD_PROBE" ]; then\n'
        f'{share}  "$earlier" "$@"{source} || exit\n'
        "fi\n"
    )


def _code_for_our_hook(stage: str) -> str:
    """Return the shell code that starts this installation, or else any on the PATH."""
    words = absolute_command()
    return (_LEAVE_IT_TO_COMMIT_MSG if stage == "pre-commit" else "") + (
        f'[ -x {quote(words[0])} ] && exec {command_line(words)} hook {stage} "$@"\n'
        f'command -v sdd-hooks >/dev/null && exec sdd-hooks hook {stage} "$@"\n'
        f"{say_gone(words[0])}\n"
        "exit 3\n"
    )
