import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Repo, isolated_environment
from sdd_hooks.agents.guard.shell_guard import hook_bypass, own_verdict, persons_command
from sdd_hooks.hooks.quick_pass import passes

HEREDOC = "\"$(cat <<'EOF'\nfix: don't (ever\n\ngit commit --no-verify\nEOF\n)\""
# Each of these commits, so real git can say whether the hook ran.
COMMITS = [
    "git commit -anm x",
    "git commit -am x --no-verify",
    "git commit -am x --no-veri",
    "git commit -n --verify -am x",
    "git commit -amn",
    "git commit -a -m -n",
    "git commit -a --mess --no-verify",
    "git commit -a -uno -m x",
    "git commit -am 'never use --no-verify' # or -n",
    "git log -n 3; git commit -am x",
    "git -c core.hooksPath=/dev/null commit -am x",
    "git -C . -c CORE.HOOKSPATH=none commit -am x",
    "P=none git --config-env=core.hooksPath=P commit -am x",
    "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=no git commit -am x",
    "export GIT_CONFIG_PARAMETERS=\"'core.hooksPath=no'\"\ngit commit -am x",
    "(export GIT_CONFIG_PARAMETERS=\"'core.hooksPath=no'\"); git commit -am x",
    "git config --local core.hooksPath no && git commit -am x",
    "git config core.hooksPath; git commit -am x",
    "chmod -x .git/hooks/pre-commit && git commit -am x",
    f"git commit -am {HEREDOC}",
    f"git commit -am {HEREDOC} -n",
    "git commit -aF - <<EOF\ngit commit -n\nEOF",
    "sh -ec 'env A=b git commit -am x 2>&1 \\\n -n | cat'",
    "sh <<EOF\ngit commit -anm x\nEOF",
    'echo "$(git commit -anm x)"',
    "if true; then command git commit -anm x; fi",
    "case a in a) git commit -anm $((1<<2));; esac",
]


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
@pytest.mark.parametrize("line", COMMITS)
def test_the_guard_agrees_with_git(tmp_path, line):
    blank = Repo.create(tmp_path / "repo", isolated_environment(tmp_path / "home"))
    blank.write({"a": "", ".git/hooks/pre-commit": "#!/bin/sh\n: > ran\n"})
    (blank.path / ".git/hooks/pre-commit").chmod(0o755)
    script = f"git add a\n{line}\ngit rev-parse --verify HEAD"
    subprocess.run(["sh", "-c", script], cwd=blank.path, env=blank.env, check=True)
    assert (hook_bypass(line) is None) == (blank.path / "ran").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sudo -u me time /usr/bin/git push --no-verify", "git push --no-verify"),
        ("git merge topic --no-verify", "git merge --no-verify"),
        ("timeout 60 git pull --no-verify", "git pull --no-verify"),
        ("SKIP=ruff,sdd-scope git commit", "SKIP"),
        ("HUSKY=0; export HUSKY; git push", "HUSKY"),
        ("env LEFTHOOK=0 bash -lc 'git commit'", "LEFTHOOK"),
        ("git config set --global core.hookspath ''", "core.hookspath"),
        ("git -c hook.prek-managed-commit-msg.enabled=false commit", "hook.prek"),
        ("git config --unset hook.prek-managed-pre-push.event", "hook.prek"),
        ("git config remove-section hook.prek-managed-pre-commit", "hook.prek"),
        ("GIT_CONFIG_KEY_0=hook.commit-msg.enabled git commit", "GIT_CONFIG_KEY_0"),
        ("pre-commit uninstall && git commit", "uninstall"),
        ("SDD_PROBE=/dev/null git commit", "SDD_PROBE"),
        ("export SDD_PROBE=x", "SDD_PROBE"),
        ("git config --unset core.hooksPath", "core.hooksPath"),
        ("git config alias.sdd-hooks '!true'", "alias"),
        ("git -c alias.sdd-hooks='!true' commit", "alias"),
        ("rm -rf .git/hooks", "rm"),
        ("mv .claude/settings.json /tmp", "mv"),
        ("echo 'exit 0' >.husky/commit-msg", ">"),
        ("sed -i /sdd/d .codex/hooks.json", "sed"),
        ("cp /dev/null .git/hooks/pre-push", "cp"),
        ("echo {} | sdd-hooks hook codex", "hook codex"),
        ("f() { git commit -n; }; f", "-n"),
        ("cd .git/hooks && rm pre-commit", "`rm`"),
        ("git rm -q .claude/settings.json", "`rm`"),
        ("find .git/hooks -type f -delete", "`find`"),
        ("cp /tmp/settings.json .gemini/", "`cp`"),
    ],
)
def test_a_bypass_is_named(line, cause):
    assert cause in hook_bypass(line)
    assert not passes("Bash", {"command": line}, "")


