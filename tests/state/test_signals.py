"""Signals, from real commits to each place where they are shown."""

import sys

from harness import PLAN, PLAN_TEXT, TEST
from moves import LOGIN, approve, conclude, from_the_start, notices, unhooked

CHECKS = "checks/test_login.py"
HEAD = "import unittest\n\n\nclass Login(unittest.TestCase):\n"
GOOD = HEAD + "".join(
    f"    def test_{n}(self):\n        self.assertIn({n}, [{n}])\n" for n in "123"
)
WEAK = HEAD + (
    '    @unittest.skip("later")\n    def test_2(self):\n        self.assertIn(2, [2])\n'
    "    def test_3(self):\n        pass\n"
)
STUB = "import os  # noqa\n\n\ndef login():\n    raise NotImplementedError\n"


def declaring(*entries):
    return PLAN_TEXT.replace("- Create: `src/login.py`", "\n".join(f"- {e}" for e in entries))


def places(repo):
    found = repo.sdd("report task-1 --json").ok().json["signals"]
    return [(each["name"], each["path"], each["line"]) for each in found]


def test_each_shortcut_is_shown_everywhere_and_none_is_refused(repo, tmp_path):
    plan = declaring("Create: `src/login.py`, `src/form.py`", f"Modify: `{CHECKS}`")
    from_the_start(repo, {PLAN: plan, CHECKS: GOOD})
    repo.sdd("start 1").ok()
    as_on_windows = "\ufeff" + WEAK.replace("\n", "\r\n")
    repo.work({"src/login.py": STUB, CHECKS: as_on_windows})
    assert places(repo) == [
        ("undelivered", "src/form.py", None),
        ("tests-removed", CHECKS, 5),
        ("assertions-removed", CHECKS, 10),
        ("tests-skipped", CHECKS, 5),
        ("check-silenced", "src/login.py", 1),
        ("stub", "src/login.py", 5),
    ]
    stub = "stub: src/login.py:5: `raise NotImplementedError`"
    for role in ("spec", "quality"):
        assert stub in repo.sdd(f"brief {role}").ok().out.split("\n## ")[1]
    approve(repo)
    assert f"task-1: {stub}" in repo.sdd("brief final").ok().out.split("\n## ")[1]
    shown = notices(repo)[:6]
    assert shown[-1] == f"task-1: {stub}"
    conclude(repo)
    body = repo.sdd("finish --pr --json").ok().json["body"]  # which folds the commits
    assert "stub: src/login.py:5: \\`raise" in body and "undelivered: src/form.py" in body
    assert notices(repo.clone(tmp_path / "clone"), "origin/main..HEAD")[:6] == shown


def test_a_later_commit_delivers_and_a_plan_that_git_ignores_is_no_bar(repo, tmp_path):
    repo.git("rm", "-q", "--cached", PLAN)
    from_the_start(repo, {".gitignore": "__pycache__/\ndocs/\n"})
    entries = ("Create: `src/login.py`, `src/{a,b}.py`", "Delete: `other.py`", "Read: `README.md`")
    repo.write({PLAN: declaring(*entries)})
    repo.sdd("start 1").ok()
    repo.work(LOGIN | {"other.py": "x = 2\n"})
    repo.work({"src/a.py": "", "src/b.py": ""})
    approve(repo)
    assert notices(repo.clone(tmp_path / "clone"), "origin/main..HEAD") == [
        "task-1: undelivered: other.py: was to be deleted, and was not"
    ]


def test_a_test_that_is_no_longer_collected_shows_in_the_counts(repo):
    from_the_start(repo, {PLAN: PLAN_TEXT.replace("`src/logout.py`", "`checks/`")})
    repo.complete("task-1", LOGIN | {CHECKS: GOOD})
    repo.sdd("advance").ok()
    repo.git("mv", CHECKS, "checks/login_test.py")
    repo.test().ok()
    repo.commit().ok()
    said = f"task-2: tests-removed: `{TEST}` ran 4 tests, and now runs 1"
    assert notices(repo, "--allow-open")[0] == said


def test_a_failing_test_that_no_commit_had_is_missed_too(repo):
    repo.sdd("start 1").ok()
    repo.write({CHECKS: HEAD + "    def test_it(self):\n        self.fail()\n"})
    assert repo.test().code == 1
    (repo.path / CHECKS).unlink()
    repo.work(LOGIN)
    assert notices(repo, "--allow-open") == [
        f"task-1: tests-removed: `{TEST}` ran 2 tests, and now runs 1"
    ]


def test_a_repositorys_template_cannot_bury_them(repo):
    from_the_start(repo, {".sdd-hooks/templates/spec.md": "# Ours\n\n{{diff}}\n"})
    repo.sdd("start 1").ok()
    repo.work({"src/login.py": "".join(f"x{n} = 1  # noqa\n" for n in range(25)) + STUB})
    top = repo.sdd("brief spec").ok().out.partition("# Ours")[0]
    assert "check-silenced: and 6 more\n- stub: src/login.py:30" in top


