"""Our commands in lefthook's configuration."""

import os
from contextlib import suppress
from functools import partial
from typing import Any

from sdd_hooks.git.repo import Repo
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.text import command_line, quote
from sdd_hooks.setup.editing import files, yaml_text
from sdd_hooks.setup.managers.changes import Changes, Route
from sdd_hooks.setup.source import GitSource, shared_call
from sdd_hooks.store.hook_detection import STAGES, Hook, calls_us, manager_of, read_code

_CONFIGS = tuple(
    f"{name}{local}.{extension}"
    for local in ("", "-local")
    for name in ("lefthook", ".lefthook", ".config/lefthook")
    for extension in ("yml", "yaml", "toml", "json", "jsonc")
)
_NAME = "sdd-hooks"
_ARGUMENTS = {"pre-commit": "", "commit-msg": ' "{1}"', "pre-push": ' "{1}" "{2}"'}


def route(repo: Repo, stage: str, hook: Hook) -> Route | None:
    for path in _CONFIGS if manager_of(hook.code) == "lefthook" else ():
        if calls_us(read_code(path), stage) and _is_on(section := _section(path, stage), stage):
            return Route(
                "lefthook", path, _flaw_in(section, stage), _stand_in(repo, section, stage)
            )
    return None


def join(changes: Changes) -> None:
    """Even if asked for plain hooks: lefthook takes its hook files back whenever it syncs."""
    for path in _yaml_configs():
        changes.renew(path, partial(_renewed, path, source=changes.source))
        for stage in [each for each in changes.missing if owns(changes.repo, each)]:
            with suppress(yaml_text.LayoutError):
                if edited := with_our_command(
                    path, changes.text(path) or "", stage, changes.source
                ):
                    changes.edits[path] = edited
                    changes.missing.remove(stage)


def leave(changes: Changes) -> None:
    for path in _yaml_configs():
        changes.rewrite(path, partial(without_our_commands, path))


def _yaml_configs() -> list[str]:
    """Return the paths of lefthook's YAML configurations that exist."""
    return [name for name in _CONFIGS if name.endswith((".yml", ".yaml")) and os.path.exists(name)]


def owns(repo: Repo, stage: str) -> bool:
    """Return whether the stage's git hook starts lefthook."""
    path = os.path.join(repo.hooks_dir, stage)
    return os.access(path, os.X_OK) and manager_of(read_code(path)) == "lefthook"


def _is_on(section: dict[str, Any], stage: str) -> bool:
    entries = [section[kind][key] for kind, key in _our_entries(section, stage)]
    is_off = entries and all(each.get("skip") is True for each in entries)
    return not (is_off or section.get("skip") is True)


def _stand_in(repo: Repo, section: dict[str, Any], stage: str) -> str:
    """Return a script that makes lefthook run our command alone."""
    # With nothing staged it skips this stage, and so it may: commit-msg judges everything.
    options = ["--no-auto-install", *(["--force"] if stage == "pre-commit" else [])]
    for kind, key in _our_entries(section, stage):
        if name := key if kind == "commands" else section[kind][key].get("name"):
            options.append(f"--{kind[:-1]}={name}")
    return f'#!/bin/sh\nexec {quote(f"{repo.hooks_dir}/{stage}")} "$@" {command_line(options)}\n'


def _flaw_in(section: dict[str, Any], stage: str) -> str:
    """Return why our pre-push command would let some pushes by, if it would."""
    for kind, key in _our_entries(section, stage) if stage == "pre-push" else ():
        if not section[kind][key].get("use_stdin"):
            return "lefthook passes on no refs without `use_stdin: true`"
        if "{files}" not in section[kind][key]["run"]:
            return "lefthook skips the command when no file differs from @{push}"
    return ""


def with_our_command(path: str, text: str, stage: str, source: GitSource | None) -> str | None:
    """Return the configuration with our command at this stage.

    Return None if the stage has no command of the user's to join, or has ours switched off.
    """
    section = yaml_text.load(text, path).get(stage)
    if not isinstance(section, dict) or section.get("skip") is True or _our_entries(section, stage):
        return None
    return yaml_text.add(text, (stage, "commands"), {_NAME: _command(path, stage, source)})


def _renewed(path: str, text: str, source: GitSource | None) -> str:
    """Return the configuration with today's commands in place of those of version 0.1.0."""
    for stage in STAGES:
        section: Any = yaml_text.load(text, path).get(stage)
        is_there = ("commands", _NAME) in _our_entries(section, stage)
        written = section["commands"][_NAME] if is_there else {}
        if written.get("run") == f"git sdd-hooks hook {stage}{_ARGUMENTS[stage]}":
            command, place = _command(path, stage, source), (stage, "commands", _NAME)
            text = yaml_text.replace(text, (*place, "run"), command["run"])
            if more := {key: value for key, value in command.items() if key not in written}:
                text = yaml_text.add(text, place, more)
    return text


def without_our_commands(path: str, text: str) -> str:
    """Return the configuration without our commands, or the sections that held only those."""
    for stage in STAGES:
        while ours := _our_entries(section := yaml_text.load(text, path).get(stage, {}), stage):
            kind, key = ours[0]
            if len(section[kind]) > 1:
                text = yaml_text.remove(text, (stage, kind, key))
            elif len(section) > 1:
                text = yaml_text.remove(text, (stage, kind))
            else:
                text = yaml_text.remove(text, (stage,))
    return text


def _command(path: str, stage: str, source: GitSource | None) -> dict[str, Any]:
    run = f"{shared_call(source)} hook {stage}{_ARGUMENTS[stage]}"
    if stage != "pre-push":
        return {"run": run}
    # Only a command that has been given a file runs when HEAD does not differ from @{push}.
    return {"run": f"{run} {{files}}", "files": f"echo {quote(path)}", "use_stdin": True}


def _section(path: str, stage: str) -> dict[str, Any]:
    """Return the stage's settings, or nothing if they cannot be read as YAML."""
    section = None
    with suppress(CannotRunError):
        section = yaml_text.load(files.read(path) or "", path).get(stage)
    return section if isinstance(section, dict) else {}


def _our_entries(section: Any, stage: str) -> list[tuple[str, str | int]]:
    """Return where a stage's section calls us: among its commands by name, or jobs by number."""
    if not isinstance(section, dict):
        return []
    entries: list[tuple[str, str | int, Any]] = []
    if isinstance(commands := section.get("commands"), dict):
        entries += [("commands", name, command) for name, command in commands.items()]
    if isinstance(jobs := section.get("jobs"), list):
        entries += [("jobs", number, job) for number, job in enumerate(jobs)]
    return [
        (kind, key)
        for kind, key, entry in entries
        if isinstance(entry, dict) and calls_us(str(entry.get("run")), stage)
    ]
