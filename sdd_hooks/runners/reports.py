"""Counts from JUnit XML: that which the user names, and that which Gradle and Maven leave."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from xml.parsers import expat

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.evidence import Counts
from sdd_hooks.model.text import shown
from sdd_hooks.runners.parsers import Tally, out_of, total

_SUITES = ("testsuites", "testsuite")
_BUILD_COMMAND = r"\b(?:gradlew?|mvn[wd]?)\b"
_GRADLE_ROOTS = ("settings.gradle", "settings.gradle.kts")
_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts", *_GRADLE_ROOTS)
_REPORTS = {
    "build": ("test-results/*/TEST-*.xml", "*/test-results/*/TEST-*.xml"),
    "target": ("surefire-reports/TEST-*.xml", "failsafe-reports/TEST-*.xml"),
}


class ExpectedReports:
    """The files, folders and globs where a run will write reports. Make it before the run."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._before = {pattern: _versions(pattern) for pattern in patterns}

    def counts(self) -> Counts:
        """Sum the reports that were written since."""
        reports: dict[str, Counts | None] = {}
        for pattern, before in self._before.items():
            now = _versions(pattern)
            written = [path for path in now if now[path] != before.get(path)]
            reports |= {path: read_report(path) for path in written if path not in reports}
            if not any(reports[path] for path in written):
                if written:
                    cause = "it has no <testsuite> or <testsuites> at its root"
                elif now:
                    cause = "what is there was left by an earlier run"
                else:
                    cause = "nothing is there"
                raise CannotRunError(f"the command wrote no JUnit XML to {shown(pattern)}: {cause}")
        return total(*filter(None, reports.values()))


def counts_left_by_build(
    tally: Tally, argv: Sequence[str], cwd: str, started_ns: int
) -> Counts | None:
    """Sum the reports that this run wrote, and those that Gradle says still hold."""
    tasks = tally.gradle_tasks
    # With -q neither tool prints a line, so there is only the command or the project to go by.
    may_be_quiet = re.search(_BUILD_COMMAND, " ".join(argv)) or _has_any(cwd, _BUILD_FILES)
    if not tasks and not may_be_quiet:
        return None
    # Maven's own lines, if it printed any, have counted its reports already.
    outputs = ("build",) if tally.counts else ("build", "target")
    reports = list(_reports(cwd, outputs))
    folders = sorted(set(map(os.path.dirname, reports)), key=lambda path: (path.count("/"), path))
    reused = {
        next((folder for folder in folders if _belongs_to(task, folder, cwd)), None)
        for task, outcome in tasks.items()
        if outcome in ("UP-TO-DATE", "FROM-CACHE")
    }
    current = (
        path
        for path in reports
        if os.stat(path).st_mtime_ns >= started_ns or os.path.dirname(path) in reused
    )
    if found := list(filter(None, map(read_report, current))):
        return total(*found)
    outcomes = {outcome for task, outcome in tasks.items() if task.endswith(":test")}
    return Counts() if outcomes and outcomes <= {"NO-SOURCE", "SKIPPED"} else None


def _reports(cwd: str, outputs: Sequence[str]) -> Iterator[str]:
    for parent, folders, _ in os.walk(cwd):
        for output in set(outputs).intersection(folders):
            for pattern in _REPORTS[output]:
                found = glob.glob(os.path.join(glob.escape(parent), output, pattern))
                yield from filter(os.path.isfile, found)
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".") and name not in (*_REPORTS, "node_modules")
        ]


def _belongs_to(task: str, folder: str, cwd: str) -> bool:
    """Tell whether a report is a task's: `:app:test` owns app/build/test-results/test."""
    project, _, name = task.rpartition(":")
    if not folder.endswith(f"/test-results/{name}"):
        return False
    module = folder.rpartition("/test-results/")[0].removesuffix("/build")
    if not project:
        return module == cwd or _has_any(module, (*_GRADLE_ROOTS, "gradlew"))
    # Builds often give the folder libs/core the flat name :libs-core.
    return re.sub("[/-]", ":", module).endswith(project.replace("-", ":"))


def _has_any(folder: str, names: Sequence[str]) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)


def read_report(path: str) -> Counts | None:
    """Return a report's counts, or None for XML of another kind, such as a coverage report."""
    report = _Report()
    parser = expat.ParserCreate()
    parser.StartElementHandler = report.start
    parser.EndElementHandler = report.end
    parser.EntityDeclHandler = _refuse_entity
    try:
        with open(path, "rb") as file:
            parser.ParseFile(file)
    except _OtherXmlError:
        return None
    except (OSError, LookupError, ValueError, expat.ExpatError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise CannotRunError(f"cannot read {shown(path)} as JUnit XML: {cause}") from error
    return report.counts


def _versions(pattern: str) -> dict[str, tuple[int, int, int]]:
    versions = {}
    for found in [pattern] if os.path.exists(pattern) else _glob(pattern):
        inside = os.path.join(glob.escape(found), "**", "*.[xX][mM][lL]")
        for path in glob.glob(inside, recursive=True) if os.path.isdir(found) else [found]:
            if os.path.isfile(path):
                stat = os.stat(path)
                versions[os.path.realpath(path)] = (stat.st_ino, stat.st_size, stat.st_mtime_ns)
    return versions


def _glob(pattern: str) -> list[str]:
    """Expand a glob. Folders that exist are literal: the project's path may hold brackets."""
    root = os.path.dirname(pattern)
    while root and not os.path.isdir(root):
        root = os.path.dirname(root)
    return glob.glob(glob.escape(root) + pattern[len(root) :], recursive=True)


class _OtherXmlError(Exception):
    pass


def _refuse_entity(name: str, *_: object) -> None:
    raise ValueError(f"it declares the entity {name!r}, and entities are never expanded")


class _Report:
    """Counts test cases. A suite's own numbers stand in only for what its cases do not show."""

    def __init__(self) -> None:
        self.counts = Counts()
        self._suites: list[tuple[Counts, Counts]] = []  # what each claims; the counts before it
        self._case: set[str] | None = None  # the names of the elements within it

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if name in _SUITES:
            self._suites.append((_claimed(attributes), self.counts))
            self.counts = Counts()
        elif not self._suites:
            raise _OtherXmlError
        elif name == "testcase":
            self._case = {attributes.get("status", "")}
        elif self._case is not None:
            self._case.add(name)
        elif name in ("failure", "error"):
            self.counts = total(self.counts, Counts(failed=1))

    def end(self, name: str) -> None:
        if name == "testcase" and self._case is not None:
            failed = bool(self._case & {"failure", "error"})
            skipped = not failed and bool(self._case & {"skipped", "notrun", "disabled"})
            self.counts = total(self.counts, out_of(1, failed, skipped))
            self._case = None
        elif name in _SUITES:
            claimed, before = self._suites.pop()
            seen = self.counts if any(self.counts) else claimed
            self.counts = total(before, seen._replace(failed=seen.failed or claimed.failed))


def _claimed(attributes: dict[str, str]) -> Counts:
    def number(*names: str) -> int:
        return sum(int(text) for name in names if (text := attributes.get(name, "")).isdecimal())

    return out_of(number("tests"), number("failures", "errors"), number("skipped", "disabled"))
