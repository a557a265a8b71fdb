"""A network's explanation as text for a terminal."""

from collections.abc import Iterator

from rich import box
from rich.console import RenderableType
from rich.table import Column, Table

from nbx_widgets.charts.networks import sentences
from nbx_widgets.charts.networks.waterfall import waterfall
from nbx_widgets.questions.explanations.outputs import OutputExplanation
from nbx_widgets.report.terminal import plain


def report(explanation: OutputExplanation) -> Iterator[RenderableType]:
    yield plain(sentences.source(explanation.model), "dim")
    yield plain(sentences.standing(explanation))
    yield ""
    yield plain(sentences.verdict(explanation), "bold")
    yield plain(sentences.method_text(explanation))
    if warning := sentences.warning(explanation):
        yield plain(warning)
    names = Column("Feature and value", overflow="fold")
    table = Table(
        names, Column("Contribution", justify="right"), box=box.SIMPLE_HEAD, pad_edge=False
    )
    for step in waterfall(explanation).steps:
        table.add_row(plain(step.name), step.amount, style="bold" if step.kind == "point" else None)
    yield table
    yield plain(f"{sentences.equation(explanation)} {sentences.error_text(explanation)}.", "dim")
