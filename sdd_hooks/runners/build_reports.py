"""Counts that Gradle, and a quiet Maven, leave only in their JUnit XML."""

import glob
import os
import re
from collections.abc import Iterator, Sequence

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.junit import read_reports
from sdd_hooks.runners.parser import Tally

_BUILD_COMMAND = re.compile(r"\b(?:gradlew?|mvn[wd]?)\b")
_GRADLE_ROOTS = ("settings.gradle", "settings.gradle.kts")
_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts", *_GRADLE_ROOTS)
_REPORTS = {
    "build": ("test-results/*/TEST-*.xml", "*/test-results/*/TEST-*.xml"),
    "target": ("surefire-reports/TEST-*.xml", "failsafe-reports/TEST-*.xml"),
}


def counts_left_by_build(
    tally: Tally, argv: Sequence[str], cwd: str, started_ns: int
) -> Counts | None:
    """Sum the reports that this run wrote, and those that Gradle says still hold."""
    tasks = tally.gradle_tasks
    # With -q neither tool prints a line, so there is only the command or the project to go by.
    may_be_quiet = _BUILD_COMMAND.search(" ".join(argv)) or _has_any(cwd, _BUILD_FILES)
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
    counts = read_reports(
        path
        for path in reports
        if os.stat(path).st_mtime_ns >= started_ns or os.path.dirname(path) in reused
    )
    outcomes = {outcome for task, outcome in tasks.items() if task.endswith(":test")}
    return counts or (Counts() if outcomes and outcomes <= {"NO-SOURCE", "SKIPPED"} else None)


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
