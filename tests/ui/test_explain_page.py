import json
import re

import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.ui.screen import MESSAGES, Screen, is_selected, messages, on_messages, paced, text_of
from tests.ui.tables import (
    assert_like,
    confidences,
    held_out,
    number,
    on_tickets,
    refit,
    tickets,
)
from tests.views.report.reading import Page, lines_of


@pytest.fixture
def screen():
    screen = on_messages()
    screen.ask(text="win lunch")
    return screen


@pytest.fixture(scope="module")
def proteins():
    return nbx.explainer(demo="proteins")


def on_texts(texts, labels):
    frame = pd.DataFrame({"text": texts, "label": list(labels)})
    return Screen(nbx.dashboard(frame, label="label", text="text"))


def in_focus(screen):
    """By name, the number and the colour that each has in the graph."""
    ticks = (node for _, node in screen.nodes("selector") if node[1].get("aria-checked") == "true")
    return {
        node[1]["aria-label"].removeprefix("Draw "): (text_of(node), node[3][0][1].get("style"))
        for node in ticks
    }


def selected(screen, scope):
    return [text_of(node) for _, node in screen.nodes(scope) if is_selected(node)]


def test_the_worked_example_is_on_screen():
    screen = on_messages()
    screen.ask(text="win lunch zzz")
    assert screen.answer == "ham"
    assert "“lunch” and the absence of “prize”" in screen.text("sentence")
    assert re.search("90.5%.*9.5%", screen.text("legend"))
    steps = {"head start": "+0.42", "lunch": "+2.17", "no prize": "+1.26", "This row": "3.26"}
    assert steps.items() <= screen.lines().items()
    assert screen.texts("unknown") == ["zzz"]
    screen.press("Compare labels")
    equation = "(+1.84) + absent features (+1.01) + head start (+0.41) = total gain +3.26 bits"
    assert any(equation in remark for remark in screen.texts("remark"))
    screen.press("All labels")
    assert screen.lines() == {"ham": "90.5%", "spam": "9.5%"}


def test_two_labels_open_on_the_waterfall_and_three_on_the_stacked_bars(screen):
    assert selected(screen, "toolbar") == ["For and against"]
    assert selected(on_tickets(), "toolbar") == ["All labels"]


def test_the_one_confidence_is_how_often_such_a_lead_was_right():
    screen, expected = on_tickets(), confidences(held_out())
    for row in range(5):
        assert f"about {100 * expected[row]:.0f} times in 100" in screen.text("confidence")
        screen.press("Next row")


def test_the_smallest_gain_hides_the_smaller_ones(screen):
    screen.press("Compare labels")
    screen.set("Smallest gain", "0,85")
    assert screen.lines(1) == {"lunch": "+2.17", "no prize": "+1.26", "no cash": "+0.91"}


def test_the_focus_holds_still_and_keeps_its_colours_while_toggling(screen):
    screen.press("All labels")
    before = in_focus(screen)
    screen.press("lunch", "words")
    before["no lunch"] = before.pop("lunch")
    assert in_focus(screen) == before
    expected = screen.dashboard.explainer.explain("win").probabilities
    assert screen.dashboard.explanation.probabilities.to_dict() == pytest.approx(expected.to_dict())


def test_an_eleventh_focus_feature_is_refused():
    words = [f"w{number}" for number in range(12)]
    screen = on_texts([" ".join(words), "w0", "w1", "w2"], "abab")
    for word in words:
        if word not in in_focus(screen) and not screen.message:
            screen.press(f"Draw {word}")
    assert "Up to 10 features" in screen.message
    assert len(in_focus(screen)) == 10


def test_an_application_supplies_its_own_sources():
    def homologs(row):
        return [
            nbx.Source("Homolog", f"like {row['text']}", ["win", "zzz"], "https://example.org/1"),
            nbx.Source("Unsafe", "", [], "javascript:alert(1)"),
        ]

    screen = on_messages(trace=homologs)
    screen.press("Source")
    assert screen.texts("source")[0] == "Homolog ↗like win cashwinzzzignored"
    assert [n[1]["href"] for _, n in screen.nodes() if n[0] == "a"] == ["https://example.org/1"]


