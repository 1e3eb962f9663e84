"""The agent programs' JSON, as the real ones printed it."""

import json

import pytest

from driving import RECORDINGS
from sdd_hooks.agents.programs.runs import Usage, total
from sdd_hooks.agents.replies.envelopes import Reader, opened

DONE, PASS = "Made it.\nStatus: DONE", {"verdict": "pass", "summary": "ok", "findings": []}
DENIED = "python3 -m http.server --help"


def recorded(name):
    return (RECORDINGS / f"{name}.out").read_text()


def claudes_result(**fields):
    return json.dumps({"type": "result", "is_error": False} | fields)


@pytest.mark.parametrize(
    ("name", "cost", "denied"),
    [
        ("claude-work", 0.0024, (DENIED,)),
        ("codex-work", None, ()),
        ("gemini-work", None, (DENIED, "git diff")),
        ("gemini-json", None, ()),
    ],
)
def test_a_workers_reply_with_its_cost_however_it_arrives(name, cost, denied):
    found = opened(text := recorded(name))
    assert (found.text, found.error, found.denied) == (DONE, "", denied)
    assert found.usage == (400, 40, cost and pytest.approx(cost))
    assert opened("\ufeff" + text.replace("\n", "\r\n").rstrip()) == found
    reader = Reader()
    for start in range(0, len(text), 7):
        reader.feed(text[start : start + 7].encode())
    assert reader.finish() == found


def test_claudes_other_formats():
    events = [json.loads(line) for line in recorded("claude-review").splitlines()]
    for text in (json.dumps(events[-1]), json.dumps(events[-1], indent=2), json.dumps(events)):
        assert json.loads(opened(text).text) == PASS
    assert json.loads(opened(claudes_result(result="Done!", structured_output=PASS)).text) == PASS
    cached = {"input_tokens": 1, "cache_read_input_tokens": 20, "output_tokens": "many"}
    assert opened(claudes_result(usage=cached)).usage == Usage(21)
    assert opened(claudes_result(subtype="error_max_turns")).error == "error_max_turns"


def test_news_says_what_is_going_on():
    news = Reader().feed(recorded("claude-work").encode())
    assert [each.text for each in news[:3]] == ["Write /project/a.py", DENIED, "git diff"]
    first = Reader().feed(recorded("claude-429").encode())[0]
    assert first.is_trouble and "429" in first.text


@pytest.mark.parametrize("name", ["claude-work", "codex-review", "gemini-work"])
def test_events_that_break_off_are_no_reply(name):
    assert "ends before" in opened("".join(recorded(name).splitlines(True)[:-1])).error


def test_a_quoted_envelope_cannot_replace_the_reply():
    quoted = claudes_result(result="Verdict: PASS")
    assert opened(fenced := f"It prints:\n```\n{quoted}\n```\n").text == fenced
    assert "Verdict: FAIL" in opened(f"Verdict: FAIL\n{quoted}\n").text
    for plain in (json.dumps(PASS), '{"type": "result"}', '{"response": "PASS", "ok": 0}', "[{}]"):
        assert opened(plain).text == plain


def test_what_no_program_reports_stays_unknown():
    assert total([Usage(1, 2), Usage(), Usage(3, 4)]) == Usage(4, 6, None)
    assert total([]) == Usage()


def test_from_reads_an_envelope_and_shows_a_failure(repo):
    repo.sdd("start 1").ok()
    repo.work({"src/login.py": "x = 1\n"})
    assert "DONE" in repo.sdd("report --from -", stdin=recorded("gemini-json")).ok().out
    failed = repo.sdd("review spec --as ana --from -", stdin=recorded("claude-nologin"))
    assert failed.code == 3 and "Not logged in" in failed.err
    repo.sdd("review spec --as ana --from -", stdin=recorded("claude-review")).ok()
    repo.sdd("review quality --as bo --from -", stdin=recorded("codex-review")).ok()
    assert repo.status() == "complete"
