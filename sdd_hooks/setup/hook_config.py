"""Our entry in `.pre-commit-config.yaml` or `prek.toml`."""

import re
from collections.abc import Iterable
from typing import Any

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.setup import files, toml_text, yaml_text
from sdd_hooks.setup.files import MARK, KeyPath
from sdd_hooks.setup.source import Source
from sdd_hooks.setup.yaml_text import LayoutError
from sdd_hooks.store.hook_detection import HOOK_IDS, SIGNATURE, STAGES

_NEW_CONFIG = f"# {SIGNATURE}. Your own hooks can join ours.\nrepos: []\n"
_OUR_IDS = {*HOOK_IDS.values(), "sdd-plan"}


def load(path: str, text: str) -> dict[str, Any]:
    """Return the configuration. Raise CannotRunError unless it has a valid list of repos."""
    config = toml_text.load(text, path) if _is_toml(path) else yaml_text.load(text, path)
    repos = config.get("repos") or []
    if not _is_tables(repos) or not all(_is_tables(repo.get("hooks")) for repo in repos):
        raise CannotRunError(f"{path}: `repos` must be a list, each item with a list of `hooks`")
    return config


def hooks_in(config: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the hooks of all the configuration's repos."""
    return [hook for repo in config.get("repos") or [] for hook in repo["hooks"]]


def is_ours(hook: dict[str, Any]) -> bool:
    """Return whether the hook has one of our ids, or calls us."""
    words = f"{hook.get('entry')} {hook.get('args')}"
    return str(hook.get("id")) in _OUR_IDS or bool(re.search(r"sdd[-_]hooks\W+hook\b", words))


def with_our_hooks(
    path: str, text: str | None, source: Source | None, in_use: Iterable[str]
) -> str:
    """Return the configuration with our hooks last. `in_use` are the stages installed now."""
    text = _NEW_CONFIG if text is None else text
    config = load(path, text)
    settings = {"default_install_hook_types": list(STAGES)}
    if hooks_in(config):
        # A hook that names no stage would start to run at each stage that we install.
        declared = config.get("default_install_hook_types") or []
        settings["default_stages"] = [*dict.fromkeys(["pre-commit", *in_use, *declared, "manual"])]
    settings = {key: value for key, value in settings.items() if key not in config}
    entry = _entry(source)
    if _is_toml(path):
        text = toml_text.add_marked_keys(toml_text.add_table(text, "repos", entry), settings)
    else:
        lines = [f"{key}: [{', '.join(value)}]  {MARK}" for key, value in settings.items()]
        text = yaml_text.add(text, ("repos",), [entry])
        if first_key := re.search(r"(?:^|(?<=\ufeff))['\"]?\w+['\"]? *:", text, re.M):
            text = files.with_lines(text, first_key.start(), lines)
        else:
            settings = {}
    return _checked(
        path, text, config | settings | {"repos": [*(config.get("repos") or []), entry]}
    )


def without_our_hooks(path: str, text: str) -> str | None:
    """Return the configuration without our hooks, or None if all of it was ours."""
    if not any(map(is_ours, hooks_in(load(path, text)))):
        return text
    text = files.without_marked_lines(text)
    config = load(path, text)
    remove = toml_text.remove if _is_toml(path) else yaml_text.remove
    for place in reversed(_our_places(config)):
        text = remove(text, place)
    if text == _NEW_CONFIG:
        return None
    repos = [
        repo | {"hooks": [hook for hook in repo["hooks"] if not is_ours(hook)]}
        for repo in config["repos"]
        if not _is_all_ours(repo)
    ]
    return _checked(path, text, config | {"repos": repos})


def _our_places(config: dict[str, Any]) -> list[KeyPath]:
    """Return the path of each repo that has only our hooks, and of our hooks in the others."""
    places: list[KeyPath] = []
    for number, repo in enumerate(config["repos"]):
        if _is_all_ours(repo):
            places.append(("repos", number))
        else:
            ours = (index for index, hook in enumerate(repo["hooks"]) if is_ours(hook))
            places += [("repos", number, "hooks", index) for index in ours]
    return places


def _is_all_ours(repo: dict[str, Any]) -> bool:
    return bool(repo["hooks"]) and all(map(is_ours, repo["hooks"]))


def _is_toml(path: str) -> bool:
    return path.endswith(".toml")


def _is_tables(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _entry(source: Source | None) -> dict[str, Any]:
    """Return our item of `repos`: fetched from the source, or else calling this installation."""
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
    } | ({"verbose": True} if stage == "commit-msg" else {})  # so that it can say what it runs


def _checked(path: str, text: str, expected: dict[str, Any]) -> str:
    """Return the text if it parses as expected. Raise LayoutError otherwise."""
    try:
        if load(path, text) == expected:
            return text
    except CannotRunError as error:
        raise LayoutError from error
    raise LayoutError
