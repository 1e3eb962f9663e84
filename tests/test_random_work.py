"""Random work against a model, and the proof that it notices a rule that is switched off."""

import pytest

from random_work.model import FalsePassError
from random_work.sequences import sequences_in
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
