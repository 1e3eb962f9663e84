"""Our hooks in an agent program's project settings, and the skill that teaches it the loop."""

import json
import os
import re
from collections.abc import Iterable
from typing import Any

from sdd_hooks.agents.programs import module_of
from sdd_hooks.agents.programs.events import HookSettings
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.programs import BY_HOOK, PROGRAMS, Program
from sdd_hooks.model.step import PROGRAM, sdd, shell
from sdd_hooks.setup.editing import files, json_text
from sdd_hooks.setup.editing.files import Edits, is_tables
from sdd_hooks.store import sessions
from sdd_hooks.store.hook_detection import ALIAS

_SKILL = "sdd-hooks/SKILL.md"
_AS_RELEASED = r"(?:(?:git )?sdd-hooks|'?(?:/|\w:).*) hook \S+"  # and not worded by the user


def hooks_of(owner: Program) -> HookSettings:
    return module_of(owner.name).HOOKS


def command_for(owner: Program) -> str:
    """Return the line that calls us, and that does nothing for a teammate who lacks us.

    The file is shared, so it has no path of this machine: git's alias knows that.
    """
    call = f"{PROGRAM} hook {owner.hook}"
    return (
        f"if command -v {PROGRAM} >/dev/null; then exec {call}; "
        f"elif git config {ALIAS} >/dev/null; then exec git {call}; fi"
    )


def with_our_hooks(settings: dict[str, Any], owner: Program, command: str) -> dict[str, Any]:
    for event, matcher in hooks_of(owner).events.items():
        _add(settings.setdefault("hooks", {}).setdefault(event, []), owner, matcher, command)
    return settings


def install_edits(programs: Iterable[Program]) -> Edits:
    """Return the edits that add our hooks to these programs' settings, and write the skill."""
    edits: Edits = {}
    for each in programs:
        text = files.read(each.settings) or ""
        # On Windows, most of them run a hook in no POSIX shell.
        command = f"git {PROGRAM} hook {each.hook}" if os.name == "nt" else command_for(each)
        settings = with_our_hooks(_load(each, text), each, command)
        for key, value in hooks_of(each).others:
            _set_default(settings, key, value)
        edits[each.settings] = _dump(each, settings, text)
        edits |= files.write_own(f"{each.skills}/{_SKILL}", skill())
    return edits


def _add(groups: list[dict[str, Any]], owner: Program, matcher: str, command: str) -> None:
    """See that one of an event's groups calls us, for at least the tools that we match."""
    holder = next((each for each in groups if any(map(_is_ours, each.get("hooks", [])))), None)
    handler = {"type": "command", "command": command, "timeout": hooks_of(owner).timeout}
    if holder:
        handler = next(filter(_is_ours, holder["hooks"]))
        if re.fullmatch(_AS_RELEASED, str(handler["command"])):
            handler["command"] = command
        tools = holder.get("matcher", "").split("|")
        if missing := [tool for tool in matcher.split("|") if any(tools) and tool not in tools]:
            matcher = "|".join([*tools, *missing]) if matcher else ""
            holder["hooks"].remove(handler)  # the user's handlers keep their matcher
            if not holder["hooks"]:
                groups.remove(holder)
            holder = None
    if not holder:
        groups.append(({"matcher": matcher} if matcher else {}) | {"hooks": [handler]})


def _set_default(table: Any, key: str, value: int) -> None:
    first, _, rest = key.partition(".")
    if isinstance(table, dict):
        inner = table.setdefault(first, {} if rest else value)
        _set_default(inner if rest else None, rest, value)


def _unset(table: Any, key: str, value: int) -> bool:
    """Remove the setting if it is still ours, and the tables that this leaves empty."""
    first, _, rest = key.partition(".")
    inner = table.get(first) if isinstance(table, dict) else None
    if is_gone := (_unset(inner, rest, value) and not inner) if rest else inner == value:
        del table[first]
    return is_gone


def skill() -> str:
    return files.read(os.path.join(os.path.dirname(__file__), "SKILL.md")) or ""


