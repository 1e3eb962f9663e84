"""When validators are generated, in a checkout and in an installed wheel."""

import json
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from harness import PROJECT

# Without site, no other installation of ours is found. The libraries come after the folder.
VALIDATE = """
import json, sys
sys.path.append(sys.argv[1])
from sdd_hooks.store import schemas
problems = [str(each) for each in schemas.violations("policy", {"max_review_cycles": 2})]
print(json.dumps([problems, sorted({"decimal", "fastjsonschema"} & sys.modules.keys())]))
"""
KEPT, GENERATED = [[], []], [[], ["decimal", "fastjsonschema"]]


def validate(folder):
    command = [sys.executable, "-S", "-c", VALIDATE, sysconfig.get_path("purelib")]
    return json.loads(subprocess.check_output(command, cwd=folder, env={}))


def set_minimum(checkout, minimum):
    path = checkout / "schemas/policy.schema.json"
    schema = json.loads(path.read_text())
    schema["properties"]["max_review_cycles"]["minimum"] = minimum
    path.write_text(json.dumps(schema))


@pytest.fixture
def checkout(tmp_path):
    generated = shutil.ignore_patterns("__pycache__", "_validators")
    for name in ("sdd_hooks", "schemas"):
        shutil.copytree(PROJECT / name, tmp_path / name, ignore=generated)
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, tmp_path)
    return tmp_path


def test_a_checkout_generates_once_for_each_edit_of_a_schema(checkout):
    set_minimum(checkout, 1)
    assert [validate(checkout), validate(checkout)] == [GENERATED, KEPT]
    set_minimum(checkout, 3)  # the file's size stays the same
    assert validate(checkout)[0] == ["max_review_cycles must be at least 3, not 2"]


@pytest.mark.parametrize("damage", ["", "def validate("])
def test_a_damaged_validator_is_replaced(checkout, damage):
    (checkout / "sdd_hooks/_validators").mkdir()
    (checkout / "sdd_hooks/_validators/policy.py").write_text(damage)
    assert [validate(checkout), validate(checkout)] == [GENERATED, KEPT]


def test_it_works_where_nothing_can_be_kept(checkout):
    (checkout / "sdd_hooks/_validators").touch()  # unlike a mode, this stops root too
    assert [validate(checkout), validate(checkout)] == [GENERATED, GENERATED]


def test_a_wheel_ships_validators_for_its_own_schemas(checkout):
    validate(checkout)
    set_minimum(checkout, 2)  # the checkout's validator is stale now
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    subprocess.run(build, cwd=checkout, check=True)
    with zipfile.ZipFile(next((checkout / "dist").glob("*.whl"))) as wheel:
        wheel.extractall(checkout / "installed")
    assert validate(checkout / "installed") == KEPT
