"""Colours that stay apart under colour blindness: Okabe and Ito's seven, then three of Tol's."""

FOCUS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#f0e442",
    "#882255",
    "#999933",
    "#aa4499",
)
PRIOR = "#737b86"
RESIDUAL = "#c3c8cf"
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
