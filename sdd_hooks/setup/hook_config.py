"""Our entry in `.pre-commit-config.yaml` or `prek.toml`."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.text import command_line
from sdd_hooks.setup.editing import files, toml_text, yaml_text
from sdd_hooks.setup.editing.files import MARK, KeyPath, is_tables
from sdd_hooks.setup.editing.yaml_text import LayoutError
from sdd_hooks.setup.source import ON_THE_PATH, GitSource, shared_call
from sdd_hooks.store.hook_detection import COMMIT_STAGES, HOOK_IDS, SIGNATURE, STAGES, calls_us

RepoEntry = dict[str, Any]  # an item of `repos`

_NEW_CONFIG = f"# {SIGNATURE}. Your own hooks can join ours.\nrepos: []\n"
_OUR_IDS = {*HOOK_IDS.values(), "sdd-plan"}
_OLD_STAGE_NAMES = {"commit": "pre-commit", "push": "pre-push"}
# Version 0.1.0 had the manager install the push stage too.
_PUSH_IN_OUR_SETTING = re.compile(
    rf'(default_install_hook_types\W+pre-commit\W+commit-msg"?), "?pre-push"?(?=\]  {MARK})'
)


def load(path: str, text: str) -> dict[str, Any]:
    """Return the configuration. Raise CannotRunError unless it has a valid list of repos."""
    config = toml_text.load(text, path) if _is_toml(path) else yaml_text.load(text, path)
    repos = config.get("repos") or []
    if not is_tables(repos) or not all(is_tables(repo.get("hooks")) for repo in repos):
        raise CannotRunError(f"{path}: `repos` must be a list, each item with a list of `hooks`")
    return config


def hooks_in(config: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the hooks of all the configuration's repos."""
    return [hook for repo in config.get("repos") or [] for hook in repo["hooks"]]


def hooks_at(path: str) -> list[dict[str, Any]]:
    return hooks_in(load(path, files.read(path) or ""))


def is_ours(hook: dict[str, Any]) -> bool:
    """Return whether the hook has one of our ids, or calls us."""
    words = _command_of(hook)
    return str(hook.get("id")) in _OUR_IDS or bool(re.search(r"sdd[-_]hooks\W+hook\b", words))


def has_ours(path: str, text: str) -> bool:
    """Return whether the configuration has any hook of ours."""
    return any(map(is_ours, hooks_in(load(path, text))))


def has_others(path: str, text: str) -> bool:
    """Return whether the configuration has any hook that is not ours."""
    return not all(map(is_ours, hooks_in(load(path, text))))


def lists_us(path: str, stage: str) -> bool:
    """Return whether the configuration at this path runs our hook at this stage."""
    config: dict[str, Any] = {}
    with suppress(CannotRunError):
        config = load(path, files.read(path) or "")
    for hook in hooks_in(config):
        if hook.get("id") == HOOK_IDS[stage] or calls_us(_command_of(hook), stage):
            # Our own definitions name their stages; a local hook falls back on the default.
            stages = hook.get("stages") or ("entry" in hook and config.get("default_stages"))
            if not stages or stage in _current_names(stages):
                return True
    return False


def stages_of_others(path: str, text: str) -> set[str]:
    """Return the stages that the configuration asks for, apart from what we have added to it."""
    config = load(path, files.without_marked_lines(text))
    others = [hook for hook in hooks_in(config) if not is_ours(hook)]
    named = [stage for hook in others for stage in hook.get("stages") or ["pre-commit"]]
    return _current_names([*named, *(config.get("default_install_hook_types") or [])])


def fetched(source: GitSource) -> RepoEntry:
    """Return the entry that has the manager fetch us."""
    hooks = [{"id": hook_id} for hook_id in HOOK_IDS.values()]
    return {"repo": source.url, "rev": source.rev, "hooks": hooks}


def local(source: GitSource | None) -> RepoEntry:
    """Return the entry that calls each person's own installation."""
    hooks = [
        {
            "id": hook_id,
            "name": hook_id.replace("sdd-", "sdd-hooks "),
            "entry": _local_command(stage, source),
            "language": "system",
            "stages": [stage],
            "always_run": True,
            "pass_filenames": stage == "commit-msg",
            "verbose": True,  # so that it can say what it runs, or that it is not installed
        }
        for stage, hook_id in HOOK_IDS.items()
    ]
    return {"repo": "local", "hooks": hooks}


def with_our_hooks(path: str, text: str | None, entry: RepoEntry, in_use: Collection[str]) -> str:
    """Return the configuration with our entry last. `in_use` are the stages that the team has."""
    text = _NEW_CONFIG if text is None else text
    config = load(path, text)
    if _is_toml(path):
        text = toml_text.add_table(text, "repos", entry)
    else:
        text = yaml_text.add(text, ("repos",), [entry])
    text = _checked(path, text, config | {"repos": [*(config.get("repos") or []), entry]})
    return _with_settings(path, text, _settings(config, in_use))


