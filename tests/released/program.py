"""A program written against the documented interface of release a17200a.

answers.json holds what that release answers. To record another release, put it first on the path
and run this file in an empty folder. The only changes to it are upgrade steps from CHANGELOG.md.
"""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import nbx_widgets as nbx
from nbx_widgets.cli import main

TEXTS = ["win cash", "win prize", "cash prize now", "team lunch", "team win", "lunch now"]
MAIL = pd.DataFrame({"text": [*TEXTS, "win cash now"], "label": ["spam"] * 3 + ["ham"] * 4})
ORDERS = "Orders\n\nkey;tags;zone;price;discount;size;late\n" + "".join(
    f"k{n};{'abc'[n % 3]}|{'de'[n % 2]};{('North', 'south ', 'NA')[n % 3]};"
    f"1.{n:03},5 €;{5 * (n % 4)}%;{('NA', n % 7)[n > 2]};{int(n % 5 < 2)}\n"
    for n in range(24)
)
DATED = "opened,text,label\n" + "".join(
    f"2024-03-{n + 1:02},{TEXTS[n % 6]},{'spam' if n % 6 < 3 else 'ham'}\n" for n in range(18)
)


def plain(answer):
    if isinstance(answer, pd.DataFrame):
        return {"ids": plain(answer.index), **{str(n): plain(c.array) for n, c in answer.items()}}
    if isinstance(answer, pd.Series | dict):
        return {str(key): plain(value) for key, value in answer.items()}
    if pd.api.types.is_list_like(answer):
        return list(map(plain, answer))
    return None if pd.isna(answer) else answer.item() if hasattr(answer, "item") else answer


def members(subject, names):
    return {name: getattr(subject, name) for name in names.split()}


def explained(e):
    pair = e.favourite, e.contender
    return {
        **members(e, "probabilities scores favourite contender is_tie lead focus terms ignored"),
        **members(e, "unit has_probabilities gains_are_odds ruled_out"),
        "gains": e.gains(*pair),
        "total_gain": e.total_gain(*pair),
        "row": e.row and members(e.row, "id label held_out"),
        "before": e.before and e.before.probabilities,
        "json": e.to_dict(),
        "documents": ["<svg" in e.to_svg(focus=e.focus[:1]), "<html" in e.to_html()],
    }


def texts():
    model = nbx.explainer(MAIL, label="label", text="text", smoothing=1)
    e = model.explain_row(0)
    edited = model.edit(
        remove=[1],
        relabel={6: "spam"},
        replace={3: "team dinner"},
        add=[("cash cash", "offer")],
        drop_features=["now"],
    )
    return {
        **members(model, "labels information accuracy counting_obstacle"),
        "row": explained(e),
        "counted in": explained(model.explain_row(0, held_out=False)),
        "queries": [model.explain(q).scores for q in ("win zzz", ["team", "win"], MAIL.iloc[2])],
        "what_if": explained(model.what_if(e, add="lunch", remove=["cash"])),
        "why_not": members(model.why_not("team lunch", "spam"), "minimal outcome"),
        "influence": model.influence(e, "ham", "spam"),
        "rows_that_flip": model.rows_that_flip(e),
        "rows_with": model.rows_with("cash"),
        "top_features": model.top_features("spam", 2),
        "suspects": model.suspects(),
        "duplicates": model.edit(add=[("Cash! Win!", "ham")]).duplicates(),
        "evaluate": model.evaluate(MAIL),
        "edited": [edited.data.to_frame(), edited.labels, edited.explain("dinner").scores],
    }


def files():
    Path("orders.csv").write_text(ORDERS, "utf-8")
    Path("new.csv").write_text("tags,zone,price,discount,size\na,north,1003.5,5,2\n")
    options = {"tokens": "tags", "separator": "|", "categories": "ZONE", "id": "key"}
    options["numbers"] = ["price", "discount", "size"]
    data = nbx.load("orders.csv", "late", header=True, decimal=",", name="Orders", **options)
    model = nbx.explainer(data)
    query = {"tags": ["a", "e"], "zone": "SOUTH", "price": "1010.5", "discount": 10}
    inferred = nbx.explainer("orders.csv", label="late")
    queried = nbx.explainer("orders.csv", label="late", queries="new.csv", **options)
    MAIL.assign(size=np.arange(7) / 4).to_excel("mail.xlsx", sheet_name="Mail", index=False)
    return {
        "data": [len(data), data.labels, data.to_frame()],
        "query": explained(model.explain(query)),
        "what_if": model.what_if(query, {"price": 1020, "size": "3"}).scores,
        "rows_with": model.rows_with("discount", 5),
        "own rows": model.evaluate(data.to_frame()),
        "edited": model.edit(relabel={"k0": 0}, replace={"k1": {"size": 4}}).data.to_frame(),
        "inferred": inferred.explain_row(3).to_dict(),
        "queries": queried.explain_row("query 1").scores,
        "workbook": nbx.load("mail.xlsx", label="label", sheet="mail").to_frame(),
    }


