"""Trees and sampled models on the four pages."""

import re

import pytest
from sklearn.svm import SVC

import nbx_widgets as nbx
from tests.models.families import shared, table
from tests.ui.screen import Screen

NAMES = [
    "forest",
    "extra trees",
    "histogram boosting",
    "XGBoost",
    "sampled SVM",
    "sampled neighbours",
]


@pytest.mark.parametrize("name", NAMES)
def test_every_page_and_export_works_and_says_what_is_an_estimate(name):
    model, is_estimate = shared(name).explainer, name.startswith("sampled")
    screen = Screen(nbx.dashboard(model)).wait()
    assert ("estimate" in screen.texts("badge", "toolbar")) == is_estimate
    tabs = ["Compare labels", "What would change it?"] if model.labels else ["Twenty rows"]
    for control in (*tabs, "Source", "How to read this"):
        screen.press(control)
        assert screen.failure == ""
    assert (b"Estimated by sampling" in screen.export("Report")[1]) == is_estimate
    assert ("an estimate" in screen.go("Model").text("relies")) == is_estimate
    assert not screen.has("Built-in model")
    assert len(screen.go("Review").texts("item")) == 12
    screen.go("Predict").upload("Upload a file", "new.csv", table(3)[0].to_csv().encode())
    screen.press("Predict these rows")
    assert (b"reasons (estimated)" in screen.export("Predictions (CSV)")[1]) == is_estimate


@pytest.mark.parametrize("name", ["forest", "histogram boosting"])
def test_one_click_retrains_without_the_top_rows_and_leaves_the_data_alone(name):
    case = shared(name)
    screen = Screen(nbx.dashboard(case.explainer, row=105))
    screen.press("Most influential")
    e = screen.dashboard.explanation
    shares = case.explainer.influence(e)
    top = shares[shares > 1e-9].nlargest(10).index
    screen.press(f"Retrain without the top {len(top)}")
    fits = case.fitted, case.refitted(case.X.drop(top), case.y.drop(top))
    label = list(case.fitted.classes_).index(e.favourite)
    was, now = (f"{own.predict_proba(case.X.loc[[105]])[0, label]:.1%}" for own in fits)
    assert f"{e.favourite} goes from {was} to {now}" in screen.text("trial")
    assert len(screen.dashboard.data) == 60
    screen.press("Remove them")
    assert set(case.X.index) - set(screen.dashboard.data.to_frame().index) == set(top)


def test_a_model_without_probabilities_shows_how_its_lead_moved():
    X, targets = table()
    fitted = SVC().fit(X[["age"]], targets["two"])
    screen = Screen(nbx.dashboard(fitted, X[["age"]], targets["two"]))
    screen.press("Most influential")
    screen.press("Retrain without")
    lead = abs(fitted.decision_function(X[["age"]])[0])
    assert re.search(rf"the lead of \w+ over \w+ goes from {lead:.2f} to", screen.text("trial"))


def test_shares_that_leave_something_over_say_how_much():
    X, targets = table()
    fitted = shared("extra trees").fitted  # on other rows than these
    screen = Screen(nbx.dashboard(fitted, X[:30], targets["price"][:30] + 1))
    screen.press("Most influential")
    assert "is traced to no row" in screen.text("counts")
    assert "about " in screen.texts("size")[1]
