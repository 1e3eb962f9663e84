"""What is measured, against what, and its target."""

import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import briefs
import commits
import drives
import project
import scale
from measure import Job, Sample, call, medians
from repositories import PLAN_TASKS, with_complete_tasks, with_history
from scene import MESSAGE_FILE, Scene, silent

MB = 1_000_000
FEW_COMMITS, FEW_FILES = 100, 50
HOOKS = ("hook commit-msg", "hook pre-commit", "hook claude-code", "hook pre-push")
COMMANDS = {
    "status": "`status`",
    "first start": "`start`, a plan's first task",
    "start": "`start`, a later task",
    "advance": "`advance`",
    "review": "`review`",
    "brief": "`brief`",
    "dispatch": "an agent's dispatch",
}
GUARDS = {"guard command": "a command", "hook claude-code": "an edit"}


class Settings(NamedTuple):
    work: Path
    rounds: int
    shrink: int  # the large sizes are divided by this


class Row(NamedTuple):
    work: str
    measured: str
    against: str
    ratio: float | None
    target: str
    met: bool


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms"


def timed(work: str, ours: float, other: str, theirs: float, limit: float) -> Row:
    ratio = ours / theirs
    return Row(work, _ms(ours), f"{other}: {_ms(theirs)}", ratio, f"≤ {limit}×", ratio <= limit)


def weighed(work: str, sample: Sample, limit: int) -> Row:
    ratio = sample.peak_bytes / (limit * MB)
    measured = f"{sample.peak_bytes / MB:,.0f} MB, in {sample.seconds:.1f} s"
    return Row(f"{work}: peak memory", measured, f"{limit} MB", ratio, "< 1×", ratio < 1)


def _scene(settings: Settings, commits: int, files: int, branch: str = "feature") -> Scene:
    return Scene(with_history(settings.work, commits, files), branch)


def counted(work: str, count: int, limit: int) -> Row:
    return Row(work, str(count), "", None, f"≤ {limit}", count <= limit)


def commit(settings: Settings) -> Iterator[Row]:
    scene = _scene(settings, FEW_COMMITS, FEW_FILES)
    scene.jobs()
    # These rows are ratios of differences, which need more rounds to come out the same twice.
    times = medians(jobs := commits.jobs(scene, settings.work), 5 * settings.rounds)
    row = timed(
        "a whole commit, native hooks", times["ours"], "with gitlint", times["gitlint"], 0.6
    )
    yield row._replace(against=f"{row.against} (with `committed`: {_ms(times['committed'])})")
    ours, gitlint = times["ours, testing"] - times["checks"], times["gitlint"] - times["nothing"]
    yield timed("time added to a commit that runs its tests", ours, "by gitlint", gitlint, 1.0)
    starts = [e for e in commits.git_starts(jobs["ours, testing"]) if e != project.LINT.split()[1:]]
    yield counted("git processes that we start in that commit", len(starts), 15)
    for name in commits.MANAGERS:
        alone, ours, gitlint = (times[f"{name} {each}"] for each in ("alone", "ours", "gitlint"))
        work = f"time added to a commit under {name}"
        yield timed(work, ours - alone, "by gitlint", gitlint - alone, 0.8)


def awkward_commits(settings: Settings) -> Iterator[Row]:
    plain, folder = _scene(settings, FEW_COMMITS, FEW_FILES), settings.work / "commits"
    plain.jobs()
    size = 2_000 // settings.shrink
    scenes = {
        "plain": plain,
        f"beside a {size:,} MB untracked file": commits.beside_a_large_file(
            plain, folder / "large-file", size * MB
        ),
        "in a blobless clone": commits.in_a_blobless_clone(plain.folder, folder / "blobless"),
    }
    kinds = ("a commit", "a commit that runs its tests")
    jobs = {
        f"{kind} {place}": job
        for place, scene in scenes.items()
        for kind, job in zip(kinds, commits.with_our_hooks(scene), strict=True)
    }
    times = medians(jobs, settings.rounds)
    for place in list(scenes)[1:]:
        for kind in kinds:
            work = f"{kind} {place}"
            yield timed(work, times[work], "a plain one", times[f"{kind} plain"], 1.3)
    fetches = commits.fetches(scenes["in a blobless clone"])
    yield counted("fetches in that clone, over two tasks and all those commits", fetches, 0)


