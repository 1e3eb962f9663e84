"""Whole branches beside the formatters, message linters and release tools that teams use."""

import json

from harness import PLAN
from moves import approve, from_the_start, notices

LONG_NAME = "src/" + "a_rather_long_folder_name/" * 4 + "login"
FINDING = "punctuation and accented letters are let through, so the result is unsafe in a URL. " * 2
BODY = "\n\nPeople have asked for this for a long time."
PRE_COMMIT = """\
default_install_hook_types: [pre-commit, commit-msg]
default_stages: [pre-commit]
repos:
  - repo: local
    hooks:
      - {id: fix, name: fix, entry: ruff check -n --fix, language: system, types: [python]}
      - {id: format, name: format, entry: ruff format -n, language: system, types: [python]}
      - {id: msg, name: msg, entry: gitlint --msg-filename, language: system, stages: [commit-msg]}
"""


def prepare(repo, ending, test, files):
    """Give the repository a one-task plan, whose names are too long for any linter's line."""
    plan = f"# WIP: API keys.\n\n### Task 1: {'Log in ' * 14}\n\n- Create: `{LONG_NAME}{ending}`\n"
    policy = f'[checks]\ntest = "echo >>.git/runs; {test} # {"long " * 20}"\n'
    repo.sdd("uninstall").ok()
    from_the_start(repo, files | {PLAN: plan, ".sdd-hooks.toml": policy})


def install(repo, manager):
    repo.sh(manager).ok()
    repo.sdd("install").ok()
    repo.sh("git add -A && git commit -qnm 'chore: hooks' && git branch -f main").ok()
    repo.sdd("start 1").ok()
    return repo.git("rev-parse", "main")


def review_and_land(repo):
    """Return a commit that leads to all that we write: records, their fold, and a squash."""
    repo.sdd("review spec --fail --as ana --finding", f"{LONG_NAME}.py:1: {FINDING}").ok()
    repo.sdd("resolve --as lead --reason", FINDING).ok()
    approve(repo)
    repo.sdd("review final --pass --as cy --finding", f"minor: {FINDING}").ok()
    records = repo.git("rev-parse", "HEAD")
    repo.sdd("finish --squash").ok()
    repo.git("switch", "-q", "feature")
    repo.git("branch", "-m", "main", "squashed")
    repo.git("branch", "main", "squashed~")
    repo.sdd("finish --merge").ok()
    assert repo.read(".git/runs") == "\n"
    parents = ("-p", records, "-p", "squashed", "-p", "main")
    return repo.git("commit-tree", "-m", "Merge branch 'all'", *parents, "main^{tree}")


def test_pre_commit_with_ruff_gitlint_and_commitizen(repo):
    cz = '[tool.commitizen]\nversion = "1.0.0"\nversion_files = ["about.py"]\n'
    files = {".pre-commit-config.yaml": PRE_COMMIT, ".cz.toml": cz}
    prepare(repo, ".py", "true", files | {"about.py": '__version__ = "1.0.0"\n'})
    base = install(repo, "git tag 1.0.0 && pre-commit install")
    repo.write({f"{LONG_NAME}.py": "import os\nx=1\n"})
    repo.git("add", "-A")
    assert "files were modified" in repo.commit(f"feat: log in{BODY}").text
    assert "sdd-hooks: running" in repo.commit(f"feat: log in{BODY}", "-a").ok().text
    repo.git("commit", "--amend", GIT_EDITOR="true")
    assert repo.git("show", f"HEAD:{LONG_NAME}.py") == "x = 1"

    written = f"{base}..{review_and_land(repo)}"
    assert repo.git("rev-list", "--count", "--no-merges", written) == "7"
    repo.sh(f"gitlint --commits {written} && cz check --rev-range {written}").ok()

    repo.sh("cz bump --yes --changelog", SKIP="msg").ok()  # gitlint wants a body from cz too
    assert "is a release" in notices(repo, "HEAD~..HEAD")[0]


def test_husky_with_lint_staged_prettier_and_commitlint(repo, node_tools):
    repo.env["PATH"] += f":{node_tools / '.bin'}"
    repo.env |= {"NODE_PATH": str(node_tools), "npm_config_update_notifier": "false"}
    package = {
        "name": "app",
        "version": "1.0.0",
        "lint-staged": {"*.js": "prettier --write"},
        "commitlint": {"extends": ["@commitlint/config-conventional"]},
    }
    hooks = {".husky/pre-commit": "lint-staged\n", ".husky/commit-msg": 'commitlint --edit "$1"\n'}
    is_formatted = f"grep -qx 'let x = 1;' {LONG_NAME}.js"
    prepare(repo, ".js", is_formatted, hooks | {"package.json": json.dumps(package)})
    base = install(repo, "husky")
    repo.write({f"{LONG_NAME}.js": "let x=1\n"})
    repo.git("add", "-A")
    assert "sdd-hooks: running" in repo.commit("feat: log in").ok().text
    repo.git("commit", "--amend", "--no-edit")

    repo.sh(f"commitlint --strict --from {base} --to {review_and_land(repo)}").ok()

    repo.sh("npm version minor").ok()
    assert "is a release" in notices(repo, "v1.1.0~..v1.1.0")[0]
