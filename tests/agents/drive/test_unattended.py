"""What a drive needs to go through the night: costs, limits, silence, and telling a person."""

import json
import os
import signal
from pathlib import Path

import pytest

from driving import Theatre
from sdd_hooks.agents.drive.log import DRIVES_KEPT
from sdd_hooks.store import schemas

NOTIFY = """[drive]\nnotify = 'echo "$SDD_EVENT $SDD_MESSAGE" >>"$STAGE/told"'\n"""


def test_each_role_has_its_model_and_the_budget_stops_between_steps(repo):
    agents = '[agents]\nimplementer = "claude:opus"\nreviewer = "codex:o3"\n'
    play = Theatre(repo, agents=agents + 'fixer = ["gemini:flash", "gemini:pro"]\n' + NOTIFY)
    play.script(
        {
            "task-1.implementer.1": "write one; replay claude-work",
            "task-1.spec.1": "reject 'no greeting'",
            "task-1.fixer.1": "write two; replay gemini-work",
            "task-1.spec.2": 'cp "$SDD_REPLY_SCHEMA" "$STAGE/schema"; replay codex-review',
            "task-1.quality.1": "reject 'magic number'",
            "task-1.fixer.2": "write three; replay gemini-work",
            "final.final.1": "replay codex-review",
        }
    )
    stopped = play.drive("--token-budget 440").refused("token-budget")
    assert (play.calls, play.dirt) == (["task-1.implementer"], [])
    assert stopped.steps == ["sdd-hooks drive --token-budget 440"]
    assert stopped.out.count("400 tokens in and 40 out, $0.0024") >= 2  # in all, and for the task
    assert "400 tokens in and 40 out, $0.0024" in play.sdd("summary --format html").out
    assert "denied: python3 -m http.server --help" in stopped.out
    done = play.drive("--json").ok()
    assert "important: no greeting" in done.err and schemas.violations("drive", done.json) == []
    spent = [done.json, done.json["tasks"][0], done.json["final_spent"]]
    assert [(e["input_tokens"], e["output_tokens"], e["cost_usd"]) for e in spent] == [
        (1000, 100, None),
        (900, 90, None),
        (100, 10, None),
    ]
    models = {"implementer.1": "opus", "spec.1": "o3", "fixer.1": "flash", "fixer.2": "pro"}
    assert all(f"--model {name}" in play.seen(f"task-1.{c}.command") for c, name in models.items())
    assert "verdict" in json.loads(play.seen("schema"))["required"]
    told = play.seen("told").splitlines()
    assert told[0].startswith("needs-person the agents") and told[1].startswith("done 1 of 1")


def test_a_limit_is_shown_and_waited_out_and_a_missing_login_is_not_retried(repo):
    play = Theatre(repo, policy=NOTIFY)
    limit = "echo 'Usage limit reached, resets 5pm $(touch ran)'; exit 1"
    play.script({f"task-1.implementer.{n}": limit for n in (1, 2, 3, 4)})
    play.script(
        {"task-1.implementer.5": "exit 7", "task-1.spec.1": "replay claude-nologin; exit 1"}
    )
    stopped = play.drive()
    assert (stopped.code, len(play.calls)) == (3, 1) and "resets 5pm" in stopped.err
    assert stopped.steps[0] == "sdd-hooks drive --wait 6h"
    assert "still after" in play.drive("--wait 0.01s").err and len(play.calls) == 3
    stopped = play.drive("--wait 1h30m")
    assert stopped.code == 3 and "Not logged in" in stopped.err
    assert play.calls == ["task-1.implementer"] * 6 + ["task-1.spec"]
    assert stopped.steps[0] == "sdd-hooks drive --wait 90m"
    assert "resets" not in play.seen("task-1.implementer.5.brief")
    assert "failed the implementer" in play.seen("told") and play.dirt == []
    assert play.drive("--wait soon").code == 2


def test_silence_ends_an_agent_and_the_logs_are_bounded(repo):
    play = Theatre(repo)
    logs = play.path / ".git/sdd-hooks/drive/logs"
    for number in range(DRIVES_KEPT + 5):
        (logs / f"2000{number:02}").mkdir(parents=True)
    flood = "yes | head -c 9000000 >&2; echo 'Press any key' >&2; sleep 60"
    play.script({"task-1.implementer.1": flood, "task-1.implementer.2": "exit 1"})
    stopped = play.drive("--silence 2 --json")
    assert stopped.code == 3 and "Press any key (it was silent for 2 s)" in stopped.err
    (errors,) = Path(stopped.json["log"]).glob("002-*stderr.log")
    assert errors.stat().st_size < 2_100_000 and errors.read_text().endswith("any key\n")
    assert len(os.listdir(logs)) == DRIVES_KEPT and not (logs / "200005").exists()


def test_a_commit_that_hangs_is_ended_and_so_is_a_check_when_we_are_killed(repo):
    hold = 'exec 3>"$STAGE/alive"'
    kill = f'{hold}; kill -9 "$(cat .git/sdd-hooks/drive/lock)"; sleep 60'
    play = Theatre(repo, test=f'! mkdir "$STAGE/once" 2>/dev/null || {{ sleep 0.3; {kill}; }}')
    os.mkfifo(play.stage / "alive")
    alive = os.open(play.stage / "alive", os.O_RDONLY | os.O_NONBLOCK)
    assert play.drive().code == -signal.SIGKILL
    play.hook("pre-commit", f"{hold}; sleep 60; exit 1; sdd-hooks hook pre-commit")
    stopped = play.drive("--timeout 2")
    assert stopped.code == 3 and "`git commit` for task-1 was ended" in stopped.err
    assert os.read(alive, 1) == b""  # it would raise while any process had the pipe open
    assert play.dirt == ["?? src/"]
    os.close(alive)


