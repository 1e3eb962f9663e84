"""`plan check`: advice on the plans that can be read, and a refusal for each that cannot."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator

from sdd_hooks.git import worktree
from sdd_hooks.model.errors import Refusal
from sdd_hooks.model.file_kinds import is_test
from sdd_hooks.model.patterns import above, canonical, is_glob
from sdd_hooks.model.plan import CHECKLISTS, Advice, Plan, PlanTask
from sdd_hooks.model.quick_typing import NamedTuple
from sdd_hooks.model.text import one_line, plural, shown
from sdd_hooks.plans.reader import NoTasksError, UnreadablePlanError, read_plan
from sdd_hooks.scope.admission import spelled_out
from sdd_hooks.scope.subprojects import Layout
from sdd_hooks.state.history.plan_files import is_note

MAX_FILES, MAX_STEPS, MAX_LINES = 12, 20, 600
MAX_BOXES_LISTED = 10
_TESTING = re.compile(
    r"(?i)(?<![a-z])(?:(?:py|vi|unit|c|next)?test|jest|rspec|phpunit|mocha|verif|validat|assert"
    r"|expected\W{0,2}:|run\W{0,2}:|acceptance)|测试|測試|验证|驗證|预期|テスト|検証"
)


class Checked(NamedTuple):
    plan: Plan
    advice: list[Advice]

    def lines(self) -> Iterator[str]:
        path = shown(self.plan.path)
        for item in self.advice:
            yield f"{path}:{item.line}: advice[{item.rule}]: {one_line(item.message)}"
        verdict = f"{plural(len(self.advice), 'piece')} of advice" if self.advice else "no advice"
        yield f"{path}: {plural(len(self.plan.tasks), 'task')} ({self.plan.format}), {verdict}"


def check(
    paths: Iterable[str], read: Callable[[str], Plan] = read_plan, *, pass_over_notes: bool
) -> tuple[list[Checked], list[Refusal]]:
    plans, refusals = [], []
    for path in paths:
        try:
            plans.append(read(path))
        except UnreadablePlanError as error:
            if not (pass_over_notes and _is_note(path, error)):
                refusals.append(bad_plan(error))
    return advised(plans), refusals


def advised(plans: list[Plan]) -> list[Checked]:
    existing = [*worktree.tracked_paths(), *worktree.untracked_paths()] if plans else []
    return [Checked(plan, advise(plan, [*existing, *_ignored(plan)])) for plan in plans]


def bad_plan(error: UnreadablePlanError) -> Refusal:
    return error.refusals[0]._replace(rule="bad-plan")


def _ignored(plan: Plan) -> list[str]:
    """Return the files, such as `.env`, that exist though git does not list them."""
    return [path for task in plan.tasks for path in task.modified if os.path.lexists(path)]


def _is_note(path: str, error: UnreadablePlanError) -> bool:
    return isinstance(error, NoTasksError) and is_note(path, error.title)


def advise(plan: Plan, existing: Collection[str]) -> list[Advice]:
    advice = [
        *_unscoped(plan),
        *_untested(plan),
        *_repeated(plan),
        *_missing(plan, Layout(existing)),
        *_clashing(plan),
        *_oversized(plan),
        *_open_boxes(plan),
        *_open_fences(plan),
    ]
    return sorted(advice, key=lambda item: item.line)


def _advice(rule: str, task: PlanTask, message: str, about: str = "") -> Advice:
    """Return advice on the line of the task that holds `about`, or else on its first."""
    offset = task.text.count("\n", 0, max(0, task.text.find(about, 0, 20_000)))
    return Advice(rule, task.line + offset, task.task_id, f"{task.task_id} {message}")


def _unscoped(plan: Plan) -> Iterator[Advice]:
    for task in plan.tasks:
        if not task.files:
            has_paths = task.mentioned or task.staged
            scope = "the paths in its text" if has_paths else "empty until it states its files"
            yield _advice("no-files", task, f"declares no files, so its scope is {scope}")


def _untested(plan: Plan) -> Iterator[Advice]:
    untested = [
        task
        for task in plan.tasks
        if not _TESTING.search(task.text) and not any(map(is_test, task.files))
    ]
    # A checklist keeps its tests in tasks of their own.
    if plan.format not in CHECKLISTS or len(untested) == len(plan.tasks):
        for task in untested:
            yield _advice("no-test", task, "names no test and no way to verify it")


def _repeated(plan: Plan) -> Iterator[Advice]:
    firsts: dict[str, PlanTask] = {}
    for task in plan.tasks:
        if (first := firsts.setdefault(task.label.casefold(), task)) is not task:
            message = f"repeats the label {task.label} of line {first.line}"
            yield _advice("repeated-label", task, message)


def _missing(plan: Plan, layout: Layout) -> Iterator[Advice]:
    earlier: set[str] = set()
    for task in plan.tasks:
        modified = set(task.modified).difference(task.created)
        earlier.update(
            canonical(spelling)
            for path in task.files
            if path not in modified
            for spelling in spelled_out(path)
        )
        moved = layout.elsewhere(task.files, ()) if task.modified else []
        found_elsewhere = {place.rpartition("/")[2] for place in moved if layout.has(place)}
        for path in () if task.ticked else task.modified:
            if path.rpartition("/")[2] not in found_elsewhere and not any(
                is_glob(place) or layout.has(place) or earlier & {*above(f"{canonical(place)}/")}
                for place in spelled_out(path)
            ):
                message = f"modifies {path}, which neither exists nor is created by an earlier task"
                yield _advice("missing-file", task, message, path)


def _clashing(plan: Plan) -> Iterator[Advice]:
    firsts: dict[tuple[int, str], PlanTask] = {}
    for task in plan.tasks:
        for path in task.files if task.parallel_group else ():
            first = firsts.setdefault((task.parallel_group, canonical(path)), task)
            if first is not task:
                message = f"and {first.task_id} are marked parallel, but both change {path}"
                yield _advice("parallel-conflict", task, message)


def _oversized(plan: Plan) -> Iterator[Advice]:
    for task in plan.tasks:
        steps = re.findall(r"(?m)^[ \t]*(?:[-*+] \[.\]|\*\*Step \d)", task.text)
        sizes = (
            (len(task.files), MAX_FILES, "files"),
            (len(steps), MAX_STEPS, "steps"),
            (task.text.count("\n") + 1, MAX_LINES, "lines"),
        )
        if excess := [f"{size} {unit}" for size, limit, unit in sizes if size > limit]:
            message = f"is too big for a few minutes' work ({', '.join(excess)}): split it"
            yield _advice("too-big", task, message)


def _open_boxes(plan: Plan) -> Iterator[Advice]:
    for box in plan.loose_boxes[:MAX_BOXES_LISTED]:
        message = f"this open box belongs to no open task, so no task will do it: {box.text}"
        yield Advice("open-box", box.line, "", message)
    if rest := plan.loose_boxes[MAX_BOXES_LISTED:]:
        message = f"open boxes that belong to no open task: {len(rest)} more, from this line on"
        yield Advice("open-box", rest[0].line, "", message)


def _open_fences(plan: Plan) -> Iterator[Advice]:
    for line, text, is_read in plan.doubts[:MAX_BOXES_LISTED]:
        outcome = "was taken to end before this" if is_read else "hides this, so it is no task"
        message = f"a code fence above seems not to be closed, and {outcome}: {text[:200]}"
        yield Advice("open-fence", line, "", message)
