"""What kind of file a path is, by its name alone.

What a plan declares beats any guess made here. A kind that exempts a file from a check takes only
the names that are certain: where there is doubt, a file is source.
"""

import re
from collections.abc import Collection, Iterable
from functools import cache

from sdd_hooks.model.patterns import PathList, matches, names_exactly
from sdd_hooks.model.policy import POLICY_FILE, PRE_COMMIT_CONFIG
from sdd_hooks.model.programs import PROGRAMS

# The policy, and the files through which the hooks are called.
CONFIGURATION_PLACES = (
    *(POLICY_FILE, PRE_COMMIT_CONFIG, "prek.toml", ".github/workflows/sdd-hooks.yml"),
    *("lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml", ".husky/"),
    ".sdd-hooks/templates/",
    *(program.settings for program in PROGRAMS),
    *sorted({f"{program.skills}/sdd-hooks/" for program in PROGRAMS}),
)
_CONFIGURATION_FOLDERS = tuple(each for each in CONFIGURATION_PLACES if each.endswith("/"))

_CODE = """
    py pyi pyw pyx js jsx mjs cjs ts tsx mts cts vue svelte astro java kt kts scala groovy gradle rb
    erb rake c cc cpp cxx h hh hpp hxx m mm cs fs vb razor cshtml xaml sh bash zsh bats ps1 bat cmd
    ex exs heex erl hrl go rs php swift dart lua pl hs ml mli clj cljs cljc zig nix r jl sol gd sql
    proto graphql gql prisma tf hcl bicep html htm css scss sass less jinja j2 twig hbs ejs cmake mk
    ipynb wxml wxss ets cuh f90 pxd psm1 rkt
"""
# In a sentence, these are as likely an attribute as the ending of a file. Some are whole names.
_CODE_OR_WORD = """
    pm nim cu elm res hx cr v sv vhd asm s tcl awk el lisp scm feature
    makefile gnumakefile dockerfile justfile
"""
_DOCUMENTS = """
    md markdown mdx mdc rst adoc txt tex pdf json jsonc jsonl json5 yaml yml toml xml csv tsv
    svg png jpg jpeg gif ico webp
"""
_OTHER_DATA = """
    mod sum csproj fsproj sln slnx props gemspec tscn tfvars ini cfg conf properties plist lock
    example template tmpl tpl po pot arb
"""
SOURCE_ENDINGS = frozenset(f"{_CODE} {_CODE_OR_WORD}".split())
_KNOWN_ENDINGS = frozenset(f"{_CODE} {_DOCUMENTS} {_OTHER_DATA}".split())
_WELL_KNOWN = (
    r"(?:Make|Docker|Container|Gem|Rake|Proc|[Jj]ust|Pod|Pip|Caddy|Jenkins|Vagrant)file(?:\.\w+)?"
    r"|LICENSE|NOTICE|CODEOWNERS|VERSION"
    r"|\.(?:env(?:\.[\w.]+)?|git[\w.-]+|[\w-]+(?:ignore|rc|config|-version))"
)
_ASSETS = (
    *(".html", ".css", ".scss", ".sass", ".less", ".svg", ".xaml", ".axaml"),
    *(".sql", ".graphql", ".proto", ".j2", ".tmpl", ".hbs", ".erb"),
)
_LOCALE = (
    r"(?i).*\.(?:pot?|arb|resx|xcstrings|strings|ftl|xli?ff?)|.*/values[\w-]*/strings\.xml"
    r"|(?:.*/)?(?:messages|translations?|literals|strings)[\w.-]{0,6}"
    r"\.(?:json|ya?ml|properties)|(?:.*/)?(?:_?locales?|i18n|l10n|langs?|translations|messages)/"
    r"(?:.*\.(?:json5?|ya?ml|toml|properties)|(?:.*/)?[a-z]{2}(?:[-_][a-z]{2,4})?(?:/.*)?\.\w+)"
)
_MIGRATION = r"(?i)(?:^|/)(?:migrations?|migrate|alembic/versions|drizzle|db/changelog)/"
_MIGRATION_INDEX = r"(?:/meta/_journal\.json|db/schema\.rb|db/structure\.sql|ModelSnapshot\.cs)$"
_SCHEMA = r"(?i)(?:^|[/._])(?:schemas?|models?|entity|entities)[/.]|\.(?:sql|prisma)$"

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
# By their whole names: `scroll-lock.json` is none.
LOCKFILES = PathList(
    *LOCKFILES_OF.values(),
    "!requirements.txt pylock.*.toml *.gemfile.lock *gradle.lockfile .terraform.lock.hcl renv.lock",
    "stack.yaml.lock shard.lock paket.lock rebar.lock Berksfile.lock conda-lock.yml devbox.lock",
)
_MANIFESTS = frozenset(
    {
        *LOCKFILES_OF,
        *("setup.py", "setup.cfg", "requirements.txt", "manage.py", "pom.xml", "build.sbt"),
        *("settings.gradle", "settings.gradle.kts", "CMakeLists.txt", "meson.build", "build.zig"),
        *("platformio.ini", "project.godot", "foundry.toml", "deps.edn", ".sln", ".cabal"),
    }
)

