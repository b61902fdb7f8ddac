"""Running an export in the engine that it was written for.

An `Engine` takes the export's file and a sample, and returns the outputs in the order of the
sample's rows.
"""

import json
import runpy
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from csdesk.engine.data.tables.numbers import read_numbers
from csdesk.engine.export import mariadb, postgres
from csdesk.engine.export.samples import ROW, Sample
from csdesk.engine.export.sql_dialects import DIALECTS

Engine = Callable[[Path, Sample], pd.DataFrame]
TABLE = "cases"
_ZONE = "Asia/Kolkata"  # far from UTC, and with no change of the clocks that would skip an hour


def find_engine(name: str) -> Engine | None:
    """Return the function that runs an export of this format, or None if none is installed."""
    has_java = shutil.which("java")
    engine, is_installed = {
        "python": (_python, True),
        "sqlite": (_sqlite, True),
        "duckdb": (_duckdb, find_spec("duckdb")),
        "postgresql": (_postgresql, postgres.programs()),
        "mysql": (_mariadb, mariadb.server()),
        "spark": (_spark, has_java and find_spec("pyspark")),
        "onnx": (_onnx, find_spec("onnxruntime")),
        "pmml": (_pmml, has_java and find_spec("pypmml")),
        "excel": (_libreoffice, shutil.which("soffice")),
    }.get(name, (None, False))
    return engine if is_installed else None


def _python(file: Path, cases: Sample) -> pd.DataFrame:
    exported = runpy.run_path(str(file))
    header, *rows = exported["read_file"](cases.csv, "utf-8", [])
    return pd.DataFrame(
        exported["decide_batch"]([dict(zip(header, row, strict=True)) for row in rows])
    )


def _sqlite(file: Path, cases: Sample) -> pd.DataFrame:
    names = list(map(DIALECTS["sqlite"].name, cases.typed.column_names))
    with closing(sqlite3.connect(":memory:")) as engine:
        engine.execute(f"CREATE TABLE {TABLE} ({', '.join(names)})")
        engine.executemany(
            f"INSERT INTO {TABLE} VALUES ({', '.join('?' * len(names))})", cases.rows()
        )
        return pd.read_sql(file.read_text("utf-8"), engine).sort_values(ROW)


def _duckdb(file: Path, cases: Sample) -> pd.DataFrame:
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as engine:
        engine.execute(f"SET TimeZone = '{_ZONE}'")
        layout = """header = true, delim = ',', quote = '"', escape = '"', sample_size = -1"""
        load = f"CREATE TABLE {TABLE} AS FROM read_csv(?, {layout})"
        engine.execute(load, [str(cases.csv)])
        return pd.DataFrame(engine.execute(file.read_text("utf-8")).df()).sort_values(ROW)


def _postgresql(file: Path, cases: Sample) -> pd.DataFrame:
    return postgres.run_query(file.read_text("utf-8"), TABLE, cases, _ZONE)


def _mariadb(file: Path, cases: Sample) -> pd.DataFrame:
    return mariadb.run_query(file.read_text("utf-8"), TABLE, cases)


def spark_session() -> Any:
    """Return a quiet local Spark session, and start it if need be."""
    from pyspark.sql import SparkSession

    settings = {
        "spark.log.level": "OFF",  # it logs the whole plan when it chooses not to compile one
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "3g",
        "spark.sql.session.timeZone": _ZONE,
        "spark.sql.warehouse.dir": tempfile.gettempdir(),
    }
    return SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()


def _spark(file: Path, cases: Sample) -> pd.DataFrame:
    spark = spark_session()
    loaded = spark.read.csv(
        str(cases.csv), header=True, inferSchema=True, multiLine=True, escape='"'
    )
    loaded.createOrReplaceTempView(TABLE)
    result = spark.sql(file.read_text("utf-8"))
    return pd.DataFrame(list(map(tuple, result.collect())), columns=result.columns).sort_values(ROW)


def _onnx(file: Path, cases: Sample) -> pd.DataFrame:
    import onnxruntime

    session = onnxruntime.InferenceSession(str(file), providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return pd.DataFrame(dict(zip(names, session.run(names, cases.converted()), strict=True)))


def _pmml(file: Path, cases: Sample) -> pd.DataFrame:
    from pypmml import Model

    frame = pd.DataFrame(cases.converted()).astype(object)
    rows = json.dumps(frame.where(frame.notna(), None).to_dict("records"))
    return pd.DataFrame(json.loads(Model.fromString(file.read_text("utf-8")).predict(rows)))


def _libreoffice(file: Path, cases: Sample) -> pd.DataFrame:
    """Recalculate the workbook, which holds the cases already, and return their rows."""
    return recalculate(file, cases.folder)[: cases.table.rows]


def recalculate(workbook: Path, folder: Path) -> pd.DataFrame:
    """Have LibreOffice work out a workbook in `folder`, and return its sheet of decisions."""
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    second_sheet = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,false,false,false,2"
    command: list[str | Path] = [
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        second_sheet,
        "--outdir",
        folder / "out",
        workbook,
    ]
    subprocess.run(command, capture_output=True, check=True)
    (result,) = (folder / "out").iterdir()
    frame = pd.read_csv(result, dtype="str", keep_default_na=False)
    for name in frame.columns[frame.columns.str.startswith("p_")]:
        frame[name] = read_numbers(frame[name], ".")
    return frame
