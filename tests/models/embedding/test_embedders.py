"""Where vectors come from: the hub, a folder, a function or a matrix; and the cache."""

import json
import shutil
import stat
import time
import zlib

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import nbx_widgets as nbx
from nbx_widgets import progress
from nbx_widgets.cli import main
from nbx_widgets.models.embedding import hub
from nbx_widgets.models.embedding.encoders import OnnxEncoder
from tests.tickets import tickets
from tests.ui.screen import Screen

OPTIONS = {"label": "team", "text": "text"}


class Hashing:
    """An embedder that adds up a made-up vector for each word, and notes what it is sent."""

    def __init__(self):
        self.sent = []

    def __call__(self, texts):
        self.sent += texts
        words = [text.lower().replace(".", " ").split() for text in texts]
        return [sum(map(self.of_word, each), np.zeros(32)) for each in words]

    @staticmethod
    def of_word(word):
        return np.random.default_rng(zlib.crc32(word.encode())).normal(size=32)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.fixture
def embedded(monkeypatch, tmp_path):
    """The texts that the real encoder is asked to embed, with an empty cache."""
    monkeypatch.setenv("NBX_CACHE", str(tmp_path / "cache"))
    texts, vectors = [], OnnxEncoder.vectors
    monkeypatch.setattr(
        OnnxEncoder, "vectors", lambda self, some: texts.extend(some) or vectors(self, some)
    )
    return texts


@pytest.fixture
def offline(monkeypatch):
    """No encoder is on disk, and no download works. It lists the downloads that were tried."""
    tried = []

    def snapshot(name, local_files_only=False, **_):
        if not local_files_only:
            tried.append(name)
        raise ConnectionError("no network")

    monkeypatch.setattr(hub, "_snapshot", snapshot)
    return tried


def test_each_text_is_embedded_once_and_the_cache_is_private(embedded, tmp_path):
    twice = tickets().iloc[np.arange(120) % 60].reset_index(drop=True)
    model = nbx.explainer(twice, **OPTIONS, model="embedding")
    model.edit(relabel={1: "login"}).suspects()
    assert sorted(embedded) == sorted(tickets().text)

    later = tickets()
    later.loc[61] = "A new ticket", "login"
    again = nbx.explainer(later, **OPTIONS, model="embedding").edit(remove=[61])
    assert embedded[60:] == ["A new ticket"]
    assert again.predict(["late"]).predicted[0] == "shipping"
    (file,) = (tmp_path / "cache/vectors").iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file.parent, file)] == [0o700, 0o600]
    assert b"charged" not in file.read_bytes()

    file.write_bytes(b"damaged" * 100)
    assert (
        nbx.explainer(tickets(), **OPTIONS, model="embedding").predict(["late"]).predicted[0]
        == "shipping"
    )


