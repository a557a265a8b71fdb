"""What a reader must know about the query and the model. None or empty where it does not apply."""

from collections.abc import Sequence
from typing import NamedTuple

from ..charts import verdict
from ..core.dataset import REMOVED
from ..core.explanation import Explanation
from ..core.held_out import HeldOut
from ..readers.cells import cell_text


class Circumstances(NamedTuple):
    source: str
    standing: str
    record: str | None
    record_hint: str | None
    before: Explanation | None  # in a what-if
    changes: Sequence[str]
    is_edited: bool
    edits: Sequence[str]


def circumstances(explanation: Explanation, edits: Sequence[str]) -> Circumstances:
    data, held_out = explanation.explainer.data, _held_out(explanation)
    source, record, hint = [data.name], None, None
    if len(data):
        source.append(verdict.data_summary(len(data), len(data.labels), len(data.features)))
    if held_out is not None:
        source.append(verdict.accuracy_summary(held_out))
        record = verdict.track_record(explanation, held_out)
        hint = f"{verdict.lead_hint(explanation)} {verdict.HELD_OUT_HINT}"
    changes = _changes(explanation)
    return Circumstances(
        " · ".join(source),
        verdict.standing(explanation.before or explanation),
        record,
        hint,
        explanation.before if changes else None,
        changes,
        is_edited=bool(edits or data.dropped or (data.codes == REMOVED).any()),
        edits=edits,
    )


def _held_out(explanation: Explanation) -> HeldOut | None:
    """The one place that asks whether the model has a held-out record."""
    held_out = explanation.explainer.held_out
    return held_out if held_out.overall.total else None


def _changes(explanation: Explanation) -> list[str]:
    before, changes = explanation.before, explanation.changes
    if before is None or changes is None:
        return []

    def shown(cell: object) -> str:
        return f"“{text}”" if (text := cell_text(cell).strip()) else "missing"

    return [
        *(f"“{name}” switched off" for name in changes.remove),
        *(f"“{name}” added" for name in changes.add),
        *(
            f"{column} changed from {shown(before.query.cells.get(column))} to {shown(cell)}"
            for column, cell in changes.cells.items()
        ),
    ]
