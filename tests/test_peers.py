import pytest
from compare_weka import RULE_REPEATS, RULES, SETS, TREES, compare


@pytest.mark.parametrize("name", SETS)
def test_spa_is_within_two_points_of_j48(name):
    for ours, theirs in compare(name, TREES):
        assert abs(ours - theirs) <= 0.02


@pytest.mark.parametrize("name", ["breast-cancer", "credit-g", "diabetes", "ionosphere", "soybean", "vote"])
def test_ripper_is_within_two_points_of_jrip(name):
    [(ours, theirs)] = compare(name, RULES, RULE_REPEATS)
    assert abs(ours - theirs) <= 0.02
