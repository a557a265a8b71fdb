import io

import pandas as pd
import pytest

import nbx_widgets as nbx
from nbx_widgets.models.naive_bayes.counting import CountingModel
from nbx_widgets.ui.state import edits
from nbx_widgets.ui.state.edit import Edit
from tests.ui.screen import MESSAGES, Screen, messages, on_messages


def refit(rows):
    return nbx.explainer(pd.DataFrame(rows, columns=["text", "label"]), label="label", text="text")


def assert_like(screen, rows):
    expected = refit(rows).explain("win lunch").probabilities.to_dict()
    assert screen.dashboard.explanation.probabilities.to_dict() == pytest.approx(expected)


@pytest.fixture
def screen():
    screen = on_messages()
    screen.ask(text="win lunch")
    return screen


def add_row(screen, text, **label):
    screen.press("Edits", "strip")
    screen.press("Add a row")
    screen.submit(cell_text=text, **label)


def test_why_not_spam_is_one_click_from_a_what_if(screen):
    screen.press("Why not?")
    assert "1 change to the query would make spam the favourite. No fewer" in screen.text("why-not")
    screen.press("Try it as a what-if")
    assert screen.dashboard.explanation.total_gain("ham", "spam") == pytest.approx(-0.506, abs=1e-3)
    assert "With your changes, spam wins" in screen.text("why-not")


def test_why_not_says_when_no_removal_works(screen):
    screen.ask(text="lunch")
    screen.press("Why not?")
    screen.press("Only by removing")
    assert "No removal of tokens makes spam the favourite" in screen.text("why-not")


def test_influential_rows_and_the_flip(screen):
    screen.press("Influential rows")
    assert screen.texts("influence-size") == [
        f"+{b} bits" for b in ["1.41", "0.94", "0.94", "0.94", "2.20", "2.20"]
    ]
    screen.press("Try it")
    assert screen.dashboard.explanation.favourite == "spam"
    assert "ham 90.5% → spam" in screen.text("outcomes")


def test_accepting_a_suggestion_equals_a_refit_and_is_said_to_flatter(screen):
    screen.press("Suspect labels")
    assert screen.texts("row-id")[-4:] == ["7", "1", "3", "2"]
    screen.press("Accept")
    assert_like(screen, [*MESSAGES[:6], ("win cash now", "spam")])
    assert "flatter" in screen.text("outcomes")
    assert "57.1% (4 of 7) →" in screen.text("outcomes")


def test_a_kept_row_leaves_the_review_until_undone(screen):
    screen.press("Suspect labels")
    screen.press("Keep")
    assert screen.texts("row-id")[-4] == "1"
    screen.press("↶ Undo")
    assert screen.texts("row-id")[-4] == "7"


def test_a_cell_of_the_confusion_matrix_opens_its_rows(screen):
    screen.press("Suspect labels")
    screen.press("2 rows labelled spam, predicted ham")
    assert [card[0] for card in screen.texts("row-card")] == ["1", "3"]


def test_the_row_form_changes_label_and_text_at_once(screen):
    screen.press("Suspect labels")
    screen.press("Edit", "row-card")
    screen.submit(label="spam", cell_text="lunch voucher")
    assert_like(screen, [*MESSAGES[:6], ("lunch voucher", "spam")])


def test_reverting_an_added_row_takes_its_later_edits_along_and_spares_the_rest(screen):
    add_row(screen, "lunch cash", label="spam")
    add_row(screen, "lunch team", label="spam")
    for row, label in (("8", "ham"), ("9", "other")):
        screen.press("Data trace")
        screen.set("Search the rows", row)
        screen.press(row, "combo-rows")
        screen.press("Edit", "trace")
        screen.submit(new_label=label)
    screen.ask(text="win lunch")
    revert_oldest(screen)
    assert_like(screen, [*MESSAGES, ("lunch team", "other")])
    assert len(screen.texts("edit")) == 2


