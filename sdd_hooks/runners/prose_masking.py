"""Keep secrets and the home directory out of the words that are committed."""

import re
from collections.abc import Iterable, Iterator, Mapping

from sdd_hooks.model.evidence import MASK
from sdd_hooks.runners import secrets
from sdd_hooks.runners.secrets import Span

_STATED = r"""(?<![\w./-])([\w-]++)(?=( ?: | = | is | )(["']?)([^\s"'`,;]*[^\s"'`,;.]))"""


def mask_prose(text: str, env: Mapping[str, str]) -> str:
    """Return a reason, finding or answer without its secrets and the home directory."""
    spans = list(secrets.by_shape(text, secrets.known_values(env)))
    values = [*secrets.by_context(text), *_stated_values(text)]
    spans += (span for span in values if not secrets.is_reference(text[slice(*span)]))
    masked, home = redact(text, spans), home_pattern(env)
    return home.sub("~", masked) if home else masked


def _stated_values(text: str) -> Iterator[Span]:
    """Yield secrets as people and code write them: `--token x`, `api_key = "x"`, `pwd is x1`."""
    for found in re.finditer(_STATED, text):
        name, joint, value = found[1], found[2].strip(), found[4]
        if not joint:
            is_secret = secrets.takes_secret(name) and not value.startswith("-")
        else:  # in a sentence, most words after "token is" are no token
            is_literal = found[3] or (len(value) >= 6 and re.search(r"\d", value))
            is_secret = bool(is_literal) and secrets.is_secret_name(name)
        if is_secret and not secrets.is_setting(value):
            yield found.span(4)


def redact(text: str, spans: Iterable[Span]) -> str:
    """Put one mask for each secret, even if quote marks cut it into several spans."""
    pieces, position = [], 0
    for start, end in sorted(spans):
        between = text[position:start]
        pieces.append(between)
        if len(pieces) == 1 or between.strip("'\"\\"):
            pieces.append(MASK)
        position = max(position, end)
    return "".join(pieces) + text[position:]


def home_pattern(env: Mapping[str, str]) -> re.Pattern[str] | None:
    home = env.get("HOME", "").rstrip("/")
    if not home.startswith("/"):
        return None
    before = r"(?:(?<![\w./~}*-])|(?<=^-[A-Za-z])|(?<=file://))"
    return re.compile(rf"{before}{re.escape(home)}(?![\w.@+-])")
