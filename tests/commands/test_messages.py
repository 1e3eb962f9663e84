"""Rewritten commits keep what they carried, and nobody's words in them act on a forge."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moves import approve, conclude
from sdd_hooks.store import trailers

pytest_plugins = ["stages"]

ORDERS = (
    *("fixes #12", "closes o/r#12", "Resolves GH-12", "closes !12", "Closes APP-12", "@ana"),
    *("fixes https://example.com/o/r/issues/12", "[skip ci]", "[CI SKIP]", "[no ci]"),
    *("[actions skip]", "skip-checks: true", "***NO_CI***"),
)


@given(st.lists(st.sampled_from([*ORDERS, *"\\#@[1 a-", "skip-", "checks", "GH-"])).map("".join))
def test_defused_words_read_back_as_typed(text):
    assert trailers.as_typed(trailers.defused(text)) == text


def test_an_address_and_an_index_are_left_alone():
    assert trailers.defused("ana@example.com rows[0] C# fixes task-1").count("\\") == 0


@pytest.mark.parametrize("how", ["--merge --no-fold", "--merge", "--squash"])
def test_no_words_of_a_reviewer_or_an_agent_act_on_a_forge(unreviewed, how):
    repo, words = unreviewed, ", ".join(ORDERS)
    repo.sdd("report --from -", stdin="Status: DONE\nConcerns: fixes #12 [skip ci]").ok()
    repo.sdd("ask", words).ok()
    repo.sdd("answer", words).ok()
    flags = (word for each in ORDERS for word in ("--finding", f"minor: it {each}"))
    repo.sdd("review both --pass --as ana", *flags).ok()
    conclude(repo)
    summary = repo.sdd("summary --json").json
    assert [each["text"] for each in summary["findings"]] == [f"it {each}" for each in ORDERS]
    assert summary["decided"][-1]["text"] == f"Q: {words} A: {words}"
    repo.sdd(f"finish {how}").ok()
    log = " ".join(repo.git("log", "--format=%B").split())
    assert "fixes #\\12" in log and not [each for each in ORDERS if each in log]


@pytest.mark.parametrize("how", ["--merge", "--squash"])
def test_what_the_commits_carried_is_kept(repo, how):
    repo.sdd("start 1").ok()
    messages = (
        "test: begin\n\nChange-Id: I1",
        "feat(api)!: drop it\n\nBREAKING CHANGE: old() is gone\nfor good\n\nChange-Id: I2",
        "fixup! test: begin\n\nCloses #41\n\nCo-authored-by: Cat <cat@example.com>",
    )
    for number, (text, name) in enumerate(zip(messages, ("Bo", "Al", "Dev"), strict=True)):
        repo.write({"src/login.py": f"x = {number}\n"})
        repo.test().ok()
        repo.git("add", "src")
        repo.commit(text, f"--author={name} <{name.lower()}@example.com>").ok()
        repo.git("notes", "--ref=tools/ai", "add", "-m", f"note {number}")
    approve(repo)
    repo.git("notes", "add", "-m", "on a record")
    conclude(repo)
    repo.sdd(f"finish {how}").ok()
    shown = ("log", "-1", "--grep=BREAKING", "--notes=*", "--format=%s%n%an <%ae>%n%b%N")
    text = repo.git(*shown)
    assert text.startswith("feat!: auth plan\n" if how == "--squash" else "feat(api)!: drop it\n")
    assert re.findall("Change-Id: .*", text) == ["Change-Id: I1"]
    for name in ("Bo", "Al", "Dev", "Cat"):
        assert text.count(f"{name} <") == 1
    for words in ("\nBREAKING CHANGE: old()", "Closes #41", "note 0", "note 2", "on a record"):
        assert words in text