def revert_oldest(screen):
    screen.press("Edits", "strip")
    surface, oldest = [(s, n) for s, n in screen.nodes() if n[3] == ["Revert"]][-1]
    screen.send(surface, oldest[2]["click"])


def make(screen, action, *arguments):
    screen.dashboard._session.do(lambda state: action(state, *arguments))


def test_a_word_that_is_ignored_goes_with_the_only_row_that_had_it(screen):
    add_row(screen, "lunch voucher", label="spam")
    make(screen, edits.ignore_feature, "voucher")
    assert len(screen.texts("edit")) == 2
    revert_oldest(screen)
    assert (screen.message, screen.texts("edit")) == ("", [])
    assert_like(screen, MESSAGES)


def test_reverting_the_first_of_two_opposite_edits_leaves_none(screen):
    make(screen, edits.relabel, 7, "spam")
    make(screen, edits.relabel, 7, "ham")
    revert_oldest(screen)
    assert (screen.message, screen.texts("edit")) == ("", [])
    assert_like(screen, MESSAGES)


@pytest.mark.parametrize(("number", "most_edits"), [(29, 0), (0, 1)])
def test_a_revert_does_not_replay_the_edits_one_by_one(screen, monkeypatch, number, most_edits):
    for at in range(30):
        make(screen, edits.make, Edit("change", (7,), cells={"text": f"win w{at % 2}"}))
    batches, edited = [], CountingModel.edited
    monkeypatch.setattr(CountingModel, "edited", lambda *own: batches.append(own) or edited(*own))
    make(screen, edits.revert, number)
    assert len(batches) == most_edits
    assert screen.dashboard.data.to_frame().text[7] == ("win w0" if number else "win w1")


def test_an_edit_that_leaves_one_label_is_refused():
    screen = Screen(nbx.dashboard(messages().loc[3:], label="label", text="text"))
    screen.press("Data trace")
    screen.press("Remove")
    assert "needs two labels" in screen.message
    assert len(screen.dashboard.data) == 5


def test_an_ignored_feature_leaves_the_focus(screen):
    screen.press("Training rows for lunch")
    screen.press("Ignore everywhere")
    assert_like(screen, [(text.replace("lunch", ""), label) for text, label in MESSAGES])
    assert not any("lunch" in key for key in screen.texts("key"))


def test_each_edit_shows_the_test_rows_that_it_fixed_and_broke(screen):
    tests = [("win now", "spam"), ("win now", "ham"), ("now win", "spam"), ("team", "ham")]
    before, after = refit(MESSAGES), refit([*MESSAGES[:6], ("win cash now", "spam")])
    rights = [
        [m.explain(text).favourite == label for m in (before, after)] for text, label in tests
    ]
    assert [False, True] in rights
    assert [True, False] in rights
    screen.press("Suspect labels")
    screen.press("Accept")
    screen.press("Edits", "strip")
    table = "TEXT;Label\n" + "".join(f"{text};{label}\n" for text, label in tests)
    screen.upload("Upload a test set", "test.csv", table.encode())
    effect = f"fixed {rights.count([False, True])}, broke {rights.count([True, False])}"
    assert effect in screen.texts("edit")[0]
    assert effect in screen.text("outcomes")


def test_a_row_with_a_twin_says_so_and_leads_to_it():
    frame = pd.concat([messages(), messages().loc[[1]].assign(label="ham").set_axis([8])])
    screen = Screen(nbx.dashboard(frame, label="label", text="text"))
    screen.press("It has 1 twin, 1 with another label")
    assert [card[0] for card in screen.texts("row-card")] == ["1", "8"]


def test_the_corrected_data_has_the_edits(screen):
    screen.press("Suspect labels")
    screen.press("Accept")
    screen.press("Remove")
    screen.press("Export")
    name, content = screen.press("Corrected data (CSV)")
    rows = pd.read_csv(io.BytesIO(content))[["text", "label"]]
    assert name == "Your-data-corrected.csv"
    assert list(rows.itertuples(index=False, name=None))[-1] == ("win cash now", "spam")
    assert len(rows) == len(screen.dashboard.data) == 6
