"""The programs that a shell line starts, seen through wrappers, each with the variables it gets."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise

from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.shell_words import Script, SimpleCommand, parse

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)\+?=(.*)", re.DOTALL)
_KEYWORDS = {"!", "if", "then", "elif", "else", "while", "until", "do"}
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "ash"}
_MODULE = re.compile(r"-[A-Za-z]*?m(.*)")
_PYTHON = re.compile(r"py|python[\d.]*")
_UV_OPTIONS = "--from --with --python -p --project --directory --extra --group --package"
# Programs that start another, each with its options that take the next word.
_WRAPPERS = {
    "builtin": "",
    "command": "",
    "doas": "-u -C",
    "env": "-u --unset -C --chdir",
    "exec": "-a",
    "nice": "-n --adjustment",
    "nohup": "",
    "npx": "-p --package",
    "pdm": "-p --project",
    "pipenv": "",
    "pipx": "--spec --python",
    "poetry": "-C --directory -P --project",
    "setsid": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u --user -g --group -C -D --chdir -h --host -p --prompt -R -T -U",
    "time": "-f --format -o --output",
    "timeout": "-k --kill-after -s --signal",
    "uv": _UV_OPTIONS,
    "uvx": _UV_OPTIONS,
    "xargs": "-a -d -E -I -L -n -P -s",
}
_WRAPPER_WORD = re.compile(r"-.*|run|tool|[\d.]+[smhd]?")  # an option, a verb or a time limit


class Invocation(NamedTuple):
    program: str
    arguments: list[str]
    environment: dict[str, str]


def calls(line: str, variables: re.Pattern[str]) -> list[Invocation]:
    """Return the calls in order, tracking only these variables. An unparsable line has none."""
    try:
        return list(_Shell(variables, {}, set()).run(parse(line)))
    except (ValueError, RecursionError):
        return []


class _Shell(NamedTuple):
    tracked: re.Pattern[str]
    values: dict[str, str]
    exported: set[str]

    def run(self, script: Script) -> Iterator[Invocation]:
        for step in script:
            if isinstance(step, SimpleCommand):
                yield from self.command(step)
            else:
                yield from _Shell(self.tracked, dict(self.values), set(self.exported)).run(step)

    def command(self, command: SimpleCommand) -> Iterator[Invocation]:
        """Yield the calls that one command makes, and apply its changes to the variables."""
        environment = self.inherited()
        words = self.unwrap(command.words, environment)
        if not words:
            self.values.update(environment)
            return
        program, arguments = _program(words[0]), words[1:]
        if program == "export" or (program in ("declare", "typeset") and "-x" in arguments):
            for word in arguments:
                self.assign(word, self.values)
                if self.tracked.fullmatch(name := word.partition("=")[0]):
                    self.exported.add(name)
            yield Invocation(program, arguments, self.inherited())
        elif program == "cd":
            to = "".join(arguments[-1:])
            is_known = to[:1] not in ("", "-", "~", "$")
            self.values["PWD"] = posixpath.join(environment.get("PWD", ""), to) if is_known else ""
            self.exported.add("PWD")
        elif program == "unset":
            self.exported.difference_update(arguments)
        elif program == "eval":
            yield from self.child(" ".join(arguments), environment)
        elif program in _SHELLS:
            yield from self.child(_shell_source(arguments, command.stdin), environment)
        elif program == "script":  # which would lend an agent a terminal
            inline = (word for flag, word in pairwise(arguments) if re.fullmatch(r"-.*c.*", flag))
            yield from self.child(next(inline, ""), environment)
        elif _PYTHON.fullmatch(program) and (words := _module_call(arguments)):
            yield Invocation(_program(words[0]), words[1:], environment)
        else:
            yield Invocation(program, arguments, environment)

    def inherited(self) -> dict[str, str]:
        return {name: self.values[name] for name in self.exported & self.values.keys()}

    def child(self, source: str, environment: dict[str, str]) -> Iterator[Invocation]:
        """Yield the calls of shell code that runs with this environment."""
        return _Shell(self.tracked, environment, set(environment)).run(parse(source))

    def assign(self, word: str, values: dict[str, str]) -> bool:
        """Return whether the word is an assignment, and store it if its variable is tracked."""
        found = _ASSIGNMENT.fullmatch(word)
        if found and self.tracked.fullmatch(found[1]):
            values[found[1]] = found[2]
        return found is not None

    def unwrap(self, words: list[str], environment: dict[str, str]) -> list[str]:
        """Return the words from the real program on. Those before it may change `environment`."""
        wrapper = ""
        remaining = iter(words)
        for word in remaining:
            if word in _KEYWORDS or self.assign(word, environment):
                continue
            if word in _WRAPPERS.get(wrapper, "").split():
                value = next(remaining, "")
                if wrapper == "env" and word in ("-u", "--unset"):
                    environment.pop(value, None)
            elif _program(word) in _WRAPPERS:
                wrapper = _program(word)
            elif not (wrapper and _WRAPPER_WORD.fullmatch(word)):
                return [word, *remaining]
        return []


def _module_call(arguments: list[str]) -> list[str]:
    """Return the module that Python is to run, and its arguments."""
    for position, word in enumerate(arguments, 1):
        if found := _MODULE.fullmatch(word):
            return [*filter(None, [found[1]]), *arguments[position:]]
    return []


def _program(word: str) -> str:
    """Return the program's name, without its folder or `.exe`, in one spelling."""
    name = word.replace("\\", "/").rpartition("/")[2]
    return name.lower().removesuffix(".exe").replace("_", "-")


def _shell_source(arguments: list[str], stdin: list[str]) -> str:
    """Return the code that a shell runs: its `-c` argument or its input, but no file's."""
    inline = False
    remaining = iter(arguments)
    for word in remaining:
        if not word.startswith(("-", "+")):
            return word if inline else ""
        if not word.startswith("--"):
            inline |= "c" in word
            if word.endswith(("o", "O")):
                next(remaining, "")
    return "\n".join(stdin)
