"""The line that says why a run failed, in output captured from the real runners."""

import pytest

from harness import PROJECT
from sdd_hooks.runners.cause import why_failed
from sdd_hooks.runners.transcript import Transcript


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("pytest/fail-colour", "assert 1 == 2"),
        ("pytest/collection-error", "ModuleNotFoundError: No module named 'missing'"),
        ("unittest/py313-import-error", "ModuleNotFoundError: No module named 'missing'"),
        ("jest/load-error", "Cannot find module 'missing' from 'b.test.js'"),
        ("mocha/load-error", "Error: Cannot find module 'missing'"),
        ("node/load-error", "SyntaxError: Unexpected identifier 'error'"),
        ("vitest/fail-colour", "Error: no"),
        ("deno/fail", "Error: off by one"),
        ("go/build-error", "d/d_test.go:2:9: undefined: missing"),
        ("go/fail", "a_test.go:4: no"),
        ("cargo/build-error", "error[E0425]: cannot find function `missing` in this scope"),
        ("nextest/fail-colour", "assertion `left == right` failed"),
        ("maven/fail-colour", "java.lang.AssertionError: expected null, but was:<1>"),
        ("maven/build-error", "/app/src/test/java/C.java:[1,12] <identifier> expected"),
        ("rspec/load-error", "LoadError: cannot load such file -- missing"),
        ("minitest/load-error", "cannot load such file -- missing (LoadError)"),
        ("mix/fail", "Assertion with == failed"),
        ("phpunit/fail-colour", "Failed asserting that 2 is identical to 1."),
        ("bats/fail", "not ok 4 bad"),
    ],
)
def test_the_cause_in_real_output(name, line):
    (path,) = (PROJECT / "tests/fixtures/runners/captured").glob(f"{name}.*")
    transcript = Transcript()
    transcript.feed(path.read_bytes())
    assert why_failed(transcript.tail) == line


def test_output_with_no_telling_line_gives_its_last():
    assert [why_failed("one\ntwo\n\n"), why_failed("")] == ["two", "it printed nothing"]


def test_a_red_runs_cause_reaches_the_reviewer_without_secrets(repo):
    repo.sdd("start 1").ok()
    repo.write({"checks/test_login.py": "import os\nraise KeyError(os.environ['API_TOKEN'])\n"})
    repo.sdd(
        "run --red -- python -S -m unittest discover -s checks", API_TOKEN="hunter2hunter2"
    ).ok()
    repo.work({"checks/test_login.py": "", "src/login.py": ""})
    assert "that failure was: KeyError: 'REDACTED'" in repo.sdd("brief spec").ok().out
