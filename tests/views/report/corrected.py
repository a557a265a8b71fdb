"""The downloads of a data set, as the screen makes them."""

from nbx_widgets.io import copies
from nbx_widgets.io.corrected import revision_of


def to_csv(data):
    return copies.to_csv(revision_of(data))


def to_excel(data):
    return copies.to_excel(revision_of(data))


def exact_copy(data):
    return copies.exact_copy(revision_of(data))


def guarded_cells(data):
    return copies.guarded_cells(revision_of(data))
