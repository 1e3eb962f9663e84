"""A headless run of an agent program: how it is started, and what its output comes to."""

from collections.abc import Callable, Iterable
from typing import Any

from sdd_hooks.agents.programs.events import Json
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import one_line

SCHEMA_VARIABLE = "SDD_REPLY_SCHEMA"  # names a file that holds the reply's strict schema
MAX_REPLY_BYTES = 1_000_000


class Preset(NamedTuple):
    # Events, rather than one document at the end, show that the agent is alive and what it does.
    headless: str
    edits: str  # a worker's permissions. None needs to commit: drive does
    reads: str  # a reviewer's
    permissions: str  # a pattern of the options by which a user sets their own
    # Options that leave out the user's plugins, whose start-up text has another process in mind.
    no_plugins: Callable[[], str] = str


class Wording(NamedTuple):
    """Patterns of what only this program says when it is in trouble."""

    limit: str = ""  # waiting would help
    only_a_limit: str = ""  # the same as its whole reply, though it exits 0
    set_up: str = ""  # only a person can help
    noise: str = ""  # a line that is no cause
    retrying: str = ""  # on stderr, while it goes on


class Usage(NamedTuple):
    """What a run cost. None is what the program does not report."""

    input_tokens: int | None = None  # with those that came from a cache
    output_tokens: int | None = None  # with those spent on thinking
    cost_usd: float | None = None

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)


def total(usages: Iterable[Usage]) -> Usage:
    columns: Iterable[tuple[Any, ...]] = zip(*usages, strict=True)
    sums: list[Any] = [sum_of(column) for column in columns]
    return Usage(*sums)


class Envelope(NamedTuple):
    text: str  # the reply: only its end, if it is over the limit
    usage: Usage = Usage()
    error: str = ""  # the program's own reason for failing
    status: int = 0  # of the HTTP request that failed, if the program says
    denied: tuple[str, ...] = ()  # the commands and tools that it would not run
    over_limit: bool = False
    is_whole: bool = True  # false if the events break off
    program: str = ""  # that wrote the envelope
    model: str = ""  # that it says it ran


class News(NamedTuple):
    """What an agent is doing."""

    text: str
    is_trouble: bool = False


class Output:
    """What a run's events have told so far."""

    def __init__(self) -> None:
        self.found = Envelope("")
        self.is_closed = False  # its result has come
        self.calls: dict[str, str] = {}  # the tool calls that have no result yet

    def set(self, **fields: Any) -> None:
        self.found = self.found._replace(**fields)


def error_in(event: Json) -> str:
    error = event.get("error")
    return as_text(error) or as_text(as_table(error).get("message")) or "it reports an error"


def tool_call(tool: Any, arguments: Any) -> str:
    """Return a shell command as it is, and any other tool's name with what it is used on."""
    given = as_table(arguments)
    target = (given[key] for key in ("file_path", "path", "pattern", "url") if key in given)
    return one_line(as_text(given.get("command")) or f"{tool or ''} {next(target, '')}")


def doing(words: Any) -> News | None:
    return News(text) if (text := one_line(as_text(words)[:500])) else None


def sum_of(values: Iterable[Any]) -> Any:
    """Return the sum of those that are counts or prices, or None if none is."""
    numbers = [each for each in values if type(each) in (int, float) and 0 <= each < 1e15]
    return sum(numbers) if numbers else None


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_table(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
