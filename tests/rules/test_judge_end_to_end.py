"""For each rule, a scenario that this rule alone stops: without it, the command goes through."""

import pytest

from moves import DENY_SCOPE_ADD, LOGIN, WITHOUT_TASK_3, from_the_start, revise_plan, unhooked
from sdd_hooks.rules import judge

pytest_plugins = ["stages"]

# Real hooks start a Python of their own, which imports this before anything else.
SITE = """\
from sdd_hooks.rules import judge

judge.RULES = {{rule: gates for rule, gates in judge.RULES.items() if rule.__name__ != {name!r}}}
"""
SCENARIOS = {}


def stopped_by(name, rule_id, stage):
    """Register a function that sets the scene, and returns the command that must be refused."""

    def register(scenario):
        SCENARIOS[name] = (scenario, rule_id, stage)
        return scenario

    return register


@stopped_by("check_hooks", "hook-missing", "fresh")
def committing_with_no_hook_to_stamp(repo):
    (repo.path / ".git/hooks/commit-msg").unlink()
    repo.write({"other.py": "x = 2\n"})
    return "git commit -qam 'fix: other'"


@stopped_by("check_owned", "no-task", "fresh")
def verifying_a_commit_made_without_hooks(repo):
    unhooked(repo, LOGIN)
    return "verify"


@stopped_by("check_undamaged", "bad-trailer", "reviewed")
def verifying_a_record_that_was_edited(repo):
    flags = ("--no-verify", "--amend", "--allow-empty", "--trailer", "Sdd-Base: nonsense")
    repo.commit(repo.git("log", "-1", "--format=%B"), *flags).ok()
    return "verify --allow-open"


@stopped_by("check_unblocked", "blocked", "unreviewed")
def reviewing_with_a_question_open(repo):
    repo.sdd("ask 'By email?'").ok()
    return "review spec --pass --as ana"


@stopped_by("check_one_at_a_time", "task-open", "fresh")
def starting_a_second_task(repo):
    repo.sdd("start 1").ok()
    return "start 2"


@stopped_by("check_unchanged", "task-open", "unreviewed")
def skipping_a_task_that_has_changes(repo):
    return "skip 1 --reason dropped"


@stopped_by("check_scope", "out-of-scope", "unreviewed")
def committing_a_file_that_the_task_does_not_name(repo):
    repo.write({"other.py": "x = 2\n"})
    repo.test().ok()
    return "git commit -qam 'fix: other'"


@stopped_by("check_format", "format-only", "fresh")
def reviewing_a_file_that_was_only_reformatted(repo):
    repo.sdd("start tidy --files '*.py'").ok()
    unhooked(repo, {"other.py": "x  =  1\n"})
    repo.test().ok()
    return "review spec --pass --as ana"


@stopped_by("check_delivered", "undelivered", "fresh")
def reviewing_a_task_that_has_written_nothing(repo):
    repo.sdd("start 1").ok()
    repo.test().ok()
    return "review spec --pass --as ana"


@stopped_by("check_failures", "tests-failed", "reviewed")
def advancing_after_a_run_has_failed(repo):
    assert repo.sdd("run -- false").code == 1
    return "advance"


@stopped_by("check_tested", "untested", "fresh")
def reviewing_work_that_no_run_saw(repo):
    repo.sdd("start 1").ok()
    unhooked(repo, LOGIN)
    return "review spec --pass --as ana"


@stopped_by("check_checks", "check-missing", "reviewed")
def verifying_against_a_trunk_that_wants_a_linter(repo):
    repo.git("switch", "-q", "main")
    unhooked(repo, {".sdd-hooks.toml": '[checks]\nlint = "true"\n'})
    return "verify main..feature"


@stopped_by("check_red", "red-missing", "reviewed")
def verifying_against_a_trunk_that_wants_tests_first(repo):
    repo.git("switch", "-q", "main")
    unhooked(repo, {".sdd-hooks.toml": "require_red = true\n"})
    return "verify main..feature"


@stopped_by("check_approved", "review-missing", "unreviewed")
def advancing_with_no_review(repo):
    return "advance"


@stopped_by("check_plan_done", "task-open", "reviewed")
def giving_the_final_review_with_tasks_left(repo):
    return "review final --pass --as cy"


@stopped_by("check_removed", "denied", "reviewed")
def verifying_a_shortened_plan_under_deny(repo):
    revise_plan(repo, WITHOUT_TASK_3)
    repo.git("switch", "-q", "main")
    unhooked(repo, DENY_SCOPE_ADD)
    return "verify main..feature"


@stopped_by("check_verdict", "self-review", "unreviewed")
def reviewing_ones_own_work(repo):
    return "review spec --pass --as dev@example.com"


@stopped_by("check_merges", "unreviewed-merge", "fresh")
def verifying_an_edit_hidden_in_a_merge(repo):
    from_the_start(repo, {"news.txt": "1\n"})
    repo.sh("git reset -q --hard HEAD~ && git merge -q --no-ff --no-commit main").ok()
    unhooked(repo, {"other.py": "x = 2\n"})
    return "verify"


@stopped_by("check_final_findings", "review-missing", "concluded")
def verifying_after_a_final_rejection(repo):
    repo.sdd("review final --fail --finding wrong --as cy").ok()
    return "verify"


@stopped_by("check_final", "review-missing", "reviewed")
def requiring_a_final_review_that_was_never_given(repo):
    return "verify --require-final"


@pytest.mark.parametrize("name", [rule.__name__ for rule in judge.RULES])
def test_without_the_rule_its_scenario_goes_through(name, at_stage, monkeypatch, tmp_path):
    assert name in SCENARIOS, "every rule in the table needs a scenario"
    scenario, rule_id, stage = SCENARIOS[name]
    repo = at_stage(stage)
    line = scenario(repo)
    run = repo.sh if line.startswith("git ") else repo.sdd
    run(line).refused(rule_id)

    others = {rule: gates for rule, gates in judge.RULES.items() if rule.__name__ != name}
    monkeypatch.setattr(judge, "RULES", others)
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(SITE.format(name=name))
    run(line, PYTHONPATH=str(tmp_path / "site")).ok()


def test_no_scenario_outlives_its_rule():
    assert set(SCENARIOS) <= {rule.__name__ for rule in judge.RULES}
