import math

import numpy as np
import pytest
from hypothesis import given
from sklearn.metrics import mutual_info_score

from nbx_widgets.data.information import information_tiers, tiers
from tests.refit import mail, quick, worlds


@quick
@given(worlds().filter(lambda world: not world.multinomial))
def test_information_equals_scikit_learns(world):
    rows = world.training.values()
    values = {token: [token in row.tokens for row in rows] for token in world.tokens}
    if world.colours:
        values["colour"] = [row.colour for row in rows]
    labels = [row.label for row in rows]
    expected = {name: mutual_info_score(labels, v) / math.log(2) for name, v in values.items()}
    assert world.explainer().information.to_dict() == pytest.approx(expected, abs=1e-9)


def test_tiers_start_at_the_95th_85th_70th_and_50th_percentile():
    expected = [0] * 50 + [50] * 20 + [70] * 15 + [85] * 10 + [95] * 5
    assert tiers(np.arange(1, 101) / 100).tolist() == expected


def test_equal_values_share_a_tier_despite_rounding_noise():
    assert tiers(np.array([0.1, 0.3, 0.1 + 0.2, 0.3, 0.2])).tolist() == [0, 95, 95, 95, 0]


def test_a_feature_that_says_nothing_is_never_shaded():
    assert tiers(np.array([0, 0, 0, 0, 0.5])).tolist() == [0, 0, 0, 0, 95]


def test_the_worked_examples_tiers():
    model = mail()
    by_name = dict(
        zip(model.information.index, information_tiers(model.data).tolist(), strict=True)
    )
    assert by_name == {"prize": 95, "lunch": 70, "team": 70, "cash": 0, "win": 0, "now": 0}
