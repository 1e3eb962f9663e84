"""Plain hooks, hook folders, and what `install` and `uninstall` do besides."""

import json
import os
import shutil

import pytest
import yaml

from harness import BIN, Repo
from installing import (
    BARE_PATH,
    SETTINGS,
    SKILL,
    WORKFLOW,
    commit_is_heard,
    script,
    snapshot,
    stray_commit,
)
from sdd_hooks.setup.source import GitSource, without_credentials
from sdd_hooks.store import schemas


def test_plain_hooks_work_in_an_empty_repository_with_a_bare_path(blank):
    report = blank.sdd("install --native --json").ok().json
    assert schemas.violations("install", report) == []
    assert set(report["hooks"].values()) == {"native"}
    stray_commit(blank, PATH=BARE_PATH).refused("no-task")


@pytest.mark.parametrize("flags", ["--native", "--github --claude-code"])
def test_install_is_idempotent_and_uninstall_undoes_it(blank, flags):
    script(blank, ".git/hooks/commit-msg", "#!/bin/sh\n")
    before, home = snapshot(blank.path), snapshot(blank.env["HOME"])
    blank.sdd(f"install {flags}").ok()
    installed = snapshot(blank.path)
    assert blank.sdd(f"install {flags} --json").ok().json["files"] == []
    assert snapshot(blank.path) == installed != before
    assert schemas.violations("install", blank.sdd("uninstall --json").ok().json) == []
    assert (snapshot(blank.path), snapshot(blank.env["HOME"])) == (before, home)


def test_an_earlier_hook_keeps_its_name_neighbours_arguments_input_and_veto(blank, tmp_path):
    script(blank, ".git/hooks/lib.sh", 'echo "${0##*/} $# $(grep -c .)" >>log; test ! -e veto\n')
    script(blank, "tools/hook", '#!/bin/sh\n. "$(dirname "$0")/lib.sh"\n')
    for stage in ("commit-msg", "pre-push"):
        (blank.path / ".git/hooks" / stage).symlink_to("../../tools/hook")
    tools = snapshot(blank.path / "tools")
    blank.sdd("install --native").ok()
    assert snapshot(blank.path / "tools") == tools

    blank.commit("chore: a", "--allow-empty", "--no-verify").ok()
    blank.write({".gitignore": "log\n"})
    blank.git("add", ".gitignore")
    blank.write({"veto": ""})
    assert blank.commit().code == 1
    os.remove(blank.path / "veto")
    blank.commit().ok()
    blank.git("init", "-q", "--bare", str(tmp_path / "remote"))
    blank.git("remote", "add", "origin", str(tmp_path / "remote"))
    blank.git("checkout", "-qb", "topic")
    blank.write({"stray.py": ""})
    blank.git("add", "stray.py")
    blank.commit("feat: sneak", "--no-verify").ok()
    # We refuse the push, so we too were given the refs.
    assert "no-task" in blank.sh("git push origin topic").rules
    assert blank.read("log") == "commit-msg 1 0\ncommit-msg 1 0\npre-push 2 1\n"


def test_uninstall_in_mid_task_frees_commits_and_keeps_the_ledger(repo):
    repo.sdd("start task-1").ok()
    repo.sdd("uninstall").ok()
    stray_commit(repo).ok()
    assert repo.trailers() == {}
    assert repo.sdd("status --json").ok().json["current"] == "task-1"


def test_install_from_a_linked_worktree_serves_every_worktree(blank, tmp_path):
    blank.commit("base", "--allow-empty").ok()
    blank.git("worktree", "add", "-q", "--detach", str(tmp_path / "it's linked"))
    linked = Repo(tmp_path / "it's linked", blank.env)
    linked.sdd("install --native").ok()
    assert commit_is_heard(linked) and commit_is_heard(blank)


@pytest.mark.parametrize("damage", ["rm", "chmod -x"])
def test_install_mends_plain_hooks_as_plain_hooks(repo, damage):
    repo.sdd("start task-1").ok()
    repo.write({"src/login.py": "x = 1\n"})
    repo.test().ok()
    repo.sh(f"git add src && {damage} .git/hooks/commit-msg").ok()
    repo.follow(repo.commit().refused("hook-missing").steps[0]).ok()
    repo.commit().ok()
    assert repo.trailers()["Sdd-Task"] == ["task-1"]
    assert repo.git("status", "--porcelain") == ""


def test_python_starts_once_unless_an_editor_opens(repo):
    repo.sdd("start task-1").ok()
    starts = stray_commit(repo, PYTHONPROFILEIMPORTTIME="1").refused("out-of-scope").err
    assert starts.count("| encodings\n") == 1
    repo.sh("git commit", GIT_EDITOR="touch .git/opened").refused("out-of-scope")
    assert not (repo.path / ".git/opened").exists()


