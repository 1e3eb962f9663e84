"""Everything but `drive` runs without what only POSIX has. Windows itself is not at hand."""

import pytest

from installing import script

# Python runs this at start-up, in the hooks that git starts too.
WITHOUT_POSIX = """\
import os, signal, sys, warnings
for name in ("fcntl", "termios", "tty", "pty", "pwd", "grp", "resource"):
    sys.modules[name] = None
for name in ("killpg", "setsid", "getpgid", "fork", "mkfifo", "getuid", "wait4"):
    delattr(os, name)
for name in ("SIGHUP", "SIGQUIT", "SIGKILL"):
    delattr(signal, name)
def symlink(*args, **options):
    raise OSError("a required privilege is not held by the client")
os.symlink = symlink
warnings.filterwarnings("ignore", "only soft file lock")
"""


@pytest.fixture
def hidden(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WITHOUT_POSIX)
    return {"PYTHONPATH": str(tmp_path)}


def test_the_demo(blank, hidden):
    assert blank.sh("python -c 'import fcntl'", **hidden).code == 1
    assert "task-1 is complete" in blank.sh("sdd-hooks demo", **hidden).ok().out


def test_help_works_and_drive_says_that_it_needs_wsl(repo, hidden):
    assert "drive" in repo.sh("sdd-hooks --help", **hidden).ok().out
    assert "needs WSL" in repo.sh("sdd-hooks drive --agent true", **hidden).err


def test_a_time_limit(repo, hidden):
    result = repo.sh("sdd-hooks run --timeout 0.1 -- sleep 600", **hidden)
    assert result.code == 1 and "Traceback" not in result.err


def test_an_earlier_hook_finds_its_neighbours_without_links(blank, hidden):
    script(blank, ".git/hooks/commit-msg", '#!/bin/sh\n. "${0%/*}/lib.sh"\n')
    blank.write({".git/hooks/lib.sh": "echo ran >.git/log\n"})
    blank.sh("sdd-hooks install --native && git commit -qm x --allow-empty", **hidden).ok()
    assert blank.read(".git/log") == "ran\n"
    blank.sdd("uninstall").ok()
    assert not (blank.path / ".git/hooks.before-sdd").exists()
