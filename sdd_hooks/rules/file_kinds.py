"""What kind of file a path is, by its name alone."""

from sdd_hooks.model.patterns import PathList
from sdd_hooks.model.policy import POLICY_FILE, PRE_COMMIT_CONFIG

# The policy, and the files through which the hooks are called.
CONFIGURATION_PLACES = (
    *(POLICY_FILE, PRE_COMMIT_CONFIG, "prek.toml", ".github/workflows/sdd-hooks.yml"),
    *("lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml", ".husky/"),
    *(".claude/settings.json", ".claude/skills/sdd-hooks/", ".sdd-hooks/templates/"),
)
CONFIGURATION = PathList(*(f"/{place}" for place in CONFIGURATION_PLACES))
SET_UP = PathList(".gitignore", *(f"/{place}" for place in CONFIGURATION_PLACES))

LOCKFILES = PathList(
    "*[.-]lock *[.-]lockb *[.-]lockfile *[.-]lock.json *[.-]lock.yaml *[.-]lock.hcl",
    "go.sum go.work.sum npm-shrinkwrap.json Package.resolved pylock.toml",
)
GENERATED = PathList(
    "vendor/ node_modules/ dist/ generated/ __generated__/ __snapshots__/",
    "*.min.js *.min.css *.map *.snap *.pb.* *_pb2.py *_pb2.pyi *_pb2_grpc.py *_pb2_grpc.pyi",
    "*[._]generated.* *.g.dart *.freezed.dart",
)
_LITTER = PathList(
    "__pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .tox/ .nox/ .venv/",
    "htmlcov/ node_modules/ .nyc_output/ lcov-report/ .gradle/ .dart_tool/ .phpunit.cache/ .idea/",
    "*.egg-info/ **/target/debug/ **/target/release/ **/target/nextest/",
    "**/target/surefire-reports/ **/build/test-results/",
    ".coverage .coverage.* coverage.xml coverage.json coverage.out coverage.lcov cover.out",
    "lcov.info coverage-final.json clover.xml junit.xml .phpunit.result.cache",
    ".DS_Store .*.sw[op] *.py[co] *~",
)


def is_litter(path: str) -> bool:
    """Tell whether test tools or editors left it lying about. No test passes thanks to it."""
    return path in _LITTER