def test_a_hook_whose_program_is_gone_says_so(repo):
    for path in (repo.path / ".git/hooks/commit-msg", repo.path / ".git/config"):
        path.write_text(path.read_text().replace(str(BIN), "/gone"))
    assert "/gone/sdd-hooks is gone" in repo.sh("git sdd-hooks status", PATH=BARE_PATH).err
    assert commit_is_heard(repo)  # through the PATH
    assert "/gone/sdd-hooks is gone" in stray_commit(repo, PATH=BARE_PATH).err


def test_lines_that_are_added_to_a_plain_hook_stay(repo):
    hook = repo.path / ".git/hooks/commit-msg"
    ours = hook.read_text().replace("\n[ -x", "\necho mine >>.git/log\n[ -x")
    hook.write_text(ours.replace(str(BIN), "/moved"))
    repo.sdd("install").ok()
    assert hook.read_text() == ours
    assert "has lines of yours" in repo.sdd("uninstall").ok().out
    assert hook.read_text() == "#!/bin/sh\necho mine >>.git/log\n"


def test_a_call_that_was_changed_in_a_plain_hook_is_the_users_to_remove(repo):
    hook = repo.path / ".git/hooks/commit-msg"
    hook.write_text(edited := hook.read_text().replace("&& exec /", "&& TZ=UTC exec /"))
    repo.sdd("install").ok()
    repo.sdd("uninstall").refused("hook-remains")
    assert hook.read_text() == edited


def test_a_shared_hooks_folder_is_left_alone_and_the_lines_to_add_work(repo, tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    repo.git("config", "--global", "core.hooksPath", str(shared))
    refusal = repo.sdd("install").refused("hook-missing")
    assert list(shared.iterdir()) == []

    lines = [line.strip() for line in refusal.err.splitlines() if "if git config" in line]
    for stage, line in zip(("pre-commit", "commit-msg", "pre-push"), lines, strict=True):
        script(repo, shared / stage, f"#!/bin/sh\n{line}\n")
    repo.sdd("install").ok()
    assert commit_is_heard(repo, PATH=BARE_PATH)
    repo.sdd("uninstall").ok()
    stray_commit(repo).ok()


def test_a_changed_hooks_path_is_reported_and_has_a_way_out(repo):
    assert "does not run our hooks" not in repo.sdd("status").ok().text
    repo.git("config", "core.hooksPath", "/dev/null")
    for command in ("start task-1", "status"):
        assert "does not run our hooks" in repo.sdd(command).text
    repo.follow(repo.sdd("install").refused("hook-missing").steps[0]).ok()
    assert commit_is_heard(repo)


def test_husky_that_was_never_set_up_in_this_worktree(blank):
    blank.git("config", "core.hooksPath", ".husky/_")
    assert "husky" in blank.sdd("install").refused("hook-missing").steps[0]
    assert not (blank.path / ".husky").exists()


@pytest.mark.parametrize(
    "own", ["echo ran >>log\ntest ! -e veto", "test -e veto && exit 1\nexit 0"]
)
def test_scripts_in_the_working_tree_gain_portable_lines(blank, own):
    script(blank, ".githooks/pre-commit", f"#!/bin/sh\n{own}\n")
    blank.git("config", "core.hooksPath", ".githooks")
    before = snapshot(blank.path)
    step = blank.sdd("install --json").ok().json["next"]
    assert str(BIN) not in blank.read(".githooks/pre-commit")
    blank.write({"veto": ""})
    assert blank.follow(step).code == 1
    os.remove(blank.path / "veto")
    blank.follow(step).ok()
    stray_commit(blank, PATH=BARE_PATH).refused("no-task")
    blank.sdd("uninstall").ok()
    assert snapshot(blank.path / ".githooks") == {
        path: state for path, state in before.items() if ".githooks" in path.parts
    }


def test_uninstall_names_a_script_of_the_users_that_still_calls_us(blank):
    script(blank, ".git/hooks/commit-msg", '#!/bin/sh\nsdd-hooks hook commit-msg "$1"\n')
    assert blank.sdd("install --json").ok().json["hooks"]["commit-msg"] == "script"
    assert "commit-msg still calls" in blank.sdd("uninstall").refused("hook-remains").err


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        ({"pyproject.toml": "[tool.pytest.ini_options]\n", "uv.lock": ""}, "uv run pytest -q"),
        ({"tests/test_a.py": "import unittest\n"}, "python3 -m unittest discover -s tests"),
        ({"package.json": '{"scripts": {"test": "jest"}}', "yarn.lock": ""}, "yarn run test"),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, None),
        ({"package.json": "{"}, None),
        ({"Cargo.toml": "", "Makefile": "test: build\n"}, "make test"),
        ({"pom.xml": "", "mvnw": ""}, "./mvnw test"),
    ],
)
def test_checks_are_proposed_but_not_imposed(blank, files, checks):
    blank.write(files)
    assert blank.sdd("install --native --json").ok().json["checks"].get("test") == checks
    if checks:
        lines = blank.read(".sdd-hooks.toml").splitlines()
        assert all(line.startswith("#") for line in lines) and f'# test = "{checks}"' in lines


