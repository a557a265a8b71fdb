import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbx_widgets as nbx
from nbx_widgets.analysis.influence import Flip, find_flip
from tests.refit import mail, quick, subject, worlds


def test_the_worked_example():
    expected = [-2.1998, -2.1998, 1.4149, 0.9377, 0.9377, 0.9377, 0.4523]
    found = mail().influence("win lunch", "ham", "spam")
    assert found.to_dict() == pytest.approx(dict(enumerate(expected, 1)), abs=5e-5)


@quick
@given(worlds(), st.data())
def test_influence_equals_a_refit_without_each_row(world, data):
    model = world.explainer()
    explanation, query, world = subject(data.draw, world, model)
    a, b = data.draw(st.permutations(world.labels))[:2]
    expected = {
        row_id: world.gain(query, a, b) - world.without(row_id).gain(query, a, b)
        for row_id, row in world.training.items()
        if row.label not in (a, b) or world.size(row.label) > 1
    }
    assert model.influence(explanation, a, b).to_dict() == pytest.approx(expected, abs=1e-9)


def test_an_explanation_from_before_an_edit_is_asked_of_the_edited_model():
    model = mail()
    edited = model.edit(add=[("lunch voucher", "spam")])
    stale = edited.influence(model.explain("win voucher"), "ham", "spam")
    assert stale.equals(edited.influence("win voucher", "ham", "spam"))


def test_a_label_is_not_compared_with_itself():
    with pytest.raises(nbx.NbxError, match="two labels"):
        mail().influence("win", "ham", "ham")


@quick
@given(worlds(), st.data())
def test_a_refit_without_the_rows_has_the_promised_favourite(world, data):
    model = world.explainer()
    whole, (explanation, query, world) = world, subject(data.draw, world, model)
    flip = find_flip(explanation, time_limit=600)
    assert set(flip.rows) <= set(world.training)
    if flip.rows:
        rest = whole.without(*flip.rows)
        rest = (explanation.row and rest.held_out(explanation.row.id)) or rest
        assert rest.favourite(query) == flip.favourite != world.favourite(query)
    elif not explanation.row:
        assert len(world.labels) == 2


def test_the_most_influential_row_goes_first():
    model = mail()
    rows = model.rows_that_flip("win lunch")
    assert rows[0] == 3
    assert model.edit(remove=rows).explain("win lunch").favourite == "spam"
    assert model.edit(remove=rows[:-1]).explain("win lunch").favourite == "ham"


def test_running_out_of_time_is_said():
    assert find_flip(mail().explain("win lunch"), time_limit=0) == Flip([], None, timed_out=True)
