"""The parts of the Explain page, on kdpB. Its figures are worked out in the comments."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser import samples
from tests.browser.driving import (
    choose,
    control,
    enter,
    expect_data,
    expect_row,
    key,
    open_demo,
    point_at,
    press,
    search,
    segment,
    settled,
    tab_to,
)
from tests.browser.samples import DEFENSE, FIRST_PLACE, TRANSPORT

pytestmark = pytest.mark.xdist_group("screen")

LABELS, FOCUS, GREYS = 6, 6, 2  # that the graph opens with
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


def expect_segments(page, each):
    expect(page.locator(".nbx-graph rect.bar")).to_have_count(LABELS * each)


def flip_option(page, name):
    press(page, "Options")
    press(page, name, "switch")
    key(page, "Escape")


def others_with(term):
    """The training rows that have a term and kdpB's label, but for kdpB itself."""
    rows = samples.proteins().drop("b0697").query("function == @TRANSPORT")
    return [row for row, terms in rows.go_terms.dropna().items() if term in terms.split(";")]


def test_header_picker_and_verdict(proteins):
    page, answer = proteins, proteins.locator(".nbx-answer").first
    table, verdict = samples.proteins(), page.locator(".nbx-verdict")
    expect(control(page, "Data: E. coli proteins")).to_contain_text("predicts function")
    expect_data(page, "2,953 training rows · 18 labels · 5,592 features")
    expect(page.locator(".nbx-place")).to_have_text(
        f"{table.index.get_loc('b0697') + 1} of {len(table):,}"
    )
    expect(answer).to_have_text(TRANSPORT)
    expect(verdict).to_contain_text("same as your label")
    expect(verdict).to_contain_text(re.compile(rf"\d\d times in 100.*Far ahead of {DEFENSE}"))

    search(page, "Find a row", "kdpF")
    expect(page.locator(".nbx-combo .nbx-result")).to_have_count(1)
    expect(page.locator(".nbx-combo mark")).to_have_text(re.compile("kdpf", re.IGNORECASE))
    press(page, "b4513")
    expect_row(page, "b4513")
    expect(page.locator(".nbx-own-label")).to_contain_text("no label")
    choose(page, "Rows to step through", "Predicted wrongly")
    press(page, "Next row")
    expect(page.locator(".nbx-place")).to_have_text("2 of 774")
    row = page.locator(".nbx-subject h2").inner_text().split()[-1]
    expect(verdict).to_contain_text(f"your label is {table.function[row]}")
    choose(page, "Rows to step through", "Least sure first")
    expect(verdict).to_contain_text(re.compile(r"about [1-4]?\d times in 100"))
    press(page, "Type your own")
    enter(page.locator("label", has_text="product"), "any text", "flagellar motor zzzz")
    expect(answer).to_have_text("Cell motility")
    expect(page.locator(".nbx-query .nbx-unknown")).to_have_text("zzzz")


def test_probabilities_and_graph(proteins):
    page, graph = proteins, proteins.locator(".nbx-graph")
    expect(graph.locator(".nbx-names .nbx-number")).to_have_text([">99.9%", *["<0.1%"] * 5])
    expect_segments(page, FOCUS + GREYS)
    expect_longest_first(page, LABELS)
    term = "ATPase-coupled ion transmembrane transporter activity"
    tooltip = point_at(segment(page, 0, 0), term)
    assert len(others_with(term)) == 5
    # log2(2952 * 5 / 234 + 1) = 6.00, of which log2(2952 / 234) = 3.66
    expect(tooltip).to_contain_text(f"5 of the 234 rows labelled “{TRANSPORT}”")
    expect(tooltip).to_contain_text("6.00 bits: 3.66 feature prior + 2.34")
    flip_option(page, "Split prior and count")
    expect_segments(page, 2 * FOCUS + GREYS)
    press(graph, "12 more labels")
    expect_longest_first(page, 18)
    press(graph, "Fewer labels")
    expect_longest_first(page, LABELS)
    press(graph, "How to read this")
    expect(graph.locator(".nbx-popup")).to_contain_text("the longest wins")
    press(graph, "For and against", "tab")
    expect(graph.locator(".nbx-names .nbx-number").last).to_have_text("23.61")


