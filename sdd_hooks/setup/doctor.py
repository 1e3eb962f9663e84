"""`doctor`: everything that can keep the hooks from working, each fault with its fix."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import takewhile

from sdd_hooks.git import setup as git
from sdd_hooks.git.disk import state_path
from sdd_hooks.git.programs import own_folder
from sdd_hooks.git.refs import worktrees
from sdd_hooks.git.repo import JJ_RUNS_NO_HOOKS, Repo
from sdd_hooks.model import steps, text
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.policy import POLICY_FILE
from sdd_hooks.model.programs import PROGRAMS
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.shell_words import WRITE, Script, SimpleCommand, parse
from sdd_hooks.model.step import Blank, Step, sdd, shell
from sdd_hooks.model.text import listed, one_line, shown
from sdd_hooks.runners.environment import in_project, locate
from sdd_hooks.setup import agent_programs
from sdd_hooks.setup.editing import files
from sdd_hooks.setup.managers import find_routes, pre_commit, scripts
from sdd_hooks.setup.managers.changes import Route
from sdd_hooks.store import hook_detection
from sdd_hooks.store.ledger import read_ledger
from sdd_hooks.store.policy import read_policy

_TIME_LIMIT = 600  # seconds: pre-commit may first have to build our environment
_OLDEST_GIT = (2, 39)
# After one of these, what the shell finds can only be known by running it.
_CHANGES_LOOKUP = re.compile(r"cd|pushd|\.|source|export|eval|for|case|PATH=.*|.*[$`~*].*")


class Diagnosis(NamedTuple):
    name: str
    ok: bool
    message: str
    next: tuple[Step, ...] = ()


def examine(repo: Repo) -> list[Diagnosis]:
    """Run every test of the set-up, and return one finding for each."""
    routes = find_routes(repo)
    tests: dict[str, Callable[[], str]] = {
        "git": _check_git_version,
        "identity": partial(_check_identity, repo),
        "history": partial(_check_history, repo),
        "policy": _check_policy,
        "ledger": partial(_check_ledger, repo),
        **{stage: partial(_check_hook, repo, routes, stage) for stage in hook_detection.STAGES},
    }
    if "core.hookspath" in repo.config and worktrees()[1:]:
        tests["worktrees"] = partial(_check_worktrees, repo)
    if hook_detection.lacks_lfs_hook(repo):
        tests["lfs"] = partial(_check_lfs, routes.get("pre-push"))
    tests |= {each.hook: partial(agent_programs.check, each) for each in agent_programs.set_up()}
    for each in (each for each in PROGRAMS if os.environ.get(each.session)):
        tests["session"] = partial(agent_programs.check_session, repo, each)
    if os.path.isdir(".jj"):
        tests["jj"] = _check_jj
    findings = [_finding(name, test) for name, test in tests.items()]
    if all(finding.ok for finding in findings if finding.name == "policy"):
        checks = read_policy().checks.items()
        findings += [
            _finding(f"checks.{name}", partial(_check_command, line)) for name, line in checks
        ]
    return findings


def _finding(name: str, test: Callable[[], str]) -> Diagnosis:
    """Run a test, which returns what it found or raises CannotRunError for a fault."""
    try:
        return Diagnosis(name, True, test())
    except CannotRunError as error:
        return Diagnosis(name, False, str(error), error.refusals[0].next)


def _check_git_version() -> str:
    version = git.version()
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        raise CannotRunError(
            f"git {version} is too old: install 2.39 or later", shell("git", "version")
        )
    return version


def _check_identity(repo: Repo) -> str:
    """Return the user's address. Git can guess one, but we name actors by `user.email`."""
    email = repo.config.get("user.email") or os.environ.get("GIT_AUTHOR_EMAIL")
    if not email or not git.can_name_a_committer():
        raise CannotRunError(
            "git does not know who you are",
            shell("git", "config", "user.name", Blank("your name")).then(
                shell("git", "config", "user.email", Blank("your address"))
            ),
        )
    return email


def _check_history(repo: Repo) -> str:
    if repo.shallow:
        raise CannotRunError(
            "this clone is shallow, so tasks go missing", shell("git", "fetch", "--unshallow")
        )
    return "complete"


def _check_policy() -> str:
    try:
        read_policy()
    except (CannotRunError, OSError) as error:
        raise CannotRunError(str(error), steps.edit(POLICY_FILE)) from error
    return f"{POLICY_FILE} is valid" if os.path.exists(POLICY_FILE) else "the defaults"


def _check_ledger(repo: Repo) -> str:
    read_ledger(repo)
    return "readable"


def _check_hook(repo: Repo, routes: dict[str, Route], stage: str) -> str:
    """Have git run the stage's hook, and return the way in which it reached us."""
    if problem := scripts.why_husky_is_off(repo):
        raise CannotRunError(problem, scripts.SET_UP_HUSKY)
    is_in_use = routes or os.path.isdir(state_path(repo.git_dir))
    if not (route := routes.get(stage) or (_possible_route(repo, stage) if is_in_use else None)):
        raise CannotRunError(_why_not_live(repo, stage), steps.INSTALL)
    ways = [steps.INSTALL, *([] if route.way == "native" else [steps.edit(route.file)])]
    if route.flaw:
        raise CannotRunError(route.flaw, *ways)
    if not (problem := _probe(repo, stage, route)):
        return f"fires ({route.way})"
    switches = ("SKIP", "PREK_SKIP", "HUSKY", "LEFTHOOK", "LEFTHOOK_EXCLUDE")
    unset = [shell("unset", name) for name in switches if os.environ.get(name)]
    raise CannotRunError(f"git ran the hook ({route.way}), but {problem}", *unset, *ways)


