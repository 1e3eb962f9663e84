"""Claude Code."""

import json
import os
import shlex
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


def _no_plugins() -> str:
    """Name each plugin. To switch all hooks off would take the user's own guards with them."""
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    listing = os.path.join(home, "plugins", "installed_plugins.json")
    with suppress(OSError, ValueError), open(listing, "rb") as file:
        if off := dict.fromkeys(as_table(as_table(json.load(file)).get("plugins")), False):
            return shlex.join(["--settings", json.dumps({"enabledPlugins": off})])
    return ""


HOOKS = HookSettings(
    "Claude Code",
    {
        "PreToolUse": "Bash|PowerShell|Edit|Write|MultiEdit|NotebookEdit|Agent|Task|SendMessage"
        "|Skill|SubagentHandback",
        "PostToolUse": "Agent|Task|TaskStop",
        "PostToolUseFailure": "Agent|Task",
        **dict.fromkeys((*events.COMMON, "SessionEnd"), ""),
    },
    models="sonnet|opus|haiku|fable",  # any other name fails the dispatch
)
PRESET = Preset(
    headless="claude -p --output-format stream-json --verbose",
    edits="--permission-mode acceptEdits",
    # --tools leaves MCP tools in place, and some of those write.
    reads="--permission-mode dontAsk --strict-mcp-config --tools Read,Grep,Glob",
    permissions="--(permission-mode|allowed-?[tT]ools|tools|dangerously)",
    no_plugins=_no_plugins,
)
WORDING = Wording(
    limit="out of (?:extra )?usage",
    only_a_limit=r"claude (?:ai )?[\w-]+ limit (?:reached|exceeded)",
    set_up=r"/login\b|credit balance",
)


def read_event(raw: Json) -> Event:
    given, call = raw.get("tool_input", {}), raw.get("tool_use_id", "")
    match raw["hook_event_name"], raw.get("tool_name"):
        case "PreToolUse", "Edit" | "Write" | "MultiEdit" | "NotebookEdit":
            return events.edit(given)
        case "PreToolUse", "Agent" | "Task":
            return events.dispatch(raw, given.get("prompt"))
        case "PreToolUse", "Skill":
            return Event(events.SKILL, text=given["skill"])
        case "PreToolUse", "SubagentHandback":  # how a subagent replies in auto mode
            return Event(events.DRAFT, agent=raw.get("agent_id", ""), text=given["message"])
        case "PostToolUse" | "PostToolUseFailure", "Agent" | "Task":
            result = as_table(raw.get("tool_response"))
            return Event(
                events.LAUNCHED if result.get("isAsync") else events.RETURNED,
                agent=result.get("agentId", ""),
                call=call,
                prompt=given.get("prompt", ""),
                got=result.get("prompt", ""),
                model=result.get("resolvedModel", ""),
            )
        case "PostToolUse", "TaskStop":
            return Event(events.NOTICE, text=json.dumps(given))
        case "Stop", _ if os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli":
            return events.read_common(raw)._replace(is_last_turn=True)
    return events.read_common(raw)


def write_answer(raw: Json, answer: Answer) -> str:
    if answer.ask:
        asking = {"permissionDecision": "ask", "permissionDecisionReason": answer.ask}
        return events.specific(raw, answer, **asking)
    if raw["hook_event_name"] == "SessionStart":
        return answer.context
    if not answer.prompt:
        return events.write_common(raw, answer)
    # The subagent must be a fresh one, in this worktree.
    given = {k: v for k, v in raw["tool_input"].items() if k not in ("resume", "isolation", "cwd")}
    if answer.is_for_review:  # a fork knows too much, and one with a name could be sent messages
        given = {key: given[key] for key in ("model", "run_in_background") if key in given}
        given["subagent_type"] = "general-purpose"
    given |= {"description": answer.label, "prompt": answer.prompt}
    given |= {"model": answer.model} if answer.model else {}
    return events.specific(raw, answer, updatedInput=given)


def worker_options(commands: list[str]) -> str:
    return shlex.join(["--allowedTools", *(f"Bash({each})" for each in commands)])


def reviewer_options(schema: str) -> str:
    return shlex.join(["--json-schema", schema])


def begins_output(event: Json) -> bool:
    is_result = not {"result", "is_error", "structured_output"}.isdisjoint(event)
    return event.get("type") == "system" or (event.get("type") == "result" and is_result)


def read_output(event: Json, output: Output) -> News | None:
    match event:
        case {"type": "result"}:
            _read_result(event, output)
        case {"type": "system", "subtype": "init"}:
            output.set(model=as_text(event.get("model")))
        case {"type": "system", "subtype": "api_retry"}:
            status = event.get("error_status") or "no answer"
            return News(f"the API says {status} ({event.get('error')}), and it retries", True)
        case {"type": "assistant", "message": {"content": [*_, dict(last)]}}:
            return runs.doing(
                last.get("text") or runs.tool_call(last.get("name"), last.get("input"))
            )
    return None


def _read_result(result: Json, output: Output) -> None:
    output.is_closed = True
    text, error = as_text(result.get("result")), ""
    if isinstance(answer := result.get("structured_output"), dict):
        text = json.dumps(answer, ensure_ascii=False)
    if result.get("is_error") or as_text(result.get("subtype")).startswith("error"):
        causes = " ".join(map(str, as_list(result.get("errors"))))
        error = text or causes or as_text(result.get("subtype")) or "it reports an error"
    denials = map(as_table, as_list(result.get("permission_denials")))
    output.set(
        program="claude",
        text=text,
        error=error,
        status=sum_of([result.get("api_error_status")]) or 0,
        denied=tuple(
            runs.tool_call(each.get("tool_name"), each.get("tool_input")) for each in denials
        ),
        usage=_usage(result),
    )


def _usage(result: Json) -> Usage:
    """Return the sum over its models, which unlike `usage` includes what subagents spent."""
    models = [*map(as_table, as_table(result.get("modelUsage")).values())]
    counts = [
        (key.replace("_", "").lower(), count)
        for table in models or [as_table(result.get("usage"))]
        for key, count in table.items()
    ]
    read = ("inputtokens", "cachereadinputtokens", "cachecreationinputtokens")
    return Usage(
        sum_of(count for key, count in counts if key in read),
        sum_of(count for key, count in counts if key == "outputtokens"),
        sum_of([result.get("total_cost_usd")]),
    )
