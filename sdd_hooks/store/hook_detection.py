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
    return find_route(repo, stage) is not None


def find_route(repo: Repo, stage: str) -> Route | None:
    path = os.path.join(repo.hooks_dir, stage)
    if os.access(path, os.X_OK) and (route := _through_file(repo, stage, path, set())):
        return route
    for name, command in config_hooks(stage).items():
        if route := _through_code(repo, stage, command, "git's config", set()):
            return route._replace(config_hook=name)
    return None


def config_hooks(stage: str) -> dict[str, str]:
    """The commands that git's config runs at this stage, by name."""
    entries = git.ask("config", "-z", "--get-regexp", r"^hook\..*\.command$")
    if not entries:
        return {}
    # Older gits ignore such hooks, and have no `hook list`.
    active = git.Call("hook", "list", stage).finish(1, 129)[1].split("\n")
    pairs = (entry.partition("\n") for entry in entries.split("\0")[:-1])
    named = {key[len("hook.") : -len(".command")]: command for key, _, command in pairs}
    return {name: command for name, command in named.items() if name in active}


def read_text(path: str) -> str:
    """The file's text, or nothing if git or a hook manager could not read it either."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(_MAX_BYTES)
    except OSError:
        return ""


def manager_of(code: str) -> str | None:
    """The hook manager that this hook starts."""
    if "hook-impl" in code:
        return "prek" if re.search(r"\bprek\b", code) else "pre-commit"
    return "lefthook" if re.search(r"lefthook\S* run\b", code) else None


def config_of(manager: str, code: str) -> str:
    """The configuration that pre-commit or prek reads when this hook starts it."""
    if found := re.search(r"""'--config=[^']*'|--config[= ]('[^']*'|"[^"]*"|[^\s)'"]+)""", code):
        return shlex.split(found[0])[-1].removeprefix("--config=")
    choices = _PREK_CONFIGS if manager == "prek" else ()
    return next(filter(os.path.exists, choices), PRE_COMMIT_CONFIG)


def calls_us(code: str, stage: str) -> bool:
    return bool(re.search(rf"(?i:sdd)\S*[\s,'\"]+hook[\s,'\"]+{stage}(?![\w-])", code))


def lists_us(config: str, stage: str) -> bool:
    """Whether a configuration of pre-commit's or prek's runs our hook at this stage."""
    text = _without_comments(read_text(config))
    our_id = rf"\bid['\"]?\s*[:=]\s*['\"]?{HOOK_IDS[stage]}(?![\w-])"
    for start in re.finditer(r"(?<![\w-])id['\"]?\s*[:=]", text):
        hook = _item_around(text, start.start())
        local = re.search(r"\bentry['\"]?\s*[:=]", hook)
        if re.search(our_id, hook) or calls_us(re.sub(r"\bargs\W+|\s-\s", " ", hook), stage):
            # Our own definitions name their stages; a local hook falls back on the default.
            stages = _list("stages", hook) or (local and _list("default_stages", text))
            if not stages or stage in (_OLD_STAGE_NAMES.get(name, name) for name in stages):
                return True
    return False


def _through_file(repo: Repo, stage: str, path: str, seen: set[str]) -> Route | None:
    if path in seen:
        return None
    seen.add(path)
    if "\0" in (text := read_text(path)):
        return None
    if re.search(r'^\. "\$\(dirname "\$0"\)/h"|^\. "\$\{0%/\*\}/h"', text, re.M):
        script = os.path.join(os.path.dirname(os.path.dirname(path)), stage)
        route = _through_file(repo, stage, script, seen)
        return route._replace(way="husky") if route and route.way == "script" else route
    if SIGNATURE in text and calls_us(text, stage):
        return Route("native", path)
    code = re.sub(r'\$\(basename (-- )?"?\$0"?\)|\$\{0##\*/\}', stage, _reachable(text))
    return _through_code(repo, stage, code, path, seen)


def _through_code(repo: Repo, stage: str, code: str, path: str, seen: set[str]) -> Route | None:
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
        return _through_file(repo, stage, legacy, seen) if os.access(legacy, os.X_OK) else None
    for run in re.finditer(r"\b(pre[-_]commit|prek) run\b.*", code):
        named = re.search(r"--(?:hook-)?stage[= ]([\w-]+)", run[0])
        manager = run[1].replace("_", "-")
        config = config_of(manager, run[0])
        if (named[1] if named else "pre-commit") == stage and lists_us(config, stage):
            return Route(manager, config)
    routes = (_through_file(repo, stage, file, seen) for file in _scripts(repo, stage, code, path))
    return next(filter(None, routes), None)


def _scripts(repo: Repo, stage: str, code: str, path: str) -> Iterator[str]:
    """The other scripts that this one hands over to."""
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


def _reachable(script: str) -> str:
    """The lines that can run a command: none that only prints, and none past an `exit`."""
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
    """The mapping that holds this key: in braces, a TOML table, or a block of YAML."""
    before, after = text[:at], text[at:]
    if re.search(r"[{,]\s*['\"]?$", before[-200:]) and before.rfind("{") > before.rfind("}"):
        return before[before.rfind("{") :] + after.partition("}")[0]
    if re.match(r"[^\n:=]*=", after):
        return before.rpartition("\n[")[2] + after.partition("\n[")[0]
    column = len(before.rpartition("\n")[2].rstrip("'\""))
    outer = re.compile(rf"^(?=[ ]{{0,{max(column - 1, 0)}}}\S)", re.M)
    return outer.split(before + "?")[-1][:-1] + outer.split("\t" + after)[0][1:]


def _list(key: str, text: str) -> list[str]:
    """The words in a key's list. An alias gives none, like an absent key."""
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
