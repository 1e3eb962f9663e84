"""The repository's policy, with its defaults."""

from sdd_hooks.model.quick_typing import NamedTuple

POLICY_FILE = ".sdd-hooks.toml"
PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"

# Coding agents commit as NAME[bot] too, so only the bots that update versions are named.
_UPDATE_BOTS = (
    "*+dependabot[[]bot]@users.noreply.github.com",
    "*+renovate[[]bot]@users.noreply.github.com",
    "*+pre-commit-ci[[]bot]@users.noreply.github.com",
    "bot@renovateapp.com",
)


class CheckPaths(NamedTuple):
    """The files, folders and globs that one check is for."""

    name: str
    paths: tuple[str, ...]


class Policy(NamedTuple):
    checks: dict[str, str]
    agents: dict[str, str]
    check_paths: tuple[CheckPaths, ...] = ()
    always: tuple[str, ...] = ()
    bookkeeping: tuple[str, ...] = ()
    require_task: str = "always"
    evidence: str = "at-commit"
    reviews: str = "before-advance"
    one_reviewer: bool = False
    deny: tuple[str, ...] = ()
    plans: tuple[str, ...] | None = None  # None: the usual places of each format
    trunk: str = ""
    max_review_cycles: int = 5
    require_red: bool = False
    allow_self_review: bool = False
    exempt_authors: tuple[str, ...] = _UPDATE_BOTS
    fixers: tuple[str, ...] = ()  # `agents.fixer`, if that is a list
    prepare: str = ""
    notify: str = ""

    def allows(self, exception: str) -> bool:
        return exception not in self.deny
