"""The command line: help, JSON, the table, and bad input."""

import json
import re

import pytest
from jsonschema import Draft202012Validator

from harness import PLAN, PLAN_TEXT, PROJECT, Repo
from sdd_hooks import __version__
from sdd_hooks.cli.tables import width
from write_reference import commands


def conforms(name, document):
    Draft202012Validator(
        json.loads((PROJECT / f"schemas/{name}.schema.json").read_text())
    ).validate(document)


def test_every_help_page_has_an_example(blank):
    for name, _ in commands():
        page = blank.sdd(f"{name} --help").ok().out
        assert f"sdd-hooks {name}" in page.partition("Example:")[2], name
        assert "--json" in page or name in ("hook", "demo", "plan"), name
    assert blank.sh("python -m sdd_hooks --version").ok().out == f"sdd-hooks {__version__}\n"


def test_help_lists_each_command_once_in_its_group(blank):
    groups = re.findall(r"(?m)^(\S.*):\n((?:  [a-z]+  .*\n)+)", blank.sdd("--help").ok().out)
    listed = {title: [line.split()[0] for line in rows.splitlines()] for title, rows in groups}
    assert list(listed) == ["Daily", "For agents", "Exceptions", "Set-up"]
    assert "start" in listed["Daily"] and "skip" in listed["Exceptions"]
    every = sorted(name for name, _ in commands() if " " not in name)
    assert sorted(name for names in listed.values() for name in names) == every


def test_documents_follow_their_schemas(repo):
    conforms("status", repo.sdd("status --json").json)
    repo.sdd("start task-1 --json").ok()
    conforms("report", repo.sdd("report --json").json)
    repo.write({"src/login.py": "\n"})
    assert (
        repo.sdd("run --json -- echo '2 passed in 0.1s'").json["runs"][0]["counts"]["passed"] == 2
    )
    repo.sh("git add -A && git commit -qm x").ok()
    conforms("review", repo.sdd("review spec --fail --finding x --as ana --json").ok().json)
    for name in ("status", "report", "verify"):
        conforms(name, repo.sdd(f"{name} --json").json)
    (refusal,) = repo.sdd("advance --json").refused("review-missing").json["refusals"]
    assert refusal["rule"] == "review-missing" and refusal["next"]


def test_the_table_lines_up_in_any_script(repo):
    repo.write({PLAN: PLAN_TEXT.replace("Logout", "退出登录").replace("Sessions", "会话 " * 40)})
    repo.sdd("start 2", cwd="docs").ok()
    lines = repo.sdd("status").ok().out.splitlines()
    columns = {width(re.split("status|pending|in_progress", line)[0]) for line in lines[1:5]}
    assert len(columns) == 1 and max(map(width, lines)) < 100
    assert lines[-1].startswith("next: git add -A && git commit")
    assert "退出登录" in repo.sh("sdd-hooks status", LC_ALL="C").ok().out


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_on_a_terminal(repo, no_color, coloured):
    on_a_terminal = "import pty; pty.spawn(['sdd-hooks', 'status'])"
    assert ("\x1b[" in repo.sh(["python", "-c", on_a_terminal], NO_COLOR=no_color).out) == coloured


