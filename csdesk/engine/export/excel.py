"""A workbook that decides the cases that are pasted into it, with formulas and no macros.

Each formula is stored once, as a defined name, so the file stays small however many rows it has.
"""

import io
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from xlsxwriter.utility import xl_col_to_name

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import quote
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.workbook_writing import HEADER_STYLE, new_workbook
from csdesk.engine.export.excel_formulas import SHEET, TABLES, RowFormulas
from csdesk.engine.export.program import Program, describe

ROWS = 2000
_CASES = "Cases!$1:$1048576"  # all of it, so that deleting rows or columns breaks nothing
_MOST_COLUMNS = 16_384
_TYPES = {
    ColumnType.NUMBER: "a number",
    ColumnType.CATEGORY: "text",
    ColumnType.DATE: "a date",
}
_INSTRUCTIONS = (
    "Paste your cases on the sheet Cases, with their header in the first row. The columns can be "
    "in any order, and there can be others. The sheet Decisions then has each case in the same "
    "row.",
    f"There are formulas for {ROWS:,} cases. For more, select the whole last row of Decisions and "
    "fill it down. Its hidden columns hold the working.",
    "",
)


def write_excel(program: Program, cases: Sequence[Sequence[object]] = ()) -> bytes:
    """Return the workbook. Any `cases`, with a cell for each input, go on its first sheet."""
    titles = ["case", "decision", *program.outputs, program.flags]
    row = RowFormulas(program, first=len(titles) + 2)
    if len(titles) + 2 + len(row.formulas) > _MOST_COLUMNS:
        raise InputError("This model needs more columns than a worksheet has. Prune it further.")
    file = io.BytesIO()
    with new_workbook(file) as book:
        cases_sheet = book.add_worksheet("Cases")
        decisions_sheet = book.add_worksheet(SHEET)
        about_sheet = book.add_worksheet("About")
        tables_sheet = book.add_worksheet(TABLES)
        header = book.add_format(HEADER_STYLE)
        names = row.table([source.spec.name for source in program.inputs])
        actions = row.table(program.actions)
        _write_cases(cases_sheet, header, program, cases)
        formulas = _row_of_formulas(book, program, row, actions)
        _write_decisions(book, decisions_sheet, titles, formulas, len(cases))
        about_sheet.set_column(0, 0, 120, book.add_format({"text_wrap": True}))
        about_sheet.hide_gridlines(2)
        for at, line in enumerate(
            [*_INSTRUCTIONS, *describe(program, _TYPES, "a blank cell", quote)]
        ):
            about_sheet.write_string(at, 0, line)
        _write_tables(book, tables_sheet, row.tables, names, len(program.inputs))
    return file.getvalue()


def _write_cases(
    sheet: Any, header: Any, program: Program, cases: Sequence[Sequence[object]]
) -> None:
    sheet.freeze_panes(1, 0)
    for at, source in enumerate(program.inputs):
        sheet.set_column(at, at, max(12, len(source.spec.name) + 3))
        sheet.write_string(0, at, source.spec.name, header)
    for line, cells in enumerate(cases, start=1):
        for at, cell in enumerate(cells):
            (sheet.write_string if isinstance(cell, str) else sheet.write)(line, at, cell)
        sheet.write_number(line, len(cells), line)  # so that a blank case is still a case


def _row_of_formulas(book: Any, program: Program, row: RowFormulas, actions: str) -> list[str]:
    """Return the formula for each column of the decisions, with # for the number of the row.

    `actions` is the address of the actions' names. The working is defined as names in the book.
    """
    is_case = f"${xl_col_to_name(len(program.outputs) + 4)}#"

    def case_cell(column: str) -> str:
        cell = f"INDEX({_CASES},ROW(),{column})"
        return f'IFERROR(IF(ISBLANK({cell}),"",{cell}),"")'

    def named(at: int, formula: str) -> str:
        book.define_name(name := f"step_{at}", f"={formula}")
        return name

    places = (f"{TABLES}!${xl_col_to_name(at)}$1" for at in range(len(program.inputs)))
    working = [
        case_cell(next(places)) if not formula else named(at, formula)
        for at, formula in enumerate(row.formulas)
    ]
    results = [
        f"INDEX({actions},{row.cells[program.action]}+1)",
        *(row.cells[step] for step in program.outputs.values()),
        row.flags,
    ]
    shown = [
        case_cell("1"),
        *(f'IFERROR({named(at, formula)},"")' for at, formula in enumerate(results, len(working))),
    ]

    def if_case(formulas: list[str]) -> list[str]:
        return [f'IF({is_case},{formula},"")' for formula in formulas]

    return [
        *if_case(shown),
        "",
        f"AND(is_ready,COUNTA(INDEX({_CASES},ROW(),0))>0)",
        *if_case(working),
    ]


def _write_decisions(
    book: Any, sheet: Any, titles: list[str], formulas: list[str], cases: int
) -> None:
    """Fill the sheet of decisions, with a row of formulas for each case, or `ROWS` if none."""
    status_column = len(titles)
    chance_format = book.add_format({"num_format": "0.0%"})
    sheet.freeze_panes(1, 0)
    chance_widths = [max(10, len(title) + 2) for title in titles[2:-1]]
    for at, width in enumerate([14, 24, *chance_widths, 40, 70]):
        sheet.set_column(at, at, width, chance_format if 2 <= at < status_column - 1 else None)
    sheet.set_column(status_column + 1, len(formulas) - 1, None, None, {"hidden": True})
    for at, title in enumerate(titles):
        sheet.write_string(0, at, title, book.add_format(HEADER_STYLE))
    marks = xl_col_to_name(status_column + 1)
    message = (
        'IF(NOT(is_ready),"Cases needs exactly one column called "&lacking,'
        f"IF(COUNTA(INDEX({_CASES},COUNTA(${marks}:${marks})+2,0))>0,"
        '"There are more cases than formulas. Fill the last row down.",""))'
    )
    # With no stored result, every spreadsheet works the formula out on opening.
    sheet.write_formula(
        0, status_column, message, book.add_format({"bold": True, "font_color": "#b00020"}), ""
    )
    for line in range(1, (cases or ROWS) + 1):
        for at, formula in enumerate(formulas):
            if formula:
                sheet.write_formula(line, at, formula.replace("#", str(line + 1)), None, "")


def _write_tables(
    book: Any, sheet: Any, tables: list[Sequence[float | str]], names: str, inputs: int
) -> None:
    """Fill and hide the sheet of constants.

    Its first row finds the place of each input among the columns of the cases. `names` is the
    address of the inputs' names, and `inputs` is their number.
    """
    titles = f'LOWER(TRIM(SUBSTITUTE(INDEX({_CASES},1,0),CHAR(10)," ")))'
    for at in range(inputs):
        is_match = f"({titles}=LOWER(TRIM(INDEX({names},{at + 1}))))"
        place = (
            f"IF(SUMPRODUCT(--{is_match})=1,SUMPRODUCT({is_match}*COLUMN(INDEX({_CASES},1,0))),0)"
        )
        sheet.write_array_formula(0, at, 0, at, f"{{={place}}}", None, "")
    places = f"{TABLES}!$A$1:${xl_col_to_name(inputs - 1)}$1"
    book.define_name("is_ready", f"=MIN({places})>0")
    book.define_name("lacking", f"=INDEX({names},MATCH(0,{places},0))")
    for line, cells in enumerate(zip_longest(*tables), start=1):
        for at, cell in enumerate(cells):
            (sheet.write_string if isinstance(cell, str) else sheet.write)(line, at, cell)
    sheet.hide()
