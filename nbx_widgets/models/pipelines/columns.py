"""The columns of a fitted model, which read cells exactly as it does.

A toggle edits the cell itself, which then runs through the model's own steps.
"""

import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.columns import BinnedColumn, Column
from nbx_widgets.data.schema.cells import LISTS, MISSING, cell_text
from nbx_widgets.data.schema.notation import Synonyms, read_cell
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Floats, Ints, Kind, Sparse
from nbx_widgets.data.words import Span, spans_by_search
from nbx_widgets.errors import NbxError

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
        """Return the cell as the vectoriser takes it."""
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
        return [
            cell if is_ready and type(cell) is str else self.typed(cell) for cell in cells.tolist()
        ]

    def array(self, documents: Sequence[object]) -> Any:
        return np.fromiter(documents, object, len(documents))

    def pieces(self, cell: object) -> Sequence[str]:
        """Return the tokens, without unknown n-grams, which would bury the unknown words."""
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
            step.lowercase and step.preprocessor is None and not callable(step.analyzer)
            for step in self.vectorisers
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
    """Cut spans out of a text, along with any joint that they leave over."""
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


def spans_of(vectoriser: Any, text: str, joint: str) -> list[Span]:
    """Return every token and n-gram. `joint` is what stands between two words."""
    if callable(vectoriser.analyzer):
        return list(_by_chunk(text, joint, vectoriser.build_analyzer()))
    prepare = vectoriser.build_preprocessor()
    prepared = prepare(text)
    # Lower case and stripped accents can change a character's length.
    origins = [at for at, character in enumerate(text) for _ in prepare(character)]
    is_aligned = vectoriser.preprocessor is None and len(origins) == len(prepared)
    origins.append(len(text))

    def placed(start: int, end: int, piece: str) -> Span:
        return Span(origins[start], max(origins[end], origins[end - 1] + 1), piece)

    if vectoriser.analyzer != "word":
        if not is_aligned:
            return _by_search(text, vectoriser.build_analyzer()(text))
        return [placed(*span) for span in _character_grams(vectoriser, prepared)]
    if is_aligned and vectoriser.tokenizer is None:
        pattern = re.compile(vectoriser.token_pattern)
        group = pattern.groups  # of which there is one at most
        words = [placed(*f.span(group), f[group]) for f in pattern.finditer(prepared) if f[group]]
    else:
        tokenise = vectoriser.build_tokenizer()
        words = list(_by_chunk(text, joint, lambda chunk: tokenise(prepare(chunk))))
    stop_words = vectoriser.get_stop_words() or ()
    return list(_word_grams([w for w in words if w.piece not in stop_words], vectoriser))


def _word_grams(words: Sequence[Span], vectoriser: Any) -> Iterator[Span]:
    least, most = vectoriser.ngram_range
    for size in range(least, most + 1):
        for at in range(len(words) - size + 1):
            run = words[at : at + size]
            yield Span(run[0].start, run[-1].end, " ".join(word.piece for word in run))


def _character_grams(vectoriser: Any, prepared: str) -> Iterator[Span]:
    analyse = vectoriser.build_analyzer()
    runs = re.finditer(r"\S+" if vectoriser.analyzer == "char_wb" else r"(?s).+", prepared)
    for run in runs:
        for start, end, piece in _by_search(run[0], analyse(run[0])):
            yield Span(run.start() + start, run.start() + end, piece)


def _by_search(text: str, pieces: Sequence[str]) -> list[Span]:
    return [
        Span(*found.span(), piece)
        for piece in dict.fromkeys(pieces)
        if piece.strip()
        for found in re.finditer(r"\s+".join(map(re.escape, piece.split())), text, re.IGNORECASE)
    ]


def _by_chunk(text: str, joint: str, analyse: Callable[[str], Sequence[str]]) -> Iterator[Span]:
    """Find a user's tokeniser's tokens. One that is no whole word, like a stem, gets the word."""
    between = re.escape(joint.strip()) or r"\s"
    for chunk in re.finditer(rf"[^{between}\s](?:[^{between}]*[^{between}\s])?", text):
        word = chunk[0]
        for start, end, piece in spans_by_search(word, map(str, analyse(word))):
            if start == end or word[end : end + 1].isalnum():
                start, end = 0, len(word)
            yield Span(chunk.start() + start, chunk.start() + end, piece)


_WITH_AMOUNT = re.compile(r"(.+) ×(\S+)")


