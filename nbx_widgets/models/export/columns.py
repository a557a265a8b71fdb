"""The built-in featurizer, rebuilt from scikit-learn's steps.

A pickle of these steps may name no function of ours. So what is done to a cell is a chain of
pandas methods, each held by `operator.methodcaller`.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from operator import methodcaller
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.io.parsers.readers import STR_NA_VALUES  # type: ignore[attr-defined]
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from nbx_widgets.data.columns import (
    BinnedColumn,
    CategoryColumn,
    Column,
    MatrixColumn,
    TextColumn,
    TokenColumn,
)
from nbx_widgets.data.featurizer import Featurizer
from nbx_widgets.data.schema.cells import MISSING, cell_text, fold
from nbx_widgets.data.schema.dates import DateNotation
from nbx_widgets.data.types import Ints
from nbx_widgets.data.words import portable_word_pattern
from nbx_widgets.models.built_in.recipes import StandardPreprocessor, every_slot, tf_idf

Function = Callable[[Any], Any]
_BREAK = "\x1f"  # between two tokens
_TOKEN = rf"\S(?:[^{_BREAK}]*\S)?"  # to `re`, the break is white space
# A set as text, or a list that pandas wrote to a file: ['a', 'b'] or [1, 2].
_ITEM = r"""(?:'([^']*)'|"([^"]*)"|(-?\d++(?:\.\d++)?))[,\s]*"""
_WRITTEN_LIST = rf"^(?:[\[{{]|\((?=.*,[ )]))\s*((?:{_ITEM})*+)[\])}}]\s*$"
_WAS_LIST = "\x1e"  # ends such a cell once its brackets are gone; it is white space too


def as_steps(*functions: Function) -> list[Any]:
    return [FunctionTransformer(function) for function in functions]


def reading_steps(
    featurizer: Featurizer, sample: pd.DataFrame, *, is_dense: bool
) -> tuple[list[Any], Ints]:
    """Return fitted steps from typed columns to the model's inputs, and the order of those inputs.

    TF-IDF needs all tokens side by side, so they come first. The steps learn nothing from `sample`.
    """
    preprocessor = featurizer.preprocessor or every_slot(featurizer.features)
    assert isinstance(preprocessor, StandardPreprocessor)
    is_tf_idf = preprocessor.is_tf_idf
    parts: list[tuple[Pipeline, Any]] = list(
        _slot_parts(featurizer, preprocessor.slots[~is_tf_idf])
    )
    parts += _number_parts(featurizer, preprocessor)
    if is_tf_idf.any():
        counts = _side_by_side(list(_slot_parts(featurizer, preprocessor.slots[is_tf_idf])))
        words = make_pipeline(counts, tf_idf(preprocessor.weights[is_tf_idf]))
        parts.insert(0, (words, list(dict.fromkeys(name for *_, name in counts.transformers))))

    table = _side_by_side(parts, is_dense=is_dense)
    table.fit(sample[[name for name in featurizer.columns if featurizer.slots[name]]])
    if is_tf_idf.any():  # fitting has replaced the frequencies with the sample's
        table.transformers_[0][1][-1].idf_ = preprocessor.weights[is_tf_idf]
    numbers = len(is_tf_idf) + np.arange(len(preprocessor.numbers))
    order = np.concatenate([np.flatnonzero(is_tf_idf), np.flatnonzero(~is_tf_idf), numbers])
    return [*as_steps(pd.DataFrame, *_naming(list(featurizer.columns))), table], order


def _naming(names: Sequence[str]) -> Iterator[Function]:
    """Name the columns of a list of texts, or of an array, by their places."""
    if not any(map(str.isdecimal, names)):
        # One column too many repeats a name, which is refused. It could have been the label.
        yield methodcaller("rename", columns=dict(enumerate([*names, names[0]])))
    yield methodcaller("rename", columns=str)