def commands(settings: Settings) -> Iterator[Row]:
    jobs = _scene(settings, FEW_COMMITS, FEW_FILES).jobs()
    names = (*COMMANDS, *GUARDS, "cold start", "gitlint", "python")
    times = medians({name: jobs[name] for name in names}, settings.rounds)
    for name, work in COMMANDS.items():
        yield timed(work, times[name], "`gitlint --msg-filename`", times["gitlint"], 1.5)
    work = "`start`, if it is the first command to see this text of the plan"
    yield timed(work, times["cold start"], "`gitlint --msg-filename`", times["gitlint"], 2.0)
    for name, what in GUARDS.items():
        yield timed(f"an agent's guard, on {what}", times[name], "bare Python", times["python"], 3)


def large_inputs(settings: Settings) -> Iterator[Row]:
    files, tasks = 30_000 // settings.shrink, 2_000 // settings.shrink
    sizes = {
        f"{files:,} untracked files": (PLAN_TASKS, files),
        f"a {tasks:,}-task plan": (tasks, 0),
    }
    for what, size in sizes.items():
        times = scale.seconds(settings.work, *size)
        name = max(times, key=times.__getitem__)
        work = f"{what}: the slowest of {len(times)} commands, `{name}`"
        yield Row(work, _ms(times[name]), "2 s", times[name] / 2, "≤ 1×", times[name] <= 2)


def _verify(folder: Path, tasks: int) -> Job:
    def all_complete(sample: Sample) -> bool:
        verdict = json.loads(sample.out)
        statuses = [task["status"] for task in verdict["tasks"]]
        return verdict["ok"] and statuses == ["complete"] * tasks

    return Job("sdd-hooks verify --json main..HEAD", folder, all_complete)


def _stamped_branch(settings: Settings, commits: int) -> tuple[str, Job]:
    tasks = commits // settings.shrink // 3
    folder = with_complete_tasks(settings.work, tasks)
    count = int(call(folder, "git rev-list --count main..HEAD"))
    return f"{count:,} commits", _verify(folder, tasks)


def verify(settings: Settings) -> Iterator[Row]:
    few, short = _stamped_branch(settings, 1_000)
    many, long = _stamped_branch(settings, 10_000)
    cz = Job("cz check --rev-range main..HEAD", short.folder, lambda done: "success" in done.out)
    times = medians({"short": short, "cz": cz, "long": long}, settings.rounds)
    work = f"`verify`, {few}"
    yield timed(work, times["short"], "`cz check --rev-range`", times["cz"], 0.7)
    # One run of gitlint takes longer than all the rounds above.
    gitlint = Job("gitlint --commits main..HEAD", short.folder, silent).sample()
    yield timed(work, times["short"], "`gitlint --commits`, run once", gitlint.seconds, 0.1)
    yield timed(f"`verify`, {many}", times["long"], few, times["short"], 11)
    yield weighed(f"`verify`, {many}", long.sample(), 200)


def _small_and_large(
    small: Scene, large: Scene, names: tuple[str, ...], rounds: int
) -> dict[str, tuple[float, float]]:
    sizes = {"small": small.jobs(), "large": large.jobs()}
    jobs = {f"{size} {name}": sizes[size][name] for name in names for size in sizes}
    times = medians(jobs, rounds)
    return {name: (times[f"small {name}"], times[f"large {name}"]) for name in names}


def _history(settings: Settings, branch: str, place: str) -> Iterator[Row]:
    commits = 100_000 // settings.shrink
    small, large = (_scene(settings, each, FEW_FILES, branch) for each in (FEW_COMMITS, commits))
    times = _small_and_large(small, large, (*HOOKS, "status", "review"), min(settings.rounds, 5))
    for name, (few, many) in times.items():
        work = f"`{name}`, {commits:,} earlier commits, {place}"
        yield timed(work, many, f"{FEW_COMMITS} commits", few, 1.3)


def history_on_branch(settings: Settings) -> Iterator[Row]:
    return _history(settings, "feature", "on a branch")


def history_on_main(settings: Settings) -> Iterator[Row]:
    return _history(settings, "main", "on main with no remote")


def files(settings: Settings) -> Iterator[Row]:
    count = 50_000 // settings.shrink
    small, large = (_scene(settings, FEW_COMMITS, each) for each in (FEW_FILES, count))
    times = _small_and_large(small, large, (*HOOKS, "run", "git status"), settings.rounds)
    git_status = times.pop("git status")[1]
    for name, (few, many) in times.items():
        work = f"`{name}`, {count:,} files: time added to that with {FEW_FILES}"
        row = timed(work, many - few, "`git status`", git_status, 3)
        yield row._replace(measured=f"{row.measured} ({_ms(few)} to {_ms(many)})")


