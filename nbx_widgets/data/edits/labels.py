"""Labels as edits name them, and the labels that are left afterwards."""

from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import UNLABELLED, Dataset
from nbx_widgets.data.schema.cells import category_key, cell_text, value_key
from nbx_widgets.data.schema.notation import Synonyms
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError


class LabelBook:
    """Codes for labels: the known ones keep theirs, and each new one gets the next."""

    def __init__(self, data: Dataset) -> None:
        known, self._synonyms = data.labels, Synonyms(data.labels)
        self._missing, self._new_names = data.missing_labels, data.new_names
        self.labels: list[Any] = list(known)
        self._known_count = len(known)
        self._exact = {label: code for code, label in enumerate(known)}
        self._loose = {label_key(label): code for label, code in self._exact.items()}

    def forget(self, code: int) -> None:
        """Let a label's name and its other spellings stand for a new label from now on."""
        label = self.labels[code]
        del self._exact[label]
        self._loose.pop(label_key(label), None)

    def find(self, label: object) -> int:
        """As `code`, for a test set, where another program may have written 01 as 1.

        It may also have a label's name from before a rename.
        """
        if label_key(label) not in self._loose:
            label = self._new_names.get(label_key(label), label)
        key = label_key(label)
        if key and key not in self._loose and key not in self._missing:
            known = enumerate(self._synonyms.known)
            alike = [at for at, name in known if category_key(label_key(name)) == category_key(key)]
            place = alike[0] if len(alike) == 1 else self._synonyms.place(label)
            if place is not None:
                self._loose[key] = place
        return self.code(label)

    def code(self, label: object) -> int:
        """Spellings that `load` would merge are one label here too. An empty one is none."""
        if not isinstance(label, Hashable) or isinstance(label, tuple | frozenset):
            raise NbxError(f"A label is one word or number, not {label!r}.")
        value: Any = label.item() if isinstance(label, np.generic) else label
        if pd.isna(value) or not label_key(value) or label_key(value) in self._missing:
            return UNLABELLED
        if value in self._exact:
            return self._exact[value]
        if label_key(value) not in self._loose:
            self._loose[label_key(value)] = len(self.labels)
            self.labels.append(self._like_the_others(value))
        return self._loose[label_key(value)]

    def _like_the_others(self, label: object) -> object:
        if all(isinstance(known, str) for known in self.labels) and (
            self.labels or isinstance(label, str)
        ):
            return cell_text(label).strip()
        if isinstance(label, str) and label.strip().removeprefix("-").isdecimal():
            return int(label)
        return label

    def survivors(self, codes: Ints, *, needs_two: bool) -> Ints:
        """The codes of the labels that still have a row, in their new order."""
        alive = np.flatnonzero(np.bincount(codes[codes >= 0], minlength=len(self.labels)))
        if len(alive) < 2 and needs_two:
            left = f"only the label {self.labels[alive[0]]!r}" if len(alive) else "no labelled row"
            raise NbxError(
                f"This edit would leave {left}, and a classifier needs two labels. "
                "Keep or add a row of another label."
            )
        if (alive < self._known_count).all():
            return alive
        return np.array(sorted(alive.tolist(), key=lambda code: _rank(self.labels[code])))


def label_key(label: object) -> str:
    """Return what all spellings of a label have in common."""
    return value_key(cell_text(label))


def _rank(label: object) -> tuple[bool, float | str]:
    return (False, float(label)) if isinstance(label, Real) else (True, str(label))
