"""Made-up tables in which nothing is wrong, for tests to plant problems in."""

import numpy as np
import pandas as pd

_TOPICS = {
    "bill": "invoice payment overdue balance charge amount statement fee",
    "login": "password account locked reset username code browser session",
    "parcel": "delivery courier late box tracking address driver depot",
}
_FILLERS = [
    "please",
    "help",
    "my",
    "the",
    "today",
    "again",
    "thanks",
    "hello",
    "urgent",
    "since",
    "with",
    "about",
]


def customers(rows=600, seed=0):
    """Income and age decide who stays, but for 8% of the rows. Shoe size says nothing."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "income": random.normal(50, 10, rows).round(1),
            "age": random.integers(20, 70, rows),
            "shoe": random.integers(36, 47, rows),
            "region": random.choice(["north", "south", "east", "west", "isles"], rows),
        }
    )
    stays = (table.income - 50) / 10 + (table.age - 45) / 14 > 0
    return table.assign(label=np.where(stays ^ (random.random(rows) < 0.08), "stays", "leaves"))


def tickets(rows=400, seed=0, topics=_TOPICS):
    random = np.random.default_rng(seed)
    labels = random.choice(list(topics), rows)
    words = ([*random.choice(topics[at].split(), 3), *random.choice(_FILLERS, 4)] for at in labels)
    return pd.DataFrame({"text": [" ".join(each) for each in words], "label": labels})


def with_leak(table):
    return table.assign(status=table.label.map({"stays": "open", "leaves": "closed"}))


def with_refunds(rows=200, refunds=20):
    """New tickets, of which the last are of a kind that `tickets` lacks."""
    others = tickets(refunds, 2, {"refund": "return voucher cancel exchange receipt money"})
    texts = [*tickets(rows - refunds, seed=1).text, *(others.text + " refund")]
    return pd.DataFrame({"text": texts})
