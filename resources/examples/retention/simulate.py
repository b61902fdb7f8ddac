"""Writes the four files in this folder, which the walk-through in docs/campaigns.md opens.

The outcomes depend on who got an offer, so the list that they belong to is kept beside them.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from csdesk.cli.main import main as csdesk

FOLDER = Path(__file__).parent
TRUE_EFFECT = 0.3  # the share of leavers that an offer keeps
COSTS = """cost ($),stays,leaves
leave alone,0,12*bill
offer,50,50+12*bill
effect,offer,leaves,stays,35%
"""


def simulate_customers(first_id: int, rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Simulate customers, each with the status that follows if nothing is done."""
    months = random.integers(1, 72, rows)
    bill = random.integers(20, 111, rows)
    is_monthly = random.random(rows) < 0.5
    complaints = random.poisson(0.5, rows)
    log_odds = -1.6 - 0.04 * months + 0.015 * (bill - 65) + 1.8 * is_monthly + 0.8 * complaints
    would_leave = random.random(rows) < 1 / (1 + np.exp(-log_odds))
    columns = {
        "customer_id": [f"C{first_id + number}" for number in range(rows)],
        "months_with_us": months,
        "bill": bill,
        "contract": np.where(is_monthly, "monthly", "yearly"),
        "complaints": complaints,
        "status": np.where(would_leave, "leaves", "stays"),
    }
    return pd.DataFrame(columns)


def main() -> None:
    random = np.random.default_rng(0)
    past, current, sent = FOLDER / "past.csv", FOLDER / "current.csv", FOLDER / "sent_list.xlsx"
    simulate_customers(10_000, 3000, random).to_csv(past, index=False)
    customers = simulate_customers(20_000, 4000, random)
    customers.drop(columns="status").to_csv(current, index=False)

    with tempfile.TemporaryDirectory() as scratch:
        costs, model = Path(scratch, "costs.csv"), Path(scratch, "retention.csmodel")
        costs.write_text(COSTS, "utf-8")
        csdesk(["train", str(past), "--target=status", f"--costs={costs}", "-o", str(model)])
        csdesk(["score", str(model), str(current), "--rank", "--control=30%", "-o", str(sent)])

    listed = pd.read_excel(sent, engine="calamine")
    got_offer = customers["customer_id"].isin(listed["customer_id"][listed["acted"] == "offer"])
    is_kept = got_offer & (random.random(len(customers)) < TRUE_EFFECT)
    has_left = (customers["status"] == "leaves") & ~is_kept
    customers["customer_id"][has_left].to_csv(FOLDER / "left.csv", index=False)


if __name__ == "__main__":
    main()
