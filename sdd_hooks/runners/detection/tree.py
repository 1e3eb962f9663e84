"""What a repository holds: its build files and tests, and the folders that they lie in."""

import os
import re
from collections.abc import Container, Iterable, Sequence
from functools import cache, partial
from glob import glob
from posixpath import basename, join

from sdd_hooks.git.disk import slashed
from sdd_hooks.git.worktree import tracked_paths
from sdd_hooks.model.file_kinds import DEPENDENCIES, TEST_DATA, TEST_NAME, language
from sdd_hooks.model.patterns import above, is_within
from sdd_hooks.model.quick_typing import NamedTuple

_TESTS = r"test|jest|mocha|rspec|phpunit|ginkgo|\b(?:[tn]ox|mvnw?|gradlew?|rake)\b"
_MAX_PARTS = 2000  # folders whose build files are read
_FOREIGN = {*DEPENDENCIES, *TEST_DATA, "templates"}
# Their tests often need what a developer has not installed, so they run for changes to them.
_OPTIONAL = {"example", "examples", "samples", "demo", "docs", "e2e", "fuzz", "android", "ios"}
_JVM_PACKAGE = r"(?<![^/])src/\w+/(?:java|kotlin|scala|groovy)/.*"  # such as com/example


class Suite(NamedTuple):
    folder: str
    language: str
    line: str  # to run in that folder; empty if another suite runs its tests
    can_run: bool = True  # not if it has tests, and we know of no command for them that ends


class Tree:
    """The repository's build files and tests. Git's index lists them, so no folder is walked.

    An untracked project is the user's own affair, unless the change is to it.
    """

    def __init__(self, names: Sequence[str], changed: Sequence[str] | None) -> None:
        self.changed = changed
        wanted = ("*[Tt]est*", "*[Ss]pec*", *(f"*{mark}" for mark in names))
        listed = tracked_paths(*wanted) if os.path.exists(".git") else []
        at_hand = [*os.listdir(), *glob("test*/test*.*"), *glob("bin/rails"), *(changed or ())]
        is_passed_over = cache(partial(_is_passed_over, changed or ()))
        marks = "|".join(f"({re.escape(mark)})" for mark in names)
        is_mark = re.compile(
            rf"(?:(.*?)/)??(?:{marks})".replace(r"\*", "[^/]*").replace(r"\?", ".")
        )
        is_test = re.compile(rf"{TEST_NAME}|test.*\.py|.*Tests?\.\w+")  # all that runners take
        self._marked: dict[str, set[str]] = {}
        self.tests: dict[str, list[str]] = {}  # by language
        for path in sorted({*listed, *at_hand}):
            folder, _, name = (path := slashed(path)).rpartition("/")
            if is_passed_over(folder):
                continue
            if (mark := is_mark.fullmatch(path)) and os.path.exists(path):
                self._marked.setdefault(names[(mark.lastindex or 0) - 2], set()).add(mark[1] or "")
            if (kind := language(name)) and is_test.fullmatch(name):
                self.tests.setdefault(kind, []).append(path)

    @property
    def is_too_large(self) -> bool:
        return sum(map(len, self._marked.values())) > _MAX_PARTS

    def folders(self, *marks: str) -> dict[str, str]:
        """Return the folders that have one of these files, outer ones first, with the first."""
        found = {each: mark for mark in reversed(marks) for each in self._marked.get(mark, ())}
        return dict(sorted(found.items()))

    def tests_by_folder(self, kind: str, folders: Iterable[str]) -> dict[str, list[str]]:
        """Return the tests of a language, each under the nearest of the folders above it."""
        owned: dict[str, list[str]] = {folder: [] for folder in folders}
        for test in self.tests.get(kind, ()):
            if (owner := nearest(test, owned)) is not None:
                owned[owner].append(test)
        return owned

    def touches(self, place: str) -> bool:
        return self.changed is None or any(is_within(path, place) for path in self.changed)


def _is_passed_over(changed: Sequence[str], folder: str) -> bool:
    return any(
        (name := basename(place)) in _FOREIGN
        or name.startswith(".")
        or (name in _OPTIONAL and not any(is_within(path, place) for path in changed))
        for place in above(re.sub(_JVM_PACKAGE, "", f"{folder}/"))
    )


def by_lockfile(folder: str, runners: dict[str, str]) -> str:
    places = ((each, lock) for each in (folder, *above(folder)) for lock in runners)
    return next((runners[lock] for each, lock in places if os.path.exists(join(each, lock))), "")


def listed_under(settings: str, key: str) -> list[str]:
    """Return the words that a key has, in TOML or in INI."""
    found = re.search(rf"(?m)^{key} *= *(\[[^]]*\]|.*(?:\n[ \t]+\S.*)*)", settings)
    return re.findall(r"[^\s\"',\[\]]+", re.sub("#.*", "", found[1])) if found else []


def mentions(script: str, path: str) -> bool:
    ends = r"(?:/(?:\.\.\.|Cargo\.toml|pom\.xml)?)?(?![\w./-])"
    is_there = path and path in script
    return bool(is_there and re.search(rf"(?<![\w.-]){re.escape(path)}{ends}", script))


def runs_tests_in(script: str, folder: str) -> bool:
    """Tell whether it runs the folder's tests, and does not only build or lint it."""
    # All that follows a `cd` runs there: on its line or, if it stands alone, in its script.
    commands = re.findall(
        r"(?m)^\s*(?:cd|pushd) \S+$(?s:.*?)(?=^\s*cd |\Z)|.*\bcd .*|[^;&|\n]+", script
    )
    own = (each.replace(folder, "", 1) for each in commands if mentions(each, folder))
    return any(re.search(_TESTS, each) for each in own)


def named(folder: str, pattern: str) -> list[str]:
    return sorted(glob(pattern, root_dir=folder or "."))


def nearest(path: str, folders: Container[str]) -> str | None:
    return next((each for each in above(path) if each in folders), None)
