"""A person's review: the work in git's pager, then the verdict in their editor, above the work."""

import re
import signal
import sys
from collections import Counter
from pathlib import Path

import click

from sdd_hooks.agents import unseen
from sdd_hooks.agents.briefs.markup import paragraphs
from sdd_hooks.agents.briefs.material import Material, find_material
from sdd_hooks.agents.briefs.sections import Sections
from sdd_hooks.agents.verdicts import record_reply
from sdd_hooks.commands import review as reviewing
from sdd_hooks.git import disk, programs
from sdd_hooks.git.disk import replace_file
from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, Refusal, RefusedError
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.review import BOTH, Verdict, parse_finding
from sdd_hooks.model.step import shell
from sdd_hooks.model.text import one_line
from sdd_hooks.rules.reviews import Reviews
from sdd_hooks.state.task_list import TaskList
from sdd_hooks.store import ledger

_SCISSORS = "# ------------------------ >8 ------------------------\n"
_SHOWN = ("signals", "task", "questions", "findings", "report", "exceptions")
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_FORM = """\
Verdict:
Reviewer: {reviewer}

# The {stages} review of {name}, token {token}.
#
# Write pass or fail after "Verdict:". Without one, nothing is recorded.{warning}
# Then give one finding on each line. A pass may carry only minor ones:
#
#   src/login.py:12: the lock is never released
#   minor: this name says little
#
# Lines that start with # are ignored, and so is the work that is shown below.
"""
_COMMENT = re.compile(r"(?m)^#.*")
_NO_VERDICT = re.compile(r"(?im)^verdict:\s*?$")
_REVIEWER = re.compile(r"(?im)^[ \t]*reviewer[ \t]*[:：](.*)$")
_VERDICT = re.compile(r"(?i)(?:verdict *[:：] *)?(?:(pass)(?:ed)?|fail(?:ed)?)\.?")


class NoVerdictError(RefusedError):
    """The form was left as it was."""


def review(
    task_list: TaskList, stages: tuple[str, ...], name: str | None, actor: str | None
) -> tuple[str, Stamp]:
    """Show the work, take the verdict, and return the record's id and stamp."""
    branch = task_list.branch
    material = find_material(task_list, BOTH if stages[1:] else stages[0], name)
    reviews, who = material.reviews, branch.actor(actor)
    editor = programs.editor()
    if not editor:
        way = shell("git", "config", "--global", "core.editor", "nano")
        raise CannotRunError("git knows of no editor to take the verdict in", way)
    with ledger.locked(branch.repo):  # which fails now if we may not write, not after the reading
        file = Path(disk.state_path(branch.repo.git_dir, "REVIEW_EDITMSG"))
    _page(page := _page_for(material, who))
    shown = f"{click.unstyle(page)}\n"
    opening = f"{_opening_text(file, material, who).rstrip()}\n\n{_SCISSORS}{shown}"
    replace_file(str(file), opening.encode(errors="replace"))
    if programs.in_its_shell(editor, str(file)):
        raise CannotRunError(f"the editor `{editor}` failed, and nothing was recorded")
    replace_file(str(file), (form := _less(_text_of(file), shown)).encode())
    written = _COMMENT.sub("", form)
    names = [one_line(each) for each in _REVIEWER.findall(written)]
    who = next(filter(None, names), who)
    try:
        recorded = _record(_REVIEWER.sub("", written), stages, reviews, who)
    except NoVerdictError:
        raise
    except RefusedError as error:
        kept = f"\n    What you wrote is kept in {file}"
        first, *rest = error.refusals
        raise RefusedError([first._replace(message=first.message + kept), *rest]) from None
    file.unlink()
    return recorded


def _less(text: str, shown: str) -> str:
    """Return what was written. A line that was added among the work counts as well."""
    above, _, below = text.partition(_SCISSORS)
    lines = Counter(map(one_line, below.splitlines())) - Counter(map(one_line, shown.splitlines()))
    added = (line for line in reversed(below.splitlines()) if lines.pop(one_line(line), 0))
    return above + "".join(f"{line}\n" for line in reversed([*added]))


