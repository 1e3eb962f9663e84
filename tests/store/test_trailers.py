"""Trailers are read as git reads them, and a stamp reads back as it was written."""

import itertools
import os
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from sdd_hooks.model.evidence import Counts, Outcome
from sdd_hooks.model.history import Stamp
from sdd_hooks.model.review import Verdict
from sdd_hooks.model.scope import Addition
from sdd_hooks.model.text import one_line, quote
from sdd_hooks.store import message, reports, stamps, trailers

# Git's versions disagree on whether a URL is a trailer, so there is none here.
LINES = st.sampled_from(
    [
        *("", "", " ", "\r", "prose here", "---", "# comment", "  continued", "\tKey: indented"),
        *("Key: value", "key:v", "Key : v", "Key:", "Key: crlf\r", "BASE_SHA: 1", "Two words: x"),
        *(": no key", "-: dash", "É: x", "Sdd-Task: task-1", "Sdd-Wip: a: b", "Sdd-Spec-Review: x"),
        *("Signed-off-by: A <a@b>", "Co-authored-by: B <b@c>", "(cherry picked from commit abc)"),
        "# ------------------------ >8 ------------------------",
    ]
)
MESSAGES = st.lists(LINES, max_size=9).map(lambda lines: "\n".join(["subject", *lines, ""]))


def read_by_git(text):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    env |= {"GIT_DIR": os.devnull, "GIT_CONFIG_GLOBAL": os.devnull}
    line = ["git", "interpret-trailers", "--parse", "--no-divider"]
    output = subprocess.run(line, input=text.encode(), capture_output=True, env=env, check=True)
    pairs = (each.partition(":") for each in output.stdout.decode().split("\n")[:-1])
    return [(key, value.strip()) for key, _, value in pairs]


@settings(max_examples=600)
@given(MESSAGES)
def test_our_reading_agrees_with_git(text):
    assert trailers.parse(text) == read_by_git(text)


@settings(max_examples=300)
@given(MESSAGES, st.sampled_from([None, "#"]))
def test_git_finds_the_stamp_in_any_message_and_stamping_twice_changes_nothing(text, comment):
    stamp = ["Sdd-Task: task-9", "Sdd-Wip: soon"]
    once = message.split(text, comment).with_trailers(stamp)
    assert read_by_git(once)[-2:] == [("Sdd-Task", "task-9"), ("Sdd-Wip", "soon")]
    assert message.split(once, comment).with_trailers(stamp) == once
    assert once.count("prose here") == text.count("prose here")


@given(st.lists(st.tuples(st.sampled_from(sorted(stamps.KEYS)), st.text(max_size=30))), st.text())
def test_no_message_gives_a_traceback(pairs, body):
    text = "\n".join(["subject", body, "", *(f"{key}: {value}" for key, value in pairs)])
    assert all(isinstance(fault, str) for fault in reports.faults(stamps.read(text)))
    assert message.split(text, "#").with_trailers([]).startswith("subject")


_DIGEST = "ab" * 32
FIELDS = {
    "task_id": ["task-1", "", "two words"],
    "title": ["A title", ""],
    "base": ["a" * 40, "b" * 64, "", "abc"],
    "head": ["c" * 40, "", "HEAD"],
    "fingerprint": [f"v1:{_DIGEST}", f"v0:{_DIGEST}", f"v10:{_DIGEST}", ""],
    "scope": [(), ("a.py", "b/")],
    "outcomes": [(), *((Outcome("pytest", True, True, Counts(*n)),) for n in [(1,), (0,), (1, 1)])],
    "verdicts": [(), *((Verdict("spec", passed, "ana"),) for passed in (True, False))],
}


@settings(max_examples=500)
@given(st.fixed_dictionaries({name: st.sampled_from(each) for name, each in FIELDS.items()}))
def test_a_stamp_on_record_has_the_faults_that_it_would_have_had_when_written(fields):
    stamp = Stamp(**fields)
    assert reports.faults_on_record(stamp) == reports.faults(stamp)


@given(st.text(min_size=1), st.text().map(one_line).filter(bool))
def test_a_stamp_reads_back_as_it_was_written(path, words):
    outcome = Outcome(words, True, True, Counts(1, 0, 2))
    stamp = Stamp(
        task_id="task-1",
        plan=path,
        title=words,
        implementers=(words,),
        scope=(path,),
        additions=(Addition(path, words),),
        outcomes=(outcome,),
        no_tests=words,
    )
    assert stamps.read("\n".join(["subject", "", *stamps.render(stamp), ""])) == stamp


@settings(max_examples=40)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")).map(lambda text: f"{text}."))
def test_a_quoted_word_is_one_line_that_the_shell_reads_back(word):
    assert "\n" not in quote(word)
    assert subprocess.check_output(f"printf %s {quote(word)}", shell=True).decode() == word


def test_no_key_is_a_prefix_of_another():
    assert not [
        pair for pair in itertools.permutations(stamps.KEYS, 2) if pair[0].startswith(pair[1])
    ]
