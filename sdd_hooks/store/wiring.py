"""Whether git will call us, read from the hook files and the hook managers' configuration.

The pre-commit hook asks on every commit, so this reads text and imports no parser.
"""

import os

from sdd_hooks.store.repo import Repo

HOOK_IDS = {"pre-commit": "sdd-scope", "commit-msg": "sdd-report", "pre-push": "sdd-verify"}
STAGES = tuple(HOOK_IDS)


def is_live(repo: Repo, stage: str) -> bool:
    path = os.path.join(repo.hooks_dir, stage)
    if not os.access(path, os.X_OK):
        return False
    with open(path, errors="replace") as file:
        return f"hook {stage}" in file.read()
