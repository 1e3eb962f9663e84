"""Files that no pattern covers, and that belong to a task by what they and its own files hold."""

import posixpath
import re
from collections.abc import Collection, Sequence
from functools import cached_property

from sdd_hooks.model.file_kinds import (
    TEST_DATA,
    is_asset,
    is_locale_data,
    is_manifest,
    is_migration,
    is_schema,
    is_test,
    language,
    lists_migrations,
)
from sdd_hooks.model.patterns import fixed_part, matches
from sdd_hooks.model.scope import Scope
from sdd_hooks.scope import imports
from sdd_hooks.scope.companions import companionship, is_common_name

_CLASS_NAME = r"\b[A-Za-z][a-z\d]++(?:[A-Z][a-z\d]*+)++\b"


class File:
    """A file as the task leaves it or, if it deletes it, as it was."""

    def __init__(
        self,
        path: str,
        text: str | None,
        *,
        is_new: bool,
        is_submodule: bool = False,
        at_base: str = "",
    ) -> None:
        """`text` is None if the file is yet to be written, and empty if no rule reads it.

        `at_base` is the text of an existing test before the task, which no new import can change.
        """
        self.path, self.text, self.is_written = path, text or "", text is not None
        self._at_base = at_base
        self.folder, self.name = posixpath.split(path)
        self.is_new, self.is_submodule, self.is_test = is_new, is_submodule, is_test(path)

    @cached_property
    def uses(self) -> set[str]:
        return imports.uses(self.path, self.text)

    @cached_property
    def subjects(self) -> set[str]:
        """Return the keys of the files that this test is about."""
        return self.uses if self.is_new else imports.uses(self.path, self._at_base)

    @cached_property
    def mentions(self) -> set[str]:
        return imports.mentions(self.path, self.text)

    @cached_property
    def keys(self) -> set[str]:
        return imports.keys_of(self.path, self.text)


def is_read(path: str) -> bool:
    """Tell whether a rule reads such a file. Documents speak of files that they do not use."""
    name = posixpath.basename(path)
    return bool(language(name)) or name.endswith((".html", "css")) or is_manifest(name)


