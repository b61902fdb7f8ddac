"""What the analyst has chosen about a table, and the edits to it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from csdesk.engine.base.findings import Finding, InputError, Severity
from csdesk.engine.base.wording import listing, quote
from csdesk.engine.data.recipe.fitting import Extract, make_table
from csdesk.engine.data.recipe.formula import rename_column
from csdesk.engine.data.recipe.recipe import NO_RECIPE, Computed, Recipe
from csdesk.engine.data.roles import Role, Roles, suggest_roles
from csdesk.engine.data.shaping import UNSHAPED, Shaping
from csdesk.engine.data.split import SplitPlan
from csdesk.engine.data.tables.labels import find_label
from csdesk.engine.data.tables.table import Table


@dataclass(frozen=True)
class DataChoices:
    """A table, what each column is for, where the test rows come from, and how it is shaped."""

    table: Table
    roles: Roles
    plan: SplitPlan
    shaping: Shaping = UNSHAPED
    made_from: Extract | None = None  # if a recipe made the table

    @property
    def recipe(self) -> Recipe:
        return self.roles.recipe

    @property
    def extract(self) -> Extract:
        """The tables as they were read, before the recipe added any column."""
        return self.made_from or Extract(self.table)

    def remade(self, recipe: Recipe, extract: Extract | None = None) -> "DataChoices":
        """Make the table by another recipe or from other files, and keep the choices that fit."""
        made = start_choices(extract or self.extract, recipe)
        return replace(
            made, roles=self.roles.carried_to(made.roles), plan=self.plan, shaping=self.shaping
        )

    def with_newer(self, table: Table) -> "DataChoices":
        """Return these choices applied to a newer file.

        A column that only the newer file has is ignored until it is asked for.
        """
        data = self.remade(self.recipe, replace(self.extract, table=table))
        features = data.roles.columns(Role.FEATURE)
        new_columns = tuple(name for name in features if not find_label(name, self.table.names))
        roles = replace(
            data.roles, chosen={**data.roles.chosen, **dict.fromkeys(new_columns, Role.IGNORED)}
        )
        if new_columns:
            message = f"Not used, as the earlier file lacked them: {listing(new_columns)}."
            findings = (
                *data.table.findings,
                Finding("new_columns", Severity.NOTE, message, new_columns),
            )
            data = replace(data, table=replace(data.table, findings=findings))
        return replace(data, roles=roles)

    def with_step(self, step: Computed, replaced: str | None = None) -> "DataChoices":
        """Add a computed column, or put it in the place of the one named `replaced`.

        If that changes the column's name, the formulas, roles and shaping follow.
        """
        data = self
        recipe = self.recipe
        if replaced is None:
            steps = (*recipe.steps, step)
        else:
            position = [added.name for added in recipe.steps].index(replaced)
            if step.name.strip() and step.name != replaced:
                recipe = recipe.renamed(replaced, step.name)
                step = replace(step, formula=rename_column(step.formula, replaced, step.name))
                roles = self.roles.renamed(replaced, step.name)
                shaping = self.shaping.renamed(replaced, step.name)
                data = replace(self, roles=roles, shaping=shaping)
            steps = (*recipe.steps[:position], step, *recipe.steps[position + 1 :])
        made = data.remade(replace(recipe, steps=steps))
        if not made.table.has(step.name):
            raise InputError(
                f"The formula reads the log, but there is one case for each key. Read a summary "
                f"of it, such as {quote(made.table.names[1])}."
            )
        return made

    def without_steps(self, names: Collection[str]) -> "DataChoices":
        """Remove added columns. Raise InputError if something else reads one of them."""
        recipe = self.recipe
        history = recipe.history
        kept = tuple(step for step in recipe.steps if step.name not in names)
        readers = {quote(step.name): recipe.reads(step.name) for step in kept}
        readers["The row filter"] = [condition.column for condition in self.shaping.conditions]
        if history:
            readers["The history"] = [*history.case_columns, *recipe.added_to_log(history)]
        for reader, read in readers.items():
            if needed := [name for name in names if name in read]:
                raise InputError(f"{reader} reads {listing(needed)}. Change or remove that first.")
        return self.remade(replace(recipe, steps=kept))

    def without_history(self) -> "DataChoices":
        """Remove the summaries, and the columns that are made from them."""
        recipe = self.recipe
        summaries = set(recipe.history.names if recipe.history else ())
        steps = (step for step in recipe.steps if summaries.isdisjoint(recipe.origins(step.name)))
        return self.remade(Recipe(tuple(steps)), Extract(self.extract.table))


def start_choices(extract: Extract, recipe: Recipe = NO_RECIPE) -> DataChoices:
    """Make the table of cases, and suggest its roles."""
    table, fitted = make_table(recipe, extract)
    made_from = None if table is extract.table else extract
    return DataChoices(table, suggest_roles(table, fitted), SplitPlan(), made_from=made_from)
