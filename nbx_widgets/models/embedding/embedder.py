"""`Embedder`: it numbers the texts that it meets, and embeds each of them once."""

import os
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from nbx_widgets.data.columns import Column
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.models.embedding import hub
from nbx_widgets.models.embedding.cache import VectorCache
from nbx_widgets.models.embedding.encoders import (
    Encoder,
    FunctionEncoder,
    OnnxEncoder,
    TableEncoder,
    Vectors,
    WordVectors,
    checked_vectors,
)
from nbx_widgets.progress import progress

BUDGET = 200
_CHARACTERS_AT_ONCE, _TEXTS_AT_ONCE = 20_000, 256
_FEWEST_CACHED = 20  # fewer new texts, such as what-ifs, are quicker to embed than to store
_WORD_BYTES_KEPT = 50_000_000

_numbering = Lock()  # a model may be trained in one thread while another explains


class Embedder:
    """A model's input is a text's number, so that folds and edits share one table of vectors.

    The empty text has the number 0 and the vector 0.
    """

    def __init__(self, source: Any, budget: int = BUDGET) -> None:
        """`source` is "hub name@commit", a folder, a function, or a mapping from text to vector."""
        self.source, self.budget = source, budget
        self.texts, self._numbers = [""], {"": 0}
        self._vectors = np.zeros((1, 0), dtype=np.float32)  # it has room for more texts
        self._words: OrderedDict[tuple[str, int], WordVectors] = OrderedDict()
        self._word_bytes = 0

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"_words": OrderedDict(), "_word_bytes": 0}
        return {name: state[name] for name in state.keys() - {"_encoder"}}

    @property
    def name(self) -> str | None:
        """Its name on the hub, if it is from there."""
        return self.source if isinstance(self.source, str) else None

    @property
    def is_exact(self) -> bool:
        """Whether its words' shares are exact, and not sampled."""
        return not callable(self.source)

    @property
    def knows_new_texts(self) -> bool:
        return not isinstance(self.source, Mapping)

    @property
    def width(self) -> int:
        return self._vectors.shape[1]

    @cached_property
    def _encoder(self) -> Encoder:
        if isinstance(self.source, Mapping):
            return TableEncoder(self.source)
        if callable(self.source):
            return FunctionEncoder(self.source, self.budget)
        folder = hub.downloaded(self.name) if self.name else self.source
        return hub.encoder_in(folder, str(self.source).partition("@")[0])

    def numbers(self, texts: Sequence[str]) -> Ints:
        """Number the texts, and embed those that are new."""
        new = [text for text in dict.fromkeys(texts) if text not in self._numbers]
        if new:
            self._embed(new)
        return np.fromiter(map(self._numbers.__getitem__, texts), np.intp, len(texts))

    def vectors(self, numbers: Ints) -> Vectors:
        return self._vectors[numbers]

    def _embed(self, texts: Sequence[str]) -> None:
        encoder, cache = self._encoder, None
        if isinstance(encoder, OnnxEncoder) and len(texts) >= _FEWEST_CACHED:
            cache = VectorCache(encoder)
            self._keep(cache.read(texts))
        texts = [text for text in texts if text not in self._numbers]
        for batch in _batches(texts, "Embedding the texts"):
            vectors = dict(zip(batch, encoder.vectors(batch), strict=True))
            self._keep(vectors)
            if cache:
                cache.write(vectors)

    def _keep(self, by_text: Mapping[str, Vectors]) -> None:
        if not by_text:
            return
        vectors = np.array(list(by_text.values()))
        width = vectors.shape[1]
        if self.width not in (0, width):
            raise NbxError(
                f"The embedder gave vectors of {self.width:,} numbers, and now of {width:,}. "
                "It must give a text the same vector, whatever texts come with it."
            )
        with _numbering:
            start, end = len(self.texts), len(self.texts) + len(vectors)
            if end > len(self._vectors):
                more = end + end // 4 - len(self._vectors)
                self._vectors = np.pad(self._vectors, ((0, more), (0, width - self.width)))
            self._vectors[start:end] = vectors
            self.texts += by_text
            self._numbers.update(zip(by_text, range(start, end), strict=True))

    def by_word(self, numbers: Ints, column: Column) -> Iterator[tuple[int, WordVectors]]:
        """Split each distinct text's vector among its words. The latest answers are kept."""
        new = []
        for number in np.unique(numbers[numbers > 0]).tolist():
            if known := self._words.get((column.name, number)):
                yield number, known
            else:
                new.append(self.texts[number])
        for batch in _batches(new, "Weighing the words"):
            for text, found in zip(batch, self._encoder.by_word(batch, column), strict=True):
                self._words[column.name, self._numbers[text]] = found
                self._word_bytes += _size(found)
                while self._word_bytes > _WORD_BYTES_KEPT:
                    self._word_bytes -= _size(self._words.popitem(last=False)[1])
                yield self._numbers[text], found


def _size(found: WordVectors) -> int:
    return found.vectors.nbytes + (0 if found.draws is None else found.draws.nbytes)


def _batches(texts: Sequence[str], title: str) -> Iterator[list[str]]:
    """Yield texts of about the same length together, and report how far that has got."""
    total, done, size, batch = sum(map(len, texts)), 0, 0, list[str]()
    with progress(title) as report:
        for text in sorted(texts, key=len):
            batch.append(text)
            size += len(text)
            if size >= _CHARACTERS_AT_ONCE or len(batch) == _TEXTS_AT_ONCE or done + size == total:
                yield batch
                done, size, batch = done + size, 0, []
                report(done / total)


def text_of(cell: object) -> str:
    return cell_text(cell).strip()


def embedder_from(given: object, budget: object, texts: Sequence[Sequence[str]]) -> Embedder:
    """Make an embedder from a user's arguments. `texts` are those of each column of text."""
    given = hub.DEFAULT if given is None else given
    if not isinstance(given, str) and hasattr(given, "encode"):  # as a SentenceTransformer has
        given = given.encode
    if callable(given):
        if not isinstance(budget, int | np.integer | None) or (budget is not None and budget < 10):
            raise NbxError(f"budget is a whole number of texts, 10 or more; not {budget!r}.")
        return Embedder(given, int(budget or BUDGET))
    if budget is not None:
        raise NbxError("budget is for a function, whose words are sampled. Leave it out.")
    if not isinstance(given, str | os.PathLike):
        return Embedder(_by_text(given, texts))
    if (folder := Path(given).expanduser()).is_dir():
        return Embedder(folder.absolute())
    if not isinstance(given, str) or given.startswith((".", "/", "~")) or "\\" in given:
        raise NbxError(f"There is no folder {given}. Give embedder= one, or a name on the hub.")
    # A name may come to mean other weights, with which a saved model would be silently wrong.
    return Embedder(f"{given.partition('@')[0]}@{hub.downloaded(given).name}")


def _by_text(matrix: Any, texts: Sequence[Sequence[str]]) -> dict[str, Vectors]:
    try:
        vectors = np.array(matrix, dtype=np.float32)
    except (TypeError, ValueError):
        vectors = np.empty(0, dtype=np.float32)
    if vectors.ndim != 2:
        raise NbxError(
            "embedder takes a name on the Hugging Face hub, a folder, a function from texts to "
            f"vectors, or a matrix with a vector for each row; not {type(matrix).__name__}."
        )
    if len(texts) > 1:
        raise NbxError("A matrix of vectors is for one column of text. Name that with text=.")
    return dict(zip(texts[0], checked_vectors(vectors, len(texts[0])), strict=True))
