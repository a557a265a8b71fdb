"""Downloads, as the entries of a menu."""

from collections.abc import Iterator

from nbx_widgets.io import corrected
from nbx_widgets.ui.state import downloads
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import described, result
from nbx_widgets.ui.widgets.elements import Do, Node, el
from nbx_widgets.views.wording import counted

_CORRECTED = "Every row and column, with your edits"


def offer(title: str, purpose: str, do: Do) -> Node:
    return result(el(".described", described(title, purpose)), do, data_working="Writing the file")


def prediction_offers() -> Iterator[Node]:
    for name, ending in (("Excel", "xlsx"), ("CSV", "csv")):
        purpose = "Every row and column, with the predictions beside them"
        yield offer(f"Predictions ({name})", purpose, Do(downloads.save_predictions, ending))


def model_offer(state: State) -> Node:
    holds = "the vocabulary, but no training row"
    holds = holds if state.model.is_exact else "the vocabulary, and any rows that the model keeps"
    return offer(
        "The model (Python)", f"To predict elsewhere. It holds {holds}", Do(downloads.save_model)
    )


def corrected_offers(state: State) -> Iterator[Node]:
    data, guarded = state.data, downloads.guarded_cells(state)
    excel = csv = _CORRECTED
    if left_out := corrected.other_sheets(data):
        excel = f"This sheet, with your edits. It leaves out {counted(left_out, 'other sheet')}"
    if guarded:
        csv += f". {counted(guarded, 'cell')} that Excel would run will start with an apostrophe"
    yield offer("Corrected data (Excel)", excel, Do(downloads.save_excel))
    yield offer("Corrected data (CSV)", csv, Do(downloads.save_csv))
    form, exact = corrected.exact_format(data), Do(downloads.save_exact_copy)
    if form != "CSV":
        yield offer(f"Exact copy ({form})", "Your file with your edits, for programs", exact)
    elif guarded:
        yield offer("Exact copy (CSV)", "No apostrophes. For programs, not for Excel", exact)
