"""Simulated customers, of whom an offer keeps a known share of those who would leave."""

import numpy as np
import pandas as pd

RETENTION = "cost ($),stays,leaves\nleave alone,0,12*bill\noffer,50,50+12*bill\n"
WITH_EFFECT = RETENTION + "effect,offer,leaves,stays,35%\n"


def customers(rows, seed):
    """`status` is what happens if nothing is done, and `luck` settles whom an offer keeps."""
    random = np.random.default_rng(seed)
    tenure, bill = random.integers(1, 72, rows), random.uniform(20, 110, rows).round(2)
    plan = random.choice(["monthly", "yearly"], rows)
    chance = 1 / (1 + np.exp(0.6 + tenure / 25 - 1.4 * (plan == "monthly") - (bill - 60) / 60))
    return pd.DataFrame(
        {
            "customer_id": [f"C{seed}-{number}" for number in range(rows)],
            "tenure": tenure,
            "bill": bill,
            "plan": plan,
            "status": np.where(random.random(rows) < chance, "leaves", "stays"),
            "chance": chance,
            "luck": random.random(rows),
        }
    )


def as_exported(frame):
    return frame.drop(columns=["chance", "luck"])


def outcomes(frame, got_offer, effect):
    return np.where(np.asarray(got_offer) & (frame.luck < effect), "stays", frame.status)


def money(frame, got_offer, seen):
    return 50 * np.asarray(got_offer) + 12 * frame.bill * (np.asarray(seen) == "leaves")


def true_gain(frame, got_offer, effect):
    """The expected gain per customer."""
    return (np.asarray(got_offer) * (effect * frame.chance * 12 * frame.bill - 50)).mean()