def test_embedding_reports_its_progress(embedded, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    table, lines = tickets().iloc[np.arange(300) % 60].reset_index(drop=True), []
    table["text"] += table.index.astype(str)
    with progress.reporting_to(lines.append):
        nbx.explainer(table, **OPTIONS, model="embedding")
    assert lines[0].startswith("Embedding the texts: 8")


def test_nothing_is_downloaded_unasked(offline):
    screen = Screen(nbx.dashboard(tickets(), **OPTIONS)).go("Model")
    screen.press("Compare models")
    assert "91 MB" in screen.wait().text("page")
    screen.open_file("tickets.csv", tickets().to_csv(index=False).encode(), "team")
    assert "91 MB" in screen.text("drawer")
    screen.press("Explain this data")
    assert (screen.failure, offline) == ("", [])


def test_offline_the_user_gets_a_line_and_keeps_their_work(offline, write, capsys):
    screen = Screen(nbx.dashboard(tickets(), **OPTIONS))
    screen.visit(1)
    screen.relabel(1, "login")
    screen.go("Model").press("Use Sentence embeddings")
    assert "Check the connection" in screen.failure
    assert screen.edits() == ["Row 1: billing → login."]
    file = write(tickets().to_csv(index=False))
    assert main(["suspects", str(file), "--label", "team", "--model", "embedding"]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert "could not be downloaded" in line


def test_without_the_extra_one_line_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(hub, "find_spec", lambda name: None)
    with pytest.raises(nbx.NbxError, match=r"pip install .*embeddings"):
        nbx.explainer(tickets(), **OPTIONS, model="embedding")
    assert nbx.explainer(tickets(), **OPTIONS, embedder=Hashing()).name == "embedding"


def test_saved_work_brings_its_model_back_but_starts_no_download(request, write):
    screen = Screen(nbx.dashboard(tickets(), **OPTIONS))
    screen.visit(1)
    screen.relabel(1, "login")
    screen.go("Model").press("Use Sentence embeddings")
    name, work = screen.export("Work in progress")
    assert (
        Screen(nbx.dashboard(tickets(), **OPTIONS)).open_work(name, work).dashboard.explainer.name
        == "embedding"
    )
    assert nbx.explainer(tickets(), **OPTIONS, work=write(work, name)).name == "embedding"

    tried = request.getfixturevalue("offline")
    elsewhere = Screen(nbx.dashboard(tickets(), **OPTIONS)).open_work(name, work)
    assert "not installed here" in elsewhere.message
    assert elsewhere.edits() == ["Row 1: billing → login."]
    with pytest.raises(nbx.NbxError, match="not installed here"):
        nbx.explainer(tickets(), **OPTIONS, work=write(work, name))
    assert tried == []


def test_work_with_a_users_embedder_never_passes_for_the_default(write):
    name, work = Screen(nbx.dashboard(tickets(), **OPTIONS, embedder=Hashing())).export(
        "Work in progress"
    )
    with pytest.raises(nbx.NbxError, match="a folder or a function"):
        nbx.explainer(tickets(), **OPTIONS, work=write(work, name))
    assert (
        nbx.explainer(tickets(), **OPTIONS, work=write(work, name), embedder=Hashing()).name
        == "embedding"
    )


def test_the_preview_can_ask_for_it():
    screen = Screen(nbx.dashboard(tickets(), **OPTIONS))
    screen.open_file("tickets.csv", tickets().to_csv(index=False).encode(), "team")
    screen.press("Read the texts for their meaning")
    screen.press("Explain this data")
    assert screen.dashboard.explainer.name == "embedding"


@pytest.mark.parametrize("predicted", [{"label": "team"}, {"target": "hours"}])
def test_every_page_and_tab_works(predicted):
    table = tickets().assign(hours=np.arange(60) % 15, plan=["free", "paid"] * 30)
    columns = ["text", "plan", *predicted.values()]
    screen = Screen(nbx.dashboard(table[columns], **predicted, text="text", model="embedding"))
    screen.wait().ask(text="please refund the extra dollars", plan="paid")
    assert "its share in this text" in screen.text("legend")
    screen.press("refund", "query")
    assert "What if" in screen.text("verdict")
    for tab in [node[3][0] for _, node in screen.nodes("strip") if node[1].get("role") == "tab"]:
        screen.press(tab, "strip")
        assert screen.failure == ""
    screen.press("Training rows", "strip")
    screen.press("Most influential")
    screen.press("Retrain without")
    assert "Retrained without" in screen.text("panel")
    for page in ("Model", "Review", "Predict"):
        assert screen.go(page).wait().failure == ""
    screen.upload("Upload a file", "new.csv", b"text,plan\nplease refund the extra dollars,free\n")
    screen.press("Predict these rows")
    _, predictions = screen.export("Predictions (CSV)")
    reasons = predictions.decode().splitlines()[1].rsplit(",", 1)[1].split("; ")
    assert set(reasons) <= {"please", "refund", "the", "extra", "dollars", "plan"}
    assert len(set(reasons) & {"please", "refund", "extra", "dollars"}) > 0


def test_a_folder_and_a_hub_name_give_the_defaults_answers(tmp_path):
    folder = shutil.copytree(hub.downloaded(hub.DEFAULT), tmp_path / "encoder")
    scores = [
        nbx.explainer(tickets()[:15], **OPTIONS, model="embedding", embedder=given)
        .explain("late")
        .lead
        for given in (None, folder, str(folder), "Xenova/all-MiniLM-L6-v2")
    ]
    assert scores == pytest.approx([scores[0]] * 4)


def test_an_encoder_that_pools_otherwise_is_refused(tmp_path):
    folder = shutil.copytree(hub.downloaded(hub.DEFAULT), tmp_path / "encoder")
    (folder / "1_Pooling").mkdir()
    pooling = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    with pytest.raises(nbx.NbxError, match="not the mean"):
        nbx.explainer(tickets(), **OPTIONS, embedder=folder)


def test_a_functions_words_are_shapley_values_and_its_rows_are_exact():
    function, table = Hashing(), tickets()
    model = nbx.explainer(table, **OPTIONS, model="embedding", embedder=function)
    fitted = LogisticRegression(C=30, tol=1e-9).fit(unit(function(list(table.text))), table.team)

    def worth(text):
        return (fitted.coef_[0] - fitted.coef_[1]) @ unit(function([text])[0]) / np.log(2)

    e, shares = model.explain("fee locked"), model.influence("fee locked", "billing", "login")
    expected = (worth("fee") + worth("fee locked") - worth("locked")) / 2
    assert e.gains("billing", "login")["fee"] == pytest.approx(expected, abs=0.01)
    assert not e.is_exact
    assert shares.attrs["is_exact"]
    assert shares.attrs["start"] + shares.sum() == pytest.approx(
        e.total_gain("billing", "login"), abs=0.01
    )


@pytest.mark.parametrize("budget", [20, 60])
def test_a_function_is_sent_no_more_than_its_budget(budget):
    function = Hashing()
    model = nbx.explainer(tickets(), **OPTIONS, embedder=function, budget=budget)
    function.sent.clear()
    e = model.explain("the courier took a payment and left my parcel locked in the rain")
    assert e.reasons
    assert e.standard_errors().max() > 0
    assert len(function.sent) <= budget
    function.sent.clear()
    model.predict(["one text", "another", "one text"], reasons=False)
    assert sorted(function.sent) == ["another", "one text"]


def test_a_matrix_of_vectors_is_shown_as_its_texts():
    table = tickets()
    vectors = unit(Hashing()(list(table.text)))
    model = nbx.explainer(table, **OPTIONS, embedder=vectors)
    fitted = LogisticRegression(C=30, tol=1e-9).fit(vectors, table.team)
    e = model.explain_row(3, held_out=False)
    assert e.probabilities.max() == pytest.approx(
        fitted.predict_proba(vectors[[2]]).max(), abs=1e-3
    )
    screen = Screen(nbx.dashboard(model, row=3)).wait()
    screen.press("Most influential")
    assert any(text in screen.text("panel") for text in table.text)
    for page in ("Model", "Review", "Predict"):
        assert screen.go(page).wait().failure == ""
    with pytest.raises(nbx.NbxError, match="the function that made them"):
        model.explain("a new text")
    with pytest.raises(nbx.NbxError, match="cannot be taken away"):
        model.to_estimator()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"embedder": "./nowhere"}, "no folder"),
        ({"embedder": "."}, "needs tokenizer.json"),
        ({"embedder": 7}, "embedder takes"),
        ({"embedder": np.ones((3, 4))}, "each of 60 texts"),
        ({"embedder": lambda texts: np.ones(4)}, "shape"),
        ({"embedder": lambda texts: 1 / 0}, "division by zero"),
        ({"embedder": lambda texts: np.full((len(texts), 4), np.nan)}, "missing or infinite"),
        ({"embedder": Hashing(), "budget": 2}, "or more"),
        ({"embedder": Hashing(), "model": "logistic"}, "Leave them out"),
        ({"model": "embedding", "budget": 50}, "for a function"),
        ({"model": "embedding", "text": None, "categories": "text"}, "column of text"),
    ],
)
def test_bad_input_raises_one_line(options, complaint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(nbx.NbxError, match=complaint) as raised:
        nbx.explainer(tickets(), **OPTIONS | options)
    assert "\n" not in str(raised.value)


def test_why_not_stops_sending_a_long_text_when_its_time_is_up(monkeypatch):
    function, text = Hashing(), " ".join(f"word{number}" for number in range(600))
    model = nbx.explainer(tickets(), **OPTIONS, embedder=function, budget=20)
    e = model.explain(text)
    function.sent.clear()
    monkeypatch.setattr(time, "monotonic", lambda: float(len(function.sent)))  # a second a text
    assert model.why_not(e, e.scores.index[-1], time_limit=3).outcome in ("found", "unproven")
    assert 3 <= len(function.sent) < 24  # which one step of the search would try