class Relations:
    """The files that a task has so far, and what ties another file to them."""

    def __init__(
        self,
        scope: Scope,
        changed: Sequence[File],
        declared: Sequence[File],
        text: str = "",
        taken: Collection[str] = (),
    ) -> None:
        """`declared` are its unchanged files, `text` is its own, `taken` are other tasks' files."""
        self._scope, self._taken = scope, taken
        self._class_names = {name.lower(): name for name in re.findall(_CLASS_NAME, text, re.ASCII)}
        self._named = scope.given
        self._own, self._declared = list(changed), list(declared)

    def admit(self, others: Sequence[File]) -> dict[str, str]:
        """Return why each file comes in, if it does. One that comes in may bring others."""
        found: dict[str, str] = {}
        while joining := {file: why for file in others if (why := self._why(file, others))}:
            found |= {file.path: why for file, why in joining.items()}
            self._own += joining
            others = [file for file in others if file not in joining]
        return found

    def _why(self, file: File, others: Collection[File]) -> str | None:
        if file.is_submodule:
            inside = (name for name in self._named if matches(f"{file.path}/", fixed_part(name)))
            return next((f"the submodule that holds {name}" for name in inside), None)
        if file.path in self._taken:  # its test may have to follow a change, but it is not ours
            return None if file.is_new else self._as_test(file)
        return (
            self._by_name(file, others)
            or self._by_design(file)
            or self._by_class_name(file)
            or companionship(file.path, [own.path for own in self._own], is_new=file.is_new)
            or self._as_test(file)
            or self._as_imported(file)
            or self._as_migration(file)
            or self._as_locale(file)
        )

    def _by_name(self, file: File, others: Collection[File]) -> str | None:
        """Find a new file that the task gives without its first folders."""
        there = {each.path for each in (*self._own, *self._declared) if each.is_written}
        for name in self._scope.patterns if file.is_new else ():
            if file.path.endswith(f"/{name}") and name not in there:
                fits = (each for each in others if each.is_new and each.path.endswith(f"/{name}"))
                if len(list(fits)) == 1:
                    return f"the only new file that fits {name}"
        return None

    def _by_design(self, file: File) -> str | None:
        for name in self._scope.designed:
            is_telling = "/" in name or not is_common_name(name)
            if name == file.path or (file.is_new and is_telling and file.path.endswith(f"/{name}")):
                return "named by the plan's design"
        return None

    def _by_class_name(self, file: File) -> str | None:
        """Find `cart-store.ts` for a task that lists no file and speaks of `CartStore`."""
        stem = re.sub("[_-]", "", file.name.partition(".")[0]).lower()
        name = self._class_names.get(stem) if language(file.name) else None
        return name and f"named after {name}, of which the task speaks"

    def _as_test(self, test: File) -> str | None:
        if not test.is_test:
            return None
        if test.is_new and not test.is_written:
            return "a new test, provided that it is about the task's files"
        for own in (*self._own, *self._declared) if test.is_new else self._own:
            if not test.subjects.isdisjoint(own.keys):
                return f"a test that imports {own.path}"
            if test.is_new and not test.mentions.isdisjoint(imports.mentioned_as(own.path)):
                return f"a new test that names {own.path}"
            if test.is_new and not own.is_test and _begins_like(test.name, own.name):
                return f"a new test that is named after {own.path}"
        return None

    def _as_imported(self, file: File) -> str | None:
        if not file.is_new or file.name.startswith("."):
            return None
        # Code also mentions the files that it writes, so only these kinds come in by a mention.
        can_be_mentioned = file.is_test or language(file.name) or is_asset(file.name)
        names = imports.mentioned_as(file.path) if can_be_mentioned else set()
        for own in self._own:
            # Or else one test that is about the task could bring in any amount of new code.
            if own.is_test and not (file.is_test or own.path in self._named):
                continue
            if not own.uses.isdisjoint(file.keys):
                return f"a new file that {own.path} imports"
            if not own.mentions.isdisjoint(names):
                return f"a new file that {own.path} names"
            if own.is_test and file.is_test and _is_data_of(own, file):
                return f"new data for {own.path}"
        return None

    def _as_migration(self, file: File) -> str | None:
        if lists_migrations(file.path):
            new = (own.path for own in self._own if own.is_new and is_migration(own.path))
            return next((f"it takes in the migration {path}" for path in new), None)
        if not (file.is_new and is_migration(file.path)):
            return None
        paths = [*self._named, *(own.path for own in self._own)]
        causes = (p for p in paths if (is_schema(p) or is_migration(p)) and not is_test(p))
        return next((f"a new migration, with {path}" for path in causes), None)

    def _as_locale(self, file: File) -> str | None:
        if not is_locale_data(file.path):
            return None
        code = (own for own in self._own if language(own.name) or is_asset(own.name))
        return next((f"locale data, with {own.path}" for own in code if not own.is_test), None)


def _begins_like(test: str, source: str) -> bool:
    """Tell whether it is named as `test_login_limits.py` is after `login.py`."""
    stem = source.partition(".")[0]
    if len(stem) < 4 or is_common_name(source) or language(test) != language(source):
        return False
    return re.match(rf"(?:test_)?{re.escape(stem)}[_.A-Z-]", test) is not None


def _is_data_of(test: File, data: File) -> bool:
    """Tell whether the test names a folder of test data that holds the file, and lies near it."""
    folders = data.folder.split("/")
    start = next((n for n, name in enumerate(folders) if name in TEST_DATA), None)
    if start is None or test.folder.split("/")[:start] != folders[:start]:
        return False
    return any(name in test.text or name == "__snapshots__" for name in folders[start:])
