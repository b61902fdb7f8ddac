"""Running an export in the engine that it was written for.

Each takes the export's file and typed columns, and gives the decision and the probabilities.
"""

import json
import runpy
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from csdesk.engine.export import postgres

Engine = Callable[[Path, pd.DataFrame], pd.DataFrame]

TABLE = "cases"
ROW = "csdesk_row_number"  # SQL keeps no order


def find_engine(name: str) -> Engine | None:
    """If it is installed."""
    has_java = shutil.which("java")
    engine, is_installed = {
        "python": (_python, True),
        "sqlite": (_sqlite, True),
        "duckdb": (_duckdb, find_spec("duckdb")),
        "postgresql": (_postgresql, postgres.programs()),
        "spark": (_spark, has_java and find_spec("pyspark")),
        "onnx": (_onnx, find_spec("onnxruntime")),
        "pmml": (_pmml, has_java and find_spec("pypmml")),
    }[name]
    return engine if is_installed else None


def _records(cases: pd.DataFrame) -> list[dict[Any, Any]]:
    return cases.astype(object).where(cases.notna(), None).to_dict("records")


def _with_days(cases: pd.DataFrame) -> pd.DataFrame:
    def days(column: Any) -> Any:
        if column.dtype.kind != "M":
            return column
        # In seconds: pandas would work in nanoseconds, which end in the year 2262.
        return (column.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")

    return pd.DataFrame({name: days(cases[name]) for name in cases})


def _numbered(cases: pd.DataFrame) -> pd.DataFrame:
    return cases.assign(**{ROW: range(len(cases))})


def _python(file: Path, cases: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(runpy.run_path(str(file))["decide_batch"](_records(cases)))


def _sqlite(file: Path, cases: pd.DataFrame) -> pd.DataFrame:
    with closing(sqlite3.connect(":memory:")) as engine:
        _numbered(cases).to_sql(TABLE, engine, index=False)
        return pd.read_sql(file.read_text("utf-8"), engine).sort_values(ROW)


def _duckdb(file: Path, cases: pd.DataFrame) -> pd.DataFrame:
    import duckdb
    import pyarrow as pa

    with duckdb.connect() as engine:
        engine.register(TABLE, pa.Table.from_pandas(_numbered(cases), preserve_index=False))
        return pd.DataFrame(engine.execute(file.read_text("utf-8")).df()).sort_values(ROW)


def _postgresql(file: Path, cases: pd.DataFrame) -> pd.DataFrame:
    return postgres.run_query(file.read_text("utf-8"), TABLE, _numbered(cases)).sort_values(ROW)


def spark_session() -> Any:
    from pyspark.sql import SparkSession

    settings = {
        "spark.log.level": "OFF",  # it logs the whole plan when it chooses not to compile one
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "3g",
        "spark.sql.warehouse.dir": tempfile.gettempdir(),
    }
    return SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()


def _spark(file: Path, cases: pd.DataFrame) -> pd.DataFrame:
    spark = spark_session()
    with tempfile.TemporaryDirectory() as folder:
        _numbered(cases).to_parquet(f"{folder}/cases.parquet", index=False)
        spark.read.parquet(f"{folder}/cases.parquet").createOrReplaceTempView(TABLE)
        result = spark.sql(file.read_text("utf-8"))
        rows = list(map(tuple, result.collect()))
        return pd.DataFrame(rows, columns=result.columns).sort_values(ROW)


def _onnx(file: Path, cases: pd.DataFrame) -> pd.DataFrame:
    import onnxruntime

    def tensor(column: Any) -> Any:
        if column.dtype == "str":
            return column.fillna("").to_numpy(object)
        return column.to_numpy(float)

    session = onnxruntime.InferenceSession(str(file), providers=["CPUExecutionProvider"])
    inputs = {str(name): tensor(column) for name, column in _with_days(cases).items()}
    names = [each.name for each in session.get_outputs()]
    return pd.DataFrame(dict(zip(names, session.run(names, inputs), strict=True)))


def _pmml(file: Path, cases: pd.DataFrame) -> pd.DataFrame:
    from pypmml import Model

    rows = json.dumps(_records(_with_days(cases)))
    return pd.DataFrame(json.loads(Model.fromString(file.read_text("utf-8")).predict(rows)))
