import io
import os
import signal
import subprocess
import sys
import tracemalloc

import pytest

from sdd_hooks.model.errors import CannotRunError
from sdd_hooks.model.evidence import Counts
from sdd_hooks.runners import group, process
from sdd_hooks.runners.process import execute

PASS = "echo 2 passed in 0.01s"
# Its child holds a named pipe open for as long as it lives.
STUBBORN = "(trap '' INT TERM HUP; echo ready; exec sleep 600) 3>alive & wait"


@pytest.fixture
def sh(tmp_path, monkeypatch):
    monkeypatch.setattr(group, "GRACE", 0.1)

    def run(line, echo=None, timeout=None):
        argv = ["sh", "-c", line]
        echo = echo or io.BytesIO()
        return execute(argv, cwd=str(tmp_path), env=os.environ, timeout=timeout, echo=echo)

    return run


@pytest.fixture
def alive(tmp_path):
    """Reading it returns once every process that has it open has ended."""
    os.mkfifo(tmp_path / "alive")
    with open(os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        os.set_blocking(pipe.fileno(), True)
        yield pipe


class Reacting(io.RawIOBase):
    def __init__(self, react):
        self.write = react


def test_real_runners_are_summed(sh, tmp_path):
    (tmp_path / "test_a.py").write_text(
        "import unittest\n"
        "class T(unittest.TestCase):\n"
        "    def test_good(self): pass\n"
        "    def test_bad(self): self.fail()\n"
    )
    python = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 '{sys.executable}'"
    done = sh(f"{python} -m pytest -q; {python} -m unittest -k good")
    assert (done.exit_code, done.counts) == (0, Counts(2, 1, 0))


def test_both_streams_are_shown_as_they_are_and_the_tail_is_plain(sh):
    echo = io.BytesIO()
    done = sh(r"printf '\033[31ma\033[0m\n'; printf 'b\377' >&2; exit 7", echo)
    assert echo.getvalue() == b"\x1b[31ma\x1b[0m\nb\xff"
    assert done == (7, None, False, "a\nb\ufffd", "")


def test_half_a_line_is_shown_at_once(sh, tmp_path):
    echo = Reacting(lambda _: (tmp_path / "seen").touch())
    assert sh("printf .; until [ -e seen ]; do sleep 0.01; done", echo, timeout=30).exit_code == 0


def test_a_closed_echo_loses_nothing(sh):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb", buffering=0) as echo:
        assert sh(f"seq 50000; {PASS}", echo).counts == Counts(2)


def test_a_flood_without_newlines_is_not_kept(sh):
    tracemalloc.start()
    try:
        done = sh(f"head -c 50000000 /dev/zero; echo; {PASS}", Reacting(len))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert done.counts == Counts(2)
    assert peak < 5_000_000


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_ends_the_group_even_if_swallowed(sh, alive, number):
    original = signal.signal(number, signal.default_int_handler)  # CI may have it ignored
    try:
        with pytest.raises(KeyboardInterrupt):
            echo = Reacting(lambda _: os.kill(os.getpid(), number))
            sh(f"trap 'exit 0' {int(number)}; {STUBBORN}", echo)
        assert signal.getsignal(number) is signal.default_int_handler
    finally:
        signal.signal(number, original)
    assert alive.read() == b""


def test_an_interrupted_command_may_clean_up(sh, tmp_path, monkeypatch):
    monkeypatch.setattr(group, "GRACE", 30)
    line = "trap 'sleep 0.1; : >clean; exit 0' TERM; echo ready; while :; do sleep 0.01; done 2>&-"
    with pytest.raises(KeyboardInterrupt):
        sh(line, Reacting(lambda _: os.kill(os.getpid(), signal.SIGTERM)))
    assert (tmp_path / "clean").exists()


def test_a_timeout_ends_the_group_and_is_never_exit_0(sh, alive):
    done = sh(f"trap 'exit 0' TERM; {STUBBORN}", timeout=0.2)
    assert done.timed_out and done.exit_code != 0
    assert alive.read() == b""


def test_a_timeout_holds_after_the_command_closes_its_output(sh):
    assert sh("exec sleep 600 >&- 2>&-", timeout=0.05).timed_out


def test_a_daemon_left_behind_is_neither_awaited_nor_killed(sh, tmp_path):
    assert sh(f"sleep 600 & echo $! >pid; {PASS}").counts == Counts(2)
    os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)


def test_death_by_signal_reads_as_in_a_shell(sh):
    assert sh("kill -9 $$").exit_code == 137


@pytest.mark.parametrize(("program", "cause"), [("nope", "no such"), ("./a", "not an executable")])
def test_a_program_that_cannot_start(tmp_path, program, cause):
    (tmp_path / "a").touch()
    with pytest.raises(CannotRunError, match=f"{program}: .*{cause}"):
        execute([program], cwd=str(tmp_path), env=os.environ, timeout=None, echo=io.BytesIO())


def test_a_group_takes_input_and_can_keep_errors_apart(tmp_path):
    prompt = b"x" * 1_000_000
    with group.process_group(
        ["sh", "-c", "echo noise >&2; cat"],
        cwd=str(tmp_path),
        env=os.environ,
        timeout=None,
        stdin=prompt,
        stderr=subprocess.DEVNULL,
    ) as running:
        reply = b"".join(running.output())
    assert (running.exit_code, reply) == (0, prompt)


@pytest.mark.parametrize("kept_back", [False, True])
def test_a_long_run_that_shows_nothing_is_named(sh, tmp_path, monkeypatch, kept_back):
    monkeypatch.setattr(process, "PATIENCE", 0.05)
    with open(tmp_path / "said", "w") as said, open(os.devnull, "wb") as nowhere:
        monkeypatch.setattr(sys, "stderr", said)
        talk = "echo watching;" if kept_back else ":;"
        line = f"echo watching; until grep -q 'line: watching$' said; do {talk} sleep 0.01; done"
        assert sh(line, nowhere if kept_back else None, timeout=30).exit_code == 0
    assert "still waiting for `sh` after " in (tmp_path / "said").read_text()


@pytest.mark.parametrize(
    ("line", "is_missing"),
    [
        (f"{PASS} && no-such-runner", True),
        ("echo 1 failed in 0.01s; no-such-runner", False),
    ],
)
def test_a_missing_runner_after_other_suites(sh, line, is_missing):
    assert bool(sh(line).missing) == is_missing
