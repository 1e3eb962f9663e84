"""The ledger file: versioned TOML under the worktree's git directory, written atomically."""

import marshal
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from functools import cache
from types import UnionType

from sdd_hooks.git import disk
from sdd_hooks.git.disk import replace_file, state_path, way_to_set_aside
from sdd_hooks.git.refs import DETACHED, former_names, git_dir_of, resolve_commit, worktrees
from sdd_hooks.git.repo import Repo
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.hashing import sha256
from sdd_hooks.model.ledger import BranchState, Ledger, StartedTask
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.quick_typing import Any, TypeVar

_T = TypeVar("_T")

LEDGER_VERSION = 2
_PARSED = "ledger.parsed"  # the text that we wrote last, with its table. It is safe to delete


def _read(git_dir: str) -> Ledger:
    path = state_path(git_dir, "ledger.toml")
    try:
        with open(path, "rb") as file:
            table = _parse(git_dir, file.read())
        if table["version"] > LEDGER_VERSION:
            problem = f"was written by a newer sdd-hooks (format {table['version']}): upgrade"
            raise _unusable(path, problem)
        ledger: Ledger = decode(Ledger, table)
    except FileNotFoundError:
        return Ledger({}, {})
    except (ValueError, TypeError, KeyError) as error:
        raise _unusable(path, f"is damaged ({type(error).__name__}: {error})") from error
    return ledger


def _parse(git_dir: str, content: bytes) -> Any:
    """Return the ledger's table. To load a TOML parser and run it takes a tenth of a commit."""
    unusable = (OSError, EOFError, ValueError, TypeError)
    with suppress(*unusable), open(state_path(git_dir, _PARSED), "rb") as file:
        source, table = marshal.loads(file.read())
        if source == content:
            return table
    import tomllib

    # Paths are bytes to git, so those that are not UTF-8 pass through as they are.
    return tomllib.loads(content.decode(errors="surrogateescape"))


def started_elsewhere(repo: Repo) -> Iterator[tuple[str, str, StartedTask]]:
    """Yield the folder, branch and started task of each other worktree that has one."""
    has_others = os.path.isdir(os.path.join(repo.common_dir, "worktrees"))
    for folder, branch in worktrees() if has_others else ():
        if folder != repo.root:
            with suppress(CannotRunError):  # its troubles are its own
                git_dir = git_dir_of(folder)
                state = _read(git_dir).branches.get(branch)
                if state and state.started:
                    yield folder, branch, state.started


def _unusable(path: str, problem: str) -> CannotRunError:
    return CannotRunError(
        f"the ledger {path} {problem}. Setting it aside loses no committed fact: "
        "start the task again afterwards",
        way_to_set_aside(path),
    )


def write_ledger(repo: Repo, ledger: Ledger) -> None:
    """Call with the lock held."""
    import tomli_w

    table = {"version": LEDGER_VERSION} | encode(ledger)
    content = tomli_w.dumps(table).encode(errors="surrogateescape")
    replace_file(state_path(repo.git_dir, "ledger.toml"), content)
    with suppress(OSError), open(state_path(repo.git_dir, _PARSED), "wb") as file:
        marshal.dump((content, table), file)
    states = ledger.branches.values()
    used = {each.plan_copy for each in states} | {t.plan_copy for e in states for t in e.tasks}
    for name in os.listdir(state_path(repo.git_dir)):
        if name.startswith("plan-") and name not in used:
            os.remove(state_path(repo.git_dir, name))


def locked(repo: Repo) -> AbstractContextManager[object]:
    """Hold off other writers."""
    return disk.locked(state_path(repo.git_dir, "lock"))


def write_plan_copy(repo: Repo, plan: Plan) -> str:
    """Keep the plan as it was read. It is apart from the ledger, which every hook has to parse."""
    name = plan_copy_name(plan)
    if not os.path.exists(path := state_path(repo.git_dir, name)):
        write_json(path, plan)
    return name


def plan_copy_name(plan: Plan) -> str:
    return f"plan-{sha256(ascii(plan).encode()).hexdigest()[:16]}.json"


def read_plan_copy(repo: Repo, name: str) -> Plan | None:
    return read_json(Plan, state_path(repo.git_dir, name))


def write_json(path: str, value: object) -> None:
    import json

    replace_file(path, json.dumps(encode(value)).encode())


def read_json(kind: type[_T], path: str) -> _T | None:
    """Return what `write_json` wrote, unless that is missing or damaged."""
    with suppress(OSError, ValueError, TypeError):
        return load_json(kind, path)
    return None


def load_json(kind: type[_T], path: str) -> _T:
    import json

    with open(path, "rb") as file:
        value: _T = decode(kind, json.load(file))
    return value


def encode(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {key: encode(item) for key, item in value._asdict().items() if item is not None}
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    return [encode(item) for item in value] if isinstance(value, tuple) else value


def decode(kind: Any, value: Any) -> Any:
    """Rebuild a value from its annotations. Raises TypeError if the data has another shape."""
    if type(value) is kind:
        return value
    origin, inner, fields, tables = _shape(kind)
    if origin is UnionType:  # always `X | None`, and None is never stored
        return decode(inner[0], value)
    if origin is tuple and isinstance(value, list):
        return tuple([decode(inner[0], item) for item in value]) if value else ()
    if origin is dict and isinstance(value, dict):
        return {key: decode(inner[1], item) for key, item in value.items()}
    if fields and isinstance(value, dict):
        value = tables | value  # a table that an earlier format lacks is empty
        return kind(**{key: decode(each, value[key]) for key, each in fields if key in value})
    raise TypeError(f"unexpected value {repr(value)[:40]}")


@cache
def _shape(kind: Any) -> tuple[Any, tuple[Any, ...], list[tuple[str, Any]], dict[str, Any]]:
    """Return a type's origin and arguments, and a record's fields and tables."""
    fields = [*kind.__annotations__.items()] if hasattr(kind, "_fields") else []
    tables: dict[str, Any] = {key: {} for key, each in fields if _origin(each) is dict}
    return _origin(kind), getattr(kind, "__args__", ()), fields, tables


def _origin(kind: Any) -> Any:
    return getattr(kind, "__origin__", type(kind))


def read_ledger(repo: Repo) -> Ledger:
    """Return the ledger, in which a started task has followed its branch after `git branch -m`."""
    ledger = _read(repo.git_dir)
    states = dict(ledger.branches)
    if not (repo.head and repo.branch) or repo.branch in states:
        return ledger
    if any(state.started for state in states.values()):
        former = (name for name in former_names(repo.branch) if name in states)
        if (name := next(former, None)) and not resolve_commit(f"refs/heads/{name}"):
            states[repo.branch] = states.pop(name)
    return ledger._replace(branches=states)


def state_of(repo: Repo, ledger: Ledger) -> BranchState:
    return ledger.branches.get(repo.branch or DETACHED, BranchState())