def test_focus_selector_and_gains(proteins):
    page, selector = proteins, proteins.locator(".nbx-selector")
    search(page, "Find a feature", "flagellar")
    expect(selector.locator(".nbx-feature").first).to_contain_text("flagellar")
    press(selector, "flagellar", "checkbox")
    expect(selector.get_by_role("checkbox", checked=True)).to_have_text(f"{FOCUS + 1}")
    expect_segments(page, FOCUS + 1 + GREYS)
    press(selector, "Reset")
    expect_segments(page, FOCUS + GREYS)
    search(page, "Find a feature", "")
    flip_option(page, "List features by information")
    unticked = selector.locator(".nbx-feature:has([aria-checked=false])")
    expect(unticked.nth(8)).to_be_attached()
    expect(unticked.and_(page.locator(":not(.nbx-tier-95)"))).to_have_count(0)

    flip_option(page, "List features by information")

    lower = page.locator(".nbx-lower")
    press(page, "Compare labels", "tab")
    expect(lower).to_contain_text(re.compile(r"\+19\.60.*\+1\.76.*\+2\.25.*\+23\.61"))
    press(page, "Source", "tab")
    press(page.locator(".nbx-graph"), "Carbohydrate transport")
    for name in ("Second label", "Compared label"):
        chosen = page.get_by_label(name).locator("option:checked")
        expect(chosen).to_contain_text("Carbohydrate transport")
    segment(page, 0, 0, ".nbx-lower").click()  # drawn and clickable after a spell in a hidden tab
    expect(control(page, "Training rows", "tab", selected=True)).to_be_visible()
    press(page, "Compare labels", "tab")
    page.get_by_label("Smallest gain").fill("99")
    key(page, "Enter")
    expect(lower.locator("rect.bar:visible")).to_have_count(0)
    expect(lower.locator(".nbx-panel")).to_contain_text("0 features with a gain beyond ±99")


def test_what_if(proteins):
    page, lead = proteins, proteins.locator(".nbx-graph .nbx-line").last
    added = page.locator(".nbx-words", has_text="Added").get_by_role("switch")
    press(page, "For and against", "tab")
    press(page, "transporting", "switch", exact=True)
    expect(page.locator(".nbx-verdict")).to_contain_text("What if")
    expect(lead).to_contain_text(re.compile(r"23\.61.*18\.(89|90)"))  # its gain is 4.71
    expect(page.locator(".nbx-graph .nbx-names")).to_contain_text("transporting*")
    press(page, "Add a word")
    enter(page, "Find a word", "multidrug")
    expect(added).to_have_text("multidrug")
    press(page, "Undo")
    expect(added).to_have_count(0)
    press(page, "Redo")
    expect(added).to_have_count(1)
    press(page, "Reset the what-if")
    expect(lead.locator(".nbx-number")).to_have_text("23.61")
    press(page, "Add a word")
    enter(page, "Find a word", "zzzz")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.get_by_role("alert")).to_contain_text("“zzzz”")


def test_training_rows_and_source_by_mouse(proteins):
    page, lower, term = proteins, proteins.locator(".nbx-lower"), "ATPase complex"
    rows, ids = others_with(term), lower.locator("td.nbx-id")
    press(page, "Source", "tab")
    expect(lower.locator(".nbx-union")).to_contain_text("12 features from all sources")
    expect(lower.locator(".nbx-raw .nbx-for").first).to_have_text("transporting")
    expect(lower.get_by_role("link")).to_have_attribute(
        "href", "https://www.uniprot.org/uniprotkb/P03960"
    )

    search(page, "Find a feature", term)
    press(page, f"Draw {term}", "checkbox", exact=True)
    expect_segments(page, FOCUS + 1 + GREYS)
    segment(page, 0, FOCUS).click()
    expect(lower.get_by_role("tab", name=TRANSPORT, selected=True)).to_contain_text("14 of 234")
    expect(ids).to_have_text(rows[:12])
    expect(lower.locator("mark")).to_have_text([term] * 12)
    press(lower, "Next page")
    expect(lower).to_contain_text("13–14 of 14")
    expect(ids).to_have_text(rows[12:])
    press(lower, "Without", "tab")
    expect(lower.get_by_role("tab", name=TRANSPORT, selected=True)).to_contain_text("220 of 234")

    # A row far down the page opens with its verdict in view, and Back returns.
    last = ids.last.inner_text()
    page.evaluate("scrollTo(0, document.documentElement.scrollHeight)")
    ids.last.scroll_into_view_if_needed()
    expect(page.locator(".nbx-verdict")).not_to_be_in_viewport(ratio=1)
    press(lower, f"Explain row {last}")
    expect_row(page, last)
    expect(page.locator(".nbx-verdict")).to_be_in_viewport(ratio=1)
    press(page, "Source", "tab")
    expect(lower.get_by_role("link")).to_have_attribute(
        "href", f"https://www.uniprot.org/uniprotkb/{samples.proteins().uniprot[last]}"
    )
    press(page, "Back to")
    expect_row(page, "b0697")


