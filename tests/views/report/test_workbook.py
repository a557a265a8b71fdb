"""A corrected workbook is the user's own, and all in it follows the rows that move."""

import datetime
import io
import re
import zipfile

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import nbx_widgets as nbx
from nbx_widgets.io import copies
from nbx_widgets.io.copies.references import RowShift, copied
from nbx_widgets.io.corrected import revision_of
from tests.io.files import labels_of
from tests.refit import quick
from tests.ui.screen import Screen, on_messages
from tests.ui.test_review_sheet import DECISIONS, as_it_is, send_back, sheet_of
from tests.views.report.corrected import exact_copy, to_csv, to_excel
from tests.views.report.libreoffice import saved_by_libreoffice

# The rows 3 to 8 of the sheet. An order's id is its row's number.
ORDERS = [
    ("late parcel", 10, "post"),
    ("secret remark", 20, "post"),
    ("wrong bill", 30, "money"),
    ("lost parcel", 40, "post"),
    ("bill twice", 50, "money"),
    ("no refund", 60, "money"),
]
OPTIONS = {"label": "team", "text": "text", "numbers": "price", "dates": "day", "id": "id"}
HEADINGS = ["id", "text", "price", "day", "salary", "gross", "team"]
NEW = {"text": "=1+1", "price": 5, "day": "2024-05-05"}


def orders(more=lambda book, sheet: None, **options):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, **options}) as book:
        sheet, summary = book.add_worksheet("Ann's orders"), book.add_worksheet("Summary")
        book.add_worksheet("Apart").write_formula("A1", "=6*7", None, 42)
        day, yellow = map(book.add_format, [{"num_format": "d mmm yyyy"}, {"bg_color": "yellow"}])
        sheet.write("A1", "Orders of 2024", book.add_format({"bold": True}))
        for row, (text, price, team) in enumerate(ORDERS, 3):
            sheet.write_row(f"A{row}", [row, text, price])
            sheet.write_datetime(f"D{row}", datetime.date(2024, 1, row), day)
            sheet.write(f"E{row}", 77_000 + row)
            sheet.write_formula(f"F{row}", f"=C{row}*2", None, 2 * price)
            sheet.write(f"G{row}", team, yellow)
        sheet.add_table("A2:G8", {"name": "Orders", "columns": [{"header": h} for h in HEADINGS]})
        sheet.write("B9", "Total")
        sheet.write_formula("C9", "=SUM(C3:C8)", None, 210)
        sheet.set_column("B:D", 14)
        sheet.set_column("E:E", None, None, {"hidden": True})
        sheet.write_comment("B4", "private")
        sheet.write_comment("B6", "ask Bob")
        sheet.data_validation("G3:G8", {"validate": "list", "source": ["post", "money"]})
        rule = {"type": "formula", "criteria": "=$C3>$C$6", "format": yellow}
        sheet.conditional_format("B3:B8", rule)
        book.define_name("Prices", "='Ann''s orders'!$C$3:$C$8")
        summary.write_formula("A1", "=COUNTIF('Ann''s orders'!G3:G8,\"post\")", None, 3)
        summary.write_formula("A2", "=SUM(Prices)", None, 210)
        summary.write_formula("A3", "=SUM(Orders[price])", None, 210)
        summary.write_formula("A4", "='Ann''s orders'!B7&\"B7\"", None, "bill twiceB7")
        chart = book.add_chart({"type": "column"})
        chart.add_series({"values": "='Ann''s orders'!$C$3:$C$8"})
        sheet.insert_chart("B11", chart)
        more(book, sheet)
    return file.getvalue()


def parts(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name).decode("latin-1") for name in archive.namelist()}


def rewritten(content, change, path="xl/worksheets/sheet1.xml"):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in parts(content).items():
            archive.writestr(name, (change(text) if name == path else text).encode("latin-1"))
    return file.getvalue()


def opened(content, **options):
    return openpyxl.load_workbook(io.BytesIO(content), **options)


def column(sheet, letter):
    return [cell.value for cell in sheet[letter]]


@pytest.fixture
def edit(write):
    def edited(content=None, **edits):
        return (
            nbx.explainer(write(content or orders(), "orders.xlsx"), **OPTIONS).edit(**edits).data
        )

    return edited


def said(data):
    return " ".join(copies.cautions("xlsx", revision_of(data)))


def test_without_edits_it_is_the_very_file(write):
    content = orders()
    assert to_excel(nbx.load(write(content), **OPTIONS)).content == content


