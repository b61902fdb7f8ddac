"""What the start page says of each example. It is shown before the engine is imported."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    """One example: its key, its words on the start page, and the roles of its columns."""

    key: str
    title: str
    description: str
    credit: str
    target: str
    ignored: tuple[str, ...] = ()


EXAMPLES = (
    Example(
        "german_credit",
        "German credit",
        "Approve or deny 1,000 loans, when a bad loan costs five times as much as a lost customer.",
        "Hofmann 1994, UCI Machine Learning Repository, CC BY 4.0",
        target="creditability",
        ignored=("personal_status_and_sex",),  # resources/examples/CREDITS.md says why
    ),
    Example(
        "card_fraud",
        "Card fraud (simulated)",
        "Approve or refuse 12,000 payments, when what is at stake depends on the amount.",
        "Simulated data, with the costs from Elkan 2001",
        target="outcome",
    ),
    Example(
        "mailing",
        "Mailing (simulated)",
        "Choose whom of 20,000 past donors to write to, when a gift is known only afterwards.",
        "Simulated data",
        target="response",
        ignored=("gift",),
    ),
    Example(
        "clinic",
        "Clinic, raw (simulated)",
        "Choose whom to remind of 15,000 bookings, from their dates and each patient's history.",
        "Simulated data",
        target="status",
    ),
    Example(
        "wine",
        "Wine cultivars",
        "Label 178 wines as one of three grapes, when some mix-ups cost more than others.",
        "UCI Wine data as bundled with scikit-learn, with invented costs",
        target="cultivar",
    ),
)
