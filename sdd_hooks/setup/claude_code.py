"""Our hooks in Claude Code's project settings, and the skill that teaches it the loop."""

import json
import os
import re
from typing import Any

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.setup import files
from sdd_hooks.setup.files import Edits
from sdd_hooks.state.program import program

SETTINGS = ".claude/settings.json"
SKILL = ".claude/skills/sdd-hooks/SKILL.md"
_EVENTS = {
    "PreToolUse": {"matcher": "Bash|PowerShell|Edit|Write|MultiEdit|NotebookEdit"},
    "SessionStart": {},
    "Stop": {},
}


def install_edits() -> Edits:
    """Return the edits that add our hooks to the settings, and write the skill."""
    text = files.read(SETTINGS) or ""
    settings = _load(text)
    command = f"{program()} hook claude-code"
    for event, matcher in _EVENTS.items():
        groups = settings.setdefault("hooks", {}).setdefault(event, [])
        ours = [each for group in groups for each in group.get("hooks", []) if _is_ours(each)]
        for handler in ours:
            if os.path.isabs(handler["command"].lstrip("'")):  # the program may have moved
                handler["command"] = command
        if not ours:
            handler = {"type": "command", "command": command, "timeout": 30}
            groups.append(matcher | {"hooks": [handler]})
    return {SETTINGS: _dump(settings, text), **files.write_own(SKILL, _skill())}


def _skill() -> str:
    return files.read(os.path.join(os.path.dirname(__file__), "SKILL.md")) or ""


def uninstall_edits() -> Edits:
    """Return the edits that take our hooks out of the settings, and remove the skill."""
    text = files.read(SETTINGS) or ""
    if "hook claude-code" not in text:
        return files.remove_own(SKILL, _skill())
    settings = _load(text)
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
    rest = _dump(settings, text) if settings else None
    return {SETTINGS: rest, **files.remove_own(SKILL, _skill())}


def _is_ours(handler: dict[str, Any]) -> bool:
    return bool(re.search(r"sdd[-_]hooks\S* hook claude-code", str(handler.get("command"))))


def _load(text: str) -> dict[str, Any]:
    """Return the settings. Raise CannotRunError if their hooks have a shape that we cannot edit."""
    try:
        settings = json.loads(text.removeprefix(files.BOM).rstrip() or "{}")
    except ValueError as error:
        raise CannotRunError(f"{SETTINGS} is not valid JSON: {error}. Nothing changed") from error
    events = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(events, dict) or not all(map(_is_hook_groups, events.values())):
        raise CannotRunError(
            f'{SETTINGS} must be an object in which "hooks" maps each event to a list of '
            '{"hooks": [...]} objects. Nothing changed'
        )
    return dict(settings)


def _is_hook_groups(groups: Any) -> bool:
    def is_objects(value: Any) -> bool:
        return isinstance(value, list) and all(isinstance(item, dict) for item in value)

    return is_objects(groups) and all(is_objects(group.get("hooks", [])) for group in groups)


def _dump(settings: dict[str, Any], old: str) -> str:
    """Return the settings as JSON, in the old text's indentation and line endings."""
    if settings == _load(old):
        return old
    indent = found[0] if (found := re.search(r"^[ \t]+", old, re.M)) else "  "
    text = json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"
    return text.replace("\n", files.newline_of(old))
