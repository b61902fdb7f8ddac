"""Values keep their meaning in every format, and new cases are never repaired."""

import datetime
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.data.flags import flag_column
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.tables.formats.source import Pasted
from csdesk.engine.data.tables.options import Reading
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.writing import write_table

AGES = [str(18 + at % 60) for at in range(300)]


def read(content, like=(), **options):
    origin = content
    if not isinstance(content, Path):
        origin = Pasted("t.csv", content.encode() if isinstance(content, str) else content)
    return read_table(origin, Runner(), like, Reading(**options))


def column(cells, like=()):
    lines = (f"{cell},{at}" for at, cell in enumerate(cells))
    return read("\n".join(["value,row", *lines]), like).column("value")


def labels(column):
    return ["" if np.isnan(value) else column.label(value) for value in column.values]


@pytest.mark.parametrize(
    ("cells", "kind", "last"),
    [
        ([*AGES, ">180", "<5", "90+"], "number", ["180", "5", "90"]),
        (["<30", ">30", "NO"] * 9, "category", ["<30", ">30", "NO"]),
        (["1", "2", ">2"] * 9, "category", ["1", "2", ">2"]),
        ([*AGES, "refused", "not asked", "tbc", "adult", "44"], "number", ["", "44"]),
        ([*AGES, "V58", "V45", "E849"], "category", ["V58", "V45", "E849"]),
        (["12.50 DR", "80.00 CR", "3.10 DR"], "number", ["-12.5", "80", "-3.1"]),
        (["Jan-87", "Mar-98", "Dec-11"], "date", ["1987-01-01", "1998-03-01", "2011-12-01"]),
        ([f"{month:02}/01/2025" for month in range(1, 13)], "date", ["2025-12-01"]),
        ([f"01/{month:02}/2025" for month in range(1, 13)], "date", ["2025-12-01"]),
        (["car", "study\0\0", "car"], "category", ["car", "study", "car"]),
    ],
)
def test_cells_keep_their_meaning(cells, kind, last):
    found = column(cells)
    assert (found.type, labels(found)[-len(last) :]) == (kind, last)
    assert labels(column(cells[-3:], [found.spec])) == labels(found)[-3:]


def test_new_cases_keep_their_blanks_and_their_last_row():
    like = read(
        "alert,grade,income\nfraud,Good,5\n,Average,\n,Poor,7\nlate,Good,8\n,Poor,9\n,Good,3\n",
        keep_all_rows=True,
    ).specs
    new = read("alert,grade,income\nfraud,Good,1\n,Poor,2\n,Good,4\nlate,Poor,8\n,Average,\n", like)
    assert labels(new.column("alert")) == ["fraud", "", "", "late", ""]


def test_new_cases_are_filled_down_if_training_was():
    report = "region,sales\nNorth,1\n,2\n,4\nSouth,8\n,9\n,20\n"
    assert (
        labels(read(report, read(report).specs).column("region")) == ["North"] * 3 + ["South"] * 3
    )


def test_a_lost_time_of_day_is_flagged():
    trained = column(["2025-01-01 08:30", "2025-01-02 23:10"])
    assert flag_column(column(["2025-01-03 00:00"], [trained.spec]), trained.spec, None) == {}
    new = column(["2025-01-03", ""], [trained.spec])
    assert flag_column(new, trained.spec, None)["time of day lost in value"].tolist() == [
        True,
        False,
    ]


def test_arff_weights_are_weights():
    table = read("@relation r\n@attribute y {a,b}\n@attribute x real\n@data\na,1,{9}\nb,2\n")
    assert table.numbers(suggest_roles(table).column(Role.WEIGHT)).tolist() == [9, 1]


@pytest.mark.parametrize(
    ("region", "page", "word"),
    [("C", "cp1252", "Numéro"), ("pl_PL.UTF-8", "cp1250", "Łódź"), ("ru_RU", "cp1251", "Город")],
)
def test_a_code_page_is_the_regions_or_else_the_models(monkeypatch, region, page, word):
    content = f"{word};n\n1;2\n3;4\n".encode(page)
    monkeypatch.setenv("LC_CTYPE", region)
    trained = read(content)
    assert trained.names == [word, "n"]
    monkeypatch.setenv("LC_CTYPE", "el_GR")
    assert read(content, trained.specs).names == [word, "n"]
    with pytest.raises(InputError, match="--encoding"):
        read(content).require([word])


