import fcntl
import importlib
import pkgutil
import shutil
import signal
import subprocess

import pytest
from hypothesis import settings

import sdd_hooks
from harness import PROJECT, Repo, isolated_environment
from sdd_hooks.store import schemas

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell's background job ignores it, and so would each command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def preloaded():
    """Import everything once, so that forked commands need not."""
    for module in pkgutil.walk_packages(sdd_hooks.__path__, "sdd_hooks."):
        importlib.import_module(module.name)
    for name in ("policy", "report", "review"):  # a checkout generates these on first use
        schemas.is_accepted(name, {})


@pytest.fixture
def env(tmp_path, preloaded):
    return isolated_environment(tmp_path / "home")


@pytest.fixture
def blank(tmp_path, env):
    """A repository with no commits and no hooks."""
    return Repo.create(tmp_path / "blank", env)


@pytest.fixture(scope="session")
def seeded(tmp_path_factory, preloaded):
    folder = tmp_path_factory.mktemp("seeded")
    return Repo.create(folder / "repo", isolated_environment(folder / "home")).seed()


@pytest.fixture
def repo(tmp_path, env, seeded):
    """On branch `feature`, with a three-task plan, a test suite and native hooks."""
    shutil.copytree(seeded.path, tmp_path / "repo", symlinks=True)
    return Repo(tmp_path / "repo", env)


@pytest.fixture(scope="session")
def node_tools():
    """The `node_modules` of tests/node/package.json, installed on first use. Run `.bin/*`."""
    folder = PROJECT / "tests/node"
    installed = folder / "node_modules/.installed"
    with open(folder / "package.json") as wanted:
        fcntl.flock(wanted, fcntl.LOCK_EX)  # against xdist's other workers
        text = wanted.read()
        if not installed.exists() or installed.read_text() != text:
            # lefthook's install script would put its hooks into this checkout.
            flags = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]
            subprocess.run(["npm", "install", *flags], cwd=folder, check=True)
            installed.write_text(text)
    return installed.parent
