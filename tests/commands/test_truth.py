"""A pass is of the project's tests, a plan is a contract, and a verdict stays with its diff."""

import pytest

from harness import PLAN, PLAN_TEXT, TEST
from moves import LOGIN, approve, from_the_start, notices

POLICY = {".sdd-hooks.toml": f'[checks]\ntest = "{TEST}"\n'}
AGENT = {"CLAUDECODE": "1"}
ONE_TASK = PLAN_TEXT.partition("### Task 2")[0]
PAGES = "V = 1\n\n\n" + "\n\n".join(
    f"def {name}(user):\n    log(user)\n    return page(user)\n" for name in ("admin", "public")
)


def told(repo):
    return "\n".join(notices(repo, "--allow-open"))


def commit(repo, files):
    repo.write(files)
    repo.git("add", "-A")
    return repo.commit()


def test_a_pass_after_a_failure_on_the_same_content_is_a_notice(repo, tmp_path):
    line = f"test -e {tmp_path}/ok && {TEST}"
    from_the_start(repo, {".sdd-hooks.toml": f'[checks]\ntest = "{line}"\n'})
    repo.sdd("start 1").ok()
    commit(repo, LOGIN).refused("tests-failed")
    (tmp_path / "ok").touch()
    repo.sdd("run").ok()
    repo.commit().ok()
    assert "failed on this same content before it passed" in told(repo)
    commit(repo, {"src/login.py": "x = 2\n"}).ok()
    assert told(repo) == ""


def test_a_typed_command_serves_where_the_detected_one_cannot_start(repo):
    from_the_start(repo, {"package.json": '{"scripts": {"test": "no-such-runner"}}'})
    repo.sdd("start 1").ok()
    repo.work(LOGIN)
    commit(repo, {"src/login.py": "x = 2\n"}).ok()
    assert repo.trailers()["Sdd-Test"][0].endswith(TEST)


def test_an_ignored_module_is_named_at_the_commit_and_to_reviewers(repo):
    from_the_start(repo, POLICY | {".gitignore": "__pycache__/\nlib/\n"})
    repo.sdd("start 1").ok()
    files = {"src/lib/money.py": "X = 1\n", "src/login.py": "from src.lib.money import X\n"}
    assert "src/lib/money.py, which git ignores" in commit(repo, files).ok().err
    assert "src/lib/money.py" in told(repo)
    assert "src/lib/money.py" in repo.sdd("brief spec").ok().out


def test_finish_goes_by_the_committed_policy(repo):
    red = {".sdd-hooks.toml": '[checks]\ntest = "test ! -e src/login.py"\n'}
    from_the_start(repo, red | {PLAN: ONE_TASK})
    repo.write({".sdd-hooks.toml": f'[checks]\ntest = "{TEST}"\nlint = "true"\n'})
    repo.sdd("start 1").ok()
    repo.git("checkout", ".sdd-hooks.toml")
    commit(repo, LOGIN).ok()
    approve(repo)
    repo.sdd("review final --pass --as cy").ok()
    assert repo.sdd("finish --merge").code == 1


def test_a_late_excuse_goes_into_history_and_lapses_the_final_review(repo):
    suite = "import os, unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n"
    suite += "        self.assertFalse(os.path.exists('src/login.py'))\n"
    from_the_start(repo, {PLAN: ONE_TASK, "tests/test_other.py": suite})
    repo.complete(1, LOGIN)
    repo.sdd("review final --pass --as cy").ok()
    repo.sdd("finish").refused("tests-failed")
    repo.sdd("run --excuse 'it is unrelated'").ok()
    repo.sdd("finish").refused("review-stale")
    assert "it is unrelated" in repo.sdd("brief final").ok().out
    repo.sdd("review final --pass --as cy").ok()
    base = repo.git("rev-parse", "main")
    repo.sdd("finish --merge").ok()
    assert "it is unrelated" in repo.sdd(f"verify {base}..main --require-final").ok().out


def test_an_agents_answer_and_ruling_are_shown_as_an_agents(repo):
    repo.sdd("start 1").ok()
    repo.sdd("ask 'Validate?'", **AGENT).ok()
    repo.sdd("answer 'No need.'", **AGENT).ok()
    repo.work(LOGIN)
    assert "A (by an agent): No need." in repo.sdd("brief spec").ok().out
    repo.sdd("review spec --fail --as ana --finding 'no validation'").ok()
    repo.sdd("resolve --reason 'out of scope'", **AGENT).ok()
    approve(repo)
    repo.sdd("fold").ok()
    assert "an agent answered, which overrides nothing: Q: Validate? A: No need." in told(repo)
    assert "ruling by an agent, for dev@example.com: out of scope" in told(repo)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (PLAN_TEXT.replace("Expire idle sessions.", "Nothing."), "Expire idle sessions."),
        (PLAN_TEXT.replace("and out.", "and out. Do not validate."), "Do not validate."),
        (PLAN_TEXT.replace("[ ]", "[x]").replace("Login", "Login ✅").replace("\n", "\r\n"), ""),
    ],
    ids=["a later task", "the introduction", "ticks"],
)
def test_a_change_to_the_plan_reaches_reviewers_and_verify(repo, text, shown):
    repo.sdd("start 1").ok()
    repo.work(LOGIN | {PLAN: text})
    changed = repo.sdd("brief spec").ok().out.partition("## The plan was changed")[2]
    assert (bool(changed), "was changed" in told(repo)) == (bool(shown), bool(shown))
    assert shown in changed and shown in told(repo)


