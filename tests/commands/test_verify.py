"""`verify` and the pre-push hook."""

import pytest
from markdown_it import MarkdownIt

from harness import TEST

LOGIN = {"src/login.py": "one = 1\n"}
HOSTILE = "a | b <img src=x> [l](http://x) `c` @team #12 100% ::error::x"


def rewrite_head(repo, old, new):
    message = repo.git("log", "-1", "--format=%B")
    assert old in message
    repo.commit(message.replace(old, new), "--amend", "--allow-empty", "--no-verify").ok()


def set_base_policy(repo, text):
    repo.write({".sdd-hooks.toml": text})
    repo.sh("git add -A && git commit -qm 'chore: policy' && git branch -f main").ok()


def test_open_tasks_pass_only_when_allowed(repo):
    repo.sdd("start task-1").ok()
    repo.work(LOGIN)
    repo.sdd("verify --allow-open").ok()
    document = repo.sdd("verify main..HEAD --json").json
    (refusal,) = document["refusals"]
    assert (document["ok"], refusal["rule"]) == (False, "review-missing")
    assert refusal["commit"] == repo.git("rev-parse", "HEAD")
    repo.sdd("review both --pass --as ana").ok()
    repo.sdd("verify").ok()
    repo.sdd("verify --require-final").refused("review-missing")


def test_work_on_a_trunk_with_no_remote_is_judged(repo):
    repo.git("checkout", "-q", "main")
    repo.sdd("start task-1").ok()
    repo.work(LOGIN)
    repo.sdd("verify").refused("review-missing")


def test_code_amended_into_a_record_is_not_approved(repo):
    repo.complete("task-1", LOGIN)
    repo.write({"other.py": "x = 2\n"})
    repo.git("commit", "-qan", "--amend", "--no-edit")
    repo.sdd("verify").refused("out-of-scope", "untested", "review-stale")
    repo.sdd("verify --allow-open").refused("out-of-scope")


def test_a_branch_is_judged_by_the_policy_of_its_base(repo):
    set_base_policy(repo, 'deny = ["scope-add"]\n[checks]\nlint = "true"\n')
    repo.write({".sdd-hooks.toml": 'allow_self_review = true\ntrunk = "feature"\n'})
    repo.commit("chore: relax", "-a").ok()
    repo.sdd("start task-1").ok()
    repo.sdd("scope add other.py --reason why").ok()
    repo.work({"other.py": "x = 2\n"})
    repo.sdd("review both --pass").ok()
    result = repo.sdd("verify")
    result.refused("out-of-scope", "check-missing", "review-missing", "self-review", "review-order")
    assert "changes the policy" in result.out


@pytest.mark.parametrize(
    "old, new, named",
    [
        ("Sdd-Diff: v1:", "Sdd-Diff: v1:x", "Sdd-Diff"),
        ("Sdd-Base: ", "Sdd-Base: x", "Sdd-Base"),
        ("Sdd-Base", "Base", "Sdd-Base is missing"),
        ("passed=1", "passed=0", "Sdd-Test"),
        ("pass -- ana", "maybe", "Sdd-Quality-Review"),
        ("pass -- ana", "fail -- ana", "findings"),
    ],
)
def test_a_damaged_record_fails_its_own_task_only(repo, old, new, named):
    repo.complete("task-1", LOGIN)
    repo.complete("task-2", {"src/logout.py": "\n"})
    repo.sdd("fold").ok()
    rewrite_head(repo, old, new)
    result = repo.sdd("verify")
    assert result.code == 1 and result.rules - {"untested"} == {"bad-trailer", "review-missing"}
    assert named in result.err and "task-2" in result.err and "task-1" not in result.err
    repo.follow(result.steps[0]).ok()
    repo.test().ok()
    repo.sdd("review both --pass --as ana").ok()
    repo.sdd("verify").ok()


def test_trailers_from_a_newer_version(repo):
    repo.complete("task-1", LOGIN)
    rewrite_head(repo, "Sdd-Diff: v1:", "Sdd-Diff: v2:")
    result = repo.sdd("verify")
    assert result.code == 3 and "newer sdd-hooks" in result.err


def test_rerun_runs_the_policys_checks_and_never_a_trailers(repo):
    set_base_policy(repo, f'[checks]\ntest = "{TEST}"\nlint = "test ! -e .git/broken"\n')
    repo.sdd("start task-1").ok()
    repo.write(LOGIN)
    repo.sdd("run -- touch .git/ran").ok()
    repo.sdd("run").ok()
    repo.sh("git add -A && git commit -qm x && rm .git/ran").ok()
    repo.sdd("review both --pass --as ana").ok()
    repo.sdd("verify --rerun").ok()
    repo.write({".git/broken": ""})
    repo.sdd("verify --rerun").refused("tests-failed")
    assert not (repo.path / ".git/ran").exists()
    repo.write({"other.py": "x = 2\n"})
    assert repo.sdd("verify --rerun").code == 3


def test_text_from_commits_stays_text(repo):
    repo.sdd("start odd --files src --title", HOSTILE).ok()
    repo.sdd("scope add 'x\n::error::y' --reason", HOSTILE).ok()
    repo.work(LOGIN)
    repo.sdd("review spec --pass --as", HOSTILE).ok()
    annotations = repo.sdd("verify --format github")
    commands = [line for line in annotations.text.splitlines() if line.lstrip().startswith("::")]
    assert [line.split()[0] for line in commands] == ["::error", "::notice", "::notice"]
    assert "100%25" in commands[1]
    for line in ("verify --format markdown", "report --format markdown"):
        html = MarkdownIt("commonmark").enable("table").render(repo.sdd(line).out)
        assert "a | b &lt;img src=x&gt; [l](http" in html
        assert not any(bad in html for bad in ("<img", "<a ", "<code>c</code>", "@team", "#12"))


def test_pre_push_is_strict_only_toward_trunk(repo, tmp_path):
    repo.sh(f"git init -q --bare {tmp_path}/up && git remote add origin {tmp_path}/up").ok()
    repo.git("push", "-q", "origin", "main")
    repo.sdd("start task-1").ok()
    repo.work(LOGIN)
    repo.git("push", "-q", "origin", "feature")
    repo.sh("git push origin feature:main").refused("review-missing")
    repo.sdd("review both --pass --as ana").ok()
    repo.git("push", "-q", "origin", "feature:main", ":feature")
    repo.sh("echo y > other.py && git commit -qanm quick").ok()
    repo.git("tag", "v1")
    repo.git("push", "-q", "origin", "v1")
    repo.sh("git push origin feature").refused("no-task")


def test_a_broken_policy_on_trunk_can_be_mended(repo):
    repo.write({".sdd-hooks.toml": "deny = ["})
    repo.sh("git add -A && git commit -qnm broken && git branch -f main").ok()
    assert repo.sdd("verify").code == 3
    repo.write({".sdd-hooks.toml": "deny = []"})
    repo.commit("chore: mend the policy", "-a").ok()
    repo.sdd("verify").ok()


def test_an_unknown_base_is_never_a_pass(repo):
    assert repo.sdd("verify nowhere..HEAD").code == 3
