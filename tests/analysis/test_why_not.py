from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbx_widgets as nbx
from nbx_widgets.analysis.why_not import solver as toggle_search
from nbx_widgets.analysis.why_not.search import WhyNot
from nbx_widgets.analysis.why_not.solver import fewest_changes
from tests.refit import mail, quick, subject, with_counts, worlds


def smallest(things, works):
    sets = (chosen for size in range(len(things) + 1) for chosen in combinations(things, size))
    return next((len(chosen) for chosen in sets if works(chosen)), None)


def test_the_worked_example():
    model = mail()
    answer = model.why_not("win lunch", "spam")
    assert answer == WhyNot(["prize"], [], minimal=True, outcome="found")
    after = model.what_if(model.explain("win lunch"), add=answer.add)
    assert after.total_gain("ham", "spam") == pytest.approx(-0.506, abs=5e-4)


@quick
@given(worlds(), st.booleans(), st.data())
def test_answers_equal_an_exhaustive_search(world, removals_only, data):
    model = world.explainer()
    explanation, query, world = subject(data.draw, world, model)
    for label in world.labels:

        def wins(toggles, label=label):
            return world.favourite(replace(query, tokens=query.tokens ^ set(toggles))) == label

        fewest = smallest(world.tokens & query.tokens if removals_only else world.tokens, wins)
        answer = model.why_not(
            explanation,
            label,
            locked=["colour"] * bool(world.colours),
            removals_only=removals_only,
            time_limit=600,
        )
        if fewest is None:
            assert answer == WhyNot([], [], minimal=False, outcome="impossible")
        else:
            assert wins(answer.add + answer.remove)
            assert (len(answer.add + answer.remove), answer.minimal) == (fewest, True)
            assert set(answer.remove) <= query.tokens
            assert query.tokens.isdisjoint(answer.add)


@pytest.mark.parametrize("solver_takes", [3, 100])
def test_what_the_search_calls_proven_is_true_even_among_ties(solver_takes, monkeypatch):
    monkeypatch.setattr(toggle_search, "MAX_SOLVER_CHANGES", solver_takes)
    random, unproven = np.random.default_rng(0), 0
    for _ in range(150):
        gains = random.integers(-3, 6, size=(8, 4)).astype(float)
        needed = random.integers(0, 8, size=4) + 1e-9

        def works(chosen, gains=gains, needed=needed):
            return bool((gains[list(chosen)].sum(axis=0) >= needed).all())

        toggles, proven = fewest_changes(
            gains, np.arange(len(gains)), needed, works, deadline=np.inf
        )
        assert toggles is None or works(toggles)
        if proven:
            assert (None if toggles is None else len(toggles)) == smallest(range(8), works)
        unproven += not proven
    assert bool(unproven) == (solver_takes == 3)


def test_running_out_of_time_is_not_called_impossible():
    assert mail().why_not("win lunch", "spam", time_limit=0).outcome == "unproven"


def test_a_label_that_the_prior_rules_out_cannot_win():
    model = mail()
    model = with_counts(model, fixed_prior=np.array([0, -np.inf]))
    assert model.why_not("win lunch", "spam").outcome == "impossible"


def test_bad_arguments_are_refused():
    with pytest.raises(nbx.NbxError, match="Did you mean 'spam'"):
        mail().why_not("win", "spma")
    with pytest.raises(nbx.NbxError, match="seconds"):
        mail().why_not("win", "spam", time_limit=-1)


def test_an_answer_can_be_tried_as_a_what_if():
    after = mail().what_if("win lunch", add="prize")
    assert after.before.total_gain("ham", "spam") == pytest.approx(3.2597, abs=1e-4)
    assert after.total_gain("ham", "spam") == pytest.approx(-0.506, abs=1e-3)
    with pytest.raises(nbx.NbxError, match="'text'"):
        mail().what_if("win", {"txet": "cash"})
