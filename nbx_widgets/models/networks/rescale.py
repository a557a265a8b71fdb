"""The `reference` method: each neuron is rooted at its value for a reference row.

This is the Rescale rule of DeepLIFT (Shrikumar, Greenside and Kundaje, 2017).
"""

from collections.abc import Sequence

import numpy as np

from nbx_widgets.data.types import Floats
from nbx_widgets.models.networks.links import Activity
from nbx_widgets.models.networks.network import Layer, forward
from nbx_widgets.models.networks.neuron import Parts, Run


def rescale(run: Run, reference: Floats, threshold: float | None, steps: int | None) -> Parts:
    roots = forward(run.hidden, reference[None])
    multipliers = run.neuron.weights
    if run.hidden:
        slopes = secants(run.hidden, run.activities, roots, steps)
        multipliers = backward(run.hidden, multipliers, slopes) @ run.hidden[0].weights.T
    root = run.neuron.at(roots[-1].value if roots else reference)
    return through_link(run, multipliers * (run.inputs - reference), root, threshold, steps)


def secants(
    hidden: Sequence[Layer],
    ends: Sequence[Activity],
    roots: Sequence[Activity],
    steps: int | None = None,
) -> list[Floats]:
    return [
        layer.link.secant(end, root, steps)
        for layer, end, root in zip(hidden, ends, roots, strict=True)
    ]


def backward(hidden: Sequence[Layer], multipliers: Floats, slopes: Sequence[Floats]) -> Floats:
    """The chain rule, from the last hidden layer's values to the first one's sums."""
    for depth in range(len(hidden) - 1, 0, -1):
        multipliers = (multipliers * slopes[depth]) @ hidden[depth].weights.T
    return multipliers * slopes[0]


def through_link(
    run: Run, to_z: Floats, root: Activity, threshold: float | None, steps: int | None
) -> Parts:
    """Contributions to the output neuron's sum, as contributions to its value."""
    link = run.neuron.link
    if threshold is None:
        return Parts(root.value, to_z * link.secant(run.output, root, steps)[:, None])
    at_threshold = link.at(np.array([link.inverse(threshold)]))
    slopes = link.secant(run.output, at_threshold, steps)
    return Parts((root.z - at_threshold.z) * slopes, to_z * slopes[:, None])
