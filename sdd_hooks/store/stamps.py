"""The `Sdd-` trailers: one table that says how each field of a stamp is written and read back."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from sdd_hooks.git.diffs import FINGERPRINT_VERSION
from sdd_hooks.model.evidence import Counts, Outcome, Trial
from sdd_hooks.model.history import Excuse, Maker, Mark, RemovedTask, Shipped, Stamp
from sdd_hooks.model.quick_typing import Any, NamedTuple
from sdd_hooks.model.review import (
    FINDING_ID,
    SEVERITIES,
    STAGES,
    UNVERIFIED,
    Dismissal,
    Finding,
    QuestionAnswer,
    Verdict,
    parse_finding,
)
from sdd_hooks.model.scope import Addition, Promise
from sdd_hooks.model.text import one_line
from sdd_hooks.store import trailers
from sdd_hooks.store.trailers import Trailer

_FINDINGS = re.compile(r"\n(?:(Spec|Quality|Final) review|Review) findings:\n((?:.+\n)*)")
_ITEM = rf"- (?:({FINDING_ID}) )?(?:({UNVERIFIED}|{'|'.join(SEVERITIES)})(?::|$))?(.*)"
_VERSION = re.compile(r"\nSdd-(?:Diff:|Excused: \S+) v(\d{1,6}):")
_REST = r" -- (.+)"
_PATH = r'("(?:[^"\\]|\\.)*"|[^"].*?)'
_FINGERPRINT = r"(v\d{1,6}:[0-9a-f]{64})"


class Syntax(NamedTuple):
    """One kind of value. `write` gives nothing for a value that belongs under another key."""

    form: str
    pattern: str = r"(.+)"
    read: Callable[[re.Match[str]], Any] = lambda found: found[1]
    write: Callable[[Any], str] = one_line


class Key(NamedTuple):
    field: str  # of Stamp, or one of _PROOFS
    syntax: Syntax
    repeats: bool = False
    follows: str = ""  # the key with whose lines its own alternate


def _read_path(text: str) -> str:
    if not text.startswith('"'):
        return text
    import json  # few paths are quoted, and a hook has no other use for it

    return str(json.loads(text))


def _quoted(path: str) -> str:
    import json

    return json.dumps(path)


def _write_path(path: str) -> str:
    plain = path == one_line(path) and not path.startswith('"') and " --" not in path
    return path if plain else _quoted(path)


def _word(passed: bool) -> str:
    return "pass" if passed else "fail"


def _outcome(*, is_test: bool) -> Syntax:
    def read(found: re.Match[str]) -> Outcome:
        counts = Counts(int(found[2]), int(found[3]), int(found[4])) if found[2] else None
        return Outcome(found[5], found[1] == "pass", is_test, counts)

    def write(run: Outcome) -> str:
        counts = " passed={} failed={} skipped={}".format(*run.counts) if run.counts else ""
        return f"{_word(run.passed)}{counts} -- {run.command}" if run.is_test == is_test else ""

    counted = r"(?: passed=(\d{1,12}) failed=(\d{1,12}) skipped=(\d{1,12}))?"
    form = "pass|fail [passed=N failed=N skipped=N] -- COMMAND"
    return Syntax(form, f"(pass|fail){counted}{_REST}", read, write)


def _verdict(stage: str) -> Syntax:
    return Syntax(
        "pass|fail -- REVIEWER",
        f"(pass|fail){_REST}",
        lambda found: Verdict(stage, found[1] == "pass", found[2]),
        lambda v: one_line(f"{_word(v.passed)} -- {v.reviewer}") if v.stage == stage else "",
    )


def _answer(*, by_agent: bool) -> Syntax:
    return Syntax(
        "TEXT",
        read=lambda found: QuestionAnswer(found[1], by_agent),
        write=lambda answer: one_line(answer.text) if answer.by_agent == by_agent else "",
    )


_TEXT, _REASON, _NAME, _HASH = map(Syntax, ("TEXT", "REASON", "NAME", "HASH"))
_A_PATH = Syntax("PATH", _PATH, lambda found: _read_path(found[1]), _write_path)
_DIFF = Syntax("v1:SHA256", _FINGERPRINT)
_BLOBS = Syntax("OLD..NEW ...", r"(none|(?:[0-9a-f]{4}\.\.[0-9a-f]{4} ?)+)")
_ADDITION = Syntax(
    "PATTERN -- REASON",
    _PATH + _REST,
    lambda found: Addition(_read_path(found[1]), found[2]),
    lambda added: f"{_write_path(added.path)} -- {one_line(added.reason)}",
)
_PROMISE = Syntax(
    "create|change|delete PATH",
    f"(create|change|delete) {_PATH}",
    lambda found: Promise(found[1], _read_path(found[2])),
    lambda promise: f"{promise.verb} {_write_path(promise.path)}",
)
_TRIAL = Syntax(
    "pass|fail -- TEXT",
    f"(pass|fail){_REST}",
    lambda found: Trial(found[1] == "pass", found[2]),
    lambda trial: one_line(f"{_word(trial.passed)} -- {trial.text}"),
)
_MARK = Syntax(
    "HASH TIME -- SUBJECT",
    r"([0-9a-f]+) (\d{1,20}) --(?: (.*))?",
    lambda found: Mark(found[1], int(found[2]), found[3] or ""),
    lambda mark: one_line("{} {} -- {}".format(*mark)),
)
_REMOVED = Syntax(
    "TASK -- TITLE",
    r"(\S+) --(?: (.*))?",
    lambda found: RemovedTask(found[1], found[2] or ""),
    lambda task: one_line("{} -- {}".format(*task)),
)
_SHIPPED = Syntax(
    "complete|skipped TASK KEY PLAN -- TITLE",
    r"(complete|skipped) (\S+) ([0-9a-f]+) " + _PATH + r" --(?: (.*))?",
    lambda found: Shipped(found[1], found[2], found[3], _read_path(found[4]), found[5] or ""),
    lambda task: " ".join([*task[:3], _quoted(task.plan), "--", one_line(task.title)]).strip(),
)
_MAKER = Syntax(
    "ROLE -- PROGRAM [MODEL]",
    rf"(\S+){_REST}",
    lambda found: Maker(found[1], found[2]),
    lambda maker: one_line("{} -- {}".format(*maker)),
)
_CYCLES = Syntax(
    "spec=N quality=N",
    r"spec=(\d{1,6}) quality=(\d{1,6})",
    lambda found: (int(found[1]), int(found[2])),
    lambda cycles: "spec={} quality={}".format(*cycles) if any(cycles) else "",
)
_EXCUSE = Syntax(
    "HASH v1:SHA256 -- REASON",
    f"([0-9a-f]+) {_FINGERPRINT}{_REST}",
    lambda found: Excuse(*found.groups()),
    lambda excuse: one_line("{} {} -- {}".format(*excuse)),
)
_DISMISSAL = Syntax(
    "ID NAME -- REASON",
    f"({FINDING_ID}) (.+?){_REST}",
    lambda found: Dismissal(*found.groups()),
    lambda dismissal: one_line("{} {} -- {}".format(*dismissal)),
)
_IDS = Syntax("ID ...", f"((?:{FINDING_ID} ?)+)", lambda found: tuple(found[1].split()), " ".join)
_STAGES = Syntax("STAGE ...", rf"((?:(?:{'|'.join(STAGES)}) ?)+)")

VERDICT_KEYS = {stage: f"Sdd-{stage.title()}-Review" for stage in STAGES}
# In the order of writing. No key is a prefix of another, since git matches keys by prefix.
KEYS = {
    "Sdd-Task": Key("task_id", Syntax("TASK")),
    "Sdd-Plan": Key("plan", _A_PATH),
    "Sdd-Title": Key("title", _TEXT),
    "Sdd-Key": Key("key", Syntax("HEX", r"([0-9a-f]+)")),
    "Sdd-Base": Key("base", _HASH),
    "Sdd-Onto": Key("onto", Syntax("BRANCH")),
    "Sdd-Head": Key("head", _HASH),
    "Sdd-Diff": Key("fingerprint", _DIFF),
    "Sdd-Blobs": Key("blobs", _BLOBS),
    "Sdd-Places": Key("places", Syntax("HEX ...", r"((?:[0-9a-f]+ ?)+)")),
    "Sdd-Branch-Diff": Key("branch_fingerprint", _DIFF),
    "Sdd-Branch-Blobs": Key("branch_blobs", _BLOBS),
    "Sdd-Implementer": Key("implementers", _NAME, repeats=True),
    "Sdd-Made-By": Key("makers", _MAKER, repeats=True),
    "Sdd-Scope": Key("scope", _A_PATH, repeats=True),
    "Sdd-Added-Scope": Key("additions", _ADDITION, repeats=True),
    "Sdd-Adopts": Key("adopts", _MARK, repeats=True),
    "Sdd-Undelivered": Key("undelivered", _PROMISE, repeats=True),
    "Sdd-Red": Key("red", _outcome(is_test=True), repeats=True),
    "Sdd-Without-Code": Key("trial", _TRIAL),
    "Sdd-Earlier-Run": Key("earlier", _outcome(is_test=True), repeats=True),
    "Sdd-Test": Key("outcomes", _outcome(is_test=True), repeats=True),
    "Sdd-Check": Key("outcomes", _outcome(is_test=False), repeats=True),
    "Sdd-No-Tests": Key("no_tests", _REASON),
    "Sdd-Known-Failure": Key("known_failure", _REASON),
    "Sdd-Left-Out": Key("left_out", _TEXT),
    "Sdd-Instead-Of": Key("instead_of", Syntax("COMMAND")),
    "Sdd-Notice": Key("notices", _TEXT, repeats=True),
    "Sdd-Wip": Key("wip", _REASON),
    "Sdd-No-Task": Key("no_task", _REASON),
    "Sdd-Question": Key("questions", _TEXT, repeats=True),
    "Sdd-Answer": Key("answers", _answer(by_agent=False), repeats=True, follows="Sdd-Question"),
    "Sdd-Agent-Answer": Key(
        "answers", _answer(by_agent=True), repeats=True, follows="Sdd-Question"
    ),
    "Sdd-Concern": Key("concerns", _TEXT, repeats=True),
    "Sdd-Removed": Key("removed", _REMOVED, repeats=True),
    "Sdd-Squash": Key("squash", _DIFF),
    "Sdd-Shipped": Key("shipped", _SHIPPED, repeats=True),
    "Sdd-Cycles": Key("cycles", _CYCLES),
    "Sdd-Skip": Key("skip", _REASON),
    "Sdd-Excused": Key("excused", _EXCUSE, repeats=True),
    "Sdd-Ruling": Key("rulings", _REASON, repeats=True),
    "Sdd-By": Key("by", _NAME, repeats=True, follows="Sdd-Ruling"),
    "Sdd-Fixed": Key("fixed", _IDS),
    "Sdd-Dismissed": Key("dismissed", _DISMISSAL, repeats=True),
    **{key: Key("verdicts", _verdict(stage), repeats=True) for stage, key in VERDICT_KEYS.items()},
    "Sdd-Witnessed": Key("is_witnessed", _STAGES),
    "Sdd-Forge": Key("is_from_forge", _STAGES),
}
_PROOFS = ("is_witnessed", "is_from_forge")  # of Verdict. Their trailers list the stages
CANONICAL = {key.lower(): key for key in KEYS}
_POSITIONS = {key: position for position, key in enumerate(KEYS)}
_TYPED = ("Sdd-Task", "Sdd-Wip", "Sdd-No-Task")
_DECISIONS = (
    *VERDICT_KEYS.values(),
    "Sdd-Cycles",
    "Sdd-Ruling",
    "Sdd-Skip",
    "Sdd-Excused",
    "Sdd-Dismissed",
)


def is_ours(key: str) -> bool:
    return key[:4].lower() == "sdd-"


def typing_faults(typed: Iterable[Trailer]) -> Iterator[str]:
    """Yield what is wrong with typed trailers. Those that we generate will be replaced."""
    for key, value in typed:
        if not (known := CANONICAL.get(key.lower())):
            yield f"{key} is not a trailer of sdd-hooks. A message may have {', '.join(_TYPED)}"
        elif known in _TYPED and not value:
            yield f"{known} needs a value: `{known}: {KEYS[known].syntax.form}`"


def inherited_decisions(typed: Iterable[Trailer]) -> list[str]:
    return [
        f"{key} can only be written by sdd-hooks, never typed or carried over by amending a "
        "record. Make a new commit instead"
        for key, _ in typed
        if CANONICAL.get(key.lower()) in _DECISIONS
    ]


def render(stamp: Stamp) -> list[str]:
    """Return the stamp's trailer lines."""
    lines = []
    proofs = {e: " ".join(v.stage for v in stamp.verdicts if getattr(v, e)) for e in _PROOFS}
    fields = stamp._asdict() | proofs
    for name, key in KEYS.items():
        if value := fields[key.field]:
            for number, text in enumerate(map(key.syntax.write, value if key.repeats else [value])):
                if text:
                    lines.append(((_POSITIONS[key.follows or name], number), f"{name}: {text}"))
    return [_written(line) for _, line in sorted(lines, key=lambda each: each[0])]


