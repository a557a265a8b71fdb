import json
import pickle
import pickletools
import zipfile
from pathlib import Path

import numpy as np
import pytest

import nbx_widgets as nbx
from tests.released import models

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ARCHIVE = Path(__file__).with_name("models_version_1.zip")
ANSWERS = json.loads(zipfile.Path(ARCHIVE, "answers.json").read_bytes())


def assert_same(answers, expected):
    if isinstance(expected["predicted"][0], float):
        assert answers["predicted"] == pytest.approx(expected["predicted"], rel=1e-6)
    else:
        assert answers["predicted"] == expected["predicted"]
    if expected["probabilities"] is None:
        assert answers["probabilities"] is None
    else:
        np.testing.assert_allclose(answers["probabilities"], expected["probabilities"], atol=1e-6)


def names_of_ours(stored):
    """Protocol 2 spells out each name that a pickle imports."""
    imported = {own for code, own, _ in pickletools.genops(stored) if code.name == "GLOBAL"}
    return {name for name in imported if name.startswith("nbx_widgets")}


@pytest.mark.parametrize("name", ANSWERS)
def test_a_model_of_either_version_answers_as_it_did(name, tmp_path):
    model, rows = models.CASES[name]()
    with zipfile.ZipFile(ARCHIVE) as archive:
        old = nbx.load_model(archive.extract(f"{name}.pkl", tmp_path))
    expected = ANSWERS[name]
    assert_same(models.answers_of(old, rows), expected)
    assert names_of_ours(pickle.dumps(old, 2)) == {"nbx_widgets restore_model"}

    stored = pickle.dumps(model.to_estimator(), 2)
    (tmp_path / "new.pkl").write_bytes(stored)
    assert names_of_ours(stored) == {"nbx_widgets restore_model"}
    predicted = nbx.load_model(tmp_path / "new.pkl").predict(rows).tolist()
    own = model.predict(rows)["predicted"].tolist()
    assert predicted == (own if model.labels else pytest.approx(own, rel=1e-6))


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "Cannot read"), (b"", "no saved model"), (b"id,text\n", "model.pkl")],
)
def test_another_file_is_refused_in_a_line(content, message, tmp_path):
    if content is not None:
        (tmp_path / "model.pkl").write_bytes(content)
    with pytest.raises(nbx.NbxError, match=message):
        nbx.load_model(tmp_path / "model.pkl")