def _side_by_side(parts: Sequence[tuple[Pipeline, Any]], *, is_dense: bool = False) -> Any:
    named = []
    for place, (steps, columns) in enumerate(parts):
        title = re.sub("_+", "_", columns) if isinstance(columns, str) else "tf-idf"
        named.append((f"{place} {title}", steps, columns))
    return ColumnTransformer(named, sparse_threshold=0 if is_dense else 1)


def _slot_parts(featurizer: Featurizer, slots: Ints) -> Iterator[tuple[Pipeline, str]]:
    """Yield steps and their column for each run of slots that come from one column."""
    found = {
        slot: (name, key) for name, keys in featurizer.slots.items() for key, slot in keys.items()
    }
    for name, run in groupby(slots.tolist(), lambda slot: found[slot][0]):
        column, run_slots = featurizer.columns[name], list(run)
        keys = [found[slot][1] for slot in run_slots]
        steps = _counting(column, keys, is_binary=not featurizer.counts_tokens)
        if (weight := _weight_of(featurizer, run_slots[0])) != 1:
            steps += as_steps(methodcaller("multiply", weight))
        yield make_pipeline(*steps), name


def _weight_of(featurizer: Featurizer, slot: int) -> float:
    """Return the one factor of a column's one-hot inputs."""
    preprocessor = featurizer.preprocessor
    if not isinstance(preprocessor, StandardPreprocessor):
        return 1
    place = preprocessor.slots.searchsorted(slot)
    return 1 if preprocessor.is_tf_idf[place] else float(preprocessor.weights[place])


def _counting(column: Column, keys: list[str], *, is_binary: bool) -> list[Any]:
    """Return steps that give how often a cell holds each key."""
    vectoriser = partial(CountVectorizer, vocabulary=keys, binary=is_binary, dtype=np.float64)
    if isinstance(column, TextColumn):
        refuse_lists = methodcaller("astype", "category")  # their items would be split again
        text = as_steps(refuse_lists, *_as_text(), _normalise("NFKC"))
        return [*text, vectoriser(token_pattern=portable_word_pattern())]
    if isinstance(column, TokenColumn):
        return _token_steps(column, keys, vectoriser)
    if isinstance(column, BinnedColumn):
        functions = _bin_keys(column)
    else:
        assert isinstance(column, CategoryColumn)
        functions = _category_keys(column)
    one_hot = OneHotEncoder(categories=[keys], handle_unknown="ignore")
    return [*as_steps(*functions, methodcaller("to_frame")), one_hot]


def _number_parts(
    featurizer: Featurizer, preprocessor: StandardPreprocessor
) -> Iterator[tuple[Pipeline, str]]:
    for place, column in enumerate(featurizer.preprocessed_columns):
        assert isinstance(column, BinnedColumn)
        functions = _as_number(column)
        if preprocessor.centres is not None and preprocessor.scales is not None:
            functions += [
                methodcaller("sub", float(preprocessor.centres[place])),
                methodcaller("mul", float(preprocessor.scales[place])),
                methodcaller("fillna", 0.0),
            ]
        yield make_pipeline(*as_steps(*functions, methodcaller("to_frame"))), column.name


def _each(function: Function) -> Function:
    return methodcaller("map", function, na_action="ignore")


def _normalise(form: Literal["NFC", "NFKC"]) -> Function:
    return _each(partial(unicodedata.normalize, form))


def _substitute(pattern: str, replacement: str) -> Function:
    return _each(partial(re.compile(pattern).sub, replacement))


def _replace(aliases: Mapping[str, str], *, regex: bool = False) -> list[Function]:
    return [methodcaller("replace", aliases, regex=regex)] if aliases else []


def _as_text(missing: str = "") -> list[Function]:
    # Objects first, so that a date or a category is written as it would be by itself.
    return [
        methodcaller("astype", object),
        methodcaller("astype", "string[python]"),
        methodcaller("fillna", missing),
    ]


def _fold() -> list[Function]:
    return [_normalise("NFC"), _each(str.strip), _each(str.casefold)]


