"""The suites of Python projects."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from posixpath import basename, dirname, join, relpath

from sdd_hooks.model.file_kinds import first_test_folder
from sdd_hooks.model.patterns import above
from sdd_hooks.model.text import command_line, quote, read_text
from sdd_hooks.runners.detection.tree import (
    Suite,
    Tree,
    by_lockfile,
    listed_under,
    mentions,
    named,
    nearest,
)
from sdd_hooks.runners.environment import virtual_environment

_MAX_TESTS_READ = 50  # of each Python project
_COLLECTED = r"(?:^|/)test[^/]*$|_test\.py$"
RUNNER = r"pytest|unittest|\b[tn]ox\b|manage\.py"
_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "setup.py", "pytest.ini")
MARKS = (*_FILES, "manage.py", "requirements.txt")
_PLAIN_CLASS = r"(?m)^class (Test\w*)(?:\((?:object)?\))?:.*(?:\n(?:[ \t].*+)?)*?\n[ \t]+def test"
_NO_PLACE = r" --[\w-]+=\S+| --(?:cov|ignore|deselect|rootdir|source) [^\s-]\S*"
_PYTHON_RUNNERS = {"uv.lock": "uv run ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}


def suites(tree: Tree, recipe: str) -> Iterator[Suite]:
    """Yield a suite for each project: they may differ in settings, packages and module names.

    What the Makefile's `recipe` runs at the root is left out.
    """
    owned = tree.tests_by_folder("py", ["", *_projects(tree)])
    projects = {}
    for folder, paths in owned.items():
        tests = [path[len(folder) :].lstrip("/") for path in paths if re.search(_COLLECTED, path)]
        if not folder and not any(map(os.path.exists, _FILES)):
            tests = [test for test in tests if _is_surely_a_test(test, tree)]
        sources = {test: read_text(folder, test) for test in tests[:_MAX_TESTS_READ]}
        if any(re.search(r"def test|unittest|pytest|TestCase", s) for s in sources.values()):
            projects[folder] = tests, sources
        else:  # files that only have a test's name make no suite, and leave none out
            yield Suite(folder, "py", "")
    for folder, (tests, sources) in (projects or {"": ([], {})}).items():
        wrapper = recipe if not folder and re.search(RUNNER, recipe) else ""
        lines = None if _uses_pytest(folder) else _without_pytest(folder, tests, sources, wrapper)
        if lines is None:
            words, settings = ["pytest", "-q"], _settings(folder)
            if _imports_from_root(folder, settings, sources):
                words += ["-o", "pythonpath=."]
            inner = [relpath(f, folder or ".") for f in projects if nearest(f, projects) == folder]
            lines = [] if wrapper else [command_line([*words, *(f"--ignore={f}" for f in inner)])]
            places = {each for test in tests for each in (test, *above(test))} if wrapper else ()
            given = re.sub(_NO_PLACE, "", " ".join(re.findall(rf"(?:{RUNNER})(.*)", wrapper)))
            searched = [each for each in places if mentions(given, each)]
            missed = _missed(tests, searched or listed_under(settings, "testpaths"), tree, folder)
            if not wrapper and "python_files" not in settings:
                missed += _uncollected(sources, tree, folder)
            if missed:
                lines.append(command_line([*words, *missed]))
        yield Suite(folder, "py", " && ".join(in_its_environment(folder, line) for line in lines))


def _projects(tree: Tree) -> Iterator[str]:
    """Yield the folders that tests run from. A lesser mark counts where no settings are above."""
    declared = tree.folders(*_FILES)
    for folder in tree.folders(*MARKS):
        is_part = named(folder, "__init__.py") or first_test_folder(folder.split("/")) is not None
        if (outer := nearest(folder, declared)) is not None:
            is_part = is_part or not _is_django(folder) or _uses_pytest(outer)
        if folder in declared or not is_part:
            yield folder


def _settings(folder: str) -> str:
    return "\n".join(read_text(folder, n) for n in (*_FILES, *named(folder, "requirements*.txt")))


def _uses_pytest(folder: str) -> bool:
    has_file = named(folder, "pytest.ini") or named(folder, "conftest.py")
    return bool(has_file) or "pytest" in _settings(folder)


def _is_django(folder: str) -> bool:
    return "django" in read_text(folder, "manage.py")


def _is_surely_a_test(path: str, tree: Tree) -> bool:
    """Where no file declares a project, tell a test from a script that is named like one."""
    folder = dirname(path)
    if not folder or path.startswith(("test", "src/")) or named(folder, "__init__.py"):
        return True
    is_changed = tree.changed is not None and tree.touches(folder)
    return is_changed or first_test_folder(folder.split("/")) is not None


def _without_pytest(
    folder: str, tests: list[str], sources: dict[str, str], recipe: str
) -> list[str] | None:
    """Return the commands that run the tests, or None if that takes pytest."""
    if not tests:
        return []
    is_found = all(basename(test).startswith("test") for test in tests)  # a_test.py is not
    if not is_found or _has_plain_tests("\n".join(sources.values())):
        return None
    if _is_django(folder):  # its discovery is unittest's, from where manage.py is
        others = _unittest_starts(folder, ["manage.py", *tests])[1:]
        labels = [".", *others] if others else []
        return [] if recipe else [command_line(["python3", "manage.py", "test", *labels])]
    if any(text and "unittest" not in text for text in sources.values()):
        return None
    is_relative = any(re.search(r"(?m)^from \.", source) for source in sources.values())
    return [
        f"python3 -m unittest discover -s {quote(start or '.')}"
        + (" -t ." if is_relative and named(join(folder, start), "__init__.py") else "")
        for start in _unittest_starts(folder, tests)
        if not recipe or (" -s " in recipe and not mentions(recipe, start))
    ]


def _has_plain_tests(text: str) -> bool:
    """unittest passes over functions, and over a class that is no test case and no mixin."""
    if re.search(r"(?m)^(?:async )?def test", text):
        return True
    bases = re.findall(r"\w+", " ".join(re.findall(r"(?m)^class \w+\(([^)]*)", text)))
    return any(name not in bases for name in re.findall(_PLAIN_CLASS, text))


def _missed(tests: list[str], searched: list[str], tree: Tree, folder: str) -> list[str]:
    """Return the places of the tests that lie outside where pytest is told to look."""
    patterns = [relpath(each) for each in searched]
    if not patterns or "." in patterns:
        return []
    outside = (
        test for test in tests if not any(fnmatchcase(f"{test}/", f"{each}/*") for each in patterns)
    )
    places = {
        dirname(test) or test
        for test in outside
        if tree.touches(join(folder, test.partition("/")[0]))
        if "def test" in read_text(folder, test)  # pytest fails where it finds none
    }
    return [f"./{each}" for each in sorted(places) if nearest(each, places) is None]


def _uncollected(sources: dict[str, str], tree: Tree, folder: str) -> list[str]:
    """Return the changed packages' `tests.py`, which pytest runs only if it is named."""
    return [
        f"./{test}"
        for test, text in sources.items()
        if basename(test) == "tests.py" and "def test" in text
        if tree.changed and tree.touches(join(folder, dirname(test)))
    ]


