"""Keep secrets and the home directory out of the commands that are committed."""

import re
from collections.abc import Iterator, Mapping

from sdd_hooks.model.shell_words import SplitWord, split
from sdd_hooks.store.secrets import (
    Span,
    by_context,
    by_shape,
    home_pattern,
    is_reference,
    is_secret_name,
    is_setting,
    known_values,
    redact,
    takes_secret,
)

_MAX_NESTING = 8
_QUOTE_MARKS = {"bare": "", "single": "'", "printf": "'", "ansi": "$'", "double": '"'}
_RUNS_SCRIPT = re.compile(r"-[a-z]*c|--command|--run|eval")
_ASSIGNMENTS = (re.compile(r"(?:[-/]p:)?([\w.-]+)="), re.compile(r"-[\w-]+=([\w.-]+)="))
# Options whose name does not tell, by the program that has them.
_PASSWORD_OPTIONS = {"sshpass": "-p", "login": "-p", "mongosh": "-p", "redis-cli": "-a"}
_USER_OPTIONS = ("-u", "--user", "--proxy-user", "--auth")


def mask(line: str, env: Mapping[str, str]) -> str:
    """Return a shell line, still fit to paste, without its secrets and the home directory."""
    spans = _in_line(line, known_values(env), _MAX_NESTING)
    return _name_home(redact(line, spans), env)


def _in_line(line: str, known: list[re.Pattern[str]], depth: int) -> Iterator[Span]:
    """Yield the secrets' places. None holds a quote mark, so the line keeps its structure."""
    earlier: set[str] = set()
    previous = ""
    for word in split(line):
        is_script = bool(_RUNS_SCRIPT.fullmatch(previous) and re.search(r"\s", word.text))
        spans = list(by_shape(word.text, known))
        if not is_script:
            values = (*_whole_value(word.text, previous, earlier), *by_context(word.text))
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
    if pair := next((found for found in named if found and is_secret_name(found[1])), None):
        start = pair.end()
    elif word.startswith("-"):
        if re.match("-p.", word) and not earlier.isdisjoint(("mysql", "mysqladmin", "mariadb")):
            start = 2
    elif takes_secret(previous) or any(
        previous == option and program in earlier for program, option in _PASSWORD_OPTIONS.items()
    ):
        start = 0
    elif previous in _USER_OPTIONS and ":" in word and not earlier.isdisjoint(("curl", "http")):
        start = word.index(":") + 1
    elif header := re.match(r"(?i)cookie: +|authorization:(?: *[a-z]+ +| +)", word):
        start = header.end()
    if start is not None and not is_setting(word[start:]):
        yield start, len(word)


def _is_reference(word: SplitWord, start: int, end: int) -> bool:
    if not is_reference(word.text[start:end]):
        return False
    # In single quotes, $API_TOKEN is for an inner shell, but $ecret is a password.
    return word.characters[start].expands or bool(
        re.match(r"\$\{?[A-Z_]{3}|\$\(", word.text[start:])
    )


def _name_home(line: str, env: Mapping[str, str]) -> str:
    if not (home := home_pattern(env)):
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
