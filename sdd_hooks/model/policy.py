"""The repository's policy, with its defaults."""

from typing import NamedTuple

POLICY_FILE = ".sdd-hooks.toml"
PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"


class Policy(NamedTuple):
    checks: dict[str, str]
    agents: dict[str, str]
    always: tuple[str, ...] = ()
    require_task: str = "always"
    evidence: str = "at-commit"
    deny: tuple[str, ...] = ()
    plans: tuple[str, ...] | None = None  # None: the usual places of each format
    trunk: str = ""
    max_review_cycles: int = 5
    require_red: bool = False
    allow_self_review: bool = False
    exempt_authors: tuple[str, ...] = ("*[[]bot]@users.noreply.github.com",)
