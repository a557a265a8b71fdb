"""Text-classification pipelines. The pipeline itself and Captum give the expected values."""

import pickle

import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.models.networks.modules import need, torch
from tests.models.networks.pipelines import WORDS, small, transformers
from tests.ui.screen import Screen

captum = need("captum.attr")

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
REST = "(rest of the text)"
TEXTS = [" ".join(row) for row in np.random.default_rng(0).choice(WORDS[:5], (40, 4))]
KINDS = ["positive" if "good" in text else "negative" for text in TEXTS]


def lead_of(pipeline, text):
    answers = pipeline(text, top_k=None, function_to_apply="none")
    logits = {answer["label"]: answer["score"] for answer in answers}
    return logits["POSITIVE"] - logits["NEGATIVE"]


def test_distilberts_words_equal_captums_tokens_gathered():
    pipeline = transformers.pipeline("text-classification", model=DISTILBERT)
    text, network = "Dull, unwatchable film", pipeline.model
    model = nbx.explainer(pipeline, ["a fine film"], ["positive"])
    ids = pipeline.tokenizer(text, return_tensors="pt").input_ids
    assert pipeline.tokenizer.tokenize(text) == ["dull", ",", "un", "##watch", "##able", "film"]
    blank = ids.clone()
    blank[0, 1:-1] = pipeline.tokenizer.pad_token_id
    peer = captum.LayerIntegratedGradients(
        lambda ids: network(ids).logits @ torch.tensor([1.0, -1]), network.get_input_embeddings()
    )

    def expected(steps, method):
        tokens = peer.attribute(ids, blank, n_steps=steps, method=method).sum(dim=2)[0].numpy()
        return pytest.approx(np.add.reduceat(tokens, [1, 2, 3, 6]), abs=slack)

    names, slack = ["dull", REST, "unwatchable", "film"], 1e-3
    on_grid = model.explain(text, steps=6).contributions[names]
    assert on_grid.to_numpy() == expected(6, "riemann_middle")
    e, slack = model.explain(text), 0.05
    assert e.contributions[names].to_numpy() == expected(32, "gausslegendre")
    assert (e.favourite, e.is_exact, e.ignored) == ("NEGATIVE", False, [])
    assert e.probabilities.iloc[0] == pytest.approx(pipeline(text)[0]["score"], abs=1e-6)
    assert abs(e.error) < 0.01 * abs(e.output - e.baseline)


def test_it_is_scored_on_its_rows_as_it_is_and_reads_each_once():
    pipeline, read = small(), []
    right = np.array([answer["label"].lower() for answer in pipeline(TEXTS)]) == KINDS
    pipeline.model.classifier.register_forward_hook(lambda *given: read.append(len(given[2])))
    model = nbx.explainer(pipeline, TEXTS, KINDS)
    assert 0 < model.accuracy == right.mean() < 1
    assert sum(read) <= len(set(TEXTS)) + 4  # the pipeline itself is asked for a few
    suspects = model.suspects()
    assert set(suspects.index[suspects.score > 0]) == set(np.flatnonzero(~right))

    read.clear()
    answers = model.predict(["good plot", "bad film !", "a"], reasons=False)
    assert answers.confidence.between(0, 1, inclusive="neither").all()
    wrong = int(right.argmin())
    other = "negative" if KINDS[wrong] == "positive" else "positive"
    assert model.edit(relabel={wrong: other}).accuracy == (right.sum() + 1) / 40
    assert sum(read) == 3


@pytest.mark.parametrize(
    ("y", "labels"),
    [
        (["Positive", "negative", "POSITIVE"], ("negative", "Positive")),
        (["pos", "neg", "pos"], ("neg", "pos")),
        ([1, 0, 1], (0, 1)),
        ([True, False, True], (False, True)),
        (["positive"] * 3, ("NEGATIVE", "positive")),
        (None, ("NEGATIVE", "POSITIVE")),
    ],
)
def test_labels_are_spelt_as_the_user_spells_them(y, labels):
    pipeline = small()
    model = nbx.explainer(pipeline, TEXTS[:3], y)
    assert model.labels == labels
    e = model.explain("good film")
    assert e.output == pytest.approx(
        lead_of(pipeline, "good film") * (1 if e.labels[0] == labels[1] else -1), abs=1e-5
    )


