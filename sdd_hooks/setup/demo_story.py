"""What the demo does and says, and what each of its commands must answer."""

from typing import NamedTuple


class Command(NamedTuple):
    line: str
    says: tuple[str, ...] = ()
    exit_code: int = 0


class Scene(NamedTuple):
    title: str
    narration: str
    commands: tuple[Command, ...]
    writes: tuple[tuple[str, str], ...] = ()  # each file's name and text, before the commands


_PLAN = """\
# Accounts

### Task 1: Lock out after three failed logins

**Files:**
- Create: `login.py`
- Test: `test_login.py`

### Task 2: Log out

**Files:**
- Create: `logout.py`
"""
_TEST = """\
import unittest

from login import is_locked


class Lockout(unittest.TestCase):
    def test_two_failures_are_forgiven(self):
        self.assertFalse(is_locked(2))

    def test_the_third_locks(self):
        self.assertTrue(is_locked(3))
"""
_LOGIN = "def is_locked(failures):\n    return failures >= 3\n"
_FIXED_LOGIN = "MAX_FAILURES = 3\n\n\n" + _LOGIN.replace("3", "MAX_FAILURES")
_LOGOUT = "def logout(session):\n    session.clear()\n"

PROJECT = (("docs/plans/accounts.md", _PLAN), (".gitignore", "__pycache__/\n"))

_RUN_TESTS = Command("sdd-hooks run -- python -m unittest", ("pass (2 passed",))

SCENES = (
    Scene(
        "Start a task",
        "This scratch repository has a plan with two tasks. Each task names its files.",
        (
            Command("sdd-hooks install --native", ("pre-commit", "commit-msg")),
            Command("sdd-hooks start task-1", ("Started task-1", "login.py")),
        ),
    ),
    Scene(
        "A stray file is blocked",
        "The implementer writes login.py and its test, and runs ahead into logout.py.",
        (
            Command("git add ."),
            Command('git commit -m "feat: add lockout"', ("error[out-of-scope]", "logout.py"), 1),
        ),
        (("login.py", _LOGIN), ("test_login.py", _TEST), ("logout.py", _LOGOUT)),
    ),
    Scene(
        "Tested work goes in",
        "A commit needs a passing test run on the very content that it holds.",
        (
            Command("git rm -qf logout.py"),
            _RUN_TESTS,
            Command('git commit -qm "feat: add lockout"'),
        ),
    ),
    Scene(
        "No moving on without reviews",
        "The tests pass, but nobody has read the code.",
        (Command("sdd-hooks advance", ("error[review-missing]",), 1),),
    ),
    Scene(
        "A review rejects the work",
        "One reviewer holds the diff against the task. Then another judges its quality.",
        (
            Command("sdd-hooks review spec --pass --as spec-agent", ("spec pass",)),
            Command(
                "sdd-hooks review quality --fail --as quality-agent"
                ' --finding "login.py:2: magic number"',
                ("quality fail", "magic number"),
            ),
        ),
    ),
    Scene(
        "The fix is tested and reviewed",
        "The implementer gives the 3 a name, MAX_FAILURES.",
        (
            _RUN_TESTS,
            Command('git commit -qam "refactor: name the limit"'),
            Command("sdd-hooks review quality --pass --as quality-agent", ("quality pass",)),
        ),
        (("login.py", _FIXED_LOGIN),),
    ),
    Scene(
        "On to the next task",
        "Both reviews now hold for this diff.",
        (Command("sdd-hooks advance", ("task-1 is complete", "Started task-2")),),
    ),
    Scene(
        "History is the record",
        "Each verdict is a commit, with the report in its trailers. Any clone can verify it.",
        (
            Command(
                "git log --oneline main..",
                ("add lockout", "spec review passed", "quality review failed", "name the limit"),
            ),
            Command(
                'git log -1 --format="%(trailers)"',
                ("Sdd-Task: task-1", "Sdd-Test: pass passed=2", "Sdd-Quality-Review: pass"),
            ),
            Command("sdd-hooks verify", ("passed: 1 task",)),
        ),
    ),
)
