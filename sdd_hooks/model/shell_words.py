"""Reading a POSIX shell line, without running or expanding anything.

shlex knows no here-document or substitution, and does not say where a character came from.
"""

import re
from collections.abc import Iterator
from typing import TypeAlias

from sdd_hooks.model.quick_typing import NamedTuple

_BLANK = re.compile(r"(?:[ \t\r]|\\\r?\n)*+(?:#[^\n]*)?")
_REDIRECTION = re.compile(r"\d*+(<<<|<<-|<<|&>>?|>>|[<>]&|>\||<>|[<>](?!\())[ \t]*")
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
_ARITHMETIC = re.compile(r"\$?\(\((?:[^()]|\([^()]*+\))*+\)\)")
_GAP = re.compile(r"[ \t\r\n;&|<>()]*+")
_CLOSED_QUOTE = re.compile(r'"(?:[^"\\]|\\.)*+"', re.DOTALL)
# The pieces of a word, each named for its quoting.
_IN_QUOTES = re.compile(r'(?P<double>[^"\\$`]+|\\["\\$`]|[\\$`])')
_OUT_OF_QUOTES = re.compile(
    r"""(?P<bare>[^ \t\r\n;&|()<>'"\\$`]+ | \\.? | \$(?!'[^']*+') | `)
      | "\$\(printf\ '(?P<printf>(?:[^']|'"\$HOME"')*+)'\)"  # as model.text.quote writes it
      | '(?P<single>[^']*+)'
      | \$'(?P<ansi>(?:[^'\\]|\\.)*+)'
      """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {
    "bare": r"\\.",
    "ansi": r"\\.",
    "double": r'\\["\\$`]',
    "printf": r"\\[0-7]{3}",
    "single": "(?!)",
}
WRITE = ">"  # a redirection into a file is listed as a command of this name
_UNKNOWN = "$?"  # stands for whatever a substitution would print


class Piece(NamedTuple):
    """Part of a word, by its place in the line. An escape's backslash belongs to it."""

    start: int
    end: int
    quoting: str  # a key of _ESCAPES

    @property
    def expands(self) -> bool:
        return self.quoting in ("bare", "double") and self.end - self.start == 1


class SplitWord(NamedTuple):
    text: str  # without quotes and escapes; variables are left as they are written
    characters: list[Piece]


class SimpleCommand(NamedTuple):
    words: list[str]
    stdin: list[str]  # the lines of its here-documents and here-strings


Script: TypeAlias = "list[SimpleCommand | Script]"  # a nested list runs in a subshell


def split(line: str) -> Iterator[SplitWord]:
    """Yield the words of any text. A quote that is never closed is an ordinary character."""
    lexer = _Lexer(line)
    while lexer.take(_GAP) and lexer.at < len(line):
        pieces = lexer.pieces()
        characters = [
            Piece(*found.span(), quoting)
            for start, end, quoting in pieces
            for found in re.compile(f"(?s){_ESCAPES[quoting]}|.").finditer(line, start, end)
        ]
        if characters:
            yield SplitWord("".join(map(lexer.text_of, pieces)), characters)


def parse(line: str) -> Script:
    """Return the line's commands. Raise ValueError where a shell would report a syntax error."""
    return _Parser(line).script(nested=False)


class _Lexer:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Move past the pattern if it matches here, and return the match."""
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def skip(self, *prefixes: str) -> bool:
        """Move past the first of the prefixes that is here, and return whether one was."""
        for prefix in prefixes:
            if self.text.startswith(prefix, self.at):
                self.at += len(prefix)
                return True
        return False

    def pieces(self) -> list[Piece]:
        """Read one word."""
        pieces: list[Piece] = []
        quoted = False
        while self.at < len(self.text):
            start = self.at
            if self.skip("\\\n", "\\\r\n"):
                continue
            if self.substitution():
                pieces.append(Piece(start, self.at, ""))
            elif found := self.take(_IN_QUOTES if quoted else _OUT_OF_QUOTES):
                pieces.append(Piece(*found.span(kind := str(found.lastgroup)), kind))
            elif self.text[start] == '"' and (quoted or self.is_closed()):
                quoted, self.at = not quoted, start + 1
            elif self.skip("'", '"', "$"):
                self.never_closed(self.text[start])
                pieces.append(Piece(start, self.at, "bare"))
            else:
                break
        if quoted:
            self.never_closed('"')
        return pieces

    def text_of(self, piece: Piece) -> str:
        if not piece.quoting:
            return _UNKNOWN
        return re.sub(
            f"(?s){_ESCAPES[piece.quoting]}", _unescaped, self.text[piece.start : piece.end]
        )

    def substitution(self) -> bool:
        """Move past one that is here, if its commands are read apart. Return whether it was."""
        return False

    def is_closed(self) -> bool:
        return bool(_CLOSED_QUOTE.match(self.text, self.at))

    def never_closed(self, mark: str) -> None:
        """Take note of a quote mark that has no partner."""


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[0][1:], 8)) if escape[0][2:] else escape[0][1]


class _Parser(_Lexer):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.heredocs: list[tuple[str, bool, SimpleCommand]] = []  # delimiter, strips tabs, reader
        self.substituted: Script = []

    def script(self, *, nested: bool) -> Script:
        """Read commands up to the end of the text or, if nested, up to the closing parenthesis."""
        script: Script = []
        command, open_cases = SimpleCommand([], []), 0
        while self.take(_BLANK) and self.at < len(self.text):
            if redirection := self.take(_REDIRECTION):
                target = self.word(script)
                if redirection[1] == "<<<":
                    command.stdin.append(target)
                elif redirection[1].startswith("<<"):
                    self.heredocs.append((target, redirection[1] == "<<-", command))
                elif ">" in redirection[1] and not (redirection[1] == ">&" and target.isdigit()):
                    script.append(SimpleCommand([WRITE, target], []))
            elif self.take(_ARITHMETIC):
                command.words.append(_UNKNOWN)
            elif self.skip("(", "<(", ">("):
                script.append(self.script(nested=True))
            elif self.skip(";", "&", "|", ")", "\n"):
                script.append(command)
                if command.words[:1] == ["case"]:
                    open_cases += 1
                elif command.words[:1] == ["esac"]:
                    open_cases -= 1
                command = SimpleCommand([], [])
                if self.text[self.at - 1] == "\n":
                    self.read_heredocs()
                elif self.text[self.at - 1] == ")" and not open_cases:
                    if not nested:
                        raise ValueError("a ) that closes nothing")
                    return script
            elif (word := self.word(script)) == "{":  # a group or a function's body
                script.append(command)
                command = SimpleCommand([], [])
            else:
                command.words.append(word)
        if nested:
            raise ValueError("a ( that is never closed")
        return [*script, command]

    def read_heredocs(self) -> None:
        """Read the bodies of the here-documents that the last line opened."""
        for delimiter, strips_tabs, command in self.heredocs:
            while self.at < len(self.text):
                end = self.text.find("\n", self.at)
                line = self.text[self.at : end if end >= 0 else None]
                bare = (line.lstrip("\t") if strips_tabs else line).rstrip("\r")
                if bare.startswith(f"{delimiter})"):  # bash lets `EOF)` close a substitution
                    self.at += line.index(f"{delimiter})") + len(delimiter)
                    break
                self.at += len(line) + 1
                if bare == delimiter:
                    break
                command.stdin.append(line)
        self.heredocs.clear()

    def word(self, script: Script) -> str:
        """Read one word. The commands that it substitutes are added to `script`."""
        self.substituted = script
        return "".join(map(self.text_of, self.pieces()))

    def substitution(self) -> bool:
        script, heredocs = self.substituted, self.heredocs
        if self.text[self.at] == "$" and self.take(_ARITHMETIC):
            return True
        if self.skip("$("):
            self.heredocs = []
            script.append(self.script(nested=True))
            self.substituted, self.heredocs = script, heredocs
            return True
        if found := self.take(_BACKQUOTED):
            script.append(parse(found[1]))
        elif self.skip("`"):
            self.never_closed("`")
        return bool(found)

    def is_closed(self) -> bool:
        return True  # a substitution may hold quote marks, so only reading on can tell

    def never_closed(self, mark: str) -> None:
        raise ValueError(f"a {mark} that is never closed")
