"""What an agent's shell line would do to git's hooks and to the review record."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise

from sdd_hooks.agents.guard.shell_calls import Invocation, calls
from sdd_hooks.model.programs import BY_HOOK, PROGRAMS
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.shell_words import WRITE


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
# The section of a hook in git's config that may call us: a manager's, or that of a whole stage.
_CONFIG_HOOK = r"hook\.[^\s']*(?:sdd|prek|lefthook|husky|pre-commit|commit-msg|pre-push)[^\s']*"
_KEYS = rf"core\.hookspath|alias\.sdd-hooks|{_CONFIG_HOOK}"
_OUR_HOOK = r"(?:.*[\s,])?sdd-.*"
# Variables that hook managers and git obey, and the values that switch our hooks off.
_SWITCHES = {
    "SKIP|PREK_SKIP|LEFTHOOK_EXCLUDE": _OUR_HOOK,
    "HUSKY": "0",
    "LEFTHOOK": "0|false",
    "HUSKY_SKIP_HOOKS|OVERCOMMIT_DISABLE|SKIP_SIMPLE_GIT_HOOKS": "1|true",
    r"GIT_CONFIG_KEY_\d{1,2}": _KEYS,
    "GIT_CONFIG_PARAMETERS": rf".*\b(?:{_KEYS})\b.*",
}
_EDITORS = ("GIT_EDITOR", "VISUAL", "EDITOR")
_VARIABLES = re.compile("|".join([*_SWITCHES, *_EDITORS, "SDD_PROBE"]))
# Files that decide whether hooks run, or hold what they have seen.
_IN_GIT = r"\.git/(?:worktrees/[^/]+/)?(?:hooks|config|sdd-hooks)(?:/.*)?"
_FOLDERS = "|".join(re.escape(each.folder) for each in PROGRAMS)
_SETTINGS = "|".join(re.escape(each.settings.partition("/")[2]) for each in PROGRAMS)
_IN_TREE = (
    r"\.husky(?:/(?:_(?:/.*)?|\*|pre-commit|commit-msg|pre-push)?)?"
    rf"|(?:{_FOLDERS})(?:/(?:\*|settings\.local\.json|{_SETTINGS})?)?"
)
_IN_PLACE = re.compile(r"-[a-zA-Z]*i|--in-place")
_PRESET = rf"(?:{'|'.join(each.name for each in PROGRAMS)})(?::[\w.@/:\[\]-]+)?"
_OUR_VALUES = ("--task", "--finding", "--from", "--as", "--agent", "--reason", "--plan")


def is_wiring(path: str, *, in_git_only: bool = False) -> bool:
    """Tell whether changing the file, or removing the folder, could switch the hooks off."""
    places = _IN_GIT if in_git_only else f"{_IN_GIT}|{_IN_TREE}"
    return bool(re.search(rf"(?:^|/)(?:{places})$", path.replace("\\", "/")))


def hook_bypass(command: str) -> str | None:
    """Return how the line would switch off git's hooks or the agent's own, or None."""
    return next(filter(None, map(_bypass_by, calls(command, _VARIABLES))), None)


def _bypass_by(call: Invocation) -> str | None:
    if call.environment.get("SDD_PROBE"):
        return "`SDD_PROBE` switches the hooks off"
    if removal := _hook_removal(call):
        return f"`{removal}` disables the hooks"
    if (ours := _our_arguments(call))[:1] == ["hook"] and {*ours[1:2]} & {*BY_HOOK}:
        return f"`sdd-hooks hook {ours[1]}` is for the agent program to call"
    if call.program != "git":
        return None
    settings, verb, arguments = _split_git(call.arguments)
    if verb == "config" and (key := _changed_key(arguments)):
        return f"`git config {key}` points git away from the installed hooks"
    if verb not in _VERBS_WITH_HOOKS:
        return None
    if flag := _skip_flag(arguments, _VERBS_WITH_HOOKS[verb]):
        return f"`git {verb} {flag}` skips the hooks"
    if key := next(filter(_is_our_key, settings), None):
        return f"setting `{key}` points `git {verb}` away from the installed hooks"
    if variable := _disabling_variable(call.environment):
        return f"`{variable}` switches hooks off for `git {verb}`"
    return None


def own_verdict(command: str) -> str | None:
    """Return the words by which the line would give a verdict that no fresh reviewer gave."""
    for verb, options, environment in _our_commands(command):
        if verb == "review" and (flags := sorted(options.keys() & {"--pass", "--from", "--edit"})):
            return f"review {flags[0]}"
        is_own_agent = "--agent" in options and not re.fullmatch(_PRESET, options["--agent"])
        if verb in ("review", "drive") and is_own_agent:
            return f"{verb} --agent COMMAND"
        is_in_person = verb == "review" and not options.keys() & {"--agent", "--fail"}
        if is_in_person and (editor := next(filter(environment.get, _EDITORS), "")):
            return f"{editor}=COMMAND review"
    return None


def persons_command(command: str) -> str | None:
    """Return the command of ours in the line that only a person should decide on, if any."""
    if "sdd" not in command.lower():  # as in `$PIP uninstall`
        return None
    for verb, options, _ in _our_commands(command):
        if verb in ("resolve", "skip", "uninstall"):
            return verb
        if verb == "finish" and options.keys() & {"--merge", "--squash", "--no-ff"}:
            return "finish --merge"
    return None


def commits(command: str) -> bool:
    """Tell whether the line makes a commit that may be a task's."""
    if "commit" not in command or "Sdd-No-Task" in command:
        return False
    git_calls = (call for call in calls(command, _VARIABLES) if call.program == "git")
    return any(_split_git(call.arguments)[1] == "commit" for call in git_calls)


