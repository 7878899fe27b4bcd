import compare_j48
import pytest


@pytest.mark.parametrize("name", compare_j48.SETS)
def test_spa_is_within_two_points_of_j48(name):
    for ours, theirs in compare_j48.compare(name):
        assert abs(ours - theirs) <= 0.02
