"""The `nbx` command."""

import io
import sys
from collections.abc import Sequence

import click

from nbx_widgets.cli.commands import nbx
from nbx_widgets.errors import NbxError
from nbx_widgets.views.report.terminal import plain


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. Bad input gives one line on standard error, and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal can show every label
    try:
        status = nbx.main(arguments, prog_name="nbx", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except (NbxError, click.ClickException) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else error
        click.echo(f"Error: {plain(message)}", err=True)
        return 2
    except click.Abort:
        return 130
    return status or 0