def _large_diff(settings: Settings, count: int) -> Iterator[Row]:
    megabytes = 200 // settings.shrink
    # A copy, so that the kept repository does not keep the large objects.
    folder = settings.work / "large-diff"
    shutil.rmtree(folder, ignore_errors=True)
    scene = Scene(shutil.copytree(with_history(settings.work, FEW_COMMITS, FEW_FILES), folder))
    scene.call("sdd-hooks scope add data/ --reason 'the price lists'")
    scene.write(project.task_files(2))
    lines = range(megabytes * MB // count // 100)
    for number in range(count):
        rows = (f"{number},{line},".ljust(99, "x") + "\n" for line in lines)
        scene.write({f"data/prices{number}.csv": "".join(rows)})

    def row(name: str, job: Job) -> Row:
        shape = "one file" if count == 1 else f"{count} files"
        return weighed(f"`{name}`, a {megabytes} MB diff in {shape}", job.sample(), 100)

    yield row("run", Job("sdd-hooks run", folder, lambda done: "2 passed" in done.err))
    scene.call("git add -A")
    yield row("hook commit-msg", scene.commit_msg())
    scene.call(f"git commit -q --no-verify -F {MESSAGE_FILE}")
    yield row("brief spec", Job("sdd-hooks brief spec", folder, lambda done: "prices0" in done.out))
    scene.call("sdd-hooks review both --pass --as reviewer")
    yield row("verify", _verify(folder, 2))
    shutil.rmtree(folder)


def large_diff(settings: Settings) -> Iterator[Row]:
    for count in (1, 200):
        yield from _large_diff(settings, count)


def large_output(settings: Settings) -> Iterator[Row]:
    megabytes = 1_000 // settings.shrink
    script = f'for _ in range({megabytes}): print(("x" * 99 + "\\n") * 10_000, end="")'
    job = Job(
        f"sdd-hooks run -- python3 -c '{script}'",
        _scene(settings, FEW_COMMITS, FEW_FILES).folder,
        lambda done: done.out_bytes == megabytes * MB and "Recorded" in done.err,
    )
    yield weighed(f"`run`, printing {megabytes:,} MB", job.sample(), 100)


def drive(settings: Settings) -> Iterator[Row]:
    in_turn, at_once = drives.drive(settings.work, 1), drives.drive(settings.work, 3)
    work = f"`drive --jobs 3`, {drives.TASKS} tasks at {drives.ROLE_SECONDS} s a role"
    yield timed(work, at_once.seconds, "`--jobs 1`", in_turn.seconds, 0.5)
    for work, seconds in {
        "`drive`: own time for each task": in_turn.seconds - drives.asleep(1),
        "`drive`: processor time for each task": in_turn.processor_seconds,
        "`drive --jobs 3`: own time for each task": at_once.seconds - drives.asleep(3),
    }.items():
        each = seconds / drives.TASKS
        yield Row(work, _ms(each), "1 s", each, "< 1×", each < 1)


def brief_sizes(settings: Settings) -> Iterator[Row]:
    ours, diff = briefs.sizes(settings.work / "briefs")
    work, ratio = f"nine briefs for a diff of {diff / 1000:.0f} KB", ours / briefs.RELEASED_BYTES
    against = f"af08f3e: {briefs.RELEASED_BYTES / 1000:.0f} KB"
    yield Row(work, f"{ours / 1000:.0f} KB", against, ratio, "≤ 0.8×", ratio <= 0.8)


def summary(settings: Settings) -> Iterator[Row]:
    folder = with_complete_tasks(settings.work, 10)
    (folder / MESSAGE_FILE).write_text(project.message(2))
    ours = Job("sdd-hooks summary", folder, lambda done: "task-10" in done.out)
    gitlint = Job(f"gitlint --msg-filename {MESSAGE_FILE}", folder, silent)
    times = medians({"ours": ours, "gitlint": gitlint}, settings.rounds)
    yield timed("`summary`, as text, for 10 tasks", times["ours"], "gitlint", times["gitlint"], 2)
    tasks = max(50 // settings.shrink, 1)
    page = briefs.long_branch(settings.work / "page", tasks, lines_each=400)
    seconds = page.sample().seconds
    work = f"the page of {tasks} tasks and {400 * tasks:,} lines"
    yield Row(work, _ms(seconds), "5 s", seconds / 5, "< 1×", seconds < 5)


GROUPS: dict[str, Callable[[Settings], Iterator[Row]]] = {
    "commit": commit,
    "awkward": awkward_commits,
    "commands": commands,
    "large": large_inputs,
    "verify": verify,
    "history": history_on_branch,
    "history-on-main": history_on_main,
    "files": files,
    "diff": large_diff,
    "output": large_output,
    "drive": drive,
    "briefs": brief_sizes,
    "summary": summary,
}
