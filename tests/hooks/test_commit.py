"""The commit message: the user's text is kept, and git's own parser finds every trailer."""

import pytest

COAUTHOR = "Co-authored-by: Bo <bo@example.com>"


@pytest.fixture
def ready(repo):
    repo.sdd("start task-1").ok()
    repo.write({"src/login.py": "one = 1\n"})
    repo.test().ok()
    repo.git("add", "-A")
    return repo


def test_a_commit_that_passes_loads_nothing_heavy(ready):
    done = ready.commit(PYTHONPROFILEIMPORTTIME="1").ok()
    imported = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert "sdd_hooks.commands.commit" in imported
    assert not imported & {"click", "dulwich", "hashlib", "json", "tomllib", "typing"}


def editor(text):
    """An editor that types above what git has put in the file."""
    return f'f() {{ {{ printf "{text}"; cat "$1"; }} > "$1.new"; mv "$1.new" "$1"; }}; f'


@pytest.mark.parametrize(
    "message",
    [
        f"feat: x\n\nBody.\n\n{COAUTHOR}",
        f"feat: x\n\nBody.\n---\nMore.\n\n{COAUTHOR}\nSigned-off-by: Dev <dev@example.com>",
        f"feat: x\n\nBody.\n\n{COAUTHOR}\n\nGenerated with a tool",
        f"feat: x\r\n\r\nBody.\r\n\r\n{COAUTHOR}\r\n",
        f"#12 fix\n\nBody.\n\n{COAUTHOR}\n\nhttps://example.com/12",
    ],
)
def test_the_text_is_kept_and_the_trailers_join(ready, message):
    ready.commit(message).ok()
    kept = ready.git("log", "-1", "--format=%B").splitlines()
    assert {line for line in message.splitlines() if line} <= set(kept)
    assert kept[0] == message.splitlines()[0]
    assert ready.trailers()["Co-authored-by"] == ["Bo <bo@example.com>"]
    assert ready.status() == "spec_review"


@pytest.mark.parametrize("comment", ["#", ";", "auto"])
def test_commit_verbose_in_an_editor(ready, comment):
    line = ["git", "-c", f"core.commentChar={comment}", "commit", "-qv"]
    assert ready.sh(line, GIT_EDITOR="true").code == 1
    ready.sh(line, GIT_EDITOR=editor("feat: x\\n\\nRefs: 12\\n")).ok()
    assert ready.git("log", "-1", "--format=%B").startswith("feat: x\n\nRefs: 12\nSdd-Task: task-1")
    assert "diff --git" not in ready.git("log", "-1", "--format=%B")


def test_an_empty_or_untouched_message_still_aborts(ready):
    head = ready.git("rev-parse", "HEAD")
    ready.write({".git/template": "type: subject\n"})
    assert ready.commit("").code == 1
    assert ready.sh("git commit -qs", GIT_EDITOR="true").code == 1
    assert ready.sh("git -c commit.template=.git/template commit -q", GIT_EDITOR="true").code == 1
    assert ready.git("rev-parse", "HEAD") == head


def test_amending_leaves_one_set_of_trailers(ready):
    ready.commit().ok()
    message = ready.git("log", "-1", "--format=%B")
    ready.git("commit", "-q", "--amend", "--no-edit")
    ready.git("commit", "-q", "--amend", GIT_EDITOR="true")
    assert ready.git("log", "-1", "--format=%B") == message
    ready.sdd("stop").ok()
    ready.git("commit", "-q", "--amend", GIT_EDITOR="sed -i.bak 1s,work,login,")
    assert ready.git("log", "-1", "--format=%B") == message.replace("work", "login")
    ready.commit("feat: work", "--amend").ok()
    assert ready.git("log", "-1", "--format=%B") == message


@pytest.mark.parametrize(
    "typed",
    [
        "Sdd-Tests: pass",
        "Sdd-Task: task-2",
        "Sdd-Spec-Review: pass -- ana",
        "Sdd-Wip:",
        "Sdd-Skip: x",
    ],
)
def test_a_trailer_that_may_not_be_typed(ready, typed):
    refusal = ready.commit(f"feat: x\n\n{typed}").refused("bad-trailer")
    assert typed.partition(":")[0] in refusal.err
    ready.follow(refusal.steps[0]).ok()


def test_trailers_that_may_be_typed(ready):
    ready.commit("feat: x\n\nSdd-No-Task: urgent").refused("bad-trailer")
    ready.commit("feat: x", "-m", "sdd-task: 1", "-m", "Sdd-Wip: more to come", "-m", "Prose.").ok()
    assert ready.trailers()["Sdd-Task"] == ["task-1"]
    assert ready.trailers()["Sdd-Wip"] == ["more to come"]


def test_a_commit_that_is_tested_already_loads_no_parser(ready):
    ready.write({".git/message": "feat: x\n"})
    ready.sdd("hook commit-msg .git/message").ok()  # a checkout generates its validator once
    result = ready.commit(PYTHONPROFILEIMPORTTIME="1").ok()
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert "sdd_hooks.store.ledger" in imported
    assert not imported & {"click", "json", "tomllib", "markdown_it", "sdd_hooks.next.ways_out"}


def test_trailers_alone_are_no_message(ready):
    assert "no subject" in ready.commit("Sdd-Wip: half done").refused("bad-trailer").err
