"""The workflow that verifies pull requests on GitHub."""

import json
import re
from collections.abc import Iterator

from sdd_hooks.setup.editing import files
from sdd_hooks.setup.editing.files import Edits, Keep
from sdd_hooks.setup.source import GitSource

WORKFLOW = ".github/workflows/sdd-hooks.yml"
_SOURCE = re.compile(r"""(?<=^      SDD_HOOKS: )(""|['"]?git\+[^\s$]*)(?=\s+#|\r?$)""", re.M)
_TEMPLATE = """\
name: sdd-hooks
on:
  pull_request:
    # `edited`, since an approval does not outlast a change of the base.
    types: [opened, synchronize, reopened, edited]
  pull_request_review:
    types: [submitted, dismissed]
  merge_group:
permissions:
  contents: read
  pull-requests: read
jobs:
  verify:
    runs-on: ubuntu-latest
    env:
      # Where pip gets sdd-hooks, in the form git+URL@COMMIT.
      SDD_HOOKS: ""
      BASE: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
    steps:
      # A queue that squashes or rebases has dropped the reviews from its own commits.
      - name: Find the queued pull request
        id: queued
        if: github.event_name == 'merge_group'
        env:
          QUEUE_BRANCH: ${{ github.event.merge_group.head_ref }}
        run: |
          number=${QUEUE_BRANCH##*/pr-}
          echo "ref=refs/pull/${number%%-*}/head" >> "$GITHUB_OUTPUT"
          echo "number=${number%%-*}" >> "$GITHUB_OUTPUT"
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          # The branch itself, not GitHub's trial merge, and all of its history.
          ref: ${{ github.event.pull_request.head.sha || steps.queued.outputs.ref }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - name: Install sdd-hooks
        id: install
        run: |
          pip install "${SDD_HOOKS:?fill it in at the top of this workflow}" || {
            echo "::error::Cannot install SDD_HOOKS. A private or ssh URL needs credentials."
            exit 1
          }
      - name: Verify
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PR: ${{ github.event.pull_request.number || steps.queued.outputs.number }}
        run: sdd-hooks verify "origin/${BASE#refs/heads/}..HEAD" --pr "$PR" --format github
      - name: Summarise
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PR: ${{ github.event.pull_request.number || steps.queued.outputs.number }}
        run: >-
          sdd-hooks verify "origin/${BASE#refs/heads/}..HEAD" --pr "$PR" --format markdown
          >> "$GITHUB_STEP_SUMMARY"
      - name: Make the page
        id: page
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PR: ${{ github.event.pull_request.number || steps.queued.outputs.number }}
        run: >-
          sdd-hooks summary "origin/${BASE#refs/heads/}..HEAD" --pr "$PR" --format html
          > "$RUNNER_TEMP/summary.html"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() && steps.page.outcome == 'success' }}
        with:
          name: sdd-hooks-summary
          path: ${{ runner.temp }}/summary.html
"""


def install_edits(source: GitSource | None) -> Edits:
    """Return the edit that writes the workflow. In an edited one, only the source changes."""
    old = files.read(WORKFLOW) or _TEMPLATE
    is_edited = files.write_own(WORKFLOW, _TEMPLATE, _SOURCE)[WORKFLOW] is Keep.EDITED
    text = old if is_edited else _TEMPLATE.replace("\n", files.newline_of(old))
    named = json.dumps(source.requirement) if source else _source_in(old)
    return {WORKFLOW: _SOURCE.sub(lambda _: named, text)}


def uninstall_edits() -> Edits:
    """Return the edit that removes the workflow, unless the user has edited it."""
    return files.remove_own(WORKFLOW, _TEMPLATE, _SOURCE)


def notices(source: GitSource | None) -> Iterator[str]:
    """Yield each reason why the workflow will not work as it stands."""
    text = files.read(WORKFLOW) or ""
    named = _source_in(text)
    if named == '""' or re.search(r"git\+file:|[/@](localhost|127\.0\.0\.1)[:/]", named):
        yield (
            f"{WORKFLOW} needs a git URL of sdd-hooks that GitHub can reach: "
            "fill in SDD_HOOKS there, or install again with --github --repo URL"
        )
    elif "git+ssh:" in named:
        yield (
            f"{WORKFLOW} fetches sdd-hooks over ssh, for which GitHub's runners have no key: "
            "install again with --github --repo and an https URL, or add a step that loads a key"
        )
    elif source and source.had_credentials:
        yield (
            f"{WORKFLOW} has the URL without its credentials: if that repository is private, "
            "put a token into SDD_HOOKS there as ${{ secrets.NAME }}"
        )
    if "merge_group" not in text or "pull_request_review" not in text:
        yield (
            f"{WORKFLOW} has edits of yours, and does not run in a merge queue or on a review: "
            "move it away and install again to get one that does"
        )


def _source_in(text: str) -> str:
    return found[0] if (found := _SOURCE.search(text)) else ""
