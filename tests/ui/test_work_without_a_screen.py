"""What the screen saved opens on a model with no dashboard."""

import json
from pathlib import Path

import pytest

import nbx_widgets as nbx
from nbx_widgets.public.explainer import Explainer
from nbx_widgets.work.record import File, read_work, write_work
from nbx_widgets.work.restoring import open_work
from tests.ui.screen import MESSAGES, messages, on_messages
from tests.ui.tables import refit


def stored(version):
    path = Path(__file__).with_name(f"work_version_{version}.json")
    return File(path.name, path.read_bytes())


def model_of(frame):
    return nbx.explainer(frame, label="label", text="text").model


def test_the_edits_are_made_again():
    restored, _ = open_work(stored(1), model_of(messages()))
    rows = [*MESSAGES[:5], ("win cash now", "spam"), ("=1+1 voucher", "offer")]
    expected = refit([(text.replace("team", ""), label) for text, label in rows])
    found = Explainer(restored.model).explain("lunch").probabilities.to_dict()
    assert found == pytest.approx(expected.explain("lunch").probabilities.to_dict())
    assert len(restored.base.data) == len(MESSAGES)


def test_the_model_the_threshold_and_the_test_set_come_back():
    screen = on_messages()
    screen.add_test_set("later.csv", b"text,label\nwin a prize,spam\nlunch at noon,ham\n")
    screen.wait().choose("Built-in model", "Logistic regression")
    screen.go("Explain").option("Threshold", "30")
    model = open_work(File(*screen.export("Work in progress")), model_of(messages()))[0].model
    assert (model.name, model.threshold, len(model.test)) == ("Logistic regression", 0.3, 2)


def test_other_data_is_refused():
    with pytest.raises(nbx.NbxError, match="saved for other data"):
        open_work(stored(2), model_of(messages()[1:]))


def test_a_released_file_loses_nothing_when_it_is_written_as_the_latest_version():
    def assert_holds(new, old):
        if isinstance(old, dict):
            for key, value in old.items():
                assert_holds(new[key], value)
        elif isinstance(old, list):
            for pair in zip(new, old, strict=True):
                assert_holds(*pair)
        else:
            assert new == old

    written = write_work(read_work(stored(2)), model_of(messages()).data)
    assert_holds(json.loads(written), json.loads(stored(2).content) | {"version": 3})