def test_a_long_text_is_read_to_its_end_unless_the_pipeline_was_told_otherwise():
    first, last = "good film a plot good film a plot", "bad unwatchable"
    text, pair = f"{first} {last}", ("POSITIVE", "NEGATIVE")
    pipeline = small()
    model = nbx.explainer(pipeline, [text, first])
    e = model.explain(text, labels=pair)
    expected = (10 * lead_of(pipeline, first) + 6 * lead_of(pipeline, last)) / 16
    assert e.output == pytest.approx(expected, abs=1e-5)
    assert abs(e.error) < 1e-3 < abs(e.contributions["unwatchable"])
    assert "read in pieces, whose scores are averaged. That affects 1 row" in model.data.notes[0]

    cutting = small(truncation=True)
    model = nbx.explainer(cutting, [text, first])
    e = model.explain(text, labels=pair)
    assert e.output == pytest.approx(lead_of(cutting, text), abs=1e-5)
    assert "only a text's first 10 tokens" in model.data.notes[0]


def test_what_if_why_not_and_predict_ask_the_pipeline_again():
    pipeline = small()
    model = nbx.explainer(pipeline, TEXTS, KINDS)
    e = model.explain("Unwatchable, bad film!", labels=("positive", "negative"))
    changed = model.what_if(e, remove="unwatchable", add="good")
    assert changed.output == pytest.approx(lead_of(pipeline, ", bad film! good"), abs=1e-5)
    e = model.explain("bad unwatchable film")
    answer = model.why_not(e, e.contender)
    assert model.what_if(e, add=answer.add, remove=answer.remove).favourite == e.contender
    many = model.predict(pd.DataFrame({"text": ["bad unwatchable film", None]}))
    assert many.reasons.tolist() == [e.reasons, []]
    assert set(e.reasons) == {"bad", "unwatchable", "film"}


def test_the_saved_model_predicts_alike_and_holds_no_row():
    pipeline = small()
    model = nbx.explainer(pipeline, [*TEXTS, "A Secret... film"], [*KINDS, "negative"])
    stored = pickle.dumps(model.to_estimator())
    assert b"A Secret" not in stored
    assert b"nbx_widgets.models" not in stored
    expected = [answer["label"].lower() for answer in pipeline(TEXTS)]
    for restored in (pickle.loads(stored), pickle.loads(pickle.dumps(model)).to_estimator()):
        assert restored.predict(TEXTS).tolist() == expected


def test_a_pipeline_in_training_mode_is_left_as_it_is():
    pipeline = small()
    expected = lead_of(pipeline, "good film")
    pipeline.model.train()
    e = nbx.explainer(pipeline, TEXTS).explain("good film", labels=("POSITIVE", "NEGATIVE"))
    assert e.output == pytest.approx(expected, abs=1e-5)
    assert pipeline.model.training
    assert all(each.requires_grad and each.grad is None for each in pipeline.model.parameters())


def test_words_keep_their_accents_and_vowel_signs():
    e = nbx.explainer(small(), TEXTS).explain("हिंदी isn't 很好")
    assert set(e.contributions[e.contributions != 0].index) == {"हिंदी", "isn't", "很", "好"}


def test_a_table_may_come_first():
    table = pd.DataFrame({"review": TEXTS, "year": range(40), "kind": KINDS})
    model = nbx.explainer(table, label="kind", text="review", model=small())
    assert model.accuracy == nbx.explainer(small(), TEXTS, KINDS).accuracy


def test_one_output_is_a_number():
    pipeline = small(["stars"], "regression")
    e = nbx.explainer(pipeline, TEXTS, np.arange(40) / 8).explain("good film")
    assert e.baseline + e.contributions.sum() == pytest.approx(
        pipeline("good film")[0]["score"], abs=1e-3
    )


def test_all_four_pages():
    model = nbx.explainer(small(), TEXTS, KINDS)
    screen = Screen(nbx.dashboard(model)).wait()
    screen.ask(text="an unwatchable film")
    assert {"A blank text", "unwatchable"} <= set(screen.lines())
    mistakes = round(40 * (1 - model.accuracy))
    assert f"See the {mistakes} mistakes" in screen.go("Model").wait().text("page")
    assert "right on your labelled rows" in screen.text("page")
    assert screen.go("Review").wait().has("Accept")
    screen.go("Predict").upload("Upload a file", "new.csv", b"text\nUnwatchable\nbad\n")
    screen.press("Predict these rows")
    assert screen.wait().texts("because")[-1] == "bad"
    assert not screen.failure


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: nbx.explainer(small(), TEXTS[:2], ["spam", "ham"]), "NEGATIVE = 0, POSITIVE = 1"),
        (lambda: nbx.explainer(small(), TEXTS[:2], [1, 2]), "those names or numbers"),
        (lambda: nbx.explainer(small(), np.zeros((2, 2))), "one text a row"),
        (lambda: nbx.explainer(small(), TEXTS, reference="a"), "option for a network"),
        (lambda: nbx.explainer(small(problem_type="multi_label_classification")), "need not add"),
    ],
)
def test_what_is_wrong_is_said_in_one_line(attempt, message):
    with pytest.raises(nbx.NbxError, match=message) as raised:
        attempt()
    assert "\n" not in str(raised.value)
