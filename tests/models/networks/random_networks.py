"""Seeded networks that hold the awkward cases: dead neurons, zeros, saturated links."""

import numpy as np
from hypothesis import strategies as st

HIDDEN = ["linear", "relu", "leaky_relu", "sigmoid", "tanh"]
OUTPUTS = [*HIDDEN, "probit", "softmax"]


@st.composite
def cases(draw, outputs=OUTPUTS, scales=(0.5, 1.0, 30.0)):
    """Layers and rows. Whole numbers make exact zeros and ties; a large scale saturates."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    links = [*draw(st.lists(st.sampled_from(HIDDEN), max_size=3)), draw(st.sampled_from(outputs))]
    widths = [*rng.integers(1, 6, len(links)), 3 if links[-1] == "softmax" else 1]
    is_whole, scale = draw(st.booleans()), draw(st.sampled_from(scales))

    def numbers(*shape):
        values = rng.normal(size=shape) * (rng.random(shape) > 0.2)
        return values.round() if is_whole else values

    layers = []
    for link, inputs, width in zip(links, widths, widths[1:], strict=False):
        size = scale if link in ("sigmoid", "tanh", "probit") else 1.0
        layers.append((size * numbers(inputs, width), size * numbers(width), link))
    return layers, np.vstack([np.zeros(widths[0]), numbers(5, widths[0])])
