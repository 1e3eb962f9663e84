"""What git runs at each stage, and what can be said of it without running it.

A script may reach us in more ways than we could read, so a hook counts as missing only when there
is nothing that could. Hooks ask this on every commit, so it imports no parser.
"""

import os
import re
import shlex

from sdd_hooks.git import programs
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.policy import PRE_COMMIT_CONFIG
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import read_text

HOOK_IDS = {"pre-commit": "sdd-scope", "commit-msg": "sdd-report", "pre-push": "sdd-verify"}
STAGES = tuple(HOOK_IDS)
COMMIT_STAGES = STAGES[:2]
ALIAS = "alias.sdd-hooks"  # lets shared files call this clone's installation as `git sdd-hooks`
SIGNATURE = "Written by sdd-hooks"
EARLIER_SUFFIX = ".before-sdd"  # of the folder for the hooks that ours have displaced
_PREK_CONFIGS = ("prek.toml", PRE_COMMIT_CONFIG, ".pre-commit-config.yml")
_HUSKYS_HOOK = r'(?m)^\. "(\$\(dirname "\$0"\)|\$\{0%/\*\})/h"'


class Hook(NamedTuple):
    """Something that git runs."""

    code: str  # without its comment lines
    file: str = ""
    name: str = ""  # in git's config, if it is set there


def hooks_at(repo: Repo, stage: str) -> list[Hook]:
    """Return what git runs at this stage, with the scripts that husky and pre-commit hand on to."""
    path = f"{repo.hooks_dir}/{stage}"
    hooks = [Hook(code := read_code(path) if _runs(path) else "", path)]
    if re.search(_HUSKYS_HOOK, code):
        hooks = [Hook(read_code(script := f"{os.path.dirname(repo.hooks_dir)}/{stage}"), script)]
    elif "hook-impl" in code and _runs(legacy := f"{path}.legacy"):
        hooks.insert(0, Hook(read_code(legacy), legacy))
    hooks += (Hook(command, name=name) for name, command in config_hooks(repo, stage).items())
    return [hook for hook in hooks if hook.code.strip()]


def is_missing(repo: Repo, stage: str) -> bool:
    """Return whether it is certain that git will not call us at this stage."""
    return all(_lists_only_others(hook, stage) for hook in hooks_at(repo, stage))


def dead_hooks(repo: Repo, stages: tuple[str, ...] = STAGES) -> list[str]:
    return [stage for stage in stages if is_missing(repo, stage)]


def is_left_to_commit_msg(repo: Repo) -> bool:
    """Return whether the pre-commit stage has nothing to add to the next.

    It is there to refuse before a message is typed in vain, and git says when it opens no editor.
    """
    stage = "commit-msg"
    skipped = os.environ.get("SKIP", "") + os.environ.get("PREK_SKIP", "")
    if os.environ.get("GIT_EDITOR") != ":" or HOOK_IDS[stage] in skipped:
        return False
    return any(
        calls_us(hook.code, stage) or HOOK_IDS[stage] in (_configuration(hook) or "")
        for hook in hooks_at(repo, stage)
    )


def lacks_lfs_hook(repo: Repo) -> bool:
    """Return whether Git LFS holds files here, and no hook of its own uploads them.

    It silently installs none where a file is in its place, as ours is.
    """
    storage = os.path.join(repo.common_dir, repo.config.get("lfs.storage", "lfs"), "objects")
    if not ("filter.lfs.clean" in repo.config and os.path.isdir(storage) and os.listdir(storage)):
        return False
    earlier = f"{os.path.realpath(repo.hooks_dir)}{EARLIER_SUFFIX}/pre-push"
    codes = [read_code(earlier) if _runs(earlier) else ""]
    # Nothing runs after a line that hands the process over to us.
    codes += (re.split(r"&& exec .* hook ", hook.code)[0] for hook in hooks_at(repo, "pre-push"))
    return not any("lfs pre-push" in code or manager_of(code) == "lefthook" for code in codes)


def config_hooks(repo: Repo, stage: str) -> dict[str, str]:
    """Return the commands that git's config runs at this stage, by name."""
    named = {
        key[len("hook.") : -len(".command")]: command
        for key, command in repo.config.items()
        if key.startswith("hook.") and key.endswith(".command")
    }
    # Older gits ignore such hooks, and have no `hook list`.
    active = programs.hooks_in_config(stage) if named else []
    return {name: command for name, command in named.items() if name in active}


def read_code(path: str) -> str:
    """Return the file's text without its comment lines."""
    return "\n".join(line for line in read_text(path).split("\n") if line.lstrip()[:1] != "#")


def manager_of(code: str) -> str | None:
    """Return the name of the hook manager that this hook starts, if any."""
    if "hook-impl" in code:
        return "prek" if "PREK=" in code or re.search(r"prek\S* hook-impl", code) else "pre-commit"
    return "lefthook" if re.search(r"lefthook\S* run\b", code) else None


def config_of(manager: str, code: str) -> str:
    """Return the configuration that pre-commit or prek reads when this hook starts it."""
    if found := re.search(r"""'--config=[^']*'|--config[= ]('[^']*'|"[^"]*"|[^\s)'"]+)""", code):
        return shlex.split(found[0])[-1].removeprefix("--config=")
    choices = _PREK_CONFIGS if manager == "prek" else ()
    return next(filter(os.path.exists, choices), PRE_COMMIT_CONFIG)


def calls_us(code: str, stage: str) -> bool:
    """Return whether the code names our hook for this stage, or for one that a variable holds."""
    return bool(re.search(rf"(?i:sdd)\S*[\s\\,'\"]+hook[\s\\,'\"]+({stage}(?![\w-])|[$`])", code))


def _runs(path: str) -> bool:
    return os.access(path, os.X_OK)


def _configuration(hook: Hook) -> str | None:
    """Return the text of the configuration, if this hook is pre-commit's or prek's own."""
    if "hook-impl" not in hook.code:
        return None
    return read_code(config_of(manager_of(hook.code) or "", hook.code))


def _lists_only_others(hook: Hook, stage: str) -> bool:
    """Return whether the hook starts a configuration without us, and with no command of its own."""
    text = _configuration(hook)
    return text is not None and HOOK_IDS[stage] not in text and "entry" not in text
