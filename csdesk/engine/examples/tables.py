"""The rows of each example."""

from dataclasses import replace

import numpy as np
import pandas as pd

from csdesk.engine.base.resources import RESOURCES
from csdesk.engine.base.runner import Runner
from csdesk.engine.costs.exchange.files import read_cost_table
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.choices import DataChoices, start_choices
from csdesk.engine.data.recipe.fitting import Extract, plan_history
from csdesk.engine.data.recipe.history import History
from csdesk.engine.data.recipe.recipe import Computed, Recipe
from csdesk.engine.data.roles import Role
from csdesk.engine.data.shaping import Shaping
from csdesk.engine.data.tables.formats.source import Pasted
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.reading import read_table
from csdesk.engine.data.tables.table import Table
from csdesk.engine.data.target import NOT_KNOWN
from csdesk.engine.examples.catalogue import Example

_FOLDER = RESOURCES / "examples"


def load_example(example: Example, runner: Runner) -> tuple[DataChoices, CostTable]:
    """Return an example's table with its choices made, and its cost table.

    The rows are read from CSV text, so that they can be read again with other options.
    """
    makers = {
        "german_credit": _german_credit,
        "card_fraud": _card_fraud,
        "mailing": _mailing,
        "clinic": _clinic,
        "wine": _wine,
    }
    table = read_table(Pasted(example.title, makers[example.key]().encode()), runner)
    data = _prepare_clinic(table) if example.key == "clinic" else start_choices(Extract(table))
    roles = data.roles.assign(example.target, Role.TARGET)
    for column in example.ignored:
        roles = roles.assign(column, Role.IGNORED)
    return replace(data, roles=roles), read_cost_table(_FOLDER / f"{example.key}_costs.csv")


def _german_credit() -> str:
    return (_FOLDER / "german_credit.csv").read_text("utf-8")


def _card_fraud() -> str:
    """Simulate payments as CSV. Fraud is likelier at night, abroad, online and on new cards."""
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
    """Simulate donors as CSV. Frequent donors are the likeliest to answer, and give the least."""
    rows = 20_000
    random = np.random.default_rng(0)
    gifts = 1 + random.poisson(random.gamma(1.5, 2.5, rows))
    months = random.integers(2, 37, rows)
    area = random.choice(["city", "suburb", "town", "country"], rows)
    owns_home = random.random(rows) < 0.55
    usual_gift = np.exp(3.2 - 0.5 * np.log(gifts) + 0.3 * owns_home + random.normal(0, 0.6, rows))
    log_odds = -2.6 + 0.55 * np.log(gifts) - 0.06 * months + 0.3 * (area == "country")
    gives = random.random(rows) < 1 / (1 + np.exp(-log_odds))
    last_gift, gift = np.ceil(usual_gift * random.lognormal(0, 0.25, (2, rows)))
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


def _clinic() -> str:
    """Simulate a clinic's bookings as CSV. No column says much until others are made from it."""
    rows = 15_000
    patients = 4000
    random = np.random.default_rng(0)
    patient = random.integers(0, patients, rows)
    forgetfulness = random.normal(0, 1.2, patients)[patient]
    born = (np.datetime64("1945-01-01") + random.integers(0, 60 * 365, patients))[patient]
    sex = random.integers(1, 3, patients)[patient]
    wait = np.minimum(random.exponential(18, rows).astype(int), 120)
    visit = np.datetime64("2024-01-01") + random.integers(0, 730, rows)
    age = (visit - born).astype(int) / 365.25
    log_odds = -3.6 + 0.8 * np.log1p(wait) + forgetfulness - 0.02 * (age - 50)
    is_missed = random.random(rows) < 1 / (1 + np.exp(-log_odds))
    status = np.where(is_missed, "missed", "came")
    bookings = {
        "patient_id": [f"P{number:04}" for number in patient],
        "SEX": sex,
        "born": born,
        "booked_on": visit - wait,
        "visit_on": visit,
        "department": random.choice(["dental", "eyes", "general", "physio"], rows),
        "status": np.where(visit >= np.datetime64("2025-12-10"), "booked", status),
    }
    return pd.DataFrame(bookings).sort_values("visit_on", kind="stable").to_csv(index=False)


def _prepare_clinic(table: Table) -> DataChoices:
    """Do what an analyst would on the Data step, all of which can be seen and changed there."""
    names = Names({"SEX": "sex"}, {"SEX": {"1": "male", "2": "female"}})
    extract = Extract(replace(table, given_names=names))
    steps = (
        Computed("days_ahead", "days(booked_on, visit_on)"),
        Computed("age", "floor(days(born, visit_on) / 365.25)"),
    )
    earlier_visits = History("patient_id", "patient_id", "visit_on")
    history = plan_history(steps, earlier_visits, "booked_on", extract, ["status"])
    data = start_choices(extract, Recipe(steps, history))
    roles = data.roles
    for date in ("born", "booked_on", "visit_on"):
        roles = roles.assign(date, Role.IGNORED)
    return replace(data, roles=roles, shaping=Shaping((), {"status": {"booked": NOT_KNOWN}}))


def _wine() -> str:
    from sklearn.datasets import load_wine  # slow to import

    wines = load_wine(as_frame=True)
    cultivars = np.array(["A", "B", "C"])[wines.target]
    return str(wines.data.assign(cultivar=cultivars).to_csv(index=False))
