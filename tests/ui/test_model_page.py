"""Every figure is checked against scikit-learn, and every count against the rows that it opens."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import nbx_widgets as nbx
from tests.ui.screen import Screen, has_class, never_retraining, on_messages
from tests.ui.tables import (
    TOPICS,
    TWO,
    as_csv,
    confidences,
    held_out,
    houses,
    logistic,
    number,
    on_houses,
    on_tickets,
    percent,
    predicted,
    tickets,
)
from tests.views.report.reading import Page

TEST = tickets(count=30, seed=2).drop("t2-1")  # that is a training row, by chance


@pytest.fixture
def screen():
    return on_tickets(test=TEST).go("Model")


def behind(screen, control, scope=None):
    """The ids that a count opens."""
    screen.press(control, scope) if isinstance(control, str) else screen.send(*control)
    ids = screen.listed()
    screen.press("‹ Back")
    assert len(ids) == len(set(ids))
    return set(ids)


def buttons(screen, scope):
    return [(s, n[2]["click"]) for s, n in screen.nodes(scope) if n[0] == "button"]


def ids(answers, chosen):
    return set(map(str, answers.index[chosen]))


def dots(screen, scope):
    """As shares of the plot's width and height."""
    path = next(n[1]["d"] for _, n in screen.nodes(scope) if has_class(n, "series-dots"))
    x, y = np.array(re.findall(r"M(\S+) (\S+?)h", path), dtype=float).T / 100
    return x, 1 - y


def spread(values):
    values = np.asarray(values)
    return (values - values.min()) / np.ptp(values)


def assert_score(text, answers):
    right = answers.predicted == answers.team
    assert text.startswith(f"{percent(right.mean())} right")
    assert f"{right.sum()} of {len(answers)}." in text
    assert f"“billing” gets {percent((answers.team == 'billing').mean())}" in text


def test_the_held_out_and_the_test_score_stand_beside_the_trivial_answer(screen):
    training, test = screen.texts("score")
    assert_score(training, held_out())
    assert_score(test, predicted(tickets(), TEST))
    assert "no better" not in training


def test_a_model_that_is_no_better_than_one_answer_is_called_so():
    score = on_messages().go("Model").text("score")
    assert "4 of 7" in score
    assert "“ham” gets 57%, so the model does not beat" in score


@pytest.mark.parametrize("where", ["", "site = Oslo and age >= 30"])
@pytest.mark.parametrize("rows", ["Training rows", "Test rows"])
def test_labels_and_confusions_and_the_rows_behind_each(screen, rows, where):
    answers = held_out() if rows == "Training rows" else predicted(tickets(), TEST)
    answers = answers.query("site == 'Oslo' and age >= 30") if where else answers
    given, said, labels = answers.team, answers.predicted, list(TOPICS)
    screen.press(rows)
    screen.set("Only some rows", where)
    assert_score(screen.texts("score")[rows == "Test rows"], answers)
    assert behind(screen, buttons(screen, "score")[rows == "Test rows"]) == ids(
        answers, given != said
    )

    precision, recall, _, sizes = metrics.precision_recall_fscore_support(given, said)
    expected = [
        [labels[at], str(int(sizes[at])), percent(recall[at]), percent(precision[at])]
        for at in np.argsort(recall, kind="stable")
    ]
    assert screen.table("weakest") == expected
    weakest = expected[0][0]
    assert [behind(screen, own) for own in buttons(screen, "weakest")[:3]] == [
        ids(answers, given == weakest),
        ids(answers, (given == weakest) & (said != weakest)),
        ids(answers, (given != weakest) & (said == weakest)),
    ]

    pairs = answers[given != said].value_counts(["team", "predicted"])
    ranked = screen.table("mixed-up")
    assert {(a, b): int(count) for a, b, count in ranked} == pairs.to_dict()
    assert [int(line[2]) for line in ranked] == pairs.tolist()
    screen.press("Matrix")
    matrix = [[int(cell or 0) for cell in line[1:]] for line in screen.table("mixed-up")]
    assert matrix == metrics.confusion_matrix(given, said).tolist()
    assert [behind(screen, own) for own in buttons(screen, "confusion")] == [
        set(group.index) for _, group in answers.groupby(["team", "predicted"])
    ]


def test_a_slice_without_rows_or_with_a_slip_says_so(screen):
    screen.set("Only some rows", "age > 500")
    assert [text[:14] for text in screen.texts("score")] == ["No row matches"] * 2
    screen.set("Only some rows", "sit = Oslo")
    assert "'site'" in screen.text("caution")
    assert_score(screen.texts("score")[0], held_out())


def test_a_slice_takes_whole_words_and_has_its_own_trivial_answer(screen):
    screen.set("Only some rows", "demo")
    teams = tickets().team[tickets().text.str.contains("demo")].value_counts()
    assert teams.index[0] != "billing"
    assert f"“{teams.index[0]}” gets {percent(teams.iloc[0] / teams.sum())}" in screen.text("score")
    screen.set("Only some rows", "dem")
    assert "No row matches" in screen.text("score")


