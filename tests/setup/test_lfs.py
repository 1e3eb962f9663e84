"""Git LFS installs no pre-push hook where ours is, so ours has to start it."""

import pytest

from installing import script, with_remote

# It records how it was called, as the real one's hook would call it.
STAND_IN = '#!/bin/sh\n{ echo "$1 $2"; cut -d" " -f1; } >>.git/lfs/calls\nexit "${LFS_CODE:-0}"\n'
ITS_HOOK = '#!/bin/sh\ngit lfs pre-push "$@"\n'
ONE_CALL = "pre-push origin\nrefs/heads/feature\n"


@pytest.fixture
def adopted(repo, tmp_path):
    with_remote(repo, tmp_path)
    script(repo, ".git/bin/git-lfs", STAND_IN)
    repo.env["PATH"] = f"{repo.path}/.git/bin:{repo.env['PATH']}"
    repo.git("config", "filter.lfs.clean", "git-lfs clean -- %f")
    repo.write({".git/lfs/objects/ab/cd/abcd": "large", ".git/lfs/calls": ""})
    return repo


def test_a_push_uploads_large_files_or_fails(adopted):
    assert adopted.sh("git push origin feature:new", LFS_CODE="2").code
    assert adopted.read(".git/lfs/calls") == ONE_CALL
    adopted.git("push", "origin", "feature:new")
    assert "upload large files" in adopted.sdd("doctor").ok().out


def test_a_refused_push_uploads_nothing(adopted):
    adopted.write({"stray.py": "x = 1\n"})
    adopted.sh("git add stray.py && git commit -qnm stray").ok()
    assert adopted.sh("git push origin feature:main").code
    assert adopted.read(".git/lfs/calls") == ""


def test_its_own_hook_is_not_doubled(adopted):
    script(adopted, ".git/hooks/pre-push", ITS_HOOK)
    adopted.sdd("install").ok()
    adopted.git("push", "origin", "feature:new")
    assert adopted.read(".git/lfs/calls") == ONE_CALL


def test_its_line_after_ours_is_never_reached(adopted):
    script(adopted, ".git/hooks/pre-push", adopted.read(".git/hooks/pre-push") + ITS_HOOK)
    adopted.git("push", "origin", "feature:new")
    assert adopted.read(".git/lfs/calls") == ONE_CALL


def test_doctor_finds_that_nothing_uploads(adopted):
    (adopted.path / ".git/hooks/pre-push").unlink()
    assert "uploads no large file" in adopted.sdd("doctor").out


def test_large_files_are_still_uploaded_after_uninstall(adopted):
    script(adopted, ".git/its-hook", ITS_HOOK)
    update = '[ "$1" = update ] && exec cp .git/its-hook .git/hooks/pre-push\n'
    script(adopted, ".git/bin/git-lfs", STAND_IN.replace("\n", f"\n{update}", 1))
    assert "git lfs update" not in adopted.sh("sdd-hooks uninstall 2>&1").ok().out
    adopted.git("push", "origin", "feature:new")
    assert adopted.read(".git/lfs/calls") == ONE_CALL


def test_uninstall_says_so_if_it_could_add_no_hook(adopted):
    assert "git lfs update" in adopted.sh("sdd-hooks uninstall 2>&1").ok().out
