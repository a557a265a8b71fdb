"""Numbers worked out elsewhere: Szafron et al.'s, the worked example's and the demo's."""

import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx
from nbx_widgets.analysis.confidence import held_out as held_out_of
from nbx_widgets.demos import demo_named
from tests.refit import mail
from tests.views.pictures import names, picture

# By label: its rows, those with "inner membrane" and those with "magnesium". 2,539 rows in all.
PAPER = {
    "Transport": (291, 32, 0),
    "Cellular processes": (357, 6, 0),
    "Energy": (225, 0, 13),
    "Fatty acid": (60, 0, 7),
    "Other": (1606, 0, 0),
}


@pytest.fixture(scope="module")
def paper():
    rows = [
        (["inner membrane"] * (row < membrane) + ["magnesium"] * (row < magnesium), label)
        for label, (size, membrane, magnesium) in PAPER.items()
        for row in range(size)
    ]
    model = nbx.explainer(pd.DataFrame(rows, columns=["tags", "y"]), label="y", tokens="tags")
    return model.explain(["inner membrane", "magnesium"])


@pytest.fixture(scope="module")
def proteins():
    return demo_named("proteins").load()


@pytest.mark.parametrize(
    ("feature", "label", "term"),
    [
        ("inner membrane", "Transport", 8.130),
        ("inner membrane", "Cellular processes", 5.449),
        ("magnesium", "Energy", 7.207),
        ("magnesium", "Fatty acid", 8.215),
        ("magnesium", "Other", 0),
    ],
)
def test_the_papers_terms(paper, feature, label, term):
    assert paper.terms.loc[feature, label] == pytest.approx(term, abs=5e-4)


@pytest.mark.parametrize(
    ("feature", "label", "prior_part", "count_part"),
    [
        ("inner membrane", "Transport", 3.125, 5.005),
        ("magnesium", "Energy", 3.496, 3.710),
        ("magnesium", "Fatty acid", 5.403, 2.812),
        ("magnesium", "Other", 0, 0),
    ],
)
def test_the_papers_parts_are_drawn_prior_first(paper, feature, label, prior_part, count_part):
    graph = picture(paper, [feature], split=True).why
    drawn = graph.lengths[:2, names(graph).index(label)]
    assert drawn == pytest.approx([prior_part, count_part], abs=5e-4)


def test_the_papers_prior_gain(paper):
    prior = paper.to_dict()["prior"]
    assert len(paper.model.data) == 2539
    assert prior["Transport"] - prior["Cellular processes"] == pytest.approx(-0.295, abs=5e-4)


def test_the_worked_examples_prediction():
    explanation = mail().explain("win lunch")
    assert (explanation.favourite, explanation.contender) == ("ham", "spam")
    assert explanation.probabilities["ham"] == pytest.approx(0.905460, abs=5e-7)
    assert explanation.total_gain("ham", "spam") == pytest.approx(3.2597, abs=5e-5)
    assert explanation.to_dict()["gain_parts"]["prior"] == pytest.approx(0.4150, abs=5e-5)
    assert explanation.focus == ["lunch", "prize", "cash", "now", "win"]


@pytest.mark.parametrize(
    ("feature", "ham", "spam", "gain", "information"),
    [
        ("lunch", 2.1699, 0, 2.1699, 0.2917),
        ("prize", 3.0000, 1.7370, 1.2630, 0.4696),
        ("cash", 2.6439, 1.7370, 0.9069, 0.1281),
        ("win", 2.1699, 2.5025, -0.3326, 0.0202),
        ("now", 2.1699, 2.5025, -0.3326, 0.0202),
        ("team", 2.1699, 3.0000, -0.8301, 0.2917),
    ],
)
def test_the_worked_examples_features(feature, ham, spam, gain, information):
    model = mail()
    explanation = model.explain("win lunch")
    assert explanation.terms.loc[feature].tolist() == pytest.approx([ham, spam], abs=5e-5)
    assert explanation.gains("ham", "spam")[feature] == pytest.approx(gain, abs=5e-5)
    assert model.information[feature] == pytest.approx(information, abs=5e-5)


def test_the_worked_examples_held_out_gains_against_each_rows_label():
    model = mail()
    gains = [model.explain_row(row).total_gain("ham", "spam") for row in (1, 2, 3)]
    gains += [model.explain_row(row).total_gain("spam", "ham") for row in (4, 5, 6, 7)]
    expected = [1.5146, -0.1553, 0.7072, -4.3923, -0.8480, -2.3219, 4.2813]
    assert gains == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(("smoothing", "accuracy"), [("proportional", 0.738), (1, 0.472)])
def test_held_out_accuracy_on_the_proteins(proteins, smoothing, accuracy):
    model = nbx.explainer(proteins, smoothing=smoothing)
    assert model.accuracy == pytest.approx(accuracy, abs=5e-4)


def test_most_misclassified_proteins_look_right_when_they_vote_for_themselves(proteins):
    model = nbx.explainer(proteins)
    held_out = held_out_of(model.model)
    wrong = held_out.rows[held_out.given != held_out.predicted]
    counted_in = [model.explain_row(proteins.id_of(row), held_out=False) for row in wrong]
    assert len(wrong) == 774
    assert np.sum([e.favourite == e.row.label for e in counted_in]) == 570


def test_one_in_twelve_near_certain_protein_predictions_is_wrong(proteins):
    held_out = held_out_of(nbx.explainer(proteins).model)
    is_wrong = (held_out.given != held_out.predicted)[held_out.probability > 0.999]
    assert round(1 / is_wrong.mean()) == 12
