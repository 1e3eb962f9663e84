"""Reading a plan of any supported format."""

import re

from sdd_hooks.model import steps
from sdd_hooks.model.errors import CannotRunError, UsageError
from sdd_hooks.model.plan import Plan
from sdd_hooks.model.step import sdd
from sdd_hooks.model.text import shown

MAX_PLAN_BYTES = 10 * 2**20
MAX_PLAN_LINES = 500_000

# A design or a report has phases and numbered steps too, and they are not its tasks.
_NO_PLAN = (
    r"(?i)(?:(?<![a-z])(?:design|spec|research|report|review|summary|analysis|notes|readme)"
    r"|设计|設計|报告|总结)\.\w+$"
)
_A_TASK = """\
    ### Task 1: Add login
    **Files:**
    - Create: `src/login.py`"""


class UnreadablePlanError(CannotRunError):
    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"{shown(path)} {cause}", sdd("plan", "check", *steps.from_root([path])))


class NoTasksError(UnreadablePlanError):
    """The file was read, and is no plan."""

    def __init__(self, path: str, title: str) -> None:
        super().__init__(
            path,
            f"has no tasks. Outside code fences, a task looks like this:\n{_A_TASK}\n"
            "  or like `- [ ] T001 Add login in src/login.py`, `- [ ] 1.1 Add login` or `<task>`",
        )
        self.title = title


def read_plan(path: str) -> Plan:
    return parse_plan(path, read_text(path))


def read_text(path: str) -> str:
    """Return the text of a plan's file."""
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_PLAN_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError) as error:
        raise UsageError(f"there is no plan file {shown(path)}", sdd("plan", "check")) from error
    except OSError as error:
        raise UnreadablePlanError(path, f"cannot be read: {error.strerror}") from error
    if len(content) > MAX_PLAN_BYTES:
        raise UnreadablePlanError(path, f"is over the limit of {MAX_PLAN_BYTES >> 20} MB: split it")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UnreadablePlanError(path, f"is not UTF-8 (line {line}): save it as UTF-8") from error


def parse_plan(path: str, text: str) -> Plan:
    """Read a plan in the format that its content has. Its name decides only between two."""
    if "\0" in text:
        raise UnreadablePlanError(path, "holds NUL bytes, as UTF-16 does: save it as UTF-8")
    if max(text.count("\n"), text.count("\r")) > MAX_PLAN_LINES:
        raise UnreadablePlanError(path, f"is over the limit of {MAX_PLAN_LINES:,} lines: split it")
    # Compiling the readers' expressions takes time that a hook seldom needs to spend.
    from sdd_hooks.plans import checklists, gsd, headings, records
    from sdd_hooks.plans.document import parse_document

    if path.lower().rpartition("/")[2] == "tasks.md":
        readers = [
            checklists.read,
            headings.read,
            headings.read_loosely,
            checklists.read_unlabelled,
        ]
    else:
        readers = [headings.read, records.read_cursor, checklists.read, headings.read_loosely]
    if not re.search(_NO_PLAN, path):
        readers.append(headings.read_plain)
    try:
        if path.lower().endswith(".json"):
            plan, title = records.read_task_master(path, text), ""
        else:
            document = parse_document(text)
            plan = next(filter(None, (read(path, document) for read in (gsd.read, *readers))), None)
            title = document.headings[0].text if document.headings else ""
    except records.BadDataError as error:
        raise UnreadablePlanError(path, str(error)) from error
    if not plan:
        raise NoTasksError(path, title)
    return plan
