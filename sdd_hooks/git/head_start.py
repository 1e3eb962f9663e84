"""Git's part of a commit's hook, begun while Python still loads the rest."""

from collections.abc import Callable

from sdd_hooks.git import process


def ask_for_staged_tree() -> Callable[[], str]:
    """Return what waits for the index's tree. The readers of that tree start meanwhile."""
    call = process.Call("write-tree")
    from sdd_hooks.git import diffs, objects

    objects.reader()
    diffs.comparer()
    return lambda: call.finish()[1].strip()
