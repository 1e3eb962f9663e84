"""What kind of file a path is, by its name alone."""

import re
from collections.abc import Iterable
from functools import cache

from sdd_hooks.model.patterns import PathList, matches
from sdd_hooks.model.policy import POLICY_FILE, PRE_COMMIT_CONFIG

# The policy, and the files through which the hooks are called.
CONFIGURATION_PLACES = (
    *(POLICY_FILE, PRE_COMMIT_CONFIG, "prek.toml", ".github/workflows/sdd-hooks.yml"),
    *("lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml", ".husky/"),
    *(".claude/settings.json", ".claude/skills/sdd-hooks/", ".sdd-hooks/templates/"),
    *(".codex/hooks.json", ".gemini/settings.json", ".agents/skills/sdd-hooks/"),
)
CONFIGURATION = PathList(*(f"/{place}" for place in CONFIGURATION_PLACES))
SET_UP = PathList(".gitignore", *(f"/{place}" for place in CONFIGURATION_PLACES))

LOCKFILES = PathList(
    "*[.-]lock *[.-]lockb *[.-]lockfile *[.-]lock.json *[.-]lock.yaml *[.-]lock.hcl",
    "go.sum go.work.sum npm-shrinkwrap.json Package.resolved pylock.toml",
)
GENERATED = PathList(
    "vendor/ node_modules/ dist/ generated/ __generated__/ __snapshots__/",
    "*.min.js *.min.css *.map *.snap *.pb.* *_pb2.py *_pb2.pyi *_pb2_grpc.py *_pb2_grpc.pyi",
    "*[._]generated.* *.g.dart *.freezed.dart",
)
# The endings of code, and the whole names of build files that have none.
_SOURCE = """
    py pyi pyx js jsx mjs cjs ts tsx mts cts vue svelte astro java kt kts scala groovy gradle rb
    erb rake c cc cpp cxx h hh hpp m mm cs fs vb sh bash zsh bats ps1 bat ex exs erl hrl go rs php
    swift dart lua pl pm hs ml mli clj cljs zig nim r jl sol gd sql proto graphql gql prisma tf
    html htm css scss sass less jinja j2 twig cmake mk makefile gnumakefile dockerfile justfile
    cu cuh f90 elm res hx cr v sv vhd asm s pxd psm1 tcl awk el lisp scm rkt cljc feature hbs ejs
"""
SOURCE_ENDINGS = frozenset(_SOURCE.split())
_TEST_SETTINGS = PathList(
    "pytest.ini tox.ini .mocharc* .rspec .babelrc* .swcrc tsconfig*.json phpunit.xml* *.config.json"
)
_BOOKKEEPING = PathList(
    "/.superpowers/ /.planning/ /.beads/ /.gsd/ /.taskmaster/ /.specify/",
    "/.kiro/specs/ /.kiro/steering/ /.kiro/settings/ /.cursor/plans/ /.claude/settings.local.json",
    "/openspec/specs/ /openspec/changes/archive/ /openspec/config.yaml /openspec/*.md",
)
_PLAN_WITH_A_FOLDER = PathList("**/specs/*/**/tasks.md **/openspec/changes/*/**/tasks.md")
_LITTER = PathList(
    "__pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .tox/ .nox/ .venv/",
    "htmlcov/ node_modules/ .nyc_output/ lcov-report/ .gradle/ .dart_tool/ .phpunit.cache/ .idea/",
    "/venv/ site-packages/ Activate.ps1 /.superpowers/brainstorm/",
    "*.egg-info/ **/target/debug/ **/target/release/ **/target/nextest/",
    "**/target/surefire-reports/ **/build/test-results/",
    ".coverage .coverage.* coverage.xml coverage.json coverage.out coverage.lcov cover.out",
    "lcov.info coverage-final.json clover.xml junit.xml .phpunit.result.cache",
    ".DS_Store .*.sw[op] *.py[co] *~",
)
LOCKFILES_OF = {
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
        *LOCKFILES_OF,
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
_TEST_FOLDER = r"(?i:(?:.*[._-])?tests?|__tests__|spec|e2e)|\w+[a-z]Tests?|\w+UITests"
TEST_DATA = frozenset({"testdata", "fixtures", "__fixtures__", "__snapshots__", "snapshots"})
TEST_NAME = (
    r"test[_-](.+)\.\w+|(.+?)(?:[._](?:tests?|spec|unittest)|-test|\.e2e-spec|\.cy)\.\w+"
    r"|(.*[a-z\d])(?:Tests?|Spec|IT)\.\w+|Test([A-Z]\w+)\.(?:java|kt)"
)
MODULE_TESTS = frozenset({"tests.py", "tests.rs"})
_RUNNER_CONFIG = (
    r"(?i)\..*|conftest\.py|(?:site|user)customize\.py|(?:spec|rails|test)_helper\.\w+"
    r"|.*\.(?:conf|config|setup|workspace)\.\w+|(?:global|test)?[._-]?setup(?:[._-]?tests?)?\.\w+"
    r"|bootstrap\.php|pytest\.ini|tox\.ini"
)
_TEST_SUPPORT = r"conftest\.py|(?:tests?|spec|setupTests|(?:jest|vitest)\.setup)\.\w+|.*\.bats"


def is_litter(path: str) -> bool:
    """Tell whether test tools or editors left it lying about. No test passes thanks to it."""
    return path in _LITTER


def without_litter(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if path not in _LITTER]


def is_source(path: str) -> bool:
    """Tell whether it is code, or says how code is built."""
    name = path.rpartition("/")[2]
    return name.rpartition(".")[2].lower() in SOURCE_ENDINGS or is_manifest(name)


def bears_on_tests(path: str) -> bool:
    """Tell whether tests may depend on it, though no code names it."""
    if is_source(path) or path in _TEST_SETTINGS or path in LOCKFILES:
        return True
    return is_test(path)  # as data that a test finds by its folder


def is_bookkeeping(path: str, plans: Iterable[str], listed: Iterable[str]) -> bool:
    """Tell whether it records how the work goes. `listed` are the policy's own such paths."""
    folders = (plan.removesuffix("tasks.md") for plan in plans if _has_a_folder(plan))
    is_there = (
        (path.startswith((".", "openspec/")) and path in _BOOKKEEPING)
        or path.startswith(tuple(folders))
        or any(matches(pattern, path) for pattern in listed)
    )
    return is_there and not (is_source(path) or path in _TEST_SETTINGS or path in CONFIGURATION)


def _has_a_folder(plan: str) -> bool:
    return plan.endswith("/tasks.md") and plan in _PLAN_WITH_A_FOLDER


def is_manifest(name: str) -> bool:
    return name in _MANIFESTS or suffix_of(name) in _MANIFESTS


def is_runner_config(path: str) -> bool:
    name = path.rpartition("/")[2]
    return re.fullmatch(_RUNNER_CONFIG, name) is not None


def is_test(path: str) -> bool:
    *folders, name = path.split("/")
    in_test_tree = first_test_folder(folders) is not None
    if is_runner_config(path):
        return False
    if language(name):
        return in_test_tree or name in MODULE_TESTS or re.fullmatch(TEST_NAME, name) is not None
    is_data = not TEST_DATA.isdisjoint(folders)
    return is_data and (in_test_tree or "testdata" in folders or "__snapshots__" in folders)


def is_test_code(path: str) -> bool:
    """Tell whether it is a test, or is there only for tests: their helpers, set-up and data."""
    *folders, name = path.split("/")
    return bool(
        first_test_folder(folders) is not None or re.fullmatch(_TEST_SUPPORT, name) or is_test(path)
    )


def suffix_of(name: str) -> str:
    return "".join(name.rpartition(".")[1:])


def language(name: str) -> str | None:
    """Return the first extension of the file's family of languages: `js` for `a.tsx`."""
    _, dot, extension = name.rpartition(".")
    return _LANGUAGES.get(extension.lower()) if dot else None


def first_test_folder(folders: list[str]) -> int | None:
    return next((n for n, name in enumerate(folders) if _is_for_tests(name)), None)


@cache
def _is_for_tests(folder: str) -> bool:
    return re.fullmatch(_TEST_FOLDER, folder) is not None
