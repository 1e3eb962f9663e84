"""Files that change along with a declared one: lockfiles, tests and package indexes."""

import re
from collections.abc import Sequence

from sdd_hooks.model.patterns import canonical, fixed_part, matches

_LOCKFILES = {
    "package.json": (
        "package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb"
    ),
    "deno.json": "deno.lock",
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
_MANIFESTS = frozenset({*_LOCKFILES, "setup.py", "requirements.txt", "pom.xml", "CMakeLists.txt"})
_FAMILIES = (
    *("js jsx mjs cjs ts tsx mts cts vue svelte astro", "py pyi", "java kt scala groovy", "rb"),
    *("c cc cpp cxx h hpp m mm", "cs fs vb", "sh bash zsh bats", "ex exs", "go", "rs", "php"),
    *("swift", "dart", "lua", "ps1", "hs", "clj", "zig", "r", "jl", "sol", "gd"),
)
_LANGUAGES = {extension: family for family in _FAMILIES for extension in family.split()}
_INDEXES = frozenset({"__init__.py", "index.ts", "index.js", "index.mjs", "mod.rs"})
_TEST_FOLDER = r"(?i:(?:.*[._-])?tests?|__tests__|spec|e2e)|\w+[a-z]Tests?|\w+UITests"
_TEST_DATA = frozenset({"testdata", "fixtures", "__fixtures__", "__snapshots__", "snapshots"})
_TEST_NAME = (
    r"test[_-](.+)\.\w+|(.+?)(?:[._](?:tests?|spec)|-test|\.e2e-spec|\.cy)\.\w+"
    r"|(.*[a-z\d])(?:Tests?|Spec|IT)\.\w+"
)
_RUNNER_CONFIG = (
    r"(?i)\..*|conftest\.py|(?:site|user)customize\.py|(?:spec|rails|test)_helper\.\w+"
    r"|.*\.(?:conf|config|setup|workspace)\.\w+|(?:global|test)?[._-]?setup(?:[._-]?tests?)?\.\w+"
    r"|bootstrap\.php|pytest\.ini|tox\.ini"
)
_SCAFFOLDING = frozenset({"src", "lib", "main", "unit", "integration", "functional"})
# So many folders have a file of this name that the name alone ties no test to it.
_COMMON_NAMES = frozenset(
    {"index", "main", "mod", "init", "utils", "util", "types", "models", "views", "page", "route"}
)


def is_manifest(name: str) -> bool:
    return name in _MANIFESTS or name.endswith(".csproj")


def is_runner_config(path: str) -> bool:
    name = path.rpartition("/")[2]
    return re.fullmatch(_RUNNER_CONFIG, name) is not None


def is_test(path: str) -> bool:
    *folders, name = path.split("/")
    in_test_tree = _test_folder(folders) is not None
    if is_runner_config(path):
        return False
    if _language(name):
        return in_test_tree or re.fullmatch(_TEST_NAME, name) is not None
    is_data = not _TEST_DATA.isdisjoint(folders)
    return is_data and (in_test_tree or "testdata" in folders or "__snapshots__" in folders)


def companionship(path: str, patterns: Sequence[str], *, is_new: bool) -> str | None:
    """Why the path goes with what the patterns allow, if it does."""
    path = canonical(path)
    folder, _, name = path.rpartition("/")
    manifests = [manifest for manifest, locks in _LOCKFILES.items() if name in locks.split()]
    a_test = is_test(path)
    for pattern in patterns:
        allowed = canonical(pattern)
        if manifests and _locks(folder, manifests, pattern):
            return f"the lockfile of {pattern}"
        if a_test and _tests(path, allowed):
            return f"a test of {pattern}"
        beside = allowed.rpartition("/")[0] == folder
        if name in _INDEXES and beside and _language(allowed) == _language(name):
            return f"the package index beside {pattern}"
    return "a new test file" if a_test and is_new else None


def _locks(folder: str, manifests: list[str], pattern: str) -> bool:
    """A workspace keeps one lockfile above its members' manifests."""
    if folder and not fixed_part(pattern).startswith(folder + "/"):
        return False
    name = pattern.rpartition("/")[2]
    named = name in manifests or (name.endswith(".csproj") and ".csproj" in manifests)
    return named or any(matches(pattern, f"{folder}/{manifest}") for manifest in manifests)


def _tests(test: str, source: str) -> bool:
    *test_folders, test_name = test.split("/")
    *folders, name = source.split("/")
    split = _test_folder(test_folders)
    if split is None:
        return test_folders == folders and _is_named_after(test_name, name)
    project = [part for part in test_folders[:split] if part != "src"]
    if [part for part in folders if part != "src"][: len(project)] != project:
        return False
    mirrored = [part for part in test_folders[split + 1 :] if part not in _SCAFFOLDING]
    if "." not in name:  # a folder's tests are in the folder that mirrors it
        tail = fixed_part(source).split("/")[-len(mirrored) :]
        if mirrored and tail == mirrored:
            return True
    if is_test(source):
        return False
    if _subject(name) in _COMMON_NAMES:
        if folders and _is_named_after(test_name, f"{folders[-1]}.{name.rpartition('.')[2]}"):
            return True
        if not set(mirrored).issubset(folders):
            return False
    return _is_named_after(test_name, name)


def _is_named_after(test: str, source: str) -> bool:
    language = _language(source)
    is_script = "." not in source or language == _LANGUAGES["sh"]  # tested from any language
    if not _language(test) or not (is_script or language == _language(test)):
        return False
    named = re.fullmatch(_TEST_NAME, test)
    subject = _subject(f"{named[named.lastindex or 0]}." if named else test)
    return _subject(source) in (subject, _subject(test.partition(".")[0]))


def _subject(name: str) -> str:
    """`user-store.ts`, `user_store.py` and `UserStore.java` are about the same thing."""
    return re.sub(r"[._-]", "", name.rpartition(".")[0] or name).lower()


def _language(name: str) -> str | None:
    _, dot, extension = name.rpartition(".")
    return _LANGUAGES.get(extension.lower()) if dot else None


def _test_folder(folders: list[str]) -> int | None:
    return next((n for n, name in enumerate(folders) if re.fullmatch(_TEST_FOLDER, name)), None)
