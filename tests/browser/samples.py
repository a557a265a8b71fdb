"""Tables to open, and what is known about them without the product."""

from importlib.resources import files
from itertools import combinations

import pandas as pd

FIRST_PLACE = 629  # of kdpB, on which the proteins open
TRANSPORT = "Inorganic ion transport and metabolism"
WALL, DEFENSE = "Cell wall/membrane/envelope biogenesis", "Defense mechanisms"

TOPICS = {
    "spam": "win cash prize free bonus lottery",
    "team": "lunch meeting agenda project office notes",
    "bill": "invoice payment overdue account receipt balance",
}
WRONG_LABELS = {"m03": "team", "m10": "team", "m17": "team", "m25": "bill", "m45": "spam"}


def proteins():
    return pd.read_csv(files("nbx_widgets") / "demos" / "proteins.csv.gz", index_col="locus")


def true_mail():
    """Twenty rows of each topic, which shares no word with another."""
    rows = [
        (" ".join(some), topic)
        for topic, words in TOPICS.items()
        for some in combinations(words.split(), 3)
    ]
    ids = pd.Index([f"m{at:02}" for at in range(len(rows))], name="id")
    return pd.DataFrame(rows, ids, ["text", "label"])


def mail():
    """A sound model gives each row its topic, so its mistakes are just the wrong labels."""
    frame = true_mail()
    frame.loc[list(WRONG_LABELS), "label"] = list(WRONG_LABELS.values())
    return frame


def long_mail(rows):
    """About 1,500 bytes a row, with two labels and six words."""
    pair = f"{'win cash now ' * 100},spam\n{'team lunch today ' * 100},ham\n"
    return f"text,label\n{pair * (rows // 2)}".encode()
