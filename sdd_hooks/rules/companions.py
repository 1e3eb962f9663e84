"""Files that change along with a declared one: lockfiles, tests and package indexes."""

import re
from collections.abc import Sequence
from functools import cache

from sdd_hooks.model.patterns import canonical, fixed_part, matches

_LOCKFILES = {
    "package.json": (
        "package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb"
    ),
    "pnpm-workspace.yaml": "pnpm-lock.yaml",
    "deno.json": "deno.lock",
    "deno.jsonc": "deno.lock",
    "oh-package.json5": "oh-package-lock.json5",
    "pixi.toml": "pixi.lock",
    "go.work": "go.work.sum",
    "MODULE.bazel": "MODULE.bazel.lock",
    "conanfile.py": "conan.lock",
    ".gemspec": "Gemfile.lock",
    ".fsproj": "packages.lock.json",
    "pyproject.toml": "uv.lock poetry.lock pdm.lock pylock.toml pixi.lock",
    "Pipfile": "Pipfile.lock",
    "requirements.in": "requirements.txt",
    "go.mod": "go.sum go.work.sum",
    "Cargo.toml": "Cargo.lock",
    "Gemfile": "Gemfile.lock",
    "composer.json": "composer.lock",
    "pubspec.yaml": "pubspec.lock",
    "mix.exs": "mix.lock",
    "Package.swift": "Package.resolved",
    "Podfile": "Podfile.lock",
    "build.gradle": "gradle.lockfile",
    "build.gradle.kts": "gradle.lockfile",
    "flake.nix": "flake.lock",
    "Chart.yaml": "Chart.lock",
    ".csproj": "packages.lock.json",
}
_MANIFESTS = frozenset(
    {
        *_LOCKFILES,
        *("setup.py", "setup.cfg", "requirements.txt", "manage.py", "pom.xml", "build.sbt"),
        *("settings.gradle", "settings.gradle.kts", "CMakeLists.txt", "meson.build", "build.zig"),
        *("platformio.ini", "project.godot", "foundry.toml", "deps.edn", ".sln", ".cabal"),
    }
)
_FAMILIES = (
    *("js jsx mjs cjs ts tsx mts cts vue svelte astro", "py pyi", "java kt scala groovy", "rb"),
    *("c cc cpp cxx h hpp m mm", "cs fs vb", "sh bash zsh bats", "ex exs", "go", "rs", "php"),
    *("swift", "dart", "lua", "ps1", "hs", "clj", "zig", "r", "jl", "sol", "gd"),
)
_LANGUAGES = {each: family.split()[0] for family in _FAMILIES for each in family.split()}
_INDEXES = frozenset({"__init__.py", "index.ts", "index.js", "index.mjs", "mod.rs"})
_TEST_FOLDER = r"(?i:(?:.*[._-])?tests?|__tests__|spec|e2e)|\w+[a-z]Tests?|\w+UITests"
TEST_DATA = frozenset({"testdata", "fixtures", "__fixtures__", "__snapshots__", "snapshots"})
_TEST_NAME = (
    r"test[_-](.+)\.\w+|(.+?)(?:[._](?:tests?|spec|unittest)|-test|\.e2e-spec|\.cy)\.\w+"
    r"|(.*[a-z\d])(?:Tests?|Spec|IT)\.\w+|Test([A-Z]\w+)\.(?:java|kt)"
)
_MODULE_TESTS = frozenset({"tests.py", "tests.rs"})
_RUNNER_CONFIG = (
    r"(?i)\..*|conftest\.py|(?:site|user)customize\.py|(?:spec|rails|test)_helper\.\w+"
    r"|.*\.(?:conf|config|setup|workspace)\.\w+|(?:global|test)?[._-]?setup(?:[._-]?tests?)?\.\w+"
    r"|bootstrap\.php|pytest\.ini|tox\.ini"
)
_TEST_SUPPORT = r"conftest\.py|(?:tests?|spec|setupTests|(?:jest|vitest)\.setup)\.\w+|.*\.bats"
_SCAFFOLDING = frozenset({"src", "lib", "main", "unit", "integration", "functional"})
# So many folders have a file of this name that the name alone ties no test to it.
_COMMON_NAMES = frozenset(
    {"index", "main", "mod", "init", "utils", "util", "types", "models", "views", "page", "route"}
)


def is_manifest(name: str) -> bool:
    return name in _MANIFESTS or _suffix(name) in _MANIFESTS


