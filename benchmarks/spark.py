"""Local Spark scoring 5,000,000 rows with an exported query, against csdesk's own engine.

It needs Java and `pip install ".[java-checks]"`.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from tables import argument_parser, load_costs, load_dataset

from csdesk.engine.base.runner import Runner
from csdesk.engine.export.check import select_rows, typed_frame
from csdesk.engine.export.engines import TABLE, spark_session
from csdesk.engine.export.targets import TARGETS, export_model
from csdesk.engine.pipeline.stages import train_on
from csdesk.engine.selection.options import Options

NAME = "telco_churn"
ROWS = 5_000_000


def main() -> None:
    dataset, runner = load_dataset(argument_parser(__doc__).parse_args().data, NAME), Runner()
    options = Options().with_method("compact", leaves=500)
    model = train_on(dataset, options, runner, load_costs(NAME, dataset)).model
    leaves = model.predictor.forest.leaves
    table = dataset.train.table
    cases = select_rows(model, table, np.random.default_rng(0).integers(0, table.rows, ROWS))
    started = time.perf_counter()
    expected = model.decide(cases, runner).tally()
    own = time.perf_counter() - started

    with tempfile.TemporaryDirectory() as folder:
        query, spark = Path(folder, "query.sql"), spark_session()
        export_model(model, TARGETS["spark"], query, TABLE, None, runner)
        typed_frame(cases).to_parquet(f"{folder}/cases.parquet", row_group_size=ROWS // 20)
        spark.read.parquet(f"{folder}/cases.parquet").createOrReplaceTempView(TABLE)
        started = time.perf_counter()
        found = dict(spark.sql(query.read_text()).groupBy("decision").count().collect())
        seconds = time.perf_counter() - started
    assert found == expected
    print(f"{leaves:,} leaves: {seconds:.0f} s, {seconds / own:.1f} times csdesk's")


if __name__ == "__main__":
    main()
