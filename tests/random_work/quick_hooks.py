"""A stand-in for the `sdd-hooks` script that spares git's hooks the start-up of Python.

Git runs the installed hooks as ever. The script that they call passes its arguments, folder and
environment to a server, which forks and runs our own `main()` with them.
"""

import gc
import importlib
import os
import pkgutil
import shlex
import signal
from contextlib import contextmanager

import sdd_hooks
from harness import PLAN, PLAN_TEXT, Repo
from sdd_hooks.model.patterns import matches
from sdd_hooks.plans.reader import parse_plan
from sdd_hooks.runners.transcript import Transcript
from sdd_hooks.store import schemas
from sdd_hooks.store.masking import mask

_SCRIPT = r"""#!/bin/sh
here=${0%/*}
if [ "$2" = pre-push ]; then cat; fi >"$here/input"
{ printf '%s\0' "$PWD" "$*"; env -0; } >"$here/request"
read -r code <"$here/reply"
[ ! -s "$here/output" ] || cat "$here/output" >&2
exit "$code"
"""


def warm_up():
    """Import and compile once what each forked command would otherwise have to."""
    for module in pkgutil.walk_packages(sdd_hooks.__path__, "sdd_hooks."):
        importlib.import_module(module.name)
    for name in ("policy", "report", "review"):
        schemas.is_accepted(name, {})
    parse_plan(PLAN, PLAN_TEXT)
    matches("*.py", "a.py")
    mask("sh check.sh", {})
    (transcript := Transcript()).feed(b"1..1\nok 1\n")
    transcript.finish()
    b"a".decode("utf-8-sig")


@contextmanager
def served(folder):
    """Yield the script's path. The server has whatever this process has patched until now."""
    folder.mkdir()
    script = folder / "sdd-hooks"
    script.write_text(_SCRIPT)
    script.chmod(0o755)
    os.mkfifo(folder / "request")
    os.mkfifo(folder / "reply")
    if not (server := os.fork()):
        try:
            gc.freeze()
            while True:
                _answer(folder)
        finally:
            os._exit(1)
    try:
        yield script
    finally:
        os.kill(server, signal.SIGKILL)
        os.waitpid(server, 0)


def _answer(folder):
    where, arguments, *variables, _ = (folder / "request").read_text().split("\0")
    repo = Repo(where, (each.split("=", 1) for each in variables))
    result = repo.sdd(shlex.join(arguments.split()), stdin=(folder / "input").read_text())
    (folder / "output").write_text(result.text)
    (folder / "reply").write_text(f"{result.code}\n")
