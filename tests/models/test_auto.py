"""The default model: naive Bayes, unless a rival is clearly better."""

import json

import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx
from nbx_widgets.cli import main
from nbx_widgets.models.built_in import choices
from tests.ui.screen import Screen
from tests.ui.test_model_choice import crossed


def independent(rows=300):
    """What naive Bayes assumes is true here."""
    random = np.random.default_rng(0)
    y = random.random(rows) < 0.5
    columns = {name: np.where(y ^ (random.random(rows) < 0.25), "u", "v") for name in "abcdef"}
    return pd.DataFrame(columns).assign(y=y)


def echoed(rows=400):
    """Naive Bayes counts the weak clue ten times over, and so misses the strong one."""
    random = np.random.default_rng(0)
    y = random.random(rows) < 0.5
    strong, weak = (y ^ (random.random(rows) < share) for share in (0.03, 0.3))
    echoes = " ".join(f"echo{at}" for at in range(10))
    texts = [
        f"{'sure' * int(a)} {echoes * int(b)} n{at % 97}"
        for at, (a, b) in enumerate(zip(strong, weak, strict=True))
    ]
    return pd.DataFrame({"text": texts, "y": y})


@pytest.mark.parametrize(
    ("table", "options", "name"),
    [
        (independent(), {}, "naive-bayes"),
        (crossed(), {}, "boosting"),
        (crossed(), {"model": "Auto"}, "boosting"),
        (crossed(), {"smoothing": 1}, "naive-bayes"),
        (crossed(40), {}, "naive-bayes"),
        (echoed(), {"text": "text"}, "logistic"),
    ],
)
def test_the_choice(table, options, name):
    assert nbx.explainer(table, label="y", **options).name == name


def test_a_large_table_is_judged_on_a_sample_and_edits_do_not_decide_again(monkeypatch):
    monkeypatch.setattr(choices, "_SAMPLE", 150)
    model = nbx.explainer(crossed(600), label="y")
    assert "150 held-out rows" in model.model.why_chosen.reason
    assert (model.name, len(model.data)) == ("boosting", 600)
    assert model.edit(remove=range(20, 600)).name == "boosting"


def test_a_rival_that_would_take_too_long_is_offered(monkeypatch):
    monkeypatch.setattr(choices, "_MOST_WORK", 1)
    screen = Screen(nbx.dashboard(crossed(), label="y")).go("Model")
    assert "boosting may do better" in screen.text("why-chosen")
    screen.press("Use Boosting", "why-chosen")
    assert screen.dashboard.explainer.name == "boosting"


def test_one_line_says_why_and_switches_back(tmp_path, capsys):
    screen = Screen(nbx.dashboard(crossed(), label="y")).go("Model")
    assert screen.text("why-chosen").startswith("Boosting was chosen: in a trial on 200 held-out")
    screen.press("Use Naive Bayes", "why-chosen")
    assert screen.dashboard.explainer.name == "naive-bayes"
    crossed().to_csv(tmp_path / "rows.csv", index=False)
    assert main(["explain", str(tmp_path / "rows.csv"), "--label", "y", "--row", "1"]) == 0
    assert "Note: Boosting was chosen" in capsys.readouterr().err


def test_saved_work_keeps_its_model_and_null_is_the_default_of_its_release():
    name, content = Screen(nbx.dashboard(crossed(), label="y")).export("Work in progress")
    work = json.loads(content)
    assert work["model"] == "boosting"
    for saved, expected in (("logistic", "logistic"), (None, "naive-bayes")):
        screen = Screen(nbx.dashboard(crossed(), label="y"))
        screen.open_work(name, json.dumps(work | {"model": saved}).encode())
        assert screen.dashboard.explainer.name == expected


@pytest.mark.parametrize(
    ("demo", "name"), [("proteins", "naive-bayes"), ("reviews", "multinomial")]
)
def test_a_demo_has_one_model(demo, name):
    assert nbx.explainer(demo=demo).name == nbx.dashboard(demo=demo).explainer.name == name


def test_while_most_rows_lack_a_label_it_is_logistic():
    texts = [f"{topic} number{at}" for at in range(50) for topic in ("cash prize", "team lunch")]
    table = pd.DataFrame({"text": texts, "label": ["spam", "ham"] * 50})
    assert nbx.explainer(table, label="label").name == "naive-bayes"
    table.loc[10:, "label"] = None
    assert nbx.explainer(table, label="label").name == "logistic"
