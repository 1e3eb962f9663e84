import pytest

from sdd_hooks.model.file_kinds import is_bookkeeping


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (".superpowers/sdd/progress.md", True),
        (".kiro/settings/mcp.json", True),
        ("specs/001-auth/contracts/api.yaml", True),
        ("notes/today.txt", True),
        ("specs/002-other/spec.md", False),
        ("specs/001-auth/check.py", False),
        (".specify/scripts/setup.sh", False),
        ("notes/package.json", False),
        ("vendor/.beads/issues.jsonl", False),
    ],
)
def test_bookkeeping_is_never_source(path, expected):
    assert is_bookkeeping(path, ["specs/001-auth/tasks.md"], ["notes/"]) == expected
