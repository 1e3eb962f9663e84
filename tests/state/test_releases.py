import pytest

from sdd_hooks.state.history.releases import is_release, needs_reading

PACKAGE = {"package.json": '{"version": "%s", "dependencies": {"a": "1.0.0"}}'}


def judged(files):
    """Each text has `%s` where 1.0.0 becomes 1.1.0. None stands for a file that is deleted."""
    read = {
        path: tuple((text or "").replace("%s", number).encode() for number in ("1.0.0", "1.1.0"))
        for path, text in files.items()
        if needs_reading(path, is_deleted=text is None)
    }
    return is_release(list(files), read)


@pytest.mark.parametrize(
    "files",
    [
        PACKAGE | {"package-lock.json": "%s", "CHANGELOG.md": "%s", ".changeset/a.md": None},
        PACKAGE | {"README.md": "npm install app@%s\n"},
        {"pyproject.toml": '\ufeff[project]\r\nversion = "%s"\r\n', "changelog.d/1.fix.md": None},
        {".cz.toml": '[tool.commitizen]\nversion = "%s"', "app/__init__.py": '__version__ = "%s"'},
        {"Cargo.toml": '[workspace.package]\nversion = "%s"', "Cargo.lock": "%s"},
        {"setup.py": 'setup(\n    version="%s",\n)'},
        {"lib/app/version.rb": 'module App\n  VERSION = "%s"\nend'},
        {"VERSION": "%s\n", ".release-please-manifest.json": '{".": "%s"}'},
        {"docs/CHANGES.rst": "%s"},
        {"tool.py": '__version__ = "%s"'},
        PACKAGE | {"src/about.ts": 'export const VERSION = "%s";', "README.md": "a-v%s.tar.gz"},
    ],
)
def test_a_release(files):
    assert judged(files)


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": '{"version": "%s", "dependencies": {"a": "%s"}}'},
        {"package.json": '{"version": "%s", "scripts": {"test": "echo %s"}}'},
        {"Cargo.toml": '[dependencies.serde]\nversion = "%s"'},
        {"settings.json": '{"tls": {"version": "%s"}}'},
        {"net.py": 'TLS_VERSION = "%s"'},
        {"net.py": 'def connect():\n    version = "%s"'},
        {"app.py": '__version__ = "%s"; import evil'},
        {"app.py": '__version__ = "%s' + "a" * 200 + '!"'},
        {"package-lock.json": "%s", "CHANGELOG.md": "%s"},
        {"README.md": "%s"},
        {"news/prices.json": "%s"},
        {"history.csv": "%s"},
        {"bin/history": "%s"},
        {"package.json": '{"config": {"version": "%s"}}'},
        {"pyproject.toml": '[tool.other.package]\nversion = "%s"'},
        {"tools/node/version": "%s"},
        {"protocol.py": 'VERSION = "%s"'},
        {"Chart.yaml": "dependencies:\n  - name: redis\n    version: %s"},
        {"pom.xml": "<project>\n  <dependency>\n      <version>%s</version>"},
        {"compose.yml": 'version: "%s"'},
        {"vendor/a/package.json": '{"version": "%s"}'},
        {"tests/fixtures/package.json": '{"version": "%s"}'},
        PACKAGE | {"src/scroll-lock/core.py": "x = '%s'"},
        PACKAGE | {"changes/x": None},
        PACKAGE | {"news/launch.md": None},
        PACKAGE | {"changelog.py": "x = '%s'"},
        PACKAGE | {"news/feed.py": None},
        PACKAGE | {"package-lock.json": None},
    ],
)
def test_no_release(files):
    assert not judged(files)
