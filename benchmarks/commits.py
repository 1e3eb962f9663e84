"""A whole `git commit` under each set of hooks, and in repositories that could slow it."""

import json
import shlex
import shutil
import tempfile
from pathlib import Path

import project
from measure import Job, Sample, call
from repositories import BUILT
from scene import MESSAGE_FILE, Scene

MANAGERS = ("pre-commit", "prek")
_HOOK, _CONFIG = ".git/hooks/commit-msg", ".pre-commit-config.yaml"
_SETTINGS = {".git/committed.toml": 'style = "conventional"\nsubject_capitalized = false\n'}
_SCRIPTS = {
    "nothing": "true",
    "checks": f"sh -c '{project.TEST} 2>&1 && {project.LINT}' >/dev/null",
    "gitlint": 'gitlint --msg-filename "$1"',
    "committed": 'committed --config .git/committed.toml --commit-file "$1"',
}
# Each manager has one hook of the project's own, so its pre-commit stage is paid for already.
_OWN = {"id": "own", "name": "own", "entry": "true", "language": "system", "stages": ["pre-commit"]}
_GITLINT = _OWN | {  # as its manifest has it, but from the PATH, as ours is
    "id": "gitlint",
    "name": "gitlint",
    "entry": "gitlint --staged --msg-filename",
    "stages": ["commit-msg"],
}
_OUR_ENTRY = "import json, sdd_hooks.setup.hook_config as c; print(json.dumps(c.local(None)))"


def jobs(scene: Scene, work: Path) -> dict[str, Job]:
    """Return a commit with our hooks, with each of the other scripts, and under each manager."""

    def without_hooks(name: str) -> Scene:
        other = scene.copied_to(work / "commits" / name)
        shutil.rmtree(other.folder / ".git/hooks")
        return other

    tested, untested = with_our_hooks(scene.copied_to(work / "commits" / "ours"))
    found = {"ours": tested, "ours, testing": untested}
    for name, line in _SCRIPTS.items():
        (other := without_hooks(name)).write({_HOOK: f"#!/bin/sh\nexec {line}\n"} | _SETTINGS)
        (other.folder / _HOOK).chmod(0o755)
        found[name] = _commit(other)
    ours = json.loads(scene.call(shlex.join(["python3", "-c", _OUR_ENTRY])))["hooks"][:2]
    for manager in MANAGERS:
        for name, hooks in {"alone": [], "gitlint": [_GITLINT], "ours": ours}.items():
            other = without_hooks(f"{manager}-{name}")
            config = json.dumps({"repos": [{"repo": "local", "hooks": [_OWN, *hooks]}]})
            other.write({_CONFIG: config, ".git/info/exclude": _CONFIG})
            other.call(f"{manager} install -t pre-commit" + (" -t commit-msg" if hooks else ""))
            found[f"{manager} {name}"] = _commit(other, name == "ours", passed=1 + len(hooks))
    return found


def with_our_hooks(scene: Scene) -> tuple[Job, Job]:
    """Return a commit whose tests have run, and one that has to run them."""
    return _commit(scene, stamps=True), _commit(scene, stamps=True, runs=True)


def _commit(scene: Scene, stamps: bool = False, passed: int = 0, runs: bool = False) -> Job:
    def worked(done: Sample) -> bool:
        made = scene.call("git log -1 --format=%P%n%B")
        is_stamped = "\nSdd-Test: pass passed=2 " in made and ("running" in done.err) == runs
        is_heard = (done.out + done.err).count("Passed") == passed
        return made.startswith(scene.base) and is_stamped == stamps and is_heard

    prepare = scene.untested if runs else scene.staged
    return Job(f"git commit -q -F {MESSAGE_FILE}", scene.folder, worked, prepare)


def git_starts(job: Job) -> list[list[str]]:
    """Return the arguments of each git process that the job's own leads to."""
    with tempfile.NamedTemporaryFile("r") as trace:
        job._replace(env={"GIT_TRACE2_EVENT": trace.name}).sample()
        events = [json.loads(line) for line in trace]
    return [event["argv"][1:] for event in events if event["event"] == "start"][1:]


def beside_a_large_file(scene: Scene, folder: Path, size: int) -> Scene:
    """The file is sparse: to read it takes time, but to keep it takes no room."""
    other = scene.copied_to(folder)
    with open(other.folder / "dump.bin", "wb") as file:
        file.truncate(size)
    return other


def in_a_blobless_clone(source: Path, folder: Path) -> Scene:
    shutil.rmtree(folder, ignore_errors=True)
    call(source, "git config uploadpack.allowFilter true")
    call(source, f"git clone -q -b main --filter=blob:none {source.as_uri()} '{folder}'")
    call(folder, f"git update-ref {BUILT} main")
    scene = Scene(folder)
    scene.jobs()
    assert "\n?" in scene.call("git rev-list --objects --missing=print HEAD"), "it has every blob"
    return scene


def fetches(clone: Scene) -> int:
    """Each leaves a pack. The clone itself made two: its commits, and the files to check out."""
    return len(list(clone.folder.glob(".git/objects/pack/*.promisor"))) - 2
