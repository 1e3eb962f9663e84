"""The workflow that verifies pull requests on GitHub."""

import json
import re

from sdd_hooks.setup import files
from sdd_hooks.setup.files import Edits
from sdd_hooks.setup.source import Source

WORKFLOW = ".github/workflows/sdd-hooks.yml"
_SOURCE = re.compile(r"(?<=^      SDD_HOOKS: )[^\r\n]*", re.M)
_TEMPLATE = """\
name: sdd-hooks
on: pull_request
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    env:
      # Where pip gets sdd-hooks, in the form git+URL@COMMIT.
      SDD_HOOKS: ""
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v4
        with:
          # The branch itself, not GitHub's trial merge, and all of its history.
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install sdd-hooks
        id: install
        run: pip install "${SDD_HOOKS:?fill it in at the top of this workflow}"
      - name: Verify
        run: sdd-hooks verify "$BASE..HEAD" --format github
      - name: Summarise
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: sdd-hooks verify "$BASE..HEAD" --format markdown >> "$GITHUB_STEP_SUMMARY"
"""


def install_edits(source: Source | None) -> Edits:
    """Return the edit that writes the workflow. In an existing one, only the source changes."""
    text = files.read(WORKFLOW) or _TEMPLATE
    if source:
        text = _SOURCE.sub(lambda _: json.dumps(source.requirement), text)
    return {WORKFLOW: text}


def uninstall_edits() -> Edits:
    """Return the edit that removes the workflow, unless the user has edited it."""
    text = (files.read(WORKFLOW) or "").replace("\r\n", "\n")
    return {WORKFLOW: None} if _SOURCE.sub('""', text) == _TEMPLATE else {}


def lacks_source() -> bool:
    """Return whether the workflow names no source that GitHub's machines can reach."""
    found = _SOURCE.search(files.read(WORKFLOW) or "")
    return bool(found and (found[0] == '""' or "git+file:" in found[0]))
