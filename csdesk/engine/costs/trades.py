"""The questions that make a cost table for each common kind of decision."""

from dataclasses import dataclass, field
from enum import Enum, auto

from csdesk.engine.costs.table import Accounting


class AnswerKind(Enum):
    """The kind of value that answers a question."""

    MONEY = auto()
    SHARE = auto()
    NUMBER = auto()


@dataclass(frozen=True)
class Question:
    """A question to the user, whose answer becomes an assumption of the cost table."""

    name: str  # of the assumption that holds the answer
    text: str
    title: str  # of that assumption, in a memo
    kind: AnswerKind
    example: str


@dataclass(frozen=True)
class Tally:
    """A count that a manager asks for: the cases with one action and one outcome.

    Tallies that have one title are added up.
    """

    title: str
    action: int  # an index into the trade's actions
    outcome: int  # and one into its outcomes
    share: str = ""  # an assumption that says how many of them count
    is_opposite: bool = False  # then it says how many do not


@dataclass(frozen=True)
class Trade:
    """A kind of decision. Its first action is right for its first outcome, which is the usual."""

    title: str
    purpose: str
    case: str  # what one case is called, such as "payment"
    outcomes: tuple[str, str]
    outcome_question: str  # which class is the second outcome
    rate_question: str
    capacity_question: str
    limited_action: int  # the index of the action that the capacity question is about
    questions: tuple[Question, ...]
    cells: dict[str, tuple[str, str]]  # by action
    tallies: tuple[Tally, ...]
    accounting: Accounting = Accounting.COST
    spend: dict[str, str] = field(default_factory=dict)
    no_cashflow: frozenset[str] = frozenset()
    # An action, and the share of the second outcome that it turns into the first.
    effect: tuple[str, str] | None = None


_LOAN = (
    Question("loan_size", "How much is lent?", "Size of a loan", AnswerKind.MONEY, "10000"),
    Question(
        "loan_margin",
        "What share of that do you earn if it is repaid?",
        "Earned on a repaid loan",
        AnswerKind.SHARE,
        "10",
    ),
    Question(
        "default_loss",
        "What share of it do you lose on a default?",
        "Lost on a default",
        AnswerKind.SHARE,
        "60",
    ),
)
_APPROVED = "loan_margin * loan_size", "-default_loss * loan_size"
_LENDING_TALLIES = Tally("Defaults approved", 0, 1), Tally("Good payers denied", -1, 0)

