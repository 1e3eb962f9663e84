"""The `Sdd-` trailers: a stamp written as lines, and read back."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from sdd_hooks.model.evidence import Counts, Evidence, Outcome
from sdd_hooks.model.history import FORMAT_VERSION, Excuse, Mark, Stamp
from sdd_hooks.model.review import SEVERITIES, STAGES, Finding, Question, Verdict, parse_finding
from sdd_hooks.model.scope import Addition
from sdd_hooks.model.text import one_line
from sdd_hooks.store import trailers
from sdd_hooks.store.trailers import Trailer

_VERSION = re.compile(r"\nSdd-(?:Diff:|Excused: \S+) v(\d{1,6}):")
_REST = r" -- (.+)"
_PATH = r'("(?:[^"\\]|\\.)*"|[^"].*?)'
_OUTCOME = r"(pass|fail)(?: passed=(\d{1,12}) failed=(\d{1,12}) skipped=(\d{1,12}))?" + _REST
_OUTCOME_FORM = "pass|fail [passed=N failed=N skipped=N] -- COMMAND"
_VERDICT = ("pass|fail -- REVIEWER", r"(pass|fail)" + _REST)

# Each key, with the form of its value and the pattern that reads it. None is a prefix of another.
KEYS = {
    "Sdd-Task": ("TASK", r"(.+)"),
    "Sdd-Plan": ("PATH", _PATH),
    "Sdd-Title": ("TEXT", r"(.+)"),
    "Sdd-Key": ("HEX", r"([0-9a-f]+)"),
    "Sdd-Base": ("HASH", r"(.+)"),
    "Sdd-Head": ("HASH", r"(.+)"),
    "Sdd-Diff": ("v1:SHA256", r"(v\d{1,6}:[0-9a-f]{64})"),
    "Sdd-Branch-Diff": ("v1:SHA256", r"(v\d{1,6}:[0-9a-f]{64})"),
    "Sdd-Implementer": ("NAME", r"(.+)"),
    "Sdd-Scope": ("PATTERN", _PATH),
    "Sdd-Added-Scope": ("PATTERN -- REASON", _PATH + _REST),
    "Sdd-Adopts": ("HASH TIME -- SUBJECT", r"([0-9a-f]+) (\d{1,20}) --(?: (.*))?"),
    "Sdd-Red": (_OUTCOME_FORM, _OUTCOME),
    "Sdd-Test": (_OUTCOME_FORM, _OUTCOME),
    "Sdd-Check": ("pass|fail -- COMMAND", _OUTCOME),
    "Sdd-No-Tests": ("REASON", r"(.+)"),
    "Sdd-Known-Failure": ("REASON", r"(.+)"),
    "Sdd-Wip": ("REASON", r"(.+)"),
    "Sdd-No-Task": ("REASON", r"(.+)"),
    "Sdd-Question": ("TEXT", r"(.+)"),
    "Sdd-Answer": ("TEXT", r"(.+)"),
    "Sdd-Concern": ("TEXT", r"(.+)"),
    "Sdd-Cycles": ("spec=N quality=N", r"spec=(\d{1,6}) quality=(\d{1,6})"),
    "Sdd-Ruling": ("REASON", r"(.+)"),
    "Sdd-Skip": ("REASON", r"(.+)"),
    "Sdd-Excused": ("HASH v1:SHA256 -- REASON", r"([0-9a-f]+) (v\d{1,6}:[0-9a-f]{64})" + _REST),
    "Sdd-By": ("NAME", r"(.+)"),
    "Sdd-Spec-Review": _VERDICT,
    "Sdd-Quality-Review": _VERDICT,
    "Sdd-Final-Review": _VERDICT,
}
CANONICAL = {key.lower(): key for key in KEYS}
VERDICT_KEYS = {stage: f"Sdd-{stage.title()}-Review" for stage in STAGES}
_TYPED = ("Sdd-Task", "Sdd-Wip", "Sdd-No-Task")
_DECISIONS = (*VERDICT_KEYS.values(), "Sdd-Cycles", "Sdd-Ruling", "Sdd-Skip", "Sdd-Excused")
FINDINGS_HEADING = "Review findings:"

# The keys that occur once and hold one word or phrase, with the field that each fills.
_SINGLE = {
    "Sdd-Task": "task_id",
    "Sdd-Title": "title",
    "Sdd-Key": "key",
    "Sdd-Base": "base",
    "Sdd-Head": "head",
    "Sdd-Diff": "fingerprint",
    "Sdd-Branch-Diff": "branch_fingerprint",
    "Sdd-Wip": "wip",
    "Sdd-No-Task": "no_task",
    "Sdd-Skip": "skip",
    "Sdd-By": "by",
}


def is_ours(key: str) -> bool:
    return key[:4].lower() == "sdd-"


def typing_faults(typed: Iterable[Trailer]) -> Iterator[str]:
    """Keys that we generate are passed over, since they will be replaced."""
    for key, value in typed:
        if not (known := CANONICAL.get(key.lower())):
            yield f"{key} is not a trailer of sdd-hooks. A message may have {', '.join(_TYPED)}"
        elif known in _TYPED and not value:
            yield f"{known} needs a value: `{known}: {KEYS[known][0]}`"


def inherited_decisions(typed: Iterable[Trailer]) -> list[str]:
    return [
        f"{key} can only be written by sdd-hooks, never typed or carried over by amending a "
        "record. Make a new commit instead"
        for key, _ in typed
        if CANONICAL.get(key.lower()) in _DECISIONS
    ]


def render(stamp: Stamp) -> list[str]:
    """The trailer lines, in the order of KEYS."""
    order = list(KEYS)
    pairs = sorted(
        _pairs(stamp), key=lambda pair: order.index(pair[0].replace("Answer", "Question"))
    )
    return [f"{key}: {value}" for key, value in pairs if value]


def _pairs(stamp: Stamp) -> Iterator[Trailer]:
    evidence = stamp.evidence
    prose = [
        *((key, getattr(stamp, field)) for key, field in _SINGLE.items()),
        *(("Sdd-Implementer", name) for name in stamp.implementers),
        *(("Sdd-Adopts", f"{each.sha} {each.time} -- {each.subject}") for each in stamp.adopts),
        ("Sdd-No-Tests", evidence.no_tests),
        ("Sdd-Known-Failure", evidence.excuse),
        *(("Sdd-Concern", concern) for concern in stamp.concerns),
        *(("Sdd-Ruling", reason) for reason in stamp.rulings),
        *(("Sdd-Excused", "{} {} -- {}".format(*excuse)) for excuse in stamp.excused),
        *((VERDICT_KEYS[v.stage], f"{_word(v.passed)} -- {v.reviewer}") for v in stamp.verdicts),
    ]
    for question in stamp.questions:
        prose += [("Sdd-Question", question.text), ("Sdd-Answer", question.answer)]
    yield from ((key, one_line(text)) for key, text in prose)
    yield "Sdd-Plan", _write_path(stamp.plan)
    yield from (("Sdd-Scope", _write_path(pattern)) for pattern in stamp.scope)
    for path, reason in stamp.additions:
        yield "Sdd-Added-Scope", f"{_write_path(path)} -- {one_line(reason)}"
    yield from (("Sdd-Red", _write_outcome(outcome)) for outcome in evidence.red)
    for outcome in evidence.outcomes:
        yield "Sdd-Test" if outcome.is_test else "Sdd-Check", _write_outcome(outcome)
    if any(stamp.cycles):
        yield "Sdd-Cycles", "spec={} quality={}".format(*stamp.cycles)


def _word(passed: bool) -> str:
    return "pass" if passed else "fail"


def _write_path(path: str) -> str:
    plain = path == one_line(path) and not path.startswith('"') and " --" not in path
    return path if plain else json.dumps(path)


def _write_outcome(outcome: Outcome) -> str:
    counts = " passed={} failed={} skipped={}".format(*outcome.counts) if outcome.counts else ""
    return f"{_word(outcome.passed)}{counts} -- {outcome.command}"


def render_findings(findings: Iterable[Finding]) -> str:
    """The paragraph of a record's body that holds its findings."""
    lines = [f"- {one_line(str(finding))}" for finding in findings]
    return "\n".join([FINDINGS_HEADING, *lines]) if lines else ""


