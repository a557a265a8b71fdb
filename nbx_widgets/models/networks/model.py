"""A network together with its rows: the object that explains its outputs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from scipy import special

from nbx_widgets.data.types import Floats, Label, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.models.settings import Settings
from nbx_widgets.questions import spread as context
from nbx_widgets.questions.explanations.outputs import Explanations, NetworkExplanation, Row

from .data import NetworkData
from .floor import floor, input_magnitudes
from .gradients import integrated_gradients
from .inputs import Inputs
from .links import SOFTMAX
from .network import Network, forward
from .neuron import Neuron, Parts, Run
from .record import Record
from .rescale import rescale


@dataclass(frozen=True, eq=False, repr=False)
class NetworkExplainer:
    """What `explainer` returns for a network."""

    network: Network
    inputs: Inputs
    data: NetworkData
    labels: tuple[Label, ...]  # none if it predicts a number
    target: str
    groups: Mapping[str, list[int]]
    settings: Settings

    nearest_rows = context.nearest_rows

    def _needs_counts(self, *_: object, **__: object) -> NoReturn:
        raise NbxError(
            "That question needs a model that counts its rows, such as the built-in naive Bayes. "
            "For a network, try what_if or nearest_rows."
        )

    duplicates = edit = influence = rows_that_flip = rows_with = _needs_counts
    suspects = top_features = why_not = _needs_counts

    def __repr__(self) -> str:
        return f"<Explainer: network {self.network.shape} on {self.data!r}>"

    @property
    def is_softmax(self) -> bool:
        return self.network.layers[-1].link == SOFTMAX

    def explain(self, query: object, **options: Any) -> NetworkExplanation:
        """Explain one row: a mapping or Series by column, or an array.

        Args:
            method: "reference" (the default), "floor" or "integrated_gradients".
            reference: The row to compare with. By default, the mean of X.
            threshold: Explain the distance of the output from this value.
            steps: Sum over a grid of so many steps, in place of the exact slopes.
            labels: The two labels to compare. By default, the favourite and the contender.
        """
        return self.explain_cells(self.inputs.cells_of(query), self.configured(options))

    def explain_row(self, row_id: RowId, **options: Any) -> NetworkExplanation:
        """Explain a training or test row, with the options of `explain`."""
        return self.explain_position(self.data.position(row_id), self.configured(options))

    def explain_many(self, rows: Any = None, **options: Any) -> Explanations:
        """Explain many rows at once, with the options of `explain`. By default, every known row."""
        settings = self.configured(options)
        if rows is None:
            return self.explain_table(self.data.table, self.data.frame.index, settings)
        frame = self.inputs.frame_of(rows, "rows")
        return self.explain_table(self.inputs.read(frame), frame.index, settings)

    def configured(self, options: dict[str, Any], settings: Settings | None = None) -> Settings:
        link = self.network.layers[-1].link
        return (settings or self.settings).changed(options, self.inputs, link, self.labels)

    def explain_position(self, row: int, settings: Settings | None = None) -> NetworkExplanation:
        data = self.data
        which = Row(row, data.id_of(row), data.actual[row], is_test=row < data.tests)
        return self.explain_cells(data.cells_of(row), settings or self.settings, which)

    def explain_cells(
        self, cells: Mapping[str, object], settings: Settings, row: Row | None = None
    ) -> NetworkExplanation:
        table = self.inputs.read_row(cells)
        return NetworkExplanation(self.explain_table(table, None, settings), cells, table[0], row)

    def what_if(
        self, before: NetworkExplanation, changes: Mapping[str, object]
    ) -> NetworkExplanation:
        """The explanation after changes to some features, comparing the same two labels."""
        for name in changes:
            self.inputs.position(name)
        settings = replace(before.settings, labels=before.labels)
        after = self.explain_cells({**before.cells, **changes}, settings, before.row)
        return replace(after, before=before)

    def explain_table(
        self, table: Floats, ids: "pd.Index[Any] | None", settings: Settings
    ) -> Explanations:
        with np.errstate(all="ignore"):  # an overflow is reported below
            run, pairs, shares = self._run(self.inputs.encode(table), settings)
            baselines, contributions = self._parts(run, settings)
            is_finite = np.isfinite(contributions.sum() + baselines.sum() + run.output.z.sum())
        if not is_finite:
            raise NbxError("A value is so large that the network overflows. Check its units.")
        values = self.inputs.gather(contributions)
        return Explanations(self, settings, ids, run.output.value, baselines, values, pairs, shares)

    def _run(self, inputs: Floats, settings: Settings) -> tuple[Run, Any, Any]:
        """The run, each row's two label codes and its probabilities; the last two for labels."""
        hidden, last = self.network.layers[:-1], self.network.layers[-1]
        activities = forward(hidden, inputs)
        top = activities[-1].value if hidden else inputs
        chosen = settings.labels and [self.labels.index(label) for label in settings.labels]
        pairs = np.broadcast_to(chosen or [1, 0], (len(inputs), 2)) if self.labels else None
        shares = None
        if self.is_softmax and pairs is not None:
            logits = top @ last.weights + last.biases
            shares = special.softmax(logits, axis=1)
            pairs = pairs if chosen else np.argsort(-logits, axis=1, kind="stable")[:, :2]
            neuron = Neuron.difference(last, pairs[:, 0], pairs[:, 1])
            output = neuron.at(top)
        else:
            # Both links of a probability are symmetric, so the other label's is G(-z).
            sign = -1.0 if chosen == [0, 1] else 1.0
            neuron = Neuron.only(last, len(inputs), sign)
            output = neuron.at(top)
            if self.labels:
                shares = last.link.at(np.outer(output.z, [-sign, sign])).value
        return Run(hidden, neuron, inputs, activities, output), pairs, shares

    def _parts(self, run: Run, settings: Settings) -> Parts:
        if settings.method == "floor":
            return floor(run, self._magnitudes, settings.threshold, settings.steps)
        if settings.reference is None:
            raise NbxError(
                f"The method {settings.method!r} compares with a typical row. Pass X, whose mean "
                'is used, or a row as reference=; or use method="floor".'
            )
        method = rescale if settings.method == "reference" else integrated_gradients
        return method(run, settings.reference.inputs, settings.threshold, settings.steps)

    @cached_property
    def _magnitudes(self) -> list[float]:
        return input_magnitudes(self.network.layers[:-1], self.inputs.encode(self.data.training))

    @cached_property
    def record(self) -> Record:
        outputs = self.network.predict(self.inputs.encode(self.data.table))
        return Record.of(outputs, self.data, self.labels)
