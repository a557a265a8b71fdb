"""A model's verdict and findings as `nbx check` gives them: as text, JSON or a page."""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rich.console import RenderableType

from nbx_widgets.analysis.checks.checkup import findings
from nbx_widgets.analysis.checks.finding import KINDS, Finding
from nbx_widgets.analysis.familiarity import FEWEST_IN_FILE
from nbx_widgets.data.types import plain_id
from nbx_widgets.errors import counted, listed
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.model import Model
from nbx_widgets.views.assessment import CHECKED, NOT_ON_RECORD, assessment
from nbx_widgets.views.report.markup import render
from nbx_widgets.views.report.terminal import plain
from nbx_widgets.views.summary import data_summary

VERSION = 1
_TITLES = {"training": "The model and its data", "test": "Test rows", "queries": "New rows"}


class Entry(NamedTuple):
    source: str  # a key of _TITLES
    finding: Finding
    ids: list[str | int | float]
    is_dismissed: bool

    @property
    def some_rows(self) -> str:
        """Name a few of its rows, unless it is about nearly any row."""
        if not self.ids or self.finding.kind in ("leak", "no skill"):
            return ""
        return f"Rows: {listed(self.ids, 8)}."


@dataclass(frozen=True, eq=False)
class CheckReport:
    model: Model
    cut_off: float | None
    dismissed: Collection[str]
    new_rows: Mapping[str, NewRows]  # "test" and "queries", where they are given

    @cached_property
    def entries(self) -> list[Entry]:
        model, entries = self.model, []
        for source, rows in {"training": None, **self.new_rows}.items():
            table = model.data if rows is None else rows.as_table(model.data)
            for finding in findings(model, rows):
                ids = list(map(plain_id, table.ids_of(finding.rows).tolist()))
                entries.append(Entry(source, finding, ids, finding.key in self.dismissed))
        return sorted(entries, key=lambda entry: KINDS.index(entry.finding.kind))

    @property
    def has_passed(self) -> bool:
        return not any(each.finding.is_serious and not each.is_dismissed for each in self.entries)

    @cached_property
    def verdict(self) -> list[str]:
        standing = [entry.finding for entry in self.entries if not entry.is_dismissed]
        return assessment(self.model, self.cut_off, standing)

    @property
    def unchecked(self) -> list[str]:
        """The tables that have too few rows for most checks."""
        sizes = {"training": len(self.model.data)}
        sizes |= {name: min(len(rows), sizes["training"]) for name, rows in self.new_rows.items()}
        return [source for source, size in sizes.items() if size < FEWEST_IN_FILE]

    def sections(self) -> Iterator[tuple[str, str | None, list[Entry]]]:
        """Yield, for each table, its title, a remark and the findings that stand."""
        for source in "training", *self.new_rows:
            entries = [each for each in self.entries if each.source == source]
            standing = [entry for entry in entries if not entry.is_dismissed]
            checked = CHECKED if source == "training" else "drift and rows of a new kind"
            remarks = [] if standing else [f"Nothing to report. Checked for {checked}."]
            if source in self.unchecked:
                remarks = [f"Not checked for {checked}: that takes {FEWEST_IN_FILE} rows."]
            if any(entry.finding.kind == "drift" for entry in standing):
                remarks.append(NOT_ON_RECORD)
            if dismissed := len(entries) - len(standing):
                remarks.append(f"Marked as fine: {counted(dismissed, 'finding')}.")
            file = self.new_rows[source].original if source in self.new_rows else None
            name = f": {file.name}" if file is not None and file.origin is not None else ""
            yield _TITLES[source] + name, " ".join(remarks), standing

    @property
    def heading(self) -> str:
        return " · ".join([self.model.data.name, self.model.name, data_summary(self.model)])

    def as_text(self) -> Iterator[RenderableType]:
        yield plain(self.heading, "dim")
        yield ""
        yield plain(" ".join(self.verdict), "bold")
        for title, remark, entries in self.sections():
            yield ""
            yield plain(title, "underline")
            for entry in entries:
                yield plain(f"- [{entry.finding.kind}] {entry.finding.summary}")
                if entry.some_rows:
                    yield plain(f"  {entry.some_rows}", "dim")
            if remark:
                yield plain(remark)

    def to_json(self) -> str:
        records = [
            {
                "kind": entry.finding.kind,
                "subject": entry.finding.subject,
                "summary": entry.finding.summary,
                "source": entry.source,
                "dismissed": entry.is_dismissed,
                "rows": entry.ids,
            }
            for entry in self.entries
        ]
        content = {
            "version": VERSION,
            "passed": self.has_passed,
            "unchecked": self.unchecked,
            "verdict": " ".join(self.verdict),
            "findings": records,
        }
        return json.dumps(content, indent=2, default=str) + "\n"

    def to_html(self) -> str:
        return str(render("findings.html.j2", report=self))