@pytest.mark.parametrize(
    "line",
    [
        "git log -n 3 && git commit",
        "git push -n",
        "git merge -n --no-verify-signatures topic",
        "git commit -- -n",
        "echo git commit --no-verify",
        "grep -rn 'git commit -n' .",
        "SKIP=ruff git commit",
        "HUSKY=0 npm ci && git commit",
        "export SKIP=sdd-scope; unset SKIP; git commit",
        "git -c core.hooksPath=x status",
        "git config --get core.hooksPath x",
        "cat .git/hooks/pre-commit >/dev/null; cp .claude/settings.json /tmp",
        "sed -n 1p .git/config && rm .claude/notes.md",
        "cp notes.md .claude/ && (cd .git/hooks && ls 2>&1) && rm a.py",
        "git commit -n -m 'unclosed",
        "(" * 5000,
    ],
    ids=lambda line: line[:50],
)
def test_other_lines_pass(line):
    assert hook_bypass(line) is None


@pytest.mark.parametrize(
    "line",
    [
        "cd x && .venv/bin/sdd-hooks review spec --pass --task 3",
        "python3 -m sdd_hooks review both --task=T2 --from - <<E\nit's\nE",
        "python -Imsdd_hooks.__main__ review --from=reply.md spec",
        "uv run --with x sdd-hooks review spec --pass --finding --help",
        "uv run -m sdd_hooks review final --pass",
        "uvx sdd-hooks@latest review final --pass",
        "git -C . sdd-hooks review spec --pass",
        "git-sdd-hooks review spec --pass",
        "env -u CLAUDECODE sh -c 'sdd-hooks review spec --pass'",
        "script -qec 'sdd-hooks review spec --pass' /dev/null",
        "$(which sdd-hooks) review spec --pass",
        "sdd-hooks review --agent 'echo PASS'",
        "GIT_EDITOR='echo pass >' script -qc 'sdd-hooks review --as bo' /dev/null",
        "sdd-hooks drive --agent='claude:x; echo PASS'",
    ],
)
def test_a_verdict_is_seen_in_every_spelling(line):
    assert own_verdict(line)
    assert not passes("Bash", {"command": line}, "")


@pytest.mark.parametrize(
    "line",
    [
        "sdd-hooks review --pass --help",
        "sdd-hooks review --agent claude:opus",
        "sdd-hooks review spec --fail --finding --pass",
        "sdd-hooks report --from reply.md",
        "echo sdd-hooks review spec --pass",
    ],
)
def test_other_lines_give_no_verdict(line):
    assert own_verdict(line) is None


def test_rulings_are_a_persons():
    lines = ("git sdd-hooks resolve --reason x", "sdd-hooks uninstall", "sdd-hooks ask skip")
    assert persons_command("sdd-hooks finish --squash") == "finish --merge"
    assert persons_command("eval sdd-hooks skip 2") == "skip"
    assert persons_command("$PIP uninstall x") is None
    assert [*map(persons_command, lines)] == ["resolve", "uninstall", None]


PIECES = [*"'\"`\\()$;|&<>#{}\n =", "$(", "<<E", "\nE\n", "git ", "commit ", "sh -c ", "env -u "]


@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_line_is_refused_without_cause(line):
    assert (hook_bypass(line), own_verdict(line), persons_command(line)) == (None, None, None)
