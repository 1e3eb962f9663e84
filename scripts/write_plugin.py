"""Write the plugin's hooks and skill, from what `install --claude-code` writes."""

import json
from pathlib import Path

from sdd_hooks.agents.programs.events import TRIGGER
from sdd_hooks.model.programs import BY_HOOK
from sdd_hooks.setup import agent_programs
from sdd_hooks.store.hook_detection import ALIAS

PLUGIN = Path(__file__).parent.parent / "plugin"
CLAUDE = BY_HOOK["claude-code"]
LAUNCHER = f"""\
#!/bin/sh
# Written by scripts/write_plugin.py. Python is started only in a clone that is set up.
began=${{{CLAUDE.project}:-.}}
# Claude Code has loaded the project's own hooks, and two answers would contradict each other.
grep -qs 'hook {CLAUDE.hook}' "$began/{CLAUDE.settings}" && exit
if git config {ALIAS} >/dev/null 2>&1 || git -C "$began" config {ALIAS} >/dev/null 2>&1; then
  {agent_programs.command_for(CLAUDE)}
elif grep -q '"prompt": *"{TRIGGER}'; then
  echo "sdd-hooks is not set up in this clone. Its command /sdd-hooks:setup does that." >&2
  exit 2
fi
"""


def files() -> dict[str, str]:
    hooks = agent_programs.with_our_hooks({}, CLAUDE, 'sh "${CLAUDE_PLUGIN_ROOT}/hooks/run.sh"')
    return {
        "hooks/hooks.json": json.dumps(hooks, indent=2) + "\n",
        "hooks/run.sh": LAUNCHER,
        "skills/sdd-hooks/SKILL.md": agent_programs.skill(),
    }


if __name__ == "__main__":
    for name, text in files().items():
        (PLUGIN / name).write_text(text, encoding="utf-8", newline="\n")
