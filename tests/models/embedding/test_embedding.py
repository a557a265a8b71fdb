"""The embedding model with the real encoder, beside sentence-transformers and scikit-learn."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import nbx_widgets as nbx
from nbx_widgets.models.embedding import hub
from nbx_widgets.models.embedding.embedder import Embedder
from tests.tickets import PARAPHRASES, tickets

QUERY = "Please REFUND the unbelievably high fee, the fee!"


@cache
def reference():
    library = pytest.importorskip("sentence_transformers")
    return library.SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")


def refit(texts, labels):
    vectors = reference().encode(list(texts)).astype(float)
    return LogisticRegression(C=30, tol=1e-9, max_iter=2000).fit(vectors, labels)


def bits(fitted, text, a, b):
    chances = dict(
        zip(fitted.classes_, fitted.predict_proba(reference().encode([text]))[0], strict=True)
    )
    return np.log2(chances[a] / chances[b])


@pytest.fixture(scope="module")
def model():
    return nbx.explainer(tickets(), label="team", text="text", model="embedding")


def vectors_of(texts):
    embedder = Embedder(hub.DEFAULT)
    return embedder.vectors(embedder.numbers(texts))


def test_vectors_equal_sentence_transformers():
    texts = [*tickets().text, "Ça coûte 5 €? 😀", "退款", "a", "word " * 254]
    assert np.abs(vectors_of(texts) - reference().encode(texts)).max() < 1e-4


def test_a_long_text_is_read_to_its_end_in_pieces(model):
    first, second = "the weather is mild " * 63 + "and so", "I forgot my password"
    states = reference().encode([first, second], output_value="token_embeddings")
    assert len(states[0]) == 256
    total = sum(each.numpy().sum(axis=0) for each in states)
    assert vectors_of([f"{first} {second}"])[0] == pytest.approx(
        total / np.linalg.norm(total), abs=1e-4
    )
    assert model.explain(f"{first} {second}").gains("login", "billing")["password"] > 0


def test_a_words_part_is_that_of_its_tokens_and_all_add_up(model):
    fitted, e = refit(tickets().text, tickets().team), model.explain(QUERY)
    (states,) = reference().encode([QUERY], output_value="token_embeddings")
    states, direction = states.numpy(), (fitted.coef_[0] - fitted.coef_[1]) / np.log(2)
    by_token = states @ direction / np.linalg.norm(states.sum(axis=0))
    tokens = ["[CLS]", *reference().tokenizer.tokenize(QUERY), "[SEP]"]
    pieces = pd.DataFrame({"token": [t.removeprefix("##") for t in tokens], "part": by_token})
    words = pieces.groupby(np.cumsum([not t.startswith("##") for t in tokens])).sum()
    expected = words.groupby("token").part.sum().drop(["[CLS]", "[SEP]", ",", "!"])
    assert len(tokens) > len(words)

    gains = e.gains("billing", "login")
    assert gains[gains != 0].to_dict() == pytest.approx(expected.to_dict(), abs=5e-3)
    assert e.total_gain("billing", "login") == pytest.approx(
        bits(fitted, QUERY, "billing", "login"), abs=5e-3
    )
    parts = e.gains(e.favourite, e.contender).sum() + e.to_dict()["gain_parts"]["prior"]
    assert parts == pytest.approx(e.lead)
    assert e.is_exact


def test_words_that_no_row_has_are_understood_and_named(model):
    texts = list(PARAPHRASES)
    predicted = model.predict(texts)
    assert predicted.predicted.tolist() == list(PARAPHRASES.values())
    assert "refund" in predicted.reasons[0]
    assert predicted.reasons.tolist() == [model.explain(text).reasons for text in texts]
    assert model.explain(texts[0]).ignored == []
    assert "refund" not in model.information.index


@pytest.mark.parametrize("teams", [["billing", "login"], ["billing", "login", "shipping"]])
def test_the_rows_shares_add_up(teams):
    table = tickets()[tickets().team.isin(teams)]
    model = nbx.explainer(table, label="team", text="text", model="embedding")
    fitted, shares = refit(table.text, table.team), model.influence(QUERY, "billing", "login")
    vectors = reference().encode(list(table.text))
    residuals = pd.get_dummies(table.team).to_numpy() - fitted.predict_proba(vectors)
    by_row = residuals[:, 0] - residuals[:, 1] if len(teams) > 2 else -residuals[:, 1]
    mean = vectors.mean(axis=0)
    expected = 30 * by_row * ((vectors - mean) @ (reference().encode(QUERY) - mean)) / np.log(2)
    assert shares.tolist() == pytest.approx(expected, abs=5e-3)
    total = bits(fitted, QUERY, "billing", "login")
    assert shares.attrs["start"] + shares.sum() == pytest.approx(total, abs=0.01)
    assert abs(shares.attrs["remainder"]) < 0.01


def test_a_what_if_embeds_the_text_again(model):
    changed = model.what_if(QUERY, remove=["refund", "fee"], add="password")
    typed = model.explain("Please the unbelievably high , the ! password")
    assert changed.scores.to_dict() == pytest.approx(typed.scores.to_dict(), abs=1e-4)
    retyped = model.what_if(QUERY, {"text": "my credentials fail"})
    assert (retyped.favourite, "credentials" in retyped.reasons) == ("login", True)


def test_why_not_is_confirmed_by_the_model(model):
    answer = model.why_not(QUERY, "shipping")
    assert answer.found
    assert model.what_if(QUERY, add=answer.add, remove=answer.remove).favourite == "shipping"


def test_similar_rows_go_by_meaning(model):
    text = "where is the package that was mailed"
    cosines = reference().encode(list(tickets().text)) @ reference().encode(text)
    nearest = model.nearest_rows(text)
    assert nearest.index.tolist() == (np.argsort(-cosines)[:5] + 1).tolist()
    assert nearest.distance.iloc[0] == pytest.approx(np.sqrt(2 - 2 * cosines.max()), abs=1e-4)


def test_an_edit_equals_a_fresh_fit_and_a_dropped_word_leaves_every_text(model):
    edited = model.edit(
        remove=[1], relabel={2: "login"}, add=[("a new fee", "billing")], drop_features=["fee"]
    )
    table = tickets().drop(1)
    table.loc[2, "team"] = "login"
    fresh = refit([*table.text.str.replace("fee ", ""), "a new"], [*table.team, "billing"])
    expected = bits(fresh, "the is high", "billing", "login")
    e = edited.explain("the fee is high")
    assert e.total_gain("billing", "login") == pytest.approx(expected, abs=5e-3)
    assert e.ignored == ["fee"]


def test_a_number_with_other_columns_is_ridge():
    table = tickets().assign(size=np.arange(60) % 7, plan=["free", "paid"] * 30)
    table["hours"] = 3 * (table.team == "shipping") + table["size"] + (table.plan == "free")
    options = {"text": "text", "numbers": "size", "categories": "plan"}
    model = nbx.explainer(table.drop(columns="team"), target="hours", model="embedding", **options)
    sizes = (table["size"] - table["size"].mean()) / table["size"].std(ddof=0)
    design = np.column_stack(
        [reference().encode(list(table.text)), sizes, pd.get_dummies(table.plan)]
    )
    fitted = Ridge().fit(design, table.hours)
    e = model.explain(table.iloc[10])
    assert e.output == pytest.approx(fitted.predict(design[[10]])[0], abs=1e-4)
    assert e.contributions["size"] == pytest.approx(fitted.coef_[384] * sizes.iloc[10], abs=1e-4)
    assert e.baseline + e.contributions.sum() == pytest.approx(e.output)
    shares = model.influence(e)
    assert shares.attrs["start"] + shares.sum() == pytest.approx(e.output)


def test_a_test_row_that_repeats_a_training_row_is_left_out(model):
    again = tickets().iloc[:5].assign(text=lambda rows: rows.text.str.replace(".", " ..."))
    new = pd.DataFrame({"text": list(PARAPHRASES), "team": list(PARAPHRASES.values())})
    with pytest.warns(UserWarning, match="5"):
        assert model.performance(pd.concat([again, new])).by_label.rows.sum() == 3


def test_the_saved_model_holds_no_text_and_reads_new_ones(model):
    stored = pickle.dumps(model.to_estimator())
    assert b"charged twice" not in stored
    assert pickle.loads(stored).predict(list(PARAPHRASES)).tolist() == list(PARAPHRASES.values())


@pytest.mark.parametrize("text", ["", "   ", "?!", "\ud83d half an emoji", "退款退款"])
def test_any_text_is_explained(model, text):
    e = model.explain(text)
    assert e.probabilities.sum() == pytest.approx(1)
    assert e.to_html()
