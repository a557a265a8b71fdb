"""Labels such as "ATM;Fees", which are several labels in one cell."""

from collections.abc import Sequence

from nbx_widgets.data.schema.cells import fold
from nbx_widgets.data.types import Label

_FEWEST = 3


def tags_of(labels: Sequence[Label]) -> list[frozenset[str]] | None:
    """Return each label's tags; None unless several labels are made of shared parts."""
    for separator in ";|,+":
        tags = [frozenset(filter(None, map(fold, str(label).split(separator)))) for label in labels]
        alone = frozenset().union(*(parts for parts in tags if len(parts) == 1))
        joined = [parts for parts in tags if len(parts) > 1]
        is_of_labels = sum(parts <= alone for parts in joined) > len(joined) / 2
        is_of_few = len(frozenset().union(*tags)) < len(labels) / 2
        if len(joined) >= _FEWEST and (is_of_labels or is_of_few):
            return tags
    return None


def several_labels_note(labels: Sequence[Label], column: str) -> str | None:
    if (tags := tags_of(labels)) is None:
        return None
    example = next(label for label, parts in zip(labels, tags, strict=True) if len(parts) > 1)
    return (
        f"Rows have several labels in {column!r}, such as {example!r}: {len(labels):,} "
        f"combinations of {len(frozenset().union(*tags)):,} tags. The model takes each "
        "combination for one label, so it scores too low. Keep one label a row, or give each tag "
        "a column of yes and no, and predict one column at a time."
    )
