"""What kind of file a path is, by its name alone."""

from collections.abc import Iterable

from sdd_hooks.model.patterns import PathList, matches
from sdd_hooks.model.policy import POLICY_FILE, PRE_COMMIT_CONFIG
from sdd_hooks.rules.companions import is_manifest, is_test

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
