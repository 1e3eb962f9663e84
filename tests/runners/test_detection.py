import pytest

from sdd_hooks.runners.detection import propose

CASE = "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n"


@pytest.mark.parametrize(
    "files",
    [
        {"app.py": "", "tests/test_app.py": "import app\ndef test(): pass\n"},
        {"tests/__init__.py": "BASE = 1\n", "tests/test_app.py": f"from . import BASE\n{CASE}"},
    ],
    ids=["pytest on code that is not installed", "unittest with relative imports"],
)
def test_the_detected_command_passes(blank, monkeypatch, files):
    blank.write(files)
    monkeypatch.chdir(blank.path)
    blank.sh(propose()["test"], PYTEST_DISABLE_PLUGIN_AUTOLOAD="1").ok()


def test_the_projects_environment_need_not_be_active(blank, monkeypatch):
    blank.write({"pytest.ini": "", ".venv/bin/pytest": ""})
    monkeypatch.chdir(blank.path)
    assert propose()["test"] == ".venv/bin/pytest -q"
    monkeypatch.setenv("PATH", str(blank.path / ".venv/bin"))
    assert propose()["test"] == "pytest -q"
