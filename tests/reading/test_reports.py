"""Tables as reports, surveys and other programs leave them."""

import datetime
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.summary import column_facts
from csdesk.engine.data.tables.options import ColumnType, Reading
from csdesk.engine.data.tables.reading import read_again
from tests.support import CREDIT, codes, cost_file

HEADER = "zone,sales,cost,paid\n"
NORTH = "north,10,1.5,yes\nnorth,25,2.5,no\nnorth,31,4,no\n"
SOUTH = "south,47,3,yes\nsouth,52,8,no\nsouth,8,2,no\n"
ROWS = NORTH + SOUTH


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (HEADER + ",Stück,m²,\n" + ROWS, "heading_rows"),
        (HEADER + ",,€,\n" + ROWS, "heading_rows"),
        (HEADER + "----,-----,----,----\n" + ROWS, "heading_rows"),
        (HEADER + "d,c,c,d\n,,,class\n" + ROWS, "heading_rows"),
        (
            HEADER + "Where?,How many?,At what cost?,Paid?\nQID1,QID2,QID3,QID4\n" + ROWS,
            "heading_rows",
        ),
        (
            f"{HEADER}{NORTH}north Total,66,8,\n{SOUTH}south Total,107,13,\nGrand Total,173,21,\n",
            "total_row",
        ),
        (f"{HEADER}{NORTH}Σ north,66,8,\n{SOUTH}Σ south,107,13,\n", "total_row"),
        (
            HEADER + "north" + NORTH.replace("north", "") + "south" + SOUTH.replace("south", ""),
            "filled_down",
        ),
        ("".join(f'"{line}"\n' for line in (HEADER + ROWS).splitlines()), "split_lines"),
    ],
)
def test_what_is_no_case_is_set_aside_with_a_note(read, text, found):
    table, clean = read(text), read(HEADER + ROWS)
    assert [column.cells.tolist() for column in table.columns] == [
        column.cells.tolist() for column in clean.columns
    ]
    assert (table.specs, codes(table.findings)) == (clean.specs, [found])


@pytest.mark.parametrize("first", ["north,tbd,?,no", "east,,,maybe", "Total Care,10,1.5,yes"])
def test_an_odd_case_is_kept(read, first):
    assert read(f"{HEADER}{first}\n{ROWS}Total Care,3,7,no\n").rows == 8


@pytest.mark.parametrize(
    "heading", ["zone,Q1,,Q2,\n,n,sum,n,sum\n", ",Q1,,Q2,\nzone,n,sum,n,sum\n"]
)
def test_a_header_of_two_rows_is_joined(read, heading):
    table = read(heading + "a,1,2,3,4\nb,5,6,7,8\na,9,1,2,3\nb,4,5,6,7\n")
    assert (table.names, table.rows) == (["zone", "Q1 n", "Q1 sum", "Q2 n", "Q2 sum"], 4)


def test_row_names_and_backslashes(read):
    table = read('"kind" "n"\n"1" "oak" 4\n"2" "elm" 7\n"5" "oak" 1\n')
    assert (table.names, table.numbers("n").sum()) == (["row id", "kind", "n"], 12)
    assert read('"a","n"\n"2\\" pipe",1\n"a \\"b\\"",2\n').columns[0].levels == ('2" pipe', 'a "b"')
    assert read('"a","n"\n"C:\\",1\n"say ""hi""",2\n').columns[0].levels == ("C:\\", 'say "hi"')


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["8:30", "26:15:00", "12:45 AM", "1 day, 2:00:00"], [8.5, 26.25, 0.75, 26]),
        (["10,6 кг", "8,25 кг", "1.200,5 кг"], [10.6, 8.25, 1200.5]),
        (["1 year", "2 years", "3 years", "7 years", "9 years"], [1, 2, 3, 7, 9]),
        ([" $ 1,250.50 ", " $ -   ", " $ (3.00)"], [1250.5, 0, -3]),
        (["3G", "4G", "5G"], None),
        (["1", "2", "3", "4", "other"] * 4, None),
    ],
)
def test_quantities(read, cells, values):
    column = read("x|n\n" + "".join(f"{cell}|{at % 2}\n" for at, cell in enumerate(cells))).columns[
        0
    ]
    assert (None if column.levels else column.values.tolist()) == values


