"""The saved model's format: plain data and library objects. docs/reference.md describes it.

Each object of ours is a record, a dictionary whose key "nbx" names its kind. The kinds and their
fields are the format. A class may move or be renamed, but other fields take a new version.
"""

from collections.abc import Callable
from dataclasses import is_dataclass, replace
from typing import Any

import pandas as pd

from nbx_widgets.data import columns
from nbx_widgets.data.arrays import probabilities
from nbx_widgets.data.features import Features
from nbx_widgets.data.featurizer import Featurizer
from nbx_widgets.data.schema.dates import DateNotation
from nbx_widgets.data.schema.numbers import Magnitudes, NumberNotation
from nbx_widgets.errors import NbxError
from nbx_widgets.models import additive, scale
from nbx_widgets.models.additive import TermScorer
from nbx_widgets.models.built_in.recipes import StandardPreprocessor
from nbx_widgets.models.embedding.embedder import Embedder
from nbx_widgets.models.embedding.model import VectorScorer
from nbx_widgets.models.embedding.preprocessor import EmbeddingPreprocessor
from nbx_widgets.models.export.frozen import ScaledEstimator
from nbx_widgets.models.fitted import InputSelector
from nbx_widgets.models.networks.model import NetworkScorer
from nbx_widgets.models.networks.modules import ModuleFunction
from nbx_widgets.models.networks.network import Network
from nbx_widgets.models.networks.transformer import TextFunction
from nbx_widgets.models.pipelines.black_box import BlackBox, Codes, EstimatorScorer, TableCodec
from nbx_widgets.models.pipelines.columns import (
    BagColumn,
    ExactCategoryColumn,
    MissingValue,
    NumberColumn,
    VectorisedColumn,
)
from nbx_widgets.models.pipelines.featurizer import InputRange, PipelineFeaturizer, Transformers
from nbx_widgets.models.pipelines.lineage import InputFormat, Standardiser
from nbx_widgets.models.pipelines.steps import Resampler

VERSION = 2
KIND = "nbx"

# By kind: the class and its fields.
_RECORDS: dict[str, tuple[type, str]] = {
    "features": (Features, "names tokens columns values"),
    "number notation": (
        NumberNotation,
        "mark before after group decimals is_fraction is_single magnitudes",
    ),
    "magnitudes": (Magnitudes, "low middle high"),
    "date notation": (
        DateNotation,
        "is_duration day_first zone pattern first_year dots_month_first",
    ),
    # How a built-in model reads rows
    "featurizer": (Featurizer, "columns features slots counts_tokens preprocessor"),
    "standard preprocessor": (
        StandardPreprocessor,
        "slots weights is_tf_idf numbers centres scales",
    ),
    "embedding preprocessor": (EmbeddingPreprocessor, "others texts dropped embedder"),
    "embedder": (Embedder, "source"),
    "text column": (columns.TextColumn, "name tokenizer"),
    "token column": (columns.TokenColumn, "name separator"),
    "matrix column": (columns.MatrixColumn, "name separator tokens"),
    "category column": (columns.CategoryColumn, "name known"),
    "binned column": (columns.BinnedColumn, "name notation edges bins"),
    # How a fitted model reads rows
    "pipeline featurizer": (
        PipelineFeaturizer,
        "columns features slots transformers output_names is_gathered coupled allowed",
    ),
    "allowed": (InputRange, "above below is_whole"),
    "transformers": (Transformers, "input_format columns steps threshold moves_zero passes_gaps"),
    "input format": (InputFormat, "form names fitted_names is_dense shape"),
    "vectorised column": (VectorisedColumn, "name vectorisers times"),
    "bag column": (BagColumn, "name tokens times"),
    "category": (ExactCategoryColumn, "name known is_closed fill gap truncates dtype"),
    "measurement": (NumberColumn, "name notation edges bins gap fill"),
    "gap": (MissingValue, "mark"),
    "codec": (TableCodec, "container width names dtypes codes words blanks"),
    "codes": (Codes, "known"),
    "ignoring": (InputSelector, "kept"),
    "resampling": (Resampler, "sampler"),
    "standardising": (Standardiser, "scalings categories"),
    # How a model scores them
    "term scorer": (TermScorer, "prior form scale"),
    "vector scorer": (VectorScorer, "preprocessor weights intercepts scale"),
    "weighted": (additive.Weighted, "weights absent_weights"),
    "normal": (additive.Normal, "means variances"),
    "tabled": (additive.Tabled, "table starts"),
    "network scorer": (NetworkScorer, "network scale"),
    "network": (Network, "plain_layers"),
    "module": (ModuleFunction, "module shape takes_integers paddings kind"),
    "transformer": (TextFunction, "module tokenizer length truncates kind"),
    "estimator scorer": (EstimatorScorer, "answers codec factor offset"),
    "scaled estimator": (ScaledEstimator, "fitted factor offset"),
    "answers": (BlackBox, "model name method labels scale names_labels shift"),
    "scale": (scale.Scale, "unit link"),
    "chances": (scale.Chances, "shift"),
}
_LINKS: dict[str, Callable[..., Any]] = {
    "softmax of bits": probabilities,
    "logistic one-vs-rest": scale.logistic_one_vs_rest,
    "clipped one-vs-rest": scale.clipped_one_vs_rest,
}
_KINDS: dict[object, str] = {build: kind for kind, (build, _) in _RECORDS.items()}


