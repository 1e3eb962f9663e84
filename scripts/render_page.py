"""Carry out a small plan with scripted work and reviews, and photograph its page with Chromium."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PICTURE = Path(__file__).parent.parent / "docs" / "summary.png"
# The top of the page, and its first task in the dark.
SIDE_BY_SIDE = """\
<style>body { margin: 0; display: flex } iframe { border: 0; height: 700px }</style>
<iframe src="page.html" width="760"></iframe>
<iframe src="page.html#part-1" width="1070" style="color-scheme: dark"></iframe>
"""
PLAN = """\
# Rate Limiting Implementation Plan

### Task 1: Token bucket

**Files:**
- Create: `app/bucket.py`
- Test: `tests/test_bucket.py`

- [ ] `Bucket(rate, burst)` refills at `rate` tokens a second, up to `burst`.
- [ ] `take()` says whether a token was left. Threads share a bucket.

### Task 2: Limit each client

**Files:**
- Modify: `app/server.py`
- Test: `tests/test_server.py`

- [ ] Give each client a bucket, and answer `429` once it is empty.
"""
SERVER = '''\
"""The request handler."""

{imports}
def handle(client: str, path: str) -> int:
{limit}    return 200 if path == "/" else 404
'''
LIMIT = """\
    bucket = BUCKETS.setdefault(client, Bucket(rate=5, burst=20))
    if not bucket.take():
        return 429
"""
IMPORTS = "from app.bucket import Bucket\n\nBUCKETS: dict[str, Bucket] = {}\n\n"
BUCKET = '''\
"""A token bucket."""

import threading
import time


class Bucket:
    def __init__(self, rate: float, burst: int) -> None:
        self.rate, self.burst = rate, burst
        self.tokens, self.at = float(burst), time.monotonic()
        self.lock = threading.Lock()

    def take(self) -> bool:
        with self.lock:
            now = time.monotonic()
            self.tokens = min(self.burst, self.tokens + (now - self.at) * self.rate)
            self.at, has_one = now, self.tokens >= 1
            self.tokens -= has_one
            return has_one
'''
BUCKET_TEST = """\
from app.bucket import Bucket


def test_a_burst_empties_it():
    bucket = Bucket(rate=0, burst=2)
    assert [bucket.take() for _ in range(3)] == [True, True, False]
"""
SERVER_TEST = """\
from app.server import handle


def test_many_requests():
    answers = [handle("client", "/") for _ in range(50)]
    assert answers[{}] == 200
"""


def build(folder: Path) -> Path:
    """Make the branch in this empty folder, and return its page."""
    (folder / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {"PATH": path, "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C.UTF-8"}
    repo = folder / "repo"

    def run(line: str, stdin: str = "", files: dict[str, str] | None = None) -> None:
        for name, text in (files or {}).items():
            (repo / name).parent.mkdir(parents=True, exist_ok=True)
            (repo / name).write_text(text)
        options = {"input": stdin, "text": True, "stdout": subprocess.DEVNULL}
        subprocess.run(line, shell=True, cwd=repo, env=env, check=True, **options)

    def commit(subject: str, files: dict[str, str]) -> None:
        run(f"git add -A && git commit -qm '{subject}'", files=files)

    def review(stage: str, verdict: str, *findings: str, **more: list[str]) -> None:
        keys = ("severity", "path", "line", "text")
        listed = [dict(zip(keys, each.split(":", 3), strict=True)) for each in findings]
        reply = json.dumps({"verdict": verdict, "findings": listed, **more})
        run(f"sdd-hooks review {stage} --from - --as {stage}-reviewer", reply)

    files = {
        "docs/plans/limits.md": PLAN,
        "app/server.py": SERVER.format(imports="", limit=""),
        "tests/test_server.py": SERVER_TEST.format(-1),
        ".sdd-hooks.toml": '[checks]\ntest = "python -m pytest -q"\n',
        ".gitignore": "__pycache__/\n",
    }
    run("git init -qb main && git add -A && git commit -qm begin", files=files)
    run("git switch -qc limits && sdd-hooks install --native && sdd-hooks start 1")
    unlocked = BUCKET.replace("with self.lock:", "if True:")
    commit("feat: add a bucket", {"app/bucket.py": unlocked, "tests/test_bucket.py": BUCKET_TEST})
    review("spec", "pass")
    review("quality", "fail", "critical:app/bucket.py:14:Two threads can take the same token.")
    commit("fix: lock the bucket", {"app/bucket.py": BUCKET})
    review("quality", "pass", "minor:app/bucket.py:9:A negative `rate` drains the bucket unseen.")
    run("sdd-hooks advance")
    limited = SERVER.format(imports=IMPORTS, limit=LIMIT)
    commit("feat: limit", {"app/server.py": limited, "tests/test_server.py": SERVER_TEST.format(0)})
    concern = "The plan gives no limit. I chose 5 requests a second, with bursts of 20."
    run("sdd-hooks report --from -", f"Status: DONE_WITH_CONCERNS\nConcerns: {concern}\n")
    review("spec", "pass", unverified=["Whether `client` is the proxy's address in production."])
    review("quality", "pass", "minor:app/server.py:9:`BUCKETS` keeps every client for ever.")
    review("final", "pass")
    run("sdd-hooks summary --format html >../page.html")
    return folder / "page.html"


def chromium(page: Path, *options: str) -> str:
    """Open the page in a browser that has no profile and asks no server, and return its output."""
    quiet = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    quiet += ["--disable-background-networking", "--disable-component-update"]
    quiet += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        program = [shutil.which("chromium") or "chromium", f"--user-data-dir={profile}"]
        command = [*program, *quiet, *options, page.as_uri()]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (both := build(Path(scratch)).with_name("both.html")).write_text(SIDE_BY_SIDE)
        options = ("--window-size=1830,790", "--force-device-scale-factor=0.7", "--hide-scrollbars")
        chromium(both, *options, "--default-background-color=00000000", f"--screenshot={PICTURE}")
