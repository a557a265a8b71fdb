"""Colours that stay apart under colour blindness. Blue and orange mean only for and against."""

FOCUS = (  # mostly from Paul Tol's muted scheme
    "#117733",
    "#cc6677",
    "#ddcc77",
    "#882255",
    "#44aa99",
    "#6f4c9b",
    "#999933",
    "#aa4499",
    "#8c5a32",
    "#bbcc33",
)
PRIOR = "#737b86"
ABSENT = "#a3aab4"
RESIDUAL = "#d3d7dd"
FOR = "#0072b2"
AGAINST = "#e69f00"


def _channels(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:]))


def _mixed(colour: str, other: int, amount: float) -> str:
    return "#" + bytes(round(c + (other - c) * amount) for c in _channels(colour)).hex()


def lighter(colour: str) -> str:
    return _mixed(colour, 255, 0.55)


def darker(colour: str) -> str:
    return _mixed(colour, 0, 0.15)


def ink(background: str) -> str:
    """Black or white, whichever reads better on a colour."""
    red, green, blue = ((channel / 255) ** 2.2 for channel in _channels(background))
    return "#000000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.2 else "#ffffff"
