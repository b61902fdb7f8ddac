"""Exporting a model as an ONNX graph with one input for each column."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from csdesk.engine.base.findings import InputError
from csdesk.engine.base.wording import figure
from csdesk.engine.data.recipe.expressions import Call, Expression, Lookup, Steps, When
from csdesk.engine.data.tables.options import ColumnType
from csdesk.engine.export.inputs import Input
from csdesk.engine.export.program import Program, Trees, describe
from csdesk.engine.forest.flat import Forest

_TYPES = {
    ColumnType.NUMBER: "double [N]",
    ColumnType.CATEGORY: "string [N]",
    ColumnType.DATE: "double [N], days since 1970",
}
_OPERATORS = {
    "+": "Add",
    "-": "Sub",
    "*": "Mul",
    "/": "Div",
    "pow": "Pow",
    "abs": "Abs",
    "exp": "Exp",
    "ln": "Log",
    "floor": "Floor",
    "<": "Less",
    "<=": "LessOrEqual",
    "=": "Equal",
}
_ML = "ai.onnx.ml"
_MOST_SETS = 20_000


def write_onnx(program: Program) -> bytes:
    """Return the program as a serialised ONNX model."""
    graph = _Graph(program)
    actions = program.actions
    graph.add_steps(program.before)
    for trees in program.all_trees:
        graph.add_trees(trees)
    graph.add_steps(program.after)
    names = graph.constant(np.array([*actions, ""], dtype=object))
    chosen = graph.position(graph.values[program.action], len(actions))
    graph.node("Gather", names, chosen, output="decision")
    for name, step in program.outputs.items():
        graph.node("Identity", graph.values[step], output=name)

    graph.add_flags(chosen)

    def port(name: str, is_text: bool) -> Any:
        kind = TensorProto.STRING if is_text else TensorProto.DOUBLE
        return helper.make_tensor_value_info(name, kind, ["N"])

    inputs = [
        port(source.spec.name, source.spec.type is ColumnType.CATEGORY) for source in program.inputs
    ]
    outputs = [
        port(name, name not in program.outputs)
        for name in ("decision", *program.outputs, program.flags)
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "csdesk", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_ML, 3)],
        ir_version=8,
        producer_name="csdesk",
        doc_string="\n".join(describe(program, _TYPES, "NaN or an empty string")),
    )
    return bytes(model.SerializeToString())


class _Graph:
    """An ONNX graph that is being built. `values` names the tensor of each step."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.values = {source.name: self._input(source) for source in program.inputs}
        for source in (source for source in program.inputs if source.tells_others):
            self.values[source.other] = self.node(
                "Cast", self._is_unseen(source), to=TensorProto.DOUBLE
            )

    def node(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        """Add a node, and return the name of its output."""
        output = output or f"csdesk_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        """Add a constant tensor, and return its name."""
        name = f"csdesk_constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def position(self, value: str, if_unknown: int) -> str:
        """Cast a tensor to whole numbers for indexing, with `if_unknown` in place of NaN."""
        known = self.node(
            "Where", self.node("IsNaN", value), self.constant(float(if_unknown)), value
        )
        return self.node("Cast", known, to=TensorProto.INT64)

    def add_steps(self, steps: Steps) -> None:
        for name, expression in steps.items():
            self.values[name] = self._spell(expression)

    def add_flags(self, any_positions: str) -> None:
        """Add the output of flags.

        Only the shape of the integer tensor `any_positions` matters. It names only the first unseen
        label, since this version of ONNX cannot join texts.
        """
        labels = [source for source in self._program.inputs if source.is_label and source.flag]
        first = self.node("Mul", any_positions, self.constant(np.int64(0)))
        for at, source in reversed(list(enumerate(labels, start=1))):
            test = self.node("Cast", self._is_unseen(source), to=TensorProto.BOOL)
            first = self.node("Where", test, self.constant(np.int64(at)), first)
        flags = np.array(["", *(source.flag for source in labels)], dtype=object)
        self.node("Gather", self.constant(flags), first, output=self._program.flags)

    def add_trees(self, trees: Trees) -> None:
        """Add the sums of a forest's leaf values.

        The trees only give the numbers of their leaves, since ONNX would add values in single
        precision.
        """
        forest = trees.forest
        splits = trees.forest.splits
        matrix, columns, thresholds = self._split_inputs(forest)
        tree_of = np.repeat(np.arange(forest.trees), np.diff(forest.tree_starts))
        is_leaf = forest.is_leaf
        roots = forest.tree_starts[tree_of]
        local = np.arange(len(tree_of)) - roots
        leaf_numbers = np.arange(forest.leaves, dtype=np.float64)
        leaves = self.node(
            "TreeEnsembleRegressor",
            matrix,
            domain=_ML,
            n_targets=forest.trees,
            nodes_treeids=tree_of.tolist(),
            nodes_nodeids=local.tolist(),
            nodes_featureids=columns.tolist(),
            nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
            nodes_values_as_tensor=numpy_helper.from_array(thresholds),
            nodes_truenodeids=np.where(is_leaf, 0, local + 1).tolist(),
            nodes_falsenodeids=np.where(is_leaf, 0, splits.right - roots).tolist(),
            nodes_missing_value_tracks_true=splits.missing_left.astype(int).tolist(),
            target_treeids=tree_of[is_leaf].tolist(),
            target_nodeids=local[is_leaf].tolist(),
            target_ids=tree_of[is_leaf].tolist(),
            target_weights_as_tensor=numpy_helper.from_array(leaf_numbers),
        )
        leaves = self.node("Cast", leaves, to=TensorProto.INT64)
        by_sum = trees.leaf_values[is_leaf].T
        for name, values in zip(trees.sums, by_sum, strict=True):
            found = self.node("Gather", self.constant(values), leaves)
            self.values[name] = self.node("ReduceSum", found, self.constant([1]), keepdims=0)

    def _split_inputs(self, forest: Forest) -> tuple[str, Any, Any]:
        """Return the matrix that the trees read, and each node's column in it and threshold.

        Each set of categories that a node splits by gets a column of its own, in which 0 goes left.
        """
        program = self._program
        parts = [
            self.node("Unsqueeze", self.values[step], self.constant([1]))
            for step in program.features
        ]
        columns = forest.splits.feature.clip(0)
        thresholds = forest.splits.threshold.copy()
        width = len(parts)
        for at, feature in enumerate(program.predictor.features):
            if not feature.levels:
                continue
            missing_code = len(feature.levels)
            sets: dict[tuple[int, ...], int] = {}
            for node in np.flatnonzero(forest.splits.feature == at).tolist():
                left = forest.codes_going_left(node) or []
                if forest.splits.missing_left[node]:
                    left.append(missing_code)
                columns[node] = width + sets.setdefault(tuple(left), len(sets))
                thresholds[node] = 0.5
            width += len(sets)
            if width > _MOST_SETS:
                fitting = forest.leaves * _MOST_SETS // (2 * width)
                raise InputError(
                    "This model has too many sets of categories for ONNX. "
                    f"About {figure(fitting)} leaves would fit."
                )
            if sets:
                parts.append(self._set_columns(program.features[at], list(sets), missing_code))
        return self.node("Concat", *parts, axis=1), columns, thresholds

    def _set_columns(self, step: str, sets: list[tuple[int, ...]], missing_code: int) -> str:
        """Return a tensor with a column for each set: 0 if the case's code is in it, else 1."""
        table = np.ones((missing_code + 1, len(sets)), dtype=np.uint8)
        for column, left in enumerate(sets):
            table[list(left), column] = 0
        code = self.position(self.values[step], missing_code)
        found = self.node("Gather", self.constant(table), code)
        return self.node("Cast", found, to=TensorProto.DOUBLE)

    def _is_unseen(self, source: Input) -> str:
        """Return a tensor that is 1 where a label is neither a level nor a gap, and else 0."""
        known = [*source.codes, *source.typed_gaps]
        return self.node(
            "LabelEncoder",
            source.spec.name,
            domain=_ML,
            keys_strings=known,
            values_int64s=[0] * len(known),
            default_int64=1,
        )

    def _input(self, source: Input) -> str:
        """Return the tensor with an input's values, in which labels have become their codes."""
        if source.spec.type is not ColumnType.CATEGORY:
            return source.spec.name
        codes = {"": np.nan} | source.codes
        found = self.node(
            "LabelEncoder",
            source.spec.name,
            domain=_ML,
            keys_strings=list(codes),
            values_floats=list(map(float, codes.values())),
            default_float=np.nan,
        )
        return self.node("Cast", found, to=TensorProto.DOUBLE)

    def _spell(self, expression: Expression) -> str:
        """Add the nodes that work out an expression, and return the name of the result."""
        match expression:
            case Call("coalesce", (value, fallback)):
                first = self._spell(value)
                return self.node("Where", self.node("IsNaN", first), self._spell(fallback), first)
            case Lookup(position, entries):
                table = self.constant(np.array([*entries, None], dtype=np.float64))
                return self.node(
                    "Gather", table, self.position(self.values[position], len(entries))
                )
            case Call(operation, arguments):
                return self.node(_OPERATORS[operation], *map(self._spell, arguments))
            case When(left, comparison, right, then, otherwise):
                sides = self._spell(left), self._spell(right)
                is_unknown = self.node("Or", *(self.node("IsNaN", side) for side in sides))
                test = self.node(_OPERATORS[comparison], *sides)
                chosen = self.node("Where", test, self._spell(then), self._spell(otherwise))
                return self.node("Where", is_unknown, self._spell(None), chosen)
            case str():
                return self.values[expression]
        return self.constant(np.nan if expression is None else expression)
