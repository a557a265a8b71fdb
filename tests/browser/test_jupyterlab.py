import nbformat
from playwright.sync_api import expect

from tests.browser.driving import STARTUP_MS, jupyter, press, segment


def test_two_dashboards_in_one_notebook_are_independent(page, tmp_path):
    sources = ["import nbx_widgets as nbx\nnbx.dashboard()", "nbx.dashboard()"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "two.ipynb")
    page.set_viewport_size({"width": 1366, "height": 3600})  # cells out of sight are not drawn
    with jupyter(tmp_path) as url:
        page.goto(f"{url}lab/tree/two.ipynb")
        expect(page.get_by_text("| Idle")).to_be_visible(timeout=STARTUP_MS)
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        expect(page.locator(".nbx-graph rect.bar")).to_have_count(2 * 8 * 7, timeout=STARTUP_MS)
        first, second = page.locator(".nbx").all()

        press(first, "Next ›")
        press(second, "transporting", "switch", exact=True)
        expect(first.locator(".nbx-standing")).to_contain_text("Row b0698")
        expect(first.locator(".nbx-sentence")).not_to_contain_text("What if")
        expect(second.locator(".nbx-standing")).to_contain_text("Row b0697")
        expect(second.locator(".nbx-outcome")).to_contain_text("23.618.9")
        segment(second, 0, 2).click()
        expect(second.locator(".nbx-context")).to_contain_text("14 of the 234 rows")
        expect(first.locator(".nbx-context")).to_be_hidden()

        # In a notebook, "d" twice would delete the cell.
        first.get_by_placeholder("Search all features").press_sequentially("dd")
        expect(first.locator(".nbx-feature").first).to_contain_text("dd")
        with page.expect_response(lambda r: r.request.method == "PUT" and "two.ipynb" in r.url):
            page.keyboard.press("Control+s")
        page.goto("about:blank")
