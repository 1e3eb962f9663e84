"""What a drive did: shown as it goes, and kept with every brief and reply."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, Protocol


class Activity:
    def __init__(self, task_id: str, place: str, name: str, prefix: str) -> None:
        self.task_id, self.name = task_id, name
        self.place = place  # such as "task 2 of 5"
        self.outcome = "interrupted"
        self.seconds = 0.0
        self.prefix = prefix  # of its files

    def open(self, kind: str) -> BinaryIO:
        return open(f"{self.prefix}.{kind}", "wb")

    def keep(self, kind: str, text: str) -> None:
        with self.open(kind) as file:
            file.write(text.encode(errors="replace"))


class Console(Protocol):
    """The person who watches, if there is one."""

    def began(self, step: Activity) -> None: ...

    def ended(self, step: Activity) -> None: ...

    def note(self, text: str) -> None: ...

    def ask(self, question: str) -> str:
        """Return the answer, or nothing if nobody gives one."""


class Log:
    def __init__(self, parent: str, console: Console) -> None:
        self.console = console
        self.steps: list[Activity] = []
        self.folder = ""  # made for the first step
        self.task_id = self.place = ""  # what the steps are for
        self._parent = parent

    @contextmanager
    def step(self, name: str) -> Iterator[Activity]:
        if not self.folder:
            os.makedirs(self._parent, exist_ok=True)
            self.folder = tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=self._parent)
        words = (f"{len(self.steps) + 1:03}", self.task_id.replace("/", "-"), name)
        prefix = os.path.join(self.folder, "-".join(filter(None, words)))
        step, began = Activity(self.task_id, self.place, name, prefix), time.monotonic()
        self.steps.append(step)
        self.console.began(step)
        try:
            yield step
        finally:
            step.seconds = time.monotonic() - began
            self.console.ended(step)
