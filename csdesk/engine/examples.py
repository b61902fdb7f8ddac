"""The examples on the start page. None needs a network."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from csdesk.engine.costs.exchange.reading import read_cost_table
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.formats.source import Pasted
from csdesk.engine.data.reading import read_table
from csdesk.engine.data.roles import Role, Roles, suggest_roles
from csdesk.engine.data.table import Table
from csdesk.engine.runner import Runner

_FOLDER = Path(__file__).parents[1] / "resources" / "examples"


@dataclass(frozen=True)
class Example:
    key: str
    title: str
    description: str
    credit: str
    target: str
    read: Callable[[str, Runner], Table]
    ignored: tuple[str, ...] = ()

    def load(self, runner: Runner) -> tuple[Table, Roles, CostTable]:
        table = self.read(self.title, runner)
        roles = suggest_roles(table).assign(self.target, Role.TARGET)
        for column in self.ignored:
            roles = roles.assign(column, Role.IGNORED)
        return table, roles, read_cost_table(_FOLDER / f"{self.key}_costs.csv")


def _as_table(title: str, frame: pd.DataFrame, runner: Runner) -> Table:
    """Through text, so that it can be read again in another way."""
    return read_table(Pasted(title, frame.to_csv(index=False).encode()), runner)


def _german_credit(title: str, runner: Runner) -> Table:
    return read_table(Pasted(title, (_FOLDER / "german_credit.csv").read_bytes()), runner)


def _card_fraud(title: str, runner: Runner) -> Table:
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
    return _as_table(title, pd.DataFrame(payments), runner)


def _wine(title: str, runner: Runner) -> Table:
    from sklearn.datasets import load_wine  # slow to import

    wines = load_wine(as_frame=True)
    cultivars = np.array(["A", "B", "C"])[wines.target]
    return _as_table(title, wines.data.assign(cultivar=cultivars), runner)


EXAMPLES = (
    Example(
        "german_credit",
        "German credit",
        "Approve or deny 1,000 loans, when a bad loan costs five times as much as a lost customer.",
        "Hofmann 1994, UCI Machine Learning Repository, CC BY 4.0",
        target="creditability",
        read=_german_credit,
        ignored=("personal_status_and_sex",),  # resources/examples/CREDITS.md says why
    ),
    Example(
        "card_fraud",
        "Card fraud (simulated)",
        "Approve or refuse 12,000 payments, when what is at stake depends on the amount.",
        "Simulated data, with the benefits from Elkan 2001",
        target="outcome",
        read=_card_fraud,
    ),
    Example(
        "wine",
        "Wine cultivars",
        "Label 178 wines as one of three grapes, when some mix-ups cost more than others.",
        "UCI Wine data as bundled with scikit-learn, with invented costs",
        target="cultivar",
        read=_wine,
    ),
)