def test_explain_by_keyboard(proteins):
    page, word = proteins, control(proteins, "transporting", "switch", exact=True)
    tab_to(control(page, "Next row"))
    key(page, "Enter")
    expect_row(page, "b0698")
    tab_to(page.get_by_label("Find a row"), step="Shift+Tab")
    page.keyboard.type("kdpB")
    settled(page)
    key(page, "ArrowDown", "Enter")
    expect(page.locator(".nbx-place")).to_contain_text(f"{FIRST_PLACE} of")

    tab_to(word)
    key(page, "Space")
    expect(word).not_to_be_checked()
    expect(page.locator(".nbx-verdict")).to_contain_text("What if")
    key(page, "Enter")
    expect(word).to_be_checked()

    tab_to(control(page, "Options"))
    key(page, "Enter", "Tab", "Space", "Escape")
    expect_segments(page, 2 * FOCUS + GREYS)
    expect(control(page, "Options", expanded=False)).to_be_focused()
    tab_to(page.get_by_label("Find a feature"))
    key(page, "ArrowDown", "Space")
    expect_segments(page, 2 * (FOCUS - 1) + GREYS)

    first = page.locator(".nbx-lower td.nbx-id button").first
    tab_to(first)
    key(page, "ArrowDown")
    second = page.locator(".nbx-lower td.nbx-id").nth(1).inner_text()
    key(page, "Enter")
    expect_row(page, second)
    expect(page.locator(".nbx-verdict")).to_be_in_viewport(ratio=1)
    tab_to(control(page, "Back to"), step="Shift+Tab")
    key(page, "Enter")
    expect_row(page, "b0697")


def test_a_second_text_after_a_long_one_gets_a_verdict_of_its_own(mail):
    page, answer = mail, mail.locator(".nbx-verdict .nbx-answer")
    long_text = "invoice payment overdue " * 5
    assert len(long_text) > 80
    for text, label in [(long_text, "bill"), ("free cash prize", "spam")]:
        press(page, "Type your own")
        expect(page.get_by_placeholder("any text")).to_be_focused()
        page.keyboard.insert_text(text)  # over the last text, which is selected
        expect(answer).not_to_have_text(re.compile("|".join(samples.TOPICS)))
        key(page, "Enter")
        expect(answer).to_have_text(label)
        expect(page.locator(".nbx-query .nbx-words")).to_have_text(text)


def test_a_long_text_zooms(screen):
    cuts = screen.locator(".nbx-graph [data-number='//']")
    open_demo(screen, "reviews")
    press(screen, "Model", "tab")
    choose(screen, "Built-in model", "Naive Bayes")
    press(screen, "Explain", "tab")
    enter(screen, "Find a row", "276")  # 135 different words, of which none stands out
    expect_row(screen, 276)
    press(screen, "All labels", "tab")
    expect(cuts.first).to_be_visible()
    assert cuts.first.evaluate("cut => getComputedStyle(cut, '::before').visibility") == "visible"
    expect_longest_first(screen, 2)
    flip_option(screen, "Zoom")
    expect(cuts).to_have_count(0)
