import pytest

from sdd_hooks.model import file_kinds as kinds
from sdd_hooks.model.file_kinds import is_bookkeeping


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (".superpowers/sdd/progress.md", True),
        (".kiro/settings/mcp.json", True),
        ("specs/001-auth/contracts/api.yaml", True),
        ("notes/today.txt", True),
        ("specs/002-other/spec.md", False),
        ("specs/001-auth/check.py", False),
        (".specify/scripts/setup.sh", False),
        ("notes/package.json", False),
        ("vendor/.beads/issues.jsonl", False),
    ],
)
def test_bookkeeping_is_never_source(path, expected):
    assert is_bookkeeping(path, ["specs/001-auth/tasks.md"], ["notes/"]) == expected


@pytest.mark.parametrize(
    "path",
    [
        *(".sdd-hooks.toml", ".pre-commit-config.yaml", ".codex/hooks.json", "pytest.ini"),
        *(".specify/scripts/setup", "bin/deploy"),
    ],
)
def test_no_policy_makes_bookkeeping_of_the_policy_or_of_a_script(path):
    assert not is_bookkeeping(path, [], ["**"])


@pytest.mark.parametrize("name", ["run", "solver.unknown", "fixtures/a.json"])
def test_only_documents_beside_a_plan_are_bookkeeping(name):
    assert not is_bookkeeping(f"specs/auth/{name}", ["specs/auth/tasks.md"], [])


@pytest.mark.parametrize(
    ("is_of_kind", "certain", "doubtful"),
    [
        (
            kinds.LOCKFILES.__contains__,
            "uv.lock web/package-lock.json go.sum",
            "src/scroll-lock/core.py bin/scroll-lock scroll-lock.json uv.lock/a requirements.txt",
        ),
        (
            kinds.is_changelog,
            "CHANGELOG.md web/CHANGELOG.zh-CN.md NEWS docs/history.rst History.md",
            "bin/history history bin/changelog data/news.txt site/news.md changelog.py",
        ),
        (
            kinds.is_changelog_fragment,
            ".changeset/a.md changelog.d/a.rst news/12.bugfix.rst changes/12.feature",
            "changes/x news/launch.md news/prices.json changelog.d/build.py .changeset/config.json",
        ),
        (kinds.is_version_file, "VERSION version.txt", "version/a.txt tools/node/version"),
        (
            kinds.is_set_up,
            ".gitignore .gemini/settings.json .claude/skills/sdd-hooks/SKILL.md",
            ".gitignore/a.py lefthook.yml/a.py src/lefthook.yml .claude/skills/x/SKILL.md",
        ),
        (
            kinds.GENERATED.__contains__,
            "vendor/x/a.go web/dist/a.js a.min.js a.js.map a_pb2.py",
            "bin/vendor vendor/models.py src/vendor/x/a.py src/dist/normal.py world.map "
            "a.snap/b.py is_generated.py",
        ),
        (
            kinds.is_prose,
            "README.md docs/a.RST tests/README.md docs/templates/a.md",
            "a.txt a.json md a.md/b tests/fixtures/README.md tests/a.md app/prompts/a.md",
        ),
        (
            kinds.is_litter,
            "junit.xml web/coverage.xml src/__pycache__/a.pyc target/debug/a .coverage.h.1 a.py~",
            "tests/fixtures/junit.xml src/coverage.json src/target/debug/a.rs junit.xml/a.py "
            "a~/b.py Activate.ps1",
        ),
    ],
)
def test_an_exemption_needs_certainty(is_of_kind, certain, doubtful):
    assert list(filter(is_of_kind, f"{certain} {doubtful}".split())) == certain.split()


@pytest.mark.parametrize(
    ("path", "meant", "not_meant"),
    [
        ("tests/junit.xml", "tests/junit.xml", "tests/"),
        ("tests/junit.xml", "tests/*.xml", "docs/*.xml"),
        ("src/a.pyc", "src/a.pyc", "src/*"),
        (".idea/runs/a.xml", ".idea/", "."),
    ],
)
def test_what_a_task_declares_is_no_litter(path, meant, not_meant):
    assert kinds.without_litter([path], [meant]) == [path]
    assert kinds.without_litter([path], [not_meant]) == []
