"""The settings of test runners and linters: whole files, and parts of those that hold more."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from sdd_hooks.model.file_kinds import (
    CHECK_SETTINGS,
)
from sdd_hooks.model.text import indent
from sdd_hooks.signals.source import Spot

_PYTHON_TOOLS = "pytest|ruff|mypy|pyright|pylint|flake8|coverage|tox|bandit"
_SCRIPT = r"(?:pre|post)?(?:test|lint|check|type-?check)\b"
# A file's name, and what the lines that begin a setting in it match.
_PARTS = {
    r"pyproject\.toml|setup\.cfg": rf"^\[+(?:tool[.:])?(?:{_PYTHON_TOOLS})\b",
    r"Cargo\.toml": r"^\[(?:workspace\.)?lints\b|^(?:auto|doc)?tests? *= *false",
    r"bunfig\.toml": r"^\[test\b",
    r"(?:package|composer|deno)\.json": rf'^\s*"(?:{_SCRIPT}[^"]*|jest|mocha|ava|eslintConfig)": '
    r'(?!"[~^<>=]*\d)',
    r"[tj]sconfig[\w.-]*\.json": r'^\s*"(?:(?:strict|noImplicit|noUn|checkJs)\w*": *false'
    r'|noCheck")',
    r"vite\.config\.\w+": r"^\s*test: *\{",
    r"pom\.xml": r"<(?:skipTests|skip|maven\.test\.\w+|testFailureIgnore|excludedGroups)>"
    r"|<exclude>.*(?:Test|IT)",
    r"build\.gradle(?:\.kts)?": r"^\s*(?:tasks\W+(?:named|withType)?\W*)?[tT]est\W*\{"
    r"|ignoreFailures",
    r".*\.(?:[cf]sproj|props)": r"<NoWarn>|<(?:TreatWarningsAsErrors|IsTestProject)>false",
    r"\.editorconfig": r"^dotnet_\S*severity",
    r"test_helper\.exs": r"\bexclude:",
    r"(?:spec|rails)_helper\.rb": r"\b(?:filter_run_excluding|exclude_pattern)\b",
    r"conftest\.py": r"^def pytest_(?:collection_modifyitems|runtest_makereport|sessionfinish)",
    r"(?i:(?:GNU)?makefile|justfile)": rf"^{_SCRIPT}[\w-]*:",
}


@cache
def _names() -> re.Pattern[str]:
    return re.compile("|".join(f"({name})" for name in (CHECK_SETTINGS, *_PARTS)))


def _start(path: str) -> str | None:
    found = _names().fullmatch(path.rpartition("/")[2])
    return ["^", *_PARTS.values()][found.lastindex - 1] if found and found.lastindex else None


def holds_settings(path: str) -> bool:
    return _start(path) is not None


def settings(path: str, text: str) -> list[Spot]:
    """Return the file's lines that set up a runner or a linter, less comments and blank ones."""
    lines = text.split("\n")
    if path.endswith(".json") and len(lines) <= 2:  # all on one line, with whatever else it has
        with suppress(ValueError, RecursionError):
            spread = json.dumps(json.loads(text), indent=1).split("\n")
            return [spot._replace(line=1) for spot in _within(spread, _start(path))]
    return list(_within(lines, _start(path)))


def _within(lines: list[str], start: str | None) -> Iterator[Spot]:
    """Yield each line that matches, with the rest of its `[section]` or what is indented below."""
    head = None
    for number, line in enumerate(lines if start else (), 1):
        text = " ".join(line[:500].split()).rstrip(",")
        if not text or text.startswith(("#", "//")):
            continue
        if head and (line[0] == "[" if head[0] == "[" else indent(line) <= indent(head)):
            head = None
        if not head and start and re.search(start, line[:500]):
            head = line
        if head:
            yield Spot(number, text)
