"""The commands that test and lint a project, as its own files suggest them.

A runner stops at the edge of what it takes for its project, and passes without a word about the
rest. So each part of the repository that has tests gets a suite, and the command runs them all.
"""

import os
import re
from collections.abc import Sequence
from glob import glob
from posixpath import basename

from sdd_hooks.model.file_kinds import language
from sdd_hooks.model.text import quote, read_text
from sdd_hooks.runners.detection import builds, node, python, scripts
from sdd_hooks.runners.detection.tree import Suite, Tree, mentions, nearest, runs_tests_in

_MAX_SUITES = 40
_IN_EACH_FOLDER = r"\b(?:for \w+ in|foreach|find .*(?:go\.mod|-exec(?:dir)? \w+ test))\b"

# By language: how a script starts a runner, and how it starts one on all that it could test.
_RUNNERS = {
    "py": (python.RUNNER, ""),
    "js": (r"\b(?:npm|pnpm|yarn|bun|deno)\b.* test|node --test|jest|vitest|mocha", ""),
    "go": (r"(?i:go)\)? test|gotestsum|ginkgo", r"\./\.\.\.|\$[({$]|ginkgo.* -r"),
    "rs": (r"(?i:cargo).* (?:test|nextest)", r"--workspace|--all(?![\w-])"),
    "java": (r"mvn|gradle", ""),
    "cs": (r"dotnet test", ""),
    "ex": (r"mix test", ""),
    "rb": (r"rspec|rake|rails test", ""),
    "php": (r"phpunit", ""),
    "swift": (r"swift test", ""),
}


def propose(changed: Sequence[str] | None = None) -> dict[str, str]:
    """Return the check commands that fit the project, by name.

    There is no `test` if it would pass over tests that we cannot run: those for the `changed`
    paths, or any at all if the paths are not given.
    """
    test = _test_command(Tree(["package.json", *python.MARKS, *builds.FILES], changed))
    return ({"test": test} if test else {}) | _other_checks()


def _test_command(tree: Tree) -> str:
    if tree.is_too_large:
        return ""
    recipe = scripts.of_make("", "test")
    if not (make := recipe and scripts.run_once("make test", recipe, "")):
        recipe = ""
    at_root = re.sub(rf"(?m)^.*{scripts.ELSEWHERE}.*", "", recipe)
    suites = [*node.suites(tree), *python.suites(tree, at_root), *builds.suites(tree)]
    if make:
        is_known = any(re.search(runner, recipe) for runner, _ in _RUNNERS.values())
        if not is_known and not any(mentions(recipe, each.folder) for each in suites):
            return make  # it runs something of the project's own, which we must trust
        suites = [
            Suite(*each[:2], "") if _wraps(recipe if each.folder else at_root, each) else each
            for each in suites
        ]
    if _leaves_out_tests(tree, suites, recipe):
        return ""
    lines = [_from_root(each) for each in suites if each.line]
    return " && ".join(filter(None, [make, *lines])) if len(lines) <= _MAX_SUITES else ""


def _from_root(suite: Suite) -> str:
    folder = f"./{suite.folder}" if suite.folder.startswith("-") else suite.folder
    return f"(cd {quote(folder)} && {suite.line})" if folder else suite.line


def _wraps(recipe: str, suite: Suite) -> bool:
    """Tell whether the Makefile's target runs all of the suite."""
    runner, whole = _RUNNERS[suite.language]
    if suite.folder:
        is_looped = re.search(_IN_EACH_FOLDER, recipe) and re.search(rf"{runner}|-C \$", recipe)
        return bool(is_looped) or runs_tests_in(recipe, suite.folder)
    if suite.language == "rs" and "--workspace" not in suite.line:
        whole = ""
    elif suite.language == "js" and suite.line.endswith(tuple(node.IN_EVERY_MEMBER.values())):
        whole = node.RUNS_MEMBERS
    elif suite.language == "py":
        return False  # `python.suites` has left out what the recipe runs
    return bool(re.search(runner, recipe) and re.search(whole, recipe))


def _leaves_out_tests(tree: Tree, suites: list[Suite], recipe: str) -> bool:
    for kind in {*tree.tests, *(each.language for each in suites)}:
        own = [each for each in suites if each.language == kind]
        can_run = {e.folder: True for e in own} | {e.folder: False for e in own if not e.can_run}
        # A Makefile may well run tests that no build file tells us of.
        if recipe and (kind not in _RUNNERS or re.search(_RUNNERS[kind][0], recipe)):
            can_run.setdefault("", True)
        owners = {nearest(test, can_run) for test in tree.tests.get(kind, ())}
        left_out = {each for each in {*owners, *can_run} if each is None or not can_run[each]}
        if tree.changed is None:
            if left_out and kind != "sh":  # a test in shell is often started by another
                return True
        elif any(
            language(basename(path)) == kind and nearest(path, can_run) in left_out
            for path in tree.changed
        ):
            return True
    return False


def _other_checks() -> dict[str, str]:
    checks = {"lint": "go vet ./..."} if os.path.exists("go.mod") else {}
    if "[tool.ruff" in read_text("pyproject.toml") or glob("ruff.toml") or glob(".ruff.toml"):
        checks["lint"] = python.in_its_environment("", "ruff check .")
    for name in sorted({"lint", "typecheck"} & scripts.package("")["scripts"].keys()):
        if line := scripts.run_once(node.script_line("", name), scripts.of_package("", name), ""):
            checks[name] = line
    if (recipe := scripts.of_make("", "lint")) and scripts.run_once("make lint", recipe, ""):
        checks["lint"] = "make lint"
    return checks
