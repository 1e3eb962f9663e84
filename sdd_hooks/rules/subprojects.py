"""Plans often give paths from a sub-project's folder. This finds where they belong."""

from collections.abc import Collection, Iterable, Iterator

from sdd_hooks.model.patterns import canonical, fixed_part
from sdd_hooks.rules.companions import is_manifest

_NOT_OURS = frozenset({"node_modules", "vendor", "third_party", "testdata", "fixtures"})
_MAX_GUESSES = 20


class Layout:
    """The tracked files, their folders, and the folders that have a manifest."""

    def __init__(self, tracked: Iterable[str]) -> None:
        self.files = set(map(canonical, tracked))
        self.folders: set[str] = set()
        projects = set()
        for path in self.files:
            folder, _, name = path.rpartition("/")
            if is_manifest(name) and _NOT_OURS.isdisjoint(folder.split("/")):
                projects.add(folder)
            while folder and folder not in self.folders:
                self.folders.add(folder)
                folder = folder.rpartition("/")[0]
        self.root_is_project = "" in projects
        self.subprojects = sorted(projects - {""})

    def has(self, path: str) -> bool:
        return (path := canonical(path)) in self.files or path in self.folders

    def elsewhere(self, paths: Collection[str], created: Collection[str]) -> list[str]:
        """Other places for those of a task's paths that are not found from the root."""
        new = set(created)
        fits = {
            path: self._best_fits(path, is_new=path in new)
            for path in paths
            if not self.has(fixed_part(path)) and fixed_part(path)
        }
        # A file that is found in just one sub-project shows where the task works.
        homes = {
            projects[0]
            for path, projects in fits.items()
            if len(projects) == 1 and self.has(f"{projects[0]}/{path}")
        }
        places = []
        for path, projects in fits.items():
            projects = sorted(homes.intersection(projects)) or projects or sorted(homes)
            found = [f"{project}/{path}" for project in projects or self._guesses(path)]
            places += [place for place in found if path not in new or place not in self.files]
        return [*places, *self._siblings(paths, new)]

    def _siblings(self, paths: Iterable[str], new: Collection[str]) -> Iterator[str]:
        """In a list such as `src/a.c`, `a.h`, `b.c`, a bare name goes with the path before it."""
        folder = stem = ""
        for path in paths:
            if "/" in path:
                folder, _, name = path.rpartition("/")
                stem = name.partition(".")[0]
            elif folder and not self.has(path):
                exists = f"{folder}/{path}" in self.files
                if path not in new if exists else path.partition(".")[0] == stem:
                    yield f"{folder}/{path}"

    def _best_fits(self, path: str, *, is_new: bool) -> list[str]:
        """The sub-projects that hold the most of the path, if that is more than the root holds."""
        parts = fixed_part(path).split("/")
        depths = {project: self._depth(f"{project}/", parts) for project in self.subprojects}
        best = max(depths.values(), default=0)
        if best <= self._depth("", parts) or (is_new and len(parts) == 1):
            return []
        return [project for project, depth in depths.items() if depth == best]

    def _depth(self, place: str, parts: list[str]) -> int:
        for depth, part in enumerate(parts):
            if (place := place + part) not in self.folders:
                return depth + (place in self.files)
            place += "/"
        return len(parts)

    def _guesses(self, path: str) -> list[str]:
        """For a new file that nothing ties to the root or to any one sub-project."""
        first, slash, _ = canonical(path).partition("/")
        fits_root = first in self.folders if slash else self.root_is_project
        return [] if fits_root or len(self.subprojects) > _MAX_GUESSES else self.subprojects
