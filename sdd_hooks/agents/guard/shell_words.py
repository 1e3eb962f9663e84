"""Split a POSIX shell line into its simple commands, without running or expanding anything."""

import re
from typing import NamedTuple, TypeAlias

_BLANK = re.compile(r"(?:[ \t\r]|\\\r?\n)*+(?:#[^\n]*)?")
_REDIRECTION = re.compile(r"\d*+(<<<|<<-|<<|&>>?|>>|[<>]&|>\||<>|[<>](?!\())[ \t]*")
_LITERAL = re.compile(r"[^ \t\r\n;&|()<>'\"\\$`]+|\$")
_QUOTED_LITERAL = re.compile(r'[^"\\$`]+|[$\\]')
_SINGLE_QUOTED = re.compile(r"'([^']*)'|\$'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
_ARITHMETIC = re.compile(r"\$?\(\((?:[^()]|\([^()]*+\))*+\)\)")
WRITE = ">"  # a redirection into a file is listed as a command of this name
_UNKNOWN = "$?"  # stands for whatever a substitution would print


class Command(NamedTuple):
    words: list[str]
    stdin: list[str]  # the lines of its here-documents and here-strings


Script: TypeAlias = "list[Command | Script]"  # a nested list runs in a subshell


def parse(line: str) -> Script:
    """Return the line's commands. Raise ValueError where a shell would report a syntax error."""
    return _Parser(line).script(nested=False)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.heredocs: list[tuple[str, bool, Command]] = []  # delimiter, strips tabs, reader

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

    def script(self, *, nested: bool) -> Script:
        """Read commands up to the end of the text or, if nested, up to the closing parenthesis."""
        script: Script = []
        command, open_cases = Command([], []), 0
        while self.take(_BLANK) and self.at < len(self.text):
            if redirection := self.take(_REDIRECTION):
                target = self.word(script)
                if redirection[1] == "<<<":
                    command.stdin.append(target)
                elif redirection[1].startswith("<<"):
                    self.heredocs.append((target, redirection[1] == "<<-", command))
                elif ">" in redirection[1] and not (redirection[1] == ">&" and target.isdigit()):
                    script.append(Command([WRITE, target], []))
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
                command = Command([], [])
                if self.text[self.at - 1] == "\n":
                    self.read_heredocs()
                elif self.text[self.at - 1] == ")" and not open_cases:
                    if not nested:
                        raise ValueError("a ) that closes nothing")
                    return script
            elif (word := self.word(script)) == "{":  # a group or a function's body
                script.append(command)
                command = Command([], [])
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
        parts: list[str] = []
        quoted = False
        while self.at < len(self.text):
            char, following = self.text[self.at], self.text[self.at + 1 : self.at + 2]
            if self.skip('"'):
                quoted = not quoted
            elif self.skip("\\\n", "\\\r\n"):
                continue
            elif char == "\\" and (not quoted or following in '"\\$`'):
                parts.append(following)
                self.at += 2
            elif char == "$" and self.take(_ARITHMETIC):
                parts.append(_UNKNOWN)
            elif self.skip("$("):
                outer, self.heredocs = self.heredocs, []
                script.append(self.script(nested=True))
                self.heredocs = outer
                parts.append(_UNKNOWN)
            elif found := self.take(_BACKQUOTED):
                script.append(parse(found[1]))
                parts.append(_UNKNOWN)
            elif not quoted and (found := self.take(_SINGLE_QUOTED)):
                parts.append(found[1] or found[2] or "")
            elif found := self.take(_QUOTED_LITERAL if quoted else _LITERAL):
                parts.append(found[0])
            elif char in "'`":
                raise ValueError(f"a {char} that is never closed")
            else:
                break
        if quoted:
            raise ValueError('a " that is never closed')
        return "".join(parts)
