"""Doing as `next:` says. The first line must work as printed, and lose nothing."""

import re
import shlex

from random_work.model import FINAL
from random_work.project import AD_HOC, OTHER, SCOPES, TEST, TOKEN

# `verify` and pre-push see commits alone. Their way out can meet a dirty file or a started task.
FROM_HISTORY = 1


def first_way_out(result):
    """Return the first refusal's text and its first `next:` line."""
    refusal = re.search(r"(?ms)^(error\[.*?)^  next: (.*?)$", result.err)
    assert refusal, f"no way out is printed:\n{result.text}"
    return refusal.groups()


def get_out(world, result, again, detours=0):
    """Follow a refusal's first line, after which that refusal must be gone."""
    cause, line = first_way_out(result)
    world.tally["refusals followed"] += 1
    if line.startswith("git commit"):  # it takes the command's place, and its content is judged
        follow(world, line, detours + (result.rules == {"bad-trailer"}))
        return
    if not follow(world, line, detours):
        return
    if " brief " in line or (detours and world.leads_on):  # that was only to begin the way
        return
    retried = world.sh("git commit -qm 'feat: the rest'") if "without -a" in cause else again()
    is_stuck = retried.rules and first_way_out(retried) == (cause, line)
    assert not is_stuck, f"`{line}` does not clear {cause}"


def carry_on(world):
    """Take the one step that the last command, or else `status`, says is next."""
    if line := world.hint or world.sdd("status --json").ok().json["next"]:
        world.tally["next steps followed"] += 1
        follow(world, line)
    return line


def follow(world, line, detours=0):
    """Run the line, and tell whether it ran to its end.

    Only broken code may stop it, unless `detours` lets it meet refusals that have their own way.
    """
    world.note(f"# next: {line}")
    before, task = world.tokens(), world.task
    committed = world.tokens("HEAD") if "git " in line else before
    own = set(TOKEN.findall(world.files()[SCOPES[task]])) if task in SCOPES else set()
    for part in _filled(world, line).split(" && "):
        result = _run(world, part)
        if result.code and "BROKEN" in "".join(world.files().values()):
            _mend(world)
            return False
        # `start final` asks that all else is settled, which the gate that named it did not look at.
        if result.code == 1 and result.rules and (detours or part == "sdd-hooks start final"):
            follow(world, first_way_out(result)[1], max(detours - 1, 0))
            return False
        assert not result.code, f"`{line}` does not work:\n{result.text}"
    if "git " in line and (gone := before - committed - world.tokens()):
        assert gone <= world.tokens("stash"), f"`{line}` lost {gone}"
        assert not gone & own, f"`{line}` stashed the task's own work"
    return True


def _filled(world, line):
    blanks = {
        '"<test command>"': TEST,
        "<why>": world.unique("why"),
        "<the message>": "feat: go on",
        "<what>": "more",
        "<name>": AD_HOC,
        "<glob>": OTHER,
        "<task>": world.task or "task-1",
    }
    for blank, value in blanks.items():
        line = line.replace(blank, value)
    return line


def _run(world, command):
    match shlex.split(command):
        case ["sdd-hooks", "review", *rest]:  # it asks a person, whose part we play
            task = rest[-1] if rest else world.task
            return world.review(FINAL if task == FINAL else "both", task)
        case ["sdd-hooks", "brief", "implementer" | "fixer", task]:
            return _do_as_briefed(world, command, task)
        case ["sdd-hooks", *words]:
            return world.sdd(shlex.join(words))
    return world.sh(command)


def _do_as_briefed(world, command, task):
    result = world.sdd(command.removeprefix("sdd-hooks "))
    world.edit(SCOPES.get("task-1" if task == FINAL else task, OTHER))
    return result


def _mend(world):
    for path, text in world.files().items():
        if "BROKEN" in text:
            world.edit(path)
