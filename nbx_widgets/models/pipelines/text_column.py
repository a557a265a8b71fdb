"""A column of documents that a fitted vectoriser reads. A toggle edits the document itself."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.encoder import Column
from nbx_widgets.data.schema.cells import LISTS, cell_text
from nbx_widgets.data.types import Kind
from nbx_widgets.data.words import Span, spans_by_search
from nbx_widgets.models.pipelines.text_spans import spans_of

_JOINTS = (" ", ";", ",", "|", "; ", ", ", "\t", "\n")
_SEPARATOR = re.compile(r"\s*;\s*")


@dataclass(frozen=True, eq=False)
class VectorisedColumn(Column):
    name: str
    vectorisers: Sequence[Any]
    times: int = 1  # how often a token must be there for the model to see it

    @property
    def kind(self) -> Kind:
        return "tokens" if self._takes_lists else "text"

    @property
    def separator(self) -> str:
        return ";" if self._takes_lists else self._joint

    @property
    def fill(self) -> object:
        return self.typed(None)

    def typed(self, cell: object) -> Any:
        """The cell as the vectoriser takes it."""
        if isinstance(cell, bytes):
            cell = self.vectorisers[0].decode(cell)
        if isinstance(cell, LISTS):
            return list(cell) if self._takes_lists else self._joint.join(map(cell_text, cell))
        text = cell_text(cell)
        if not self._takes_lists:
            return text
        parts = filter(None, _SEPARATOR.split(text.strip()))
        return [word for part in parts for word in ([part] if self._knows(part) else part.split())]

    def typed_all(self, cells: "pd.Series[Any]") -> Sequence[object]:
        is_ready = not self._takes_lists
        return [own if is_ready and type(own) is str else self.typed(own) for own in cells.tolist()]

    def array(self, documents: Sequence[object]) -> Any:
        return np.fromiter(documents, object, len(documents))

    def pieces(self, cell: object) -> Sequence[str]:
        """Unknown n-grams are left out: they would bury the unknown words."""
        document = self.typed(cell)
        return [
            str(piece)
            for vectoriser, analyse in zip(self.vectorisers, self._analysers, strict=True)
            for piece in analyse(document)
            if _is_shown(vectoriser, piece)
        ]

    def amounts(self, cell: object) -> Mapping[str, float]:
        counts = Counter(self.pieces(cell))
        is_counted = len(self.vectorisers) == 1 and not self.vectorisers[0].binary
        return counts if is_counted else dict.fromkeys(counts, 1)

    def key(self, piece: str) -> str:
        return piece.lower() if not self._knows(piece) and self._lowers else piece

    def locate(self, cell: object) -> tuple[str, Sequence[Span]]:
        document = self.typed(cell)
        if self._takes_lists:
            return cell_text(document), spans_by_search(cell_text(document), self.pieces(document))
        spans = [
            span
            for vectoriser in self.vectorisers
            for span in spans_of(vectoriser, document, self._joint)
            if _is_shown(vectoriser, span.piece)
        ]
        # A word comes before the n-grams that end in it, so it is the one that gets highlighted.
        return document, sorted(spans, key=lambda span: (span.end, -span.start))

    def toggled(self, cell: object, off: Collection[str], on: Sequence[str]) -> Any:
        document, added = self.typed(cell), [token for token in on for _ in range(self.times)]
        if self._takes_lists:
            return [token for token in document if str(token) not in off] + added
        # Closing a gap can form the same n-gram again.
        while off and (cuts := [s for s in self.locate(document)[1] if s.piece in off]):
            shorter = _without(document, cuts, self._joint)
            if shorter == document:
                break
            document = shorter
        return self._joint.join(filter(None, [document, *added]))

    @cached_property
    def toggles_add(self) -> bool:
        """Whether each token can be written by itself, and brings no other with it."""
        vectoriser = self.vectorisers[0]
        if len(self.vectorisers) > 1 or vectoriser.analyzer in ("char", "char_wb"):
            return False
        tokens = list(map(str, vectoriser.vocabulary_))
        return vectoriser.ngram_range[1] == 1 and self.pieces(tokens) == tokens

    def _knows(self, piece: str) -> bool:
        return any(piece in vectoriser.vocabulary_ for vectoriser in self.vectorisers)

    @cached_property
    def _analysers(self) -> list[Any]:
        return [vectoriser.build_analyzer() for vectoriser in self.vectorisers]

    @cached_property
    def _lowers(self) -> bool:
        return all(
            own.lowercase and own.preprocessor is None and not callable(own.analyzer)
            for own in self.vectorisers
        )

    @cached_property
    def _sample(self) -> list[str]:
        return list(map(str, islice(self.vectorisers[0].vocabulary_, 20)))

    @cached_property
    def _takes_lists(self) -> bool:
        try:
            return set(self._sample) <= set(self._analysers[0](list(self._sample)))
        except (AttributeError, TypeError):  # what code for strings raises on a list
            return False

    @cached_property
    def _joint(self) -> str:
        """What the vectoriser splits at, found by trying."""
        if self.vectorisers[0].analyzer in ("char", "char_wb"):
            return " "
        sample, analyse = self._sample, self._analysers[0]
        return max(_JOINTS, key=lambda joint: len(set(analyse(joint.join(sample))) & set(sample)))


def _is_shown(vectoriser: Any, piece: str) -> bool:
    if piece in vectoriser.vocabulary_ or callable(vectoriser.analyzer):
        return bool(piece != "")
    least, most = vectoriser.ngram_range
    return bool(
        vectoriser.analyzer == "word" and piece and (least == most or piece.count(" ") < least)
    )


def _without(text: str, cuts: Sequence[Span], joint: str) -> str:
    """The rest stays as it was written, but for the joint that a cut leaves over."""
    kept: list[str] = []
    cursor = 0
    for start, end, _ in sorted(cuts):
        if start > cursor:
            kept.append(text[cursor:start])
        cursor = max(cursor, end)
        if text.startswith(joint, cursor) and (not kept or kept[-1].endswith(joint)):
            cursor += len(joint)
    rest = text[cursor:]
    return "".join(kept) + rest if rest else "".join(kept).removesuffix(joint)
