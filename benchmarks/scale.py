"""Every command once, through a whole branch, in a repository that is large in one way."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import project
from measure import Job, call
from scene import saying


def seconds(work: Path, tasks: int, untracked: int) -> dict[str, float]:
    """Return how long each command took at its slowest."""
    shutil.rmtree(folder := work / "scale", ignore_errors=True)
    _write(folder, project.SETTINGS | {project.PLAN: project.plan(tasks)})
    for line in ("init -qb main", "add -A", "commit -qm 'chore: begin'", "switch -qc feature"):
        call(folder, f"git {line}")
    _write(folder, {f"data/d{n // 100}/f{n}.csv": f"{n}\n" for n in range(untracked)})
    times: dict[str, float] = {}
    for line, says in _branch(folder, tasks):
        name = " ".join(line.removeprefix("sdd-hooks ").split()[: 2 if line[:3] == "git" else 1])
        times[name] = max(times.get(name, 0), Job(line, folder, saying(says)).sample().seconds)
    shutil.rmtree(folder)
    return times


def _branch(folder: Path, tasks: int) -> Iterator[tuple[str, str]]:
    """Yield each command, with words that it must say. Two tasks are done, and the rest skipped."""
    yield "sdd-hooks install --native", "installed"
    yield "sdd-hooks plan check", "tasks"
    yield "sdd-hooks start task-1", "Started"
    for number in (1, 2):
        yield "sdd-hooks brief implementer", f"rule{number}.py"
        _write(folder, project.task_files(number))
        call(folder, "git add src tests")
        yield "sdd-hooks status", "in_progress"
        if number == 1:  # the other is tested by the hook
            yield "sdd-hooks run", "1 passed"
        yield f"git commit -m 'feat: add rule {number}'", "2 files changed"
        yield "sdd-hooks scope", f"rule{number}.py"
        yield "sdd-hooks report", f"task-{number}"
        yield "sdd-hooks prove", "Recorded the red run"
        yield "sdd-hooks brief spec", f"def rule{number}_0"
        yield "sdd-hooks review both --pass --as reviewer", "quality pass"
        yield "sdd-hooks advance", "complete"
    rest = " ".join(map(str, range(3, tasks + 1)))
    yield f"sdd-hooks skip {rest} --reason 'not needed'", "Skipped"
    yield "sdd-hooks review final --pass --as reviewer", "final review pass"
    yield "sdd-hooks verify", "passed"
    yield "sdd-hooks doctor", "No faults"
    yield "sdd-hooks fold", "Folded"
    yield "sdd-hooks finish --merge", "main"


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
