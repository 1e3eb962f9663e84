#!/bin/sh
# Written by scripts/write_plugin.py. Python is started only in a clone that is set up.
began=${CLAUDE_PROJECT_DIR:-.}
# Claude Code has loaded the project's own hooks, and two answers would contradict each other.
grep -qs 'hook claude-code' "$began/.claude/settings.json" && exit
if git config alias.sdd-hooks >/dev/null 2>&1 || git -C "$began" config alias.sdd-hooks >/dev/null 2>&1; then
  if command -v sdd-hooks >/dev/null; then exec sdd-hooks hook claude-code; elif git config alias.sdd-hooks >/dev/null; then exec git sdd-hooks hook claude-code; fi
elif grep -q '"prompt": *"sdd-hooks: next'; then
  echo "sdd-hooks is not set up in this clone. Its command /sdd-hooks:setup does that." >&2
  exit 2
fi