def test_a_policy_is_never_touched(blank):
    blank.write({"go.mod": "", ".sdd-hooks.toml": "# mine\n"})
    blank.sdd("install --native").ok()
    blank.sdd("uninstall").ok()
    assert blank.read(".sdd-hooks.toml") == "# mine\n"


def test_the_workflow_verifies_the_head_with_full_history_and_holds_no_credentials(blank):
    blank.sdd("install --native --github --repo https://me:secret@example.com/s.git --rev v1").ok()
    job = yaml.safe_load(blank.read(WORKFLOW))["jobs"]["verify"]
    assert job["env"]["SDD_HOOKS"] == "git+https://example.com/s.git@v1"
    checkout = job["steps"][1]["with"]
    assert checkout["fetch-depth"] == 0 and "pull_request.head.sha" in checkout["ref"]
    if shutil.which("actionlint"):
        blank.sh(["actionlint", WORKFLOW]).ok()


def test_in_a_merge_queue_the_workflow_verifies_the_queued_pull_request(repo):
    repo.sdd("install --github").ok()
    workflow = yaml.safe_load(repo.read(WORKFLOW))
    assert "merge_group" in workflow[True]  # YAML reads `on` as that
    lines = {step.get("name"): step.get("run") for step in workflow["jobs"]["verify"]["steps"]}
    queue = "refs/heads/gh-readonly-queue/pr-base/pr-128-0a1b2c"
    repo.sh(lines["Find the queued pull request"], QUEUE_BRANCH=queue, GITHUB_OUTPUT="out").ok()
    assert repo.read("out") == "ref=refs/pull/128/head\nnumber=128\n"


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("git@example.com:org/s.git", "no key"),
        ("https://token@example.com/s.git", "without its credentials"),
        ("file:///srv/s", "that GitHub can reach"),
        ("https://example.com/s.git", ""),
    ],
)
def test_a_source_that_github_cannot_fetch_is_named(blank, url, said):
    notices = blank.sdd(f"install --native --github --json --rev v1 --repo {url}").json["notices"]
    assert [said in notice for notice in notices] == ([True] if said else [])


def test_a_workflow_keeps_the_users_edits(blank):
    blank.sdd("install --native --github --repo https://example.com/s.git --rev v1").ok()
    blank.write({WORKFLOW: (edited := blank.read(WORKFLOW).replace("ubuntu-latest", "ours"))})
    blank.sdd("install --github --repo https://example.com/s.git --rev v2").ok()
    blank.sdd("uninstall").ok()
    assert blank.read(WORKFLOW) == edited.replace("@v1", "@v2")


