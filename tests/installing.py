"""What the tests of the set-up share."""

import os
import shutil
from pathlib import Path

BARE_PATH = os.pathsep.join([os.path.dirname(shutil.which("git")), "/usr/bin", "/bin"])
WORKFLOW = ".github/workflows/sdd-hooks.yml"
SETTINGS = ".claude/settings.json"
SKILL = ".claude/skills/sdd-hooks/SKILL.md"


def script(repo, path, text):
    repo.write({path: text})
    (repo.path / path).chmod(0o755)


def snapshot(folder):
    """Every file but git's objects, with its mode."""
    paths = (path for path in Path(folder).rglob("*") if "objects" not in path.parts)
    return {
        path: (path.lstat().st_mode, os.readlink(path) if path.is_symlink() else path.read_bytes())
        for path in paths
        if path.is_symlink() or path.is_file()
    }


def heard(repo, *command, **env):
    """The stages at which git reaches us during this command."""
    log = Path(repo.env["HOME"]).parent / "heard"
    log.write_text("")
    repo.sh(["git", *command], SDD_PROBE=str(log), **env).ok()
    return log.read_text().split()


def commit_is_heard(repo, **env):
    stages = heard(repo, "commit", "-q", "--allow-empty", "-m", "chore: probe", **env)
    return stages == ["pre-commit", "commit-msg"]


def stray_commit(repo, **env):
    repo.write({"stray.py": "x = 1\n"})
    repo.git("add", "stray.py")
    return repo.commit(**env)


def with_remote(repo, tmp_path):
    """Give the repository an origin that has `main` and `feature`, both at HEAD."""
    repo.git("branch", "-f", "main")
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "origin"))
    repo.git("-C", str(tmp_path / "origin"), "symbolic-ref", "HEAD", "refs/heads/main")
    repo.git("remote", "add", "-f", "origin", str(tmp_path / "origin"))
    repo.git("branch", "-u", "origin/feature")
    return repo


def assert_every_ref_is_judged(repo):
    """HEAD is as it was pushed, the first ref is harmless, and the last is a stray main."""
    repo.write({"stray.py": "x = 1\n"})
    tips = "git branch a-first && git add stray.py && git commit -qnm stray && git branch -f main"
    repo.sh(f"git commit -qnm empty --allow-empty && {tips} && git reset -q --hard @{{u}}").ok()
    refused = repo.sh("git push --all origin")
    assert refused.code and "error[no-task]" in refused.text
    repo.sh("git push origin a-first").ok()


def assert_told_how_to_get_us(clone):
    said = stray_commit(clone, PATH=BARE_PATH).ok().text
    assert said.count("sdd-hooks is not installed") == 1 and "uv tool install" in said
