"""From a wrong prediction to a fix, and nothing lost on the way."""

import io

import pandas as pd
from playwright.sync_api import expect

import nbx_widgets as nbx
from nbx_widgets.demos import DEMOS
from tests.browser.driving import choose, download, open_dashboard, press, upload

WALL, DEFENSE = "Cell wall/membrane/envelope biogenesis", "Defense mechanisms"


def fix_first_mistake(page):
    choose(page, "Rows to step through", "Predicted wrongly (774)")
    press(page, "Find the rows behind it")
    press(page, f"Relabel as {DEFENSE}")


def test_the_whole_story(proteins, proteins_url):
    page, demo = proteins, DEMOS["proteins"].load()
    frame = demo.frame.copy()
    frame.loc["b2010", "function"] = DEFENSE
    refit = nbx.explainer(frame, label="function", text="product", tokens="go_terms")
    lead = refit.explain_row("b0376").total_gain(WALL, DEFENSE)

    fix_first_mistake(page)
    outcome = page.locator(".nbx-edit-outcome")
    expect(outcome).to_be_in_viewport()
    expect(outcome).to_contain_text(f"→ {lead:.2f} bits")
    expect(outcome).to_contain_text(f"({round(refit.accuracy * 2953):,} of 2,953)")
    sentence = page.locator(".nbx-sentence").inner_text()
    press(page, "Undo")
    expect(outcome).to_have_count(0)
    press(page, "Redo")
    expect(outcome).to_contain_text(f"→ {lead:.2f} bits")

    press(page, "Export")
    corrected = pd.read_excel(io.BytesIO(download(page, "Corrected data (Excel)")))
    assert corrected.locus.tolist() == frame.locus.tolist()
    assert corrected.function.fillna("").tolist() == frame.function.fillna("").tolist()
    work = download(page, "Work in progress")

    other = page.context.new_page()
    open_dashboard(other, proteins_url)
    expect(other.locator(".nbx-edit-outcome")).to_have_count(0)
    press(other, "Data", exact=True)
    upload(other, "Open saved work", "work.json", work)
    expect(other.locator(".nbx-edit-outcome")).to_contain_text(f"→ {lead:.2f} bits")
    expect(other.locator(".nbx-sentence")).to_have_text(sentence)


def test_unsaved_edits_warn_and_staying_keeps_the_kernel(page, proteins_url):
    open_dashboard(page, proteins_url)
    fix_first_mistake(page)
    with page.expect_event("dialog") as warning:
        page.close(run_before_unload=True)
    assert warning.value.type == "beforeunload"
    warning.value.dismiss()
    press(page, "Undo")
    expect(page.locator(".nbx-edit-outcome")).to_have_count(0)


def test_the_report_opens_offline_with_the_numbers_on_screen(proteins, browser, tmp_path):
    page = proteins
    fix_first_mistake(page)
    press(page, "Compare labels", "tab")
    press(page, "dd", "switch", exact=True)
    parts = ".nbx-sentence b, .nbx-record, .nbx-compare .nbx-equation, .nbx-graph .nbx-remark"
    facts = page.locator(parts).all_inner_texts()
    assert len(facts) == 4
    press(page, "Export")
    report = tmp_path / "report.html"
    report.write_bytes(download(page, "Report (HTML)"))
    with browser.new_context(offline=True, java_script_enabled=False) as offline:
        reader = offline.new_page()
        reader.goto(report.as_uri())
        for fact in [*facts, "“dd” switched off", f"Row b2010: {WALL} → {DEFENSE}"]:
            # The lines of a drawing are elements of their own, with no space between them.
            assert "".join(fact.split()) in "".join(reader.text_content("body").split())
