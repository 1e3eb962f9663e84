"""The plugin for Claude Code, started as that program starts it."""

import json

import pytest

import write_plugin
from harness import PROJECT

PLUGIN = PROJECT / "plugin"
HOOKS = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]


def fire(repo, began_in="", tool="Agent", **given):
    event = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given}
    places = {"CLAUDE_PLUGIN_ROOT": str(PLUGIN), "CLAUDE_PROJECT_DIR": str(repo.path / began_in)}
    line = HOOKS["PreToolUse"][0]["hooks"][0]["command"]
    return repo.sh(line, stdin=json.dumps(event), cwd=began_in, **places)


@pytest.mark.parametrize("name", write_plugin.files())
def test_it_is_as_its_script_writes_it(name):
    assert (PLUGIN / name).read_text() == write_plugin.files()[name]


def test_it_has_the_skill_and_the_events_that_install_writes(repo):
    repo.sdd("install --claude-code").ok()
    skill = "skills/sdd-hooks/SKILL.md"
    assert repo.read(f".claude/{skill}") == (PLUGIN / skill).read_text()
    installed = json.loads(repo.read(".claude/settings.json"))["hooks"]
    for (group,) in (*installed.values(), *(ours := json.loads(json.dumps(HOOKS))).values()):
        del group["hooks"][0]["command"]
    assert ours == installed


def test_it_stands_down_only_where_the_projects_hooks_are_loaded(repo):
    repo.sdd("install --claude-code").ok()
    assert fire(repo, prompt="sdd-hooks: next").ok().text == ""
    assert "Implement task-1" in fire(repo, "docs", prompt="sdd-hooks: next").ok().out


def test_it_is_silent_until_it_is_set_up(blank):
    assert fire(blank, tool="Bash", command="git commit -n").ok().text == ""
    asked = fire(blank, prompt="sdd-hooks: next")
    assert asked.code == 2 and "/sdd-hooks:setup" in asked.err
    blank.sh(["sh", str(PLUGIN / "setup.sh"), "--native"]).ok()
    assert "hook-bypass" in fire(blank, tool="Bash", command="git commit -n").ok().out
