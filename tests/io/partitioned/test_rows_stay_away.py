"""What reaches the client, when, and what is refused."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.io.partitioned.tables import CUTS, ROLES, Tag, cut, tagged, tickets


@pytest.fixture
def arrived(cluster):
    Tag.arrived.clear()
    return Tag.arrived


def test_rows_arrive_only_when_asked_for(arrived):
    model = nbx.explainer(tagged(cut(tickets(), CUTS)), **ROLES)
    explanation = model.explain({"body": "disk"})
    assert len(model.suspects()) == 58
    assert 0 < model.accuracy < 1
    assert len(model.influence(explanation, "legal", "sales")) == 59
    assert len(model.data.search.find("lima"))
    assert arrived == []

    model.explain_row("t33")
    model.explain_row("t33")
    assert arrived == ["t33"]
    arrived.clear()
    assert list(model.rows_with("EVEN").index) == sorted(arrived) == ["t61", "t84"]


def test_the_client_receives_no_more_for_longer_rows(cluster, monkeypatch):
    received, get = [], cluster.get

    def counting_get(*arguments, **options):
        results = get(*arguments, **options)
        received.append(len(pickle.dumps(results)))
        return results

    def bytes_for(length):
        words = np.random.default_rng(0).integers(400, size=(2000, length))
        texts = [" ".join(f"w{word}" for word in row) for row in words]
        source = cut(pd.DataFrame({"text": texts, "y": [0, 1] * 1000}), [0, 900, 2000])
        received.clear()
        nbx.explainer(source, label="y", text="text").suspects()
        return sum(received)

    monkeypatch.setattr(cluster, "get", counting_get)
    assert 0 < bytes_for(200) < 1.05 * bytes_for(5)


def test_workers_tokenise_while_loading_and_never_again(cluster, tmp_path):
    def tokenizer(text):
        (tmp_path / str(os.getpid())).touch()
        return text.split()

    model = nbx.explainer(cut(tickets(), CUTS), tokenizer=tokenizer, **ROLES)
    workers = {int(path.name) for path in tmp_path.iterdir()}
    assert workers
    assert os.getpid() not in workers
    for path in tmp_path.iterdir():
        path.unlink()
    model.suspects()
    model.rows_with("vpn")
    assert not list(tmp_path.iterdir())


def test_a_model_outlives_its_workers(cluster):
    model = nbx.explainer(cut(tickets(), CUTS), **ROLES)
    for worker in list(cluster.nthreads()):
        cluster.restart_workers([worker])
    assert model.accuracy == nbx.explainer(tickets(), **ROLES).accuracy


def test_rows_that_changed_since_loading_are_noticed(cluster, tmp_path):
    path = tmp_path / "tickets.parquet"
    tickets().to_parquet(path)
    source = cut(tickets(), [0, 90]).map_partitions(lambda _: pd.read_parquet(path))
    model = nbx.explainer(source, **ROLES)
    tickets()[::-1].to_parquet(path)
    with pytest.raises(nbx.NbxError, match="another order"):
        model.explain_row("t7")


@pytest.mark.parametrize(
    "ask",
    [
        lambda model: model.edit(remove=["t7"]),
        lambda model: model.rows_that_flip({"body": "disk"}),
        lambda model: model.data.to_frame(),
        lambda model: model.duplicates(),
        lambda model: nbx.dashboard(model, test=tickets()),
    ],
)
def test_what_needs_the_whole_table_says_so(cluster, ask):
    with pytest.raises(nbx.NbxError, match="need the whole table in memory"):
        ask(nbx.explainer(cut(tickets(), [0, 90]), **ROLES))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"numbers": "note"}, r"cannot have number columns \('note'\)"),
        ({}, {"text": None, "tokens": None, "categories": None}, "Name its feature columns"),
        ({}, {"text": "bdy"}, "Did you mean 'body'"),
        ({}, {"label": None}, "Name the column to predict"),
        ({}, {"queries": tickets()}, "as rows without a label"),
        ({}, {"sheet": 1}, "describes a file"),
        ({}, {"tokenizer": len}, "tokenizer must return a list"),
        ({"key": [*range(89), 0]}, {}, "Two rows have the id 0"),
        ({"key": [*"abcde"] * 17 + [None] * 5}, {}, "Row 86 has no id"),
        ({"team": "IT"}, {}, "only one label"),
        ({"team": [["a"]] * 90}, {}, "holds lists"),
        ({"body": ""}, {"tokens": None, "categories": None}, "no words or tokens"),
    ],
)
def test_bad_input(cluster, change, options, message):
    with pytest.raises(nbx.NbxError, match=message):
        nbx.load(cut(tickets().assign(**change), CUTS), **ROLES | options)


def test_no_rows(cluster):
    with pytest.raises(nbx.NbxError, match="has no rows"):
        nbx.load(cut(tickets(), [0, 0, 0]), **ROLES)


def test_dask_is_imported_by_the_user_alone_and_needs_no_cluster():
    script = """
import sys, pandas as pd, nbx_widgets as nbx
frame = pd.DataFrame({"x": ["win", "team", "win win", "team win"], "y": [*"abab"]})
in_memory = nbx.explainer(frame, label="y", text="x")
assert "dask" not in sys.modules
import dask.dataframe as dd
model = nbx.explainer(dd.from_pandas(frame, npartitions=3), label="y", text="x")
pd.testing.assert_frame_equal(model.suspects(), in_memory.suspects())
"""
    subprocess.run([sys.executable, "-c", script], check=True)