def read(message: str) -> Stamp:
    """Whatever can be read. What cannot is listed in the stamp's `damage`."""
    return read_trailers(trailers.parse(message), message)


def read_trailers(pairs: Iterable[Trailer], message: str = "") -> Stamp:
    values, damage = _match_values(pairs)

    def texts(key: str) -> tuple[str, ...]:
        return tuple([match[1] for match in values[key]]) if key in values else ()

    def single(key: str) -> str:
        if not (found := values.get(key)):
            return ""
        if len(found) > 1 and len(set(texts(key))) > 1:
            damage.append(f"{key} is given twice")
        return found[0][1]

    def path(text: str) -> str:
        try:
            return str(json.loads(text)) if text.startswith('"') else text
        except ValueError:
            damage.append(f"the quoted path {text} cannot be read")
            return text

    def outcomes(key: str) -> tuple[Outcome, ...]:
        return tuple(
            Outcome(m[5], m[1] == "pass", key != "Sdd-Check", _read_counts(m))
            for m in values.get(key, ())
        )

    cycles = values.get("Sdd-Cycles")
    fields = {field: single(key) for key, field in _SINGLE.items() if key in values}
    return Stamp(
        plan=path(single("Sdd-Plan")),
        implementers=texts("Sdd-Implementer"),
        scope=tuple(map(path, texts("Sdd-Scope"))),
        additions=tuple(Addition(path(m[1]), m[2]) for m in values.get("Sdd-Added-Scope", ())),
        adopts=tuple(Mark(m[1], int(m[2]), m[3] or "") for m in values.get("Sdd-Adopts", ())),
        evidence=Evidence(
            outcomes("Sdd-Test") + outcomes("Sdd-Check"),
            single("Sdd-No-Tests"),
            single("Sdd-Known-Failure"),
            outcomes("Sdd-Red"),
        ),
        questions=tuple(map(Question, texts("Sdd-Question"), texts("Sdd-Answer"))),
        concerns=texts("Sdd-Concern"),
        cycles=(int(cycles[0][1]), int(cycles[0][2])) if cycles else (0, 0),
        rulings=texts("Sdd-Ruling"),
        excused=tuple(Excuse(*match.groups()) for match in values.get("Sdd-Excused", ())),
        verdicts=_read_verdicts(values, message),
        damage=tuple(damage),
        **fields,
    )


