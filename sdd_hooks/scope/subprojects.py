"""Plans often give paths from a sub-project's folder. This finds where they belong."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from sdd_hooks.model.file_kinds import TEST_DATA, is_dependency, is_manifest
from sdd_hooks.model.patterns import above, canonical, fixed_part

_MAX_GUESSES = 20
_CD = r"(?m)(?:^|[`&;(:：$])[ \t]*(?:cd|pushd) +[\"']?([^\s`\"';&|)]+)"
# Files there are a system's or a tool's, however much their tails look like ours.
_NO_CHECKOUT = r"/(?:etc|usr|bin|lib|var/(?:lib|log))/|.*/\.(?!worktrees/|\w+/worktrees/)"


class Layout:
    """The tracked files, their folders, and the folders that have a manifest."""

    def __init__(self, tracked: Iterable[str]) -> None:
        self.files = set(map(canonical, tracked))
        self.folders: set[str] = set()
        self._by_name: dict[str, list[str]] = {}
        projects = set()
        for path in self.files:
            folder, _, name = path.rpartition("/")
            if TEST_DATA.isdisjoint(folder.split("/")) and not is_dependency(path):
                self._by_name.setdefault(name, []).append(path)
                if is_manifest(name):
                    projects.add(folder)
            if folder not in self.folders:
                self.folders.update(filter(None, above(path)))
        self.root_is_project = "" in projects
        self.subprojects = sorted(projects - {""})

    def has(self, path: str) -> bool:
        return (path := canonical(path)) in self.files or path in self.folders

    def from_checkout(self, absolute: Collection[str]) -> list[str]:
        """Make relative those paths that lead into someone's checkout of this repository."""
        fits = Counter[str]()
        for path in absolute:
            parts = path.split("/")
            for cut in range(3, len(parts) - 1):
                if not re.match(_NO_CHECKOUT, root := "/".join(parts[:cut]) + "/"):
                    fits[root] += self._depth("", parts[cut:])
        best = max(+fits, key=lambda root: (fits[root], len(root)), default=None)
        tails = (path.removeprefix(best) for path in absolute if best and path.startswith(best))
        return [tail for tail in tails if not tail.lower().startswith(".git/")]

    def elsewhere(
        self, paths: Collection[str], created: Collection[str], text: str = ""
    ) -> list[str]:
        """Return other places for a task's paths, which may be given from a sub-project."""
        new = set(created)
        fits = {
            path: self._best_fits(path, is_new=path in new)
            for path in paths
            if not self.has(fixed_part(path)) and fixed_part(path)
        }
        homes = self._homes(fits, new)
        entered = self._entered(text, paths)
        places = []
        for path, projects in fits.items():
            projects = sorted(homes.intersection(projects)) or projects or sorted(homes)
            for project in (*(projects or self._guesses(path, text)), *sorted(entered)):
                is_taken = path in new and f"{project}/{path}" in self.files
                if not is_taken or project in entered or (project in homes and "/" in path):
                    places.append(f"{project}/{path}")
        places += self._namesakes(paths, homes, entered)
        places += self._siblings(paths, new)
        found = {place.rpartition("/")[2] for place in places if place in self.files}
        lost = [path for path in fits if path not in new and path.rpartition("/")[2] not in found]
        return [*places, *filter(None, map(self.only_fit, lost))]

    def _homes(self, fits: dict[str, list[str]], new: Collection[str]) -> set[str]:
        """Return where the task works: each sub-project that alone holds one of its files."""
        return {
            projects[0]
            for path, projects in fits.items()
            if len(projects) == 1 and self.has(f"{projects[0]}/{path}")
            if not (path in new and self.root_is_project)
        }

    def _entered(self, text: str, paths: Collection[str]) -> set[str]:
        """Return the sub-projects that the task enters with `cd`, even one that it creates."""
        manifests = [path.rpartition("/") for path in paths if is_manifest(path.split("/")[-1])]
        started = {folder for folder, _, _ in manifests}
        entered = set()
        for folder in map(canonical, re.findall(_CD, text)):
            if folder in self.subprojects or folder in started:
                entered.add(folder)
            elif "" in started and re.fullmatch(r"\w[\w-]*(?:/\w[\w-]*)?", folder):
                entered.update(() if self.root_is_project and self.has(folder) else [folder])
        return entered - {""}

    def _namesakes(
        self, paths: Collection[str], homes: set[str], entered: set[str]
    ) -> Iterator[str]:
        """Yield a sub-project's files that the root has too, such as `web/package.json`."""
        for project in sorted(homes | entered):
            if any(path.startswith(project + "/") for path in paths):
                continue  # it spells that folder out when it means it
            for path in filter(self.files.__contains__, paths):
                if is_manifest(path) or project in homes & entered:
                    yield f"{project}/{path}"

    def only_fit(self, path: str) -> str | None:
        """Return the file whose path ends in this one, if there is just one."""
        named = self._by_name.get(path.rpartition("/")[2], ())
        found = [file for file in named if f"/{file}".endswith(f"/{path}")]
        return found[0] if len(found) == 1 else None

    def _siblings(self, paths: Iterable[str], new: Collection[str]) -> Iterator[str]:
        """Yield each bare name in the folder of the path before it, as in `src/a.c`, `a.h`."""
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
        """Return the sub-projects that hold the most of the path, if the root holds less."""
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

    def _guesses(self, path: str, text: str) -> list[str]:
        """Return the sub-projects for a new file that nothing ties to the root or to one."""
        first, slash, _ = canonical(path).partition("/")
        fits_root = first in self.folders if slash else self.root_is_project
        projects = [] if fits_root else self.subprojects
        if len(projects) > _MAX_GUESSES:
            words = set(re.findall(r"[\w-]+", text, re.ASCII))
            projects = [project for project in projects if project.rpartition("/")[2] in words]
        return projects if len(projects) <= _MAX_GUESSES else []
