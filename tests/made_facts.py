"""The judge's input, built by hand. Fields go by name, so one with a default can be added."""

import pytest

from sdd_hooks.model.diff import Change, Diff, Edit, Stretch
from sdd_hooks.model.evidence import Counts, Evidence, Outcome
from sdd_hooks.model.history import Commit, Mark, Stamp
from sdd_hooks.model.ledger import StartedTask
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.review import FINAL, Finding, Verdict
from sdd_hooks.model.scope import Admission, Scope
from sdd_hooks.model.task import Subject, Task
from sdd_hooks.rules import facts as types
from sdd_hooks.rules.reviews import Reviews

BASE, SHA = "b" * 40, "c" * 40
FILE = "src/login.py"
NOW, EARLIER = "v1:now", "v1:earlier"
PASSED = Outcome("pytest", passed=True, is_test=True, counts=Counts(passed=1))
FAILED = PASSED._replace(passed=False, counts=Counts(failed=1))
IDLE = PASSED._replace(passed=False, counts=Counts())
LINTED = Outcome("ruff check", passed=True, is_test=False)
GRAVE = Finding("important", "wrong")


def table(names, *rows):
    """Run a test on each row, whose first cell says what it shows."""
    return pytest.mark.parametrize(names, [pytest.param(*row, id=what) for what, *row in rows])


def deny(exception):
    return {"deny": (exception,)}


def policy(**fields):
    return Policy(**{"checks": {}, "agents": {}} | fields)


def facts(settings=None, **fields):
    return types.Facts(policy=policy(**settings or {}), **fields)


def commit(stamp=None, **fields):
    usual = {"sha": SHA, "tree": "new", "parents": (BASE,), "parent_tree": "old"}
    usual |= {"author": "dev@example.com", "message": "feat: work", "stamp": stamp or Stamp()}
    return Commit(**usual | fields)


def record(fingerprint=NOW, **fields):
    """Return an empty commit that holds a decision about this diff."""
    stamp = Stamp(task_id="task-1", fingerprint=fingerprint, branch_fingerprint=fingerprint)
    return commit(stamp._replace(**fields), sha="d" * 40, tree="old")


def passes(stage, fingerprint=NOW, by="ana"):
    return record(fingerprint, verdicts=(Verdict(stage, True, by),))


def rejects(stage, fingerprint=NOW, by="ana"):
    return record(fingerprint, verdicts=(Verdict(stage, False, by, (GRAVE,)),))


def task(*records, paths=(FILE,), task_id="task-1", implementers=("dev",), **fields):
    """Return a task with one commit of work, and then these records."""
    stamp = Stamp(task_id=task_id, fingerprint=NOW, implementers=implementers)
    commits = (commit(stamp), *records)
    edits = (Edit(path, Change("", "100644 0"), Stretch(BASE, "old", "new")) for path in paths)
    usual = {"uid": f"{task_id} key", "task_id": task_id, "plan": "plan.md", "title": "Login"}
    usual |= {"commits": commits, "stamps": tuple(each.stamp for each in commits)}
    return Task(**usual | {"diff": Diff(tuple(edits), NOW)} | fields)


def started(**fields):
    names = {"task_id": "task-1", "key": "key", "title": "Login", "actor": ""}
    rest = {"base": Mark(), "started_at": Mark(), "scope": Scope(), "policy": policy()}
    return StartedTask(**names | rest | fields)


def asking(question, *records):
    """Return a task whose implementer has asked this."""
    return task(*records, started=started(questions=(question,)))


def reviews(of, **settings):
    return Reviews(Subject.of(of), policy(**settings))


def progress(*records, **settings):
    return reviews(task(*records), **settings)


def approved():
    return progress(passes("spec"), passes("quality"))


def final(*records, implementers=("dev",)):
    fixes = task(*records, task_id=FINAL)
    subject = Subject.of(fixes)._replace(name="the branch", stages=(FINAL,))
    return Reviews(subject._replace(implementers=implementers), policy())


def content(*outcomes, paths=(FILE,), is_required=True, **evidence):
    found = Evidence(outcomes=outcomes, **evidence)
    return types.Tested(name="task-1", paths=paths, evidence=found, is_required=is_required)


def work(tested=None, strays=(), **fields):
    admissions = [Admission(FILE, True, "named")]
    admissions += (Admission(path, False, "the task does not name it") for path in strays)
    usual = {"task": task(paths=(FILE, *strays)), "admissions": admissions, "reformatted": ()}
    return types.Work(**usual | {"tested": tested or content(PASSED)} | fields)


def unowned(made=None, **fields):
    return types.Unowned(**{"commit": made or commit(), "paths": [FILE]} | fields)


def edited_merge():
    return types.EditedMerge(commit=commit(parents=(BASE, "e" * 40)), paths=[FILE])
