"""Whether a run saw the content that is being committed."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence

from sdd_hooks.model.diff import Change
from sdd_hooks.model.evidence import Run
from sdd_hooks.rules.file_kinds import LOCKFILES

_AS_IN_THE_TREE = "?"


class Comparison:
    """One content, held against the runs on record."""

    def __init__(
        self,
        runs: Sequence[Run],
        changed: Collection[str],
        is_spare: Callable[[str, str], bool],
    ) -> None:
        """`changed` is the task's diff. `is_spare` tells what may be left out of it."""
        self._changed = set(changed)
        self._source_kinds = {os.path.splitext(path)[1] for path in changed} - {""}
        self._is_spare = is_spare
        self._written = {path for run in runs for path in run.wrote or ()}
        self._outputs: set[tuple[str, str]] = set()
        for run in runs:
            for path in run.untracked:
                before, after = run.content.files.get(path, ""), (run.wrote or {})[path]
                if not before or (path, before) in self._outputs or not self._is_source(path):
                    self._outputs |= {(path, before), (path, after)}

    def _is_source(self, path: str) -> bool:
        """Tell whether it is like the task's own. If so, a change during a run is an edit."""
        return os.path.splitext(path)[1] in self._source_kinds

    def differences(self, run: Run, changes: Mapping[str, Change]) -> list[str]:
        """Return what the run did not see. `changes` lead from its tree to the content."""
        paths = {*changes, *run.content.files, *(run.wrote or ())}
        return sorted(path for path in paths if self._differs(run, path, changes.get(path)))

    def _differs(self, run: Run, path: str, change: Change | None) -> bool:
        in_tree, committed = change or (_AS_IN_THE_TREE, _AS_IN_THE_TREE)
        tested = run.content.files.get(path, in_tree)
        afterwards = (run.wrote or {}).get(path, tested)
        if path in self._changed:
            if afterwards != tested and (not tested or path in LOCKFILES):
                return committed != afterwards  # made by the run, as a snapshot or a lockfile is
            return not tested == afterwards == committed
        if not run.outcome or self._is_spare(path, tested):
            return False
        if change:
            return tested != committed
        if (path, tested) in self._outputs or (path, afterwards) in self._outputs:
            return False
        rewritten = (run.wrote or ()) if run.outcome.is_test else self._written
        return path not in rewritten or self._is_source(path)
