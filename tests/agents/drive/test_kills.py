"""`drive --jobs 3`, killed at seeded moments and resumed each time.

Each seed gives up to five moments. `SDD_KILL_SEEDS=11` tries over fifty.
"""

import os
import random
import re
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress

import pytest

from driving import INDEPENDENT, Theatre

TASKS, KILLS = 4, 5
ROLES = ("implementer", "spec", "quality")
STEP_ENDS = re.compile(r"\[.*\] (\S+) (\w+) \d+:\d\d (?!started|interrupted)")
AGENT = """
sleep 0.1
case $SDD_ROLE in
implementer) write half; sleep 0.1; write "$SDD_TASK"; finish ;;
fixer) write fixed; finish ;;
*) if grep -qs task-2 $file; then reject 'no greeting'; else pass; fi ;;
esac
echo "$part" >>"$STAGE/finished"
"""


def kill(drive, how):
    """End the drive by Ctrl-C, or outright: alone, or together with its lanes' processes."""
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,args="], text=True)
    drive.send_signal(signal.SIGINT if how == "ctrl-c" else signal.SIGKILL)
    for pid, parent, line in (each.split(None, 2) for each in listing.splitlines()):
        if how == "with its lanes" and int(parent) == drive.pid and "job_process" in line:
            with suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SDD_KILL_SEEDS", 1))))
def test_the_result_verifies_and_no_finished_step_is_repeated(repo, seed):
    chance, play = random.Random(seed), Theatre(repo, TASKS, mark=INDEPENDENT)
    play.write({"notes.txt": "mine\n"})
    wanted = Counter(f"task-{n}.{role}" for n in range(1, TASKS + 1) for role in ROLES)
    wanted.update(["task-2.fixer", "task-2.spec", "final.final"])
    play.script({f"{part}.{n}": AGENT for part in wanted for n in range(1, KILLS + 3)})
    # A moment is a short while after so many agents have answered, however slow the machine is.
    moments, codes, ended = sorted(chance.choices(range(wanted.total()), k=KILLS)), [], Counter()

    def answers():
        return Counter(
            re.sub(r"\d+-(.*)-(\w+)\.reply\.md", r"\1.\2", path.name)
            for path in play.path.glob(".git/sdd-hooks/drive/logs/*/*.reply.md")
            if path.stat().st_size
        )

    for moment in [*moments, None]:
        with subprocess.Popen(
            ["sdd-hooks", "drive", "--jobs", "3"],
            cwd=play.path,
            env=play.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as drive:
            shown = drive.stdout.readline()
            while moment is not None and answers().total() < moment and drive.poll() is None:
                time.sleep(0.02)
            if moment is not None:
                time.sleep(chance.uniform(0, 0.6))
                kill(drive, chance.choice(["ctrl-c", "alone", "alone", "with its lanes"]))
            shown += drive.stdout.read()
        assert drive.returncode in (0, 130, -signal.SIGINT, -signal.SIGKILL), shown
        codes.append(drive.returncode)
        ended.update(f"{task}.{step}" for task, step in STEP_ENDS.findall(shown))

    unheard = len(play.seen("finished").split()) - wanted.total()
    print(f"seed {seed}: {sum(map(bool, codes))} kills, {unheard} answers cut off at their end")
    assert codes[-1] == 0 and any(codes)
    assert answers() <= wanted and all(ended[part] <= wanted[part] for part in wanted)
    assert len(play.subjects) == len(set(play.subjects)) == wanted.total()
    parts = [play.read(f"src/part{n}.py").strip() for n in range(1, TASKS + 1)]
    assert parts == ["task-1", "fixed", "task-3", "task-4"] and play.dirt == ["?? notes.txt"]
    play.assert_nothing_is_left()
    assert play.git("for-each-ref", "refs/sdd-hooks") == ""
    play.verify_in_a_clone()
