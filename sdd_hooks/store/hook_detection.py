"""Whether git will call us, read from the hook files and the hook managers' configuration.

The pre-commit hook asks on every commit, so this reads text and imports no parser.
"""

import os
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from sdd_hooks.model.policy import PRE_COMMIT_CONFIG
from sdd_hooks.store import git
from sdd_hooks.store.repo import Repo

HOOK_IDS = {"pre-commit": "sdd-scope", "commit-msg": "sdd-report", "pre-push": "sdd-verify"}
STAGES = tuple(HOOK_IDS)
ALIAS = "alias.sdd-hooks"  # lets shared files call this clone's installation as `git sdd-hooks`
SIGNATURE = "Written by sdd-hooks"
LEFTHOOK_CONFIGS = tuple(
    f"{name}{local}.{extension}"
    for local in ("", "-local")
    for name in ("lefthook", ".lefthook", ".config/lefthook")
    for extension in ("yml", "yaml", "toml", "json", "jsonc")
)
_PREK_CONFIGS = ("prek.toml", PRE_COMMIT_CONFIG, ".pre-commit-config.yml")
_OLD_STAGE_NAMES = {"commit": "pre-commit", "push": "pre-push"}
_MAX_BYTES = 1_000_000


class Route(NamedTuple):
    """How git reaches us at one stage."""

    way: str  # native, script, husky, pre-commit, prek or lefthook
    file: str  # the script or configuration that names us
    config_hook: str | None = None  # the hook in git's config that leads there, if any


def is_live(repo: Repo, stage: str) -> bool:
    """Return whether git will call us at this stage."""
    return find_route(repo, stage) is not None


def dead_commit_hooks(repo: Repo) -> list[str]:
    return [stage for stage in ("pre-commit", "commit-msg") if not is_live(repo, stage)]


def find_route(repo: Repo, stage: str) -> Route | None:
    """Return how git reaches us at this stage, or None if it does not."""
    path = os.path.join(repo.hooks_dir, stage)
    if os.access(path, os.X_OK) and (route := _route_from_file(repo, stage, path, set())):
        return route
    for name, command in config_hooks(stage).items():
        if route := _route_from_code(repo, stage, command, "git's config", set()):
            return route._replace(config_hook=name)
    return None


def config_hooks(stage: str) -> dict[str, str]:
    """Return the commands that git's config runs at this stage, by name."""
    entries = git.ask("config", "-z", "--get-regexp", r"^hook\..*\.command$")
    if not entries:
        return {}
    # Older gits ignore such hooks, and have no `hook list`.
    active = git.Call("hook", "list", stage).finish(1, 129)[1].split("\n")
    pairs = (entry.partition("\n") for entry in entries.split("\0")[:-1])
    named = {key[len("hook.") : -len(".command")]: command for key, _, command in pairs}
    return {name: command for name, command in named.items() if name in active}


