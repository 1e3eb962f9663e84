"""Stand-ins for a session of Claude Code, Codex or Gemini CLI.

Each replays the events that the real program was seen to send, in its order, and only those that
the project's settings ask for. A subagent is a function from its prompt to its reply.
"""

import json
import re
from itertools import count

NEXT = "sdd-hooks: next"
_IDS = count(1)


class Died(Exception):
    """Raised by a subagent whose model fails."""


class Session:
    def __init__(self, repo):
        self.repo, self.id = repo, f"session-{next(_IDS)}"
        self.hooks = json.loads(repo.read(self.settings))["hooks"]
        self.transcript = repo.path.parent / f"{self.id}.jsonl"
        self.told = []  # all that we put in the controller's context
        self.shown = []  # and on the person's screen
        self.given = None  # the input with which the latest subagent was started

    def fire(self, name, tool=None, **fields):
        event = {"session_id": self.id, "cwd": str(self.repo.path), "hook_event_name": name}
        event |= {"transcript_path": str(self.transcript), **fields}
        event |= {"tool_name": tool} if tool else {}
        for group in self.hooks.get(name, []):
            if re.search(group.get("matcher", ""), tool or ""):
                line = re.search(r"hook [\w-]+", group["hooks"][0]["command"])[0]
                result = self.repo.sdd(line, stdin=json.dumps(event), cwd="..").ok()
                assert not result.err
                answer = result.json if result.out else {}
                answer |= answer.pop("hookSpecificOutput", {})
                self.told += filter(None, [answer.get("additionalContext")])
                self.shown += filter(None, [answer.get("systemMessage")])
                return answer
        return {}

    def refusal(self, answer):
        decision = answer.get("permissionDecision") or answer.get("decision")
        reason = answer.get("permissionDecisionReason") or answer.get("reason")
        return reason if decision in ("deny", "block") else None

    def before_command(self, line):
        return self.fire("PreToolUse", "Bash", tool_input={"command": line})

    def dispatch(self, subagent, prompt=NEXT, **more):
        """Start a subagent, wait for it, and return the last that the controller is told."""
        if refusal := self.launch(prompt, **more):
            self.told.append(refusal)
        else:
            self.finish(subagent)
        return self.told[-1]

    def _play(self, subagent, agent, prompt, **more):
        """Run a subagent to its end, as Claude Code and Codex do."""
        path = self.transcript.with_name(f"{agent}.jsonl")
        path.write_text(json.dumps({"role": "user", "content": prompt}))
        for is_repeat in (False, True):
            said = {"last_assistant_message": subagent(prompt), "stop_hook_active": is_repeat}
            said |= more
            answer = self.fire(
                "SubagentStop", agent_id=agent, agent_transcript_path=str(path), **said
            )
            if not (prompt := self.refusal(answer)):
                return
        raise AssertionError("a reply was sent back twice")

    def other_subagent(self, reply):
        agent = f"agent-{next(_IDS)}"
        self.fire("SubagentStart", agent_id=agent)
        self._play(lambda _: reply, agent, "Say that it passes.")


class Claude(Session):
    flag, settings = "--claude-code", ".claude/settings.json"

    def launch(self, prompt=NEXT, beside=None, **more):
        given = {"description": "a role", "prompt": prompt, "subagent_type": "Explore", **more}
        call = {"tool_use_id": f"toolu_{next(_IDS)}"}
        answer = self.fire("PreToolUse", "Agent", tool_input=given, **call)
        if refusal := self.refusal(answer):
            return refusal
        assert "permissionDecision" not in answer
        self.given, self.agent = answer.get("updatedInput", given), f"a{next(_IDS):08}"
        self.prompt, self.call = self.given["prompt"], call | {"tool_input": self.given}
        if beside:
            self.other_subagent(beside)
        self.fire("SubagentStart", agent_id=self.agent)
        if self.given.get("run_in_background"):
            result = {"isAsync": True, "status": "async_launched", "agentId": self.agent}
            self.fire("PostToolUse", "Agent", tool_response=result, **self.call)
        return None

    def finish(self, subagent, **more):
        result = {"agentId": self.agent, "prompt": self.prompt}
        name, outcome = "PostToolUse", {"tool_response": result}
        try:
            self._play(subagent, self.agent, self.prompt, **more)
        except Died:
            name, outcome = "PostToolUseFailure", {"error": "Agent terminated early"}
        if self.given.get("run_in_background"):
            notice = f"<task-notification>\n<task-id>{self.agent}</task-id>\n"
            notice += f"<status>{'completed' if name == 'PostToolUse' else 'failed'}</status>"
            self.fire("UserPromptSubmit", prompt=notice)
        else:
            self.fire(name, "Agent", **outcome, **self.call)


class Codex(Session):
    flag, settings = "--codex", ".codex/hooks.json"

    def launch(self, prompt=NEXT, **more):
        given, call = {"message": prompt, **more}, {"tool_use_id": f"call_{next(_IDS)}"}
        answer = self.fire("PreToolUse", "spawn_agent", tool_input=given, **call)
        if refusal := self.refusal(answer):
            return refusal
        self.given = (
            answer["updatedInput"] if answer.get("permissionDecision") == "allow" else given
        )
        self.prompt, self.agent = self.given["message"], f"0{next(_IDS):08}"
        result = json.dumps({"agent_id": self.agent, "nickname": "Curie"})
        self.fire("PostToolUse", "spawn_agent", tool_input=self.given, tool_response=result, **call)
        self.fire("SubagentStart", agent_id=self.agent)
        self.fire("UserPromptSubmit", agent_id=self.agent, prompt=self.prompt)
        return None

    def finish(self, subagent, waits=True):
        status = "completed"
        try:
            self._play(subagent, self.agent, self.prompt)
        except Died:
            status = "errored"
        notice = json.dumps({"agent_path": self.agent, "status": {status: "..."}})
        self.transcript.write_text(json.dumps(f"<subagent_notification>\n{notice}"))
        if waits:
            result = json.dumps({"status": {self.agent: {status: "..."}}, "timed_out": False})
            self.fire("PostToolUse", "wait_agent", tool_input={}, tool_response=result)


class Gemini(Session):
    flag, settings = "--gemini", ".gemini/settings.json"

    def before_command(self, line):
        return self.fire("BeforeTool", "run_shell_command", tool_input={"command": line})

    def launch(self, prompt=NEXT):
        given = {"agent_name": "generalist", "prompt": prompt}
        answer = self.fire("BeforeTool", "invoke_agent", tool_input=given)
        if refusal := self.refusal(answer):
            return refusal
        self.given = answer.get("tool_input", given)
        self.prompt = self.given["prompt"]
        return None

    def finish(self, subagent):
        prompt = self.prompt
        try:
            while prompt:
                result = {"response": subagent(prompt)}
                answer = self.fire("BeforeTool", "complete_task", tool_input={"result": result})
                prompt = self.refusal(answer)
            text = f"Termination Reason: GOAL\nResult:\n{json.dumps(result, indent=2)}"
        except Died:
            text = "Termination Reason: ERROR\nResult:\nVerdict: PASS"
        content = {"llmContent": [{"text": f"Subagent 'generalist' finished.\n{text}"}]}
        self.fire("AfterTool", "invoke_agent", tool_input=self.given, tool_response=content)