_RELATED_ENDINGS = (
    *("js jsx mjs cjs ts tsx mts cts vue svelte astro", "py pyi", "java kt scala groovy", "rb"),
    *("c cc cpp cxx h hpp m mm", "cs fs vb", "sh bash zsh bats", "ex exs", "go", "rs", "php"),
    *("swift", "dart", "lua", "ps1", "hs", "clj", "zig", "r", "jl", "sol", "gd"),
)
_FAMILIES = {endings[0]: endings for endings in map(str.split, _RELATED_ENDINGS)}
_LANGUAGES = {ending: family for family, endings in _FAMILIES.items() for ending in endings}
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
_TEST_SETTINGS = PathList(
    "pytest.ini tox.ini .mocharc* .rspec .babelrc* .swcrc tsconfig*.json phpunit.xml* *.config.json"
)
# Files that hold nothing but the settings of a test runner or a linter.
CHECK_SETTINGS = r"""(?x:
    \.?pytest\.(?:ini|toml) | tox\.(?:ini|toml) | \.?(?:mypy\.ini|ruff\.toml|pylintrc) | \.flake8
    | \.coveragerc | pyrightconfig\.json
    | (?:jest|vitest|playwright|cypress|karma|ava|eslint)\.(?:\w+\.)?(?:config|conf|workspace)\.\w+
    | \.(?:eslint|mocha|nyc|c8|oxlint|stylelint)rc(?:\.\w+)? | \.eslintignore | biome\.jsonc?
    | \.golangci\.\w+ | staticcheck\.conf | \.?clippy\.toml | nextest\.toml
    | checkstyle[\w-]*\.xml | detekt\.yml | junit-platform\.properties | testng\.xml
    | .*\.(?:runsettings|ruleset|globalconfig) | xunit\.runner\.json
    | \.rspec | \.rubocop\w*\.yml | \.credo\.exs | \.clang-tidy | CTestCustom\.cmake
    | (?:phpunit|psalm|phpcs)\.xml(?:\.dist)? | phpstan[\w-]*\.neon(?:\.dist)?
    | analysis_options\.yaml | dart_test\.yaml | \.shellcheckrc
)"""

DEPENDENCIES = frozenset(
    {"node_modules", "vendor", "third_party", "site-packages", ".venv", "venv"}
)
GENERATED = PathList(
    "/vendor/*/ node_modules/ dist/ generated/ __generated__/ __snapshots__/",
    *(f"!**/{home}/**/dist/" for home in ("src", "lib", "app", "pkg", "internal")),
    "*.min.js *.min.css *.js.map *.css.map *.snap *.pb.* *_pb2.py *_pb2.pyi *_pb2_grpc.py",
    "*_pb2_grpc.pyi *.generated.* zz_generated.* *_generated.go *.g.dart *.freezed.dart",
)
_LITTER = PathList(
    "__pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .tox/ .nox/ .venv/",
    "htmlcov/ node_modules/ .nyc_output/ lcov-report/ .gradle/ .dart_tool/ .phpunit.cache/ .idea/",
    "/venv/ site-packages/ **/bin/Activate.ps1 **/Scripts/Activate.ps1 /.superpowers/brainstorm/",
    "*.egg-info/ **/target/debug/ **/target/release/ **/target/nextest/ !**/src/**/target/",
    "**/target/surefire-reports/ **/build/test-results/",
    ".coverage .coverage.* .phpunit.result.cache .DS_Store .*.sw[op] *.py[co] *~",
)
# Where a project keeps its code or its data, a file of such a name is more likely its own.
_REPORT = r"coverage(?:-final)?\.(?:xml|json|out|lcov)|cover\.out|lcov\.info|(?:clover|junit)\.xml"
_OWN_FOLDERS = TEST_DATA | {"src", "data", "resources"}
_READ_BY_CODE = TEST_DATA | {"templates", "prompts"}

