"""A whole `git commit` of tested work, under each set of hooks."""

import json
import shlex
import shutil
from pathlib import Path

from measure import Job, Sample
from scene import MESSAGE_FILE, Scene

MANAGERS = ("pre-commit", "prek")
_HOOK, _CONFIG = ".git/hooks/commit-msg", ".pre-commit-config.yaml"
_SETTINGS = {".git/committed.toml": 'style = "conventional"\nsubject_capitalized = false\n'}
_LINTERS = {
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
    """Return a commit for each of `ours`, `gitlint` and `committed`, and under each manager."""

    def without_hooks(name: str) -> Scene:
        other = scene.copied_to(work / "commits" / name)
        shutil.rmtree(other.folder / ".git/hooks")
        return other

    found = {"ours": _commit(scene.copied_to(work / "commits" / "ours"), stamps=True)}
    for name, line in _LINTERS.items():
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


def _commit(scene: Scene, stamps: bool = False, passed: int = 0) -> Job:
    def worked(done: Sample) -> bool:
        made = scene.call("git log -1 --format=%P%n%B")
        is_stamped = "\nSdd-Test: pass passed=2 " in made and "running" not in done.err
        is_heard = (done.out + done.err).count("Passed") == passed
        return made.startswith(scene.base) and is_stamped == stamps and is_heard

    return Job(f"git commit -q -F {MESSAGE_FILE}", scene.folder, worked, scene.staged)
