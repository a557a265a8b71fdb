"""What a reader must know about the query and the model. None or empty where it does not apply."""

from collections.abc import Sequence
from typing import NamedTuple

from nbx_widgets.charts import verdict
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.questions.explanations.labels import Explanation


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
    model = explanation.model
    changes = _changes(explanation)
    return Circumstances(
        verdict.source(model),
        verdict.standing(explanation),
        verdict.track_record(explanation),
        verdict.record_hint(explanation) if verdict.has_record_now(model.whole) else None,
        explanation.before if changes else None,
        changes,
        is_edited=bool(edits) or model.is_edited,
        edits=edits,
    )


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
