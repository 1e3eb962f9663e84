"""The JSON in which Claude Code, Codex and Gemini CLI wrap a reply: one document, or events."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from sdd_hooks.agents.replies.lines import MAX_REPLY_BYTES
from sdd_hooks.model.text import one_line

_MAX_EVENT_BYTES = 16 * MAX_REPLY_BYTES  # one may hold a whole file, or a picture
_TAIL_BYTES = 8_000  # fewer lines than the readers of replies take
_OPENINGS = ("system", "thread.started", "turn.started", "init")
_GEMINI_KEYS = {"session_id", "response", "stats", "error", "warnings"}
_GEMINI_DENIALS = ("tool_not_registered", "policy_violation")
_FENCE = re.compile(rb"\s*(?:```|~~~)")

Json = dict[str, Any]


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
    sums: list[Any] = [_sum(column) for column in columns]
    return Usage(*sums)


class Envelope(NamedTuple):
    text: str  # the reply: only its end, if it is over the limit
    usage: Usage = Usage()
    error: str = ""  # the program's own reason for failing
    status: int = 0  # of the HTTP request that failed, if the program says
    denied: tuple[str, ...] = ()  # the commands and tools that it would not run
    over_limit: bool = False
    is_whole: bool = True  # false if the events break off


class News(NamedTuple):
    """What an agent is doing."""

    text: str
    is_trouble: bool = False


def opened(text: str) -> Envelope:
    """Return what a program's whole output holds. Text in no envelope is its own reply."""
    reader = Reader()
    reader.feed(text.encode(errors="replace"))
    return reader.finish()


class Reader:
    """Takes a program's output as it comes, and keeps only what an envelope holds."""

    def __init__(self) -> None:
        self._line, self._loose = bytearray(), bytearray()  # loose lines are no events
        self._is_fenced = self._is_open = self._is_closed = False
        self._found = Envelope("")
        self._calls: dict[str, str] = {}  # Gemini's tool calls that have no result yet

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
        if not (self._is_open or self._is_closed or self._is_fenced):
            loose = self._take_document(loose)
        found = self._found
        if not (self._is_open or self._is_closed):
            return Envelope(loose, over_limit=found.over_limit)
        if not self._is_closed:
            found = found._replace(error="its output ends before its result", is_whole=False)
        # Words around the envelope stay in the reply, where they can speak against a pass.
        text = "\n\n".join(filter(None, [loose.strip(), found.text]))
        if len(text) > MAX_REPLY_BYTES:
            return found._replace(text=text[-_TAIL_BYTES:], over_limit=True)
        return found._replace(text=text)

    def _keep(self, loose: bytes | bytearray) -> None:
        self._loose += loose
        if self._found.over_limit or len(self._loose) > MAX_REPLY_BYTES:
            self._set(over_limit=True)
            del self._loose[:-_TAIL_BYTES]

    def _take(self, line: bytearray) -> News | None:
        self._is_fenced |= bool(_FENCE.match(line))  # from here on, JSON may be a quotation
        is_object = line.removeprefix(b"\xef\xbb\xbf").startswith(b"{") and not self._is_fenced
        event = _parsed(line.decode("utf-8-sig", "replace")) if is_object else None
        if isinstance(event, dict) and self._is_event(event):
            return self._read(event)
        self._keep(line)
        return None

    def _is_event(self, event: Json) -> bool:
        kind = event.get("type")
        if self._is_open or self._is_closed:
            return isinstance(kind, str)
        if kind == "result":
            return not {"result", "is_error", "stats", "structured_output"}.isdisjoint(event)
        return kind in (*_OPENINGS, "item.completed", "turn.failed")

    def _take_document(self, text: str) -> str:
        """Read the document that ends the text, if it is an envelope. Return the rest."""
        start = re.search(r"(?m)^[{\[]\s*+[\"{]", text)
        document = _parsed(text[start.start() :]) if start else None
        if not (start and document):
            return text
        events = document if isinstance(document, list) else [document]
        if isinstance(document, dict) and _is_geminis(document):
            self._set(text=_words(document.get("response")))
            self._close_gemini(document)
        elif all(isinstance(each, dict) for each in events) and self._is_event(events[0]):
            for event in events:
                self._read(event)
        else:
            return text
        return text[: start.start()]

    def _set(self, **fields: Any) -> None:
        self._found = self._found._replace(**fields)

    def _read(self, event: Json) -> News | None:
        self._is_open = True
        match event:
            case {"type": "result", "stats": _} | {"type": "result", "status": _}:
                self._close_gemini(event)
            case {"type": "result"}:
                self._close_claude(event)
            case {"type": "system", "subtype": "api_retry"}:
                status = event.get("error_status") or "no answer"
                return News(f"the API says {status} ({event.get('error')}), and it retries", True)
            case {"type": "assistant", "message": {"content": [*_, dict(last)]}}:
                return _doing(last.get("text") or _call(last.get("name"), last.get("input")))
            case {"type": "error"}:
                return News(one_line(_words(event.get("message"))), True)
            case {"type": "turn.completed" | "turn.failed"}:
                self._close_codex(event)
            case {"item": dict(item)}:
                return self._read_codex(item)
            case _:
                return self._read_gemini(event)
        return None

    def _close_claude(self, result: Json) -> None:
        self._is_closed = True
        text, error = _words(result.get("result")), ""
        if isinstance(answer := result.get("structured_output"), dict):
            text = json.dumps(answer, ensure_ascii=False)
        if result.get("is_error") or _words(result.get("subtype")).startswith("error"):
            causes = " ".join(map(str, _list(result.get("errors"))))
            error = text or causes or _words(result.get("subtype")) or "it reports an error"
        denials = map(_table, _list(result.get("permission_denials")))
        self._set(
            text=text,
            error=error,
            status=_sum([result.get("api_error_status")]) or 0,
            denied=tuple(_call(each.get("tool_name"), each.get("tool_input")) for each in denials),
            usage=_claudes_usage(result),
        )

    def _read_codex(self, item: Json) -> News | None:
        if item.get("type") == "agent_message":
            self._set(text=_words(item.get("text")))
        if item.get("status") == "declined":
            self._set(denied=(*self._found.denied, _call(item.get("type"), item)))
        paths = (_words(_table(each).get("path")) for each in _list(item.get("changes")))
        return _doing(item.get("text") or item.get("command") or " ".join(paths))

    def _close_codex(self, turn: Json) -> None:
        self._is_closed, counts = True, _table(turn.get("usage"))
        usage = Usage(_sum([counts.get("input_tokens")]), _sum([counts.get("output_tokens")]))
        error = _error(turn) if turn["type"] == "turn.failed" else ""
        self._set(usage=total([self._found.usage, usage]), error=error)

    def _read_gemini(self, event: Json) -> News | None:
        match event:
            case {"type": "message", "role": "assistant", "content": str(words)}:
                self._set(text=(self._found.text + words)[-MAX_REPLY_BYTES - 1 :])
            case {"type": "tool_use"}:
                self._set(text="")  # what it said before was no final answer
                call = _call(event.get("tool_name"), event.get("parameters"))
                self._calls[_words(event.get("tool_id"))] = call
                return _doing(call)
            case {"type": "tool_result"}:
                call = self._calls.pop(_words(event.get("tool_id")), "a tool")
                if _table(event.get("error")).get("type") in _GEMINI_DENIALS:
                    self._set(denied=(*self._found.denied, call))
        return None

    def _close_gemini(self, result: Json) -> None:
        self._is_closed = True
        self._set(usage=_geminis_usage(_table(result.get("stats"))))
        if result.get("error") or result.get("status") == "error":
            code = _sum([_table(result.get("error")).get("code")])
            self._set(error=_error(result), status=code or 0)


