import io
import json
import os
import shutil

import pytest

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.detection import propose
from sdd_hooks.runners.process import execute

CASE = "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n"
PLAIN = "def test(): pass\n"
METHOD = "def test(self): pass\n"
NODE = "require('node:test')('one', () => {})\n"
GO = 'package a\nimport "testing"\nfunc TestA(t *testing.T) {}\n'
RUST = "#[test] fn fine() {}\n"


def package(test=None, *, scripts=(), **more):
    scripts = {**({"test": test} if test else {}), **dict(scripts)}
    return json.dumps({"name": "p", "scripts": scripts, **more})


def node(folder, name="p", **more):
    files = {"package.json": package("node --test a.test.js", name=name, **more), "a.test.js": NODE}
    return {folder + file: text for file, text in files.items()}


def crate(folder, name, more=""):
    manifest = f'[package]\nname = "{name}"\nversion = "0.1.0"\n[lib]\ndoctest = false\n{more}'
    return {f"{folder}Cargo.toml": manifest, f"{folder}src/lib.rs": RUST}


def module(folder):
    return {f"{folder}go.mod": f"module m/{folder}a\ngo 1.20\n", f"{folder}a_test.go": GO}


@pytest.fixture
def detect(blank, monkeypatch):
    def detected(files, changed=None):
        blank.write(files)
        blank.git("add", "-A")
        monkeypatch.chdir(blank.path)
        return propose(changed).get("test")

    return detected


WORKSPACE = node("", workspaces=["p/*"]) | node("p/a/", "a") | {"p/b/package.json": package()}
REAL = {
    "pytest on code that is not installed": (
        "pytest",
        1,
        {"app.py": "", "tests/test_app.py": f"import app\n{PLAIN}"},
    ),
    "unittest with relative imports": (
        "python3",
        1,
        {"tests/__init__.py": "A = 1\n", "tests/test_a.py": f"from . import A\n{CASE}"},
    ),
    "unittest in folders that are no packages": (
        "python3",
        4,
        dict.fromkeys(["tests/test_a.py", "tests/unit/test_b.py", "tests/pk/test_c.py"], CASE)
        | {"tests/pk/__init__.py": "", "tool/tests/test_d.py": CASE},
    ),
    "a plain function beside unittest.mock": (
        "pytest",
        1,
        {"tests/test_a.py": f"from unittest import mock\n{PLAIN}"},
    ),
    "a plain class beside unittest.mock": (
        "pytest",
        2,
        {"tests/test_a.py": f"import unittest.mock\nclass TestA:\n    {METHOD}"}
        | {"tests/test_b.py": CASE},
    ),
    "a back end that has only requirements": (
        "pytest",
        1,
        {
            "api/requirements.txt": "",
            "api/app.py": "",
            "api/tests/test_a.py": f"import app\n{PLAIN}",
        },
    ),
    "a Makefile that names folders for other reasons": (
        "make",
        2,
        {"Makefile": "test:\n\tls tests/unit\n\tpytest -q --ignore=tests/api/test_c.py\n"}
        | {f"tests/{name}.py": PLAIN for name in ("unit/test_a", "api/test_b", "api/test_c")},
    ),
    "tests outside testpaths": (
        "pytest",
        2,
        {
            "pytest.ini": "[pytest]\ntestpaths =\n  tests\n",
            "tests/test_a.py": PLAIN,
            "pkg/test_b.py": PLAIN,
            "test_server.py": "input()\n",
        },
    ),
    "a Python project within another": (
        "pytest",
        2,
        {"tests/test_a.py": PLAIN, "my api/setup.cfg": "", "my api/tests/test_a.py": PLAIN},
    ),
    "a Makefile that tests one folder": (
        "make",
        2,
        {
            "Makefile": "test:\n\tpytest -q tests/unit\n",
            "tests/unit/test_a.py": PLAIN,
            "tests/api/test_b.py": PLAIN,
        },
    ),
    "two languages": ("npm", 2, {"tests/test_a.py": CASE} | node("web/")),
    "an npm workspace, and a package outside it": ("npm", 3, WORKSPACE | node("tool/")),
    "a pnpm workspace": ("pnpm", 2, WORKSPACE | {"pnpm-workspace.yaml": "packages:\n  - 'p/*'\n"}),
    "a Yarn workspace": ("yarn", 2, WORKSPACE | {"yarn.lock": ""}),
    "a Bun workspace": ("bun", 2, WORKSPACE | {"bun.lock": ""}),
    "a Deno workspace": (
        "deno",
        2,
        {"deno.json": '{"workspace": ["a"]}', "a/deno.json": "{}"}
        | dict.fromkeys(["a_test.js", "a/a_test.js"], "Deno.test('one', () => {})"),
    ),
    "a Cargo workspace, and a crate that it excludes": (
        "cargo",
        3,
        crate("", "app", '[workspace]\nmembers = ["a"]\nexclude = ["b"]\n')
        | crate("a/", "a")
        | crate("b/", "b"),
    ),
    "Go modules, one outside go.work": (
        "go",
        3,
        module("") | module("a/") | module("b/") | {"go.work": "go 1.20\nuse (\n\t.\n\t./a\n)\n"},
    ),
}


