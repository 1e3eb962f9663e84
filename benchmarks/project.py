"""The made-up project in every repository, and its commits as `git fast-import` reads them."""

from collections.abc import Mapping

AUTHOR = "dev@example.com"
PLAN = "docs/plans/shop.md"
TEST = "python -m unittest discover tests"  # its trailer fits gitlint's 80 columns
LINT = "git diff --check"
SETTINGS = {
    ".sdd-hooks.toml": f'[checks]\ntest = "{TEST}"\nlint = "{LINT}"\n',
    ".gitignore": "__pycache__/\n",
}
FIRST_SECOND = 1_600_000_000


def module(name: str) -> str:
    return "\n\n".join(f"def {name}_{n}(price):\n    return price + {n}\n" for n in range(10))


def task_files(number: int) -> dict[str, str]:
    """Fifty to a folder, so that a longer history does not also mean much wider trees."""
    name, package = f"rule{number}", f"part{number // 50}"
    test = (
        "import unittest\n\n\nclass Rule(unittest.TestCase):\n    def test_source(self):\n"
        f"        with open('src/{package}/{name}.py') as file:\n"
        f"            self.assertIn('def {name}_0', file.read())\n"
    )
    folder = f"tests/{package}" if number >= 50 else "tests"
    return {f"src/{package}/{name}.py": module(name), f"{folder}/test_{name}.py": test}


def plan(tasks: int) -> str:
    sections = (
        f"### Task {number}: Price rule {number}\n\n**Files:**\n"
        + "".join(f"- Create: `{path}`\n" for path in task_files(number))
        + "\n- [ ] Write the failing test.\n- [ ] Make it pass.\n"
        for number in range(1, tasks + 1)
    )
    return "\n".join(["# Shop plan\n", *sections])


def message(number: int) -> str:
    return f"feat: add price rule {number}\n\nThe checkout needs it to total an order.\n"


def commit(
    branch: str, position: int, text: str, files: Mapping[str, str], parent: str = ""
) -> str:
    """All text is ASCII, so a length in characters is one in bytes."""
    return (
        f"commit refs/heads/{branch}\n"
        f"committer Dev <{AUTHOR}> {FIRST_SECOND + 60 * position} +0000\n"
        f"data {len(text)}\n{text}\n"
        + (f"from {parent}\n" if parent else "")
        + "".join(
            f"M 644 inline {path}\ndata {len(data)}\n{data}\n" for path, data in files.items()
        )
    )
