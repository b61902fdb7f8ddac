"""What each node of a tree says, for reading the tree or its rules."""

from csdesk.engine.base.wording import figure, percent, quote
from csdesk.engine.costs.rule import CostRule
from csdesk.engine.data.dataset import Dataset
from csdesk.engine.data.formula import no_data
from csdesk.engine.forest.flat import Forest
from csdesk.engine.forest.tree_reader import TreeReader


class NodeReader(TreeReader):
    def __init__(self, forest: Forest, dataset: Dataset, rule: CostRule) -> None:
        super().__init__(forest, dataset)
        self._rule, self._classes = rule, dataset.classes
        self._positive = dataset.rarest_first[0] if len(dataset.classes) == 2 else None

    @property
    def chance_title(self) -> str:
        return f"Chance of\n{quote(self._positive)}" if self._positive else "Likeliest"

    @property
    def decides(self) -> bool:
        """Whether a leaf has one action. With formulas, that depends on the case too."""
        return not self._rule.table.variables

    def cases(self, node: int) -> str:
        return figure(self.forest.class_weights[node].sum(), ",.0f")

    def chance(self, node: int) -> str:
        chances = self.forest.probabilities[[node]]
        if self._positive:
            return percent(chances[0, self._classes.index(self._positive)])
        likeliest = self._rule.most_probable(chances)[0]
        return f"{self._classes[likeliest]} ({percent(chances[0, likeliest])})"

    def action(self, node: int) -> str:
        costs = self._rule.table.evaluate(no_data)
        actions, _ = self._rule.choose(self.forest.probabilities[[node]], costs)
        return self._rule.table.actions[int(actions[0])]
