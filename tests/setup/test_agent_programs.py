import json

import pytest

from agent_sessions import Claude, Codex, Gemini
from sdd_hooks.model.programs import PROGRAMS
from sdd_hooks.setup.agent_programs import command_for


@pytest.mark.parametrize("program", [Codex, Gemini])
def test_installing_twice_and_uninstalling_leave_the_users_settings(blank, program):
    blank.write({program.settings: (mine := '{\n\t"theme": "dark"\n}\n')})
    assert "trust" in blank.sdd(f"install --native {program.flag}").ok().out
    assert blank.read(".agents/skills/sdd-hooks/SKILL.md").startswith("---\nname: sdd-hooks")
    assert blank.sdd(f"install {program.flag} --json").ok().json["files"] == []
    blank.sdd("uninstall").ok()
    assert blank.read(program.settings) == mine and not (blank.path / ".agents").exists()


def test_geminis_settings_keep_their_comments(blank):
    mine = '// ours\r\n{\r\n  /* } */ "url": ["http://x", "y"] // "hooks"\r\n}\r\n'
    (blank.path / ".gemini").mkdir()
    (file := blank.path / Gemini.settings).write_bytes(mine.encode())
    blank.sdd("install --native --gemini").ok()
    installed = file.read_bytes()
    assert b'"y"], // "hooks"\r\n  "hooks": {\r\n    "BeforeTool"' in installed
    file.write_bytes(installed.replace(b'"BeforeTool"', b'/* why */ "BeforeTool"'))
    assert "would be lost" in blank.sdd("uninstall").err
    file.write_bytes(installed)
    blank.sdd("uninstall").ok()
    assert file.read_bytes() == mine.encode()


def test_the_settings_of_the_first_release_are_brought_up_to_date(repo):
    ours = {"type": "command", "command": "/old/bin/sdd-hooks hook claude-code", "timeout": 45}
    theirs = {"type": "command", "command": "./audit"}
    groups = {"PreToolUse": [{"matcher": "Bash|Edit", "hooks": [theirs, ours]}]}
    repo.write({Claude.settings: json.dumps({"hooks": groups})})
    (step,) = repo.sdd("doctor").steps
    repo.follow(step).ok()
    repo.sdd("doctor").ok()
    first, second = json.loads(repo.read(Claude.settings))["hooks"]["PreToolUse"]
    assert first == {"matcher": "Bash|Edit", "hooks": [theirs]}
    assert second["hooks"] == [ours | {"command": command_for(PROGRAMS[0])}]
    assert "Agent" in second["matcher"].split("|")


def test_uninstalling_a_skill_that_two_programs_share_by_a_link(blank):
    blank.sh("mkdir -p .claude .agents/skills && ln -s ../.agents/skills .claude/skills").ok()
    blank.sdd("install --native --claude-code --codex").ok()
    blank.sdd("uninstall").ok()
    assert list((blank.path / ".claude/skills").iterdir()) == []
    assert not (blank.path / ".git/hooks/commit-msg").exists()


def test_geminis_limits_are_raised_unless_the_user_has_set_them(blank):
    mine = {"agents": {"overrides": {"generalist": {"runConfig": {"maxTimeMinutes": 5}}}}}
    blank.write({Gemini.settings: json.dumps(mine)})
    blank.sdd("install --native --gemini").ok()
    limits = json.loads(blank.read(Gemini.settings))["agents"]["overrides"]["generalist"]
    assert limits["runConfig"] == {"maxTimeMinutes": 5, "maxTurns": 200}
    blank.sdd("uninstall").ok()
    assert json.loads(blank.read(Gemini.settings)) == mine


def test_the_settings_reach_us_by_the_alias_and_do_nothing_for_a_teammate(repo, tmp_path):
    given = {"command": "git commit -n"}
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": given}
    bare = {"stdin": json.dumps(event), "PATH": "/usr/bin:/bin"}
    assert "hook-bypass" in repo.sh(command_for(PROGRAMS[0]), **bare).ok().out
    repo.git("config", "--unset", "alias.sdd-hooks")
    assert repo.sh(command_for(PROGRAMS[0]), **bare).ok().text == ""


def test_doctor_finds_a_session_whose_hooks_do_not_reach_us(repo):
    repo.sdd("install --claude-code").ok()
    session = Claude(repo)
    assert "started at the root" in repo.sdd("doctor", CLAUDE_CODE_SESSION_ID=session.id).out
    session.before_command("sdd-hooks doctor")
    repo.sdd("doctor", CLAUDE_CODE_SESSION_ID=session.id).ok()
