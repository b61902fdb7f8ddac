"""Getting a cost table from a file or the clipboard, and putting it there."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.runner import Runner
from csdesk.engine.base.wording import decimal_mark
from csdesk.engine.costs.exchange.clipboard import copy_block, copy_table, paste
from csdesk.engine.costs.exchange.files import WEKA_SUFFIX, read_cost_table, write_cost_table
from csdesk.engine.costs.exchange.matching import Unmatched, match_by_name, offer_grades
from csdesk.engine.costs.exchange.weka import read_weka_costs
from csdesk.engine.costs.table import CostTable
from csdesk.engine.data.dataset import Dataset
from csdesk.ui.files.choosers import CSV_FILES, ask_for_input, ask_for_output
from csdesk.ui.files.transfers import Transfers
from csdesk.ui.state.project import State
from csdesk.ui.steps.costs.grid import CostGrid
from csdesk.ui.steps.costs.match_dialog import MatchDialog


class CostExchange:
    """The commands that open, save, copy and paste the grid's cost table."""

    def __init__(self, state: State, transfers: Transfers, grid: CostGrid) -> None:
        self._state = state
        self._transfers = transfers
        self._grid = grid

    def ask_to_open(self) -> None:
        """Ask for a file, and open it as the cost table."""
        kinds = f"Cost tables (*.csv *.tsv *.txt *{WEKA_SUFFIX})"
        ask_for_input(self._grid.window(), "Open a cost table", kinds, self.open)

    def open(self, path: Path) -> None:
        """Read a cost table in the background, and use it once its outcomes match the classes."""
        if dataset := self._state.dataset.value:
            self._transfers.cost_file = path
            self._transfers.read(
                partial(_read, path, dataset), partial(self._use, path.name, dataset)
            )

    def ask_to_save(self, mark: str) -> None:
        """Ask where to save the table as CSV, with `mark` as the decimal mark."""
        suggestion = self._transfers.beside_the_data("_costs.csv")
        save = partial(self._save, self._grid.costs.table, mark)
        ask_for_output(self._grid.window(), "Save the cost table", CSV_FILES, suggestion, save)

    def offer_grades(self) -> None:
        """Offer a cost table that treats the classes as ordered grades."""
        if dataset := self._state.dataset.value:
            self._use("Ordered grades", dataset, offer_grades(dataset.classes))

    def copy_table(self) -> None:
        """Copy the whole table to the clipboard."""
        QApplication.clipboard().setText(copy_table(self._grid.costs.table, decimal_mark()))

    def copy_selection(self) -> None:
        """Copy the selected cells to the clipboard, or the whole table if none are selected."""
        if block := self._grid.selected_block():
            text = copy_block(self._grid.costs.table, *block, decimal_mark())
            QApplication.clipboard().setText(text)
        else:
            self.copy_table()

    def paste(self) -> None:
        """Paste the clipboard into the table, from the top left corner of the selection."""
        dataset = self._state.dataset.value
        block = self._grid.selected_block()
        if dataset is None:
            return
        corner = (block[0].start, block[1].start) if block else (0, 0)
        try:
            pasted = paste(self._grid.costs.table, QApplication.clipboard().text(), *corner)
            self._use("The pasted table", dataset, match_by_name(pasted, dataset))
        except InputError as error:
            self._transfers.refuse(str(error))

    def _use(self, title: str, dataset: Dataset, costs: CostTable | Unmatched) -> None:
        """Adopt the costs. If they are unmatched, first ask for the classes under this title."""
        if dataset is not self._state.dataset.value:  # the data changed while the file was read
            return
        if isinstance(costs, Unmatched):
            dialog = MatchDialog(self._grid.window(), title, costs, dataset)
            dialog.matched.connect(partial(self._use, title, dataset))
            dialog.open()
        else:
            self._grid.abandon_typing()
            self._state.set_costs(replace(costs, unit=costs.unit or self._grid.costs.table.unit))

    def _save(self, table: CostTable, mark: str, path: Path) -> None:
        def save(path: Path, _: Runner) -> None:
            write_cost_table(table, path, mark)

        self._transfers.write("the costs", save, path, may_replace=self._transfers.cost_file)


def _read(path: Path, dataset: Dataset, _: Runner) -> CostTable | Unmatched:
    if path.suffix.lower() == WEKA_SUFFIX:
        return read_weka_costs(path, dataset)
    return match_by_name(read_cost_table(path), dataset)
