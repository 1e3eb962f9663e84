"""Whether one commit changes the lines of another, whatever has come between them.

Lines and the gaps between them are numbered together: line n is 2n, and the gap after it 2n + 1.
So what was deleted has a place too, at which it could be put back.
"""

from collections.abc import Collection
from itertools import pairwise

from sdd_hooks.git import diffs
from sdd_hooks.model.history import Commit


def overwrites(fix: Commit, earlier: Commit, paths: Collection[str]) -> bool:
    """Tell whether the fix changes any line that the earlier commit wrote in these files."""
    both = (diffs.between(each.parent_tree, each.tree) for each in (fix, earlier))
    return any(_overwrites(fix, earlier, path) for path in {*paths}.intersection(*both))


def _overwrites(fix: Commit, own: Commit, path: str) -> bool:
    trees = (own.parent_tree, own.tree, fix.parent_tree, fix.tree)
    written, between, changed = (diffs.changed_lines(*pair, path) for pair in pairwise(trees))
    places = {at for _, new in written for at in _places(*new)}
    for (start, size), (_, new_size) in reversed(between):
        gone, shift = _places(start, size), 2 * (new_size - size)
        places = {at + shift if at > gone[-1] else at for at in places if at not in gone}
    return any(not places.isdisjoint(_places(*old)) for old, _ in changed)


def _places(start: int, size: int) -> range:
    return range(2 * start, 2 * (start + size) - 1) if size else range(2 * start + 1, 2 * start + 2)
