"""Small tables and naive twins that tests share."""

from dataclasses import replace

import numpy as np
import pandas as pd

from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.exchange.files import AS_TYPED, CORNER_WORDS, table_from_grid
from csdesk.engine.costs.review import review_costs
from csdesk.engine.costs.table import Accounting, CostTable
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.preparing import prepare_dataset
from csdesk.engine.data.roles import Role, suggest_roles
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.formats.delimited import parse_grid
from csdesk.engine.data.tables.reading import table_from_frame
from csdesk.engine.evaluation.assessment import assess
from csdesk.engine.evaluation.summary import summarise
from csdesk.engine.forest.grow import grow_forest
from csdesk.engine.forest.settings import ForestSettings
from csdesk.engine.model.policy import Policy
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.pipeline.stages import Immediate, prepare, require_rule, wire
from csdesk.engine.pruning.methods import rank_branches
from csdesk.engine.pruning.risks import Risk
from csdesk.engine.selection.fitting import fit
from csdesk.engine.selection.options import Options, Pick
from csdesk.engine.selection.selector import Selection, select
from csdesk.engine.selection.spec import Spec

CREDIT = "cost,good,bad\napprove,0,5\ndeny,1,0\n"
BY_AMOUNT = "cost,good,bad\napprove,0,0.6*amount\ndeny,0.15*amount,0\n"
FRAUD = "benefit,fraud,legitimate\nrefuse,20,-20\napprove,-amount,0.02*amount\n"
MAILING = """benefit,silent,gives,spend
mail,-postage,expected(gift)-postage,postage
skip,0,0,0
let,postage,3,
"""
CAMPAIGN = """benefit,silent,gives,spend
mail,-postage,reach*expected(gift)-postage,postage
visit,-1-km/8,expected(gift)-1-km/8,1+km/8
skip,0,0,0
let,postage,1,
let,reach,50%,
"""
REVIEW = "cost,good,bad\napprove,0,10\nreview,1,1\ndeny,4,0\n"


def loans(rows=600, seed=0):
    """Numbers, categories and gaps, with an outcome that depends on all of them."""
    random = np.random.default_rng(seed)
    income = random.normal(50, 15, rows).round(1)
    amount = random.integers(100, 5000, rows)
    job = random.choice(["clerk", "farmer", "nurse", "pilot"], rows)
    no_income = random.random(rows) < 0.1
    risk = -1.6 - (income - 50) / 8 + 1.5 * (job == "farmer") + no_income
    is_bad = random.random(rows) < 1 / (1 + np.exp(-risk))
    return pd.DataFrame(
        {
            "id": [f"L{number}" for number in range(rows)],
            "income": np.where(no_income, np.nan, income),
            "amount": amount,
            "job": pd.Series(job).mask(random.random(rows) < 0.05),
            "branch": random.integers(0, 40, rows),
            "country": "NL",
            "status": np.where(is_bad, "bad", "good"),
        }
    )


def donors(rows=1200, seed=0):
    """Those who give often are the likeliest to give again, and give the least."""
    random = np.random.default_rng(seed)
    gifts, area = random.integers(1, 12, rows), random.choice(["city", "town", "farm"], rows)
    gives = random.random(rows) < 0.05 + 0.04 * gifts
    gift = (40 / gifts + 15 * (area == "farm")) * random.lognormal(0, 0.2, rows)
    return pd.DataFrame(
        {
            "gifts": gifts,
            "area": pd.Series(area).mask(random.random(rows) < 0.05),
            "age": np.where(random.random(rows) < 0.1, np.nan, random.integers(20, 90, rows)),
            "km": random.uniform(1, 30, rows).round(3),
            "gift": np.where(gives, gift.round(2), np.nan),
            "status": np.where(gives, "gives", "silent"),
        }
    )


def purchases(customers=500, seed=0):
    """A log with dates as 20240131. Those who buy often go on doing so."""
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(customers), 1 + random.poisson(random.gamma(0.8, 5, customers)))
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 366, len(who)), "D")
    return pd.DataFrame(
        {
            "customer_id": [f"{number:05}" for number in who],
            "day": days.strftime("%Y%m%d"),
            "spent": random.lognormal(3.5, 0.5, len(who)).round(2),
        }
    )


def invoices(rows=900, seed=0):
    """A raw extract: whether an invoice is paid late follows from its terms and its customer."""
    random = np.random.default_rng(seed)
    customer, terms = random.integers(0, 120, rows), random.choice([14, 30, 60], rows)
    sent = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 700, rows), "D")
    amount, limit = random.integers(100, 5000, rows), random.integers(2000, 9000, rows)
    slowness = 40 * (customer % 4 == 0) + 40 * amount / limit + terms / 3
    return pd.DataFrame(
        {
            "customer_id": [f"C{number}" for number in customer],
            "sent": sent,
            "due": sent + pd.to_timedelta(terms, "D"),
            "term": np.where(terms > 30, "2 months", "1 months"),
            "amount": amount,
            "limit": limit,
            "SEX": 1 + customer % 2,
            "region": random.choice(["north", "south", "west"], rows),
            "days_late": (slowness + random.normal(0, 12, rows)).clip(0).round().astype(int),
        }
    )


