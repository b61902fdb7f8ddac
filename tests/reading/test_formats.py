import bz2
import datetime
import gzip
import io
import lzma
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from csdesk.engine.base.findings import InputError
from csdesk.engine.costs.exchange.files import read_cost_table
from csdesk.engine.data.tables.formats import limits
from tests.support import codes

FRAME = pd.DataFrame(
    {
        "code": ["007", "120", "031"],
        "price": [1.234, np.nan, -2.5],
        "day": pd.to_datetime(["2024-02-01 00:00", "2024-03-04 18:00", None]),
        "paid": ["yes", "no", "no"],
    }
)
ARFF = """% A comment
@RELATION sales
@attribute code {'120', '007', '031'}
@attribute "price" REAL
@attribute day date "yyyy-MM-dd HH:mm"
@attribute paid {no,yes}
@data
'007', 1.234, "2024-02-01 00:00", yes % another
{1 ?, 2 "2024-03-04 18:00"}
031,-2.5,?,no
"""


def workbook(engine="openpyxl", **sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine=engine) as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
    return file.getvalue()


def old_workbook():
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet, dates = book.add_sheet("sales"), xlwt.easyxf(num_format_str="DD/MM/YYYY")
    for row, cells in enumerate([FRAME.columns, *FRAME.itertuples(index=False)]):
        for position, cell in enumerate(cells):
            if not pd.isna(cell):
                sheet.write(row, position, cell, *[dates] * (position == 2))
    book.save(file)
    return file.getvalue()


def archive(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return file.getvalue()


CSV = FRAME.to_csv(index=False)
FORMATS = {
    "xlsx behind a cover": lambda: workbook(cover=pd.DataFrame({"Sales": ["2024"]}), sales=FRAME),
    "xls": old_workbook,
    "ods": lambda: workbook("odf", sales=FRAME),
    "parquet": lambda: FRAME.astype({"paid": "category"}).set_axis([5, 9, 7]).to_parquet(),
    "arff": lambda: ARFF,
    "xz": lambda: lzma.compress(CSV.encode()),
    "zip": lambda: archive(
        **{"a/s.csv": CSV, "__MACOSX/a/._s.csv": "x" * 999, "read.txt": "y" * 999}
    ),
    "xlsx in a zip": lambda: archive(**{"s.xlsx": workbook(sales=FRAME)}),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_same_table(read, kind):
    table, plain = read(FORMATS[kind]()), read(CSV)
    assert (table.names, table.findings) == (plain.names, ())
    for found, expected in zip(table.columns, plain.columns, strict=True):
        assert (found.type, found.levels) == (expected.type, expected.levels)
        np.testing.assert_array_equal(found.values, expected.values)
    assert table.column("day").values[1] == 19786.75


def test_parquets_own_types(read):
    moment = pd.Timestamp("2024-01-01 01:00", tz="Europe/Paris")
    frame = pd.DataFrame(
        {"a": [Decimal("1.250")], "b": [datetime.date(1970, 1, 3)], "c": [moment], "d": [[1]]}
    )
    assert [column.label(column.values[0]) for column in read(frame.to_parquet()).columns] == [
        "1.25",
        "1970-01-03",
        "2024-01-01",
        "[1]",
    ]


def test_error_cells_are_missing(read):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["margin", "grade"], [0.5, "#N/A"], ["#DIV/0!", "gold"], [0.25, "gold"]):
        book.active.append(row)
    book.save(file)
    assert [(column.type, column.missing) for column in read(file.getvalue()).columns] == [
        ("number", 1),
        ("category", 1),
    ]


@pytest.mark.parametrize("packing", ["workbook", "zip"])
def test_of_several_tables_the_largest_is_read_unless_another_is_named(read, packing):
    frames = {"small": FRAME, "large": pd.concat([FRAME] * 2)}
    content = (
        workbook(**frames)
        if packing == "workbook"
        else archive(**{name: frame.to_csv() for name, frame in frames.items()})
    )
    assert (read(content).rows, codes(read(content).findings)[0]) == (6, "several_tables")
    assert read(content, sheet="Small").rows == 3
    with pytest.raises(InputError, match="holds no “other”"):
        read(content, sheet="other")


def test_a_cost_table_can_be_a_workbook(write):
    content = workbook(costs=pd.DataFrame({"cost": ["approve", "deny"], 0: [0, 1.5], 1: [5, 0]}))
    table = read_cost_table(write(content, "costs.xlsx"))
    assert (table.outcomes, table.cells) == (("0", "1"), (("0", "5"), ("1.5", "0")))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: workbook(sales=FRAME)[:-40], "damaged"),
        (lambda: old_workbook()[:900], "damaged"),
        (lambda: FRAME.to_parquet()[:-40], "damaged or incomplete Parquet"),
        (lambda: ARFF + "1,2\n", "Line 11 .* 4 attributes"),
        (lambda: "<html><table>", "web page"),
        (lambda: '[{"a": 1}]', "JSON"),
        (archive, "binary data|no file"),
        (lambda: ",".join(map("c{}".format, range(10_001))) + "\n1", "10,001 columns"),
        (lambda: "a,b\n" + "1,2\n" * 300 + "x" * 140_000 + ",1\n", "131,072 characters"),
        (lambda: gzip.compress(b"a,b\n" * 2000), "over 1,000 rows"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(read, content, cause, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 1000)
    with pytest.raises(InputError, match=cause):
        read(content())


def test_bzip2_is_read_at_any_level_and_its_damage_is_named(read):
    packed = bz2.compress(FRAME.to_csv(index=False).encode(), compresslevel=1)
    assert read(packed).names == list(FRAME)
    with pytest.raises(InputError, match="damaged or incomplete"):
        read(packed[:30] + bytes(20) + packed[50:])
