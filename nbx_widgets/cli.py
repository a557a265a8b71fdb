"""The `nbx` command."""

import io
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click
from rich.console import Console
from rich.text import Text

from . import api
from .charts.verdict import verdict
from .core.explainer import Explainer
from .core.explanation import Explanation
from .demos import DEMOS, demo_named
from .errors import NbxError, not_found
from .export import terminal
from .readers.queries import query_rows

Command = TypeVar("Command", bound=Callable[..., None])

_COLUMNS = {"multiple": True, "metavar": "COLUMN"}
_DATA_OPTIONS: dict[str, dict[str, Any]] = {
    "--demo": {"type": click.Choice(list(DEMOS)), "help": "Bundled data, in place of FILE."},
    "--label": {"metavar": "COLUMN", "help": "The column to predict."},
    "--text": {**_COLUMNS, "help": "Free text. Repeat any kind for more columns."},
    "--tokens": {**_COLUMNS, "help": "Lists of tokens."},
    "--categories": {**_COLUMNS, "help": "One of a few values."},
    "--numbers": {**_COLUMNS, "help": "Numbers, cut into up to five bins."},
    "--id": {"metavar": "COLUMN", "help": "Names each row. Otherwise they count from 1."},
    "--separator": {"help": "Between the tokens of a list.  [default: ;]"},
    "--queries": {"metavar": "FILE", "help": "More rows to explain, with the same columns."},
    "--sheet": {"metavar": "NAME", "help": "Of a workbook.  [default: the first with a table]"},
    "--header/--no-header": {"default": None, "help": "Without one, columns are named 1, 2, ..."},
    "--decimal": {"type": click.Choice([".", ","]), "help": "Settles what 1,234 means."},
    "--link": {"multiple": True, "metavar": "COLUMN=URL", "help": "{} in URL stands for the cell."},
    "--smoothing": {"metavar": "ALPHA", "help": "A number above 0.  [default: proportional]"},
}


def _data_options(command: Command) -> Command:
    for flag, settings in reversed(_DATA_OPTIONS.items()):
        command = click.option(flag, **settings)(command)
    return click.argument("file", required=False, type=click.Path(path_type=Path))(command)


def _arguments(file: Path | None, options: dict[str, Any]) -> dict[str, Any]:
    """The command line as arguments for `dashboard`."""
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if file is None and (stray := [name for name in given if name not in ("demo", "smoothing")]):
        raise NbxError(f"--{stray[0]} describes a file, but no FILE is given.")
    if file is not None and "demo" in given:
        raise NbxError("Give either FILE or --demo, not both.")
    if "queries" in given:
        given["queries"] = str(Path(given["queries"]).expanduser().absolute())
    if "link" in given:
        given["links"] = dict(_pair(link, "--link COLUMN=URL") for link in given.pop("link"))
    if given.get("smoothing", "proportional") != "proportional":
        given["smoothing"] = click.FLOAT.convert(given["smoothing"], None, None)
    return given if file is None else {"source": str(file.expanduser().absolute()), **given}


def _pair(text: str, form: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise NbxError(f"Write {form}, not {text!r}.")
    return column, value


def _model(arguments: dict[str, Any]) -> Explainer:
    options = dict(arguments)
    if "source" not in options:
        options["source"] = demo_named(options.pop("demo", "proteins")).load()
    model = api.explainer(**options)
    for note in model.data.notes:
        click.echo(f"Note: {terminal.plain(note)}", err=True)
    return model


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nbx_widgets")
def nbx() -> None:
    """See why a classifier gave a prediction, down to the training rows behind it."""


@nbx.command()
@_data_options
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: a free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def serve(file: Path | None, port: int, no_browser: bool, **options: Any) -> None:
    """Open the dashboard in a browser; without FILE, on the E. coli proteins."""
    from .app import server  # Voilà takes a second to import

    arguments = _arguments(file, options)
    _model(arguments)  # so that bad input is reported here, and not on an empty page
    server.serve(arguments, port, open_browser=not no_browser)


@nbx.command()
@_data_options
@click.option("--query", multiple=True, metavar="[COLUMN=]VALUE", help="Repeat for each column.")
@click.option("--row", metavar="ID", help="A row of the data; a training row is held out.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
@click.option("--output", type=click.Path(path_type=Path), help="Write to this file.")
def explain(
    file: Path | None,
    query: Sequence[str],
    row: str | None,
    form: str,
    output: Path | None,
    **options: Any,
) -> None:
    """Print the explanation of one query or row, or of each row of --queries."""
    if file is None and options["demo"] is None:
        raise NbxError("Give a FILE, or try --demo proteins --row b0697.")
    if (query and row is not None) or not (query or row is not None or options["queries"]):
        raise NbxError("Give either --query VALUE or --row ID, or --queries FILE.")
    inputs = [Path(path).expanduser() for path in (file, options["queries"]) if path]
    if output and output.exists() and any(p.exists() and output.samefile(p) for p in inputs):
        raise NbxError("--output would overwrite the input file. Choose another name.")
    model = _model(_arguments(file, options))
    result: Explanation | Iterator[Explanation]
    if row is not None:
        result = model.explain_position(model.data.position(row))
    elif query:
        result = model.explain(_query_cells(query, list(model.data.encoder.columns)))
    else:
        result = map(model.explain_position, query_rows(model.data))
    _write(model, result, form, output)


def _query_cells(given: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    cells: dict[str, str] = {}
    for text in given:
        # A column's name may itself hold "=", so try the known names, the longest first.
        named = [c for c in columns if text[: len(c) + 1].casefold() == f"{c}=".casefold()]
        if named:
            column = max(named, key=len)
            text = text[len(column) + 1 :]
        elif len(columns) == 1:
            column = columns[0]
        else:
            form = f"--query COLUMN=VALUE for any of {', '.join(columns)}"
            raise not_found("feature column", _pair(text, form)[0], columns)
        if column in cells:
            raise NbxError(f"--query gives {column!r} twice. Give each column once.")
        cells[column] = text
    return cells


def _write(
    model: Explainer, result: Explanation | Iterator[Explanation], form: str, output: Path | None
) -> None:
    stream = io.StringIO() if output else sys.stdout
    is_single = isinstance(result, Explanation)
    explanations = [result] if isinstance(result, Explanation) else result
    if form == "json":
        records = [explanation.to_dict() for explanation in explanations]
        print(json.dumps(records[0] if is_single else records, indent=2), file=stream)
    elif isinstance(result, Explanation):
        console = Console(file=stream, width=None if stream.isatty() else 120, highlight=False)
        for part in terminal.report(model, result):
            console.print(part, soft_wrap=None if stream.isatty() else isinstance(part, Text))
    else:
        for explanation in explanations:
            row_id = explanation.row and explanation.row.id
            print(terminal.plain(f"{row_id}: {verdict(explanation)}"), file=stream)
    if output and isinstance(stream, io.StringIO):
        try:
            output.write_text(stream.getvalue(), encoding="utf-8")
        except OSError as error:
            raise NbxError(f"Cannot write {output}: {error.strerror}.") from None


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Bad input gives one line on standard error, and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal can show every label
    try:
        nbx.main(arguments, prog_name="nbx", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except (NbxError, click.ClickException) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else error
        click.echo(f"Error: {terminal.plain(message)}", err=True)
        return 2
    except click.Abort:
        return 130
    return 0
