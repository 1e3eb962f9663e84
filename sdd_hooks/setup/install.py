"""`install`: have git call us at every stage, in the way that the repository already uses."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.step import Step, shell
from sdd_hooks.model.text import command_line, shown
from sdd_hooks.rules.file_kinds import SET_UP
from sdd_hooks.runners.detection import propose
from sdd_hooks.setup import (
    claude_code,
    files,
    github,
    hook_config,
    lefthook,
    native,
    scripts,
)
from sdd_hooks.setup.files import Edits
from sdd_hooks.setup.managers import Manager, find_manager
from sdd_hooks.setup.new_policy import new_policy
from sdd_hooks.setup.source import Source
from sdd_hooks.setup.yaml_text import LayoutError
from sdd_hooks.state.program import absolute_command
from sdd_hooks.store import git, hook_detection
from sdd_hooks.store.hook_detection import ALIAS, STAGES
from sdd_hooks.store.ledger import state_path
from sdd_hooks.store.repo import Repo


class Outcome(NamedTuple):
    hooks: dict[str, str | None]  # the way in which git reaches us at each stage
    files: list[str]  # changed in the working tree
    checks: dict[str, str]
    notices: list[str]
    next: Step | None


class _Work(NamedTuple):
    """What there is to do. Nothing is done until all of it is known."""

    edits: Edits
    actions: list[Callable[[], None]]
    notices: list[str]


def install(
    repo: Repo, source: Source | None, *, plain: bool, with_github: bool, with_claude_code: bool
) -> Outcome:
    """Set up the hooks and the extras that were asked for, and return what changed."""
    work = _Work({}, [], [])
    _plan_hooks(repo, work, source, plain)
    if with_github:
        work.edits.update(github.install_edits(source))
    if with_claude_code:
        work.edits.update(claude_code.install_edits())
    # A repair may come in mid-task, where a new file would be out of scope.
    is_repair = any(ways(repo).values()) or os.path.exists(state_path(repo.git_dir))
    proposal = {} if os.path.lexists(POLICY_FILE) else propose()
    if proposal and not is_repair:
        work.edits[POLICY_FILE] = new_policy(proposal)
    files.check_writable(repo, work.edits)

    git.run("config", "--replace-all", ALIAS, f"!{command_line(absolute_command())}")
    changed = files.apply(work.edits)
    work.notices.extend(files.notices(work.edits))
    for action in work.actions:
        action()
    hooks = ways(repo)
    if missing := [stage for stage, way in hooks.items() if not way]:
        raise RefusedError([_manual_edit_refusal(repo, missing)])
    if with_github and github.lacks_source():
        work.notices.append(
            f"{github.WORKFLOW} needs a git URL of sdd-hooks that GitHub can reach: "
            "fill in SDD_HOOKS there, or install again with --github --repo URL"
        )
    step = commit_step(changed, "chore: set up sdd-hooks") or steps.STATUS
    return Outcome(hooks, changed, proposal, work.notices, step)


def ways(repo: Repo) -> dict[str, str | None]:
    """Return the way in which git reaches us at each stage, or None where it does not."""
    routes = {stage: hook_detection.find_route(repo, stage) for stage in STAGES}
    return {stage: route.way if route else None for stage, route in routes.items()}


def commit_step(paths: list[str], subject: str) -> Step | None:
    """Return the command that commits these files and no others."""
    if not paths:
        return None
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--")
    real = [os.path.relpath(os.path.realpath(path)) for path in paths]
    if not (known := sorted(set(git.fields("--literal-pathspecs", *listing, *real)))):
        return None
    words = ["git", "commit", "-m", subject, "-m", "Git now checks scope, tests and reviews."]
    if not all(path in SET_UP for path in known):
        words += ["-m", "Sdd-No-Task: setting up the hooks"]
    named = steps.pathspecs(known)
    return shell("git", "add", *named).then(shell(*words, *named))


def _plan_hooks(repo: Repo, work: _Work, source: Source | None, plain: bool) -> None:
    """Add to `work` what makes git call us at each stage: through a hook manager, or directly."""
    if scripts.uses_husky(repo) and not os.path.isdir(repo.hooks_dir):
        problem = "core.hooksPath names husky's folder, but husky is not set up in this worktree"
        raise RefusedError(
            [Refusal("hook-missing", problem, (shell("npx", "husky").then(steps.INSTALL),))]
        )
    live = ways(repo)
    missing = [stage for stage in STAGES if not live[stage]]
    if owned := [stage for stage in STAGES if lefthook.owns(repo, stage)]:
        # Even if asked for plain hooks: lefthook takes its hook files back whenever it syncs.
        joined = [stage for stage in missing if stage in owned and _join_lefthook(work, stage)]
        missing = [stage for stage in missing if stage not in joined]
    elif missing and not plain and _can_use_manager(repo, live):
        missing = _join_manager(repo, work, find_manager(repo), source, missing)
    _plan_plain_hooks(repo, work, live, missing)


def _can_use_manager(repo: Repo, live: dict[str, str | None]) -> bool:
    """Return whether pre-commit or prek can install here, and no plain hook calls us already."""
    if not _hooks_are_in_git_dir(repo) or "core.hookspath" in repo.config:
        return False
    return not any(
        way in ("native", "script") or native.is_ours(os.path.join(repo.hooks_dir, stage))
        for stage, way in live.items()
    )


def _hooks_are_in_git_dir(repo: Repo) -> bool:
    return files.is_within(repo.hooks_dir, repo.common_dir)


def _plan_plain_hooks(
    repo: Repo, work: _Work, live: dict[str, str | None], missing: list[str]
) -> None:
    """Add to `work` a hook in the git directory, or lines in a shared script, for each stage."""
    if _hooks_are_in_git_dir(repo):
        for stage in STAGES:
            if stage in missing or live[stage] == "native":  # the program may have moved
                work.actions.append(partial(native.install, repo, stage))
        return
    for stage in missing:
        if scripts.can_edit(repo, stage):
            work.edits.update(scripts.install_edits(repo, stage))
            if not scripts.uses_husky(repo):
                path = scripts.script_path(repo, stage)
                work.actions.append(partial(files.make_executable, path))


def _join_lefthook(work: _Work, stage: str) -> bool:
    """Add to `work` our command for the stage, and return whether a configuration took it."""
    for path in lefthook.yaml_configs():
        with suppress(LayoutError):
            text = str(work.edits.get(path) or files.read(path) or "")
            if edited := lefthook.with_our_command(path, text, stage):
                work.edits[path] = edited
                return True
    return False


def _join_manager(
    repo: Repo, work: _Work, manager: Manager, source: Source | None, missing: list[str]
) -> list[str]:
    """Plan what pre-commit or prek can do, and return the stages that are left."""
    if not manager.command:
        work.notices.append("prek is not on the PATH, so these are plain git hooks")
        return missing
    path = manager.config
    text = files.read(path)
    if any(map(hook_config.is_ours, hook_config.hooks_in(hook_config.load(path, text or "")))):
        # An edit would have to be committed before any other commit could be made.
        stages = [stage for stage in missing if hook_detection.lists_us(path, stage)]
    else:
        try:
            work.edits[path] = hook_config.with_our_hooks(path, text, source, manager.hooks)
        except LayoutError:
            work.notices.append(f"{path} cannot be edited safely, so these are plain git hooks")
            return missing
        stages = missing
    work.actions.append(partial(manager.install, repo, stages))
    return [stage for stage in missing if stage not in stages]


def _manual_edit_refusal(repo: Repo, stages: list[str]) -> Refusal:
    """Return the refusal that tells the user what to add to hooks that we cannot edit."""
    own = os.path.join(repo.common_dir, "hooks")
    if not files.is_within(own, repo.common_dir):
        own += ".local"
    lines = "".join(
        f"\n    {shown(os.path.join(repo.hooks_dir, stage))}:\n      {scripts.line_to_add(stage)}"
        for stage in stages
    )
    inside = files.is_within(repo.hooks_dir, repo.root)
    why = "are not plain, executable shell scripts" if inside else "lie outside the repository"
    return Refusal(
        "hook-missing",
        f"the hooks that git runs here (see core.hooksPath) {why}, so they are yours to edit. "
        f"Have each be an executable script that runs this line, or the like:{lines}\n"
        "  Or give this repository hooks of its own, after which those no longer run in it:",
        (shell("git", "config", "core.hooksPath", own).then(steps.INSTALL),),
    )
