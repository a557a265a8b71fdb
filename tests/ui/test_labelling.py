"""To label, and what changes labels as a whole: from a file without any to the final file."""

import io
from concurrent.futures import Future
from functools import partial

import openpyxl
import pandas as pd
import pytest

import nbx_widgets as nbx
from nbx_widgets.ui.state import labelling
from tests.ui.screen import Screen, on_messages, paced
from tests.ui.tables import as_csv, on_tickets, predicted, tickets
from tests.ui.test_combining import changes, relabelled
from tests.ui.using import click_at_random

TRUTH = tickets().team


def at_once(work):
    future = Future()
    future.set_result(work())
    return future


def unlabelled(in_background=at_once, **options):
    model = nbx.explainer(tickets()[["text"]], new_label="team", **options)
    return paced(model, in_background=in_background)


def row_on(screen):
    return screen.texts("row-id", "row-to-label")[0].removeprefix("row ")


def label(screen, count, name_of=TRUTH.get):
    """Label rows as a user would: by a key if the label has one. Returns what was given."""
    given = {}
    for _ in range(count):
        row = row_on(screen)
        given[row] = name = name_of(row)
        keys = [text for text in screen.texts("label-key") if text[1:] == name]
        screen.press(keys[0]) if keys else screen.enter("label-search", name)
        assert not screen.failure
    return given


def labels_of(screen):
    data = screen.dashboard.data
    labels = data.to_frame()[data.label_column].dropna()
    return labels[labels != ""].to_dict()


def rename(screen, old, new):
    if not screen.go("Review").has(f"Rename or merge {old}"):
        screen.press("Rename or merge labels")
    screen.press(f"Rename or merge {old}")
    screen.enter("finder", new)
    assert not screen.failure
    return screen


def test_each_page_says_what_to_do_until_there_are_two_labels():
    screen = unlabelled()
    label(screen, 2, lambda _: "billing")
    for page in ("Explain", "Model", "Predict"):
        assert "Label a few rows" in screen.go(page).wait().text("page")
    screen.press("Label rows")
    label(screen, 1, lambda _: "it")
    assert screen.go("Explain").wait().answer in ("billing", "it")
    screen.press("Undo")  # the training was no step of its own
    assert (screen.page, list(labels_of(screen).values())) == ("Review", ["billing"] * 2)


def test_the_keys_are_in_the_order_of_a_model_of_the_labels_so_far():
    screen = unlabelled(smoothing=1)
    given = label(screen, 30)
    screen.go("Model").wait().go("Review")
    row = row_on(screen)
    expected = predicted(tickets().loc[list(given)], tickets().loc[[row]]).predicted[row]
    assert screen.texts("label-key")[0] == f"1{expected}"
    assert set(screen.texts("chip", "words")) <= set(tickets().text[row].split())
    similar = screen.texts("similar-row")
    assert set(similar) <= {tickets().text[other] + TRUTH[other] for other in given}
    assert (len(similar), labels_of(screen)) == (3, given)


def test_no_key_waits_for_the_model_and_its_arrival_moves_nothing():
    started = []

    def never(work):
        started.append((Future(), work))
        return started[-1][0]

    screen = unlabelled(never)
    given = label(screen, 25)
    shown, ((future, work),) = screen.text("labelling"), started
    future.set_result(work())
    screen.set("Your name", "redrawn")
    assert (screen.wait().text("labelling"), labels_of(screen), len(given)) == (shown, given, 25)


def test_a_model_that_fails_costs_no_label():
    def failing(_work):
        future = Future()
        future.set_exception(MemoryError("No room."))
        return future

    screen = unlabelled(failing)
    for _ in range(3):
        screen.enter("label-search", "it")
    assert (len(labels_of(screen)), screen.failure.endswith("No room.")) == (3, True)


def test_the_embedding_model_is_offered_for_texts_until_it_is_declined():
    screen, table = unlabelled(), nbx.explainer(tickets()[["site", "age"]], new_label="team")
    assert (screen.has("Use it"), paced(table).has("Use it")) == (True, False)
    screen.press("No thanks")
    assert not screen.has("Use it")


