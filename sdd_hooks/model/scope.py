"""What a task may touch."""

from typing import NamedTuple


class Addition(NamedTuple):
    path: str  # a file, folder or glob
    reason: str


class Scope(NamedTuple):
    plan: str = ""
    patterns: tuple[str, ...] = ()  # the task's own, anchored at the root
    always: tuple[str, ...] = ()  # from the policy
    additions: tuple[Addition, ...] = ()


class Admission(NamedTuple):
    path: str
    allowed: bool
    why: str
    pattern: str = ""  # the pattern that matched; for a companion, its own path
    exact: bool = False  # the file is named itself, not through a folder, glob or companion
    owners: tuple[str, ...] = ()  # if it is refused, the other tasks that declare it