def test_a_cut_off_shows_what_it_would_do_and_then_applies_on_explain(screen):
    answers = held_out()
    is_sure = confidences(answers) >= 0.66
    assert 5 < is_sure.sum() < 65
    screen.set("Cut-off", "66")
    right = (answers.predicted == answers.team)[is_sure].mean()
    assert (
        f"{percent(is_sure.mean())} are handled, and {percent(right)} of those are right. "
        f"A person gets {(~is_sure).sum()} rows"
    ) in screen.text("outcome")
    assert [behind(screen, own) for own in buttons(screen, "outcome")] == [
        ids(answers, is_sure),
        ids(answers, ~is_sure),
    ]
    screen.visit(answers.index[~is_sure][0])
    assert screen.texts("person") == []
    screen.go("Model").press("Use this cut-off")
    assert screen.go("Explain").texts("person") == ["Needs a person"]
    screen.visit(answers.index[is_sure][0])
    assert screen.texts("person") == []


def test_too_few_rows_give_no_cut_off():
    assert "too few rows" in on_messages().go("Model").text("trust")


def test_a_threshold_shows_what_it_would_do_and_then_applies_on_every_page():
    screen, answers = on_tickets(tickets(TWO)).go("Model"), held_out(TWO)
    has, says = answers.team == "it", answers.second >= 0.1
    screen.press("Threshold", "trust")
    screen.set("Threshold", "10")
    groups = [has & says, has & ~says, ~has & says]
    found = re.search(r"finds (\d+) .* misses (\d+) .* raises (\d+)", screen.text("outcome"))
    assert list(map(int, found.groups())) == [group.sum() for group in groups]
    opened = [behind(screen, own) for own in buttons(screen, "outcome")]
    assert opened == [ids(answers, group) for group in groups]
    assert_score(screen.text("score"), answers)

    screen.press("Use this threshold")
    assert_score(screen.text("score"), answers.assign(predicted=np.where(says, "it", "billing")))
    row = answers.second[says].idxmin()
    assert answers.predicted[row] == "billing"
    screen.visit(row)
    assert screen.answer == "it"
    assert "reaches the threshold of 10%" in screen.text("sentence")
    assert Page(screen.export("Report")[1].decode()).all("h1") == [f"it, {answers.second[row]:.1%}"]
    screen.go("Review").press("Mistakes")
    assert f"of {(has != says).sum()}" in screen.text("pager")
    screen.go("Model").press("Stop using 10%")
    assert screen.go("Explain").answer == "billing"


def test_three_labels_have_no_threshold(screen):
    assert not screen.has("Threshold")


def test_calibration(screen):
    answers, edges = held_out(), [0, 0.5, 0.7, 0.9, 0.99, 2]
    bands = [own for _, own in answers.groupby(np.digitize(answers.probability, edges))]
    screen.press("Calibration")
    assert [line[1:] for line in screen.table("trust")] == [
        [
            str(len(own)),
            percent(own.probability.mean()),
            percent((own.predicted == own.team).mean()),
        ]
        for own in bands
    ]
    opened = [behind(screen, own) for own in buttons(screen, "trust")[-len(bands) :]]
    assert opened == [set(own.index) for own in bands]


def test_a_word_that_it_relies_on_opens_its_rows_and_can_be_ignored(screen):
    frame = tickets()
    screen.choose("Label to rely for", "For sales")
    words = [line[0] for line in screen.table("relies")]
    assert set(words[:3]) == set(TOPICS["sales"].split())
    assert behind(screen, words[0], "relies") == ids(frame, frame.text.str.contains(words[0]))
    screen.press(f"Ignore {words[0]}")
    assert words[0] not in screen.dashboard.data.features.names
    assert "flatter" in screen.texts("score")[0]


def test_a_fitted_model_is_scored_on_its_test_rows_at_once_and_held_out_after_its_folds():
    frame, model = tickets(), logistic(tickets())
    dashboard = nbx.dashboard(model, frame.text, frame.team, test=(TEST.text, TEST.team))
    screen = Screen(dashboard).go("Model")
    unseen = TEST[~TEST.text.isin(frame.text)]
    assert_score(screen.text("score"), unseen.assign(predicted=model.predict(unseen.text)))
    assert "being trained" in screen.text("scores")
    assert "of 70." in screen.wait().text("score")
    assert "being trained" not in screen.text("scores")