def repaid_loans(rows=1200, seed=0):
    """Drawn after the outcome: only the score and the size were known when the loan was made."""
    random = np.random.default_rng(seed)
    score, size = random.normal(size=rows).round(3), random.integers(1000, 30000, rows)
    is_bad = random.random(rows) < 1 / (1 + np.exp(1.5 - 1.2 * score))
    share = np.where(is_bad, random.uniform(0.2, 0.95, rows), random.uniform(1.02, 1.3, rows))
    return pd.DataFrame(
        {
            "score": score,
            "size": size,
            "repaid": (share * size).round(),
            "balance": (size * random.uniform(0, 0.3, rows)).round(),
            "collected": np.where(is_bad, random.integers(30, 400, rows), np.nan),
            "y": np.where(is_bad, "bad", "good"),
        }
    )


def booked_visits(rows=1500, seed=0):
    """Ten weeks of visits. The longer the wait, the likelier the patient is to stay away."""
    random = np.random.default_rng(seed)
    visit = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 70, rows), "D")
    wait = random.integers(0, 60, rows)
    return pd.DataFrame(
        {
            "booked": visit - pd.to_timedelta(wait, "D"),
            "visit": visit,
            "age": random.integers(1, 90, rows),
            "y": np.where(random.random(rows) < (wait / 70) ** 2, "bad", "good"),
        }
    )


def cost_file(text):
    """A cost table as its file would be read."""
    return table_from_grid(parse_grid(text.encode(), "costs", AS_TYPED, CORNER_WORDS), "costs")


def table_of(frame):
    return table_from_frame("table", frame, Runner())


def dataset_of(frame, target="status", plan=None, known=(), **columns_by_role):
    table = table_of(frame)
    roles = replace(suggest_roles(table), known=frozenset(known)).assign(target, Role.TARGET)
    for role, column in columns_by_role.items():
        roles = roles.assign(column, Role(role))
    return prepare_dataset(table, roles, plan or SplitPlan())


def costs_of(text):
    """A cost table from lines of cells that hold no commas."""
    (corner, *outcomes), *rows = (line.split(",") for line in text.splitlines())
    cells = tuple(tuple(row[1:]) for row in rows)
    return CostTable(tuple(row[0] for row in rows), tuple(outcomes), cells, Accounting(corner))


def review_of(costs, dataset=None, positive=None):
    table = costs_of(costs) if isinstance(costs, str) else costs
    return review_costs(table, dataset, Runner(), positive)


def rule_of(text, dataset=None):
    return review_of(text, dataset).require_rule()


def ranked_forest(dataset, settings, risk=Risk.GINI, smoothed=False, rule=None):
    grown = grow_forest(dataset, settings, Runner())
    return rank_branches(grown, dataset.train, risk, smoothed, rule, Runner())


def run_of(dataset, costs, scenario=None, prune="global"):
    options = Options(ForestSettings(15)).with_method(prune)
    table = costs_of(costs) if isinstance(costs, str) else costs
    prepared = dataset.train.table
    data = DataChoices(
        prepared, suggest_roles(prepared).assign(dataset.target, Role.TARGET), SplitPlan()
    )
    spec = Spec(data, table, options, scenario or Scenario())
    return wire(spec, Immediate(Runner(), {prepare: dataset}))


def run_at(dataset, grown, cut, calibrate, rule, scenario=None):
    """The run that ends with this cut of a ranked forest."""
    spec = Spec(
        None, rule.table, Options(pick=Pick.FULL, calibrate=calibrate), scenario or Scenario()
    )
    ready = {prepare: dataset, require_rule: rule, grow_forest: grown, rank_branches: grown}
    return wire(
        spec,
        Immediate(
            Runner(),
            ready
            | {
                select: Selection(cut),
                fit: fit(dataset, grown, cut, calibrate, (), rule, Runner()),
            },
        ),
    )


def evaluate(predictions, rule, population=None):
    return summarise(assess(predictions, Policy(rule, population=population)))


def codes(findings):
    return [finding.code for finding in findings]


def naive_leaf(forest, tree, values, alpha=0.0):
    """Walks one row down one tree, stopping where pruning at alpha would."""
    splits, node = forest.splits, forest.tree_starts[tree]
    while forest.alphas[node] > alpha:
        value, chosen = values[splits.feature[node]], splits.category_set[node]
        if np.isnan(value):
            left = splits.missing_left[node]
        elif chosen < 0:
            left = value <= splits.threshold[node]
        else:
            bits = splits.set_bits[splits.set_starts[chosen] : splits.set_starts[chosen + 1]]
            left = value in np.flatnonzero(np.unpackbits(bits, bitorder="little"))
        node = node + 1 if left else splits.right[node]
    return node
