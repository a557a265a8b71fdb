"""The eight parts of the screen, under the real `nbx serve`, on kdpB."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driving import choose, enter, open_dashboard, press, segment, settled

TRANSPORT = "Inorganic ion transport and metabolism"
BAR_ENDS = """figure => [...figure.querySelectorAll("g.bargroup")]
    .map(bar => bar.getBoundingClientRect())
    .sort((a, b) => a.top - b.top).map(box => box.right)"""


def expect_longest_first(page, count):
    page.wait_for_function(
        f"""() => {{
            const ends = ({BAR_ENDS})(document.querySelector(".nbx-graph"));
            return ends.length === {count} && ends.every((end, at) => !at || end <= ends[at - 1]);
        }}"""
    )


def test_header_picker_and_verdict(proteins):
    page = proteins
    expect(page.locator(".nbx-summary")).to_have_text(
        "2,953 training rows · 18 labels · 5,592 features · 74% right when held out"
    )
    sentence, standing = page.locator(".nbx-sentence"), page.locator(".nbx-standing")
    expect(sentence).to_contain_text(f"{TRANSPORT}, >99.9%: 13 million times likelier than Defense")
    expect(page.locator(".nbx-record")).to_contain_text("right on 573 of 604 held-out rows")
    expect(page.locator(".nbx-record")).to_contain_text("above 99.9%, 1 in 12 turned out wrong")
    for part in (".nbx-graph", ".nbx-selector"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)

    page.get_by_placeholder("Search the rows").fill("kdpF")
    expect(page.locator(".nbx-combo-rows .nbx-result")).to_have_count(1)
    press(page, "b4513")
    expect(standing).to_have_text("Row b4513 has no label.")
    choose(page, "Rows to step through", "Predicted wrongly (774)")
    press(page, "Next ›")
    expect(page.locator(".nbx-place")).to_have_text("2 of 774")
    expect(standing).to_contain_text("the model disagrees")
    choose(page, "Rows to step through", "Least sure first (2,953)")
    expect(sentence).to_contain_text(re.compile(r"barely|1\.0\d times|A tie"))
    press(page, "Type a query")
    enter(page, "any text", "flagellar motor zzzz")
    expect(sentence).to_contain_text("Cell motility")
    expect(page.locator(".nbx-switches .nbx-ignored")).to_have_text("zzzzignored")


def test_probabilities_and_graph(proteins):
    page, graph = proteins, proteins.locator(".nbx-graph")
    expect(graph.locator(".nbx-probability")).to_have_text([">99.9%", *["<0.1%"] * 7])
    expect(graph.locator("rect.bar")).to_have_count(8 * 7)
    expect_longest_first(page, 8)
    segment(page, 0, 2).hover()
    tooltip = page.locator(".nbx-tooltip", has_text="ATPase complex")
    # log2(2952 * 14 / 234 + 1) = 7.47, of which log2(2952 / 234) = 3.66
    expect(tooltip).to_contain_text(f"14 of the 234 rows labelled “{TRANSPORT}”")
    expect(tooltip).to_contain_text("7.47 bits: 3.66 feature prior + 3.82")
    press(page, "Split prior and count", "switch")
    expect(graph.locator("rect.bar")).to_have_count(8 * 12)
    press(page, "All 18 labels", "switch")
    expect_longest_first(page, 18)
    press(page, "All 18 labels", "switch")
    expect_longest_first(page, 8)
    press(page, "How to read this")
    expect(graph).to_contain_text("the longest bar wins")


def test_focus_selector_and_gains(proteins):
    page, selector = proteins, proteins.locator(".nbx-selector")
    page.get_by_placeholder("Search all features").fill("flagellar")
    expect(selector.locator(".nbx-feature").first).to_contain_text("flagellar(A)")
    press(selector, "flagellar", "checkbox")
    expect(page.locator(".nbx-keys")).to_contain_text("6flagellar(A)")
    expect(page.locator(".nbx-graph rect.bar")).to_have_count(8 * 8)
    press(page, "Back to default")
    expect(selector).to_contain_text("5 (up to 10)")
    page.get_by_placeholder("Search all features").fill("")
    choose(page, "Sort the features", "Sort by information")
    expect(selector.locator(".nbx-feature.nbx-tier-95")).to_have_count(9)

    equation = page.locator(".nbx-compare .nbx-equation")
    expect(equation).to_contain_text(
        "present features (+19.60) + absent features (+1.76) + prior (+2.25) = total gain +23.61"
    )
    press(page, "Data trace", "tab")
    press(page.locator(".nbx-graph"), "Carbohydrate transport")
    expect(equation).to_contain_text("likelier than Carbohydrate transport")
    segment(page, 0, 0, ".nbx-compare").click()  # drawn and clickable after a spell in a hidden tab
    expect(selector).not_to_contain_text("5 (up to 10)")
    page.get_by_label("Cut-off").fill("99")
    page.get_by_label("Cut-off").press("Enter")
    expect(page.locator(".nbx-sum")).to_contain_text("0 features beyond the cut-off")


def test_what_if(proteins):
    page, outcome = proteins, proteins.locator(".nbx-outcome")
    press(page, "transporting", "switch", exact=True)
    expect(outcome).to_contain_text("23.618.9")  # its gain is 4.71
    expect(page.locator(".nbx-keys")).to_contain_text("4transporting(A)")
    enter(page, "Add a token", "multidrug")
    expect(page.locator(".nbx-added")).to_have_text("+multidrug")
    press(page, "Undo")
    expect(page.locator(".nbx-added")).to_have_count(0)
    press(page, "Redo")
    expect(page.locator(".nbx-added")).to_have_count(1)
    press(page, "Reset")
    expect(page.locator(".nbx-sentence")).to_contain_text("13 million times")
    enter(page, "Add a token", "zzzz")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.get_by_role("alert")).to_contain_text("never seen “zzzz”")


def test_a_burst_of_clicks_ends_on_the_last(proteins):
    proteins.get_by_role("button", name="Next ›").evaluate(
        "button => { for (let i = 0; i < 25; i++) button.click() }"
    )
    settled(proteins)
    expect(proteins.locator(".nbx-place")).to_have_text("496 of 2,953")


def test_training_rows_and_trace(proteins):
    page, rows = proteins, proteins.locator(".nbx-context")
    segment(page, 0, 2).click()
    expect(rows).to_contain_text(f"14 of the 234 rows labelled “{TRANSPORT}” have this token")
    expect(rows.locator(".nbx-group").first).to_contain_text(re.compile(r"\d+ of \d+"))
    expect(rows.locator("mark")).to_have_text(["ATPase complex"] * 5)
    expect(rows.locator(".nbx-companions .nbx-chip")).to_have_count(6)
    press(rows.locator(".nbx-group-rows"), "Next page")
    expect(rows).to_contain_text("6–10 of 14")
    row_id = rows.locator(".nbx-row-id").first.inner_text()
    press(rows, "Trace")
    trace = page.locator(".nbx-trace")
    expect(trace).to_contain_text(f"Row {row_id}, labelled {TRANSPORT}")
    press(trace, "Back to the query")
    expect(trace.locator(".nbx-union")).to_contain_text("12 features from all sources")
    expect(trace.locator(".nbx-raw .nbx-for").first).to_have_text("transporting")
    expect(trace.get_by_role("link")).to_have_attribute(
        "href", "https://www.uniprot.org/uniprotkb/P03960"
    )


@pytest.mark.parametrize("width", [1366, 700])
def test_a_long_text_zooms_and_nothing_overflows(page, proteins_url, width):
    page.set_viewport_size({"width": width, "height": 768})
    open_dashboard(page, proteins_url)
    press(page, "Data", exact=True)
    press(page, "Food reviews")
    expect(page.locator(".nbx-title")).to_have_text("Food reviews")
    expect(page.get_by_role("switch", name="Zoom")).to_be_checked()
    expect(page.locator(".nbx-graph .nbx-figure")).to_contain_text("bits//")
    for tab in page.get_by_role("tab").all():
        tab.click()
        settled(page)
        assert page.locator(".nbx").evaluate("box => box.scrollWidth <= box.clientWidth")
