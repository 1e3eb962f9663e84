"""Claude Code's hook protocol: an event on stdin, and silence unless there is something to say."""

import json
import os
import sys
from typing import Any

from sdd_hooks.agents import claude_code as guard
from sdd_hooks.hooks.output import render

_SHELLS = ("Bash", "PowerShell")
_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")


def claude_code() -> int:
    try:
        answer = _answer(json.loads(sys.stdin.buffer.read()))
    except Exception as error:  # a fault of ours must not lock the user out: git's hooks remain
        print(f"sdd-hooks did not check this event: {error}", file=sys.stderr)
        return 0
    if answer:
        sys.stdout.buffer.write(f"{answer}\n".encode(errors="backslashreplace"))
    return 0


def _answer(event: dict[str, Any]) -> str:
    cwd, name = event.get("cwd") or os.getcwd(), event["hook_event_name"]
    tool, agent_id = event.get("tool_name"), str(event.get("agent_id") or "")
    refusal = None
    if name == "PreToolUse" and tool in _SHELLS:
        refusal = guard.check_command(cwd, event["tool_input"]["command"], agent_id)
    elif os.environ.get("SDD_ROLE"):  # `drive` is the controller: scope and reviews are its job
        return ""
    elif name == "PreToolUse" and tool in _EDITORS:
        path = event["tool_input"].get("file_path") or event["tool_input"]["notebook_path"]
        refusal = guard.check_edit(cwd, path, agent_id)
    elif name == "SessionStart":
        return guard.reminder(cwd)
    elif name == "Stop" and not (event.get("stop_hook_active") or event.get("background_tasks")):
        objection = guard.check_stop(cwd)
        return json.dumps({"decision": "block", "reason": render([objection])}) if objection else ""
    if not refusal:
        return ""  # "allow" would skip the user's own permission prompt
    denial = {"permissionDecision": "deny", "permissionDecisionReason": render([refusal])}
    return json.dumps({"hookSpecificOutput": {"hookEventName": name} | denial})