def _our_commands(command: str) -> Iterator[tuple[str, dict[str, str], dict[str, str]]]:
    """Yield the verb, options and variables of each call of ours that is no request for help."""
    for call in calls(command, _VARIABLES):
        options, operands = {}, []
        remaining = iter(_our_arguments(call))
        for word in remaining:
            if word in _OUR_VALUES:
                options[word] = next(remaining, "")
            elif word.startswith("-"):
                options |= dict([word.partition("=")[::2]])
            else:
                operands.append(word)
        if operands and not options.keys() & {"-h", "--help"}:
            yield operands[0], options, call.environment


def _our_arguments(call: Invocation) -> list[str]:
    """Return the call's arguments if it is one of sdd-hooks, in whatever spelling."""
    program, arguments = call.program, call.arguments
    if program == "git":
        _, program, arguments = _split_git(arguments)
    # What a variable or a substitution holds is not known, so it may be us.
    return arguments if re.match(r"(?:git-|try-)?sdd-hooks\b|\$", program) else []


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
            settings.add(value.partition("=")[0])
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


def _changed_key(arguments: list[str]) -> str | None:
    """Return the setting that `git config` changes, if the hooks depend on it."""
    operands = [
        word
        for before, word in pairwise(["", *arguments])
        if not word.startswith("-") and before not in _CONFIG_VALUES
    ]
    if operands and re.fullmatch(r"set|unset|re(?:move|name)-section", operands[0]):
        del operands[0]
    unsets = any(re.match(r"(?:--)?(?:unset|remove-section)", word) for word in arguments)
    reads = any(word.startswith(("--get", "--list")) for word in arguments)
    is_changed = operands[0 if unsets else 1 :] and not reads
    return operands[0] if is_changed and _is_our_key(operands[0]) else None


def _is_our_key(key: str) -> bool:
    return bool(re.fullmatch(_KEYS, key, re.IGNORECASE))


def _disabling_variable(environment: dict[str, str]) -> str | None:
    """Return the name of a variable whose value switches our hooks off, if any."""
    for names, off in _SWITCHES.items():
        for name, value in environment.items():
            if re.fullmatch(names, name) and re.fullmatch(off, value, re.IGNORECASE):
                return name
    return None


def _hook_removal(call: Invocation) -> str | None:
    """Return the command's name if it removes, overwrites or disables a file of the hooks."""
    program, arguments, folder = call.program, call.arguments, call.environment.get("PWD", "")
    if program == "git":
        _, program, arguments = _split_git(arguments)
    if program in ("pre-commit", "prek", "lefthook", "husky") and "uninstall" in arguments[:1]:
        return f"{program} uninstall"
    is_harmful = {
        "chmod": any(re.fullmatch(r"[ugoa]*-x|0?[0246]\d\d", word) for word in arguments),
        "find": "-delete" in arguments,
        **dict.fromkeys(("sed", "perl"), any(map(_IN_PLACE.match, arguments))),
        **dict.fromkeys(("rm", "unlink", "mv", "truncate", "tee", "cp", "ln", WRITE), True),
    }
    if not is_harmful.get(program):
        return None
    paths = [posixpath.normpath(posixpath.join(folder, w)) for w in arguments if w[:1] != "-"]
    if program in ("cp", "ln") and paths:
        *sources, target = paths
        is_folder = posixpath.basename(target).startswith(".")
        names = map(posixpath.basename, sources)
        paths = [f"{target}/{name}" for name in names] if is_folder else [target]
    return program if any(map(is_wiring, paths)) else None
