"""The feature-gain graph: what separates two labels."""

import numpy as np

from nbx_widgets.analysis.explanations.labels import Explanation
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import TIE, Label
from nbx_widgets.views import palette
from nbx_widgets.views.chart import Chart, Key, Layer, Line
from nbx_widgets.views.graph import feature_caption
from nbx_widgets.views.look import Look
from nbx_widgets.views.pushes import Pushes
from nbx_widgets.views.units import advantage, ruling, units_of, with_unit
from nbx_widgets.views.wording import counted, label_name, signed


def least_gain(pushes: Pushes, look: Look) -> float:
    default = 0.01 if pushes.axis.unit == "probability" or pushes.axis.is_probability else 0.2
    return default if look.least_gain is None else look.least_gain


def gain_chart(pushes: Pushes, look: Look) -> Chart:
    """The features beyond the cut-off, by gain; when they are many, the strongest either way."""
    explanation, gains, pair = pushes.explanation, pushes.parts, pushes.sides
    assert pair is not None
    least = least_gain(pushes, look)
    beyond = np.flatnonzero(np.abs(gains) > least + TIE)
    shown = np.sort(beyond[largest(np.abs(gains[beyond]), look.gain_lines)])
    shown = shown[largest(gains[shown])]
    codes, names = list(map(explanation.code, pair)), explanation.features.names
    if isinstance(explanation, Explanation):
        terms, sums = explanation.evidence.terms(shown)[:, codes].T, [gain_sum(explanation, *pair)]
        axis = f"Evidence in {pushes.axis.unit}: the gap between two bars is the gain"
    else:  # a network has no term for each label, so the gain goes to the one that it favours
        terms, sums = np.maximum([gains[shown], -gains[shown]], 0), []
        axis = f"Effect on {pushes.axis.subject}"

    def caption(layer: int, line: int) -> list[str]:
        if isinstance(explanation, Explanation):
            return feature_caption(explanation, shown[line], codes[layer])
        return [pushes.name(shown[line]), f"{axis}: {pushes.axis.change(gains[shown[line]])}"]

    count = f"{counted(len(beyond), 'feature')} with a gain beyond ±{least:g}."
    return Chart(
        headings=("Feature", "Gain"),
        lines=[
            Line(pushes.name(at), pushes.axis.change(pushes.quoted[at]), feature=names[at])
            for at in shown
        ],
        layers=[Layer(palette.FOR, terms[0]), Layer(palette.AGAINST, terms[1])],
        axis=axis,
        high=max(float(terms.max(initial=0)), 0.1) * 1.01,
        caption=caption,
        keys=[
            Key(palette.FOR, f"{pair[0]} (upper bar)"),
            Key(palette.AGAINST, f"{pair[1]} (lower bar)"),
        ],
        remarks=[
            f"The {len(shown):,} strongest of {count}" if len(shown) < len(beyond) else count,
            *pushes.doubt(),
            *sums,
        ],
        is_paired=True,
        is_percent=pushes.axis.is_probability,
    )


def gain_sum(explanation: Explanation, a: Label, b: Label) -> str:
    """The line that adds up, in the rounded figures too."""
    if out := [label for label in (a, b) if explanation.code(label) in explanation.ruled_out]:
        return f"{'; '.join(ruling(explanation, label) for label in out)}, whatever the rest says."
    parts, total = np.array(explanation.gain_parts(a, b)), explanation.total_gain(a, b)
    units = units_of(explanation)
    rounded = parts.round(units.digits)
    shortfall = round(total, units.digits) - rounded.sum()
    rounded[np.argmax((parts - rounded) * np.sign(shortfall))] += shortfall
    present, absent, prior = (signed(part, units.digits) for part in rounded)
    if abs(total) <= TIE:
        meaning = "the two labels are level"
    else:
        ahead, behind = (label_name(explanation, x) for x in ((a, b) if total > 0 else (b, a)))
        meaning = f"{ahead} is {advantage(explanation, total)} {behind}"
    start = f" + {units.prior_name} ({prior})" if explanation.has_prior else ""
    return (
        f"present features ({present}) + absent features ({absent}){start} "
        f"= total gain {with_unit(signed(total, units.digits), units.name)} = {meaning}"
    )
