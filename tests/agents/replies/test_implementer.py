import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdd_hooks.agents.briefs.reply_form import STATUS_FORMAT
from sdd_hooks.agents.replies.implementer import WorkReply, read_status


@pytest.mark.parametrize(
    ("reply", "status", "detail"),
    [
        ("Added login.\n\nStatus: DONE", "DONE", "Added login."),
        (
            "- **Status:** DONE_WITH_CONCERNS\n- **Concerns:** slow\n- Tests: 3",
            "DONE_WITH_CONCERNS",
            "slow",
        ),
        ("__Status:__ DONE\nI left __init__ and **kwargs", "DONE", "I left __init__ and **kwargs"),
        ("Status: DONE\nConcerns: none", "DONE", "none"),
        ("Status: DONE\nConcerns:\n- slow", "DONE_WITH_CONCERNS", "slow"),
        ("\ufeff状态：needs context\r\n问题：哪个库？", "NEEDS_CONTEXT", "哪个库？"),
        ("## Status\n`BLOCKED`\n\nThere is no database.", "BLOCKED", "There is no database."),
        ("Status: DONE (not committed)", "DONE", "(not committed)"),
        ("Status: DONE (not tested)", "", ""),
        ("BLOCKED: no key", "BLOCKED", "no key"),
        ("Status: DONE\nStatus: BLOCKED", "", ""),
        ("**Status:** DONE | BLOCKED", "", ""),
        ("It prints:\n```\nStatus: DONE\n```", "", "It prints:"),
    ],
)
def test_status_and_detail(reply, status, detail):
    assert read_status(reply)[:2] == (status, detail)


def test_requests():
    reply = read_status(
        "Status: BLOCKED\nRevise-Plan: yes\n"
        "- **Scope-Request:** `src/my db.py` -- needs an index\n"
        "SCOPE: src/**/*.sql — migrations\n"
        "`Scope-Request: pkg/__init__.py -- export`\n"
        "Scope-Request: src/no-reason.py\n"
        "Scope: unchanged - nothing else was touched\n"
        "Commit: `feat: add login`\n"
    )
    assert reply.scope_requests == (
        ("src/my db.py", "needs an index"),
        ("src/**/*.sql", "migrations"),
        ("pkg/__init__.py", "export"),
    )
    assert (reply.revise_plan, reply.subject) == (True, "feat: add login")


def test_a_commit_that_was_made_is_no_subject():
    assert read_status("Status: DONE\nCommit: 3fa9c1d feat: x").subject == ""


def test_an_echo_says_nothing():
    assert read_status(STATUS_FORMAT)._replace(detail="") == WorkReply("")


PIECES = [*STATUS_FORMAT.split(), "\n", " ", "```", "**", "- ", "`", "DONE"]


@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_is_read(text):
    assert "\n" not in read_status(text).detail
