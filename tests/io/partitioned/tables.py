"""A local cluster, and tables cut into partitions."""

from itertools import pairwise
from typing import ClassVar

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client

ROLES = {"label": "team", "text": "body", "tokens": "tags", "categories": "site", "id": "key"}
CUTS = [0, 0, 7, 30, 30, 31, 40, 52, 60, 75, 84, 90, 90]  # more partitions than one merge takes


def local_cluster():
    return Client(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",  # with None, its health pages listen on every interface
        scheduler_kwargs={"dashboard": False},
    )


def cut(frame, cuts):
    parts = [dask.delayed(frame.iloc[low:high]) for low, high in pairwise(cuts)]
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(parts, meta=frame.iloc[:0])


def tickets():
    """With CUTS, "legal" is in one partition, "solo" has one row, and 52 to 60 have no label."""
    chance = np.random.default_rng(5)
    words = ["disk", "Full", "login", "fails", "café", "refund", "東京都", "vpn", "slow", "x"]
    tags = ["Urgent", "urgent", " URGENT", "disk", "Mac OS", "mac os", "vip"]
    frame = pd.DataFrame(
        {
            "key": [f"t{row}" for row in range(90)],
            "body": [" ".join(chance.choice(words, chance.integers(6))) for _ in range(90)],
            "tags": [";".join(chance.choice(tags, chance.integers(4))) for _ in range(90)],
            "site": chance.choice(["Oslo", "oslo", "Lima", None], 90),
            "team": chance.choice(["IT", "it ", "Billing", "sales", "", None], 90),
            "note": [f"note {row}" for row in range(90)],
        }
    )
    frame.loc[32:36, "team"], frame.loc[80, "team"] = "legal", "solo"
    frame.loc[52:59, "team"] = None
    frame.loc[53, ["body", "tags", "site"]] = "unseen disk", "TIED;novel", "Rome"
    frame.loc[[33, 80], "tags"] = "Tied;late", "TIED"
    frame.loc[[61, 84], "team"], frame.loc[[61, 84], "tags"] = "sales", ["Even", "EVEN"]
    frame.loc[53, "tags"] += ";EVEN"  # no use, but the first appearance
    frame.loc[3, ["body", "note"]] = "like t70 and t7", "t70"
    return frame


class Tag:
    """A cell that is made on a worker, and reports each process that it is then sent to."""

    arrived: ClassVar[list[str]] = []

    def __init__(self, key):
        self.key = key

    def __reduce__(self):
        return _arrive, (self.key,)

    def __str__(self):
        return "tag"


def _arrive(key):
    Tag.arrived.append(key)
    return Tag(key)


def tagged(source):
    with dask.config.set({"dataframe.convert-string": False}):
        return source.assign(tag=source["key"].map(Tag, meta=("tag", object)))
