"""What the hook managers' modules share: a route to us, and the changes that they plan."""

from collections.abc import Callable
from contextlib import suppress

from sdd_hooks.git.repo import Repo
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.setup.editing import files
from sdd_hooks.setup.editing.files import Edits
from sdd_hooks.setup.editing.yaml_text import LayoutError
from sdd_hooks.setup.source import GitSource, telling_once
from sdd_hooks.store.hook_detection import STAGES
from sdd_hooks.store.ledger import read_ledger, state_of


class Route(NamedTuple):
    way: str  # native, script, husky, pre-commit, prek or lefthook
    file: str  # the script or configuration that names us
    flaw: str = ""  # why some commits or pushes get past it
    stand_in: str = ""  # a script for `doctor` to run in the hook's place, to spare the user's own
    config_hook: str = ""  # the hook in git's config that leads there, if any


class Changes:
    """What there is to do. Nothing is done until all of it is known."""

    def __init__(
        self, repo: Repo, routes: dict[str, Route], source: GitSource | None, *, plain: bool = False
    ) -> None:
        self.repo, self.routes, self.source, self.plain = repo, routes, source, plain
        self.missing = [stage for stage in STAGES if stage not in routes]
        self.edits: Edits = {}
        self.actions: list[Callable[[], None]] = []
        self.notices: list[str] = []

    def text(self, path: str) -> str | None:
        edited = self.edits.get(path)
        return edited if isinstance(edited, str) else files.read(path)

    def renew(self, path: str, renewed: Callable[[str], str]) -> None:
        """Bring up to date what an earlier version wrote."""
        is_changed = self.rewrite(path, lambda text: telling_once(renewed(text)))
        if is_changed and self.is_in_a_task():  # it would be out of its scope
            self.notices.append(f"run install again between tasks, to update {path}")
            del self.edits[path]

    def rewrite(self, path: str, edit: Callable[[str], str | None]) -> bool:
        """Edit a shared file that names us, if that is safe. Return whether it changes."""
        text = files.read(path) if files.is_within(path, self.repo.root) else None
        with suppress(LayoutError):
            if text and "sdd" in text and (edited := edit(text)) != text:
                self.edits[path] = edited
                return True
        return False

    def is_in_a_task(self) -> bool:
        with suppress(CannotRunError):
            return bool(state_of(self.repo, read_ledger(self.repo)).started)
        return False

    def apply(self) -> list[str]:
        """Make the changes, and return the paths of the files that were edited."""
        changed = files.apply(self.edits)
        self.notices += files.notices(self.edits)
        for action in self.actions:
            action()
        return changed