def _unittest_starts(folder: str, tests: list[str]) -> list[str]:
    """Return where discovery must start: it goes down only into packages."""
    folders = {dirname(test) for test in tests}

    def is_reached(inner: str) -> bool:
        outer = dirname(inner)
        is_package = bool(inner and named(join(folder, inner), "__init__.py"))
        return is_package and (outer in folders or is_reached(outer))

    return [each for each in sorted(folders) if not is_reached(each)]


def _imports_from_root(folder: str, settings: str, sources: dict[str, str]) -> bool:
    """Tell whether tests import what only `python -m pytest` would find, as nothing installs it."""
    is_arranged = "[build-system]" in settings or "pythonpath" in settings
    if is_arranged or named(folder, "setup.py") or named(folder, "conftest.py"):
        return False
    return any(
        os.path.isdir(join(folder, name)) or os.path.isfile(join(folder, f"{name}.py"))
        for test, source in sources.items()
        if "/" in test and not named(join(folder, dirname(test)), "__init__.py")
        for name in re.findall(r"(?m)^(?:from|import) (\w+)", source)
    )


def in_its_environment(folder: str, line: str) -> str:
    """Return the line as it runs in its project's environment. The root's is active in any run."""
    if runner := by_lockfile(folder, _PYTHON_RUNNERS):
        settings = "".join(read_text(each, "pyproject.toml") for each in (folder, *above(folder)))
        return runner + ("--all-packages " if "[tool.uv.workspace]" in settings else "") + line
    if folder and (venv := virtual_environment(folder)):
        return f"{basename(venv)}/bin/{line}"
    return line
