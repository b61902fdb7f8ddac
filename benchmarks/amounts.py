"""The real profit of a mailing whose gifts are estimated, worked out apart from csdesk's report.

Run as `python benchmarks/amounts.py DATA`. It takes about three minutes.
"""

import pandas as pd
from tables import argument_parser, data_file, load_dataset

from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.table import Accounting, CostTable
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.roles import Roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.pipeline.stages import Immediate, prepare, wire
from csdesk.engine.scoring.columns import scored_frame
from csdesk.engine.selection.options import Options
from csdesk.engine.selection.spec import Spec

NAME, POSTAGE, DONORS = "kdd98_sample", 0.68, 0.05
COSTS = CostTable(
    ("mail", "skip"),
    ("0", "1"),
    ((f"-{POSTAGE}", f"expected(TargetD) - {POSTAGE}"), ("0", "0")),
    Accounting.BENEFIT,
)


def profit(rows: pd.DataFrame, mailed: "pd.Series[bool]") -> float:
    by_outcome = (mailed * (rows.TargetD.fillna(0) - POSTAGE)).groupby(rows.TargetB).mean()
    return float((1 - DONORS) * by_outcome[0] + DONORS * by_outcome[1])


def main() -> None:
    folder = argument_parser(__doc__).parse_args().data
    frame, results = pd.read_csv(data_file(folder, NAME)), []
    for seed in range(15):
        dataset = load_dataset(folder, NAME, seed)
        assert dataset.test
        data = DataChoices(dataset.train.table, Roles({}), SplitPlan())
        spec = Spec(data, COSTS, Options(ForestSettings(seed=seed)), Scenario((("1", DONORS),)))
        run = wire(spec, Immediate(Runner(), {prepare: dataset}))
        assert run.card.evaluation.spending
        scored = scored_frame(data.table, run.model.decide(data.table, Runner()))
        test, decided = frame.iloc[dataset.test.rows], scored.iloc[dataset.test.rows]
        mean_gift = frame.TargetD.iloc[dataset.train.rows].mean()
        results.append(
            {
                "reported": -run.card.evaluation.spending.cost,
                "estimated gift": profit(test, decided.decision == "mail"),
                "mean gift": profit(test, decided.p_1 * mean_gift > POSTAGE),
                "everyone": profit(test, decided.p_1 >= 0),
            }
        )
    by_seed = pd.DataFrame(results)
    print(by_seed.round(4))
    print(pd.DataFrame({"seeds 0-4": by_seed[:5].mean(), "5-14": by_seed[5:].mean()}).round(4))


if __name__ == "__main__":
    main()
