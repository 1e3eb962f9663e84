"""What a drive did: shown as it goes, and kept with every brief and reply."""

import io
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Protocol, cast

from sdd_hooks.agents.programs.runs import News, Usage, total

DRIVES_KEPT = 20
_KEPT_BYTES = 1_000_000  # of each end of a file


@dataclass
class Activity:
    """One step of a drive."""

    task_id: str
    place: str  # such as "task 2 of 5"
    name: str
    prefix: str  # of its files
    outcome: str = "interrupted"
    seconds: float = 0.0
    usage: Usage = field(default_factory=Usage)
    findings: tuple[str, ...] = ()  # a reviewer's, or why a commit was refused
    denied: tuple[str, ...] = ()

    def open(self, kind: str) -> BinaryIO:
        return cast(BinaryIO, _BoundedFile(f"{self.prefix}.{kind}"))

    def keep(self, kind: str, text: str) -> None:
        with self.open(kind) as file:
            file.write(text.encode(errors="replace"))


class _BoundedFile(io.FileIO):
    """A file that gets only the start and the end of what is written to it."""

    def __init__(self, path: str) -> None:
        self._written, self._end = 0, bytearray()
        super().__init__(path, "w")

    def write(self, chunk: Any) -> int:
        room = max(_KEPT_BYTES - self._written, 0)
        super().write(chunk[:room])
        self._end += chunk[room:]
        del self._end[:-_KEPT_BYTES]
        self._written += len(chunk)
        return len(chunk)

    def close(self) -> None:
        if self._end and not self.closed:
            if left_out := self._written - _KEPT_BYTES - len(self._end):
                super().write(f"\n[{left_out:,} bytes are left out]\n".encode())
            super().write(self._end)
        super().close()


class Console(Protocol):
    """The person who watches, if there is one."""

    def expect(self, titles: dict[str, str]) -> None:
        """Take note of the tasks that are still ahead, by id."""

    def began(self, step: Activity) -> None: ...

    def heard(self, step: Activity, news: News) -> None: ...

    def ended(self, step: Activity) -> None: ...

    def note(self, text: str) -> None: ...

    def ask(self, question: str) -> str:
        """Return the answer, or nothing if nobody gives one."""


class Log:
    def __init__(self, parent: str, console: Console, folder: str = "") -> None:
        self.console = console
        self.steps: list[Activity] = []
        self.folder = folder  # made for the first step
        self.task_id = self.place = ""  # what the steps are for
        self.tokens_elsewhere = 0  # what the other tasks of a parallel drive have used
        self._parent = parent

    @property
    def tokens(self) -> int:
        return usage_of(self.steps).tokens + self.tokens_elsewhere

    def make_folder(self) -> str:
        if not self.folder:
            os.makedirs(self._parent, exist_ok=True)
            for name in sorted(os.listdir(self._parent))[: 1 - DRIVES_KEPT]:
                shutil.rmtree(os.path.join(self._parent, name), ignore_errors=True)
            self.folder = tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=self._parent)
        return self.folder

    @contextmanager
    def step(self, name: str) -> Iterator[Activity]:
        words = (f"{len(self.steps) + 1:03}", self.task_id.replace("/", "-"), name)
        prefix = os.path.join(self.make_folder(), "-".join(filter(None, words)))
        step, began = Activity(self.task_id, self.place, name, prefix), time.monotonic()
        self.steps.append(step)
        self.console.began(step)
        try:
            yield step
        finally:
            step.seconds = time.monotonic() - began
            self.console.ended(step)


def usage_of(steps: Sequence[Activity]) -> Usage:
    return total(step.usage for step in steps)
