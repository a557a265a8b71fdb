"""Messages name options for Python and the command line. On screen they name its controls."""

import re

_READING = "under “How the file is read”"
_CONTROLS = {
    r"The queries have no feature column\. They need": (
        "These rows have none of the columns that the model reads. Their first line must name"
    ),
    r"name them as missing_labels": f"enter them as “Marks for no label” {_READING}",
    r", with (?:day_first|decimal)\.": f", {_READING}.",
    r"name it as target": "tick “A number, not labels”",
    r"name the column as label": "untick “A number, not labels”",
    r"Choose another header_row": "Change “Header in row”",
    r"header_row names another": "“Header in row” names another",
    r"say so with header": "enter it as “Header in row”",
    r"To keep every row, say so": f"To keep them, tick “Keep every row” {_READING}",
    r"([Nn])ame its encoding": rf"\1ame its “Encoding” {_READING}",
    r"Give tokenizer= a function that splits it, or put": "Put",
    r'Pass X, whose mean is used, or a row as reference=; or use method="floor"': (
        "This model came without one, so only Floor works"
    ),
    r" Pass them too: nbx\.explainer\(fitted, X, y\)\.": " This model came without them.",
    r" Give the rows to nbx\.load, .*": "",
    r" To see its score and its mistakes on test rows, use performance and evaluate\.": "",
}


def for_screen(message: str | Exception) -> str:
    text = str(message)
    for option, control in _CONTROLS.items():
        text = re.sub(option, control, text)
    return text
