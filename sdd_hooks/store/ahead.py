"""Having git work on a command's first questions while the command is still being imported."""

from sdd_hooks.store import diffs, objects, trunk


def look_at_history() -> None:
    """Call this after `repo.look_ahead`, in a command that is going to read the branch."""
    trunk.look_ahead()
    objects.look_ahead()
    diffs.look_ahead()
