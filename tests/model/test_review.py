import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sdd_hooks.model.review import SEVERITIES, Finding, parse_finding

PIECES = ["minor", "Critical", ":", "：", " ", "\n", "a.py", "src/", "12", "-", "word", "٣"]


@pytest.mark.parametrize(
    ("typed", "finding"),
    [
        ("minor: src/a.py:12: magic number", Finding("minor", "magic number", "src/a.py", 12)),
        ("CRITICAL： a.py: leaks", Finding("critical", "leaks", "a.py")),
        ("Makefile:3-9: two\nlines", Finding("important", "two lines", "Makefile", 3)),
        ("Note: minor things", Finding("important", "Note: minor things")),
    ],
)
def test_a_typed_finding(typed, finding):
    assert parse_finding(typed) == finding


@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
@example("minor:")
@example("mınor: x")
def test_a_finding_reads_back_as_it_was_written(typed):
    finding = parse_finding(typed)
    assert finding.severity in SEVERITIES
    assert parse_finding(str(finding)) == finding
