"""What an agent's shell line would do to git's hooks and to the review record."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from sdd_hooks.agents.shell_calls import Call, calls


class _Options(NamedTuple):
    """As much of a git command's options as tells an option from a value."""

    short: str  # these take the rest of the word, or else the next word
    attached: str  # these take the rest of the word only
    long: str  # these take the next word, unless they have an =
    skip: str = "--no-veri"  # the shortest spelling of --no-verify that is not ambiguous
    skip_letter: str = ""


_MERGE_VALUES = "--strategy --strategy-option --cleanup"
_VERBS_WITH_HOOKS = {
    "am": _Options("Cp", "S", "--directory --exclude --include", "--no-v", "n"),
    "commit": _Options(
        "mFCctU",
        "uS",
        "--message --file --author --date --reedit-message --reuse-message --fixup --squash "
        "--trailer --template --cleanup --pathspec-from-file",
        skip_letter="n",
    ),
    "merge": _Options("mFsX", "S", f"--message --file --into-name {_MERGE_VALUES}", "--no-verify"),
    "pull": _Options("sXo", "Srj", f"--upload-pack --depth {_MERGE_VALUES}", "--no-verify"),
    "push": _Options("o", "", "--push-option --repo --receive-pack --exec --recurse-submodules"),
}
_GIT_VALUES = {"-C", "-c", "--config-env", "--git-dir", "--work-tree", "--namespace"}
_CONFIG_VALUES = {"-f", "--file", "--blob", "-t", "--type", "--default", "--comment", "--value"}
_CONFIG_NOT_SETTING = ("--get", "--unset", "--list", "--remove", "--rename")
_HOOKS_PATH = "core.hookspath"
_OUR_HOOK = r"(?:.*[\s,])?sdd-.*"
# Variables that hook managers and git obey, and the values that switch our hooks off.
_SWITCHES = {
    "SKIP|PREK_SKIP|LEFTHOOK_EXCLUDE": _OUR_HOOK,
    "HUSKY": "0",
    "LEFTHOOK": "0|false",
    "HUSKY_SKIP_HOOKS|OVERCOMMIT_DISABLE|SKIP_SIMPLE_GIT_HOOKS": "1|true",
    r"GIT_CONFIG_KEY_\d{1,2}": r"core\.hookspath",
    "GIT_CONFIG_PARAMETERS": r".*\bcore\.hookspath\b.*",
}
_VARIABLES = re.compile("|".join(_SWITCHES))
_HOOK_FILE = re.compile(
    r"(?:^|/)(?:\.git/hooks|\.husky)(?:/(?:\*|pre-commit|commit-msg|pre-push)?)?$"
)


def hook_bypass(command: str) -> str | None:
    """Return how the line would switch off git's hooks for a commit, merge or push, or None."""
    removal = None
    for call in calls(command, _VARIABLES):
        removal = removal or _hook_removal(call)
        if call.program != "git":
            continue
        settings, verb, arguments = _split_git(call.arguments)
        if verb == "config" and _sets_hooks_path(arguments):
            return "`git config core.hooksPath` points git away from the installed hooks"
        if verb not in _VERBS_WITH_HOOKS:
            continue
        if flag := _skip_flag(arguments, _VERBS_WITH_HOOKS[verb]):
            return f"`git {verb} {flag}` skips the hooks"
        if _HOOKS_PATH in settings:
            return f"setting `core.hooksPath` points `git {verb}` away from the installed hooks"
        if variable := _disabling_variable(call.environment):
            return f"`{variable}` switches hooks off for `git {verb}`"
        if removal:
            return f"`{removal}` disables the hooks before `git {verb}`"
    return None


def records_verdict(command: str) -> bool:
    """Return whether the line runs `sdd-hooks review`."""
    return any(True for _ in _review_options(command))


def named_task(command: str) -> str | None:
    """Return the `--task` of the line's `sdd-hooks review`, if it has one."""
    named = (
        value for options in _review_options(command) for name, value in options if name == "--task"
    )
    return next(named, None)


def _review_options(command: str) -> Iterator[list[tuple[str, str]]]:
    """Yield the options and values of each `sdd-hooks review` that is no request for help."""
    for call in calls(command, _VARIABLES):
        if call.program != "sdd-hooks":
            continue
        options, operands = [], []
        remaining = iter(call.arguments)
        for word in remaining:
            if word in ("--task", "--finding", "--from", "--as"):
                options.append((word, next(remaining, "")))
            elif word.startswith("-"):
                name, _, value = word.partition("=")
                options.append((name, value))
            else:
                operands.append(word)
        if operands[:1] == ["review"] and not dict(options).keys() & {"-h", "--help"}:
            yield options


def _split_git(arguments: list[str]) -> tuple[set[str], str, list[str]]:
    """Return the configuration keys that git's own options set, the verb, and its arguments."""
    settings: set[str] = set()
    remaining = iter(arguments)
    for word in remaining:
        if not word.startswith("-"):
            return settings, word, list(remaining)
        name, equals, value = word.partition("=")
        if name in _GIT_VALUES and not equals:
            value = next(remaining, "")
        if name in ("-c", "--config-env"):
            settings.add(value.partition("=")[0].lower())
    return settings, "", []


def _skip_flag(arguments: list[str], options: _Options) -> str | None:
    """Return the flag that skips the hooks, as it was typed, if one is in effect."""
    flag = None
    remaining = iter(arguments)
    for word in remaining:
        if word in ("--", "--end-of-options"):
            break
        if word.startswith(options.skip) and "--no-verify".startswith(word):
            flag = word
        elif word.startswith(options.skip.replace("no-", "")) and "--verify".startswith(word):
            flag = None  # the last one wins
        elif word.startswith("--"):
            if any(name.startswith(word) for name in options.long.split()):
                next(remaining, "")
        elif word.startswith("-"):
            for position, letter in enumerate(word[1:], start=2):
                if letter == options.skip_letter:
                    flag = f"-{letter}"
                if letter in options.short and position == len(word):
                    next(remaining, "")
                if letter in options.short + options.attached:
                    break
    return flag


def _sets_hooks_path(arguments: list[str]) -> bool:
    if any(word.startswith(_CONFIG_NOT_SETTING) for word in arguments):
        return False
    operands = [
        word.lower()
        for before, word in pairwise(["", *arguments])
        if not word.startswith("-") and before not in _CONFIG_VALUES
    ]
    if operands[:1] == ["set"]:
        del operands[0]
    return len(operands) > 1 and operands[0] == _HOOKS_PATH


def _disabling_variable(environment: dict[str, str]) -> str | None:
    """Return the name of a variable whose value switches our hooks off, if any."""
    for names, off in _SWITCHES.items():
        for name, value in environment.items():
            if re.fullmatch(names, name) and re.fullmatch(off, value, re.IGNORECASE):
                return name
    return None


def _hook_removal(call: Call) -> str | None:
    """Return the command's name if it removes or disables a hook file."""
    program, arguments, _ = call
    if program in ("pre-commit", "prek", "lefthook", "sdd-hooks") and "uninstall" in arguments[:1]:
        return f"{program} uninstall"
    removes = program in ("rm", "unlink", "mv") or (
        program == "chmod" and any(re.fullmatch(r"[ugoa]*-x|0?[0246]\d\d", w) for w in arguments)
    )
    targets = arguments[:-1] if program == "mv" else arguments
    return program if removes and any(map(_HOOK_FILE.search, targets)) else None
