"""Codex."""

import json
import re
from contextlib import suppress

from sdd_hooks.agents.programs import events, runs
from sdd_hooks.agents.programs.events import Answer, Event, HookSettings, Json
from sdd_hooks.agents.programs.runs import (
    News,
    Output,
    Preset,
    Usage,
    Wording,
    as_list,
    as_table,
    as_text,
    sum_of,
)
from sdd_hooks.model.programs import patched_paths

HOOKS = HookSettings(
    "Codex",
    {
        "PreToolUse": "^Bash$|apply_patch|spawn_agent|send_input",
        "PostToolUse": "(spawn|wait|close)_agent",
        **dict.fromkeys(events.COMMON, ""),
    },
    notice="Codex skips new hooks until you trust them: type /hooks there. Most of its models "
    "let no hook brief a subagent: with those, use `sdd-hooks drive --agent codex`",
    models=".+",
)
PRESET = Preset(
    headless="codex exec --json",
    edits="--sandbox workspace-write",
    reads="--sandbox read-only",
    permissions="--(sandbox|dangerously|yolo|full-auto)",
    no_plugins=lambda: "-c features.plugins=false",
)
WORDING = Wording(set_up="insufficient.quota")
_CANNOT_BRIEF = (
    "sdd-hooks: with this model, Codex encrypts a subagent's prompt, so no hook can swap in a "
    "brief. Stop, and ask the user to run `sdd-hooks drive --agent codex`, which does the same."
)


def read_event(raw: Json) -> Event:
    given, result = raw.get("tool_input", {}), raw.get("tool_response")
    tool = re.search(r"apply_patch|(?:spawn|wait|close)_agent|$", raw.get("tool_name", ""))
    match raw["hook_event_name"], tool and tool[0]:
        case "PreToolUse", "apply_patch":
            return _patch(given["command"])
        case "PreToolUse", "spawn_agent" if "task_name" in given:  # its second set of tools
            prompt = events.TRIGGER if "sdd_hooks" in given["task_name"] else given.get("message")
            return events.dispatch(raw, prompt)._replace(why_no_brief=_CANNOT_BRIEF)
        case "PreToolUse", "spawn_agent":
            items = (each.get("text", "") for each in given.get("items") or ())
            return events.dispatch(raw, given.get("message") or "\n".join(items))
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
    return events.read_common(raw)


def _patch(patch: str) -> Event:
    old, new = ("".join(re.findall(f"(?m)^[{sign}].*", patch)) for sign in "-+")
    replaced = old if "\n*** Update File:" in patch else None
    return Event(events.EDIT, text=new, paths=(*patched_paths(patch),), replaced=replaced)


def write_answer(raw: Json, answer: Answer) -> str:
    if answer.ask:  # it would let the call go ahead
        answer = Answer(deny=events.CANNOT_ASK.format(answer.ask))
    if not answer.prompt:
        return events.write_common(raw, answer)
    unfresh = ("items", "fork_context", "agent_type") if answer.is_for_review else ("items",)
    given = {key: value for key, value in raw["tool_input"].items() if key not in unfresh}
    given |= {"message": answer.prompt} | ({"model": answer.model} if answer.model else {})
    return events.specific(raw, answer, permissionDecision="allow", updatedInput=given)


def worker_options(commands: list[str]) -> str:
    return "-"  # read the brief from stdin. Its sandbox lets any command run


def reviewer_options(schema: str) -> str:
    return f'--output-schema "${runs.SCHEMA_VARIABLE}" -'


def begins_output(event: Json) -> bool:
    return event.get("type") in ("thread.started", "turn.started", "item.completed", "turn.failed")


def read_output(event: Json, output: Output) -> News | None:
    match event:
        case {"type": "turn.completed" | "turn.failed"}:
            output.is_closed, counts = True, as_table(event.get("usage"))
            usage = Usage(
                sum_of([counts.get("input_tokens")]), sum_of([counts.get("output_tokens")])
            )
            error = runs.error_in(event) if event["type"] == "turn.failed" else ""
            output.set(program="codex", usage=runs.total([output.found.usage, usage]), error=error)
        case {"item": dict(item)}:
            if item.get("type") == "agent_message":
                output.set(text=as_text(item.get("text")))
            if item.get("status") == "declined":
                output.set(denied=(*output.found.denied, runs.tool_call(item.get("type"), item)))
            paths = (as_text(as_table(each).get("path")) for each in as_list(item.get("changes")))
            return runs.doing(item.get("text") or item.get("command") or " ".join(paths))
    return None
