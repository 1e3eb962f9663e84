"""A subject that starts with `#` gets no commit past the hooks."""

import pytest

from moves import LOGIN

pytest_plugins = ["stages"]


def in_an_editor(repo, subject, *flags):
    return repo.sh(["git", "commit", "-q", *flags], GIT_EDITOR=f"echo '{subject}' >")


@pytest.fixture
def staged(repo):
    repo.write(LOGIN)
    repo.git("add", "src")
    return repo


@pytest.mark.parametrize(
    ("cleanup", "rule"),
    [
        ("default", "bad-trailer"),
        ("strip", "bad-trailer"),
        ("scissors", "no-task"),
        ("whitespace", "no-task"),
        ("verbatim", "no-task"),
    ],
)
def test_under_every_cleanup(staged, cleanup, rule):
    staged.git("config", "commit.cleanup", cleanup)
    in_an_editor(staged, "#123 add login").refused(rule)


def test_a_subject_that_git_keeps_is_stamped(unreviewed):
    unreviewed.git("config", "commit.cleanup", "scissors")
    unreviewed.write({"src/login.py": "x = 2\n"})
    unreviewed.test().ok()
    in_an_editor(unreviewed, "#123 add login", "-a").ok()
    assert unreviewed.git("log", "-1", "--format=%s") == "#123 add login"
    assert unreviewed.trailers()["Sdd-Task"] == ["task-1"]


@pytest.mark.parametrize("subject", ["#123 add login", "# Add login", "## 登录"])
def test_under_the_flag_of_which_no_hook_is_told(staged, subject):
    assert in_an_editor(staged, subject, "--cleanup=whitespace").code == 1
