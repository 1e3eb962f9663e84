import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdd_hooks.model.patterns import PathList, matches


@pytest.mark.parametrize(
    ("pattern", "covered", "not_covered"),
    [
        ("a.py", "a.py", "src/a.py"),
        ("src", "src/deep/a.py", "src2/a.py"),
        ("./src/", "src/a.py", "lib/src/a.py"),
        ("*.md", "README.md", "docs/a.md"),
        ("src/*", "src/deep/a.py", "src"),
        ("src/**", "src/deep/a.py", "lib/a.py"),
        ("src/**/*.py", "src/a.py", "src/a.pyc"),
        ("src/*/", "src/deep/a.py", "src/a.py"),
        ("**/test_*.py", "a/b/test_c.py", "a/b/c_test.py"),
        ("src/a?.py", "src/a1.py", "src/a/.py"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("app/(shop)/[...slug]/*.tsx", "app/(shop)/[...slug]/page.tsx", "app/shop/x/page.tsx"),
        ("v[12]/*.sql", "v2/a.sql", "v3/a.sql"),
        ("!a*b", "!a-b", "a-b"),
        ("a[*", "a[b", "ab"),
        ("src/*a*", "src/\nan\udcff", "src/b"),
    ],
)
def test_patterns_are_anchored_at_the_root(pattern, covered, not_covered):
    assert matches(pattern, covered)
    assert not matches(pattern, not_covered)


def test_a_dot_is_everything_and_the_empty_pattern_nothing():
    assert matches(".", "a/b.py")
    assert not matches("", "a/b.py")


@pytest.mark.parametrize("pattern", ["café/é.py", "café", "café/é*.py"])
@pytest.mark.parametrize(("written", "stored"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_match_however_they_are_encoded(pattern, written, stored):
    spell = unicodedata.normalize
    assert matches(spell(written, pattern), spell(stored, "café/é.py"))


@given(st.text("ab*?[]!-\\/^:", min_size=1), st.text("ab/[]"))
def test_any_pattern_gives_an_answer_and_covers_its_own_spelling(pattern, path):
    assert matches(pattern, path) in (True, False)
    assert matches(pattern, pattern)


def test_a_path_list_reads_as_gitignore_does(blank):
    lines = "*.pyc build/ /top.md docs/plans/ **/target/debug/ .*.sw[op]"
    paths = "a.pyc x/a.pyc a.pyx build build/a x/build/a top.md x/top.md docs/plans/a/b.md"
    paths += " x/docs/plans/a.md target/debug/a x/target/debug/a target/a .a.swp a.swp"
    blank.write({".gitignore": lines.replace(" ", "\n")})
    ignored = blank.git("check-ignore", *paths.split()).split()
    assert [path for path in paths.split() if path in PathList(lines)] == ignored
