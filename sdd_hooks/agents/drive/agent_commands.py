"""Which command line plays each role."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress

from sdd_hooks.agents.briefs.subject import WORKERS
from sdd_hooks.model.errors import UsageError
from sdd_hooks.model.policy import POLICY_FILE, Policy
from sdd_hooks.model.review import STAGES
from sdd_hooks.model.step import sdd
from sdd_hooks.state.agent_shell import require_a_person

# Each preset's line for a worker, then for a reviewer. No worker needs to commit: drive does.
PRESETS = {
    "claude": (
        "claude -p --permission-mode acceptEdits",
        # --tools leaves MCP tools in place, and some of those write.
        "claude -p --permission-mode dontAsk --strict-mcp-config --tools Read,Grep,Glob",
    ),
    "codex": ("codex exec --sandbox workspace-write -", "codex exec --sandbox read-only -"),
    # Not `plan` for reviewers: when headless, it approves its own plan and goes on to edit.
    "gemini": ("gemini --approval-mode auto_edit", "gemini --approval-mode default"),
}
_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?\[~#{\n]|^\s*\w+=")


def for_roles(roles: Sequence[str], chosen: str | None, policy: Policy) -> dict[str, str]:
    """Return each role's command line. `chosen` stands in for all that the policy names."""
    if chosen and chosen.partition(":")[0].strip() not in PRESETS:
        require_a_person("choose the command that plays its reviewer")
    lines = {}
    for role in roles:
        general = "implementer" if role in WORKERS else "reviewer"
        line = (chosen or policy.agents.get(role) or policy.agents.get(general, "")).strip()
        if not line:
            raise UsageError(
                f"no agent is named for the {role} role: "
                f"give --agent, or set `{general}` under [agents] in {POLICY_FILE}",
                *(sdd("drive", "--agent", name) for name in PRESETS),
            )
        lines[role] = _preset(line, role, policy) if line in PRESETS else line
    return lines


def _preset(name: str, role: str, policy: Policy) -> str:
    line = PRESETS[name][role in STAGES]
    if name != "claude" or role in STAGES:
        return line
    # A comma or a bracket would end the permission rule early, and a star would widen it.
    checks = [each for each in policy.checks.values() if not re.search(r"[,()*\n]", each)]
    allowed = ["sdd-hooks run", "sdd-hooks run --red", *(f"{each} *" for each in checks)]
    return f"{line} --allowedTools {shlex.join(f'Bash({each})' for each in allowed)}"


def arguments(line: str) -> list[str]:
    """Return a plain command as it is, so that no shell stands between us and its signals."""
    with suppress(ValueError):
        if not _SHELL_SYNTAX.search(line) and shutil.which((words := shlex.split(line))[0]):
            return words
    return ["sh", "-c", line]


def why_unusable(line: str) -> str:
    """Say what would keep the line from starting, as far as can be told without running it."""
    if subprocess.run(["sh", "-nc", line], capture_output=True).returncode:
        return "it is not a valid shell command"
    with suppress(ValueError, StopIteration):
        program = next(word for word in shlex.split(line) if not re.match(r"\w+=", word))
        if _SHELL_SYNTAX.search(program) or shutil.which(program):
            return ""
        lookup = ["sh", "-c", 'command -v "$0"', program]  # it may be the shell's own, as `cd` is
        if "/" in program or subprocess.run(lookup, capture_output=True).returncode:
            return f"the program `{program}` is missing, or is not executable"
    return ""


def actor(role: str, task_id: str) -> str:
    return f"{role if role in WORKERS else f'{role}-reviewer'}/{task_id}"
