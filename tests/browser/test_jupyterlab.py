"""A stock Jupyter server: two dashboards in one notebook, and a fitted model under its Voilà.

In JupyterLab, keys work as under `nbx serve`, and none but Ctrl+S reaches the notebook.
"""

import re

import nbformat
import pytest
from playwright.sync_api import expect
from sklearn.base import clone

import nbx_widgets as nbx
from tests.browser.driving import (
    STARTUP_MS,
    control,
    enter,
    expect_dashboard,
    expect_data,
    expect_row,
    jupyter,
    key,
    open_dashboard,
    open_demo,
    press,
    segment,
)
from tests.models.families import build

pytestmark = pytest.mark.xdist_group("jupyter")

NOTEBOOK_KEYS = ("d", "d", "a", "b", "m", "x")  # delete, insert, make Markdown, cut
FITTED = "logistic, two labels"


def write_notebook(path, *sources):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, path)


@pytest.fixture(scope="module")
def url(tmp_path_factory, pytestconfig):
    folder, start = tmp_path_factory.mktemp("jupyter"), "import nbx_widgets as nbx\n"
    write_notebook(folder / "two.ipynb", f"{start}nbx.dashboard()", "nbx.dashboard()", "# below")
    write_notebook(
        folder / "fitted.ipynb",
        f"import sys; sys.path.append({str(pytestconfig.rootpath)!r})\n"
        "from tests.models.families import build\n"
        f"{start}nbx.dashboard(build({FITTED!r}).explainer)",
    )
    saving = f"import os; os.environ['NBX_AUTOSAVE'] = {str(folder / 'work')!r}\n{start}"
    write_notebook(folder / "saving.ipynb", f"{saving}nbx.dashboard(demo='diabetes')", "# below")
    with jupyter(folder) as url:
        yield url


@pytest.fixture(scope="module")
def lab(url, new_page):
    # Cells out of sight are not drawn. Beside the file browser, an output is about 900 px wide.
    with new_page(viewport={"width": 1366, "height": 3200}) as page:
        page.goto(f"{url}lab/tree/two.ipynb", timeout=STARTUP_MS)
        expect(page.get_by_text("| Idle")).to_be_visible(timeout=STARTUP_MS)
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        for at in range(2):
            expect_dashboard(page.locator(".nbx").nth(at))
        yield page


@pytest.fixture
def dashboard(lab):
    """The first one, as it opens, in a notebook whose cells must stay as they are."""
    first, cells = lab.locator(".nbx").first, lab.locator(".jp-Notebook .jp-CodeCell")
    open_demo(first, "proteins")
    yield first
    press(first, "Next row")  # by its answer, the notebook has had time to act on any key
    expect(cells).to_have_count(3)


def word(dashboard):
    return control(dashboard, "transporting", "switch", exact=True)


def take_word_out(dashboard):
    press(dashboard, "transporting", "switch", exact=True)
    expect(word(dashboard)).not_to_be_checked()


def test_two_dashboards_in_one_notebook_are_independent(dashboard, lab):
    first, second = dashboard, lab.locator(".nbx").last
    assert first.evaluate("box => box.scrollWidth <= box.clientWidth")
    press(first, "Next row")
    take_word_out(second)
    expect_row(first, "b0698")
    expect(first.locator(".nbx-verdict")).not_to_contain_text("What if")
    expect_row(second, "b0697")
    expect(second.locator(".nbx-verdict")).to_contain_text("What if")
    rows = first.locator(".nbx-lower").text_content()
    segment(second, 0, 2).click()
    expect(second.locator(".nbx-pills [aria-selected=true]")).to_contain_text("2 of 234")
    expect(first.locator(".nbx-lower")).to_have_text(rows)
    key(lab, "Control+z")
    expect(word(second)).to_be_checked()
    expect_row(first, "b0698")

    first.get_by_label("Find a feature").press_sequentially("dd")
    expect(first.locator(".nbx-feature").first).to_contain_text("dd")


