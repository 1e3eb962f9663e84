"""A task's scope as a whole: its stamps, its additions and the policy."""

import pytest

import made_facts as a
from sdd_hooks.model.diff import Change, Diff, Edit, Stretch
from sdd_hooks.model.scope import STATED, Addition, Promise, Scope
from sdd_hooks.scope.admission import (
    admit,
    admit_all,
    granted,
    may_state_files,
    net_changes,
    scope_of,
    undelivered,
)

DENY = {"deny": ("scope-add",)}
ADDED, GIVEN = Addition("lib/", "needed"), Addition("own.py", STATED)
NOT_NAMED = (False, "the task does not name it", "", False)
DENIED = (False, "only a wider scope covers it, which is denied", "", False)
PROTECTED = (False, "it configures these checks, so no folder or glob covers it", "", False)


def started(*records, plan="docs/plan.md", **scope):
    entry = a.asking(None).started._replace(scope=Scope(plan, **scope))
    return a.task(*records, plan=plan, started=entry)


def stamped(*patterns, **scope):
    return started(a.record(scope=patterns), **scope)


MOVED = started()._replace(diff=Diff(plan_deleted=True))


@pytest.mark.parametrize(
    ("task", "policy", "path", "expected"),
    [
        (started(), {}, "docs/plan.md", (True, "the plan file", "docs/plan.md", True)),
        (started(patterns=("a.py",)), {}, "a.py", (True, "named by the task", "a.py", True)),
        (started(patterns=("a.py",)), DENY, "b.py", NOT_NAMED),
        (stamped("a.py"), {}, "a.py", (True, "the task has changed it", "a.py", True)),
        (stamped("src/*"), {}, "src/a.py", (True, "the task has changed it", "src/*", False)),
        (stamped("src", swept=("src",)), {}, "src/a.py", NOT_NAMED),
        (stamped("*"), {}, ".sdd-hooks.toml", PROTECTED),
        (stamped("*.yaml"), {}, ".pre-commit-config.yaml", PROTECTED),
        (started(), {"bookkeeping": ("*",)}, ".sdd-hooks.toml", PROTECTED),
        (
            stamped(".sdd-hooks.toml"),
            {},
            ".sdd-hooks.toml",
            (True, "the task has changed it", ".sdd-hooks.toml", True),
        ),
        (MOVED, {}, "+a/done/plan.md", (True, "the plan, moved", "a/done/plan.md", True)),
        (MOVED, {}, "done/plan.md", NOT_NAMED),
        (MOVED, {}, "+done/other.md", NOT_NAMED),
        (started(), {}, "+done/plan.md", NOT_NAMED),
        (
            started(),
            {"bookkeeping": ("notes/",)},
            "notes/a.txt",
            (True, "bookkeeping, which needs no scope", "notes/a.txt", False),
        ),
        (
            started(plan="specs/a/tasks.md"),
            {},
            "specs/a/notes.md",
            (True, "bookkeeping, which needs no scope", "specs/a/notes.md", False),
        ),
        (
            started(additions=(ADDED,)),
            {},
            "lib/a.py",
            (True, "matches lib/, added to the scope (needed)", "lib/", False),
        ),
        (started(additions=(ADDED,)), DENY, "lib/a.py", DENIED),
        (started(plan="", patterns=("src/",)), DENY, "src/a.py", DENIED),
        (
            started(patterns=("src/",)),
            DENY,
            "src/a.py",
            (True, "matches src/, named by the task", "src/", False),
        ),
        (
            started(plan="", patterns=("a.py",)),
            DENY,
            "a.py",
            (True, "named by the task", "a.py", True),
        ),
        (
            started(plan="", always=("docs/",)),
            DENY,
            "docs/a.md",
            (True, "matches docs/, in the policy's scope.always", "docs/", False),
        ),
        (
            started(patterns=("a/b/c.py",)),
            {},
            "+a/__init__.py",
            (True, "the package index beside a/b/c.py", "a/__init__.py", False),
        ),
        (started(patterns=("a/b/c.py",)), {}, "a/__init__.py", NOT_NAMED),
    ],
)
def test_whether_a_task_may_touch_a_path(task, policy, path, expected):
    """A path with `+` in front is new."""
    name = path.removeprefix("+")
    (found,) = admit_all(task, a.policy(**policy), [name], {name} - {path})
    assert found[:5] == (name, *expected)


@pytest.mark.parametrize(
    ("path", "is_new", "allowed", "why"),
    [
        ("uv.lock", False, True, "the lockfile of pyproject.toml"),
        ("tests/test_cart.py", False, True, "a test of src/cart.py"),
        ("tests/test_x.py", True, False, "a new test of none of the task's files"),
        ("tests/test_x.py", False, False, "an existing test of none of the task's files"),
        ("tests/conftest.py", False, False, "configuration that the task does not name"),
        ("a/b/.env", False, False, "the task does not name it"),
    ],
)
def test_the_reason_that_is_given(path, is_new, allowed, why):
    scope = Scope(patterns=("pyproject.toml", "src/cart.py"))
    assert admit(scope, path, is_new=is_new)[:3] == (path, allowed, why)


def test_with_no_ledger_the_stamps_give_the_scope():
    task = a.task(a.record(scope=("src/",), additions=(ADDED, GIVEN)))
    policy = a.policy(always=("docs/",), **DENY)
    assert scope_of(task, policy) == Scope("plan.md", ("src/",), ("docs/",), (ADDED, GIVEN))
    assert granted(task, policy).additions == (GIVEN,)
    assert granted(task, a.policy()).additions == (ADDED, GIVEN)
    assert scope_of(started(task.commits[1]), policy).additions == (ADDED, GIVEN)


def test_only_a_task_that_has_no_files_may_state_them():
    tasks = started(names_no_file=True), started(names_no_file=True, additions=(GIVEN,))
    assert [*map(may_state_files, (*tasks, started(), a.task()))] == [True, False, False, False]


def test_a_started_task_answers_for_its_promises_and_its_stamps():
    kept, own, old = (Promise("create", path) for path in (a.FILE, "own.py", "old.py"))
    assert undelivered(started(a.record(undelivered=(old,)), promises=(kept, own))) == (old, own)
    assert undelivered(started()) == ()


def test_a_file_s_net_change_spans_its_edits():
    edits = (Edit("a", Change(*each), Stretch("", "", "")) for each in ("12", "34"))
    assert net_changes(a.task(diff=Diff(tuple(edits)))) == {"a": ("1", "4")}
