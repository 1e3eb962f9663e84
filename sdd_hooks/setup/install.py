"""`install`: have git call us at every stage, in the way that the repository already uses."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sdd_hooks.git import process
from sdd_hooks.git.disk import relative, state_path
from sdd_hooks.git.entry import enter
from sdd_hooks.git.repo import JJ_RUNS_NO_HOOKS, Repo
from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.file_kinds import SET_UP
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.programs import Program
from sdd_hooks.model.step import Step, shell
from sdd_hooks.model.text import shown
from sdd_hooks.runners.detection import propose
from sdd_hooks.setup import agent_programs, github, scripts, shared_call
from sdd_hooks.setup.editing import files
from sdd_hooks.setup.hook_changes import HookChanges
from sdd_hooks.setup.new_policy import new_policy
from sdd_hooks.setup.routes import find_route
from sdd_hooks.setup.scripts import SET_UP_HUSKY
from sdd_hooks.setup.source import Source
from sdd_hooks.store.hook_detection import ALIAS, STAGES


class Outcome(NamedTuple):
    hooks: dict[str, str | None]  # the way in which git reaches us at each stage
    files: list[str]  # changed in the working tree
    checks: dict[str, str]
    notices: list[str]
    next: Step | None


def install(
    repo: Repo, source: Source | None, *, plain: bool, with_github: bool, agents: Sequence[Program]
) -> Outcome:
    """Set up the hooks and the extras that were asked for, and return what changed."""
    if problem := scripts.why_husky_is_off(repo):
        raise RefusedError([Refusal("hook-missing", problem, (SET_UP_HUSKY.then(steps.INSTALL),))])
    work = HookChanges(repo, source, plain=plain)
    if with_github:
        work.edits.update(github.install_edits(source))
    work.edits.update(agent_programs.install_edits(agents))
    # A repair may come in mid-task, where a new file would be out of scope.
    is_repair = any(ways(repo).values()) or os.path.exists(state_path(repo.git_dir))
    proposal = {} if os.path.lexists(POLICY_FILE) else propose()
    if proposal and not is_repair:
        work.edits[POLICY_FILE] = new_policy(proposal)
    files.check_writable(repo, work.edits)

    process.run("config", "--replace-all", ALIAS, shared_call.alias())
    changed = files.apply(work.edits)
    work.notices.extend(files.notices(work.edits))
    for action in work.actions:
        action()
    hooks = ways(repo := enter())  # prek may have put its hooks in git's config
    if missing := [stage for stage, way in hooks.items() if not way]:
        raise RefusedError([_manual_edit_refusal(repo, missing)])
    routes = filter(None, (find_route(repo, stage) for stage in STAGES))
    work.notices.extend(f"{route.file}: {route.flaw}" for route in routes if route.flaw)
    if with_github:
        work.notices.extend(github.notices(source))
    work.notices.extend(filter(None, (agent_programs.hooks_of(each).notice for each in agents)))
    if os.path.isdir(".jj"):
        work.notices.append(JJ_RUNS_NO_HOOKS)
    step = commit_step(changed, "chore: set up sdd-hooks") or steps.STATUS
    return Outcome(hooks, changed, proposal, work.notices, step)


def ways(repo: Repo) -> dict[str, str | None]:
    """Return the way in which git reaches us at each stage, or None where it does not."""
    routes = {stage: find_route(repo, stage) for stage in STAGES}
    return {stage: route.way if route else None for stage, route in routes.items()}


def commit_step(paths: list[str], subject: str) -> Step | None:
    """Return the command that commits these files and no others."""
    if not paths:
        return None
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--")
    real = [relative(os.path.realpath(path)) for path in paths]
    if not (known := sorted(set(process.fields("--literal-pathspecs", *listing, *real)))):
        return None
    words = ["git", "commit", "-m", subject, "-m", "Git now checks scope, tests and reviews."]
    if not all(path in SET_UP for path in known):
        words += ["-m", "Sdd-No-Task: setting up the hooks"]
    named = steps.pathspecs(known)
    return shell("git", "add", *named).then(shell(*words, *named))


def _manual_edit_refusal(repo: Repo, stages: list[str]) -> Refusal:
    """Return the refusal that tells the user what to add to hooks that we cannot edit."""
    own = f"{repo.common_dir}/hooks"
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
