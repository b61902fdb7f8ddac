"""The rows of each example."""

import numpy as np
import pandas as pd

from csdesk.engine.base.resources import RESOURCES
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.exchange.files import read_cost_table
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.roles import Role, Roles, suggest_roles
from csdesk.engine.data.tables.formats.source import Pasted
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import Table
from csdesk.engine.examples.catalogue import Example

_FOLDER = RESOURCES / "examples"


def load_example(example: Example, runner: Runner) -> tuple[Table, Roles, CostTable]:
    """Through text, so that it can be read again in another way."""
    makers = {
        "german_credit": _german_credit,
        "card_fraud": _card_fraud,
        "mailing": _mailing,
        "wine": _wine,
    }
    table = read_table(Pasted(example.title, makers[example.key]().encode()), runner)
    roles = suggest_roles(table).assign(example.target, Role.TARGET)
    for column in example.ignored:
        roles = roles.assign(column, Role.IGNORED)
    return table, roles, read_cost_table(_FOLDER / f"{example.key}_costs.csv")


def _german_credit() -> str:
    return (_FOLDER / "german_credit.csv").read_text("utf-8")


def _card_fraud() -> str:
    """Payments in which fraud is likelier at night, abroad, online and on new cards."""
    rows = 12_000
    random = np.random.default_rng(0)
    merchant_risk = {"groceries": -1.0, "fuel": -0.3, "dining": -0.6, "travel": 0.5, "gadgets": 1.2}
    merchant = random.choice(list(merchant_risk), rows, p=[0.35, 0.15, 0.25, 0.1, 0.15])
    channel = random.choice(["chip", "contactless", "online"], rows, p=[0.3, 0.4, 0.3])
    amount = np.round(random.lognormal(3.7, 1.1, rows) + 0.5, 2)
    hour = np.round(random.normal(14, 5, rows)).astype(int) % 24
    abroad = random.random(rows) < 0.1
    card_age = random.integers(1, 72, rows)
    recent_payments = random.poisson(1.5, rows)
    distance = np.round(random.exponential(np.where(abroad, 900, 15)))

    log_odds = (
        -6.8
        + np.array([merchant_risk[kind] for kind in merchant])
        + 1.8 * (channel == "online")
        + 0.7 * (np.log(amount) - 3.7)
        + 2.2 * (hour < 6)
        + 2.2 * abroad
        + 1.5 * (card_age < 6)
        + 0.7 * recent_payments
    )
    is_fraud = random.random(rows) < 1 / (1 + np.exp(-log_odds))
    payments = {
        "amount": [f"{value:.2f}" for value in amount],
        "merchant": merchant,
        "channel": channel,
        "hour": hour,
        "abroad": np.where(abroad, "yes", "no"),
        "km_from_home": pd.Series(distance, dtype="Int64").mask(channel == "online"),
        "card_age_months": card_age,
        "payments_last_day": recent_payments,
        "outcome": np.where(is_fraud, "fraud", "legitimate"),
    }
    return pd.DataFrame(payments).to_csv(index=False)


def _mailing() -> str:
    """Donors, of whom those who give often are the likeliest to answer and give the least."""
    rows = 20_000
    random = np.random.default_rng(0)
    gifts = 1 + random.poisson(random.gamma(1.5, 2.5, rows))
    months = random.integers(2, 37, rows)
    area = random.choice(["city", "suburb", "town", "country"], rows)
    owns_home = random.random(rows) < 0.55
    usual = np.exp(3.2 - 0.5 * np.log(gifts) + 0.3 * owns_home + random.normal(0, 0.6, rows))
    log_odds = -2.6 + 0.55 * np.log(gifts) - 0.06 * months + 0.3 * (area == "country")
    gives = random.random(rows) < 1 / (1 + np.exp(-log_odds))
    last_gift, gift = np.ceil(usual * random.lognormal(0, 0.25, (2, rows)))
    donors = {
        "gifts_so_far": gifts,
        "last_gift": last_gift.astype(int),
        "months_since": months,
        "age": random.integers(25, 90, rows),
        "area": area,
        "owns_home": np.where(owns_home, "yes", "no"),
        "gift": pd.Series(gift, dtype="Int64").where(gives),
        "response": np.where(gives, "gives", "silent"),
    }
    return pd.DataFrame(donors).to_csv(index=False)


def _wine() -> str:
    from sklearn.datasets import load_wine  # slow to import

    wines = load_wine(as_frame=True)
    cultivars = np.array(["A", "B", "C"])[wines.target]
    return str(wines.data.assign(cultivar=cultivars).to_csv(index=False))
