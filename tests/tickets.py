"""Made-up tickets of three teams. A team's tickets share their meaning more than their words."""

from itertools import product

import pandas as pd

_OPENINGS = ["Hello, {}.", "{}, can you help?", "Since Monday {}.", "Urgent: {}!"]
_TROUBLES = {
    "billing": [
        "I was charged twice",
        "my invoice shows the wrong amount",
        "the fee is too high",
        "I want my money back",
        "you took a payment that I never approved",
    ],
    "login": [
        "I forgot my password",
        "my account is locked",
        "I cannot sign in",
        "the verification code is rejected",
        "my username is not recognised",
    ],
    "shipping": [
        "my parcel has not arrived",
        "the courier left the box in the rain",
        "the delivery is late",
        "the tracking page shows no movement",
        "my order went to another address",
    ],
}
# None of their telling words is in any ticket.
PARAPHRASES = {
    "please refund the extra dollars": "billing",
    "my credentials fail at authentication": "login",
    "where is the package that was mailed": "shipping",
}


def tickets():
    rows = [
        (opening.format(trouble), team)
        for opening, (team, troubles) in product(_OPENINGS, _TROUBLES.items())
        for trouble in troubles
    ]
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), ["text", "team"])