def test_a_new_label_changes_one_cell_and_leaves_the_other_parts_alone(edit):
    content = to_excel(edit(relabel={3: "money"})).content
    before, after = parts(orders()), parts(content)
    assert {name for name in before if before[name] != after[name]} == {
        "xl/worksheets/sheet1.xml",
        "xl/worksheets/sheet2.xml",  # whose stored results are out of date
    }
    old, new = opened(orders()).active, opened(content).active
    pairs = zip(sum(old.rows, ()), sum(new.rows, ()), strict=True)
    assert [b.coordinate for a, b in pairs if (a.value, a._style) != (b.value, b._style)] == ["G3"]
    assert (new["G3"].value, new["G3"].fill.fgColor.rgb) == ("money", "FFFFFF00")
    assert new.column_dimensions["E"].hidden


def test_everything_follows_removed_and_added_rows(edit, write):
    data = edit(remove=[3, 4], add=[(NEW, "post")])
    content = to_excel(data).content
    book = opened(content)
    sheet = book.active
    assert column(sheet, "B")[2:] == [*(row[0] for row in ORDERS[2:]), "=1+1", "Total"]
    assert (sheet["B7"].data_type, sheet["D7"].value) == ("s", datetime.datetime(2024, 5, 5))
    assert column(sheet, "F")[2:6] == ["=C3*2", "=C4*2", "=C5*2", "=C6*2"]
    assert sheet["C8"].value == "=SUM(C3:C7)"
    assert book["Summary"]["A4"].value == "='Ann''s orders'!B5&\"B7\""
    assert book.defined_names["Prices"].value == "'Ann''s orders'!$C$3:$C$7"
    assert (sheet.tables["Orders"].ref, sheet.tables["Orders"].autoFilter.ref) == ("A2:G7", "A2:G7")
    assert str(sheet.data_validations.dataValidation[0].sqref) == "G3:G7"
    (rules,) = sheet.conditional_formatting
    assert (str(rules.sqref), rules.rules[0].formula) == ("B3:B7", ["$C3>$C$4"])
    assert {cell.row: cell.comment.text for cell in sheet["B"] if cell.comment} == {4: "ask Bob"}
    assert re.findall(r"Row>(\d+)", parts(content)["xl/drawings/vmlDrawing1.vml"]) == ["3"]
    assert "$C$3:$C$7<" in parts(content)["xl/charts/chart1.xml"]
    assert sheet._charts[0].anchor._from.row == 9
    assert not re.search("secret|private", "".join(parts(content).values()))
    assert "become" not in said(data)

    assert opened(content, data_only=True).active["C8"].value == 185
    again = nbx.load(write(content), **OPTIONS | {"numbers": ["price", "gross"]})
    assert again.frame["gross"].tolist() == ["60", "80", "100", "120", ""]
    assert labels_of(again) == ["money", "post", "money", "money", "post"]


def test_libreoffice_opens_and_saves_it_with_the_right_values(edit, write):
    data = edit(remove=[3, 5], relabel={8: "post"}, add=[(NEW, "post")])
    saved = saved_by_libreoffice(to_excel(data).content)
    book = opened(saved, data_only=True)
    day = datetime.datetime(2024, 1, 1).replace
    assert list(book.active.values)[2:] == [
        (4, "secret remark", 20, day(day=4), 77_004, 40, "post"),
        (6, "lost parcel", 40, day(day=6), 77_006, 80, "post"),
        (7, "bill twice", 50, day(day=7), 77_007, 100, "money"),
        (8, "no refund", 60, day(day=8), 77_008, 120, "post"),
        (data.id_of(6), "=1+1", 5, day(month=5, day=5), None, None, "post"),
        (None, "Total", 175, None, None, None, None),
    ]
    assert column(book["Summary"], "A") == [4, 175, 175, "bill twiceB7"]
    assert book["Apart"]["A1"].value == 42
    assert book.active.column_dimensions["E"].hidden
    assert column(opened(saved).active, "F")[2:6] == ["=C3*2", "=C4*2", "=C5*2", "=C6*2"]
    assert labels_of(nbx.load(write(saved), **OPTIONS)) == ["post", "post", "money", "post", "post"]


def test_libreoffice_opens_and_saves_a_review_sheet():
    screen = on_messages().go("Review")
    sent = screen.press("Send a review sheet")[1]
    saved = saved_by_libreoffice(sent)
    before, after = (sum(opened(each).active.values, ()) for each in (sent, saved))
    assert [cell or "" for cell in after] == pytest.approx([cell or "" for cell in before])
    send_back(screen, saved_by_libreoffice(as_it_is(sheet_of(screen, DECISIONS))))
    assert len(screen.edits()) == 3
    assert "Kept row 1 as spam." in screen.edits()


