"""How we talk to each agent program: one module for each row of `model/programs.py`."""

from importlib import import_module
from typing import Protocol, cast

from sdd_hooks.agents.programs.events import Answer, Event, HookSettings, Json
from sdd_hooks.agents.programs.runs import News, Output, Preset, Wording
from sdd_hooks.model.programs import PROGRAMS


class ProgramModule(Protocol):
    HOOKS: HookSettings
    PRESET: Preset
    WORDING: Wording

    def read_event(self, raw: Json) -> Event: ...

    def write_answer(self, raw: Json, answer: Answer) -> str: ...

    def worker_options(self, commands: list[str]) -> str:
        """Return the end of a worker's command line. It may run these patterns of commands."""

    def reviewer_options(self, schema: str) -> str:
        """Return the end of a reviewer's. Its reply should fit this schema."""

    def begins_output(self, event: Json) -> bool:
        """Tell whether what a headless run prints may begin with this, or be only this."""

    def read_output(self, event: Json, output: Output) -> News | None: ...


def module_of(name: str) -> ProgramModule:
    return cast(ProgramModule, import_module(f"{__name__}.{name}"))


def all_modules() -> dict[str, ProgramModule]:
    return {each.name: module_of(each.name) for each in PROGRAMS}
