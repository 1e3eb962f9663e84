"""Which commits need no task, and that each of them is a notice."""

import pytest

from harness import PLAN_TEXT
from moves import follow, notices, unhooked

STEPS = "# Upgrade\n\n## Steps\n\n1. Open billing\n2. Choose Pro\n"
BOT = "49699333+dependabot[bot]@users.noreply.github.com"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("docs/plans/pricing.md", "# Pricing\n\nFive a month.\n"),
        ("docs/plans/upgrade.md", STEPS),
        ("docs/plans/tool.py", "x = 1\n"),
        ("site/plans/pro.md", "# Pro\n\n- [ ] Single sign-on\n- [x] Support\n"),
    ],
)
def test_a_file_is_no_plan_for_lying_in_a_plans_folder(repo, path, text):
    unhooked(repo, {path: text})
    repo.sdd("verify").refused("no-task")


def test_a_page_of_steps_is_a_plan_once_a_task_is_started_from_it(repo):
    repo.write({"docs/plans/upgrade.md": STEPS})
    repo.git("add", "docs")
    follow(repo, repo.commit().refused("no-task").steps[0]).ok()
    repo.commit().ok()
    assert repo.trailers() == {}


def test_a_dated_page_with_no_tasks_goes_with_the_plans(repo):
    unhooked(repo, {"docs/plans/2026-03-01-auth.md": "# Auth\n\nFirst thoughts.\n"})
    assert "touches only plans, their documents and the set-up" in notices(repo)[0]


def test_a_new_plan_and_its_design_are_notices_with_their_files(repo):
    plan = unhooked(repo, {"docs/plans/next.md": PLAN_TEXT}, "plan")
    design = unhooked(repo, {"docs/plans/next-design.md": "# Design\n"}, "design")
    why = "needs no task, since it touches only plans"
    assert notices(repo) == [
        f"commit {plan} (plan) {why}. It changes docs/plans/next.md",
        f"commit {design} (design) {why}, their documents and the set-up. "
        "It changes docs/plans/next-design.md",
    ]


def test_a_coding_agent_is_not_exempt(repo):
    repo.write({"other.py": "x = 2\n"})
    agent = "1+claude[bot]@users.noreply.github.com"
    repo.commit("feat: all", "-a", GIT_AUTHOR_EMAIL=agent).refused("no-task")
    repo.commit("feat: all", "-an", GIT_AUTHOR_EMAIL=agent).ok()
    repo.sdd("verify").refused("no-task")


def test_code_amended_into_a_bots_commit_shows_in_its_notice(repo):
    unhooked(repo, {"requirements.txt": "click==8\n"}, "bump", GIT_AUTHOR_EMAIL=BOT)
    repo.write({"other.py": "x = 2\n"})
    repo.git("commit", "-qa", "--amend", "--no-edit")
    commit = repo.git("rev-parse", "--short=7", "HEAD")
    assert notices(repo) == [
        f"commit {commit} (bump) needs no task, since {BOT} is among exempt_authors. "
        "It changes other.py, requirements.txt"
    ]