def _possible_route(repo: Repo, stage: str) -> Route | None:
    """Return a script of the user's that may call us unseen."""
    hooks = hook_detection.hooks_at(repo, stage)
    own = (hook for hook in hooks if hook.file and not hook_detection.manager_of(hook.code))
    return next((Route("script", hook.file) for hook in own), None)


def _probe(repo: Repo, stage: str, route: Route) -> str:
    """Run the stage's hook. Return what went wrong, or nothing if it reached us.

    Ours only appends its stage to the file that `SDD_PROBE` names. The user's own are skipped,
    unless we are reached through them.
    """
    skipped = filter(None, [os.environ.get("SKIP"), *pre_commit.ids_to_skip(repo, stage, route)])
    others = hook_detection.config_hooks(repo, stage).keys() - {route.config_hook}
    settings = [f"hook.{name}.enabled=false" for name in others]
    with tempfile.TemporaryDirectory() as scratch:
        if route.config_hook or route.stand_in:
            settings.append(f"core.hooksPath={scratch}")
        if route.stand_in and not route.config_hook:
            files.write(f"{scratch}/{stage}", route.stand_in)
        env = {"SDD_PROBE": (log := f"{scratch}/log"), "SKIP": ",".join(skipped)}
        try:
            said = one_line(git.rehearse_hook(repo, stage, scratch, settings, env, _TIME_LIMIT))
        except TimeoutError:
            return f"it was still running after {_TIME_LIMIT} seconds"
        heard = text.read_text(log).split()
    if stage not in heard:
        return f"it never called us: {said[-500:]}" if said else "it never called us"
    return "it did not pass on the refs that git gave it" if "no-refs" in heard else ""


def _check_lfs(route: Route | None) -> str:
    """Fail unless our pre-push hook can upload the large files, as no other does."""
    problem = "Git LFS has no pre-push hook here, so a push uploads no large file"
    if not route or route.flaw:
        raise CannotRunError(problem, steps.INSTALL)
    if not (shutil.which("git-lfs") or shutil.which("git-lfs", path=own_folder())):
        cause = "a push has large files to upload, and git-lfs is not found: install it"
        raise CannotRunError(cause, shell("git", "lfs", "version"))
    return "our pre-push hook has it upload large files"


def _check_worktrees(repo: Repo) -> str:
    """Fail for a worktree that lacks the folder of hooks, as a new one lacks husky's."""
    hooks = os.path.expanduser(repo.config["core.hookspath"])
    others = [folder for folder, _ in worktrees() if folder != repo.root and os.path.isdir(folder)]
    if bare := [folder for folder in others if not os.path.isdir(os.path.join(folder, hooks))]:
        mend = scripts.SET_UP_HUSKY if scripts.uses_husky(repo) else steps.INSTALL
        problem = f"git runs no hooks in {listed(bare)}, where {shown(hooks)} does not exist"
        raise CannotRunError(problem, *(shell("cd", folder).then(mend) for folder in bare))
    return f"each has {shown(hooks)}"


def _check_jj() -> str:
    raise CannotRunError(f"{JJ_RUNS_NO_HOOKS}: commit and push with git here", sdd("verify"))


def _why_not_live(repo: Repo, stage: str) -> str:
    path = f"{repo.hooks_dir}/{stage}"
    if not os.path.exists(path):
        problem = "does not exist"
    else:
        problem = "does not call sdd-hooks" if os.access(path, os.X_OK) else "is not executable"
    redirected = " (core.hooksPath is set)" if "core.hookspath" in repo.config else ""
    return f"{shown(path)} {problem}{redirected}"


def _check_command(line: str) -> str:
    """Return a check's command line, if the shell finds every program in it."""
    try:
        words = takewhile(lambda word: not _CHANGES_LOOKUP.fullmatch(word), _programs(parse(line)))
    except ValueError as error:
        raise CannotRunError(f"{line!r} is no command: {error}", steps.edit(POLICY_FILE)) from error
    for program in (word for word in words if "=" not in word):
        lookup = [locate("sh", os.environ), "-c", 'command -v -- "$1"', "sh", program]
        if subprocess.run(lookup, capture_output=True, env=in_project(os.environ, ".")).returncode:
            problem = f"{shown(program)} is not found: install it, or correct the check"
            raise CannotRunError(problem, steps.edit(POLICY_FILE))
    return one_line(line)


def _programs(script: Script) -> Iterator[str]:
    """Yield the first word of each command, and the variables that are set for it."""
    for each in script:
        if not isinstance(each, SimpleCommand):
            yield from _programs(each)
            continue
        for word in each.words if each.words[:1] != [WRITE] else ():
            yield word
            if "=" not in word:
                break