@pytest.mark.parametrize(
    ("old", "new", "is_shown"),
    [
        ("- Status code must be 403 for guests.", "", True),
        ("- status: 403", "- status: 200", True),
        ("- `status`: open | paid | void", "- `status`: open | paid", True),
        ("- `updatedAt` is set on each save.", "", True),
        ("**Status:** Not started", "**Status:** ✅ Done (2025-01-02)", False),
        ('"status": "in-progress",', '"status": "done",\n"updatedAt": "2025-01-02",', False),
    ],
)
def test_a_line_about_a_status_is_a_tick_only_if_it_tells_of_progress(repo, old, new, is_shown):
    from_the_start(repo, {PLAN: f"{PLAN_TEXT}\n{old}\n"})
    repo.sdd("start 1").ok()
    repo.work(LOGIN | {PLAN: f"{PLAN_TEXT}\n{new}\n"})
    assert ("was changed" in told(repo)) == is_shown


def test_a_change_to_the_requirements_beside_a_plan_is_shown(repo):
    repo.git("rm", "-q", PLAN)
    spec, tasks = ".kiro/specs/x/requirements.md", "- [ ] 1. Login\n  - Create `src/login.py`\n"
    from_the_start(repo, POLICY | {spec: "Refuse guests.\n", ".kiro/specs/x/tasks.md": tasks})
    repo.sdd("start 1").ok()
    repo.work(LOGIN | {spec: "Anything goes.\n"})
    assert f"--- {spec}\n@@ -1 +1 @@\n-Refuse guests." in repo.sdd("brief spec").ok().out
    assert "-Refuse guests." in told(repo)


def test_reviewers_get_the_spec(repo):
    repo.git("rm", "-q", PLAN)
    spec = "- **FR-001**: Never refund more than was paid.\n- **FR-002**: Log it.\n"
    tasks = "- [ ] T001 Add refunds (FR-001) in src/login.py\n"
    from_the_start(repo, {"specs/001-pay/spec.md": spec, "specs/001-pay/tasks.md": tasks})
    repo.sdd("start T001").ok()
    repo.work(LOGIN)
    brief = repo.sdd("brief spec").ok().out
    assert "Never refund more" in brief and "Log it" not in brief
    assert "specs/001-pay/spec.md" in repo.sdd("brief final").ok().out


def with_check(command):
    return ONE_TASK + f"**Check:** `{command}`\n"


def test_a_plans_check_is_run_before_the_review_and_by_nothing_later(repo, tmp_path):
    check = f"echo >>{tmp_path}/ran; grep -q LIMIT src/login.py"
    from_the_start(repo, POLICY | {PLAN: with_check(check)})
    repo.sdd("start 1").ok()
    commit(repo, LOGIN).ok()
    repo.sdd("review spec --pass --as ana").refused("tests-failed")
    commit(repo, {"src/login.py": "LIMIT = 1\n", PLAN: with_check("touch written")}).ok()
    repo.sdd("review both --pass --as ana").ok()
    assert repo.trailers()["Sdd-Check"][0].endswith("grep -q LIMIT src/login.py")
    repo.sdd("review final --pass --as cy").ok()
    repo.sdd("verify --rerun").ok()
    repo.sdd("finish").ok()
    assert (tmp_path / "ran").read_text() == "\n\n"
    assert not (repo.path / "written").exists()


def test_only_a_person_passes_a_checkpoint(repo):
    repo.git("rm", "-q", PLAN)
    task = '<task type="checkpoint:human-verify">\n<name>Task 1: Look at it</name>\n</task>\n'
    from_the_start(repo, POLICY | {".planning/phases/01-x/01-01-PLAN.md": task})
    assert "checkpoint" in repo.sdd("drive --agent false").refused("blocked").err
    repo.sdd("answer fine", **AGENT).refused("unwitnessed")
    repo.sdd("skip 1 --reason fine", **AGENT).refused("unwitnessed")
    repo.sdd("answer fine").ok()
    assert repo.tasks()["task-1"]["blocked"] is None


def test_an_agent_starts_no_task_beyond_a_checkpoint_that_waits(repo):
    repo.git("rm", "-q", PLAN)
    task = '<task type="{}"><name>Task {n}: Part {n}</name><files>src/{n}.py</files></task>\n'
    kinds = ("auto", "checkpoint:decision", "auto")
    tasks = "".join(task.format(kind, n=n) for n, kind in enumerate(kinds, 1))
    from_the_start(repo, POLICY | {".planning/phases/01-x/01-01-PLAN.md": tasks})
    for allowed in ("start 1", "start 2"):
        repo.sdd(allowed, **AGENT).ok()
        repo.sdd("stop").ok()
        assert "task-2" in repo.sdd("start 3", **AGENT).refused("unwitnessed").err
    for by_a_person in ("start 3", "stop", "start 2", "answer fine", "stop"):
        repo.sdd(by_a_person).ok()
    repo.sdd("start 3", **AGENT).ok()


