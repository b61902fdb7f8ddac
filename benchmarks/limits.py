"""How much longer a batch of a million rows takes with limits than with none.

Run as `python benchmarks/limits.py`. It needs no data and takes about five minutes.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from tables import synthetic
from timing import alternate

from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.reading import read_table, table_from_frame
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.pipeline.stages import Immediate, wire
from csdesk.engine.scoring.files import score_file
from csdesk.engine.scoring.opening import CaseFiles
from csdesk.engine.selection.options import Options
from csdesk.engine.selection.spec import Spec

ROWS = 1_000_000
TRAINING_ROWS = 20_000
COSTS = CostTable(
    ("approve", "review", "deny"),
    ("0", "1"),
    (("-0.02*amount", "amount"), ("3 - 0.02*amount", "3"), ("20", "-20")),
    spend=("0", "2 + 1% * amount", "1"),
)
REVIEWS = Limit(LimitKind.SHARE, "review", 0.02)
LIMITS = {
    "none": (),
    "one share": (REVIEWS,),
    "two shares": (REVIEWS, Limit(LimitKind.SHARE, "deny", 0.05)),
    "a share and a budget": (REVIEWS, Limit(LimitKind.BUDGET, "", 0.1 * ROWS)),
}


def main() -> None:
    frame = synthetic(TRAINING_ROWS + ROWS).round(4)
    frame["amount"] = np.random.default_rng(0).lognormal(4, 1, len(frame)).round(2)
    table = table_from_frame("past", frame[:TRAINING_ROWS], Runner())
    data = DataChoices(table, suggest_roles(table).assign("target", Role.TARGET), SplitPlan())
    options, call = Options().with_method("compact", 500), Immediate(Runner())
    models = [
        wire(Spec(data, COSTS, options, Scenario(limits=limits, batch=ROWS)), call).model
        for limits in LIMITS.values()
    ]
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "new.csv"), Path(folder, "scored.csv")
        frame[TRAINING_ROWS:].to_csv(source, index=False)
        cases = read_table(source, Runner(), models[0].columns)
        for title, works, repeats in (
            ("A table in memory", [partial(model.decide, cases, Runner()) for model in models], 3),
            (
                "File to file",
                [
                    partial(score_file, model, CaseFiles(source), output, Runner())
                    for model in models
                ],
                1,
            ),
        ):
            times, _ = alternate(works, repeats)
            print(title)
            for name, seconds in zip(LIMITS, times, strict=True):
                print(f"  {name}: {seconds:.2f} s, {seconds / times[0]:.2f} times")


if __name__ == "__main__":
    main()
