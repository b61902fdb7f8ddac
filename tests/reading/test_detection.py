import numpy as np
import pytest

from csdesk.engine.data.encoding import encode, learn_features
from csdesk.engine.data.recipe.fitting import date_parts, with_parts
from csdesk.engine.data.recipe.recipe import Recipe
from csdesk.engine.data.tables.options import NO_HEADER, ColumnType, DateOrder
from tests.support import codes

ROWS = "north,10,yes\nsouth,25,no\nnorth,31,no\nsouth,47,yes\nnorth,52,no\nsouth,8,no\n"
TABLE = "zone,sales,paid\n" + ROWS


def labels(column):
    return [None if np.isnan(value) else column.label(value) for value in column.values]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1 234,50 €", 1234.5),
        ("CHF 1'234.50", 1234.5),
        ("R$ 1.234,5", 1234.5),
        ("₹12,34,567.5", 1234567.5),
        ("(12.50)", -12.5),
        ("$(12.50)", -12.5),
        ("-$12.50", -12.5),
        ("12,50- kr", -12.5),
        ("€ 5,-", 5),
        ("−12.5", -12.5),
        ("7,5 %", 0.075),
        ("%7,5", 0.075),
        ("(7.5%)", -0.075),
        ("１２．５", 12.5),
        ("١٢٫٥", 12.5),
        ("1,5E+03", 1500),
        ("12,- Kč", 12),
        ("1200円", 1200),
        ("12,5 руб.", 12.5),
    ],
)
def test_numbers(read, cell, value):
    assert read(f"a\tb\n{cell}\tx\n").numbers("a")[0] == value


@pytest.mark.parametrize(
    "cell",
    [
        "2024/03/15",
        "15.3.2024",
        "15. 3. 2024",
        "3/15/24",
        "15-Mar-24",
        "March 15th, 2024",
        "15. März 2024",
        "Friday, 15 March 2024",
        "15 mars 2024",
        "15 de marzo de 2024",
        "15 марта 2024 г.",
        "2024年3月15日",
        "2024. 03. 15.",
        "15 Mrz 2024",
        "3/15/2024 12:00:00 AM",
        "2024-03-15T01:00:00+01:00",
        "15MAR2024",
    ],
)
def test_dates(read, cell):
    assert labels(read(f"a\tb\n{cell}\tx\n").columns[0]) == ["2024-03-15"]


@pytest.mark.parametrize(
    "cell", ["1.2.3", "10-20", "May", "12 Market Street", "3 of 10", "10.0.0.12"]
)
def test_what_is_no_date_or_number(read, cell):
    assert read(f"a\tb\n{cell}\tx\n").columns[0].levels == (cell,)


def test_bare_numbers_are_dates_only_when_that_is_known(read):
    text = "a,b\n45366,x\n20240315,y\n"
    assert read(text).columns[0].type == "number"
    assert labels(read(text, types=(("a", ColumnType.DATE),)).columns[0]) == ["2024-03-15"] * 2


def test_another_column_or_the_user_settles_the_order_of_dates(read):
    text = "unsure,other\n01/02/2024,12/31/2024\n03/04/2024,01/02/2024\n"
    assert (labels(read(text).columns[0])[0], read(text).findings) == ("2024-01-02", ())
    assert labels(read(text, dates=DateOrder.DAY_FIRST).columns[0])[0] == "2024-02-01"
    short = read("day,b\n24-01-05,x\n24-02-28,x\n24-03-14,x\n")
    assert (labels(short.columns[0])[0], codes(short.findings)) == (
        "2024-01-05",
        ["ambiguous_dates"],
    )


