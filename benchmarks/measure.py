"""Whole processes, timed in turn, and checked each time to have done their job."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

STOPWATCH = (sys.executable, "-I", "-S", str(Path(__file__).with_name("stopwatch.py")))
KEPT_BYTES = 16 << 20


class JobNotDoneError(Exception):
    """A command failed or had the wrong effect, so its time means nothing."""


class Sample(NamedTuple):
    code: int
    seconds: float
    peak_bytes: int
    out: str  # its last KEPT_BYTES
    err: str
    out_bytes: int


class Job(NamedTuple):
    line: str
    folder: Path
    worked: Callable[[Sample], bool]
    prepare: Callable[[], object] = lambda: None  # not timed
    env: Mapping[str, str] = {}
    stdin: str = ""
    code: int = 0

    def sample(self) -> Sample:
        self.prepare()
        with tempfile.NamedTemporaryFile("r") as report, tempfile.TemporaryFile() as out:
            done = subprocess.run(
                [*STOPWATCH, report.name, *shlex.split(self.line)],
                cwd=self.folder,
                env={**os.environ, **self.env},
                input=self.stdin,
                stdout=out,
                stderr=subprocess.PIPE,
                text=True,
            )
            if done.returncode:
                raise JobNotDoneError(f"`{self.line}` did not start:\n{done.stderr}")
            code, seconds, peak = report.read().split()
            size = out.seek(0, os.SEEK_END)
            out.seek(max(0, size - KEPT_BYTES))
            text = out.read().decode(errors="replace")
        sample = Sample(int(code), float(seconds), int(peak), text, done.stderr, size)
        if sample.code != self.code or not self.worked(sample):
            raise JobNotDoneError(
                f"`{self.line}` did not do its job in {self.folder} (exit {code}):\n"
                f"{sample.out[-1000:]}{sample.err[-1000:]}"
            )
        return sample


def medians(jobs: Mapping[str, Job], rounds: int) -> dict[str, float]:
    """Median seconds. The jobs take turns, so that a busy moment costs them all alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for turn in range(rounds + 1):
        for name in list(jobs)[:: -1 if turn % 2 else 1]:
            times[name].append(jobs[name].sample().seconds)
    return {name: statistics.median(after_warm_up) for name, (_, *after_warm_up) in times.items()}


def call(folder: Path, line: str, stdin: bytes = b"") -> str:
    """The output of a command that is not timed."""
    done = subprocess.run(shlex.split(line), cwd=folder, input=stdin, capture_output=True)
    if done.returncode:
        output = (done.stdout + done.stderr).decode(errors="replace")
        raise JobNotDoneError(f"`{line}` failed in {folder}:\n{output[-2000:]}")
    return done.stdout.decode().strip()
