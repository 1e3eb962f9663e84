"""Keep secrets and the home directory out of what is committed."""

import re
from collections.abc import Iterable, Iterator, Mapping

from sdd_hooks.model.evidence import MASK
from sdd_hooks.runners import secrets
from sdd_hooks.runners.secrets import Span
from sdd_hooks.runners.words import Word, split

_MAX_NESTING = 8
_QUOTE_MARKS = {"bare": "", "single": "'", "printf": "'", "ansi": "$'", "double": '"'}
_RUNS_SCRIPT = re.compile(r"-[a-z]*c|--command|--run|eval")
_ASSIGNMENTS = (re.compile(r"(?:[-/]p:)?([\w.-]+)="), re.compile(r"-[\w-]+=([\w.-]+)="))
# Options whose name does not tell, by the program that has them.
_PASSWORD_OPTIONS = {"sshpass": "-p", "login": "-p", "mongosh": "-p", "redis-cli": "-a"}
_USER_OPTIONS = ("-u", "--user", "--proxy-user", "--auth")
_STATED = r"""(?<![\w./-])([\w-]++)(?=( ?: | = | is | )(["']?)([^\s"'`,;]*[^\s"'`,;.]))"""


def mask(line: str, env: Mapping[str, str]) -> str:
    """Return a shell line, still fit to paste, without its secrets and the home directory."""
    spans = _in_line(line, secrets.known_values(env), _MAX_NESTING)
    return _name_home(_redact(line, spans), env)


def mask_prose(text: str, env: Mapping[str, str]) -> str:
    """Return a reason, finding or answer without its secrets and the home directory."""
    spans = list(secrets.by_shape(text, secrets.known_values(env)))
    values = [*secrets.by_context(text), *_stated_values(text)]
    spans += (span for span in values if not secrets.is_reference(text[slice(*span)]))
    masked, home = _redact(text, spans), _home(env)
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


def _in_line(line: str, known: list[re.Pattern[str]], depth: int) -> Iterator[Span]:
    """Yield the secrets' places. None holds a quote mark, so the line keeps its structure."""
    earlier: set[str] = set()
    previous = ""
    for word in split(line):
        is_script = bool(_RUNS_SCRIPT.fullmatch(previous) and re.search(r"\s", word.text))
        spans = list(secrets.by_shape(word.text, known))
        if not is_script:
            values = (*_whole_value(word.text, previous, earlier), *secrets.by_context(word.text))
            spans += (span for span in values if not _is_reference(word, *span))
        if depth and re.search(r"\s", word.text):
            spans += _in_line(word.text, known, depth - 1)
        for start, end in spans:
            for each in word.characters[start:end]:
                if each.quoting != "bare" or not line.startswith("$(", each.start):
                    yield each.start, each.end
        previous = word.text
        earlier.add(previous.rpartition("/")[2])


def _whole_value(word: str, previous: str, earlier: set[str]) -> Iterator[Span]:
    """Yield a secret that runs to the end of its word, whatever characters it holds."""
    start = None
    named = (pattern.match(word) for pattern in _ASSIGNMENTS)
    if pair := next((found for found in named if found and secrets.is_secret_name(found[1])), None):
        start = pair.end()
    elif word.startswith("-"):
        if re.match("-p.", word) and not earlier.isdisjoint(("mysql", "mysqladmin", "mariadb")):
            start = 2
    elif secrets.takes_secret(previous) or any(
        previous == option and program in earlier for program, option in _PASSWORD_OPTIONS.items()
    ):
        start = 0
    elif previous in _USER_OPTIONS and ":" in word and not earlier.isdisjoint(("curl", "http")):
        start = word.index(":") + 1
    elif header := re.match(r"(?i)cookie: +|authorization:(?: *[a-z]+ +| +)", word):
        start = header.end()
    if start is not None and not secrets.is_setting(word[start:]):
        yield start, len(word)


def _is_reference(word: Word, start: int, end: int) -> bool:
    if not secrets.is_reference(word.text[start:end]):
        return False
    # In single quotes, $API_TOKEN is for an inner shell, but $ecret is a password.
    return word.characters[start].expands or bool(
        re.match(r"\$\{?[A-Z_]{3}|\$\(", word.text[start:])
    )


def _redact(text: str, spans: Iterable[Span]) -> str:
    """Put one mask for each secret, even if quote marks cut it into several spans."""
    pieces, position = [], 0
    for start, end in sorted(spans):
        between = text[position:start]
        pieces.append(between)
        if len(pieces) == 1 or between.strip("'\"\\"):
            pieces.append(MASK)
        position = max(position, end)
    return "".join(pieces) + text[position:]


def _home(env: Mapping[str, str]) -> re.Pattern[str] | None:
    home = env.get("HOME", "").rstrip("/")
    if not home.startswith("/"):
        return None
    before = r"(?:(?<![\w./~}*-])|(?<=^-[A-Za-z])|(?<=file://))"
    return re.compile(rf"{before}{re.escape(home)}(?![\w.@+-])")


def _name_home(line: str, env: Mapping[str, str]) -> str:
    if not (home := _home(env)):
        return line
    pieces, position = [], 0
    for word in split(line):
        for found in home.finditer(word.text):
            first, last = word.characters[found.start()], word.characters[found.end() - 1]
            start, end = first.start, last.end
            opening, closing = _QUOTE_MARKS[first.quoting], _QUOTE_MARKS[last.quoting]
            if not opening + closing and not found.start() and line[end : end + 1] in "/ ":
                name = "~"
            elif opening == closing == '"':
                name = "$HOME"
            elif opening == "'" and not found.start() and first.quoting == "single":
                start, name = start - 1, f'"$HOME"{closing}'
            else:
                name = f'{opening[-1:]}"$HOME"{closing}'
            pieces += [line[position:start], name]
            position = end
    return "".join(pieces) + line[position:]
