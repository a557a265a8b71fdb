"""A copy of an .xlsx or .xlsm workbook, in whose XML only the revision's cells and rows change.

A library would lose what it does not know. openpyxl drops every formula's stored value, which
programs read, and lets no reference follow a removed row.
"""

import html
import io
import math
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from functools import cached_property
from xml.dom.minidom import Element
from xml.parsers.expat import ExpatError

from nbx_widgets.errors import NbxError, listed
from nbx_widgets.io.copies import references
from nbx_widgets.io.copies.attachments import Attachments
from nbx_widgets.io.copies.package import (
    WORKBOOK,
    Package,
    add_child,
    children,
    drop,
    elements,
    parsed,
    text_of,
    written,
)
from nbx_widgets.io.copies.references import Area, Corner, RowShift
from nbx_widgets.io.copies.revision import Cells, Revision
from nbx_widgets.io.copies.sheet_values import PERCENTAGE, SheetColumns, check_size, new_width
from nbx_widgets.io.copies.sheet_xml import SHARED_STRING, SheetXml, XmlCell, XmlFormula, XmlRow

_FORMULA_TEXT = re.compile(r"<(?:\w+:)?f(?:\s[^>]*)?>([^<]+)")
_STRING_IN_USE = re.compile(r"""\st\s*=\s*["']s["'](?=.*?[<:]v\b[^>]*>\s*(\d+))""", re.DOTALL)
_SUM = re.compile(r"SUM\((\$?([A-Z]+)\$?\d+:\$?\2\$?\d+)\)")
_TABLE_TOTAL = re.compile(r"SUBTOTAL\(109,\w*\[([^][]+)\]\)")  # as in a table's row of totals
_COMPUTED_REFERENCE = re.compile(r"\b(?:INDIRECT|OFFSET)\(")
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


def is_xlsx(content: bytes) -> bool:
    is_zip = content.startswith(b"PK")
    return is_zip and WORKBOOK in map(str.lower, zipfile.ZipFile(io.BytesIO(content)).namelist())


