"""Play the guides in a scratch project, and write what each command prints into them.

A `console` block's `$` lines are run, and so is each `<!-- $ COMMAND -->`. A block after
`<!-- save PATH -->` is saved there. `stand_in/claude` plays the agents. `<!-- NAME approves -->`
reviews the branch on the tests' stand-in for GitHub, so run this with `PYTHONPATH=tests`.
"""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import stand_in_github

SCRIPTS = Path(__file__).parent
DOCS = SCRIPTS.parent / "docs"
GUIDES = ("alone.md", "overnight.md", "teams.md")
PART = re.compile(
    r"(?ms)^<!-- \$ (?P<hidden>.*?) -->$"
    r"|^<!-- save (?P<path>\S+) -->\n```\w+\n(?P<text>.*?)^```"
    r"|^<!-- (?P<approver>\w+) approves -->$"
    r"|^```console\n(?P<shown>.*?)^```"
)
PROGRESS = re.compile(r"(?m)(^\[task .*\n)(?:(?:\[task |    ).*\n)+")  # a run of drive's log lines
PLAN = """\
# Checkout

### Task 1: Total
**Files:** `total.py`

### Task 2: Tax
**Files:** `tax.py`

Depends on: none

### Task 3: Receipt
**Files:** `receipt.py`

Depends on: none
"""
SET_UP = """
git config --global user.name Dev && git config --global user.email dev@example.com
git init -q --bare -b main ../origin.git && git init -q -b main
echo __pycache__/ >.gitignore && git add .gitignore && git commit -qm "chore: begin"
git remote add origin ../origin.git && git push -qu origin main
"""


class Project:
    def __init__(self, home: Path, github: stand_in_github.GitHub) -> None:
        self.home, self.root, self.github = home, home / "shop", github
        path = [SCRIPTS / "stand_in", Path(sys.executable).parent, os.environ["PATH"]]
        self.env = {
            "PATH": os.pathsep.join(map(str, path)),
            "HOME": str(home),
            "LC_ALL": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            **dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T12:00:00Z"),
        }
        self.save("docs/plans/checkout.md", PLAN)
        self.run(SET_UP).check_returncode()

    def save(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="utf-8")

    def run(self, line: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["sh", "-ec", f"exec 2>&1\n{line}"],
            cwd=self.root,
            env=self.env,
            input="",
            capture_output=True,
            encoding="utf-8",
        )

    def approve(self, name: str) -> None:
        self.run(f"git remote set-url origin {self.github.url}/ana/app.git").check_returncode()
        self.env |= self.github.env
        self.github.base = self.run("git rev-parse main").stdout.strip()
        for commit in self.run("git rev-list --reverse main..").stdout.split():
            self.github.push(commit)
        self.github.review(name)

    def play(self, part: re.Match[str]) -> str:
        if part["shown"]:
            lines = re.findall(r"(?m)^\$ (.*)", part["shown"])
            shown = "".join(f"$ {line}\n{self.run(line).stdout}" for line in lines)
            shown = PROGRESS.sub(r"\1...\n", shown)
            return f"```console\n{shown.replace(str(self.home), '~')}```"
        if part["path"]:
            self.save(part["path"], part["text"])
        elif part["approver"]:
            self.approve(part["approver"])
        elif (done := self.run(part["hidden"])).returncode:
            raise RuntimeError(f"{part['hidden']}:\n{done.stdout}")
        return part[0]


def played(name: str) -> str:
    with tempfile.TemporaryDirectory() as home, contextmanager(stand_in_github.serve)() as github:
        return PART.sub(
            Project(Path(home).resolve(), github).play, (DOCS / name).read_text("utf-8")
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or GUIDES:
        (DOCS / name).write_text(played(name), encoding="utf-8")
