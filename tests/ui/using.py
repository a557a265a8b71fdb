"""Long use of a dashboard, for the tests and the benchmarks of its memory."""

import random

from tests.ui.screen import text_of

DEMOS = ("reviews", "diabetes", "housing", "proteins")
_LEFT_ALONE = ("open_menu", "search_longer", "save_")


def open_demo(screen, name):
    """Discarding any edits."""
    screen.press("Data")
    for wanted in ("flip('discard',)", f"open_demo({name!r},)"):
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
