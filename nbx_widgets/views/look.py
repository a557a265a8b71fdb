"""The user's choices about how one prediction is drawn."""

from dataclasses import dataclass
from typing import TypeAlias

Focus: TypeAlias = tuple[str | None, ...]  # feature names by colour; None leaves a colour free


@dataclass(frozen=True)
class Look:
    stacked: bool | None = None  # a bar a label, or a waterfall; None goes by the number of labels
    as_paper: bool = False  # the paper's rule for the focus, and absent tokens at full length
    split: bool = False  # each feature's prior and count apart
    zoom: bool | None = None  # cut long residuals short; None does so when they dominate
    all_labels: bool = False
    least_gain: float | None = None  # the cut-off of the feature-gain graph; None goes by the unit
    gain_lines: int = 12
    from_baseline: bool = False  # start the bars of twenty rows at the baseline that they share