def test_an_ambiguous_number_is_reported_until_it_is_settled(read):
    text = "a;b\n1.234;x\n2.500;y\n"
    assert codes(read(text).findings) == ["ambiguous_numbers"]
    assert (read(text, decimal=".").numbers("a")[0], read(text, decimal=".").findings) == (
        1.234,
        (),
    )


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Москва", "Новосибирск", "одобрено", "отказано"]),
        ("cp1250", ["Łódź", "Białystok", "Częstochowa", "Świętokrzyskie"]),
        ("cp1250", ["Plzeň", "Třebíč", "Brno"]),
        ("cp1254", ["Eskişehir", "Muğla", "İzmir"]),
        ("cp1253", ["Αθήνα", "Θεσσαλονίκη", "εγκρίθηκε", "απορρίφθηκε"]),
        ("cp932", ["東京都", "大阪府", "承認されました", "いいえ"]),
        ("cp1252", ["São Paulo", "Zürich", "Besançon", "Århus"]),
    ],
)
def test_encodings(read, monkeypatch, encoding, words):
    regions = {"cp1250": "cs", "cp1251": "ru", "cp1253": "el", "cp1254": "tr", "cp932": "ja"}
    monkeypatch.setenv("LC_CTYPE", regions.get(encoding, "C"))
    text = "city,n\n" + "".join(f"{word},{at}\n" for at, word in enumerate(words * 3))
    assert read(text.encode(encoding)).columns[0].levels == tuple(sorted(words))
    assert read(text.encode(encoding), encoding=encoding).findings == ()


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Report,May 2024\nMade by,finance\n" + TABLE, "title_rows"),
        (TABLE + "\nSource: the ledger\n* provisional\n", "footer_rows"),
        (TABLE + "Итого,173,\nAverage,28.8,\nPrinted on 1 May,,\n", "total_row"),
        (TABLE.replace("north,31", "zone,sales,paid\nnorth,31"), "repeated_header"),
        (TABLE.replace(",", "   "), None),
    ],
)
def test_layouts(read, text, found):
    table = read(text)
    assert (table.names, table.rows, table.numbers("sales").sum()) == (
        ["zone", "sales", "paid"],
        6,
        173,
    )
    assert codes(table.findings)[-1:] == ([found] if found else [])


def test_a_missing_header_and_one_of_years(read):
    assert (read(ROWS).rows, codes(read(ROWS).findings)) == (6, ["no_header"])
    assert read(ROWS, header=1).names == ["north", "10", "yes"]
    assert read(TABLE, header=NO_HEADER).rows == 7
    assert read("name,2023,2024\na,1,2\nb,3,4\n").names == ["name", "2023", "2024"]
    assert read("north,10,yes\n", read(ROWS).specs).rows == 1


def test_every_guess_about_cells_can_be_overridden(read):
    text = 'n,label,zip\n1,Yes,="0012"\n-999.0,yes,34\n3,null,56\n'
    assert codes(read(text).findings) == ["merged_labels", "missing_markers"]
    assert read(text).column("zip").levels == ("0012", "34", "56")
    table = read(
        text,
        missing=("-999",),
        not_missing=("null",),
        exact_labels=True,
        types=(("zip", ColumnType.NUMBER),),
    )
    assert list(map(labels, table.columns)) == [
        ["1", None, "3"],
        ["Yes", "yes", "null"],
        ["12", "34", "56"],
    ]
    assert read(TABLE + "Total,173,\n", keep_all_rows=True).rows == 7


def test_one_word_among_numbers_is_a_gap_and_mixed_currencies_are_reported(read):
    table = read("a,b\n1,$1\n2,€2\nonbekend,$3\n4,$4\n5,$5\n")
    assert (table.columns[0].missing, codes(table.findings)) == (
        1,
        ["unreadable_cells", "mixed_currencies"],
    )


def test_a_tiny_file_in_another_locale_is_encoded_as_the_first(read):
    first = read(
        "code,land,n,day\n007,NA,-1,2024-03-15\n012,DE,2.5,2024-03-16\n013,FR,3,\n", missing=("-1",)
    )
    features = learn_features(first, first.names, np.arange(3))
    later = read("day;n;LAND;code\n15.03.2024;-1;NA;7\n16.03.2024;2,5;de;12\n", first.specs)
    np.testing.assert_array_equal(
        encode(later, features).matrix, encode(first, features).matrix[:2]
    )


def test_a_date_gives_the_parts_that_come_round_again(read):
    table = read(
        "day,b\n2022-01-03 09:30,x\n2023-02-01 23:00,x\n2024-06-09 00:00,x\n2024-07-09 00:00,x\n"
    )
    parts = date_parts(table, "day", np.arange(4))
    weekday, season, hour = with_parts(Recipe(), parts, table).compute(table).columns[2:]
    assert (weekday.values[:3].tolist(), hour.values[:3].tolist()) == ([0, 2, 6], [9, 23, 0])
    assert season.values[:3] == pytest.approx([2, 31, 160], abs=1)
