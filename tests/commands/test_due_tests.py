"""`git commit` alone runs the tests: which ones, in what environment, and how often."""

import os
import signal
import subprocess

import pytest

from harness import TEST
from moves import LOGIN, approve, conclude, from_the_start

pytest_plugins = ["stages"]

COUNTED = f"echo >>.git/runs; {TEST}"
UNITTEST = "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n"
PASSES = "echo 1 passed in 0.1s"


def begin(repo, policy, files=LOGIN, task="1"):
    from_the_start(repo, {".sdd-hooks.toml": policy})
    repo.sdd(f"start {task}").ok()
    stage(repo, files)


def stage(repo, files):
    repo.write(files)
    repo.git("add", "--", *files)


def ran(result):
    lines = result.text.splitlines()
    return [line.split("`")[1] for line in lines if line.startswith("sdd-hooks: running")]


def test_each_content_is_tested_once_from_commit_to_merge(repo):
    begin(repo, f'[checks]\ntest = "{COUNTED}"\n', {"src/login.py": "BROKEN\n"})
    assert "'BROKEN' unexpectedly found" in repo.commit().refused("tests-failed").err
    stage(repo, LOGIN)
    assert ran(repo.commit()) == [COUNTED]
    assert repo.trailers()["Sdd-Test"] == [f"pass passed=1 failed=0 skipped=0 -- {COUNTED}"]
    repo.commit("feat: reworded", "--amend").ok()
    approve(repo)
    conclude(repo)
    repo.sdd("finish --merge").ok()
    assert repo.read(".git/runs") == "\n\n"


def test_a_typed_command_vouches_for_its_content_alone(repo):
    from_the_start(repo, {"tests/test_a.py": UNITTEST})
    repo.sdd("start 1").ok()
    stage(repo, LOGIN)
    assert ran(repo.commit().ok()) == ["python3 -m unittest discover -s tests"]
    stage(repo, {"src/login.py": "x = 2\n"})
    repo.test().ok()
    assert ran(repo.commit().ok()) == []
    assert repo.trailers()["Sdd-Instead-Of"] == ["python3 -m unittest discover -s tests"]
    stage(repo, {"src/login.py": "x = 3\n"})
    assert ran(repo.commit().ok()) == ["python3 -m unittest discover -s tests"]
    assert "Sdd-Instead-Of" not in repo.trailers()


def test_the_tests_see_what_a_formatter_made(repo):
    hook = repo.path / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\necho 'x = 1' >src/login.py && git add src/login.py\n")
    begin(repo, f'[checks]\ntest = "{TEST}"\n', {"src/login.py": "BROKEN\n"})
    assert ran(repo.commit().ok()) == [TEST]


@pytest.mark.parametrize("command", ["no-such-runner -q", "python -S -m no_such_runner"])
def test_a_runner_that_is_missing_is_no_failure(repo, command):
    begin(repo, f'[checks]\ntest = "{command}"\n')
    assert "such" in repo.commit().refused("untested").err.partition("is missing: ")[2]


def test_the_tests_get_the_users_environment(repo):
    begin(repo, '[checks]\ntest = "env >.git/seen"\n')
    repo.sh("git -c core.abbrev=9 commit -qam x", MINE="kept").ok()
    seen = dict(line.partition("=")[::2] for line in repo.read(".git/seen").splitlines())
    assert [name for name in seen if name.startswith("GIT_")] == ["GIT_CONFIG_NOSYSTEM"]
    assert (seen["PATH"], seen["MINE"]) == (repo.env["PATH"], "kept")