def test_a_number_as_label_is_named_with_its_column():
    frame = messages().assign(Spam=lambda rows: (rows.pop("label") == "spam").astype(int))
    screen = Screen(nbx.dashboard(frame, label="Spam", text="text"))
    screen.ask(text="win lunch")
    assert screen.answer == "Spam = 0"
    assert "predicts Spam" in screen.text("header")


def test_without_a_kernel_there_is_a_picture():
    bundle = on_messages().dashboard._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in bundle
    assert "Row 1 is labelled spam" in bundle["image/svg+xml"]


def test_a_query_with_nothing_known_gets_a_warning_and_no_confidence():
    screen = on_tickets()
    screen.ask(text="zzz")
    assert "little to go on" in screen.text("confidence")


def test_a_what_if_that_flips_the_label_marks_the_change_and_does_not_contradict_the_row():
    screen = on_messages()  # held out, "win cash" is taken for ham
    screen.press("What would change it?")
    screen.press("Try it as a what-if")
    assert screen.texts("headline") == ["What ifspambefore: ham"]
    assert "prize*" in screen.lines()
    assert "without the what-if, the model disagrees" in screen.export("Figure")[1].decode()


def test_a_changed_word_is_drawn_however_little_it_counts(proteins):
    screen = Screen(nbx.dashboard(proteins, row="b0697"))
    word = next(own for own in screen.texts("word") if own.lower() not in in_focus(screen))
    screen.press(word, "words")
    assert f"no {word.lower()}*" in screen.texts("wrapped", "selector")
    assert f"no {word.lower()}" in in_focus(screen)


def test_a_word_that_is_switched_off_does_not_grow(screen):
    screen.press("All labels")
    place = int(in_focus(screen)["lunch"][0]) - 1
    before = screen.bars()[0].y[place].max()
    screen.press("lunch", "words")
    assert screen.bars()[0].y[place].max() < before


def test_why_not_spam_is_one_click_from_a_what_if(screen):
    screen.press("What would change it?")
    assert "1 change would make spam win. No fewer" in screen.text("panel")
    screen.press("Try it as a what-if")
    assert screen.dashboard.explanation.total_gain("ham", "spam") == pytest.approx(-0.506, abs=1e-3)
    assert "With your changes, spam wins" in screen.text("panel")


def test_why_not_says_when_no_removal_works(screen):
    screen.ask(text="lunch")
    screen.press("What would change it?")
    screen.press("Only by removing")
    assert "No removal of words makes spam win" in screen.text("panel")


def test_influential_rows_and_the_flip(screen):
    screen.press("Most influential")
    sizes = [line[-1] for line in screen.table("panel")]
    screen.press("Towards spam")
    sizes += [line[-1] for line in screen.table("panel")]
    expected = ["1.41", "0.94", "0.94", "0.94", "2.20", "2.20"]
    assert [size for size in sizes if number(size) > 0.9][:6] == [f"+{b} bits" for b in expected]
    screen.press("What would change it?")
    screen.press("Remove them")
    left = screen.dashboard.data.to_frame()
    assert refit(left.to_numpy()).explain("win lunch").favourite == screen.answer == "spam"
    assert "before your edits: ham" in screen.text("headline")


def test_the_rows_to_remove_aim_at_the_rows_own_label(proteins):
    screen = paced(proteins, "b0376", search_seconds=60)
    own = proteins.explain_row("b0376").row.label
    assert screen.answer != own
    screen.press("What would change it?")
    assert own.startswith(screen.chosen("Wanted label").rstrip("…"))
    screen.press("Remove them")
    assert screen.answer == own


def test_an_ignored_feature_leaves_the_focus(screen):
    screen.press("lunch", "selector")
    screen.press("Ignore it")
    assert_like(screen, [(text.replace("lunch", ""), label) for text, label in MESSAGES])
    assert not any("lunch" in name for name in screen.lines())


def test_a_text_column_that_leaks_the_label_can_be_ignored_whole():
    frame = messages().assign(folder=lambda rows: "filed under " + rows.label)
    screen = Screen(nbx.dashboard(frame, label="label", text=["text", "folder"]))
    screen.press("Source")
    screen.press("Ignore the column folder")
    screen.ask(text="win lunch")
    assert_like(screen)
    assert screen.edits() == ["Ignored the column folder."]


