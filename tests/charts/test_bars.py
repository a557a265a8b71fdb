import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbx_widgets.charts.gains import gain_graph, gain_sum
from nbx_widgets.charts.graph import explanation_graph
from tests.refit import mail, quick, subject, worlds


@quick
@given(worlds(), st.booleans(), st.data())
def test_bars_differ_by_the_total_gain_for_any_focus(world, split, data):
    explanation, query, rest = subject(data.draw, world, world.explainer())
    focus = data.draw(st.lists(st.sampled_from([None, *explanation.terms.index]), unique=True))
    graph = explanation_graph(explanation, focus, split=split, cut=False)
    totals = graph.lengths.sum(axis=0)
    expected = [rest.gain(query, label, graph.labels[0]) for label in graph.labels]
    assert totals - totals[0] == pytest.approx(expected, abs=1e-9)
    assert graph.lengths.min() > -1e-9
    assert [segment.kind for segment in graph.segments[-2:]] == ["prior", "residual"]
    assert graph.lengths[-2:].min(axis=1).tolist() == [0, 0]


def test_the_worked_examples_bars():
    graph = explanation_graph(mail().explain("win lunch"), ["lunch", "prize"], cut=False)
    residual = 0.8301 + 2 * 0.3326 - 0.9069
    expected = np.array([[2.1699, 0], [3, 1.7370], [0.4150, 0], [0, residual]])
    assert graph.lengths == pytest.approx(expected, abs=2e-4)


def test_gains_beyond_the_cut_off_are_ordered_and_marked():
    explanation = mail().explain("win lunch")
    graph = gain_graph(explanation, "ham", "spam")
    expected = ["lunch (P)", "prize (A)", "cash (A)", "now (A)", "win (P)", "team (A)"]
    assert [f"{row.name} {row.presence}" for row in graph.rows] == expected
    assert graph.terms[:, 1] == pytest.approx([3, 1.7370], abs=5e-5)
    fewer = gain_graph(explanation, "ham", "spam", cutoff=0.5)
    assert [row.name for row in fewer.rows] == ["lunch", "prize", "cash", "team"]


@quick
@given(worlds(), st.data())
def test_the_written_sum_adds_up_as_it_is_rounded(world, data):
    explanation, query, rest = subject(data.draw, world, world.explainer())
    a, b = data.draw(st.permutations(world.labels))[:2]
    line = gain_sum(explanation, a, b).replace("−", "-")
    *parts, total = map(float, re.findall(r"[-+]?\d+\.\d\d", line)[:4])
    assert sum(parts) == pytest.approx(total)
    assert total == pytest.approx(rest.gain(query, a, b), abs=0.00501)