def to_plain(value: Any) -> Any:
    """Put a record in place of each object of ours."""

    def record(item: Any, walk: Callable[[Any], Any]) -> Any:
        if link := next((kind for kind, function in _LINKS.items() if function is item), None):
            return {KIND: link}
        if (kind := _KINDS.get(type(item))) is None:
            return None
        if isinstance(item, Embedder) and not item.knows_new_texts:
            raise NbxError(
                "With a matrix of vectors, the model cannot read a new text, so it cannot be taken "
                "away. Give embedder= the function that made them."
            )
        item = _without_texts(item) if isinstance(item, TableCodec) else item
        fields = _RECORDS[kind][1].split()
        return {KIND: kind} | {name: walk(getattr(item, name)) for name in fields}

    return converted(value, record)


def from_plain(value: Any) -> Any:
    def built(item: Any, walk: Callable[[Any], Any]) -> Any:
        # A vocabulary may have the word "nbx" too, but it maps words to numbers.
        if not (isinstance(item, dict) and isinstance(kind := item.get(KIND), str)):
            return None
        if kind in _LINKS:
            return _LINKS[kind]
        build, names = _RECORDS[kind]  # a field that was added later has its default
        fields = {name: walk(item[name]) for name in names.split() if name in item}
        return build(**fields) if is_dataclass(build) else build(*fields.values())

    return converted(value, built)


def converted(root: Any, convert: Callable[[Any, Callable[[Any], Any]], Any]) -> Any:
    """Copy nested containers, replacing each item for which `convert` gives another.

    What is shared stays shared.
    """
    done: dict[int, tuple[Any, Any]] = {}  # it keeps each item alive, or its id would be reused

    def walk(item: Any) -> Any:
        if item is None or isinstance(item, str | int | float):
            return item
        if id(item) not in done:
            if (other := convert(item, walk)) is None:
                other = item
                if type(item) is dict:
                    other = {key: walk(inner) for key, inner in item.items()}
                elif type(item) in (list, tuple):
                    other = type(item)(map(walk, item))
            done[id(item)] = item, other
        return done[id(item)][1]

    return walk(root)


def _without_texts(codec: TableCodec) -> TableCodec:
    """Blank the codes of each column of texts, which hold the training rows' texts."""
    blank = {place: Codes(pd.Series([""])) for place in codec.words}
    return replace(codec, codes={**codec.codes, **blank})