def _match_values(pairs: Iterable[Trailer]) -> tuple[dict[str, list[re.Match[str]]], list[str]]:
    values: dict[str, list[re.Match[str]]] = {}
    damage = []
    for typed, value in pairs:
        if key := CANONICAL.get(typed.lower()):
            if match := _reader(key)(value):
                values.setdefault(key, []).append(match)
            else:
                damage.append(f"{key} must read `{KEYS[key][0]}`, not {value[:80]!r}")
        elif is_ours(typed):
            damage.append(f"{typed} is not a trailer that sdd-hooks knows")
    return values, damage


@cache
def _reader(key: str) -> Callable[[str], re.Match[str] | None]:
    return re.compile(KEYS[key][1]).fullmatch


def _read_counts(match: re.Match[str]) -> Counts | None:
    return Counts(int(match[2]), int(match[3]), int(match[4])) if match[2] else None


def _read_verdicts(values: dict[str, list[re.Match[str]]], message: str) -> tuple[Verdict, ...]:
    verdicts = [
        Verdict(stage, match[1] == "pass", match[2])
        for stage, key in VERDICT_KEYS.items()
        for match in values.get(key, ())
    ]
    if verdicts and (heading := f"\n{FINDINGS_HEADING}\n") in message:
        lines = message.rpartition(heading)[2].partition("\n\n")[0].split("\n")
        items = (line[2:] for line in lines if line[2:].startswith(SEVERITIES))
        verdicts[-1] = verdicts[-1]._replace(findings=tuple(map(parse_finding, items)))
    return tuple(verdicts)


def newer_version(message: str) -> int | None:
    """The format of these trailers, if it is one that we cannot read."""
    versions = map(int, _VERSION.findall(message))
    return next((version for version in versions if version > FORMAT_VERSION), None)
