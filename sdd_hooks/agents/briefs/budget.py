"""Fitting a brief into its budget: what gives way, and how the brief says so."""

from collections.abc import Callable, Mapping

from sdd_hooks.agents.briefs.markup import first_lines, section, visible, weight
from sdd_hooks.agents.briefs.patch import fit_patch
from sdd_hooks.agents.briefs.sections import Sections
from sdd_hooks.model import steps
from sdd_hooks.model.diff import Edit
from sdd_hooks.model.step import Step, shell
from sdd_hooks.model.task import distinct
from sdd_hooks.model.text import MOST_LISTED, shown
from sdd_hooks.next.printing import runnable

_MOST_TRIES = 6


def fit(
    render: Callable[[dict[str, str]], str], sections: Sections, max_tokens: int
) -> tuple[str, tuple[str, ...]]:
    """Return the brief, and what it leaves out."""
    limit, fixed = 4 * max_tokens, sections.fixed()
    blank = dict.fromkeys([*sections.background, *sections.diffs, "left_out"], "")
    room = limit - weight(render(blank | fixed))
    for tries_left in reversed(range(_MOST_TRIES)):
        values, left_out = _share(sections, room if tries_left else 0, max_tokens)
        text = render(blank | fixed | values)
        # Headings, fences and the list of what is left out take room too.
        if (excess := weight(text) - limit) <= 0 or room <= 0:
            break
        room -= excess * (_MOST_TRIES - tries_left)
    return text, left_out


def _share(
    sections: Sections, room: int, max_tokens: int
) -> tuple[dict[str, str], tuple[str, ...]]:
    """Share out the room. Background comes first, but leaves half to diffs that need it."""
    wanted = sum(weight(visible(part.text)) for part in sections.background.values())
    allowed = min(wanted, room)
    values, files, used, is_short = _diffs(sections, room - allowed)
    if is_short and allowed > room // 2:
        values, files, used, is_short = _diffs(sections, room - room // 2)
        allowed = room - used
    cut = []
    # Each gets an equal share, and what a short one does not need goes to the longer ones.
    by_length = sorted(sections.background.items(), key=lambda item: weight(item[1].text))
    for done, (name, (heading, text, lead)) in enumerate(by_length):
        share = max(allowed, 0) // (len(by_length) - done)
        if weight(text := visible(text)) > share:
            text = first_lines(text, share)
            cut.append(heading)
        values[name] = section(heading, text, lead)
        allowed -= weight(text)
    values["left_out"] = _left_out(sections, files, cut, max_tokens)
    return values, distinct([*(edit.path for edit in files), *cut])


def _diffs(sections: Sections, room: int) -> tuple[dict[str, str], dict[Edit, str], int, bool]:
    values: dict[str, str] = {}
    left_out: dict[Edit, str] = {}
    used, is_short = 0, False
    for name, (heading, edits, lead) in sections.diffs.items():
        patch = fit_patch(edits, room - used)
        values[name] = section(heading, patch.text, lead, "diff")
        left_out |= patch.left_out
        used, is_short = used + weight(patch.text), is_short or patch.is_short
    return values, left_out, used, is_short


def _left_out(
    sections: Sections, files: Mapping[Edit, str], cut: list[str], max_tokens: int
) -> str:
    def command(edit: Edit) -> Step:
        return shell("git", "diff", edit.stretch.old_tree[:12], edit.stretch.new_tree[:12])

    def of_file(edit: Edit) -> str:
        return runnable(command(edit).with_words("--", *steps.pathspecs([edit.path])))

    edits = list(files)
    lines = [f"{shown(edit.path)} ({files[edit]}): {of_file(edit)}" for edit in edits[:MOST_LISTED]]
    if rest := edits[MOST_LISTED:]:
        commands = runnable(steps.in_turn(distinct(map(command, rest))[:MOST_LISTED]))
        lines.append(f"and {len(rest)} more files, among: {commands}")
    again = runnable(
        sections.command.with_words("--max-tokens", str(max(10 * max_tokens, 100_000)))
    )
    lines += (f'the section "{heading}", or its end: {again}' for heading in cut)
    lead = (
        "For size, this brief does not hold all of the following. Each line says how to see it. "
        "If you cannot run commands, read the files. Assume nothing about what you have not seen."
    )
    return section("Left out", "\n".join(lines), lead)