def test_a_word_and_a_column_of_one_name_are_ignored_apart():
    frame = messages().assign(lunch=["aa", "bb"] * 3 + ["aa"])
    word, column = (
        Screen(nbx.dashboard(frame, label="label", text=["text", "lunch"], row=4)) for _ in "ab"
    )
    word.press("lunch", "selector")
    word.press("Ignore it")
    column.press("Source")
    column.press("Ignore the column lunch")
    assert set(word.dashboard.data.features.names) & {"lunch", "aa"} == {"aa"}
    assert set(column.dashboard.data.features.names) & {"lunch", "aa"} == {"lunch"}


def test_the_verdicts_reasons_and_the_strongest_evidence_against_are_drawn(proteins):
    screen = Screen(nbx.dashboard(proteins, row="b0399"))  # phoB
    for _ in range(12):
        explanation, drawn = screen.dashboard.explanation, in_focus(screen)
        gains = explanation.gains(explanation.favourite, explanation.contender)
        if "that it lacks" in screen.text("sentence"):
            gains = gains[explanation.features.index[explanation.present]]
        assert screen.text("sentence").count("“") > 0
        for name in {gains.idxmax(), *gains.index[(gains == gains.min()) & (gains < -0.5)][:1]}:
            alike = gains.index[np.isclose(gains, gains[name])]
            assert {*alike, *(f"no {own}" for own in alike)} & set(drawn), name
        for quoted in screen.text("sentence").split("“")[1:]:
            assert any(quoted.partition("”")[0].rstrip("…") in name for name in drawn)
        screen.press("Next row")


def test_a_row_with_a_label_of_its_own_does_not_fill_other_rows_graphs():
    rare = [f"rare{number}" for number in range(8)]
    frame = tickets(("billing", "it"))
    frame.loc["t1-9", "text"] = " ".join(rare)
    screen = on_tickets(frame, row="t1-9")
    screen.relabel("t1-9", "other")
    for row in ("t1-1", "t1-2"):
        screen.visit(row)
        assert set(in_focus(screen)) & set(frame.text[row].split())
        assert not [name for name in in_focus(screen) if "rare" in name]


def test_absent_words_are_named_and_drawn_where_together_they_are_the_cause():
    screen = Screen(nbx.dashboard(demo="reviews", model="naive-bayes"))
    assert "<br" in screen.dashboard.explanation.query.cells["review"]
    assert "<br" not in screen.text("query") + screen.text("panel")
    assert "\n" in screen.text("words")
    screen.ask(review="This tastes bad and I hate it")
    assert "mostly because of the many words that it lacks" in screen.text("sentence")
    steps, typed = screen.lines(), {"this", "tastes", "bad", "and", "i", "hate", "it"}
    assert number(steps["absent words"]) == pytest.approx(9.5, abs=0.05)
    assert {"bad", "hate"} <= typed & set(steps)


@pytest.mark.parametrize("row", ["b1429", "b0014"])  # the first is tehA
def test_under_zoom_the_winners_bar_is_the_longest(proteins, row):
    screen = Screen(nbx.dashboard(proteins, row=row))
    screen.press("Options")
    while not screen.has("Zoom"):  # which takes a long grey bar
        screen.press(f"Draw {next(iter(in_focus(screen)))}")
    if "Zoomed" not in screen.text("legend"):
        screen.option("Zoom")
    assert "Zoomed" in screen.text("legend")
    assert (np.diff(screen.bars()[0].y.sum(axis=0)) < 0).all()
    assert next(iter(screen.lines())) == screen.answer