_BOOKKEEPING = PathList(
    "/.superpowers/ /.planning/ /.beads/ /.gsd/ /.taskmaster/ /.specify/",
    "/.kiro/specs/ /.kiro/steering/ /.kiro/settings/ /.cursor/plans/ /.claude/settings.local.json",
    "/openspec/specs/ /openspec/changes/archive/ /openspec/config.yaml /openspec/*.md",
)
PLANS_WITH_A_FOLDER = "**/specs/*/**/tasks.md **/openspec/changes/*/**/tasks.md"
_PLAN_WITH_A_FOLDER = PathList(PLANS_WITH_A_FOLDER)
_SCRIPT = r"(?:.*/)?(?:bin|scripts?|hooks)/(?:.*/)?[^./]+"

_PAGE = r"(?:\.[\w-]+)?\.(?:md|rst|adoc)"
# `bin/history` and `data/news.txt` are none: a common word needs capitals, or a document's place.
_CHANGELOG = (
    rf"(?:.*/)?(?:(?i:changelog|release[-_]notes)|CHANGES|HISTORY|NEWS)(?:{_PAGE}|\.txt)"
    rf"|(?:docs?/(?:source/)?)?(?i:changes|history|news){_PAGE}"
    r"|CHANGELOG|Change[Ll]og|CHANGES|Changes|HISTORY|NEWS|debian/changelog"
)
# What changesets, scriv and towncrier gather into the changelog, and then delete.
_FRAGMENT = (
    r"(?:.*/)?(?:(?:\.changeset|changelog\.d|newsfragments)/[^/]+\.(?:md|rst)"
    r"|(?:changelog(?:\.d)?|changes|news|newsfragments)/[^/]+\.(?:feature|(?:bug)?fix|fixed|doc"
    r"|removal|misc|added|changed|deprecated|removed|security|breaking|improvement|trivial)"
    r"(?:\.\d+)?(?:\.(?:md|rst|txt))?)"
)
_VERSION_FILES = PathList("/version /version.txt /.version", ignore_case=True)
_HAS_OWN_VERSION = PathList(
    "__init__.py __about__.py version.*[a-z] _version.py .cz.* cz.* .bumpversion.* !version.txt",
    "lerna.json jsr.json app.json manifest.json plugin.json tauri.conf.json CITATION.cff",
    "gradle.properties Directory.Build.props .release-please-manifest.json",
    ignore_case=True,
)


def is_configuration(path: str) -> bool:
    return path in CONFIGURATION_PLACES or path.startswith(_CONFIGURATION_FOLDERS)


def is_set_up(path: str) -> bool:
    return is_configuration(path) or path.rpartition("/")[2] == ".gitignore"


def is_litter(path: str, declared: Iterable[str] = ()) -> bool:
    """Tell whether tools or editors left this untracked file lying about.

    `declared` are the task's patterns. They must mean such a file: `src/` does not ask for
    `src/a.pyc`, but `tests/*.xml` asks for `tests/junit.xml`.
    """
    *folders, name = path.split("/")
    is_report = re.fullmatch(_REPORT, name) and _OWN_FOLDERS.isdisjoint(folders)
    if not (is_report or path in _LITTER):
        return False
    return not any(
        names_exactly(pattern, path)
        or (pattern.endswith(suffix_of(name)) if is_report else f"{pattern}/" in _LITTER)
        for pattern in declared
        if matches(pattern, path)
    )


def without_litter(untracked: Iterable[str], declared: Collection[str] = ()) -> list[str]:
    return [path for path in untracked if not is_litter(path, declared)]


def is_source(path: str) -> bool:
    """Tell whether it is code, or says how code is built."""
    name = path.rpartition("/")[2]
    return ending_of(name) in SOURCE_ENDINGS or is_manifest(name)


def is_prose(path: str) -> bool:
    """Tell whether it is surely there only for people to read, so that no test depends on it."""
    *folders, name = path.split("/")
    if suffix_of(name).lower() not in (".md", ".rst"):
        return False
    is_read = not _READ_BY_CODE.isdisjoint(folders) or first_test_folder(folders) is not None
    is_documentation = path.startswith(("doc/", "docs/")) or name.lower().startswith("readme.")
    return not is_read or (is_documentation and TEST_DATA.isdisjoint(folders))


def has_known_ending(name: str) -> bool:
    """Tell whether a word that ends like this is the name of a file."""
    stem = name.rpartition(".")[0]
    return ending_of(name) in _KNOWN_ENDINGS and stem[-1:] not in ("", ".")


def is_well_known(name: str) -> bool:
    """Tell whether it is the name of a file that needs no ending, such as `Makefile`."""
    return re.fullmatch(_WELL_KNOWN, name) is not None


def stands_for_its_folder(module: str) -> bool:
    """Tell whether importing a folder loads its module of this name."""
    return module in ("index", "__init__", "mod", "init")


def is_package_index(name: str) -> bool:
    """Tell whether such a file only lists its folder's modules. An `index.tsx` is a page."""
    return name in ("__init__.py", "index.ts", "index.js", "index.mjs", "mod.rs")


