"""What the demo does and says, and what each of its commands must answer."""

from sdd_hooks.model.quick_typing import NamedTuple


class TypedLine(NamedTuple):
    line: str
    says: tuple[str, ...] = ()
    exit_code: int = 0
    in_the_editor: str = ""


class Scene(NamedTuple):
    title: str
    narration: str
    commands: tuple[TypedLine, ...]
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
- Test: `test_logout.py`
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
_LOGOUT_TEST = """\
import unittest

from logout import logout


class Logout(unittest.TestCase):
    def test_the_session_is_emptied(self):
        logout(session := {"user": "ana"})
        self.assertEqual(session, {})
"""

PROJECT = (
    ("docs/plans/accounts.md", _PLAN),
    (".gitignore", "__pycache__/\n"),
    (".sdd-hooks.toml", '[checks]\ntest = "python -m unittest"\n'),
)


def _tested(line: str) -> TypedLine:
    return TypedLine(line, ("running `python -m unittest`",))


def _review(verdict: str, says: str, *findings: str) -> TypedLine:
    form = "\n".join([f"Verdict: {verdict}", "Reviewer: ana", *findings])
    return TypedLine("sdd-hooks review", (says, *findings), in_the_editor=form)


SCENES = (
    Scene(
        "Start a task",
        "This scratch repository has a plan with two tasks. Each task names its files.",
        (
            TypedLine("sdd-hooks install --native", ("pre-commit", "commit-msg")),
            TypedLine("sdd-hooks start task-1", ("Started task-1", "login.py")),
        ),
    ),
    Scene(
        "A stray file is blocked",
        "The implementer writes login.py and its test, and runs ahead into logout.py.",
        (
            TypedLine("git add ."),
            TypedLine('git commit -m "feat: add lockout"', ("error[out-of-scope]", "logout.py"), 1),
        ),
        (("login.py", _LOGIN), ("test_login.py", _TEST), ("logout.py", _LOGOUT)),
    ),
    Scene(
        "The commit runs the tests",
        "It goes in only if they pass on the very content that it holds.",
        (TypedLine("git rm -qf logout.py"), _tested('git commit -qm "feat: add lockout"')),
    ),
    Scene(
        "No moving on without reviews",
        "The tests pass, but nobody has read the code.",
        (TypedLine("sdd-hooks advance", ("error[review-missing]",), 1),),
    ),
    Scene(
        "A review rejects the work",
        "The reviewer reads the task and the diff in a pager, and answers in an editor.",
        (_review("fail", "fail by ana", "login.py:2: magic number"),),
    ),
    Scene(
        "The fix is tested and reviewed",
        "The implementer gives the 3 a name, MAX_FAILURES.",
        (
            _tested('git commit -qam "refactor: name the limit"'),
            _review("pass", "task-1 quality pass"),
            TypedLine("sdd-hooks advance", ("task-1 is complete", "Started task-2")),
        ),
        (("login.py", _FIXED_LOGIN),),
    ),
    Scene(
        "A clean task",
        "It takes one commit and one review.",
        (
            TypedLine("git add ."),
            _tested('git commit -qm "feat: add logout"'),
            _review("pass", "task-2 quality pass"),
        ),
        (("logout.py", _LOGOUT), ("test_logout.py", _LOGOUT_TEST)),
    ),
    Scene(
        "One commit lands for each task",
        "The final review covers the whole branch. Any clone can verify what was merged.",
        (
            _review("pass", "final review pass"),
            TypedLine("sdd-hooks finish --merge", ("Merged accounts into main",)),
            TypedLine("git log --oneline", ("feat: add logout", "feat: add lockout")),
            TypedLine("sdd-hooks verify", ("passed: 2 tasks, final review approved",)),
        ),
    ),
)