def number_text(number: float) -> str:
    return cell_text(number) if float(number).is_integer() else f"{number:.6g}"


def with_amount(token: str, amount: float) -> str:
    return token if amount == 1 else f"{token} ×{number_text(amount)}"


class Bag:
    """Tokens and their amounts. As text it reads "cash ×3; win", which can be typed too."""

    __slots__ = ("_amounts",)

    def __init__(self, amounts: Mapping[str, float]) -> None:
        self._amounts = amounts

    @property
    def amounts(self) -> Mapping[str, float]:
        return self._amounts

    def __repr__(self) -> str:
        return "; ".join(with_amount(*item) for item in self.amounts.items())


class _MatrixRow(Bag):
    """Reads its row when asked, so that a large matrix is not held twice."""

    __slots__ = ("_matrix", "_row", "tokens")

    def __init__(self, tokens: Sequence[str], matrix: Sparse, row: int) -> None:
        self.tokens, self._matrix, self._row = tokens, matrix, row

    @property
    def entries(self) -> tuple[Ints, Floats]:
        row = slice(*self._matrix.indptr[self._row : self._row + 2])
        return self._matrix.indices[row], self._matrix.data[row]

    @property
    def amounts(self) -> Mapping[str, float]:
        places, amounts = (array.tolist() for array in self.entries)
        return {self.tokens[place]: amount for place, amount in zip(places, amounts, strict=True)}


@dataclass(frozen=True, eq=False)
class BagColumn(Column):
    name: str
    tokens: Sequence[str]  # one for each column of the matrix
    times: int = 1  # how often a token must be there for the model to see it
    kind: ClassVar[Kind] = "tokens"
    separator: ClassVar[str] = ";"
    toggles_add: ClassVar[bool] = True
    fill: ClassVar[Bag] = Bag({})

    @cached_property
    def places(self) -> Mapping[str, int]:
        return {token: place for place, token in enumerate(self.tokens)}

    def bags(self, matrix: Sparse) -> list[Bag]:
        return [_MatrixRow(self.tokens, matrix, row) for row in range(matrix.shape[0])]

    def array(self, bags: Sequence[object]) -> Any:
        return bags

    def matrix(self, bags: Sequence[Bag]) -> Sparse:
        entries = list(map(self._entries, bags))
        places = np.concatenate([np.empty(0, np.int32), *(held for held, _ in entries)])
        amounts = np.concatenate([np.empty(0), *(values for _, values in entries)])
        starts = np.cumsum([0, *(len(held) for held, _ in entries)], dtype=np.int32)
        shape = len(bags), len(self.tokens)
        return sparse.csr_array((amounts, places.astype(np.int32), starts), shape).sorted_indices()

    def _entries(self, bag: Bag) -> tuple[Ints, Floats]:
        if isinstance(bag, _MatrixRow) and bag.tokens is self.tokens:
            return bag.entries
        known = {self.places[t]: amount for t, amount in bag.amounts.items() if t in self.places}
        return np.fromiter(known, np.int32), np.fromiter(known.values(), float)

    def typed_all(self, cells: "pd.Series[Any]") -> Sequence[object]:
        return list(map(self.typed, cells.tolist()))

    def typed(self, cell: object) -> Bag:
        if isinstance(cell, Bag):
            return cell
        if isinstance(cell, Mapping):
            given = [
                (str(name), read_cell(NumberNotation(), amount, str(name)))
                for name, amount in cell.items()
            ]
        elif isinstance(cell, LISTS):
            given = [(cell_text(token), 1.0) for token in cell]
        else:
            given = list(self._parsed(cell_text(cell)))
        amounts: dict[str, float] = {}
        for token, amount in given:
            amounts[token] = amounts.get(token, 0) + amount
        return Bag({token: amount for token, amount in amounts.items() if amount})

    def _parsed(self, text: str) -> Iterator[tuple[str, float]]:
        parts: Iterable[str] = [text] if text in self.places else map(str.strip, text.split(";"))
        for part in parts:
            if part in self.places:
                yield part, 1
            elif counted := _WITH_AMOUNT.fullmatch(part):
                yield counted[1], read_cell(NumberNotation(), counted[2], counted[1])
            else:
                yield from ((word, 1) for word in part.split())

    def amounts(self, cell: object) -> Mapping[str, float]:
        return self.typed(cell).amounts

    def pieces(self, cell: object) -> Sequence[str]:
        return list(self.amounts(cell))

    def locate(self, cell: object) -> tuple[str, Sequence[Span]]:
        bag, spans, start = self.typed(cell), [], 0
        for token, amount in bag.amounts.items():
            spans.append(Span(start, start + len(token), token))
            start += len(with_amount(token, amount)) + len("; ")
        return str(bag), spans

    def toggled(self, cell: object, off: Collection[str], on: Sequence[str]) -> Bag:
        kept = {token: amount for token, amount in self.amounts(cell).items() if token not in off}
        return Bag(kept | dict.fromkeys(on, self.times))


