"""Which of a task's files `prove` takes out."""

from collections.abc import Collection

from sdd_hooks.rules.companions import is_test, is_test_code
from sdd_hooks.rules.file_kinds import SET_UP, is_source
from sdd_hooks.rules.signals.settings import is_only_settings


def is_put_back(path: str) -> bool:
    """Tell whether it is the task's work, and not something by which that work is tested."""
    is_ours = path in SET_UP or path.endswith(".gitattributes")
    return not (is_test_code(path) or is_only_settings(path) or is_ours)


def changes_code_and_tests(paths: Collection[str]) -> bool:
    has_tests = any(is_test(path) or (is_test_code(path) and is_source(path)) for path in paths)
    return has_tests and any(is_source(path) and is_put_back(path) for path in paths)
