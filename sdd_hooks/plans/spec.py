"""The spec and the design of a plan: where they are, what a task cites, and the files they give."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping

from sdd_hooks.model.patterns import is_absolute, is_glob, matches
from sdd_hooks.model.plan import Plan, PlanTask
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.task import distinct
from sdd_hooks.plans.document import Document, Heading, parse_document, passage_of
from sdd_hooks.plans.files import mentioned_paths
from sdd_hooks.plans.tasks import CHECKBOX
from sdd_hooks.plans.words import UNCHANGED, evident_path

_BESIDE = {
    "spec-kit": ("spec.md", "plan.md"),
    "kiro": ("requirements.md", "bugfix.md", "design.md"),
    "openspec": ("specs/**/spec.md", "proposal.md", "design.md"),
    "task-master": ("../docs/*prd*.md", "../docs/*prd*.txt", "../docs/PRD.md", "../docs/PRD.txt"),
}
_SPEC_WORD = r"(?:spec(?:ification)?|design|requirements|prd|设计|設計|规格|需求|仕様)"
_LINK_LINE = re.compile(
    rf"(?i)[\W_]*(?:\w+ )?{_SPEC_WORD}[\w ]{{0,12}}[*_]*[:：]|.*\[[^\]]*{_SPEC_WORD}[^\]]*\]\("
)
_PAGE = re.compile(r"[^\s`*()\[\]<>\"'@:：，、（]+\.(?:md|markdown|rst|adoc|txt)\b")

_ID = r"[A-Z][A-Z\d]{0,9}(?:-[A-Z]{1,9})?-\d{1,4}(?:\.\d+)?[a-z]?"
_IDS = re.compile(rf"(?<![\w-])({_ID})(?: ?(?:[–~]|\.\.+|to|through) ?({_ID}))?\b", re.ASCII)
_STORY = re.compile(r"\b(?:US-?|User Story )(\d{1,3})\b")
_REQUIREMENT = r"(?:requirements?|要件|需求)"
_NUMBERS = re.compile(rf"(?i)(?<![a-z]){_REQUIREMENT}[*_]*[:： ][*_ ]*(\d[^_\n]*)")
_NUMBER = re.compile(
    r"(?:^|[,;，；、]|and) ?(\d{1,3}(?:\.\d{1,3})?)(?: ?[-–] ?(\d{1,3}(?:\.\d{1,3})?))?"
)
_SECTION = re.compile(rf"(?i)(?:§ ?|{_SPEC_WORD} section )(\d+(?:\.\d+)*)")
_LEAD = r"[\s#|*_`+\[-]*(?:[ xX]\] [*_`]*)?"  # of a heading, an item or a table's row
_MOST_IN_A_RANGE = 50
_LEFT_ALONE = re.compile(f"(?i){UNCHANGED}|無変更")
_TREE_LINE = re.compile(r"([\s│├└─|`+\\-]*)([\w.@\[(][^\s#←]*)(?:\s|$)")
_FILE_COMMENT = re.compile(r"\s*(?://|#|--|/\*|<!--) *(?:File: *)?(\S+)")


class Requirement(NamedTuple):
    name: str  # as the task cites it
    path: str
    text: str


def spec_places(plan: Plan) -> tuple[str, ...]:
    """Return the paths and globs at which the plan's spec, requirements or design would be."""
    folder, name = posixpath.split(plan.path)
    places = [posixpath.join(folder, each) for each in _customary(plan, name)]
    for line in filter(_LINK_LINE.match, passage_of(plan.context).prose):
        for page in _PAGE.findall(line):  # a link is from the plan's folder, or from the root
            places += (page.lstrip("/"), posixpath.join(folder, page))
    places = [posixpath.normpath(place) for place in places]
    outside = ("/", "../", ".git/", "~")
    return distinct(p for p in places if p != plan.path and not p.startswith(outside))


def spec_paths(plan: Plan, files: Iterable[str]) -> list[str]:
    """Return those of the files that are in such a place."""
    pages = [path for path in files if path.endswith((".md", ".markdown", ".rst", ".adoc", ".txt"))]
    found = (path for place in spec_places(plan) for path in pages if matches(place, path))
    return list(distinct(found))


def _customary(plan: Plan, name: str) -> Iterable[str]:
    """Return where the format keeps its spec, from the plan's folder."""
    if plan.format == "gsd":
        up = "../" * plan.path.rpartition(".planning/")[2].count("/")
        return f"{up}REQUIREMENTS.md", "*SPEC.md", "*CONTEXT.md"
    if name.lower() == "tasks.md" and plan.format not in _BESIDE:
        return "spec.md", "requirements.md", "design.md"
    topic = re.sub(r"(?:[-_.](?:implementation|plan))*\.\w+$", "", name)
    return _BESIDE.get(plan.format, (f"{topic}-design.md", f"../specs/{topic}-design.md"))


def cited_requirements(plan: Plan, task: PlanTask, texts: Mapping[str, str]) -> list[Requirement]:
    """Return what the task cites, each from the first document that has it. `texts` go by path."""
    prose = "\n".join(passage_of(task.text).prose)
    found: dict[str, Requirement] = {}
    for path, text in texts.items():
        for name, passage in _cited(parse_document(text), prose, plan.requirements):
            if passage:
                found.setdefault(name, Requirement(name, path, passage))
    return list(found.values())


