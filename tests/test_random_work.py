"""Random work against a model. `SDD_SEQUENCES=2000 SDD_SEED=7` makes it a long run."""

import os

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from random_work import RandomWork, prepare
from sdd_hooks.store import diffs


def explore(repo, sequences):
    RandomWork.template = prepare(repo)
    RandomWork.tally.clear()
    seed(int(os.environ.get("SDD_SEED", "1")))(RandomWork)
    run_state_machine_as_test(
        RandomWork,
        settings=settings(
            max_examples=sequences,
            stateful_step_count=10,
            phases=[Phase.generate],  # a sequence is short, and shrinking one takes minutes
            suppress_health_check=list(HealthCheck),
        ),
    )
    print(dict(RandomWork.tally))


def test_the_four_properties_hold(repo):
    explore(repo, int(os.environ.get("SDD_SEQUENCES", "6")))
    assert RandomWork.tally["verify passed with a complete task"]
    assert RandomWork.tally["refusals followed"]


def test_a_broken_fingerprint_is_caught(repo, monkeypatch):
    """Forked commands inherit the patch. The hooks would not, so they are taken out."""
    monkeypatch.setattr(diffs, "fingerprints", lambda found: [f"v1:{'0' * 64}"] * len(found))
    for other_property in ("find_ways_out", "compare_with_a_clone", "leave_for"):
        monkeypatch.setattr(RandomWork, other_property, lambda *_: None)
    repo.sdd("uninstall").ok()
    with pytest.raises(AssertionError, match="got through"):
        explore(repo, 200)
