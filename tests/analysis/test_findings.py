"""Each check names a planted problem, with figures that pandas confirms, and is quiet otherwise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import nbx_widgets as nbx
from nbx_widgets.analysis.checks.checkup import findings
from nbx_widgets.data.filters import filtered
from nbx_widgets.views.assessment import assessment
from tests.problems import customers, tickets, with_leak, with_refunds


def on(table, model="naive-bayes"):
    return nbx.explainer(table, label="label", model=model)


def only(found, kind):
    (finding,) = found[found.kind == kind].itertuples()
    return finding


def mistakes(model, table):
    """By leaving each row out, as `explain_row` does."""
    return pd.Series({at: model.explain_row(at).favourite != table.label[at] for at in table.index})


def prices():
    table = customers().drop(columns="label")
    noise = np.random.default_rng(1).normal(0, 8, len(table))
    return table.assign(price=(100 + 2 * table.income + table.age + noise).round(1))


@pytest.mark.parametrize("make", [customers, tickets])
def test_sound_data_and_more_of_the_same_raise_nothing(make):
    model = on(make(), "logistic")
    assert list(model.findings()) == ["kind", "subject", "summary", "rows"]
    assert model.findings().empty
    assert all(model.findings(make(300, seed)).empty for seed in range(1, 6))


@pytest.mark.parametrize("make", [customers, tickets])
@pytest.mark.parametrize("seed", range(3))
def test_shuffled_labels_show_no_skill_and_nothing_else(make, seed):
    table = make()
    table["label"] = np.random.default_rng(seed).permutation(table.label)
    assert on(table).findings().kind.tolist() == ["no skill"]


def test_a_model_that_never_predicts_a_rare_label_but_ranks_it_has_skill():
    table = customers(1500)
    is_rare = np.random.default_rng(1).random(1500) < np.where(table.age > 50, 0.2, 0.02)
    model = on(table.assign(label=is_rare), "logistic")
    assert model.accuracy <= model.performance().baseline
    assert "no skill" not in model.findings().kind.tolist()


def test_a_leak_comes_with_the_score_without_it():
    model = on(with_leak(customers()), "logistic")
    leak = only(model.findings(), "leak")
    assert leak.subject == "status"
    without = model.edit(drop_features="status")
    assert (
        f"alone gets 100% right; without it the model gets {without.accuracy:.0%}" in leak.summary
    )
    assert without.findings().empty


@pytest.mark.parametrize(
    "filled",
    [
        lambda n: np.arange(n) % 97,
        lambda n: [f"said {at} times it was too dear" for at in range(n)],
    ],
)
def test_being_empty_can_leak(filled):
    table = customers()
    table["exit"] = pd.Series(filled(len(table))).where(table.label == "leaves")
    assert "exit" in on(table).findings().query("kind == 'leak'").subject.tolist()


def test_a_word_leaks_unless_it_is_the_topic_of_one_label():
    table = tickets()
    is_bill = table.label == "bill"
    leak = only(
        on(table.assign(text=table.text.mask(is_bill, table.text + " dept7"))).findings(), "leak"
    )
    assert (leak.subject, leak.rows) == ("dept7", table.index[is_bill].tolist())
    assert f"in {is_bill.sum()} of the {is_bill.sum()} “bill” rows, and 0 of" in leak.summary
    assert on(table.assign(text=table.text.mask(is_bill, table.text + " bill"))).findings().empty


def test_a_number_has_leaks_weak_slices_and_no_skill_too():
    table, random = prices(), np.random.default_rng(2)

    def found(**columns):
        return nbx.explainer(table.assign(**columns), target="price", model="ridge").findings()

    assert found().empty
    assert only(found(tax=np.log(table.price)), "leak").subject == "tax"
    assert found(price=random.permutation(table.price)).kind.tolist() == ["no skill"]
    noisy = table.price + (table.region == "isles") * random.normal(0, 30, len(table))
    assert only(found(price=noisy), "weak slice").subject == "region = isles"


def flipped(table, chosen):
    labels = np.sort(table.label.unique())
    is_flipped = chosen & (np.random.default_rng(3).random(len(table)) < 0.6)
    others = labels[(labels.searchsorted(table.label) + 1) % len(labels)]
    return table.assign(label=table.label.mask(is_flipped, others))


def test_a_weak_slice_is_a_filter_that_finds_its_rows():
    table = customers()
    inside = (table.region == "isles").to_numpy()
    table = flipped(table, inside)
    model = on(table)
    found, wrong = model.findings().iloc[0], mistakes(model, table)
    assert (found.kind, found.subject) == ("weak slice", "region = isles")
    assert found.rows == table.index[inside].tolist()
    figures = f"{1 - wrong[inside].mean():.0%} right, against {1 - wrong[~inside].mean():.0%}"
    assert figures in found.summary


@pytest.mark.parametrize(("others", "subject"), [({}, "fwd"), ({"via": "fwd"}, "text has “fwd”")])
def test_a_word_can_make_a_weak_slice(others, subject):
    table = tickets().assign(**others)
    inside = table.index % 6 == 0
    table.loc[inside, "text"] += " fwd"
    model = on(flipped(table, inside))
    found = only(model.findings(), "weak slice")
    assert (found.subject, found.rows) == (subject, table.index[inside].tolist())
    assert filtered(model.data, np.arange(400), subject, whole_words=True).tolist() == found.rows


def test_one_label_under_two_names_is_confused():
    table = tickets()
    table.loc[(table.label == "bill") & (table.index % 2 == 0), "label"] = "accounts"
    model = on(table)
    found = only(model.findings(), "confused labels")
    assert found.subject == ("accounts", "bill")
    wrong = mistakes(model, table) & table.label.isin(found.subject)
    assert found.rows == table.index[wrong].tolist()


def test_duplicates_count_only_where_they_disagree():
    table = tickets()
    same, other = table[:10], table[10:16].assign(label="other")
    found = on(pd.concat([table, same, other], ignore_index=True)).findings()
    assert sorted(only(found, "duplicates").rows) == [*range(10, 16), *range(410, 416)]


def test_drift_counts_only_in_what_the_model_relies_on():
    table, new = customers(), customers(300, seed=1).set_axis(range(1000, 1300))
    model = on(table, "logistic")
    assert model.findings(new.assign(shoe=new.shoe.clip(43))).empty
    new = new.astype({"age": float}).assign(income=new.income + 10)
    found = only(model.findings(new), "drift")
    where = found.summary.partition(": ")[2].partition(" in ")[0]
    assert (found.subject, found.rows) == ("income", new.query(where).index.tolist())
    assert f"in {table.eval(where).mean():.0%} of the training rows" in found.summary
    new.loc[::2, "age"] = np.nan
    assert "age = (missing) in 50%" in model.findings(new).set_index("subject").summary["age"]


def test_a_word_drifts():
    new = tickets(300, seed=1)
    new.loc[:150, "text"] += " invoice"
    assert only(on(tickets()).findings(new), "drift").subject == "invoice"


def test_a_file_in_another_language_has_drifted():
    found = on(tickets()).findings([f"la factura {at}x llega tarde" for at in range(50)])
    assert "mostly unknown in 100% of these rows" in found.set_index("subject").summary["text"]


def fitted_with_stop_words():
    table = tickets()
    pipeline = make_pipeline(TfidfVectorizer(stop_words=["please", "my"]), LogisticRegression())
    return nbx.explainer(pipeline.fit(table.text, table.label), table.text, table.label)


@pytest.mark.parametrize("make", [lambda: on(tickets()), fitted_with_stop_words])
def test_a_new_kind_is_named_by_its_word_and_gets_no_confidence(make):
    model, new = make(), with_refunds().text.tolist()
    found = model.findings(new)
    assert found.subject.tolist() == ["refund"]
    assert found.rows[0] == list(range(180, 200))
    assert "0 of the 400 training rows, and in 20 of these 200" in found.summary[0]
    assert model.predict(new).confidence.isna().tolist() == [False] * 180 + [True] * 20


def test_more_rows_of_a_known_kind_are_no_new_kind():
    table = tickets(900)
    table = table.drop(table.index[table.label == "bill"][40:])
    assert "new kind" not in on(table).findings(tickets(200, seed=1)).kind.tolist()


def test_a_table_has_new_kinds_by_category_and_by_range():
    model, new = on(customers(), "logistic"), customers(300, seed=1)
    new.loc[:19, "region"], new.loc[20:39, "age"] = "abroad", 140
    found = model.findings(new).set_index("subject").rows.to_dict()
    assert found == {"region = abroad": list(range(20)), "age": list(range(20, 40))}
    assert model.predict(new).confidence.isna().sum() == 40


def test_a_lone_row_of_unknown_words_gets_no_confidence():
    texts = ["la factura invoice de este mes llega tarde", "my invoice is overdue", "invoice"]
    assert on(tickets()).predict(texts).confidence.isna().tolist() == [True, False, False]


def test_no_lead_is_a_toss_up_however_sure_the_held_out_rows_were():
    model = on(tickets().query("label != 'login'"), "logistic")
    chances = model.predict(["invoice courier", "invoice payment fee"]).confidence
    assert model.accuracy == 1
    assert chances[0] < 0.8 < 0.95 < chances[1]


def test_a_function_is_checked_on_its_own_answers():
    table = with_leak(customers())
    X = table.drop(columns="label")

    def guess(rows):
        return np.column_stack([rows.shoe % 2, 1 - rows.shoe % 2]) * 0.8 + 0.1

    model = nbx.explainer(guess, X, table.label, labels=["leaves", "stays"])
    assert model.findings().kind.tolist() == ["leak", "no skill"]


def test_the_verdict_asks_about_a_column_that_carries_most_of_the_skill():
    table, random = customers(), np.random.default_rng(5)

    def last_sentence(table):
        model = on(table, "logistic").model
        assert "leak" not in [finding.kind for finding in findings(model)]
        return assessment(model, None, findings(model))[-1]

    assert last_sentence(table) == "No finding stands in the way."
    table["call"] = (2 * (table.label == "stays") + random.normal(size=600)).round(2)
    assert "“call”: is that known when" in last_sentence(table.drop(columns="income"))


@pytest.mark.parametrize("demo", ["proteins", "reviews"])
def test_the_demos_raise_nothing(demo):
    assert nbx.explainer(demo=demo).findings().empty
