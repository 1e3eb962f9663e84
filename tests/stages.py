"""Fixtures for repositories that are some way into their plan. Each stage is built once."""

import shutil

import pytest

from harness import Repo
from moves import LOGIN, approve, conclude


def copy_of(repo, folder, env=None):
    shutil.copytree(repo.path, folder / "repo", symlinks=True)
    return Repo(folder / "repo", env or repo.env)


@pytest.fixture(scope="session")
def stages(tmp_path_factory, seeded):
    first = copy_of(seeded, tmp_path_factory.mktemp("unreviewed"))
    first.sdd("start 1").ok()
    first.work(LOGIN)
    second = copy_of(first, tmp_path_factory.mktemp("reviewed"))
    approve(second)
    third = copy_of(second, tmp_path_factory.mktemp("concluded"))
    conclude(third)
    return {"fresh": seeded, "unreviewed": first, "reviewed": second, "concluded": third}


@pytest.fixture
def at_stage(stages, tmp_path, env):
    return lambda name: copy_of(stages[name], tmp_path, env)


@pytest.fixture
def unreviewed(at_stage):
    """Task 1 is started, tested and committed."""
    return at_stage("unreviewed")


@pytest.fixture
def reviewed(at_stage):
    """Task 1 has both approvals, and is still the started task."""
    return at_stage("reviewed")


@pytest.fixture
def concluded(at_stage):
    """The other tasks are skipped, and the final review has passed."""
    return at_stage("concluded")
