"""The list of checks, and running them: at once, or a step at a time for a screen."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from nbx_widgets.analysis.checks import (
    confused_labels,
    drift,
    duplicates,
    leak,
    new_kind,
    no_skill,
    weak_slice,
)
from nbx_widgets.analysis.checks.finding import KINDS, Finding
from nbx_widgets.caching import weak_cache
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.model import Model

# The most serious first. Between fits a check yields how many are left, to let a screen in.
CHECKS: list[Callable[[Model], Iterable[Finding | int]]] = [
    leak.check,
    no_skill.check,
    weak_slice.check,
    confused_labels.check,
    duplicates.check,
]
CHECKS_OF_NEW_ROWS: list[Callable[[Model, NewRows], Iterable[Finding]]] = [
    no_skill.check_test_rows,
    drift.check,
    new_kind.check,
]

_about_model: WeakKeyDictionary[Model, list[Finding]] = WeakKeyDictionary()


@weak_cache
def _about_rows(_model: Model) -> WeakKeyDictionary[NewRows, list[Finding]]:
    return WeakKeyDictionary()


def known_findings(model: Model, rows: NewRows | None = None) -> list[Finding] | None:
    """Return the findings if they have been worked out."""
    return _about_model.get(model) if rows is None else _about_rows(model).get(rows)


def checking(model: Model) -> Iterator[int]:
    """Work out the findings about a model. Before each fit, yield the number that are left."""
    found = []
    for check in CHECKS:
        for finding in check(model):
            if isinstance(finding, Finding):
                found.append(finding)
            else:
                yield finding
    _about_model[model] = found


def findings(model: Model, rows: NewRows | None = None) -> list[Finding]:
    """Return the findings about a model and its data, or about new rows."""
    if rows is None:
        if model not in _about_model:
            model.data.need_rows()
            list(checking(model))
        return _about_model[model]
    known = _about_rows(model)
    if rows not in known:
        model.data.need_rows_in_memory()
        found = (finding for check in CHECKS_OF_NEW_ROWS for finding in check(model, rows))
        known[rows] = [replace(finding, is_about_new_rows=True) for finding in found]
    return known[rows]


def findings_table(
    model: Model, rows: NewRows | None = None, dismissed: Collection[str] = ()
) -> pd.DataFrame:
    """Lay out the findings that are not dismissed, with the ids of their rows."""
    table = model.data if rows is None else rows.as_table(model.data)
    records = [
        (finding.kind, finding.subject, finding.summary, table.ids_of(finding.rows).tolist())
        for finding in findings(model, rows)
        if finding.key not in dismissed
    ]
    return pd.DataFrame(records, columns=["kind", "subject", "summary", "rows"], dtype=object)


def merged(found: Iterable[Finding]) -> list[list[Finding]]:
    """Group the findings that tell one story, the most serious first. Each group's first leads."""
    groups: list[list[Finding]] = []
    for finding in sorted(found, key=lambda finding: KINDS.index(finding.kind)):
        group = next((group for group in groups if _overlap(group[0], finding)), None)
        if group is None:
            groups.append([finding])
        else:
            group.append(finding)
    return groups


def _overlap(first: Finding, second: Finding) -> bool:
    if first.is_serious or second.is_serious:  # none of these may hide another kind
        return first.kind == second.kind
    if first.is_about_new_rows != second.is_about_new_rows:
        return False
    return bool(
        np.isin(second.rows, first.rows).sum() >= max(len(first.rows), len(second.rows)) / 2
    )
