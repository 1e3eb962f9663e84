"""The process of the agent program that called our hook. Its subagents end with it."""

import os
from contextlib import suppress

import psutil

# What may stand between the program and its hook.
_RELAYS = {"sh", "bash", "dash", "zsh", "ash", "fish", "env", "git", "cmd", "pwsh", "powershell"}
_RELAYS |= {"sdd-hooks", "git-sdd-hooks", "uv", "uvx"}


def ours() -> str:
    """Return a name for it that no later process will have."""
    with suppress(psutil.Error):
        pid = os.getppid()
        while pid:
            process = psutil.Process(pid)
            if os.path.splitext(process.name())[0].lower() not in _RELAYS:
                return _name(process)
            pid = process.ppid()
    return ""


def is_gone(name: str) -> bool:
    if not name:
        return False
    with suppress(psutil.Error):
        process = psutil.Process(int(name.split()[0]))
        return _name(process) != name or process.status() == psutil.STATUS_ZOMBIE
    return True


def _name(process: psutil.Process) -> str:
    return f"{process.pid} {process.create_time() - psutil.boot_time():.0f}"
