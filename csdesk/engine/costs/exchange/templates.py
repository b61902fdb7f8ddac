"""Cost tables to start from. Their numbers only show the shape; the user replaces them."""

from dataclasses import dataclass

from csdesk.engine.costs.editing import rewrite_cells
from csdesk.engine.costs.exchange.matching import Unmatched
from csdesk.engine.costs.rewriting import replace_column
from csdesk.engine.costs.table import Accounting, CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.recipe.formula import spell_column
from csdesk.engine.data.tables.options import ColumnType

_STAKE = "x"
_FIXED_STAKE = "100"
_ADVICE = "The numbers are only a start: replace them with your own."


@dataclass(frozen=True)
class _TwoOutcomes:
    """The second outcome is the unwelcome one, and presumably the rarer."""

    story: str
    outcomes: tuple[str, str]
    # The first is right for the first outcome, and the last for the last.
    rows: dict[str, tuple[str, str]]
    accounting: Accounting = Accounting.COST
    stake: str = ""  # what x in the cells stands for
    no_cashflow: frozenset[str] = frozenset()

    def table(self, stake: str) -> CostTable:
        actions = tuple(self.rows)
        rights = dict(zip(self.outcomes, (actions[0], actions[-1]), strict=True))
        cells = tuple(self.rows.values())
        table = CostTable(actions, self.outcomes, cells, self.accounting, rights, self.no_cashflow)
        return rewrite_cells(table, lambda text, _: replace_column(text, _STAKE, stake))


_TWO_OUTCOMES = {
    "Lending": _TwoOutcomes(
        "A repaid loan earns a tenth of its size, a default loses half, a denial moves no money.",
        ("repays", "defaults"),
        {"approve": ("0.1*x", "-0.5*x"), "deny": ("0", "0")},
        Accounting.BENEFIT,
        stake="The size of the loan",
        no_cashflow=frozenset({"deny"}),
    ),
    "Fraud": _TwoOutcomes(
        "A payment earns 2% or, if it is fraud, is lost. Refusing one annoys a customer or stops "
        "a thief.",
        ("legitimate", "fraud"),
        {"approve": ("0.02*x", "-x"), "refuse": ("-20", "20")},
        Accounting.BENEFIT,
        stake="The size of the payment",
    ),
    "Churn": _TwoOutcomes(
        "A customer who leaves takes 12 months of revenue along. An offer costs one month, and "
        "keeps half of those who would have left.",
        ("stays", "leaves"),
        {"leave alone": ("0", "12*x"), "make an offer": ("x", "7*x")},
        stake="The monthly revenue",
    ),
    "Screening": _TwoOutcomes(
        "A missed illness costs most. A further test costs less than a needless treatment.",
        ("healthy", "ill"),
        {"discharge": ("0", "5000"), "test further": ("100", "700"), "treat": ("500", "500")},
    ),
}
_GRADES = "Ordered grades"
TEMPLATES = (*_TWO_OUTCOMES, _GRADES)


def template_suits(title: str, dataset: Dataset) -> bool:
    return title == _GRADES or len(dataset.classes) == 2


def offer_template(title: str, dataset: Dataset) -> Unmatched:
    if title == _GRADES:
        story = "A mistake costs 1 for each grade that it is off by. Put the classes in order."
        return Unmatched(f"{story} {_ADVICE}", {"": _grades(len(dataset.classes))}, dataset.classes)
    template = _TWO_OUTCOMES[title]
    variants = {f"{_FIXED_STAKE} for every case": template.table(_FIXED_STAKE)}
    for column in dataset.train.table.columns if template.stake else ():
        if column.type is ColumnType.NUMBER and column.name != dataset.target:
            variants[column.name] = template.table(spell_column(column.name))
    guess = dataset.rarest_first[::-1]
    return Unmatched(f"{template.story} {_ADVICE}", variants, guess, template.stake)


def _grades(grades: int) -> CostTable:
    names = tuple(f"grade {number}" for number in range(1, grades + 1))
    cells = tuple(tuple(str(abs(row - at)) for at in range(grades)) for row in range(grades))
    return CostTable(names, names, cells)
