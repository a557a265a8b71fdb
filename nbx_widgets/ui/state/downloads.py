"""Actions that hand the user a file."""

import json
import pickle
import re
from dataclasses import replace
from typing import Any

from nbx_widgets.analysis.explanations import plain_data
from nbx_widgets.analysis.explanations.labels import Explanation
from nbx_widgets.analysis.predictions import as_frame
from nbx_widgets.errors import NbxError
from nbx_widgets.io import corrected
from nbx_widgets.public.estimator import Estimator
from nbx_widgets.ui.state import edits, lists, review
from nbx_widgets.ui.state.focus import focus_names
from nbx_widgets.ui.state.memo import remembered
from nbx_widgets.ui.state.state import File, State
from nbx_widgets.ui.state.work import work_json
from nbx_widgets.views.report import documents, predictions, review_sheet
from nbx_widgets.views.wording import counted


def offering(state: State, ending: str, content: bytes | str, title: str | None = None) -> State:
    """The name has an ending of its own, so the browser never offers to overwrite the input."""
    title = re.sub(r"(\.[a-z]\w{1,6}){1,2}$", "", title or state.data.name)
    stem = re.sub(r"\W+", "-", title).strip("-")[:80]
    raw = content.encode() if isinstance(content, str) else content
    return replace(state.viewing(popup=None), download=File(f"{stem or 'data'}-{ending}", raw))


def save_work(state: State) -> State:
    return replace(offering(state, "work.json", work_json(state)), saved=state.work)


def save_csv(state: State) -> State:
    return _corrected(state, "corrected", corrected.to_csv(state.data))


def save_excel(state: State) -> State:
    return _corrected(state, "corrected", corrected.to_excel(state.data))


def save_exact_copy(state: State) -> State:
    return _corrected(state, "corrected-exact", corrected.exact_copy(state.data))


def _corrected(state: State, ending: str, copy: corrected.Copy) -> State:
    # The data holds neither what was kept nor what is ignored.
    is_whole = all(edit.kind in ("remove", "change", "add") for edit in state.work)
    saved = state.work if is_whole else state.saved
    return replace(offering(state, ending + copy.suffix, copy.content), saved=saved)


def guarded_cells(state: State) -> int:
    data = state.data
    return remembered(data, "guarded cells", lambda: corrected.guarded_cells(data))


def _about_the_row(state: State, ending: str, content: str) -> State:
    row = state.explanation.row
    name = row and re.sub(r"\W+", "-", f"row {row.id}").strip("-")[:40]
    return offering(state, f"{name}-{ending}" if name else ending, content)


def save_report(state: State) -> State:
    return _about_the_row(state, "report.html", documents.report(state.picture))


def figure(state: State) -> str:
    return documents.figure(state.picture, with_rows=state.pick("tab") == "around")


def save_figure(state: State) -> State:
    return _about_the_row(state, "figure.svg", figure(state))


def save_json(state: State) -> State:
    explanation: Any = state.explanation
    if isinstance(explanation, Explanation):
        numbers = plain_data.to_dict(explanation, focus_names(state), state.pair)
    else:
        numbers = explanation.to_dict()
    return _about_the_row(state, "explanation.json", json.dumps(numbers, indent=2))


def save_model(state: State) -> State:
    state = edits.retrain(state)  # so that the screen shows the model that is taken away
    estimator = Estimator.of(state.model)
    try:
        return offering(state, "model.pkl", pickle.dumps(estimator))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise NbxError(f"This model holds code that cannot be saved to a file: {error}") from None


def save_review_sheet(state: State) -> State:
    rows = review.rows_to_send(state)
    return offering(state, "review.xlsx", review_sheet.write(state.data, rows)).telling(
        f"The sheet has {counted(len(rows), 'row')} from this list. "
        "Send it to your colleague, and upload it here when it is filled in."
    )


def save_predictions(state: State, ending: str) -> State:
    new = state.view.new_rows
    assert new is not None
    state.model.validation.finish()  # or the file would lack the confidences
    rows, record = new.read, lists.record_of(state, "new")
    options: dict[str, Any] = {"says_absent": True, "only_for": True, "cut_off": state.cut_off}
    table, answers = rows.original, as_frame(state.model, rows, record, **options)
    if ending == "xlsx":
        return offering(state, "predictions.xlsx", predictions.to_excel(table, answers), rows.name)
    # Without the mark, Excel would misread every letter beyond ASCII.
    text = predictions.to_csv(table, answers)
    content = text.encode("utf-8" if text.isascii() else "utf-8-sig")
    return offering(state, "predictions.csv", content, rows.name)