def test_a_late_second_press_does_not_reach_the_next_row_and_undo_brings_rows_back():
    screen = unlabelled()
    given = label(screen, 5)
    first, (surface, key) = row_on(screen), screen.find("1", "label-keys")
    for _ in range(2):
        screen.send(surface, key[2]["click"])
    assert set(labels_of(screen)) == {*given, first}
    second = row_on(screen)
    screen.press("Skip")
    assert row_on(screen) not in (first, second)
    for row in (second, first):
        screen.press("Undo", "labelling")
        assert row_on(screen) == row
    assert labels_of(screen) == given


def test_labelling_ends_with_the_skipped_rows():
    screen = unlabelled()
    skipped = row_on(screen)
    screen.press("Skip")
    assert skipped not in label(screen, len(TRUTH) - 1)
    screen.press("Go back to the 1 skipped")
    label(screen, 1)
    assert "No row is left to label" in screen.text("queue")
    screen.press("Mistakes")
    assert screen.wait().texts("item")  # a first label is no review


def test_rows_that_are_sent_from_predict_come_first():
    screen, new = on_tickets().go("Predict"), pd.DataFrame({"text": ["lost parcel", "late parcel"]})
    screen.dashboard._session.do(lambda state: labelling.add_rows(state, new))
    label(screen, 2, lambda _: "delivery")
    frame = screen.dashboard.explainer.data.to_frame()
    assert frame.text[frame.team == "delivery"].tolist() == new.text.tolist()


def test_all_that_a_search_finds_is_one_step_that_is_carried():
    screen = unlabelled()
    screen.press("Label all that a search finds")
    screen.set("Search or filter", "vpn")
    found = tickets().index[tickets().text.str.contains("vpn")]
    screen.press(f"Label all {len(found)}")
    screen.enter("finder", "it")
    assert labels_of(screen) == dict.fromkeys(found, "it")
    later = nbx.dashboard(tickets()[["text"]].drop(found[0])[::-1], new_label="team")
    assert labels_of(Screen(later).open_work(*screen.export("Work in"))) == dict.fromkeys(
        found[1:], "it"
    )
    opened = unlabelled().open_work(*screen.export("Work in"))
    assert f"with {len(found)} decisions" in opened.message
    screen.press("Undo")
    assert labels_of(screen) == {}


def test_a_merge_is_one_step_and_can_be_reverted_after_a_reload():
    screen = relabelled(on_tickets(), "", {"t1-0": "support"})
    before = labels_of(screen)
    rename(rename(screen, "support", "help"), "it", "help")
    merged = {row: {"it": "help", "support": "help"}.get(old, old) for row, old in before.items()}
    again = on_tickets().open_work(*screen.export("Work in")).go("Review")
    assert labels_of(screen) == labels_of(again) == merged
    assert ("rename", "it", "help") in [
        (row["decision"], row["old"], row["new"]) for row in changes(screen)
    ]
    screen.press("Undo")
    assert set(labels_of(screen).values()) == {"help", *TRUTH}
    again.press("Revert: Renamed support")
    again.press("Revert: Renamed it")
    assert labels_of(again) == before


def test_the_only_two_labels_so_far_can_be_merged():
    screen = unlabelled()
    label(screen, 1, lambda _: "bills")
    label(screen, 1, lambda _: "invoices")
    rename(screen.go("Model").wait(), "bills", "invoices")
    assert list(labels_of(screen).values()) == ["invoices"] * 2


def test_a_rename_reaches_next_weeks_rows_but_not_a_name_that_was_used_again():
    screen = rename(on_tickets(), "it", "help")
    week = pd.concat([tickets(seed=2), tickets()])
    carried = on_tickets(week).open_work(*screen.export("Work in"))
    assert labels_of(carried) == week.team.replace("it", "help").to_dict()
    corrected = rename(screen, "sales", "it").dashboard.data.to_frame()
    carried = on_tickets(corrected).open_work(*screen.export("Work in"))
    assert labels_of(carried) == TRUTH.replace({"it": "help", "sales": "it"}).to_dict()


SALES = TRUTH.index[TRUTH == "sales"].tolist()


@pytest.mark.parametrize("is_mine", [True, False])
def test_a_colleagues_labels_take_the_new_name(is_mine):
    renaming = rename(relabelled(on_tickets(), "", {SALES[0]: "it"}), "it", "help")
    other = relabelled(on_tickets(), "", dict.fromkeys(SALES[:2], "it"))
    mine, theirs = (renaming, other) if is_mine else (other, renaming)
    mine.open_work(*theirs.export("Work in"))
    assert "1 the same as yours, and 0 in conflict" in mine.message
    assert labels_of(mine) == TRUTH.replace("it", "help").to_dict() | dict.fromkeys(
        SALES[:2], "help"
    )


