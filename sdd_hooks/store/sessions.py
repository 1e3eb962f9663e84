"""What is noted of the latest agent sessions in a worktree. The guard's few imports suffice."""

import json
from contextlib import suppress

from sdd_hooks.git.disk import replace_file, state_path
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.quick_typing import NamedTuple

_FILE = "sessions.json"


class Notes(NamedTuple):
    heard: str = ""  # the session whose hooks have reached us
    worked: str = ""  # the one that has worked on the plan, and is yet to be reminded of it
    committer: str = ""  # the program and the model with which that one is about to commit


def read(git_dir: str) -> Notes:
    with suppress(OSError, ValueError, TypeError), open(state_path(git_dir, _FILE), "rb") as file:
        return Notes(**json.load(file))
    return Notes()


def note(git_dir: str, **values: str) -> None:
    if (before := read(git_dir)) != (after := before._replace(**values)):
        with suppress(CannotRunError):  # the event is still to be answered
            replace_file(state_path(git_dir, _FILE), json.dumps(after._asdict()).encode())
