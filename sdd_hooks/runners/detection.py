"""The commands that test and lint a project, as its own files suggest them."""

import json
import os
import re
from glob import glob

_PYTHON_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "setup.py", "requirements*.txt")
_PYTHON_RUNNERS = {"uv.lock": "uv run ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}
_NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock*": "bun"}
_FROM_ROOT = "pytest -q -o pythonpath=."
_IMPORT = r"(?m)^(?:from|import) (\w+)"
# The first file that is there decides each check.
_BY_FILE = {
    "go.mod": {"test": "go test -v ./...", "lint": "go vet ./..."},
    "Cargo.toml": {"test": "cargo test"},
    "mvnw": {"test": "./mvnw test"},
    "pom.xml": {"test": "mvn test"},
    "gradlew": {"test": "./gradlew test"},
    "build.gradle*": {"test": "gradle test"},
    "mix.exs": {"test": "mix test"},
    ".rspec": {"test": "bundle exec rspec"},
    "bin/rails": {"test": "bin/rails test"},
    "test/test_helper.rb": {"test": "bundle exec rake test"},
    "phpunit.xml*": {"test": "vendor/bin/phpunit"},
    "*.sln*": {"test": "dotnet test"},
    "*.csproj": {"test": "dotnet test"},
    "Package.swift": {"test": "swift test"},
    "deno.json*": {"test": "deno test"},
}


def propose() -> dict[str, str]:
    """Return the check commands that fit the project, by name.

    A Makefile's targets come first, as they usually wrap the rest.
    """
    by_file = [checks for name, checks in _BY_FILE.items() if glob(name)]
    proposal: dict[str, str] = {}
    for checks in (_make_checks(), _node_checks(), _python_checks(), *by_file):
        proposal |= {name: line for name, line in checks.items() if name not in proposal}
    return proposal


def read_text(path: str) -> str:
    """Return the file's text, or nothing if it cannot be read."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def _make_checks() -> dict[str, str]:
    text = next(filter(None, map(read_text, ("GNUmakefile", "makefile", "Makefile"))), "")
    targets = (name for name in ("test", "lint") if re.search(rf"^{name} *:(?!=)", text, re.M))
    return {name: f"make {name}" for name in targets}


def _node_checks() -> dict[str, str]:
    try:
        scripts = dict(json.loads(read_text("package.json"))["scripts"])
    except (ValueError, KeyError, TypeError):
        return {}
    runner = next((name for lock, name in _NODE_RUNNERS.items() if glob(lock)), "npm")
    return {
        name: "npm test" if (runner, name) == ("npm", "test") else f"{runner} run {name}"
        for name in ("test", "lint", "typecheck")
        if name in scripts and "no test specified" not in str(scripts[name])
    }


def _python_checks() -> dict[str, str]:
    text = "".join(read_text(path) for name in _PYTHON_FILES for path in glob(name))
    tests = [path for folder in ("", "test*/") for path in glob(f"{folder}test*.py")]
    uses_pytest = "pytest" in text or any(map(os.path.exists, ("pytest.ini", "conftest.py")))
    checks = {}
    if not uses_pytest and tests and all("unittest" in read_text(path) for path in tests):
        checks["test"] = _unittest_line(tests)
    elif uses_pytest or tests:
        finds_root = "pythonpath" in text + read_text("pytest.ini") or glob("conftest.py")
        checks["test"] = "pytest -q" if finds_root or not _import_from_root(tests) else _FROM_ROOT
    if "[tool.ruff" in text or glob("ruff.toml") or glob(".ruff.toml"):
        checks["lint"] = "ruff check ."
    return {name: _in_its_environment(line) for name, line in checks.items()}


def _unittest_line(tests: list[str]) -> str:
    line = f"python3 -m unittest discover -s {os.path.dirname(tests[0]) or '.'}"
    if any(re.search(r"(?m)^from \.", read_text(path)) for path in tests):
        return f"{line} -t ."  # relative imports need the folder to be a package
    return line


def _import_from_root(tests: list[str]) -> bool:
    """Tell whether tests import what only `python -m pytest` would find, as nothing installs it."""
    if "[build-system]" in read_text("pyproject.toml") or glob("setup.py"):
        return False
    apart = (t for t in tests if "/" in t and not glob(f"{os.path.dirname(t)}/__init__.py"))
    names = {name for test in apart for name in re.findall(_IMPORT, read_text(test))}
    return any(os.path.isdir(name) or os.path.isfile(f"{name}.py") for name in names)


def _in_its_environment(line: str) -> str:
    """Return the line as it runs in the project's own environment, activated or not."""
    if runner := next((words for lock, words in _PYTHON_RUNNERS.items() if glob(lock)), ""):
        return runner + line
    program = line.partition(" ")[0]
    for folder in (".venv", "venv"):
        is_active = os.path.abspath(f"{folder}/bin") in os.get_exec_path()
        if glob(f"{folder}/bin/{program}") and not is_active:
            return f"{folder}/bin/{line}"
    return line