def test_a_task_that_changes_nothing_reaches_no_reviewer_and_can_be_skipped(repo):
    repo.sdd("start 1").ok()
    repo.test().ok()
    assert "brief implementer" in repo.sdd("status --json").json["next"]
    assert "no review can pass it" in repo.sdd("brief spec").err
    refused = repo.sdd("review spec --pass --as ana").refused("undelivered")
    repo.follow(refused.steps[-1]).ok()
    assert repo.status() == "skipped" and "undelivered" not in repo.sdd("verify").ok().out


def test_a_submodule_delivers_its_file_and_shows_its_own_diff(repo, blank):
    blank.write({"m.py": "m = 1\n"})
    blank.sh("git add -A && git commit -qm one").ok()
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(blank.path), "lib")
    from_the_start(repo, {PLAN: declaring("Modify: `lib/m.py`")})
    repo.sdd("start 1").ok()
    repo.sh("echo CHANGED = 1 >>lib/m.py && git -C lib commit -qam two").ok()
    repo.test().ok()
    repo.commit("feat: m", "-a").ok()
    brief = repo.sdd("brief spec").ok().out
    assert "+CHANGED = 1" in brief and "## Signals" not in brief
    refused = repo.sdd("prove")
    assert refused.code == 3 and "lib is a submodule" in refused.err


def test_a_test_of_an_earlier_task_is_an_old_one_and_the_report_has_its_lines(repo):
    from_the_start(repo, {PLAN: PLAN_TEXT.replace("`src/logout.py`", "`checks/`")})
    repo.sdd("start 1").ok()
    repo.work(LOGIN | {CHECKS: GOOD.replace("[3]", "[3, 0]")})
    repo.work({CHECKS: GOOD})
    assert places(repo) == []
    approve(repo)
    repo.sdd("advance").ok()
    repo.work({CHECKS: GOOD.replace("[2]", "[2, 5]")})
    (signal,) = repo.sdd("report task-2 --json").ok().json["signals"]
    assert (signal["name"], signal["line"]) == ("tests-changed", 8)
    assert signal["before"] == ["        self.assertIn(2, [2])"]
    assert signal["after"] == ["        self.assertIn(2, [2, 5])"]


def test_runs_on_different_bases_are_not_compared(repo):
    plan = PLAN_TEXT.replace("`src/logout.py`", "`checks/`\n\nDepends on: none")
    from_the_start(repo, {PLAN: plan})
    repo.git("branch", "beside")
    repo.complete("task-1", LOGIN | {CHECKS: GOOD})
    first = repo.git("rev-parse", "HEAD").strip()
    repo.git("switch", "-q", "beside")
    repo.sdd("start 2").ok()
    repo.work({"checks/test_logout.py": HEAD + "    def test_out(self):\n        pass\n"})
    repo.git("rebase", "-q", first)
    assert [each for each in notices(repo, "--allow-open") if "tests-removed" in each] == []


def test_a_pass_that_stops_printing_counts(repo):
    from_the_start(repo, {".sdd-hooks.toml": f'[checks]\ntest = "{TEST}"\n'})
    repo.sdd("start 1").ok()
    repo.work(LOGIN)
    repo.work({CHECKS: HEAD + "    def test_it(self):\n        __import__('os')._exit(0)\n"})
    assert places(repo) == [("no-counts", None, None)]
    kept = ask(repo, "evidence_to_fold(history, history.tasks_here[0]).earlier")
    assert kept == [[TEST, True, True, [1, 0, 0]]]


def ask(repo, call):
    """Return what a function of the module says about this repository."""
    script = (
        "import json\n"
        "from sdd_hooks.git.entry import enter\n"
        "from sdd_hooks.state.branch import Branch\n"
        "from sdd_hooks.state.history import signals\n"
        "history = Branch(enter()).history\n"
        f"print(json.dumps(signals.{call}))\n"
    )
    return repo.sh(f"{sys.executable} -", stdin=script).ok().json


def test_each_commit_of_no_task_has_its_own_signals(repo):
    from_the_start(repo, {CHECKS: GOOD})
    unhooked(repo, {"README.md": "# Shop\n"})
    unhooked(repo, {CHECKS: WEAK})
    first, second = ask(repo, "of_commits(history, history.unowned)")
    assert first == []
    assert [name for name, *_ in second] == ["tests-removed", "assertions-removed", "tests-skipped"]


def test_old_tests_are_followed_once_for_each_diff(repo):
    from_the_start(repo, {PLAN: declaring(f"Modify: `{CHECKS}`"), CHECKS: GOOD})
    repo.sdd("start 1").ok()
    repo.work({CHECKS: WEAK})
    first, kept = places(repo), repo.path / ".git/sdd-hooks/signals.json"
    assert len(first) == 3 and places(repo) == first
    kept.write_text(kept.read_text().replace(CHECKS, "from-the-cache"))
    assert places(repo)[0][1] == "from-the-cache"
    kept.write_text("[")
    assert places(repo) == first
    repo.work({CHECKS: GOOD + "# whole again\n"})
    assert places(repo) == []
