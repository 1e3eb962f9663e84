"""What a task or a branch changed, and how a stamp is bound to that."""

from functools import cached_property

from sdd_hooks.model.quick_typing import NamedTuple

NO_BLOBS = "none"
SUBMODULE = "160000"  # the mode of its pointer
_BLOB_DIGITS = slice(7, 11)  # of "mode blob"
_MOST_BLOB_PAIRS = 64  # further files share a pair, so that the trailer stays bounded


class Change(NamedTuple):
    old: str  # "mode blob", or "" where there is no file
    new: str


class Stretch(NamedTuple):
    """Commits of one task that nothing else interrupts."""

    before: str
    old_tree: str
    new_tree: str


class Edit(NamedTuple):
    """What a task did to one file, for as long as nobody else touched it."""

    path: str
    change: Change
    stretch: Stretch


class Diff(NamedTuple):
    edits: tuple[Edit, ...] = ()  # in git's order of paths
    fingerprint: str = ""
    plan_deleted: bool = False  # the plan is left out of the edits, so this is noted apart
    bookkeeping: tuple[Edit, ...] = ()  # left out of the edits too

    @cached_property
    def paths(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(edit.path for edit in self.edits))

    @property
    def blobs(self) -> str:
        """Return the start of each modified file's blob id, before and after.

        The fingerprint has no line numbers, so it cannot tell where in a file a change is.
        """
        pairs: dict[int, tuple[int, int]] = {}
        modified = (edit.change for edit in self.edits if all(edit.change))
        for number, change in enumerate(modified):
            old, new = (int(state[_BLOB_DIGITS], 16) for state in change)
            olds, news = pairs.get(slot := number % _MOST_BLOB_PAIRS, (0, 0))
            pairs[slot] = (olds ^ old, news ^ new)
        return " ".join(f"{old:04x}..{new:04x}" for old, new in pairs.values())

    def version_of(self, fingerprint: str, blobs: str, *, changed_since: bool = False) -> str:
        """Return a name for what a stamp was about: our own fingerprint only if it was this diff.

        A file that has the same base as then must have the same result.
        """
        if fingerprint != self.fingerprint:
            return fingerprint
        pairs = zip(blobs.split(), self.blobs.split() if blobs else (), strict=False)
        if changed_since or any(then != now and then[:4] == now[:4] for then, now in pairs):
            return f"{fingerprint} with {blobs}"
        return fingerprint


def object_of(state: str) -> str:
    """Return the id in a file's "mode blob"."""
    return state.partition(" ")[2]


def is_submodule(state: str) -> bool:
    return state.startswith(SUBMODULE)