TRADES = (
    Trade(
        title="Lending",
        purpose="Approve or deny a loan",
        case="application",
        outcomes=("repays", "defaults"),
        outcome_question="Which value means a default?",
        rate_question="How many of all applications really default?",
        capacity_question="How many can you approve?",
        limited_action=0,
        questions=_LOAN,
        cells={"approve": _APPROVED, "deny": ("0", "0")},
        tallies=_LENDING_TALLIES,
        accounting=Accounting.BENEFIT,
        no_cashflow=frozenset({"deny"}),
    ),
    Trade(
        title="Lending with a review",
        purpose="Approve, refer or deny a loan",
        case="application",
        outcomes=("repays", "defaults"),
        outcome_question="Which value means a default?",
        rate_question="How many of all applications really default?",
        capacity_question="How many can you refer?",
        limited_action=1,
        questions=(
            *_LOAN,
            Question(
                "review_cost",
                "What does a review cost?",
                "Cost of a review",
                AnswerKind.MONEY,
                "50",
            ),
            Question(
                "review_catches",
                "What share of the defaulters does a review turn down?",
                "Defaulters that a review turns down",
                AnswerKind.SHARE,
                "60",
            ),
            Question(
                "review_errs",
                "What share of the good payers does it turn down too?",
                "Good payers that a review turns down",
                AnswerKind.SHARE,
                "15",
            ),
        ),
        cells={
            "approve": _APPROVED,
            "refer": (
                "(1 - review_errs) * loan_margin * loan_size - review_cost",
                "-(1 - review_catches) * default_loss * loan_size - review_cost",
            ),
            "deny": ("0", "0"),
        },
        tallies=(
            *_LENDING_TALLIES,
            Tally("Defaults approved", 1, 1, "review_catches", is_opposite=True),
            Tally("Good payers denied", 1, 0, "review_errs"),
        ),
        accounting=Accounting.BENEFIT,
        spend={"refer": "review_cost"},
        no_cashflow=frozenset({"deny"}),
    ),
    Trade(
        title="Fraud",
        purpose="Let a payment pass, or check it",
        case="payment",
        outcomes=("genuine", "fraud"),
        outcome_question="Which value means fraud?",
        rate_question="How many of all payments really are fraud?",
        capacity_question="How many can you check?",
        limited_action=1,
        questions=(
            Question(
                "fraud_loss",
                "How much is lost if a fraud gets through?",
                "Lost on a fraud",
                AnswerKind.MONEY,
                "200",
            ),
            Question(
                "check_cost", "What does a check cost?", "Cost of a check", AnswerKind.MONEY, "5"
            ),
            Question(
                "check_stops",
                "What share of the checked frauds is stopped?",
                "Frauds that a check stops",
                AnswerKind.SHARE,
                "90",
            ),
            Question(
                "annoyance_cost",
                "What else do you lose by holding up a genuine payment?",
                "Cost of holding up a genuine payment",
                AnswerKind.MONEY,
                "0",
            ),
        ),
        cells={
            "let pass": ("0", "fraud_loss"),
            "check": ("check_cost + annoyance_cost", "check_cost + (1 - check_stops) * fraud_loss"),
        },
        tallies=(
            Tally("Frauds stopped", 1, 1, "check_stops"),
            Tally("Genuine payments held up", 1, 0),
        ),
        spend={"check": "check_cost"},
    ),
    Trade(
        title="Retention",
        purpose="Make a customer an offer to stay",
        case="customer",
        outcomes=("stays", "leaves"),
        outcome_question="Which value means that a customer leaves?",
        rate_question="How many of all customers really leave?",
        capacity_question="How many offers can you make?",
        limited_action=1,
        questions=(
            Question(
                "offer_cost", "What does an offer cost?", "Cost of an offer", AnswerKind.MONEY, "50"
            ),
            Question(
                "offer_works",
                "Of those who would leave, what share does it keep?",
                "Leavers that an offer keeps",
                AnswerKind.SHARE,
                "30",
            ),
            Question(
                "monthly_worth",
                "What is a customer worth, a month or in all?",
                "Worth of a customer a month",
                AnswerKind.MONEY,
                "60",
            ),
            Question(
                "months_lost",
                "How many months of that do you lose if they leave? (1 for a worth in all)",
                "Months lost when a customer leaves",
                AnswerKind.NUMBER,
                "12",
            ),
        ),
        cells={
            "leave alone": ("0", "months_lost * monthly_worth"),
            "offer": ("offer_cost", "offer_cost + months_lost * monthly_worth"),
        },
        tallies=(
            Tally("Customers kept", 1, 1, "offer_works"),
            Tally("Offers to those who stay anyway", 1, 0),
        ),
        spend={"offer": "offer_cost"},
        effect=("offer", "offer_works"),
    ),
    Trade(
        title="Mailing",
        purpose="Write to someone, or skip them",
        case="addressee",
        outcomes=("no response", "responds"),
        outcome_question="Which value means a response?",
        rate_question="How many really respond to a mailing?",
        capacity_question="How many letters can you send?",
        limited_action=1,
        questions=(
            Question(
                "letter_cost",
                "What does one letter cost?",
                "Cost of a letter",
                AnswerKind.MONEY,
                "0.70",
            ),
            Question(
                "response_worth",
                "What does a response bring in?",
                "Worth of a response",
                AnswerKind.MONEY,
                "15",
            ),
            Question(
                "respond_anyway",
                "Of those who respond, what share would do so without a letter?",
                "Responders who would respond anyway",
                AnswerKind.SHARE,
                "0",
            ),
        ),
        cells={
            "skip": ("0", "response_worth"),
            "mail": ("-letter_cost", "response_worth - letter_cost"),
        },
        tallies=(Tally("Responses won", 1, 1, "respond_anyway", is_opposite=True),),
        accounting=Accounting.BENEFIT,
        spend={"mail": "letter_cost"},
        # A mailing's table says who responded to a letter, so it is skipping that changes that.
        effect=("skip", "1 - respond_anyway"),
    ),
    Trade(
        title="Screening",
        purpose="Send a patient home, or test further",
        case="patient",
        outcomes=("healthy", "ill"),
        outcome_question="Which value means that a patient is ill?",
        rate_question="How many of all patients really are ill?",
        capacity_question="How many can you test?",
        limited_action=1,
        questions=(
            Question(
                "test_cost",
                "What does a further test cost?",
                "Cost of a test",
                AnswerKind.MONEY,
                "100",
            ),
            Question(
                "early_cost",
                "What does an illness cost if it is found now?",
                "Cost of an illness found now",
                AnswerKind.MONEY,
                "600",
            ),
            Question(
                "late_cost",
                "What does it cost if it is missed?",
                "Cost of a missed illness",
                AnswerKind.MONEY,
                "5000",
            ),
        ),
        cells={
            "send home": ("0", "late_cost"),
            "test further": ("test_cost", "test_cost + early_cost"),
        },
        tallies=(Tally("Illnesses missed", 0, 1), Tally("Healthy patients tested", 1, 0)),
        spend={"test further": "test_cost"},
    ),
    Trade(
        title="Maintenance",
        purpose="Let a machine run, or service it",
        case="machine",
        outcomes=("keeps running", "fails"),
        outcome_question="Which value means a failure?",
        rate_question="How many of all machines really fail?",
        capacity_question="How many can you service?",
        limited_action=1,
        questions=(
            Question(
                "service_cost",
                "What does a service cost?",
                "Cost of a service",
                AnswerKind.MONEY,
                "400",
            ),
            Question(
                "service_prevents",
                "What share of the failures does it prevent?",
                "Failures that a service prevents",
                AnswerKind.SHARE,
                "80",
            ),
            Question(
                "failure_cost",
                "What does a failure cost, with the time lost?",
                "Cost of a failure",
                AnswerKind.MONEY,
                "8000",
            ),
        ),
        cells={
            "let run": ("0", "failure_cost"),
            "service": ("service_cost", "service_cost + failure_cost"),
        },
        tallies=(
            Tally("Failures prevented", 1, 1, "service_prevents"),
            Tally("Needless services", 1, 0),
        ),
        spend={"service": "service_cost"},
        effect=("service", "service_prevents"),
    ),
)
