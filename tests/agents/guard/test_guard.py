"""The guard of an agent's edits and commands, fed Claude Code's events."""

import json
import shutil
import sys

import pytest

from harness import PLAN, PLAN_TEXT, Repo


def hook(repo, name, env=None, **fields):
    event = {"session_id": "s", "cwd": str(repo.path), "hook_event_name": name} | fields
    # The process's own directory must not matter.
    return repo.sdd("hook claude-code", stdin=json.dumps(event), cwd="..", **env or {}).ok()


def denial(result):
    assert not result.err
    if not result.out:
        return None
    answer = result.json["hookSpecificOutput"]
    assert (answer["hookEventName"], answer["permissionDecision"]) == ("PreToolUse", "deny")
    return answer["permissionDecisionReason"]


def edit(repo, path, **fields):
    tool = {"tool_name": "Write", "tool_input": {"file_path": str(repo.path / path)}}
    return denial(hook(repo, "PreToolUse", **tool | fields))


def bash(repo, command, **fields):
    tool = {"tool_name": "Bash", "tool_input": {"command": command}}
    return denial(hook(repo, "PreToolUse", **tool | fields))


def first_step(reason):
    return reason.partition("  next: ")[2].splitlines()[0]


@pytest.fixture
def started(repo):
    repo.sdd("start 1").ok()
    return repo


def test_with_no_task_started_any_edit_passes(repo):
    assert edit(repo, "other.py") is None


def test_an_edit_outside_the_scope_is_denied_with_a_way_out(started):
    assert "belongs to task-2" in edit(started, "src/logout.py")
    assert "no folder or glob covers it" in edit(started, "docs/../.sdd-hooks.toml")
    notebook = {"tool_name": "NotebookEdit", "tool_input": {"notebook_path": "a.ipynb"}}
    assert "a.ipynb" in edit(started, "", **notebook)
    reason = edit(started, "new folder/it's.py")
    started.follow(first_step(reason), cwd="docs").ok()
    assert edit(started, "new folder/it's.py") is None


def test_what_is_in_scope_or_none_of_our_business_passes(started, tmp_path):
    free = ("src/login.py", "tests/deep/test_new.py", PLAN, "docs/plans/next.md")
    for path in (*free, "__pycache__/x.pyc", ".git/info/exclude", tmp_path / "notes.md"):
        assert edit(started, path) is None, path
    assert edit(started, "other.py", tool_name="Read") is None
    assert "existing test" in edit(started, "checks/test_source.py")


def test_a_link_is_judged_by_its_target(started, tmp_path):
    (started.path / "src").mkdir()
    (started.path / "src/login.py").symlink_to("../other.py")
    (tmp_path / "link").symlink_to(started.path)
    (started.path / "outward").symlink_to(tmp_path / "home")
    assert "other.py" in edit(started, "src/login.py")
    assert "other.py" in edit(started, tmp_path / "link/other.py", cwd=str(tmp_path / "link"))
    assert edit(started, "outward/file") is None


def test_each_worktree_has_its_own_task_and_other_repositories_are_left_alone(started, tmp_path):
    started.git("worktree", "add", "-qb", "second", str(tmp_path / "second"))
    second = Repo(tmp_path / "second", started.env)
    assert edit(started, second.path / "src/login.py") is None
    second.sdd("start 2").ok()
    assert edit(started, second.path / "src/logout.py") is None
    started.follow(first_step(edit(started, second.path / "other.py"))).ok()
    assert (edit(second, "other.py"), bool(edit(started, "other.py"))) == (None, True)

    foreign = started.clone(tmp_path / "foreign")
    assert edit(foreign, started.path / "other.py") is None
    assert edit(foreign, started.path / "other.py", env={"CLAUDE_PROJECT_DIR": str(started.path)})


def test_what_the_task_has_committed_stays_editable(started):
    started.sdd("scope add other.py --reason needed").ok()
    started.work({"other.py": "x = 2\n", "src/login.py": "", "tests/test_new.py": "import login"})
    started.write({PLAN: PLAN_TEXT.replace("src/login.py", "src/enter.py")})
    shutil.rmtree(started.path / ".git/sdd-hooks")
    started.sdd("start 1").ok()
    for path in ("other.py", "src/login.py", "tests/test_new.py"):
        assert edit(started, path) is None
    assert edit(started, "README.md")


def test_a_merge_conflict_may_be_resolved_in_any_file(started):
    started.sh("git switch -q main && echo 1 >other.py && git commit -qnam one").ok()
    started.sh("git switch -q feature && echo 2 >other.py && git commit -qnam two").ok()
    assert edit(started, "other.py")
    assert started.sh("git merge main").code
    assert edit(started, "other.py") is None


def test_the_way_out_fits_the_policy_and_the_state(repo):
    repo.write({".sdd-hooks.toml": 'deny = ["scope-add"]\n'})
    repo.sdd("start 1").ok()
    assert "ask --revise-plan" in first_step(edit(repo, "src/logout.py"))
    repo.complete("1", {"src/login.py": "x = 1\n"})
    assert edit(repo, "src/logout.py") is None


