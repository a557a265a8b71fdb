"""`nbx check`, and what `nbx predict` says of drifted rows."""

import json
from pathlib import Path

import pytest

import nbx_widgets as nbx
from nbx_widgets.cli import main
from tests.problems import customers, with_leak
from tests.ui.screen import Screen


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    new = customers(300, seed=1)
    customers().to_csv("sound.csv", index=False)
    with_leak(customers()).rename(columns={"status": "<b>"}).to_csv("leaky.csv", index=False)
    new.to_csv("new.csv", index=False)
    new.assign(income=new.income + 10).to_csv("drifted.csv", index=False)
    options = "--label label --model logistic"
    return lambda command: (main(f"{command} {options}".split()), *capsys.readouterr())


def test_sound_data_passes_and_says_what_was_checked(run):
    status, out, _ = run("check sound.csv --test new.csv --queries new.csv")
    assert status == 0
    assert "On 300 test rows" in out
    assert out.count("Nothing to report") == 3


@pytest.mark.parametrize("source", ["test", "queries"])
def test_drift_fails(run, source):
    status, out, _ = run(f"check sound.csv --{source} drifted.csv --format json")
    result = json.loads(out)
    (found,) = result["findings"]
    assert (status, result["version"], result["passed"]) == (1, 1, False)
    assert (found["kind"], found["subject"], found["source"]) == ("drift", "income", source)


def test_a_leak_fails_until_the_work_says_that_it_is_fine(run):
    assert run("check leaky.csv --format html --output report.html")[0] == 1
    page = Path("report.html").read_text()
    assert "“&lt;b&gt;” may give the answer away" in page
    screen = Screen(nbx.dashboard("leaky.csv", label="label", work="work.json"))
    screen.go("Model").wait().press("This is fine")
    status, out, _ = run("check leaky.csv --work work.json --format json")
    assert (status, json.loads(out)["findings"][0]["dismissed"]) == (0, True)


def test_the_output_cannot_be_the_test_file(run):
    status, _, err = run("check sound.csv --test new.csv --output new.csv")
    assert (status, "overwrite" in err) == (2, True)


def test_predict_says_when_the_record_does_not_apply(run):
    assert "does not apply" not in run("predict sound.csv --queries new.csv")[2]
    status, _, err = run("predict sound.csv --queries drifted.csv")
    assert (status, "does not apply" in err, "“income” has drifted" in err) == (0, True, True)


def test_a_model_that_guesses_on_its_test_set_fails(run):
    new = customers(300, seed=1)
    labels = new.label.unique()
    new.assign(label=new.label.map(dict(zip(labels, labels[::-1], strict=True)))).to_csv(
        "flipped.csv", index=False
    )
    assert run("check sound.csv --test flipped.csv --output result.json")[0] == 1
    result = json.loads(Path("result.json").read_text())
    assert [(each["kind"], each["source"]) for each in result["findings"]] == [("no skill", "test")]
    assert "can be left" not in result["verdict"]


def test_too_few_rows_are_not_said_to_be_checked(run):
    customers(25, seed=1).to_csv("few.csv", index=False)
    assert "Not checked for drift" in run("check sound.csv --queries few.csv")[1]
    assert json.loads(run("check sound.csv --queries few.csv --format json")[1])["unchecked"] == [
        "queries"
    ]


def test_a_drift_that_is_fine_does_not_excuse_a_far_larger_one(run):
    for name, seed, spreads in ("slight", 1, 0.6), ("again", 2, 0.6), ("broken", 3, 10):
        new = customers(300, seed=seed)
        new.assign(income=new.income + spreads * new.income.std()).to_csv(
            f"{name}.csv", index=False
        )
    assert run("check sound.csv --queries again.csv")[0] == 1
    screen = Screen(nbx.dashboard("sound.csv", label="label", model="logistic", work="work.json"))
    screen.go("Predict").upload("Upload a file", "slight.csv", Path("slight.csv").read_bytes())
    screen.press("Predict these rows")
    screen.wait().press("This is fine")
    assert run("check sound.csv --queries again.csv --work work.json")[0] == 0
    assert run("check sound.csv --queries broken.csv --work work.json")[0] == 1


def test_rows_like_the_unlabelled_ones_have_not_drifted(run):
    table = customers(2000)
    is_chosen = (table.income > table.income.quantile(0.7)) | (table.index % 8 == 0)
    table.assign(label=table.label.where(is_chosen)).to_csv("begun.csv", index=False)
    table[is_chosen].to_csv("chosen.csv", index=False)
    assert run("check chosen.csv --queries new.csv")[0] == 1
    assert run("check begun.csv --queries new.csv")[0] == 0
    new = customers(300, seed=1)
    new.assign(income=new.income + 10 * new.income.std()).to_csv("far.csv", index=False)
    assert run("check begun.csv --queries far.csv")[0] == 1
