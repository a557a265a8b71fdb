"""Naive Bayes refitted from nothing in plain Python, and small random data to compare it on."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from hypothesis import settings
from hypothesis import strategies as st

import nbx_widgets as nbx
from nbx_widgets.models.naive_bayes.multinomial import Multinomial

TOKENS = ["aa", "bb", "cc", "dd", "ee"]
COLOURS = ["red", "green", "blue"]
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def messages():
    """The worked example of docs/method.md."""
    spam = ["win cash", "win prize", "cash prize now"]
    ham = ["team lunch", "team win", "lunch now", "win cash now"]
    return pd.DataFrame({"text": spam + ham, "label": ["spam"] * 3 + ["ham"] * 4}, range(1, 8))


def mail(**options):
    return nbx.explainer(messages(), label="label", text="text", **options)


@dataclass(frozen=True)
class Item:
    tokens: frozenset
    colour: str | None = None
    label: str | None = None

    @property
    def cells(self):
        cells = {"tags": ";".join(sorted(self.tokens))}
        return cells | ({"colour": self.colour} if self.colour else {})


@dataclass(frozen=True)
class World:
    rows: dict
    tokens: frozenset
    colours: frozenset
    smoothing: str | float
    multinomial: bool = False
    even_prior: bool = False

    @property
    def training(self):
        return {row_id: row for row_id, row in self.rows.items() if row.label}

    @property
    def labels(self):
        return sorted({row.label for row in self.training.values()})

    def size(self, label):
        return sum(row.label == label for row in self.rows.values())

    def without(self, *ids):
        return replace(self, rows={key: row for key, row in self.rows.items() if key not in ids})

    def twins(self, row_id):
        """With the row itself. docs/method.md has the rule for rows that repeat by chance."""
        rows, count = self.training, len(self.training)
        if row_id not in rows:
            return []
        cells = {key: (row.tokens, row.colour) for key, row in rows.items()}
        read = {key: (tokens & self.tokens, colour) for key, (tokens, colour) in cells.items()}
        alike = [key for key in rows if list(read.values()).count(read[key]) > 1]
        equal = {key: [other for other in rows if cells[other] == cells[key]] for key in rows}

        def is_chance(key):
            same = sum(rows[other].colour == rows[key].colour for other in alike) - 1
            expected = same if self.colours else len(alike)
            for token in self.tokens:
                share = (sum(token in row.tokens for row in rows.values()) + 0.5) / (count + 1)
                expected *= share if token in rows[key].tokens else 1 - share
            return expected > 3 + 1e-6

        chances = [is_chance(key) for key in rows if len(equal[key]) > 1]
        are_few = len(set(cells.values())) ** 2 <= count or sum(chances) > 0.9 * len(chances)
        return [row_id] if are_few or is_chance(row_id) else equal[row_id]

    def held_out(self, row_id):
        """None if a label would be left without rows."""
        rest = self.without(*self.twins(row_id))
        return rest if rest.labels == self.labels else None

    def scores(self, query):
        return {label: self._score(query, label) for label in self.labels}

    def gain(self, query, a, b):
        return self._score(query, a) - self._score(query, b)

    def favourite(self, query):
        scores = self.scores(query)
        return next(label for label in scores if scores[label] >= max(scores.values()) - 1e-9)

    def _score(self, query, label):
        own = [row for row in self.rows.values() if row.label == label]
        share = len(own) / len(self.training)
        added = share if self.smoothing == "proportional" else self.smoothing
        chances = [1 if self.even_prior else share]
        if self.multinomial:
            total = sum(len(row.tokens & self.tokens) for row in own) + added * len(self.tokens)
            for token in query.tokens & self.tokens:
                chances.append((sum(token in row.tokens for row in own) + added) / total)
        else:
            for token in self.tokens:
                alike = sum((token in row.tokens) == (token in query.tokens) for row in own)
                chances.append((alike + added) / (len(own) + 2 * added))
        if query.colour in self.colours:
            alike = sum(row.colour == query.colour for row in own)
            chances.append((alike + added) / (len(own) + len(self.colours) * added))
        return sum(map(math.log2, chances))

    def explainer(self):
        records = [row.cells | {"label": row.label} for row in self.rows.values()]
        model = nbx.explainer(
            pd.DataFrame(records, index=list(self.rows)),
            label="label",
            tokens="tags",
            categories="colour" if self.colours else None,
            smoothing=self.smoothing,
        )
        data, counts = model.data, model.model.counts
        if self.multinomial:
            counts = Multinomial(data.features, data.sums(), data.sizes, self.smoothing)
        prior = np.zeros(len(data.labels)) if self.even_prior else None
        return with_counts(model, counts, fixed_prior=prior)


def with_counts(explainer, counts=None, **changes):
    counts = replace(counts or explainer.model.counts, **changes)
    return replace(explainer, model=replace(explainer.model, counts=counts))


def items(coloured, labels=(None,), tokens=TOKENS):
    return _items(coloured, tuple(labels), tuple(tokens))


@cache  # Hypothesis validates each new strategy, which takes longer than a draw
def _items(coloured, labels, tokens):
    colours = st.sampled_from(COLOURS if coloured else [None])
    return st.builds(Item, st.frozensets(st.sampled_from(tokens)), colours, st.sampled_from(labels))


@st.composite
def worlds(draw):
    multinomial = draw(st.sampled_from([False, False, True]))
    coloured = not multinomial and draw(st.booleans())
    first = draw(items(coloured, ["b"]))
    rows = [replace(first, tokens=first.tokens | {"aa"}), draw(items(coloured, ["d"]))]
    rows += draw(st.lists(items(coloured, ["b", "d", "f", "h", None]), min_size=2, max_size=10))
    training = [row for row in rows if row.label]
    return World(
        dict(enumerate(rows, 10)),
        frozenset().union(*(row.tokens for row in training)),
        frozenset(row.colour for row in training if row.colour),
        draw(
            st.sampled_from(
                [1.0, 0.3] if multinomial else ["proportional", "proportional", 1.0, 0.3]
            )
        ),
        multinomial,
        even_prior=draw(st.sampled_from([False, False, True])),
    )


def subject(draw, world, model):
    """An explanation of a new query or of a held-out row; that query; and the rows behind it."""
    can_leave = [key for key in world.training if world.held_out(key)]
    row_id = draw(st.sampled_from([None, *can_leave[:2]]))
    if row_id is None:
        query = draw(items(bool(world.colours)))
        return model.explain(query.cells), query, world
    return model.explain_row(row_id), world.rows[row_id], world.held_out(row_id)


def assert_agrees(explanation, world, query):
    assert list(explanation.labels) == world.labels
    for label in world.labels:
        expected = world.gain(query, label, world.labels[0])
        assert abs(explanation.total_gain(label, world.labels[0]) - expected) < 1e-9
