"""One row and one module are all that another agent program needs."""

import json
import shutil
from pathlib import Path

import sdd_hooks

ROW = '    Program("newt", "newt-cli", "NEWT", ".newt/wiring.json", ".newt/skills"),\n'
MODULE = """
from sdd_hooks.agents.programs import events, runs

HOOKS = events.HookSettings("Newt", {"Before": "shell"})
PRESET = runs.Preset("newt --events", "--write", "--read", "--(write|read)")
WORDING = runs.Wording(set_up="who are you")

def read_event(raw):
    return events.Event(events.COMMAND, text=raw["tool_input"]["command"])

def write_answer(raw, answer):
    return f"NO {answer.deny}"

def worker_options(commands):
    return "--work"

def reviewer_options(schema):
    return "--review"

def begins_output(event):
    return event.get("type") == "newt"

def read_output(event, output):
    output.is_closed = True
    output.set(text=event.get("said", ""), error=event.get("woe", ""))
"""


def test_everything_follows_from_its_row_and_its_module(repo, tmp_path):
    package = tmp_path / "source/sdd_hooks"
    shutil.copytree(Path(sdd_hooks.__file__).parent, package)
    (package.parent / "schemas").symlink_to(Path(__file__).parents[3] / "schemas")
    (package / "agents/programs/newt.py").write_text(MODULE)
    rows = package / "model/programs.py"
    rows.write_text(rows.read_text().replace("\n)\nBY_HOOK", f"\n{ROW})\nBY_HOOK"))
    (fake := tmp_path / "source/newt").write_text(
        """#!/bin/sh\necho '{"type": "newt", "woe": "who are you"}'\n"""
    )
    fake.chmod(0o755)
    env = {"PYTHONPATH": str(package.parent), "PATH": f"{package.parent}:{repo.env['PATH']}"}

    def sdd(line, **more):
        return repo.sh(f"sdd-hooks {line}", **env, **more)

    repo.sdd("start 1").ok()
    agents = sdd("drive --agent newt:big --dry-run --json").json["agents"]
    assert agents["implementer"] == "newt --events --write --model big --work"
    assert agents["spec"] == "newt --events --read --model big --review"

    repo.work({"src/login.py": "x = 1\n"})
    assert "cannot work" in sdd("review --agent newt").err
    typed = sdd("review spec --pass --as ana", NEWT="1").refused("unwitnessed")
    assert typed.steps[0].endswith("--agent newt")
    reply = json.dumps({"type": "newt", "said": "Verdict: PASS"})
    assert "spec pass" in sdd("review spec --as ana --from -", stdin=reply).ok().out

    sdd("install --native --newt-cli").ok()
    assert "hook newt-cli" in repo.read(".newt/wiring.json")
    assert repo.read(".newt/skills/sdd-hooks/SKILL.md")
    event = json.dumps({"tool_input": {"command": "rm .newt/wiring.json"}})
    assert sdd("hook newt-cli", stdin=event).out.startswith("NO error[hook-bypass]")
