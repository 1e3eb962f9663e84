"""Our commands in lefthook's configuration."""

import os
from typing import Any

from sdd_hooks.setup import files, yaml_text
from sdd_hooks.store.hook_detection import LEFTHOOK_CONFIGS, STAGES, calls_us, manager_of, read_text
from sdd_hooks.store.repo import Repo

_COMMANDS: dict[str, dict[str, Any]] = {
    "pre-commit": {"run": "git sdd-hooks hook pre-commit"},
    "commit-msg": {"run": 'git sdd-hooks hook commit-msg "{1}"'},
    "pre-push": {"run": 'git sdd-hooks hook pre-push "{1}" "{2}"', "use_stdin": True},
}


def yaml_configs() -> list[str]:
    """Return the paths of lefthook's YAML configurations that exist."""
    names = (name for name in LEFTHOOK_CONFIGS if name.endswith((".yml", ".yaml")))
    return list(filter(os.path.exists, names))


def owns(repo: Repo, stage: str) -> bool:
    """Return whether the stage's git hook starts lefthook."""
    path = os.path.join(repo.hooks_dir, stage)
    return os.access(path, os.X_OK) and manager_of(read_text(path)) == "lefthook"


def with_our_command(path: str, text: str, stage: str) -> str | None:
    """Return the configuration with our command at this stage.

    Return None if the stage has no command of the user's to join, or has ours switched off.
    """
    section = yaml_text.load(text, path).get(stage)
    if not isinstance(section, dict) or section.get("skip") is True or _our_entries(section, stage):
        return None
    return yaml_text.add(text, (stage, "commands"), {"sdd-hooks": _COMMANDS[stage]})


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


def probe_options(path: str, stage: str) -> list[str]:
    """Return the options that make lefthook run our command alone, even with nothing staged."""
    options = ["--force", "--no-auto-install"]
    if path in yaml_configs():
        section = yaml_text.load(files.read(path) or "", path)[stage]
        for kind, key in _our_entries(section, stage):
            if name := key if kind == "commands" else section[kind][key].get("name"):
                options.append(f"--{kind[:-1]}={name}")
    return options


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