def test_two_names_for_one_label_are_settled_once():
    mine = rename(relabelled(on_tickets(), "", {SALES[0]: "it"}), "it", "help")
    theirs = rename(relabelled(on_tickets(), "", {SALES[1]: "it"}), "it", "tech").export("Work in")
    assert set(labels_of(mine.open_work(*theirs)).values()) == set(TRUTH)
    mine.go("Review").press("To settle (1)")
    mine.press("Rename to help")
    expected = TRUTH.replace("it", "help").to_dict() | dict.fromkeys(SALES[:2], "help")
    assert labels_of(mine) == expected
    assert (labels_of(mine.open_work(*theirs)), mine.has("To settle")) == (expected, False)


def test_a_threshold_stays_with_its_label_through_a_rename():
    table = tickets(("billing", "it"))
    screen = on_tickets(table, threshold=0.25)
    before = screen.dashboard.explainer.predict(table).predicted
    after = rename(screen, "billing", "money").dashboard.explainer.predict(table).predicted
    assert after.tolist() == before.replace("billing", "money").tolist()
    screen.press("Undo")
    assert screen.dashboard.explainer.predict(table).predicted.tolist() == before.tolist()


def test_a_sheet_carries_rows_to_label_and_brings_back_new_and_renamed_labels():
    screen = unlabelled()
    given = label(screen, 12)
    book = openpyxl.load_workbook(io.BytesIO(screen.press("Send a review sheet")[1]))
    lines = list(book["Review"].iter_rows(min_row=2))
    assert not {line[0].value for line in lines} & {*given, row_on(screen)}
    lines[0][1].value, lines[1][1].value = "it", "legal"
    book.save(file := io.BytesIO())
    rename(screen, "it", "help").upload("Upload a filled-in", "sheet.xlsx", file.getvalue())
    assert "2 rows labelled" in screen.message
    assert [labels_of(screen)[line[0].value] for line in lines[:2]] == ["help", "legal"]


@pytest.mark.parametrize(
    ("form", "read"), [("CSV", pd.read_csv), ("Excel", partial(pd.read_excel, engine="openpyxl"))]
)
def test_the_final_file_keeps_the_models_labels_apart_when_it_is_opened_again(form, read):
    def downloaded(screen):
        name, content = screen.export(f"Labels and predictions ({form})")
        return name, content, read(io.BytesIO(content), index_col="key")

    screen = on_messages()
    screen.open_file("tickets.csv", as_csv(tickets()[["text"]]))
    screen.set("Its name", "team")
    screen.press("Start labelling")
    given = label(screen, 35)
    name, content, table = downloaded(screen)
    assert table.columns.tolist() == ["text", "team", "predicted team (nbx)", "confidence (nbx)"]
    assert table.team.dropna().to_dict() == given
    rest = table[table.team.isna()]
    answers = screen.dashboard.explainer.predict(rest[["text"]])
    assert table["predicted team (nbx)"].dropna().to_dict() == answers.predicted.to_dict()
    assert rest["confidence (nbx)"].tolist() == pytest.approx(
        answers.confidence.tolist(), abs=1e-3, nan_ok=True
    )

    screen = on_messages()
    screen.open_file(name, content)
    screen.press("Open this file")
    assert (labels_of(screen), list(screen.dashboard.data.featurizer.columns)) == (given, ["text"])
    screen.go("Review").press("To label")
    given |= label(screen, 1)
    again = downloaded(screen)[2]
    assert again.columns.equals(table.columns)
    assert set(again["predicted team (nbx)"].dropna().index) == set(TRUTH.index) - set(given)


@pytest.mark.usefixtures("autosave")
def test_an_upload_without_labels_is_resumed_at_the_same_row():
    screen = on_messages()
    screen.open_file("tickets.csv", as_csv(tickets()), label="A new column")
    screen.press("Start labelling")
    label(screen, 1)
    for _ in range(2):  # without a model, and with one
        row, labels = row_on(screen), labels_of(screen)
        screen = on_messages()
        screen.press("Go on from there")
        assert (row_on(screen), labels_of(screen)) == (
            row,
            labels,
        )
        label(screen, 8)


