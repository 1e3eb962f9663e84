"""Imports of files that git ignores, in a real repository."""

import json
import shlex
import sys

import pytest

ASK = """
import json
from sdd_hooks.git import diffs
from sdd_hooks.git.commits import tree_of
from sdd_hooks.git.entry import enter
from sdd_hooks.model.diff import Diff, Edit, Stretch
from sdd_hooks.model.task import Task
from sdd_hooks.state.ignored_imports import ignored_imports
enter()
trees = tree_of("HEAD~"), tree_of("HEAD")
edits = [Edit(*each, Stretch("", *trees)) for each in diffs.changes([trees])[trees].items()]
print(json.dumps(ignored_imports(Task("", "", "", "", diff=Diff(tuple(edits))))))
"""


@pytest.fixture
def found(blank, tmp_path):
    def ask(before, after):
        for files in (before | {".gitignore": "lib/\nnode_modules/\nvenv/\n"}, after):
            blank.write(files)
            blank.sh("git add -A && git commit -qm work").ok()
        blank.write({"src/loose.py": ""})
        trace = tmp_path / "trace"
        output = blank.sh(shlex.join([sys.executable, "-c", ASK]), GIT_TRACE=str(trace)).ok().out
        return json.loads(output), "ls-files" in trace.read_text()

    return ask


def test_an_ignored_module_is_named_with_its_importer(found):
    hidden = {"src/lib/money.py": "src/a.py", "web/lib/cart/index.ts": "web/b.ts"}
    code = {
        "src/a.py": "from src.lib.money import X\nimport loose",
        "web/b.ts": "import './lib/cart'",
    }
    assert found({}, dict.fromkeys([*hidden, "src/lib/unused.py"], "") | code) == (hidden, True)


def test_old_imports_dependencies_and_tracked_files_cost_no_question_to_git(found):
    before = {
        "a.py": "import lib.old\n",
        "lib/old.py": "",
        "node_modules/x/index.js": "",
        "c.py": "",
    }
    after = {"a.py": "import lib.old\nimport c, missing\n", "b.js": "require('./node_modules/x')"}
    assert found(before, after) == ({}, False)