def is_common_name(name: str) -> bool:
    return _subject(name) in _COMMON_NAMES


def is_runner_config(path: str) -> bool:
    name = path.rpartition("/")[2]
    return re.fullmatch(_RUNNER_CONFIG, name) is not None


def is_test(path: str) -> bool:
    *folders, name = path.split("/")
    in_test_tree = _test_folder(folders) is not None
    if is_runner_config(path):
        return False
    if language(name):
        return in_test_tree or name in _MODULE_TESTS or re.fullmatch(_TEST_NAME, name) is not None
    is_data = not TEST_DATA.isdisjoint(folders)
    return is_data and (in_test_tree or "testdata" in folders or "__snapshots__" in folders)


def is_test_code(path: str) -> bool:
    """Tell whether it is a test, or is there only for tests: their helpers, set-up and data."""
    *folders, name = path.split("/")
    return bool(
        _test_folder(folders) is not None or re.fullmatch(_TEST_SUPPORT, name) or is_test(path)
    )


def companionship(path: str, patterns: Sequence[str], *, is_new: bool) -> str | None:
    """Return why the path goes with what the patterns allow, or None if it does not."""
    path = canonical(path)
    folder, _, name = path.rpartition("/")
    manifests = [manifest for manifest, locks in _LOCKFILES.items() if name in locks.split()]
    a_test = is_test(path)
    for pattern in patterns:
        allowed = canonical(pattern)
        if manifests and _locks(folder, manifests, pattern):
            return f"the lockfile of {pattern}"
        if a_test and _tests(path.replace("__snapshots__/", "").removesuffix(".snap"), allowed):
            return f"a test of {pattern}"
        if name in _INDEXES and _indexes(path, allowed, is_new=is_new):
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
    return folder == home or (source_name in _INDEXES and folder == home.rpartition("/")[0])


def _locks(folder: str, manifests: list[str], pattern: str) -> bool:
    """Tell whether the folder's lockfile serves the pattern. A workspace keeps one at its top."""
    if folder and not fixed_part(pattern).startswith(folder + "/"):
        return False
    name = pattern.rpartition("/")[2]
    named = name in manifests or _suffix(name) in manifests
    return named or any(matches(pattern, f"{folder}/{manifest}") for manifest in manifests)


def _tests(test: str, source: str) -> bool:
    *test_folders, test_name = test.split("/")
    *folders, name = source.split("/")
    split = _test_folder(test_folders)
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
        if folders and _is_named_after(test, folders[-1] + _suffix(name)):
            return True
        if not set(mirrored).issubset(folders):
            return False
    return _is_named_after(test, name)


def _tests_from_beside(test_folders: list[str], test: str, folders: list[str], name: str) -> bool:
    stem = name.rpartition(".")[0]
    if test in _MODULE_TESTS:
        is_whole_module = test == "tests.py" or stem in ("mod", "lib", "main")
        module = folders if is_whole_module else [*folders, stem]
        return test_folders == module and _suffix(test) == _suffix(name)
    if stem == "index" and folders and _is_named_after(test, folders[-1] + _suffix(name)):
        return test_folders in (folders, folders[:-1])
    return test_folders == folders and _is_named_after(test, name)


def _is_named_after(test: str, source: str) -> bool:
    is_script = "." not in source or language(source) == "sh"  # tested from any language
    if not language(test) or not (is_script or language(source) == language(test)):
        return False
    named = re.fullmatch(_TEST_NAME, test)
    subject = _subject(f"{named[named.lastindex or 0]}." if named else test)
    unqualified = re.sub("(?:integration|internal|e2e)$", "", subject) or subject
    return _subject(source) in (subject, unqualified, _subject(test.partition(".")[0]))


def _subject(name: str) -> str:
    """Return what a file is about: the same for `user-store.ts` and `UserStore.java`."""
    return re.sub(r"[._-]", "", name.rpartition(".")[0] or name).lower()


def _suffix(name: str) -> str:
    return "".join(name.rpartition(".")[1:])


def language(name: str) -> str | None:
    """Return the first extension of the file's family of languages: `js` for `a.tsx`."""
    _, dot, extension = name.rpartition(".")
    return _LANGUAGES.get(extension.lower()) if dot else None


def _test_folder(folders: list[str]) -> int | None:
    return next((n for n, name in enumerate(folders) if _is_for_tests(name)), None)


@cache
def _is_for_tests(folder: str) -> bool:
    return re.fullmatch(_TEST_FOLDER, folder) is not None
