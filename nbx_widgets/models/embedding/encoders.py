"""Sentence encoders: each gives a text's vector, and splits that vector among the text's words."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nbx_widgets.data.columns import Column
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.errors import NbxError, in_brief, quoted
from nbx_widgets.models.coalitions import draw

Vectors: TypeAlias = NDArray[np.float32]

_WINDOW = 256  # tokens, unless the encoder names another number
_TOKENS_AT_ONCE = 512  # larger batches leave the processor's cache, and are slower
ONNX_FILES = "onnx/model.onnx", "model.onnx"


class WordVectors(NamedTuple):
    """Each distinct word's share of a text's vector. What is left belongs to no one word."""

    words: Sequence[str]
    vectors: Vectors
    draws: Vectors | None = None  # if they are estimates: the independent ones that they average


class Encoder(Protocol):
    def vectors(self, texts: Sequence[str]) -> Vectors:
        """Return a vector of length 1 for each text."""

    def by_word(self, texts: Sequence[str], column: Column) -> Sequence[WordVectors]: ...


def unit_length(vectors: Any) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), dtype=np.float32)


class _Window(NamedTuple):
    """As much of a text as the encoder reads at once."""

    text: int
    ends: Ints  # where each token ends in the text; 0 for the marks at a window's ends
    states: Vectors


class OnnxEncoder:
    """A transformer whose vector is the sum of its tokens' last states, scaled to length 1."""

    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read on import
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        model = next((folder / name for name in ONNX_FILES if (folder / name).is_file()), None)
        if model is None or not (folder / "tokenizer.json").is_file():
            raise ValueError("it needs tokenizer.json and onnx/model.onnx")
        _check_mean_pooling(folder)
        self.files = model, folder / "tokenizer.json"
        self.window: int = _settings(folder / "sentence_bert_config.json").get(
            "max_seq_length"
        ) or min(_settings(folder / "config.json").get("max_position_embeddings", _WINDOW), _WINDOW)
        self._tokenizer = Tokenizer.from_file(str(self.files[1]))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self.window)  # the rest comes as further windows

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        threads = os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = int(threads) if threads.isdecimal() else 0
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(model), options, ["CPUExecutionProvider"])
        self._input_names = [each.name for each in self._session.get_inputs()]
        self._output_name = self._session.get_outputs()[0].name
        self._latest: tuple[Sequence[str], list[_Window]] = (), []
        if self._read(["a"])[0].states.ndim != 2:
            raise ValueError("its first output must be a vector for each token")

    def vectors(self, texts: Sequence[str]) -> Vectors:
        windows = self._read(texts)
        sums = np.zeros((len(texts), windows[0].states.shape[1]))
        for window in windows:
            sums[window.text] += window.states.sum(axis=0)
        return unit_length(sums)

    def by_word(self, texts: Sequence[str], column: Column) -> list[WordVectors]:
        by_text: list[list[_Window]] = [[] for _ in texts]
        for window in self._read(texts):
            by_text[window.text].append(window)
        return [_gathered(*pair, column) for pair in zip(texts, by_text, strict=True)]

    def _read(self, texts: Sequence[str]) -> list[_Window]:
        # A query is asked for its vector and then for its words, which should take one pass.
        latest_texts, windows = self._latest
        if texts != latest_texts:
            windows = list(self._run(texts))
            if len(texts) == 1:
                self._latest = list(texts), windows
        return windows

    def _run(self, texts: Sequence[str]) -> Iterator[_Window]:
        # Half of a surrogate pair, as a cut emoji leaves, would stop the tokenizer.
        encodings = (self._tokenizer.encode(t.encode(errors="replace").decode()) for t in texts)
        waiting = [
            (at, window)
            for at, first in enumerate(encodings)
            for window in (first, *first.overflowing)
        ]
        waiting.sort(key=lambda pair: len(pair[1]))  # so that a batch needs little padding
        while waiting:
            longest = max(len(waiting[-1][1]), 1)
            count = max(_TOKENS_AT_ONCE // longest, 1)
            batch, waiting[-count:] = waiting[-count:], []
            ids, mask = np.zeros((2, len(batch), longest), dtype=np.int64)
            for row, (_, window) in enumerate(batch):
                ids[row, : len(window)], mask[row, : len(window)] = window.ids, 1
            given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            feed = {name: given[name] for name in self._input_names}
            (states,) = self._session.run([self._output_name], feed)
            for row, (at, window) in enumerate(batch):
                ends = np.array([end for _, end in window.offsets], dtype=np.intp)
                yield _Window(at, ends, states[row, : len(window)])


def _settings(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _check_mean_pooling(folder: Path) -> None:
    """Refuse an encoder whose vectors would silently differ from those that its makers meant."""
    pooling = _settings(folder / "1_Pooling/config.json")
    is_mean = pooling.get("pooling_mode_mean_tokens", pooling.get("pooling_mode", "mean") == "mean")
    if not is_mean or any("Dense" in step["type"] for step in _settings(folder / "modules.json")):
        raise ValueError("its vector is not the mean of its tokens' states")


def _gathered(text: str, windows: Sequence[_Window], column: Column) -> WordVectors:
    """Add up the states of each word's tokens."""
    states = np.concatenate([window.states for window in windows])
    last_letters = np.concatenate([window.ends for window in windows]) - 1
    spans = column.locate(text)[1]
    words = {word: at for at, word in enumerate(dict.fromkeys(span.piece for span in spans))}
    owners = np.full(len(text) + 1, len(words))  # by letter; the one more is for the marks
    for span in reversed(spans):
        owners[span.start : span.end] = words[span.piece]
    sums = np.zeros((len(words) + 1, states.shape[1]), dtype=np.float32)
    np.add.at(sums, owners[last_letters], states)
    return WordVectors(list(words), sums[:-1] / (np.linalg.norm(sums.sum(axis=0)) or 1))


@dataclass(frozen=True, eq=False)
class FunctionEncoder:
    """A user's function of texts. Its words get sampled Shapley values of the vector."""

    function: Callable[[list[str]], Any]
    budget: int  # texts that are sent to it, for one text's words

    def vectors(self, texts: Sequence[str]) -> Vectors:
        try:
            vectors = np.array(self.function(list(texts)), dtype=np.float32)
        except Exception as error:  # it is the user's code
            raise NbxError(f"The embedder failed: {in_brief(error)}") from error
        return checked_vectors(vectors, len(texts))

    def by_word(self, texts: Sequence[str], column: Column) -> list[WordVectors]:
        return [self._sampled(text, column) for text in texts]

    def _sampled(self, text: str, column: Column) -> WordVectors:
        words, (whole,) = list(dict.fromkeys(column.pieces(text))), self.vectors([text])
        if not words:
            return WordVectors(words, np.empty((0, len(whole)), dtype=np.float32))

        def game(coalitions: Bools, _backgrounds: Ints) -> Floats:
            every = np.array(words, dtype=object)
            parts = [column.toggled(text, set(every[~is_in]), ()) for is_in in coalitions]
            return self.vectors(list(map(cell_text, parts))).astype(float)

        # Without words a text has the vector 0, as an empty cell has.
        start = np.zeros((1, len(whole)))
        draws = draw(game, len(words), start, whole.astype(float), self.budget - 2)
        return WordVectors(words, draws.mean(axis=0).astype(np.float32), draws.astype(np.float32))


def checked_vectors(vectors: Vectors, count: int) -> Vectors:
    if vectors.ndim != 2 or len(vectors) != count or not vectors.size:
        raise NbxError(
            f"The embedder must give one vector for each of {count:,} texts, but what it gives "
            f"has the shape {vectors.shape}."
        )
    if not np.isfinite(vectors).all():
        raise NbxError("The embedder gives a vector with a missing or infinite number. Mend it.")
    return unit_length(vectors)


@dataclass(frozen=True, eq=False)
class TableEncoder:
    """A user's vectors for some texts. They cannot be split by word."""

    by_text: Mapping[str, Vectors]

    def vectors(self, texts: Sequence[str]) -> Vectors:
        if unknown := [text for text in texts if text not in self.by_text]:
            raise NbxError(
                f"Your vectors have none for the text {quoted(unknown[0])}. For new or changed "
                "texts, give embedder= the function that made them."
            )
        return np.array([self.by_text[text] for text in texts])

    def by_word(self, texts: Sequence[str], column: Column) -> list[WordVectors]:
        return [WordVectors([], self.vectors([text])[:0]) for text in texts]
