"""Gemini CLI."""

import json
import re
from contextlib import suppress
from typing import Any

from sdd_hooks.agents.programs import events, runs
from sdd_hooks.agents.programs.events import Answer, Event, HookSettings, Json
from sdd_hooks.agents.programs.runs import (
    News,
    Output,
    Preset,
    Usage,
    Wording,
    as_table,
    as_text,
    sum_of,
)

HOOKS = HookSettings(
    "Gemini CLI",
    {
        "BeforeTool": "^(run_shell_command|write_file|replace|invoke_agent|complete_task)$",
        "AfterTool": "^invoke_agent$",
        **dict.fromkeys(("AfterAgent", "SessionStart", "SessionEnd"), ""),
    },
    timeout=60_000,  # it counts milliseconds
    notice="Gemini CLI runs a project's hooks only in a folder that you have trusted",
    has_comments=True,
    others=(  # it would end a subagent after 20 turns or 10 minutes
        ("agents.overrides.generalist.runConfig.maxTurns", 200),
        ("agents.overrides.generalist.runConfig.maxTimeMinutes", 60),
    ),
)
PRESET = Preset(
    headless="gemini --output-format stream-json",
    edits="--approval-mode auto_edit",
    # Not `plan`: when headless, it approves its own plan and goes on to edit.
    reads="--approval-mode default",
    permissions="--(approval-mode|allowed-tools|sandbox|yolo)",
    no_plugins=lambda: "--extensions none",
)
WORDING = Wording(
    limit="resource.exhausted",
    set_up="auth method",
    noise=r"- To \w+ |loaded cached|\s+status: \d+$",
    retrying=r"Attempt \d+ failed.{0,200}?(?=\.\.\.|$)",
)
_DOCUMENT_KEYS = {"session_id", "response", "stats", "error", "warnings"}
_DENIALS = ("tool_not_registered", "policy_violation")
_RESULT = re.compile(r"(?s)Termination Reason: GOAL\nResult:\n(.*)")


def read_event(raw: Json) -> Event:
    given = raw.get("tool_input", {})
    match raw["hook_event_name"], raw.get("tool_name"):
        case "BeforeTool", "run_shell_command":
            return Event(events.COMMAND, text=given["command"])
        case "BeforeTool", "write_file" | "replace":
            return events.edit(given)
        case "BeforeTool", "invoke_agent":
            return events.dispatch(raw, given.get("prompt"))._replace(runs_no_hooks=True)
        case "BeforeTool", "complete_task":
            return Event(events.DRAFT, text=_reply_in(given))
        case "AfterTool", "invoke_agent":
            content = raw["tool_response"].get("llmContent")
            text = content[0].get("text") if content and isinstance(content, list) else content
            found = _RESULT.search(str(text))
            reply = _reply_in(found[1]) if found else ""
            return Event(events.RETURNED, text=reply, prompt=given.get("prompt", ""))
        case "AfterAgent", _:
            return Event(events.STOP, is_repeat=bool(raw.get("stop_hook_active")))
    return events.read_session(raw)


def _reply_in(value: Any) -> str:
    """Return the text that an agent's result holds under its one key, however deep."""
    if isinstance(value, dict) and len(value) == 1 and "verdict" not in value:
        return _reply_in(*value.values())
    if not isinstance(value, str):
        return json.dumps(value)
    with suppress(ValueError):
        if isinstance(parsed := json.loads(value), dict):
            return _reply_in(parsed)
    return value


def write_answer(raw: Json, answer: Answer) -> str:
    if answer.prompt:
        given = raw["tool_input"] | ({"agent_name": "generalist"} if answer.is_for_review else {})
        return events.specific(raw, answer, tool_input=given | {"prompt": answer.prompt})
    if not (answer.deny or answer.ask):
        return events.specific(raw, answer)
    # Headless, it would wait for ever on a question.
    reason = answer.deny or events.CANNOT_ASK.format(answer.ask)
    return events.with_screen(answer, {"decision": "deny", "reason": reason})


def worker_options(commands: list[str]) -> str:
    return ""


def reviewer_options(schema: str) -> str:
    return ""


def begins_output(event: Json) -> bool:
    if "type" in event:
        return event["type"] == "init" or (event["type"] == "result" and "stats" in event)
    says = isinstance(event.get("response"), str) or isinstance(event.get("error"), dict)
    return says and event.keys() <= _DOCUMENT_KEYS


def read_output(event: Json, output: Output) -> News | None:
    match event:
        case {"type": "init"}:
            output.set(model=as_text(event.get("model")))
        case {"type": "message", "role": "assistant", "content": str(words)}:
            output.set(text=(output.found.text + words)[-runs.MAX_REPLY_BYTES - 1 :])
        case {"type": "tool_use"}:
            output.set(text="")  # what it said before was no final answer
            call = runs.tool_call(event.get("tool_name"), event.get("parameters"))
            output.calls[as_text(event.get("tool_id"))] = call
            return runs.doing(call)
        case {"type": "tool_result"}:
            call = output.calls.pop(as_text(event.get("tool_id")), "a tool")
            if as_table(event.get("error")).get("type") in _DENIALS:
                output.set(denied=(*output.found.denied, call))
        case _ if event.get("type", "result") == "result":  # its one document has no type
            output.is_closed, text = True, as_text(event.get("response")) or output.found.text
            output.set(program="gemini", text=text, usage=_usage(as_table(event.get("stats"))))
            if event.get("error") or event.get("status") == "error":
                code = sum_of([as_table(event.get("error")).get("code")])
                output.set(error=runs.error_in(event), status=code or 0)
    return None


def _usage(stats: Json) -> Usage:
    if "input_tokens" in stats:
        read, written = (sum_of([stats.get(key)]) for key in ("input_tokens", "output_tokens"))
        with_thoughts = (sum_of([stats.get("total_tokens")]) or 0) - (read or 0)
        return Usage(read, max(written or 0, with_thoughts))
    tables = [
        as_table(as_table(each).get("tokens")) for each in as_table(stats.get("models")).values()
    ]
    return Usage(
        sum_of(each.get("prompt", each.get("input")) for each in tables),
        sum_of(each.get(key) for each in tables for key in ("candidates", "thoughts")),
    )