@pytest.mark.parametrize(
    ("kind", "display", "number", "label"),
    [
        ("sav", "TIME8", 55 * 3600, "55"),
        ("sav", "MOYR8", 13_900_032_000, "2023-04-05"),
        ("sav", "DATETIME20", 13_900_035_600, "2023-04-05 01:00:00"),
        ("por", "EDATE10", 13_900_032_000, "2023-04-05"),
        ("dta", "%tdnn/dd/CCYY", 366, "1961-01-01"),
        ("dta", "%tc", 86_401_000, "1960-01-02 00:00:01"),
        ("dta", "%tw", 53, "1961-01-08"),
        ("dta", "%tm", 780, "2025-01-01"),
        ("dta", "%tq", 5, "1961-04-01"),
        ("xpt", "MONYY7.", 366, "1961-01-01"),
        ("xpt", "TIME8.", 25 * 3600, "25"),
    ],
)
def test_statistics_packages_count_dates_and_durations(tmp_path, kind, display, number, label):
    write = getattr(pyreadstat, f"write_{kind.replace('xpt', 'xport')}")
    values = [*[float(number)] * 99, np.nan, 1e12 if "-" in label else number]
    write(
        pd.DataFrame({"WHEN": values}).assign(N=range(101)),
        path := tmp_path / f"t.{kind}",
        variable_format={"WHEN": display},
    )
    found = labels(read(path).column("WHEN"))
    assert (found[0].replace("T", " "), found[99], len(found)) == (label, "", 101)


def test_a_stray_code_changes_no_other_label(tmp_path):
    def write(codes):
        names = {"region": {1: "North", 2: "South", 3: "East"}}
        frame = pd.DataFrame({"region": np.array(codes, float)})
        pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=names)
        return tmp_path / "t.sav"

    trained = read(write([1, 2, 3] * 9 + [7]))
    assert labels(trained.column("region"))[-2:] == ["East", "7"]
    assert labels(read(write([1, 8, 9]), trained.specs).column("region")) == ["North", "8", "9"]


def test_a_statistics_file_takes_the_encoding(tmp_path):
    path = tmp_path / "t.dta"
    pd.DataFrame({"town": ["Xxxx", "Bern"]}).to_stata(path, write_index=False, version=114)
    path.write_bytes(path.read_bytes().replace(b"Xxxx", "Łódź".encode("cp1250")))
    assert labels(read(path, encoding="cp1250").column("town")) == ["Łódź", "Bern"]


def test_parquet_keeps_identifiers_durations_and_far_dates(tmp_path):
    far = pa.array([0, 1_700_000_000_000_000], pa.timestamp("ms"))
    table = {
        "id": [40001234007.0, None],
        "waited": pa.array([datetime.timedelta(hours=26.5), None], pa.duration("ns")),
        "valid": pa.StructArray.from_arrays([far], ["until"]),
    }
    pyarrow.parquet.write_table(pa.table(table), tmp_path / "t.parquet")
    found = read(tmp_path / "t.parquet")
    assert found.column("id").cells.tolist() == ["40001234007", ""]
    assert labels(found.column("waited")) == ["26.5", ""]


def test_a_workbook_shows_identifiers_and_codes_as_they_were(tmp_path):
    cells = {"id": ["490012345678", "7"], "clause": ["4.10", "4.2a"], "price": ["4.10", "n/a"]}
    write_table([pd.DataFrame(cells, dtype="str")], tmp_path / "t.xlsx", Runner())
    number, clause, price = openpyxl.load_workbook(tmp_path / "t.xlsx").active[2]
    assert (number.value, clause.value) == ("490012345678", "4.10")
    assert (price.value, price.number_format) == (4.1, "0.00")


@pytest.mark.parametrize("oddity", ["backslashes", "times"])
def test_a_workbook_with_an_odd_archive_opens(tmp_path, oddity):
    plain, odd = tmp_path / "plain.xlsx", tmp_path / "odd.xlsx"
    pd.DataFrame({"amount": [1.5, 2.5], "kind": ["a", "b"]}).to_excel(
        plain, index=False, engine="xlsxwriter"
    )
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(odd, "w") as copy:
        for name in source.namelist():
            part = zipfile.ZipInfo()
            part.filename = name.replace("/", "\\") if oddity == "backslashes" else name
            copy.writestr(part, source.read(name))
        offset = copy.getinfo("xl/workbook.xml").header_offset if oddity == "times" else None
    if offset is not None:
        content = bytearray(odd.read_bytes())
        content[offset + 10] ^= 1
        odd.write_bytes(content)
    assert read(odd).numbers("amount").tolist() == [1.5, 2.5]
