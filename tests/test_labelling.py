"""From a table without labels to a model, in Python."""

import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.ui.tables import tickets

TRUTH = tickets().team
QUERIES = tickets(count=5, seed=3).drop(columns="team")


def with_labels(ids):
    return tickets().assign(team=TRUTH.where(TRUTH.index.isin(ids)))


def explainer(table, **options):
    return nbx.explainer(table, label="team", text="text", **options)


def assert_same_answers(model, other):
    pd.testing.assert_frame_equal(model.predict(QUERIES), other.predict(QUERIES), atol=1e-4)


QUESTIONS = {
    "explain": lambda model: model.explain("printer"),
    "explain_row": lambda model: model.explain_row(TRUTH.index[0]),
    "explain_many": lambda model: model.explain_many(),
    "predict": lambda model: model.predict(["refund"]),
    "performance": lambda model: model.performance(),
    "test score": lambda model: model.performance(tickets()),
    "accuracy": lambda model: model.accuracy,
    "evaluate": lambda model: model.evaluate(tickets()),
    "importance": lambda model: model.importance(),
    "top_features": lambda model: model.top_features(TRUTH.iloc[0]),
    "findings": lambda model: model.findings(),
    "findings in rows": lambda model: model.findings(QUERIES),
    "suspects": lambda model: model.suspects(),
    "thorough": lambda model: model.suspects(thorough=True),
    "to_estimator": lambda model: model.to_estimator(),
}


@pytest.mark.parametrize("labelled", [0, 1])
@pytest.mark.parametrize("question", QUESTIONS)
def test_what_needs_a_model_says_to_label_rows_first(question, labelled):
    model = explainer(with_labels(TRUTH.index[:labelled]))
    with pytest.raises(nbx.NbxError, match=r"no model yet.*rows_to_label"):
        QUESTIONS[question](model)


@pytest.mark.parametrize("name", ["auto", "naive-bayes", "multinomial", "logistic", "boosting"])
def test_labelling_in_rounds_equals_loading_those_labels(name):
    model, asked = explainer(with_labels([]), model=name), []
    for count in (1, 6, 20):
        ids = model.rows_to_label(count)
        assert ids == model.rows_to_label(count)
        model, asked = model.edit(relabel=TRUTH[ids].to_dict()), asked + ids
    fresh = explainer(with_labels(asked), model=name)
    assert len(set(asked)) == 27
    assert (model.name, set(model.data.features.names)) == (
        fresh.name,
        set(fresh.data.features.names),
    )
    assert_same_answers(model, fresh)


def test_rows_without_a_label_get_the_words_that_later_labels_bring():
    table = pd.DataFrame({"text": ["win", "lunch", "prize", "prize prize"], "team": list("ab  ")})
    model = explainer(table, model="multinomial").edit(relabel={2: "a"}).model
    assert model.inputs[[3]].toarray()[0, model.features.position("prize")] == 2


def test_a_missing_column_is_added_if_that_is_asked_for_or_nothing_else_can_be_meant():
    texts = tickets()[["text"]]
    assert nbx.load(texts).label_column == "label"
    assert nbx.load(texts, label="team").to_frame().team.isna().all()
    assert nbx.load(tickets(), new_label="topic").labels == ()
    assert nbx.load(tickets(), new_label="TEAM").labels == tuple(sorted(set(TRUTH)))
    for table, label in ((tickets(), "topic"), (texts, "txet")):
        with pytest.raises(nbx.NbxError, match="no column"):
            nbx.load(table, label=label)


def test_the_first_few_labels_may_all_differ():
    labels = [f"topic {n}" for n in range(12)] + [None] * (len(TRUTH) - 12)
    assert len(explainer(tickets().assign(team=labels)).labels) == 12


A, B, C = sorted(set(TRUTH))


@pytest.mark.parametrize(
    "names", [{A: "zebra"}, {A: B}, {A: B, B: A}, {A: B, B: "other"}, {A: A.swapcase()}]
)
def test_renaming_equals_loading_the_new_names(names):
    row = TRUTH.index[TRUTH == C][0]
    model = explainer(tickets(), test=tickets(seed=5)).edit(relabel={row: A}, rename=names)
    labels = TRUTH.mask(TRUTH.index == row, A).map(lambda label: names.get(label, label))
    assert model.data.to_frame().team.tolist() == labels.tolist()
    assert_same_answers(model, explainer(tickets().assign(team=labels)))


def test_test_rows_and_the_threshold_follow_a_rename():
    table = tickets()[TRUTH != C]
    model = explainer(table, threshold=0.25)
    renamed = model.edit(rename={A: "zebra"})
    before, after = (each.evaluate(tickets((A, B), seed=4)) for each in (model, renamed))
    assert renamed.model.threshold == 0.75
    assert after.right.tolist() == before.right.tolist()
    assert set(after.predicted[after.right]) == {"zebra", B}


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"nope": A}, "no label 'nope'"),
        ({A: " "}, "another name"),
        ({A: C, B: C}, "two labels"),
        ([A], "mapping"),
    ],
)
def test_a_bad_rename_is_refused(names, message):
    with pytest.raises(nbx.NbxError, match=message):
        explainer(tickets()).edit(rename=names)
