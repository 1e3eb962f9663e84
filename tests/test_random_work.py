"""Random work against a model, and the proof that it notices a rule that is switched off."""

import sys

import pytest

from random_work import risks
from random_work.model import FalsePassError
from random_work.precious import LossError
from random_work.sequences import sequences_in
from sdd_hooks.git import user_files
from sdd_hooks.rules.judge import RULES

SEEDS = [opening * 20 + own for opening in (0, 1, 2, 3) for own in range(3)]

# Each rule, what gets through without it, and a seed that shows it. If a change of the moves
# shifts the seeds, later ones are tried: `python -m random_work --without RULE` finds new ones.
SHOWN_BY = [
    ("check_scope", "through out of scope", 5),
    ("check_tested", "through untested", 2),
    ("check_approved", "through unreviewed", 1),
    ("check_merges", "through in a merge", 25),
]


def test_no_false_pass_and_all_gates_agree(tmp_path):
    with sequences_in(tmp_path) as sequences:
        for seed in SEEDS:
            sequences.play(seed)
    seen = {name for name, count in sequences.tally.items() if count}
    assert seen >= {
        "passes with new work",
        "pushes compared",
        "advances compared",
        "refusals followed",
        "landed",
    }


@pytest.mark.parametrize(("name", "lack", "first_seed"), SHOWN_BY)
def test_it_fails_with_one_rule_switched_off(tmp_path, monkeypatch, name, lack, first_seed):
    monkeypatch.delitem(RULES, {rule.__name__: rule for rule in RULES}[name])
    with sequences_in(tmp_path) as sequences, pytest.raises(FalsePassError, match=lack):
        for seed in range(first_seed, first_seed + 500):
            try:
                sequences.play(seed)
            except AssertionError as error:  # the missing rule breaks the other properties too
                if isinstance(error, FalsePassError) and lack in str(error):
                    raise


def test_nothing_precious_is_lost_or_published(tmp_path):
    """These are the seeds that fail once a promise is switched off."""
    with sequences_in(tmp_path) as sequences:
        for risk in risks.RISKS:
            for seed in sorted({0, *(row[4] for row in PROMISES if row[3] is risk)}):
                sequences.risk(seed, risk)
    seen = {name for name, count in sequences.tally.items() if count}
    assert seen >= {
        "kills",
        "precious things",
        "parts committed",
        "landed among precious things",
        "drives that ended well",
    }


def nothing(*_):
    return []


WIPING = user_files._MOVE.replace("while", "git read-tree HEAD; git reset -q --hard; while")
FORGETFUL = (
    "from sdd_hooks.git import checkouts; checkouts.own_commits = lambda folder: []\n"
    "from sdd_hooks.agents.drive import job_process; job_process.main()"
)
# Each promise: what keeps it, a stand-in that does not, what is then lost, and where to look first.
PROMISES = [
    ("git.user_files._MOVE", WIPING, "gone from settings", risks.finish, 2),
    ("git.user_files.in_the_way", nothing, "gone from data", risks.finish, 12),
    ("git.merges.of_texts", lambda base, ours, theirs: ours, "is gone", risks.commit_a_part, 34),
    ("git.merges.of_texts", lambda base, ours, theirs: theirs, "task's code", risks.prove, 3),
    ("git.user_files.recover", nothing, "is gone", risks.commit_a_part, 3),
    ("git.checkouts.uncommitted_files", nothing, "is gone", risks.drive, 1),
    ("git.copies.mirror", nothing, "gone from notes", risks.drive, 5),
    ("git.copies.stashes", dict, "stash is gone", risks.drive, 3),
    ("agents.drive.turns.undo._is_fair", lambda *_: True, "under a ref", risks.drive, 0),
    ("git.user_files.bring_in", nothing, "env is gone", risks.drive_jobs, 0),
    (
        "agents.drive.jobs.pool._PROGRAM",
        (sys.executable, "-c", FORGETFUL),
        "submodule's",
        risks.drive_jobs,
        0,
    ),
]


@pytest.mark.parametrize(("name", "stand_in", "loss", "risk", "first_seed"), PROMISES)
def test_it_fails_with_one_promise_switched_off(
    tmp_path, monkeypatch, name, stand_in, loss, risk, first_seed
):
    monkeypatch.setattr(f"sdd_hooks.{name}", stand_in)
    with sequences_in(tmp_path) as sequences, pytest.raises(LossError, match=loss):
        for seed in range(first_seed, first_seed + 60):
            try:
                sequences.risk(seed, risk)
            except LossError as error:
                if loss in str(error):
                    raise
