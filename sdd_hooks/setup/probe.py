"""Have git run a hook for real, and see whether it reaches us.

Our hooks only append their stage to the file that `SDD_PROBE` names. Git gets a scratch index that
matches the working tree, so that hook managers find nothing to stash, and scratch object storage.
"""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress

from sdd_hooks.setup import files, hook_config, lefthook
from sdd_hooks.store import git, hook_detection
from sdd_hooks.store.hook_detection import Route
from sdd_hooks.store.repo import Repo

_TIME_LIMIT = 600  # seconds: pre-commit may first have to build our environment
_ROOT_COMMIT = "tree {}\nauthor p <p> 0 +0000\ncommitter p <p> 0 +0000\n\nchore: probe\n"


def fire(repo: Repo, stage: str, route: Route) -> str | None:
    """Run the stage's hook. Return None if it reached us, or else what it printed."""
    with tempfile.TemporaryDirectory() as scratch:
        log = os.path.join(scratch, "log")
        env = _scratch_storage(repo, scratch) | {"SDD_PROBE": log}
        if route.way in ("pre-commit", "prek"):
            config = hook_config.load(route.file, files.read(route.file) or "")
            others = (hook for hook in hook_config.hooks_in(config) if not _is_our_git_hook(hook))
            skipped = [os.environ.get("SKIP", ""), *(str(hook.get("id")) for hook in others)]
            env["SKIP"] = ",".join(filter(None, skipped))
        settings = _settings_to_skip_others(repo, stage, route, scratch)
        command = _git_arguments(repo, stage, route, scratch, env)
        try:
            done = subprocess.run(
                ["git", *(word for setting in settings for word in ("-c", setting)), *command],
                env=os.environ | env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                timeout=_TIME_LIMIT,
            )
        except subprocess.TimeoutExpired:
            return f"it was still running after {_TIME_LIMIT} seconds"
        return None if stage in hook_detection.read_text(log).split() else done.stdout.strip()


def _is_our_git_hook(hook: dict[str, object]) -> bool:
    return hook_config.is_ours(hook) and hook.get("id") != "sdd-plan"


def _scratch_storage(repo: Repo, scratch: str) -> dict[str, str]:
    """Copy the index, and return the variables that keep git's writes in the scratch folder."""
    index, objects = os.path.join(scratch, "index"), os.path.join(scratch, "objects")
    with suppress(FileNotFoundError):
        shutil.copy2(os.path.join(repo.git_dir, "index"), index)
    files.write(os.path.join(objects, "info", "alternates"), f"{repo.common_dir}/objects\n")
    env = {"GIT_INDEX_FILE": index, "GIT_OBJECT_DIRECTORY": objects}
    git.run("-c", "core.safecrlf=false", "-c", "core.splitIndex=false", "add", "-u", env=env)
    return env


def _settings_to_skip_others(repo: Repo, stage: str, route: Route, scratch: str) -> list[str]:
    """Return git settings that skip the user's hooks, where ours are not reached through them."""
    others = (name for name in hook_detection.config_hooks(stage) if name != route.config_hook)
    settings = [f"hook.{name}.enabled=false" for name in others]
    hook, folder = os.path.join(repo.hooks_dir, stage), os.path.join(scratch, "hooks")
    os.mkdir(folder)
    if route.config_hook:
        return [*settings, f"core.hooksPath={folder}"]
    if route.way in ("pre-commit", "prek") and os.path.exists(f"{hook}.legacy"):
        os.symlink(hook, os.path.join(folder, stage))
        return [*settings, f"core.hooksPath={folder}"]
    return settings


def _git_arguments(
    repo: Repo, stage: str, route: Route, scratch: str, env: dict[str, str]
) -> list[str]:
    """Return the arguments that make git run the stage's hook."""
    message, remote = os.path.join(scratch, "COMMIT_EDITMSG"), os.path.join(scratch, "remote.git")
    files.write(message, "chore: probe the hooks\n")
    arguments = {"pre-commit": [], "commit-msg": [message], "pre-push": [remote, remote]}[stage]
    if route.way == "lefthook":
        arguments += lefthook.probe_options(route.file, stage)
    elif stage == "pre-push":  # pre-commit and prek do nothing unless there is something to push
        object_format = git.run("rev-parse", "--show-object-format")
        git.run("init", "--bare", "--template=", f"--object-format={object_format}", remote)
        content = _ROOT_COMMIT.format(repo.empty_tree)
        commit = git.run("hash-object", "-w", "-t", "commit", "--stdin", stdin=content, env=env)
        options = ("--dry-run", "--quiet", "--no-signed", "--recurse-submodules=no")
        return ["push", *options, remote, f"{commit}:refs/heads/probe"]
    return ["hook", "run", stage, "--", *arguments]
