"""The subcommands. Each builds its model in `_model` and gives its result to `write`."""

import io
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import click
from rich.console import Console, RenderableType
from rich.text import Text

from nbx_widgets import api
from nbx_widgets.analysis import predictions
from nbx_widgets.analysis.checks.checkup import findings, merged
from nbx_widgets.analysis.suspects import ranking_of
from nbx_widgets.analysis.suspects import suspects as ranked
from nbx_widgets.cli.options import (
    absolute,
    arguments_from,
    check_output,
    data_options,
    query_cells,
)
from nbx_widgets.cli.output import write
from nbx_widgets.errors import NbxError, listed
from nbx_widgets.io import copies
from nbx_widgets.io.new_rows import NewRows, read_new_rows
from nbx_widgets.models.validation import validation_of
from nbx_widgets.public.explainer import Explainer
from nbx_widgets.public.explanations import PublicExplanation, explanation_type
from nbx_widgets.views.assessment import NOT_ON_RECORD, group_text
from nbx_widgets.views.report import predictions as predictions_export
from nbx_widgets.views.report import suspects as suspects_export
from nbx_widgets.views.report import terminal
from nbx_widgets.views.report.findings import CheckReport
from nbx_widgets.views.summary import threshold_note
from nbx_widgets.views.verdict import verdict
from nbx_widgets.work.restoring import open_work
from nbx_widgets.work.storage import NamedFile

