"""Work that a17200a saved opens with its edits on the same rows, though those are read better."""

from pathlib import Path

import pytest

import nbx_widgets as nbx
from tests.released.misread import FILES, FRAMES, TEAMS, content_of
from tests.ui.screen import Screen, on_messages


def label_of(name):
    return "Team" if name == "long_headings" else "team"


def uploaded(name, _):
    screen = on_messages()
    screen.press("Data", "header")
    screen.upload("Open your own file", name, content_of(name))
    screen.choose("Column to predict", label_of(name))
    screen.press("Explain this data")
    return screen


def by_path(name, folder):
    (folder / name).write_bytes(content_of(name))
    return Screen(nbx.dashboard(folder / name, label=label_of(name)))


def with_work(screen, name, content=None):
    screen.press("Data", "header")
    content = content or Path(__file__).with_name("work").joinpath(f"{name}.json").read_bytes()
    screen.upload("Open saved work", "work.json", content)
    return screen


def check(screen, name):
    """In each file: w12 is relabelled, w13 and w20 removed, w14 rewritten, w15 kept, w50 added."""
    assert screen.failure == ""
    frame = screen.dashboard.data.to_frame()
    words = frame.iloc[:, 0].str.extract(r"w([0-5]\d)")[0].dropna().astype(int)
    expected = {n: TEAMS[n % 3] for n in range(30) if n not in (13, 20)} | {12: "Tech", 50: "Sales"}
    assert dict(zip(words, frame[label_of(name)][words.index], strict=True)) == expected
    assert len(screen.dashboard.data) == len(expected)
    ids = dict(zip(words, words.index, strict=True))
    assert frame.iloc[:, 0][ids[14]] == "rewritten w14"
    assert "help" not in screen.dashboard.explainer.information
    assert [edit.rows for edit in screen.dashboard._session.state.work if edit.kind == "keep"] == [
        (ids[15],)
    ]
    explanation = screen.dashboard.explanation
    assert (explanation.row.id, explanation.changes.remove) == (ids[16], ("w16",))


@pytest.mark.parametrize("opened", [uploaded, by_path])
@pytest.mark.parametrize("name", FILES)
def test_work_on_a_file_opens_and_can_be_saved_again(name, opened, tmp_path):
    screen = with_work(opened(name, tmp_path), name)
    check(screen, name)
    screen.press("Export", "header")
    check(with_work(opened(name, tmp_path), name, screen.press("Work in progress")[1]), name)


@pytest.mark.parametrize("name", FRAMES)
def test_work_on_a_dataframe(name):
    check(with_work(Screen(nbx.dashboard(FRAMES[name], label="team")), name), name)


def test_a_saved_number_keeps_its_meaning_beside_decimal_commas(tmp_path):
    screen = with_work(by_path("decimal_comma", tmp_path), "decimal_comma")
    assert float(screen.dashboard.data.to_frame()["size"][15]) == 1.25


def test_the_rows_that_were_dropped_are_there_too(tmp_path):
    frame = with_work(by_path("last_rows", tmp_path), "last_rows").dashboard.data.to_frame()
    assert frame["text"].tolist()[-2:] == ["unlabelled w99", "added w50"]


@pytest.mark.parametrize("name", ["wide_title", "stray_quotes", "long_headings"])
def test_other_data_is_still_refused(name, tmp_path):
    screen = with_work(by_path("few_labels", tmp_path), name)
    assert "saved for other data" in screen.message


def test_columns_that_a_program_named_are_not_overruled(tmp_path):
    (tmp_path / "t").write_bytes(content_of("repeated_dates"))
    screen = Screen(nbx.dashboard(tmp_path / "t", label="team", text="text"))
    assert "day (category)" in with_work(screen, "repeated_dates").message
