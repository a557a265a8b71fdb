"""What lies on a sheet besides its cells, or points at them, and follows the rows that move.

That is merged cells, rules, links, filters, tables, comments, pictures, charts and names.
"""

import re
from contextlib import suppress
from xml.dom.minidom import Element

from nbx_widgets.io.copies.package import (
    WORKBOOK,
    Package,
    children,
    drop,
    elements,
    set_text,
    text_of,
)
from nbx_widgets.io.copies.references import Area, RowShift, is_newly_broken

_RULES = ("conditionalFormatting", "dataValidation", "sparkline")
_GROWING = ("dimension", "autoFilter", "sortState", "sortCondition", "protectedRange")
_FIXED = ("mergeCell", "hyperlink", "ignoredError", "comment", "threadedComment", "location")
_FORMULAS = ("f", "formula", "formula1", "formula2", "calculatedColumnFormula", "totalsRowFormula")
# A comment's box is in VML, which need not be well-formed XML.
_SHAPE = re.compile(r"<(\w+):shape\s.*?</\1:shape>", re.DOTALL)
_SHAPE_ROW = re.compile(r"(?<=:Row>)\d+")
_SHAPE_ANCHOR = re.compile(r"(?<=:Anchor>)\s*\d+(?:\s*,\s*\d+){7}")


class Attachments:
    """A mover of attachments, which notes those that pointed at a removed row."""

    def __init__(self, package: Package, shift: RowShift) -> None:
        self._package, self._shift = package, shift
        self.broken: dict[str, None] = {}

    def move_on_sheet(self, sheet: Element, *, is_local: bool) -> None:
        """Move what a worksheet's XML holds. `is_local` says that it is the one that changes."""
        for rule in elements(sheet, *_RULES):
            down = self._move_areas(rule, grows=rule.localName != "sparkline") if is_local else 0
            if down is None:
                continue
            for formula in elements(rule, *_FORMULAS):
                if is_local and rule.localName != "sparkline":
                    new = self._shift.rule(text_of(formula), down, is_local=True)
                else:
                    new = self._shift.formula(text_of(formula), is_local=is_local)
                self._set_formula(formula, new, "a rule for cells")
        for link in elements(sheet, "hyperlink"):
            if (place := link.getAttribute("location")) and not link.hasAttribute("r:id"):
                link.setAttribute("location", self._shift.formula(place, is_local=is_local))
        if is_local:
            self._move_ranges(sheet)
            for breaks in elements(sheet, "rowBreaks"):
                for each in children(breaks):
                    row = self._shift.row(int(each.getAttribute("id")) + 1) - 1
                    each.setAttribute("id", str(row))

    def move_other_parts(self, sheet_path: str) -> None:
        package, shift = self._package, self._shift
        kinds = ("table", "comments", "threadedComment", "pivotTable", "drawing")
        for path in package.linked(sheet_path, *kinds):
            with package.editing(path) as root:
                self._move_ranges(root)
                if root.localName == "table":
                    self._move_areas(root, grows=True)
                for corner in elements(root, "from", "to"):
                    for row in children(corner, "row"):  # counted from 0
                        set_text(row, str(shift.row(int(text_of(row)) + 1) - 1))
        for path in package.linked(sheet_path, "vmlDrawing"):
            with suppress(UnicodeDecodeError):  # then a comment's box opens where it did
                package.write(path, _SHAPE.sub(self._moved_shape, package.read(path)))
        for path in package.paths:
            if re.fullmatch(r"xl/(charts|tables|pivotcache)/(?!pivotcacherecords)[^/]+\.xml", path):
                self._move_sources(path, is_local=path in package.linked(sheet_path, "table"))
        with package.editing(WORKBOOK) as root:
            for name in elements(root, "definedName"):
                new = shift.rule(text_of(name), 0, is_local=False)
                self._set_formula(name, new, f"the name {name.getAttribute('name')}")

    def _move_sources(self, path: str, *, is_local: bool) -> None:
        with self._package.editing(path) as root:
            for formula in elements(root, *_FORMULAS):
                if root.localName == "table":  # its formulas are written for its first row
                    new = self._shift.rule(text_of(formula), 0, is_local=is_local)
                    self._set_formula(formula, new, "a table")
                else:
                    new = self._shift.formula(text_of(formula), is_local=False)
                    self._set_formula(formula, new, "a chart")
            for source in elements(root, "worksheetSource"):
                if source.getAttribute("sheet") == self._shift.sheet and source.hasAttribute("ref"):
                    area = Area.of(source.getAttribute("ref"))
                    source.setAttribute("ref", str(self._shift.area(area) or area))

    def _set_formula(self, element: Element, new: str, owner: str) -> None:
        if new != (old := text_of(element)):
            set_text(element, new)
        if is_newly_broken(old, new):
            self.broken[owner] = None

    def _move_ranges(self, root: Element) -> None:
        for element in elements(root, *_GROWING, *_FIXED):
            self._move_areas(element, grows=element.localName in _GROWING)
        for merged in elements(root, "mergeCell"):
            if ":" not in merged.getAttribute("ref"):
                drop(merged)

    def _move_areas(self, element: Element, *, grows: bool) -> int | None:
        """Move an element's cells, and say how far down the first went; None if all are gone."""
        inner = children(element, "sqref")  # as newer kinds of rule have it
        attribute = "sqref" if element.hasAttribute("sqref") else "ref"
        text = text_of(inner[0]) if inner else element.getAttribute(attribute)
        old = list(map(Area.of, text.split()))
        new = [moved for area in old if (moved := self._shift.area(area, grows=grows))]
        if not old:
            return 0
        if not new:
            if element.localName not in ("table", "location"):  # their parts need them
                drop(element)
            return None
        if inner:
            set_text(inner[0], " ".join(map(str, new)))
        else:
            element.setAttribute(attribute, " ".join(map(str, new)))
        return min(area.first.row for area in new) - min(area.first.row for area in old)

    def _moved_shape(self, shape: re.Match[str]) -> str:
        if not (found := _SHAPE_ROW.search(shape[0])):
            return shape[0]
        row = int(found[0]) + 1
        if self._shift.removes(row):
            return ""
        down = self._shift.row(row) - row

        def moved_box(anchor: re.Match[str]) -> str:
            numbers = list(map(int, anchor[0].split(",")))
            for at in (2, 6):  # its top row and its bottom row
                numbers[at] = max(numbers[at] + down, 0)
            return ", ".join(map(str, numbers))

        return _SHAPE_ANCHOR.sub(moved_box, _SHAPE_ROW.sub(str(row + down - 1), shape[0]))
