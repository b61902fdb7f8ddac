"""The dialog in which a column and its codes get the analyst's names."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from csdesk.engine.base.wording import quote
from csdesk.engine.data.tables.labels import label_key
from csdesk.engine.data.tables.names import Names
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.data.tables.table import Table
from csdesk.ui.state.project import State
from csdesk.ui.widgets.basics import accept_or_cancel, column, label, prepare_dialog, scrolling

_MOST_CODES = 60


class NamesDialog(QDialog):
    """Asks what to call the column `name` and, if `with_codes`, each of its values."""

    def __init__(
        self, parent: QWidget, state: State, table: Table, name: str, with_codes: bool
    ) -> None:
        super().__init__(parent)
        prepare_dialog(self, "Name the column", 460)
        self._state = state
        self._table = table
        self._column = name
        names = state.names
        named = table.column(name)
        self.title = QLineEdit(names.columns.get(name, ""), placeholderText=name, maxLength=80)
        self.title.setAccessibleName("The column's name")
        form = QFormLayout()
        form.addRow(label(f"Call {quote(name)}", "heading", wrap=False), self.title)
        values = named.distinct_values() if with_codes and named.type is not ColumnType.DATE else ()
        self.codes: dict[str, QLineEdit] = {}
        for code in map(named.label, values if len(values) <= _MOST_CODES else ()):
            given = names.codes_of(name).get(code, "")
            self.codes[code] = field = QLineEdit(given, placeholderText=code, maxLength=60)
            field.setAccessibleName(f"The name of {code}")
            form.addRow(label(f"Call {quote(code)}", wrap=False), field)
        about = label(
            "Your names appear on every page, list and memo. Formulas, and files for programs, "
            "keep those of the table."
        )
        self.fault = label()
        buttons = accept_or_cancel(self, QDialogButtonBox.StandardButton.Ok)
        self.setLayout(column(about, scrolling(form), self.fault, buttons, margin=16))

    def accept(self) -> None:
        """Store the names and close, unless two columns or two codes would share a name."""
        names = self._state.names
        title = self.title.text().strip()
        others = (name for name in self._table.names if name != self._column)
        taken = {label_key(text) for name in others for text in (name, names.column(name))}
        codes = {code: field.text().strip() for code, field in self.codes.items()}
        if label_key(title) in taken:
            self.fault.setText(f"Another column is called {quote(title)}.")
        elif len({label_key(name or code) for code, name in codes.items()}) < len(codes):
            self.fault.setText("Two codes have the same name. To merge them, add a column.")
        else:
            self._state.add_names(Names({self._column: title}, {self._column: codes}))
            super().accept()
