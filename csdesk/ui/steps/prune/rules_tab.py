"""Rules for people: the best small tree, to read, adopt and print."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QWidget

from csdesk.engine.base.wording import count
from csdesk.engine.evaluation.card import LeafRule
from csdesk.engine.report.rule_table import explain_rule_table, rule_table
from csdesk.engine.selection.options import MOST_RULES, Pick
from csdesk.engine.selection.selector import Selection
from csdesk.ui.state.pruning import PruningState
from csdesk.ui.widgets.basics import STRETCH, button, column, label, row, show_value, spin_box
from csdesk.ui.widgets.pictures import Views
from csdesk.ui.widgets.tables import TextColumn, WrappingTable


class RulesTab(QWidget):
    """The tab that lists the rules of the best small tree, and offers them as the model."""

    def __init__(
        self, pruning: PruningState, print_rules: Callable[[Selection | None], None]
    ) -> None:
        super().__init__()
        self._pruning = pruning
        self._shown: object = None
        self.summary = label(kind="heading")
        self.most = spin_box(1, MOST_RULES, self._choose_most)
        self.most.setAccessibleName("The most rules")
        self.use_button = button("Use these rules as the model", self._adopt)
        self.print_button = button(
            "Show and save the page…", lambda: print_rules(pruning.offered_rules.value), icon="memo"
        )
        self.table = WrappingTable("The rules")
        self._note = label(kind="muted")
        most = label("At most", wrap=False), self.most, label("rules", wrap=False)
        controls = row(*most, STRETCH, self.use_button, self.print_button)
        self.setLayout(column(controls, self.summary, self.table, self._note, spacing=6))

    @property
    def views(self) -> Views:
        """The plots that saving a picture includes. This tab has none."""
        return []

    def refresh(self) -> None:
        """Show the current rules, and enable the buttons that apply to them."""
        pruning = self._pruning
        options = self._pruning.options
        rules = pruning.listed_rules.value or ()
        leaves = pruning.leaves
        is_model = options.pick is Pick.RULES
        offered = (pruning.selected if is_model else pruning.offered_rules).value
        summary = offered.reason if offered else pruning.offered_rules.error or "Working…"
        if options.is_single_tree:
            is_model = bool(leaves and leaves <= options.rules)
            summary = f"The tree has {count(leaves, 'rule')}." if leaves else "Working…"
        show_value(self.most, options.rules)
        self.summary.setText(summary)
        self.summary.setVisible(options.pick is not Pick.RULES)  # else the heading says it
        self.use_button.setText(
            "Prune the tree to that" if options.is_single_tree else "Use these rules as the model"
        )
        self.use_button.setEnabled(bool(offered or options.is_single_tree) and not is_model)
        self.print_button.setEnabled(bool(rules))
        if rules is not self._shown:
            self._shown = rules
            self._fill(rules)

    def _fill(self, rules: Sequence[LeafRule]) -> None:
        numbers, *texts = zip(*rule_table(rules), strict=True)
        columns = [
            TextColumn(title, cells.__getitem__, is_number=index > 1)
            for index, (title, *cells) in enumerate(texts)
        ]
        self.table.fill(columns, numbers[1:])
        self._note.setText(explain_rule_table(rules, "training") if rules else "")

    def _choose_most(self, most: int) -> None:
        self._pruning.choose(rules=most)

    def _adopt(self) -> None:
        """Make the rules the model, or prune a single tree to that many leaves."""
        options = self._pruning.options
        adopted = options.with_rules(options.rules)
        # A forest's budget stays, as without it the sizes would be compared again.
        budget = (
            {"max_leaves": adopted.max_leaves, "max_bytes": None} if options.is_single_tree else {}
        )
        self._pruning.choose(pick=adopted.pick, **budget)
