"""From a wrong prediction to a fix, and nothing lost on the way."""

import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import nbx_widgets as nbx
from tests.browser import samples
from tests.browser.driving import (
    choose,
    control,
    download,
    expect_row,
    key,
    open_data,
    open_demo,
    press,
    settled,
    tab_to,
    upload,
)
from tests.browser.samples import DEFENSE, WALL

pytestmark = pytest.mark.xdist_group("screen")


def fix_first_mistake(page):
    choose(page, "Rows to step through", "Predicted wrongly")
    press(page, "Which rows caused it?")
    press(page, "Change row b2010")
    press(page.locator(".nbx-popup"), DEFENSE)


def test_the_whole_story(proteins):
    page, frame = proteins, samples.proteins()
    frame.loc["b2010", "function"] = DEFENSE
    refit = nbx.explainer(frame, label="function", text="product", tokens="go_terms")
    after = f"{refit.explain_row('b0376').total_gain(WALL, DEFENSE):.2f}"
    lead = page.locator(".nbx-graph .nbx-names .nbx-number").last

    fix_first_mistake(page)
    expect(page.get_by_text("Not saved")).to_be_visible()
    press(page, "For and against", "tab")
    expect(lead).to_have_text(after)
    verdict = page.locator(".nbx-verdict").text_content()
    press(page, "Undo")
    press(page, "Undo")
    expect(page.get_by_text("Not saved")).to_have_count(0)
    expect(control(page, f"Change row b2010: {WALL}")).to_be_visible()
    press(page, "Redo")
    press(page, "Redo")
    expect(lead).to_have_text(after)

    press(page, "Export")
    excel = io.BytesIO(download(page, "Corrected data (Excel)"))
    corrected = pd.read_excel(excel, engine="openpyxl")
    assert corrected.locus.tolist() == frame.index.tolist()
    assert corrected.function.fillna("").tolist() == frame.function.fillna("").tolist()
    press(page, "Export")
    work = download(page, "Work in progress")

    open_demo(page, "proteins")
    open_data(page)
    upload(page, "Open saved work", "work.json", work)
    expect_row(page, "b0376")
    expect(page.locator(".nbx-verdict")).to_have_text(verdict)
    press(page, "Model", "tab")
    expect(page.locator(".nbx-scores")).to_contain_text(
        f"{round(refit.accuracy * 2953):,} of 2,953"
    )
    press(page, "Review", "tab")
    expect(page.locator(".nbx-edit")).to_contain_text([f"b2010: {WALL} → {DEFENSE}"])


def test_a_fix_by_keyboard(proteins):
    page, unsaved = proteins, proteins.get_by_text("Not saved")
    tab_to(page.get_by_label("Rows to step through"))
    key(page, "ArrowDown")
    expect_row(page, "b0376")
    tab_to(control(page, "Which rows caused it?"), most=5)
    key(page, "Enter")
    expect(control(page, "Most influential", "tab", selected=True)).to_be_visible()
    tab_to(control(page, "Explain row b2010"), most=15)
    key(page, "ArrowRight", "Enter")
    page.keyboard.type("Defense")
    settled(page)
    key(page, "Enter")
    expect(unsaved).to_be_visible()
    expect(page.locator(".nbx-lower :focus")).to_have_accessible_name(re.compile("^Change row"))
    key(page, "Control+z")
    expect(unsaved).to_have_count(0)
    key(page, "Control+y")
    expect(unsaved).to_be_visible()


def test_the_report_opens_offline_with_the_numbers_on_screen(proteins, new_page, tmp_path):
    page = proteins
    fix_first_mistake(page)
    press(page, "Compare labels", "tab")
    press(page, "DD", "switch", exact=True)
    parts = ".nbx-verdict :is(.nbx-answer, .nbx-confidence), .nbx-graph .nbx-line .nbx-number"
    facts = page.locator(f"{parts}, .nbx-lower .nbx-remark").all_inner_texts()
    assert len(facts) > 8
    facts.append(page.locator(".nbx-sentence").inner_text().removeprefix(facts[1]))
    press(page, "Export")
    report = tmp_path / "report.html"
    report.write_bytes(download(page, "Report (HTML)"))
    with new_page(offline=True, java_script_enabled=False) as reader:
        reader.goto(report.as_uri())
        # The lines of a drawing are elements of their own, with no space between them.
        text = "".join(reader.text_content("body").split())
    facts += ["“dd”", f"Row b2010: {WALL} → {DEFENSE}"]
    assert [fact for fact in facts if "".join(fact.split()) not in text] == []
