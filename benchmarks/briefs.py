"""The nine briefs of a plan of two tasks, with a rejection and its fix; and a long branch's page.

Run by itself, it prints the briefs' size for the sdd-hooks that is first on PATH.
"""

import shlex
import shutil
import tempfile
from pathlib import Path

from measure import Job, call

RELEASED_BYTES = 157_623  # what this prints for af08f3e
FIELDS = 24  # of each task: that makes a diff of 26 KB
CONTEXT = """\
# Import Implementation Plan

**Goal:** read suppliers' price lists, and refuse bad rows with a message that names the cell.

**Architecture:** one module for each kind of record, with one plain function for each field. No
function reads a file or prints. Errors are `ValueError`s, which the caller collects by row.

**Constraints:** standard library only. Keep the order of the columns. Blank cells are `None`.

"""
TASK = """\
### Task {number}: Read {noun} records

**Files:**
- Create: `src/{noun}.py`
- Test: `tests/test_{noun}.py`

- [ ] Write the tests first: one for each field, with a good value, a blank and a bad one.
- [ ] Write one reader for each field below. It strips the cell, and checks the range.
{fields}
- [ ] Run the whole suite, and commit.

"""
READER = '''\
def read_{noun}_{n}(cell: str) -> int | None:
    """Return field {n} of a {noun} record, or None for a blank cell."""
    if not (text := cell.strip()):
        return None
    if not text.isdigit() or int(text) > {n}00:
        raise ValueError(f"{noun} field {n} must be at most {n}00, not {{text!r}}")
    return int(text)


'''
TEST = """\
def test_{noun}_{n}():
    assert {noun}.read_{noun}_{n}(" 7 ") == 7
    assert {noun}.read_{noun}_{n}("") is None
    with pytest.raises(ValueError, match="field {n}"):
        {noun}.read_{noun}_{n}("{n}01")


"""
WHY = "A supplier's list with such a cell is refused with a message that does not say which row. "
_BEGIN = (
    "git init -q -b main",
    "git add -A",
    "git commit -qm begin",
    "git switch -qc feature",
    "sdd-hooks install --native",
)


def _each(text: str, noun: str) -> str:
    return "".join(text.format(noun=noun, n=n) for n in range(1, FIELDS + 1))


def sizes(folder: Path) -> tuple[int, int]:
    """Return the bytes of all the briefs, and of the branch's diff."""
    shutil.rmtree(folder, ignore_errors=True)
    for name in ("docs/plans", "src", "tests"):
        (folder / name).mkdir(parents=True)
    nouns, briefs = ("price", "stock"), []

    def run(*lines: str) -> None:
        for line in lines:
            call(folder, line)

    def brief(role: str) -> None:
        briefs.append(call(folder, f"sdd-hooks brief {role}"))

    def review(stage: str, verdict: str, *findings: str) -> None:
        brief(stage)
        flags = shlex.join(word for each in findings for word in ("--finding", each + WHY * 3))
        run(f"sdd-hooks review {stage} --{verdict} --as {stage}-reviewer {flags}")

    fields = "  - Field {n}: a whole number from 0 to {n}00.\n"
    tasks = (
        TASK.format(number=number, noun=noun, fields=_each(fields, noun))
        for number, noun in enumerate(nouns, 1)
    )
    (folder / "docs/plans/import.md").write_text(CONTEXT + "".join(tasks))
    (folder / ".sdd-hooks.toml").write_text('[checks]\ntest = "echo 1 passed in 0.01s"\n')
    run(*_BEGIN)
    for number, noun in enumerate(nouns, 1):
        run(f"sdd-hooks start {number}")
        brief("implementer")
        (source := folder / f"src/{noun}.py").write_text(_each(READER, noun))
        (folder / f"tests/test_{noun}.py").write_text(_each(TEST, noun))
        run("git add -A", f"git commit -qm 'feat: read {noun} records'")
        review("spec", "pass", f"minor: src/{noun}.py:6: The message has no row. ")
        if number == 2:
            review("quality", "fail", f"important: src/{noun}.py:5: `isdigit` takes powers. ")
            brief("fixer")
            source.write_text(source.read_text().replace("isdigit", "isdecimal", 3))
            run("git commit -qam 'fix: refuse powers'")
        review("quality", "pass", f"minor: tests/test_{noun}.py:1: No test has a sign. ")
    brief("final")
    return len("".join(briefs).encode()), len(call(folder, "git diff main").encode())


def long_branch(folder: Path, tasks: int, lines_each: int) -> Job:
    """Return the job that makes the page of a branch with this many reviewed tasks."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "docs/plans").mkdir(parents=True)
    plan = (f"### Task {n}: Part {n}\n\n- Create: `part{n}.py`\n\n" for n in range(1, tasks + 1))
    (folder / "docs/plans/parts.md").write_text("".join(plan))
    (folder / ".sdd-hooks.toml").write_text('[checks]\ntest = "echo 1 passed in 0.01s"\n')
    for line in _BEGIN:
        call(folder, line)
    for n in range(1, tasks + 1):
        call(folder, f"sdd-hooks start {n}")
        code = "".join(READER.format(noun=f"part{n}", n=k) for k in range(lines_each))
        (folder / f"part{n}.py").write_text("".join(code.splitlines(keepends=True)[:lines_each]))
        finding = f"--finding 'minor: part{n}.py:6: no row'"
        for line in ("git add -A", "git commit -qm 'feat: a part'"):
            call(folder, line)
        call(folder, f"sdd-hooks review both --pass --as reviewer {finding}")
    line = "sdd-hooks summary --format html"
    return Job(line, folder, lambda done: done.out.count("class=add") == tasks * lines_each)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print("{:,} bytes of briefs for {:,} of diff".format(*sizes(Path(scratch) / "briefs")))
