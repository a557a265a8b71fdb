"""The fewest changes whose gains, added up, reach what is needed against every rival.

`gains` is changes x rivals and `needed` has one entry a rival. An answer lists rows of `gains`.
Changes with the same number in `features` are other values of one column: one at most is taken.
"""

import time
from collections.abc import Callable
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy import sparse

from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.errors import NbxError


def deadline_after(time_limit: object) -> float:
    """The reading of `time.monotonic` at which to stop."""
    if not isinstance(time_limit, Real) or not float(time_limit) >= 0:
        raise NbxError(f"time_limit must be a number of seconds, 0 or more, not {time_limit!r}.")
    return time.monotonic() + float(time_limit)


# On many more changes than this the solver overruns its time limit by far.
MAX_SOLVER_CHANGES = 1500
_OPTIMAL, _INFEASIBLE = 0, 2


class Answer(NamedTuple):
    chosen: Ints | None
    proven: bool  # that no smaller set works; without changes, that no set does


def fewest_changes(
    gains: Floats, features: Ints, needed: Floats, works: Callable[[Ints], bool], deadline: float
) -> Answer:
    """Start greedily, then let an integer program improve on that, or prove that nothing can.

    `works` has the last word on every answer, as the solver cannot tell a tie from a narrow win.
    """
    useful = np.flatnonzero((gains > 0).any(axis=1))
    gains, features = gains[useful], features[useful]
    firsts = np.flatnonzero(np.diff(features, prepend=-1))
    best_of_each = np.maximum.reduceat(gains, firsts) if len(gains) else gains
    # reach[k]: the most that k changes can gain on each rival, if the others are forgotten.
    best_first = -np.sort(-np.maximum(best_of_each, 0), axis=0)
    reach = np.vstack([np.zeros(len(needed)), best_first.cumsum(axis=0)])
    if (reach[-1] < needed).any():
        return Answer(None, proven=True)
    at_least = int((reach < needed).sum(axis=0).max())

    greedy = _greedy(gains, features, needed, deadline)
    best = useful[greedy] if greedy is not None and works(useful[greedy]) else None
    at_most = len(firsts) if best is None else len(best) - 1
    if at_most < max(at_least, 1):
        return Answer(best, proven=True)

    viable = np.flatnonzero((gains + reach[at_most - 1] >= needed).all(axis=1))
    pool = viable[_most_promising(gains[viable], needed)]
    better = _solve(
        gains[pool],
        features[pool],
        needed,
        at_most,
        lambda set_: works(useful[pool[set_]]),
        deadline,
    )
    if better.chosen is not None:
        best = useful[pool[better.chosen]]
    meets_bound = best is not None and len(best) == at_least
    return Answer(best, meets_bound or (better.proven and len(pool) == len(viable)))


def _greedy(gains: Floats, features: Ints, needed: Floats, deadline: float) -> Ints | None:
    """Take the change that leaves the least shortfall, until none is left."""
    chosen: list[int] = []
    missing = needed.copy()
    while (missing > 0).any():
        if time.monotonic() >= deadline:
            return None
        shortfalls = np.maximum(missing - gains, 0).sum(axis=1)
        shortfalls[np.isin(features, features[chosen])] = np.inf
        if shortfalls.min() >= np.maximum(missing, 0).sum():
            return None
        tied = np.flatnonzero(shortfalls == shortfalls.min())
        chosen.append(int(tied[(gains[tied] - missing).min(axis=1).argmax()]))
        missing -= gains[chosen[-1]]
    return np.array(chosen, dtype=np.intp)


def _most_promising(gains: Floats, needed: Floats) -> Ints:
    """All changes if the solver can take them; else the best against each rival, and overall."""
    if len(gains) <= MAX_SOLVER_CHANGES:
        return np.arange(len(gains))
    ahead = gains[:, needed > 0]
    merits = np.column_stack([ahead, ahead @ needed[needed > 0]])
    ranked = np.argsort(-merits, axis=0, kind="stable")[:MAX_SOLVER_CHANGES].ravel()
    first_places = np.sort(np.unique(ranked, return_index=True)[1])
    return ranked[first_places[:MAX_SOLVER_CHANGES]]


def _solve(
    gains: Floats,
    features: Ints,
    needed: Floats,
    at_most: int,
    works: Callable[[Ints], bool],
    deadline: float,
) -> Answer:
    if not len(gains):
        return Answer(None, proven=True)
    left = deadline - time.monotonic()
    from scipy.optimize import Bounds, LinearConstraint, milp  # slow to import, and seldom needed

    ones, deadline = np.ones(len(gains)), time.monotonic() + left
    constraints = [LinearConstraint(gains.T, lb=needed), LinearConstraint(ones, ub=at_most)]
    distinct, places = np.unique(features, return_inverse=True)
    if len(distinct) < len(features):
        of_feature = sparse.csr_matrix((ones, (places, np.arange(len(places)))))
        constraints.append(LinearConstraint(of_feature, ub=1))
    while (seconds := deadline - time.monotonic()) > 0:
        # Presolving does not watch the clock.
        options = {"time_limit": seconds, "presolve": False, "mip_rel_gap": 0}
        result = milp(
            ones, constraints=constraints, integrality=ones, bounds=Bounds(0, 1), options=options
        )
        if result.x is None:
            return Answer(None, proven=result.status == _INFEASIBLE)
        is_chosen = result.x > 0.5
        if works(np.flatnonzero(is_chosen)):
            return Answer(np.flatnonzero(is_chosen), proven=result.status == _OPTIMAL)
        # It only tied. Rule out exactly this set.
        constraints.append(LinearConstraint(np.where(is_chosen, 1, -1), ub=is_chosen.sum() - 1))
    return Answer(None, proven=False)
