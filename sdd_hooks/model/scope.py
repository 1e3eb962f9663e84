"""What a task may touch."""

from sdd_hooks.model.quick_typing import NamedTuple

STATED = "stated, as the task names no file"


class Addition(NamedTuple):
    path: str  # a file, folder or glob
    reason: str

    @property
    def is_stated(self) -> bool:
        """Tell whether it is the task's first scope, and so widens none."""
        return self.reason.startswith(STATED)


class Promise(NamedTuple):
    verb: str  # "create", "change" or "delete"
    path: str  # as the plan writes it


class Scope(NamedTuple):
    plan: str = ""
    patterns: tuple[str, ...] = ()  # the task's own, anchored at the root
    always: tuple[str, ...] = ()  # from the policy
    additions: tuple[Addition, ...] = ()
    designed: tuple[str, ...] = ()  # the files that a checklist's design gives to all its tasks
    swept: tuple[str, ...] = ()  # those patterns that only shorten a `git add` of its files
    names_no_file: bool = False  # nor did it when the branch took up the plan
    promises: tuple[Promise, ...] = ()

    @property
    def given(self) -> tuple[str, ...]:
        """Return the task's own patterns, and what has been added to them."""
        return (*self.patterns, *(added.path for added in self.additions))


class Admission(NamedTuple):
    path: str
    allowed: bool
    why: str
    pattern: str = ""  # the pattern that matched; for a companion, its own path
    exact: bool = False  # the file is named itself, not through a folder, glob or companion
    owners: tuple[str, ...] = ()  # if it is refused, the other tasks that declare it
