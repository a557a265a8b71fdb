"""No sequence of clicks may fail unexpectedly, or draw anything that is not a number."""

import random
import re

import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.ui.fitted import FITTED
from tests.ui.screen import Screen, messages, shown_value, text_of, within

TYPED = ["", "win", "cash", "a<b&c", "3", "2,5", "-1", "nan", "red", "new label", "x; y"]


def mixed():
    frame = pd.DataFrame(
        {
            "note": ["big win", "", "win cash", "red cash", "big red", "big win", "cash", "red"],
            "tags": ["x; y", "x", "", "y; win", "x", "x; y", "z", "z"],
            "colour": ["red", "blue", None, "red", "green", "red", "blue", "red"],
            "size": [1, 2.5, 3, None, 8, 1, 4, 5],
            "grade": [10, 2, 2, 10, 3, 2, 10, None],
        },
        index=list("abcdefgh"),
    )
    kinds = {"text": "note", "tokens": "tags", "categories": "colour", "numbers": "size"}
    return nbx.dashboard(frame, label="grade", **kinds)


DASHBOARDS = {
    "text": lambda: nbx.dashboard(messages(), label="label", text="text", smoothing=1),
    "mixed": mixed,
    **FITTED,
}


def act(screen, chance):
    controls = [
        (surface, node)
        for surface, node in screen.nodes()
        if node[2] and "disabled" not in node[1] and node[1].get("type") != "file"
        if not any("open_demo" in action for action in node[2].values())
    ]
    # By action first, so that the rare ones get their turn among the many rows and tokens.
    kinds = {}
    for surface, node in controls:
        for event, action in node[2].items():
            kinds.setdefault(action.partition("(")[0], []).append((surface, node, event, action))
    surface, node, event, action = chance.choice(kinds[chance.choice([*kinds, *["reveal"] * 3])])
    fields = [field for field in within(node) if "name" in field[1]]
    if event in ("click", "painted"):
        screen.send(surface, action)
    elif node[0] == "select":
        screen.send(surface, action, value=str(chance.randrange(len(node[3]))))
    elif fields:
        values = {f[1]["name"]: chance.choice([shown_value(f), *TYPED[:5]]) for f in fields}
        screen.send(surface, action, value=values)
    else:
        screen.send(surface, action, value=chance.choice(TYPED))
    return action


@pytest.mark.parametrize(
    ("name", "seed"),
    [(name, seed) for name in DASHBOARDS for seed in range(1 if name in FITTED else 3)],
)
def test_random_clicks(name, seed, caplog):
    screen, chance = Screen(DASHBOARDS[name]()), random.Random(seed)
    for _ in range(100 if name in FITTED else 250):
        action = act(screen, chance)
        assert "That did not work" not in screen.message, f"{action}\n{caplog.text}"
        assert all(np.isfinite(bars.y).all() for bars in screen.bars())
        shown = " ".join(text_of(n) for _, n in screen.nodes() if n[0] in ("p", "td", "h3"))
        assert not re.search(r"[+−-](nan|inf)|(nan|inf)(%| bits| times)", shown), action