@pytest.mark.parametrize("name", REAL)
def test_the_command_runs_each_test_once(detect, blank, name):
    tool, count, files = REAL[name]
    env = blank.env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "NO_UPDATE_NOTIFIER": "1"}
    env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
    env["GOCACHE"] = os.path.expanduser("~/.cache/go-build")  # or it compiles its library anew
    if not shutil.which(tool, path=env["PATH"]):
        pytest.skip(f"needs {tool}")
    argv = ["sh", "-c", detect(files)]
    done = execute(argv, cwd=".", env=env, timeout=None, echo=io.BytesIO())
    assert (done.exit_code, done.counts) == (0, Counts(count)), (argv, done.tail)


UV = {"uv.lock": "", "pyproject.toml": "[tool.uv.workspace]\n", "p/a/pyproject.toml": ""}
JAVA = dict.fromkeys(["a/src/test/ATest.java", "b/src/test/BTest.java"], "")
MIX = dict.fromkeys(["apps/a/mix.exs", "apps/a/a_test.exs", "b/mix.exs", "b/b_test.exs"], "")
DOTNET = {"A.Tests/A.Tests.csproj": "", "B.Tests/B.Tests.csproj": ""}
DJANGO = {"manage.py": "import django", "a/__init__.py": "", "a/tests.py": CASE}
AND_MEMBERS = "npm test && npm test --workspaces --if-present"


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def empty(names):
    return dict.fromkeys(names.split(), "")


def make(recipe):
    return {"Makefile": "test:\n" + "".join(f"\t{line}\n" for line in recipe.split("\n"))}


def root_script(script):
    return WORKSPACE | {"package.json": package(script, workspaces=["p/*"])}