def test_ctrl_c_leaves_everything_as_it_was(repo):
    begin(repo, '[checks]\ntest = "echo $$ >.git/fifo; exec sleep 600"\n')
    repo.write({"src/login.py": "x = 2\n"})
    state = "git status --porcelain=v2 -b; ls .git/*.lock; cat .git/sdd-hooks/ledger.toml"
    before = repo.sh(state)
    os.mkfifo(repo.path / ".git/fifo")
    with subprocess.Popen(
        ["git", "commit", "-am", "feat: x"],
        cwd=repo.path,
        env=repo.env,
        stderr=subprocess.PIPE,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as commit:
        suite = int(repo.read(".git/fifo"))
        os.killpg(commit.pid, signal.SIGINT)
        assert commit.communicate()[1].endswith(b"interrupted\n")
    assert repo.sh(state) == before
    with pytest.raises(ProcessLookupError):
        os.kill(suite, 0)


def test_a_fixup_is_tested_so_that_an_autosquash_needs_no_run(unreviewed):
    repo = unreviewed
    stage(repo, {"src/login.py": "BROKEN\n"})
    repo.git("commit", "--fixup=HEAD")
    assert "Sdd-Wip" in repo.trailers()
    stage(repo, {"src/login.py": "x = 2\n"})
    repo.git("commit", "--fixup=HEAD~")
    repo.git("rebase", "-qi", "--autosquash", "main", GIT_EDITOR="true")
    approve(repo)


def test_a_run_made_under_another_task_is_not_repeated(reviewed):
    stage(reviewed, {"src/logout.py": "y = 1\n"})
    reviewed.test().ok()
    reviewed.sdd("advance").ok()
    assert ran(reviewed.commit().ok()) == []


def test_a_check_is_run_for_its_own_paths_and_vouches_for_no_others(repo):
    core, web = f"{PASSES} core", f"{PASSES} web"
    policy = f'[checks.test]\nrun = "{core}"\npaths = ["src/"]\n'
    policy += f'[checks.web]\nrun = "{web}"\npaths = ["web/"]\n'
    begin(repo, policy, {"docs/logo.svg": "<svg/>"}, "all --files docs --files web --files cli")
    assert ran(repo.commit().ok()) == []
    stage(repo, {"cli/main.js": "x\n"})
    repo.sdd("run --", core).ok()
    assert "no check's `paths` has cli/main.js" in repo.commit().refused("untested").err
    repo.git("rm", "-qf", "cli/main.js")
    stage(repo, {"web/app.js": "x\n"})
    assert ran(repo.commit().ok()) == [web]


def test_work_outside_a_task_passes_the_checks_too(repo):
    from_the_start(repo, {".sdd-hooks.toml": f'[checks]\ntest = "{TEST}"\n'})
    stage(repo, {"src/hot.py": "BROKEN\n"})
    repo.commit("fix: x\n\nSdd-No-Task: urgent").refused("tests-failed")
    stage(repo, {"src/hot.py": "x = 1\n"})
    repo.commit("fix: x\n\nSdd-No-Task: urgent").ok()
    assert repo.trailers()["Sdd-Test"][0].startswith("pass passed=1")


def test_finish_runs_the_whole_suite_that_no_task_ran(concluded):
    repo = concluded
    assert "whole suite was not run" in repo.sdd("finish").ok().err
    repo.git("switch", "-q", "main")
    stage(repo, {"tests/test_a.py": UNITTEST.replace("pass", "self.fail('red')")})
    repo.sh("git commit -qnm suite && git rebase -q main feature").ok()
    assert "AssertionError: red" in repo.sdd("finish --merge").refused("tests-failed").err
    assert repo.git("branch", "--show-current") == "feature"


def test_finish_takes_no_suite_that_saw_other_content_for_a_pass(repo):
    reads = UNITTEST.replace("pass", "self.assertEqual(open('limit.txt').read(), '1')")
    from_the_start(repo, {"tests/test_a.py": reads, "limit.txt": "1"})
    repo.complete("1", LOGIN)
    conclude(repo)
    repo.write({"limit.txt": "2"})
    refusal = repo.sdd("finish").refused("untested")
    assert "limit.txt" in refusal.err
    repo.git("checkout", "limit.txt")
    assert "warning" not in repo.sdd("finish").ok().err


@pytest.mark.parametrize("flags", [(), ("src/login.py",)])
def test_a_partial_commit_is_tested_as_it_is_staged(repo, flags):
    begin(repo, f'[checks]\ntest = "cat other.py src/* >.git/seen; {TEST}"\n')
    left_out = {"other.py": "x = 1\n# later\n"} | ({} if flags else {"src/login.py": "BROKEN\n"})
    repo.write(left_out)
    repo.commit("feat: a part", *flags).ok()
    assert repo.read(".git/seen") == "x = 1\nx = 1\n" and "Sdd-Test" in repo.trailers()
    assert {path: repo.read(path) for path in left_out} == left_out


def test_an_unstaged_fix_does_not_get_a_broken_part_in(repo):
    begin(repo, f'[checks]\ntest = "{TEST}"\n', {"src/login.py": "BROKEN\n"})
    repo.write(LOGIN)
    repo.commit().refused("tests-failed")
    assert repo.read("src/login.py") == "x = 1\n"


def test_untracked_source_that_is_left_out_is_refused_and_no_file_is_touched(repo):
    begin(repo, f'[checks]\ntest = "{TEST}"\n')
    repo.write({"helper.py": "\n", "other.py": "x = 22\n"})
    written = (repo.path / "other.py").stat().st_mtime_ns
    assert "helper.py" in repo.commit().refused("untested").err
    assert (repo.path / "other.py").stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("save", "result"),
    [("echo '# saved' >>other.py", "x = 22\n# saved\n"), ("echo x = 333 >other.py", "x = 333\n")],
)
def test_a_save_during_a_partial_commit_stays(repo, save, result):
    begin(repo, f'[checks]\ntest = "{save}; {TEST}"\n')
    repo.write({"other.py": "x = 22\n"})
    said = repo.commit().err
    assert repo.read("other.py") == result
    if "22" not in result:
        repo.sh(said.partition("as before: ")[2].split("\n")[0]).ok()
        assert repo.read("other.py") == "x = 22\n"