_MOST = sys.float_info.max
_NAN = object()  # as a key, since NaN does not equal itself


@dataclass(frozen=True)
class MissingValue:
    """What a column's imputer takes for a missing value: NaN, or None, "?", -1 or the like."""

    mark: object

    def is_in(self, cell: object) -> bool:
        return isinstance(cell, Hashable) and _key(cell) == _key(self.mark)


@dataclass(frozen=True, eq=False)
class NumberColumn(BinnedColumn):
    """A number that the model reads itself. Its bin only says which training rows are like it."""

    gap: MissingValue | None = None
    fill: float = 0

    @classmethod
    def of_cells(
        cls, name: str, cells: "pd.Series[Any]", gap: MissingValue | None
    ) -> "NumberColumn":
        numbers = _as_numbers(cells, gap)
        known = numbers[np.isfinite(numbers)]
        if not len(known):
            return cls(name, NumberNotation(), (), ("any value",), gap)
        middle = float(np.quantile(known, 0.5, method="lower"))
        return replace(cls.of(name, NumberNotation(), known), gap=gap, fill=middle)

    @property
    def values(self) -> list[str]:
        return [*self.bins, MISSING] if self.gap else list(self.bins)

    def typed(self, cell: object) -> Any:
        number = self._number(cell)
        if not math.isnan(number):
            # An int stays one, for the edited table. Real alone is slow to check.
            return cell if isinstance(cell, (float, Real)) else self.notation.value(number)
        return self._mark("")

    def typed_all(self, cells: "pd.Series[Any]") -> Any:
        """Return cells that are numbers already, as the pipeline takes them."""
        numbers = self.numbers(cells)
        if not (is_missing := np.isnan(numbers)).any():
            return numbers
        mark = self._mark(f" in row {cells.index[is_missing].tolist()[0]!r}")
        return np.where(is_missing, np.array(mark, dtype=object), numbers)

    def _mark(self, where: str) -> object:
        if self.gap is None:
            raise NbxError(
                f"The model needs a number for {self.name!r}, but it is missing{where}. Fill it in."
            )
        return self.gap.mark

    def array(self, cells: Sequence[object]) -> Any:
        is_marked = self.gap is not None and isinstance(self.gap.mark, str)
        return np.array(cells, dtype=object if is_marked else float)

    def numbers(self, cells: "pd.Series[Any]") -> Floats:
        return _as_numbers(cells, self.gap)

    def number(self, cell: object) -> float:
        """Read a cell's number. A range's name stands for no one number."""
        is_name = isinstance(cell, str) and cell in self.bins
        return super().number(cell) if is_name else self._number(cell)

    def _number(self, cell: object) -> float:
        if (isinstance(cell, str) and cell == MISSING) or (self.gap and self.gap.is_in(cell)):
            return math.nan
        if self.gap and isinstance(cell, float) and math.isinf(cell):
            return cell  # a booster takes it for a large number
        return read_cell(self.notation, cell, self.name)

    def pieces(self, cell: object) -> Sequence[str]:
        if isinstance(cell, str) and cell in self.bins:
            return super().pieces(cell)
        number = self._number(cell)
        return super().pieces(math.copysign(_MOST, number) if math.isinf(number) else number)

    def key(self, piece: str) -> str:
        return piece

    def places(self, cells: "pd.Series[Any]") -> Ints:
        """Return each cell's position in `values`, or -1."""
        numbers = self.numbers(cells)
        missing = len(self.bins) if self.gap else -1
        return np.where(np.isnan(numbers), missing, np.searchsorted(self.edges, numbers))


def _as_numbers(cells: "pd.Series[Any]", gap: MissingValue | None) -> Floats:
    if gap and isinstance(gap.mark, Real) and not math.isnan(gap.mark):
        cells = cells.mask(cells == gap.mark)
    if cells.dtype == np.float64:  # pandas is slow to find that there is nothing to convert
        return cells.to_numpy()
    return pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)


