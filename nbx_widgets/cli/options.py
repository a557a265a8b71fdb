"""The options that commands share, and what their values mean."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from nbx_widgets.demos import DEMOS
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.models.built_in.choices import AUTO, TITLES

Command = TypeVar("Command", bound=Callable[..., None])

_COLUMNS = {"multiple": True, "metavar": "COLUMN"}
_DATA_OPTIONS: dict[str, dict[str, Any]] = {
    "--demo": {"type": click.Choice(list(DEMOS)), "help": "Bundled data, in place of FILE."},
    "--label": {"metavar": "COLUMN", "help": "The column to predict."},
    "--target": {"metavar": "COLUMN", "help": "In place of --label, a number to predict."},
    "--new-label": {"metavar": "COLUMN", "help": "In place of --label, a column to add and fill."},
    "--model": {
        "metavar": "NAME|PATH",
        "help": f"{AUTO}, {', '.join(TITLES)}; or a file from joblib.dump. Loading it runs its "
        "code, so use only a file that you trust.  [default: auto]",
    },
    "--embedder": {
        "metavar": "NAME|FOLDER",
        "help": "For --model embedding: an ONNX encoder, on the Hugging Face hub or in a folder.",
    },
    "--text": {**_COLUMNS, "help": "Free text. Repeat any kind for more columns."},
    "--tokens": {**_COLUMNS, "help": "Lists of tokens."},
    "--categories": {**_COLUMNS, "help": "One of a few values."},
    "--numbers": {**_COLUMNS, "help": "Numbers, cut into up to five bins."},
    "--dates": {**_COLUMNS, "help": "Dates, times or durations, cut likewise."},
    "--id": {"metavar": "COLUMN", "help": "Names each row. Otherwise they count from 1."},
    "--separator": {"help": "Between the tokens of a list.  [default: ;]"},
    "--queries": {"metavar": "FILE", "help": "More rows to explain, with the same columns."},
    "--sheet": {"metavar": "NAME", "help": "Of a workbook.  [default: the first with a table]"},
    "--header/--no-header": {"default": None, "help": "Without one, columns are named 1, 2, ..."},
    "--header-row": {"type": click.IntRange(1), "metavar": "N", "help": "As a sheet numbers it."},
    "--delimiter": {"metavar": "CHARACTER", "help": "Between a text file's cells; or tab."},
    "--encoding": {"metavar": "NAME", "help": "Of a text file, such as cp1251."},
    "--keep-every-row": {"is_flag": True, "default": None, "help": "Totals and footnotes too."},
    "--missing-labels": {"multiple": True, "metavar": "MARKS", "help": 'No label, as in "N/A,?".'},
    "--day-first/--month-first": {"default": None, "help": "Settles what 01/02/2024 means."},
    "--decimal": {"type": click.Choice([".", ","]), "help": "Settles what 1,234 means."},
    "--link": {"multiple": True, "metavar": "COLUMN=URL", "help": "{} in URL stands for the cell."},
    "--smoothing": {"metavar": "ALPHA", "help": "A number above 0.  [default: proportional]"},
    "--threshold": {
        "type": float,
        "metavar": "P",
        "help": "Of two labels, the one that sorts last wins from the probability P on.",
    },
    "--sample-weight": {"metavar": "COLUMN", "help": "The weights that a saved model was given."},
}


def data_options(command: Command) -> Command:
    for flag, settings in reversed(_DATA_OPTIONS.items()):
        command = click.option(flag, **settings)(command)
    return click.argument("file", required=False, type=click.Path(path_type=Path))(command)


def arguments_from(file: Path | None, options: dict[str, Any]) -> dict[str, Any]:
    """Turn the command line into arguments for `dashboard`."""
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if "model" in given and given["model"].lower() not in (AUTO, *TITLES):
        given["model_file"] = _model_file(given.pop("model"), file)
    for_demos = "demo", "model", "embedder", "smoothing", "threshold", "work"
    if file is None and (stray := [name for name in given if name not in for_demos]):
        raise NbxError(f"--{stray[0].replace('_', '-')} describes a file, but no FILE is given.")
    if file is not None and "demo" in given:
        raise NbxError("Give either FILE or --demo, not both.")
    if "embedder" in given and Path(given["embedder"]).expanduser().is_dir():
        given["embedder"] = absolute(given["embedder"])
    if "queries" in given:
        given["queries"] = absolute(given["queries"])
    if "missing_labels" in given:
        given["missing_labels"] = ",".join(given["missing_labels"]).split(",")
    if "link" in given:
        given["links"] = dict(_pair(link, "--link COLUMN=URL") for link in given.pop("link"))
    if given.get("smoothing", "proportional") != "proportional":
        given["smoothing"] = click.FLOAT.convert(given["smoothing"], None, None)
    return given if file is None else {"source": absolute(file), **given}


def _model_file(path: str, file: Path | None) -> str:
    if not Path(absolute(path)).is_file():
        raise NbxError(f"--model {path} is neither a file nor one of: {', '.join(TITLES)}.")
    if file is None:
        raise NbxError("A saved model needs its data. Give the FILE that it was fitted on.")
    return absolute(path)


def _pair(text: str, form: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise NbxError(f"Write {form}, not {text!r}.")
    return column, value


def query_cells(
    given: Sequence[str], columns: Sequence[str], essential: Sequence[str]
) -> dict[str, str]:
    cells: dict[str, str] = {}
    for text in given:
        # A column's name may itself hold "=", so try the known names, the longest first.
        named = [c for c in columns if text[: len(c) + 1].casefold() == f"{c}=".casefold()]
        if named:
            column = max(named, key=len)
            text = text[len(column) + 1 :]
        elif len(essential) == 1:
            column = essential[0]
        else:
            form = f"--query COLUMN=VALUE for any of {', '.join(columns)}"
            raise not_found("feature column", _pair(text, form)[0], columns)
        if column in cells:
            raise NbxError(f"--query gives {column!r} twice. Give each column once.")
        cells[column] = text
    return cells


def absolute(path: str | Path) -> str:
    """Make a path absolute, since the dashboard's kernel runs in another folder."""
    return str(Path(path).expanduser().absolute())


def check_output(output: Path | None, arguments: dict[str, Any]) -> None:
    """Refuse an output that is an input, or a link to one."""
    names = "source", "queries", "test", "model_file", "work"
    inputs = [Path(arguments[name]).expanduser() for name in names if name in arguments]
    if output and output.exists() and any(p.exists() and output.samefile(p) for p in inputs):
        raise NbxError("--output would overwrite the input file. Choose another name.")
