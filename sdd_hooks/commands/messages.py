"""One message for several commits, which keeps what each of them carried."""

import re
from collections.abc import Iterator, Sequence

from sdd_hooks.commands.stamping import conventional_subject
from sdd_hooks.model.history import Commit
from sdd_hooks.model.task import distinct
from sdd_hooks.rules.reviews import same_person
from sdd_hooks.store import message, stamps

_KIND = r"(\w+)(?:\(.*?\))?(!?):"
# The subjects that release tools make most of come first.
_TELLING = (r"\w+(\(.*?\))?!:", r"feat\b", r"(fix|perf)\b", r"(?i)(?!(tests?|wip|docs|chore)\b)")
_FOR_AUTOSQUASH = r"\A(?:fixup|squash|amend)! .*"
_CHANGE_ID = r"(?im)^Change-Id:.*\n?"


def combine(
    work: Sequence[Commit], paragraphs: Sequence[str], trailers: Sequence[str], title: str = ""
) -> str:
    """Return the commits' own words, then the paragraphs, then their trailers and these.

    The subject is the most telling commit's or, given a `title`, that with the commit's type.
    """
    found = (commit for kind in _TELLING for commit in work if re.match(kind, commit.subject))
    lead = next(found, work[0])
    parts = {commit.sha: message.split(commit.message) for commit in work}
    texts = {
        sha: re.sub(_CHANGE_ID, "", stamps.without_findings("\n".join(part.text))).strip()
        for sha, part in parts.items()
    }
    if title:
        kind = re.match(_KIND, lead.subject)
        first = conventional_subject(kind[1] + kind[2] if kind else "feat", title)
    else:
        first = texts.pop(lead.sha)
    rest = (re.sub(_FOR_AUTOSQUASH, "", text) for text in texts.values())
    body = distinct(text.strip() if text[:1] == "\n" else f"* {text}" for text in rest if text)
    theirs = [line for part in parts.values() for line in _with_continuations(part.theirs)]
    # Gerrit refuses a commit that has two.
    change_ids = [line.strip() for each in work for line in re.findall(_CHANGE_ID, each.message)]
    kept = distinct([*(line for line in theirs if not re.match(_CHANGE_ID, line)), *change_ids[:1]])
    last = "\n".join([*kept, *(line for line in trailers if line not in kept)])
    return "\n\n".join(filter(None, [first, *body, *paragraphs, last])) + "\n"


def _with_continuations(lines: Sequence[str]) -> list[str]:
    return re.split(r"\n(?![ \t])", "\n".join(lines)) if lines else []


def co_authors(work: Sequence[Commit], authors: Sequence[str], author: str) -> Iterator[str]:
    """Yield a trailer for each of the commits' authors whom the new commit would not credit."""
    named = (re.findall(r"(?im)^Co-authored-by:(.*)", commit.message) for commit in work)
    credited = [author, *(name for names in named for name in names)]
    for name in authors:
        if not any(same_person(name, other) for other in credited):
            credited.append(name)
            yield f"Co-authored-by: {name}"