def _cited(spec: Document, task: str, shared: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each name that the task cites, with its text if this document has it."""
    for name in distinct([*_spread(_IDS.findall(task)), *shared]):
        yield name, _defined(spec, rf"{_LEAD}{re.escape(name)}(?![\w-]|\.\d)")
    for number in _STORY.findall(task):
        yield f"US{number}", _defined(spec, rf"(?i)[#*]+ ?(?:User Story |US){number}\b")
    for listed in _NUMBERS.findall(task):
        for number in _spread(_NUMBER.findall(listed)):
            yield f"Requirement {number}", _numbered(spec, number)
    for number in _SECTION.findall(task):
        yield f"§{number}", _defined(spec, rf"#+ §?{re.escape(number)}(?!\.?\d)")
    for heading in spec.headings:  # OpenSpec's have names, and no numbers
        kind, _, name = heading.text.partition(": ")
        if kind == "Requirement" and name.casefold() in task.casefold():
            yield name, _section(spec, heading)


def _spread(ranges: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Yield each name, and those between the two ends of a range: `FR-001` to `FR-003`."""
    for first, last in ranges:
        yield first
        stem = first.rstrip("0123456789")
        start, end = first.removeprefix(stem), last.removeprefix(stem)
        if start.isdigit() and end.isdigit():
            between = range(int(start) + 1, int(end))[:_MOST_IN_A_RANGE]
            yield from (f"{stem}{number:0{len(start)}}" for number in between)
        if last:
            yield last


def _numbered(spec: Document, number: str) -> str:
    """Return Kiro's requirement 1, or its criterion 1.2: item 2 in the section of the first."""
    whole, _, part = number.partition(".")
    if part and (own := _defined(spec, rf"{_LEAD}{re.escape(number)}(?!\.?\d)")):
        return own
    title = re.compile(rf"(?i)(?:{_REQUIREMENT} ?{whole}(?!\.?\d)|{whole}\. )")
    heading = next((each for each in spec.headings if title.match(each.text)), None)
    section = _section(spec, heading) if heading else ""
    if not (heading and part):
        return section
    criterion = _defined(parse_document(section), rf"{part}[.)] ")
    return criterion and f"{heading.text}\n{criterion}"


def _defined(spec: Document, start: str) -> str:
    """Return the section, item or line that starts like this. A table's row is the last choice."""
    prose, pattern = spec.body.prose, re.compile(start)
    lines = [number for number, line in enumerate(prose) if pattern.match(line)]
    if heading := next((each for each in spec.headings if each.start in lines), None):
        return _section(spec, heading)
    if not lines:
        return ""
    line = min(lines, key=lambda number: prose[number].lstrip().startswith("|"))
    end = next((item.end for item in spec.items if item.start == line), line + 1)
    while end < len(prose) and prose[end - 1] and re.match(r"\s*[^\W\d]", prose[end]):
        end += 1  # the rest of its paragraph
    text = spec.body.cut(line, end).text.strip()
    box = CHECKBOX.match(text)  # whether it is ticked is no part of it
    return text[box.start(2) :] if box else text


def _section(spec: Document, heading: Heading) -> str:
    later = (h.start for h in spec.headings if h.start > heading.start and h.level <= heading.level)
    return spec.body.cut(heading.start, next(later, len(spec.body.lines))).text


def files_in(text: str) -> list[str]:
    """Return single files only: a design names folders to say where things are."""
    body = parse_document(text).body
    pairs = [pair for pair in zip(*body, strict=True) if not _LEFT_ALONE.search(pair[0])]
    code = [line for line, prose in pairs if not prose]
    paths = [*mentioned_paths(prose for _, prose in pairs), *_in_trees(code), *_in_comments(code)]
    # A design also names the files that hold secrets, and those are not for committing.
    files = (path for path in paths if re.fullmatch(r"(?!\.env$).*\..+", posixpath.basename(path)))
    return list(dict.fromkeys(p for p in files if not (is_glob(p) or is_absolute(p))))


def _in_trees(lines: Iterable[str]) -> Iterator[str]:
    """Yield the files of a drawn or indented tree, each under the folders above it."""
    folders: list[tuple[int, str]] = []
    for line in lines:
        if line.lstrip().startswith(("```", "~~~")):
            folders.clear()
        elif entry := _TREE_LINE.match(line):
            depth, name = len(entry[1]), entry[2]
            while folders and folders[-1][0] >= depth:
                folders.pop()
            if name.endswith("/"):
                folders.append((depth, name))
            elif path := evident_path(name, quoted=False):
                yield posixpath.normpath("".join(folder for _, folder in folders) + path)


def _in_comments(lines: Iterable[str]) -> Iterator[str]:
    """Yield the paths that head pieces of code, as in `// src/cart.ts`."""
    words = (comment[1] for comment in map(_FILE_COMMENT.match, lines) if comment)
    return filter(None, (evident_path(word, quoted=False) for word in words))
