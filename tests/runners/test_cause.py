"""The line that says why a run failed, in output captured from the real runners."""

import pytest

from harness import PROJECT
from sdd_hooks.runners.cause import missing_program, why_failed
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


MAKE_FAILED = "make: *** [Makefile:4: test] Error"


@pytest.mark.parametrize(
    ("command", "code", "before", "line", "after"),
    [
        ("poetry run suite", 1, "", "Command not found: suite", ""),
        ("pdm run suite", 1, "", "[PdmUsageError]: Command 'suite' is not found in your PATH.", ""),
        ("bun run suite", 1, "", 'error: Script not found "suite"', ""),
        ("uv run suite", 2, "", "error: Failed to spawn: suite", "  cause: No such file"),
        ("uv run suite", 2, "", "error: Failed to spawn: `suite`", "  cause: No such file"),
        (
            "uv run python -m pytest",
            1,
            "Installed 1 package",
            "python3: No module named pytest",
            "",
        ),
        ("npm test", 127, "> a@1.0.0 test\n> suite", "sh: 1: suite: not found", ""),
        ("pnpm -r run test", 1, "a test$ suite", "a test: sh: 1: suite: not found", "Failed"),
        ("pnpm exec suite", 1, "Error: ERR_PNPM", '\u00d7 Command "suite" not found', ""),
        ("yarn suite", 1, "yarn run v1.22.22", 'error Command "suite" not found.', "info Visit"),
        (
            "npx --no jest",
            1,
            "",
            'npx canceled due to missing packages and no YES option: ["jest@30"]',
            "",
        ),
        ("bundle exec rspec", 127, "", "bundler: command not found: rspec", "Install missing gem"),
        ("cargo nextest run", 101, "", "error: no such command: `nextest`", "help: view all"),
        ("make test", 2, "suite\nmake: suite: No such file or directory", f"{MAKE_FAILED} 127", ""),
        ("make test", 2, "poetry run suite", "Command not found: suite", f"{MAKE_FAILED} 1"),
        ("make test", 2, "", "/usr/bin/python3: No module named pytest", f"{MAKE_FAILED} 1"),
    ],
)
def test_a_missing_runner_under_each_wrapper(command, code, before, line, after):
    assert missing_program(command, code, f"{before}\n{line}\n{after}") == line


@pytest.mark.parametrize(
    "output",
    [
        "404 not found",
        "checking deploy\nCommand not found: deploy",
        "sh: 1: helper: not found\nexpected 1, got 2",
        "ModuleNotFoundError: No module named 'app'",
        f"/usr/bin/python3: No module named app\n{MAKE_FAILED} 1",
    ],
)
def test_a_failure_that_speaks_of_something_missing_is_a_failure(output):
    assert missing_program("poetry run suite", 1, output) == ""
