"""Long use of a dashboard, for the tests and the benchmarks of its memory."""

import random
import re
from collections import Counter

import numpy as np

from tests.ui.screen import has_class, shown_value, text_of, within

DEMOS = ("reviews", "diabetes", "housing", "proteins")
_LEFT_ALONE = ("open_drawer('data'", "search_longer", "save_")
_TYPED = ["", "win", "cash", "a<b&c", "3", "2,5", "-1", "nan", "red", "new label", "x; y", "0.4"]
_FILTERS = ["size > 2", "age <= 3", "sex = male", "label != ham", "text > 1", "colour = missing"]
_NO_NUMBER = re.compile(r"[+−-](nan|inf)|(nan|inf)(%| bits| times)")


def open_demo(screen, name):
    """Discarding any edits."""
    screen.press("Data", "header")
    for wanted in ("toggle_discard()", f"open_demo({name!r},)"):
        for surface, node in list(screen.nodes()):
            if node[2].get("click") == wanted:
                screen.send(surface, wanted)
    assert not screen.dashboard._session.state.past, screen.message


def click_around(screen, clicks, seed):
    chance = random.Random(seed)
    for _ in range(clicks):
        buttons = [
            (surface, node)
            for surface, node in screen.nodes()
            if "click" in node[2] and "disabled" not in node[1]
            if not node[2]["click"].startswith(_LEFT_ALONE)
        ]
        surface, node = chance.choice(buttons)
        screen.send(surface, node[2]["click"])
        assert "That did not work" not in screen.message, text_of(node)


def click_at_random(screen, count, seed):
    """Use any control, with any text or file, and yield each action once it is taken."""
    chance, used, files = random.Random(seed), Counter(), _files(screen.dashboard.data)
    for _ in range(count):
        kinds = {}
        for surface, node in screen.nodes():
            for event, action in node[2].items() if "disabled" not in node[1] else ():
                if not action.startswith(("open_demo", "search_longer")):
                    kinds.setdefault(_kind(node, action), []).append((surface, node, event, action))
        # The rare actions get their turn among the many rows and tokens.
        (kind,) = chance.choices(list(kinds), [1 / (1 + used[kind]) for kind in kinds])
        used[kind] += 0.3 if kind.startswith("open_page") else 1
        surface, node, event, action = chance.choice(kinds[kind])
        if node[1].get("type") == "file":
            name, content = chance.choice(files)
            chunk = {"name": name, "size": len(content), "start": 0}
            screen.send(surface, action, [content], upload=chunk)
        elif event in ("click", "painted"):
            saved = screen.send(surface, action)
            files += [saved] if saved and saved[0].endswith((".csv", ".xlsx", "work.json")) else []
        else:
            screen.send(surface, action, value=_value(node, chance))
        assert all(np.isfinite(bars.y).all() for bars in screen.bars()), action
        for _, node in screen.nodes():
            shown = text_of(node) if node[0] in ("p", "td", "h3") or has_class(node, "line") else ""
            assert not _NO_NUMBER.search(shown), f"{action}: {shown}"
            assert not re.search("nan|inf", node[1].get("d", "") + node[1].get("style", "")), action
        yield action


def _files(data):
    frame = data.frame.head(8)
    return [("rows.csv", frame.to_csv(index=False).encode()), ("other.csv", b"a,b\n1,x\n2,y\n")]


def _kind(node, action):
    is_own = node[1].get("role") == "tab" and not action.startswith("choose_rows_label")
    return action if is_own else action.partition("(")[0]


def _value(node, chance):
    fields = [field for field in within(node) if "name" in field[1]]
    if node[0] == "select":
        return str(chance.randrange(len(node[3])))
    if node[1].get("type") == "range":
        return str(chance.randint(1, 99))
    if fields:
        return {
            field[1]["name"]: chance.choice([shown_value(field)] * 9 + _TYPED[:5])
            for field in fields
        }
    return chance.choice(_TYPED + _FILTERS * (node[1].get("type") == "search"))