def _token_steps(column: TokenColumn, keys: list[str], vectoriser: Callable[..., Any]) -> list[Any]:
    """Return steps that count the tokens of a list, or of a text with separators."""
    # A matrix may have tokens that differ only in case. They get numbers, which folding keeps.
    clashing = column.clashing if isinstance(column, MatrixColumn) else ()
    numbers = {key: f"\0{at}" for at, key in enumerate(keys) if fold(key) in clashing}
    whole = {
        f"(?<![^{_BREAK}]) *{re.escape(key)} *(?![^{_BREAK}])": numbers[key] for key in numbers
    }
    steps = as_steps(
        methodcaller("astype", object),
        # This ends each token of a text with a space, and leaves lists and numbers as they are.
        methodcaller("replace", f"{re.escape(column.separator)}|$", f" {_BREAK}", regex=True),
        _each(np.ravel),
        _each(partial(map, str)),
        _each(_BREAK.join),
        *_as_text(),
        _substitute(_WRITTEN_LIST, rf"\1{_WAS_LIST}"),
        _substitute(f"{_ITEM}(?=.*{_WAS_LIST}$)", rf"\1\2\3{_BREAK}"),
        _substitute(rf"(?<=\d)\.0(?={_BREAK}|$)", ""),  # a gap makes floats of whole numbers
        *_replace(whole, regex=True),
        *_fold(),
    )
    vocabulary = [numbers.get(key, key) for key in keys]
    return [*steps, vectoriser(vocabulary=vocabulary, token_pattern=_TOKEN, lowercase=False)]


def _category_keys(column: CategoryColumn) -> list[Function]:
    """Return functions that do what `CategoryColumn.pieces` and `category_key` do."""
    # A typed table has 1 where the file had "01", and a gap where it had "NA".
    spellings = {*STR_NA_VALUES, "?", "\\N"}
    with_points = pd.Series(column.known, dtype=str).str.replace(",", ".")
    for number in pd.to_numeric(with_points, errors="coerce").dropna().tolist():
        spellings |= {str(float(number)), cell_text(float(number))}
    aliases = {text: column.pieces(text)[0] for text in sorted(spellings)}
    return [
        *_as_text(missing=column.pieces(np.nan)[0]),
        _each(str.strip),
        *_replace({text: piece for text, piece in aliases.items() if text != piece}),
        _normalise("NFKC"),
        _substitute(r"\s+", " "),
        _each(str.strip),
        _substitute(r"(?<=.)\.$", ""),
        *_fold(),
        _substitute(r"^(-?(?:0|[1-9][0-9]*))\.0$", r"\1"),
    ]


def _bin_keys(column: BinnedColumn) -> list[Function]:
    edges = [-np.inf, *column.edges, np.inf]
    keys = list(map(column.key, column.bins)) or ["any value"]
    cut = partial(pd.cut, bins=edges, labels=keys)
    return [*_as_number(column), cut, *_as_text(missing=MISSING)]


def _as_number(column: BinnedColumn) -> list[Function]:
    """Return functions that give floats. A date or a duration is in seconds."""
    notation, in_seconds = column.notation, methodcaller("div", np.timedelta64(1, "s"))
    if not isinstance(notation, DateNotation):
        rounding = [methodcaller("astype", np.float32)] if notation.is_single else []
        return [*rounding, methodcaller("astype", float)]
    if notation.is_duration:
        return [*_as_text(), pd.to_timedelta, in_seconds]
    # Any other way to write a date is refused, as its day could be taken for its month.
    as_dates = partial(pd.to_datetime, format="ISO8601")
    functions: list[Function] = [as_dates]
    if notation.zone:  # cell by cell, as offsets may differ; a date without one is refused
        in_zone = methodcaller("tz_convert", notation.zone)
        functions = [methodcaller("astype", object), _each(pd.Timestamp), _each(in_zone)]
    return [
        *functions,
        _each(methodcaller("tz_localize", None)),
        as_dates,
        methodcaller("astype", "datetime64[us]"),
        methodcaller("sub", np.datetime64(0, "us")),
        in_seconds,
    ]