def test_exports_show_the_split_the_smallest_gain_and_the_expanded_list(proteins):
    screen = Screen(nbx.dashboard(proteins, row="b0697"))
    screen.press("Compare labels")
    plain = screen.export("Figure")[1].decode()
    screen.option("Split prior and count")
    screen.press("12 more labels")
    screen.set("Smallest gain", "3")
    figure, page = (screen.export(name)[1].decode() for name in ("Figure", "Report"))
    assert len(screen.lines()) == 18
    assert min(abs(number(gain)) for gain in screen.lines(1).values()) > 3
    for drawn in (lines_of(figure), Page(page).all("text")):
        text = " ".join(drawn)
        for fact in ("Light: a feature's prior", "beyond ±3."):
            assert fact in text
            assert fact not in plain
        assert "Not shown" in plain
        assert "Not shown" not in text
        assert {*screen.lines().values(), *screen.lines(1).values()} <= set(drawn)
    numbers, plain = json.loads(screen.export("Numbers")[1]), screen.dashboard.explanation.to_dict()
    assert {own["feature"] for own in numbers["focus"]} == set(in_focus(screen))
    assert numbers["probabilities"] == plain["probabilities"]


def test_an_old_verdict_never_stands_beside_a_new_text():
    screen = on_messages()
    screen.ask(text="lunch team " * 12)
    assert screen.answer == "ham"
    screen.press("Type your own")
    assert "ham" not in screen.text("verdict")
    screen.submit(text="prize cash")
    assert screen.answer == "spam"


def test_a_search_shows_the_cell_that_matches_and_whole_words_come_first(proteins):
    screen = Screen(nbx.dashboard(proteins))
    screen.set("Find a row", "lacZ")
    assert screen.texts("result")[0].startswith("b0344gene: lacZ")
    screen.set("Find a row", "rpo")
    assert [text for text in screen.texts("result")[:5] if not re.search(r"(?i)\brpo", text)] == []


def test_a_search_that_finds_nothing_leaves_the_row():
    screen = on_messages()
    screen.enter("combo", "zzz")
    assert "No row matches" in screen.message
    assert screen.text("subject") == "Row 1"


def test_the_focus_list_names_the_label_that_it_compares_with():
    screen, model = on_tickets(), nbx.explainer(tickets(), label="team", text="text", smoothing=1)
    screen.ask(text="refund invoice")
    for label in ("it", "sales"):
        screen.choose("Compared label", label)
        gain = model.explain("refund invoice").gains("billing", label)["refund"]
        assert screen.chosen("Compared label") == label
        assert f"refund{gain:+.2f}" in screen.texts("bare", "selector")


def test_after_a_wrong_row_is_fixed_next_goes_on_from_there():
    screen, answers = on_tickets(), held_out()
    wrong = answers[answers.predicted != answers.team].sort_values("lead", ascending=False)
    assert wrong.lead[:4].is_unique
    screen.choose("Rows to step through", "Predicted wrongly")
    screen.press("Next row")
    assert screen.text("subject") == f"Row {wrong.index[1]}"
    screen.relabel(wrong.index[1], wrong.predicted.iloc[1])
    screen.press("Next row")
    assert screen.text("subject") == f"Row {wrong.index[2]}"


def test_the_chosen_label_stays_between_rows_that_have_and_lack_a_word(screen):
    screen.press("win", "selector")
    screen.press("spam", "counts")
    assert screen.listed() == ["1", "2"]
    screen.press("Without")
    assert re.fullmatch(r"spam\W*1 of 3", *selected(screen, "counts"))
    assert screen.listed() == ["3"]


def test_a_segment_opens_the_rows_that_it_counts(screen):
    screen.press("All labels")
    layer = int(in_focus(screen)["no prize"][0]) - 1
    event = {"event": "element_click", "data": {"index": 1, "subIndex": layer}}
    screen.bars()[0]._handle_custom_msg(event, [])
    assert screen.listed() == ["1"]  # the one spam without "prize"


def test_a_training_row_opens_its_explanation_in_view(screen):
    def arrivals():
        return next(screen.nodes("top"))[1][1]["data-reveal"]

    before = arrivals()
    screen.press("Explain row 6")
    assert screen.text("subject") == "Row 6"
    assert arrivals() != before


def test_the_most_similar_row_is_a_twin():
    frame = pd.concat([messages(), messages().loc[[1]].assign(label="ham").set_axis([8])])
    screen = Screen(nbx.dashboard(frame, label="label", text="text"))
    screen.press("Most similar")
    assert screen.table("panel")[0] == ["8", "win cash", "ham"]
