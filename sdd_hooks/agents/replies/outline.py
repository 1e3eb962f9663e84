"""A reply as a tree of titles and what stands under them, with the verdicts that are its own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sdd_hooks.agents.replies.grades import PRAISE, split_grade
from sdd_hooks.agents.replies.lines import Line, pattern
from sdd_hooks.agents.replies.statements import Statement, read_label, read_statements
from sdd_hooks.model.review import TASK_STAGES

# The levels below those of headings. A node holds the ones after it whose level is higher.
_CAPTION, _BOLD, _LEAD_IN, _BLOCK, _DETAIL = range(7, 12)
_ASPECT = pattern(
    r"\b(?:(?:py)?test|check|verif|valida|criteri|lint|build|suite|run\b|output|ci\b|evidence"
    r"|securit|performance|doc|style|naming|coverage)|测试|验证|安全|性能|文档"
)
_TITLE = pattern(r"^(?:task|review)\b|(?:code|quality|final) review|任务|代码(?:审查|评审)")
_ROUND = pattern(r"re-?review(?! of)|\b(?:round|cycle) [2-9]|复(?:审|核|查)")


@dataclass(eq=False)
class Node:
    line: Line
    text: str = ""
    level: int = 0
    label: str = ""
    is_first: bool = False  # right under its title
    above: tuple["Node", ...] = ()  # the nodes that hold it, outermost first
    topic: str = ""  # the titles of its sections, if they are about less than the change or a stage
    stage: str = ""
    said: list[Statement] = field(default_factory=list)  # a part's only if it is a rejection
    children: list["Node"] = field(default_factory=list)

    @property
    def is_title(self) -> bool:
        return self.level < _BLOCK

    def below(self) -> Iterator["Node"]:
        for child in self.children:
            yield from (child, *child.below())


def read_outline(lines: list[Line]) -> Node:
    """Return the root of the reply, or of a re-review that passes after its last rejection."""
    whole, start, is_rejected = _outline(lines), None, False
    for node in whole.below():
        if any(each.outcome == "fail" for each in node.said):
            start, is_rejected = None, True
        elif is_rejected and not start and _is_round(node.line):
            start = next(number for number, line in enumerate(lines) if line is node.line)
    later = _outline(lines[start:] if start else [])
    is_lifted = any(s.is_firm and s.outcome == "pass" for e in later.below() for s in e.said)
    return later if is_lifted else whole


def _is_round(line: Line) -> bool:
    return bool(line.level and _ROUND.search(line.text) and not _ASPECT.search(line.text))


def _outline(lines: list[Line]) -> Node:
    last = root = Node(Line("blank"))
    gap: set[str] = set()  # the kinds of the lines since the last node
    closing = max((number for number, line in enumerate(lines) if line.level), default=0)
    is_alone = sum(line.is_prose for line in lines) == 1
    for number, line in enumerate(lines):
        if not line.is_prose:
            gap.add(line.kind)
            continue
        last, gap = _placed(line, last, gap, is_closing=number >= closing), set()
        last.above[-1].children.append(last)
        own = (s for s in last.said if s.outcome == "fail" or _is_own(last, s, is_alone))
        last.said = [each._replace(stage=each.stage or last.stage) for each in own]
        if last.label == "verdict" and last.topic:
            closing = len(lines)  # its sections have verdicts, so the last is a section's too
    return root


def _placed(line: Line, last: Node, gap: set[str], *, is_closing: bool) -> Node:
    """Return the line in its place. A verdict leaves the sections that it cannot be about."""
    text, label = line.text, read_label(line.text)[0]
    level = _level(line, label, last, gap)
    above = [each for each in (*last.above, last) if each.level < level]
    is_first = above[-1] is last and last.is_title and gap.isdisjoint(("quoted", "data"))
    said = read_statements(text, _question_answered(text, last) if is_first else "")
    is_verdict = label in ("verdict", "overall") or any(each.label != "part" for each in said)
    if label == "closing" or (label == "verdict" and "rule" in gap):
        above = above[:1]
    elif is_verdict and _stands_alone(line, is_first=is_first):
        above = _holders_of_a_verdict(above, said, is_closing=is_closing)
    is_topic = level < _BLOCK and label in ("", "part") and not is_verdict
    is_topic = is_topic and not _is_about_the_whole(line, level, last)
    topic = above[-1].topic + (f" {text[:200]}" if is_topic else "")
    stage = label if label in TASK_STAGES and level < _BLOCK else above[-1].stage
    return Node(line, text, level, label, is_first, tuple(above), topic, stage, said)


def _stands_alone(line: Line, *, is_first: bool) -> bool:
    """Tell whether it is neither part of a list nor the opening of a section."""
    return bool(line.level or not is_first) and line.kind != "item" and not line.nested


def _question_answered(text: str, title: Node) -> str:
    """Return the label of the title right above, if it leaves its answer to this line."""
    return "" if read_label(title.text)[1] or split_grade(text)[0] else title.label


def _holders_of_a_verdict(
    above: list[Node], said: list[Statement], *, is_closing: bool
) -> list[Node]:
    """Return the nodes above it, less those that hold it only for want of its own heading."""
    is_free = not _ASPECT.search(above[-1].topic) or any(s.sort == "approval" for s in said)
    held = 0 if is_closing and is_free else _CAPTION
    return [each for each in above if not each.topic or each.level < held]


def _is_about_the_whole(title: Line, level: int, last: Node) -> bool:
    is_top = level == 1 or (not last.level and _TITLE.search(title.text))
    return _is_round(title) or bool(is_top and not _ASPECT.match(title.text))


def _level(line: Line, label: str, last: Node, gap: set[str]) -> int:
    if line.level:
        return line.level
    grade, rest = split_grade(line.text)
    if line.nested and not last.is_title and grade not in ("critical", "important"):
        return _DETAIL
    if line.kind == "caption":
        if (grade and not rest) or PRAISE.match(line.text) or label not in ("", "part"):
            return _CAPTION
        return _LEAD_IN if line.text.endswith((":", "：")) else _BOLD
    is_new = gap or grade or re.match(r"[⚠❌✅\[]|Reasoning|`?[\w./-]++:\d", line.text)
    return _BLOCK if is_new or last.is_title or line.kind == "item" else _DETAIL


def _is_own(node: Node, said: Statement, is_alone: bool) -> bool:
    """Tell whether the words are the reply's, and not a section's, a checklist's or a test's."""
    holder = node.above[-1]
    if node.line.nested or said.label == "part" or (node.topic and not said.stage):
        return False
    if said.outcome != "pass":
        return node.level > 1  # a reply's title may have the word "verdict" in it
    if said.sort or is_alone or (node.is_first and holder.label in ("verdict", "closing")):
        return True
    if node.label not in ("", "part"):
        return node.label != "result"
    is_output = not holder.is_title and _ASPECT.search(holder.text) and holder.text[-1] not in ".。"
    return node.line.kind != "item" and not is_output