@dataclass(frozen=True, eq=False)
class ExactCategoryColumn(Column):
    """Letter case and spaces matter here, because they do to the model."""

    name: str
    known: Sequence[Any]
    is_closed: bool  # the model refuses any other value
    fill: object
    gap: MissingValue | None = None  # its mark is the last of `known`
    truncates: bool = False  # as CategoricalNB does, to a whole number
    dtype: Any = object  # of dates, which a pipeline only recognises in their own type
    kind: ClassVar[Kind] = "category"

    @cached_property
    def values(self) -> list[str]:
        names = [
            MISSING if _is_missing(value) else cell_text(value) or "(empty)" for value in self.known
        ]
        if self.gap:
            names[-1] = MISSING
        uses = Counter(names)
        return [
            n if uses[n] == 1 else repr(value) for n, value in zip(names, self.known, strict=True)
        ]

    @cached_property
    def _places(self) -> Mapping[Hashable, int]:
        """The position of each value, and also of its name, as a form has only text."""
        places: dict[Hashable, int] = {name: place for place, name in enumerate(self.values)}
        places |= {_key(value): place for place, value in enumerate(self.known)}
        missing = len(self.known) - 1 if self.gap else places.get(_NAN, places.get(None))
        if missing is None:
            return places
        return dict.fromkeys([_NAN, None, "", MISSING], missing) | places

    @cached_property
    def _synonyms(self) -> Synonyms:
        return Synonyms([*self.known[:-1], None] if self.gap else self.known)

    def _place(self, cell: object) -> int | None:
        if not isinstance(cell, Hashable):
            raise NbxError(f"{self.name!r} takes one value, not {type(cell).__name__}.")
        if self.truncates and isinstance(cell, float | np.floating) and math.isfinite(cell):
            cell = int(cell)
        place = self._places.get(_key(cell))
        # One table has as text what another has as a number, a truth value or a gap.
        return self._synonyms.place(cell) if place is None and cell_text(cell) else place

    def typed(self, cell: object) -> object:
        place = self._place(cell)
        if place is not None:
            return self.known[place]
        if self.is_closed:
            raise self._never_seen(cell)
        return np.nan if isinstance(cell, str) and self.pieces(cell)[0] == MISSING else cell

    def typed_all(self, cells: "pd.Series[Any]") -> Any:
        if not self.is_closed:
            return self._by_distinct(self.typed, cells)
        places = self._by_distinct(self._place, cells)
        if (is_unknown := pd.isna(places)).any():
            row, cell = next(iter(cells[is_unknown].items()))
            raise self._never_seen(cell, f" (in row {row!r})")
        return np.fromiter(self.known, object)[places.astype(np.intp)]

    def _never_seen(self, cell: object, where: str = "") -> NbxError:
        choices = ", ".join(self.values[:20]) + (", …" if len(self.values) > 20 else "")
        return NbxError(
            f"The model has never seen {self.name} = {self.pieces(cell)[0]}{where}, and cannot "
            f"take an unknown value. Choose from: {choices}."
        )

    def array(self, cells: Sequence[object]) -> Any:
        objects = np.fromiter(cells, object, len(cells))
        return objects if self.dtype is object else pd.Series(objects).astype(self.dtype).to_numpy()

    def pieces(self, cell: object) -> Sequence[str]:
        place = self._place(cell)
        return [cell_text(cell) or MISSING if place is None else self.values[place]]

    def locate(self, cell: object) -> tuple[str, Sequence[Span]]:
        piece = self.pieces(cell)[0]
        return piece, [Span(0, len(piece), piece)]

    def places(self, cells: "pd.Series[Any]") -> Ints:
        """Return each cell's position in `values`, or -1."""
        places = self._by_distinct(self._place, cells)
        return np.where(pd.isna(places), -1, places).astype(np.intp)

    @staticmethod
    def _by_distinct(read: Callable[[object], object], cells: "pd.Series[Any]") -> Any:
        # Gaps are read one by one, as a pipeline tells None from NaN.
        codes, distinct = pd.factorize(cells)
        answers = np.fromiter([*map(read, distinct.tolist()), None], object)[codes]
        answers[codes < 0] = np.fromiter(map(read, cells[codes < 0].tolist()), object)
        return answers


def _is_missing(value: Any) -> bool:
    return pd.isna(value) is True


def _key(value: Hashable) -> Hashable:
    return _NAN if value is not None and _is_missing(value) else value