@pytest.mark.parametrize(
    "files, line, code, said",
    [
        ({}, "start task-9", 2, "task-1, task-2, task-3"),
        ({}, "start 1 --plan nowhere.md", 2, "nowhere.md"),
        ({}, "start 1 --base nowhere", 2, "nowhere"),
        ({}, "start 'a b' --files x", 2, "one word"),
        ({}, "start x --files ../outside", 2, "outside the repository"),
        ({}, "run", 2, "[checks]"),
        ({}, "run -- ''", 2, "empty"),
        ({}, "run -- no-such-program", 3, "no-such-program"),
        ({}, "review --pass --as ana", 2, "which review"),
        ({}, "review spec --from nowhere --as ana", 2, "nowhere"),
        ({}, "skip 1 --reason ' '", 2, "empty"),
        ({}, "scope add x --reason y", 1, "no task is started"),
        ({PLAN: "# Notes\n"}, "start 1", 3, "### Task 1"),
        ({".sdd-hooks.toml": "[checks]\ntest = 'nope-x'"}, "run", 3, "nope-x"),
        ({".sdd-hooks.toml": "deny = ["}, "start 1", 3, "not valid TOML"),
        ({".sdd-hooks.toml": "max_cycles = 3"}, "status", 3, "max_cycles is not a known key"),
        ({".sdd-hooks.toml": "deny = ['all']"}, "status", 3, "deny[0] must be one of"),
        ({".sdd-hooks.toml": "#".encode("utf-16")}, "status", 3, "UTF-8"),
        ({".sdd-hooks.toml": "#" * 1_000_001}, "status", 3, "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(repo, files, line, code, said):
    repo.write(files)
    result = repo.sdd(line)
    assert (result.code, said in result.err, "Traceback" in result.err) == (code, True, False), (
        result
    )


def test_no_repository_and_no_plan(blank, tmp_path):
    outside = Repo(tmp_path / "home", blank.env).sdd("status --json")
    assert outside.code == 3 and "git repository" in outside.json["refusals"][0]["message"]
    assert blank.sdd("start 1").code == 2
    assert blank.sdd("status --json").ok().json["tasks"] == []


def test_the_plan_is_the_one_that_the_branch_adds_or_else_must_be_named(repo):
    repo.write({"docs/plans/billing.md": PLAN_TEXT})
    assert repo.sdd("status --json").json["plan"] == "docs/plans/billing.md"
    repo.sh("git add -A && git commit -qm 'docs: plan' && git branch -f main").ok()
    result = repo.sdd("start 1")
    assert result.code == 2 and PLAN in result.err and "billing.md" in result.err
    repo.follow(result.steps[0].replace("<task>", "1"), cwd="checks").ok()


def test_a_policy_as_windows_saves_it(repo):
    repo.write({".sdd-hooks.toml": '\ufeff[checks]\r\nTest = " echo é " \r\n'})
    assert repo.sdd("run --json").ok().json["runs"][0]["kind"] == "test"


def test_a_trunk_in_another_letter_case_is_found_and_an_unknown_one_is_named(repo):
    repo.write({".sdd-hooks.toml": 'trunk = "Main"'})
    repo.sh("git add -A && git commit -qm 'chore: policy'").ok()
    assert "changes the policy" in repo.sdd("verify").ok().out
    repo.sh("echo 'trunk = \"mian\"' > .sdd-hooks.toml && git commit -qam 'chore: policy'").ok()
    assert "mian" in repo.sdd("status").ok().out
    assert repo.sdd("verify").code == 3


def test_completion_offers_task_ids(repo):
    asking = {"_SDD_HOOKS_COMPLETE": "bash_complete", "COMP_WORDS": "sdd-hooks start ta"}
    offered = repo.sdd("", COMP_CWORD="2", **asking).out.split()
    assert offered == ["plain,task-1", "plain,task-2", "plain,task-3"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("nonsense", "nonsense"),
        ("hook nonsense", "no hook named"),
        ("finish --merge --pr", "at most one"),
        ("run --no-tests why -- true", "stand alone"),
        ("run --excuse why", "no failing run"),
        ("report --from README.md --check README.md", "only one"),
        ("report --check README.md", "not valid JSON"),
        ("report --check latin.txt", "not UTF-8"),
        ("review spec --finding wrong", "needs a verdict"),
        ("review spec --fail --finding minor:", "must say"),
        ("review spec --pr 1", "the forge says"),
        ("resolve --finding Fa1 --commit HEAD --reason x", "only one"),
        ("resolve --commit nowhere --reason x", "names no commit"),
        ("resolve --reason x", "no rejection"),
        ("verify --pr 1", "needs a remote"),
        ("verify --rerun", "nothing to run"),
        ("drive --agent ' '", "must not be empty"),
    ],
)
def test_a_command_that_cannot_be_meant_says_why_and_changes_nothing(repo, line, cause):
    repo.sdd("start 1").ok()
    repo.work({"src/login.py": "x = 1\n"})
    (repo.path / "latin.txt").write_bytes(b"caf\xe9")
    head, said = repo.git("rev-parse", "HEAD"), repo.sdd(line)
    assert said.code and cause in said.err and "Traceback" not in said.err
    assert repo.git("rev-parse", "HEAD") == head
