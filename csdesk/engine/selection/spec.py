"""All that the user entered to make a model."""

from dataclasses import dataclass, field

from csdesk.engine.costs.table import CostTable, every_error_costs_one
from csdesk.engine.data.choices import DataChoices
from csdesk.engine.data.recipe.recipe import NO_RECIPE, Recipe
from csdesk.engine.data.roles import Role, Roles
from csdesk.engine.data.shaping import UNSHAPED, Shaping
from csdesk.engine.data.split import Precaution, SplitPlan
from csdesk.engine.data.tables.names import NO_NAMES, Names
from csdesk.engine.data.tables.options import DETECT, Reading
from csdesk.engine.data.tables.table import ColumnSpec
from csdesk.engine.model.scenario import Scenario
from csdesk.engine.selection.options import Options


@dataclass(frozen=True)
class Spec:
    """All that the user entered to make a model, which is the input of the pipeline."""

    data: DataChoices
    costs: CostTable | None  # None: every error costs 1
    options: Options
    scenario: Scenario
    positive: str | None = None  # the class that the rule's sentence speaks of
    names: Names = NO_NAMES  # beside those that the file gives
    confirmed: frozenset[str] = frozenset()  # suspect columns that are known when deciding


@dataclass(frozen=True)
class Template:
    """A spec without its rows. A model keeps it, so that it can be trained again on others."""

    columns: tuple[ColumnSpec, ...] = ()
    roles: dict[str, Role] = field(default_factory=dict)
    reading: Reading = DETECT
    test_share: float = SplitPlan.test_share
    test_file: str | None = None  # the name of the second table, if it had one
    costs: CostTable | None = None
    options: Options = field(default_factory=Options)
    scenario: Scenario = field(default_factory=Scenario)
    positive: str | None = None
    shaping: Shaping = UNSHAPED
    recipe: Recipe = NO_RECIPE
    known: frozenset[str] = frozenset()  # the columns that were said to be known when deciding
    names: Names = NO_NAMES
    waived: frozenset[Precaution] = frozenset()


def template_of(spec: Spec, roles: Roles) -> Template:
    """Describe a spec without its rows. The roles are those that counted in training."""
    table = spec.data.table
    plan = spec.data.plan
    is_default = spec.costs and spec.costs == every_error_costs_one(spec.costs.outcomes)
    return Template(
        columns=tuple(
            {
                column.name: column for column in (*table.specs, *spec.data.extract.table.specs)
            }.values()
        ),
        roles={name: roles[name] for name in roles.suggested},
        reading=table.reading,
        test_share=0.0 if plan.test_table else plan.test_share,
        test_file=plan.test_table.name if plan.test_table else None,
        costs=None if is_default else spec.costs,
        options=spec.options,
        scenario=spec.scenario,
        positive=spec.positive,
        shaping=spec.data.shaping,
        recipe=roles.recipe,
        known=roles.known
        | {name for name in spec.confirmed if name in roles.columns(Role.FEATURE)},
        names=spec.names,
        waived=plan.waived,
    )