class WorkbookCopy:
    """A workbook to make a revision in. Ask it once, for its `content` or for its `cautions`."""

    def __init__(self, content: bytes, revision: Revision) -> None:
        self._original, self._revision, self._package = content, revision, Package(content)
        self._name = revision.table.sheet or ""
        removed = sorted(place + 1 for place in revision.removed)
        last = revision.row_places[-1] + 1
        self._shift = RowShift(self._name, removed, last, len(revision.added))
        self._attachments = Attachments(self._package, self._shift)
        self._table_rows = range(revision.row_places[0] + 1, last + 1)
        self._frozen: list[str] = []  # the formulas that became values
        self._totals: dict[Corner, Area] = {}
        self._notes: dict[str, None] = {}

    @property
    def suffix(self) -> str:
        with self._refusing_damage():
            has_macros = "sheet.macroEnabled.main" in self._package.read("[content_types].xml")
        return ".xlsm" if has_macros else ".xlsx"

    def cautions(self) -> list[str]:
        if not self._revision.has_edits:
            return []
        with self._refusing_damage():
            self._prepare()
        found = []
        if self._frozen:
            found.append(f"Formulas become values in {listed(self._frozen, 3)}.")
        if broken := self._attachments.broken:
            found.append(f"Removed rows leave #REF! in {listed(broken, 3)}.")
        if any(path.startswith("xl/pivottables/") for path in self._package.paths):
            found.append("Pivot tables keep the old rows until you refresh them.")
        return [*found, *self._notes]

    def content(self) -> bytes:
        revision = self._revision
        if not (revision.has_edits or revision.new_columns):
            return self._original
        with self._refusing_damage():
            self._prepare()
            self._write_cells()
            if revision.has_edits:
                self._ask_for_calculation()
                self._forget_unused_strings()
        return self._package.content()

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        except (ExpatError, LookupError, ValueError) as error:
            raise NbxError(
                f"A part of {self._revision.table.name} cannot be copied ({error}). "
                "Save the data as CSV, or save the workbook again in Excel."
            ) from None

    @cached_property
    def _paths(self) -> dict[str, str]:
        return self._package.worksheets()

    @cached_property
    def _sheet(self) -> SheetXml:
        return SheetXml(self._package.read(self._paths[self._name]))

    @cached_property
    def _frame(self) -> Element:
        """The sheet's XML around its rows."""
        return parsed(self._sheet.frame)

    @cached_property
    def _source(self) -> SheetColumns:
        return SheetColumns(self._revision)

    @cached_property
    def _columns(self) -> dict[str, int]:
        """Each column's number. New ones follow all that the table's rows hold."""
        revision, first = self._revision, self._source.first_column + 1
        columns = {name: first + place for name, place in revision.table.column_places.items()}
        end = max(columns.values())
        if revision.new_columns:
            for number in (self._header, *self._table_rows):
                row = self._sheet.rows.get(number, XmlRow())
                if number == self._header or row.has_formulas:  # whose result may be empty
                    end = max([end, *(at for at, cell in row.cells.items() if cell.is_filled)])
                    row.pack(number, self._sheet.prefix)
        return columns | {name: at for at, name in enumerate(revision.new_columns, end + 1)}

    @property
    def _header(self) -> int:
        return (self._revision.table.header_place or 0) + 1

    @cached_property
    def _edited(self) -> set[Corner]:
        changed = self._revision.changed.items()
        return {Corner(row + 1, self._columns[name]) for row, cells in changed for name in cells}

    # Keeping the rest of the workbook right

    def _prepare(self) -> None:
        """Do all but write the rows."""
        if not self._revision.has_edits:
            return
        self._split_merged_cells()
        self._follow_formulas(self._name, self._sheet)
        for name in self._dependent_sheets():
            sheet = SheetXml(self._package.read(self._paths[name]))
            self._follow_formulas(name, sheet)
            frame = parsed(sheet.frame)
            self._attachments.move_on_sheet(frame, is_local=False)
            sheet.frame = written(frame)
            self._package.write(self._paths[name], sheet.xml(sheet.rows))
        if self._shift:
            self._attachments.move_on_sheet(self._frame, is_local=True)
            self._attachments.move_other_parts(self._paths[self._name])

    def _is_touched(self, area: Area) -> bool:
        return any(Corner(row, at) in self._edited for row in area.rows for at in area.columns)

    def _split_merged_cells(self) -> None:
        """Hand on the value of merged cells, which only the first of them holds."""
        for merged in elements(self._frame, "mergeCell"):
            area = Area.of(merged.getAttribute("ref"))
            if area.first.row > self._shift.last or area.last.row < self._table_rows.start:
                continue
            kept = [row for row in area.rows if not self._shift.removes(row)]
            is_split = self._is_touched(area)
            if is_split:
                drop(merged)
                self._notes["Merged cells that hold an edit are split."] = None
            first = self._sheet.row(area.first.row).cells.get(area.first.column, XmlCell())
            for row in kept if is_split else kept[:1]:
                if row != area.first.row:
                    self._sheet.row(row).cells[area.first.column] = cell = deepcopy(first)
                    cell.drop_formula()

    def _dependent_sheets(self) -> list[str]:
        """Find the other sheets that may take anything from this one, even by way of a third."""
        package, found = self._package, [self._name]
        names = {
            name.getAttribute("name").casefold(): text_of(name).casefold()
            for name in elements(package.root(WORKBOOK), "definedName")
        }
        mentions = {}
        for name, path in self._paths.items():
            if name != self._name:
                xml = package.read(path)
                rules = xml[xml.rfind("sheetData") :]
                mentions[name] = html.unescape(" ".join([*_FORMULA_TEXT.findall(xml), rules]))
        for sheet in found:  # which grows meanwhile
            quoted = sheet.replace("'", "''").casefold()
            words = [f"{quoted}!", f"{quoted}'!", f"{quoted}:", "indirect("]
            for path in package.linked(self._paths[sheet], "table"):
                words.append(package.root(path).getAttribute("displayName").casefold())
            while more := [name for name in names if any(word in names[name] for word in words)]:
                words += more
                names = {name: text for name, text in names.items() if name not in more}
            for name, text in list(mentions.items()):
                if any(word in text.casefold() for word in words):
                    found.append(name)
                    del mentions[name]
        return found[1:]

    def _follow_formulas(self, name: str, sheet: SheetXml) -> None:
        shift, is_local = self._shift, name == self._name
        edited, shared = self._edited if is_local else (), dict[str, tuple[Corner, str]]()
        for at, cell, formula in sheet.formulas():
            is_edited = at in edited
            is_in_table = is_local and at.row in self._table_rows
            if formula.attributes.get("t") == "shared":
                # Only the first cell has the text, which must go on fitting the others.
                if formula.text and (shift or is_edited):
                    shared[formula.attributes["si"]] = at, formula.text
                if formula.attributes["si"] in shared:
                    first, text = shared[formula.attributes["si"]]
                    text = references.copied(text, at.row - first.row, at.column - first.column)
                    cell.formula = formula = XmlFormula({}, text)
            is_whole = not is_local or self._move_array(formula)
            if is_local and shift.removes(at.row) and is_whole:
                continue
            old = formula.text
            if shift:
                formula.text = shift.formula(old, is_local=is_local, is_in_table=is_in_table)
                if _COMPUTED_REFERENCE.search(old):
                    self._notes["Check formulas with INDIRECT or OFFSET, as rows move."] = None
            is_broken = references.is_newly_broken(old, formula.text)
            if is_edited or not is_whole or (is_broken and cell.stored is not None):
                self._frozen.append(self._cell_name(name, at))
                cell.drop_formula()
            elif is_broken:
                self._attachments.broken[self._cell_name(name, at)] = None
            elif not is_local:  # LibreOffice and programs would take the old value for the new one
                cell.drop_value()
            elif not is_in_table and (area := self._summed_area(at, formula.text)):
                self._totals[at._replace(row=shift.row(at.row))] = area
            else:  # its value stays, or the sheet could not be read as data again
                self._notes["In LibreOffice, update its formulas with Ctrl+Shift+F9."] = None

    def _summed_area(self, at: Corner, formula: str) -> Area | None:
        """Find what a plain total adds up, in the copy."""
        if found := _SUM.fullmatch(formula):
            return Area.of(found[1])
        found = _TABLE_TOTAL.fullmatch(formula)
        if found and self._columns.get(found[1]) == at.column and not self._has_hidden_rows:
            rows = self._table_rows
            return self._shift.area(Area(Corner(rows[0], at.column), Corner(rows[-1], at.column)))
        return None

    @cached_property
    def _has_hidden_rows(self) -> bool:
        rows = self._sheet.rows.values()
        return any(row.attributes.get("hidden") in ("1", "true") for row in rows)

    def _move_array(self, formula: XmlFormula) -> bool:
        """Move a formula that fills several cells, and tell whether it still can."""
        if formula.attributes.get("t") not in ("array", "dataTable"):
            return True
        for attribute in formula.attributes.keys() & {"r1", "r2"}:  # the inputs of a data table
            cell = Area.of(formula.attributes[attribute])
            formula.attributes[attribute] = str(self._shift.area(cell) or cell)
        area = Area.of(formula.attributes["ref"])
        if (moved := self._shift.area(area, grows=False)) is None:
            return True  # it goes with its rows
        formula.attributes["ref"] = str(moved)
        return len(moved.rows) == len(area.rows) and not self._is_touched(area)

    def _cell_name(self, sheet: str, at: Corner) -> str:
        """Name a cell as the copy will have it."""
        if sheet == self._name:
            return str(at._replace(row=self._shift.row(at.row)))
        return f"{sheet}!{at}"

    def _ask_for_calculation(self) -> None:
        """Have Excel work out every formula on opening, and build its list of them anew."""
        for path in self._package.linked(WORKBOOK, "calcChain"):
            self._package.remove(path)
        with self._package.editing(WORKBOOK) as root:
            if not children(root, "calcPr"):
                earlier = children(root, *_BEFORE_CALCULATION)[-1]
                later = children(root)[children(root).index(earlier) + 1 :]
                add_child(root, "calcPr", next(iter(later), None))
            children(root, "calcPr")[0].setAttribute("fullCalcOnLoad", "1")

    def _forget_unused_strings(self) -> None:
        """Blank the texts that no cell has any more, or a removed row would live on in the file."""
        package = self._package
        sheets = [path for path in package.paths if re.search(r"sheets?/[^/]+\.xml$", path)]
        used = {
            int(number)
            for path in {*sheets, *self._paths.values()}
            for number in _STRING_IN_USE.findall(package.read(path))
        }
        for path in package.linked(WORKBOOK, "sharedStrings"):
            xml, pieces, end = package.read(path), list[str](), 0
            for number, string in enumerate(SHARED_STRING.finditer(xml)):
                if number not in used:
                    pieces += xml[end : string.start()], "<{0}si><{0}t/></{0}si>".format(string[1])
                    end = string.end()
            package.write(path, "".join([*pieces, xml[end:]]))

    # Writing the rows

    def _write_cells(self) -> None:
        sheet, shift, revision = self._sheet, self._shift, self._revision
        changed, added = revision.cells_to_write()
        check_size(shift.row(max(*sheet.rows, shift.last + 1)) - 1, max(self._columns.values()))
        styles = self._column_styles() if changed or added else {}
        last = sheet.row(shift.last)
        blank = {at: cell.style for at, cell in last.cells.items() if cell.style}
        shown = {name: value for name, value in last.attributes.items() if name != "hidden"}
        for place, cells in changed.items():
            self._put(sheet.row(place + 1), place + 1, cells, styles)
        rows = {shift.row(at): row for at, row in sheet.rows.items() if not shift.removes(at)}
        for number, cells in enumerate(added, shift.row(shift.last + 1) - len(added)):
            rows[number] = row = XmlRow(dict(shown))
            row.cells.update({at: XmlCell({"s": str(style)}) for at, style in blank.items()})
            self._put(row, None, cells, styles)
        for at, area in self._totals.items():
            # The reader tells a row of totals from the data by its sums.
            terms = (row.peek(area.first.column) for n, row in rows.items() if n in area.rows)
            rows[at.row].cells[at.column].store(
                math.fsum(cell.number for cell in terms), sheet.prefix
            )
        if revision.new_columns:
            self._make_room()
        sheet.frame = written(self._frame)
        self._package.write(self._paths[self._name], sheet.xml(rows))

    def _put(
        self, row: XmlRow, number: int | None, cells: Cells, styles: Mapping[str, int]
    ) -> None:
        """Write cells into a row that has this number in the original, or is new."""
        for name, cell in cells.items():
            column, value = self._columns[name], self._source.typed(name, cell)
            style = row.cells.get(column, XmlCell()).style
            if name in self._revision.new_columns:
                is_heading = number == self._header
                style = row.cells.get(column - 1, XmlCell()).style if is_heading else styles[name]
            elif styles[name] in self._formatted and style not in self._formatted:
                style = style if isinstance(value, str) else styles[name]  # a date needs a format
            at = number or self._shift.last + 1
            row.cells[column] = self._sheet.cell_of(value, style, at, is_1904=self._is_1904)
        row.pack(1, self._sheet.prefix)  # it gets its number when the sheet is written

    @cached_property
    def _formatted(self) -> set[int]:
        """The styles that have a number format."""
        return {
            style
            for path in self._package.linked(WORKBOOK, "styles")
            for formats in children(self._package.root(path), "cellXfs")
            for style, entry in enumerate(children(formats))
            if entry.getAttribute("numFmtId") not in ("", "0")
        }

    @cached_property
    def _is_1904(self) -> bool:
        settings = elements(self._package.root(WORKBOOK), "workbookPr")
        return any(each.getAttribute("date1904") in ("1", "true") for each in settings)

    def _column_styles(self) -> dict[str, int]:
        revision, styles = self._revision, dict.fromkeys(self._columns, 0)
        for name, (row, _) in self._source.examples.items():
            styles[name] = self._sheet.row(row + 1).cells.get(self._columns[name], XmlCell()).style
        for path in self._package.linked(WORKBOOK, "styles") if revision.shares else ():
            with self._package.editing(path) as root:
                for formats in children(root, "cellXfs"):
                    styles |= dict.fromkeys(revision.shares, len(children(formats)))
                    plain = dict.fromkeys(["fontId", "fillId", "borderId", "xfId"], 0)
                    add_child(
                        formats, "xf", None, numFmtId=PERCENTAGE, applyNumberFormat=1, **plain
                    )
        return styles

    def _make_room(self) -> None:
        """Give the new columns a width, and a place in the table and its filter."""
        frame, new = self._frame, {name: self._columns[name] for name in self._revision.new_columns}
        first, last = min(new.values()), max(new.values())

        def widen(element: Element) -> bool:
            area = Area.of(element.getAttribute("ref"))
            is_beside = (area.first.row, area.last.column) == (self._header, first - 1)
            if is_beside or (element.localName == "dimension" and area.last.column < last):
                wider = Area(area.first, area.last._replace(column=last))
                element.setAttribute("ref", str(wider))
            return is_beside

        # Or sorting the table would part the rows from their new cells.
        for element in children(frame, "dimension", "autoFilter"):
            widen(element)
        for path in self._package.linked(self._paths[self._name], "table"):
            with self._package.editing(path) as table:
                if table.getAttribute("tableType") in ("", "worksheet") and widen(table):
                    for element in children(table, "autoFilter"):
                        widen(element)
                    columns = children(table, "tableColumns")[0]
                    highest = max(int(each.getAttribute("id")) for each in children(columns))
                    for number, name in enumerate(new, highest + 1):
                        add_child(columns, "tableColumn", id=number).setAttribute("name", name)

        if not children(frame, "cols"):
            add_child(frame, "cols", children(frame, "sheetData")[0])
        columns = children(frame, "cols")[0]
        spans = []
        for old in children(columns):  # one entry may stand for many columns, and hide them
            low, high = int(old.getAttribute("min")), int(old.getAttribute("max"))
            parts = (low, min(high, first - 1)), (max(low, last + 1), high)
            spans += [(*part, dict(old.attributes.items())) for part in parts if part[0] <= part[1]]
            columns.removeChild(old)
        for name, at in new.items():
            spans.append(
                (at, at, {"width": str(new_width(self._revision, name)), "customWidth": "1"})
            )
        for low, high, attributes in sorted(spans, key=lambda span: span[0]):
            add_child(columns, "col", None, **attributes | {"min": low, "max": high})
