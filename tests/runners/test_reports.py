import io
import os
import shutil
from pathlib import Path

import pytest

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.process import execute

GRADLE = Path(__file__).parents[1] / "fixtures/runners/captured/gradle"
PASSING = "<testsuite><testcase/><testcase><skipped/></testcase></testsuite>"
FAILING = "<testsuite><testcase><failure/><error/></testcase></testsuite>"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "app [1]").mkdir()
    return tmp_path / "app [1]"


@pytest.fixture
def counts(project):
    def run(line, *junit):
        return execute(
            ["sh", "-c", line],
            cwd=str(project),
            env=os.environ,
            timeout=None,
            echo=io.BytesIO(),
            junit=[str(project / name) for name in junit],
        ).counts

    return run


def leave(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    os.utime(path, (1, 1))


def writes(path, text=PASSING):
    return f"mkdir -p $(dirname {path}); echo '{text}' >{path}"


@pytest.mark.parametrize("junit", [["out"], ["out/**/*.xml"], ["out/a/new.xml", "out"]])
def test_only_what_this_run_wrote_counts_and_only_once(project, counts, junit):
    leave(project / "out/stale.xml", FAILING)
    leave(project / "out/a/new.xml", PASSING)
    line = f"{writes('out/a/new.xml')}; {writes('out/c.xml', '<coverage/>')}; echo 9 passed in 0.1s"
    assert counts(line, *junit) == Counts(1, 0, 1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("true", "left by an earlier run"),
        ("rm r.xml", "nothing is there"),
        (": >r.xml", "no element found"),
        (writes("r.xml", "<testsuite><testcase>"), "no element found: line 2"),
        (writes("r.xml", "<coverage/>"), "no <testsuite>"),
        (writes("r.xml", '<!DOCTYPE a [<!ENTITY b "c">]><testsuite>&b;</testsuite>'), "entity"),
    ],
)
def test_an_unusable_report(project, counts, line, cause):
    leave(project / "r.xml", PASSING)
    with pytest.raises(CannotRunError, match=rf"r\.xml.*{cause}"):
        counts(line, "r.xml")
    leave(project / "r.xml", PASSING)
    assert counts(f"{line}; exit 1", "r.xml") is None


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        ("<testsuites/>", Counts()),
        (FAILING, Counts(0, 1, 0)),
        (f'<testsuites tests="2"><testsuite>{PASSING}</testsuite></testsuites>', Counts(1, 0, 1)),
        ('<testsuite tests="5" failures="1" errors="1" skipped="1"/>', Counts(2, 2, 1)),
        ('<testsuite tests="1" errors="1"><testcase/></testsuite>', Counts(1, 1, 0)),
        ("<testsuite><testcase><flakyFailure/></testcase></testsuite>", Counts(1, 0, 0)),
        ("\ufeff" + PASSING, Counts(1, 0, 1)),
    ],
)
def test_dialects(counts, xml, expected):
    assert counts(writes("r.xml", xml), "r.xml") == expected


def test_a_passing_report_hides_no_failure_in_the_output(counts):
    assert counts(f"{writes('r.xml')}; echo 1 failed in 0.1s", "r.xml") == Counts(1, 1, 1)


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ("up-to-date", Counts(3, 0, 1)),
        ("from-cache", Counts(3, 0, 1)),
        ("one-module", Counts(1, 0, 0)),
        ("no-source", Counts()),
        ("assemble", None),
        ("pass", None),  # the tasks ran, so reports from before are not theirs
        ("fail", Counts(0, 1, 0)),
        ("build-error", Counts(0, 1, 0)),
    ],
)
def test_gradle_says_which_old_reports_still_hold(project, counts, log, expected):
    for report in GRADLE.glob("*.xml"):
        module = report.name.partition(".")[0]
        leave(project / module / "build/test-results/test/TEST-A.xml", report.read_text())
    leave(project / "examples/app/build/test-results/test/TEST-A.xml", FAILING)
    leave(project / "app/build/test-results/slowTest/TEST-A.xml", FAILING)
    shutil.copy(GRADLE / f"{log}.log", project / "log")
    assert counts("cat log") == expected


@pytest.mark.parametrize(
    ("folder", "line", "expected"),
    [
        ("api/build/test-results/test", "echo '> Task :api:test'", Counts(1, 0, 1)),
        ("build/test-results/test", ": ./gradlew -q test", Counts(1, 0, 1)),
        ("target/surefire-reports", ": mvn -q test", Counts(1, 0, 1)),
        (
            "target/surefire-reports",
            ": mvn; echo Tests run: 2, Failures: 0, Errors: 0, Skipped: 1",
            Counts(1, 0, 1),
        ),
    ],
)
def test_fresh_reports_are_found(project, counts, folder, line, expected):
    leave(project / folder / "TEST-Old.xml", FAILING)
    # File times come from a clock that can be a tick behind.
    assert counts(f"sleep 0.03; {writes(f'{folder}/TEST-A.xml')}; {line}") == expected
