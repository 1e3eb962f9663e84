"""What a project's own scripts run, in package.json or a Makefile, and whether that ends."""

import fnmatch
import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from posixpath import join, normpath
from typing import Any

from sdd_hooks.model.text import read_text

ELSEWHERE = r"(?:\bcd| -C|--prefix|--cwd|--dir)[ =]+([\w./-]+)"  # a command in another folder
_MAX_CALLS = 100
_ARGS = r"[^\n;&|]*"  # the rest of one command
_WATCHES = (
    r"--(?:watch(?:All|-all|-path)?|looponfail|continuous|auto-watch|no-single-run)"
    r"(?![\w-]|[= ](?:false|0)\b)"
    r"|(?<![\w.-])(?:nodemon|ptw|pytest-watch(?:er)?|watchexec|watchmedo|entr|onchange|chokidar"
    r"|(?:tsc|npm|cargo|phpunit)-watch|gow|bacon|test\.watch|exec guard|cypress open)(?![\w./-])"
    r"|\b(?:cargo|dotnet|tsx|ginkgo|gulp|grunt|turbo|lerna|nx) watch\b|\bvitest (?:watch|dev)\b"
    # Elsewhere these letters mean other things: Jest's workers, npm's workspace, ruby's warnings.
    rf"|\b(?:mocha|vitest|ava|tsc|tap)\b{_ARGS} -w\b|\bpytest\b{_ARGS} -f\b"
    rf"|\bgradlew?\b{_ARGS} -t\b|\bplaywright test\b{_ARGS} --ui\b"
    rf"|\bng test\b(?!{_ARGS}--(?:no-watch|watch[= ]false))"
)
_KARMA = rf"\bkarma start\b(?!{_ARGS}--single-?[rR]un(?![= ]false))"
_WATCHES_OUTSIDE_CI = (
    rf"(?<![\w.:/-])vitest(?![\w.:/-])(?!{_ARGS}(?:[ -]run\b|--no-watch|--watch[= ]false))"
    rf"|\b(?:react-scripts|craco|react-app-rewired) test\b(?!{_ARGS}--watch(?:All)?[= ]false)"
)
# Comments, messages, and the names of packages that are only installed.
_RUNS_NOTHING = rf"(?m)^\s*@?(?:#.*|echo {_ARGS})|\b(?:pip3?|npm|go|cargo|gem) install\b{_ARGS}"
_CALLS_SCRIPTS = r"\b(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all|concurrently|node --run)\b(.*)"


def package(folder: str) -> dict[str, Any]:
    """Return the folder's package.json, with the scripts that do something."""
    try:
        found = {**json.loads(read_text(folder, "package.json"))}
        scripts = {name: str(line) for name, line in found.get("scripts", {}).items()}
    except (ValueError, TypeError, AttributeError):
        return {"scripts": {}}
    idle = r"(?:(?:echo\b[^;&|]*+|exit \d|true)[ ;&|]*+)*+"
    return found | {"scripts": {k: v for k, v in scripts.items() if not re.fullmatch(idle, v)}}


def of_make(folder: str, target: str) -> str:
    """Return what `make TARGET` runs: nothing if there is no such target, or it only talks."""
    text = _followed(folder, "make", target)
    return "" if text.split() in ([], ["make"]) else text


def of_package(folder: str, script: str) -> str:
    return _followed(folder, "npm", script)


def _followed(top: str, *first: str) -> str:
    """Return a script's text, with that of the targets, scripts and shell files that it calls."""
    recipes, scripts = cache(_recipes), cache(lambda folder: package(folder)["scripts"])
    calls, lines = [(top, *first)], []
    for folder, tool, name in islice(calls, _MAX_CALLS):
        if tool == "npm":
            text = "\n".join(scripts(folder).get(when + name, "") for when in ("pre", "", "post"))
        else:
            text = recipes(folder).get(name, "") if tool == "make" else read_text(folder, name)
        for line in re.sub(_RUNS_NOTHING, "", text).strip().splitlines():
            lines.append(line if folder == top else f"cd {folder} && {line}")
            for place, command in _commands(folder, line):
                targets = " ".join(re.findall(r"(?i)\bmake\b(.*)", command)).split()
                words = " ".join(re.findall(_CALLS_SCRIPTS, command))
                names = re.findall(r"(?:npm:)?(\w[\w:.*-]*)", words)
                called = [
                    *(("make", each) for each in targets if each in recipes(place)),
                    *(("npm", each) for n in names for each in fnmatch.filter(scripts(place), n)),
                    *(("sh", each) for each in re.findall(r"[\w./-]+\.sh\b", command)),
                ]
                calls += [(place, *each) for each in called if (place, *each) not in calls]
    return "\n".join(lines)


def _commands(folder: str, line: str) -> Iterator[tuple[str, str]]:
    """Yield each command of a line, after the folder that it runs in."""
    here = folder
    for command in re.split("[;&|]+", line):
        moved = re.search(ELSEWHERE, command)
        place = normpath(join(here, moved[1])) if moved else here
        yield place, command
        if command.rstrip().endswith(")"):
            here = folder
        elif moved and moved[0].startswith("cd"):
            here = place


def _recipes(folder: str) -> dict[str, str]:
    """Return each target's commands, with plain variables filled in. Prerequisites are calls."""
    texts = (read_text(folder, name) for name in ("GNUmakefile", "makefile", "Makefile"))
    if not (text := next(filter(None, texts), "").replace("\\\n", " ")):
        return {}
    values = dict(re.findall(r"(?m)^(?:export )?(\w+) *[:?]*= *(.*)", text))
    for _ in range(2):  # a value may hold another variable
        text = re.sub(r"\$[({](\w+)[)}]", lambda use: values.get(use[1], use[0]), text)
    recipes: dict[str, str] = {}
    rule = r"(?m)^([^\s:=#][^:=#\n]*)::?(?![:=])([^#\n]*).*((?:\n(?:[\t#].*|if.*|else|endif|$))*)"
    for targets, needs, commands in re.findall(rule, text):
        for target in targets.split():
            recipes[target] = f"{recipes.get(target, '')}make {needs}{commands}\n"
    return recipes


def run_once(line: str, text: str, folder: str) -> str:
    """Return the line in a form that ends, or nothing if the scripts in `text` watch files."""
    if re.search(_WATCHES, text):
        return ""
    if "karma" in text and re.search(_KARMA, text):
        settings = read_text(folder, "karma.conf.js")
        return line if re.search(r"singleRun: *true", settings) else ""
    return f"CI=true {line}" if re.search(_WATCHES_OUTSIDE_CI, text) else line
