"""In JupyterLab, keys work as under `nbx serve`, and none but Ctrl+S reaches the notebook."""

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.driving import STARTUP_MS, enter, jupyter, key, press, segment

NOTEBOOK_KEYS = ("d", "d", "a", "b", "m", "x")  # delete, insert, make Markdown, cut


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    sources = ["import nbx_widgets as nbx\nnbx.dashboard()", "# below"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / "keys.ipynb")
    viewport = {"width": 1366, "height": 2400}  # cells out of sight are not drawn
    with jupyter(folder) as url, browser.new_context(viewport=viewport) as context:
        page = context.new_page()
        page.goto(f"{url}lab/tree/keys.ipynb")
        expect(page.get_by_text("| Idle")).to_be_visible(timeout=STARTUP_MS)
        yield page


@pytest.fixture
def page(lab):
    """A new dashboard, in a notebook whose cells must stay as they are."""
    lab.evaluate("document.querySelector('.nbx')?.classList.add('earlier')")
    lab.get_by_role("menuitem", name="Run", exact=True).click()
    lab.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    bars = lab.locator(".nbx:not(.earlier) .nbx-graph rect.bar")
    expect(bars).to_have_count(8 * 7, timeout=STARTUP_MS)
    cells = lab.locator(".jp-Notebook .jp-Cell")
    count = cells.count()
    yield lab
    press(lab, "Next ›")  # by its answer, the notebook has had time to act on any key
    expect(cells).to_have_count(count)


def chip(page):
    return page.get_by_role("switch", name="transporting", exact=True)


def test_enter_works_in_every_kind_of_field(page):
    enter(page, "Add a token", "multidrug")
    expect(page.locator(".nbx-added")).to_have_text("+multidrug")

    page.get_by_label("Cut-off").fill("99")  # in no form
    key(page, "Enter")
    expect(page.locator(".nbx-sum")).to_contain_text("0 features beyond the cut-off")

    press(page, "Type a query")
    long_text = "flagellar motor " * 6
    enter(page, "any text", long_text)
    expect(page.locator(".nbx-sentence")).to_contain_text("Cell motility")

    area = page.locator(".nbx textarea")  # a long text gets one
    area.fill("flagellar")
    key(page, "Enter", "d", "d")
    expect(area).to_have_value("flagellar\ndd")
    key(page, "Control+z")
    expect(area).not_to_have_value("flagellar\ndd")


def test_keys_on_buttons(page):
    chip(page).click()
    expect(chip(page)).not_to_be_checked()
    key(page, *NOTEBOOK_KEYS, "Space")
    expect(chip(page)).to_be_checked()
    key(page, "Enter")
    expect(chip(page)).not_to_be_checked()
    key(page, "Control+z")
    expect(chip(page)).to_be_checked()
    key(page, "ArrowUp")
    expect(page.locator(".nbx-switches .nbx-chip").first).to_be_focused()

    press(page, "Export")
    expect(page.locator(".nbx-sheet")).to_be_visible()
    key(page, "Escape")
    expect(page.locator(".nbx-sheet")).to_have_count(0)
    expect(page.get_by_role("button", name="Export")).to_be_focused()


def test_keys_on_a_drop_down(page):
    rows = page.get_by_label("Rows to step through")
    rows.focus()
    key(page, "ArrowDown")
    expect(rows).to_have_value("1")
    key(page, "a")  # chooses "All…"
    expect(rows).to_have_value("0")
    expect(rows).to_be_focused()


def test_keys_after_a_click_on_a_bar(page):
    chip(page).click()
    expect(chip(page)).not_to_be_checked()
    segment(page, 0, 2).click()
    expect(page.locator(".nbx-context")).to_be_visible()
    segment(page, 0, 1).click()  # with its tab open already
    key(page, *NOTEBOOK_KEYS)
    page.locator(".nbx").click(position={"x": 3, "y": 3})
    key(page, *NOTEBOOK_KEYS, "Control+z")
    expect(chip(page)).to_be_checked()


def test_keys_after_the_focused_control_has_gone(page):
    chip(page).click()
    press(page, "Reset")
    expect(page.get_by_role("button", name="Reset")).to_have_count(0)
    key(page, *NOTEBOOK_KEYS, "Control+z")
    expect(chip(page)).not_to_be_checked()

    page.get_by_role("button", name="Next ›").focus()
    page.evaluate("document.activeElement.blur()")  # as when its whole panel is hidden
    key(page, "Control+z")
    expect(chip(page)).to_be_checked()


def test_the_notebook_keeps_ctrl_s_and_the_keys_outside_the_dashboard(page):
    chip(page).click()
    with page.expect_response(lambda r: r.request.method == "PUT" and "keys.ipynb" in r.url):
        key(page, "Control+s")

    cells = page.locator(".jp-Notebook .jp-Cell")
    count = cells.count()
    cells.last.locator(".jp-InputPrompt").click()
    key(page, "b")
    expect(cells).to_have_count(count + 1)
    key(page, "d", "d")
