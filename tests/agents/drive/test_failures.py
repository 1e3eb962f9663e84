"""An agent's own reason for failing, and what would help."""

import pytest

from driving import RECORDINGS
from sdd_hooks.agents.drive.turns.agent_process import Reply
from sdd_hooks.agents.drive.turns.failures import Remedy, failure_of
from sdd_hooks.agents.replies.envelopes import opened

WAIT, PERSON, AGAIN = Remedy.WAITING, Remedy.A_PERSON, Remedy.ANOTHER_TRY
OUTAGE = Remedy.BACKING_OFF


@pytest.mark.parametrize(
    ("name", "code", "remedy", "words"),
    [
        ("claude-429", 1, WAIT, "API Error: Request rejected (429)"),
        ("claude-503", 1, OUTAGE, "API Error: 503"),
        ("claude-dropped", 1, OUTAGE, "API Error: Connection dropped"),
        ("codex-503", 1, OUTAGE, "unexpected status 503"),
        ("codex-dropped", 1, OUTAGE, "stream disconnected"),
        ("gemini-503", 247, OUTAGE, "[API Error"),
        ("gemini-dropped", 1, OUTAGE, "[API Error: exception TypeError: fetch failed"),
        ("claude-nologin", 1, PERSON, "Not logged in"),
        ("codex-429", 1, WAIT, "exceeded retry limit"),
        ("codex-401", 1, PERSON, "unexpected status 401"),
        ("gemini-429", 173, WAIT, "[API Error: rate limit reached]"),
        ("gemini-401", 145, PERSON, "[API Error"),
        ("gemini-nologin", 41, PERSON, "When using Gemini API"),
        ("gemini-untrusted", 55, PERSON, "Gemini CLI is not running in a trusted directory"),
    ],
)
def test_what_the_real_programs_said(name, code, remedy, words):
    paths = (RECORDINGS / f"{name}.{stream}" for stream in ("out", "err"))
    out, err = (path.read_text() if path.exists() else "" for path in paths)
    failure = failure_of(Reply(opened(out), code, errors=err))
    assert failure.remedy is remedy and failure.reason.startswith(words)
    assert "\x1b" not in failure.reason


@pytest.mark.parametrize(
    ("said", "code", "remedy"),
    [
        ("Usage limit reached, resets 5pm", 1, WAIT),
        ("You've hit your limit · resets 2am (Europe/Berlin)", 0, WAIT),
        ("You have reached your daily quota limit.", 1, WAIT),
        ("Credit balance is too low", 1, PERSON),
        ("Error 429: insufficient_quota", 1, PERSON),
        ("Context limit reached", 1, AGAIN),
        ("I was adding the rate limiter.\nSegmentation fault", 139, AGAIN),
        ("", 2, AGAIN),
        ("API Error: 529 Overloaded", 0, OUTAGE),
        ("curl: (6) Could not resolve host: example.com", 6, OUTAGE),
        ("I read 500 files.\nKilled", 137, AGAIN),
        ("A connection error now gives HTTP 500.", 0, None),
        ("API Error: 503 is now retried.\nStatus: DONE", 0, None),
        ("I made it say: usage limit reached", 0, None),
        ("Rate limit exceeded is now a 429.\nStatus: DONE", 0, None),
    ],
)
def test_plain_words(said, code, remedy):
    failure = failure_of(Reply(opened(said), code))
    assert (failure and failure.remedy) is remedy
    assert not failure or said.rpartition("\n")[2] in failure.reason


def test_one_that_is_ended_while_it_waits_for_a_limit_is_at_that_limit():
    reply = Reply(opened(""), 143, "it timed out", trouble="Attempt 3 failed with status 429")
    assert failure_of(reply).remedy is WAIT
    assert failure_of(reply._replace(trouble="the API says no answer (unknown)")).remedy is OUTAGE
    assert failure_of(reply._replace(trouble=""))[:2] == ("it timed out", AGAIN)


@pytest.mark.parametrize(
    "words",
    [
        "503 Service Temporarily Unavailable",
        "500 Server Error: for url",
        "HTTP/1.1 503",
        "InternalServerError: try later",
        "The server had an error while processing your request",
        "curl: (7) Failed to connect to localhost port 443",
        "Connection timed out",
        "openai.APIConnectionError",
        "Error: lost connection to server",
        "Network error",
        "API Error: terminated",
        "API Error: The socket connection was closed unexpectedly",
    ],
)
def test_an_outage_is_waited_out_in_other_clients_words(words):
    assert failure_of(Reply(envelope=opened(""), errors=words, exit_code=1)).remedy is OUTAGE
