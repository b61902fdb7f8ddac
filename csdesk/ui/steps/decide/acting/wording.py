"""How each column's reason is worded."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from csdesk.engine.data.recipe.formula import Amount
from csdesk.engine.data.tables.names import VALUE, Names
from csdesk.engine.model.model import Model
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import (
    accept_or_cancel,
    column,
    label,
    prepare_dialog,
    scrolling,
    stretching,
)

_ABOUT = (
    f"Write each reason as your colleagues should read it, with {VALUE} where the value goes, as "
    f"in “With us for {VALUE} months”. A field that you leave empty keeps the wording shown."
)


class WordingDialog(QDialog):
    """Asks how to word the reason for each column that the forest or the costs read."""

    def __init__(self, parent: QWidget, model: Model, state: State) -> None:
        super().__init__(parent)
        prepare_dialog(self, "Word the reasons", 620)
        self.resize(620, 520)
        self._state = state
        cost_columns = (
            variable.column if isinstance(variable, Amount) else variable
            for variable in model.costs.variables
        )
        self.fields: dict[str, QLineEdit] = {}
        form = QFormLayout()
        for name in dict.fromkeys(
            [*(feature.column for feature in model.predictor.features), *cost_columns]
        ):
            title = model.names.column(name)
            field = QLineEdit(model.names.reason(name), placeholderText=f"{title} is {VALUE}")
            field.setAccessibleName(title)
            form.addRow(label(title, wrap=False), field)
            self.fields[name] = field
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.setLayout(stretching(column(label(_ABOUT), scrolling(form), buttons, margin=16), 0, 1))
        self.accepted.connect(self._keep)

    def _keep(self) -> None:
        """Store the wordings that were changed."""
        typed = {name: field.text().strip() for name, field in self.fields.items()}
        earlier = self._state.names
        changed = {name: text for name, text in typed.items() if text != earlier.reason(name)}
        if changed:
            self._state.add_names(Names(reasons=changed))
