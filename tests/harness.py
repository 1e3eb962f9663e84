"""Real repositories in an isolated environment, and the commands that a user types in them."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path
from typing import NamedTuple

from sdd_hooks.__main__ import main

PROJECT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent

PLAN = "docs/plans/auth.md"
PLAN_TEXT = """\
# Auth plan

**Goal:** let people log in and out.

### Task 1: Login

**Files:**
- Create: `src/login.py`

- [ ] Write `login()`, test first.

### Task 2: Logout

**Files:**
- Create: `src/logout.py`

- [ ] Write `logout()`, test first.

### Task 3: Sessions

**Files:**
- Create: `src/session.py`

- [ ] Expire idle sessions.
"""

# A real runner that starts in a fraction of pytest's time. It fails on any source that says BROKEN.
TEST = "python -S -m unittest discover -s checks"
SUITE = """\
import glob
import unittest


class Source(unittest.TestCase):
    def test_nothing_is_broken(self):
        for path in glob.glob("src/*.py"):
            with open(path) as file:
                self.assertNotIn("BROKEN", file.read())
"""
APPROVING_EDITOR = r"printf 'Verdict: pass\nReviewer: rev\n' >"
PLACEHOLDERS = {"<test command>": TEST, "<why>": "a reason"}


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rules(self):
        lines = self.text.splitlines()
        return {line[6:].partition("]")[0] for line in lines if line.startswith("error[")}

    @property
    def steps(self):
        return [line[8:] for line in self.text.splitlines() if line.startswith("  next: ")]

    def ok(self):
        assert self.code == 0, self.text
        return self

    def refused(self, *rules):
        assert (self.code, self.rules) == (1, set(rules)), self.text
        return self


def isolated_environment(home):
    """No GIT_* variable and no configuration of the machine's gets through."""
    home.mkdir(parents=True, exist_ok=True)
    identity = "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n"
    (home / ".gitconfig").write_text(identity + "[maintenance]\nauto = false\n")
    return {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home),
        "LC_ALL": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "SDD_DEBUG": "1",
    }


class Repo:
    def __init__(self, path, env):
        self.path, self.env = Path(path), dict(env)

    @classmethod
    def create(cls, path, env, *init_flags):
        Path(path).mkdir(parents=True)
        repo = cls(path, env)
        repo.git("init", "-q", "--template=", *init_flags)
        return repo

    def seed(self):
        """A plan and a test suite on main, a feature branch, and the hooks."""
        self.write({PLAN: PLAN_TEXT, "checks/test_source.py": SUITE, "README.md": "# App\n"})
        self.write({".gitignore": "__pycache__/\n", "other.py": "x = 1\n"})
        self.sh("git add -A && git commit -qm base && git checkout -qb feature").ok()
        self.sdd("install --native").ok()
        return self

    def clone(self, path, *flags):
        self.git("clone", "-q", *flags, ".", str(path))
        return Repo(path, self.env)

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, name):
        return (self.path / name).read_text()

    def sh(self, line, *, stdin="", cwd=".", **env):
        done = subprocess.run(
            line,
            shell=isinstance(line, str),
            cwd=self.path / cwd,
            env=self.env | env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def git(self, *args, **options):
        return self.sh(["git", *args], **options).ok().out.strip()

    def sdd(self, line, *more, stdin="", cwd=".", **env):
        """Run sdd-hooks in a process of its own. Forking spares each call Python's start-up."""
        with (
            tempfile.TemporaryFile() as source,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            os.pwrite(source.fileno(), stdin.encode(), 0)
            if not (child := os.fork()):
                arguments = [*shlex.split(line), *map(str, more)]
                _become_sdd_hooks(arguments, self.path / cwd, self.env | env, (source, out, err))
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            out.seek(0)
            err.seek(0)
            return Result(code, out.read().decode(), err.read().decode())

    @staticmethod
    def filled(step):
        for placeholder, value in PLACEHOLDERS.items():
            step = step.replace(placeholder, value)
        return re.sub(r'<([a-z][A-Za-z .]*)>"', r'\1"', step)

    def follow(self, step, **options):
        """Run a `next:` line as printed, with its placeholders filled in."""
        if re.search(r"sdd-hooks review\b", step):
            options = {"GIT_EDITOR": APPROVING_EDITOR, "GIT_PAGER": "cat"} | options
        return self.sh(self.filled(step), **options)

    def test(self):
        return self.sdd(f"run -- {TEST}")

    def commit(self, message="feat: work", *flags, **options):
        return self.sh(["git", "commit", "-q", "-m", message, *flags], **options)

    def work(self, files, message="feat: work"):
        """Edit, test and commit."""
        self.write(files)
        self.test().ok()
        self.git("add", "--", *(f":(literal){name}" for name in files))
        self.commit(message).ok()

    def complete(self, task, files):
        self.sdd(f"start {task}").ok()
        self.work(files, f"feat: do {task}")
        self.sdd("review both --pass --as ana").ok()

    def trailers(self, revision="HEAD"):
        """As git's own parser reads them."""
        text = self.git("log", "-1", "--format=%(trailers:only,unfold)", revision)
        found = {}
        for line in text.splitlines():
            key, _, value = line.partition(": ")
            found.setdefault(key, []).append(value)
        return found

    def tasks(self):
        return {task["task_id"]: task for task in self.sdd("status --json").ok().json["tasks"]}

    def status(self, task="task-1"):
        return self.tasks()[task]["status"]


def _become_sdd_hooks(arguments, directory, env, streams):
    code = 70
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        sys.stdin, sys.stdout, sys.stderr = (
            os.fdopen(number, mode, encoding="utf-8") for number, mode in enumerate("rww")
        )
        os.chdir(directory)
        os.environ.clear()
        os.environ.update(env)
        sys.argv = ["sdd-hooks", *arguments]
        main()
    except SystemExit as stop:
        code = stop.code
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
