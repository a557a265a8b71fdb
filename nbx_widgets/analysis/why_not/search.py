"""Why not another label? The fewest changes that would make it the favourite."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.analysis.rows import nearest
from nbx_widgets.analysis.why_not.moves import Moves
from nbx_widgets.analysis.why_not.solver import Answer, deadline_after, fewest_changes
from nbx_widgets.data.arrays import largest, winner
from nbx_widgets.data.columns import holds_tokens
from nbx_widgets.data.types import TIE, Floats, Ints, Label, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.label_terms import AllRuledOutError
from nbx_widgets.models.model import Model

# Where changes do not add, a step tries this many additions, and as many removals, on the model.
_TRIALS = 12
_BEAM = 8
_EXAMPLES = 50
_WORDS_AT_ONCE = 1000
_FIRST_RIVALS = 64  # the others are only looked at if one of them wins instead


@dataclass(frozen=True)
class WhyNot:
    """Tokens to switch on and off, and new values. There are none if the label wins already.

    Nor are there unless the outcome is "found": "impossible" says that nothing which may change
    makes the label win, and "unproven" that nothing was found, though something may exist.
    """

    add: list[str]
    remove: list[str]
    minimal: bool  # proven: no fewer changes would do
    outcome: Literal["found", "impossible", "unproven"]
    changes: dict[str, object] = field(default_factory=dict)  # by column

    @property
    def found(self) -> bool:
        return self.outcome == "found"


def why_not(
    start: Explanation,
    label: Label,
    *,
    locked: Iterable[str] | None = None,
    removals_only: bool = False,
    time_limit: float = 5.0,
) -> WhyNot:
    deadline = deadline_after(time_limit)
    if not start.model.labels:
        raise NbxError("This model predicts a number, so it has no other label. Try what_if.")
    target = start.code(label)
    locked = locked_by_default(start.model) if locked is None else locked
    locked = list(locked) if pd.api.types.is_list_like(locked) else [locked]  # type: ignore[list-item]
    options = Moves(start, locked, removals_only, with_gaps=False)
    if start.ranking[0] == target:
        return WhyNot([], [], minimal=True, outcome="found")
    if start.ruled_out.get(target) == []:
        return WhyNot([], [], minimal=False, outcome="impossible")
    chosen, proven = _Search(start, options, target, deadline).answer()
    proven &= options.is_complete
    if options.has_gaps_left and (chosen is None or (proven and len(chosen) > 1)):
        # Emptying a cell is the advice of last resort, but a proof has to cover it.
        wider = Moves(start, locked, removals_only, with_gaps=True)
        fewest, proven = _Search(start, wider, target, deadline).answer()
        proven &= wider.is_complete
        if chosen is None:
            options, chosen = wider, fewest
        else:
            proven &= fewest is not None and len(fewest) == len(chosen)
    if chosen is None:
        return WhyNot([], [], minimal=False, outcome="impossible" if proven else "unproven")
    changes, is_single = options.changes(chosen), len(chosen) == 1
    return WhyNot(
        list(changes.add), list(changes.remove), proven or is_single, "found", dict(changes.cells)
    )


def locked_by_default(model: Model) -> frozenset[str]:
    """The texts of a table that is mostly values: they are names or remarks."""
    columns = model.data.featurizer.columns
    texts = frozenset(name for name, column in columns.items() if holds_tokens(column.kind))
    return texts if len(columns) > 2 * len(texts) else frozenset()


class _Attempt(NamedTuple):
    chosen: Ints
    scores: Floats


class _Search:
    """The model itself confirms every answer."""

    def __init__(self, start: Explanation, options: Moves, target: int, deadline: float) -> None:
        self._start, self._model, self._options = start, start.model, options
        self._target, self._deadline = target, deadline
        no_prior = [code for code, blamed in start.ruled_out.items() if not blamed]
        self._rivals: Ints = np.setdiff1d(np.arange(len(start.model.labels)), [target, *no_prior])
        self._can_rule_out = start.model.capabilities.can_rule_out
        self._is_additive = start.model.capabilities.is_additive

    def answer(self) -> Answer:
        if not len(self._options):
            return Answer(None, proven=True)
        adds = self._is_additive and not self._can_rule_out and self._model.own_predict is None
        if adds and self._model.data.featurizer.changes_add(self._options.columns):
            return self._by_adding()
        return Answer(self._by_trial(), proven=False)

    def _scores(self, chosen: Ints) -> Floats:
        """Changes that would rule out every label are no progress."""
        try:
            return self._start.changed(self._options.changes(chosen)).decision_scores
        except AllRuledOutError:
            return self._start.decision_scores

    def _works(self, chosen: Ints) -> bool:
        return bool(winner(self._scores(chosen)) == self._target)

    def _inputs(self, sets: Iterable[Ints]) -> Sparse:
        changes = list(map(self._options.changes, sets))
        return self._model.data.featurizer.read_changed(self._start.query, changes)

    def _needed(self, scores: Floats, rivals: Ints) -> Floats:
        """Return the gain that is still missing on each rival. A tie goes to the earlier label."""
        margins = np.where(rivals < self._target, TIE, -TIE)
        needed: Floats = scores[..., rivals] - scores[..., [self._target]] + margins
        return needed

    def _first_rivals(self) -> Ints:
        return np.sort(
            self._rivals[largest(self._start.decision_scores[self._rivals], _FIRST_RIVALS)]
        )

    def _gains(self, inputs: Sparse, rows: Ints, features: Ints, rivals: Ints) -> Floats:
        """Return changes x rivals, from the row of `inputs` in which each change has been made."""
        both = sparse.vstack([inputs, self._start.inputs], format="csr")
        gains = np.empty((len(features), len(rivals)))
        for at, rival in enumerate(rivals.tolist()):
            parts = self._model.parts(both, np.tile([self._target, rival], (both.shape[0], 1)))
            gains[:, at] = parts[rows, features] - parts[[-1]].toarray()[0, features]
        return gains

    def _by_adding(self) -> Answer:
        """Each feature has a term of its own, so one changed row gives a gain for every feature."""
        options, rivals, rounds = self._options, self._first_rivals(), self._options.rounds
        inputs = self._inputs(np.flatnonzero(rounds == turn) for turn in range(rounds.max() + 1))
        gains = self._gains(inputs, rounds, options.features, rivals)

        def beats_rivals(chosen: Ints) -> bool:
            return bool((self._needed(self._scores(chosen), rivals) <= 0).all())

        while True:
            needed = self._needed(self._start.decision_scores, rivals)
            chosen, proven = fewest_changes(
                gains, options.features, needed, beats_rivals, self._deadline
            )
            if chosen is None:
                return Answer(None, proven)
            favourite = winner(self._scores(chosen))[None]
            if favourite == self._target:
                return Answer(self._cheapened(chosen, gains, needed), proven)
            if favourite in rivals:
                return Answer(None, proven=False)
            rivals = np.append(rivals, favourite)
            gains = np.hstack([gains, self._gains(inputs, rounds, options.features, favourite)])

    def _cheapened(self, chosen: Ints, gains: Floats, needed: Floats) -> Ints:
        """Swap each change, the dearest first, for the cheapest that would do in its place."""
        costs, features = self._options.costs, self._options.features
        for place in np.argsort(-costs[chosen], kind="stable").tolist():
            if time.monotonic() >= self._deadline:
                break
            others = np.delete(chosen, place)
            is_enough = (gains + gains[others].sum(axis=0) >= needed).all(axis=1)
            is_cheaper = (costs < costs[chosen[place]]) & ~np.isin(features, features[others])
            swaps = np.flatnonzero(is_enough & is_cheaper)
            if len(swaps) and self._works(
                swapped := np.insert(others, place, swaps[costs[swaps].argmin()])
            ):
                chosen = swapped
        return chosen

    @cached_property
    def _estimates(self) -> Floats:
        """Rough gains, tokens x first rivals: as if a token weighed 1, and moved no other."""
        options, owners = self._options, self._model.data.featurizer.owners
        rivals = self._first_rivals()
        if not options.token_count:
            return np.empty((0, len(rivals)))
        tokens = options.features[: options.token_count]
        if self._start.label_terms and not self._is_additive:
            terms = self._start.label_terms.terms(tokens)
            return self._by_parts(terms[:, rivals] - terms[:, [self._target]], tokens, rivals)
        if not self._model.capabilities.is_exact:  # parts are costly, so one pair stands for all
            pair = np.array([[self._start.ranking[0], self._target]])
            parts = self._model.parts(self._start.inputs, pair).toarray()[0, tokens]
            return self._by_parts(np.tile(parts[:, None], len(rivals)), tokens, rivals)
        row = self._start.inputs.toarray()[0]
        row[np.isin(owners, tokens)] = 0
        row[np.isin(owners, tokens[~options.is_removal])] = 1
        return self._gains(sparse.csr_array(row[None]), np.zeros_like(tokens), tokens, rivals)

    def _by_parts(self, estimates: Floats, tokens: Ints, rivals: Ints) -> Floats:
        """A switch takes back the token's part. What to add, the rows know better."""
        model = self._model
        if model.data.has_rows:
            is_added = ~self._options.is_removal
            holders = model.data.holders[model.features.first_slots[tokens[is_added]]]
            rates = np.log((holders + 0.5) / (model.data.sizes + 1))
            estimates[is_added] = np.sqrt(holders[:, [self._target]]) * (
                rates[:, [self._target]] - rates[:, rivals]
            )
        return estimates

    def _by_trial(self) -> Ints | None:
        """Search changes that do not add up: follow the best at each step, or else the best few."""
        chosen = self._beam_search(1)
        chosen = self._beam_search(_BEAM) if chosen is None else chosen
        chosen = self._by_example() if chosen is None else chosen
        if chosen is None:
            return None
        # Later changes can make an early one needless, or let it be smaller.
        for change in chosen.tolist():
            if time.monotonic() < self._deadline:
                chosen = self._lightened(chosen, change)
        return chosen if self._works(chosen) else None

    def _by_example(self) -> Ints | None:
        """Imitate a near row of that label, for when no one change gets closer, as in trees."""
        data = self._model.data
        if not data.has_rows or data.edit_obstacle or time.monotonic() >= self._deadline:
            return None
        rows = nearest(data, self._start.query, None, len(data.codes))[0]
        sets = list(map(self._options.towards, rows[data.codes[rows] == self._target][:_EXAMPLES]))
        works = np.flatnonzero(winner(self._tried(sets)) == self._target).tolist() if sets else []
        return min((sets[at] for at in works), key=len, default=None)

    def _beam_search(self, width: int) -> Ints | None:
        """Extend the `width` best sets of changes by one, until two steps have got no closer."""
        options = self._options
        beam = [_Attempt(np.empty(0, dtype=np.intp), self._start.decision_scores)]
        shortfalls = [np.inf, np.inf, self._shortfall(beam[0])]
        while winner(beam[0].scores) != self._target:
            longer: list[_Attempt] = []
            for attempt in beam:
                longer += self._extended(attempt) if time.monotonic() < self._deadline else []
            if not longer or min(shortfalls[-2:]) >= min(shortfalls[:-2]):
                return None
            longer.sort(key=lambda each: (self._shortfall(each), options.costs[each.chosen].sum()))
            # Neighbouring values of one column would otherwise fill the beam.
            by_features: dict[frozenset[int], _Attempt] = {}
            for attempt in longer:
                by_features.setdefault(frozenset(options.features[attempt.chosen]), attempt)
            beam = list(by_features.values())[:width]
            shortfalls.append(self._shortfall(beam[0]))
        return beam[0].chosen

    def _extended(self, attempt: _Attempt) -> list[_Attempt]:
        """Extend an attempt by each of the likeliest tokens, and by each other value."""
        options, (chosen, scores) = self._options, attempt
        missing = np.maximum(self._needed(scores, self._first_rivals()), 0)
        tokens = largest(self._estimates @ (missing / max(missing.sum(), TIE)))
        tokens = tokens[~np.isin(tokens, chosen)]
        is_removal = options.is_removal[tokens]
        values = np.arange(options.token_count, len(options))
        values = values[~np.isin(options.features[values], options.features[chosen])]
        trials = [*tokens[is_removal][:_TRIALS], *tokens[~is_removal][:_TRIALS], *values]
        sets = [np.append(chosen, trial) for trial in trials]
        return list(map(_Attempt, sets, self._tried(sets))) if sets else []

    def _shortfall(self, attempt: _Attempt) -> float:
        return float(np.maximum(self._needed(attempt.scores, self._rivals), 0).sum())

    def _lightened(self, chosen: Ints, change: int) -> Ints:
        options, others = self._options, chosen[chosen != change]
        is_cheaper = (options.features == options.features[change]) & (
            options.costs < options.costs[change]
        )
        swaps = sorted(np.flatnonzero(is_cheaper).tolist(), key=options.costs.__getitem__)
        sets = [others, *(np.append(others, swap) for swap in swaps)]
        works = np.flatnonzero(winner(self._tried(sets)) == self._target)
        return sets[works[0]] if len(works) else chosen

    def _tried(self, sets: list[Ints]) -> Floats:
        if self._can_rule_out:  # only an explanation's scores show one reason fewer to rule out
            return np.array(list(map(self._scores, sets)))
        # A long text can take an encoder seconds. Sets for which no time is left make no progress.
        model, words = self._model, int(self._start.features.is_token[self._start.present].sum())
        is_slow = model.data.featurizer.embedded_columns or not model.capabilities.is_exact
        step = max(_WORDS_AT_ONCE // words, 1) if is_slow and words else len(sets)
        scores = np.tile(self._start.decision_scores, (len(sets), 1))
        for first in range(0, len(sets), step):
            if first and time.monotonic() >= self._deadline:
                break
            inputs = self._inputs(sets[first : first + step])
            scores[first : first + step] = model.decision_scores(inputs, model.scores(inputs))
        return scores