def test_the_totals_of_an_excel_table_are_added_up_again(edit):
    content = orders(lambda _, sheet: sheet.write("C9", "=SUBTOTAL(109,Orders[price])", None, 210))
    copy = to_excel(edit(content, remove=[8], replace={3: {"price": 11}})).content
    assert opened(copy, data_only=True).active["C8"].value == 151


def test_a_workbook_that_libreoffice_wrote_can_be_corrected(edit):
    content = to_excel(edit(saved_by_libreoffice(orders()), remove=[4])).content
    assert opened(content).active["C8"].value == "=SUM(C3:C7)"


def test_an_xls_says_what_it_cannot_keep(write):
    path = write(saved_by_libreoffice(orders(), "xls"), "orders.xls")
    screen = Screen(nbx.dashboard(path, **OPTIONS))
    screen.press("Export", "header")
    assert "no other sheets, formulas or formatting" in screen.text("popup")
    name, content = screen.press("Corrected data (Excel)")
    sheet = opened(content).active
    assert (name, sheet["F3"].value, sheet["D3"].value.day) == ("orders-corrected.xlsx", 20, 3)
    assert sheet.column_dimensions["E"].hidden


def running_total(book, sheet):
    for row, total in enumerate([10, 30, 60, 100, 150, 210], 3):
        sheet.write_formula(f"F{row}", f"=C{row}" + f"+F{row - 1}" * (row > 3), None, total)


def test_a_formula_that_needs_a_removed_row_becomes_its_value_and_export_says_so(write):
    screen = Screen(nbx.dashboard(write(orders(running_total), "orders.xlsx"), **OPTIONS))
    screen.visit("7")
    screen.press("Change row 7")
    screen.press("Remove the row")
    screen.press("Export", "header")
    assert "Formulas become values in F7, Summary!A4." in screen.text("popup")
    book = opened(screen.press("Corrected data (Excel)")[1])
    assert column(book.active, "F")[5:7] == ["=C6+F5", 210]
    assert book["Summary"]["A4"].value == "bill twiceB7"


def test_what_cannot_follow_is_named(edit):
    def more(book, sheet):
        book.define_name("Best", "='Ann''s orders'!$C$5")
        sheet.write_formula("D9", '=INDIRECT("C5")', None, "")
        sheet.write_array_formula("F3:F8", "{=C3:C8*2}", None, 20)

    words = said(edit(orders(more), remove=[5]))
    assert "#REF! in the name Best" in words
    assert "INDIRECT" in words
    assert "Formulas become values in F3." in words


def shared(xml):
    xml = xml.replace("<f>C3*2</f>", '<f t="shared" ref="F3:F8" si="0">C3*2</f>')
    return re.sub(r"<f>C\d\*2</f>", '<f t="shared" si="0"/>', xml)


def prefixed(xml):
    return re.sub(r"<(/?)(?=\w+[ />])", r"<\1x:", xml).replace("xmlns=", "xmlns:x=", 1)


def unnumbered(xml):
    rows, total = xml.split('<row r="9"')
    return re.sub(r'(<c|<row) r="\w+"', r"\1", rows) + '<row r="9"' + total


@pytest.mark.parametrize("change", [shared, prefixed, unnumbered])
def test_other_ways_to_write_a_sheet(edit, change):
    data = edit(rewritten(orders(), change), remove=[3], relabel={4: "money"})
    sheet = opened(to_excel(data).content).active
    assert column(sheet, "F")[2:7] == [f"=C{row}*2" for row in range(3, 8)]
    assert (sheet["G3"].value, sheet["C8"].value) == ("money", "=SUM(C3:C7)")


def test_an_edit_to_the_first_cell_of_a_shared_formula_leaves_the_others(write):
    model = nbx.explainer(write(rewritten(orders(), shared)), label="team", numbers="gross")
    data = model.edit(replace={1: {"gross": 1}}).data
    assert column(opened(to_excel(data).content).active, "F")[2:5] == [1, "=C4*2", "=C5*2"]
    assert "values in F3." in said(data)


def test_excels_list_of_formulas_goes_with_its_entries(edit):
    link = '<Relationship Id="c" Type="http://a/calcChain" Target="calcChain.xml"/>'
    file = io.BytesIO(
        rewritten(
            orders(), lambda xml: xml.replace("</", link + "</"), "xl/_rels/workbook.xml.rels"
        )
    )
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("xl/calcChain.xml", '<calcChain><c r="F8" i="1"/></calcChain>')
    copy = parts(to_excel(edit(file.getvalue(), remove=[8])).content)
    assert "calcChain" not in "".join([*copy, *copy.values()])


