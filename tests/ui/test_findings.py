"""The verdict and the findings on screen, and where each leads."""

import re

import pandas as pd
from scipy.stats import binomtest

import nbx_widgets as nbx
from tests.problems import customers, tickets, with_leak, with_refunds
from tests.ui.screen import Screen, never_retraining


class Checked(Screen):
    def wait(self):
        """Stop before the comparison of models, which is slow and comes last."""
        while asks := [(s, n[2]["painted"]) for s, n in self.nodes("folds") if n[2]]:
            if "Comparing" in asks[0][1]:
                break
            self.send(*asks[0])
        return self


def model_page(table, model="naive-bayes", **options):
    return Checked(nbx.dashboard(table, label="label", model=model, **options)).go("Model").wait()


def predicting(new):
    screen = model_page(tickets()).go("Predict")
    screen.enter("paste", "\n".join(new.text))
    return screen.wait()


def test_the_verdict_has_the_score_with_its_range_beside_the_trivial_answer():
    table = customers()
    accuracy = nbx.explainer(table, label="label", model="logistic").accuracy
    low, high = binomtest(round(600 * accuracy), 600).proportion_ci(method="wilson")
    screen = model_page(table, "logistic")
    score, left, last = screen.texts("assessment-text")
    assert f"gets {accuracy:.0%} right (between {low:.0%} and {high:.0%})" in score
    assert score.endswith(f"gets {table.label.value_counts(normalize=True).max():.0%}.")
    assert left.startswith("It can be left to decide")
    assert last == "No finding stands in the way."
    assert "Checked for leaks" in screen.text("assessment")


def test_ignore_retrains_even_a_slow_model_and_is_one_step():
    model = nbx.explainer(with_leak(customers()), label="label", model="logistic")
    screen = Checked(never_retraining(model).dashboard).go("Model").wait()
    promised = re.search(r"without it the model (gets \d+% right)", screen.text("finding"))[1]
    screen.press("Ignore it")
    assert promised in screen.wait().text("assessment-text")
    screen.press("Undo")
    assert screen.wait().texts("finding-kind") == ["Leak"]


def test_this_is_fine_is_saved_and_can_be_taken_back(tmp_path):
    table, work = with_leak(customers()), tmp_path / "work.json"
    screen = model_page(table, work=work)
    screen.press("This is fine")
    assert not screen.texts("finding")
    assert "status" not in screen.texts("assessment-text")[-1]
    assert nbx.explainer(table, label="label", work=work).findings().empty
    assert "may give the answer away" in screen.export("Model report")[1].decode()
    screen.press("Show again")
    assert screen.texts("finding-kind") == ["Leak"]


def test_leaks_are_merged_and_ignored_together():
    table = with_leak(customers())
    screen = model_page(table.assign(code=(table.label == "stays") * 7))
    assert "Likewise “code”" in screen.text("finding")
    screen.press("Ignore them")
    assert len(screen.edits()) == 2


def test_at_most_five_are_shown_and_confused_labels_can_be_merged():
    topics = {
        f"topic {at}": " ".join(f"{word}{at}" for word in ("ab", "cd", "ef", "gh", "ij", "kl"))
        for at in range(7)
    }
    table = tickets(700, topics=topics)
    table.loc[::2, "label"] += " too"
    screen = model_page(table)
    assert screen.texts("finding-kind") == ["Confused labels"] * 5
    assert "Not shown: 2 lesser findings" in screen.text("assessment")
    screen.press("Merge them")
    assert "Not shown: 1 lesser finding." in screen.wait().text("assessment")


def test_a_slice_and_duplicates_lead_to_their_rows():
    table = customers()
    inside = table.region == "isles"
    table.loc[inside & (table.index % 3 > 0), "label"] = table.label.map(
        {"stays": "leaves", "leaves": "stays"}
    )
    screen = model_page(table)
    screen.press("See the slice")
    assert "where region = isles" in screen.text("score")
    screen.press(f"See the {inside.sum()} rows")
    assert screen.listed() == [str(at) for at in table.index[inside]]

    screen = model_page(pd.concat([tickets(), tickets()[:6].assign(label="x")], ignore_index=True))
    screen.press("Review them")
    assert screen.page.startswith("Review")
    assert "Rows that differ only in their label" in screen.text("queue")


def test_drift_in_a_test_set_is_on_the_model_page():
    test = customers(300, seed=1)
    screen = model_page(customers(), test=test.assign(age=test.age.clip(50)))
    assert "In the test set, “age” has drifted" in screen.text("finding")
    assert screen.text("assessment-text").startswith("On 300 test rows")


def test_predict_says_that_the_record_does_not_apply_to_drifted_rows():
    new = tickets(200, seed=1)
    assert "does not apply" not in predicting(new).text("page")
    assert "does not apply" in predicting(new.assign(text=new.text + " invoice")).text("page")


def test_a_row_of_a_new_kind_has_no_confidence_on_explain_either():
    screen = predicting(with_refunds())
    screen.press("Explain row 1")
    assert screen.text("confidence").startswith("Right")
    screen.go("Predict").press("See the 20 rows")
    screen.press("Explain row 181")
    assert "of a new kind" in screen.text("confidence")


def test_a_new_kind_is_sent_to_be_labelled_once():
    screen = predicting(with_refunds())
    screen.press("Label some")
    assert "Added 20 rows" in screen.message
    assert "refund" in screen.text("page")
    screen.go("Predict").wait().press("Label some")
    screen.go("Predict").press("Other rows")
    assert screen.has("Take the 20 rows without a label")


def test_while_most_rows_lack_a_label_the_page_speaks_of_those():
    table = customers(900)
    table.loc[200:, "label"] = None
    score = nbx.explainer(table, label="label", model="logistic").performance()
    low, high = score.expected_range
    screen = model_page(table, "logistic")
    figures = f"about {score.expected_accuracy:.0%} right (between {low:.0%} and {high:.0%})"
    assert f"On the 700 rows without a label, the model should get {figures}" in screen.text("page")
    assert screen.texts("figure-big") == [f"About {score.expected_accuracy:.0%}"]
    assert "of the 700 rows without a label are handled" in screen.text("outcome")
    assert screen.text("progress").startswith("More labels")


def test_features_that_the_model_never_uses_are_neither_listed_nor_offered():
    table = pd.DataFrame({"label": ["a", "b"] * 50, "copy": ["x", "y"] * 50})
    table["note"] = [f"word{at % 25} and more" for at in range(100)]
    options = {"label": "label", "categories": "copy", "text": "note", "model": "boosting"}
    screen = Screen(nbx.dashboard(table, **options)).go("Model").wait()
    assert [line[0] for line in screen.table("relies")] == ["copy"]
    assert not screen.has("More features")
