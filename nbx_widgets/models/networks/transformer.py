"""A text-classification pipeline of Hugging Face's transformers, explained by word.

Each token's vector moves from that of padding to its own. Special tokens stay, so they are part of
the baseline. A word's part is the sum of its tokens'.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.types import Floats, Label, Sparse
from nbx_widgets.errors import NbxError, counted, listed
from nbx_widgets.models.model import Capabilities, Reference, Settings
from nbx_widgets.models.networks.integrated import IntegratedModel, scores_from
from nbx_widgets.models.networks.modules import several_sigmoids
from nbx_widgets.models.networks.quadrature import Integral
from nbx_widgets.models.pipelines.black_box import Codes, TableCodec
from nbx_widgets.models.pipelines.columns import spans_of
from nbx_widgets.models.pipelines.dataset import encoded, featurizer_of, pipeline_of
from nbx_widgets.models.pipelines.lineage import InputSpec, Lineage
from nbx_widgets.progress import progress

if TYPE_CHECKING:
    from nbx_widgets.models.networks.autograd import OutputKind, TensorPath

_TOKENS_AT_ONCE = 1024
_USUAL_WINDOW = 512
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese go by character
# Accents and vowel signs belong to their word, though `re` takes them for no letters.
_MARKS = "".join(c for c in map(chr, range(0x300, 0x2000)) if unicodedata.category(c)[0] == "M")
_LETTERS = rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])+"
_WORD = rf"[{_UNSPACED}]|{_LETTERS}(?:['’]{_LETTERS})*"


class Window(NamedTuple):
    """As much of a text as the model reads at once."""

    inputs: dict[str, list[int]]  # as the model takes them
    ends: list[int]  # where each token ends in the text; 0 for a special one
    weight: float  # its share of the text's tokens


@dataclass(frozen=True, eq=False)
class TextFunction:
    """A copy of a pipeline's model and tokeniser, as a function from texts to scores."""

    module: Any
    tokenizer: Any
    length: int  # of a window, in tokens
    truncates: bool  # the user told the pipeline to read only the first window
    kind: "OutputKind"

    @classmethod
    def of(cls, pipeline: Any) -> "TextFunction":
        from nbx_widgets.models.networks.autograd import frozen_copy

        tokenizer, told = deepcopy(pipeline.tokenizer), pipeline._preprocess_params
        if not tokenizer.is_fast:
            raise NbxError(
                "The pipeline's tokeniser cannot say where a token stands in the text. Load it "
                "with use_fast=True, or wrap the pipeline in a function to have it sampled."
            )
        module = frozen_copy(pipeline.model)
        config = module.config
        if config.problem_type == "multi_label_classification" and config.num_labels > 1:
            raise several_sigmoids(config.num_labels)
        if getattr(config, "pad_token_id", None) is None:
            config.pad_token_id = -1  # or GPT-2 refuses a batch, though none here is padded
        length, positions = (
            tokenizer.model_max_length,
            getattr(config, "max_position_embeddings", 0),
        )
        if length > positions:  # RoBERTa keeps two positions to itself
            length = positions - 2 if positions > 0 else min(length, _USUAL_WINDOW)
        truncates = told.get("truncation", "max_length" in told) not in (False, "do_not_truncate")
        length = (told.get("max_length") or length) if truncates else length
        return cls(
            module, tokenizer, length, truncates, "logits" if config.num_labels > 1 else "number"
        )

    def all_windows(self, text: str) -> list[Window]:
        found = self.tokenizer(
            text,
            truncation=True,
            max_length=self.length,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        names = [name for name in self.tokenizer.model_input_names if name in found]
        total = sum(map(len, found["input_ids"]))
        if not total:  # with no special tokens, an empty text gives the model nothing to read
            return self.all_windows(self.tokenizer.eos_token or ".")
        return [
            Window(
                {name: found[name][at] for name in names},
                [end for _, end in offsets],
                len(offsets) / total,
            )
            for at, offsets in enumerate(found["offset_mapping"])
        ]

    def windows(self, text: str) -> list[Window]:
        every = self.all_windows(text)
        return [every[0]._replace(weight=1.0)] if self.truncates else every

    def _logits(self, windows: Sequence[Window]) -> Any:
        """Run windows of one length."""
        from nbx_widgets.models.networks.autograd import tensor_for

        inputs = {
            name: tensor_for(self.module, [each.inputs[name] for each in windows], is_whole=True)
            for name in windows[0].inputs
        }
        return self.module(**inputs).logits

    def _batch(self, window: Window) -> int:
        return max(_TOKENS_AT_ONCE // len(window.ends), 1)

    def __call__(self, texts: Sequence[object]) -> Floats:
        """Score texts. The logits of a long one are the mean of its windows'."""
        from nbx_widgets.models.networks.autograd import as_floats, by_label

        by_length = defaultdict(list)  # so that nothing is padded
        for row, text in enumerate(texts):
            for window in self.windows(cell_text(text)):
                by_length[len(window.ends)].append((row, window))
        width = 2 if self.kind == "logit" else self.module.config.num_labels
        columns = np.zeros((len(texts), width))
        steps = ((alike, self._batch(alike[0][1])) for alike in by_length.values())
        batches = [
            alike[at : at + step] for alike, step in steps for at in range(0, len(alike), step)
        ]
        with progress("Reading texts") as report:
            for done, batch in enumerate(batches):
                report(done / len(batches))
                rows, windows = zip(*batch, strict=True)
                weights = np.array([[window.weight] for window in windows])
                found = as_floats(by_label(self._logits(windows), self.kind))
                np.add.at(columns, list(rows), weights * found)
        return scores_from(columns, self.kind)

    def path(self, window: Window, mix: Floats) -> "TensorPath":
        from nbx_widgets.models.networks.autograd import TensorPath

        forward = partial(self._logits_between, window)
        return TensorPath(
            self.module, forward, len(window.ends), self._batch(window), self.kind, mix
        )

    def _logits_between(self, window: Window, places: Any) -> Any:
        from nbx_widgets.models.networks import autograd

        padding = self.tokenizer.pad_token_id
        padding = autograd.NO_PADDING if padding is None else padding
        starts = np.where(window.ends, padding, window.inputs["input_ids"])
        start_ids = autograd.tensor_for(self.module, starts, is_whole=True)

        def move(table: Any, _: object, vectors: Any) -> Any:
            return autograd.moved_vectors(table, vectors, start_ids, places)

        # An encoder and a decoder may share their weights. The encoder reads the text.
        reader = self.module.base_model
        reader = reader.get_encoder() if self.module.config.is_encoder_decoder else reader
        with autograd.hooked([reader.get_input_embeddings()], move):
            return self._logits([window] * len(places))

    def notes_on_length(self, texts: Iterable[object]) -> list[str]:
        long = (text for text in map(cell_text, texts) if len(text) > self.length / 4)
        count = sum(len(self.all_windows(text)) > 1 for text in long)
        limit, here = f"{self.length:,} tokens", f"That affects {counted(count, 'row')} here."
        if self.truncates:
            return [f"As it was told to, the pipeline reads only a text's first {limit}. {here}"]
        if not count:
            return []
        return [f"A text of over {limit} is read in pieces, whose scores are averaged. {here}"]


def text_codec(texts: Iterable[object]) -> TableCodec:
    """Make a feature of each word of these texts."""
    words = {word for text in texts for word in _words(text)}
    codes, vectoriser = Codes(pd.Series([""], dtype=object)), _vectoriser(sorted(words) or ["a"])
    return TableCodec("list", 1, None, {0: np.dtype(object)}, {0: codes}, {0: vectoriser})


def _words(text: object) -> list[str]:
    return re.findall(_WORD, cell_text(text).lower())


def _vectoriser(words: list[str]) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer  # slow to import

    return CountVectorizer(token_pattern=_WORD, vocabulary=words).fit([])


def matched_labels(names: Sequence[str], given: Sequence[Label]) -> tuple[Label, ...]:
    """Spell a pipeline's labels as the user does: by name, by its first letters, or by id."""
    folded, keys = [fold(name) for name in names], [fold(cell_text(label)) for label in given]

    def by_name(key: str) -> int | None:
        starting = [at for at, name in enumerate(folded) if len(key) > 2 and name.startswith(key)]
        return folded.index(key) if key in folded else starting[0] if len(starting) == 1 else None

    ids = {str(at): at for at in range(len(names))} | {"false": 0, "true": 1}
    ways: list[tuple[list[int | None], Sequence[Label]]] = [
        (list(map(by_name, keys)), names),
        (list(map(ids.get, keys)), range(len(names))),
    ]
    for places, others in ways:
        if None not in places:
            spelt = dict(zip(places[::-1], given[::-1], strict=True))
            return tuple(spelt.get(at, other) for at, other in enumerate(others))
    pairs = listed(f"{name} = {at}" for at, name in enumerate(names))
    raise NbxError(
        f"y has the labels {listed(map(repr, given))}, but the pipeline's are {pairs}. Give y as "
        "those names or numbers, or put your names in pipeline.model.config.id2label."
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TransformerModel(IntegratedModel):
    """Its first input is the code of the whole text, and the others count its words."""

    function: TextFunction
    _scores: dict[float, Floats] = field(default_factory=dict)  # by code, as a text takes long

    option_names: ClassVar[tuple[str, ...]] = ("steps", "labels")

    @cached_property
    def capabilities(self) -> Capabilities:
        return replace(super().capabilities, is_pretrained=True)

    def scores(self, inputs: Sparse) -> Floats:
        codes = inputs[:, [0]].toarray()[:, 0].tolist()
        fresh = {code: at for at, code in enumerate(codes) if code not in self._scores}
        if fresh:
            found = super().scores(inputs[list(fresh.values())])
            self._scores.update(zip(fresh, found, strict=True))
        return np.array([self._scores[code] for code in codes]).reshape(-1, len(self.labels) or 1)

    def with_words_of(self, inputs: Sparse) -> Self:
        known = self.codec.words[0].vocabulary_
        texts = self.codec.table(inputs)
        new = {word for text in texts for word in _words(text)} - known.keys()
        if not new:
            return self
        codec = replace(self.codec, words={0: _vectoriser([*known, *sorted(new)])})
        form, steps = pipeline_of(self.data).transformers.input_format, [codec]
        featurizer = featurizer_of(
            steps, InputSpec(codec.input_count), form, *Lineage.of(steps, 1), None
        )
        data = encoded(self.data, featurizer)
        return replace(self, data=data, codec=codec, held_out_from=self.whole, _latest={})

    def _typical_row(self) -> Reference:
        return self._blank_row()

    def _integral(self, row: Sparse, mix: Floats, settings: Settings) -> Integral:
        text, vectoriser = cell_text(self.codec.text(0, row[0, 0])), self.codec.words[0]
        input_at = np.zeros(len(text) + 1, dtype=np.intp)  # by the end of a character
        for start, end, word in spans_of(vectoriser, text, " "):
            input_at[start + 1 : end + 1] = 1 + vectoriser.vocabulary_.get(word, -1)
        baseline, parts = 0.0, np.zeros(self.codec.input_count)
        for window in self.function.windows(text):
            found = self._along(self.function.path(window, mix), settings)
            baseline += window.weight * found.baseline
            np.add.at(parts, input_at.take(window.ends, mode="clip"), window.weight * found.parts)
        return Integral(baseline, parts)

    def own_answers(self, source: Any, raw: Any) -> Floats:
        """Ask the pipeline's own code, with the copy of its model. It fails on a long text."""
        from nbx_widgets.models.networks.autograd import as_floats, by_label, tensor_for

        function, pipeline = self.function, copy(source)
        pipeline.model, pipeline.tokenizer = function.module, function.tokenizer
        pipeline.call_count = -len(raw)  # it would advise against calling it row by row
        names = function.module.config.id2label
        logits = np.full((len(raw), len(names)), np.nan)
        for row, text in enumerate(map(cell_text, raw)):
            if text and len(function.windows(text)) == 1:
                answers = pipeline(text, top_k=None, function_to_apply="none")
                by_name = {answer["label"]: answer["score"] for answer in answers}
                logits[row] = [by_name[names[at]] for at in range(len(names))]
        columns = by_label(tensor_for(function.module, logits), function.kind)
        scores = scores_from(as_floats(columns), function.kind)
        return self.scale.link(scores) if self.scale.link else scores
