"""The process's surroundings: its locale, its streams, and a repository that it cannot write."""

import os
import shutil

import pytest

from harness import PLAN, TEST
from moves import LOGIN, from_the_start, on_trunk, statuses

pytest_plugins = ["stages"]

CHINESE = "# 计划\n\n### 任务 1：登录\n\n**文件：**\n- 创建: `src/login.py`\n\n### 任务 2：退出\n"
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def gbk(repo, folder):
    if repo.sh(f"localedef -f GBK -i C {folder}/C.GBK").code:
        pytest.skip("localedef cannot build a GBK locale here")
    env = {"LOCPATH": str(folder), "LC_ALL": "C.GBK"}
    assert repo.sh("locale charmap", **env).out == "GBK\n"
    return env


@pytest.mark.parametrize("locale", ["ascii", "gbk"])
def test_a_task_is_the_same_task_in_any_locale(repo, tmp_path, locale):
    env = gbk(repo, tmp_path) if locale == "gbk" else ASCII
    from_the_start(repo, {PLAN: CHINESE})
    assert "Started task-1: 登录" in repo.sh("sdd-hooks start 1", **env).ok().out
    repo.write(LOGIN)
    repo.git("add", "src")
    repo.commit("feat: 登录", "--trailer", "Sdd-Wip: 未完", **env).ok()
    assert (repo.trailers()["Sdd-Title"], repo.trailers()["Sdd-Wip"]) == (["登录"], ["未完"])
    assert statuses(repo.clone(tmp_path / "clone")) == {"登录": "in_progress", "退出": "pending"}


def test_closed_streams_change_no_result(unreviewed):
    unreviewed.sh("sdd-hooks verify >&-").refused("review-missing")
    assert unreviewed.sh("sdd-hooks review spec --from - --as ana <&-").rules == {"no-verdict"}
    assert unreviewed.sh("sdd-hooks review both --pass --as ana <&- >&- 2>&-") == (0, "", "")
    assert unreviewed.sh("sdd-hooks verify >&-") == (0, "", "")
    assert "pass (1 passed" in unreviewed.sh(f"sdd-hooks run -- {TEST} <&- >&-").ok().err


@pytest.fixture
def read_only(concluded):
    """Yield a function that runs a command which cannot write in `.git`. Trunk was merged in."""
    on_trunk(concluded, {"news.txt": "1\n"})
    concluded.git("merge", "-q", "--no-edit", "main")
    # Root writes whatever the modes say, unless it gives up that power.
    drop = "setpriv --bounding-set=-dac_override " if os.getuid() == 0 else ""
    if drop and not (shutil.which("setpriv") and concluded.sh(f"{drop} true").code == 0):
        pytest.skip("root cannot be kept from writing here")
    concluded.sh("chmod -R a-w .git").ok()
    assert concluded.sh(f"{drop}touch .git/new").code == 1
    yield lambda line: concluded.sh(f"{drop}sdd-hooks {line}")
    concluded.sh("chmod -R u+w .git").ok()


def test_a_read_only_repository_is_judged_but_no_suite_is_run_in_it(read_only, tmp_path):
    assert read_only("verify --require-final --json").ok().json["final_review"] == "approved"
    assert read_only("status --json").ok().json["final_review"] == "approved"
    assert "## Your reply" in read_only("brief final").ok().out
    result = read_only("run -- touch ../ran")
    assert (result.code, result.rules) == (3, {"could-not-run"})
    assert result.steps == [f'git clone {tmp_path}/repo "<a new folder>"']
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="the system has no such device")
def test_a_full_disk_under_the_output_is_an_error_that_says_so(repo):
    result = repo.sh("sdd-hooks status >/dev/full")
    assert (result.code, result.rules) == (3, {"could-not-run"})
    assert "cannot write the output" in result.err and "Exception" not in result.err


def test_a_lost_object_is_named(unreviewed):
    blob = unreviewed.git("rev-parse", "HEAD:src/login.py")
    (unreviewed.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    result = unreviewed.sdd("verify")
    assert (result.code, result.steps, blob in result.err) == (3, ["git fsck"], True)
