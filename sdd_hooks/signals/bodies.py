"""A file's tests: the lines of each, and its name."""

import re
from functools import cached_property

from sdd_hooks.model.file_kinds import TEST_NAME
from sdd_hooks.signals.source import Source, Spot, indent, pattern
from sdd_hooks.signals.wording import Wording

_ANNOTATION = r"\s*(?:@(?!test )[\w.:]+(?:\(.*(?<!\) \{)| :.*| \w+: .*)?|#?\[.*[](,])$"
_GOES_ON = r"\s*(?:[]){}]|end\b|rescue\b|ensure\b|where\b)"  # with what began at its own indent
# A condition, or a Python class that is neither named as a test nor extends one.
_HIDES = r"(?:if|unless|else|while)\b|[^\"'`]*&&|class (?!Test)\w+:"
_TITLE = r"""(?P<quote>["'`])(?P<title>(?:\\.|(?!(?P=quote)).)++)"""
_NAME = (
    r"\b(?:def|fn|fun|func|function|void|Task|let|Sub|NAME) +(?:\([^()]*\) *)?(?P<name>\w+)"
    rf"|TEST\w{{0,20}} *\((?P<macro>\w+, *\w+)|\b(?P<shell>test\w+) *\(\)|{_TITLE}"
)


class Test:
    """A block of lines, going by indent. A test is one, less the tests that are nested in it."""

    def __init__(self, source: Source, head: int) -> None:
        self.source, self.head, self.lines = source, head, list[int]()
        self.nested: list[Test] = []
        self.scope: tuple[str, ...] = ()  # the heads of the classes and groups around it

    @cached_property
    def name(self) -> str:
        head = self.source.spot(self.head).text
        rest = (self.source.spot(line).text for line in self.lines if line > self.head)
        if pattern(r"\.(?:each|for)\b").search(head):  # its title follows its table
            found = re.search(rf"[)`]\( ?{_TITLE}", " ".join([head, *rest]))
        else:
            found = pattern(_NAME).search(head + next(rest, "") if head.endswith("(") else head)
        return found[found.lastgroup] if found and found.lastgroup else head

    @cached_property
    def skips(self) -> list[Spot]:
        return list(filter(None, map(self.source.skip_at.get, self.lines)))

    @cached_property
    def assertions(self) -> list[Spot]:
        return [self.source.spot(line) for line in self.lines if self.source.asserts(line)]

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.source, self.lines, self.name)

    @property
    def hurdles(self) -> list[str]:
        """Return what, outside its own lines, may keep a runner from finding it."""
        name = self.source.path.rpartition("/")[2]
        around = [*filter(pattern(_HIDES).match, self.scope), *self.source.build_constraints]
        return around if re.fullmatch(TEST_NAME, name) else [*around, name]

    def keeps(self, old: "Test") -> bool:
        names = {each.name for each in old.nested}
        last = max((each.head for each in self.nested if each.name in names), default=0)
        return self.wording.keeps(old.wording, last)


def tests_of(source: Source) -> list[Test]:
    if not (marked := source.test_lines):
        return []
    found: dict[object, Test] = {}
    blocks: list[tuple[int, Test]] = [(-1, Test(source, 0))]
    tests = set[Test]()

    def close(depth: int) -> None:
        while blocks[-1][0] >= depth:
            if (block := blocks.pop()[1]) not in tests:
                blocks[-1][1].lines += block.lines
                blocks[-1][1].nested += block.nested
                continue
            blocks[-1][1].nested.append(block)
            block.scope = tuple(source.spot(each.head).text for _, each in blocks[1:])
            # In Python, a second test of the same name takes the place of the first.
            found[(block.scope, block.name) if source.language.is_indented else block] = block

    for number, code in enumerate(source.code_lines, 1):
        if number in source.in_strings or (code[:1] == "#" and code[1:2] != "["):  # or as `#if`
            blocks[-1][1].lines.append(number)
        elif code:
            close((depth := indent(code)) + 1)
            block = blocks[-1][1] if blocks[-1][0] == depth else None
            if not (block and pattern(_GOES_ON).match(code)):
                if block and pattern(_ANNOTATION).match(source.code_lines[block.head - 1]):
                    block.head = number
                else:
                    close(depth)
                    blocks.append((depth, block := Test(source, number)))
            block.lines.append(number)
            if number in marked:
                tests.add(block)
    close(0)
    return sorted(found.values(), key=lambda test: test.head)
