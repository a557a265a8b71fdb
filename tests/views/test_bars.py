import re
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbx_widgets.analysis.attribution import Attribution
from nbx_widgets.views.graph import gain_sum
from tests.refit import mail, quick, subject, worlds
from tests.views.pictures import names, picture


@quick
@given(worlds(), st.booleans(), st.booleans(), st.data())
def test_bars_differ_by_the_total_gain_for_any_focus(world, split, as_paper, data):
    explanation, query, rest = subject(data.draw, world, world.explainer())
    focus = data.draw(st.lists(st.sampled_from([None, *explanation.terms.index]), unique=True))
    graph = picture(explanation, focus, split=split, as_paper=as_paper, zoom=False).why
    totals, labels = graph.lengths.sum(axis=0), names(graph)
    expected = [rest.gain(query, label, labels[0]) for label in labels]
    assert totals - totals[0] == pytest.approx(expected, abs=1e-9)
    assert graph.lengths.min() > -1e-9
    greys = {layer.name: layer.lengths.min() for layer in graph.layers if layer.feature is None}
    assert greys["everything else"] == greys.get("head start", 0) == 0
    assert "head start" in greys or world.even_prior


@quick
@given(worlds(), st.data())
def test_a_zoom_keeps_the_bars_in_their_order(world, data):
    explanation, query, rest = subject(data.draw, world, world.explainer())
    focus = data.draw(
        st.lists(st.sampled_from(explanation.features.names), unique=True, max_size=2)
    )
    graph = picture(explanation, focus, zoom=True).why
    gaps = [rest.gain(query, *pair) for pair in pairwise(names(graph))]
    drawn = -np.diff(graph.lengths.sum(axis=0))
    assert (drawn > np.where(np.array(gaps) > 1e-6, 1e-9, -1e-9)).all()
    assert graph.lengths.min() > -1e-9


@quick
@given(worlds(), st.data())
def test_each_step_of_a_waterfall_starts_where_the_last_ended_and_they_reach_the_gain(world, data):
    explanation, query, rest = subject(data.draw, world, world.explainer())
    focus = data.draw(st.lists(st.sampled_from(explanation.features.names), unique=True))
    pair = tuple(data.draw(st.permutations(world.labels))[:2])
    chart, level = picture(explanation, focus, pair, stacked=False).why, 0
    for piece in sorted(chart.pieces(), key=lambda piece: piece.line):
        start, end = sorted((piece.start, piece.end), key=lambda x: abs(x - level))
        assert start == pytest.approx(level, abs=1e-9)
        level = end
    assert [level, chart.points[-1].x] == pytest.approx([rest.gain(query, *pair)] * 2, abs=1e-9)


def test_the_worked_examples_bars():
    graph = picture(mail().explain("win lunch"), ["lunch", "prize"], zoom=False).why
    residual = 0.8301 + 2 * 0.3326 - 0.9069
    expected = np.array([[2.1699, 0], [3, 1.7370], [0.4150, 0], [0, residual]])
    assert graph.lengths == pytest.approx(expected, abs=2e-4)


def test_gains_beyond_the_cut_off_are_ordered_and_marked():
    explanation = mail().explain("win lunch")
    graph = picture(explanation).gains
    assert names(graph) == ["lunch", "no prize", "no cash", "no now", "win", "no team"]
    assert graph.lengths[:, 1] == pytest.approx([3, 1.7370], abs=5e-5)
    fewer = picture(explanation, least_gain=0.5).gains
    assert names(fewer) == ["lunch", "no prize", "no cash", "no team"]


@quick
@given(worlds(), st.data())
def test_the_written_sum_adds_up_as_it_is_rounded(world, data):
    explanation, query, rest = subject(data.draw, world, world.explainer())
    a, b = data.draw(st.permutations(world.labels))[:2]
    line = gain_sum(Attribution.of(explanation, (a, b))).replace("−", "-")
    *parts, total = map(float, re.findall(r"[-+]?\d+\.\d\d", line)[:4])
    assert sum(parts) == pytest.approx(total)
    assert total == pytest.approx(rest.gain(query, a, b), abs=0.00501)
