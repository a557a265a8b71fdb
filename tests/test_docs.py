"""The manual's examples run and print what they say, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from sklearn.datasets import load_iris
from sklearn.linear_model import RidgeClassifier

import nbx_widgets as nbx
from nbx_widgets.app import server
from nbx_widgets.cli import main
from tests.models.samples import KINDS, MAIL, mail

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def named(path):
    return path.name


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=named)
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)
        printed = iter(capsys.readouterr().out.splitlines())
        for promised in re.findall(r"# → (.*)", block):
            assert promised in printed
    Path("held_back.csv").write_text("text,label\ncash,spam\n")
    monkeypatch.setattr(server, "serve", lambda *_, **__: None)
    for command in re.findall(r"^nbx (.*)", "".join(blocks(page, "sh")), re.M):
        assert main(shlex.split(command, comments=True)) == 0, capsys.readouterr().err


def test_the_readmes_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tickets.csv").write_text("body,team\ncard declined,billing\napp crashes,mobile\n")
    (block,) = blocks(ROOT / "README.md", "py")
    namespace = {"pipeline": mail(), "X_train": MAIL, "y_train": KINDS}
    setup, calls = block.split("\n\n")
    exec(setup, namespace)
    shown = [eval(call, namespace).explainer.labels for call in calls.splitlines()]
    assert shown == [("billing", "mobile"), ("ham", "spam")]


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=named)
def test_stored_pictures_need_no_trust(path):
    cells = nbformat.read(path, as_version=4).cells
    stored = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    assert {"image/png" in own for own in stored if "image/svg+xml" in own} == {True}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=named)
def test_a_notebook_runs_and_leaves_a_picture(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/svg+xml" in output.get("data", {}) for output in outputs)
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []


def test_the_architecture_names_files_that_exist():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    paths = set(re.findall(r"`(\w+/[\w/.]+|\w+\.py)`", text)) - {"__init__.py", "adapter.py"}
    folders = ROOT, ROOT / "nbx_widgets"
    assert len(paths) > 40
    assert {path for path in paths if not any((at / path).exists() for at in folders)} == set()


def test_the_architectures_example_of_a_family_is_exact(monkeypatch):
    (block,) = blocks(ROOT / "docs/architecture.md", "py")
    exec(block, family := {})
    monkeypatch.setattr("nbx_widgets.models.families._families", lambda: [family["adapt"]])
    X, y = load_iris(return_X_y=True)
    fitted = RidgeClassifier().fit(X, y)
    explanation = nbx.explainer(fitted, X, y).explain(X[0])
    assert explanation.is_exact
    assert explanation.scores.sort_index().tolist() == pytest.approx(fitted.decision_function(X)[0])