def test_macros_stay_in_an_xlsm(edit):
    data = edit(orders(lambda book, _: book.add_vba_project(io.BytesIO(b"code"), True)), remove=[3])
    copy = to_excel(data)
    assert (copy.suffix, parts(copy.content)["xl/vbaProject.bin"]) == (".xlsm", "code")


def test_a_workbook_that_counts_days_from_1904(edit):
    data = edit(orders(date_1904=True), replace={3: {"day": "2024-05-05"}})
    assert opened(to_excel(data).content).active["D3"].value == datetime.datetime(2024, 5, 5)


@pytest.mark.parametrize("text", ["=A1", " a & <b> ", "a\r\nb\x01", "_x0041_", "😀 007"])
def test_typed_text_comes_back_as_it_was(edit, write, text):
    content = to_excel(edit(replace={3: {"text": text}})).content
    assert nbx.load(write(content), **OPTIONS).frame["text"].iloc[0] == text


def test_an_edit_that_is_too_long_for_a_cell_is_refused(edit):
    with pytest.raises(nbx.NbxError, match="40,000 characters"):
        to_excel(edit(replace={3: {"text": "word " * 8_000}}))


@pytest.mark.parametrize(
    ("edits", "labels", "merged"),
    [
        ({"remove": [1]}, "ppqqq", ["A2:A3", "A4:A6"]),
        ({"remove": [1, 2]}, "pqqq", ["A3:A5"]),
        ({"relabel": {1: "q"}}, "qppqqq", ["A5:A7"]),
        ({"relabel": {5: "p"}, "add": [("new", "p")]}, "pppqpqp", ["A2:A4"]),
    ],
)
def test_merged_labels(write, edits, labels, merged):
    book = openpyxl.Workbook()
    for label in ["y", "p", None, None, "q", None, None]:
        book.active.append([label, "text" if label == "y" else "some words"])
    for cells in ("A2:A4", "A5:A7"):
        book.active.merge_cells(cells)
    model = nbx.explainer(write(as_it_is(book.active)), label="y", text="text")
    content = to_excel(model.edit(**edits).data).content
    assert labels_of(nbx.load(write(content), label="y", text="text")) == list(labels)
    assert sorted(map(str, opened(content).active.merged_cells)) == merged


def test_a_hidden_column_is_left_out_of_other_formats_unless_it_is_used(edit, write):
    for copy in (to_csv, exact_copy):
        assert copy(edit(remove=[3])).text.startswith("id,text,price,day,gross,team\r\n4,")
    data = nbx.load(write(orders()), label="team", numbers="salary")
    assert "77003" in to_csv(data).text


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("SUM(A2:A9)+A$9+$A12", "SUM(A2:A8)+A$7+$A11"),
        ("SUM(A3:A4,A3:B5,A:A,3:5)", "SUM(#REF!,A3:B3,A:A,3:3)"),
        ("Other!A9+data!A9+'Data'!A9+[1]Data!A9", "Other!A9+data!A7+'Data'!A7+[1]Data!A9"),
        ('LOG10(A9)&"A9""A9"&T[[#This Row],[A9]]', 'LOG10(A7)&"A9""A9"&T[[#This Row],[A9]]'),
        ("A9_B+ZZZ9+1E9+'A9'!A9+A9!B9+A1:A1048576", "A9_B+ZZZ9+1E9+'A9'!A9+A9!B9+A1:A1048576"),
    ],
)
def test_references_move_as_in_a_spreadsheet(formula, expected):
    assert RowShift("Data", [3, 4], 9, 1).formula(formula, is_local=True) == expected


def test_a_running_total_does_not_take_in_the_added_rows():
    shift, formula = RowShift("Data", [], 9, 2), "SUM($A$2:A9)/SUM($A$2:$A$9)"
    moved = shift.formula(formula, is_local=True, is_in_table=True)
    assert moved == "SUM($A$2:A9)/SUM($A$2:$A$11)"
    assert copied("A1+$A1+A$1+A:A+Other!A1", 2, 1) == "B3+$A3+B$1+B:B+Other!B3"


@quick
@given(st.sets(st.integers(1, 9)), st.integers(1, 9), st.integers(0, 4))
def test_a_range_keeps_exactly_its_rows_that_are_left(removed, top, more):
    left = [row for row in range(1, 15) if row not in removed]
    inside = [new for new, row in enumerate(left, 1) if top <= row <= top + more]
    moved = RowShift("Data", sorted(removed), 9, 0).formula(f"A{top}:B{top + more}", is_local=True)
    assert moved == (f"A{inside[0]}:B{inside[-1]}" if inside else "#REF!")
