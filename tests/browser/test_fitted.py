"""The loop from a prediction to a fix, for a model that has to be trained again."""

import nbformat
from playwright.sync_api import expect
from sklearn.base import clone

from tests.browser.driving import jupyter, open_dashboard, press
from tests.models.families import build

NAME = "logistic, two labels"
CELL = f"""
import nbx_widgets as nbx
from tests.models.families import build

nbx.dashboard(build({NAME!r}).explainer)
"""


def test_folds_are_fitted_with_no_click_and_a_removal_retrains(page, tmp_path, request):
    source = f"import sys; sys.path.append({str(request.config.rootpath)!r}){CELL}"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "fitted.ipynb")
    fitted, X, y, explainer = build(NAME)
    worst = explainer.suspects().index[0]
    chance = clone(fitted).fit(X.drop(worst), y.drop(worst)).predict_proba(X[:1]).max()
    assert f"{chance:.1%}" != f"{fitted.predict_proba(X[:1]).max():.1%}"

    with jupyter(tmp_path) as url:
        open_dashboard(page, f"{url}voila/render/fitted.ipynb")
        expect(page.locator(".nbx-summary")).to_contain_text(f"{explainer.accuracy:.0%}")
        press(page, "Suspect labels", "tab")
        expect(page.locator(".nbx-suspects .nbx-row-id").first).to_have_text(str(worst))
        press(page.locator(".nbx-suspects"), "Remove")
        expect(page.locator(".nbx-sentence")).to_contain_text(f"{chance:.1%}")
        expect(page.locator(".nbx-summary")).to_contain_text("59 training rows")
        expect(page.locator(".nbx-summary")).to_contain_text("right")
        page.goto("about:blank")