def _written(line: str) -> str:
    return trailers.fold(trailers.defused(line))


def paragraph(heading: str, items: Iterable[str]) -> str:
    """Return a list for a message's body, or nothing if it has no item."""
    lines = [_written(f"- {one_line(item)}") for item in items]
    return "\n".join([heading, *lines]) if lines else ""


def render_findings(verdicts: Iterable[Verdict]) -> list[str]:
    """Return the paragraphs of a body that hold these verdicts' findings."""
    return [
        paragraph(f"{verdict.stage.title()} review findings:", map(as_item, verdict.remarks))
        for verdict in verdicts
        if verdict.remarks
    ]


def as_item(finding: Finding) -> str:
    """Return the finding's line. After an id, `minor` goes without saying."""
    if not finding.known_as:
        return str(finding)
    return f"{finding.id} {str(finding).removeprefix('minor: ')}"


def shortened(finding: Finding) -> Finding:
    """Return the finding as one line of a message holds it, under the id that it had."""
    if "\n" not in _written(f"- {as_item(finding)}"):
        return finding
    named = finding._replace(known_as=finding.id)
    lead = "- " + as_item(named).removesuffix(finding.text)
    return named._replace(text=trailers.shortened(finding.text, lead))


def shortened_concern(text: str) -> str:
    return trailers.shortened(text, "Sdd-Concern: ")


