"""What `drive` checks before it starts an agent, and which commands it would start."""

import shlex

import pytest

from driving import Theatre
from harness import PLAN
from sdd_hooks.store import schemas


def test_all_that_is_wrong_is_said_at_once_and_each_step_works(repo):
    play = Theatre(repo, test="")
    play.sh("git checkout -q main && rm .git/hooks/commit-msg").ok()
    refused = play.drive().refused("on-trunk", "hook-missing", "check-missing")
    assert play.calls == []
    play.sdd("install --native").ok()
    play.follow(refused.steps[-1]).ok()
    assert play.drive("--dry-run").refused("on-trunk").steps[1] == "sdd-hooks drive --allow-trunk"
    play.drive("--allow-trunk").ok()
    assert play.calls[-1] == "final.final"


@pytest.mark.parametrize("line", ["no-such-agent -p", "X=1 ./other.py", "agent 'unclosed"])
def test_an_agent_that_cannot_start(repo, line):
    play = Theatre(repo)
    failed = play.sdd("drive --agent", line)
    assert failed.code == 3 and line in failed.err and play.status() == "pending"


def test_no_agent_and_no_plan(repo):
    play = Theatre(repo)
    play.write({".sdd-hooks.toml": ""})
    assert "[agents]" in play.drive().err
    (play.path / PLAN).unlink()
    missing = play.drive("--agent agent")
    assert missing.code == 2 and 'sdd-hooks drive --plan "<file>"' in missing.steps[0]


def test_a_failing_baseline_starts_nothing(repo):
    play = Theatre(repo)
    play.write({"src/old.py": "BROKEN\n"})
    assert "src/old.py:BROKEN" in play.drive().refused("tests-failed").err
    assert play.calls == [] and play.status() == "pending"


def test_a_dry_run_shows_the_commands_that_a_drive_then_runs(repo):
    play = Theatre(repo, 2, "true")
    play.write({".sdd-hooks.toml": play.read(".sdd-hooks.toml").replace("agent --edit", "claude")})
    shown = play.drive("--dry-run --json").ok().json
    assert schemas.violations("drive", shown) == []
    assert [each["task_id"] for each in shown["ahead"]] == ["task-1", "task-2", "final"]
    assert shown["agents"]["implementer"] in play.drive("--dry-run").ok().out
    assert play.calls == [] and not (play.path / ".git/sdd-hooks/drive").exists()
    play.drive("--task 2", cwd="docs").ok()
    assert play.calls == ["task-2.implementer", "task-2.spec", "task-2.quality"]
    for role in ("implementer", "spec"):
        ran = play.seen(f"task-2.{role}.1.command")
        assert ran.strip() == " ".join(shlex.split(shown["agents"][role]))
