"""Whether a run saw the content that is being committed, and which runs are worth keeping."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence

from sdd_hooks.model.diff import Change
from sdd_hooks.model.evidence import Run
from sdd_hooks.model.file_kinds import LOCKFILES, bears_on_tests, without_litter
from sdd_hooks.model.patterns import fixed_part
from sdd_hooks.model.quick_typing import NamedTuple

_AS_IN_THE_TREE = "?"
_CONTENTS_KEPT = 8
_MOST_OTHER_FILES = 100  # untracked and no source: every hook reads the ledger that holds them
_MOST_FILES_IN_SCOPE = 2000
_FILES_OF_AN_OUTPUT_PLACE = 20


class Match(NamedTuple):
    differs: list[str]
    left_out: list[str]  # files that the run saw, and that matter only if the code names them


class Comparison(NamedTuple):
    """One content, to be held against runs."""

    changed: Collection[str]  # by the work that is being judged
    outputs: Mapping[str, str]  # untracked files that runs made, and places full of them
    is_paperwork: Callable[[str], bool]

    def against(self, run: Run, changes: Mapping[str, Change]) -> Match:
        """Compare with what the run saw. `changes` lead from its tree to the content."""
        match, wrote = Match([], []), run.wrote or {}
        for path in sorted({*changes, *run.content.files, *wrote}):
            in_tree, committed = changes.get(path, (_AS_IN_THE_TREE, _AS_IN_THE_TREE))
            tested = run.content.files.get(path, in_tree)
            afterwards = wrote.get(path, tested)
            if path in self.changed:
                # A snapshot or a lockfile is made by the run, and goes in as the run left it.
                is_made = afterwards != tested and (not tested or path in LOCKFILES)
                differs = afterwards != committed or not (is_made or tested == committed)
            elif not run.outcome or self.is_paperwork(path):
                continue
            elif path in changes:
                differs = tested != committed
            elif self._is_output(run, path, tested) or is_in_one_of(self.outputs, path):
                continue
            elif not (differs := bears_on_tests(path)):
                match.left_out.append(path)
            if differs:
                match.differs.append(path)
        return match

    def _is_output(self, run: Run, path: str, tested: str) -> bool:
        was_written = path in (run.wrote or ())
        if path in LOCKFILES or not bears_on_tests(path):
            return was_written or path in self.outputs
        # Source that was there before, and changes during a run, was edited and not generated.
        return self.outputs.get(path) == tested or (was_written and path in self.outputs)


def is_named_in(code: str, path: str) -> bool:
    """Tell whether the code has the file's name, and not just a word that is spelled like it."""
    name = path.rpartition("/")[2]
    if "." not in name:
        return re.search(rf"[\"'`/]{re.escape(name)}[\"'`]", code) is not None
    whole = rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)"
    imported = rf"\./(?:[\w.-]+/)*{re.escape(name.removesuffix('.json'))}[\"'`]"
    return re.search(f"{whole}|{imported}", code) is not None


def worth_noting(
    untracked: Iterable[str], outputs: Collection[str], scope: Collection[str] = ()
) -> list[str]:
    """Return the untracked files that a run notes: all source, and the nearest of the rest.

    Of the rest, far more are noted where the task's `scope` may take them, or its commit would
    need a second run.
    """
    paths = [path for path in without_litter(untracked, scope) if not is_in_one_of(outputs, path)]
    source = [path for path in paths if bears_on_tests(path)]
    others = sorted({*paths} - {*source}, key=lambda path: (path.count("/"), path))
    places = tuple(filter(None, map(fixed_part, scope)))
    own = [path for path in others[_MOST_OTHER_FILES:] if path.startswith(places)]
    return source + others[:_MOST_OTHER_FILES] + own[:_MOST_FILES_IN_SCOPE]


def _places_of(path: str) -> list[str]:
    """Return the folders above the file, outermost first, and then `folder/*.ending`."""
    folders = [path[: at + 1] for at, char in enumerate(path) if char == "/"]
    folder, slash, name = path.rpartition("/")
    return [*folders, f"{folder}{slash}*.{name.rpartition('.')[2] if '.' in name else ''}"]


def is_in_one_of(places: Container[str], path: str) -> bool:
    return bool(places) and any(place in places for place in _places_of(path))


def output_places(
    made: Collection[str], outputs: Container[str], others: Callable[[], Iterable[str]]
) -> set[str]:
    """Return the places that runs alone have filled, so that the ledger need not list each file.

    `made` are the files that runs have left, and `others` gives all the rest.
    """
    known = {place for path in made for place in _places_of(path) if place in outputs}
    listed = [path for path in made if not is_in_one_of(known, path)]
    if len(listed) <= _FILES_OF_AN_OUTPUT_PLACE:
        return known
    taken = {place for path in others() for place in _places_of(path)}
    counts = Counter(next((p for p in _places_of(path) if p not in taken), "") for path in listed)
    return known | {each for each, n in counts.items() if each and n > _FILES_OF_AN_OUTPUT_PLACE}


def outputs_after(
    outputs: Mapping[str, str], run: Run, untracked: Collection[str]
) -> dict[str, str]:
    """Return the files that runs have made, now that this one has ended and left `untracked`."""
    kept = {path: state for path, state in outputs.items() if path in untracked}
    for path, state in (run.wrote or {}).items():
        before = run.content.files.get(path, "")
        if path in untracked and (before in ("", outputs.get(path)) or not bears_on_tests(path)):
            kept[path] = state
    return kept


def worth_keeping(runs: Sequence[Run], new: Run) -> tuple[Run, ...]:
    """Return the runs that can still matter: those on the latest contents, and the task's red."""
    kept, contents, has_red = [new], [new.content], new.red
    own = (run for run in (new, *reversed(runs)) if run.task_uid == new.task_uid)
    last_trial = next((run for run in own if run.trial), None)
    for run in reversed(runs):
        if run.content not in contents:
            contents.append(run.content)
        is_repeated = any(_same_question(run, later) for later in kept)
        is_the_red = run.red and run.task_uid == new.task_uid and not has_red
        is_recent = run.content in contents[:_CONTENTS_KEPT] and not is_repeated
        if is_the_red or is_recent or run is last_trial:
            kept.append(run)
            has_red |= is_the_red
    return tuple(reversed(kept))


def _same_question(one: Run, other: Run) -> bool:
    if not (one.outcome and other.outcome):
        return one == other
    # A failure is kept beside a later pass, which it makes worth less, or a run of zero tests.
    is_same = (*one[:2], one.outcome.command) == (*other[:2], other.outcome.command)
    return is_same and (other.outcome.is_failure or not one.outcome.is_failure)