@pytest.mark.parametrize(
    ("files", "line"),
    [
        (UV | {"p/a/test_a.py": PLAIN}, "(cd p/a && uv run --all-packages pytest -q)"),
        (
            JAVA | {"pom.xml": "<module>a</module>", "a/pom.xml": "", "b/pom.xml": ""},
            "mvn test && (cd b && mvn test)",
        ),
        (
            JAVA | dict.fromkeys(["settings.gradle", "a/build.gradle", "b/settings.gradle"], ""),
            "gradle test && (cd b && gradle test)",
        ),
        (
            JAVA | empty("gradlew settings.gradle a/build.gradle a/pom.xml b/settings.gradle"),
            "./gradlew test && (cd b && ../gradlew test)",
        ),
        (empty("pom.xml src/it/a/pom.xml src/it/a/src/test/ATest.java"), "mvn test"),
        (empty("api/pom.xml api/src/test/java/com/example/ATest.java"), "(cd api && mvn test)"),
        (
            DJANGO | {"a/tests.py": f"class TestBase:\n  {METHOD}class T(TestBase, TestCase): ..."},
            "python3 manage.py test",
        ),
        (DJANGO, "python3 manage.py test"),
        (under("web", DJANGO) | {"pyproject.toml": ""}, "(cd web && python3 manage.py test)"),
        (under("web", DJANGO) | {"pytest.ini": ""}, "pytest -q"),
        (DJANGO | {"b/tests/test_b.py": CASE}, "python3 manage.py test . b/tests"),
        ({"manage.py": "import flask", "tests/test_a.py": PLAIN}, "pytest -q"),
        ({"tests/requirements.txt": "", "tests/test_a.py": PLAIN}, "pytest -q"),
        (root_script("turbo test -F b"), AND_MEMBERS),
        (root_script("nx test b"), AND_MEMBERS),
        (
            {"package.json": package("eslint web && jest src")} | node("web/"),
            "npm test && (cd web && npm test)",
        ),
        (
            {"package.json": package("sh t.sh"), "t.sh": "cd web\nnpm ci\nnpm test\n"}
            | node("web/"),
            "npm test",
        ),
        (
            module("") | node("web/") | make("cd web && npm run build\ngo test ./..."),
            "make test && (cd web && npm test)",
        ),
        (
            module("a/")
            | node("web/")
            | make("for m in */go.mod; do (cd $$m/.. && go test); done"),
            "make test && (cd web && npm test)",
        ),
        ({"test_a.py": PLAIN} | make("pip install pytest-watch\npytest"), "make test"),
        (MIX | {"mix.exs": 'apps_path: "apps"'}, "mix test && (cd b && mix test)"),
        (
            DOTNET | {"x.sln": '"A.Tests\\A.Tests.csproj"', "x.csproj": ""},
            "dotnet test x.sln && (cd B.Tests && dotnet test)",
        ),
        ({"bin/rails": "", "test/test_helper.rb": "", "test/a_test.rb": ""}, "bin/rails test"),
        (WORKSPACE | {"package.json": package("turbo run test", workspaces=["p/*"])}, "npm test"),
        ({"package.json": package("cd web && npm test")} | node("web/"), "npm test"),
        (module("") | {"Makefile": "GO = go\ntest:\n\t$(GO) test ./...\n"}, "make test"),
        (
            module("") | module("a/") | {"Makefile": "test: unit\nunit:\n\tgo test ./...\n"},
            "make test && (cd a && go test -v ./...)",
        ),
        (
            module("") | node("web/") | {"Makefile": "test:\n\tcd web && npm test\n"},
            "make test && go test -v ./...",
        ),
        (
            module("a/") | node("web/") | {"Makefile": "test:\n\t$(MAKE) -C a test\n"},
            "make test && (cd web && npm test)",
        ),
        (module("") | node("web/") | {"Makefile": "test:\n\t./ci/all\n"}, "make test"),
        (module("") | {"Makefile": "test:\n\t@echo to do\n"}, "go test -v ./..."),
        (
            module("") | module("testdata/") | node("examples/a/") | node(".github/a/"),
            "go test -v ./...",
        ),
        (
            module("") | {"web/package.json": package("echo none"), "test_data.py": ""},
            "go test -v ./...",
        ),
        (module("") | {"web/package.json": package(), "web/a.test.js": ""}, None),
        (module("") | {"app/pubspec.yaml": "", "app/test/a_test.dart": ""}, None),
        ({name: text for n in range(41) for name, text in module(f"m{n}/").items()}, None),
    ],
)
def test_what_is_proposed(detect, files, line):
    assert detect(files) == line


def test_tests_that_cannot_be_run_stand_only_in_the_way_of_their_own_code(detect):
    files = module("") | {"web/package.json": package("jest --watch")}
    assert detect(files, ["a.go", "web/README.md"]) == "go test -v ./..."
    assert detect(files, ["a.go", "web/src/a.ts"]) is None