def without_findings(text: str) -> str:
    return _FINDINGS.sub("", f"{text}\n").strip()


def read(message: str) -> Stamp:
    """Return whatever can be read. What cannot is listed in the stamp's `damage`."""
    message = trailers.join(message)
    stamp = read_trailers(trailers.parse(message))
    if not (stamp.verdicts and "eview findings:" in message):
        return stamp
    listed = {}
    for stage, text in _FINDINGS.findall(message):
        # Format 1 names no stage, and means the last verdict.
        listed[stage.lower() or stamp.verdicts[-1].stage] = text.replace("\n  ", " ").split("\n")
    verdicts = (_with_findings(each, listed.get(each.stage, ())) for each in stamp.verdicts)
    return stamp._replace(verdicts=tuple(verdicts))


def _with_findings(verdict: Verdict, lines: Iterable[str]) -> Verdict:
    fields: dict[str, Any] = {}
    for line in lines:
        if (item := _matcher(_ITEM)(trailers.as_typed(line))) and (item[1] or item[2]):
            found = parse_finding(f"minor: {item[3]}")
            found = found._replace(severity=item[2] or "minor", known_as=item[1] or "")
            field = "settled" if found.blocks and found.known_as else "findings"
            field = UNVERIFIED if found.severity == UNVERIFIED else field
            fields[field] = (*fields.get(field, ()), found)
    return verdict._replace(**fields) if fields else verdict