def read_text(path: str) -> str:
    """Return the file's text, or nothing if git or a hook manager could not read it either."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_BYTES)
    except OSError:
        return ""


def manager_of(code: str) -> str | None:
    """Return the name of the hook manager that this hook starts, if any."""
    if "hook-impl" in code:
        return "prek" if re.search(r"\bprek\b", code) else "pre-commit"
    return "lefthook" if re.search(r"lefthook\S* run\b", code) else None


def config_of(manager: str, code: str) -> str:
    """Return the configuration that pre-commit or prek reads when this hook starts it."""
    if found := re.search(r"""'--config=[^']*'|--config[= ]('[^']*'|"[^"]*"|[^\s)'"]+)""", code):
        return shlex.split(found[0])[-1].removeprefix("--config=")
    choices = _PREK_CONFIGS if manager == "prek" else ()
    return next(filter(os.path.exists, choices), PRE_COMMIT_CONFIG)


def calls_us(code: str, stage: str) -> bool:
    """Return whether the code runs our hook for this stage."""
    return bool(re.search(rf"(?i:sdd)\S*[\s,'\"]+hook[\s,'\"]+{stage}(?![\w-])", code))


def lists_us(config: str, stage: str) -> bool:
    """Return whether a configuration of pre-commit's or prek's runs our hook at this stage."""
    text = _without_comments(read_text(config))
    our_id = rf"\bid['\"]?\s*[:=]\s*['\"]?{HOOK_IDS[stage]}(?![\w-])"
    for start in re.finditer(r"(?<![\w-])id['\"]?\s*[:=]", text):
        hook = _item_around(text, start.start())
        local = re.search(r"\bentry['\"]?\s*[:=]", hook)
        if re.search(our_id, hook) or calls_us(re.sub(r"\bargs\W+|\s-\s", " ", hook), stage):
            # Our own definitions name their stages; a local hook falls back on the default.
            stages = _words_of_list("stages", hook) or (
                local and _words_of_list("default_stages", text)
            )
            if not stages or stage in (_OLD_STAGE_NAMES.get(name, name) for name in stages):
                return True
    return False


def _route_from_file(repo: Repo, stage: str, path: str, seen: set[str]) -> Route | None:
    """Return the route from this hook file to us, if any. `seen` guards against loops."""
    if path in seen:
        return None
    seen.add(path)
    if "\0" in (text := read_text(path)):
        return None
    if re.search(r'^\. "\$\(dirname "\$0"\)/h"|^\. "\$\{0%/\*\}/h"', text, re.M):
        script = os.path.join(os.path.dirname(os.path.dirname(path)), stage)
        route = _route_from_file(repo, stage, script, seen)
        return route._replace(way="husky") if route and route.way == "script" else route
    if SIGNATURE in text and calls_us(text, stage):
        return Route("native", path)
    code = re.sub(r'\$\(basename (-- )?"?\$0"?\)|\$\{0##\*/\}', stage, _reachable_code(text))
    return _route_from_code(repo, stage, code, path, seen)


def _route_from_code(repo: Repo, stage: str, code: str, path: str, seen: set[str]) -> Route | None:
    """Return the route to us from the shell code at `path`: direct, by a manager or a script."""
    if calls_us(code, stage) and (ALIAS not in code or git.ask("config", "--get", ALIAS)):
        return Route("script", path)
    manager = manager_of(code)
    if manager == "lefthook":
        config = next((name for name in LEFTHOOK_CONFIGS if _lefthook_runs_us(name, stage)), None)
        return Route(manager, config) if config else None
    if manager:
        config = config_of(manager, code)
        ours = re.search(rf"--hook-type[= ]{stage}\b", code) and lists_us(config, stage)
        if ours and not re.search(rf"--skip[= ]{HOOK_IDS[stage]}\b", code):
            return Route(manager, config)
        legacy = f"{path}.legacy"
        return _route_from_file(repo, stage, legacy, seen) if os.access(legacy, os.X_OK) else None
    for run in re.finditer(r"\b(pre[-_]commit|prek) run\b.*", code):
        named = re.search(r"--(?:hook-)?stage[= ]([\w-]+)", run[0])
        manager = run[1].replace("_", "-")
        config = config_of(manager, run[0])
        if (named[1] if named else "pre-commit") == stage and lists_us(config, stage):
            return Route(manager, config)
    scripts = _called_scripts(repo, stage, code, path)
    routes = (_route_from_file(repo, stage, script, seen) for script in scripts)
    return next(filter(None, routes), None)


def _called_scripts(repo: Repo, stage: str, code: str, path: str) -> Iterator[str]:
    """Yield the paths of the other scripts that this one runs."""
    for pattern, value in (
        (r"\$\(dirname (-- )?\$0\)|\$\{0%/\*\}", "\0here"),
        (r"\$\{0\}|\$0", "\0self"),
        (r"\$\(git rev-parse --show-toplevel\)", "."),
        (r"\$\(git rev-parse --git-(common-)?dir\)", "\0git"),
    ):
        code = re.sub(pattern, value, code.replace('"', ""))
    places = {"\0here": os.path.dirname(path), "\0self": path, "\0git": repo.common_dir}
    for word in re.findall(r"[^\s;&|()<>='`]*[/\0][^\s;&|()<>='`]*", code):
        for name, place in places.items():
            word = word.replace(name, place)
        word = os.path.normpath(word.removesuffix("/*").replace("\0", ""))
        if word.endswith(f"{stage}.d") and os.path.isdir(word):
            files = (os.path.join(word, name) for name in os.listdir(word))
            yield from (file for file in files if os.access(file, os.X_OK))
        elif os.path.isfile(word) and (os.access(word, os.X_OK) or word.endswith(".sh")):
            yield word


def _reachable_code(script: str) -> str:
    """Return the lines that can run a command: none that only prints, none past an `exit`."""
    lines, depth = [], 0
    for line in re.sub(r"\\\n|(?<=&&|\|\|)\s*\n", " ", _without_comments(script)).split("\n"):
        if "SDD_PROBE" not in line and not re.match(r"\s*(echo|printf)\b[^|;&]*$", line):
            lines.append(line)
        if depth <= 0 and re.match(r"exit\b|exec [^<>\d]", line):
            break
        depth += len(re.findall(r"(?:^|[;&|])\s*(?:if|case|do)\b|[{(]\s*$", line))
        depth -= len(re.findall(r"(?:^|;)\s*(?:fi|esac|done)\b|^\s*[})]", line))
    return "\n".join(lines)


def _without_comments(text: str) -> str:
    return re.sub(r"""("[^"\n]*"|'[^'\n]*')|(?<!\S)#.*""", lambda found: found[1] or "", text)


def _item_around(text: str, at: int) -> str:
    """Return the mapping that holds this key: in braces, a TOML table, or a block of YAML."""
    before, after = text[:at], text[at:]
    if re.search(r"[{,]\s*['\"]?$", before[-200:]) and before.rfind("{") > before.rfind("}"):
        return before[before.rfind("{") :] + after.partition("}")[0]
    if re.match(r"[^\n:=]*=", after):
        return before.rpartition("\n[")[2] + after.partition("\n[")[0]
    column = len(before.rpartition("\n")[2].rstrip("'\""))
    outer = re.compile(rf"^(?=[ ]{{0,{max(column - 1, 0)}}}\S)", re.M)
    return outer.split(before + "?")[-1][:-1] + outer.split("\t" + after)[0][1:]


def _words_of_list(key: str, text: str) -> list[str]:
    """Return the words in a key's list. An alias gives none, like an absent key."""
    found = re.search(
        rf"\b{key}['\"]?\s*[:=](?:\s*&\S+)?(\s*\[[^\]]*|(?:\s*\n\s*- +['\"]?[\w-]+['\"]?(?!\S))+)",
        text,
    )
    return re.findall(r"\w[\w-]*", found[1]) if found else []


def _lefthook_runs_us(config: str, stage: str) -> bool:
    text = _without_comments(read_text(config))
    if not config.endswith((".yml", ".yaml")):
        return calls_us(text, stage)
    section = re.search(rf"^['\"]?{stage}['\"]?:.*(?:\n(?!\S).*)*", text, re.M)
    if not section:
        return False
    runs = re.finditer(r"\brun:", section[0])
    jobs = [_item_around(section[0], run.start()) for run in runs]
    skipped = re.compile(r"\bskip: +true\b")
    settings = section[0]
    for job in jobs:
        settings = settings.replace(job, "\n")
    ours = (job for job in jobs if calls_us(job, stage) and not skipped.search(job))
    return any(ours) and not skipped.search(settings)
