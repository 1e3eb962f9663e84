"""Markdown in which other people's text stays text, and what it costs."""

import re
from collections.abc import Iterable

# What a terminal would act on, a reader would not see, or UTF-8 cannot hold.
_UNSEEN = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)"


def visible(text: str) -> str:
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return re.sub(_UNSEEN, lambda found: ascii(found[0])[1:-1], text)


def fenced(text: str, language: str = "text") -> str:
    """Return the text in a fence that is longer than any run of backticks inside it."""
    fence = "`" * (max(map(len, re.findall("`{3,}", text)), default=2) + 1)
    body = visible(text).removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"


def section(heading: str, text: str, lead: str = "", language: str = "text") -> str:
    """Return a heading with its fenced text, or nothing at all if there is no text."""
    if not text.strip():
        return ""
    return paragraphs(f"## {heading}", lead, fenced(text, language))


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def bullets(lines: Iterable[object]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def weight(text: str) -> int:
    """Return the size in quarter tokens: one for an ASCII character, five for a Chinese one."""
    return 2 * len(text.encode(errors="surrogatepass")) - len(text)


def estimate_tokens(text: str) -> int:
    return -(-weight(text) // 4)


def first_lines(text: str, room: int) -> str:
    """Return as many whole lines as weigh no more than `room`."""
    kept = []
    for line in text.split("\n"):
        if (room := room - weight(line) - 1) < 0:
            break
        kept.append(line)
    return "\n".join(kept)
