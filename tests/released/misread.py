"""Data that release a17200a read otherwise than today. `work` holds what it saved for each.

Every row has a word of its own, such as "w07", by which the tests follow it.
"""

import pandas as pd

from tests.io.files import delimited, workbook

ROWS = range(30)
TEAMS = ["Billing", "Shipping", "Tech"]
TOPICS = ["card invoice", "parcel late", "app crash"]
TICKETS = [[f"please help with {TOPICS[n % 3]} w{n:02}", TEAMS[n % 3]] for n in ROWS]
HEADER = ["text", "team"]
UNLABELLED = [[f"still to be sorted u{n}"] for n in range(120)]
FRAME = pd.DataFrame(TICKETS, columns=HEADER)


def beside(name, cells):
    return [[*HEADER, name], *([*row, cell] for row, cell in zip(TICKETS, cells, strict=True))]


def with_stray_quotes():
    lines = delimited([HEADER, *TICKETS]).splitlines()
    lines[3], lines[8] = f'"{lines[3]}', lines[8].replace(",", '",')
    return "\n".join(lines) + "\n"


def go_terms(n):
    return f"repair of broken cell wall [GO:{n % 4}]; export of sugar from cell [GO:{n % 3}]"


def as_bytes():
    return FRAME.map(str.encode).assign(text=FRAME["text"]).to_parquet()


SIZED = beside("size", (n % 7 for n in ROWS))
FILES = {
    "last_rows": delimited([*SIZED, [], ["unlabelled w99", "", ""]]),
    "wide_title": workbook(Data=[["Report:", "Third quarter"], [], HEADER, *TICKETS]),
    "few_labels": workbook(Data=[["Tickets"], [], HEADER, *TICKETS, *UNLABELLED]),
    "long_headings": delimited(
        [
            ["What is the problem about?", "Please say what went wrong", "Team"],
            *([text, "it is still not working", team] for text, team in TICKETS),
        ]
    ),
    "stray_quotes": with_stray_quotes(),
    "gap_in_first_row": delimited([SIZED[0], ["", "", "?"], *SIZED[1:]]),
    "long_tokens": delimited(beside("terms", map(go_terms, ROWS))),
    "unique_dates": delimited(beside("day", (f"2024-01-{n + 1:02}" for n in ROWS))),
    "repeated_dates": delimited(beside("day", (f"2024-0{n % 7 + 1}-01" for n in ROWS))),
    "decimal_comma": delimited(beside("size", (f"{n % 9},5 €" for n in ROWS)), delimiter=";"),
    "binary_labels": as_bytes(),
}
FRAMES = {
    "durations": FRAME.assign(took=pd.to_timedelta([f"{n}h" for n in ROWS])),
    "dates_as_ids": FRAME.set_axis(pd.date_range("2024-01-01", periods=len(ROWS))),
    "levels_as_ids": FRAME.set_axis(pd.MultiIndex.from_product([["a", "b"], range(15)])),
}


def content_of(name):
    return FILES[name].encode() if isinstance(FILES[name], str) else FILES[name]
