#!/bin/sh
# Set up sdd-hooks in this clone. If the program is missing, install it from the marketplace's copy.
set -eu
if command -v sdd-hooks >/dev/null; then
  exec sdd-hooks install "$@"
fi

# A marketplace in a local folder runs in place. One from git runs from a cache beside its clone.
source=$(cd "$(dirname "$0")/.." && pwd)
if [ ! -f "$source/pyproject.toml" ]; then
  source=${CLAUDE_CONFIG_DIR:-$HOME/.claude}/plugins/marketplaces/sdd-hooks
fi
venv=${XDG_DATA_HOME:-$HOME/.local/share}/sdd-hooks
if command -v uv >/dev/null; then
  uv tool install "$source"
  programs=$(uv tool dir --bin)
else
  python3 -m venv "$venv"
  programs=$venv/bin
  [ -d "$programs" ] || programs=$venv/Scripts
  "$programs/python" -m pip install --quiet "$source"
fi
echo "Installed $programs/sdd-hooks. In this clone, git sdd-hooks starts it too."
exec "$programs/sdd-hooks" install "$@"