def read_trailers(pairs: Iterable[Trailer]) -> Stamp:
    fields: dict[str, Any] = {}
    damage = []
    for name, key, value in map(_read_trailer, pairs):
        if key is None:
            damage += value
        elif key.repeats:
            fields[key.field] = (*fields.get(key.field, ()), value)
        elif fields.setdefault(key.field, value) != value:
            damage.append(f"{name} is given twice")
    for proof in _PROOFS:
        if seen := fields.pop(proof, "").split():
            verdicts = fields.get("verdicts", ())
            fields["verdicts"] = tuple(v._replace(**{proof: v.stage in seen}) for v in verdicts)
    return Stamp(**fields, damage=tuple(damage))


@cache  # most lines of a stamp are those of the one before, and `verify` reads thousands
def _read_trailer(pair: Trailer) -> tuple[str, Key | None, Any]:
    """Return the trailer's name, key and value; or else no key, and what is wrong with it."""
    typed, text = pair
    if not (name := CANONICAL.get(typed.lower())):
        # A later release's only informs: one that must be understood comes with a new version.
        return typed, None, ()
    key = KEYS[name]
    if not (found := _matcher(key.syntax.pattern)(trailers.as_typed(text))):
        return name, None, (f"{name} must read `{key.syntax.form}`, not {text[:80]!r}",)
    try:
        return name, key, key.syntax.read(found)
    except ValueError:
        return name, None, (f"{name} has a quoted path that cannot be read",)


@cache
def _matcher(pattern: str) -> Callable[[str], re.Match[str] | None]:
    return re.compile(pattern).fullmatch


def newer_version(message: str) -> int | None:
    """Return the version of the message's fingerprints, if it is one that we cannot compute."""
    versions = map(int, _VERSION.findall(message))
    return next((version for version in versions if version > FINGERPRINT_VERSION), None)
