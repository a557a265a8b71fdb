"""A query, or an explanation made before some edits, as an explanation by the present model."""

from dataclasses import replace
from typing import TYPE_CHECKING

from nbx_widgets.data.query import Changes

from .labels import Explanation, Row

if TYPE_CHECKING:
    from nbx_widgets.public.explainer import Explainer


def restate(explainer: "Explainer", subject: object) -> Explanation:
    """Explain `subject` with this explainer. What-if changes stay, and so does holding out."""
    if not isinstance(subject, Explanation):
        return explainer.explain(subject)
    if subject.before is not None and subject.changes is not None:
        known = explainer.features.positions
        changes = replace(
            subject.changes,
            add=tuple(name for name in subject.changes.add if name in known),
            remove=tuple(name for name in subject.changes.remove if name in known),
        )
        return explainer.what_if(restate(explainer, subject.before), changes)
    query = subject.query
    if subject.features is not explainer.features:
        query = explainer.data.encoder.encode(query.cells)
    asked = replace(subject, explainer=explainer, query=query, row=_row_now(explainer, subject.row))
    return replace(explainer.what_if(asked, Changes()), query=query, before=None, changes=None)


def _row_now(explainer: "Explainer", row: Row | None) -> Row | None:
    if row is None:
        return None
    position = explainer.data.position(row.id)
    held_out = row.held_out and explainer.can_hold_out(position)
    return Row(position, row.id, explainer.data.label_of(position), held_out)
