"""Tokens and values that edits bring, and features that they drop. No name ever changes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.encoder import holds_tokens
from nbx_widgets.data.features import Features
from nbx_widgets.data.input_map import NO_FEATURE
from nbx_widgets.data.matrices import with_slots
from nbx_widgets.data.query import Query
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError


class Moved(NamedTuple):
    """Data with another vocabulary."""

    data: Dataset
    origins: Ints  # for each of a model's inputs, where it was before; -1 for a new one


def grow(data: Dataset, queries: Iterable[Query]) -> Moved | None:
    """Make room for what is new in the queries of training rows, if anything is."""
    unseen = {} if data.encoder.is_fixed else _unseen(data, queries)
    if not unseen:
        return None
    old = data.features
    features = _with_pieces(old, data, unseen)
    moves = _moves(old, features, np.arange(len(old)))
    slots = _moved_keys(data, moves)
    next_token = len(old)
    for name, pieces in unseen.items():
        if holds_tokens(data.encoder.columns[name].kind):
            fresh = features.first_slots[next_token : next_token + len(pieces)].tolist()
            next_token += len(pieces)
        else:
            feature = old.position(name)
            end = features.first_slots[feature] + features.slot_counts[feature]
            fresh = range(end - len(pieces), end)
        slots[name] = {**slots[name], **dict(zip(pieces, fresh, strict=True))}
    return _moved(data, features, slots, moves)


def shrink(data: Dataset, names: Sequence[str]) -> Moved | None:
    """Drop features. They are remembered, so that a later edit does not bring them back."""
    if not names:
        return None
    old = data.features
    gone = [old.position(name) for name in names]
    is_kept = np.ones(len(old), dtype=bool)
    is_kept[gone] = False
    owners = data.encoder.owners
    if not (is_kept[owners] | (owners == NO_FEATURE)).any():
        raise NbxError("This edit would drop every feature. Keep at least one.")
    places, flags = np.where(is_kept, np.cumsum(is_kept) - 1, -1), is_kept.tolist()
    features = Features(
        list(compress(old.names, flags)),
        list(compress(old.tokens, flags)),
        list(compress(old.columns, flags)),
        {
            int(places[feature]): values
            for feature, values in old.values.items()
            if is_kept[feature]
        },
    )
    columns = data.encoder.columns
    dropped = {(old.columns[f], columns[old.columns[f]].key(old.tokens[f])) for f in gone}
    moves = _moves(old, features, places)
    data = replace(data, dropped=data.dropped | dropped)
    return _moved(data, features, _moved_keys(data, moves), moves)


def _unseen(data: Dataset, queries: Iterable[Query]) -> dict[str, dict[str, str]]:
    """Return, by column and key, each piece that has no slot and was not dropped."""
    unseen: dict[str, dict[str, str]] = {}
    for query in queries:
        for name, column in data.encoder.columns.items():
            if not holds_tokens(column.kind) and name not in data.features.positions:
                continue
            for piece in column.pieces(query.cells.get(name)) if query.ignored else ():
                key = column.key(piece)
                if key not in data.encoder.slots[name] and (name, key) not in data.dropped:
                    unseen.setdefault(name, {}).setdefault(key, piece)
    return unseen


def _with_pieces(old: Features, data: Dataset, unseen: Mapping[str, Mapping[str, str]]) -> Features:
    """Add new tokens after all features, and a column's new values after its old ones."""
    fresh: dict[str, tuple[str, str]] = {}
    values = dict(old.values)
    for column, pieces in unseen.items():
        if not holds_tokens(data.encoder.columns[column].kind):
            feature = old.position(column)
            values[feature] = [*values[feature], *pieces.values()]
            continue
        for token in pieces.values():
            name = token
            while name in old.positions or name in fresh:
                name = f"{name} ({column})"
            fresh[name] = token, column
    return old.extended(fresh, values)


def _moves(old: Features, new: Features, places: Ints) -> Ints:
    """Return each old slot's new position, or -1, from each old feature's."""
    shifts = new.first_slots[places] - old.first_slots
    moves = np.arange(len(old.of_slot)) + shifts[old.of_slot]
    return np.where(places[old.of_slot] >= 0, moves, -1)


def _moved_keys(data: Dataset, moves: Ints) -> dict[str, Mapping[str, int]]:
    if np.array_equal(moves, np.arange(len(moves))):
        return dict(data.encoder.slots)
    to = moves.tolist()
    return {
        name: {key: to[slot] for key, slot in keys.items() if to[slot] >= 0}
        for name, keys in data.encoder.slots.items()
    }


def _moved(
    data: Dataset,
    features: Features,
    slots: Mapping[str, Mapping[str, int]],
    moves: Ints,
) -> Moved:
    width, before = len(features.of_slot), data.encoder.input_map
    data = replace(
        data,
        encoder=replace(data.encoder, features=features, slots=slots),
        matrix=with_slots(data.matrix, moves, width),
        amounts=None if data.amounts is None else with_slots(data.amounts, moves, width),
    )
    if before:  # an input stays as long as its feature does
        stays = (moves[before.features.first_slots] >= 0)[before.owners]
        stays |= before.owners == NO_FEATURE
        moves, width = np.where(stays, np.cumsum(stays) - 1, -1), int(stays.sum())
        data = replace(data, inputs=with_slots(data.inputs, moves, width))
    origins = np.full(width, -1)
    origins[moves[moves >= 0]] = np.flatnonzero(moves >= 0)
    return Moved(data, origins)