def uninstall_edits() -> Edits:
    """Return the edits that take our hooks out of each program's settings, with the skill."""
    edits: Edits = {}
    for each in PROGRAMS:
        edits |= files.remove_own(f"{each.skills}/{_SKILL}", skill())
    for each in set_up():
        settings = _without_ours(_load(each, text := files.read(each.settings) or ""))
        for key, value in hooks_of(each).others:
            _unset(settings, key, value)
        rest = _dump(each, settings, text)
        edits[each.settings] = rest if rest.strip(f"{{}} \t\r\n{files.BOM}") else None
    return edits


def _without_ours(settings: dict[str, Any]) -> dict[str, Any]:
    events = settings.get("hooks", {})
    for event, groups in list(events.items()):
        for group in list(groups):
            if any(map(_is_ours, group.get("hooks", []))):
                group["hooks"] = [handler for handler in group["hooks"] if not _is_ours(handler)]
                if not group["hooks"]:
                    groups.remove(group)
                if not groups:
                    del events[event]
                if not events:
                    del settings["hooks"]
    return settings


def set_up() -> list[Program]:
    """Return the programs whose settings call us."""
    return [each for each in PROGRAMS if f"hook {each.hook}" in (files.read(each.settings) or "")]


def check(owner: Program) -> str:
    """Say that the program's settings call us on every event that we need, or raise."""
    path, call = owner.settings, f"hook {owner.hook}"
    events = _load(owner, files.read(path) or "").get("hooks", {})
    if missing := [
        each for each in hooks_of(owner).events if call not in json.dumps(events.get(each))
    ]:
        cause = f"{path} does not call sdd-hooks on {', '.join(missing)}"
        raise CannotRunError(cause, sdd("install", f"--{owner.hook}"))
    return f"{path} calls sdd-hooks"


def check_session(repo: Repo, owner: Program) -> str:
    """Say that the hooks of the session whose shell this is have reached us, or raise."""
    if sessions.read(repo.git_dir).heard == os.environ[owner.session]:
        return "this session's hooks reach sdd-hooks"
    if owner not in set_up():
        return "this session has no hooks of ours"
    raise CannotRunError(
        f"no hook of this session has called sdd-hooks. {hooks_of(owner).title} reads "
        f"{owner.settings} only if it is started at the root, with hooks on. Have the user start "
        "it again there, or install our plugin, which works from any folder",
        shell("cd", repo.root).then(shell(owner.name)),
    )


def _is_ours(handler: dict[str, Any]) -> bool:
    ours = rf"sdd[-_]hooks\S* hook (?:{'|'.join(BY_HOOK)})"
    return bool(re.search(ours, str(handler.get("command"))))


def _load(owner: Program, text: str) -> dict[str, Any]:
    """Return the settings. Raise CannotRunError if their hooks have a shape that we cannot edit."""
    path = owner.settings
    plain = json_text.without_comments(text) if hooks_of(owner).has_comments else text
    try:
        settings = json.loads(plain.removeprefix(files.BOM).rstrip() or "{}")
    except ValueError as error:
        raise CannotRunError(f"{path} is not valid JSON: {error}. Nothing changed") from error
    events = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(events, dict) or not all(map(_is_hook_groups, events.values())):
        raise CannotRunError(
            f'{path} must be an object in which "hooks" maps each event to a list of '
            '{"hooks": [...]} objects. Nothing changed'
        )
    return dict(settings)


def _is_hook_groups(groups: Any) -> bool:
    return is_tables(groups) and all(is_tables(group.get("hooks", [])) for group in groups)


def _dump(owner: Program, settings: dict[str, Any], old: str) -> str:
    """Return the old text with these settings in it."""
    before = _load(owner, old)
    try:
        for key in before | settings:
            if settings.get(key) != before.get(key):
                old = json_text.with_member(old, key, settings.get(key))
    except ValueError as error:
        raise CannotRunError(f"{owner.settings}: {error}. Nothing changed") from error
    return old
