"""The step from rows to an embedding model's inputs, and from those to what the estimator sees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from nbx_widgets.data.arrays import entry_rows
from nbx_widgets.data.columns import Column
from nbx_widgets.data.features import NO_FEATURE, Features
from nbx_widgets.data.featurizer import Preprocessor
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.models.embedding.embedder import Embedder, text_of


@dataclass(frozen=True, eq=False)
class EmbeddingPreprocessor:
    """Its inputs are those of the other columns, and then each text's number in the embedder."""

    others: Preprocessor
    texts: Sequence[Column]
    dropped: Mapping[str, Sequence[str]]  # by column, the words that edits took out of the model
    embedder: Embedder

    couples_tokens: ClassVar[bool] = True

    def owners(self, features: Features) -> Ints:
        return np.append(self.others.owners(features), np.full(len(self.texts), NO_FEATURE))

    def columns(self, features: Features) -> Sequence[str]:
        return [*self.others.columns(features), *(column.name for column in self.texts)]

    def transform(self, counts: Sparse, values: Sequence[Any]) -> Sparse:
        first = len(values) - len(self.texts)
        numbers = np.zeros((counts.shape[0], len(self.texts)))
        for place, (column, cells) in enumerate(zip(self.texts, values[first:], strict=True)):
            if dropped := set(self.dropped.get(column.name, ())):
                cells = [
                    column.toggled(cell, found, ())
                    if (found := dropped.intersection(column.pieces(cell)))
                    else cell
                    for cell in cells
                ]
            numbers[:, place] = self.embedder.numbers(list(map(text_of, cells)))
        others = self.others.transform(counts, values[:first])
        return sparse.hstack([others, sparse.csr_array(numbers)], format="csr")

    def split(self, inputs: Sparse) -> tuple[Sparse, Ints]:
        """Return the inputs of the other columns, and rows x columns of the texts' numbers."""
        first = inputs.shape[1] - len(self.texts)
        is_text = inputs.indices >= first
        numbers = np.zeros((inputs.shape[0], len(self.texts)), dtype=np.intp)
        numbers[entry_rows(inputs)[is_text], inputs.indices[is_text] - first] = inputs.data[is_text]
        return inputs[:, :first], numbers

    def vectors(self, numbers: Ints) -> Floats:
        """Put the vectors of each row's texts side by side."""
        width = numbers.shape[1] * self.embedder.width
        return self.embedder.vectors(numbers).reshape(len(numbers), width).astype(float)

    def design(self, inputs: Sparse) -> Any:
        """Return the rows as the estimator sees them, with vectors in place of the numbers."""
        others, numbers = self.split(inputs)
        vectors = self.vectors(numbers)
        if others.shape[1] > vectors.shape[1]:  # many categories
            return sparse.hstack([others, sparse.csr_array(vectors)], format="csr")
        return np.hstack([others.toarray(), vectors]) if others.shape[1] else vectors