@pytest.mark.parametrize(
    ("name", "cells", "last"),
    [
        ("x", ["17/03/72", "25/11/99", "30/06/48"], "1948-06-30"),
        ("x", ["17/03/19", "25/11/24", "30/06/45"], "2045-06-30"),
        ("Geburtsdatum", ["17/03/12", "25/11/95", "30/06/35"], "1935-06-30"),
        ("x", ["01JAN2020:01:00:00", "03FEB2021:08:05:00"], "2021-02-03T08:05:00"),
        ("x", ["21-NOV-21 05.50.00", "23-DEC-22 03.10.00.000000000 PM"], "2022-12-23T15:10:00"),
        ("x", ["2020-01-01-01.00.00.000000", "2021-02-03-08:05:00"], "2021-02-03T08:05:00"),
        ("x", ["Mon 18 Jan 21", "Tue 19 Jan 21 20.30"], "2021-01-19T20:30:00"),
    ],
)
def test_dates(read, name, cells, last):
    column = read(f"{name},n\n" + "".join(f"{cell},1\n" for cell in cells)).columns[0]
    assert column.label(column.values[-1]) == last


def test_declared_and_far_dates(read):
    arff = (
        '@relation r\n@attribute d date "MM/dd/yyyy"\n@attribute x numeric\n@data\n03/04/2024,1\n'
    )
    assert column_facts(read(arff).columns[0])["min"] == "2024-03-04"
    file, ends = io.BytesIO(), pa.table({"end": [datetime.datetime(9999, 12, 31)]})
    pyarrow.parquet.write_table(
        ends, file, use_deprecated_int96_timestamps=True, store_schema=False
    )
    assert column_facts(read(file.getvalue()).columns[0])["max"] == "9999-12-31"
    assert (
        column_facts(read("a,b\nred,1\n", types=(("a", ColumnType.DATE),)).columns[0])["max"]
        is None
    )


def test_labels(read):
    assert read("a,n\nNA,1\nEMEA,2\nAPAC,3\n").columns[0].levels == ("APAC", "EMEA", "NA")
    assert read("a,n\nNA,1\nYES,2\nNO,3\n").columns[0].levels == ("NO", "YES")
    text = "a,n\ngood,1\ngood.,2\nA-,3\nA,4\ngood,5\n"
    assert codes(read(text).findings) == ["similar_labels"]
    assert read(text, loose_labels=True).columns[0].levels == ("A", "A-", "good")


def test_statistics_packages(read, tmp_path):
    import pyreadstat

    frame = pd.DataFrame({"plan": [1, 2, 9, 1], "age": [31.5, 99, 40, 52]})
    labels = {"plan": {1: "Basic", 2: "Plus", 9: "Refused"}, "age": {99: "Unknown"}}
    pyreadstat.write_sav(
        frame,
        tmp_path / "a",
        variable_value_labels=labels,
        missing_ranges={"plan": [9], "age": [99]},
    )
    plan, age = read((tmp_path / "a").read_bytes()).columns
    assert (plan.levels, plan.missing, np.nansum(age.values)) == (("Basic", "Plus"), 1, 123.5)
    with pytest.raises(InputError, match="damaged"):
        read((tmp_path / "a").read_bytes()[:200])
    pyreadstat.write_dta(frame, tmp_path / "b", variable_value_labels=labels)
    assert read((tmp_path / "b").read_bytes()).columns[0].levels == ("Basic", "Plus", "Refused")
    pyreadstat.write_xport(frame, tmp_path / "c")
    assert read((tmp_path / "c").read_bytes()).numbers("age").sum() == 222.5


def test_a_workbook_with_merged_labels_and_distant_cells(read):
    import xlsxwriter

    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["n", "zone"])
        sheet.write_column(1, 0, [4, 5, 6])
        sheet.merge_range("B2:B3", "north")
        sheet.write("B4", "south")
        sheet.write("XFD1048576", " ")
    assert [column.cells.tolist() for column in read(file.getvalue()).columns] == [
        ["4", "5", "6"],
        ["north", "north", "south"],
    ]


def test_a_type_is_changed_without_the_file(read):
    table = read(HEADER + ROWS)
    again = read_again(table, Reading(types=(("sales", ColumnType.CATEGORY),)), Runner())
    assert (len(again.column("sales").levels), again.numbers("cost").sum()) == (6, 21)
    with pytest.raises(InputError, match="needs the table's file"):
        read_again(table, Reading(separator=";"), Runner())


def test_a_cost_table_has_no_totals_or_remarks():
    text = "cost,good,bad,Total,Remarks\napprove,0,5,5,see the policy\ndeny,1,0,1,\nTotal,1,5,6,\n"
    assert cost_file(text) == cost_file(CREDIT)
    assert cost_file("cost,good,bad\napprove,n/a,5\ndeny,1,0\n").cells[0] == ("", "5")
