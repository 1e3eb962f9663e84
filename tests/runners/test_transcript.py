"""A fixture's name gives its counts: `fail.2-1-0.txt` has 2 passed, 1 failed and 0 skipped."""

from pathlib import Path

import pytest

from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners.parsers import total
from sdd_hooks.runners.reports import read_report
from sdd_hooks.runners.transcript import Transcript

FIXTURES = Path(__file__).parents[1] / "fixtures" / "runners"
OUTPUTS = sorted(FIXTURES.glob("*/*/*.txt"))


def short_name(path):
    return str(path.relative_to(FIXTURES))


def expected(path):
    counts = path.name.split(".")[-2]
    return None if counts == "none" else Counts(*map(int, counts.split("-")))


def read(output, *, chunk=1 << 16, succeeded=True):
    """By default, as if a wrapper had swallowed the exit code."""
    transcript = Transcript()
    for start in range(0, len(output), chunk):
        transcript.feed(output[start : start + chunk])
    return transcript.finish().result(succeeded=succeeded)


@pytest.mark.parametrize("path", OUTPUTS, ids=short_name)
def test_counts(path):
    output = path.read_bytes()
    assert read(output) == expected(path)
    assert read(output, chunk=7) == expected(path)
    assert read(output.replace(b"\n", b"\r\n")) == expected(path)
    assert read(output.rstrip()) == expected(path)


@pytest.mark.parametrize("label", [b"packages/web test: ", b"@app/web:test: ", b"web-1  | "])
def test_counts_behind_a_label(label):
    for path in OUTPUTS:
        if path.parent.name not in ("workspace", "labels"):
            lines = path.read_bytes().splitlines(keepends=True)
            assert read(b"".join(label + line for line in lines)) == expected(path), path


def test_passing_suites_add_up_in_any_order():
    passing = [path for path in OUTPUTS if expected(path) and not expected(path).failed]
    for order in (passing, passing[::-1], passing[::2] + passing[1::2]):
        assert read(b"\n".join(map(Path.read_bytes, order))) == total(*map(expected, order))


def test_no_neighbour_hides_a_failure():
    failing = [path for path in OUTPUTS if expected(path) and expected(path).failed]
    neighbours = [
        captured(name)
        for name in (
            "pytest/very-quiet",
            "pytest/quiet",
            "pytest/pass",
            "nextest/pass",
            "bats/pass",
            "ctest/pass",
            "playwright/pass",
        )
    ]
    for path in failing:
        for other in neighbours:
            assert read(b"\n".join([other, path.read_bytes(), other])).failed, path


def captured(name):
    return next(FIXTURES.glob(f"captured/{name}.*")).read_bytes()


def test_nothing_that_ctest_quotes_is_counted():
    before, retry, after = captured("ctest/flaky").rpartition(b"    Start 8: flaky")
    for path in OUTPUTS:
        if path.parent.name != "ctest":
            assert read(before + path.read_bytes() + b"\n" + retry + after) == Counts(2), path


@pytest.mark.parametrize(
    "name", ["playwright/pass", "deno/pass", "ctest/make", "minitest/pass", "mix/pass"]
)
def test_the_last_lines_are_enough(name):
    lines = captured(name).splitlines(keepends=True)
    assert read(b"".join(lines[-7:])) == read(b"".join(lines))


def test_a_playwright_run_that_breaks_off_fails():
    output = captured("playwright/pass")
    assert read(output.partition(b"  1 skipped")[0]) == Counts(failed=1)


def test_a_count_of_skips_alone_is_no_test_run():
    assert read(b"Formatting:\n  2 skipped\n") is None


def test_a_failed_build_alone_is_no_test_run():
    output = (FIXTURES / "captured/dotnet/build-error.0-1-0.txt").read_bytes()
    assert read(output, succeeded=False) is None


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*/*/*.xml")), ids=short_name)
def test_reports(path):
    assert read_report(str(path)) == expected(path)
