"""Our entry in `.pre-commit-config.yaml` or `prek.toml`."""

import json
import re
import tomllib
from collections.abc import Iterable
from typing import Any

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.setup import files, yaml_text
from sdd_hooks.setup.files import MARK
from sdd_hooks.setup.source import Source
from sdd_hooks.setup.yaml_text import LayoutError
from sdd_hooks.store.hook_detection import HOOK_IDS, SIGNATURE, STAGES

_NEW = f"# {SIGNATURE}. Your own hooks can join ours.\nrepos: []\n"
# Before each top-level table of a TOML file, and before the blank line that may lead it.
_SECTION = re.compile(r"(?<!\n\n)(?<!\n\r\n)(?=^(?:\r?\n)?\[(?!\[?repos\.))", re.M)
_OUR_IDS = {*HOOK_IDS.values(), "sdd-plan"}


def load(path: str, text: str) -> dict[str, Any]:
    if path.endswith(".toml"):
        try:
            config = tomllib.loads(text.removeprefix("\ufeff"))
        except tomllib.TOMLDecodeError as error:
            raise CannotRunError(f"{path} is not valid TOML: {error}") from error
    else:
        config = yaml_text.load(text, path)
    repos = config.get("repos") or []
    if not _is_tables(repos) or not all(_is_tables(repo.get("hooks")) for repo in repos):
        raise CannotRunError(f"{path}: `repos` must be a list, each item with a list of `hooks`")
    return config


def hooks_in(config: dict[str, Any]) -> list[dict[str, Any]]:
    return [hook for repo in config.get("repos") or [] for hook in repo["hooks"]]


def is_ours(hook: dict[str, Any]) -> bool:
    words = f"{hook.get('entry')} {hook.get('args')}"
    return str(hook.get("id")) in _OUR_IDS or bool(re.search(r"sdd[-_]hooks\W+hook\b", words))


def added(path: str, text: str | None, source: Source | None, in_use: Iterable[str]) -> str:
    """The configuration with our hooks last. `in_use` are the stages that are installed now."""
    text = _NEW if text is None else text
    config = load(path, text)
    settings = {"default_install_hook_types": list(STAGES)}
    if hooks_in(config):
        # A hook that names no stage would start to run at each stage that we install.
        declared = config.get("default_install_hook_types") or []
        settings["default_stages"] = [*dict.fromkeys(["pre-commit", *in_use, *declared, "manual"])]
    settings = {key: value for key, value in settings.items() if key not in config}
    entry = _entry(source)
    if path.endswith(".toml"):
        lines = [f"{key} = {json.dumps(value)}  {MARK}" for key, value in settings.items()]
        text = re.sub(r"(?m)^repos *= *\[\]\s*?\n", "", text)
        text = files.with_lines(text, len(text), _toml_lines(entry))
        text = files.with_lines(text, text.startswith("\ufeff"), lines)
    else:
        lines = [f"{key}: [{', '.join(value)}]  {MARK}" for key, value in settings.items()]
        text = yaml_text.added(text, ("repos",), [entry])
        if first_key := re.search(r"(?:^|(?<=\ufeff))['\"]?\w+['\"]? *:", text, re.M):
            text = files.with_lines(text, first_key.start(), lines)
        else:
            settings = {}
    return _checked(
        path, text, config | settings | {"repos": [*(config.get("repos") or []), entry]}
    )


def removed(path: str, text: str) -> str | None:
    """The configuration without our hooks, or None if all of it was ours."""
    if not any(map(is_ours, hooks_in(load(path, text)))):
        return text
    text = files.without_marked_lines(text)
    config = load(path, text)
    if path.endswith(".toml"):
        repos = [
            repo | {"hooks": others}
            for repo in config["repos"]
            if (others := [hook for hook in repo["hooks"] if not is_ours(hook)])
        ]
        text = _without_tables(text)
        if not repos:
            text = files.with_lines(text.lstrip("\r\n"), 0, ["repos = []"])
        return _checked(path, text, config | {"repos": repos})
    for number, repo in reversed(list(enumerate(config["repos"]))):
        ours = [index for index, hook in enumerate(repo["hooks"]) if is_ours(hook)]
        if ours and len(ours) == len(repo["hooks"]):
            text = yaml_text.removed(text, ("repos", number))
        else:
            for index in reversed(ours):
                text = yaml_text.removed(text, ("repos", number, "hooks", index))
    return None if text == _NEW else text


def _is_tables(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _entry(source: Source | None) -> dict[str, Any]:
    if source:
        hooks = [{"id": hook_id} for hook_id in HOOK_IDS.values()]
        return {"repo": source.url, "rev": source.rev, "hooks": hooks}
    return {"repo": "local", "hooks": [_local_hook(stage) for stage in STAGES]}


def _local_hook(stage: str) -> dict[str, Any]:
    return {
        "id": HOOK_IDS[stage],
        "name": HOOK_IDS[stage].replace("sdd-", "sdd-hooks "),
        "entry": f"git sdd-hooks hook {stage}",
        "language": "system",
        "stages": [stage],
        "always_run": True,
        "pass_filenames": stage == "commit-msg",
    }


def _toml_lines(entry: dict[str, Any]) -> list[str]:
    def table(name: str, values: dict[str, Any]) -> list[str]:
        pairs = ((key, json.dumps(value, ensure_ascii=False)) for key, value in values.items())
        return ["", f"[[{name}]]", *(f"{key} = {value}" for key, value in pairs if key != "hooks")]

    hooks = (line for hook in entry["hooks"] for line in table("repos.hooks", hook))
    return [*table("repos", entry), *hooks]


def _without_tables(text: str) -> str:
    """Drop each `[[repos]]` that is all ours, and our hooks from the others."""
    kept = []
    for section in _SECTION.split(text):
        if not section.lstrip().startswith("[[repos]]"):
            kept.append(section)
        elif all(map(is_ours, hooks_in(tomllib.loads(section)))):
            kept += re.findall(r"(?m)^#.*\n", section)
        else:
            for table in re.split(r"(?=^\[\[repos\.hooks)", section, flags=re.M):
                hook = tomllib.loads(table.partition("\n")[2])
                if not is_ours(hook):
                    kept.append(re.sub(r"(?m)^\s*\{ *id *= *.sdd-\w+.*\},?\s*\n", "", table))
    return "".join(kept)


def _checked(path: str, text: str, expected: dict[str, Any]) -> str:
    try:
        if load(path, text) == expected:
            return text
    except CannotRunError as error:
        raise LayoutError from error
    raise LayoutError