def test_enter_works_in_every_kind_of_field(dashboard):
    press(dashboard, "Add a word")
    enter(dashboard, "Find a word", "multidrug")
    expect(control(dashboard, "multidrug", "switch")).to_be_checked()

    press(dashboard, "Compare labels", "tab")
    expect(dashboard.locator(".nbx-lower rect.bar:visible").first).to_be_visible()
    dashboard.get_by_label("Smallest gain").fill("99")  # in no form
    key(dashboard, "Enter")
    expect(dashboard.locator(".nbx-lower rect.bar:visible")).to_have_count(0)

    press(dashboard, "Type your own")
    area = dashboard.get_by_placeholder("any text")
    area.fill("flagellar")
    key(dashboard, "Shift+Enter", "d", "d")  # the first would run the cell
    expect(area).to_have_value("flagellar\ndd")
    key(dashboard, "Control+z")
    expect(area).not_to_have_value("flagellar\ndd")
    enter(dashboard, "any text", "flagellar motor " * 6)
    expect(dashboard.locator(".nbx-verdict .nbx-answer")).to_have_text("Cell motility")


def test_keys_on_words_buttons_and_drop_downs(dashboard):
    take_word_out(dashboard)
    key(dashboard, *NOTEBOOK_KEYS, "Space")
    expect(word(dashboard)).to_be_checked()
    key(dashboard, "Enter")
    expect(word(dashboard)).not_to_be_checked()
    key(dashboard, "Control+z")
    expect(word(dashboard)).to_be_checked()
    key(dashboard, "ArrowDown")
    expect(dashboard.locator(".nbx-word").nth(1)).to_be_focused()

    control(dashboard, "Export").focus()
    key(dashboard, "Enter")
    expect(control(dashboard, "Report (HTML)")).to_be_visible()
    key(dashboard, "Escape")
    expect(control(dashboard, "Export", expanded=False)).to_be_focused()

    rows = dashboard.get_by_label("Rows to step through")
    rows.focus()
    key(dashboard, "ArrowDown")
    expect(rows).to_have_value("1")
    key(dashboard, "a")  # chooses "All rows"
    expect(rows).to_have_value("0")
    expect(rows).to_be_focused()


def test_keys_after_a_click_on_a_bar_or_when_the_focused_control_has_gone(dashboard, lab):
    take_word_out(dashboard)
    segment(dashboard, 0, 2).click()
    expect(dashboard.locator(".nbx-pills [aria-selected=true]")).to_contain_text("2 of 234")
    segment(dashboard, 0, 0).click()  # with its tab open already
    key(dashboard, *NOTEBOOK_KEYS)
    dashboard.click(position={"x": 3, "y": 3})
    key(dashboard, *NOTEBOOK_KEYS, "Control+z")
    expect(word(dashboard)).to_be_checked()

    take_word_out(dashboard)
    press(dashboard, "Reset the what-if")
    expect(control(dashboard, "Reset the what-if")).to_have_count(0)
    key(dashboard, *NOTEBOOK_KEYS, "Control+z")
    expect(word(dashboard)).not_to_be_checked()

    control(dashboard, "Next row").focus()
    lab.evaluate("document.activeElement.blur()")  # as when its whole panel is hidden
    key(dashboard, "Control+z")
    expect(word(dashboard)).to_be_checked()


def test_the_keys_of_review_decide_and_leave_the_notebook_alone(dashboard):
    press(dashboard, "Review", "tab")
    key(dashboard, "a", "ArrowDown", "k", "r")  # there: insert a cell, select another, make it raw
    expect(dashboard.locator(".nbx-progress")).to_have_text("3 reviewed; you changed 2")
    key(dashboard, "Control+z", "Control+z", "Control+z", "e")
    expect(control(dashboard, "Back to Review")).to_be_visible()


def test_the_notebook_keeps_ctrl_s_and_the_keys_outside_the_dashboard(dashboard, lab):
    take_word_out(dashboard)
    with lab.expect_response(lambda r: r.request.method == "PUT" and "two.ipynb" in r.url):
        key(lab, "Control+s")

    cells = lab.locator(".jp-Notebook .jp-Cell")
    cells.last.locator(".jp-InputPrompt").click()
    key(lab, "b")
    expect(cells).to_have_count(4)
    key(lab, "d", "d")