def is_asset(path: str) -> bool:
    """Tell whether code uses such a file by naming it: a page, a style, a query or a template."""
    return path.endswith(_ASSETS)


def is_locale_data(path: str) -> bool:
    return re.fullmatch(_LOCALE, path) is not None


def is_migration(path: str) -> bool:
    return re.search(_MIGRATION, path) is not None


def lists_migrations(path: str) -> bool:
    return re.search(_MIGRATION_INDEX, path) is not None


def is_schema(path: str) -> bool:
    return re.search(_SCHEMA, path) is not None


def is_dependency(path: str) -> bool:
    """Tell whether it lies where other people's packages are put."""
    return not DEPENDENCIES.isdisjoint(path.split("/")[:-1])


def is_changelog(path: str) -> bool:
    return re.fullmatch(_CHANGELOG, path) is not None


def is_changelog_fragment(path: str) -> bool:
    return re.fullmatch(_FRAGMENT, path) is not None


def is_version_file(path: str) -> bool:
    """Tell whether it holds the project's version and nothing else."""
    return path in _VERSION_FILES


def has_own_version(path: str) -> bool:
    """Tell whether a `version` in it is the project's, and no protocol's or file format's."""
    is_known = is_manifest(path.rpartition("/")[2]) or path in _HAS_OWN_VERSION
    return is_known or is_version_file(path)


def bears_on_tests(path: str) -> bool:
    """Tell whether tests may depend on it, though no code names it."""
    if is_source(path) or path in _TEST_SETTINGS or path in LOCKFILES:
        return True
    return is_test(path)  # as data that a test finds by its folder


def is_bookkeeping(path: str, plans: Iterable[str], listed: Iterable[str]) -> bool:
    """Tell whether it records how the work goes. `listed` are the policy's own such paths."""
    plans = plans if _is_a_document(path) else ()
    return lies_with_bookkeeping(path, plans, listed) and not re.fullmatch(_SCRIPT, path)


def lies_with_bookkeeping(path: str, plans: Iterable[str], listed: Iterable[str]) -> bool:
    """Tell whether it is in such a place, and is not known to be anything else."""
    folders = tuple(plan.removesuffix("tasks.md") for plan in plans if _has_a_folder(plan))
    is_there = (
        (path.startswith((".", "openspec/")) and path in _BOOKKEEPING)
        or path.startswith(folders)
        or any(matches(pattern, path) for pattern in listed)
    )
    return is_there and not (is_source(path) or path in _TEST_SETTINGS or is_configuration(path))


def _has_a_folder(plan: str) -> bool:
    return plan.endswith("/tasks.md") and plan in _PLAN_WITH_A_FOLDER


def _is_a_document(path: str) -> bool:
    """A folder under `specs/` is the project's too, and may hold anything."""
    *folders, name = path.split("/")
    is_known = ending_of(name) in _DOCUMENTS.split() or name in (".gitkeep", ".config.kiro")
    return is_known and TEST_DATA.isdisjoint(folders)


def is_manifest(name: str) -> bool:
    return name in _MANIFESTS or suffix_of(name) in _MANIFESTS


def is_only_check_settings(path: str) -> bool:
    return re.fullmatch(CHECK_SETTINGS, path.rpartition("/")[2]) is not None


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


def ending_of(name: str) -> str:
    """Return what follows the last dot, or all of a name such as `Makefile`, in lower case."""
    return name.rpartition(".")[2].lower()


def suffix_of(name: str) -> str:
    return "".join(name.rpartition(".")[1:])


def language(name: str) -> str | None:
    """Return the first extension of the file's family of languages: `js` for `a.tsx`."""
    return _LANGUAGES.get(ending_of(name)) if "." in name else None


def endings_like(name: str) -> list[str]:
    """Return all the endings of the file's family of languages."""
    return _FAMILIES.get(language(name) or "", [])


def first_test_folder(folders: list[str]) -> int | None:
    return next((n for n, name in enumerate(folders) if _is_for_tests(name)), None)


@cache
def _is_for_tests(folder: str) -> bool:
    return re.fullmatch(_TEST_FOLDER, folder) is not None


def is_put_back(path: str) -> bool:
    """Tell whether it is the task's work, and not something by which that work is tested."""
    is_ours = is_set_up(path) or path.endswith(".gitattributes")
    return not (is_test_code(path) or is_only_check_settings(path) or is_ours)


def changes_code_and_tests(paths: Collection[str]) -> bool:
    has_tests = any(is_test(path) or (is_test_code(path) and is_source(path)) for path in paths)
    return has_tests and any(is_source(path) and is_put_back(path) for path in paths)
