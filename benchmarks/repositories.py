"""Repositories as a clone leaves them: one pack and no commit-graph. They are kept between runs."""

import shlex
import shutil
import time
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

import project
from measure import call

HERE = Path(__file__).parent
RECIPES = ("project.py", "repositories.py", "stamp_history.py")
PLAN_TASKS = 12
BUILT = "refs/benchmark/built"


def with_history(work: Path, commits: int, files: int) -> Path:
    """That many ordinary commits on main, over that many files. The last one adds a plan."""

    def build(folder: Path) -> None:
        paths = [f"lib/d{n // 1000}/d{n // 25 % 40}/old{n}.py" for n in range(files)]
        tree = {path: project.module(f"old{n}") for n, path in enumerate(paths)}
        stream = [project.commit("main", 0, "chore: begin\n", tree | project.SETTINGS)]
        for n in range(1, commits - 1):
            edit = {paths[n % files]: f"REVISION = {n}\n"}
            stream.append(project.commit("main", n, f"fix: revision {n}\n", edit))
        plan = {project.PLAN: project.plan(PLAN_TASKS)}
        stream.append(project.commit("main", commits, "docs: plan the shop\n", plan))
        call(folder, "git fast-import --quiet", "".join(stream).encode())
        call(folder, f"git update-ref {BUILT} main")

    return _kept(work, f"history-{commits}-{files}", build)


def with_complete_tasks(work: Path, tasks: int) -> Path:
    """On branch `feature`: a plan, then each task's work, spec record and quality record."""

    def build(folder: Path) -> None:
        first = project.commit("main", 0, "chore: begin\n", project.SETTINGS)
        call(folder, "git fast-import --quiet", first.encode())
        call(folder, shlex.join(["python3", str(HERE / "stamp_history.py"), str(tasks)]))
        call(folder, "git symbolic-ref HEAD refs/heads/feature")

    return _kept(work, f"tasks-{tasks}", build)


def _kept(work: Path, name: str, build: Callable[[Path], None]) -> Path:
    folder = work / "repositories" / name
    marker = folder / ".git" / "recipe"
    recipe = sha256(b"".join((HERE / each).read_bytes() for each in RECIPES)).hexdigest()
    if not (marker.exists() and marker.read_text() == recipe):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        call(folder, "git init -qb main")
        build(folder)
        call(folder, "git repack -adq")  # fast-import's own pack does not keep commits together
        call(folder, "git reset -q --hard")
        time.sleep(1.1)  # git rereads every file that is as new as the index
        call(folder, "git status")
        marker.write_text(recipe)
    return folder