_output_option = click.option(
    "--output", type=click.Path(path_type=Path), help="Write to this file."
)
_work_option = click.option(
    "--work", metavar="FILE", help="Apply the edits, the model and the rules of this saved work."
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nbx_widgets")
def nbx() -> None:
    """See why a model gave a prediction, down to the training rows behind it."""


@nbx.command()
@data_options
@click.option("--test", metavar="FILE", help="Labelled rows that show whether an edit helped.")
@click.option("--work", metavar="FILE", help="Keep the edits here; it is opened if it exists.")
@click.option("--no-autosave", is_flag=True, help="Save no work, and offer none.")
@click.option("--host", metavar="ADDRESS", help="Serve a team; 0.0.0.0 is any.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: a free one]")
@click.option(
    "--max-tabs", type=click.IntRange(1), default=25, show_default=True, help="Open at once."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def serve(
    file: Path | None,
    test: str | None,
    work: str | None,
    no_autosave: bool,
    host: str | None,
    port: int,
    max_tabs: int,
    no_browser: bool,
    **options: Any,
) -> None:
    """Open the dashboard in a browser; without FILE, on the E. coli proteins."""
    from nbx_widgets.app import server  # Voilà takes a second to import

    arguments = arguments_from(file, options)
    if test is not None:
        arguments["test"] = absolute(test)
    model = _explainer(
        arguments
    ).model  # so that bad input is reported here, and not on an empty page
    if work is not None and no_autosave:
        raise NbxError("--work saves the work, and --no-autosave does not. Give one of them.")
    if work is not None:
        arguments["work"] = absolute(work)
        if saved := NamedFile(arguments["work"]).file:
            open_work(saved, model)  # a bad file is refused here
    elif no_autosave:
        arguments["work"] = False
    _note(*model.data.notes, *((*model.test.notes, *model.test.warnings) if model.test else ()))
    server.serve(arguments, port, not no_browser, access=server.Access(host, max_tabs))


@nbx.command()
@data_options
@click.option("--query", multiple=True, metavar="[COLUMN=]VALUE", help="Repeat for each column.")
@click.option("--row", metavar="ID", help="A row of the data; a training row is held out.")
@click.option(
    "--format", "form", type=click.Choice(["text", "json", "html", "svg"]), default="text"
)
@_work_option
@_output_option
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
    if form in ("html", "svg") and not query and row is None:
        raise NbxError(f"--format {form} shows one explanation. Choose it with --row ID.")
    arguments = arguments_from(file, options)
    check_output(output, arguments)
    model = _explainer(arguments).model
    notes, kind = list(model.data.notes), explanation_type(model)
    if row is not None:
        result = _one(kind.of_id(model, row), form, output)
    elif query:
        cells = query_cells(
            query, list(model.data.featurizer.columns), model.data.featurizer.essential
        )
        result = _one(kind.of(model, cells), form, output)
        if lacking := [name for name in model.data.featurizer.columns if name not in cells]:
            notes.append(f"--query leaves out {listed(lacking)}, which count as empty or missing.")
    else:
        result = _several((kind.of_row(model, at) for at in model.data.queries), form)
    write(result, output, is_styled=form == "text")
    _note(*notes)


@nbx.command()
@data_options
@click.option("--top", type=click.IntRange(1), metavar="N", help="[default: 20 as text, else all]")
@click.option("--thorough", is_flag=True, help="Train several models, and ask them all.")
@click.option("--format", "form", type=click.Choice(["text", "csv", "json"]), default="text")
@_work_option
@_output_option
def suspects(
    file: Path | None,
    top: int | None,
    thorough: bool,
    form: str,
    output: Path | None,
    **options: Any,
) -> None:
    """List the training rows whose labels the rest of the data disagrees with, worst first."""
    if file is None and options["demo"] is None:
        raise NbxError("Give a FILE, or try --demo proteins.")
    arguments = arguments_from(file, options)
    check_output(output, arguments)
    explainer = _explainer(arguments)
    model = explainer.model
    if model.data.awaits_labels:
        raise NbxError(model.data.why_no_rows)
    if not (validation_of(model).can_score or thorough):
        raise NbxError("Suspect labels need a model that can hold rows out. Try --thorough.")
    ranking = ranking_of(model, thorough=thorough).without(model.data, explainer.decided)
    if form == "text":
        result = _rendered(suspects_export.report(model, ranking, top or 20, thorough), output)
    else:
        to_text = suspects_export.to_csv if form == "csv" else suspects_export.to_json
        result = to_text(ranked(model, ranking).iloc[:top])
    write(result, output, is_styled=form == "text")
    _note(*dict.fromkeys([*model.data.notes, *ranking.notes]))


@nbx.command()
@data_options
@click.option(
    "--format",
    "form",
    type=click.Choice(["csv", "xlsx", "exact", "json"]),
    help="exact is the format of --queries, with no apostrophe added. "
    "[default: as --output ends, else csv]",
)
@click.option("--no-reasons", is_flag=True, help="Leave them out, which spares a slow model.")
@_work_option
@_output_option
def predict(
    file: Path | None, form: str | None, no_reasons: bool, output: Path | None, **options: Any
) -> None:
    """Predict each row of --queries, with its confidence and its reasons."""
    if file is None and options["demo"] is None:
        raise NbxError("Give a FILE to learn from, or --demo NAME.")
    if not options["queries"]:
        raise NbxError("Give the rows to predict as --queries FILE.")
    ending = output.suffix.lower().lstrip(".") if output else ""
    form = form or {"xlsx": "xlsx", "xlsm": "xlsx", "json": "json"}.get(ending, "csv")
    if form == "xlsx" and output is None:
        raise NbxError("--format xlsx needs a file to write to. Add --output FILE.xlsx.")
    queries = absolute(options.pop("queries"))
    arguments = arguments_from(file, options)
    check_output(output, arguments | {"queries": queries})
    explainer = _explainer(arguments)
    model = explainer.model
    rows = read_new_rows(queries, model.data)
    made = predictions.for_new_rows(model, rows)
    answers = predictions.as_frame(
        model,
        rows,
        made,
        with_reasons=not no_reasons,
        says_absent=form != "json",
        cut_off=explainer.cut_off,
    )
    if form == "json":
        write(predictions_export.to_json(answers), output, is_styled=False)
    else:
        given = predictions_export.rows_to_send(rows.original, model.data)
        revision, copy = predictions_export.beside(given, answers), cast(copies.Form, form)
        write(copies.copy_as(copy, revision), output, is_styled=False)
        _note(*copies.cautions(copy, revision))
    if failure := validation_of(model).failure:
        _note(f"No confidence is known. {failure}")
    _note(*model.data.notes, *(f"Queries: {note}" for note in (*rows.notes, *rows.warnings)))
    if not model.data.why_not_editable:
        found = [each for each in findings(model, rows) if each.key not in explainer.dismissed]
        if any(finding.kind == "drift" for finding in found):
            _note(NOT_ON_RECORD)
        _note(*map(group_text, merged(found)))


@nbx.command()
@data_options
@click.option("--test", metavar="FILE", help="Labelled rows to score it on, and to check.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "html"]),
    help="[default: as --output ends, else text]",
)
@_work_option
@_output_option
def check(file: Path | None, form: str | None, output: Path | None, **options: Any) -> None:
    """Say what is wrong with a model, its data, and the rows of --test and --queries.

    The exit status is 1 after a leak, no skill or drift, unless --work has marked it as fine.
    """
    if file is None and options["demo"] is None:
        raise NbxError("Give a FILE, or try --demo proteins.")
    form = form or {".json": "json", ".html": "html"}.get(
        output.suffix.lower() if output else "", "text"
    )
    given = {name: options.pop(name) for name in ("test", "queries")}
    files = {name: absolute(path) for name, path in given.items() if path}
    arguments = arguments_from(file, options)
    check_output(output, arguments | files)
    explainer = _explainer(arguments | ({"test": files["test"]} if "test" in files else {}))
    model, new_rows, notes = explainer.model, dict[str, NewRows](), list[str]()
    model.data.need_rows()
    if model.test is not None:
        new_rows["test"] = model.test
        notes += *model.test.notes, *model.test.warnings
    if "queries" in files:
        new_rows["queries"] = rows = read_new_rows(files["queries"], model.data)
        notes += (f"Queries: {note}" for note in (*rows.notes, *rows.warnings))
    report = CheckReport(model, explainer.cut_off, explainer.dismissed, new_rows)
    if form == "text":
        write(_rendered(report.as_text(), output), output, is_styled=True)
    else:
        write(report.to_json() if form == "json" else report.to_html(), output, is_styled=False)
    _note(*model.data.notes, *notes)
    if not report.has_passed:
        raise click.exceptions.Exit(1)


def _explainer(arguments: dict[str, Any]) -> Explainer:
    """Open the model, with all that the user should know of it among its data's notes."""
    explainer, notes = api.with_work(**{"work": None, **api.with_saved_model(arguments)})
    model = explainer.model
    notes += [model.why_chosen.reason] if model.why_chosen else []
    if threshold := threshold_note(model):
        notes.append(threshold)
    if "model_file" in arguments:
        name = Path(arguments["model_file"]).name
        notes.append(f"Loading {name} ran the code in it. Use only model files that you trust.")
    if model.why_estimated:
        notes.append(f"{model.why_estimated} Its reasons are estimates.")
    data = replace(model.data, notes=(*model.data.notes, *notes))
    return replace(explainer, model=replace(model, data=data))


def _note(*notes: str) -> None:
    """Print notes. Call this last, so that an error is the only line."""
    for note in notes:
        click.echo(f"Note: {terminal.plain(note)}", err=True)


def _one(explanation: PublicExplanation, form: str, output: Path | None) -> str:
    if form == "json":
        return json.dumps(explanation.to_dict(), indent=2) + "\n"
    if form != "text":
        return explanation.to_html() if form == "html" else explanation.to_svg()
    return _rendered(terminal.report(explanation), output)


def _several(explanations: Iterator[PublicExplanation], form: str) -> str:
    if form == "json":
        return json.dumps([each.to_dict() for each in explanations], indent=2) + "\n"
    lines = (f"{each.row and each.row.id}: {verdict(each)}" for each in explanations)
    return "".join(f"{terminal.plain(line)}\n" for line in lines)


def _rendered(parts: Iterator[RenderableType], output: Path | None) -> str:
    """Render in the terminal's width and styles, or else plain, with no sentence broken."""
    is_shown = output is None and sys.stdout.isatty()
    console = Console(highlight=False) if is_shown else Console(file=io.StringIO(), width=120)
    with console.capture() as captured:
        for part in parts:
            console.print(part, soft_wrap=not is_shown and isinstance(part, Text))
    return captured.get()
