"""The policy on how much work a click may start without being asked."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from nbx_widgets.models.model import Model

_MOST_COUNTS = 150_000_000  # entries x labels, for a model that only counts
_MOST_WORK = 2_200_000  # for one that is fitted; set by timing linear models, trees and networks


def is_small_job(model: Model) -> bool:
    """Guess from its size whether a model and its folds can be trained in about a second."""
    inputs, outputs = model.inputs, max(len(model.labels), 1)
    if model.capabilities.has_counts:
        return bool(inputs.nnz * outputs <= _MOST_COUNTS)
    # A forest or a network is slower than a linear model, and has more parameters for each input.
    bytes_an_input = model.nbytes / max(inputs.shape[1], 1)
    work = inputs.nnz * math.sqrt(outputs * bytes_an_input)
    # A black box or a library's booster hides its parameters, but says how many rows it affords.
    is_few = len(model.data) <= model.capabilities.affordable_rows
    return bool(work <= _MOST_WORK) and (is_few or bool(model.data.featurizer.embedded_columns))


_WORKER = ThreadPoolExecutor(1, "nbx_widgets")  # its thread starts with the first job
_HEAD_START = 0.05  # seconds


def in_thread(work: Callable[[], Any]) -> Future[Any]:
    """Start work once the key that asked for it is answered, as they would slow each other."""
    _WORKER.submit(time.sleep, _HEAD_START)
    return _WORKER.submit(work)


@dataclass(frozen=True)
class Pace:
    # Asked of the unedited model. If not, it falls behind the edits until Retrain is pressed.
    retrains_at_once: Callable[[Model], bool] = is_small_job
    # Runs the training while rows are being labelled, which no key may wait for.
    in_background: Callable[[Callable[[], Any]], Future[Any]] = in_thread
    search_seconds: float = 0.5  # to search for what would change a prediction
    longer_search_seconds: float = 20.0  # after "Search longer"