def beside_dates():
    """That release left unique dates out, so its programs never give one."""
    Path("dated.csv").write_text(DATED)
    model = nbx.explainer("dated.csv", label="label")
    queries = ["win cash", ["team", "lunch"], {"text": "prize"}, np.array(["cash now"])]
    Path("lines.txt").write_text("win cash, now\nteam lunch\n")
    queried = nbx.explainer("dated.csv", label="label", queries="lines.txt")
    asked = command("explain dated.csv --label label --query prize --format json")
    return {
        "queries": [model.explain(query).favourite for query in queries],
        "evaluate": model.evaluate(MAIL),
        "lines": queried.explain_row("query 1").favourite,
        "command": json.loads(asked[1])["favourite"],
    }


def other_sources():
    counts, names = sparse.csr_array([[2, 1, 0], [0, 0, 1], [1, 0, 3]]), ["win", "cash", "team"]
    matrix = nbx.explainer(nbx.load(counts, label=["spam", "ham", "ham"], feature_names=names))
    counted = nbx.from_counts([("win", "spam", 2), ("team", "ham", 1)], {"spam": 2, "ham": 3})
    screen = nbx.dashboard(MAIL, label="label", row=4, test=MAIL)
    return {
        "matrix": [matrix.explain(np.array([0, 1, 1])).scores, matrix.data.to_frame()],
        "counts": counted.explain("win").scores,
        "dashboard": [screen.explanation.scores, screen.data.labels, screen.explainer.accuracy],
        "source": members(nbx.Source("Title", "raw", ["win"]), "title raw features url"),
        "demos": [
            nbx.explainer(demo=name, model="naive-bayes").accuracy
            for name in ("proteins", "reviews")
        ],
    }


def fitted():
    words = make_pipeline(CountVectorizer(), MultinomialNB()).fit(MAIL.text, MAIL.label)
    model = nbx.explainer(words, MAIL.text, MAIL.label)
    X = pd.DataFrame({"zone": list("abcabc"), "size": [1, 2, np.nan, 4, 5, 6]})
    steps = make_column_transformer((OneHotEncoder(), ["zone"]), (SimpleImputer(), ["size"]))
    linear = make_pipeline(steps, LogisticRegression(tol=1e-12)).fit(X, [0, 0, 1, 0, 1, 1])
    table = nbx.explainer(linear, X, [0, 0, 1, 0, 1, 1])
    return {
        "words": explained(model.explain("cash cash zzz")),
        "edited": model.edit(relabel={6: "spam"}).explain_row(0).scores,
        "table": [table.explain(q).scores for q in ({"zone": "b", "size": "3"}, ["c", None])],
    }


def networks():
    network = nbx.Network([([[2], [-1]], [0.5], "sigmoid")])
    model = nbx.explainer(network, np.array([[0, 0], [1, 2], [2, 1]]), [0, 0, 1])
    e = model.explain([1, 0.5], reference=[0, 0])
    return {
        **members(e, "output baseline contributions method labels probabilities focus"),
        "methods": [model.explain_row(1, method="floor", threshold=0.5).contributions],
        "what_if": model.what_if(e, {"x0": 3}).output,
        "nearest": model.nearest_rows(e, count=2),
        "many": model.explain_many().contributions,
        "housing": nbx.explainer(demo="housing").explain_many().output.iloc[:2],
    }


def command(line):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()):
        return main(line.split()), out.getvalue()


def commands():
    MAIL.to_csv("mail.tsv", sep="\t", index=False, header=False)
    data = "mail.tsv --no-header --label 2 --text 1 --smoothing 1"
    lines = [f"explain {data} --query win", f"explain {data} --row 2", f"suspects {data} --top 3"]
    command(f"suspects {data} --format csv --output suspects.csv")
    return {
        "json": [json.loads(command(f"{line} --format json")[1]) for line in lines],
        "csv": pd.read_csv("suspects.csv"),
        "refused": [command(f"explain {data} --row 99"), command(f"suspects {data} --top 0")],
    }


PARTS = [texts, files, beside_dates, other_sources, fitted, networks, commands]

if __name__ == "__main__":
    lines = (f'"{part.__name__}": {json.dumps(plain(part()))}' for part in PARTS)
    Path(__file__).with_name("answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
