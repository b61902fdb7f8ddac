"""The saving against simpler rules, and where it comes from."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QSizePolicy

from csdesk.engine.analysis.run import Run
from csdesk.engine.analysis.segments import Segment, split_result
from csdesk.engine.base.wording import amount, count, figure, percent, quote
from csdesk.engine.costs.table import CostTable
from csdesk.engine.evaluation.summary import Evaluation, Spending
from csdesk.engine.evaluation.verdict import describe_cross_validation, name_baselines, span
from csdesk.engine.pipeline.cross_validation import cross_validate
from csdesk.engine.storage.model_file import SavedModel
from csdesk.ui.stage import Stage
from csdesk.ui.state.project import State
from csdesk.ui.steps.decide.tab import Tab
from csdesk.ui.widgets.basics import STRETCH, button, column, combo_box, label, offer, row
from csdesk.ui.widgets.tables import FiguresTable, TextColumn

Figures = tuple[list[TextColumn], list[str]]

_WIDEST_GRID = 6
_SMALL_TABLE = 20_000
_BY_OUTCOME = "action and outcome"


class ResultTab(Tab):
    title = "Result"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._result: SavedModel | Run | None = None
        self._segments: Stage[list[Segment]] = self.add_stage(self._show_breakdown)
        self._repeated: Stage[Evaluation] = self.add_stage(self._show_repeated)
        self.comparison = FiguresTable("Against simpler rules")
        self.comparison.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.breakdown = FiguresTable("The result in parts")
        self.segment = combo_box(
            "What to break the result down by", [_BY_OUTCOME], self._follow_segments
        )
        self.repeat_button = button("Cross-validate", self._cross_validate)
        self.repeat_button.setToolTip(
            "Repeat all of the training five times, to test on every row."
        )
        self.repeated_text = label()

        self.set_content(
            column(
                row(
                    label("Against simpler rules", "heading", False),
                    STRETCH,
                    self.repeat_button,
                ),
                self.comparison,
                self.repeated_text,
                6,
                row(label("By", "heading", False), self.segment, STRETCH),
                self.breakdown,
                STRETCH,
                spacing=6,
            )
        )
        self.follow_run()
        self._show_repeated()

    def show_result(self, result: SavedModel | Run | None) -> None:
        """Show the figures of a result's card, which a saved model has too."""
        if result is not self._result:
            self._result, spending = result, result and result.card.evaluation.spending
            self.comparison.fill(
                *(_comparison(spending, result.model.costs) if result and spending else ([], []))
            )
            self._show_breakdown()

    def follow_run(self) -> None:
        run = self.run
        self._repeated.clear()
        self.segment.setEnabled(not self.state.opened)
        self.repeat_button.setVisible(bool(run and run.dataset.train.table.rows <= _SMALL_TABLE))
        if run:
            table = run.assessment.cases.table
            offer(self.segment, [_BY_OUTCOME, *table.names])
        elif self.state.opened:
            self.segment.setCurrentIndex(0)
        self._follow_segments()

    def _follow_segments(self) -> None:
        run = self.run if self.segment.currentIndex() else None
        self._segments.follow(
            partial(split_result, run.assessment, run.scenario, self.segment.currentText())
            if run
            else None
        )
        self._show_breakdown()

    def _show_breakdown(self) -> None:
        result = self._result
        figures: Figures = [], []
        if result and self._segments.value:
            figures = _by_segment(self._segments.value, result.model.costs)
        elif result and result.card.evaluation.spending and not self.segment.currentIndex():
            figures = _by_outcome(result.card.evaluation.spending, result.model.costs)
        self.breakdown.fill(*figures)

    def _cross_validate(self) -> None:
        if result := self.state.result.value:
            self._repeated.start(partial(cross_validate, result))

    def _show_repeated(self) -> None:
        evaluation, run = self._repeated.value, self.run
        self.repeat_button.setEnabled(not (self._repeated.running or evaluation))
        self.repeated_text.setVisible(evaluation is not None)
        if evaluation and run:
            self.repeated_text.setText(describe_cross_validation(evaluation, run.model.costs.unit))


def _money(
    title: str, values: Sequence[float | None], costs: CostTable, highlighted: bool = False
) -> TextColumn:
    texts = ["" if value is None else amount(value, costs.unit) for value in values]
    return TextColumn(title, texts.__getitem__, is_number=True, highlighted=highlighted)


def _comparison(spending: Spending, costs: CostTable) -> Figures:
    baselines = name_baselines(spending, costs)
    per_case = [
        costs.accounting.sign * cost
        for cost in (spending.cost, *(each.cost for each in baselines.values()))
    ]
    saved = [each.saved for each in baselines.values()]
    intervals = ["", *(span(each.interval, costs.unit) for each in baselines.values())]
    return [
        _money(f"{costs.accounting.capitalize()} per case", per_case, costs),
        _money("You save per case", [None, *saved], costs, highlighted=True),
        TextColumn("95% interval", intervals.__getitem__, is_number=True),
        _money("You save on these rows", [None, *map(spending.total, saved)], costs),
    ], ["These decisions", *baselines]


def _by_cell(spending: Spending, costs: CostTable) -> Figures:
    """For so many classes that a grid would be mostly empty: its dearest cells first."""
    cells = [
        (total, cases, action, outcome)
        for action, *own in zip(costs.actions, spending.totals, spending.counts, strict=True)
        for outcome, total, cases in zip(costs.outcomes, *own, strict=True)
        if cases
    ]
    totals, counts, actions, outcomes = zip(*sorted(cells, reverse=True), strict=True)
    signed = [costs.accounting.sign * total for total in totals]
    return [
        TextColumn("Action", actions.__getitem__),
        TextColumn("Turned out", outcomes.__getitem__),
        TextColumn("Cases", lambda at: amount(counts[at]), is_number=True),
        _money(f"{costs.accounting.capitalize()} in total", signed, costs, highlighted=True),
    ], [figure(rank + 1) for rank in range(len(cells))]


def _by_outcome(spending: Spending, costs: CostTable) -> Figures:
    if len(costs.outcomes) > _WIDEST_GRID:
        return _by_cell(spending, costs)

    def outcome_column(outcome: int) -> TextColumn:
        def text(action: int) -> str:
            cases, total = spending.counts[action][outcome], spending.totals[action][outcome]
            if not cases:
                return ""
            money = f"{'gain' if total < 0 else 'cost'} {amount(abs(total), costs.unit)}"
            return f"{count(cases, 'case')}, {money}"

        return TextColumn(f"Turned out {quote(costs.outcomes[outcome])}", text, is_number=True)

    return list(map(outcome_column, range(len(costs.outcomes)))), list(costs.actions)


def _by_segment(segments: list[Segment], costs: CostTable) -> Figures:
    def share(action: int) -> Callable[[int], str]:
        return lambda at: percent(segments[at].actions[action])

    per_case = [costs.accounting.sign * each.cost for each in segments]
    return [
        TextColumn("Rows", lambda at: figure(segments[at].rows), is_number=True),
        *(
            TextColumn(quote(name), share(at), is_number=True)
            for at, name in enumerate(costs.actions)
        ),
        _money(f"{costs.accounting.capitalize()}\nper case", per_case, costs),
        _money("You save\nper case", [each.saved for each in segments], costs, highlighted=True),
        _money("You save on\nthese rows", [each.saved_in_total for each in segments], costs),
    ], [each.name for each in segments]