def test_switching_the_hooks_off_is_denied(repo, tmp_path):
    for line in ("git commit -anm x", "git -c core.hooksPath=/dev/null commit"):
        assert "error[hook-bypass]" in bash(repo, line)
    assert bash(repo, "git push --no-verify", tool_name="PowerShell", env={"SDD_ROLE": "fixer"})
    for line in ('git commit -m "never use --no-verify"', "git log -n 3 && git commit"):
        assert bash(repo, line) is None
    assert bash(repo, "git commit -n", cwd=str(tmp_path)) is None


def test_no_one_in_the_conversation_records_a_verdict_or_edits_a_hook(started):
    review = "sdd-hooks review spec --pass --as x"
    assert "error[unwitnessed]" in bash(started, review)
    assert "error[unwitnessed]" in bash(started, review, agent_id="reader", env={"SDD_PROBE": "x"})
    assert bash(started, "sdd-hooks review spec --fail --finding wrong") is None
    for path in (".git/hooks/commit-msg", ".git/config", ".git/sdd-hooks/ledger.toml"):
        assert "error[hook-bypass]" in edit(started, path)


def test_an_edit_of_the_settings_may_not_switch_our_hooks_off(repo):
    ours = '{"command": "sdd-hooks hook claude-code"}'
    repo.write({".claude/settings.json": ours})
    for name, given, is_denied in (
        ("settings.json", {"content": "{}"}, True),
        ("settings.json", {"content": f"{ours}\n"}, False),
        ("settings.json", {"old_string": ours, "new_string": ""}, True),
        ("settings.local.json", {"content": '{"disableAllHooks": true}'}, True),
    ):
        reason = edit(repo, "", tool_input={"file_path": f".claude/{name}"} | given)
        assert ("hook-bypass" in (reason or "")) == is_denied


def test_session_start_restores_the_short_status(started, blank):
    context = hook(started, "SessionStart", source="compact").out
    short = started.sdd("status --short", CLAUDECODE="1").out
    assert context.startswith(short) and "`sdd-hooks: next`" in context
    started.sdd("ask", "why? " * 1990).ok()
    context = hook(started, "SessionStart").out
    assert len(context) <= 10_000
    assert context.splitlines()[-2].startswith("next: sdd-hooks answer")
    assert hook(blank, "SessionStart").text == ""


def test_stop_is_held_up_only_by_a_review_that_the_agent_can_get(started):
    def objection(**fields):
        bash(started, "git commit -m x")
        result = hook(started, "Stop", **{"stop_hook_active": False} | fields)
        assert not result.err
        return result.out and result.json["decision"] == "block" and result.json["reason"]

    assert not objection()
    started.work({"src/login.py": "x = 1\n"})
    assert "`sdd-hooks: next`" in objection(background_tasks=[])
    assert not objection(stop_hook_active=True)
    assert not objection(background_tasks=[{"id": "a"}])
    assert not objection(env={"SDD_ROLE": "implementer"})
    started.sdd("ask which").ok()
    assert not objection()
    started.sdd("answer that").ok()
    started.sdd("review spec --pass --as ana").ok()
    assert "quality review" in objection()
    started.sdd("review quality --fail --as ana --finding wrong").ok()
    assert not objection()
    started.work({"src/login.py": "x = 2\n"})
    assert objection()
    started.sdd("review quality --pass --as ana").ok()
    assert not objection()


def test_a_driven_agent_is_left_to_its_driver(started):
    driven = {"SDD_ROLE": "implementer"}
    assert edit(started, "other.py", env=driven) is None
    assert hook(started, "SessionStart", env=driven).out == ""


@pytest.mark.parametrize(
    "stdin", ["", "{", "[]", '{"hook_event_name": "PreToolUse", "tool_name": "Edit"}']
)
def test_a_malformed_event_passes(started, stdin):
    result = started.sdd("hook claude-code", stdin=stdin).ok()
    assert (result.out, "Traceback" in result.err) == ("", False)


@pytest.mark.parametrize("broken", [".git/sdd-hooks/ledger.toml", ".sdd-hooks.toml"])
def test_a_damaged_file_locks_nobody_out(repo, broken):
    repo.write({broken: "= not toml"})
    tool = {"tool_name": "Edit", "tool_input": {"file_path": str(repo.path / "other.py")}}
    for name in ("PreToolUse", "SessionStart", "Stop"):
        assert hook(repo, name, **tool).out == ""


@pytest.mark.parametrize(
    ("tool", "given", "unwanted"),
    [
        ("Edit", {"file_path": "src/login.py"}, "typing"),
        ("Edit", {"file_path": "tests/test_login.py"}, "sdd_hooks.store.history"),
        ("Bash", {"command": "git status && pytest -q"}, "typing"),
        ("Bash", {"command": "git commit -m x"}, "subprocess"),
    ],
)
def test_a_call_that_passes_imports_little(started, tool, given, unwanted):
    event = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given}
    command = [sys.executable, "-X", "importtime", "-m", "sdd_hooks", "hook", "claude-code"]
    result = started.sh(command, stdin=json.dumps(event)).ok()
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert "sdd_hooks.hooks.quick_pass" in imported
    assert (result.out, imported & {"click", "markdown_it", "jsonschema", unwanted}) == ("", set())


def test_a_file_that_another_branchs_task_names_is_out_of_scope(started):
    started.git("switch", "-qc", "team/second")
    started.sdd("start 2").ok()
    assert (edit(started, "src/logout.py"), bool(edit(started, "src/login.py"))) == (None, True)
