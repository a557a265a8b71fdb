"""Uploads that 636d2b7 autosaved go on, though such files are read better now.

In each, row 9 is "card declined again", and was relabelled from tech to billing.
"""

import shutil
from pathlib import Path

import pytest

from tests.ui.screen import on_messages

UPLOADS = Path(__file__).with_name("uploads")


def resumed(name, autosave):
    shutil.copytree(UPLOADS / name, autosave)
    screen = on_messages()
    screen.press("Data", "header")
    screen.press("Go on from there", "drawer")
    assert not screen.failure
    return screen


@pytest.mark.parametrize("name", ["plain", "hidden", "merged", "formulas", "cyrillic"])
def test_the_edit_is_on_its_row(name, autosave):
    screen = resumed(name, autosave)
    assert "Row 9: tech → billing." in screen.edits()
    assert {"card declined again", "billing"} <= set(screen.dashboard.data.to_frame().loc[9])


def test_a_review_sheet_whose_keys_cover_a_hidden_column_finds_its_row(autosave):
    screen, sheet = on_messages(), UPLOADS / "hidden_sheet.xlsx"
    screen.open_file("a.xlsx", next(UPLOADS.glob("hidden/*.nbx-upload")).read_bytes(), "team")
    screen.press("Explain this data")
    screen.go("Review").upload("Upload a filled-in review sheet", sheet.name, sheet.read_bytes())
    assert screen.edits() == ["Row 9: tech → billing."]