def renewed(path: str, text: str, source: GitSource | None) -> str:
    """Return the configuration with what version 0.1.0 wrote in today's form."""
    text, was_old = _PUSH_IN_OUR_SETTING.subn(r"\1", text)
    replace = toml_text.replace if _is_toml(path) else yaml_text.replace
    commands = {f"git sdd-hooks hook {stage}": _local_command(stage, source) for stage in STAGES}
    for number, repo in enumerate(load(path, text).get("repos") or []):
        for index, hook in enumerate(repo["hooks"]):
            if command := commands.get(str(hook.get("entry"))):
                text = replace(text, ("repos", number, "hooks", index, "entry"), command)
    return with_default_stages(path, text, ()) if was_old else text


def with_default_stages(path: str, text: str, in_use: Collection[str]) -> str:
    """Return a configuration that lists us already, with other hooks kept to these stages."""
    return _with_settings(path, text, {"default_stages": _settings({}, in_use)["default_stages"]})


def made_local(path: str, text: str, in_use: Collection[str]) -> str:
    """Return the configuration with the local entry in place of a plain one that fetches us."""
    for repo in load(path, text).get("repos") or []:
        source = GitSource(str(repo.get("repo")), str(repo.get("rev")))
        if repo["hooks"] and all(hook in fetched(source)["hooks"] for hook in repo["hooks"]):
            rest = without_our_hooks(path, text, in_use)
            edited = with_our_hooks(path, rest, local(source), in_use)
            if all(comment in edited for comment in re.findall("#.*", text)):
                return edited
    return text


def _settings(config: dict[str, Any], in_use: Collection[str]) -> dict[str, list[str]]:
    # Without `default_stages`, a hook that names no stage runs at each one that is installed.
    declared = config.get("default_install_hook_types") or []
    return {
        "default_install_hook_types": list(COMMIT_STAGES),
        "default_stages": [*dict.fromkeys(["pre-commit", *in_use, *declared, "manual"])],
    }


def _with_settings(path: str, text: str, settings: dict[str, list[str]]) -> str:
    """Return the configuration with those of our settings that it lacks, on marked lines."""
    config = load(path, text)
    settings = {key: value for key, value in settings.items() if key not in config}
    if _is_toml(path):
        text = toml_text.add_marked_keys(text, settings)
    elif first_key := re.search(r"(?:^|(?<=\ufeff))['\"]?\w+['\"]? *:", text, re.M):
        lines = [f"{key}: [{', '.join(value)}]  {MARK}" for key, value in settings.items()]
        text = files.with_lines(text, first_key.start(), lines)
    else:
        return text
    return _checked(path, text, config | settings)


def _without_settings(path: str, text: str, in_use: Collection[str]) -> str:
    """Return the configuration without our settings. One that the user has added to stays."""
    text = _PUSH_IN_OUR_SETTING.sub(r"\1", text)
    config = load(path, text)
    for key, ours in _settings(load(path, files.without_marked_lines(text)), in_use).items():
        if not {*(config.get(key) or [])} <= {*ours}:
            text = re.sub(rf"({key}\b.*)  {MARK}", r"\1", text)
    return files.without_marked_lines(text)


def without_our_hooks(path: str, text: str, in_use: Collection[str] = ()) -> str | None:
    """Return the configuration without our hooks, or None if all of it was ours."""
    if not has_ours(path, text):
        return text
    text = _without_settings(path, text, in_use)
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


def _command_of(hook: dict[str, Any]) -> str:
    return f"{hook.get('entry')} {str(hook.get('args')).lstrip('[')}"


def _current_names(stages: list[Any]) -> set[str]:
    return {_OLD_STAGE_NAMES.get(str(name), str(name)) for name in stages}


def _local_command(stage: str, source: GitSource | None) -> str:
    """Return plain words. An alias runs in git's own shell, which Windows has too."""
    # The launcher may spare the first stage a start of Python, and only delays the second.
    program = "git-sdd-hooks" if stage == "pre-commit" else "sdd-hooks"
    call = shared_call(source).replace(ON_THE_PATH, f'{ON_THE_PATH} && exec {program} "$@"')
    alias = f"alias.try-sdd-hooks=!{call}"
    return command_line(["git", "-c", alias, "try-sdd-hooks", "hook", stage])


def _checked(path: str, text: str, expected: dict[str, Any]) -> str:
    """Return the text if it parses as expected. Raise LayoutError otherwise."""
    try:
        if load(path, text) == expected:
            return text
    except CannotRunError as error:
        raise LayoutError from error
    raise LayoutError
