"""How Claude Code, Codex and Gemini CLI each word their events, and want them answered."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sdd_hooks.agents.programs import events
from sdd_hooks.agents.programs.events import Answer, Event
from sdd_hooks.hooks.quick_pass import patched_paths

Json = dict[str, Any]
_GEMINIS_RESULT = re.compile(r"(?s)Termination Reason: GOAL\nResult:\n(.*)")
_CANNOT_ASK = "{}. Ask the user to run it."


def _read_shared(raw: Json) -> Event:
    """Return the events that Claude Code and Codex word alike."""
    agent = str(raw.get("agent_id") or "")
    match raw["hook_event_name"]:
        case "PreToolUse" if raw["tool_name"] in ("Bash", "PowerShell"):
            return Event(events.COMMAND, text=raw["tool_input"]["command"])
        case "PreToolUse" if raw["tool_name"].endswith(("SendMessage", "send_input")):
            return Event(events.MESSAGE, text=json.dumps(raw["tool_input"]))
        case "SubagentStart":
            return Event(events.STARTED, agent=agent)
        case "SubagentStop":
            text, transcript = raw.get("last_assistant_message"), raw.get("agent_transcript_path")
            return Event(events.REPLY, agent=agent, text=text or "", transcript=transcript or "")
        case "UserPromptSubmit" if not agent:
            return Event(events.NOTICE, text=raw["prompt"])
        case "Stop":
            is_repeat = raw.get("stop_hook_active") or raw.get("background_tasks")
            return Event(events.STOP, is_repeat=bool(is_repeat))
    return _read_session(raw)


def _read_session(raw: Json) -> Event:
    kinds = {"SessionStart": events.SESSION, "SessionEnd": events.CLOSED}
    return Event(kinds.get(raw["hook_event_name"], ""))


def _dispatch(raw: Json, prompt: Any) -> Event:
    call, transcript = raw.get("tool_use_id", ""), raw.get("transcript_path") or ""
    return Event(events.DISPATCH, call=call, text=str(prompt or ""), transcript=transcript)


def _edit(given: Json) -> Event:
    edit = Event(events.EDIT, paths=(given.get("file_path") or given["notebook_path"],))
    if "content" in given:
        return edit._replace(text=given["content"], replaced=None)
    parts = given.get("edits") or [given]
    old, new = ("".join(p.get(key, "") for p in parts) for key in ("old_string", "new_string"))
    return edit._replace(text=new, replaced=old)


def _patch(patch: str) -> Event:
    old, new = ("".join(re.findall(f"(?m)^[{sign}].*", patch)) for sign in "-+")
    replaced = old if "\n*** Update File:" in patch else None
    return Event(events.EDIT, text=new, paths=(*patched_paths(patch),), replaced=replaced)


def _read_claude(raw: Json) -> Event:
    given, call = raw.get("tool_input", {}), raw.get("tool_use_id", "")
    match raw["hook_event_name"], raw.get("tool_name"):
        case "PreToolUse", "Edit" | "Write" | "MultiEdit" | "NotebookEdit":
            return _edit(given)
        case "PreToolUse", "Agent" | "Task":
            return _dispatch(raw, given.get("prompt"))
        case "PostToolUse" | "PostToolUseFailure", "Agent" | "Task":
            result = raw.get("tool_response")
            if isinstance(result, dict) and result.get("isAsync"):
                launched = Event(events.LAUNCHED, agent=result["agentId"])
                return launched._replace(call=call, prompt=given.get("prompt", ""))
            return Event(events.RETURNED, call=call, prompt=given.get("prompt", ""))
        case "PostToolUse", "TaskStop":
            return Event(events.NOTICE, text=json.dumps(given))
    return _read_shared(raw)


def _read_codex(raw: Json) -> Event:
    given, result = raw.get("tool_input", {}), raw.get("tool_response")
    tool = re.search(r"apply_patch|(?:spawn|wait|close)_agent|$", raw.get("tool_name", ""))
    match raw["hook_event_name"], tool and tool[0]:
        case "PreToolUse", "apply_patch":
            return _patch(given["command"])
        case "PreToolUse", "spawn_agent" if "task_name" in given:  # its second set of tools
            prompt = events.TRIGGER if "sdd_hooks" in given["task_name"] else given.get("message")
            return _dispatch(raw, prompt)._replace(is_sealed=True)
        case "PreToolUse", "spawn_agent":
            items = (each.get("text", "") for each in given.get("items") or ())
            return _dispatch(raw, given.get("message") or "\n".join(items))
        case "PostToolUse", "spawn_agent":
            spawned = Event(call=raw.get("tool_use_id", ""), prompt=given.get("message") or "")
            with suppress(ValueError, TypeError, KeyError):
                return spawned._replace(
                    kind=events.LAUNCHED, agent=json.loads(result or "")["agent_id"]
                )
            return spawned._replace(kind=events.RETURNED)  # it could not be started
        case "PostToolUse", "wait_agent":  # it lists only those that have ended
            return Event(events.NOTICE, text=json.dumps(result))
        case "PostToolUse", "close_agent":
            return Event(events.NOTICE, text=json.dumps(given))
    return _read_shared(raw)


def _read_gemini(raw: Json) -> Event:
    given = raw.get("tool_input", {})
    match raw["hook_event_name"], raw.get("tool_name"):
        case "BeforeTool", "run_shell_command":
            return Event(events.COMMAND, text=given["command"])
        case "BeforeTool", "write_file" | "replace":
            return _edit(given)
        case "BeforeTool", "invoke_agent":
            return _dispatch(raw, given.get("prompt"))._replace(runs_no_hooks=True)
        case "BeforeTool", "complete_task":
            return Event(events.DRAFT, text=_geminis_reply(given))
        case "AfterTool", "invoke_agent":
            content = raw["tool_response"].get("llmContent")
            text = content[0].get("text") if content and isinstance(content, list) else content
            found = _GEMINIS_RESULT.search(str(text))
            reply = _geminis_reply(found[1]) if found else ""
            return Event(events.RETURNED, text=reply, prompt=given.get("prompt", ""))
        case "AfterAgent", _:
            return Event(events.STOP, is_repeat=bool(raw.get("stop_hook_active")))
    return _read_session(raw)


def _geminis_reply(value: Any) -> str:
    """Return the text that an agent's result holds under its one key, however deep."""
    if isinstance(value, dict) and len(value) == 1 and "verdict" not in value:
        return _geminis_reply(*value.values())
    if not isinstance(value, str):
        return json.dumps(value)
    with suppress(ValueError):
        if isinstance(parsed := json.loads(value), dict):
            return _geminis_reply(parsed)
    return value


