"""What a secret looks like, by its name or its shape, and committed words without any."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from sdd_hooks.model.evidence import MASK

Span = tuple[int, int]

_ANYWHERE = re.compile(r".*(?:token|secret|password|passwd|passphrase|apikey)|credentials?|creds")
_AT_THE_END = {"pass", "pwd", "pw", "pat", "auth", "authorization", "cookie", "jwt", "sig", "key"}
_AT_THE_END |= {"signature", "storepass", "keypass", "sshpass", "accesskey", "privatekey"}
_PLAIN_KEYS = {"cache", "sort", "primary", "foreign", "partition", "public", "project", "group"}
# A name that starts or ends like this is about a secret, and holds none.
_SWITCHES = {"no", "skip", "use", "with", "without", "ask", "prompt", "max", "min", "enable"}
_SWITCHES |= {"disable", "detect", "check", "show", "include", "require", "must", "should", "run"}
_PROPERTIES = {"file", "path", "dir", "url", "uri", "endpoint", "name", "id", "type", "stdin"}
_PROPERTIES |= {"ttl", "length", "limit", "count", "size", "timeout", "expiry", "seconds", "env"}
_PROPERTIES |= {"minutes", "enabled", "tests", "mode", "backend", "store", "helper"}
_SETTINGS = {"", "0", "1", "true", "false", "yes", "no", "on", "off", "none", "null"}

_SHAPES = re.compile(
    r"""(?<![A-Za-z0-9_-])(?:
        gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{16,}
      | sk-(?=[\w-]{0,60}[A-Z0-9])[\w-]{20,} | [sr]k_(?:live|test)_[A-Za-z0-9]{10,}
      | whsec_\w{20,} | xox[abeprs]-[\w-]{10,} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,}
      | ya29\.[\w-]{20,} | (?:npm|hf)_[A-Za-z0-9]{30,} | pypi-Ag[\w-]{30,}
      | SG\.[\w-]{16,}\.[\w-]{16,} | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*
    )
    | -----BEGIN[A-Z ]*PRIVATE\ KEY-----.*?(?:-----END[A-Z ]*-----|\Z)""",
    re.VERBOSE | re.DOTALL,
)
# These are compiled when a text first needs them: a task's title or a name seldom does.
_MAY_HAVE_CONTEXT = r"(?i)[:=/$]|bearer"
_IN_CONTEXT = (
    r"://[^\s:/]{0,200}:(?!\d+/)([^\s]{1,500})@(?=[\w.\[$/-])",
    r"https?://([\w.~%+-]+)(?::(?:x-oauth-basic)?)?@",
    r"hooks\.slack\.com/services/([\w/]+)",
    r"\bauthorization[\"']?: *+[\"']?+(?:bearer|basic|token) +([^\s\"']+)",
    r"\bbearer +((?=[a-z_.-]{0,40}\d)[\w.~+/=-]{8,})",
)
_NAME = r"""(?x)(?<![\w.-])(?:
        ([\w.-]++)=(?!=)
      | (?<=["'])([\w.-]++)["']\s*:\s*(?=["'])  # JSON
      | ((?i:x-[\w-]++|private-token|api-key)): \ *+  # headers; :user-auth:test is a Gradle task
      | ([A-Za-z]++(?:-[A-Za-z]++)++|Cookie|Authorization): \ ++(?!(?i:bearer|basic|token)\ )
    )"""
_VALUE = r""""([^"]*)"|'([^']*)'|([^\s&;"']+)"""
_DEFAULT_VALUE = r"\$\{(\w+):?[-=]([^${}]+)\}"
_STATED = r"""(?<![\w./-])([\w-]++)(?=( ?: | = | is | )(["']?)([^\s"'`,;]*[^\s"'`,;.]))"""


@cache
def is_secret_name(name: str) -> bool:
    """Accept API_TOKEN, --db-password and apiKey, but not TOKENIZERS_PARALLELISM or TOKEN_FILE."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if not words or name in ("PWD", "--key") or words[0] in _SWITCHES:
        return False
    if words[-1] in _PROPERTIES and words[-2:] != ["secret", "id"]:
        return False
    if any(map(_ANYWHERE.fullmatch, words)) or re.search("(?i)(api|access|private)_key", name):
        return True
    return words[-1] in _AT_THE_END and not _PLAIN_KEYS.intersection(words[-2:])


def takes_secret(option: str) -> bool:
    """Tell whether the next word is a secret. Many options take no value, so ask for more."""
    return bool(
        re.fullmatch(r"--?\w[\w.-]*", option)
        and re.search(r"(?i)(token|secret|pass(word|wd|phrase)?|pwd|key|credentials)$", option)
        and is_secret_name(option)
    )


def is_setting(value: str) -> bool:
    return value.lower() in _SETTINGS


def is_reference(value: str) -> bool:
    """Tell whether it is a variable or a command's output, perhaps cut short at a space."""
    return bool(re.fullmatch(r"(?s)(?:\$\w+|\$\{[^}]*\}?)+(?:/.*)?|\$(?:\(.*)?|`.*", value))


def known_values(env: Mapping[str, str]) -> list[re.Pattern[str]]:
    """Return the environment's secrets, but none so plain that it would match innocent words."""
    patterns = []
    for name, value in env.items():
        if len(value) >= 6 and is_secret_name(name) and not re.fullmatch(r"/[\w./-]*", value):
            if not re.fullmatch(r"[a-z]{,11}", value):
                patterns.append(re.escape(value))
            elif len(value) >= 8:
                patterns.append(rf"(?<![\w./-]){value}(?![\w./-])")
    return list(map(re.compile, patterns))


def by_shape(text: str, known: list[re.Pattern[str]]) -> Iterator[Span]:
    for pattern in (_SHAPES, *known):
        yield from (found.span() for found in pattern.finditer(text))


def by_context(text: str) -> Iterator[Span]:
    """Yield values in URLs, headers, JSON and `name=value` pairs. They may be mere references."""
    if not re.search(_MAY_HAVE_CONTEXT, text):
        return
    for pattern in _IN_CONTEXT:
        yield from (found.span(1) for found in re.finditer(pattern, text, re.IGNORECASE))
    yield from (
        found.span(2) for found in re.finditer(_DEFAULT_VALUE, text) if is_secret_name(found[1])
    )
    position, names, values = 0, re.compile(_NAME), re.compile(_VALUE)
    while name := names.search(text, position):
        position = name.end()
        if is_secret_name(name[name.lastindex or 0]) and (value := values.match(text, position)):
            position = value.end()
            if not is_setting(value[value.lastindex or 0]):
                yield value.span(value.lastindex or 0)


def mask_prose(text: str, env: Mapping[str, str]) -> str:
    """Return a reason, finding or answer without its secrets and the home directory."""
    spans = list(by_shape(text, known_values(env)))
    values = [*by_context(text), *_stated_values(text)]
    spans += (span for span in values if not is_reference(text[slice(*span)]))
    masked, home = redact(text, spans), home_pattern(env)
    return home.sub("~", masked) if home else masked


def _stated_values(text: str) -> Iterator[Span]:
    """Yield secrets as people and code write them: `--token x`, `api_key = "x"`, `pwd is x1`."""
    for found in re.finditer(_STATED, text):
        name, joint, value = found[1], found[2].strip(), found[4]
        if not joint:
            is_secret = takes_secret(name) and not value.startswith("-")
        else:  # in a sentence, most words after "token is" are no token
            is_literal = found[3] or (len(value) >= 6 and re.search(r"\d", value))
            is_secret = bool(is_literal) and is_secret_name(name)
        if is_secret and not is_setting(value):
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
