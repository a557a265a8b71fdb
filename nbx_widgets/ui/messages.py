"""The screen's wording of messages that name an option: here they name its control."""

from nbx_widgets.errors import Notice

# By code. A message whose code is not here reads the same everywhere.
_TEMPLATES = {
    # Reading a file
    "unknown_encoding": (
        "{problem} Name its “Encoding” under “How the file is read”, or save it again as CSV in "
        "UTF-8."
    ),
    "guessed_encoding": (
        "{problem} If letters look wrong, name its “Encoding” under “How the file is read”."
    ),
    "bad_header_row": "{problem} Change “Header in row”.",
    "column_not_found_without_header": (
        "{problem} The first row was read as data; if it is a header, enter it as "
        "“Header in row”.{sheets}"
    ),
    "column_not_in_header": (
        "{problem} Row {row} was read as the header; “Header in row” names another.{sheets}"
    ),
    "rows_skipped": "{problem} To keep them, tick “Keep every row” under “How the file is read”.",
    "no_feature_columns": (
        "These rows have none of the columns that the model reads. Their first line must name: "
        "{needed}."
    ),
    "test_lacks_columns": "{problem} Say below which is which, or add them to the file.",
    "hidden_columns": "{problem} To use one, give it a kind.",
    # Numbers and dates
    "ambiguous_number": "{problem} Say which is the decimal mark, under “How the file is read”.",
    "mixed_decimal_marks": (
        "{problem} Correct the odd one, or say which is the usual mark, under "
        "“How the file is read”."
    ),
    "ambiguous_date": (
        "{problem} Write it like 2024-12-31, or say which comes first, under "
        "“How the file is read”."
    ),
    # Labels
    "labels_like_gaps": (
        "{problem} If they mean that a row has none, enter them as “Marks for no label” under "
        "“How the file is read”."
    ),
    "continuous_labels": (
        "{problem} To predict that number, tick “A number, not labels”; or group them into a few "
        "ranges."
    ),
    "unique_number_labels": (
        "{problem} Choose a column whose values repeat, or tick “A number, not labels”."
    ),
    "many_number_labels": "{problem} To predict a number, tick “A number, not labels”.",
    "target_not_numeric": "{problem} To predict labels, untick “A number, not labels”.",
    # Models
    "unsplit_script": "{problem} Put spaces between its words.",
    "no_reference_row": "{problem} This model came without one, so only Floor works.",
    "no_training_rows": "This needs the training rows. This model came without them.",
    "no_model_yet": "{problem} Label some rows on Review.",
    "counts_only": "{problem}",
    "no_download": "{problem} Check the connection, and try again. Your work is as it was.",
    "cannot_retrain": "{problem}",
}


def for_screen(message: str | Exception) -> str:
    """Word an error or a note for the screen."""
    text = str(message)
    if not isinstance(text, Notice):
        return text
    fields = {
        name: for_screen(value) if isinstance(value, Notice) else value
        for name, value in text.fields.items()
    }
    return _TEMPLATES.get(text.code, text.template).format(**fields)
