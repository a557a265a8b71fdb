"""Why not another label? The fewest token toggles that would make it the favourite."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from nbx_widgets.data.query import Changes
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import TIE, Floats, Ints, Label
from nbx_widgets.models.additive import Additive, AllRuledOutError
from nbx_widgets.questions.explanations.base import restate
from nbx_widgets.questions.explanations.labels import Explanation
from nbx_widgets.questions.time_limit import deadline_after

from .fewest import Answer, fewest_toggles

if TYPE_CHECKING:
    from nbx_widgets.public.explainer import Explainer

# Where toggles do not add, a step tries this many additions, and as many removals, on the model.
_TRIALS = 12


@dataclass(frozen=True)
class WhyNot:
    """Tokens to switch on and off. Both lists are empty if the label wins already.

    They are also empty unless the outcome is "found": "impossible" says that no toggles make the
    label win, and "unproven" that none were found in time, though some may exist.
    """

    add: list[str]
    remove: list[str]
    minimal: bool  # proven: no fewer toggles would do
    outcome: Literal["found", "impossible", "unproven"]

    @property
    def found(self) -> bool:
        return self.outcome == "found"

    @property
    def changes(self) -> Changes:
        """What to pass to `what_if`."""
        return Changes(tuple(self.add), tuple(self.remove))


def why_not(
    explainer: "Explainer",
    query: object,
    label: Label,
    *,
    removals_only: bool = False,
    time_limit: float = 5.0,
) -> WhyNot:
    """The fewest toggles that make `label` the favourite for a query or an explanation.

    The model itself confirms every answer. A held-out row stays held out.
    """
    deadline = deadline_after(time_limit)
    explanation = restate(explainer, query)
    toggles = _Toggles(explainer, explanation, explanation.code(label), removals_only)
    if explanation.ranking[0] == toggles.target:
        return WhyNot([], [], minimal=True, outcome="found")
    if not len(toggles.features) or explanation.ruled_out.get(toggles.target) == []:
        return WhyNot([], [], minimal=False, outcome="impossible")

    if toggles_add(explainer):
        needed = toggles.needed(explanation)
        answer = fewest_toggles(toggles.gains(), needed, toggles.work, deadline)
    else:
        answer = Answer(_by_trial(toggles, toggles.estimates(), deadline), proven=False)
    if answer.toggles is None:
        return WhyNot([], [], minimal=False, outcome="impossible" if answer.proven else "unproven")
    changes = toggles.changes(answer.toggles)
    return WhyNot(list(changes.add), list(changes.remove), answer.proven, "found")


def toggles_add(explainer: "Explainer") -> bool:
    model = explainer.model
    can_rule_out = isinstance(model, Additive) and model.can_rule_out
    return explainer.data.encoder.toggles_add and not can_rule_out


class _Toggles:
    """The tokens that may be switched. Methods take positions in `features`."""

    def __init__(
        self, explainer: "Explainer", start: Explanation, target: int, removals_only: bool
    ) -> None:
        self._explainer, self.start, self.target = explainer, start, target
        is_present = np.zeros(len(start.features), dtype=bool)
        is_present[start.present] = True
        self.features = np.flatnonzero(start.features.is_token & (is_present | (not removals_only)))
        self.is_removal = is_present[self.features]
        no_prior = [code for code, blamed in start.ruled_out.items() if not blamed]
        self._rivals = np.setdiff1d(np.arange(len(start.labels)), [target, *no_prior])

    def changes(self, chosen: Ints) -> Changes:
        names, is_removal = self.start.features.names, self.is_removal[chosen]
        add, remove = (
            tuple(names[feature] for feature in self.features[part].tolist())
            for part in (chosen[~is_removal], chosen[is_removal])
        )
        return Changes(add, remove)

    def tried(self, chosen: Ints) -> Explanation:
        """Toggles that would rule out every label are no progress."""
        try:
            return self._explainer.what_if(self.start, self.changes(chosen))
        except AllRuledOutError:
            return self.start

    def work(self, chosen: Ints) -> bool:
        return bool(self.tried(chosen).ranking[0] == self.target)

    def gains(self) -> Floats:
        """Toggles x rivals. One what-if gives them all, as each token has a term of its own."""
        switched = self.tried(np.arange(len(self.features))).evidence
        return self._gains(switched.terms(self.features) - self.start.evidence.terms(self.features))

    def estimates(self) -> Floats:
        """Toggles x rivals, roughly: as if each token weighed 1 and moved no other."""
        model, gathering = self._explainer.model, self._explainer.data.encoder.gathering
        if isinstance(model, Additive):
            change = model.switch_on()
        else:
            every = np.arange(len(model.features))
            change = model.evidence(every).listed_terms - model.evidence(every[:0]).terms(every)
        change = change[gathering.input_of[self.features] if gathering else self.features]
        return self._gains(np.where(self.is_removal[:, None], -change, change))

    def _gains(self, change: Floats) -> Floats:
        gains: Floats = change[:, [self.target]] - change[:, self._rivals]
        return gains

    def needed(self, explanation: Explanation) -> Floats:
        """Per rival, the gain that is still missing. A tie goes to the earlier label."""
        scores = explanation.evidence.scores
        margins = np.where(self._rivals < self.target, TIE, -TIE)
        needed: Floats = scores[self._rivals] - scores[self.target] + margins
        return needed


def _by_trial(toggles: _Toggles, estimates: Floats, deadline: float) -> Ints | None:
    """Where toggles do not add: try the likeliest on the model, keep the best, and repeat."""
    chosen = np.empty(0, dtype=np.intp)
    current = toggles.start
    while current.ranking[0] != toggles.target:
        missing = np.maximum(toggles.needed(current), 0)
        order = largest(estimates @ (missing / max(missing.sum(), TIE)))
        order = order[~np.isin(order, chosen)]
        is_removal = toggles.is_removal[order]
        best, least = None, missing.sum()
        for toggle in (*order[is_removal][:_TRIALS], *order[~is_removal][:_TRIALS]):
            if time.monotonic() >= deadline:
                return None
            trial = toggles.tried(np.append(chosen, toggle))
            if (shortfall := np.maximum(toggles.needed(trial), 0).sum()) < least:
                best, least, current = toggle, shortfall, trial
        if best is None:
            return None
        chosen = np.append(chosen, best)
    # Later toggles can make an early one needless.
    for toggle in chosen[:-1]:
        if time.monotonic() < deadline and toggles.work(chosen[chosen != toggle]):
            chosen = chosen[chosen != toggle]
    return chosen