def _specific(raw: Json, **fields: Any) -> str:
    return json.dumps({"hookSpecificOutput": {"hookEventName": raw["hook_event_name"], **fields}})


def _write_shared(raw: Json, answer: Answer) -> str:
    if answer.context:
        return _specific(raw, additionalContext=answer.context)
    if raw["hook_event_name"] != "PreToolUse":
        return json.dumps({"decision": "block", "reason": answer.deny})
    return _specific(raw, permissionDecision="deny", permissionDecisionReason=answer.deny)


def _write_claude(raw: Json, answer: Answer) -> str:
    if answer.ask:
        return _specific(raw, permissionDecision="ask", permissionDecisionReason=answer.ask)
    if raw["hook_event_name"] == "SessionStart":
        return answer.context
    if not answer.prompt:
        return _write_shared(raw, answer)
    # The subagent must be a fresh one, in this worktree.
    given = {k: v for k, v in raw["tool_input"].items() if k not in ("resume", "isolation", "cwd")}
    if answer.is_for_review:  # a fork knows too much, and one with a name could be sent messages
        given = {key: given[key] for key in ("model", "run_in_background") if key in given}
        given |= {"subagent_type": "general-purpose", "description": "Review"}
    return _specific(raw, updatedInput=given | {"prompt": answer.prompt})


def _write_codex(raw: Json, answer: Answer) -> str:
    if answer.ask:  # it would let the call go ahead
        answer = Answer(deny=_CANNOT_ASK.format(answer.ask))
    if not answer.prompt:
        return _write_shared(raw, answer)
    unfresh = ("items", "fork_context", "agent_type") if answer.is_for_review else ("items",)
    given = {key: value for key, value in raw["tool_input"].items() if key not in unfresh}
    given["message"] = answer.prompt
    return _specific(raw, permissionDecision="allow", updatedInput=given)


def _write_gemini(raw: Json, answer: Answer) -> str:
    if answer.context:
        return _specific(raw, additionalContext=answer.context)
    if answer.prompt:
        given = raw["tool_input"] | ({"agent_name": "generalist"} if answer.is_for_review else {})
        return _specific(raw, tool_input=given | {"prompt": answer.prompt})
    # Headless, it would wait for ever on a question.
    return json.dumps({"decision": "deny", "reason": answer.deny or _CANNOT_ASK.format(answer.ask)})


PROTOCOLS: dict[str, tuple[Callable[[Json], Event], Callable[[Json, Answer], str]]] = {
    "claude-code": (_read_claude, _write_claude),
    "codex": (_read_codex, _write_codex),
    "gemini": (_read_gemini, _write_gemini),
}