def test_the_source_is_where_pip_got_us(blank, tmp_path):
    origin = {"url": "https://token@example.com/s", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    info = tmp_path / "site/sdd_hooks-1.dist-info"
    blank.write({info / "METADATA": "Name: sdd-hooks\n"})
    blank.write({info / "direct_url.json": json.dumps(origin)})
    blank.sh("sdd-hooks install", PYTHONPATH=str(info.parent)).ok()
    (entry,) = yaml.safe_load(blank.read(".pre-commit-config.yaml"))["repos"]
    assert (entry["repo"], entry["rev"]) == ("https://example.com/s", "abc")

    blank.write({info / "direct_url.json": json.dumps(origin | {"url": "file:///s"})})
    result = blank.sh("sdd-hooks install --github", PYTHONPATH=str(info.parent)).ok()
    assert "fill in SDD_HOOKS" in result.out and 'SDD_HOOKS: ""' in blank.read(WORKFLOW)


@pytest.mark.parametrize(
    ("url", "requirement"),
    [
        ("https://a:b@c@example.com/s?token=t", "git+https://example.com/s@v1"),
        ("ssh://git:secret@example.com/s", "git+ssh://git@example.com/s@v1"),
        ("git@example.com:org/s.git", "git+ssh://git@example.com/org/s.git@v1"),
        ("/srv/my tools", "git+file:///srv/my%20tools@v1"),
    ],
)
def test_urls_as_pip_takes_them(url, requirement):
    assert GitSource(without_credentials(url), "v1").requirement == requirement


def test_claude_code_settings_are_merged_and_restored(blank):
    mine = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./审计"}]}
    text = json.dumps({"model": "x", "hooks": {"PreToolUse": [mine]}}, indent=4, ensure_ascii=False)
    blank.write({SETTINGS: text + "\n"})
    blank.sdd("install --native --claude-code").ok()
    settings = json.loads(blank.read(SETTINGS))
    assert settings["model"] == "x" and settings["hooks"]["PreToolUse"][0] == mine
    commands = {
        event: groups[-1]["hooks"][0]["command"] for event, groups in settings["hooks"].items()
    }
    assert {"PreToolUse", "SubagentStop", "SessionStart", "Stop"} < commands.keys()
    assert all("sdd-hooks hook claude-code" in each for each in commands.values())
    assert yaml.safe_load(blank.read(SKILL).split("---")[1])["name"] == "sdd-hooks"
    blank.sdd("uninstall").ok()
    assert blank.read(SETTINGS) == text + "\n" and not (blank.path / ".claude/skills").exists()


def test_an_edited_skill_stays(blank):
    blank.sdd("install --native --claude-code").ok()
    blank.write({SKILL: (edited := blank.read(SKILL) + "Ask Ana first.\n")})
    for command in ("install --claude-code", "uninstall"):
        assert f"{SKILL} has edits of yours" in blank.sdd(command).ok().out
        assert blank.read(SKILL) == edited


def test_a_skill_that_was_checked_out_with_crlf_is_not_edited(blank):
    blank.sdd("install --native --claude-code").ok()
    blank.write({SKILL: blank.read(SKILL).replace("\n", "\r\n")})
    assert blank.sdd("install --claude-code --json").ok().json["files"] == []
    assert SKILL in blank.sdd("uninstall --json").ok().json["files"]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (SETTINGS, '{"a": 1,}'),
        (SETTINGS, '{"hooks": []}'),
        (SETTINGS, "{}".encode("utf-16")),
        (".pre-commit-config.yaml", "repos: [\n"),
        (".pre-commit-config.yaml", "repos: 3\n"),
        (".pre-commit-config.yaml", "repos: []".encode("utf-16")),
    ],
)
def test_a_malformed_file_is_named_and_nothing_changes(blank, path, content):
    blank.write({path: content})
    before = snapshot(blank.path)
    result = blank.sdd("install --claude-code --github")
    assert result.code == 3 and path in result.err
    assert snapshot(blank.path) == before


def test_nothing_is_written_through_a_link_that_leaves_the_repository(blank, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (blank.path / ".claude").symlink_to(outside)
    (blank.path / ".git/hooks").symlink_to(outside)
    assert "outside the repository" in blank.sdd("install --native --claude-code").err
    blank.follow(blank.sdd("install").refused("hook-missing").steps[0]).ok()
    assert commit_is_heard(blank) and list(outside.iterdir()) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, 'reviews = "before-merge"\nrequire_task = "during-plan"\n'),
        (
            "\ufeff#:schema x\r\nrequire_task = 'always'  # ours\r\n\r\n[checks]\r\ntest = 'x'\r\n",
            '\ufeff#:schema x\r\nreviews = "before-merge"\r\n'
            "require_task = 'during-plan'  # ours\r\n\r\n[checks]\r\ntest = 'x'\r\n",
        ),
    ],
)
def test_a_team_gets_its_policy_and_the_workflow(blank, before, after):
    policy = blank.path / ".sdd-hooks.toml"
    if before:
        policy.write_bytes(before.encode())
    assert ".github/workflows/sdd-hooks.yml" in blank.sdd("install --native --team").ok().out
    assert policy.read_bytes() == after.encode()
    assert blank.sdd("install --team --json").ok().json["files"] == []


def test_the_commit_takes_an_earlier_runs_files_and_none_of_the_users(blank):
    blank.write({".claude/settings.json": "{}"})
    blank.sdd("install --native --team").ok()
    blank.follow(blank.sdd("install --gemini --json").ok().json["next"]).ok()
    assert blank.git("status", "--short", "-uall") == "?? .claude/settings.json"


def test_a_teammate_without_the_program_is_told_once(blank):
    blank.sh("mkdir hooks && git config core.hooksPath hooks").ok()
    blank.sdd("install").ok()
    blank.git("config", "--unset", "alias.sdd-hooks")
    twice = "git commit --allow-empty -m a && git commit --allow-empty -m b"
    assert blank.sh(twice, PATH="/usr/bin:/bin").ok().text.count("is not installed") == 1


def test_the_launcher_starts_the_program_beside_it(blank):
    assert "sdd-hooks" in blank.sh([BIN / "git-sdd-hooks", "--version"], PATH=BARE_PATH).ok().out