def test_for_a_number_the_errors_and_predicted_against_actual():
    X, y = houses(25, seed=1)
    screen, model = on_houses(test=(X, y))
    errors = model.predict(X) - y
    score = screen.go("Model").text("score")
    assert number(score) == pytest.approx(errors.abs().mean(), abs=0.005)
    assert f"R² {metrics.r2_score(y, model.predict(X)):.2f}" in score
    trivial = number(re.search(r"average is off by (\d+\.\d)", score)[1])
    assert trivial == pytest.approx((y - houses()[1].mean()).abs().mean(), abs=0.05)
    screen.press("See the largest misses")
    assert screen.listed() == list(map(str, errors.abs().sort_values(ascending=False).index))
    screen.press("‹ Back")

    links, seen = iter(buttons(screen, "errors")), set()
    for name, count, _ in screen.table("errors"):
        low, high = [*map(float, re.findall(r"[\d.]+", name)), np.inf][:2]
        expected = ids(errors, (errors if "high" in name else -errors).between(low, high))
        assert int(count) == len(expected)
        assert not expected or behind(screen, next(links)) == expected
        seen |= expected
    assert len(seen) == 25
    across, up = dots(screen, "scatter")
    assert spread([*across, *up]) == pytest.approx(spread([*y, *model.predict(X)]), abs=1e-3)


@pytest.mark.parametrize("where", ["", "age > 4"])
def test_what_a_linear_model_relies_on_and_the_effect_of_a_number(where):
    screen, model = on_houses()
    X = houses()[0]
    rows = X.query(where) if where else X
    parts = (rows - X.mean()) * model.coef_
    screen.wait().go("Model").set("Only some rows", where)
    sizes = {line[0]: number(line[2]) for line in screen.table("relies")}
    assert sizes == pytest.approx(parts.abs().mean().to_dict(), abs=0.05)
    screen.press("age", "relies")
    across, up = dots(screen, "effect-of")
    assert spread(across) == pytest.approx(spread(rows.age), abs=1e-3)
    assert spread(up) == pytest.approx(spread(parts.age), abs=1e-3)


def test_the_effect_of_a_category():
    X, y = tickets()[["site", "team"]], tickets().age.astype(float)
    model = make_pipeline(OneHotEncoder(), Ridge()).fit(X, y)
    weights = pd.Series(model[-1].coef_[2:], list(TOPICS))
    screen = Screen(nbx.dashboard(model, X, y)).go("Model")
    screen.press("team", "relies")
    effects = {line[0]: number(line[2]) for line in screen.table("effect-of")}
    assert effects == pytest.approx((weights - weights[X.team].mean()).to_dict(), abs=0.005)
    assert behind(screen, "sales", "effect-of") == ids(X, X.team == "sales")


def test_the_report_has_the_page_as_it_is_with_every_view_and_no_control():
    screen = on_tickets(tickets(TWO)).go("Model")
    screen.set("Only some rows", "site = Lima")
    screen.set("Cut-off", "66")
    name, content = screen.export("Model report")
    page, answers = Page(content.decode()), held_out(TWO).query("site == 'Lima'")
    assert name == "Your-data-model.html"
    assert f"{(answers.predicted == answers.team).sum()} of {len(answers)}." in page.text
    for fact in ("where site = Lima", "Below 66% sure", "Say “it”", "It was right", "Down: the"):
        assert fact in page.text
    tags = {tag for tag, _ in page.elements}
    assert tags.isdisjoint({"script", "link", "img", "iframe", "a", "input", "button", "select"})
    assert not re.search(r"https?:|url\(|@import", content.decode())
    assert not [name for _, names in page.elements for name in names if name.startswith("on")]


@pytest.mark.parametrize("text", ["<script>x</script>", '"><i>{{ 7 }}', "$5 & $6 &amp;"])
def test_in_the_report_users_text_stays_text(text):
    def report(name):
        screen = on_tickets(tickets().replace("sales", name), name=name)
        screen.relabel("t1-0", "new " + name)
        return Page(screen.go("Model").export("Model report")[1].decode())

    page = report(text)
    assert page.all("h1.nbx-title") == [f"{text}: predicting team"]
    assert text in page.all("span.nbx-link")
    assert f"→ new {text}" in page.all("li")[0]
    assert {tag for tag, _ in page.elements} == {tag for tag, _ in report("abc").elements}


def test_a_test_set_says_what_was_and_was_not_counted():
    test, screen = TEST.copy(), on_tickets()
    test.loc[test.index[:4], "team"], test.loc[test.index[4:6], "team"] = None, "legal"
    screen.add_test_set("later.csv", as_csv(test))
    assert_score(screen.texts("score")[1], predicted(tickets(), test[4:]))
    assert "for lack of a label: 4 rows" in screen.text("page")
    assert "count as wrong, in 2 rows: 'legal'" in screen.text("page")


def test_a_slip_in_the_slice_does_not_stop_retraining():
    screen = never_retraining(on_houses()[0].dashboard.explainer).wait()
    screen.relabel(0, "900")
    screen.go("Model").set("Only some rows", "size > 1")
    screen.press("Retrain")
    assert (screen.message, screen.has("Retrain")) == ("", False)
