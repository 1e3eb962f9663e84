"""`install` and `uninstall`: have git call us, in the way that the repository already uses."""

import os
from collections.abc import Sequence
from pathlib import Path

import tomli_w

from sdd_hooks.git import setup as git
from sdd_hooks.git.disk import relative, state_path
from sdd_hooks.git.entry import enter
from sdd_hooks.git.refs import set_setting
from sdd_hooks.git.repo import JJ_RUNS_NO_HOOKS, Repo
from sdd_hooks.git.worktree import changed_in
from sdd_hooks.model import steps
from sdd_hooks.model.errors import Refusal, RefusedError
from sdd_hooks.model.file_kinds import CONFIGURATION_PLACES, is_set_up
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.programs import Program
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.step import Step, sdd, shell
from sdd_hooks.model.text import shown
from sdd_hooks.rules.ownership import hook_missing
from sdd_hooks.runners.detection import propose
from sdd_hooks.setup import agent_programs, github
from sdd_hooks.setup.editing import files, toml_text
from sdd_hooks.setup.managers import MANAGERS, find_routes, scripts
from sdd_hooks.setup.managers.changes import Changes
from sdd_hooks.setup.source import GitSource, alias
from sdd_hooks.store.hook_detection import ALIAS, STAGES, lacks_lfs_hook
from sdd_hooks.store.policy import read_policy

DURING_PLAN = 'require_task = "during-plan"'
_NO_LFS_HOOK = "a push uploads no large file until Git LFS has its hook: run `git lfs update`"
_FOR_A_TEAM = {"reviews": "before-merge", "require_task": "during-plan"}


class SetupResult(NamedTuple):
    hooks: dict[str, str | None]  # the way in which git reaches us at each stage
    files: list[str]  # changed in the working tree
    checks: dict[str, str]
    notices: list[str]
    next: Step | None


def install(
    repo: Repo,
    source: GitSource | None,
    *,
    plain: bool,
    with_github: bool,
    for_a_team: bool,
    agents: Sequence[Program],
) -> SetupResult:
    """Set up the hooks and the extras that were asked for, and return what changed."""
    if problem := scripts.why_husky_is_off(repo):
        mend = scripts.SET_UP_HUSKY.then(steps.INSTALL)
        raise RefusedError([hook_missing(problem).with_ways(mend)])
    changes = Changes(repo, find_routes(repo), source, plain=plain)
    for manager in MANAGERS:
        manager.join(changes)
    changes.edits |= github.install_edits(source) if with_github else {}
    changes.edits |= agent_programs.install_edits(agents)
    # A repair may come in mid-task, where a new file would be out of scope.
    is_repair = changes.routes or os.path.exists(state_path(repo.git_dir))
    proposal = {} if os.path.lexists(POLICY_FILE) else propose()
    if proposal and not is_repair:
        changes.edits[POLICY_FILE] = _new_policy(proposal, for_a_team)
    if for_a_team:
        read_policy()  # one that is faulty is not edited
        policy = toml_text.with_settings(changes.text(POLICY_FILE) or "", _FOR_A_TEAM)
        changes.edits[POLICY_FILE] = policy
    files.check_writable(repo, changes.edits)

    set_setting(ALIAS, alias())
    changed, notices = changes.apply(), changes.notices
    routes = find_routes(repo := enter())  # prek may have put its hooks in git's config
    if missing := [stage for stage in STAGES if stage not in routes]:
        raise RefusedError([_manual_edit_refusal(repo, missing)])
    notices += (f"{route.file}: {route.flaw}" for route in routes.values() if route.flaw)
    if plain and (way := routes["commit-msg"].way) in ("pre-commit", "prek"):
        notices.append(f"{way} runs our hooks already. For plain ones, `uninstall` first")
    notices += github.notices(source) if with_github else ()
    notices += filter(None, (agent_programs.hooks_of(each).notice for each in agents))
    if os.path.isdir(".jj"):
        notices.append(JJ_RUNS_NO_HOOKS)
    hooks: dict[str, str | None] = {stage: route.way for stage, route in routes.items()}
    # An earlier run's files, or a configuration that was written by hand, go in with these.
    to_commit = changed and [*changed, *filter(_is_about_us, changed_in(*CONFIGURATION_PLACES))]
    return SetupResult(hooks, changed, proposal, notices, _commit_step(to_commit) or steps.STATUS)


def _is_about_us(path: str) -> bool:
    return "sdd-" in path or (os.path.isfile(path) and b"sdd-" in Path(path).read_bytes())


def _commit_step(paths: list[str]) -> Step | None:
    """Return the command that commits these files and no others."""
    known = paths and git.addable(relative(os.path.realpath(path)) for path in paths)
    if not known:
        return None
    subject, body = "chore: set up sdd-hooks", "Git now checks scope, tests and reviews."
    words = ["git", "commit", "-m", subject, "-m", body]
    if not all(is_set_up(path) for path in known):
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
    return hook_missing(
        f"the hooks that git runs here (see core.hooksPath) {why}, so they are yours to edit. "
        f"Have each be an executable script that runs this line, or the like:{lines}\n"
        "  Or give this repository hooks of its own, after which those no longer run in it:"
    ).with_ways(shell("git", "config", "core.hooksPath", own).then(steps.INSTALL))


def as_toml(checks: dict[str, str]) -> str:
    """Return the checks as the policy's `[checks]` table."""
    return tomli_w.dumps({"checks": checks})


def _new_policy(checks: dict[str, str], for_a_team: bool) -> str:
    """Return a policy that is all comments, so that installing alone changes no default."""
    lines = ["Uncomment the checks that every commit must have passed.", as_toml(checks)]
    if not for_a_team:
        lead = "Uncomment this if commits should need a task only while a plan is under way."
        lines[:0] = [lead, DURING_PLAN, ""]
    return "".join(f"# {line}".rstrip() + "\n" for line in "\n".join(lines).splitlines())


def uninstall(repo: Repo) -> SetupResult:
    """Remove our hooks and our edits, and return what changed. Ordinary commits work at once."""
    changes, had_pre_push = Changes(repo, {}, None), "pre-push" in find_routes(repo)
    edits = agent_programs.uninstall_edits() | github.uninstall_edits()
    changes.edits = {path: text for path, text in edits.items() if files.is_within(path, repo.root)}
    for manager in MANAGERS:
        manager.leave(changes)
    changed = changes.apply()
    _remove_alias()
    if had_pre_push and lacks_lfs_hook(enter()):  # ours kept it out, and did its job
        git.add_lfs_hooks()
        if lacks_lfs_hook(enter()):
            changes.notices.append(_NO_LFS_HOOK)
    return SetupResult(dict.fromkeys(STAGES), changed, {}, changes.notices, None)


def _remove_alias() -> None:
    """Remove the git alias. Refuse if a file that we cannot edit still needs it to call us."""
    before = git.local_setting(ALIAS)
    git.set_local_setting(ALIAS, ())
    routes = find_routes(enter())  # git's config has changed
    if not (callers := sorted({route.file for route in routes.values()})):
        return
    git.set_local_setting(ALIAS, before)
    raise RefusedError(
        Refusal(
            "hook-remains",
            f"{shown(path)} still calls sdd-hooks, in lines that only you can safely remove",
            (steps.edit(path).then(sdd("uninstall")),),
        )
        for path in callers
    )
