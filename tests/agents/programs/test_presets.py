"""The presets' command lines."""

import json
import shlex

import jsonschema
import pytest

from harness import PROJECT
from sdd_hooks.agents.drive import agent_commands
from sdd_hooks.agents.programs import presets, roles
from sdd_hooks.agents.replies.envelopes import opened
from sdd_hooks.agents.replies.reviewer import read_review
from sdd_hooks.model.errors import UsageError
from sdd_hooks.model.policy import Policy
from sdd_hooks.model.review import WORKERS

ROLES = ["implementer", "fixer", "spec", "quality", "both", "final"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("preset", "edits", "reads"),
    [
        ("claude", "--permission-mode acceptEdits", "--tools Read,Grep,Glob"),
        ("codex", "--sandbox workspace-write", "--sandbox read-only"),
        ("gemini", "--approval-mode auto_edit", "--approval-mode default"),
    ],
)
def test_only_workers_may_write_whatever_the_model(preset, edits, reads):
    policy = Policy({"test": "make test", "odd": "x), Bash(*"}, {"spec": "overridden"})
    for role, line in agent_commands.for_roles(ROLES, f"{preset}:m[1m];x", policy).items():
        assert (edits in line, reads in line) == (role in WORKERS, role not in WORKERS)
        assert not any(word in line for word in ("yolo", "danger", "bypass", "Bash(*"))
        words = shlex.split(line)
        assert words[words.index("--model") + 1] == "m[1m];x"
        assert presets.streams(line) and not presets.warning_for(line)


@pytest.mark.parametrize("agent", ["claude:", "claude:opus --verbose", "codex:--yolo"])
def test_a_model_is_one_word(agent):
    with pytest.raises(UsageError, match="names no model"):
        agent_commands.for_roles(ROLES, agent, Policy({}, {}))


def test_a_command_line_that_loses_its_preset_is_warned_of():
    assert "`claude:opus`" in presets.warning_for("claude --model opus")
    assert "`codex:o3`" in presets.warning_for("X=1 /opt/bin/codex exec -m o3 -")
    assert not presets.warning_for("claude -p --permission-mode plan --model opus")
    assert not presets.warning_for("my-agent --model opus")


def test_a_claude_worker_may_run_tests_and_no_other_program(tmp_path):
    (tmp_path / "go.mod").touch()
    policy = Policy({"test": "cd api && .venv/bin/pytest -q", "lint": "ruff check ."}, {})
    words = shlex.split(presets.command_line("claude", "", "implementer", policy))
    rules = {word[5:-1] for word in words[words.index("--allowedTools") + 1 :]}
    tests = ("pytest *", "python3 -m pytest *", ".venv/bin/pytest *", "go test *")
    assert {*tests, "git diff *", "ruff check . *", "sdd-hooks run --red -- pytest *"} <= rules
    assert not {"python3 *", "npm test *", "sdd-hooks run *", "git *"} & rules


def test_a_reply_that_fits_a_programs_schema_is_one_that_we_read():
    finding = {"severity": "minor", "path": None, "line": None, "plan_mandated": None, "text": "x"}
    reply = {"verdict": "pass", "token": None, "summary": None, "findings": [finding]}
    reply |= {"fixed": ["F-3a9c1b"], "unverified": None}
    both = {"spec": reply, "quality": reply | {"verdict": "fail"}}
    jsonschema.validate(reply, strict := json.loads(presets.strict_schema("spec")))
    jsonschema.validate(both, json.loads(presets.strict_schema("both")))
    assert {*strict["required"]} == {*strict["properties"]} and not strict["additionalProperties"]
    assert read_review(json.dumps(reply), ("spec",))[0].passed
    assert [e.passed for e in read_review(json.dumps(both), ("spec", "quality"))] == [True, False]
    claudes = json.loads(
        shlex.split(presets.command_line("claude", "", "spec", Policy({}, {})))[-1]
    )
    jsonschema.validate({"verdict": "pass"}, claudes)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"verdict": "maybe"}, claudes)


def test_the_users_plugins_are_left_out_and_their_hooks_are_not(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/installed_plugins.json").write_text('{"plugins": {"it\'s@shop": []}}')
    for role in ("fixer", "spec"):
        claude, codex, gemini = (
            presets.command_line(name, "", role, Policy({}, {})) for name in roles.NAMES
        )
        settings = (words := shlex.split(claude))[words.index("--settings") + 1]
        assert json.loads(settings) == {"enabledPlugins": {"it's@shop": False}}
        assert "features.plugins=false" in codex and "--extensions none" in gemini


def test_a_run_goes_on_record_as_its_output_names_it_or_else_its_line():
    assert roles.on_record("KEY=secret /opt/bin/codex exec -m o3 -") == "codex o3"
    assert roles.on_record("python -m my_agent") == "python"
    assert roles.on_record("claude --allowedTools 'Bash(python -m pytest)'") == "claude"
    assert roles.on_record("claude --model='opus'") == "claude opus"
    output = opened((PROJECT / "tests/fixtures/agents/claude-review.out").read_text())
    assert roles.on_record("./wrapper --model opus", output) == "claude claude-opus-5-6"
