import pytest

from harness import Repo
from installing import script, snapshot
from sdd_hooks.store import schemas


def faults(repo, **env):
    result = repo.sdd("doctor --json", **env)
    assert schemas.violations("doctor", result.json) == []
    found = {each["name"]: each for each in result.json["findings"] if not each["ok"]}
    assert result.code == (1 if found else 0)
    return found


def test_doctor_changes_nothing_and_runs_no_other_hook(repo):
    script(repo, ".git/hooks/pre-commit", "#!/bin/sh\ntouch ran\n")
    repo.sdd("install").ok()
    repo.write({"other.py": "staged\n"})
    repo.git("add", "other.py")
    repo.write({"other.py": "unstaged\n"})
    before = snapshot(repo.path), repo.git("count-objects")
    assert repo.sdd("doctor").ok().out.count("fires (native)") == 3
    assert (snapshot(repo.path), repo.git("count-objects")) == before


def test_doctor_in_an_empty_sha256_repository(tmp_path, env):
    repo = Repo.create(tmp_path / "new", env, "--object-format=sha256")
    repo.sdd("install --native").ok()
    assert faults(repo) == {}


@pytest.mark.parametrize(
    ("damage", "names"),
    [
        ("chmod -x .git/hooks/commit-msg", {"commit-msg"}),
        ("git config core.hooksPath .githooks", {"pre-commit", "commit-msg", "pre-push"}),
        ("sed -i.bak '3,4d' .git/hooks/pre-push", {"pre-push"}),
        ("mkdir .git/sdd-hooks && echo '[' >.git/sdd-hooks/ledger.toml", {"ledger"}),
        ("git config --global --unset user.email", {"identity"}),
    ],
)
def test_the_fix_that_is_named_works(repo, damage, names):
    repo.sh(damage).ok()
    found = faults(repo)
    assert set(found) == names
    repo.follow(found[min(names)]["next"][0]).ok()
    assert faults(repo) == {}


def test_a_hook_that_looks_right_but_does_not_fire(repo):
    text = '#!/bin/sh\necho "not today"\nif false; then sdd-hooks hook commit-msg "$1"; fi\n'
    script(repo, ".git/hooks/commit-msg", text)
    assert "never called us: not today" in faults(repo)["commit-msg"]["message"]


def test_a_hook_that_swallows_the_refs(repo):
    script(repo, ".git/hooks/pre-push", '#!/bin/sh\ncat >/dev/null\nsdd-hooks hook pre-push "$@"\n')
    assert "did not pass on the refs" in faults(repo)["pre-push"]["message"]


def test_jj_is_named_with_and_without_a_git_folder(repo, tmp_path):
    for folder in (repo.path, tmp_path / "home"):
        (folder / ".jj").mkdir()
        result = Repo(folder, repo.env).sdd("doctor")
        assert result.code and "jj runs no git hooks" in result.text


def test_a_shallow_clone_with_a_broken_policy(repo, tmp_path):
    repo.commit("chore: more", "--allow-empty", "--no-verify").ok()
    clone = repo.clone(tmp_path / "clone", "--no-local", "--depth=1")
    clone.write({".sdd-hooks.toml": "evidence = 3\n"})
    found = faults(clone)
    assert found["history"]["next"] == ["git fetch --unshallow"]
    assert "evidence" in found["policy"]["message"]


def test_the_programs_of_checks_must_exist(repo):
    checks = {"a": "CI=1 git status | cat", "b": "true && no-such-tool -q", "c": "cd web && ./t"}
    lines = (f'{name} = "{line}"\n' for name, line in checks.items())
    repo.write({".sdd-hooks.toml": "[checks]\n" + "".join(lines)})
    found = faults(repo)
    assert set(found) == {"checks.b"} and "no-such-tool" in found["checks.b"]["message"]