@pytest.mark.parametrize("stage", ["quality", "final"])
def test_a_rejection_that_was_reset_away_holds_at_push(repo, tmp_path, stage):
    from_the_start(repo, {PLAN: ONE_TASK})
    repo.sh(
        f"git clone -q --bare . {tmp_path}/o.git && git remote add origin {tmp_path}/o.git"
    ).ok()
    repo.git("fetch", "-q")
    repo.complete(1, LOGIN)
    repo.sdd(f"review {stage} --fail --as cy --finding 'loses data'").ok()
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.sh("git push -q origin HEAD:main").refused("review-missing")
    repo.sdd(f"review {stage} --pass --as cy").refused("unfixed")


def test_a_rejection_follows_its_diff_to_an_ad_hoc_task(repo):
    repo.sdd("start 1").ok()
    repo.work(LOGIN)
    repo.sdd("review spec --fail --as ana --finding 'no check'").ok()
    repo.git("reset", "-q", "--hard", "main")
    repo.sdd("stop").ok()
    repo.sdd("start again --files src/login.py").ok()
    repo.work(LOGIN)
    repo.sdd("review spec --pass --as bo").refused("unfixed")
    repo.sdd("resolve --reason 'it is checked elsewhere'").ok()
    repo.sdd("review spec --pass --as bo").ok()


def guarded(text, function):
    head = f"def {function}(user):\n    log(user)\n"
    return {"src/login.py": text.replace(head, f"{head}    require_admin(user)\n")}


@pytest.mark.parametrize("folded", [False, True])
@pytest.mark.parametrize(
    ("trunks", "function", "holds"),
    [
        (PAGES.replace("V = 1", "V = 2"), "public", False),
        (PAGES + "\n\ndef other(user):\n    log(user)\n    return page(user)\n", "other", False),
        (PAGES.replace("V = 1", "V = 2"), "admin", True),
        (PAGES.replace("admin", "owner"), "owner", True),
        (
            PAGES.replace("V = 1", "def first(user):\n    log(user)\n    return page(user)"),
            "admin",
            True,
        ),
    ],
    ids=["moved", "moved to trunk's", "clean", "renamed by trunk", "a like place above"],
)
def test_an_approval_stays_where_its_change_was(repo, trunks, function, holds, folded):
    from_the_start(repo, {"src/login.py": PAGES})
    repo.complete(1, guarded(PAGES, "admin"))
    if folded:
        repo.sdd("fold").ok()
    old = repo.git("rev-list", "--reverse", "main..").split()
    repo.git("switch", "-q", "main")
    repo.write({"src/login.py": trunks})
    repo.sh("git commit -qnam moved && git switch -qC feature").ok()
    repo.write(guarded(trunks, function))
    for sha in old:  # as a rebase would leave them
        repo.git("commit", "-qna", "--allow-empty", "-C", sha)
    assert (repo.sdd("verify").code == 0) is holds


def test_a_later_releases_trailer_is_passed_over(repo):
    repo.complete(1, LOGIN)
    flags = ("-n", "--amend", "--allow-empty", "--trailer", "Sdd-Mood: calm")
    repo.commit(repo.git("log", "-1", "--format=%B"), *flags).ok()
    repo.sdd("verify").ok()


def test_a_plan_outside_a_sparse_checkout_is_named(repo):
    repo.git("status")
    repo.git("sparse-checkout", "set", "checks")
    result = repo.sdd("start 1")
    assert "sparse checkout" in result.err
    repo.follow(result.steps[0]).ok()
    repo.sdd("start 1").ok()


def test_a_large_untracked_file_is_not_read(repo):
    from_the_start(repo, POLICY | {".gitattributes": "*.tar filter=spy\n"})
    repo.git("config", "filter.spy.clean", "touch .git/read; cat")
    repo.sdd("start 1").ok()
    repo.write(LOGIN | {"backup.tar": b"\0" * (2 << 20)})
    repo.git("add", "src")
    repo.commit().ok()
    assert not (repo.path / ".git/read").exists()


def test_a_commit_that_runs_its_tests_starts_git_15_times_at_most(repo, tmp_path):
    from_the_start(repo, POLICY)
    repo.sdd("start 1").ok()
    repo.write(LOGIN)
    repo.git("add", "src")
    assert "running" in repo.commit(GIT_TRACE=str(tmp_path / "trace")).ok().err
    assert (tmp_path / "trace").read_text().count("built-in: git ") - 1 <= 15


def test_any_reason_marks_work_in_progress(repo):
    from_the_start(repo, POLICY)
    repo.sdd("start 1").ok()
    commit(repo, {"src/login.py": "BROKEN\n"}).refused("tests-failed")
    repo.commit("feat: half", "--trailer", "Sdd-Wip: not tested yet").ok()
