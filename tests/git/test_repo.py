"""Unusual repositories and settings give the same results."""

import pytest

from harness import TEST, Repo

LOGIN = {"src/login.py": "one = 1\n\ntwo = 2\n"}
SETTINGS = """\
[diff]
algorithm = histogram
noprefix = true
context = 9
renames = copies
external = false
suppressBlankEmpty = true
ignoreSubmodules = all
relative = true
[trailer]
separators = "#"
ifmissing = doNothing
[trailer "sdd-task"]
key = Ticket
[log]
showSignature = true
decorate = full
mailmap = true
[format]
pretty = oneline
[color]
ui = always
[status]
showUntrackedFiles = no
[i18n]
logOutputEncoding = UTF-16
[core]
commentChar = S
quotePath = false
abbrev = 5
autocrlf = true
safecrlf = warn
"""


def goes_through(repo, files=LOGIN):
    repo.sdd("start task-1").ok()
    repo.work(files)
    repo.write({"other.py": "x = 2\n"})
    repo.commit("feat: x", "-a").refused("out-of-scope")
    repo.git("checkout", "other.py")
    repo.sdd("review both --pass --as ana").ok()
    repo.sdd("advance").ok()
    return repo.sdd("verify --json").ok().json


@pytest.mark.parametrize("flag", ["--object-format=sha256", "--ref-format=reftable"])
def test_other_storage(tmp_path, blank, flag):
    if blank.sh(f"git init -q {flag} probe").code:
        pytest.skip(f"this git has no {flag}")
    repo = Repo.create(tmp_path / "repo", blank.env, flag).seed()
    assert goes_through(repo)["tasks"][0]["status"] == "complete"


@pytest.mark.parametrize(
    "set_up",
    [
        "git update-index --split-index",
        "git sparse-checkout set --sparse-index src checks",
        "git config core.fileMode false && chmod +x README.md",
    ],
)
def test_other_indexes(repo, set_up):
    repo.sh(set_up).ok()
    if "sparse" in set_up:
        repo.sh("git sparse-checkout add docs/plans").ok()
    assert goes_through(repo)["ok"]


def test_settings_change_no_fingerprint(repo, tmp_path):
    repo.write(
        {".git/config": repo.read(".git/config") + SETTINGS, ".git/info/attributes": "* -diff"}
    )
    repo.env["GIT_DIFF_OPTS"] = "-u7"
    here = goes_through(repo, {"src/login.py": LOGIN["src/login.py"].replace("\n", "\r\n")})
    del repo.env["GIT_DIFF_OPTS"]
    assert repo.clone(tmp_path / "clone").sdd("verify --json").json == here


def test_a_partial_clone(repo, tmp_path):
    here = goes_through(repo)
    repo.git("config", "uploadpack.allowFilter", "true")
    assert (
        repo.clone(tmp_path / "c", "--no-local", "--filter=blob:none").sdd("verify --json").json
        == here
    )


def test_a_shallow_clone_is_never_a_pass(repo, tmp_path):
    goes_through(repo)
    clone = repo.clone(tmp_path / "clone", "--no-local", "--depth=1")
    assert clone.sdd("status").code == 3
    clone.sdd("install --native").ok()
    clone.sh("echo y > other.py && git commit -qam fix -m 'Sdd-No-Task: small'").ok()
    failure = clone.sdd("verify")
    assert failure.code == 3
    clone.follow(failure.steps[0]).ok()
    assert clone.sdd("verify --json").ok().json["tasks"]


def test_a_submodules_commit_is_content(repo, tmp_path):
    library = repo.clone(tmp_path / "library")
    repo.sdd("start lib --files vendor --files .gitmodules").ok()
    repo.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.path), "vendor"
    )
    repo.test().ok()
    repo.commit().ok()
    repo.sdd("review both --pass --as ana").ok()
    repo.git("commit", "-q", "--allow-empty", "-m", "newer", cwd="vendor")
    assert TEST in repo.commit("feat: bump", "-a").ok().text  # the earlier run does not count
    assert repo.status("lib") == "spec_review"


def test_records_are_signed_when_commits_are(repo):
    if repo.sh("ssh-keygen -q -t ed25519 -N '' -f .git/key").code:
        pytest.skip("there is no ssh-keygen")
    for setting in (
        "gpg.format ssh",
        f"user.signingKey {repo.path}/.git/key",
        "commit.gpgsign true",
    ):
        repo.git("config", *setting.split())
    repo.complete("task-1", LOGIN)
    assert "SSH SIGNATURE" in repo.git("cat-file", "commit", "HEAD")


@pytest.mark.parametrize("branch", ["feature", "main"])
def test_a_plan_is_followed_far_back_along_trunk(repo, branch):
    repo.git("checkout", "-q", "main")
    for task, files in (("task-1", LOGIN), ("task-2", {"src/logout.py": "\n"})):
        repo.complete(task, files)
        filler = "commit refs/heads/main\ncommitter a <a@b> 4000000000 +0000\ndata 1\nx\n"
        stream = f"{filler}from {repo.git('rev-parse', 'HEAD')}\n{filler * 700}"
        repo.git("fast-import", "--quiet", stdin=stream)
        repo.env |= {"GIT_COMMITTER_DATE": "4000000000 +0000"}
    repo.git("checkout", "-qB", branch)
    assert [task["status"] for task in repo.tasks().values()] == ["complete", "complete", "pending"]