def test_model_and_predict_work_by_keys_and_leave_the_notebook_alone(dashboard):
    by_keys_on_model_and_predict(dashboard, "product,go_terms\nflagellar motor,locomotion")


def by_keys_on_model_and_predict(dashboard, pasted):
    control(dashboard, "Explain", "tab").focus()
    key(dashboard, "ArrowRight", *NOTEBOOK_KEYS)
    expect(dashboard.locator(".nbx-scores")).to_be_visible()
    control(dashboard, re.compile("See the .* mistakes")).focus()
    key(dashboard, "Enter", *NOTEBOOK_KEYS)
    expect(control(dashboard, "Back to Model")).to_be_visible()
    control(dashboard, "Review", "tab").focus()
    key(dashboard, "ArrowRight", *NOTEBOOK_KEYS)
    dashboard.locator(".nbx-paste textarea").fill(pasted)
    key(dashboard, "Tab", "Enter", *NOTEBOOK_KEYS)
    expect(dashboard.locator(".nbx-page .nbx-row")).to_have_count(1)
    control(dashboard, "Model", "tab").focus()
    key(dashboard, "ArrowLeft")


def test_in_notebook_7_edits_outlive_the_cell_and_the_kernel(url, new_page):
    def run_cell():
        old = page.evaluate_handle("document.querySelector('.nbx')")
        page.locator(".jp-CodeCell .cm-content").first.click()
        page.keyboard.press("Control+Enter")
        page.wait_for_function("old => !old?.isConnected", arg=old)
        expect_dashboard(dashboard)

    with new_page(viewport={"width": 1366, "height": 1600}) as page:
        dashboard, edits = page.locator(".nbx"), page.locator(".nbx-edit")
        page.goto(f"{url}notebooks/saving.ipynb", timeout=STARTUP_MS)
        expect(page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]")).to_be_attached()
        run_cell()
        table = nbx.explainer(demo="diabetes").data.to_frame().head(1).to_csv()
        by_keys_on_model_and_predict(dashboard, table)
        press(dashboard, "Review", "tab")
        key(dashboard, "r", "k")
        expect(edits).to_have_count(2)
        made = edits.all_text_contents()
        expect(page.locator(".jp-Notebook .jp-CodeCell")).to_have_count(2)

        run_cell()
        press(dashboard, "Go on from there")
        expect(edits).to_have_text(made)

        page.get_by_role("menuitem", name="Kernel", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Restart Kernel…").click()
        page.locator(".jp-Dialog .jp-mod-accept").click()
        expect(page.locator(".nbx-lost")).to_contain_text("run this cell again. Your work is saved")


def test_folds_are_fitted_with_no_click_and_a_removal_retrains(url, page):
    fitted, X, y, explainer = build(FITTED)
    worst = explainer.suspects().index[0]
    chance = clone(fitted).fit(X.drop(worst), y.drop(worst)).predict_proba(X[:1]).max()
    assert f"{chance:.1%}" != f"{fitted.predict_proba(X[:1]).max():.1%}"

    open_dashboard(page, f"{url}voila/render/fitted.ipynb")
    assert "nbx_viewer=" in page.evaluate("document.cookie")  # so its saved work is its own
    press(page, "Model", "tab")
    expect(page.locator(".nbx-scores")).to_contain_text(f"{explainer.accuracy:.0%} right")
    press(page, "Review", "tab")
    expect(page.locator(".nbx-item .nbx-row-id").first).to_have_text(f"row {worst}")
    press(page, "Remove")
    expect(page.locator(".nbx-effect")).to_contain_text("59 rows")
    press(page, "Explain", "tab")
    expect(page.locator(".nbx-graph")).to_contain_text(f"{chance:.1%}")
    expect_data(page, "59 training rows")
    press(page, "Model", "tab")
    expect(page.locator(".nbx-scores")).to_contain_text(" of 59")