def test_no_status_is_asked_for_once_and_the_last_words_are_not_lost(repo):
    play = Theatre(repo, 3)
    play.script(
        {
            "task-1.implementer.1": "write half; echo 'Next I will add the'",
            "task-1.implementer.2": "echo 'Out of steam.'",
            "task-2.implementer.1": "write half; echo 'Should zero be an error?'",
            "task-2.implementer.2": "echo 'I am waiting.'",
            "task-3.implementer.1": "echo 'Let me see.'",
            "task-3.implementer.2": "echo 'Let me see.'",
        }
    )
    assert "Should zero be an error?" in play.drive("--one-reviewer").refused("blocked").err
    assert play.calls == [*["task-1.implementer"] * 2, "task-1.both", *["task-2.implementer"] * 2]
    assert "Next I will add the" in play.seen("task-1.implementer.2.brief")
    assert "Next I will add the Out of steam." in play.seen("task-1.both.1.brief")
    play.sdd("answer 'Zero is fine.'").ok()
    stopped = play.drive("--one-reviewer")
    assert stopped.code == 3 and "changed nothing" in stopped.err and "Let me see." in stopped.err
    lessons = play.seen("task-3.implementer.1.brief").partition("earlier tasks learnt")[2]
    assert lessons.index("Zero is fine.") < lessons.index("Out of steam.")
    assert "Out of steam." not in play.seen("task-2.both.1.brief")


def test_a_rebase_left_half_done_loses_no_commit_and_passes_no_verdict(repo):
    play = Theatre(repo)
    play.sh("git switch -q main && mkdir src && echo theirs >src/part1.py && git add src").ok()
    play.sh("git commit -nqm upstream && git switch -q feature").ok()
    script = """write mine; git add src; git commit -qm mine
        git commit -nq --allow-empty -m sly --trailer 'Sdd-No-Task: why not'
        git rebase main; finish"""
    play.script({"task-1.implementer.1": script, "task-1.implementer.2": "finish"})
    stopped = play.drive("--task 1").refused("escalated")
    assert play.git("log", "-2", "--format=%s", "feature").split() == ["sly", "mine"]
    assert play.drive().refused("escalated").steps[0] == "git rebase --abort && sdd-hooks drive"
    play.follow(stopped.steps[0]).ok()
    assert play.status() == "complete" and play.subjects[0] == "mine"
    kept = play.sh(stopped.out.partition("see its commits: ")[2].split("\n")[0]).ok().out
    assert "sly" not in play.subjects and "sly" in kept


def test_a_reply_that_was_heard_before_a_kill_is_not_asked_for_again(repo):
    play = Theatre(repo)
    # What it leaves running is told to end only once its reply has been heard.
    linger = "(trap 'kill_drive; exit' TERM; : >$call.set; sleep 60 & wait) >/dev/null 2>&1 &"
    linger += "\nuntil [ -e $call.set ]; do sleep 0.05; done"
    play.script({"task-1.implementer.1": f"write one; finish; {linger}"})
    play.script({"task-1.spec.1": f"pass; {linger}"})
    assert [play.drive("--task 1").code for _ in range(3)] == [-9, -9, 0]
    assert play.calls == ["task-1.implementer", "task-1.spec", "task-1.quality"]


def test_an_outage_is_waited_out_unasked_and_what_made_the_work_is_on_record(repo):
    play = Theatre(repo, policy="one_reviewer = true")
    play.script({f"task-1.implementer.{n}": "replay codex-dropped; exit 1" for n in (1, 2, 3)})
    assert "no answer from its server" in play.drive("--agent codex:o3 --wait 0.01s").err
    play.drive("--agent codex:o3 --task 1").ok()
    assert play.calls == [*["task-1.implementer"] * 4, "task-1.both"]
    messages = play.git("log", "-z", "--format=%B", "main..").split("\0")
    assert len(made := [*filter(None, messages)]) > 1 and all("codex o3" in each for each in made)


def test_the_policys_one_reviewer_holds_for_a_single_review(repo):
    play = Theatre(repo, policy="one_reviewer = true")
    play.script({f"task-1.both.{n}": "exit 1" for n in (1, 2)})
    assert play.drive().code == 3
    play.sdd("review").ok()
    assert play.calls[1:] == ["task-1.both"] * 3 and play.status() == "complete"


@pytest.mark.parametrize(
    "fault",
    [
        "git config commit.gpgsign true; git config gpg.program false",
        "printf '#!/bin/sh\\nno-such-linter' >$hook; chmod +x $hook",
        "printf '#!/no/such/shell\\n' >$hook; chmod +x $hook",
        "git config user.useConfigOnly true; git config user.name ''",
        ": >.git/index.lock",
        "echo 'No space left on device' >$STAGE/full",
    ],
)
def test_a_failure_that_is_not_the_codes_goes_to_no_fixer(repo, fault):
    play = Theatre(repo, test='! cat "$STAGE/full"', policy="one_reviewer = true")
    hook = ".git/hooks/prepare-commit-msg"
    play.sh(f"cp {hook} .git/ours || :")
    keep = f"echo '\n# sdd-hooks hook prepare-commit-msg' >>{hook}" * ("$hook" in fault)
    play.script({"task-1.implementer.1": f"write one; hook={hook}; {fault}\n{keep}\nfinish"})
    assert play.drive("--task 1").code == 3 and play.calls == ["task-1.implementer"]
    play.sh(f"git config commit.gpgsign false; rm -f .git/index.lock {hook} $STAGE/full").ok()
    play.sh(f"git config user.name Dev; cp .git/ours {hook} || :")
    play.drive("--task 1").ok()
    assert play.calls[1:] == ["task-1.both"] and play.git("show", "HEAD:src/part1.py") == "one"