def test_a_formatter_in_the_test_command_does_not_displace_an_unstaged_edit(repo):
    begin(repo, f"[checks]\ntest = \"echo 'x = (1)' >other.py; {TEST}\"\n")
    repo.write({"other.py": "x = 22\n"})
    said = repo.commit().err
    assert repo.read("other.py") == "x = 22\n"
    repo.sh(said.partition("To undo: ")[2].split("\n")[0]).ok()
    assert repo.read("other.py") == "x = (1)\n"


def test_after_a_kill_the_next_command_brings_back_what_a_commit_left_out(repo):
    begin(repo, '[checks]\ntest = "kill -9 $PPID"\n')
    repo.write({"other.py": "x = 22\n"})
    assert repo.commit().code and repo.read("other.py") == "x = 1\n"
    assert "`git commit` was cut short" in repo.sdd("status").ok().err
    assert repo.read("other.py") == "x = 22\n"


@pytest.mark.parametrize("set_up", ["husky", "lefthook install"])
def test_a_partial_commit_is_tested_as_staged_under_a_hook_manager(repo, node_tools, set_up):
    repo.env["PATH"] += f":{next(node_tools.glob('lefthook-*/bin'))}:{node_tools / '.bin'}"
    if "lefthook" in set_up:
        repo.write({"lefthook.yml": "pre-commit:\n  commands:\n    mine:\n      run: 'true'\n"})
    repo.sh(f"sdd-hooks uninstall; {set_up}").ok()
    assert repo.sdd("install --json").ok().json["hooks"]["pre-commit"] in set_up
    repo.sh(set_up).ok()
    repo.git("add", "-A")
    begin(repo, f'[checks]\ntest = "{TEST}"\n')
    left_out = {"other.py": "x = 1\n# later\n", "src/login.py": "x = 1\nBROKEN\n"}
    repo.write(left_out)
    repo.commit().ok()
    assert "Sdd-Test" in repo.trailers()
    assert {path: repo.read(path) for path in left_out} == left_out


def test_finish_takes_a_check_for_the_whole_suite_of_its_own_paths(repo):
    begin(repo, f'[checks.test]\nrun = "{PASSES}"\npaths = ["src/"]\n')
    repo.commit().ok()
    approve(repo)
    conclude(repo)
    finished = repo.sdd("finish --json").ok()
    assert (ran(finished), finished.json["notices"]) == ([], [])


def test_a_typed_command_may_begin_with_a_variable(repo):
    repo.sdd("start 1").ok()
    done = repo.sdd("run --json -- N=2 sh -c", 'echo "$N passed in 0.1s"').ok()
    assert done.json["runs"][0]["counts"]["passed"] == 2