def test_what_a_project_sets_apart_is_run_for_changes_to_it(detect):
    files = {"pytest.ini": "[pytest]\ntestpaths = tests\n", "tests/test_a.py": PLAIN}
    files |= {"slow/test_b.py": PLAIN} | module("examples/a/")
    assert detect(files, ["app.py"]) == "pytest -q"
    assert detect(files, ["src/examples/app.py"]) == "pytest -q"
    assert detect(files, ["slow/test_b.py"]) == "pytest -q && pytest -q ./slow"
    assert detect(files, ["examples/a/a.go"]) == "pytest -q && (cd examples/a && go test -v ./...)"


def test_a_module_s_tests_are_named_since_pytest_would_not_find_them(detect):
    files = {"pytest.ini": "", "a/tests.py": PLAIN, "b/tests.py": PLAIN, "test_c.py": PLAIN}
    assert detect(files, ["a/views.py"]) == "pytest -q && pytest -q ./a/tests.py"


def test_an_untracked_project_counts_only_as_part_of_the_change(detect, blank):
    detect(module(""))
    blank.write(module("new/"))
    assert propose()["test"] == "go test -v ./..."
    assert propose([*module("new/")])["test"].endswith("(cd new && go test -v ./...)")


WATCHERS = [
    *("node --test --watch", "jest --watchAll", "mocha -w", "vitest watch", "ng test", "ptw"),
    *("karma start", "nodemon --exec mocha", "cargo watch -x test", "dotnet watch test"),
    *("tsc -w & jest", "pytest -f", "./gradlew test --continuous", "jest --watch=true"),
    "turbo watch test",
]


@pytest.mark.parametrize("script", WATCHERS)
def test_a_script_that_watches_is_never_picked(detect, script):
    assert detect({"package.json": package(script)}) is None


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": package("npm run unit", scripts={"unit": "jest --watch"})},
        {"package.json": package("run-p test:*", scripts={"test:unit": "mocha -w"})},
        {"package.json": package("jest", scripts={"pretest": "tsc --watch"})},
        {"package.json": package("sh bin/test.sh"), "bin/test.sh": "jest --watch\n"},
        {"Makefile": "FLAGS := --watch\r\ntest: a\r\na:\r\n\tjest $(FLAGS)\r\n"},
        {"Makefile": "test:\n\tcd web && npm test\n", "web/package.json": package("ng test")},
        WORKSPACE | {"p/a/package.json": package("jest --watch")},
    ],
)
def test_nor_is_one_that_calls_it(detect, files):
    assert detect(files) is None


@pytest.mark.parametrize(
    ("script", "line"),
    [
        *((each, "npm test") for each in ("jest -w 2", "jest --watchAll=false", "jest --watchman")),
        *((each, "npm test") for each in ("vitest run", "vitest --run", "ng test --watch=false")),
        *((each, "npm test") for each in ("karma start --single-run", "mocha test/nodemon.js")),
        *((each, "CI=true npm test") for each in ("vitest --coverage", "react-scripts test")),
        ("jest --watch", "npm run test:ci"),
    ],
)
def test_a_form_that_ends_is_taken(detect, script, line):
    others = {"test:ci": "jest", "test:watch": "jest --watch"}
    assert detect({"package.json": package(script, scripts=others)}) == line


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        ({"ruff.toml": ""}, {"lint": "ruff check ."}),
        ({"Makefile": "lint:\n\tflake8\n"}, {"lint": "make lint"}),
        ({"package.json": package(scripts={"lint": "eslint ."})}, {"lint": "npm run lint"}),
        ({"package.json": package(scripts={"typecheck": "tsc --watch"})}, {}),
    ],
)
def test_other_checks_are_proposed_unless_they_watch(detect, files, checks):
    detect(files)
    assert propose(None) == checks


def test_the_members_of_a_pnpm_workspace_are_run_as_one(detect):
    listed = {"pnpm-workspace.yaml": "packages:\n  # all\n  - 'p/*'\n", "pnpm-lock.yaml": ""}
    line = detect(listed | {"package.json": package()} | node("p/a/", "a") | node("p/b/", "b"))
    assert line.startswith("pnpm") and "&&" not in line
