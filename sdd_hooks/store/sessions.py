"""Which agent session last did a certain thing in a worktree. The guard's few imports suffice."""

import os
from contextlib import suppress

from sdd_hooks.git.disk import replace_file, state_path
from sdd_hooks.model.errors import CannotRunError

HEARD = "session-heard"  # its hooks have reached us
WORKED = "session-worked"  # on the plan, since it was last reminded of a review


def note(git_dir: str, deed: str, session: str) -> None:
    if not did(git_dir, deed, session):
        with suppress(CannotRunError):  # the event is still to be answered
            replace_file(state_path(git_dir, deed), session.encode())


def did(git_dir: str, deed: str, session: str) -> bool:
    with suppress(OSError), open(state_path(git_dir, deed), "rb") as file:
        return file.read() == session.encode()
    return False


def forget(git_dir: str, deed: str) -> None:
    with suppress(OSError):
        os.remove(state_path(git_dir, deed))
