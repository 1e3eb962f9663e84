"""Files that change along with a declared one: lockfiles, tests and package indexes."""

import re
from collections.abc import Sequence

from sdd_hooks.model.file_kinds import (
    LOCKFILES_OF,
    MODULE_TESTS,
    TEST_NAME,
    first_test_folder,
    is_package_index,
    is_test,
    language,
    suffix_of,
)
from sdd_hooks.model.patterns import canonical, fixed_part, matches

_SCAFFOLDING = frozenset({"src", "lib", "main", "unit", "integration", "functional"})
# So many folders have a file of this name that the name alone ties no test to it.
_COMMON_NAMES = frozenset(
    {"index", "main", "mod", "init", "utils", "util", "types", "models", "views", "page", "route"}
)


def is_common_name(name: str) -> bool:
    return _subject(name) in _COMMON_NAMES


def companionship(path: str, patterns: Sequence[str], *, is_new: bool) -> str | None:
    """Return why the path goes with what the patterns allow, or None if it does not."""
    path = canonical(path)
    folder, _, name = path.rpartition("/")
    manifests = [manifest for manifest, locks in LOCKFILES_OF.items() if name in locks.split()]
    a_test = is_test(path)
    for pattern in patterns:
        allowed = canonical(pattern)
        if manifests and _locks(folder, manifests, pattern):
            return f"the lockfile of {pattern}"
        if a_test and _tests(path.replace("__snapshots__/", "").removesuffix(".snap"), allowed):
            return f"a test of {pattern}"
        if is_package_index(name) and _indexes(path, allowed, is_new=is_new):
            return f"the package index beside {pattern}"
    return None


def _indexes(index: str, source: str, *, is_new: bool) -> bool:
    """Tell whether a change to the source may need this package index.

    A package is listed in the index above it, and a new Python file may need new packages.
    """
    folder, _, name = index.rpartition("/")
    home, _, source_name = source.rpartition("/")
    if language(source_name) != language(name):
        return False
    if is_new and name == "__init__.py" and folder:
        return source.startswith(folder + "/")
    return folder == home or (is_package_index(source_name) and folder == home.rpartition("/")[0])


def _locks(folder: str, manifests: list[str], pattern: str) -> bool:
    """Tell whether the folder's lockfile serves the pattern. A workspace keeps one at its top."""
    if folder and not fixed_part(pattern).startswith(folder + "/"):
        return False
    name = pattern.rpartition("/")[2]
    named = name in manifests or suffix_of(name) in manifests
    return named or any(matches(pattern, f"{folder}/{manifest}") for manifest in manifests)


def _tests(test: str, source: str) -> bool:
    *test_folders, test_name = test.split("/")
    *folders, name = source.split("/")
    split = first_test_folder(test_folders)
    if split is None:
        return _tests_from_beside(test_folders, test_name, folders, name)
    below = [re.sub("^test_", "", part) for part in test_folders[split + 1 :]]
    mirrored = [part for part in below if part not in _SCAFFOLDING]
    if not (_is_in_project(test_folders[:split], folders) or _is_in_package(below, folders, name)):
        return False
    if "." not in name:  # a folder's tests are in the folder that mirrors it
        tail = fixed_part(source).split("/")[-len(mirrored) :]
        if mirrored and tail == mirrored:
            return True
    return not is_test(source) and _tests_from_tree(mirrored, test_name, folders, name)


def _is_in_project(project: list[str], folders: list[str]) -> bool:
    """Tell whether a source's folders start with those above a test tree, `src` aside."""
    project = [part for part in project if part != "src"]
    return [part for part in folders if part != "src"][: len(project)] == project


def _is_in_package(below: list[str], folders: list[str], name: str) -> bool:
    """Tell whether a JVM source is in a test's package, which may span several modules."""
    if language(name) != "java" or len(below) <= 2:
        return False
    return folders[1 - len(below) :] == below[1:]


def _tests_from_tree(mirrored: list[str], test: str, folders: list[str], name: str) -> bool:
    if folders and _is_named_after(test, f"{folders[-1]}_{name}"):
        return True
    if is_common_name(name):
        if folders and _is_named_after(test, folders[-1] + suffix_of(name)):
            return True
        if not set(mirrored).issubset(folders):
            return False
    return _is_named_after(test, name)


def _tests_from_beside(test_folders: list[str], test: str, folders: list[str], name: str) -> bool:
    stem = name.rpartition(".")[0]
    if test in MODULE_TESTS:
        is_whole_module = test == "tests.py" or stem in ("mod", "lib", "main")
        module = folders if is_whole_module else [*folders, stem]
        return test_folders == module and suffix_of(test) == suffix_of(name)
    if stem == "index" and folders and _is_named_after(test, folders[-1] + suffix_of(name)):
        return test_folders in (folders, folders[:-1])
    return test_folders == folders and _is_named_after(test, name)


def _is_named_after(test: str, source: str) -> bool:
    is_script = "." not in source or language(source) == "sh"  # tested from any language
    if not language(test) or not (is_script or language(source) == language(test)):
        return False
    named = re.fullmatch(TEST_NAME, test)
    subject = _subject(f"{named[named.lastindex or 0]}." if named else test)
    unqualified = re.sub("(?:integration|internal|e2e)$", "", subject) or subject
    return _subject(source) in (subject, unqualified, _subject(test.partition(".")[0]))


def _subject(name: str) -> str:
    """Return what a file is about: the same for `user-store.ts` and `UserStore.java`."""
    return re.sub(r"[._-]", "", name.rpartition(".")[0] or name).lower()