def _is_geminis(document: Json) -> bool:
    says = isinstance(document.get("response"), str) or isinstance(document.get("error"), dict)
    return says and document.keys() <= _GEMINI_KEYS


def _claudes_usage(result: Json) -> Usage:
    """Return the sum over its models, which unlike `usage` includes what subagents spent."""
    models = [*map(_table, _table(result.get("modelUsage")).values())]
    counts = [
        (key.replace("_", "").lower(), count)
        for table in models or [_table(result.get("usage"))]
        for key, count in table.items()
    ]
    read = ("inputtokens", "cachereadinputtokens", "cachecreationinputtokens")
    return Usage(
        _sum(count for key, count in counts if key in read),
        _sum(count for key, count in counts if key == "outputtokens"),
        _sum([result.get("total_cost_usd")]),
    )


def _geminis_usage(stats: Json) -> Usage:
    if "input_tokens" in stats:
        read, written = (_sum([stats.get(key)]) for key in ("input_tokens", "output_tokens"))
        with_thoughts = (_sum([stats.get("total_tokens")]) or 0) - (read or 0)
        return Usage(read, max(written or 0, with_thoughts))
    tables = [_table(_table(each).get("tokens")) for each in _table(stats.get("models")).values()]
    return Usage(
        _sum(each.get("prompt", each.get("input")) for each in tables),
        _sum(each.get(key) for each in tables for key in ("candidates", "thoughts")),
    )


def _error(event: Json) -> str:
    error = event.get("error")
    return _words(error) or _words(_table(error).get("message")) or "it reports an error"


def _call(tool: Any, arguments: Any) -> str:
    """Return a shell command as it is, and any other tool's name with what it is used on."""
    given = _table(arguments)
    target = (given[key] for key in ("file_path", "path", "pattern", "url") if key in given)
    return one_line(_words(given.get("command")) or f"{tool or ''} {next(target, '')}")


def _doing(words: Any) -> News | None:
    return News(text) if (text := one_line(_words(words)[:500])) else None


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _sum(values: Iterable[Any]) -> Any:
    """Return the sum of those that are counts or prices, or None if none is."""
    numbers = [each for each in values if type(each) in (int, float) and 0 <= each < 1e15]
    return sum(numbers) if numbers else None


def _words(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _table(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
