"""Plain git hooks."""

import os

from sdd_hooks.model.text import command_line
from sdd_hooks.store.repo import Repo
from sdd_hooks.workflow.program import absolute_command


def install(repo: Repo, stage: str) -> None:
    os.makedirs(repo.hooks_dir, exist_ok=True)
    path = os.path.join(repo.hooks_dir, stage)
    with open(path, "w") as file:
        file.write(f'#!/bin/sh\nexec {command_line(absolute_command())} hook {stage} "$@"\n')
    os.chmod(path, 0o755)
