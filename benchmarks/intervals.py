"""How often the 95% intervals hold the truth.

Run as `python benchmarks/intervals.py`. It needs no data and takes a few minutes. Each setting
has a made-up population with fixed, somewhat wrong chances. Its saving is the truth, and the test
sets are drawn from it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from csdesk.engine.base.confidence import Interval
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.review import review_costs
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.preparing import prepare_dataset
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.reading import table_from_frame
from csdesk.engine.evaluation.assessment import Assessment, assess
from csdesk.engine.evaluation.intervals import share_of
from csdesk.engine.evaluation.summary import summarise
from csdesk.engine.model.limits import Limit, LimitKind
from csdesk.engine.model.predictions import PredictedRows, Predictions
from csdesk.engine.model.scenario import Scenario

POPULATION, TEST_SETS = 600_000, 600
AGAINST_PASS = Scenario(baseline="pass")

Figure = tuple[float, Interval | None]


def saving(assessment: Assessment) -> Figure:
    spending = summarise(assessment, AGAINST_PASS).spending
    assert spending
    return spending.against.saved, spending.against.interval


def share_reviewed(assessment: Assessment) -> Figure:
    cases = assessment.cases
    share = share_of(assessment.actions == 1, cases.weights, cases.sampling_units)
    assert share
    return share.value, (share.low, share.high)


@dataclass(frozen=True)
class Setting:
    name: str
    rows: int = 1000
    group_size: int = 1
    log_odds: float = -1.5
    loss: str = "10"
    review: str = "2"
    is_weighted: bool = False
    scenario: Scenario = field(default_factory=Scenario)
    figure: Callable[[Assessment], Figure] = saving


def limited(kind: LimitKind, amount: float) -> Scenario:
    return Scenario(limits=(Limit(kind, "review", amount),))


SETTINGS = (
    Setting("Plain rows"),
    Setting("Weights", is_weighted=True),
    Setting("Base rates", scenario=Scenario(base_rates=(("bad", 0.1),))),
    Setting("Estimated amounts", loss="expected(amount)", review="60"),
    Setting("50 groups", group_size=20),
    Setting("5 groups", 500, 100),
    Setting("3 groups", 300, 100),
    Setting("1% fraud, skewed amounts, 1,000 rows", log_odds=-5.7, loss="amount", review="5"),
    Setting("1% fraud, skewed amounts, 4,000 rows", 4000, log_odds=-5.7, loss="amount", review="5"),
    Setting("A protected group's share, 30 customers", 600, 20, figure=share_reviewed),
    Setting("At most 10% reviewed", scenario=limited(LimitKind.SHARE, 0.1)),
    Setting("At least 95% caught", scenario=limited(LimitKind.RECALL, 0.95)),
)


def population_of(setting: Setting, random: np.random.Generator) -> pd.DataFrame:
    group = np.arange(POPULATION) // setting.group_size
    shared = random.normal(size=POPULATION)[group]
    risk = (shared + random.normal(size=POPULATION)) / np.sqrt(2)
    chance = 1 / (1 + np.exp(-setting.log_odds - 1.5 * risk))
    return pd.DataFrame(
        {
            "group": group,
            "risk": risk,
            "amount": random.lognormal(5, 1.5 if setting.loss == "amount" else 0.7, POPULATION),
            "weight": random.choice([1, 2, 5], POPULATION),
            "y": np.where(random.random(POPULATION) < chance, "bad", "good"),
        }
    )


def covers(setting: Setting) -> Iterator[bool]:
    """For each test set that gets an interval, whether that holds the truth."""
    random, runner = np.random.default_rng(0), Runner()
    frame = population_of(setting, random)
    table = table_from_frame("population", frame, runner)
    roles = suggest_roles(table).assign("y", Role.TARGET).assign("amount", Role.IGNORED)
    roles = roles.assign("group", Role.GROUP)
    roles = roles.assign("weight", Role.WEIGHT if setting.is_weighted else Role.IGNORED)
    dataset = prepare_dataset(table, roles, SplitPlan(0))
    cells = (setting.loss, "0"), (setting.review, setting.review)
    costs = CostTable(("pass", "review"), ("bad", "good"), cells)
    rule = review_costs(costs, dataset, runner).require_rule()
    policy = replace(setting.scenario, baseline="pass").policy(dataset, rule)
    chance = 1 / (1 + np.exp(-setting.log_odds - 1.3 * frame["risk"].to_numpy()))
    chances = np.column_stack([chance, 1 - chance])

    def judge(rows: np.ndarray) -> Figure:
        predictions = Predictions(dataset.train.select(rows), PredictedRows.TEST, chances[rows])
        return setting.figure(assess(predictions, policy))

    truth, size = judge(np.arange(POPULATION))[0], setting.group_size
    for _ in range(TEST_SETS):
        groups = random.choice(POPULATION // size, setting.rows // size, replace=False)
        if interval := judge((groups[:, None] * size + np.arange(size)).ravel())[1]:
            yield interval[0] <= truth <= interval[1]


def main() -> None:
    print("| Setting | Holds the truth | Gets an interval |\n|---|---|---|")
    for setting in SETTINGS:
        held = list(covers(setting))
        print(f"| {setting.name} | {np.mean(held):.1%} | {len(held) / TEST_SETS:.0%} |", flush=True)


if __name__ == "__main__":
    main()