def _opening_text(file: Path, material: Material, who: str) -> str:
    """Return the form, with what was written in it last time if that was refused."""
    earlier = _text_of(file).partition(_SCISSORS)[0] if file.exists() else ""
    if material.reviews.token in earlier:
        return earlier
    if f" review of {material.reviews.name}, token " not in earlier:
        return _form(material, who)
    # The verdict was on another diff, but the findings may still hold.
    lines = _REVIEWER.sub("", _COMMENT.sub("", earlier)).splitlines()
    kept = (line for line in lines if not _VERDICT.fullmatch(line.strip()))
    findings = _NO_VERDICT.sub("", "\n".join(kept)).strip()
    return _form(material, who) + (f"{findings}\n" if findings else "")


def _text_of(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CannotRunError(f"{file} is not UTF-8 text: save it as UTF-8") from error


def _form(material: Material, who: str) -> str:
    reviews = material.reviews
    is_barred = reviews.is_own_work(who) and not material.branch.policy.allow_self_review
    warning = f'\n# {who} did this work, so someone else must sign after "Reviewer:".'
    return _FORM.format(
        reviewer="" if is_barred else who,
        stages=" and ".join(material.stages),
        name=reviews.name,
        token=reviews.token,
        warning=warning if is_barred else "",
    )


def _record(written: str, stages: tuple[str, ...], shown: Reviews, who: str) -> tuple[str, Stamp]:
    """Record the form as it was filled in, or else whatever review was pasted over it."""
    # An indented line goes on with the one before it.
    joined = re.sub(r"(?<=\S)[ \t]*\n[ \t]+(?=[^\s*-])", " ", written)
    lines = [re.sub(r"^[-*] ", "", one_line(line)) for line in joined.splitlines()]
    lines = [line for line in lines if line and line.lower() != "verdict:"]
    if not lines:
        cause = "no verdict was written, so nothing was recorded"
        raise NoVerdictError([Refusal("no-verdict", cause, (steps.review(shown.task.task_id),))])
    task_id = shown.task.task_id
    said = [found for each in lines if (found := _VERDICT.fullmatch(each))]
    if len(said) != 1:
        text = _NO_VERDICT.sub("", written)
        return record_reply(f"{text}\n\nToken: {shown.token}\n", stages, task_id, who)
    findings = tuple(parse_finding(line) for line in lines if line != said[0].string)

    def verdicts_for(_: TaskList, now: Reviews) -> list[Verdict]:
        if now.token != shown.token:
            cause = f"{now.name} has changed since it was shown. It needs a new review"
            raise RefusedError([now.stale(cause).with_ways(steps.review(now.task.task_id))])
        return reviewing.typed_verdicts(stages, bool(said[0][1]), findings)

    return reviewing.review(stages, verdicts_for, task_id, who)


def _page_for(material: Material, who: str) -> str:
    """Return the task, what departs from the rules, and the diff that this person has not seen."""
    parts = Sections(material, (), driven=False).fixed()
    if material.is_final:
        del parts["task"]
    since = unseen.since_verdict(material, who)
    patch = since or unseen.patch_of(material.diff.edits)
    lines = (
        click.style(line, fg=_COLOURS[line[0]]) if line[:1] in _COLOURS else line
        for line in patch.split("\n")
    )
    return paragraphs(
        click.style(f"# {parts['task_id']}: {parts['title']}", bold=True),
        *(parts.get(name, "") for name in _SHOWN),
        "## What has changed since your last verdict" if since else "## The diff",
        "\n".join(lines) if patch else "It is empty.",
    )


def _page(text: str) -> None:
    pager = programs.pager()
    if not (sys.stdout.isatty() and programs.wants_colour()):
        text = click.unstyle(text)
    # Ctrl-C is the pager's, which may only be ending a search. To ignore it would be inherited.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        code = programs.in_its_shell(pager, stdin=f"{text}\n")
    finally:
        signal.signal(signal.SIGINT, before)
    if code in (126, 127):
        way = shell("git", "config", "--global", "core.pager", "cat")
        raise CannotRunError(f"git's pager, `{pager}`, cannot be started", way)
