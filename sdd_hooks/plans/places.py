"""Where plans, and the documents that go with them, are kept."""

import os
import posixpath
from collections.abc import Iterator

from sdd_hooks.model.file_kinds import DEPENDENCIES, PLANS_WITH_A_FOLDER
from sdd_hooks.model.patterns import PathList, fixed_part, matches
from sdd_hooks.model.plan import CHECKLISTS, Plan

_MARKDOWN = (".md", ".markdown")
_FOR_AGENTS = ("agents.md", "claude.md", "gemini.md")  # instructions, in whatever folder
_DATA = (".json", ".yaml", ".yml", ".kiro")
_PLAN_FOLDERS = PathList(
    "/plans/ **/doc/plans/ **/docs/plans/ **/doc/*/plans/ **/docs/*/plans/",
    "**/.claude/plans/ **/.superpowers/plans/",
    ignore_case=True,
)
_PLAN = PathList(
    f"/plan.md {PLANS_WITH_A_FOLDER}",
    "**/.planning/**/plan.md **/.planning/**/*-plan.md",
    "/*.plan.md **/.cursor/plans/**/*.plan.md **/.taskmaster/tasks/tasks.json",
    ignore_case=True,
)
_SPEC_DOCUMENT = PathList(
    "**/doc/specs/ **/docs/specs/ **/doc/*/specs/ **/docs/*/specs/",
    "openspec/ .planning/ **/.kiro/specs/ **/.kiro/steering/",
    "**/.specify/memory/ **/specs/[0-9]*/",
    "/specs/*/**/spec.md /specs/*/**/plan.md /specs/*/**/design.md /specs/*/**/requirements.md",
    "/specs/*/**/research.md /specs/*/**/data-model.md /specs/*/**/quickstart.md",
    ignore_case=True,
)
_SPEC_DATA = PathList(
    "**/specs/[0-9]*/contracts/**/*.json **/specs/[0-9]*/contracts/**/*.yaml",
    "**/specs/[0-9]*/contracts/**/*.yml **/.kiro/specs/*/spec.json **/.kiro/specs/*/.config.kiro",
    "**/openspec/changes/*/**/.openspec.yaml **/.planning/config.json",
    ignore_case=True,
)
_HOMES = (
    *("plans", "specs", "docs", "doc", "openspec"),
    *(".claude", ".superpowers", ".kiro", ".planning", ".taskmaster"),
)
_FOREIGN = {*DEPENDENCIES, ".git", "worktrees", ".worktrees"}
_SUBPROJECT_DEPTH = 2


def design_places(plan: Plan) -> list[str]:
    """Return where the plan's design would be. Other formats list the files in each task."""
    if plan.format == "cursor":
        return [plan.path]
    folder, name = posixpath.split(plan.path)
    names = ("design.md", "plan.md") if plan.format in CHECKLISTS else ()
    return [posixpath.join(folder, each) for each in names if each != name]


def is_plan_path(path: str, globs: tuple[str, ...] | None) -> bool:
    """Tell whether a plan belongs here, by the policy's globs or else by each format's custom."""
    name = os.path.basename(path).lower()
    if not (name.endswith(_MARKDOWN) or name == "tasks.json") or name in _FOR_AGENTS:
        return False
    if globs is not None:
        return any(matches(glob, path) for glob in globs)
    is_page = name.endswith(_MARKDOWN) and not name.startswith("readme.")
    return path in _PLAN or (is_page and path in _PLAN_FOLDERS)


def is_spec_path(path: str) -> bool:
    """Tell whether the path is a document or a data file that goes with plans."""
    if path.lower().endswith(_MARKDOWN):
        return path in _PLAN_FOLDERS or path in _SPEC_DOCUMENT
    # The extension comes first, so that a source file costs a hook no compiling of lists.
    return path.lower().endswith(_DATA) and path in _SPEC_DATA


def find_plans(globs: tuple[str, ...] | None) -> list[str]:
    """Return the files on disk that may be plans, whether or not git tracks them."""
    if globs is None:
        candidates = [*_files("", 0), *_usual_files("", _SUBPROJECT_DEPTH)]
    else:
        candidates = [path for glob in globs for path in _glob_files(glob)]
    return sorted({path for path in candidates if is_plan_path(path, globs)})


def _usual_files(project: str, depth: int) -> Iterator[str]:
    for name, path in _folders(project):
        if name.lower() in ("docs", "doc", ".claude", ".cursor"):
            yield from _plan_folder_files(path, 1)
        elif name.lower() in _HOMES:
            yield from _files(path)
        elif depth and not name.startswith("."):
            yield from _usual_files(path, depth - 1)


def _plan_folder_files(parent: str, depth: int) -> Iterator[str]:
    for name, path in _folders(parent):
        if name.lower() in ("plans", "specs"):
            yield from _files(path)
        elif depth:
            yield from _plan_folder_files(path, depth - 1)


def _glob_files(glob: str) -> Iterator[str]:
    start = fixed_part(glob)
    if os.path.isfile(start):
        yield start
    elif ".." not in start.split("/"):
        bounded = "**" not in glob and glob.lower().endswith(_MARKDOWN)
        yield from _files(start, glob[len(start) :].strip("/").count("/") if bounded else -1)


def _files(folder: str, depth: int = -1) -> Iterator[str]:
    """Yield the files in a folder and `depth` levels below it; all levels if that is negative."""
    for entry in _entries(folder):
        if entry.is_file():
            yield posixpath.join(folder, entry.name)
    for _, path in _folders(folder) if depth else ():
        yield from _files(path, depth - 1)


def _folders(parent: str) -> Iterator[tuple[str, str]]:
    """Yield the sub-folders, without links, dependencies and other repositories."""
    for entry in _entries(parent):
        if entry.is_dir(follow_symlinks=False) and entry.name not in _FOREIGN:
            path = posixpath.join(parent, entry.name)
            if not os.path.exists(f"{path}/.git"):
                yield entry.name, path


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder or "."))
    except OSError:
        return []
