"""`drive` on independent tasks, with stand-ins for agents that only sleep."""

import json
import resource
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

import project
from measure import Job, Sample, call

TASKS, ROLE_SECONDS = 6, 2
AGENT = f"""\
cat >/dev/null; sleep {ROLE_SECONDS}
case $SDD_ROLE in
implementer) mkdir -p src; echo 'x = 1' >"src/part${{SDD_TASK#task-T}}.py"; echo 'Status: DONE' ;;
*) echo '{{"verdict": "pass"}}' ;;
esac
"""


class Drive(NamedTuple):
    seconds: float
    processor_seconds: float  # of every process that it started


def asleep(jobs: int) -> float:
    """The agents' share of a drive: three roles for each task, and the final review."""
    return (3 * TASKS / jobs + 1) * ROLE_SECONDS


def drive(work: Path, jobs: int) -> Drive:
    """One whole drive in a new repository. The check takes no time, so all the rest is ours."""
    folder = work / "drive"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    plan = "".join(f"- [ ] T{n} [P] Add src/part{n}.py\n" for n in range(1, TASKS + 1))
    files = {"specs/parts/tasks.md": plan, ".sdd-hooks.toml": '[checks]\ntest = "true"\n'}
    call(folder, "git init -q -b main")
    call(folder, "git fast-import --quiet", project.commit("main", 0, "begin\n", files).encode())
    for line in ("git reset -q --hard", "git switch -qc feature", "sdd-hooks install --native"):
        call(folder, line)

    def is_done(sample: Sample) -> bool:
        summary = json.loads(sample.out)
        statuses = [task["status"] for task in summary["tasks"]]
        return summary["final"] == "approved" and statuses == ["complete"] * TASKS

    job = Job(f"sdd-hooks drive --json --jobs {jobs} --agent {shlex.quote(AGENT)}", folder, is_done)
    before = _processor_seconds()
    result = Drive(job.sample().seconds, _processor_seconds() - before)
    call(folder, "sdd-hooks verify --require-final")
    return result


def _processor_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
