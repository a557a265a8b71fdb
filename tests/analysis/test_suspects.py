import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given

from nbx_widgets.analysis.predictions import for_training_rows
from nbx_widgets.views.plots import confusion
from tests.refit import mail, quick, worlds


def test_the_worked_example():
    found = mail().suspects()
    assert found.index.tolist() == [7, 1, 3, 2, 5, 6, 4]
    assert found.loc[7, ["label", "suggested"]].tolist() == ["ham", "spam"]
    expected = [2.1406, 0.8744, 0.3536, -0.0896, -0.4896, -1.3406, -2.5359]
    assert found["score"].tolist() == pytest.approx(expected, abs=5e-5)


@quick
@given(worlds())
def test_scores_equal_a_refit_without_each_row(world):
    found = world.explainer().suspects()
    ranked = {key: row for key, row in world.training.items() if world.held_out(key)}
    assert set(found.index) == set(ranked)
    assert (np.diff(found["score"]) < 2e-9).all()
    for row_id, row in ranked.items():
        scores = world.held_out(row_id).scores(row)
        own = scores.pop(row.label)
        label, suggested, score = found.loc[row_id]
        divisor = math.sqrt(1 + len(row.tokens) + bool(row.colour))
        assert label == row.label
        assert scores[suggested] == pytest.approx(max(scores.values()), abs=1e-9)
        assert score == pytest.approx((scores[suggested] - own) / divisor, abs=1e-9)


@quick
@given(worlds())
def test_the_confusion_matrix_and_its_cells_equal_a_refit(world):
    model, labels = world.explainer(), world.labels
    expected = {
        row_id: (labels.index(row.label), labels.index(world.held_out(row_id).favourite(row)))
        for row_id, row in world.training.items()
        if world.held_out(row_id)
    }
    record = for_training_rows(model.model)
    for cell, count in np.ndenumerate(confusion(record).counts):
        assert count == Counter(expected.values())[cell]
        rows = record.rows[(record.given == cell[0]) & (record.predicted == cell[1])]
        ids = {model.data.id_of(row) for row in rows}
        assert ids == {row_id for row_id in expected if expected[row_id] == cell}
