"""Reading `.sdd-hooks.toml`."""

from contextlib import suppress
from functools import cache

from sdd_hooks.git import objects
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.policy import POLICY_FILE, CheckPaths, Policy
from sdd_hooks.store import schemas

MAX_POLICY_BYTES = 1_000_000


def read_policy() -> Policy:
    """Return the policy in the working tree."""
    try:
        with open(POLICY_FILE, "rb") as file:
            return _parse(file.read(MAX_POLICY_BYTES + 1), POLICY_FILE)
    except FileNotFoundError:
        return Policy({}, {})


@cache
def committed_policy(commit: str) -> Policy | None:
    content = _committed(commit)
    return None if content is None else _parse(content, f"{POLICY_FILE} in {commit[:7]}")


def trunk_named_in(commit: str) -> str | None:
    """Return the trunk that this commit's policy names: None if it has no usable policy."""
    if (content := _committed(commit)) is not None and b"trunk" not in content:
        return ""  # the usual case, which a hook need not validate the policy for
    with suppress(CannotRunError):
        if policy := committed_policy(commit):
            return policy.trunk
    return None


def denies_declared(commit: str) -> bool:
    """Tell whether this commit has a usable policy that forbids declared passes."""
    with suppress(CannotRunError):
        if b"declared" in (_committed(commit) or b"") and (policy := committed_policy(commit)):
            return not policy.allows("declared")
    return False


@cache
def _committed(commit: str) -> bytes | None:
    return objects.read_file(commit, POLICY_FILE)


def _parse(content: bytes, name: str) -> Policy:
    import tomllib  # a hook takes the policy from the started task

    if len(content) > MAX_POLICY_BYTES:
        raise CannotRunError(f"{name} is over the limit of 1 MB")
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise CannotRunError(f"{name} is not UTF-8 text: save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise CannotRunError(f"{name} is not valid TOML: {error}") from error
    if found := schemas.violations("policy", table):
        raise CannotRunError(f"{name}: " + "; ".join(map(str, found)))
    # `Test` would otherwise be an ordinary check, and silently lose the meaning of `test`.
    named = {key.strip().lower(): check for key, check in table.pop("checks", {}).items()}
    full = {key: each if isinstance(each, dict) else {"run": each} for key, each in named.items()}
    checks = {key: each["run"].replace("\xa0", " ").strip() for key, each in full.items()}
    limited = (CheckPaths(key, (*each["paths"],)) for key, each in full.items() if "paths" in each)
    settings = {"agents": {}} | table.pop("scope", {}) | table.pop("drive", {}) | table
    if isinstance(settings["agents"].get("fixer"), list):
        settings["fixers"] = settings["agents"].pop("fixer")
    for key, value in settings.items():
        if isinstance(value, list):
            settings[key] = tuple(item.strip() for item in value)
        elif isinstance(value, float):
            settings[key] = int(value)
    return Policy(checks, check_paths=tuple(limited), **settings)
