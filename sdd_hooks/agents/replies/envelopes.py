"""The JSON in which an agent program wraps a reply: one document, or events."""

import json
import re
from typing import Any

from sdd_hooks.agents.programs import ProgramModule, all_modules
from sdd_hooks.agents.programs.events import Json
from sdd_hooks.agents.programs.runs import MAX_REPLY_BYTES, Envelope, News, Output, as_text
from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.text import one_line

_PROGRAMS = all_modules().values()
_MAX_EVENT_BYTES = 16 * MAX_REPLY_BYTES  # one may hold a whole file, or a picture
_TAIL_BYTES = 8_000  # fewer lines than the readers of replies take
_FENCE = re.compile(rb"\s*(?:```|~~~)")


def opened(text: str) -> Envelope:
    """Return what a program's whole output holds. Text in no envelope is its own reply."""
    reader = Reader()
    reader.feed(text.encode(errors="replace"))
    return reader.finish()


class Reader:
    """Takes a program's output as it comes, and keeps only what an envelope holds."""

    def __init__(self) -> None:
        self._line, self._loose = bytearray(), bytearray()  # loose lines are no events
        self._is_fenced = False
        self._program: ProgramModule | None = None  # known by its first event
        self._output = Output()

    def feed(self, chunk: bytes) -> list[News]:
        self._line += chunk
        if b"\n" not in chunk and len(self._line) <= _MAX_EVENT_BYTES:
            return []
        lines, _, self._line = self._line.rpartition(b"\n")
        if len(self._line) > _MAX_EVENT_BYTES:
            self._keep(self._line)
            self._line.clear()
        if not (b"{" in lines or b"```" in lines or b"~~~" in lines):  # spares a flood the parsing
            self._keep(lines + b"\n")
            return []
        news = (self._take(line + b"\n") for line in lines.split(b"\n"))
        return [each for each in news if each]

    def finish(self) -> Envelope:
        self._take(self._line)
        loose = self._loose.decode("utf-8-sig", "replace")
        if not (self._program or self._is_fenced):
            loose = self._take_document(loose)
        found = self._output.found
        if not self._program:
            return Envelope(loose, over_limit=found.over_limit)
        if not self._output.is_closed:
            found = found._replace(error="its output ends before its answer", is_whole=False)
        # Words around the envelope stay in the reply, where they can speak against a pass.
        text = "\n\n".join(filter(None, [loose.strip(), found.text]))
        if len(text) > MAX_REPLY_BYTES:
            return found._replace(text=text[-_TAIL_BYTES:], over_limit=True)
        return found._replace(text=text)

    def _keep(self, loose: bytes | bytearray) -> None:
        self._loose += loose
        if self._output.found.over_limit or len(self._loose) > MAX_REPLY_BYTES:
            self._output.set(over_limit=True)
            del self._loose[:-_TAIL_BYTES]

    def _take(self, line: bytearray) -> News | None:
        self._is_fenced |= bool(_FENCE.match(line))  # from here on, JSON may be a quotation
        is_object = line.removeprefix(b"\xef\xbb\xbf").startswith(b"{") and not self._is_fenced
        event = _parsed(line.decode("utf-8-sig", "replace")) if is_object else None
        if not (event and as_text(event.get("type")) and (program := self._program_of(event))):
            self._keep(line)
            return None
        if event["type"] == "error":
            return News(one_line(as_text(event.get("message"))), is_trouble=True)
        return program.read_output(event, self._output)

    def _take_document(self, text: str) -> str:
        """Read the document that ends the text, if it is an envelope. Return the rest."""
        start = re.search(r"(?m)^[{\[]\s*+[\"{]", text)
        document = _parsed(text[start.start() :]) if start else None
        events: list[Any] = document if isinstance(document, list) else [document]
        are_objects = all(isinstance(each, dict) for each in events)
        if not (start and are_objects and (program := self._program_of(events[0]))):
            return text
        for event in events:
            program.read_output(event, self._output)
        return text[: start.start()]

    def _program_of(self, event: Json) -> ProgramModule | None:
        writers = (each for each in _PROGRAMS if each.begins_output(event))
        self._program = self._program or next(writers, None)
        return self._program


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def reply_in(text: str) -> str:
    """Return an agent's reply, out of its program's JSON if it comes in that."""
    envelope = opened(text)
    if envelope.error:
        raise CannotRunError(f"the agent failed, and gave no reply: {one_line(envelope.error)}")
    return envelope.text
