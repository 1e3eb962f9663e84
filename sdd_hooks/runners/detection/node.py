"""The suites of the packages that have a package.json, and of their workspaces."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from posixpath import join, relpath

from sdd_hooks.model.patterns import above, is_within
from sdd_hooks.model.text import read_text
from sdd_hooks.runners.detection import scripts
from sdd_hooks.runners.detection.tree import Suite, Tree, by_lockfile, named, runs_tests_in

_NODE_RUNNERS = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
# Yarn 1 fails on a member that has no such script, and Yarn 2 spells it otherwise.
IN_EVERY_MEMBER = {"npm": "npm test --workspaces --if-present", "pnpm": "pnpm -r run test"}
_OTHER_TEST_SCRIPTS = ("test:ci", "test:run", "test:once")
RUNS_MEMBERS = (
    r"(?m)^(?!.*(?:--filter|--scope|--projects| -F)[= ](?!.?\*))"
    r".*(?:\b(?:turbo|lerna|nx (?:run-many|affected))\b|--workspaces| -ws\b"
    r"|pnpm.* (?:-r|--recursive)\b|workspaces (?:foreach|run)|--filter).*\btest\b"
    r"|\btest\b.* (?:--workspaces|-ws|-r|--recursive)\s*(?:--if-present\s*)?$"
)
_FINDS_TESTS_BELOW = r"(?m)\b(?:jest|vitest)\b|(?:node --test|bun test)(?: --\S+)* *$"


def suites(tree: Tree) -> Iterator[Suite]:
    packages = {folder: scripts.package(folder) for folder in tree.folders("package.json")}
    tests = tree.tests_by_folder("js", packages)
    texts = {f: scripts.of_package(f, "test") for f in packages if "test" in packages[f]["scripts"]}
    covered: set[str] = set()
    for folder, package in packages.items():
        if folder in covered:
            yield Suite(folder, "js", "")
            continue
        text = texts.get(folder, "")
        below = [each for each in texts if each != folder and is_within(each, folder)]
        members = _members(folder, package, below)
        called = [each for each in below if runs_tests_in(text, relpath(each, folder or "."))]
        called += members if re.search(RUNS_MEMBERS, text) else []
        together = "\n".join([text, *(texts[each] for each in called)])
        line = text and scripts.run_once(script_line(folder, "test"), together, folder)
        covered.update(called if line else ())
        if line := line or _other_test_script(folder, package["scripts"]):
            yield Suite(folder, "js", line)
        elif (text and not called) or (
            tests[folder] and not _is_run_from_above(folder, package, texts)
        ):
            yield Suite(folder, "js", "", can_run=False)
        # Not with --include-workspace-root: npm drops a root that has the name of a member.
        if members and not called and (line := IN_EVERY_MEMBER.get(_node_runner(folder), "")):
            line = scripts.run_once(line, "\n".join(texts[each] for each in members), folder)
            if line:
                covered.update(members)
                yield Suite(folder, "js", line)


def _other_test_script(folder: str, names: Iterable[str]) -> str:
    lines = (
        scripts.run_once(script_line(folder, name), scripts.of_package(folder, name), folder)
        for name in _OTHER_TEST_SCRIPTS
        if name in names
    )
    return next(filter(None, lines), "")


def _is_run_from_above(folder: str, package: dict[str, object], texts: dict[str, str]) -> bool:
    """Tell whether another runner finds the tests of a package that has no script for them."""
    if (folder and "name" not in package) or any(named(f, "deno.json*") for f in (folder, "")):
        return True
    return any(re.search(_FINDS_TESTS_BELOW, texts.get(each, "")) for each in above(folder))


def _members(folder: str, package: dict[str, object], below: list[str]) -> list[str]:
    """Return those of the folders that belong to this package's workspace."""
    globs = package.get("workspaces")
    globs = globs.get("packages") if isinstance(globs, dict) else globs
    if text := read_text(folder, "pnpm-workspace.yaml"):
        listed = re.search(r"(?m)^packages:(.*(?:\n[ #-].*|\n$)*)", re.sub("#.*", "", text))
        globs = re.findall(r"[!\w.*@][^\s'\",\]]*", listed[1]) if listed else []
    patterns = [str(each) for each in globs] if isinstance(globs, list) else []

    def fits(path: str, pattern: str) -> bool:
        pattern = join(folder, pattern.removeprefix("./").rstrip("/"))
        return fnmatchcase(path, pattern) and (
            "**" in pattern or pattern.count("/") == path.count("/")
        )

    return [
        path
        for path in below
        if any(fits(path, each) for each in patterns)
        and not any(fits(path, each[1:]) for each in patterns if each.startswith("!"))
    ]


def _node_runner(folder: str) -> str:
    return by_lockfile(folder, _NODE_RUNNERS) or "npm"


def script_line(folder: str, name: str) -> str:
    runner = _node_runner(folder)
    return "npm test" if (runner, name) == ("npm", "test") else f"{runner} run {name}"
