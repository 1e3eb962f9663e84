"""Have git run a hook for real, and see whether it reaches us.

Our hooks only append their stage to the file that `SDD_PROBE` names. Git gets a scratch index that
matches the working tree, so that hook managers find nothing to stash, and scratch object storage.
"""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress

from sdd_hooks.git import process
from sdd_hooks.git.disk import slashed
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.text import command_line, one_line, quote
from sdd_hooks.setup import hook_config, lefthook
from sdd_hooks.setup.editing import files
from sdd_hooks.setup.managers import find_manager
from sdd_hooks.setup.routes import Route
from sdd_hooks.store.hook_detection import config_hooks, read_text

_TIME_LIMIT = 600  # seconds: pre-commit may first have to build our environment
_ROOT_COMMIT = "tree {}\nauthor p <p> 0 +0000\ncommitter p <p> 0 +0000\n\nchore: probe\n"


def fire(repo: Repo, stage: str, route: Route) -> str:
    """Run the stage's hook. Return what went wrong, or nothing if it reached us."""
    with tempfile.TemporaryDirectory() as scratch:
        log = os.path.join(scratch, "log")
        env = _scratch_storage(repo, scratch) | {"SDD_PROBE": log}
        skipped = [os.environ.get("SKIP", ""), *_others_ids(repo, stage, route)]
        env["SKIP"] = ",".join(filter(None, skipped))
        settings = _settings_to_skip_others(repo, stage, route, scratch)
        command = _git_arguments(repo, stage, scratch, env)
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
        heard = read_text(log).split()
    if stage not in heard:
        said = f": {one_line(done.stdout)[-500:]}" if done.stdout.strip() else ""
        return f"it never called us{said}"
    return "it did not pass on the refs that git gave it" if "no-refs" in heard else ""


def _others_ids(repo: Repo, stage: str, route: Route) -> list[str]:
    """Return the ids of the hooks that pre-commit or prek would run, but for the one to try."""
    is_managed, manager = route.way in ("pre-commit", "prek"), find_manager(repo)
    if not is_managed and stage not in manager.hooks:
        return []
    path = route.file if is_managed else manager.config
    hooks = hook_config.hooks_in(hook_config.load(path, files.read(path) or ""))
    ours = [each for each in hooks if hook_config.is_ours(each) and each.get("id") != "sdd-plan"]
    return [str(each.get("id")) for each in hooks if not (is_managed and each in ours)]


def _scratch_storage(repo: Repo, scratch: str) -> dict[str, str]:
    """Copy the index, and return the variables that keep git's writes in the scratch folder."""
    index, objects = os.path.join(scratch, "index"), os.path.join(scratch, "objects")
    with suppress(FileNotFoundError):
        shutil.copy2(os.path.join(repo.git_dir, "index"), index)
    files.write(os.path.join(objects, "info", "alternates"), f"{repo.common_dir}/objects\n")
    env = {"GIT_INDEX_FILE": index, "GIT_OBJECT_DIRECTORY": objects}
    process.run("-c", "core.safecrlf=false", "-c", "core.splitIndex=false", "add", "-u", env=env)
    return env


def _settings_to_skip_others(repo: Repo, stage: str, route: Route, scratch: str) -> list[str]:
    """Return git settings that skip the user's hooks, where ours are not reached through them."""
    others = (name for name in config_hooks(repo, stage) if name != route.config_hook)
    settings = [f"hook.{name}.enabled=false" for name in others]
    hook, folder = f"{repo.hooks_dir}/{stage}", os.path.join(scratch, "hooks")
    stand_in = os.path.join(folder, stage)
    os.mkdir(folder)
    if route.config_hook:
        pass  # the folder stays empty
    elif route.way == "lefthook":
        options = command_line(lefthook.probe_options(route.file, stage))
        files.write(stand_in, f'#!/bin/sh\nexec {quote(hook)} "$@" {options}\n')
    elif route.way in ("pre-commit", "prek") and os.path.exists(f"{hook}.legacy"):
        shutil.copy(hook, stand_in)  # away from the earlier hook, which it would run
    else:
        return settings
    return [*settings, f"core.hooksPath={folder}"]


def _git_arguments(repo: Repo, stage: str, scratch: str, env: dict[str, str]) -> list[str]:
    """Return the arguments that make git run the stage's hook."""
    message, remote = slashed(f"{scratch}/COMMIT_EDITMSG"), slashed(f"{scratch}/remote.git")
    if stage != "pre-push":
        files.write(message, "chore: probe the hooks\n")
        return ["hook", "run", stage, "--", *([message] if stage == "commit-msg" else [])]
    object_format = process.run("rev-parse", "--show-object-format")
    process.run("init", "--bare", "--template=", f"--object-format={object_format}", remote)
    content = _ROOT_COMMIT.format(repo.empty_tree)
    commit = process.run("hash-object", "-w", "-t", "commit", "--stdin", stdin=content, env=env)
    options = ("--dry-run", "--quiet", "--no-signed", "--recurse-submodules=no")
    return ["push", *options, remote, f"{commit}:refs/heads/probe"]