@pytest.mark.parametrize("labelled", [0, 12])
def test_no_control_fails_on_a_table_that_began_without_labels(labelled):
    model = nbx.explainer(tickets().drop(columns="team"), new_label="team", model="multinomial")
    screen = paced(model, in_background=at_once)
    label(screen, labelled)
    for action in click_at_random(screen, 120, seed=labelled):
        assert "That did not work" not in screen.message, action


def test_an_empty_parquet_column_takes_labels():
    screen = on_messages()
    screen.open_file("tickets.parquet", tickets()[["text"]].assign(team=float("nan")).to_parquet())
    screen.press("Start labelling")
    given = label(screen, 3, lambda _: "it")
    table = pd.read_parquet(io.BytesIO(screen.export("Exact copy")[1]))
    assert table.team.dropna().to_dict() == given


@pytest.mark.parametrize("labelled", [0, 12])
def test_the_row_on_screen_stays_through_another_model_and_its_undo(labelled):
    screen = unlabelled()
    label(screen, labelled)
    row = row_on(screen)
    screen.press("Use it")
    assert (screen.failure, screen.has("Use it"), row_on(screen)) == ("", False, row)
    screen.press("Undo", "labelling")
    assert (screen.has("Use it"), row_on(screen)) == (True, row)


def test_the_first_row_on_screen_stays_through_a_merge():
    table = tickets()[["text", "team"]]
    screen = on_tickets(table.assign(team=table.team.where(table.index.isin(table.index[::4]))))
    row = row_on(screen.go("Review"))
    assert row_on(rename(screen, "it", "sales")) == row


def test_a_search_labels_only_the_rows_that_it_lists_by_whole_words():
    texts = ["my PIN is lost", "topping up", "new pin, please", "hoping for a pint", "a card"]
    screen = paced(nbx.explainer(pd.DataFrame({"text": texts}), new_label="team", text="text"))
    screen.press("Label all that a search finds")
    box = next(screen.nodes("input"))[1][1]
    assert ("autofocus" in box, box["placeholder"]) == (True, "Whole words to look for")
    screen.set("Search or filter", "pin")
    assert screen.texts("id", "row") == ["0", "2"]
    screen.press("Label all 2")
    screen.enter("finder", "pin")
    assert labels_of(screen) == {0: "pin", 2: "pin"}


def test_enter_takes_the_marked_label_in_the_box_and_in_rename():
    screen = unlabelled()
    given = label(screen, 1, lambda _: "supported cards") | label(screen, 1, lambda _: "help")
    screen.set("Find a label, or type a new one", "supp")
    assert screen.texts("result") == ["supported cardsEnter", "New label “supp”"]
    given |= label(screen, 1, lambda _: "supp")
    screen.press("Rename or merge help")
    screen.set("A new name, or a label to merge into", "supp")
    assert screen.texts("result") == ["Merge into supported cardsEnter", "Rename to “supp”"]
    screen.enter("finder", "supp")
    assert labels_of(screen) == dict.fromkeys(given, "supported cards")


def numbered_tickets():
    table = tickets()[["text"]].reset_index(names="ticket")
    return paced(nbx.explainer(table, new_label="team", text="text"), in_background=at_once)


def test_the_downloaded_file_has_no_new_rows_and_opens_on_to_label():
    screen = numbered_tickets()
    label(screen, 12, lambda row: TRUTH.iloc[int(row)])
    screen.open_file(*screen.export("Labels and predictions (Excel)"))
    screen.press("Open this file")
    assert screen.message.startswith("0 new rows, 12 changed, 0 gone; 0 decisions carried over, 12")
    assert (screen.page, len(labels_of(screen))) == ("Review", 12)
    ticket = screen.text("alias").removeprefix("ticket ")
    assert screen.text("text-to-label") == tickets().text[ticket]
    screen.press("Label all that a search finds")
    screen.set("Search or filter", "billing")  # which only the model says
    assert screen.texts("id", "row") == []


def test_a_row_whose_label_was_undone_is_no_evidence():
    screen = unlabelled()
    label(screen, 12)
    for _ in range(12):
        screen.press("Undo", "labelling")
        assert "no label" not in screen.text("evidence")
