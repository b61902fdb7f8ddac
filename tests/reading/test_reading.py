import gzip

import numpy as np
import pytest

from csdesk.engine.base.findings import InputError
from csdesk.engine.data.tables.options import ColumnType
from tests.support import codes

CLEAN = "name,price,city\nÅsa,1234.5,Köln\nBob,-7.25,\nCy,,Köln\n"
SAME_TABLE = {
    "clean": CLEAN,
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR only": CLEAN.replace("\n", "\r"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "decimal commas": "name;price;city\nÅsa;1.234,50;Köln\nBob;-7,25;\nCy;;Köln\n",
    "currency": 'name,price,city\nÅsa,"$1,234.50",Köln\nBob,($7.25),\nCy,,Köln\n',
    "markers": "name,price,city\nÅsa,1234.5,Köln\nBob,-7.25,N/A\nCy,#DIV/0!,Köln\n",
    "separator hint": "sep=|\n" + CLEAN.replace(",", "|"),
    "title and blank lines": "Sales report,,\n\n" + CLEAN + ",,\n\n",
    "padding": 'name, price, city\nÅsa, 1234.5, "Köln"\nBob, -7.25, \nCy, , köln \n',
    "trailing separators": CLEAN.replace("\n", ",\n"),
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_ways_of_saving_one_table_read_alike(read, content):
    table = read(content)
    assert table.names == ["name", "price", "city"]
    np.testing.assert_array_equal(table.numbers("price"), [1234.5, -7.25, np.nan])
    assert table.column("name").levels == ("Bob", "Cy", "Åsa")
    assert table.column("city").levels == ("Köln",)
    assert table.column("city").missing == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("a,b\n", "header but no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 .* has 3 cells"),
        ('a,b\n1,"open\n3,4\n', "Line 2 .* quotation mark"),
        (b"PK\x03\x04....", "damaged"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "incomplete gzip"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_codes_keep_their_digits(read):
    table = read("zip,card\n01234,12345678901234567\n99999,12345678901234568\n")
    assert table.column("zip").levels == ("01234", "99999")
    assert len(table.column("card").levels) == 2


def test_na_is_namibia_among_country_codes_and_none_is_a_level(read):
    table = read("country,extras,size\nNA,None,NA\nDE,Spa,big\nFR,None,small\n")
    assert [column.missing for column in table.columns] == [0, 0, 1]


def test_the_order_of_dates_is_proven_or_else_reported(read):
    us, unsure = (read(f"day\n01/02/2024\n{last}\n") for last in ("12/31/2024", "03/04/2024"))
    assert [table.columns[0].label(table.columns[0].values[0]) for table in (us, unsure)] == [
        "2024-01-02",
        "2024-02-01",
    ]
    assert (codes(us.findings), codes(unsure.findings)) == ([], ["ambiguous_dates"])


def test_a_slip_in_a_number_column_is_reported(read):
    table = read("a,b\n" + "".join(f"{number},x\n" for number in range(40)) + "1O,x\n")
    assert table.column("a").type is ColumnType.NUMBER
    assert codes(table.findings) == ["unreadable_cells"]


@pytest.mark.parametrize(
    ("last_row", "rows"),
    [("Summe,6,60,", 3), ("Total,6,60,all", 3), (",,60,", 3), ("d,6,5,yes", 4), ("d,4,40,", 4)],
)
def test_a_last_row_of_sums_is_left_out(read, last_row, rows):
    table = read(f"name,count,price,paid\na,1,10,yes\nb,2,20,no\nc,3,30,no\n{last_row}\n")
    assert table.rows == rows
    assert ("total_row" in codes(table.findings)) == (rows == 3)


def test_repeated_and_missing_names_are_made_distinct(read):
    assert read("a,a,,b\n1,2,3,4\n").names == ["a", "a_2", "column_3", "b"]


def test_a_tiny_file_is_read_like_the_first(read):
    first = read("grade,day\n1,12/31/2024\nA,01/02/2024\nB,01/03/2024\n")
    grade, day = read("grade,day\n1,01/02/2024\n", first.specs).columns
    assert grade.levels == ("1",)
    assert day.label(day.values[0]) == "2024-01-02"


def test_a_guessed_encoding_is_shown_at_work_and_can_be_set(read):
    """Two words are too few to tell Western from Central European letters by."""
    guessed, told = (
        read(CLEAN.encode("cp1252"), encoding=encoding) for encoding in (None, "cp1252")
    )
    assert f"which gives “{guessed.column('name').cells[0]}”" in guessed.findings[0].message
    assert (told.column("name").levels, told.findings) == (("Bob", "Cy", "Åsa"), ())
